"""Making a data folder from a backup."""

import json
import os
import shutil
import zlib
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from citewell.core.errors import InvalidInput, StateConflict, Unavailable, UnreadableFile
from citewell.core.records import load
from citewell.core.settings import Settings
from citewell.ingest.upkeep import CompactWorkflow, ReindexWorkflow
from citewell.ingest.workflow import IngestWorkflow
from citewell.operating.backups import CATALOG, FILES, FORMAT, MANIFEST, Backup
from citewell.parts import Parts
from citewell.store.catalog import Catalog
from citewell.store.files import FileStore
from citewell.store.folder import DataFolder

_SAFE_TO_REPEAT = (IngestWorkflow.kind, ReindexWorkflow.kind, CompactWorkflow.kind)
_DRAFT = "restoring"


@dataclass(frozen=True, kw_only=True)
class Restored(Backup):
    cancelled_runs: int


def restore(settings: Settings, source: Path) -> Restored:
    """Into a folder that has no catalog. It gets one last, so a restore that is cut short can be started again."""
    folder = DataFolder(settings.home)
    draft = DataFolder(folder.path / _DRAFT)
    folder.acquire()
    try:
        if folder.catalog.exists():
            raise StateConflict(
                f"{folder.path} holds data already.", "Move it away, or set CITEWELL_HOME to a new folder."
            )
        if taken := [path for path in (folder.files, folder.index) if path.exists() and not draft.path.exists()]:
            raise StateConflict(f"{taken[0]} is in the way.", "Move it away, or set CITEWELL_HOME to a new folder.")
        for left in (folder.files, folder.index, draft.path):
            shutil.rmtree(left, ignore_errors=True)
        try:
            backup = _unpack(source, draft)
            cancelled = _prepare(settings.model_copy(update={"home": draft.path}))
        except Exception:
            shutil.rmtree(draft.path, ignore_errors=True)
            raise
        for made, place in ((draft.files, folder.files), (draft.index, folder.index), (draft.catalog, folder.catalog)):
            made.rename(place)
        shutil.rmtree(draft.path)
    finally:
        folder.release()
    return Restored(**vars(backup), cancelled_runs=cancelled)


def _unpack(source: Path, draft: DataFolder) -> Backup:
    """No name in the archive is used as a path: a file is stored under the hash that its bytes have."""
    draft.path.mkdir()
    try:
        with ZipFile(source) as archive:
            backup = _manifest(archive, source)
            with archive.open(CATALOG) as member, draft.catalog.open("wb") as copy:
                shutil.copyfileobj(member, copy)
                copy.flush()
                os.fsync(copy.fileno())
            with closing(Catalog(draft.catalog)) as catalog:
                catalog.migrate()
                with catalog.read() as tx:
                    wanted = tx.versions.files()
            files = FileStore(draft.files, max(each.file_size for each in archive.infolist()))
            for sha256 in wanted - set(backup.missing):
                with archive.open(f"{FILES}/{sha256}") as member, files.receive(member, sha256) as incoming:
                    files.keep(incoming)
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error):
        raise _damaged(source) from None
    except Unavailable as error:
        raise {"newer_data_folder": _newer(source), "bad_data_folder": _damaged(source)}.get(
            error.code, error
        ) from None
    return replace(backup, missing=sorted(wanted - set(files.hashes())))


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
    with closing(Parts(settings)) as parts:
        parts.runs.close()
        with parts.catalog.read() as tx:
            unfinished = [run_id for run_id, kind in tx.runs.unfinished() if kind not in _SAFE_TO_REPEAT]
        for run_id in unfinished:
            parts.runs.stop(run_id)
    return len(unfinished)
