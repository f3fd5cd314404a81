"""The second check: a DuckDB that holds one query's tables and nothing else, and refuses all but a SELECT on them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import duckdb

from citewell.core.data_tables import DataColumn
from citewell.core.errors import CitewellError, InvalidInput
from citewell.core.results import TOTALS_LEFT_OUT
from citewell.sql.jobs import Parameters, QueryTable
from citewell.sql.names import Name, folded, quoted
from citewell.sql.refusals import CLOSED_FUNCTION, bad_syntax, not_allowed, too_big

_ROWS = '[{"values": ["VARCHAR"], "total": "BOOLEAN"}]'
_TYPES = {"boolean": "BOOLEAN", "date": "DATE", "datetime": "TIMESTAMP", "time": "TIME"}
_BIGINT_DIGITS, _MOST_DIGITS, _MOST_PLACES = 18, 36, 20
"""A DECIMAL has 38 digits, and a sum or a product needs some of them."""
_TOTALS_NAMED = 3
_SAMPLED_ROWS, _MOST_WRITTEN_PLACES = 100, 4

_CLOSED = {
    "enable_external_access": False,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
}
_MEMORY_SHARE = 0.6
"""DuckDB's own limit leaves out the results and the interpreter around it."""
_NO_COLUMN = re.compile(r"Referenced (?:column|table)|does not have a column|[Cc]olumn .* (?:not exist|not found)")
_LONGEST_CAUSE = 300


@dataclass(frozen=True, kw_only=True)
class LoadedTable:
    """Rows of text as a typed table in DuckDB, with numbers that keep every digit."""

    stored_as: str
    label: str
    columns: tuple[DataColumn, ...]
    empty: dict[str, int]
    """How many cells of each column have no value."""
    notes: list[str]


def load(db: duckdb.DuckDBPyConnection, stored_as: str, held: QueryTable, batches: Iterable[str]) -> LoadedTable:
    texts = [f"c{at}" for at in range(len(held.columns))]
    db.execute(f"CREATE TABLE staged (total BOOLEAN, {', '.join(f'{text} VARCHAR' for text in texts)})")
    cells = ", ".join(f"r.values[{at + 1}]" for at in range(len(texts)))
    sample: list[dict[str, Any]] = []
    for batch in batches:
        sample = sample or list(islice(_rows_in(batch), _SAMPLED_ROWS))
        rows = f"SELECT unnest(from_json(?, '{_ROWS}')) AS r"
        db.execute(f"INSERT INTO staged SELECT coalesce(r.total, false), {cells} FROM ({rows})", [batch])
    notes = _totals(db, held, texts)
    typed = []
    for at, (text, column) in enumerate(zip(texts, held.columns, strict=True)):
        kind = _type(db, text, column, _written_places(sample, at) if column.type == "decimal" else 0)
        if kind == "DOUBLE":
            notes.append(f"Column {column.name} has too many digits to be exact, and keeps 15.")
        elif kind == "VARCHAR" and column.type != "text":
            notes.append(f"Column {column.name} is read as text: not every value is a {column.type}.")
        value = text if kind == "VARCHAR" else f"CAST(nullif({text}, '') AS {kind})"
        typed.append(f"{value} AS {quoted(column.name)}")
    db.execute(f"CREATE TABLE {stored_as} AS SELECT {', '.join(typed)} FROM staged s WHERE NOT s.total")
    db.execute("DROP TABLE staged")
    [counts] = db.execute(f"SELECT count(*) - count(COLUMNS(*)) FROM {stored_as}").fetchall()
    empty = {column.name: count for column, count in zip(held.columns, counts, strict=True)}
    return LoadedTable(stored_as=stored_as, label=held.label, columns=held.columns, empty=empty, notes=notes)


def _totals(db: duckdb.DuckDBPyConnection, held: QueryTable, texts: list[str]) -> list[str]:
    labels = [text for text, column in zip(texts, held.columns, strict=True) if column.type == "text"]
    found = db.execute(f"SELECT coalesce({', '.join([*labels, 'NULL'])}) FROM staged WHERE total").fetchall()
    if not found:
        return []
    names = list(dict.fromkeys(label[:60] for (label,) in found if label))
    named = f" ({', '.join(names[:_TOTALS_NAMED])}{', …' * (len(names) > _TOTALS_NAMED)})" if names else ""
    rows = "1 total row" if len(found) == 1 else f"{len(found):,} total rows"
    return [f"{rows}{named} {'was' if len(found) == 1 else 'were'} {TOTALS_LEFT_OUT}"]


def _rows_in(batch: str) -> Iterator[dict[str, Any]]:
    """One at a time, so that a sample does not cost the parsing of a whole batch."""
    end = 0
    while (start := batch.find("{", end)) >= 0:
        row, end = json.JSONDecoder().raw_decode(batch, start)
        yield row


def _written_places(rows: list[dict[str, Any]], at: int) -> int:
    """The decimal places that a column's cells were written with. The value of "18.50" is stored as 18.5."""
    places = 0
    for value, original in ((row["values"][at], row["originals"][at]) for row in rows if row.get("originals")):
        stored, written = ("".join(filter(str.isdecimal, text or "")) for text in (value, original))
        if stored and len(written) > len(stored) and written == stored.ljust(len(written), "0"):
            places = max(places, len(value.partition(".")[2]) + len(written) - len(stored))
    return min(places, _MOST_WRITTEN_PLACES)


