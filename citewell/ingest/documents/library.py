"""Stored documents: listing, renaming, moving and sharing them, correcting their dates and deleting them."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

from citewell.access.policy import changeable_document, readable_document, require_changeable
from citewell.core.dates import to_date
from citewell.core.documents import Dependents, Document, DocumentEdit, DocumentQuery, Folder, Upload, Version
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import Forbidden, InvalidInput, NotFound, Problem, StateConflict
from citewell.core.keys import Key
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.core.records import dump
from citewell.ingest.documents.audit import audit, audit_changes, audit_dates
from citewell.ingest.documents.contents import standing_version
from citewell.ingest.documents.edits import checked_edit, edited, new_readers
from citewell.ingest.documents.summaries import summaries, summary, version_summary
from citewell.ingest.documents.uploads import STOPPED, check_dates, in_force_today, queue_build
from citewell.ingest.indexing.compaction import Erasure, await_compaction
from citewell.ingest.indexing.publisher import Publisher, finished_later, in_batches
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
        """For one that was merged, gives the document that has its versions now."""
        with self._catalog.read() as tx:
            present = next((each.id for each in tx.versions.merged([document_id]).values()), document_id)
            return summary(tx, principal, readable_document(tx, principal, present))

    def listed(
        self, principal: Principal, listing: DocumentQuery, *, after: str = "", skip: int = 0, limit: int
    ) -> list[Document]:
        """Readable documents, from the one after the id `after`, or past the first `skip`."""
        with self._catalog.read() as tx:
            rows = tx.documents.listed(principal, listing, after=after, skip=skip, limit=limit)
            return summaries(tx, principal, rows)

    def count(self, principal: Principal, listing: DocumentQuery) -> int:
        with self._catalog.read() as tx:
            return tx.documents.count(principal, listing)

    def folders(self, principal: Principal, listing: DocumentQuery) -> list[Folder]:
        """The folders directly in the listing's own, each with the number of documents that match in it."""
        parent = unicodedata.normalize("NFC", listing.folder.rstrip("/"))
        start = len(parent) + 1 if parent else 0
        with self._catalog.read() as tx:
            keys = tx.documents.listed_keys(principal, listing)
            counts = Counter(key[:end] for key in keys if (end := key.find("/", start + 1)) > 0)
        return [Folder(path, counts[path]) for path in sorted(counts, key=str.casefold)]

    def change(
        self, principal: Principal, document_id: str, edit: DocumentEdit, expected: Expected | None = None
    ) -> Document:
        """Renames, moves, hands over or shares it. Its id stays, and so do its versions and what cites them."""
        self._changeable(principal, document_id)
        edit = checked_edit(principal, edit)
        with self._publisher.changing(document_id, readers=new_readers(edit)), self._catalog.write() as tx:
            before = changeable_document(tx, principal, document_id)
            require_unchanged(expected, vars(before) | {"title": before.title or ""})
            return summary(tx, principal, _save(tx, principal, before, edit))

    def change_many(self, principal: Principal, edits: Mapping[str, DocumentEdit]) -> dict[str, Problem]:
        """Gives each document its own edit, with one flush of the index a batch. Returns the refusals, by id."""
        checked = {document_id: checked_edit(principal, edit) for document_id, edit in edits.items()}
        gains = {document_id: new_readers(edit) for document_id, edit in checked.items()}
        return self._each(principal, gains, lambda tx, row: _save(tx, principal, row, checked[row.id]))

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
            return version_summary(tx, _set_dates(tx, principal, document, version, dates, confirm=confirm))

    def date_many(
        self, principal: Principal, document_ids: Iterable[str], dates: Mapping[Any, date | None]
    ) -> dict[str, Problem]:
        """Like `set_dates` for each one's newest version, with one flush of the index a batch."""

        def date_newest(tx: Transaction, document: DocumentRow) -> None:
            usable = [each for each in tx.versions.of(document.id) if each.status not in (*STOPPED, "withdrawn")]
            if not usable:
                raise StateConflict("It has no version that could be in force.", "Add a version to it.", "not_built")
            _set_dates(tx, principal, document, usable[-1], dates, confirm=False)

        return self._each(principal, dict.fromkeys(document_ids, ()), date_newest, dates=True)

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
            withdrawn = version_summary(tx, version)
        self._after_removing([version])
        return withdrawn

    def delete(self, principal: Principal, document_id: str) -> Document:
        """Removes the document with all its versions, and gives it as it was."""
        self._changeable(principal, document_id)
        with self._publisher.changing(document_id), self._catalog.write() as tx:
            document = changeable_document(tx, principal, document_id)
            deleted = summary(tx, principal, document)
            versions = _delete(tx, principal, document)
        self._after_removing(versions)
        return deleted

    def delete_many(self, principal: Principal, document_ids: Iterable[str]) -> dict[str, Problem]:
        """Like `delete`, with one flush of the index a batch. Returns the refusals, by id."""
        removed: list[VersionRow] = []
        refused = self._each(
            principal, dict.fromkeys(document_ids, ()), lambda tx, row: removed.extend(_delete(tx, principal, row))
        )
        self._after_removing(removed)
        return refused

    def retry(self, principal: Principal, document_id: str, number: int, by: Key | None = None) -> Upload:
        """Builds a failed or cancelled version again. For any other, gives the run that it has."""
        with self._catalog.write() as tx:
            changeable_document(tx, principal, document_id)
            version = standing_version(tx, document_id, number)
            if version.status in STOPPED:
                version = queue_build(tx, principal, version)
                tx.versions.save(version)
                if by:
                    tx.keys.note_upload(by, version.run_id, started=True)
        return Upload(document_id=document_id, version=number, run_id=version.run_id)

    def _each(
        self,
        principal: Principal,
        gains: Mapping[str, Sequence[str]],
        change: Callable[[Transaction, DocumentRow], object],
        *,
        dates: bool = False,
    ) -> dict[str, Problem]:
        """Changes those that the principal may. `gains` has each one's new readers. A refusal must write nothing."""
        refused: dict[str, Problem] = {}

        def allowed(tx: Transaction, ids: Sequence[str]) -> Iterator[DocumentRow]:
            readable = tx.documents.readable_among(scope_of(principal), ids)
            for document_id in ids:
                with noting_refusal(document_id):
                    yield require_changeable(principal, readable.get(document_id))

        @contextmanager
        def noting_refusal(document_id: str) -> Iterator[None]:
            try:
                yield
            except (InvalidInput, Forbidden, NotFound, StateConflict) as error:
                refused[document_id] = error.problem()

        for batch in in_batches(list(gains)):
            with self._catalog.read() as tx:
                widened = {row.id: gains[row.id] for row in allowed(tx, batch)}
            if widened:
                with self._publisher.changing_many(widened, dates=dates), self._catalog.write() as tx:
                    for row in allowed(tx, list(widened)):
                        with noting_refusal(row.id):
                            change(tx, row)
        return refused

    def _after_removing(self, versions: Sequence[VersionRow]) -> None:
        """A run that is not stopped here fails at its next step, and a file's mark has a sweep remove it."""
        with finished_later():
            with self._catalog.read() as tx:
                active = {run_id for run_id, _ in tx.runs.active()}
            for run_id in active.intersection(version.run_id for version in versions):
                self._runs.stop(run_id)
            self._publisher.remove_unused_files()

    def _changeable(self, principal: Principal, document_id: str) -> None:
        """Checked before the index is widened, and again in the transaction."""
        with self._catalog.read() as tx:
            changeable_document(tx, principal, document_id)


