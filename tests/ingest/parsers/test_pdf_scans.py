import cv2
import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageOps

from citewell.ingest.parsers import pdf
from citewell.ingest.parsers.pdf import scans
from tests.ingest.parsers.pdf_samples import PROSE, new_pdf, parse, tables, write, write_prose, write_table
from tests.ingest.parsers.reading import texts
from tests.ingest.parsers.scan_samples import (
    HEIGHT,
    KOREAN,
    LINES,
    WIDTH,
    codes,
    edges,
    encoded,
    ink_edges,
    needs_tesseract,
    photographed,
    scanned,
    sheet,
)

ROWS = [("Item", "2025", "2024"), ("Rent", "1,200", "1,100"), ("Travel", "340", "410"), ("Meals", "95", "80")]
TABLE = "\n".join(" | ".join(row) for row in ROWS)
FIGURE = (150, 200, 450, 350)


def said(parsed):
    return " ".join(" ".join(texts(parsed)).split())


def table_picture(ruled=True):
    page = sheet([])
    write_table(page, 30, ROWS, edges=(20, 110, 190), ruled=ruled)
    return photographed(page)


def report_with(image, place=FIGURE):
    document, page = new_pdf()
    write_prose(page, 100)
    page.insert_image(place, stream=encoded(image), keep_proportion=False)
    return document, page


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setattr(scans, "read_scan", lambda *_: pytest.fail("OCR was run"))


@pytest.mark.parametrize(("turn", "rotation"), [(0, 0), (90, 0), (180, 0), (0, 90), (90, 90), (3, 0)])
def test_scan_is_read_with_boxes_on_the_page_as_displayed(tmp_path, turn, rotation):
    document, page = scanned(photographed(sheet()).rotate(turn, Image.Resampling.BICUBIC, True, fillcolor="white"))
    page.set_rotation(rotation)
    parsed = parse(document, tmp_path, thorough=True)
    assert said(parsed) == " ".join(LINES)
    assert all(0.9 < block.ocr_confidence <= 1 for block in parsed.blocks)
    x0, y0, x1, y1 = zip(*(edges(line.box) for block in parsed.blocks for line in block.lines), strict=True)
    shown = pdf.render_page(tmp_path / "stored", 1)
    assert (min(x0), min(y0), max(x1), max(y1)) == pytest.approx(ink_edges(shown), abs=0.025)
    assert not parsed.warnings


def test_quick_build_runs_no_ocr_and_says_what_is_unread(tmp_path, no_ocr):
    parsed = parse(scanned(photographed(sheet()))[0], tmp_path)
    assert (said(parsed), codes(parsed)) == ("", [("unread_page", 1)])


def test_scans_own_text_layer_is_used_rather_than_ocr(tmp_path, no_ocr):
    document, page = scanned(photographed(sheet()))
    write(page, 20, 50, LINES[0], render_mode=3)
    parsed = parse(document, tmp_path, thorough=True)
    assert (said(parsed), codes(parsed)) == (LINES[0], [])


@pytest.mark.parametrize("ruled", [True, False])
def test_scanned_table_is_a_table(tmp_path, ruled):
    parsed = parse(scanned(table_picture(ruled))[0], tmp_path, thorough=True)
    [table] = parsed.blocks
    assert (table.kind, table.text, table.header_rows) == ("table", TABLE, 1)
    assert table.ocr_confidence > 0.9
    assert table.lines[2].box.y0 < 75 / HEIGHT < table.lines[2].box.y1


@pytest.mark.parametrize("rotation", [0, 90])
def test_stamp_on_a_scan_is_kept_once_and_is_not_ocr(tmp_path, rotation):
    document, page = scanned(photographed(sheet()))
    write(page, 20, 135, "Received by the registry", 8)
    page.set_rotation(rotation)
    parsed = parse(document, tmp_path, thorough=True)
    assert said(parsed) == " ".join([*LINES, "Received by the registry"])
    assert [block.ocr_confidence is None for block in (parsed.blocks[0], parsed.blocks[-1])] == [False, True]
    assert not parsed.warnings


def test_page_whose_fonts_name_no_letters_is_read_by_ocr(tmp_path):
    page = sheet([])
    writer = pymupdf.TextWriter(page.rect)
    writer.append((20, 50), LINES[0], pymupdf.Font("tiro"))
    writer.write_text(page)
    for font in page.get_fonts():
        page.parent.xref_set_key(font[0], "ToUnicode", "null")
    quick = parse(page.parent, tmp_path)
    assert (said(quick), codes(quick)) == ("", [("unread_page", 1)])
    full = parse(page.parent, tmp_path, thorough=True)
    assert (said(full), codes(full)) == (LINES[0], [])


def test_text_in_a_figure_follows_its_caption(tmp_path):
    document, page = report_with(photographed(sheet()))
    write(page, 150, 365, "Figure 1: The notice", 9)
    prose, figure = parse(document, tmp_path, thorough=True).blocks
    assert (prose.text, prose.ocr_confidence) == (PROSE, None)
    assert (figure.kind, figure.text.split()) == ("figure", " ".join(["Figure 1: The notice", *LINES]).split())
    assert figure.ocr_confidence > 0.9
    assert (figure.lines[1].box.x0, figure.lines[1].box.y1) == pytest.approx((170 / 595, 252 / 842), abs=0.005)


