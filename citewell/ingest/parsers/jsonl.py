"""JSON Lines. Records that hold prose are sections; a file of short, flat records is a table."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.data_tables import DataColumn, DataRow, DataTable
from citewell.core.errors import TooLarge, UnreadableFile
from citewell.core.limits import MAX_NESTING
from citewell.core.lines import one_line
from citewell.core.locators import counted
from citewell.core.tables import cells_of, table_block
from citewell.ingest.parsers.decoding import decoded, printable
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.sheets.column_types import TableConventions, type_column
from citewell.ingest.parsers.sheets.extraction import UniqueNames, in_parts
from citewell.ingest.parsers.sheets.grid import CellCount, SheetCell

_GAP = re.compile(r"[\s,\x1e\ufeff]*")
_HALF_CHARACTER = re.compile("[\ud800-\udfff\x00]")


class JsonNumber(str):
    """A number as it was written, so that no digit is lost."""

    __slots__ = ()


Value = str | bool | None


@dataclass(frozen=True, slots=True)
class JsonRecord:
    fields: dict[str, Value]
    """A nested value goes by its path, such as `lines.2.price`."""
    nested: bool
    first: int
    last: int

    @property
    def locator(self) -> str:
        return counted("line", self.first, self.last)


def spelled(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else value or ""


def read_records(text: str) -> tuple[list[JsonRecord], list[int]]:
    """The records, and the numbers of the lines that are not JSON."""
    try:
        values = list(_values(text, 0, len(text)))
        # The whole file is one array, as most programs save JSON.
        if len(values) == 1 and isinstance(values[0][0], list):
            values = list(_values(text, values[0][1] + 1, values[0][2] - 1))
    except (ValueError, RecursionError):
        return _line_by_line(text)
    records, line, position = [], 1, 0
    for value, start, end in values:
        line += text.count("\n", position, start)
        records.append(_record(value, line, line + text.count("\n", start, end)))
        position = start
    return records, []


def _line_by_line(text: str) -> tuple[list[JsonRecord], list[int]]:
    records, bad = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip() not in ("[", "]"):
                records += [_record(value, number, number) for value, _, _ in _values(line, 0, len(line), strict=False)]
        except (ValueError, RecursionError):
            bad.append(number)
    return records, bad


def _values(text: str, start: int, end: int, *, strict: bool = True) -> Iterator[tuple[object, int, int]]:
    decoder = json.JSONDecoder(parse_int=JsonNumber, parse_float=JsonNumber, parse_constant=str, strict=strict)
    while (gap := _GAP.match(text, start)) and gap.end() < end:
        value, start = decoder.raw_decode(text, gap.end())
        yield value, gap.end(), start


def _record(value: object, first: int, last: int) -> JsonRecord:
    nested = not isinstance(value, dict)
    fields: dict[str, Value] = {}
    for path, leaf in _leaves(value, (), first):
        nested = nested or len(path) > 1
        name = _HALF_CHARACTER.sub("", ".".join(path))
        fields[name] = f"{spelled(fields[name])}, {spelled(leaf)}" if name in fields else leaf
    return JsonRecord(fields, nested, first, last)


def _leaves(value: object, path: tuple[str, ...], line: int) -> Iterator[tuple[tuple[str, ...], Value]]:
    if len(path) > MAX_NESTING:
        raise TooLarge(
            f"The record at line {line} is nested more than {MAX_NESTING} deep.", "Flatten it.", "file_too_large"
        )
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*path, name), line)
    elif isinstance(value, list) and any(isinstance(inner, dict | list) for inner in value):
        for number, inner in enumerate(value, 1):
            yield from _leaves(inner, (*path, str(number)), line)
    elif isinstance(value, list):
        yield path, ", ".join(spelled(_leaf(inner)) for inner in value)
    else:
        yield path, _leaf(value)


def _leaf(value: object) -> Value:
    if value is None or isinstance(value, bool | JsonNumber):
        return value
    return printable(_HALF_CHARACTER.sub("", str(value))).strip()


_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")


def table_of(records: Sequence[JsonRecord], names: Sequence[str]) -> Parsed:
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
    table = DataTable(name="records", locator=locator, columns=tuple(columns), rows=rows)
    return Parsed(blocks=tuple(_blocks(records, names, texts)), warnings=tuple(warnings), tables=(table,))


def _blocks(records: Sequence[JsonRecord], names: Sequence[str], texts: Sequence[Sequence[str]]) -> Iterator[Block]:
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


_TITLES = ("title", "heading", "headline", "subject", "제목", "question", "질문", "name")
_TEXTS = {"text", "content", "contents", "body", "page_content", "passage", "abstract", "answer"}
_TEXTS |= {"본문", "내용", "답변"}
_IDS = ("id", "_id", "doc_id")
_LONGEST_CELL = 200
_SPARSEST_TABLE = 4
"""Cells for each value. Records that share fewer of their names than this have no columns in common."""
_LINES_IN_WARNING = 10


def parse(path: Path) -> Parsed:
    text, doubts = decoded(path.read_bytes())
    records, bad = read_records(text)
    if bad and not any(name for record in records for name in record.fields):
        raise UnreadableFile(
            f"No line of the file is a JSON record; the first bad one is line {bad[0]}.",
            "Write one JSON object on each line, with double quotes around names and text.",
        )
    warnings = (*_bad_lines(bad), *doubts)
    records = [record for record in records if any(map(spelled, record.fields.values()))]
    names = list(dict.fromkeys(name for record in records for name in record.fields))
    filled = sum(len(record.fields) for record in records)
    if sum(map(_is_row, records)) * 2 > len(records) and len(records) * len(names) <= _SPARSEST_TABLE * filled:
        table = table_of(records, names)
        return replace(table, warnings=(*warnings, *table.warnings))
    blocks = (block for number, record in enumerate(records, 1) for block in _section(record, number))
    return Parsed(blocks=with_sections(blocks), warnings=warnings)


def _is_row(record: JsonRecord) -> bool:
    return not record.nested and not any(_is_prose(record, name) for name in record.fields)


def _is_prose(record: JsonRecord, name: str) -> bool:
    value = record.fields[name]
    if not isinstance(value, str) or isinstance(value, JsonNumber):
        return False
    return name.lower() in _TEXTS or len(value) > _LONGEST_CELL


def _section(record: JsonRecord, number: int) -> Iterator[Block]:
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


def _bad_lines(numbers: Sequence[int]) -> Iterator[ParseWarning]:
    if len(numbers) == 1:
        yield ParseWarning("unread_content", f"Line {numbers[0]} is not valid JSON and was left out.")
    elif numbers:
        named = ", ".join(map(str, numbers[:_LINES_IN_WARNING]))
        more = f" and {len(numbers) - _LINES_IN_WARNING:,} more" if len(numbers) > _LINES_IN_WARNING else ""
        yield ParseWarning("unread_content", f"Lines {named}{more} are not valid JSON and were left out.")
