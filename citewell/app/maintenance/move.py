"""Moving an installation from its data folder to PostgreSQL."""

import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from citewell.app.installation import OWNER, InstallationRecord, index_place, require_owner
from citewell.app.secret_keys import copy_keys, unlock
from citewell.app.services import Services
from citewell.app.stores import catalog_of, files_of
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.settings import Settings
from citewell.store.catalog import Transaction
from citewell.store.copy import copy_rows, require_empty
from citewell.store.files import FileStore
from citewell.store.folder import DataFolder
from citewell.store.queries.installation import INSTALLATION
from citewell.store.sqlite_catalog import SqliteCatalog


@dataclass(frozen=True, kw_only=True)
class Moved:
    rows: int
    passages: int
    """In the new index."""
    left: str
    """The old copy, which no deletion reaches."""


def move(settings: Settings) -> Moved:
    """The rows arrive in one transaction, so a move that is cut short before that can be started again.

    After it, only the index is left to make, and any start does that.
    """
    home = DataFolder(settings.home)
    if not settings.database_url:
        raise InvalidInput("There is nowhere to move to.", "Set CITEWELL_DATABASE_URL to an empty database.")
    if home.catalog.is_file():
        with home.held():
            rows = copy_out(home, settings)
            home.catalog.rename(home.moved)
            shutil.rmtree(home.index, ignore_errors=True)
        left = " and ".join(map(str, left_behind(settings)))
    else:
        rows, left = 0, f"the old index, {_forget_index(settings)}"
    with closing(Services(settings)) as services:
        return Moved(rows=rows, passages=services.stores.index.count(), left=left)


def left_behind(settings: Settings) -> list[Path]:
    """What the data folder still holds from before a move."""
    home = DataFolder(settings.home)
    is_elsewhere = settings.files_url and Path(settings.files_url.get_secret_value()).resolve() != home.files.resolve()
    has_copies = is_elsewhere and any(home.files.glob("??/*"))
    return [home.moved] * home.moved.exists() + [home.files] * bool(has_copies)


def _forget_index(settings: Settings) -> str:
    with closing(catalog_of(settings)) as catalog:
        catalog.migrate()
        notes = InstallationRecord(catalog)
        if notes["index_place"] in (None, index_place(settings)):
            raise NotFound(
                f"{settings.home} holds no installation, and no index is out of its place.",
                "Set CITEWELL_HOME to the folder that is to be moved, or CITEWELL_INDEX_URL to the index's new place.",
            )
        name: str = notes["index"]
        notes.change(index=None, index_place=None)
    return name


def copy_out(folder: DataFolder, settings: Settings) -> int:
    """A folder's files and rows, to where the settings say. Gives how many rows. Opening then makes the index."""
    with closing(SqliteCatalog(folder.catalog)) as source, closing(catalog_of(settings)) as target:
        target.migrate()
        with target.reading() as connection:
            require_empty(connection)
        source.migrate()
        owner = copy_files(source, folder, settings)
        with source.reading() as read, target.writing() as written:
            rows = copy_rows(read, written)
            Transaction(written, target.cipher).preferences.put(INSTALLATION, {"owner": owner})
    return rows


def copy_files(catalog: SqliteCatalog, folder: DataFolder, settings: Settings) -> str | None:
    """With the keys. Gives the catalog's name as their owner.

    The first start claims the place, so a copy can be started again.
    """
    with catalog.read() as tx:
        wanted = tx.versions.files()
    own, here = DataFolder(folder.scratch / "moving"), FileStore(folder.files, 0)
    owner: str | None = InstallationRecord(catalog)["owner"]
    there = files_of(settings, own)
    require_owner(there.note(OWNER), owner)
    there.max_bytes = 2**62
    for sha256 in (each for each in wanted if not there.has(each)):
        # `doctor` names the document of one that was lost.
        with suppress(FileNotFoundError), here.open(sha256) as original, there.receive(original, sha256) as incoming:
            there.send_ahead(incoming)
            there.keep(incoming)
    # Neither the new catalog nor the one that is left behind may get an earlier release's plain secrets.
    unlock(catalog, there if there.note(OWNER) else here, settings)
    catalog.scrub()
    copy_keys(here, there)
    shutil.rmtree(own.path)
    return owner
