"""Stored documents: reading them, sharing them, correcting their dates and deleting them."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

from citewell.access.names import checked_readers
from citewell.access.policy import changeable_document, readable_document
from citewell.core.blocks import Block, ParseWarning
from citewell.core.dates import to_date
from citewell.core.documents import Document, Upload, UploadFields, Version
from citewell.core.errors import NotFound, Problem, StateConflict
from citewell.core.principal import Principal, fold
from citewell.core.query import scope_of
from citewell.core.records import load
from citewell.ingest import jobs
from citewell.ingest.formats import FORMATS, naming
from citewell.ingest.publishing import Publisher
from citewell.ingest.uploads import check_authority, check_dates, queue_build, with_fields
from citewell.ingest.workers import Workers
from citewell.runs.service import Runs
from citewell.store.builds import BuildRow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.documents import DocumentRow
from citewell.store.files import FileStore
from citewell.store.versions import VersionRow

_PICTURES_AT_ONCE = 2


@dataclass(frozen=True)
class Original:
    path: Path
    filename: str
    media_type: str


class Library:
    def __init__(self, catalog: Catalog, files: FileStore, workers: Workers, publisher: Publisher, runs: Runs) -> None:
        self._catalog = catalog
        self._files = files
        self._workers = workers
        self._publisher = publisher
        self._runs = runs
        self._drawing = threading.Semaphore(_PICTURES_AT_ONCE)

    def get(self, principal: Principal, document_id: str) -> Document:
        with self._catalog.read() as tx:
            return _document(tx, readable_document(tx, principal, document_id))

    def listed(
        self,
        principal: Principal,
        *,
        collection: str | None = None,
        key: str | None = None,
        after: str = "",
        limit: int,
    ) -> list[Document]:
        """Readable documents in the order of their ids, from the one after `after`."""
        scope = replace(scope_of(principal), collection=fold(collection) if collection else None)
        with self._catalog.read() as tx:
            return [_document(tx, row) for row in tx.documents.listed(scope, key=key, after=after, limit=limit)]

    def blocks(
        self, principal: Principal, document_id: str, number: int, first: int = 0, limit: int | None = None
    ) -> list[Block]:
        with self._catalog.read() as tx:
            readable_document(tx, principal, document_id)
            return list(tx.builds.blocks(_live_build(tx, _standing(tx, document_id, number)).id, first, limit))

    def original(self, principal: Principal, document_id: str, number: int) -> Original:
        version = self._readable(principal, document_id, number)
        return Original(self._files.path(version.sha256), version.filename, FORMATS[version.format].media_type)

    def picture(self, principal: Principal, document_id: str, number: int, page: int, scale: float) -> bytes:
        """A page as displayed, as PNG."""
        version = self._readable(principal, document_id, number)
        kind = FORMATS[version.format]
        if not kind.paged:
            raise NotFound("This file's format has no pages.", "Read its blocks instead.", "no_pages")
        with self._drawing, naming(version.filename):
            return self._workers.run(partial(jobs.render, kind, self._files.path(version.working_sha256), page, scale))

    def change(
        self,
        principal: Principal,
        document_id: str,
        *,
        readers: Sequence[str] | None = None,
        authority: int | None = None,
    ) -> Document:
        self._changeable(principal, document_id)
        check_authority(principal, authority)
        fields = UploadFields(readers=None if readers is None else checked_readers(readers), authority=authority)
        with self._publisher.changing(document_id, readers=fields.readers or ()), self._catalog.write() as tx:
            document = with_fields(changeable_document(tx, principal, document_id), fields)
            tx.documents.save(document)
            return _document(tx, document)

    def set_dates(
        self, principal: Principal, document_id: str, number: int, given: Mapping[str, date | str | None]
    ) -> Version:
        """Corrects `effective_from` or `effective_to`. None clears a date, and one left out stays."""
        dates = {name: to_date(day, name) for name, day in given.items()}
        self._changeable(principal, document_id)
        with self._publisher.changing(document_id, dates=True), self._catalog.write() as tx:
            changeable_document(tx, principal, document_id)
            version = _standing(tx, document_id, number)
            if "effective_from" in dates:
                start = dates["effective_from"]
                version = replace(version, effective_from=start, date_stated=start is not None)
            version = replace(version, effective_to=dates.get("effective_to", version.effective_to))
            check_dates(version)
            tx.versions.save(version)
            return _version(tx, version)

    def withdraw(self, principal: Principal, document_id: str, number: int) -> Version:
        """Removes a version's content, as if it had never been in force. Its number is not used again."""
        self._changeable(principal, document_id)
        with self._publisher.changing(document_id, dates=True), self._catalog.write() as tx:
            changeable_document(tx, principal, document_id)
            version = replace(_standing(tx, document_id, number), status="withdrawn", error=None)
            tx.builds.discard(version.id)
            tx.versions.save(version)
            _erase(tx, version)
            withdrawn = _version(tx, version)
        self._after_removing([version])
        return withdrawn

    def delete(self, principal: Principal, document_id: str) -> Document:
        """Removes the document with all its versions, and gives it as it was."""
        self._changeable(principal, document_id)
        with self._publisher.changing(document_id), self._catalog.write() as tx:
            deleted = _document(tx, changeable_document(tx, principal, document_id))
            versions = tx.versions.of(document_id)
            tx.documents.delete(document_id)
            for version in versions:
                _erase(tx, version)
        self._after_removing(versions)
        return deleted

    def retry(self, principal: Principal, document_id: str, number: int) -> Upload:
        """Builds a failed or cancelled version again. For any other, gives the run that it has."""
        with self._catalog.write() as tx:
            changeable_document(tx, principal, document_id)
            version = _standing(tx, document_id, number)
            if version.status in ("failed", "cancelled"):
                version = queue_build(tx, principal, version)
                tx.versions.save(version)
        return Upload(document_id=document_id, version=number, run_id=version.run_id)

    def _after_removing(self, versions: Sequence[VersionRow]) -> None:
        for version in versions:
            with self._catalog.read() as tx:
                run = tx.runs.get(version.run_id)
            if run and run.status in ("queued", "running"):
                self._runs.stop(run.id)
        self._publisher.remove_unused_files()

    def _changeable(self, principal: Principal, document_id: str) -> None:
        """Checked before the index is widened, and again in the transaction."""
        with self._catalog.read() as tx:
            changeable_document(tx, principal, document_id)

    def _readable(self, principal: Principal, document_id: str, number: int) -> VersionRow:
        with self._catalog.read() as tx:
            readable_document(tx, principal, document_id)
            return _standing(tx, document_id, number)


