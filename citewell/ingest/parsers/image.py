"""Picture files, read as scans. Each frame of a TIFF is a page."""

import io
import math
import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
import pymupdf
from PIL import Image, ImageOps

from citewell.core.blocks import Box, Parsed, ParseWarning
from citewell.core.errors import TooLarge, UnreadableFile
from citewell.core.limits import MAX_PAGES
from citewell.ingest.parsers.nested import NestedFiles
from citewell.ingest.parsers.pdf import files
from citewell.ingest.parsers.pdf.document import document_of
from citewell.ingest.parsers.pdf.drafts import PageDraft

MAX_PIXELS = 150_000_000
"""Above an A4 page at 1,200 dots an inch."""

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "HEIF")
_FAILURES = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, RuntimeError, struct.error)
"""What Pillow's readers raise for a broken file."""
_SHEET = 595
"""The points that a picture's shorter side is taken to measure, as an A4 page's does. Stated sizes are often wrong."""
_MOST_ENLARGED = 2.5
_SMALLEST_PICTURE, _FEWEST_LETTERS = 100, 8
_GLANCES = (600, 1_600)
"""The longer side, in pixels, at which a document's picture is checked for print."""

pillow_heif.register_heif_opener()


def page_count(path: Path) -> int:
    with _opened(path) as image:
        return _pages(image)


def read_pages(path: Path, first: int, *, thorough: bool) -> Iterator[PageDraft]:
    """A draft of each page from `first` on. Only a `thorough` reading finds any text."""
    with _opened(path) as image:
        pages = _pages(image)
        for number in range(first, pages + 1):
            if not thorough:
                yield _unread(number, "A quick build reads no text in pictures.")
                continue
            try:
                page = _page(image, number)
            except UnreadableFile:
                if pages == 1:
                    raise
                yield _unread(number, "The page is damaged and could not be read.")
                continue
            draft = _read(page, number)
            if image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False):
                rest = ParseWarning("unread_text", "Only the first frame of the animation was read.", number)
                draft = replace(draft, warnings=(*draft.warnings, rest))
            yield draft


def assemble(path: Path, drafts: Sequence[PageDraft]) -> Parsed:
    return document_of(drafts, "", set())


def render_page(path: Path, page: int, *, scale: float = 1.5, boxes: Sequence[Box] = ()) -> bytes:
    """A PNG of the page as displayed, with those of `boxes` that stand on it marked."""
    with _opened(path) as image:
        files.check_page(page, _pages(image))
        shown = _page(image, page)
    shown = _scaled(shown, scale * min(_SHEET / min(shown.size), 1), files.MAX_PIXELS).convert("RGB")
    return files.marked_png(pymupdf.Pixmap(pymupdf.csRGB, *shown.size, shown.tobytes(), False), page, boxes)


def render_figure(path: Path, box: Box, longest: int) -> bytes:
    with path.open("rb") as file:
        return excerpt(file, box, longest)


def excerpt(file: IO[bytes], box: Box, longest: int) -> bytes:
    """A PNG of one place in a picture, with at most `longest` pixels a side."""
    with _refusing(), Image.open(file, formats=_FORMATS) as image:
        shown, png = _cropped(image, box), io.BytesIO()
        shown.thumbnail((longest, longest))
        shown.save(png, "PNG", icc_profile=None)
    return png.getvalue()


def pictured_text(file: IO[bytes], crop: Box, files: NestedFiles) -> Parsed | None:
    """The text that a document's picture shows. None if it shows none, or if `files` allows no OCR now."""
    if not _shows_print(file, crop) or not files.allows_ocr():
        return None
    with _refusing(), Image.open(file, formats=_FORMATS) as image:
        shown = _cropped(image, crop)
    parsed = document_of([_read(shown, 1)], "", set())
    blocks = tuple(
        replace(block, page=None, lines=tuple(replace(line, box=None) for line in block.lines))
        for block in parsed.blocks
        if block.text
    )
    return Parsed(blocks=blocks, warnings=tuple(replace(w, page=None) for w in parsed.warnings)) if blocks else None


