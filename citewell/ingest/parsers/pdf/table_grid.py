"""Works out a table's rows and columns from where its text stands, its ruling lines and the layout model's edges."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from itertools import pairwise
from statistics import median_high

from citewell.ingest.parsers.pdf.geometry import THICKEST_RULE, Rect, around, joined_lines
from citewell.ingest.parsers.pdf.layout_model import LayoutRegion
from citewell.ingest.parsers.pdf.paragraphs import MARKER, wrapped
from citewell.ingest.parsers.pdf.text import PdfRow, PdfRun, joined, run_of

_NOTE_MARK = re.compile(r"\(\w\)|[*†‡]+|[a-z]")
_GROUPED = re.compile(r"\d[,.]\d")
_OPEN_ENDED = re.compile(r"(?:[,&/-]|\b(?:and|or|of|to|for|in|on|from|by|the|with))$")
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₩₹])"
_AMOUNT = re.compile(
    rf"[-−–+±<>~*(\[ ]*{_CURRENCY}?[-−–( ]*[.,]?\d[\d.,' ]*[)\]%‰*†€£~ ]*(?:[kKmMbBx]|bn|pts?|bps|원)?"
    r"(?: ?\(\w\)|\^-?[\w,]+)?"
)
_NIL = re.compile(rf"{_CURRENCY}? ?(?:[-–—−]+|n/?a|n\.a\.|nm) ?%?", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?\(\w\)| \d|\^[\w,]+|\*+)*")
_OPENING = re.compile(rf"\(?{_CURRENCY}\(?")
_CLOSING = re.compile(r"[)%]+")
_LEADER = re.compile(r"(?: ?[.…·]){4,} ?")


@dataclass(slots=True, eq=False)
class GridCell:
    """A cell in the making. `last` is its last column."""

    first: int
    last: int
    runs: list[PdfRun]
    rows: int = 1

    @property
    def text(self) -> str:
        return tidied(self.runs[0].text if len(self.runs) == 1 else wrapped([run.text for run in self.runs]))

    @property
    def rect(self) -> Rect:
        return self.runs[0].rect if len(self.runs) == 1 else around(run.rect for run in self.runs)

    def meets(self, other: "GridCell") -> bool:
        return self.first <= other.last and other.first <= self.last


@dataclass(slots=True)
class TableColumn:
    x0: float
    x1: float
    lines: set[int] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class TableGrid:
    columns: list[TableColumn]
    rows: list[list[GridCell]]
    boxed: bool
    """Whether lines are drawn between all its columns."""


@dataclass(frozen=True, slots=True)
class RulingLines:
    across: Sequence[Rect]
    down: Sequence[Rect]

    def between(self, above: Rect, below: Rect, x: float) -> Rect | None:
        """The first rule that parts two lines of text at `x`."""
        top, bottom = above.mid_y, below.mid_y
        return next((rule for rule in self.across if top < rule.y0 < bottom and rule.x0 <= x <= rule.x1), None)

    def walls(self, area: Rect, y: float) -> int:
        """How many rules part the inside of `area` at this height."""
        return len(
            {round(rule.x0 / 4) for rule in self.down if area.x0 < rule.x0 < area.x1 and rule.y0 <= y <= rule.y1}
        )

    def box_around(self, text: Rect) -> Rect | None:
        """The nearest rules on all four sides. Where the table has no outer rule at a side, the box is open there."""
        x, y = text.mid_x, text.mid_y
        ys = [rule.y0 for rule in self.across if rule.x0 <= x <= rule.x1]
        xs = [rule.x0 for rule in self.down if rule.y0 <= y <= rule.y1]
        top, bottom = (
            max((at for at in ys if at < y), default=-math.inf),
            min((at for at in ys if at > y), default=math.inf),
        )
        left, right = (
            max((at for at in xs if at < x), default=-math.inf),
            min((at for at in xs if at > x), default=math.inf),
        )
        return Rect(left, top, right, bottom) if xs and ys else None

    def beside(self, left: float, right: float, y: float) -> bool:
        return any(left <= rule.x0 <= right and rule.y0 <= y <= rule.y1 for rule in self.down)


def grid_of(rows: Sequence[PdfRow], rules: RulingLines, region: LayoutRegion | None) -> TableGrid:
    area = around(run.rect for row in rows for run in row)
    cut = [with_signs([piece for run in row for piece in _cut(run, rules, region)]) for row in rows]
    walls = max(rules.walls(area, row[0].rect.mid_y) for row in rows)
    # Where lines are drawn between all the columns, they alone say what a cell is.
    filled = [len(line) for line in cut if any(is_number(run.text) for run in line)] or [len(line) for line in cut]
    boxed = walls > 0 and walls >= min(median_high(filled) - 1, len(region.column_edges) if region else math.inf)
    lines = [_whole_cells(line, rules, region, boxed and rules.walls(area, line[0].rect.mid_y) > 0) for line in cut]
    columns = _without_strays(_columns(lines, rules.down if boxed else ()), rules)
    placed = [_placed(line, columns) for line in lines]
    grid: list[list[GridCell]] = []
    bands = _bands(placed, rules)
    for band in bands:
        if boxed and len(bands) > 2 and _is_one_row(band, len(placed)):
            grid.append(reduce(_merged, band))
            continue
        grid.append(band[0])
        for above, line in pairwise(band):
            if _same_row(grid[-1], above, line, region):
                grid[-1] = _merged(grid[-1], line)
            else:
                grid.append(line)
    return TableGrid(columns, grid, boxed)


def sets_beneath(row: list[GridCell], below: list[GridCell]) -> dict[GridCell, list[GridCell]]:
    """Where a set of column names repeats once for each heading above it, each heading's own set."""
    counts = Counter(slot.text for slot in below if not is_amount(slot.text))
    names = [slot for slot in below if counts[slot.text] > 1]
    size = len({slot.text for slot in names})
    if size < 2 or names != below[below.index(names[0]) :][: len(names)]:
        return {}
    sets = [names[at : at + size] for at in range(0, len(names), size)]
    headings = [slot for slot in row if any(map(slot.meets, names))]
    alike = len({tuple(slot.text for slot in one) for one in sets}) == 1
    if not alike or not len(headings) == len({slot.text for slot in headings}) == len(sets):
        return {}
    found = dict(zip(headings, sets, strict=True))
    clear = all(slot in found or not names[0].first <= slot.first <= names[-1].last for slot in row)
    return found if clear and all(any(map(slot.meets, one)) for slot, one in found.items()) else {}