def _type(db: duckdb.DuckDBPyConnection, text: str, column: DataColumn, written_places: int) -> str:
    """SQLite lets any column hold anything, so the values have the last word."""
    if column.type == "text":
        return "VARCHAR"
    kind = _TYPES.get(column.type, "DOUBLE")
    [(strays, plain, digits, places)] = db.execute(
        f"""SELECT count(*) - count(TRY_CAST({text} AS {kind})),
            coalesce(bool_and(regexp_full_match({text}, '-?[0-9]+(\\.[0-9]+)?')), true),
            coalesce(max(length(split_part(ltrim({text}, '-'), '.', 1))), 0),
            coalesce(max(length(split_part({text}, '.', 2))), 0)
        FROM staged WHERE {text} <> '' AND NOT total"""
    ).fetchall()
    if strays:
        return "VARCHAR"
    places = max(places, written_places)
    if kind != "DOUBLE" or not plain or places > _MOST_PLACES or digits + places > _MOST_DIGITS:
        return kind
    if column.type == "decimal" or places:
        return f"DECIMAL(38, {places})"
    return "BIGINT" if digits <= _BIGINT_DIGITS else "HUGEINT"


class QueryEngine:
    def __init__(self, tables: Iterable[tuple[QueryTable, Iterable[str]]], memory_mb: int) -> None:
        """Takes each table with its rows. Nothing can be added or set afterwards."""
        sizes = {"threads": 1, "memory_limit": f"{int(memory_mb * _MEMORY_SHARE)}MB", "temp_directory": ""}
        self._db = duckdb.connect(config={**_CLOSED, **sizes})  # type: ignore[dict-item]
        self._db.execute("SET disabled_filesystems = 'LocalFileSystem'; SET lock_configuration = true")
        self._names: set[Name] = set()
        self.tables: list[LoadedTable] = []
        for held, batches in tables:
            self.tables.append(load(self._db, f"citewell_table_{len(self.tables)}", held, batches))
            for name in held.names:
                self._name(name, self.tables[-1].stored_as)

    def select(self, sql: str, parameters: Parameters) -> duckdb.DuckDBPyConnection:
        """Runs the statement if DuckDB's own parser finds one SELECT on the tables that it holds."""
        statements = self._db.extract_statements(sql)
        [(tree,)] = self._db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
        if (
            len(statements) != 1
            or statements[0].type != duckdb.StatementType.SELECT
            or tree.startswith('{"error":true')
        ):
            raise not_allowed("The engine runs one SELECT and nothing else.")
        self._check(list(_nodes(json.loads(tree))))
        given = {folded(name): value for name, value in parameters.items()}
        bound = {name: given.get(folded(name)) for name in statements[0].named_parameters}
        return self._db.execute(sql, {k: Decimal(repr(v)) if isinstance(v, float) else v for k, v in bound.items()})

    def _name(self, name: Name, stored_as: str) -> None:
        if len(name) > 1:
            self._db.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(name[0])}")
        self._db.execute(f"CREATE VIEW IF NOT EXISTS {'.'.join(map(quoted, name))} AS FROM main.{stored_as}")
        self._names |= {tuple(map(folded, name)), (stored_as,)}

    def _check(self, nodes: Sequence[dict[str, Any]]) -> None:
        made = {(folded(cte["key"]),) for node in nodes if "cte_map" in node for cte in node["cte_map"]["map"]}
        for node in nodes:
            if node.get("type") in ("TABLE_FUNCTION", "SHOW_REF"):
                raise not_allowed("The engine reads from no function or file.")
            if str(node.get("type")).endswith("_QUERY_NODE"):
                raise not_allowed("The engine changes no table.")
            if CLOSED_FUNCTION.fullmatch(node.get("function_name", "")):
                raise not_allowed(f"The engine does not offer {node['function_name'][:40]}.")
            if node.get("type") == "BASE_TABLE":
                name = tuple(map(folded, node["qualified_name"]["path"]))
                if name not in self._names | made:
                    raise not_allowed("The engine does not hold a table that the query names.")


def explained(error: duckdb.Error, memory_mb: int) -> CitewellError:
    """The engine's error in one line. It can only tell of tables that the asker may read."""
    cause = re.sub(r"^[\w ]+ Error: ", "", str(error).partition("\n")[0])[:_LONGEST_CAUSE].rstrip(".!") + "."
    if isinstance(error, duckdb.OutOfMemoryException):
        return too_big(memory_mb)
    if isinstance(error, duckdb.ParserException):
        return bad_syntax(cause)
    if isinstance(error, duckdb.PermissionException):
        return not_allowed("The engine opens no file.")
    if isinstance(error, duckdb.BinderException) and _NO_COLUMN.search(cause):
        return InvalidInput(cause, code="unknown_column")
    if isinstance(error, duckdb.OutOfRangeException):
        return InvalidInput(cause, "A number has at most 38 digits: ROUND it, or CAST it AS DOUBLE.", "sql_failed")
    return InvalidInput(cause, "The dialect is DuckDB's. TRY_CAST(x AS DOUBLE) reads a number from text.", "sql_failed")


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node
