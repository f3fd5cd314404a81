"""From sheets of cells to blocks for search, typed tables for SQL, and warnings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from citewell.core.blocks import Block, Cell, Parsed, ParseWarning
from citewell.core.data_tables import DataColumn, DataRow, DataTable
from citewell.core.lines import one_line
from citewell.core.struck_text import in_force
from citewell.core.tables import column_names, table_block
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.sheets.cell_values import (
    bare_unit,
    column_unit,
    heading_unit,
    is_bold,
    is_note,
    is_year,
    shape,
    title_unit,
)
from citewell.ingest.parsers.sheets.column_types import TableConventions, TypedColumn, type_column
from citewell.ingest.parsers.sheets.grid import (
    CellCount,
    CellRange,
    OmissionCause,
    Omissions,
    Sheet,
    SheetCell,
    SheetRow,
    between,
    letters,
)
from citewell.ingest.parsers.sheets.table_detection import DetectedTable, is_unit_row, lay_out, line_text, regions
from citewell.ingest.parsers.sheets.totals import TotalCandidate, total_rows, unproven_total

_DOUBTS_OF_A_KIND = 10


def assemble(sheets: Iterable[Sheet], omissions: Omissions, title: str = "") -> Parsed:
    blocks: list[Block] = []
    tables: list[DataTable] = []
    doubts: list[ParseWarning] = []
    names, count = UniqueNames(), CellCount()
    for sheet in sheets:
        rows = [SheetRow(number, cells) for number, cells in sorted(sheet.rows.items()) if cells]
        _note_valueless(sheet, rows, omissions)
        if sheet.name and (rows or sheet.drawings):
            blocks.append(Block(kind="heading", text=sheet.name, level=1, locator=sheet.place(1, 1)))
        for item in (item for region in (regions(rows) if rows else ()) for item in lay_out(region, sheet.merges)):
            if isinstance(item, DetectedTable):
                # A table's empty cells take room too.
                count.add((len(item.header) + len(item.body)) * len(item.columns))
                blocks += table_blocks(sheet, item)
                table, warnings = typed_table(sheet, item, names.unique(sheet.name or "Table"))
                tables.append(table)
                doubts += warnings
            else:
                blocks.append(_line(sheet, item))
        blocks += [Block(kind=d.kind, text=d.text, locator=sheet.place(d.row, d.col)) for d in sorted(sheet.drawings)]
    return Parsed(
        title=title,
        blocks=with_sections(blocks),
        warnings=(*omissions.warnings(), *_shortened(doubts)),
        tables=tuple(tables),
    )


def _line(sheet: Sheet, row: SheetRow) -> Block:
    text, locator = line_text(row), sheet.locator(row.number, min(row.cells), row.number, max(row.cells))
    return Block(kind="footnote" if is_note(text) else "paragraph", text=text, locator=locator)


def _note_valueless(sheet: Sheet, rows: Sequence[SheetRow], omissions: Omissions) -> None:
    for row in rows:
        for col, entry in row.cells.items():
            if entry.kind == "error":
                omissions.note(OmissionCause.ERROR, sheet.place(row.number, col))
            elif entry.text.startswith("~~") and not in_force(entry.text):
                omissions.note(OmissionCause.STRUCK, sheet.place(row.number, col))


def _shortened(doubts: Sequence[ParseWarning]) -> Iterator[ParseWarning]:
    seen: Counter[str] = Counter()
    for doubt in doubts:
        seen[doubt.code] += 1
        if seen[doubt.code] <= _DOUBTS_OF_A_KIND:
            yield doubt
    for code, count in seen.items():
        if count > _DOUBTS_OF_A_KIND:
            yield ParseWarning(code, f"The same holds for {count - _DOUBTS_OF_A_KIND:,} more columns or tables.")


MOST_ROWS = 500
MOST_CELLS = 10_000
MOST_CHARACTERS = 100_000

T = TypeVar("T")
Merged = list[tuple[CellRange, SheetCell]]


def table_blocks(sheet: Sheet, table: DetectedTable) -> Iterator[Block]:
    headings = cells_of_rows(table, table.header)
    left, right = table.columns[0], table.columns[-1]
    merged: Merged = []
    for number, rows in enumerate(in_parts(table.body, _texts, len(table.columns), len(table.header))):
        placed = rows if number else [*table.header, *rows]
        places = [sheet.locator(row.number, left, row.number, right) for row in placed]
        # A merged cell that the cut runs through is given again.
        merged = [(area, entry) for area, entry in merged if area.bottom >= rows[0].number] + _merged(table, rows)
        yield table_block(
            headings + _cells(table.columns, rows, merged, len(table.header)),
            header_rows=len(table.header),
            caption=table.caption,
            locator=sheet.locator(placed[0].number, left, placed[-1].number, right),
            row_places=[*[None] * (len(table.header) + len(rows) - len(placed)), *places],
        )


def cells_of_rows(table: DetectedTable, rows: Sequence[SheetRow]) -> list[Cell]:
    return _cells(table.columns, rows, _merged(table, rows), 0)


def in_parts(body: Iterable[T], texts: Callable[[T], Iterable[str]], width: int, headings: int) -> Iterator[list[T]]:
    """The rows of each block, leaving room for this many rows of headings."""
    most = min(MOST_ROWS, MOST_CELLS // width) - headings
    rows: list[T] = []
    characters = 0
    for row in body:
        length = sum(map(len, texts(row)))
        if rows and (len(rows) >= most or characters + length > MOST_CHARACTERS):
            yield rows
            rows, characters = [], 0
        rows.append(row)
        characters += length
    yield rows


def _texts(row: SheetRow) -> Iterator[str]:
    return (entry.text for entry in row.cells.values())


def _merged(table: DetectedTable, rows: Sequence[SheetRow]) -> Merged:
    cells = ((row.number, col, entry) for row in (rows if table.merges else ()) for col, entry in row.cells.items())
    return [(area, entry) for number, col, entry in cells if (area := table.merges.get((number, col)))]


def _cells(columns: Sequence[int], rows: Sequence[SheetRow], merged: Merged, first: int) -> list[Cell]:
    """Spans count only the rows and columns that the table has."""
    numbers = [row.number for row in rows]
    spanning: dict[tuple[int, int], Cell | None] = {}
    for area, entry in merged:
        down, across = between(numbers, area.top, area.bottom), between(columns, area.left, area.right)
        top, height, width = first + down.start, down.stop - down.start, across.stop - across.start
        spanning |= {(top + r, across.start + c): None for r in range(height) for c in range(width)}
        spanning[top, across.start] = Cell(row=top, col=across.start, row_span=height, col_span=width, text=entry.text)
    cells = []
    for index, row in enumerate(rows, first):
        for position, col in enumerate(columns):
            if not spanning or (index, position) not in spanning:
                cells.append(Cell(row=index, col=position, text=row.cells[col].text if col in row.cells else ""))
            elif cell := spanning[index, position]:
                cells.append(cell)
    return cells


Column = list[SheetCell | None]

_HANGUL = re.compile("[가-힣]")
_NOT_AN_AMOUNT = re.compile(r"^#$|\b(?:id|no|code|year|rank|notes?)\b|번호|순번|순위|연도|년도|코드", re.I)
_NOT_MONEY = re.compile(
    r"\b(?:qty|quantity|count|number|headcount|units|ratio|rate|per|days)\b|수량|인원|건수|[율률]", re.I
)
_OWN_UNIT = re.compile(r"\bper (?:\w+ )?share\b|\bEPS\b|주당", re.I)
_LONGEST_EXAMPLE = 40


class UniqueNames:
    """Hands out names that differ in more than letter case, which SQL ignores."""

    def __init__(self) -> None:
        self._last: dict[str, int] = {}

    def unique(self, wanted: str) -> str:
        name = wanted
        while name.casefold() in self._last:
            self._last[wanted.casefold()] += 1
            name = f"{wanted} {self._last[wanted.casefold()]}"
        self._last[name.casefold()] = 1
        return name


def typed_table(sheet: Sheet, table: DetectedTable, name: str) -> tuple[DataTable, list[ParseWarning]]:
    headings, stated = _headings(table)
    columns = _columns(table)
    typed = _types(sheet, table, headings, columns)
    taken = UniqueNames()
    names = [
        taken.unique(heading or f"Column {letters(c)}") for heading, c in zip(headings, table.columns, strict=True)
    ]
    values = [_values(column, kind) for column, kind in zip(columns, typed, strict=True)]
    amounts = [i for i, kind in enumerate(typed) if _holds_amounts(headings[i], columns[i], kind)]
    records = list(_records(sheet, table, amounts, values))
    totals = total_rows(records)
    originals = [[entry.text if entry else "" for entry in column] for column in columns]
    corner = headings[0] if typed[0].type == "text" else ""
    general = next(filter(None, map(title_unit, [corner, *reversed(table.titles)])), "")
    described = []
    for i, kind in enumerate(typed):
        shared = general if i in amounts and not _NOT_MONEY.search(headings[i]) else ""
        unit = column_unit(kind.unit, stated[i], shared) if kind.type in ("integer", "decimal") else ""
        described.append(DataColumn(name=names[i], type=kind.type, unit=unit or None))
    rows = zip(table.body, zip(*values, strict=True), zip(*originals, strict=True), strict=True)
    data = DataTable(
        name=name,
        title=table.caption,
        locator=sheet.locator(*table.area),
        columns=tuple(described),
        rows=tuple(
            DataRow(number=row.number, values=own, originals=written, total=index in totals)
            for index, (row, own, written) in enumerate(rows)
        ),
    )
    warnings = [*_doubts(sheet, table, names, columns, typed), *_overruns(sheet, table, headings)]
    warnings += _unclear_layout(sheet, table, typed, general if amounts else "")
    if unproven := unproven_total(records, totals):
        place = sheet.place(table.body[unproven[0]].number, table.columns[0])
        message = (
            f'The row "{one_line(unproven[1])}" ({place}) is not the sum of the rows above it, and counts as an '
            'ordinary row. If it is a total, correct it or label it "Grand total".'
        )
        warnings.append(ParseWarning("ambiguous_total", message))
    return data, warnings


def _headings(table: DetectedTable) -> tuple[list[str], list[str]]:
    """Each column's heading, and the unit that it or a row of units states."""
    header, given = table.header, {}
    if len(header) > 1 and is_unit_row(header[-1]):
        given = {c: e.text for c, e in header[-1].cells.items() if shape(e) != "missing"}
        if all(col in header[-2].cells for col in given):
            header = header[:-1]
    headings = list(column_names(cells_of_rows(table, header), len(header))) or [""] * len(table.columns)
    stated = [
        bare_unit(given[col]) or given[col].strip("()[]") if col in given else heading_unit(heading)
        for col, heading in zip(table.columns, headings, strict=True)
    ]
    return headings, stated


