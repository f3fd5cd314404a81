"""Puts a page's text into blocks in reading order: tables and figures are taken out, and columns are read in turn."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from citewell.core.blocks import ParseWarning
from citewell.ingest.parsers.pdf.captions import FIGURE_TITLE, with_figure_captions
from citewell.ingest.parsers.pdf.content import PageContent, TextLayer
from citewell.ingest.parsers.pdf.drafts import DraftBlock, PageDraft
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect, around
from citewell.ingest.parsers.pdf.layout_model import LayoutRegion
from citewell.ingest.parsers.pdf.paragraphs import lined_block, prose_parts, rejoined
from citewell.ingest.parsers.pdf.tables import table_parts, table_ranges
from citewell.ingest.parsers.pdf.text import TextRow, TextRun, joined, rows_of, run_of, runs_of

_MOST_MODELLED_RUNS = 3_000
_LARGEST_MODELLED_PAGE = 2_400 * 3_400
"""A0, in square points. The model's time and memory grow with a page's area and with the square of its runs."""
_SMALLEST_FIGURE = 48
"""In points. Smaller pictures are icons, bullets and ornaments."""
Item = TextRun | DraftBlock
"""A run of text, or a table or figure that is already whole."""

_SHORTEST_LINE = 9
"""In ems. Shorter text that stands side by side is more likely a table's cells than a column's lines."""


def arranged(content: PageContent, model: Callable[[], tuple[PageContent, Sequence[LayoutRegion]]] | None) -> PageDraft:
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


def _needs_model(content: PageContent, parts: Sequence[DraftBlock]) -> bool:
    frame = content.main.frame
    if not 0 < len(content.main.spans) <= _MOST_MODELLED_RUNS or frame.width * frame.height > _LARGEST_MODELLED_PAGE:
        return False
    if any(part.block.kind in ("table", "figure") for part in parts):
        return True
    drawn = sum(shape.height > 6 and shape.width < 0.6 * frame.width for shape in content.shapes)
    in_columns = any(len(a.block.boxes) > 1 or b.rect.y0 < a.rect.y0 for a, b in pairwise(parts) if b.label != "aside")
    return drawn >= 6 or in_columns


def _parts(content: PageContent, regions: Sequence[LayoutRegion]) -> list[DraftBlock]:
    items, asides = carve(content, regions)
    labels = {region.rect: region.label for region in regions}
    parts = _in_order(items, content.main.frame, content.shapes, labels)
    for layer in asides:
        parts += [replace(part, label="aside") for part in _in_order(runs_of(layer.spans), layer.frame, [], {})]
    return with_figure_captions(parts)


def _in_order(
    items: Sequence[Item], frame: PageFrame, shapes: Sequence[Rect], labels: Mapping[Rect, str]
) -> list[DraftBlock]:
    parts: list[DraftBlock] = []
    for stretch in stretches(items):
        column: list[DraftBlock] = []
        for _, group in groupby(sorted(stretch, key=lambda item: item.rect.y0), key=type):
            alike = list(group)
            column += [item for item in alike if isinstance(item, DraftBlock)]
            column += _text_parts(rows_of(item for item in alike if isinstance(item, TextRun)), frame, shapes, labels)
        parts = rejoined(parts, column)
    return parts


def _text_parts(
    rows: Sequence[TextRow], frame: PageFrame, shapes: Sequence[Rect], labels: Mapping[Rect, str]
) -> list[DraftBlock]:
    parts, done = [], 0
    # Where the model has looked, only figures in columns are trusted to show a table that it missed.
    for found in table_ranges(rows, figures_only=bool(labels)):
        if tables := table_parts(rows[found.start : found.stop], frame, shapes):
            parts += [*prose_parts([joined(row) for row in rows[done : found.start]], frame, labels), *tables]
            done = found.stop
    return parts + prose_parts([joined(row) for row in rows[done:]], frame, labels)


def carve(content: PageContent, regions: Sequence[LayoutRegion]) -> tuple[list[Item], list[TextLayer]]:
    """The tables, the figures and the runs outside them; and what is left of the text in other directions."""
    frame = content.main.frame
    runs = runs_of(content.main.spans)
    turned = _turned_runs(content)
    free = dict.fromkeys([*runs, *turned])
    wholes: list[Item] = []
    for region in regions:
        if region.label == "table":
            inside = [run for run in free if region.rect.grown(1).holds(run.rect)]
            if tables := table_parts(rows_of(inside), frame, content.shapes, region):
                wholes += tables
                free = dict.fromkeys(run for run in free if not region.rect.grown(1).holds(run.rect))
    for area in _figure_areas(content, regions, runs):
        if any(whole.rect.holds(area) or area.holds(whole.rect) for whole in wholes):
            continue
        inside = [run for run in free if area.holds(run.rect) and not FIGURE_TITLE.match(run.text)]
        rect = around([area, *(run.rect for run in inside)])
        lines = [[joined(row)] for row in rows_of(run for run in inside if run not in turned)]
        lines += [[run] for run in inside if run in turned]
        wholes.append(DraftBlock(block=lined_block("figure", lines, frame, rect), rect=rect))
        for run in inside:
            del free[run]
    asides = [
        TextLayer(
            layer.frame, [span for run in free if (of := turned.get(run)) and of[0] is layer for span in of[1].spans]
        )
        for layer in content.asides
    ]
    return [*wholes, *(run for run in free if run not in turned)], asides


def _turned_runs(content: PageContent) -> dict[TextRun, tuple[TextLayer, TextRun]]:
    """Text in other directions, such as a column's name or an axis's, as it lies among the main text."""
    turned = {}
    for layer in content.asides:
        for run in runs_of(layer.spans):
            rect = layer.frame.moved(run.rect, content.main.frame.held)
            turned[run_of([run.spans[0]._replace(text=run.text, rect=rect, spaced=True)])] = (layer, run)
    return turned


def _figure_areas(content: PageContent, regions: Sequence[LayoutRegion], runs: Sequence[TextRun]) -> list[Rect]:
    frame = content.main.frame
    areas: list[Rect] = []
    for area in [*(region.rect for region in regions if region.label == "picture"), *content.pictures]:
        if min(area.width, area.height) < _SMALLEST_FIGURE:
            continue
        # A scan under its text layer, or a backdrop, is the page itself.
        text = [run for run in runs if area.holds(run.rect)]
        prose = sum(run.rect.width > 20 * run.size for run in text)
        if prose > 3 or (text and area in content.pictures and area.area > 0.6 * frame.width * frame.height):
            continue
        met = [other for other in areas if other.shared_width(area) > -2 and other.shared_height(area) > -2]
        areas = [*(other for other in areas if other not in met), around([area, *met])]
    return areas


def stretches(items: Sequence[Item]) -> list[list[Item]]:
    """The items in groups that are each read from top to bottom, in the order in which the groups are read."""
    for gutter in _gutters(items):
        bands = _bands(items, gutter)
        if any(divided for divided, _ in bands):
            found: list[list[Item]] = []
            for divided, band in bands:
                left = [item for item in band if item.rect.mid_x < gutter]
                right = [item for item in band if item.rect.mid_x >= gutter]
                found += stretches(left) + stretches(right) if divided else stretches(band)
            return found
    return [list(items)] if items else []


def _neighbours(items: Sequence[Item]) -> list[tuple[Item, Item]]:
    """Lines of prose, each with the nearest such line to its left."""
    lines = sorted(filter(_is_prose, items), key=lambda item: item.rect.y0)
    tops = [line.rect.y0 for line in lines]
    pairs = []
    for line in lines:
        x0, y0, _, y1 = line.rect
        level = lines[bisect_left(tops, 2 * y0 - y1) : bisect_right(tops, y1)]
        before = [other for other in level if other.rect.x1 < x0]
        if before:
            pairs.append((max(before, key=lambda other: other.rect.x1), line))
    wholes = [item for item in items if isinstance(item, DraftBlock)]
    pairs += [
        (whole, line) if whole.rect.x0 < line.rect.x0 else (line, whole)
        for whole in wholes
        for line in lines
        if whole.rect.shared_height(line.rect) > 0 > whole.rect.shared_width(line.rect)
    ]
    return pairs


def _is_prose(item: Item) -> bool:
    return isinstance(item, TextRun) and item.rect.width > _SHORTEST_LINE * item.size


def _gutters(items: Sequence[Item]) -> list[float]:
    """The likeliest places for the middle of the gap between two columns."""
    gaps = defaultdict(list)
    for left, right in _neighbours(items):
        gaps[round(right.rect.x0)].append(right.rect.x0 - left.rect.x1)
    starts = sorted(gaps, key=lambda start: -len(gaps[start]))[:4]
    return [start - min(gaps[start]) / 2 for start in starts if len(gaps[start]) > 1]


def _bands(items: Sequence[Item], gutter: float) -> list[tuple[bool, list[Item]]]:
    """Cut the items wherever one crosses the gutter, and say of each band whether it is set in columns."""
    levels: list[list[Item]] = []
    bottom = 0.0
    for item in sorted(items, key=lambda item: item.rect.y0):
        if levels and item.rect.y0 < bottom - 3:
            levels[-1].append(item)
        else:
            levels.append([item])
        bottom = max(bottom, item.rect.y1)
    cuts: list[tuple[bool, list[Item]]] = []
    for level in levels:
        clear = not any(_crosses(item.rect, gutter) for item in level)
        if cuts and cuts[-1][0] == clear and not _set_apart(cuts[-1][1], level):
            cuts[-1][1].extend(level)
        else:
            cuts.append((clear, level))
    bands: list[tuple[bool, list[Item]]] = []
    for clear, cut in cuts:
        divided = clear and _in_columns(cut, gutter)
        if bands and bands[-1][0] == divided:
            bands[-1][1].extend(cut)
        else:
            bands.append((divided, cut))
    return bands


def _crosses(rect: Rect, gutter: float) -> bool:
    return rect.x0 < gutter - 1 and rect.x1 > gutter + 1


def _set_apart(above: Sequence[Item], below: Sequence[Item]) -> bool:
    return below[0].rect.y0 - max(item.rect.y1 for item in above) > 16


def _in_columns(items: Sequence[Item], gutter: float) -> bool:
    pairs = sum(left.rect.mid_x < gutter <= right.rect.mid_x for left, right in _neighbours(items))
    runs = [item for item in items if isinstance(item, TextRun)]
    return pairs > 1 and sum(run.rect.width for run in runs if _is_prose(run)) > 0.7 * sum(r.rect.width for r in runs)
