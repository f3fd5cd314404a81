"""Finds a table's header rows, and the cells that span several rows or columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from citewell.ingest.parsers.pdf.geometry import Rect
from citewell.ingest.parsers.pdf.table_grid import (
    GridCell,
    RulingLines,
    TableColumn,
    TableGrid,
    is_amount,
    is_year,
    sets_beneath,
)

_MOST_ROWS = 8
_DATED = re.compile(r"\b(?:19|20)\d\d\b")


def header_rows(rows: Sequence[list[GridCell]], rules: RulingLines) -> tuple[int, bool]:
    """Their number, and whether it is only a guess."""
    if len(rows) < 2 or any(slot.first > 0 and ("☒" in slot.text or "☐" in slot.text) for slot in rows[0]):
        return 0, False
    first_data = _first_amounts(rows[: _MOST_ROWS + 1])
    if first_data == 0:
        return int(_stands_out(rows[0], rows[1:]) and not any(slot.first == 0 for slot in rows[0])), False
    if first_data is not None:
        ruled = [at for at in range(1, first_data + 1) if _is_ruled_off(rows[at - 1], rows[at], rules)]
        count = next((at for at in ruled or range(1, first_data) if _begins_body(rows, at)), first_data)

        while count and all(slot.first == 0 for slot in rows[count - 1]):
            count -= 1
        return count, False
    count = 1
    while count < min(len(rows) - 1, 3) and _has_subheadings(rows[count - 1], rows[count]):
        count += 1
    if _stands_out(rows[count - 1], rows[count:]):
        return count, False
    # Two columns of words are as often a form or a list, unless a rule sets off the first row alone.
    ruled = [at for at in range(1, min(len(rows), 3)) if _is_ruled_off(rows[at - 1], rows[at], rules)]
    plausible = (len(rows[count - 1]) > 2 or ruled == [1]) and all(len(slot.text) < 40 for slot in rows[0])
    return (count, True) if plausible else (0, False)


def later_headers(rows: Sequence[list[GridCell]]) -> list[int]:
    """Where new column headings begin among rows of amounts, as when one period is printed under another."""
    data = [at for at, row in enumerate(rows) if _has_amounts(row)]
    names = {slot.text for row in rows[: data[0] if data else 0] for slot in row}
    starts = []
    for before, after in pairwise(data):
        between = [[slot for slot in row if slot.first > 0] for row in rows[before + 1 : after]]
        filled = min(sum(is_amount(slot.text) for slot in rows[at][1:]) for at in (before, after))
        if names and any(
            len(row) >= max(filled, 2) and all(slot.text in names or _DATED.search(slot.text) for slot in row)
            for row in between
        ):
            starts.append(before + 1 + next(at for at, row in enumerate(between) if row))
    return starts


def spread_headings(grid: TableGrid, count: int, rules: RulingLines) -> None:
    """Widen each heading that has others beneath it over all the columns that it speaks for."""
    for at in reversed(range(count - 1)):
        row, below = grid.rows[at], grid.rows[at + 1 : count]
        settled = sets_beneath(row, below[0])
        for slot, names in settled.items():
            slot.first, slot.last = names[0].first, names[-1].last
        for index, slot in enumerate(row):
            if slot.last == 0 or slot in settled:
                continue
            low = row[index - 1].last + 1 if index else min(slot.first, 1)
            high = row[index + 1].first - 1 if index + 1 < len(row) else len(grid.columns) - 1
            free = range(low, high + 1)
            covered = _ruled(slot, free, row, below, grid.columns, rules) or _centred(
                slot, free, row, below, grid.columns
            )
            slot.first, slot.last = covered[0], covered[-1]


def _first_amounts(rows: Sequence[list[GridCell]]) -> int | None:
    """The first row of amounts. A stray number among the words of a heading does not make one."""
    amounts = [sum(slot.first > 0 and is_amount(slot.text) for slot in row) for row in rows]
    enough = (at for at, row in enumerate(rows) if 2 * amounts[at] >= max(1, min(max(amounts), len(row) - 1)))
    return next(enough, None)


def _is_ruled_off(row: list[GridCell], below: list[GridCell], rules: RulingLines) -> bool:
    return all(rules.between(row[-1].runs[-1].rect, below[0].runs[0].rect, slot.rect.mid_x) for slot in row)


def _has_amounts(row: list[GridCell]) -> bool:
    return any(slot.first > 0 and is_amount(slot.text) for slot in row)


def _has_digits(slot: GridCell) -> bool:
    return any(map(str.isdigit, slot.text))


def _begins_body(rows: Sequence[list[GridCell]], at: int) -> bool:
    """Whether a row without amounts is data even so: the headings above it are complete, and it has its own label."""
    above, row = rows[at - 1], rows[at]
    width = max(len(other) for other in rows)
    complete = len(above) == width and above[0].first == 0 and not _has_subheadings(above, row)
    same_looks = above[-1].runs[0].bold and row[-1].runs[0].bold
    return complete and row[0].first == 0 and not same_looks and not any(is_year(slot.text) for slot in row[1:])


def _has_subheadings(row: list[GridCell], below: list[GridCell]) -> bool:
    return any(sum(slot.meets(other) for other in below) > 1 for slot in row) or (
        len(below) > 1 and below[0].first > row[0].first
    )


def _stands_out(row: list[GridCell], body: Sequence[list[GridCell]]) -> bool:
    cells = [slot for other in body[:5] for slot in other if slot.first > 0]
    if all(slot.runs[0].bold for slot in row) and not all(slot.runs[0].bold for slot in cells):
        return True
    for slot in row if all(len(slot.text) < 80 for slot in row) else ():
        under = [other for line in body[:5] for other in line if other.first == slot.first]
        if under and not _has_digits(slot) and all(map(_has_digits, under)):
            return True
    return False


def _ruled(
    slot: GridCell,
    free: range,
    row: list[GridCell],
    below: Sequence[list[GridCell]],
    columns: Sequence[TableColumn],
    rules: RulingLines,
) -> list[int]:
    """The columns between the lines on both sides of the heading, or over the line beneath it."""
    rect = slot.rect
    middles = {at: (columns[at].x0 + columns[at].x1) / 2 for at in free}
    if rules.beside(columns[0].x0, columns[-1].x1, rect.mid_y):
        return [at for at, x in middles.items() if not rules.beside(min(x, rect.mid_x), max(x, rect.mid_x), rect.mid_y)]
    rule = rules.between(slot.runs[-1].rect, below[0][-1].rect, rect.mid_x)
    if rule is None or any(rule.x0 < other.rect.mid_x < rule.x1 for other in row if other is not slot and other.first):
        return []
    return [at for at, x in middles.items() if rule.x0 <= x <= rule.x1]


def _centred(
    slot: GridCell, free: range, row: list[GridCell], below: Sequence[list[GridCell]], columns: Sequence[TableColumn]
) -> list[int]:
    """The widest group of columns that the heading is centred over, if it is not just the first line of one's name."""
    rect, size = slot.rect, slot.runs[0].size
    names = [other for other in below[-1] if other.first in free]
    texts = [other.text for other in below[-1]]
    under = [other for other in below[0] if other.meets(slot)]
    repeats = sum(other.text == slot.text for other in row)
    shared = any(is_year(other.text) or texts.count(other.text) > repeats for other in under)
    own = list(range(slot.first, slot.last + 1))
    if len(under) == 1 and _flush(slot, under[0]) and (not shared or under[0].last > under[0].first):
        return list(range(max(under[0].first, free.start), min(under[0].last + 1, free.stop)))
    named = {at for other in names for at in range(other.first, other.last + 1)}
    groups = [
        range(first, last + 1)
        for first in range(free.start, min(slot.first + 2, free.stop))
        for last in range(max(first, slot.last - 1), free.stop)
        if named.issuperset(range(first, last + 1))
        and not any(other.first < first <= other.last or other.first <= last < other.last for other in below[0])
    ]
    # Among other headings, and with no repeats to go by, claiming too few columns misleads less than too many.
    for group in sorted(groups, key=len, reverse=shared or sum(other.first > 0 for other in row) == 1):
        x0, x1 = columns[group[0]].x0, columns[group[-1]].x1
        if abs((x0 + x1) / 2 - rect.mid_x) < max(1.5 * size, 0.08 * (x1 - x0)) and (len(group) > 1 or not shared):
            return list(group)
    periods = [other.first for other in names if is_year(other.text)]
    unbroken = set(own) <= set(periods) and len(periods) == periods[-1] - periods[0] + 1
    return periods if unbroken and " " in slot.text else own


