"""The catalog in PostgreSQL, which any number of processes share."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

import sqlalchemy as sa

from citewell.core.errors import Outage, Unavailable
from citewell.store.catalog import Catalog, Transaction
from citewell.store.copy import copy_rows
from citewell.store.postgres import conninfo, engine_for, translated
from citewell.store.queries import secrets
from citewell.store.schema import metadata
from citewell.store.sqlite_catalog import SqliteCatalog

_SETTING = "DATABASE_URL"
_STALL_SECONDS = 10
"""PostgreSQL ends a transaction that holds a lock and is silent for this long, so a paused process stops no other."""
_UNLESS_STALLED = f"set_config('idle_in_transaction_session_timeout', '{_STALL_SECONDS}s', true)"


class PostgresCatalog(Catalog):
    name = "The database"

    def __init__(self, url: str, connections: int = 4) -> None:
        self.conninfo = conninfo(url, _SETTING)
        self._engine = engine_for(self.conninfo, connections)
        self._snapshots = self._engine.execution_options(isolation_level="REPEATABLE READ")
        # Locks and leases must not wait for the connections of the work that they protect.
        self._spare = engine_for(self.conninfo, None)
        self._writing = threading.Lock()

    def migrate(self) -> None:
        try:
            super().migrate()
        except sa.exc.ProgrammingError as error:
            raise Unavailable(
                f"The catalog's tables cannot be made: {str(error.orig).splitlines()[0]}.",
                f"Give CITEWELL_{_SETTING} an empty database that its user owns.",
                "bad_database",
            ) from None

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self.unlocked()

    @contextmanager
    def unlocked(self) -> Iterator[sa.Connection]:
        """A transaction as of one moment, which waits for no writer."""
        with translated(_SETTING), self._snapshots.begin() as connection:
            yield connection

    @contextmanager
    def writing(self, about: str | None = None) -> Iterator[sa.Connection]:
        """Each statement sees all that was committed before the lock was given."""
        locks = f"pg_advisory_xact_lock{'_shared' * bool(about)}({_key('writers')})"
        locks += f", pg_advisory_xact_lock({_key(f'about {about}')})" if about else ""
        # Those who would wait for each other in the database wait here, without a connection.
        with nullcontext() if about else self._writing, translated(_SETTING), self._engine.begin() as connection:
            connection.exec_driver_sql(f"SELECT {_UNLESS_STALLED}, {locks}", execution_options={"no_parameters": True})
            yield connection

    @contextmanager
    def at_once(self) -> Iterator[Transaction]:
        """For a single statement that needs no lock."""
        with translated(_SETTING), self._spare.connect() as connection:
            yield Transaction(connection.execution_options(isolation_level="AUTOCOMMIT"), self.cipher)

    @contextmanager
    def holding(self, *subjects: str, if_lost: Callable[[], None] = lambda: None) -> Iterator[None]:
        with translated(_SETTING), self._spare.connect() as connection:
            locks = (f"pg_advisory_xact_lock({_key(f'hold {subject}')})" for subject in subjects)
            connection.exec_driver_sql(f"SELECT {', '.join((_UNLESS_STALLED, *locks))}")
            done = threading.Event()

            def keep() -> None:
                with suppress(sa.exc.SQLAlchemyError):
                    while not done.wait(_STALL_SECONDS / 5):
                        connection.exec_driver_sql("SELECT 1")

            keeper = threading.Thread(target=keep, name="citewell-lock", daemon=True)
            keeper.start()
            try:
                yield
            finally:
                done.set()
                keeper.join()
                try:
                    connection.commit()
                except sa.exc.SQLAlchemyError:
                    connection.invalidate()
                    with suppress(Outage):
                        if_lost()

    def copy_to(self, path: Path) -> None:
        with self.reading() as source, closing(SqliteCatalog(path)) as copy:
            if not self.is_current(source):
                raise Unavailable(
                    "The database is empty, or is from an older release.",
                    "Back it up with the release that serves it, or with pg_dump.",
                    "bad_database",
                )
            copy.migrate()
            with copy.writing() as target:
                copy_rows(source, target)

    def damage(self) -> str | None:
        """PostgreSQL holds to references itself, and `pg_amcheck` reads its pages."""
        return None

    def purge(self) -> None:
        self._vacuum("", metadata.tables)

    def _rewrite(self) -> None:
        self._vacuum("FULL ANALYZE", secrets.TABLES)  # The planner's statistics hold values too.

    def _vacuum(self, options: str, tables: Iterable[str]) -> None:
        with translated(_SETTING), self._spare.connect() as connection:
            names = ", ".join(f'"{name}"' for name in tables)
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(f"VACUUM {options} {names}")

    def close(self) -> None:
        self._engine.dispose()
        self._spare.dispose()


def _key(subject: str) -> int:
    return int.from_bytes(hashlib.sha256(f"citewell {subject}".encode(errors="replace")).digest()[:7])
