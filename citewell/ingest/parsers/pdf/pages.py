"""Reading one page: by geometry alone, or with the layout model where the page needs it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

import pymupdf

from citewell.core.blocks import ParseWarning
from citewell.ingest.parsers.pdf.aligned import table_ranges
from citewell.ingest.parsers.pdf.captions import with_figure_captions
from citewell.ingest.parsers.pdf.columns import Item, stretches
from citewell.ingest.parsers.pdf.content import Content, read_content
from citewell.ingest.parsers.pdf.drafts import PageDraft, Part
from citewell.ingest.parsers.pdf.files import open_pdf
from citewell.ingest.parsers.pdf.geometry import Frame, Rect
from citewell.ingest.parsers.pdf.layout import Region, find_regions
from citewell.ingest.parsers.pdf.prose import prose_parts, rejoined
from citewell.ingest.parsers.pdf.regions import carve
from citewell.ingest.parsers.pdf.tables import table_parts
from citewell.ingest.parsers.pdf.text import Row, Run, joined, rows_of, runs_of

_MOST_MODELLED_RUNS = 3_000
_LARGEST_MODELLED_PAGE = 2_400 * 3_400
"""A0, in square points. The model's time and memory grow with a page's area and with the square of its runs."""


def read_pages(path: Path, first: int, *, thorough: bool) -> Iterator[PageDraft]:
    """A draft of each page from `first` on. Only a `thorough` reading loads the layout model."""
    with open_pdf(path) as document:
        for number in range(first, document.page_count + 1):
            try:
                draft = _read_page(document[number - 1], number, thorough)
            except MemoryError:
                raise
            except Exception:  # Whatever one page holds, the others are still worth reading.
                warning = ParseWarning("unread_page", "The page is damaged and could not be read.", number)
                draft = PageDraft(number=number, warnings=(warning,))
            yield draft


def _read_page(page: pymupdf.Page, number: int, thorough: bool) -> PageDraft:
    # Reading MuPDF's warnings, unlike resetting them, also flushes those that it holds back from earlier pages.
    pymupdf.TOOLS.mupdf_warnings()
    content = read_content(page, number, thorough=thorough)
    warnings = list(_warnings(page, content))
    parts = _parts(content, [])
    modelled = thorough and _needs_model(content, parts)
    if modelled:
        try:
            regions = find_regions(page, content.main.frame)
        except Exception:  # The model's own faults have no common type.
            modelled = False
            warnings.append(ParseWarning("plain_layout", "The page's tables were read by alignment alone.", number))
        else:
            parts = _parts(read_content(page, number, thorough=True, by_word=True), regions)
    height = content.main.frame.height
    return PageDraft(number=number, height=height, parts=tuple(parts), warnings=tuple(warnings), modelled=modelled)


def _needs_model(content: Content, parts: Sequence[Part]) -> bool:
    frame = content.main.frame
    if not 0 < len(content.main.spans) <= _MOST_MODELLED_RUNS or frame.width * frame.height > _LARGEST_MODELLED_PAGE:
        return False
    if any(part.block.kind in ("table", "figure") for part in parts):
        return True
    drawn = sum(shape.height > 6 and shape.width < 0.6 * frame.width for shape in content.shapes)
    in_columns = any(len(a.block.boxes) > 1 or b.rect.y0 < a.rect.y0 for a, b in pairwise(parts) if b.label != "aside")
    return drawn >= 6 or in_columns


def _parts(content: Content, regions: Sequence[Region]) -> list[Part]:
    items, asides = carve(content, regions)
    labels = {region.rect: region.label for region in regions}
    parts = _in_order(items, content.main.frame, content.shapes, labels)
    for layer in asides:
        parts += [replace(part, label="aside") for part in _in_order(runs_of(layer.spans), layer.frame, [], {})]
    return with_figure_captions(parts)


def _in_order(items: Sequence[Item], frame: Frame, shapes: Sequence[Rect], labels: Mapping[Rect, str]) -> list[Part]:
    parts: list[Part] = []
    for stretch in stretches(items):
        column: list[Part] = []
        for _, group in groupby(sorted(stretch, key=lambda item: item.rect.y0), key=type):
            alike = list(group)
            column += [item for item in alike if isinstance(item, Part)]
            column += _text_parts(rows_of(item for item in alike if isinstance(item, Run)), frame, shapes, labels)
        parts = rejoined(parts, column)
    return parts


def _text_parts(rows: Sequence[Row], frame: Frame, shapes: Sequence[Rect], labels: Mapping[Rect, str]) -> list[Part]:
    parts, done = [], 0
    # Where the model has looked, only figures in columns are trusted to show a table that it missed.
    for found in table_ranges(rows, figures_only=bool(labels)):
        if tables := table_parts(rows[found.start : found.stop], frame, shapes):
            parts += [*prose_parts([joined(row) for row in rows[done : found.start]], frame, labels), *tables]
            done = found.stop
    return parts + prose_parts([joined(row) for row in rows[done:]], frame, labels)


def _warnings(page: pymupdf.Page, content: Content) -> Iterator[ParseWarning]:
    frame = content.main.frame
    if content.hidden:
        yield ParseWarning("hidden_text", "Text that a reader cannot see was left out.", frame.page)
    # A free-text annotation is printed on the page, and so is read with it.
    if any(note.info["content"].strip() and note.type[1] != "FreeText" for note in page.annots()):
        yield ParseWarning("hidden_text", "Comments were left out.", frame.page)
    text = "".join(span.text for span in content.main.spans)
    pictured = sum(picture.area for picture in content.pictures) / (frame.width * frame.height)
    if text.count("\ufffd") > 0.2 * len(text):
        yield ParseWarning("unread_page", "The page's fonts do not say which letters they show.", frame.page)
    elif (pictured > 0.6 and len(text) < 100 and not content.scanned) or (
        not text and (pictured > 0.02 or len(content.shapes) > 50)
    ):
        yield ParseWarning("unread_page", "The page is a picture, and any text in it was not read.", frame.page)
    elif not text and not content.hidden and pymupdf.TOOLS.mupdf_warnings():
        yield ParseWarning("unread_page", "The page is damaged and could not be read.", frame.page)
