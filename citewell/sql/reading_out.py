"""The engine's rows as a result: typed, in their standard spelling, and cut at the limits."""

import json
import math
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from typing import Any

import duckdb

from citewell.core import limits
from citewell.core.data_tables import ColumnType
from citewell.core.results import QueryColumn, QueryResult

Value = str | int | bool | None

_TYPES: dict[str, ColumnType] = {"boolean": "boolean", "date": "date"}
_TYPES |= dict.fromkeys(("decimal", "double", "float"), "decimal")
_AT_ONCE = 100


def read_out(sql: str, cursor: duckdb.DuckDBPyConnection, max_rows: int) -> QueryResult:
    columns = [
        QueryColumn(name=name.replace("count_star()", "count(*)"), type=_type(str(kind.id)))
        for name, kind, *_ in cursor.description
    ]
    rows: list[list[Value]] = []
    size, cut, undefined = 0, "", False
    for raw in _rows(cursor):
        row = [_value(value) for value in raw]
        size += len(json.dumps(row, ensure_ascii=False).encode())
        if len(rows) == max_rows or size > limits.MAX_RESULT_BYTES:
            cut = "" if len(rows) == max_rows else f", at the limit of {limits.MAX_RESULT_BYTES // 1_000_000} MB"
            cut = f"The result was cut after {len(rows):,} row{'s' * (len(rows) != 1)}{cut}. Filter or group it."
            break
        undefined = undefined or row.count(None) > raw.count(None)
        rows.append(row)
    notes = [cut, "A value that is not a number, as after dividing by zero, is shown as empty." * undefined]
    return QueryResult(
        sql=sql, columns=columns, rows=rows, truncated=bool(cut), sources=[], notes=list(filter(None, notes))
    )


def _rows(cursor: duckdb.DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while batch := cursor.fetchmany(_AT_ONCE):
        yield from batch


def _type(kind: str) -> ColumnType:
    if kind.endswith(("int", "integer")):
        return "integer"
    if kind.startswith("time"):
        return "datetime" if kind.startswith("timestamp") else "time"
    return _TYPES.get(kind, "text")


def _value(value: object) -> Value:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        # Past 15 digits, a quotient shows only the noise of binary fractions.
        return _value(Decimal(f"{value + 0.0:.15g}")) if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, date | time):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