def _erase(tx: Transaction, version: VersionRow) -> None:
    tx.runs.erase_derived(version.document_id, version.number)
    tx.marks.add("erase", version.document_id)
    for sha256 in {version.sha256, version.working_sha256}:
        tx.marks.add("file", sha256)


def _standing(tx: Transaction, document_id: str, number: int) -> VersionRow:
    version = tx.versions.get(document_id, number) if 0 < number < 2**31 else None
    if version is None:
        raise NotFound("The document has no such version.", "It may have been withdrawn; see the document's versions.")
    return version


def _live_build(tx: Transaction, version: VersionRow) -> BuildRow:
    build = tx.builds.live(version.id)
    if build is None:
        raise StateConflict(
            f"This version has not been read: its status is {version.status}.",
            "Follow its run, and upload it again if that failed.",
            "not_built",
            version.run_id,
        )
    return build


def _document(tx: Transaction, row: DocumentRow) -> Document:
    versions = tx.versions.of(row.id)
    newest = next(filter(None, (tx.builds.live(version.id) for version in reversed(versions))), None)
    return Document(
        id=row.id,
        key=row.key,
        title=newest.title if newest else row.key,
        collection=row.collection,
        owner=row.owner,
        readers=row.readers,
        authority=row.authority,
        versions=[_version(tx, version) for version in versions],
    )


def _version(tx: Transaction, row: VersionRow) -> Version:
    build = tx.builds.live(row.id)
    return Version(
        version=row.number,
        status=row.status,
        filename=row.filename,
        sha256=row.sha256,
        size=row.size,
        pages=build.pages if build else None,
        effective_from=row.effective_from,
        effective_to=row.effective_to,
        warnings=[load(ParseWarning, warning) for warning in build.warnings] if build else [],
        error=load(Problem, row.error) if row.error else None,
        run_id=row.run_id,
    )
