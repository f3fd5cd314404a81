"""Structured data as blocks, for JSON and XML. Short, flat records form a table, and others are sections."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import groupby

from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.data_tables import DataColumn, DataRow, DataTable
from citewell.core.lines import one_line
from citewell.core.locators import counted
from citewell.core.tables import cells_of, table_block
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.sheets.column_types import TableConventions, type_column
from citewell.ingest.parsers.sheets.extraction import UniqueNames, in_parts
from citewell.ingest.parsers.sheets.grid import CellCount, SheetCell
from citewell.ingest.parsers.source_lines import SourceLine, block_of

_TITLES = ("title", "heading", "headline", "subject", "제목", "question", "질문", "name")
_TEXTS = {"text", "content", "contents", "body", "page_content", "passage", "abstract", "answer"}
_TEXTS |= {"본문", "내용", "답변"}
_IDS = ("id", "_id", "doc_id")
_LONGEST_CELL = 200
_SPARSEST_TABLE = 4
"""Cells for each value. Records that share fewer of their names than this have no columns in common."""
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")
_ENCODED_FILE = re.compile(r"(?:data:[\w/+;.=-]{1,99},)?(?:[\w+/=-]{60,} ?)++[\w+/=]*", re.A)
_SHORTEST_FILE = 1_000


class JsonNumber(str):
    """A number as it was written, so that no digit is lost."""

    __slots__ = ()


Value = str | bool | None


@dataclass(frozen=True, slots=True)
class DataRecord:
    fields: dict[str, Value]
    """A nested value goes by its path, such as `lines.2.price`."""
    nested: bool
    first: int
    last: int

    @property
    def locator(self) -> str:
        return counted("line", self.first, self.last)


@dataclass(slots=True)
class DataNode:
    """A member of a JSON object, or an XML element or attribute, on lines `first` to `last`."""

    name: str
    first: int
    last: int
    value: Value = None
    children: list["DataNode"] = field(default_factory=list)
    repeated: bool = False
    """Whether it is one of a list."""


def spelled(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else value or ""


def read_records(records: Sequence[DataRecord]) -> Parsed:
    """A list of records that is a whole file."""
    records = [record for record in records if any(map(spelled, record.fields.values()))]
    if table := _table(records, "records"):
        return table
    blocks = (block for number, record in enumerate(records, 1) for block in _section(record, number))
    return Parsed(blocks=with_sections(blocks))


def read_tree(root: DataNode) -> Parsed:
    """Values as `path: value` lines. A list of flat records is a table, and any other record is a section."""
    writer = _TreeWriter()
    writer.section(root, root.name, 1)
    return Parsed(blocks=with_sections(writer.blocks), warnings=tuple(writer.warnings), tables=tuple(writer.tables))


class _TreeWriter:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.tables: list[DataTable] = []
        self.warnings: list[ParseWarning] = []
        self._names = UniqueNames()
        self._lines: list[SourceLine] = []
        self._heading: Block | None = None

    def section(self, node: DataNode, name: str, level: int) -> None:
        named = {inner.name.lower(): spelled(inner.value) for inner in node.children}
        titles = (text for key in (*_TITLES, *_IDS) if 0 < len(text := named.get(key, "")) <= _LONGEST_CELL)
        title = one_line(f"{name} {next(titles, '')}")
        heading = Block(kind="heading", text=title or "Data", level=level, locator=counted("line", node.first))
        self._end_paragraph()
        if title or self.blocks:
            self._enter(heading)
        self._heading = heading
        self._write(node, "", heading)
        self._end_paragraph()

    def _write(self, node: DataNode, path: str, heading: Block) -> None:
        self._value(node, path, heading)
        for (name, repeated), group in groupby(node.children, lambda inner: (inner.name, inner.repeated)):
            run, inner_path = list(group), _joined_path(path, name)
            if not repeated or not any(inner.children for inner in run):
                for inner in run:
                    self._write(inner, inner_path, heading)
            elif len(run) > 1 and (table := _table([_flattened(inner) for inner in run], name or "records")):
                self._add_table(table, inner_path, heading)
            else:
                for inner in run:
                    self.section(inner, inner_path, heading.level + 1)

    def _value(self, node: DataNode, path: str, heading: Block) -> None:
        text = one_line(spelled(node.value))
        if len(text) >= _SHORTEST_FILE and _ENCODED_FILE.fullmatch(text):
            message = f"The encoded file in {path or node.name} (line {node.first}) was not read."
            self.warnings.append(ParseWarning("unread_content", message))
        elif text:
            self._enter(heading)
            if len(text) > _LONGEST_CELL:
                self._end_paragraph()
            self._lines.append(SourceLine(f"{path}: {text}" if path else text, node.first, node.last))
            if len(text) > _LONGEST_CELL:
                self._end_paragraph()

    def _add_table(self, table: Parsed, caption: str, heading: Block) -> None:
        self._end_paragraph()
        self._enter(heading)
        self.blocks += (replace(block, caption=caption) for block in table.blocks)
        # The lines of each of a thousand orders are not worth a thousand tables for SQL.
        if heading.level == 1:
            self.tables += (replace(data, name=self._names.unique(data.name)) for data in table.tables)
            self.warnings += table.warnings

    def _enter(self, heading: Block) -> None:
        """A heading is given again after a section inside it, so that what follows does not fall under that one."""
        if self._heading is not heading:
            self._heading = heading
            self.blocks.append(heading)

    def _end_paragraph(self) -> None:
        if self._lines:
            self.blocks.append(block_of("paragraph", self._lines))
            self._lines = []


def _joined_path(path: str, name: str) -> str:
    return f"{path}.{name}" if path and name else path or name


def _flattened(node: DataNode) -> DataRecord:
    """It counts as nested if it holds a list of records, which no row of a table can."""
    fields: dict[str, Value] = {}
    nested, due = False, [(node, "")]
    while due:
        inner, path = due.pop()
        nested = nested or (inner is not node and inner.repeated and bool(inner.children))
        if not inner.children or inner.value:
            name = path or node.name
            fields[name] = f"{spelled(fields[name])}, {spelled(inner.value)}" if name in fields else inner.value
        due += [(below, _joined_path(path, below.name)) for below in reversed(inner.children)]
    return DataRecord(fields, nested, node.first, node.last)


def _table(records: Sequence[DataRecord], table_name: str) -> Parsed | None:
    """A table to read and one to calculate with, if most records are short and flat and share their names."""
    names = list(dict.fromkeys(name for record in records for name in record.fields))
    filled = sum(len(record.fields) for record in records)
    if not filled or sum(map(_is_row, records)) * 2 <= len(records):
        return None
    if len(records) * len(names) > _SPARSEST_TABLE * filled:
        return None
    CellCount().add(len(records) * len(names))
    locator = counted("line", records[0].first, records[-1].last)
    texts = [tuple(spelled(record.fields.get(name)) for name in names) for record in records]
    taken, columns, values, warnings = UniqueNames(), [], [], []
    for number, name in enumerate(names, 1):
        entries = [_entry(record.fields.get(name)) for record in records]
        typed = type_column(name, (entry for entry in entries if entry.text), TableConventions(mark="with_point"))
        shown = taken.unique(name.strip() or f"column {number}")
        columns.append(DataColumn(name=shown, type=typed.type, unit=typed.unit or None))
        values.append([entry.text or None if typed.values is None else typed.values.get(entry) for entry in entries])
        if doubt := typed.doubt:
            example = f'"{doubt.example.text}" ({records[entries.index(doubt.example)].locator})'
            warnings.append(ParseWarning(doubt.code, f'Column "{shown}" {doubt.text.replace("{}", example)}'))
    rows = tuple(
        DataRow(number=record.first, values=own, originals=written)
        for record, own, written in zip(records, zip(*values, strict=True), texts, strict=True)
    )
    table = DataTable(name=table_name, locator=locator, columns=tuple(columns), rows=rows)
    return Parsed(blocks=tuple(_blocks(records, names, texts)), warnings=tuple(warnings), tables=(table,))


def _blocks(records: Sequence[DataRecord], names: Sequence[str], texts: Sequence[Sequence[str]]) -> Iterator[Block]:
    for part in in_parts(range(len(records)), texts.__getitem__, len(names), headings=1):
        yield table_block(
            cells_of([names, *(texts[at] for at in part)]),
            header_rows=1,
            locator=counted("line", records[part[0]].first, records[part[-1]].last),
            row_places=[None, *(records[at].locator for at in part)],
        )


def _entry(value: Value) -> SheetCell:
    if isinstance(value, JsonNumber) and _DECIMAL.fullmatch(value):
        return SheetCell(value, "number", format(Decimal(value), "f"))
    return SheetCell(spelled(value))


def _is_row(record: DataRecord) -> bool:
    return not record.nested and not any(_is_prose(record, name) for name in record.fields)


def _is_prose(record: DataRecord, name: str) -> bool:
    value = record.fields[name]
    if not isinstance(value, str) or isinstance(value, JsonNumber):
        return False
    return name.lower() in _TEXTS or len(value) > _LONGEST_CELL


def _section(record: DataRecord, number: int) -> Iterator[Block]:
    """Every record has a heading, so that no passage runs from one record into the next."""
    fields = {name: text for name, value in record.fields.items() if (text := spelled(value))}
    short = {name.lower(): name for name, text in fields.items() if len(text) <= 2 * _LONGEST_CELL}
    title = next((fields.pop(short[name]) for name in _TITLES if name in short), "")
    title = title or next((fields[short[name]] for name in _IDS if name in short), f"Record {number}")
    yield Block(kind="heading", text=one_line(title), level=1, locator=record.locator)
    prose = [name for name in fields if _is_prose(record, name)]
    for name in prose:
        # A name is worth keeping where it tells one text from another, or says more than "text".
        label = f"{name}: " if name and (len(prose) > 1 or name.lower() not in _TEXTS) else ""
        for paragraph in re.split(r"\n\s*\n", label + fields.pop(name)):
            lines = (one_line(line) for line in paragraph.splitlines())
            yield Block(kind="paragraph", text="\n".join(filter(None, lines)), locator=record.locator)
    rest = (" ".join((f"{name}: {text}" if name else text).split()) for name, text in fields.items())
    yield Block(kind="paragraph", text="\n".join(rest), locator=record.locator)
