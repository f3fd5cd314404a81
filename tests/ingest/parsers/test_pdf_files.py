import pickle
import subprocess
import sys
from unittest.mock import Mock

import pymupdf
import pytest

from citewell.core.blocks import Box
from citewell.core.errors import NotFound, TooLarge, UnreadableFile
from citewell.ingest.parsers import pdf
from citewell.ingest.parsers.pdf import document as reader
from citewell.ingest.parsers.pdf import files
from tests.ingest.parsers.pdf_samples import new_pdf, parse, picture, saved, tables, write, write_prose, write_table
from tests.ingest.parsers.reading import texts

ROWS = [("Item", "2025", "2024"), ("Rent", "1,200", "1,100"), ("Travel", "340", "410"), ("Meals", "95", "80")]
WRAPPED = [*ROWS, ("Travel by our staff across",), ("Northern Ireland", "7", "9")]
WORDED = [*ROWS[:2], ("Travel", "By rail", "By air"), ("Meals", "At cost", "A flat sum")]


def locked(folder, **passwords):
    document, page = new_pdf()
    write(page, 72, 100, "The bonus is 400.")
    return saved(document, folder, encryption=pymupdf.PDF_ENCRYPT_AES_256, permissions=0, **passwords)


def read(path):
    return pdf.assemble(path, list(pdf.read_pages(path, 1, thorough=False)))


@pytest.mark.parametrize("content", [b"", b"plain words", b"%PDF-1.7\n1 0 obj\n<<", picture().tobytes("png")])
def test_damaged_file_is_refused_without_naming_its_path(tmp_path, content):
    path = tmp_path / "stored"
    path.write_bytes(content)
    with pytest.raises(UnreadableFile) as refusal:
        pdf.page_count(path)
    assert refusal.value.code == "damaged_file"
    assert "stored" not in str(refusal.value)


def test_too_many_pages_are_refused(tmp_path, monkeypatch):
    path = saved(new_pdf(3)[0], tmp_path)
    assert pdf.page_count(path) == 3
    monkeypatch.setattr(files, "MAX_PAGES", 2)
    with pytest.raises(TooLarge, match="3 pages"):
        pdf.page_count(path)


def test_locked_file_needs_its_password(tmp_path):
    path = locked(tmp_path, user_pw="open", owner_pw="own")
    for attempt in (lambda: pdf.page_count(path), lambda: pdf.unlock(path, "wrong", tmp_path / "copy")):
        with pytest.raises(UnreadableFile) as refusal:
            attempt()
        assert refusal.value.code == "locked_file"
    assert not (tmp_path / "copy").exists()


def test_unlocked_copy_is_readable_and_the_same_each_time(tmp_path):
    path = locked(tmp_path, user_pw="open", owner_pw="own")
    assert pdf.unlock(path, "open", tmp_path / "one")
    assert pdf.unlock(path, "open", tmp_path / "two")
    assert texts(read(tmp_path / "one")) == ["The bonus is 400."]
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


def test_copy_protected_file_just_opens(tmp_path):
    path = locked(tmp_path, owner_pw="own")
    assert not pdf.unlock(path, "anything", tmp_path / "copy")
    assert texts(read(path)) == ["The bonus is 400."]


def test_reading_resumes_from_pickled_drafts(tmp_path):
    document, *sheets = new_pdf(3)
    for page, text in zip(sheets, ("Apples keep.", "Pears bruise.", "Plums split."), strict=True):
        write(page, 72, 200, text)
    path = saved(document, tmp_path)
    first = pickle.loads(pickle.dumps(next(pdf.read_pages(path, 1, thorough=False))))
    parsed = pdf.assemble(path, [first, *pdf.read_pages(path, 2, thorough=False)])
    assert parsed == read(path)
    assert [block.page for block in parsed.blocks] == [1, 2, 3]
    assert parsed.pages == 3


def test_damaged_page_is_a_warning_and_the_others_are_read(tmp_path):
    document, first, second, _blank = new_pdf(3)
    write(first, 72, 200, "Lost words.")
    write(second, 72, 200, "Kept words.")
    stream = first.get_contents()[0]
    document.update_stream(stream, b"not deflated at all", compress=False)
    document.xref_set_key(stream, "Filter", "/FlateDecode")
    parsed = parse(document, tmp_path)
    assert texts(parsed) == ["Kept words."]
    assert [(warning.code, warning.page) for warning in parsed.warnings] == [("unread_page", 1)]