def test_pictured_table_in_a_report_is_a_table_with_its_caption(tmp_path):
    document, page = report_with(table_picture())
    write(page, 150, 195, "Table 1: Costs", 9)
    [table] = tables(parse(document, tmp_path, thorough=True))
    assert (table.text, table.caption) == (TABLE, "Table 1: Costs")


def test_pictured_chart_is_a_figure_and_not_a_table(tmp_path):
    chart = sheet([])
    for step, (share, month) in enumerate(
        zip(("40%", "30%", "20%", "10%"), ("March", "April", "May", "June"), strict=True)
    ):
        write(chart, 10, 30 + 22 * step, share)
        write(chart, 60 + 55 * step, 125, month)
        write(chart, 62 + 55 * step, 30 + 22 * step, share)
    parsed = parse(report_with(photographed(chart))[0], tmp_path, thorough=True)
    assert not tables(parsed)
    assert "March April May June" in texts(parsed, "figure")[0]


def test_letters_that_touch_the_edge_of_their_picture_are_read(tmp_path):
    image = photographed(sheet(font="tibo"))
    cropped = image.crop((*ImageOps.invert(image).getbbox()[:2], *image.size))
    assert said(parse(scanned(cropped)[0], tmp_path, thorough=True)) == " ".join(LINES)


def test_lone_line_of_small_print_is_read_across_the_tiles_of_a_whole_page(tmp_path):
    _, page = new_pdf()
    write(page, 240, 305, LINES[0], 7)
    assert said(parse(scanned(photographed(page, 150), 150)[0], tmp_path, thorough=True)) == LINES[0]


def test_large_title_has_no_letter_twice(tmp_path):
    _, page = new_pdf()
    write(page, 60, 330, "ANNUAL REPORT", 56, "hebo")
    assert said(parse(scanned(photographed(page))[0], tmp_path, thorough=True)) == "ANNUAL REPORT"


@pytest.mark.parametrize("place", [FIGURE, (0, 0, 595, 842)])
def test_logos_photos_and_backdrops_cost_no_ocr(tmp_path, no_ocr, place):
    noise = np.random.default_rng(0).normal(0, 1, (600, 900))
    foliage = sum(cv2.GaussianBlur(noise, (0, 0), grain) * grain for grain in (2, 6, 20))
    document, page = new_pdf()
    page.insert_image(
        place,
        stream=encoded(Image.fromarray((150 + 70 * foliage).clip(0, 255).astype(np.uint8))),
        keep_proportion=False,
    )
    page.insert_image((400, 20, 520, 80), stream=encoded(photographed(sheet(["Larkfield"]))))
    write_prose(page, 100)
    parsed = parse(document, tmp_path, thorough=True)
    assert (said(parsed), codes(parsed)) == (PROSE, [])


def test_failing_ocr_keeps_the_pages_own_text_and_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(scans, "read_scan", lambda *_: 1 / 0)
    parsed = parse(report_with(photographed(sheet()))[0], tmp_path, thorough=True)
    assert (said(parsed), codes(parsed)) == (PROSE, [("unread_text", 1)])


def bilingual_scan(page):
    write(page, 20, 110, LINES[0])
    return scanned(photographed(page))[0]


@needs_tesseract
def test_korean_is_read_beside_english(tmp_path):
    page = sheet([])
    writer = pymupdf.TextWriter(page.rect)
    for number, line in enumerate(KOREAN):
        writer.append((20, 50 + 18 * number), line, pymupdf.Font("korea"))
    writer.write_text(page)
    parsed = parse(bilingual_scan(page), tmp_path, thorough=True)
    assert all(word in said(parsed) for word in ("환불은", "신청할", "방문객은", LINES[0]))
    assert not parsed.warnings


def test_korean_without_tesseract_is_a_warning_and_not_garbage(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    parsed = parse(bilingual_scan(sheet(KOREAN, "korea", (WIDTH + 40, HEIGHT))), tmp_path, thorough=True)
    assert (said(parsed), codes(parsed)) == (LINES[0], [("unread_text", 1)])
    assert "Tesseract" in parsed.warnings[0].message


def test_answer_from_a_scan_cites_the_place_and_says_that_it_is_ocr(kb, tmp_path):
    page = sheet()
    word = page.search_for("October")[0]
    scanned(photographed(page))[0].save(tmp_path / "notice.pdf")
    kb.add(tmp_path / "notice.pdf")
    citation = kb.ask("When is the boiler serviced?").citations[0]
    assert "October" in citation.quote
    assert citation.source.ocr_confidence > 0.9
    y = (word.y0 + word.y1) / 2 / HEIGHT
    assert any(
        box.x0 <= word.x0 / WIDTH and word.x1 / WIDTH <= box.x1 and box.y0 < y < box.y1 < y + 0.2
        for box in citation.source.boxes
    )


def test_a_small_picture_of_a_sentence_is_reported(tmp_path, no_ocr):
    document, page = new_pdf()
    write_prose(page, 100)
    line = photographed(sheet(LINES[:1])).crop((0, 100, 833, 160))
    page.insert_image((72, 200, 372, 222), stream=encoded(line))
    assert codes(parse(document, tmp_path, thorough=True)) == [("unread_text", 1)]
