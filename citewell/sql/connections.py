"""Read-only connections to registered databases. They run Citewell's own statements, and never an asker's."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

_CONNECT_SECONDS = 10


@contextmanager
def connected(url: str, seconds: float) -> Iterator[sa.Connection]:
    """All that is read through it is of one moment. `seconds` bounds each statement on a server."""
    parsed = sa.make_url(url)
    if parsed.drivername == "sqlite":
        uri = f"{Path(parsed.database or '').as_uri()}?mode=ro"
        engine = sa.create_engine("sqlite://", creator=lambda: _sqlite(uri), poolclass=sa.NullPool)
        opening = ["PRAGMA query_only = ON", "PRAGMA trusted_schema = OFF", "BEGIN"]
    else:
        options = {"connect_timeout": _CONNECT_SECONDS, "application_name": "citewell", "client_encoding": "utf8"}
        engine = sa.create_engine(
            parsed.set(drivername="postgresql+psycopg"), connect_args=options, poolclass=sa.NullPool
        )
        opening = [
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
            f"SET LOCAL statement_timeout = {int(seconds * 1000) + 1}",
            "SET LOCAL TimeZone = 'UTC'",
            "SET LOCAL DateStyle = 'ISO'",
        ]
    with engine.connect() as connection:
        for statement in opening:
            connection.exec_driver_sql(statement)
        yield connection


def as_text(schema: str | None, table: str, columns: Sequence[str]) -> sa.Select[*tuple[Any, ...]]:
    """These columns as the database spells them, which loses no digit."""
    named = sa.table(
        sa.quoted_name(table, True), *(sa.column(sa.quoted_name(name, True)) for name in columns), schema=schema
    )
    return sa.select(*(sa.cast(column, sa.Text).label(f"c{at}") for at, column in enumerate(named.c)))


def _sqlite(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, isolation_level=None)
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    return connection
