"""Making the documents match a folder, on disk or at any fsspec URL."""

import hashlib
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import IO, Any, cast

import fsspec

from citewell.access.names import checked_readers
from citewell.connectors.folders import PlannedFile, plan_folder
from citewell.connectors.uploader import BulkUploader, UploadTarget, sha256
from citewell.core.documents import Document, FileOutcome, Synced, UploadFields
from citewell.core.errors import InvalidInput, StateConflict, Unavailable
from citewell.core.principal import fold
from citewell.ingest.formats import MANIFEST, is_litter


@dataclass(frozen=True)
class SourceListing:
    """A source as it stood at one moment."""

    address: str
    collection: str | None
    """The one that was asked for."""
    files: list[PlannedFile]
    stamps: dict[str, object]
    """For each file, what changes when it does."""


def list_source(url: str, given: UploadFields) -> SourceListing:
    """Raises rather than leave out any part that cannot be listed, since its documents would be taken for deleted."""
    try:
        system, root = fsspec.core.url_to_fs(url, skip_instance_cache=True)
        if not system.isdir(root):
            raise FileNotFoundError("there is no such folder")
        found = _walk(system, root.rstrip("/"), "")
        manifest = system.cat_file(f"{root}/{MANIFEST}") if MANIFEST in found else b""
    except Exception as error:  # Each file system has errors of its own.
        raise Unavailable(
            f"The source cannot be read, so nothing was changed: {str(error).rstrip('.') or type(error).__name__}.",
            "Check its address, and that it is mounted or reachable.",
            "source_unreachable",
        ) from None

    def opener(path: str) -> IO[bytes]:
        return cast(IO[bytes], system.open(path, "rb"))

    name = posixpath.basename(root.rstrip("/")) or posixpath.basename(url.rstrip("/"))
    files = plan_folder(root.rstrip("/"), name, found, manifest, given, opener)
    stamps = {f"{root.rstrip('/')}/{path}": stamp for path, stamp in found.items()}
    return SourceListing(url.rstrip("/") if "://" in url else root, given.collection, files, stamps)


def sync(
    destination: UploadTarget,
    listing: SourceListing,
    *,
    force: bool = False,
    password: str | None = None,
    since: SourceListing | None = None,
) -> Synced:
    """Uploads what is new or changed and deletes what is gone. Files that are as they were in `since` are not read."""
    default = destination.default_collection()
    origin = _origin(listing.address, fold(listing.collection or default))
    known = {(document.collection, document.key): document for document in destination.documents()}

    def place(file: PlannedFile) -> tuple[str, str]:
        return fold(file.fields.collection or default), file.fields.key or ""

    wanted = set(map(place, listing.files))
    gone = [document for at, document in known.items() if document.origin == origin and at not in wanted]
    if gone and not listing.files and not force:
        raise StateConflict(
            f"The source is empty, so its documents ({len(gone)}) were kept.",
            "If they are really meant to go, sync again with --force.",
            "source_empty",
        )
    seen = {(file.path, repr(file.fields), since.stamps[file.path]) for file in since.files} if since else set()
    outcomes: list[FileOutcome] = []
    unchanged = 0
    for at, group in groupby(listing.files, place):
        listed, document = list(group), known.get(at)
        untouched = all((file.path, repr(file.fields), listing.stamps[file.path]) in seen for file in listed)
        versions = [replace(file, fields=replace(file.fields, origin=origin)) for file in listed]
        if untouched or (document and _is_current(document, versions)):
            unchanged += len(versions)
        elif document and document.origin not in (None, origin) and not force:
            outcomes += [FileOutcome(path=file.path, key=at[1], error=_taken(at[1]).problem()) for file in versions]
        else:
            outcomes += BulkUploader(destination, password).add(versions)
    for document in gone:
        destination.delete(document.id)
    return Synced(files=outcomes, removed=[document.key for document in gone], unchanged=unchanged)


def _origin(address: str, collection: str) -> str:
    """Marks the only documents that a sync removes. It is a hash, since an address can hold a password."""
    return hashlib.sha256(f"{address}\0{collection}".encode(errors="replace")).hexdigest()[:24]


def _walk(system: Any, root: str, folder: str) -> dict[str, object]:
    found: dict[str, object] = {}
    here = posixpath.join(root, folder).rstrip("/")
    for entry in system.ls(here or root, detail=True):
        name = posixpath.basename(entry["name"].rstrip("/"))
        path = posixpath.join(folder, name)
        if entry["name"].strip("/") == here.strip("/") or (is_litter(path) and path != MANIFEST):
            continue
        if entry.get("islink"):
            # A broken link is kept as a file, so that opening it reports the cause and its document stays.
            entry = system.info(entry["name"]) if system.exists(entry["name"]) else {"type": "file"}
        if entry["type"] == "file":
            found[path] = repr(
                [entry.get(fact) for fact in ("size", "mtime", "created", "ETag", "etag", "LastModified")]
            )
        elif entry["type"] == "directory" and not entry.get("islink"):
            found |= _walk(system, root, path)
    return found


def _is_current(document: Document, files: Sequence[PlannedFile]) -> bool:
    standing = [version for version in document.versions if version.status != "withdrawn"]
    if len(files) > 1 or not standing:
        return False
    fields, newest = files[0].fields, standing[-1]
    try:
        return (
            document.origin == fields.origin
            and newest.status == "ready"
            and (fields.readers is None or checked_readers(fields.readers) == document.readers)
            and fields.authority in (None, document.authority)
            and fields.effective_from in (None, newest.effective_from)
            and fields.effective_to in (None, newest.effective_to)
            and sha256(files[0]) == newest.sha256
        )
    except InvalidInput:
        return False  # Adding the file reports it.


def _taken(key: str) -> StateConflict:
    return StateConflict(
        f"The document {key} is synced from another folder.",
        "Give this folder its own --collection or, if the folder has moved, take its documents over with --force.",
        "other_source",
    )
