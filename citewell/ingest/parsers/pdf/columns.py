"""Reading order: down each column of text, and across whatever is not set in columns."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from citewell.ingest.parsers.pdf.drafts import Part
from citewell.ingest.parsers.pdf.geometry import Rect
from citewell.ingest.parsers.pdf.text import Run

Item = Run | Part
"""A run of text, or a table or figure that is already whole."""

_SHORTEST_LINE = 9
"""In ems. Shorter text that stands side by side is more likely a table's cells than a column's lines."""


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
    wholes = [item for item in items if isinstance(item, Part)]
    pairs += [
        (whole, line) if whole.rect.x0 < line.rect.x0 else (line, whole)
        for whole in wholes
        for line in lines
        if whole.rect.shared_height(line.rect) > 0 > whole.rect.shared_width(line.rect)
    ]
    return pairs


def _is_prose(item: Item) -> bool:
    return isinstance(item, Run) and item.rect.width > _SHORTEST_LINE * item.size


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
    runs = [item for item in items if isinstance(item, Run)]
    return pairs > 1 and sum(run.rect.width for run in runs if _is_prose(run)) > 0.7 * sum(r.rect.width for r in runs)