def _bands(lines: Sequence[list[GridCell]], rules: RulingLines) -> list[list[list[GridCell]]]:
    """The lines from one rule to the next."""
    bands = [[lines[0]]]
    for above, line in pairwise(lines):
        recent = bands[-1][-4:]
        top, bottom = recent[0][0].rect.mid_y, line[0].rect.y1
        if any(top < rule.y0 < bottom for rule in rules.across):
            pairs = [(above[0], line[0], slot) for slot in (*above, *line)]
            pairs += [(up, low, low) for earlier in recent[:-1] for up in earlier for low in line if up.meets(low)]
            if any(rules.between(up.rect, low.rect, at.rect.mid_x) for up, low, at in pairs):
                bands.append([])
        bands[-1].append(line)
    return bands


def _is_one_row(band: Sequence[list[GridCell]], lines: int) -> bool:
    """Whether the lines between two rules are wrapped cells, and not rows that are left without rules."""
    amounts = Counter(slot.first for line in band for slot in line if is_amount(slot.text))
    labelled = sum(line[0].first == 0 and any(is_amount(slot.text) for slot in line[1:]) for line in band)
    spans = {(slot.first, slot.last) for line in band for slot in line}
    nested = any(a[0] <= b[0] <= a[1] for a, b in pairwise(sorted(spans)))
    return labelled < 2 and max(amounts.values(), default=0) < 2 and not nested and len(band) < 0.7 * lines


