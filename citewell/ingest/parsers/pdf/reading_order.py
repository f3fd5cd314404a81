"""Puts a page's text into blocks in reading order: tables and figures are taken out, and columns are read in turn."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from citewell.core.blocks import ParseWarning
from citewell.ingest.parsers.pdf.captions import with_figure_captions
from citewell.ingest.parsers.pdf.content import PageContent, TextLayer
from citewell.ingest.parsers.pdf.doubts import page_doubt
from citewell.ingest.parsers.pdf.drafts import Doubt, DraftBlock, PageDraft
from citewell.ingest.parsers.pdf.figures import captions_side_by_side, figure_areas, labels_in, with_floats
from citewell.ingest.parsers.pdf.geometry import THICKEST_RULE, PageFrame, Rect, around, joined_lines
from citewell.ingest.parsers.pdf.layout_model import LayoutRegion
from citewell.ingest.parsers.pdf.paragraphs import MARKER, lined_block, prose_parts, rejoined
from citewell.ingest.parsers.pdf.tables import prose_table, table_parts, table_ranges, tick_grids
from citewell.ingest.parsers.pdf.text import PdfRow, PdfRun, joined, rows_of, run_of, runs_of

Item = PdfRun | DraftBlock
"""A run of text, or a table that is already whole."""
Model = Callable[[Sequence[Rect]], tuple[PageContent, Sequence[LayoutRegion]]]
"""Gives the content word by word, and the regions of these tables or, if none is given, of the whole page."""

_SHORTEST_LINE = 9
"""In ems. Shorter text that stands side by side is more likely a table's cells than a column's lines."""
_TALLEST_ROW = 100
"""In points. Rules that are further apart divide sections, and not a table's rows."""


def arranged(content: PageContent, model: Model | None) -> PageDraft:
    """`model` is called only if the page needs it."""
    frame, parts = content.main.frame, _parts(content, [], {})
    draft = PageDraft(number=frame.page, height=frame.height, parts=tuple(parts))
    if model is None or not (doubt := page_doubt(content, parts)):
        return draft
    try:
        words, regions = model([part.rect for part in parts if part.doubt] if doubt is Doubt.CELLS else [])
    except Exception:  # The model's own faults have no common type.
        warning = ParseWarning("plain_layout", "The page's tables were read by alignment alone.", frame.page)
        return replace(draft, warnings=(warning,))
    labels = {region.rect: region.label for region in regions} if doubt is Doubt.LAYOUT else {}
    return replace(draft, parts=tuple(_parts(words, regions, labels)), modelled=doubt is Doubt.LAYOUT)


def _parts(content: PageContent, regions: Sequence[LayoutRegion], labels: Mapping[Rect, str]) -> list[DraftBlock]:
    items, floats, asides = _carved(content, regions)
    figures = [item.rect for item in floats if item.block.kind == "figure"]
    parts = with_floats(_in_order(items, content.main.frame, content.shapes, labels, figures), floats)
    parts = [replace(part, underlined=True) if _is_underlined(part, content) else part for part in parts]
    for layer in asides:
        parts += [replace(part, label="aside") for part in _in_order(runs_of(layer.spans), layer.frame, [], {}, [])]
    return with_figure_captions(parts)


def _in_order(
    items: Sequence[Item], frame: PageFrame, shapes: Sequence[Rect], labels: Mapping[Rect, str], figures: Sequence[Rect]
) -> list[DraftBlock]:
    parts: list[DraftBlock] = []
    for stretch in _stretches(items, frame, shapes):
        column: list[DraftBlock] = []
        for _, group in groupby(sorted(stretch, key=lambda item: item.rect.y0), key=type):
            alike = list(group)
            column += [item for item in alike if isinstance(item, DraftBlock)]
            column += _text_parts(
                rows_of(item for item in alike if isinstance(item, PdfRun)), frame, shapes, labels, figures
            )
        parts = rejoined(parts, column)
    return parts


def _text_parts(
    rows: Sequence[PdfRow],
    frame: PageFrame,
    shapes: Sequence[Rect],
    labels: Mapping[Rect, str],
    figures: Sequence[Rect],
) -> list[DraftBlock]:
    parts, done = [], 0
    # Where the model has looked, only figures in columns are trusted to show a table that it missed.
    for found in table_ranges(rows, frame, shapes, figures_only=bool(labels)):
        aligned = rows[found.start : found.stop]
        if not _is_one_paragraph(aligned, frame) and (tables := table_parts(aligned, frame, shapes)):
            parts += [*_prose(rows[done : found.start], frame, labels, figures), *tables]
            done = found.stop
    return parts + _prose(rows[done:], frame, labels, figures)