def _set_dates(
    tx: Transaction,
    principal: Principal,
    document: DocumentRow,
    version: VersionRow,
    dates: Mapping[str, date | None],
    *,
    confirm: bool,
) -> VersionRow:
    if "effective_from" in dates:
        start = dates["effective_from"]
        version = replace(version, effective_from=start, date_stated=start is not None)
    version = replace(version, effective_to=dates.get("effective_to", version.effective_to))
    check_dates(version)
    if "effective_from" in dates and version.effective_from is None and not confirm:
        _require_same_in_force(tx.versions.of(document.id), version)
    tx.versions.save(version)
    audit_dates(tx, principal, document, version)
    return version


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


def _save(tx: Transaction, principal: Principal, before: DocumentRow, edit: DocumentEdit) -> DocumentRow:
    after = edited(tx, principal, before, edit)
    if after != before:
        tx.documents.save(after)
        audit_changes(tx, principal, before, after)
    return after


def _delete(tx: Transaction, principal: Principal, document: DocumentRow) -> list[VersionRow]:
    versions = tx.versions.of(document.id)
    for version in versions:
        _erase(tx, document, version)
    former_ids = {each.id for names in tx.versions.former_names([document.id]).values() for each in names}
    for document_id in (document.id, *former_ids):
        tx.erasing.forget_failures(document_id, dump(deleted_meanwhile().problem()))
    tx.documents.delete(document.id)
    audit(tx, principal, document, "deleted")
    return versions


def _erase(tx: Transaction, document: DocumentRow, version: VersionRow) -> None:
    tx.runs.erase_derived(version.document_id, version.number)
    files = tuple({version.sha256, version.working_sha256})
    await_compaction(tx, Erasure(tenant=document.tenant, subject=document.id, version=version.number, files=files))
    tx.marks.add("file", *files)