def _columns(table: DetectedTable) -> list[Column]:
    """A merged label belongs to each row and column that it spans. A number is counted once."""
    columns: list[Column] = [[row.cells.get(col) for row in table.body] for col in table.columns]
    numbers = [row.number for row in table.body]
    for (top, col), area in table.merges.items():
        rows = between(numbers, top, area.bottom)
        column = columns[between(table.columns, col, col).start]
        entry = column[rows.start] if numbers and numbers[0] <= top <= numbers[-1] else None
        if entry and (shape(entry) != "number" or is_year(entry) or entry.kind == "code" or col == table.columns[0]):
            # A label that starts in the first column, such as "Total", names its row and is no value of the others.
            spread = col != table.columns[0] and shape(entry) == "word"
            for spanned in columns[between(table.columns, col, area.right if spread else col)]:
                spanned[rows] = [entry] * (rows.stop - rows.start)
    return columns


def _types(sheet: Sheet, table: DetectedTable, headings: Sequence[str], columns: Sequence[Column]) -> list[TypedColumn]:
    """A column that is ambiguous by itself is read as the table's other columns are written."""
    habits = TableConventions(korean=bool(_HANGUL.search(" ".join([*headings, *table.titles]))))
    typed = [type_column(name, filter(None, cells), habits) for name, cells in zip(headings, columns, strict=True)]
    marks, orders = {kind.mark for kind in typed} - {None}, {kind.order for kind in typed} - {None}
    # Where the comma marks decimals, programs part fields with semicolons.
    if not marks and (sheet.comma_separated or habits.korean):
        marks = {"with_point"}
    habits = replace(habits, mark=marks.pop() if len(marks) == 1 else None)
    habits = replace(habits, order=orders.pop() if len(orders) == 1 else None)
    return [
        type_column(name, filter(None, cells), habits) if kind.doubt and kind.doubt.code == "ambiguous_column" else kind
        for name, cells, kind in zip(headings, columns, typed, strict=True)
    ]


