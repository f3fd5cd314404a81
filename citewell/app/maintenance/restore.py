"""Making an installation from a backup."""

import json
import os
import shutil
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from citewell.app.installation import InstallationRecord
from citewell.app.maintenance.backup import CATALOG, FILES, FORMAT, MANIFEST, Backup
from citewell.app.maintenance.move import copy_files, copy_out
from citewell.app.secret_keys import KEY_FILE, add_keys, copy_keys, keys_in, keys_of
from citewell.app.services import Services
from citewell.app.stores import files_of
from citewell.core.errors import InvalidInput, StateConflict, Unavailable, UnreadableFile
from citewell.core.records import load
from citewell.core.settings import Settings
from citewell.ingest.maintenance import CompactWorkflow, ReindexWorkflow
from citewell.ingest.pipeline.workflow import IngestWorkflow
from citewell.store.encryption import Cipher
from citewell.store.files import FileStore
from citewell.store.folder import DataFolder
from citewell.store.queries.installation import INSTALLATION
from citewell.store.sqlite_catalog import SqliteCatalog

_LONGEST_KEY_FILE = 10_000
_SAFE_TO_REPEAT = (IngestWorkflow.kind, ReindexWorkflow.kind, CompactWorkflow.kind)


@dataclass(frozen=True, kw_only=True)
class Restored(Backup):
    cancelled_runs: int
    removed: list[str]
    """What was left out since its secrets' key was not given, such as `database shop`."""


def restore(
    settings: Settings, source: Path, *, key_file: Path | None = None, without_secrets: bool = False
) -> Restored:
    """Into a folder that has no catalog. It gets one last, so a restore that is cut short can be started again."""
    keys = _keys_from(key_file) if key_file else []
    folder = DataFolder(settings.home)
    draft = DataFolder(folder.restoring)
    finished = draft.path / "finished.db"
    folder.acquire()
    try:
        # While the finished catalog waits, what is in its way was put there by the restore that made it.
        own = (folder.files, folder.index) if finished.exists() else ()
        for path in (folder.catalog,) if settings.database_url else (folder.catalog, folder.files, folder.index):
            if path.exists() and path not in own:
                raise StateConflict(f"{folder.path} holds data already.", "Set CITEWELL_HOME to a new folder.")
        for left in (*own, draft.path):
            shutil.rmtree(left, ignore_errors=True)
        try:
            backup = _unpack(source, draft)
            removed = _take_keys(settings, draft, keys, without_secrets)
            cancelled = _prepare(settings.apart(draft.path))
            if settings.database_url:
                copy_out(draft, settings)
            elif settings.files_url:
                with closing(SqliteCatalog(draft.catalog)) as catalog:
                    copy_files(catalog, draft, settings)
                    InstallationRecord(catalog).change(has_files=False)
                shutil.rmtree(draft.files)
                draft.files.mkdir(mode=0o700)
        except BaseException:
            shutil.rmtree(draft.path, ignore_errors=True)
            raise
        if not settings.database_url:
            draft.catalog.rename(finished)
            for made, place in ((draft.files, folder.files), (draft.index, folder.index), (finished, folder.catalog)):
                made.rename(place)
        shutil.rmtree(draft.path)
    finally:
        folder.release()
    if settings.database_url or settings.index_url:
        Services(settings).close()  # Fills the index.
    return Restored(**vars(backup), cancelled_runs=cancelled, removed=removed)


def _keys_from(key_file: Path) -> list[str]:
    with key_file.open("rb") as file:
        keys = keys_in(file.read(_LONGEST_KEY_FILE).decode(errors="replace"))
    if not keys or any(len(key) < 32 or not key.isprintable() for key in keys):
        raise InvalidInput(f"{key_file} does not hold a key.", f"Name a copy of the installation's {KEY_FILE}.")
    return keys


def _take_keys(settings: Settings, draft: DataFolder, given: list[str], without_secrets: bool) -> list[str]:
    """Keeps the given keys, and any that a lost installation left in FILES_URL. Gives what had to be removed."""
    files = FileStore(draft.files, 0)
    add_keys(files, given)
    if settings.files_url:
        copy_keys(files_of(settings, draft), files)
    with closing(SqliteCatalog(draft.catalog)) as catalog:
        catalog.cipher = Cipher(keys_of(settings, files))
        with catalog.write() as tx:
            unreadable = tx.secrets.unreadable()
            if unreadable and not without_secrets:
                raise InvalidInput(
                    f"These are encrypted with a key that was not given: {', '.join(unreadable)}.",
                    f"Name the installation's files/{KEY_FILE} with --key-file, or set its CITEWELL_SECRET_KEY. "
                    "If it is lost, --without-secrets restores all but these.",
                    "wrong_secret_key",
                )
            tx.secrets.remove_unreadable()
    return unreadable


def _unpack(source: Path, draft: DataFolder) -> Backup:
    """No name in the archive is used as a path: a file is stored under the hash that its bytes have."""
    draft.path.mkdir(mode=0o700)
    try:
        with ZipFile(source) as archive:
            backup = _manifest(archive, source)
            with archive.open(CATALOG) as member, draft.catalog.open("wb") as copy:
                shutil.copyfileobj(member, copy)
                copy.flush()
                os.fsync(copy.fileno())
            with closing(SqliteCatalog(draft.catalog)) as catalog:
                catalog.migrate()
                with catalog.write() as tx:
                    wanted = tx.versions.files()
                    # The original may still be serving, and must not have its index written to.
                    tx.preferences.put(INSTALLATION, None)
            if _unpack_files(archive, wanted, draft) != backup.files:
                raise _damaged(source)
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error):
        raise _damaged(source) from None
    except Unavailable as error:
        if error.code == "newer_data_folder":
            raise _newer(source) from None
        if error.code == "bad_data_folder":
            raise _damaged(source) from None
        raise
    return backup


def _unpack_files(archive: ZipFile, wanted: set[str], draft: DataFolder) -> int:
    """Gives how many of those wanted it holds unaltered."""
    files = FileStore(draft.files, max(each.file_size for each in archive.infolist()))
    for name in {f"{FILES}/{sha256}" for sha256 in wanted}.intersection(archive.namelist()):
        with archive.open(name) as member, files.receive(member, name) as incoming:
            files.keep(incoming)
    return len(wanted.intersection(files.hashes()))


def _manifest(archive: ZipFile, source: Path) -> Backup:
    manifest = json.loads(archive.read(MANIFEST))
    if isinstance(manifest, dict) and isinstance(manifest["format"], int) and manifest["format"] > FORMAT:
        raise _newer(source)
    return load(Backup, manifest)


def _damaged(source: Path) -> UnreadableFile:
    return UnreadableFile(f"{source} is damaged, or is not a backup.", "Use a file that `citewell backup` made.")


def _newer(source: Path) -> InvalidInput:
    return InvalidInput(f"{source} was made by a newer Citewell.", "Upgrade Citewell.", "newer_backup")


def _prepare(settings: Settings) -> int:
    """Opening makes the index. Unfinished runs are cancelled: after the backup, they may have gone on to send."""
    with closing(Services(settings)) as services:
        services.runs.close()
        with services.stores.catalog.read() as tx:
            unfinished = [run_id for run_id, kind in tx.runs.unfinished() if kind not in _SAFE_TO_REPEAT]
        for run_id in unfinished:
            services.runs.stop(run_id)
    return len(unfinished)
