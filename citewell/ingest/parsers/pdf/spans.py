"""Cells that cover several rows or columns."""

from itertools import pairwise

from citewell.ingest.parsers.pdf.grid import Grid, Slot
from citewell.ingest.parsers.pdf.rules import Rules
from citewell.ingest.parsers.pdf.values import is_amount


def stack_headings(grid: Grid, count: int, rules: Rules) -> int:
    """Make one cell of the lines of each column's heading. Gives the number of heading rows that remain."""
    for at in reversed(range(count - 1)):
        for slot in grid.rows[at]:
            level = next((n for n in range(at + 1, count) if any(map(slot.meets, grid.rows[n]))), count)
            slot.rows = level - at
            lower = _under(slot, grid.rows[level]) if level < count else None
            if lower and not rules.between(slot.runs[-1].rect, lower.runs[0].rect, slot.rect.mid_x):
                _absorb(slot, lower, grid.rows[level])
    for at in range(1, count):
        for slot in [slot for slot in grid.rows[at] if not _is_covered(grid, at - 1, slot)]:
            top = next((n + 1 for n in reversed(range(at)) if _is_covered(grid, n, slot)), 0)
            _raise(grid, slot, at, top)
    return count - _drop_empty_rows(grid)


def span_boxes(grid: Grid, count: int, rules: Rules) -> None:
    """In the body of a table that is drawn as boxes, let each cell fill its box."""
    middles = [(column.x0 + column.x1) / 2 for column in grid.columns]
    for row in grid.rows[count:]:
        if len(row) == 1 and not rules.beside(middles[0], middles[-1], row[0].rect.mid_y):
            row[0].first, row[0].last = 0, len(middles) - 1
    rects = [max(row, key=lambda slot: slot.first).rect for row in grid.rows]
    ruled = [[bool(rules.between(above, below, x)) for x in middles] for above, below in pairwise(rects)]
    for col in range(len(middles)):
        top = count
        for at in range(count, len(grid.rows)):
            if at == len(ruled) or ruled[at][col] or not any(ruled[at]):
                _fill(grid, col, range(top, at + 1))
                top = at + 1
    _drop_empty_rows(grid)


def _fill(grid: Grid, col: int, rows: range) -> None:
    found = [(at, slot) for at in rows for slot in grid.rows[at] if slot.first <= col <= slot.last]
    if len(rows) < 2 or not found or any(slot.first != slot.last for _, slot in found):
        return
    (at, slot), *others = found
    if others and any(is_amount(other.text) for _, other in found):
        return
    # Labels are often left without rules beside figures that have them.
    if len(found) > max(3, 0.75 * len(rows)) and not any(other.text[:1].islower() for _, other in found):
        return
    for level, other in others:
        _absorb(slot, other, grid.rows[level])
    _raise(grid, slot, at, rows.start)
    slot.rows = len(rows)


def _under(slot: Slot, row: list[Slot]) -> Slot | None:
    return next((other for other in row if (other.first, other.last) == (slot.first, slot.last)), None)


def _is_covered(grid: Grid, at: int, slot: Slot) -> bool:
    return any(other.meets(slot) and n + other.rows > at for n in range(at + 1) for other in grid.rows[n])


def _absorb(slot: Slot, lower: Slot, row: list[Slot]) -> None:
    slot.runs += lower.runs
    slot.rows += lower.rows
    row.remove(lower)


def _raise(grid: Grid, slot: Slot, at: int, top: int) -> None:
    grid.rows[at].remove(slot)
    grid.rows[top] = sorted([*grid.rows[top], slot], key=lambda other: other.first)
    slot.rows += at - top


def _drop_empty_rows(grid: Grid) -> int:
    empty = [at for at, row in enumerate(grid.rows) if not row]
    for gone in reversed(empty):
        del grid.rows[gone]
        for at, row in enumerate(grid.rows[:gone]):
            for slot in row:
                slot.rows -= at + slot.rows > gone
    return len(empty)