def _values(column: Column, typed: TypedColumn) -> list[str | None]:
    if typed.values is None:
        return [entry.text if entry and entry.kind != "error" else None for entry in column]
    return [typed.values.get(entry) if entry else None for entry in column]


def _holds_amounts(heading: str, column: Column, typed: TypedColumn) -> bool:
    if typed.type not in ("integer", "decimal"):
        return False
    years = all(is_year(entry) for entry in typed.values or ()) and len(column) > 2
    return bool(typed.unit) or not (
        years or (typed.type == "integer" and _NOT_AN_AMOUNT.fullmatch(heading.rstrip(".")))
    )


def _records(
    sheet: Sheet, table: DetectedTable, amounts: Sequence[int], values: Sequence[Sequence[str | None]]
) -> Iterator[TotalCandidate]:
    if not amounts:
        return
    summed = {table.columns[i]: i for i in amounts}
    before = table.body[0].number
    for index, row in enumerate(table.body):
        # "Total" may stand in a column of numbers, where it has no value.
        labels = [
            entry.text
            for col, entry in row.cells.items()
            if col not in summed or (values[summed[col]][index] is None and shape(entry) == "word")
        ]
        formula = bool(sheet.sums) and any((row.number, col) in sheet.sums for col in summed)
        bold = is_bold(row) and not is_bold(table.body[index - 1])
        yield TotalCandidate(labels, [values[i][index] for i in amounts], bold, formula, row.number > before + 1)
        before = row.number