def _cut(run: PdfRun, rules: RulingLines, region: LayoutRegion | None) -> list[PdfRun]:
    """Part the cells that stand so close that they were taken for one."""
    if len(run.spans) == 1:
        return [run]
    pieces = [[run.spans[0]]]
    for left, right in pairwise(run.spans):
        x0, x1 = left.rect.x1, right.rect.x0
        edge = region and any(x0 - 2 <= x <= x1 + 2 for x in region.column_edges)
        apart = x1 - x0 > 0.5 * run.size * (1 + run.mono)
        numbers = x1 - x0 > 0.15 * run.size and is_number(left.text) and is_number(right.text)
        numbers = numbers and (apart or all(_GROUPED.search(s.text) and s.text[-1].isdigit() for s in (left, right)))
        if (x1 > x0 and rules.beside(x0 - 1, x1 + 1, run.rect.mid_y)) or (edge and apart) or numbers:
            pieces.append([])
        pieces[-1].append(right)
    return [run_of(piece) for piece in pieces] if len(pieces) > 1 else [run]


def _whole_cells(row: PdfRow, rules: RulingLines, region: LayoutRegion | None, boxed: bool) -> PdfRow:
    """Join what only looks like two cells: justified words, a bullet and its text, a number and its note's mark."""
    line = row[:1]
    for run in row[1:]:
        before = line[-1]
        x0, x1 = before.rect.x1 - 2, run.rect.x0 + 2
        parted = not region or any(x0 - run.size <= x <= x1 + run.size for x in region.column_edges)
        figures = is_number(run.text) and (is_number(before.text) or x1 - x0 > 4 * run.size)
        noted = (
            _NOTE_MARK.fullmatch(run.text) and x1 - x0 < 2 * run.size and (not parted or run.size < 0.8 * before.size)
        )
        bulleted = before.text in "•·●◦▪" and not MARKER.match(run.text)
        if (bulleted or noted or (boxed and not figures)) and not rules.beside(x0, x1, run.rect.mid_y):
            line[-1] = joined([before, run])
        else:
            line.append(run)
    return line


def _columns(lines: Sequence[PdfRow], walls: Sequence[Rect]) -> list[TableColumn]:
    """Narrow text founds the columns. Wider text joins those it overlaps, unless some line shows them to be two."""
    columns: list[TableColumn] = []
    fullest = max(lines, key=len)
    full = lines.index(fullest)
    edges = [wall.x0 for wall in walls if wall.y0 < fullest[0].rect.mid_y < wall.y1]
    runs = [
        (len(line) == 1, run.rect.width, number, run.rect)
        for number, line in enumerate(lines)
        for run in line
        # A merged cell's text, however short, may be centred on the line between two columns.
        if not (number > full and len(line) < len(fullest) and _straddles(run.rect, edges))
    ]
    for alone, _, number, (x0, _, x1, _) in sorted(runs):
        met = [column for column in columns if column.x0 < x1 and x0 < column.x1]
        if len(met) == 1 and number not in met[0].lines and not (alone and met[0] is not columns[0]):
            met[0].x0, met[0].x1 = min(x0, met[0].x0), max(x1, met[0].x1)
            met[0].lines.add(number)
        elif not alone and len(numbers := {number}.union(*(c.lines for c in met))) > sum(len(c.lines) for c in met):
            whole = TableColumn(min([x0, *(c.x0 for c in met)]), max([x1, *(c.x1 for c in met)]), numbers)
            columns = sorted([whole, *(c for c in columns if c not in met)], key=lambda column: column.x0)
        elif not columns or x1 < columns[0].x0:
            columns.insert(0, TableColumn(x0, x1, {number}))
    return columns


def _straddles(text: Rect, edges: Sequence[float]) -> bool:
    return any(text.x0 + 2 < x < text.x1 - 2 for x in edges)


