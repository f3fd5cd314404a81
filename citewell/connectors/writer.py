"""Storing one item: fetching it, finding or moving its document, and adding its versions.

Each part can be done again after a crash without making a second document or version.
"""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from citewell.connectors.base import Connector, Item, ItemVersion, SourceDown, cause_of
from citewell.connectors.folders import PlannedFile
from citewell.connectors.reconciler import Reconciler
from citewell.connectors.uploader import BulkUploader
from citewell.core.documents import DocumentEdit, FileOutcome, UploadFields
from citewell.core.errors import (
    DiskFull,
    Forbidden,
    InvalidInput,
    NotFound,
    Problem,
    StateConflict,
    Unavailable,
    unopened,
)
from citewell.core.principal import EVERYONE
from citewell.core.records import dump, unpack
from citewell.runs.step import Interrupted
from citewell.store.files import FileStore, too_large
from citewell.store.queries.connectors import ItemRow, SyncedDocument

_LASTING = ("file_too_large", "unsupported_file", "damaged_file", "empty_file")
"""What is wrong with a file itself. It is not fetched again until it changes."""


class _NotFetched(Unavailable):
    """The source did not give this item now. It is asked again at the next sync."""


@dataclass(frozen=True)
class _Download:
    path: Path
    sha256: str


@dataclass(kw_only=True)
class ItemWriter:
    """Serves one batch of items, and keeps what became of them."""

    reconciler: Reconciler
    source: Connector[Any]
    files: FileStore
    uploader: BulkUploader
    force: bool
    save: Callable[[ItemRow], None]
    counts: Counter[str] = field(default_factory=Counter)
    outcomes: list[FileOutcome] = field(default_factory=list)

    def store(self, row: ItemRow) -> Problem | None:
        """Gives an error that concerns only this item, which is also in its row."""
        item = unpack(Item, row.item)
        with ExitStack() as spares:
            work = _ItemWork(self, item, row, spares)
            try:
                error = work.store()
            except (InvalidInput, Forbidden, NotFound, StateConflict, _NotFetched) as raised:
                error = raised.problem()
                self.outcomes.append(FileOutcome(path=item.path, key=work.key, error=error))
        row = replace(work.row, pending=False)
        if error:
            tried = [version.stamp for version in item.versions] if error.code in _LASTING else []
            row = replace(row, error=dump(error), stamps=tried or (row.stamps if item.is_history else []))
        self.save(row)
        return error


