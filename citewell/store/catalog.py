"""The catalog: the only truth. Everything else can be rebuilt from it and the stored files."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from citewell.core.errors import Unavailable
from citewell.store.accounts import AccountRows
from citewell.store.actions import ApprovalRows, AuditRows, OperationRows
from citewell.store.activity import ActivityRows
from citewell.store.budgets import BudgetRows
from citewell.store.builds import BuildRows
from citewell.store.conversations import ConversationRows
from citewell.store.databases import DatabaseRows
from citewell.store.documents import DocumentRows
from citewell.store.feedback import CaseRows, FeedbackRows
from citewell.store.marks import MarkRows
from citewell.store.oversight import OversightRows
from citewell.store.passages import PassageRows
from citewell.store.preferences import PreferenceRows
from citewell.store.reports import DestinationRows, ReportRows, TemplateRows
from citewell.store.runs import RunRows
from citewell.store.sessions import SessionRows
from citewell.store.spending import SpendingRows
from citewell.store.tables import TableRows
from citewell.store.traces import TraceRows
from citewell.store.versions import VersionRows
from citewell.store.vocabulary import VocabularyRows


class Transaction:
    """The catalog's tables as of one moment."""

    def __init__(self, connection: sa.Connection) -> None:
        self.accounts = AccountRows(connection)
        self.documents = DocumentRows(connection)
        self.versions = VersionRows(connection)
        self.builds = BuildRows(connection)
        self.passages = PassageRows(connection)
        self.vocabulary = VocabularyRows(connection)
        self.marks = MarkRows(connection)
        self.runs = RunRows(connection)
        self.traces = TraceRows(connection)
        self.conversations = ConversationRows(connection)
        self.oversight = OversightRows(connection)
        self.spending = SpendingRows(connection)
        self.budgets = BudgetRows(connection)
        self.approvals = ApprovalRows(connection)
        self.operations = OperationRows(connection)
        self.audit = AuditRows(connection)
        self.reports = ReportRows(connection)
        self.templates = TemplateRows(connection)
        self.destinations = DestinationRows(connection)
        self.tables = TableRows(connection)
        self.databases = DatabaseRows(connection)
        self.sessions = SessionRows(connection)
        self.activity = ActivityRows(connection)
        self.feedback = FeedbackRows(connection)
        self.cases = CaseRows(connection)
        self.preferences = PreferenceRows(connection)


class Catalog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 60},
            max_overflow=-1,
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _configure)
        # SQLite makes a waiting writer sleep and poll; a lock wakes it at once.
        self._writing = threading.Lock()

    def migrate(self) -> None:
        """Creates the tables or brings them up to date. A catalog from a later release is left untouched."""
        with self._readable(), self._connection("BEGIN IMMEDIATE") as connection:
            if not self._is_current(connection):
                command.upgrade(alembic_config(connection), "head")

    def copy_to(self, path: Path) -> None:
        """As of one moment, while others go on writing. The copy has no deleted row's bytes."""
        with self._readable(), self._engine.connect() as connection:
            self._is_current(connection)
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def damage(self) -> str | None:
        """The first thing that is wrong with its pages, indexes or references."""
        try:
            with self._connection("BEGIN") as connection:
                verdict = str(connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar())
                orphan = connection.exec_driver_sql("PRAGMA foreign_key_check").first()
        except sa.exc.DatabaseError as error:
            return f"{error.orig}."
        if verdict != "ok":
            return f"{verdict.splitlines()[-1]}."
        return f"a row of {orphan.table} has lost its row of {orphan.parent}." if orphan else None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._connection("BEGIN") as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Commits when the block ends, and rolls back if it raises. Writers run one at a time."""
        with self._writing, self._connection("BEGIN IMMEDIATE") as connection:
            yield Transaction(connection)

    def empty_log(self) -> None:
        """Deleted rows are overwritten in the database, but their old pages stay in the write-ahead log until this."""
        with self._writing, self._engine.connect() as connection:
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise Unavailable("The catalog is too busy to empty its log.", "Try again later.", "busy")

    def close(self) -> None:
        self._engine.dispose()

    def _is_current(self, connection: sa.Connection) -> bool:
        """Raises if it is from a later release."""
        current = MigrationContext.configure(connection).get_current_revision()
        known = [each.revision for each in ScriptDirectory.from_config(alembic_config(connection)).walk_revisions()]
        if current and current not in known:
            raise Unavailable(
                f"{self.path.parent} was written by a newer Citewell.", "Upgrade Citewell.", "newer_data_folder"
            )
        return current == known[0]

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DatabaseError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise Unavailable("The disk is full.", "Free some space, and try again.", "disk_full") from None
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


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    # The driver would otherwise begin no transaction for reads or for changes to the schema.
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
