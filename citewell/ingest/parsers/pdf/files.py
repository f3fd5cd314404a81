"""Opening, unlocking and picturing a PDF."""

import math
from collections.abc import Sequence
from pathlib import Path

import pymupdf
from pymupdf import mupdf

from citewell.core.blocks import Box
from citewell.core.errors import NotFound, TooLarge, UnreadableFile
from citewell.core.limits import MAX_PAGES

MAX_PIXELS = 8_000_000
FAILURES = (mupdf.FzErrorBase, RuntimeError, ValueError, IndexError)
"""What PyMuPDF raises for a broken file or page."""

_MARK = (1.0, 0.6, 0.0)
_MOST_ENLARGED = 3


def open_pdf(path: Path) -> pymupdf.Document:
    document = _open(path)
    if document.needs_pass:
        raise UnreadableFile("The PDF is locked with a password.", "Give its password with the file.", "locked_file")
    try:
        pages = document.page_count
    except FAILURES as error:
        raise _damaged() from error
    if not pages:
        raise _damaged()
    if pages > MAX_PAGES:
        raise TooLarge(f"The PDF has {pages:,} pages, and the limit is {MAX_PAGES:,}.", "Split it into smaller files.")
    return document


def page_count(path: Path) -> int:
    with open_pdf(path) as document:
        return int(document.page_count)


def unlock(path: Path, password: str, target: Path) -> bool:
    """Write a copy that needs no password to `target`. False, with nothing written, if `path` needs none."""
    with _open(path) as document:
        if not document.needs_pass:
            return False
        if not document.authenticate(password):
            raise UnreadableFile("The password does not open the PDF.", "Check it and try again.", "locked_file")
        try:
            # Keeping the file's id makes the copy the same each time, so that it is not taken for a new version.
            copy = document.tobytes(encryption=mupdf.PDF_ENCRYPT_NONE, no_new_id=True)
        except FAILURES as error:
            raise _damaged() from error
    target.write_bytes(copy)
    return True


def render_page(path: Path, page: int, *, scale: float = 1.5, boxes: Sequence[Box] = ()) -> bytes:
    """A PNG of the page as displayed, with those of `boxes` that stand on it marked."""
    with open_pdf(path) as document:
        check_page(page, document.page_count)
        try:
            picture = picture_of(document[page - 1], scale)
        except FAILURES as error:
            raise _damaged() from error
    return marked_png(picture, page, boxes)


def render_figure(path: Path, box: Box, longest: int) -> bytes:
    """A PNG of one place on a page, with at most about `longest` pixels a side."""
    with open_pdf(path) as document:
        try:
            page = document[box.page - 1]
            clip = pymupdf.Rect(box.x0, box.y0, box.x1, box.y1) * pymupdf.Matrix(page.rect.width, page.rect.height)
            scale = min(longest / max(clip.width, clip.height, 1), _MOST_ENLARGED)
            return bytes(page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), clip=clip).tobytes("png"))
        except FAILURES as error:
            raise _damaged() from error


def check_page(page: int, pages: int) -> None:
    if not 1 <= page <= pages:
        raise NotFound(f"There is no page {page}.", f"Ask for a page from 1 to {pages}.")


def marked_png(picture: pymupdf.Pixmap, page: int, boxes: Sequence[Box]) -> bytes:
    marks = [box for box in boxes if box.page == page]
    return bytes((_marked(picture, marks) if marks else picture).tobytes("png"))


def picture_of(page: pymupdf.Page, scale: float) -> pymupdf.Pixmap:
    scale = min(scale, math.sqrt(MAX_PIXELS / ((page.rect.width + 1) * (page.rect.height + 1))))
    return page.get_pixmap(matrix=pymupdf.Matrix(scale, scale))


def _marked(picture: pymupdf.Pixmap, boxes: Sequence[Box]) -> pymupdf.Pixmap:
    # Drawing on a fresh page keeps the original's rotation, crop box and graphics state out of the way.
    with pymupdf.open() as scratch:
        width, height = picture.width, picture.height
        sheet = scratch.new_page(width=width, height=height)
        sheet.insert_image(sheet.rect, pixmap=picture)
        shape = sheet.new_shape()
        for box in boxes:
            shape.draw_rect(pymupdf.Rect(box.x0 * width, box.y0 * height, box.x1 * width, box.y1 * height))
            shape.finish(color=_MARK, fill=_MARK, fill_opacity=0.2)
        shape.commit()
        return sheet.get_pixmap()  # type: ignore[no-any-return]


def _open(path: Path) -> pymupdf.Document:
    # MuPDF prints each fault that it repairs, to standard output.
    pymupdf.TOOLS.mupdf_display_errors(False)
    try:
        document = pymupdf.open(path, filetype="pdf")
    except FAILURES as error:
        raise _damaged() from error
    if not document.is_pdf:
        raise _damaged()
    return document


def _damaged() -> UnreadableFile:
    return UnreadableFile("The file is damaged, or is not a PDF.", "Save or download it again.", "damaged_file")
