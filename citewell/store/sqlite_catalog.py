"""The catalog in a SQLite file, which one process owns."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from citewell.core.errors import DiskFull, Unavailable
from citewell.core.log import log
from citewell.store.catalog import Catalog
from citewell.store.disk import Disk

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
_SHORT_LOG = "journal_size_limit=4500000"
"""The write-ahead log is used again from about this size, and would otherwise stay as long as the largest commit."""


class SqliteCatalog(Catalog):
    def __init__(self, path: Path, disk: Disk | None = None) -> None:
        """A `disk` gives up its ballast for a write that needs the room."""
        self.path, self.name = path, str(path.parent)
        self._disk = disk
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 60},
            max_overflow=-1,
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _configure)
        sa.event.listen(self._engine, "handle_error", _name_full_disk, retval=True)
        # SQLite makes a waiting writer sleep and poll; a lock wakes it at once.
        self._writing = threading.Lock()

    def migrate(self) -> None:
        # SQLite gives its log the same mode. Closing a file that exists would drop this process's locks on it.
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        with self._readable():
            super().migrate()
            self._start_shrinking()

    def _start_shrinking(self) -> None:
        """Has every commit give its freed pages back, such as a quick build's. That takes one rewrite of the file."""
        with self._engine.connect() as connection:
            if connection.exec_driver_sql("PRAGMA auto_vacuum").scalar():
                return
        try:
            self._rewrite()
        except DiskFull:
            log.warning("The disk is too full to shrink the catalog, which the next start will try again")

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._connection("BEGIN")

    @contextmanager
    def writing(self, about: str | None = None) -> Iterator[sa.Connection]:
        with self._writing, self._connection("BEGIN IMMEDIATE") as connection:
            if self._disk:
                self._disk.make_room()
            yield connection

    def holding(self, *subjects: str, if_lost: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        return nullcontext()

    def copy_to(self, path: Path) -> None:
        with self._readable(), self._engine.connect() as connection:
            self.is_current(connection)
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def damage(self) -> str | None:
        try:
            with self._connection("BEGIN") as connection:
                verdict = str(connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar())
                orphan = connection.exec_driver_sql("PRAGMA foreign_key_check").first()
        except sa.exc.DatabaseError as error:
            return f"{error.orig}."
        if verdict != "ok":
            return f"{verdict.splitlines()[-1]}."
        return f"a row of {orphan.table} has lost its row of {orphan.parent}." if orphan else None

    def purge(self) -> None:
        """Deleted rows are overwritten in the database, but their old pages stay in the write-ahead log until this."""
        with self._writing, self._engine.connect() as connection:
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise Unavailable("The catalog is too busy to empty its log.", "Try again later.", "busy")

    def _rewrite(self) -> None:
        with self._writing, self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA auto_vacuum=FULL")
            connection.exec_driver_sql("VACUUM")
        self.purge()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DatabaseError as error:
            raise Unavailable(
                f"The catalog {self.path} cannot be opened: {error.orig}.",
                "Restore the data folder from a backup, or set CITEWELL_HOME to another.",
                "bad_data_folder",
            ) from None

    @contextmanager
    def _connection(self, begin: str) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection


def _name_full_disk(context: sa.engine.ExceptionContext) -> DiskFull | None:
    return DiskFull() if getattr(context.original_exception, "sqlite_errorcode", None) in _NO_ROOM else None


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    # The driver would otherwise begin no transaction for reads or for changes to the schema.
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", _SHORT_LOG):
        connection.execute(f"PRAGMA {pragma}")
