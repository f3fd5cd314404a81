"""Finds a database's tables and views, with their columns, keys and a few values."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from citewell.core import limits
from citewell.core.data_tables import ColumnType
from citewell.core.errors import InvalidInput
from citewell.sql.addresses import without_secrets
from citewell.sql.connections import as_text, connected
from citewell.sql.info import ColumnInfo, samples
from citewell.sql.jobs import ForeignKey, RemoteOutline
from citewell.sql.names import folded

_TYPES: list[tuple[type, ColumnType]] = [
    (sa.Boolean, "boolean"),
    (sa.Integer, "integer"),
    (sa.Numeric, "decimal"),
    (sa.Float, "decimal"),
    (sa.DateTime, "datetime"),
    (sa.Date, "date"),
    (sa.Time, "time"),
]
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")
_STATEMENT_SECONDS = 5
_SAMPLED_ROWS = 100
_NO_PRIVILEGE = "42501"


def outlines(url: str) -> list[RemoteOutline]:
    warnings.simplefilter("ignore", sa.exc.SAWarning)
    try:
        with connected(url, _STATEMENT_SECONDS) as connection:
            inspector = sa.inspect(connection)
            found = []
            for schema, table in _tables(inspector):
                with _attempt(connection):
                    found.append(_outline(connection, inspector, schema, table))
            return [outline for outline in found if outline.columns]
    except sa.exc.SQLAlchemyError as error:
        cause = without_secrets(str(getattr(error, "orig", None) or error), url).partition("\n")[0][:300]
        raise InvalidInput(
            f"The database cannot be read: {cause.rstrip('.')}.",
            "Check its URL, and that the server can reach it.",
            "database_unavailable",
        ) from None


def _tables(inspector: sa.Inspector) -> Iterator[tuple[str | None, str]]:
    for name in inspector.get_schema_names():
        if name != "information_schema":
            schema = None if name == inspector.default_schema_name else name
            tables = [*inspector.get_table_names(schema), *inspector.get_view_names(schema)]
            with suppress(NotImplementedError):
                tables += inspector.get_materialized_view_names(schema)
            yield from ((schema, table) for table in sorted(tables))


def _outline(connection: sa.Connection, inspector: sa.Inspector, schema: str | None, table: str) -> RemoteOutline:
    readable = [c for c in inspector.get_columns(table, schema) if not isinstance(c["type"], sa.LargeBinary)]
    # The engine cannot tell apart names that differ only in letter case.
    columns = list({folded(column["name"]): column for column in readable}.values())
    query, count, comment = as_text(schema, table, [column["name"] for column in columns]), None, ""
    rows: Sequence[Sequence[Any]] = []
    with _attempt(connection, unless=_NO_PRIVILEGE):
        rows = connection.execute(query.limit(_SAMPLED_ROWS)).all()
        ones = query.with_only_columns(sa.literal_column("1", sa.Integer), maintain_column_froms=True)
        counted = ones.limit(limits.MAX_DATABASE_ROWS + 1).subquery()
        count = connection.scalar(sa.select(sa.func.count()).select_from(counted))
    with suppress(NotImplementedError):
        comment = inspector.get_table_comment(table, schema)["text"] or ""
    return RemoteOutline(
        schema=schema,
        table=table,
        comment=comment,
        rows=None if count is None or count > limits.MAX_DATABASE_ROWS else count,
        columns=[_column(column, [row[at] for row in rows]) for at, column in enumerate(columns)],
        references=[
            ForeignKey(column=own, schema=key["referred_schema"], table=key["referred_table"], target=target)
            for key in inspector.get_foreign_keys(table, schema)
            for own, target in zip(key["constrained_columns"], key["referred_columns"], strict=False)
        ],
    )


def _column(column: ReflectedColumn, values: Sequence[str | None]) -> ColumnInfo:
    kind: ColumnType = next((kind for declared, kind in _TYPES if isinstance(column["type"], declared)), "text")
    present = [value for value in values if value]
    # SQLite gives no type to a column that a view works out.
    if isinstance(column["type"], sa.types.NullType) and present and all(map(_NUMBER.fullmatch, present)):
        kind = "decimal" if any("." in value for value in present) else "integer"
    return ColumnInfo(name=column["name"], type=kind, samples=samples(kind, present))


@contextmanager
def _attempt(connection: sa.Connection, unless: str = "") -> Iterator[None]:
    """One table that is forbidden, broken or slow does not keep the others from being read."""
    try:
        with connection.begin_nested() if connection.dialect.name == "postgresql" else nullcontext():
            yield
    except sa.exc.DBAPIError as error:
        if error.connection_invalidated or getattr(error.orig, "sqlstate", None) == unless:
            raise