def _is_underlined(part: DraftBlock, content: PageContent) -> bool:
    """Whether it is one line, with a rule of its own length beneath it, and no link."""
    if len(part.block.lines) != 1 or any(link.holds(part.rect) for link in content.links):
        return False
    left, right, middle, foot = part.rect.x0, part.rect.x1, part.rect.mid_y, part.rect.y1 + 2
    rules = joined_lines((y0, x0, x1) for x0, y0, x1, y1 in content.shapes if middle < y0 and y1 < foot)
    return any(abs(x0 - left) < 2 and abs(x1 - right) < part.size / 2 for _, x0, x1 in rules)


def _prose(
    rows: Sequence[PdfRow], frame: PageFrame, labels: Mapping[Rect, str], figures: Sequence[Rect]
) -> list[DraftBlock]:
    beside = _text_beside(rows)
    kept = rows_of(run for row in rows for run in row if run not in beside) if beside else rows
    parts = prose_parts([joined(row) for row in kept], frame, labels, figures)
    notes = prose_parts([joined(row) for row in rows_of(beside)], frame, {})
    return with_floats(parts, [replace(note, label="aside") for note in notes])


def _is_one_paragraph(rows: Sequence[PdfRow], frame: PageFrame) -> bool:
    """Whether what lines up like a table is a paragraph with a note beside it."""
    if not (beside := _text_beside(rows)):
        return False
    kept = rows_of(run for row in rows for run in row if run not in beside)
    return all(len(row) == 1 for row in kept) and len(prose_parts([row[0] for row in kept], frame, {})) == 1


def _text_beside(rows: Sequence[PdfRow]) -> dict[PdfRun, None]:
    """A chart's labels, margin notes or a pull quote, which stand level with a sentence but are no part of it."""
    lines = [(at, run) for at, row in enumerate(rows) for run in row if _is_prose(run)]
    found: dict[PdfRun, None] = {}
    for (first, above), (last, line) in pairwise(lines):
        if last - first + len(rows[first]) + len(rows[last]) == 3 or not line.text[0].islower():
            continue
        text = around([above.rect, line.rect])
        if line.rect.y0 > above.rect.mid_y and text.height < 3.2 * line.size and above.rect.shared_width(line.rect) > 0:
            # What stands before a paragraph's first line may be its number.
            others = [run for run in rows[first] if run.rect.x0 > text.x1]
            others += [run for row in rows[first + 1 : last + 1] for run in row]
            apart = (run for run in others if run.rect.shared_width(text) < -0.75 * line.size)
            found |= {run: None for run in apart if _is_unlike(run, above, line)}
    if found:
        rest = (run for row in rows for run in row if len(row) > 1 and not _is_prose(run))
        found |= {run: None for run in rest if any(_is_stacked(run, other) for other in found)}
    return found


def _is_unlike(run: PdfRun, *lines: PdfRun) -> bool:
    """A list's marker, a defined term and a price have the size and the baseline of their own line."""
    off_line = all(abs(run.spans[0].baseline - line.spans[0].baseline) > 1.5 for line in lines)
    return (off_line or abs(run.size - lines[0].size) > 0.1 * lines[0].size) and not MARKER.fullmatch(run.text)


def _is_stacked(one: PdfRun, other: PdfRun) -> bool:
    alike = abs(one.size - other.size) < 0.1 and abs(one.rect.x0 - other.rect.x0) < 1
    return alike and one.rect.shared_height(other.rect) > -4 * one.size


def _carved(
    content: PageContent, regions: Sequence[LayoutRegion]
) -> tuple[list[Item], list[DraftBlock], list[TextLayer]]:
    """The tables and the running text; the figures and their captions; and the rest of the text in other directions."""
    frame = content.main.frame
    runs = runs_of(content.main.spans)
    turned = _turned_runs(content)
    free = dict.fromkeys([*runs, *turned])
    wholes: list[Item] = []
    for region in [*regions, *tick_grids(content.main.spans, content.shapes)] if content.has_checkboxes else regions:
        if region.label == "table":
            inside = [run for run in free if region.rect.grown(1).holds(run.rect)]
            rows = rows_of(inside)
            if not _is_one_paragraph(rows, frame) and (tables := table_parts(rows, frame, content.shapes, region)):
                wholes += tables
                free = dict.fromkeys(run for run in free if not region.rect.grown(1).holds(run.rect))
    floats: list[DraftBlock] = []
    for area in figure_areas(content, regions, runs):
        if any(whole.rect.holds(area) or area.holds(whole.rect) for whole in (*wholes, *floats)):
            continue
        inside = labels_in(area, list(free))
        rect = around([area, *(run.rect for run in inside)])
        lines = [[joined(row)] for row in rows_of(run for run in inside if run not in turned)]
        lines += [[run] for run in inside if run in turned]
        floats.append(DraftBlock(block=lined_block("figure", lines, frame, rect), rect=rect))
        for run in inside:
            del free[run]
    for caption in captions_side_by_side([run for run in free if run not in turned] if turned else list(free)):
        floats += prose_parts(caption, frame, {})
        taken = {id(span) for line in caption for span in line.spans}
        free = dict.fromkeys(run for run in free if id(run.spans[0]) not in taken)
    asides = [
        TextLayer(
            layer.frame, [span for run in free if (of := turned.get(run)) and of[0] is layer for span in of[1].spans]
        )
        for layer in content.asides
    ]
    return [*wholes, *(run for run in free if run not in turned)], floats, asides


