import numpy as np
import pymupdf
import pytest

from citewell.ingest.parsers import pdf
from tests.ingest.parsers.pdf_samples import PROSE, new_pdf, parse, picture, write, write_lines, write_prose
from tests.ingest.parsers.reading import texts

both_ways = pytest.mark.parametrize("thorough", [False, True], ids=["quick", "thorough"])


@pytest.mark.parametrize("cropped", [False, True])
@pytest.mark.parametrize("sideways", [0, 90, 180, 270])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_box_covers_the_displayed_word(tmp_path, rotation, sideways, cropped):
    document, page = new_pdf()
    write(page, 200, 300, "Refunding", 20, rotate=sideways)
    if cropped:
        page.set_cropbox(pymupdf.Rect(60, 110, 500, 700))
    page.set_rotation(rotation)
    (block,) = parse(document, tmp_path, thorough=True).blocks
    shown = pymupdf.Pixmap(pdf.render_page(tmp_path / "stored", 1, scale=1))
    ys, xs = np.nonzero(np.frombuffer(shown.samples, np.uint8).reshape(shown.height, shown.width, 3)[..., 0] < 128)
    box = block.lines[0].box
    assert (block.text, block.page, block.boxes) == ("Refunding", 1, (box,))
    edges = (box.x0 * shown.width, box.y0 * shown.height, box.x1 * shown.width, box.y1 * shown.height)
    assert edges == pytest.approx((xs.min(), ys.min(), xs.max(), ys.max()), abs=5)


def test_wrapped_prose_is_one_paragraph_with_a_line_for_each_printed_line(tmp_path):
    document, page = new_pdf()
    write_prose(page, 100, x1=350)
    write_prose(page, 200, "A second paragraph follows.")
    first, second = parse(document, tmp_path).blocks
    assert (first.text, second.text) == (PROSE, "A second paragraph follows.")
    assert [first.text[line.start : line.end] for line in first.lines] == page.get_text().splitlines()[:-1]


def test_ligatures_are_expanded(tmp_path):
    document, page = new_pdf()
    writer = pymupdf.TextWriter(page.rect)
    writer.append((72, 100), "ﬁnal oﬃce budget 420", font=pymupdf.Font("tiro"))
    writer.write_text(page)
    assert texts(parse(document, tmp_path)) == ["final office budget 420"]


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [
        ("reim-", "bursement", "reimbursement"),
        ("ORA-", "00942", "ORA-00942"),
        ("third-", "party", "third-party"),
        ("follow-", "up", "follow-up"),
        ("short-", "and long-term", "short- and long-term"),
    ],
)
def test_word_at_a_line_break_is_spelled_as_elsewhere(tmp_path, end, start, whole):
    document, page = new_pdf()
    write_lines(
        page, 72, 100, [f"Every follow-up that reaches the desk names the {end}", f"{start} in its first line."]
    )
    (block,) = parse(document, tmp_path).blocks
    assert f"names the {whole} in its" in block.text
    assert block.text[block.lines[1].start : block.lines[1].end] == f"{start} in its first line."


def test_space_inside_a_headings_word_is_closed(tmp_path):
    document, page = new_pdf()
    write(page, 72, 100, "Statement of Cash Flow s", font="hebo")
    write(page, 72, 130, "Cash flows rose, and the flow of orders held.")
    write(page, 72, 160, "Plan b", font="hebo")
    assert texts(parse(document, tmp_path), "heading") == ["Statement of Cash Flows", "Plan b"]


def test_footnote_mark_does_not_become_a_digit(tmp_path):
    document, page = new_pdf()
    write(page, 72, 100, "The limit is 500")
    write(page, 72 + pymupdf.get_text_length("The limit is 500", fontsize=11), 96, "1", 7)
    write_prose(page, 130)
    write(page, 72, 760, "1 Before tax.", 8)
    parsed = parse(document, tmp_path)
    assert texts(parsed)[0] == "The limit is 500^1"
    assert texts(parsed, "footnote") == ["1 Before tax."]


def test_list_items_and_lines_of_code_are_parted_by_line_breaks(tmp_path):
    document, page = new_pdf()
    for y, marker in ((100, "1."), (128, "2.")):
        write(page, 72, y, marker)
    write_lines(page, 100, 100, ["Keep the receipt for each thing that you buy", "on the trip.", "Send it in."])
    write_lines(page, 72, 200, ["if late(claim):", "    refuse(claim)"], font="cour")
    parsed = parse(document, tmp_path)
    assert texts(parsed, "list") == ["1. Keep the receipt for each thing that you buy on the trip.\n2. Send it in."]
    assert texts(parsed, "code") == ["if late(claim):\n    refuse(claim)"]


