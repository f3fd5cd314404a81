import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from citewell.core.blocks import Box
from citewell.core.errors import NotFound, TooLarge, UnreadableFile
from citewell.ingest.formats import parse_whole
from citewell.ingest.parsers import image
from tests.ingest.parsers.reading import parse_file, screenshot, texts
from tests.ingest.parsers.scan_samples import LINES, codes, edges, encoded, ink_edges, photographed, sheet

NOTICE, INVOICE = (photographed(sheet([line], size=(240, 80)), 120) for line in LINES)


def transparent():
    ink = Image.new("RGBA", NOTICE.size, "black")
    ink.putalpha(ImageOps.invert(NOTICE.convert("L")))
    return encoded(ink)


def held_sideways(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encoded(NOTICE.rotate(90, expand=True), kind, exif=exif)


def fax():
    return encoded(
        photographed(sheet(LINES[:1], size=(240, 80)), 204).resize((680, 109)).convert("1", dither=Image.Dither.NONE),
        "TIFF",
        dpi=(204, 98),
        compression="group4",
    )


SAVED = {
    **{kind: encoded(NOTICE, kind) for kind in ("PNG", "BMP", "GIF", "WEBP")},
    "CMYK": encoded(NOTICE.convert("CMYK"), "JPEG"),
    "16 bits": encoded(Image.fromarray(np.asarray(NOTICE.convert("L"), np.uint16) * 200 + 9000)),
    "transparent": transparent(),
    "sideways JPEG": held_sideways("JPEG"),
    "sideways TIFF": held_sideways("TIFF"),
    "fax": fax(),
}


@pytest.mark.parametrize("way", SAVED)
def test_picture_gives_the_same_text_and_box_however_it_is_saved(write, way):
    path = write("stored", SAVED[way])
    parsed = parse_whole(path, "notice.png")
    [block] = parsed.blocks
    assert (block.text, block.page, parsed.pages, parsed.warnings) == (LINES[0], 1, 1, ())
    assert block.ocr_confidence > 0.9
    assert edges(block.boxes[0]) == pytest.approx(ink_edges(encoded(NOTICE)), abs=0.04)
    shown = image.render_page(path, 1)
    assert ink_edges(shown) == pytest.approx(ink_edges(encoded(NOTICE)), abs=0.02)
    assert np.divide(*Image.open(io.BytesIO(shown)).size) == pytest.approx(3, abs=0.05)


def test_each_frame_of_a_tiff_is_a_page_and_reading_resumes(write):
    blank = Image.new("RGB", (60, 60), "white")
    path = write("stored", encoded(NOTICE, "TIFF", save_all=True, append_images=[blank, INVOICE]))
    drafts = [next(image.read_pages(path, 1, thorough=True)), *image.read_pages(path, 2, thorough=True)]
    parsed = image.assemble(path, drafts)
    assert [(block.page, block.text) for block in parsed.blocks] == [(1, LINES[0]), (3, LINES[1])]
    assert (image.page_count(path), parsed.pages, codes(parsed)) == (3, 3, [("unread_page", 2)])


def test_damaged_frame_is_a_warning_and_the_others_are_read(write):
    whole = encoded(NOTICE, "TIFF", save_all=True, append_images=[INVOICE])
    parsed = parse_whole(write("stored", whole[:-20_000]), "scans.tif")
    assert ([block.text for block in parsed.blocks], codes(parsed)) == (LINES[:1], [("unread_page", 2)])


def test_animation_is_its_first_frame_with_a_warning(write):
    parsed = parse_whole(write("stored", encoded(NOTICE, "GIF", save_all=True, append_images=[INVOICE])), "demo.gif")
    assert ([block.text for block in parsed.blocks], codes(parsed)) == (LINES[:1], [("unread_text", 1)])


def test_quick_build_reads_no_text(write):
    [draft] = image.read_pages(write("stored", SAVED["PNG"]), 1, thorough=False)
    assert (draft.parts, codes(draft)) == ((), [("unread_page", 1)])


@pytest.mark.parametrize("way", ["PNG", "BMP", "GIF", "WEBP", "CMYK"])
@pytest.mark.parametrize("share", [0.02, 0.6])
def test_picture_that_is_cut_short_is_refused(write, way, share):
    with pytest.raises(UnreadableFile, match="damaged") as refusal:
        parse_whole(write("stored", SAVED[way][: int(share * len(SAVED[way]))]), "notice.png")
    assert "stored" not in str(refusal.value)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_huge_picture_is_refused_by_its_stated_size(write, side):
    png = SAVED["PNG"]
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(TooLarge, match="150,000,000 pixels"):
        image.page_count(write("stored", png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]))


def test_page_picture_marks_only_its_own_boxes(write):
    path = write("stored", encoded(Image.new("L", (200, 100), 255)))
    shown = Image.open(
        io.BytesIO(image.render_page(path, 1, scale=1, boxes=[Box(1, 0, 0, 0.5, 1), Box(2, 0.5, 0, 1, 1)]))
    )
    assert shown.getpixel((50, 50)) != shown.getpixel((150, 50)) == (255, 255, 255)
    with pytest.raises(NotFound):
        image.render_page(path, 2)


def test_added_picture_is_found(kb, write):
    kb.add(write("notice.jpg", SAVED["sideways JPEG"]))
    [hit] = kb.search("boiler").hits
    assert (hit.text, hit.source.page) == (LINES[0], 1)


@pytest.mark.parametrize(("name", "kind"), [("IMG_0042.HEIC", "HEIF"), ("photo.jpg", "HEIF"), ("a.avif", "AVIF")])
def test_phone_picture_is_read_and_shown(tmp_path, name, kind):
    Image.open(io.BytesIO(screenshot("Tyre repair: 32.50 euros"))).save(tmp_path / name, kind)
    assert texts(parse_file(tmp_path / name)) == ["Tyre repair: 32.50 euros"]
    assert image.render_page(tmp_path / name, 1).startswith(b"\x89PNG")
