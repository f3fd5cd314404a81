"""Finding tables by alignment alone: rows whose text stands in the same columns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from citewell.ingest.parsers.pdf.geometry import around
from citewell.ingest.parsers.pdf.prose import MARKER
from citewell.ingest.parsers.pdf.text import Row
from citewell.ingest.parsers.pdf.values import is_number

_MOST_LONE_ROWS = 6
"""How many rows of one cell, such as section labels and wrapped text, may follow one another in a table."""


def table_ranges(rows: Sequence[Row], *, figures_only: bool) -> Iterator[range]:
    """`figures_only` leaves out the tables that hold only words."""
    gapped = [index for index, row in enumerate(rows) if is_gapped(row)]
    groups: list[list[int]] = []
    for index in gapped:
        if groups and _leads_to(rows[groups[-1][-1] : index + 1]):
            groups[-1].append(index)
        else:
            groups.append([index])
    floor = 0
    for group in groups:
        figures = sum(any(is_number(run.text) for run in rows[index][1:]) for index in group)
        worded = not figures_only and len(group) > 2
        if (worded or 2 * figures >= len(group)) and _lines_up([rows[index] for index in group]):
            start, stop = group[0], group[-1] + 1
            stub = min(rows[index][0].rect.x1 for index in group[len(group) // 2 :])
            while start > floor and rows[start - 1][0].rect.x0 > stub and _heads(rows[start - 1], rows[start]):
                start -= 1
            while stop < len(rows) and len(rows[stop]) == 1 and _trails(rows[stop], rows[stop - 1], stub):
                stop += 1
            yield range(start, stop)
            floor = stop


def is_gapped(row: Row) -> bool:
    """Whether the row has a gap wider than justified text, or a list's marker, would leave."""
    if len(row) < 2:
        return False
    marked = len(row) == 2 and MARKER.fullmatch(row[0].text) and not is_number(row[1].text)
    return not marked and any(
        right.rect.x0 - left.rect.x1 > 1.4 * left.size or (is_number(left.text) and is_number(right.text))
        for left, right in pairwise(row)
    )


def _leads_to(rows: Sequence[Row]) -> bool:
    """Whether the first and the last of `rows` belong to one table."""
    if len(rows) > _MOST_LONE_ROWS + 2 or any(_gap(above, below) > 2.6 for above, below in pairwise(rows)):
        return False
    stub = min(rows[0][0].rect.x1, rows[-1][0].rect.x1)
    values = min(rows[0][-1].rect.x0, rows[-1][-1].rect.x0)
    return all(row[-1].rect.x1 < values or row[0].rect.x0 > stub for row in rows[1:-1])


def _lines_up(rows: Sequence[Row]) -> bool:
    """Whether a gap runs through two rows in succession, as it does in most of a table."""
    gaps = [[(left.rect.x1, right.rect.x0) for left, right in pairwise(row)] for row in rows]
    shared = sum(
        any(min(a1, b1) - max(a0, b0) > 3 for a0, a1 in above for b0, b1 in below) for above, below in pairwise(gaps)
    )
    return shared > 0 and 2 * shared >= len(rows) - 1


def _heads(row: Row, below: Row) -> bool:
    return _gap(row, below) < (0.9 if len(below) > 1 else 0.2) and row[0].size < 1.15 * below[0].size


def _trails(row: Row, above: Row, stub: float) -> bool:
    return _gap(above, row) < 0.4 and row[0].rect.x0 > stub


def _gap(above: Row, below: Row) -> float:
    """In ems."""
    return (below[0].rect.y0 - around(run.rect for run in above).y1) / below[0].size
