"""An installation as one ZIP file, made without stopping or locking the server.

It holds `manifest.json`, `catalog.db` and `files/HASH`. The index is left out, since the catalog makes it again.
"""

import os
import shutil
import tempfile
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from citewell.app.stores import catalog_of, files_of
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.records import pack
from citewell.core.settings import Settings
from citewell.store.catalog import Catalog
from citewell.store.files import FileStore, digest_of_file
from citewell.store.folder import DataFolder
from citewell.store.queries.base import now
from citewell.store.sqlite_catalog import SqliteCatalog

FORMAT = 1
MANIFEST, CATALOG, FILES = "manifest.json", "catalog.db", "files"


@dataclass(frozen=True, kw_only=True)
class Backup:
    format: int
    release: str
    made_at: datetime
    files: int
    missing: list[str]
    """The keys of documents with an original that the data folder had lost, or that was altered there."""


def back_up(settings: Settings, target: Path) -> Backup:
    """The file appears only once it is whole. The installation is not changed, not even migrated."""
    home = DataFolder(settings.home)
    if not (settings.database_url or home.catalog.is_file()):
        raise NotFound(f"{home.path} is not a data folder.", "Set CITEWELL_HOME to the one to back up.")
    if target.exists():
        raise InvalidInput(f"{target} exists already.", "Name a new file, such as citewell-backup.zip.")
    if not target.parent.is_dir():
        raise InvalidInput(f"There is no folder {target.parent}.", "Make it, or name another.")
    with tempfile.TemporaryDirectory(prefix=".citewell-", dir=target.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with closing(catalog_of(settings)) as catalog, ZipFile(file, "w", strict_timestamps=False) as archive:
                made = _write(catalog, files_of(settings, DataFolder(Path(scratch))), archive, Path(scratch, CATALOG))
            file.flush()
            os.fsync(file.fileno())
        draft.rename(target)
    return made


def _write(catalog: Catalog, files: FileStore, archive: ZipFile, snapshot: Path) -> Backup:
    copied: set[str] = set()
    lost: set[str] = set()
    while True:
        made_at, wanted = now(), _take_snapshot(catalog, snapshot)
        copied |= {sha256 for sha256 in wanted - copied if _copy(files, sha256, archive)}
        # A file that is gone was deleted since the snapshot, or else the next snapshot will want it too.
        if wanted - copied <= lost:
            break
        lost |= wanted - copied
    with closing(SqliteCatalog(snapshot)) as copy, copy.read() as tx:
        missing = tx.versions.keys_using(wanted - copied)
    archive.write(snapshot, CATALOG, ZIP_DEFLATED, compresslevel=1)
    made = Backup(
        format=FORMAT,
        release=version("citewell"),
        made_at=made_at,
        files=len(wanted & copied),
        missing=missing,
    )
    archive.writestr(MANIFEST, pack(made))
    return made


def _take_snapshot(catalog: Catalog, snapshot: Path) -> set[str]:
    """Gives the files that it names."""
    snapshot.unlink(missing_ok=True)
    catalog.copy_to(snapshot)
    with closing(SqliteCatalog(snapshot)) as copy, copy.read() as tx:
        return tx.versions.files()


def _copy(files: FileStore, sha256: str, archive: ZipFile) -> bool:
    try:
        original = files.open(sha256)
    except FileNotFoundError:
        return False
    with original:
        if digest_of_file(original) != sha256:
            return False
        original.seek(0)
        with archive.open(f"{FILES}/{sha256}", "w", force_zip64=True) as member:
            shutil.copyfileobj(original, member)
    return True