def _without_strays(columns: list[TableColumn], rules: RulingLines) -> list[TableColumn]:
    """Join neighbours that never share a line, such as a centred heading and the short numbers to its right."""
    while True:
        pairs = [
            (b.x0 - a.x1, at)
            for at, (a, b) in enumerate(pairwise(columns))
            if a.lines.isdisjoint(b.lines) and not any(a.x1 <= rule.x0 <= b.x0 for rule in rules.down)
        ]
        if not pairs:
            return columns
        at = min(pairs)[1]
        left, right = columns[at : at + 2]
        columns[at : at + 2] = [TableColumn(left.x0, right.x1, left.lines | right.lines)]


def _placed(line: PdfRow, columns: Sequence[TableColumn]) -> list[GridCell]:
    slots: list[GridCell] = []
    for run in line:
        x0, _, x1, _ = run.rect
        met = [at for at, column in enumerate(columns) if column.x0 < x1 - 1 and x0 + 1 < column.x1]
        met = met or [min(range(len(columns)), key=lambda at: max(columns[at].x0 - x1, x0 - columns[at].x1))]
        first, last = met[0], met[-1]
        if slots and slots[-1].last >= first:
            if slots[-1].first < first:
                slots[-1].last = first - 1
            elif last > slots[-1].last:
                first = slots[-1].last + 1
            else:
                slots[-1].runs = [joined([*slots[-1].runs, run])]
                continue
        slots.append(GridCell(first, last, [run]))
    return slots


def _same_row(row: list[GridCell], above: list[GridCell], line: list[GridCell], region: LayoutRegion | None) -> bool:
    stacked = [(upper, lower) for lower in line for upper in row if upper.meets(lower)]
    if any(is_amount(upper.runs[-1].text) and is_amount(lower.text) for upper, lower in stacked):
        return False
    if any((upper.first, upper.last) != (lower.first, lower.last) for upper, lower in stacked) and len(line) > 1:
        return False
    # One heading over several years is not the first line of the year beneath it.
    if sum(slot.first > 0 for slot in row) == 1 < sum(is_year(slot.text) for slot in line) and row[-1].first > 0:
        return False
    if sets_beneath(row, line) or sum(is_year(upper.text) and is_amount(lower.text) for upper, lower in stacked) > 1:
        return False
    top, bottom = above[0].rect, line[0].rect
    if region and region.row_edges and not any(top.mid_y < y < bottom.mid_y for y in region.row_edges):
        return True
    # The layout model may put a row's edge through a tall cell, where the cell beside it begins a new sentence.
    goes_on = any(len(up.runs) > 5 and low.text[:1].islower() and up.runs[-1].text[-1].islower() for up, low in stacked)
    if goes_on and line[0].first > 0 and bottom.y0 - top.y1 < 0.2 * top.height:
        return True
    if not stacked:
        # A label may stand at the top of its row, and its amounts at the foot.
        awaited = not region and row[-1].last == 0 and row[0].text[-1:] != ":" and all(is_amount(s.text) for s in line)
        return bottom.y0 < top.y1 + (0.6 if awaited else -0.25) * top.height
    return bottom.y0 - top.y1 <= 0.6 * top.height and (_wraps(row, line, stacked) or _describes(row, line))


def _describes(row: list[GridCell], line: list[GridCell]) -> bool:
    """Whether `line` goes on with an item's name, in small print or beside its amounts, as on an invoice."""
    name, below = row[0].runs[0], line[0].runs[0]
    is_item = row[0].first == line[-1].last == 0 < row[-1].first and is_amount(row[-1].text)
    is_small = below.size < 0.9 * name.size and below.text[0].isalnum() and not below.text.endswith(":")
    return is_item and (is_small or below.rect.shared_height(row[-1].rect) > 0.3 * below.rect.height)


def _wraps(row: list[GridCell], line: list[GridCell], stacked: list[tuple[GridCell, GridCell]]) -> bool:
    """Whether the wording shows that `line` goes on with the text of `row`."""
    if len(stacked) < len(line) and len(stacked) < len(row):
        return False
    if len(row) == len(line) == len(stacked) > 1:
        return False
    return all(
        not upper.text.endswith(":") and (lower.text[:1].islower() or _OPEN_ENDED.search(upper.text[-6:]))
        for upper, lower in stacked
    )


