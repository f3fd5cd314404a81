"""Parts the tables that stand side by side. An empty column may also be mere spacing inside one table."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from citewell.ingest.parsers.sheets.grid import Row
from citewell.ingest.parsers.sheets.headings import below, contrast
from citewell.ingest.parsers.sheets.shapes import FIGURES, column_shapes, has_figures

_MOST_GAPS_TRIED = 50


def regions(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """Groups of rows with nothing beside them, from the top left."""
    found: list[Sequence[Row]] = []
    for strip in _strips(rows):
        stacked: list[Row] = []
        for band in bands(strip):
            first, *beside = _strips(band) if 2 < len(band) < len(strip) else [band]
            stacked += first
            found += beside
        found.append(stacked)
    return sorted(found, key=lambda region: (region[0].number, min(region[0].cells)))


def bands(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """The runs of rows between empty ones."""
    cuts = [i for i in range(1, len(rows)) if rows[i].number > rows[i - 1].number + 1]
    for start, end in pairwise([0, *cuts, len(rows)]):
        yield rows[start:end]


def _strips(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    # A title by itself in its row may stand over the gap.
    used = sorted({col for row in rows if len(row.cells) > 1 for col in row.cells})
    gaps = [(a, b) for a, b in pairwise(used) if b > a + 1][:_MOST_GAPS_TRIED]
    for number, (last, following) in enumerate(gaps):
        end = gaps[number + 1][0] if number + 1 < len(gaps) else used[-1]
        left = _within(rows, 0, following - 1)
        if _are_apart(left, _within(rows, following, end), following - last - 1):
            yield left
            rows = _within(rows, following, None)
    yield rows


def _within(rows: Sequence[Row], first: int, last: int | None) -> list[Row]:
    cut = (
        Row(row.number, {c: entry for c, entry in row.cells.items() if c >= first and (last is None or c <= last)})
        for row in rows
    )
    return [row for row in cut if row.cells]


def _are_apart(left: Sequence[Row], right: Sequence[Row], gap: int) -> bool:
    wide_left, wide_right = ([row for row in side if len(row.cells) > 1] for side in (left, right))
    if len(wide_left) < 2:
        return False
    if len(wide_right) < 2:
        # Remarks in the margin have no heading beside the table's, and no figures.
        beside = {row.number for row in right}
        return (
            wide_left[0].number not in beside
            and wide_left[1].number != right[0].number
            and not any(map(has_figures, right[:20]))
        )
    shared = {row.number for row in left} & {row.number for row in right}
    if 2 * len(shared) < min(len(wide_left), len(wide_right)):
        return True
    if _starts_beside_data(wide_left, wide_right) or _starts_beside_data(wide_right, wide_left):
        return True
    return _are_twins(wide_left, wide_right, gap)


def _starts_beside_data(side: Sequence[Row], other: Sequence[Row]) -> bool:
    labels, figures = contrast(side[0], below(side, 0))
    index = next((i for i, row in enumerate(other) if row.number == side[0].number), None)
    return index is not None and labels > figures and contrast(other[index], below(other, index))[1] > 0


def _are_twins(left: Sequence[Row], right: Sequence[Row], gap: int) -> bool:
    """Whether two sides whose headings are level are each a table, with labels of its own."""
    shapes = column_shapes(below(right, 0))
    first = min(shapes)
    if right[-1].number > left[-1].number and has_figures(right[-1]):
        return True
    if _first_text(left[0]) == _first_text(right[0]) and shapes[first] == column_shapes(below(left, 0)).get(
        min(left[0].cells)
    ):
        return True
    if shapes[first] == "number" or not set(shapes.values()) & set(FIGURES):
        return False
    unbroken = right[-1].number - right[0].number + 1 == len(right)
    numbers = "number" in shapes.values() and "number" in column_shapes(below(left, 0)).values()
    ends_early = unbroken and any(
        first - gap - 1 in row.cells for row in left[-2:] if row.number > right[-1].number + 1
    )
    return numbers and (gap > 1 or ends_early)


def _first_text(row: Row) -> str:
    return row.cells[min(row.cells)].text
