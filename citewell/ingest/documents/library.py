"""Stored documents: listing them, sharing them, correcting their dates and deleting them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from citewell.access.names import checked_readers
from citewell.access.policy import changeable_document, may_change, readable_document
from citewell.core.blocks import ParseWarning
from citewell.core.dates import to_date
from citewell.core.documents import Document, DocumentQuery, Upload, UploadFields, Version
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import Problem, StateConflict
from citewell.core.keys import Key
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.core.records import dump, load
from citewell.core.reports import Dependents
from citewell.core.runs import Progress
from citewell.ingest.documents.audit import audit, audit_changes, audit_dates
from citewell.ingest.documents.contents import standing_version
from citewell.ingest.documents.uploads import check_authority, check_dates, in_force_today, queue_build, with_fields
from citewell.ingest.indexing.compaction import Erasure, await_compaction
from citewell.ingest.indexing.publisher import Publisher, finished_later
from citewell.ingest.pipeline.state import deleted_meanwhile
from citewell.runs.service import Runs
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.documents import DocumentRow
from citewell.store.queries.versions import VersionRow


class Library:
    def __init__(self, catalog: Catalog, publisher: Publisher, runs: Runs) -> None:
        self._catalog = catalog
        self._publisher = publisher
        self._runs = runs

    def get(self, principal: Principal, document_id: str) -> Document:
        with self._catalog.read() as tx:
            return _document(tx, principal, readable_document(tx, principal, document_id))

    def listed(
        self, principal: Principal, listing: DocumentQuery, *, after: str = "", skip: int = 0, limit: int
    ) -> list[Document]:
        """Readable documents, from the one after the id `after`, or past the first `skip`."""
        with self._catalog.read() as tx:
            rows = tx.documents.listed(scope_of(principal), listing, after=after, skip=skip, limit=limit)
            return [_document(tx, principal, row) for row in rows]

    def count(self, principal: Principal, listing: DocumentQuery) -> int:
        with self._catalog.read() as tx:
            return tx.documents.count(scope_of(principal), listing)

    def change(
        self,
        principal: Principal,
        document_id: str,
        *,
        readers: Sequence[str] | None = None,
        authority: int | None = None,
        expected: Expected | None = None,
    ) -> Document:
        self._changeable(principal, document_id)
        check_authority(principal, authority)
        fields = UploadFields(readers=None if readers is None else checked_readers(readers), authority=authority)
        with self._publisher.changing(document_id, readers=fields.readers or ()), self._catalog.write() as tx:
            before = changeable_document(tx, principal, document_id)
            require_unchanged(expected, vars(before))
            tx.documents.save(document := with_fields(before, fields))
            audit_changes(tx, principal, before, document)
            return _document(tx, principal, document)

    def set_dates(
        self,
        principal: Principal,
        document_id: str,
        number: int,
        given: Mapping[str, date | str | None],
        *,
        confirm: bool = False,
        expected: Mapping[str, date | str | None] | None = None,
    ) -> Version:
        """Corrects `effective_from` or `effective_to`. None clears a date, and one left out stays.

        Clearing the start needs `confirm` if it changes which version is in force today.
        """
        dates, seen = ({name: to_date(day, name) for name, day in each.items()} for each in (given, expected or {}))
        self._changeable(principal, document_id)
        with self._publisher.changing(document_id, dates=True), self._catalog.write() as tx:
            document = changeable_document(tx, principal, document_id)
            version = standing_version(tx, document_id, number)
            require_unchanged(seen, vars(version))
            if "effective_from" in dates:
                start = dates["effective_from"]
                version = replace(version, effective_from=start, date_stated=start is not None)
            version = replace(version, effective_to=dates.get("effective_to", version.effective_to))
            check_dates(version)
            if "effective_from" in dates and version.effective_from is None and not confirm:
                _require_same_in_force(tx.versions.of(document_id), version)
            tx.versions.save(version)
            audit_dates(tx, principal, document, version)
            return _version(tx, version)

    def dependents(self, principal: Principal, document_id: str, number: int | None = None) -> Dependents:
        """What would be erased if the document were deleted, or that version withdrawn."""
        with self._catalog.read() as tx:
            changeable_document(tx, principal, document_id)
            if number is not None:
                standing_version(tx, document_id, number)
            return tx.reports.dependents(principal, [document_id], number)

    def withdraw(self, principal: Principal, document_id: str, number: int) -> Version:
        """Removes a version's content, as if it had never been in force. Its number is not used again."""
        self._changeable(principal, document_id)
        with self._publisher.changing(document_id, dates=True), self._catalog.write() as tx:
            document = changeable_document(tx, principal, document_id)
            version = replace(standing_version(tx, document_id, number), status="withdrawn", error=None)
            tx.builds.discard(version.id)
            tx.versions.save(version)
            _erase(tx, document, version)
            audit(tx, principal, document, "withdrawn", f"version {number}")
            withdrawn = _version(tx, version)
        self._after_removing([version])
        return withdrawn

    def delete(self, principal: Principal, document_id: str) -> Document:
        """Removes the document with all its versions, and gives it as it was."""
        self._changeable(principal, document_id)
        with self._publisher.changing(document_id), self._catalog.write() as tx:
            document = changeable_document(tx, principal, document_id)
            deleted = _document(tx, principal, document)
            versions = tx.versions.of(document_id)
            tx.documents.delete(document_id)
            for version in versions:
                _erase(tx, document, version)
            tx.erasing.forget_failures(document_id, dump(deleted_meanwhile().problem()))
            audit(tx, principal, document, "deleted")
        self._after_removing(versions)
        return deleted

    def retry(self, principal: Principal, document_id: str, number: int, by: Key | None = None) -> Upload:
        """Builds a failed or cancelled version again. For any other, gives the run that it has."""
        with self._catalog.write() as tx:
            changeable_document(tx, principal, document_id)
            version = standing_version(tx, document_id, number)
            if version.status in ("failed", "cancelled"):
                version = queue_build(tx, principal, version)
                tx.versions.save(version)
                if by:
                    tx.keys.note_upload(by, version.run_id, started=True)
        return Upload(document_id=document_id, version=number, run_id=version.run_id)

    def _after_removing(self, versions: Sequence[VersionRow]) -> None:
        """A run that is not stopped here fails at its next step, and a file's mark has a sweep remove it."""
        with finished_later():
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