def _merged(row: list[GridCell], line: list[GridCell]) -> list[GridCell]:
    for slot in line:
        met = [other for other in row if other.meets(slot)]
        runs = [*(run for other in met for run in other.runs), *slot.runs]
        whole = GridCell(min(other.first for other in [slot, *met]), max(other.last for other in [slot, *met]), runs)
        row = [*(other for other in row if other not in met), whole]
    return sorted(row, key=lambda slot: slot.first)


def rules_among(texts: Sequence[Rect], shapes: Iterable[Rect]) -> RulingLines:
    """Thin shapes as lines, with those that continue one another joined, and without the text's own underlines."""
    left, top, right, bottom = around(texts).grown(12)
    across, down = [], []
    for x0, y0, x1, y1 in shapes:
        if y1 < top or y0 > bottom or x1 < left or x0 > right:
            continue
        if y1 - y0 <= THICKEST_RULE and x1 - x0 > y1 - y0:
            across.append(((y0 + y1) / 2, x0, x1))
        elif x1 - x0 <= THICKEST_RULE:
            down.append(((x0 + x1) / 2, y0, y1))
    long = [text for text in texts if text.width > 6 * text.height]
    lines = [Rect(start, at, end, at) for at, start, end in joined_lines(across)]
    return RulingLines(
        [line for line in lines if not any(_underlines(line, text) for text in long)],
        [Rect(at, start, at, end) for at, start, end in joined_lines(down)],
    )


def _underlines(line: Rect, text: Rect) -> bool:
    return text.y0 < line.y0 < text.y1 + 1 and abs(line.x0 - text.x0) < 1 and abs(line.x1 - text.x1) < 3


def is_gapped(row: PdfRow) -> bool:
    """Whether the row has a gap wider than justified text, or a list's marker, would leave."""
    if len(row) < 2:
        return False
    marked = len(row) == 2 and MARKER.fullmatch(row[0].text) and not is_number(row[1].text)
    return not marked and any(
        right.rect.x0 - left.rect.x1 > 1.4 * left.size or (is_number(left.text) and is_number(right.text))
        for left, right in pairwise(row)
    )


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


@lru_cache(maxsize=4096)
def is_number(text: str) -> bool:
    return len(text) < 40 and bool(_AMOUNT.fullmatch(text) or _NIL.fullmatch(text))


def is_amount(text: str) -> bool:
    """A number, or a dash in its place, that is not a year."""
    return is_number(text) and not is_year(text)


@lru_cache(maxsize=4096)
def tidied(text: str) -> str:
    """Without the dots that lead the eye to a number, or the gap between a number and its sign."""
    text = _LEADER.sub(" ", text).strip()
    return re.sub(r"(?<=[$€£¥₩₹(]) | (?=[)%])", "", text) if " " in text and is_number(text) else text


def with_signs(row: PdfRow) -> PdfRow:
    """Give each lone currency sign to its number, and each lone `%` or `)` to the number before it."""
    if _OPENING.fullmatch(row[-1].spans[-1].text):
        return _attached(row, signs_follow=True)
    pieces: PdfRow = []
    for run in row:
        start = 0
        for at in range(1, len(run.spans)):
            if _OPENING.match(run.spans[at].text) and is_number(run_of(run.spans[start:at]).text):
                pieces.append(run_of(run.spans[start:at]))
                start = at
        pieces.append(run_of(run.spans[start:]) if start else run)
    return _attached(pieces, signs_follow=False)


def _attached(row: PdfRow, *, signs_follow: bool) -> PdfRow:
    signed: PdfRow = []
    for run in row:
        before = signed[-1].text if signed else ""
        closes = _CLOSING.fullmatch(run.text) or (signs_follow and _OPENING.fullmatch(run.text))
        if (closes and is_amount(before)) or (_OPENING.fullmatch(before) and is_number(run.text)):
            signed[-1] = joined([signed[-1], run])
        else:
            signed.append(run)
    return signed
