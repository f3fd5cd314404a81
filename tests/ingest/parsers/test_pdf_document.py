import pytest

from tests.ingest.parsers.pdf_samples import PROSE, new_pdf, parse, write, write_prose
from tests.ingest.parsers.reading import texts


def test_headings_give_levels_sections_and_the_title(tmp_path):
    document, first, second = new_pdf(2)
    write(first, 72, 100, "Travel Policy", 22, "hebo")
    for page, y, heading, size in [
        (first, 150, "Claims", 15),
        (first, 250, "Receipts", 11),
        (second, 100, "Hotels", 15),
    ]:
        write(page, 72, y, heading, size, "hebo")
        write_prose(page, y + 10)
    parsed = parse(document, tmp_path)
    assert parsed.title == "Travel Policy"
    assert [block.level for block in parsed.blocks if block.kind == "heading"] == [1, 2, 3, 2]
    assert [block.section[1:] for block in parsed.blocks if block.kind == "paragraph"] == [
        ("Claims",),
        ("Claims", "Receipts"),
        ("Hotels",),
    ]


def test_numbering_nests_headings_that_look_alike(tmp_path):
    document, page = new_pdf()
    for number, heading in enumerate(["1 Leave", "1.1 Sickness", "2 Pay"]):
        write(page, 72, 100 + 80 * number, heading, font="hebo")
        write_prose(page, 110 + 80 * number)
    sections = [block.section for block in parse(document, tmp_path).blocks if block.kind == "paragraph"]
    assert sections == [("1 Leave",), ("1 Leave", "1.1 Sickness"), ("2 Pay",)]


@pytest.mark.parametrize(
    ("stated", "title"),
    [("Rules for travel", "Rules for travel"), ("Microsoft Word - v3.docx", ""), ("untitled", ""), ("scan0042", "")],
)
def test_stated_title_counts_only_if_it_is_a_title(tmp_path, stated, title):
    document, page = new_pdf()
    write_prose(page, 100)
    document.set_metadata({"title": stated})
    assert parse(document, tmp_path).title == title


@pytest.mark.parametrize("count", [2, 3, 8])
@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 8", "Staff handbook | {}"])
def test_running_headers_and_page_numbers_go(tmp_path, count, footer):
    document, *pages = new_pdf(count)
    for number, page in enumerate(pages, 1):
        write(page, 72, 40, "Northwind Ltd, internal", 9)
        write_prose(page, 100)
        write(page, 280, 810, footer.format(number), 9)
    assert texts(parse(document, tmp_path)) == [PROSE] * count


@pytest.mark.parametrize("count", [1, 2, 3, 8])
@pytest.mark.parametrize(
    ("y", "line"),
    [
        (50, "(in thousands of euros)"),
        (800, "* Prices exclude tax."),
        (50, "Invoice 100{}"),
        (790, "Total due 4{0}{0}"),
        (90, "Approval is needed before any booking."),
    ],
)
def test_content_that_repeats_stays(tmp_path, count, y, line):
    document, *pages = new_pdf(count)
    for number, page in enumerate(pages, 1):
        write(page, 72, y, line.format(number), 10)
        write_prose(page, 200)
    kept = [text for text in texts(parse(document, tmp_path)) if text != PROSE]
    assert kept == [line.format(number) for number in range(1, count + 1)]
