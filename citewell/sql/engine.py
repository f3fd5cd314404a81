"""The second check: a DuckDB that holds one query's tables and nothing else, and refuses all but a SELECT on them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import duckdb

from citewell.core.errors import CitewellError, InvalidInput
from citewell.sql.jobs import Held, Parameters
from citewell.sql.loading import Loaded, load
from citewell.sql.names import Name, folded, quoted
from citewell.sql.refusals import CLOSED_FUNCTION, bad_syntax, not_allowed, too_big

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


class Engine:
    def __init__(self, tables: Iterable[tuple[Held, Iterable[str]]], memory_mb: int) -> None:
        """Takes each table with its rows. Nothing can be added or set afterwards."""
        sizes = {"threads": 1, "memory_limit": f"{int(memory_mb * _MEMORY_SHARE)}MB", "temp_directory": ""}
        self._db = duckdb.connect(config={**_CLOSED, **sizes})  # type: ignore[dict-item]
        self._db.execute("SET disabled_filesystems = 'LocalFileSystem'; SET lock_configuration = true")
        self._names: set[Name] = set()
        self.tables: list[Loaded] = []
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
