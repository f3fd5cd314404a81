"""Runs one query in its own process, under the operating system's limits, and reads its rows into a typed result."""

import json
import math
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from time import process_time
from typing import Any

import duckdb
import psutil
import sqlglot
from sqlglot import exp

from citewell.core import limits
from citewell.core.data_tables import ColumnType
from citewell.core.results import QueryColumn, QueryResult
from citewell.sql.engine import QueryEngine, explained
from citewell.sql.jobs import QueryJob, QueryTable
from citewell.sql.lineage import Gap, Lineage
from citewell.sql.refusals import too_big
from citewell.sql.validation import DIALECT, respelled

# DuckDB cuts a median of decimals to their own places: that of 1.1 and 2.2 would be 1.6.
_MORE_PLACES = "1.0000"

Value = str | int | bool | None

_TYPES: dict[str, ColumnType] = {"boolean": "boolean", "date": "date"}
_TYPES |= dict.fromkeys(("decimal", "double", "float"), "decimal")
_AT_ONCE = 100

_SPARE_SECONDS = 2
_kept: dict[tuple[QueryTable, ...], QueryEngine] = {}
"""The last query's engine, for another on the very same tables. It is only ever in this process's memory."""


def _widened(sql: str) -> str | None:
    """The query with room for values that lie between two rows. None if it asks for no such value."""
    tree = sqlglot.parse_one(sql, dialect=DIALECT)
    calls = list(tree.find_all(exp.Median, exp.PercentileCont))
    for call in reversed(calls):
        holder = call.parent.find(exp.Ordered) if isinstance(call.parent, exp.WithinGroup) else call
        if holder and not isinstance(holder.this, exp.Distinct):
            holder.set("this", exp.paren(holder.this) * exp.Literal.number(_MORE_PLACES))
    return tree.sql(dialect=DIALECT) if calls else None


def trimmed(result: QueryResult) -> QueryResult:
    """Without the places that were not needed after all."""
    decimal = [column.type == "decimal" for column in result.columns]
    rows = [
        [
            value.rstrip("0").rstrip(".") if number and isinstance(value, str) and "." in value else value
            for value, number in zip(row, decimal, strict=True)
        ]
        for row in result.rows
    ]
    return replace(result, rows=rows)


def _read_out(sql: str, cursor: duckdb.DuckDBPyConnection, max_rows: int) -> QueryResult:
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


def execute(job: QueryJob) -> QueryResult | None:
    key = tuple(replace(held, batches=None) for held in job.tables)
    if key not in _kept and any(held.batches is None and not held.remote for held in job.tables):
        return None
    try:
        with _limited(job):
            engine = _kept.pop(key, None)
            _kept.clear()
            engine = engine or _engine(job)
            if not any(held.remote for held in job.tables):
                _kept[key] = engine
            with _limit("RLIMIT_FSIZE", 0):
                return _answer(engine, job)
    except duckdb.Error as error:
        if isinstance(error, duckdb.FatalException | duckdb.InternalException):
            _kept.clear()
        raise explained(error, job.memory_mb) from None
    except MemoryError:
        raise too_big(job.memory_mb) from None


def _engine(job: QueryJob) -> QueryEngine:
    if not any(held.remote for held in job.tables):
        return QueryEngine(((held, held.batches or ()) for held in job.tables), job.memory_mb)
    from citewell.sql.remote_rows import Fetcher

    with ExitStack() as opened:
        fetcher = Fetcher(opened, job.seconds)
        rows = ((held, fetcher.batches(held) if held.remote else held.batches or ()) for held in job.tables)
        return QueryEngine(rows, job.memory_mb)


def _answer(engine: QueryEngine, job: QueryJob) -> QueryResult:
    sql = respelled(job.sql, (column.name for table in engine.tables for column in table.columns))
    result = _read_out(sql, engine.select(sql, job.parameters), job.max_rows)
    if any(column.type == "decimal" for column in result.columns) and (wider := _widened(sql)):
        # A date has a median too, and cannot be multiplied.
        with suppress(duckdb.BinderException):
            exact = _read_out(sql, engine.select(wider, job.parameters), job.max_rows)
            result = trimmed(replace(exact, columns=result.columns))
    lineage = Lineage(sql, job.tables, engine.tables)
    columns = [
        replace(
            column,
            unit=origin.unit if column.type in ("integer", "decimal") else None,
            literal=origin.literal,
            period=origin.period,
        )
        for column, origin in zip(result.columns, lineage.origins(len(result.columns)), strict=True)
    ]
    notes = [*(note for table in engine.tables for note in table.notes), *_gaps(engine, job, lineage.gaps())]
    return replace(result, columns=columns, notes=[*notes, *result.notes])


def _gaps(engine: QueryEngine, job: QueryJob, gaps: Iterable[Gap]) -> Iterator[str]:
    passed: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for gap in gaps:
        count = gap.in_table
        # A subquery that depends on the row around it cannot be run by itself. The whole table's count then serves.
        with suppress(duckdb.Error):
            [(count,)] = engine.select(gap.counting, job.parameters).fetchall()
        passed[gap.table, gap.column].append(min(count, gap.in_table))
    for (_, column), counts in passed.items():
        if count := max(counts):
            cells = "1 empty cell" if count == 1 else f"{count:,} empty cells"
            yield f"{cells} in {column} {'was' if count == 1 else 'were'} passed over, not counted as zero."


@contextmanager
def _limited(job: QueryJob) -> Iterator[None]:
    """The server watches the time and the memory too, but only twenty times a second, and only while it lives."""
    held = psutil.Process().memory_info()
    reserved = getattr(held, "data", held.vms) - held.rss
    with (
        _limit("RLIMIT_CORE", 0),
        _limit("RLIMIT_CPU", math.ceil(process_time() + job.seconds) + _SPARE_SECONDS),
        _limit("RLIMIT_DATA", max(reserved, 0) + job.memory_mb * 1_000_000),
    ):
        yield


@contextmanager
def _limit(name: str, most: int) -> Iterator[None]:
    if os.name != "posix" or (name == "RLIMIT_DATA" and sys.platform != "linux"):
        yield
        return
    import resource

    kind = getattr(resource, name)
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (most if before[0] == resource.RLIM_INFINITY else min(most, before[0]), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)