@both_ways
def test_columns_are_read_one_after_the_other(tmp_path, thorough):
    left = [
        "The left column opens the story and",
        "carries it down the page until it has",
        "no more room and so it must go",
    ]
    right = ["on at the head of the right column", "where it runs for two more lines", "and comes to its proper end."]
    document, page = new_pdf()
    write(page, 72, 100, "A heading that stands over both of the columns", 18)
    for number, pair in enumerate(zip(left, right, strict=True)):
        for x, line in zip((72, 280), pair, strict=True):
            write(page, x, 140 + 14 * number, line)
    write_prose(page, 200)
    heading, story, closing = parse(document, tmp_path, thorough=thorough).blocks
    assert (heading.kind, story.text, closing.text) == ("heading", " ".join(left + right), PROSE)
    assert len(story.boxes) == 2


@both_ways
def test_figure_has_its_box_caption_and_text(tmp_path, thorough):
    document, page = new_pdf()
    write_prose(page, 100)
    page.insert_image((150, 200, 450, 400), pixmap=picture(), keep_proportion=False)
    write(page, 250, 300, "Head office", color=(1, 1, 1))
    write(page, 150, 420, "Figure 1: Where claims go", 9)
    parsed = parse(document, tmp_path, thorough=thorough)
    _, figure = parsed.blocks
    assert (figure.kind, figure.caption) == ("figure", "Figure 1: Where claims go")
    assert [figure.text[line.start : line.end] for line in figure.lines] == [figure.caption, "Head office"]
    assert (figure.boxes[0].x0, figure.boxes[0].y1) == pytest.approx((150 / 595, 400 / 842), abs=0.01)
    assert not parsed.warnings


def on_black(page):
    page.draw_rect((60, 280, 400, 320), fill=(0, 0, 0))
    write(page, 72, 300, "secret")


def painted_over(page):
    write(page, 72, 300, "secret")
    page.draw_rect((60, 280, 400, 320), fill=(1, 1, 1), color=None)


HIDING = {
    "white": lambda page: write(page, 72, 300, "secret", color=(1, 1, 1)),
    "nearly white": lambda page: write(page, 72, 300, "secret", color=(0.98, 0.98, 0.98)),
    "white among black": lambda page: write(page, 90, 111, "secret", color=(1, 1, 1), overlay=False),
    "tiny": lambda page: write(page, 72, 300, "secret", 0.5),
    "unpainted": lambda page: write(page, 72, 300, "secret", render_mode=3),
    "transparent": lambda page: write(page, 72, 300, "secret", fill_opacity=0),
    "off the page": lambda page: write(page, 700, 300, "secret"),
    "comment": lambda page: page.add_text_annot((72, 300), "secret"),
    "black on black": on_black,
    "painted over": painted_over,
}


@both_ways
@pytest.mark.parametrize("way", HIDING)
def test_hidden_text_is_left_out_and_reported(tmp_path, way, thorough):
    document, _, page = new_pdf(2)
    write_prose(page, 100)
    HIDING[way](page)
    parsed = parse(document, tmp_path, thorough=thorough)
    assert texts(parsed) == [PROSE]
    assert [(warning.code, warning.page) for warning in parsed.warnings] == [("hidden_text", 2)]


@both_ways
def test_white_on_dark_highlighted_and_filled_in_text_is_visible(tmp_path, thorough):
    document, page = new_pdf()
    page.draw_rect((60, 180, 400, 220), fill=(0.1, 0.1, 0.4))
    write(page, 72, 200, "Closed on Sundays.", color=(1, 1, 1))
    write(page, 72, 260, "Open on Mondays.")
    page.add_highlight_annot(pymupdf.Rect(70, 248, 200, 264))
    write(page, 72, 313, "Name:")
    field = pymupdf.Widget()
    field.field_type, field.field_name, field.field_value = pymupdf.PDF_WIDGET_TYPE_TEXT, "name", "Ana Silva"
    field.rect, field.text_fontsize = pymupdf.Rect(120, 300, 300, 318), 11
    page.add_widget(field)
    parsed = parse(document, tmp_path, thorough=thorough)
    assert texts(parsed) == ["Closed on Sundays.", "Open on Mondays.", "Name: Ana Silva"]
    assert not parsed.warnings