def _require_same_in_force(versions: Sequence[VersionRow], undated: VersionRow) -> None:
    """No start means "since always", where whoever clears it may mean "not known yet"."""
    with_its_start = replace(undated, effective_from=versions[undated.number - 1].effective_from)
    before, after = in_force_today(versions, with_its_start), in_force_today(versions, undated)
    if before != after:
        at_once = after == undated.number
        outcome = "it is in force at once" if at_once else "it is no longer the one in force today"
        raise StateConflict(
            f"Without a start date, version {undated.number} counts from the beginning, so {outcome}.",
            "Give it another date or, if that is what you want, repeat this with `confirm`.",
            "in_force_at_once" if at_once else "out_of_force_at_once",
        )


def _erase(tx: Transaction, document: DocumentRow, version: VersionRow) -> None:
    tx.runs.erase_derived(version.document_id, version.number)
    files = tuple({version.sha256, version.working_sha256})
    await_compaction(tx, Erasure(tenant=document.tenant, subject=document.id, version=version.number, files=files))
    for sha256 in files:
        tx.marks.add("file", sha256)


def _document(tx: Transaction, principal: Principal, row: DocumentRow) -> Document:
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
        origin=row.origin,
        versions=[_version(tx, version) for version in versions],
        may_change=may_change(principal, row),
    )


def _version(tx: Transaction, row: VersionRow) -> Version:
    build, (uploaded, window) = tx.builds.live(row.id), tx.versions.times(row.id)
    run = tx.runs.get(row.run_id) if row.status in ("processing", "searchable") else None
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
        uploaded_at=uploaded,
        in_force=window is not None and window.start <= date.today() < window.end,
        in_force_until=window.end if window and window.end != date.max else None,
        progress=load(Progress, run.progress) if run and run.progress else None,
    )
