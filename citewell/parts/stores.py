"""Opens the catalog, the files, the index and Redis, in this process or on the servers that the settings name."""

import secrets
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from pydantic import SecretStr

from citewell.core.errors import Unavailable
from citewell.core.settings import Settings
from citewell.ingest.points import open_shard
from citewell.ingest.publishing import Publisher
from citewell.ingest.renewal import InPlace, NewShard, Renewal
from citewell.store.catalog import Catalog
from citewell.store.files import FileStore
from citewell.store.folder import DataFolder
from citewell.store.index import Index, SharedIndex
from citewell.store.index.connecting import shared_index
from citewell.store.preferences import INSTALLATION
from citewell.store.shards import Shards
from citewell.store.sqlite_catalog import SqliteCatalog

if TYPE_CHECKING:
    from citewell.store.postgres_catalog import PostgresCatalog
    from citewell.store.redis import Redis

TRACE_KEY = "trace.key"


class Stores:
    catalog: Catalog
    index: Index
    renewal: Renewal

    def __init__(self, settings: Settings, opened: ExitStack) -> None:
        self._settings = settings
        self._home = DataFolder(settings.home)
        self.folder = self._home.for_one_process() if settings.database_url else self._home
        """What this process alone writes to."""
        opened.enter_context(self.folder.held())
        self.catalog = opened.enter_context(closing(catalog_of(settings)))
        self.catalog.migrate()
        self.files = files_of(settings, self.folder)
        with self.catalog.holding(INSTALLATION):
            with self.catalog.read() as tx:
                self._notes = tx.preferences.get(INSTALLATION) or {}
                is_empty = not tx.accounts.tenants()
            if settings.database_url and is_empty:
                self._home.require_no_catalog()
            self._note(id=self._notes.get("id") or secrets.token_hex(6))
            self.trace_key = self._trace_key()
            self._open_index(opened)
        self.redis: Redis | None = None
        if settings.redis_url:
            from citewell.store import redis

            url, prefix = settings.redis_url.get_secret_value(), f"citewell:{self._notes['id']}"
            self.redis = opened.enter_context(closing(redis.Redis(url, prefix)))

    @property
    def shared(self) -> "PostgresCatalog | None":
        """The catalog, if other processes use it too."""
        return None if isinstance(self.catalog, SqliteCatalog) else self.catalog  # type: ignore[return-value]

    def _trace_key(self) -> str:
        """It is kept with the files, and so is in no copy of the catalog. Finding it shows that they are shared."""
        key = self.files.note(TRACE_KEY)
        if key is None and self._notes.get("files") and (self._settings.database_url or self._settings.files_url):
            raise Unavailable(
                "This process does not see the files that the catalog's documents were stored with.",
                "Give every process the same CITEWELL_FILES_URL, and copy the files there if it is a new place.",
                "files_not_shared",
            )
        if key is None:
            self.files.write_note(TRACE_KEY, key := secrets.token_urlsafe(32))
        self._note(files=True)
        return (self._settings.trace_key or SecretStr(key)).get_secret_value()

    def _open_index(self, opened: ExitStack) -> None:
        """An index that is left for another stops being kept up, so it is forgotten and never opened again."""
        settings, catalog, shards = self._settings, self.catalog, Shards(self.folder.index)
        url = settings.index_url or settings.database_url
        if url is None:
            assert isinstance(catalog, SqliteCatalog)
            self._note(index=None, index_kind=None)
            self.index = shard = opened.enter_context(closing(open_shard(catalog, shards)))
            self.publisher = Publisher(catalog, shard, self.files)
            self.renewal = NewShard(catalog, shard, shards, self.publisher)
            return
        shards.remove_all()
        kind = "qdrant" if url.get_secret_value().strip().lower().startswith("http") else "pgvector"
        if self._notes.get("index_kind") != kind:
            self._note(index=f"citewell_{secrets.token_hex(6)}", index_kind=kind, filled=False)
        index = _index_at(url, self._notes["index"], settings)
        self.index = opened.enter_context(closing(index))
        self.publisher = Publisher(catalog, index, self.files)
        self.renewal = InPlace(catalog, index, self.publisher)
        if not (index.count() and self._notes["filled"]):
            self._note(filled=False)
            self.renewal.renew(lambda: None, thoroughly=True)
            self._note(filled=True)

    def _note(self, **changes: object) -> None:
        if any(self._notes.get(name) != value for name, value in changes.items()):
            self._notes |= changes
            with self.catalog.write() as tx:
                tx.preferences.put(INSTALLATION, self._notes)


def catalog_of(settings: Settings) -> Catalog:
    """As it is, without migrating it."""
    if settings.database_url:
        from citewell.store.postgres_catalog import PostgresCatalog

        return PostgresCatalog(settings.database_url.get_secret_value(), settings.database_connections)
    home = DataFolder(settings.home)
    home.require_whole()
    return SqliteCatalog(home.catalog)


def _index_at(url: SecretStr, name: str, settings: Settings) -> SharedIndex:
    key = settings.index_api_key.get_secret_value() if settings.index_api_key else None
    return shared_index(url.get_secret_value(), name, key, settings.database_connections // 2)


def files_of(settings: Settings, own: DataFolder) -> FileStore:
    """`own` is a folder that this process holds."""
    usual, most = DataFolder(settings.home).files, settings.max_file_mb * 1_000_000
    if own.files == usual and not settings.files_url:
        return FileStore(usual, most)
    from citewell.store.shared_files import SharedFiles

    return SharedFiles((settings.files_url or SecretStr(str(usual))).get_secret_value(), own.copies, most)