def _turned_runs(content: PageContent) -> dict[PdfRun, tuple[TextLayer, PdfRun]]:
    """Text in other directions, such as a column's name or an axis's, as it lies among the main text."""
    turned = {}
    for layer in content.asides:
        for run in runs_of(layer.spans):
            rect = layer.frame.moved(run.rect, content.main.frame.held)
            turned[run_of([run.spans[0]._replace(text=run.text, rect=rect, spaced=True)])] = (layer, run)
    return turned


def _stretches(items: Sequence[Item], frame: PageFrame, shapes: Sequence[Rect]) -> list[list[Item]]:
    """The items in groups that are each read from top to bottom, in the order in which the groups are read."""
    for gutter in _gutters(items):
        bands = _bands(items, gutter, shapes)
        if any(divided for divided, _ in bands):
            found: list[list[Item]] = []
            for divided, band in bands:
                if divided and (table := _with_prose_table(band, gutter, frame)):
                    found.append(table)
                    continue
                left = [item for item in band if item.rect.mid_x < gutter]
                right = [item for item in band if item.rect.mid_x >= gutter]
                for side in [left, right] if divided else [band]:
                    found += _stretches(side, frame, shapes)
            return found
    return [list(items)] if items else []


def _with_prose_table(band: Sequence[Item], gutter: float, frame: PageFrame) -> list[Item]:
    """The band with its two columns made a table, if they are one. Otherwise nothing."""
    runs = [item for item in band if isinstance(item, PdfRun)]
    region = prose_table(runs, gutter) if len(runs) == len(band) else None
    if region is None:
        return []
    tables = table_parts(rows_of(run for run in runs if region.rect.holds(run.rect)), frame, [], region)
    return [*tables, *(run for run in runs if not region.rect.holds(run.rect))] if tables else []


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
    return isinstance(item, PdfRun) and item.rect.width > _SHORTEST_LINE * item.size


def _gutters(items: Sequence[Item]) -> list[float]:
    """The likeliest places for the middle of the gap between two columns."""
    gaps = defaultdict(list)
    for left, right in _neighbours(items):
        gaps[round(right.rect.x0)].append(right.rect.x0 - left.rect.x1)
    starts = sorted(gaps, key=lambda start: -len(gaps[start]))[:4]
    return [start - min(gaps[start]) / 2 for start in starts if len(gaps[start]) > 1]


def _bands(items: Sequence[Item], gutter: float, shapes: Sequence[Rect]) -> list[tuple[bool, list[Item]]]:
    """Cut the items wherever one crosses the gutter, and say of each band whether it is set in columns."""
    levels: list[list[Item]] = []
    bottom = 0.0
    for item in sorted(items, key=lambda item: item.rect.y0):
        if levels and item.rect.y0 < bottom - 3:
            levels[-1].append(item)
        else:
            levels.append([item])
        bottom = max(bottom, item.rect.y1)
    cuts: list[tuple[bool, list[list[Item]]]] = []
    ruled = _ruled_rows(shapes, gutter)
    for level in levels:
        clear = not any(_crosses(item.rect, gutter) for item in level)
        clear = clear and not any(top < level[0].rect.mid_y < foot for top, foot in ruled)
        if cuts and cuts[-1][0] == clear and not _set_apart(cuts[-1][1][-1], level):
            cuts[-1][1].append(level)
        else:
            cuts.append((clear, [level]))
    bands: list[tuple[bool, list[Item]]] = []
    for at, (clear, cut) in enumerate(cuts):
        pieces = [(False, cut)]
        if clear and _in_columns([item for level in cut for item in level], gutter):
            before, after = cuts[at - 1][1][-1] if at else [], cuts[at + 1][1][0] if at + 1 < len(cuts) else []
            start = _page_wide(cut, before, gutter)
            stop = max(start, len(cut) - _page_wide(cut[::-1], after, gutter))
            pieces = [(False, cut[:start]), (True, cut[start:stop]), (False, cut[stop:])]
        elif clear and (stop := len(cut) - _page_wide(cut[::-1], [], gutter)) < len(cut):
            pieces = [
                (_in_columns([item for level in cut[:stop] for item in level], gutter), cut[:stop]),
                (False, cut[stop:]),
            ]
        for divided, piece in pieces:
            for level in piece:
                if not bands or bands[-1][0] != divided or (divided and _ends_columns(bands[-1][1], level, gutter)):
                    bands.append((divided, []))
                bands[-1][1].extend(level)
    return bands