class _ItemWork:
    def __init__(self, writer: ItemWriter, item: Item, row: ItemRow, spares: ExitStack) -> None:
        self.row = row
        self.collection, key = writer.reconciler.place(item)
        self.key = unicodedata.normalize("NFC", key.strip())
        self._writer, self._reconciler, self._item = writer, writer.reconciler, item
        self._connector, self._catalog = writer.reconciler.connector, writer.reconciler.catalog
        self._spares = spares
        self._downloads: dict[ItemVersion, _Download] = {}

    def store(self) -> Problem | None:
        before, counts = self._document(), self._writer.counts
        document = self._placed(before)
        is_moved = document is not None and (document.collection, document.key) != (self.collection, self.key)
        if document:
            self.row = replace(self.row, document_id=document.id)
        if document and is_moved:
            if self._connector.is_one_off and self.row.readers is None:
                # What it was given under its old path is forgotten, so any restriction may have been made by hand.
                self.row = replace(self.row, readers=[EVERYONE])
                self._writer.save(self.row)
            edit = DocumentEdit(key=self.key, collection=self.collection, origin=self._connector.origin)
            self._reconciler.library.change(self._reconciler.principal, document.id, edit)
        error, was = None, document.sha256 if document else None
        if self._reconciler.needs_content(self.row, self._item, document):
            error = self._add_versions(document, is_moved)
        if stored := self._document():
            self._link(stored)
        if not error:
            self.row = self._reconciler.with_readers_noted(self.row, self._item)
            is_updated = stored and stored.sha256 != was
            counts["added" if not document else "updated" if is_updated else "moved" if is_moved else "unchanged"] += 1
        return error

    def _document(self) -> SyncedDocument | None:
        with self._catalog.read() as tx:
            return tx.connector_items.document(self.row.document_id) if self.row.document_id else None

    def _link(self, document: SyncedDocument) -> None:
        if document.source_url != self._item.url:
            with self._catalog.write() as tx:
                tx.connector_items.link(document.id, self._item.url)

    def _placed(self, own: SyncedDocument | None) -> SyncedDocument | None:
        """Settles the key, and gives the item's document. That may be one which it takes over."""
        # Some sources allow two files of one name in a folder, and someone may have uploaded one under this key.
        for key in (self.key, f"{self.key} ({self.row.id[:6]})"):
            self.key = key
            with self._catalog.read() as tx:
                found = tx.documents.keyed(self._connector.tenant, self.collection, self.key)
                holder = tx.connector_items.document(found.id) if found else None
                is_orphan = (
                    holder and holder.origin == self._connector.origin and tx.connector_items.is_orphan(holder.id)
                )
            if holder is None or (own and holder.id == own.id):
                return own or self._moved_here()
            if self._connector.is_one_off and not is_orphan:
                return self._taken_over(holder)
            if is_orphan:
                # With its bytes, it is this item's own from before a crash. Another file's versions are not for it.
                if not own and self._reconciler.owns(holder) and holder.sha256 == self._download(-1).sha256:
                    return holder
                self._reconciler.remove([holder.id])
                self._writer.counts["removed"] += 1
                return own
        raise StateConflict(f"Another document has the key {self.key}.", "Rename one of them.", "key_taken")

    def _taken_over(self, holder: SyncedDocument) -> SyncedDocument:
        if holder.origin not in (None, self._connector.origin) and not self._writer.force:
            raise StateConflict(
                f"The document {self.key} is synced from another folder.",
                "Give this folder its own --collection or, if it has moved, take its documents over with --force.",
                "other_source",
            )
        self.row = replace(self.row, stamps=[])
        return holder

    def _moved_here(self) -> SyncedDocument | None:
        """Where a file's id is its path, only its bytes show that it is one which has vanished elsewhere."""
        if self._reconciler.has_stable_ids:
            return None
        sha256 = self._download(-1).sha256
        with self._catalog.read() as tx:
            return next(filter(self._reconciler.owns, tx.connector_items.orphans(self._connector, 1, sha256)), None)

    def _add_versions(self, document: SyncedDocument | None, is_moved: bool) -> Problem | None:
        item, versions = self._item, self._item.versions
        outcomes: list[FileOutcome] = []
        if item.is_history:
            for version in self._unstored(document):
                if version.stamp != versions[-1].stamp and not self._past_digest(version):
                    continue
                outcomes = self._upload([version])
                self.row = replace(self.row, stamps=[version.stamp])
                self._writer.save(self.row)
        elif is_moved or not (document and len(versions) == 1 and self._is_stored(document)):
            outcomes = self._upload(versions)
        error = next((each.error for each in outcomes if each.error), None)
        stored = self._document()
        stamps = [version.stamp for version in versions]
        self.row = replace(self.row, stamps=stamps, sha256=stored.sha256 if stored else None, error=None)
        return error

    def _is_stored(self, document: SyncedDocument) -> bool:
        is_sound = document.origin == self._connector.origin and document.status != "failed"
        return (
            is_sound
            and document.sha256 == self._download(-1).sha256
            and self._reconciler.agrees(self.row, self._item, document)
        )

    def _unstored(self, document: SyncedDocument | None) -> Sequence[ItemVersion]:
        """The end of a history. It may begin with the document's newest version, which is not added twice."""
        versions = self._item.versions
        if document is None:
            return versions
        places = range(len(versions) - 1, -1, -1)
        done = next((at for at in places if versions[at].stamp in self.row.stamps), None)
        if done is not None and done + 1 < len(versions):
            return versions[done + 1 :]
        same = next((at for at in places if self._past_digest(versions[at]) == document.sha256), None)
        # If the history was rewritten, its dates could put the present content out of force.
        return versions[same:] if same is not None else [replace(versions[-1], effective_from=None)]

    def _past_digest(self, version: ItemVersion) -> str | None:
        """None for a version that is refused, as for its size. It must not hold up those after it."""
        try:
            return self._download(version).sha256
        except InvalidInput:
            return None

    def _upload(self, versions: Sequence[ItemVersion]) -> list[FileOutcome]:
        outcomes = list(self._writer.uploader.add([self._planned(version) for version in versions]))
        self._writer.outcomes += outcomes
        for upload in (each.upload for each in outcomes if each.upload):
            self.row = replace(self.row, document_id=upload.document_id)
        return outcomes

    def _planned(self, version: ItemVersion) -> PlannedFile:
        item, path = self._item, self._download(version).path
        days = {"effective_from": version.effective_from, "effective_to": version.effective_to}
        own_dates: dict[str, date] = {} if item.is_history else {name: day for name, day in days.items() if day}
        fields = UploadFields(
            key=self.key,
            collection=self.collection,
            readers=self._reconciler.readers_to_give(self.row, item, self._document()),
            effective_from=version.effective_from,
            effective_to=version.effective_to,
            authority=item.authority,
            origin=self._connector.origin,
            keep_dates=True,
        )
        name = item.filename(version).replace("/", "-").replace("\\", "-")
        return PlannedFile(
            f"{item.path.rpartition('/')[0]}/{name}".lstrip("/"), lambda: path.open("rb"), fields, own_dates
        )

    def _download(self, which: ItemVersion | int) -> _Download:
        version = self._item.versions[which] if isinstance(which, int) else which
        if version not in self._downloads:
            path = self._spares.enter_context(self._writer.files.spare_path())
            try:
                self._downloads[version] = _Download(path, self._fetch(version, path))
            except (SourceDown, Interrupted, InvalidInput, Forbidden, NotFound):
                raise
            except Exception as error:  # Each client has errors of its own.
                if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
                    raise unopened(self._item.path, error) from None
                said = f"{self._item.path} could not be fetched: {cause_of(error)}."
                raise DiskFull.of(error) or _NotFetched(said, "The next sync tries again.", "not_fetched") from None
        return self._downloads[version]

    def _fetch(self, version: ItemVersion, path: Path) -> str:
        digest, most = hashlib.sha256(), self._writer.files.max_bytes
        if (version.size or 0) > most:
            raise too_large(self._item.path, most)
        self._writer.counts["fetched"] += 1
        with path.open("wb") as copy:
            for piece in self._writer.source.fetch(self._item, version):
                self._writer.source.context.check()
                digest.update(piece)
                copy.write(piece)
                if copy.tell() > most:
                    raise too_large(self._item.path, most)
        return digest.hexdigest()