def _flush(one: GridCell, other: GridCell) -> bool:
    a, b = one.rect, other.rect
    return min(abs(a.x0 - b.x0), abs(a.x1 - b.x1), abs(a.mid_x - b.mid_x)) < 2.5


def stack_headings(grid: TableGrid, count: int, rules: RulingLines) -> int:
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


def span_boxes(grid: TableGrid, count: int, rules: RulingLines) -> None:
    """In the body of a table that is drawn as boxes, let each cell fill its box."""
    middles = [(column.x0 + column.x1) / 2 for column in grid.columns]
    for row in grid.rows[count:]:
        if len(row) == 1 and not rules.beside(middles[0], middles[-1], row[0].rect.mid_y):
            row[0].first, row[0].last = 0, len(middles) - 1
    _span_blocks(grid, count, rules, middles)
    rects = [max(row, key=lambda slot: slot.first).rect for row in grid.rows]
    ruled = [[bool(rules.between(above, below, x)) for x in middles] for above, below in pairwise(rects)]
    for col in range(len(middles)):
        top = count
        for at in range(count, len(grid.rows)):
            if at == len(ruled) or ruled[at][col] or not any(ruled[at]):
                _fill(grid, col, range(top, at + 1))
                top = at + 1
    _drop_empty_rows(grid)


