"""Flat records as a table to read, and one to calculate with. Columns are typed as those of a sheet are."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.data_tables import DataColumn, DataRow, DataTable
from citewell.core.locators import counted
from citewell.core.tables import cells_of, table_block
from citewell.ingest.parsers.jsonl.records import Number, Record, Value, spelled
from citewell.ingest.parsers.sheets.columns import Habits, type_column
from citewell.ingest.parsers.sheets.grid import CellCount, Entry
from citewell.ingest.parsers.sheets.table_blocks import in_parts
from citewell.ingest.parsers.sheets.typed_tables import Names

_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")


def table_of(records: Sequence[Record], names: Sequence[str]) -> Parsed:
    CellCount().add(len(records) * len(names))
    locator = counted("line", records[0].first, records[-1].last)
    texts = [tuple(spelled(record.fields.get(name)) for name in names) for record in records]
    taken, columns, values, warnings = Names(), [], [], []
    for number, name in enumerate(names, 1):
        entries = [_entry(record.fields.get(name)) for record in records]
        typed = type_column(name, (entry for entry in entries if entry.text), Habits(mark="with_point"))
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


def _blocks(records: Sequence[Record], names: Sequence[str], texts: Sequence[Sequence[str]]) -> Iterator[Block]:
    for part in in_parts(range(len(records)), texts.__getitem__, len(names), headings=1):
        yield table_block(
            cells_of([names, *(texts[at] for at in part)]),
            header_rows=1,
            locator=counted("line", records[part[0]].first, records[part[-1]].last),
            row_places=[None, *(records[at].locator for at in part)],
        )


def _entry(value: Value) -> Entry:
    if isinstance(value, Number) and _DECIMAL.fullmatch(value):
        return Entry(value, "number", format(Decimal(value), "f"))
    return Entry(spelled(value))