def _shows_print(file: IO[bytes], crop: Box) -> bool:
    with _refusing(), Image.open(file, formats=_FORMATS) as image:
        if max(image.size) < _SMALLEST_PICTURE:
            return False
        # A large JPEG is then decoded at a fraction of its size.
        image.draft("L", (_GLANCES[-1] // 2,) * 2)
        shown = _cropped(image, crop).convert("L")
    from citewell.ingest.parsers.ocr import count_letters

    # Print is only found at some sizes, and a picture may be a whole page or a few large words.
    glances = (_scaled(shown, min(side / max(shown.size), 2), MAX_PIXELS) for side in _GLANCES)
    return any(count_letters(np.asarray(glance)) >= _FEWEST_LETTERS for glance in glances)


def _cropped(image: Image.Image, box: Box) -> Image.Image:
    page = _page(image, box.page)
    return page.crop((box.x0 * page.width, box.y0 * page.height, box.x1 * page.width, box.y1 * page.height))


def _read(page: Image.Image, number: int) -> PageDraft:
    # A quick build and a page's picture need not wait for OpenCV to be imported.
    from citewell.ingest.parsers.ocr import DOTS_AN_INCH, MOST_PIXELS
    from citewell.ingest.parsers.pdf.scans import read_scan

    scale = min(_SHEET / 72 * DOTS_AN_INCH / min(page.size), _MOST_ENLARGED)
    pixels = np.asarray(_scaled(page.convert("L"), scale, MOST_PIXELS))
    draft = read_scan(pixels, Box(number, 0, 0, 1, 1), DOTS_AN_INCH).draft()
    return draft if draft.parts or draft.warnings else _unread(number, "No text was found in the picture.")


def _unread(number: int, reason: str) -> PageDraft:
    return PageDraft(number=number, warnings=(ParseWarning("unread_page", reason, number),))


def _scaled(image: Image.Image, scale: float, most_pixels: int) -> Image.Image:
    scale = min(scale, math.sqrt(most_pixels / (image.width * image.height)))
    return image.resize((max(round(image.width * scale), 1), max(round(image.height * scale), 1)))


def _page(image: Image.Image, number: int) -> Image.Image:
    """As a viewer shows it: with square pixels, turned as the camera noted, and on white. In grey or RGB."""
    with _refusing():
        image.seek(number - 1)
        _check_size(image)
        page = ImageOps.exif_transpose(image)
        if page.mode.startswith(("I", "F")):
            # Pillow would clip every level above 255 to white.
            levels = np.asarray(page, np.float32)
            page = Image.fromarray((levels * (255 / max(levels.max(), 1))).astype(np.uint8))
        elif page.has_transparency_data:
            page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page.convert("RGBA"))
        page = page.convert("L" if page.mode in ("1", "L") else "RGB")
        # A fax has half as many rows to the inch as columns.
        across, down = map(float, image.info.get("dpi", (1, 1)))
        if image.format == "TIFF" and 0 < 1.2 * down < across < 3 * down and page.size == image.size:
            page = page.resize((page.width, round(page.height * across / down)))
        return page


def _pages(image: Image.Image) -> int:
    with _refusing():
        pages: int = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if pages > MAX_PAGES:
        raise TooLarge(f"The file has {pages:,} pages, and the limit is {MAX_PAGES:,}.", "Split it into smaller files.")
    return pages


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with path.open("rb") as file:
        with _refusing():
            image = Image.open(file, formats=_FORMATS)
        with image:
            _check_size(image)
            yield image


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise _too_large() from None
    except _FAILURES as error:
        raise UnreadableFile(
            "The picture is damaged or was cut short.", "Save or copy it again.", "damaged_file"
        ) from error


def _too_large() -> TooLarge:
    return TooLarge(f"The picture has more than the limit of {MAX_PIXELS:,} pixels.", "Save it at a lower resolution.")
