"""Pictures made for tests, from pages that are set in the fonts built into PyMuPDF."""

import io

import pymupdf
import pytest
from PIL import Image

from citewell.ingest.parsers.ocr import can_read_korean
from tests.ingest.parsers.pdf_samples import write_lines

LINES = ["The boiler is serviced every October.", "Invoice 88213 is payable in euros."]
KOREAN = ["환불은 물건을 받은 날부터 신청할 수 있습니다.", "방문객은 안내 데스크에서 이름을 적어야 합니다."]
WIDTH, HEIGHT = 300, 150

needs_tesseract = pytest.mark.skipif(not can_read_korean(), reason="needs Tesseract with its Korean data")


def sheet(lines=LINES, font="helv", size=(WIDTH, HEIGHT)):
    """Small, because OCR takes time by the pixel."""
    page = pymupdf.open().new_page(width=size[0], height=size[1])
    write_lines(page, 20, 50, lines, font=font)
    return page


def photographed(page, dpi=200):
    pixmap = page.get_pixmap(dpi=dpi)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def scanned(image, dpi=200):
    """A PDF of the picture alone, and its page."""
    document = pymupdf.open()
    page = document.new_page(width=image.width * 72 / dpi, height=image.height * 72 / dpi)
    page.insert_image(page.rect, stream=encoded(image))
    return document, page


def edges(box):
    return box.x0, box.y0, box.x1, box.y1


def ink_edges(png):
    """Where the dark pixels of a picture lie, in shares of its sides."""
    image = Image.open(io.BytesIO(png)).convert("L")
    x0, y0, x1, y1 = image.point(lambda level: 255 * (level < 128)).getbbox()
    return x0 / image.width, y0 / image.height, x1 / image.width, y1 / image.height


def codes(parsed):
    return [(warning.code, warning.page) for warning in parsed.warnings]