@both_ways
def test_scan_is_read_by_its_text_layer_or_reported(tmp_path, thorough):
    document, layered, bare = new_pdf(2)
    for page in (layered, bare):
        page.insert_image(page.rect, pixmap=picture((235, 235, 225)), keep_proportion=False)
    write(layered, 72, 200, "Paid in full.", render_mode=3)
    parsed = parse(document, tmp_path, thorough=thorough)
    assert texts(parsed, "paragraph") == ["Paid in full."]
    assert [(warning.code, warning.page) for warning in parsed.warnings] == [("unread_page", 2)]


def test_watermark_stays_out_of_the_lines_it_crosses(tmp_path):
    document, page = new_pdf()
    write_prose(page, 300)
    write(page, 200, 400, "DRAFT", 70, color=(0.8, 0.8, 0.8), morph=(pymupdf.Point(200, 400), pymupdf.Matrix(40)))
    parsed = parse(document, tmp_path)
    assert texts(parsed, "paragraph") == [PROSE, "DRAFT"]
    assert parsed.title == ""


@pytest.mark.parametrize(
    ("printed", "meant"),
    [("SALES BY AR EA", "SALES BY AREA"), ("PART II I", "PART III"), ("PART I V", "PART IV"), ("GO ON", "GO ON")],
)
def test_space_that_a_links_anchor_leaves_in_a_heading_goes(tmp_path, printed, meant):
    document, page = new_pdf()
    write(page, 72, 100, printed, font="hebo")
    write_prose(page, 130, "Each area has a manager, and no area has two.")
    assert texts(parse(document, tmp_path), "heading") == [meant]


def test_ticks_and_crosses_set_by_tex_are_kept(tmp_path):
    document, page = new_pdf()
    write(page, 72, 200, "37", font="zadb")
    document.xref_set_key(page.get_fonts()[0][0], "Encoding", "<</Differences [51 /a19 55 /a23]>>")
    assert texts(parse(document, tmp_path)) == ["✓✗"]


def test_a_line_of_only_a_soft_hyphen_is_no_block(tmp_path):
    document, page = new_pdf()
    writer = pymupdf.TextWriter(page.rect)
    writer.append((72, 100), "The rent is due.")
    writer.append((72, 300), "\u00ad", pymupdf.Font("cjk"))
    writer.write_text(page)
    assert all(texts(parse(document, tmp_path)))


@pytest.mark.parametrize(
    ("text", "font", "underlined", "kind"),
    [
        ("Interest Rate Risk", "helv", True, "heading"),
        ("Contract balances:", "heit", False, "heading"),
        ("Interest Rate Risk", "helv", False, "paragraph"),
        ("Northwind.example/rates", "helv", True, "paragraph"),
    ],
)
def test_underlined_or_italic_line_is_a_heading_unless_it_is_a_link(tmp_path, text, font, underlined, kind):
    document, page = new_pdf()
    write_prose(page, 100)
    write(page, 72, 180, text, font=font)
    if underlined:
        page.draw_line((72, 181.5), (72 + pymupdf.get_text_length(text, font, 11), 181.5), width=0.5)
    write_prose(page, 195)
    assert [block.kind for block in parse(document, tmp_path).blocks] == ["paragraph", kind, "paragraph"]


def write_underlined(page, y, text):
    write(page, 72, y, text)
    page.draw_line((72, y + 1.5), (72 + pymupdf.get_text_length(text, "helv", 11), y + 1.5), width=0.5)


def test_links_and_a_forms_underlined_entries_are_no_headings(tmp_path):
    document, page = new_pdf()
    write_prose(page, 100)
    write_underlined(page, 180, "Book a trip in the portal")
    page.insert_link({"kind": pymupdf.LINK_URI, "from": pymupdf.Rect(72, 169, 195, 183), "uri": "https://a.example"})
    write_prose(page, 195)
    write_underlined(page, 280, "Jane Doe")
    write(page, 72, 300, "Signature")
    assert [block.kind for block in parse(document, tmp_path).blocks] == ["paragraph"] * 5


def test_a_slightly_larger_line_is_a_heading_only_above_prose(tmp_path):
    document, page = new_pdf()
    write_prose(page, 100)
    write(page, 72, 180, "Sick leave", 12)
    write_prose(page, 190)
    write(page, 72, 280, "Jane Doe", 12)
    write(page, 72, 305, "Head of People")
    assert [block.text for block in parse(document, tmp_path).blocks if block.kind == "heading"] == ["Sick leave"]
