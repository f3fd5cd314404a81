"""Flat records as a table to read, and one to calculate with."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from citewell.core.blocks import Block
from citewell.core.data_tables import ColumnType, DataColumn, DataRow, DataTable
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_CELLS
from citewell.core.locators import counted
from citewell.core.tables import cells_of, table_block
from citewell.ingest.parsers.jsonl.records import Number, Record, Value, spelled

_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")


def tables_of(records: Sequence[Record], names: Sequence[str]) -> tuple[Block, DataTable]:
    if len(records) * len(names) > MAX_CELLS:
        raise TooLarge(f"The records make a table of more than {MAX_CELLS:,} cells.", "Split the file.")
    locator = counted("line", records[0].first, records[-1].last)
    texts = [tuple(spelled(record.fields.get(name)) for name in names) for record in records]
    places = [None, *(record.locator for record in records)]
    block = table_block(cells_of([names, *texts]), header_rows=1, locator=locator, row_places=places)
    types = [_column_type([record.fields.get(name) for record in records]) for name in names]
    rows = tuple(
        DataRow(number=record.first, values=tuple(map(_standard, row, types)), originals=row)
        for record, row in zip(records, texts, strict=True)
    )
    columns = tuple(DataColumn(name=name, type=kind) for name, kind in zip(_distinct(names), types, strict=True))
    return block, DataTable(name="records", locator=locator, columns=columns, rows=rows)


def _distinct(names: Sequence[str]) -> list[str]:
    """JSON tells `id` from `ID`; a query does not."""
    taken: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        name = name.strip() or f"column {number}"
        while name.casefold() in taken:
            name += f" {number}"
        taken[name.casefold()] = name
    return list(taken.values())


def _column_type(values: Sequence[Value]) -> ColumnType:
    """By JSON's own types, so a code written as a string keeps its leading zeros."""
    types = {_type(value) for value in values if value not in (None, "")}
    return "decimal" if types == {"integer", "decimal"} else types.pop() if len(types) == 1 else "text"


def _type(value: Value) -> ColumnType:
    if isinstance(value, Number) and _DECIMAL.fullmatch(value):
        return "integer" if value.lstrip("-").isdecimal() else "decimal"
    if not isinstance(value, str):
        return "boolean"
    try:
        return "date" if len(value) == 10 and date.fromisoformat(value).isoformat() == value else "text"
    except ValueError:
        return "text"


def _standard(text: str, kind: ColumnType) -> str | None:
    return format(Decimal(text), "f") if text and kind == "decimal" else text or None
