"""Opens the catalog, the files, the index and Redis, in this process or on the servers that the settings name."""

import secrets
import shutil
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from pydantic import SecretStr

from citewell.app.installation import InstallationRecord, claim_files, index_place
from citewell.app.secret_keys import trace_cipher, unlock
from citewell.core.errors import Unavailable
from citewell.core.settings import Settings
from citewell.ingest.indexing.compaction import IndexRepair
from citewell.ingest.indexing.publisher import Publisher
from citewell.store.catalog import Catalog
from citewell.store.disk import Disk
from citewell.store.files import FileStore
from citewell.store.folder import DataFolder
from citewell.store.index import Index
from citewell.store.index.edge.index import EdgeIndex
from citewell.store.index.factory import shared_index
from citewell.store.placements import all_placements
from citewell.store.queries.installation import INSTALLATION
from citewell.store.sqlite_catalog import SqliteCatalog

if TYPE_CHECKING:
    from citewell.store.postgres_catalog import PostgresCatalog
    from citewell.store.redis import Redis


class Stores:
    catalog: Catalog
    index: Index
    renewal: IndexRepair
    mended_damage: str | None = None
    """What was wrong with the index, if opening had to make it again."""

    def __init__(self, settings: Settings, opened: ExitStack) -> None:
        self._settings = settings
        self._home = DataFolder(settings.home)
        self.folder = self._home.for_one_process() if settings.database_url else self._home
        """What this process alone writes to."""
        opened.enter_context(self.folder.held())
        self.disk = opened.enter_context(closing(Disk(self.folder.path, settings.disk_reserve_mb)))
        self.catalog = opened.enter_context(closing(catalog_of(settings, self.disk)))
        self.catalog.migrate()
        self.files = files_of(settings, self.folder, self.disk)
        self.folder.scratch.mkdir(mode=0o700, exist_ok=True)
        with self.catalog.holding(INSTALLATION):
            self._notes = InstallationRecord(self.catalog)
            with self.catalog.read() as tx:
                is_empty = not tx.accounts.tenants()
            if settings.database_url and is_empty:
                self._home.require_no_catalog()
            self._notes.change(id=self._notes["id"] or secrets.token_hex(6))
            claim_files(self._notes, self.files, may_be_shared=bool(settings.database_url or settings.files_url))
            unlock(self.catalog, self.files, settings)
            self._open_index(opened)
        self.catalog.scrub()
        self.trace_cipher = trace_cipher(settings, self.files)
        self.redis: Redis | None = None
        if settings.redis_url:
            from citewell.store import redis

            url, prefix = settings.redis_url.get_secret_value(), f"citewell:{self._notes['id']}"
            self.redis = opened.enter_context(closing(redis.Redis(url, prefix)))

    @property
    def shared(self) -> "PostgresCatalog | None":
        """The catalog, if other processes use it too."""
        return None if isinstance(self.catalog, SqliteCatalog) else self.catalog  # type: ignore[return-value]

    def _open_index(self, opened: ExitStack) -> None:
        settings, catalog, notes = self._settings, self.catalog, self._notes
        url = settings.index_url or settings.database_url
        if url is None:
            notes.change(index=None, index_place=None)
            self._open_own_index(opened)
            return
        self.index = index = self._index_at(url, opened)
        shutil.rmtree(self.folder.index, ignore_errors=True)
        self.publisher = Publisher(catalog, index, self.files)
        self.renewal = IndexRepair(catalog, index, self.publisher)
        if not (index.count() and notes["filled"]):
            notes.change(filled=False)
            self.renewal.renew(lambda: None, thoroughly=True)
            notes.change(filled=True)

    def _open_own_index(self, opened: ExitStack) -> None:
        is_new = not self.folder.index.exists()
        with self.catalog.read() as tx:
            placements = all_placements(tx)
        self.index = index = EdgeIndex(self.folder.index, placements, self.disk)
        opened.callback(index.close)
        self.publisher = Publisher(self.catalog, index, self.files)
        self.renewal = IndexRepair(self.catalog, index, self.publisher, index.damage)
        was_short = self.renewal.fill(placements) and not is_new
        self.mended_damage = index.damage_at_start or ("Passages were missing." if was_short else None)

    def _index_at(self, url: SecretStr, opened: ExitStack) -> Index:
        """An index that is left for another stops being kept up, so each place gets a name that none had before."""
        settings, notes, place = self._settings, self._notes, index_place(self._settings)
        key = settings.index_api_key.get_secret_value() if settings.index_api_key else None

        def named(name: str) -> Index:
            index = shared_index(url.get_secret_value(), name, key, settings.database_connections // 2)
            return opened.enter_context(closing(index))

        if notes["index"]:
            known = named(notes["index"])
            # One server may have two addresses.
            if notes["index_place"] == place or known.count():
                return known
            if self.shared:
                raise Unavailable(
                    "The installation's index is not where this process's settings say.",
                    "Give every process the same CITEWELL_INDEX_URL. To change it, stop them and run `citewell move`.",
                    "index_not_shared",
                )
        index = named(name := f"citewell_{secrets.token_hex(6)}")
        index.count()  # A place that does not answer is not noted.
        notes.change(index=name, index_place=place, filled=False)
        return index


def catalog_of(settings: Settings, disk: Disk | None = None) -> Catalog:
    """As it is, without migrating it."""
    if settings.database_url:
        from citewell.store.postgres_catalog import PostgresCatalog

        return PostgresCatalog(settings.database_url.get_secret_value(), settings.database_connections)
    home = DataFolder(settings.home)
    home.require_whole()
    return SqliteCatalog(home.catalog, disk)


def files_of(settings: Settings, own: DataFolder, disk: Disk | None = None) -> FileStore:
    """`own` is a folder that this process holds."""
    usual, most = DataFolder(settings.home).files, settings.max_file_mb * 1_000_000
    if own.files == usual and not settings.files_url:
        return FileStore(usual, most, disk)
    from citewell.store.shared_files import SharedFiles

    return SharedFiles((settings.files_url or SecretStr(str(usual))).get_secret_value(), own.copies, most, disk)
