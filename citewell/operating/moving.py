"""Moving an installation from its data folder to PostgreSQL."""

import shutil
from contextlib import closing, suppress
from dataclasses import dataclass

from citewell.core.errors import InvalidInput, NotFound
from citewell.core.settings import Settings
from citewell.parts import Parts
from citewell.parts.stores import TRACE_KEY, catalog_of, files_of
from citewell.store.copying import copy_rows, require_empty
from citewell.store.files import FileStore
from citewell.store.folder import DataFolder
from citewell.store.sqlite_catalog import SqliteCatalog


@dataclass(frozen=True, kw_only=True)
class Moved:
    rows: int
    passages: int
    """In the new index."""


def move(settings: Settings) -> Moved:
    """The rows arrive in one transaction, so a move that is cut short before that can be started again.

    After it, only the index is left to make, and any start does that.
    """
    home = DataFolder(settings.home)
    if not settings.database_url:
        raise InvalidInput("There is nowhere to move to.", "Set CITEWELL_DATABASE_URL to an empty database.")
    if not home.catalog.is_file():
        raise NotFound(f"{home.path} holds no installation.", "Set CITEWELL_HOME to the folder that is to be moved.")
    with home.held():
        rows = copy_out(home, settings)
        home.catalog.rename(home.moved)
        shutil.rmtree(home.index, ignore_errors=True)
    with closing(Parts(settings)) as parts:
        return Moved(rows=rows, passages=parts.index.count())


def copy_out(folder: DataFolder, settings: Settings) -> int:
    """A folder's files and rows, to where the settings say. Gives how many rows. Opening then makes the index."""
    with closing(SqliteCatalog(folder.catalog)) as source, closing(catalog_of(settings)) as target:
        target.migrate()
        with target.reading() as connection:
            require_empty(connection)
        source.migrate()
        copy_files(source, folder, settings)
        with source.reading() as read, target.writing() as written:
            return copy_rows(read, written)


def copy_files(catalog: SqliteCatalog, folder: DataFolder, settings: Settings) -> None:
    with catalog.read() as tx:
        wanted = tx.versions.files()
    own, here = DataFolder(folder.scratch / "moving"), FileStore(folder.files, 0)
    there = files_of(settings, own)
    there.max_bytes = 2**62
    for sha256 in (each for each in wanted if not there.has(each)):
        # `doctor` names the document of one that was lost.
        with suppress(FileNotFoundError), here.open(sha256) as original, there.receive(original, sha256) as incoming:
            there.keep(incoming)
    if (key := here.note(TRACE_KEY)) and not there.note(TRACE_KEY):
        there.write_note(TRACE_KEY, key)
    shutil.rmtree(own.path)