def _doubts(
    sheet: Sheet, table: DetectedTable, names: Sequence[str], columns: Sequence[Column], typed: Sequence[TypedColumn]
) -> Iterator[ParseWarning]:
    for col, name, column, kind in zip(table.columns, names, columns, typed, strict=True):
        if doubt := kind.doubt:
            place = sheet.place(table.body[column.index(doubt.example)].number, col)
            example = f'"{one_line(doubt.example.text)[:_LONGEST_EXAMPLE]}" ({place})'
            yield ParseWarning(doubt.code, f'Column "{name}" {doubt.text.replace("{}", example)}')


def _unclear_layout(
    sheet: Sheet, table: DetectedTable, typed: Sequence[TypedColumn], unit: str
) -> Iterator[ParseWarning]:
    """What the typed table cannot show: a row with a unit of its own, a shared amount, or a second table."""
    first, figures = table.columns[0], [kind.type in ("integer", "decimal") for kind in typed]
    for row in table.body if unit else ():
        label = row.cells[first].text if first in row.cells else ""
        if _OWN_UNIT.search(label) or heading_unit(label) not in ("", unit):
            message = f'The row "{one_line(label)}" ({sheet.place(row.number, first)}) may not be in {unit}'
            yield ParseWarning("mixed_column", f"{message}, as its columns are. Give it a table of its own.")
            break
    amounts = {col for col, figure in zip(table.columns[1:], figures[1:], strict=True) if figure}
    for (top, col), area in table.merges.items():
        shared = area.bottom > top or any(col < other <= area.right for other in amounts)
        in_body = bool(table.body) and top >= table.body[0].number
        if shared and in_body and col in amounts and shape(sheet.rows[top][col]) == "number":
            message = f"A merged amount ({sheet.place(top, col)}) counts only in its first cell."
            yield ParseWarning("ambiguous_column", f"{message} If it holds for each cell, unmerge and repeat it.")
            break
    for at in range(1, len(typed)):
        apart = table.columns[at] > table.columns[at - 1] + 1 and typed[at].type == "text"
        if apart and any(figures[:at]) and any(figures[at:]):
            message = f"One table ({sheet.place(*table.area[:2])}) was read across an empty column."
            yield ParseWarning("ambiguous_column", f"{message} If it is two, put a second empty column between them.")
            break


def _overruns(sheet: Sheet, table: DetectedTable, headings: Sequence[str]) -> Iterator[ParseWarning]:
    """An unquoted separator in delimited text pushes the rest of its row into the wrong columns."""
    if sheet.name or not table.header or headings[-1]:
        return
    last = max(col for row in table.header for col in row.cells)
    if long := [row.number for row in table.body if max(row.cells) > last]:
        yield ParseWarning(
            "ragged_rows",
            f"Some rows have more cells than there are headings ({len(long):,}, from row {long[0]}), so their values "
            "may be in the wrong columns. Put quotation marks around values that hold the separator, or add a heading.",
        )
