"""A page's text arranged into blocks, in reading order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from citewell.core.blocks import ParseWarning
from citewell.ingest.parsers.pdf.aligned import table_ranges
from citewell.ingest.parsers.pdf.captions import with_figure_captions
from citewell.ingest.parsers.pdf.columns import Item, stretches
from citewell.ingest.parsers.pdf.content import Content
from citewell.ingest.parsers.pdf.drafts import PageDraft, Part
from citewell.ingest.parsers.pdf.geometry import Frame, Rect
from citewell.ingest.parsers.pdf.layout import Region
from citewell.ingest.parsers.pdf.prose import prose_parts, rejoined
from citewell.ingest.parsers.pdf.regions import carve
from citewell.ingest.parsers.pdf.tables import table_parts
from citewell.ingest.parsers.pdf.text import Row, Run, joined, rows_of, runs_of

_MOST_MODELLED_RUNS = 3_000
_LARGEST_MODELLED_PAGE = 2_400 * 3_400
"""A0, in square points. The model's time and memory grow with a page's area and with the square of its runs."""


def arranged(content: Content, model: Callable[[], tuple[Content, Sequence[Region]]] | None) -> PageDraft:
    """`model` is called only if the page needs it. It gives the content word by word, and the layout's regions."""
    frame, parts = content.main.frame, _parts(content, [])
    draft = PageDraft(number=frame.page, height=frame.height, parts=tuple(parts))
    if model is None or not _needs_model(content, parts):
        return draft
    try:
        words, regions = model()
    except Exception:  # The model's own faults have no common type.
        warning = ParseWarning("plain_layout", "The page's tables were read by alignment alone.", frame.page)
        return replace(draft, warnings=(warning,))
    return replace(draft, parts=tuple(_parts(words, regions)), modelled=True)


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
