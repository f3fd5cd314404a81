"""The catalog: the only truth. Everything else can be rebuilt from it and the stored files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from citewell.core.errors import DiskFull, Unavailable
from citewell.core.log import log
from citewell.store.encryption import Cipher
from citewell.store.transaction import Transaction

if TYPE_CHECKING:
    from alembic.config import Config

__all__ = ["Catalog", "Transaction", "alembic_config"]

_MIGRATIONS = Path(__file__).with_name("migrations")


class Catalog(ABC):
    name: str
    """How a message speaks of it."""
    cipher = Cipher()
    """It has no key until it is given one. Copying and indexing need none."""

    def migrate(self) -> None:
        """Creates the tables or brings them up to date. A catalog from a later release is left untouched."""
        with self.writing() as connection:
            if not self.is_current(connection):
                from alembic import command

                command.upgrade(alembic_config(connection), "head")

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.reading() as connection:
            yield Transaction(connection, self.cipher)

    @contextmanager
    def write(self, *, about: str | None = None) -> Iterator[Transaction]:
        """Commits when the block ends, and rolls back if it raises. Writers run one at a time.

        One that changes only the rows of one subject, such as a conversation, may say what it is `about`. It can then
        run beside those that are about something else.
        """
        with self.writing(about) as connection:
            yield Transaction(connection, self.cipher)

    def seal_secrets(self) -> None:
        """Encrypts with the present key those that are plain, or are under an older key. Call `scrub` afterwards."""
        with self.write() as tx:
            if tx.secrets.seal_all():
                tx.marks.add("scrub", "secrets")

    def scrub(self) -> None:
        """Removes what is left of secrets from before they were sealed. Without room for that, the next start does."""
        with self.read() as tx:
            if not tx.marks.of("scrub"):
                return
        try:
            self._rewrite()
        except DiskFull:
            log.warning("The disk is too full to remove old copies of secrets from the catalog")
            return
        with self.write() as tx:
            tx.marks.clear("scrub", "secrets")

    def is_current(self, connection: sa.Connection) -> bool:
        """Raises if it is from a later release."""
        is_made, known = sa.inspect(connection).has_table("alembic_version"), revisions()
        current = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if is_made else None
        if current and current not in known:
            raise Unavailable(f"{self.name} was written by a newer Citewell.", "Upgrade Citewell.", "newer_data_folder")
        return current == known[-1]

    @abstractmethod
    def reading(self) -> AbstractContextManager[sa.Connection]: ...

    @abstractmethod
    def writing(self, about: str | None = None) -> AbstractContextManager[sa.Connection]: ...

    @abstractmethod
    def holding(self, *subjects: str, if_lost: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        """Locks between the processes that share the catalog, taken in order. One that stalls loses them."""

    @abstractmethod
    def copy_to(self, path: Path) -> None:
        """Into a SQLite file, as of one moment, while others go on writing. The copy has no deleted row's bytes."""

    @abstractmethod
    def damage(self) -> str | None:
        """The first thing that is wrong with its pages, indexes or references."""

    @abstractmethod
    def purge(self) -> None:
        """Gives up what is left of deleted rows."""

    @abstractmethod
    def _rewrite(self) -> None:
        """Writes the tables that hold secrets anew, so that no page keeps an earlier value."""

    @abstractmethod
    def close(self) -> None: ...


def revisions() -> list[str]:
    """Oldest first. They are read from the files' names, since Alembic is slow to import and few starts need it."""
    return sorted(file.name[:4] for file in _MIGRATIONS.glob("versions/[0-9]*.py"))


def alembic_config(connection: sa.Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    return config
