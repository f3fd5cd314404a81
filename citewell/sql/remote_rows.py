"""Copies the permitted columns of a database's table for one query."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import sqlalchemy as sa

from citewell.core import limits
from citewell.core.errors import CitewellError, TooLarge, Unavailable
from citewell.sql.connections import as_text, connected
from citewell.sql.jobs import QueryTable
from citewell.sql.refusals import too_slow

_ROWS_AT_ONCE = 10_000
_CANCELLED = "57014"
_HARMLESS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


class Fetcher:
    def __init__(self, opened: ExitStack, seconds: float) -> None:
        self._opened = opened
        self._seconds = seconds
        self._connections: dict[str, sa.Connection] = {}

    def batches(self, held: QueryTable) -> Iterator[str]:
        remote, columns = held.remote, [column.name for column in held.columns]
        assert remote
        query = as_text(remote.schema, remote.table, columns).limit(limits.MAX_DATABASE_ROWS + 1)
        try:
            if remote.url not in self._connections:
                self._connections[remote.url] = self._opened.enter_context(connected(remote.url, self._seconds))
            connection, count = self._connections[remote.url], 0
            with only(connection, remote.table, columns):
                result = connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE})
                for rows in result.partitions(_ROWS_AT_ONCE):
                    count += len(rows)
                    if count > limits.MAX_DATABASE_ROWS:
                        raise _too_long(held.label)
                    yield json.dumps([{"values": tuple(row)} for row in rows], ensure_ascii=False)
        except sa.exc.SQLAlchemyError as error:
            if getattr(getattr(error, "orig", None), "sqlstate", None) == _CANCELLED:
                raise too_slow(self._seconds) from None
            # The driver's own words may name the host, the user or a hidden column.
            raise Unavailable(
                f"{held.label} could not be read: its database is out of reach, or the table has changed.",
                f"Try again, or have an admin run `citewell databases refresh {remote.database}` to see the cause.",
                "database_unavailable",
            ) from None


@contextmanager
def only(connection: sa.Connection, table: str, columns: Sequence[str]) -> Iterator[None]:
    """Has SQLite refuse all but reading these columns, and what they are made from if the table is a view."""
    driver = connection.connection.driver_connection
    if not isinstance(driver, sqlite3.Connection):
        yield
        return

    def decide(action: int, name: str | None, column: str | None, schema: str | None, view: str | None) -> int:
        permitted = bool(view) or not column or (name == table and column in columns)
        allowed = action in _HARMLESS or (action == sqlite3.SQLITE_READ and permitted)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    driver.set_authorizer(decide)
    try:
        yield
    finally:
        driver.set_authorizer(None)


def _too_long(label: str) -> CitewellError:
    return TooLarge(
        f"{label} has more than the limit of {limits.MAX_DATABASE_ROWS:,} rows.",
        "Have an admin add a view that filters or sums it, and refresh the database.",
        "table_too_large",
    )