def test_quick_reading_never_loads_the_layout_model(tmp_path):
    document, page = new_pdf()
    write_table(page, 100, ROWS)
    program = (
        "import sys, pathlib; from citewell.ingest.parsers import pdf;"
        "list(pdf.read_pages(pathlib.Path(sys.argv[1]), 1, thorough=False));"
        "print([name for name in ('pymupdf.layout', 'onnxruntime') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, saved(document, tmp_path)], text=True) == "[]\n"


def draw_bars(page):
    for at in range(6):
        page.draw_rect((100 + 40 * at, 500 - 20 * at, 120 + 40 * at, 600), fill=(0, 0, 1))


def shade_lines(page):
    for at in range(8):
        page.draw_rect((72, 390 + 14 * at, 140, 402 + 14 * at), color=None, fill=(1, 1, 0.6))
        write(page, 72, 400 + 14 * at, "These marked words are no chart.")


@pytest.mark.parametrize(
    ("rows", "add", "parts_used"),
    [
        ([], lambda page: write_prose(page, 100), []),
        (ROWS, lambda page: write_prose(page, 300), []),
        (ROWS, shade_lines, []),
        (ROWS, lambda page: write_table(page, 700, [("Annual report", "", "7")]), []),
        (WRAPPED, lambda page: None, ["find_grid"]),
        (WORDED, lambda page: None, ["find_regions"]),
        (ROWS, draw_bars, ["find_regions"]),
        (ROWS, lambda page: write(page, 76, 161, "with clients", 8), ["find_regions"]),
        (ROWS, lambda page: write(page, 72, 300, "Figure 1. Costs"), ["find_regions"]),
        (ROWS, lambda page: write(page, 354, 92, "Restated", 10), ["find_regions"]),
    ],
    ids=[
        "prose",
        "amounts",
        "shading",
        "footer",
        "wrapped label",
        "words",
        "chart",
        "last line",
        "caption",
        "stray heading",
    ],
)
def test_layout_model_is_spent_only_on_what_is_in_doubt(tmp_path, monkeypatch, rows, add, parts_used):
    spies = {name: Mock(wraps=getattr(reader, name)) for name in ("find_grid", "find_regions")}
    for name, spy in spies.items():
        monkeypatch.setattr(reader, name, spy)
    document, page = new_pdf()
    write_table(page, 100, rows, pitch=13)
    add(page)
    parsed = parse(document, tmp_path, thorough=True)
    assert [name for name, spy in spies.items() if spy.called] == parts_used
    assert (len(tables(parsed)), parsed.warnings) == (bool(rows), ())


@pytest.mark.parametrize(("part", "rows"), [("find_grid", WRAPPED), ("find_regions", WORDED)])
def test_failing_layout_model_loses_nothing_and_is_reported(tmp_path, monkeypatch, part, rows):
    monkeypatch.setattr(reader, part, lambda *_: 1 / 0)
    document, page = new_pdf()
    write_table(page, 100, rows, pitch=13)
    parsed = parse(document, tmp_path, thorough=True)
    assert "Rent | 1,200 | 1,100" in tables(parsed)[0].text
    assert [warning.code for warning in parsed.warnings] == ["plain_layout"]


def test_picture_shows_the_displayed_page_with_its_own_boxes(tmp_path):
    document, page = new_pdf()
    page.set_rotation(90)
    boxes = [Box(1, 0, 0, 0.25, 0.25), Box(2, 0.5, 0.5, 1, 1)]
    shown = pymupdf.Pixmap(pdf.render_page(saved(document, tmp_path), 1, scale=1, boxes=boxes))
    assert (shown.width, shown.height) == (842, 595)
    assert shown.pixel(50, 50) != (255, 255, 255)
    assert shown.pixel(700, 500) == (255, 255, 255)


def test_picture_of_a_huge_page_is_capped(tmp_path):
    document = pymupdf.open()
    document.new_page(width=14_000, height=14_000)
    shown = pymupdf.Pixmap(pdf.render_page(saved(document, tmp_path), 1))
    assert files.MAX_PIXELS / 2 < shown.width * shown.height < 1.01 * files.MAX_PIXELS


@pytest.mark.parametrize("number", [0, 2])
def test_picture_of_a_missing_page_is_not_found(tmp_path, number):
    with pytest.raises(NotFound):
        pdf.render_page(saved(new_pdf()[0], tmp_path), number)