def _span_blocks(grid: TableGrid, count: int, rules: RulingLines, middles: Sequence[float]) -> None:
    """Gives a box that covers several columns, and perhaps several rows, to the one cell that it holds."""
    # The bars of a chart also make boxes, but no row that is ruled between all its columns.
    if not any(
        all(rules.beside(*pair, row[0].rect.mid_y) for pair in pairwise(middles))
        for at, row in enumerate(grid.rows)
        if len(row) == len(middles) or (0 < at < count and len(row) > 1)
    ):
        return
    boxes: dict[Rect, list[tuple[int, GridCell]]] = defaultdict(list)
    for at, row in enumerate(grid.rows[count:], count):
        for slot in row if len(row) < len(middles) else ():
            if box := rules.box_around(slot.rect):
                boxes[box].append((at, slot))
    merged = {box: cols for box in boxes if len(cols := [n for n, x in enumerate(middles) if box.x0 < x < box.x1]) > 1}
    if not merged:
        return
    spanning = {slot for box in merged for _, slot in boxes[box]}
    heights = [[slot.rect.mid_y for slot in row if slot not in spanning] for row in grid.rows]
    for box, cols in merged.items():
        (at, slot), *others = boxes[box]
        levels = [level for level, _ in boxes[box]]
        if len(set(levels)) < len(levels) or (others and any(is_amount(other.text) for _, other in boxes[box])):
            continue
        rows = [n for n in range(count, len(heights)) if any(box.y0 < y < box.y1 for y in heights[n])] or [at]
        own, target = [other for _, other in boxes[box]], GridCell(cols[0], cols[-1], [])
        if any(other not in own for other in _cells_within(grid, target, range(rows[0], rows[-1] + 1))):
            continue
        for level, other in others:
            _absorb(slot, other, grid.rows[level])
        slot.first, slot.last = cols[0], cols[-1]
        _raise(grid, slot, at, rows[0])
        slot.rows = rows[-1] - rows[0] + 1
    _drop_empty_rows(grid)


def _fill(grid: TableGrid, col: int, rows: range) -> None:
    found = [(at, slot) for at in rows for slot in grid.rows[at] if slot.first <= col <= slot.last]
    if len(rows) < 2 or not found or any(slot.first != slot.last for _, slot in found):
        return
    (at, slot), *others = found
    if len(_cells_within(grid, slot, rows)) > len(found):
        return
    if others and any(is_amount(other.text) for _, other in found):
        return
    # Labels are often left without rules beside figures that have them.
    if len(found) > max(3, 0.75 * len(rows)) and not any(other.text[:1].islower() for _, other in found):
        return
    for level, other in others:
        _absorb(slot, other, grid.rows[level])
    _raise(grid, slot, at, rows.start)
    slot.rows = len(rows)


def _cells_within(grid: TableGrid, columns: GridCell, rows: range) -> list[GridCell]:
    """The cells that reach into these rows, in the columns of another cell."""
    above = ((at, slot) for at, row in enumerate(grid.rows[: rows.stop]) for slot in row)
    return [slot for at, slot in above if at + slot.rows > rows.start and slot.meets(columns)]


def _under(slot: GridCell, row: list[GridCell]) -> GridCell | None:
    return next((other for other in row if (other.first, other.last) == (slot.first, slot.last)), None)


def _is_covered(grid: TableGrid, at: int, slot: GridCell) -> bool:
    return any(other.meets(slot) and n + other.rows > at for n in range(at + 1) for other in grid.rows[n])


def _absorb(slot: GridCell, lower: GridCell, row: list[GridCell]) -> None:
    slot.runs += lower.runs
    slot.rows += lower.rows
    row.remove(lower)


def _raise(grid: TableGrid, slot: GridCell, at: int, top: int) -> None:
    grid.rows[at].remove(slot)
    grid.rows[top] = sorted([*grid.rows[top], slot], key=lambda other: other.first)
    slot.rows += at - top


def _drop_empty_rows(grid: TableGrid) -> int:
    empty = [at for at, row in enumerate(grid.rows) if not row]
    for gone in reversed(empty):
        del grid.rows[gone]
        for at, row in enumerate(grid.rows[:gone]):
            for slot in row:
                slot.rows -= at + slot.rows > gone
    return len(empty)