def _ruled_rows(shapes: Sequence[Rect], gutter: float) -> list[tuple[float, float]]:
    """The top and foot of each row of a table whose rules cross the gutter. One row alone may frame two columns."""
    thin = [((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in shapes if y1 - y0 <= THICKEST_RULE < x1 - x0]
    heights = sorted(y for y, x0, x1 in joined_lines(thin) if x0 < gutter - 30 and gutter + 30 < x1)
    rows = [(top, foot) for top, foot in pairwise(heights) if 8 < foot - top < _TALLEST_ROW]
    return [row for row in rows if any(min(abs(row[0] - foot), abs(row[1] - top)) < 8 for top, foot in rows)]


def _ends_columns(band: Sequence[Item], level: Sequence[Item], gutter: float) -> bool:
    """Whether `level` begins something new, since the sentence above it goes on at the head of the next column."""
    first = min(level, key=lambda item: item.rect.x0)
    if not isinstance(first, PdfRun) or first.text[0].islower() or _gap(band[-4:], level) < 0.6 * first.size:
        return False
    foot = next((item for item in reversed(band) if item.rect.mid_x < gutter), None)
    head = next((item for item in band if item.rect.mid_x >= gutter), None)
    if not (isinstance(foot, PdfRun) and isinstance(head, PdfRun) and _is_prose(foot) and len(band) > 3):
        return False
    return (
        head.text[0].islower()
        and not foot.bold
        and (foot.text[-1].isalpha() or foot.text[-1] in ",-")
        and foot.size < 1.1 * head.size
    )


def _page_wide(levels: Sequence[list[Item]], outside: Sequence[Item], gutter: float) -> int:
    """How many of the first levels are not part of the columns, although they leave the gutter clear.

    They are the rows of a page-wide table, or they belong with the page-wide text `outside`, as its heading or its
    short last line does. The levels may be given from the bottom up.
    """
    rows = sum(1 for _ in takewhile(lambda level: _is_table_row(level, gutter), levels))
    count = rows if rows > 1 else 0
    beyond = levels[count - 1] if count else outside
    for at in range(count, min(count + 2, len(levels) - 1)) if beyond else ():
        level = levels[at]
        if len({item.rect.mid_x < gutter for item in level}) > 1 or _gap(level, beyond) > 16:
            break
        if _gap(level, levels[at + 1]) > _gap(level, beyond) + 2:
            return at + 1
        beyond = level
    return count if 0 < count < len(levels) and _gap(levels[count - 1], levels[count]) > 4 else 0


def _is_table_row(level: Sequence[Item], gutter: float) -> bool:
    """Whether it has cells on one baseline on both sides of the gutter, and is not just a line of each column."""
    sides = [[item for item in level if (item.rect.mid_x < gutter) == left] for left in (True, False)]
    if not all(sides) or not all(isinstance(item, PdfRun) for item in level):
        return False
    cells = sum(not _is_prose(item) and not MARKER.fullmatch(item.text) for item in level if isinstance(item, PdfRun))
    return cells > 1 and abs(sides[0][0].rect.y1 - sides[1][0].rect.y1) < 1


def _gap(one: Sequence[Item], other: Sequence[Item]) -> float:
    return -around(item.rect for item in one).shared_height(around(item.rect for item in other))


def _crosses(rect: Rect, gutter: float) -> bool:
    return rect.x0 < gutter - 1 and rect.x1 > gutter + 1


def _set_apart(above: Sequence[Item], below: Sequence[Item]) -> bool:
    return below[0].rect.y0 - max(item.rect.y1 for item in above) > 16


def _in_columns(items: Sequence[Item], gutter: float) -> bool:
    pairs = sum(left.rect.mid_x < gutter <= right.rect.mid_x for left, right in _neighbours(items))
    runs = [item for item in items if isinstance(item, PdfRun)]
    return pairs > 1 and sum(run.rect.width for run in runs if _is_prose(run)) > 0.7 * sum(r.rect.width for r in runs)
