"""Downloading and caching models. Once a model is cached, nothing needs the network."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from citewell.core.errors import Unavailable
from citewell.core.log import log
from citewell.core.records import unpack
from citewell.core.settings import OFF, Settings
from citewell.models.files import MANIFEST, Manifest, ModelFiles, Task

_EXPORT_VERSION = 1
_FOLDER_EMBEDDER_VERSION = 2
"""Those of version 1 lack their prefixes if the folder's name did not tell them."""

TASKS: dict[str, Task] = {
    "multilingual_check_model": "entail",
    "check_model": "entail",
    "multilingual_rerank_model": "rerank",
    "multilingual_embedding_model": "embed",
    "reader_model": "read",
    "embedding_model": "embed",
    "rerank_model": "rerank",
}
"""By setting, the slowest to export first."""
_AT_ONCE = 2


def exported(name: str, task: Task, cache: Path, setting: str) -> ModelFiles:
    """The model's files, after downloading and exporting it if this is its first use."""
    source, folder = _place(name, task, cache)
    if not folder.exists():
        with writing(folder):
            if not folder.exists():
                _export(source, task, folder, setting)
    return ModelFiles(source, task, folder, unpack(Manifest, (folder / MANIFEST).read_bytes()))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """One process at a time may make this entry of the cache."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            yield
    except OSError as error:
        raise Unavailable(
            f"A model is missing from the cache, and cannot be saved there: {error.strerror}.",
            "Run `citewell models pull` where CITEWELL_MODEL_CACHE can be written to.",
            "model_unavailable",
        ) from error


def _cached(name: str, task: Task, cache: Path) -> ModelFiles | None:
    return exported(name, task, cache, "") if _place(name, task, cache)[1].exists() else None


def _place(name: str, task: Task, cache: Path) -> tuple[str, Path]:
    """Where the model comes from, and the folder of its export."""
    local = Path(name).expanduser()
    source = str(local.resolve()) if local.is_dir() else name
    stamps = sorted((str(file), file.stat().st_mtime_ns) for file in local.rglob("*")) if local.is_dir() else []
    version = _FOLDER_EMBEDDER_VERSION if stamps and task == "embed" else _EXPORT_VERSION
    digest = hashlib.sha256(repr((source, task, stamps, version)).encode()).hexdigest()[:12]
    return source, cache / f"{re.sub(r'[^A-Za-z0-9.-]+', '_', local.name)[:80]}-{digest}"


def _export(name: str, task: Task, folder: Path, setting: str) -> None:
    log.info("Preparing a model for its first use", model=name)
    draft = Path(f"{folder}.part")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    command = [sys.executable, "-P", "-m", "citewell.models.exporter", name, task, str(draft)]
    # An export copies the weights many times, and with small pages a third of its time goes to page faults.
    variables = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL, env=variables
    )
    if done.returncode != 0:
        shutil.rmtree(draft)
        log.debug("The export failed", model=name, output=done.stderr[-4000:])
        cause = done.stdout.strip().rpartition("\n")[2][:300] or f"the export ended with status {done.returncode}"
        raise Unavailable(
            f"The model {name!r} could not be loaded: {cause.rstrip('.')}.",
            f"Set CITEWELL_{setting.upper()} to a model's hub name or folder. Its first use needs the network.",
            "model_unavailable",
        )
    draft.rename(folder)


def files_of(settings: Settings, setting: str) -> ModelFiles | None:
    """None for a model that is switched off, or on a server."""
    name = _named(settings).get(setting)
    files = None if name is None else exported(name, TASKS[setting], settings.model_cache, setting)
    return _with_stated_prefixes(files, settings) if files and setting == "embedding_model" else files


def _with_stated_prefixes(files: ModelFiles, settings: Settings) -> ModelFiles:
    own = files.manifest
    query = own.query_prefix if settings.embedding_query_prefix is None else settings.embedding_query_prefix
    passage = own.passage_prefix if settings.embedding_passage_prefix is None else settings.embedding_passage_prefix
    if (query, passage) == (own.query_prefix, own.passage_prefix):
        return files
    fingerprint = hashlib.sha256(repr((own.fingerprint, query, passage)).encode()).hexdigest()[:16]
    return replace(files, manifest=replace(own, fingerprint=fingerprint, query_prefix=query, passage_prefix=passage))


def pull(settings: Settings) -> dict[str, ModelFiles]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        pulls = {setting: pool.submit(files_of, settings, setting) for setting in TASKS}
    return {setting: files for setting, future in pulls.items() if (files := future.result())}


def in_cache(settings: Settings) -> dict[str, ModelFiles | None]:
    """By setting, without those that are switched off."""
    return {at: _cached(name, TASKS[at], settings.model_cache) for at, name in _named(settings).items()}


def _named(settings: Settings) -> dict[str, str]:
    unused = set[str]()
    if settings.embedding_url or settings.embedding_model.lower() == OFF:
        unused |= {"embedding_model", "multilingual_embedding_model"}
    if settings.rerank_url:
        unused |= {"rerank_model", "multilingual_rerank_model"}
    return {at: name for at in TASKS if at not in unused and (name := getattr(settings, at)).lower() != OFF}
