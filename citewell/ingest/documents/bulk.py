"""Sharing, moving, dating or deleting many documents, as a run that reports its progress."""

from dataclasses import dataclass, field, replace
from datetime import date

from citewell.access.collections import require_writer
from citewell.access.policy import may_change
from citewell.core import limits
from citewell.core.documents import BulkChange, BulkResult, DocumentEdit, DocumentQuery, RefusedDocument, Selection
from citewell.core.errors import InvalidInput, Problem, StateConflict, TooLarge
from citewell.core.principal import Principal
from citewell.core.records import dump, load
from citewell.core.runs import Progress
from citewell.ingest.documents.edits import checked_edit, checked_owner
from citewell.ingest.documents.library import Library
from citewell.ingest.indexing.publisher import DOCUMENTS_A_CHANGE
from citewell.runs.service import new_run
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction

_MOST_REFUSALS_LISTED = 100


@dataclass(frozen=True)
class _Input:
    document_ids: list[str]
    change: BulkChange


@dataclass(frozen=True)
class _Checkpoint:
    done: int = 0
    result: BulkResult = field(default_factory=BulkResult)


class BulkWorkflow(Workflow):
    """Each step changes one batch. A step that is taken again after a crash changes nothing more."""

    kind = "bulk"
    threads = 1

    def __init__(self, catalog: Catalog, library: Library) -> None:
        self._catalog = catalog
        self._library = library

    def preview(self, principal: Principal, chosen: DocumentQuery) -> Selection:
        """How many documents a change would reach, and what deleting them would erase."""
        with self._catalog.read() as tx:
            ids = _changeable(tx, principal, chosen)
            matching = tx.documents.count(principal, chosen)
            return Selection(
                count=len(ids), left_out=matching - len(ids), dependents=tx.reports.dependents(principal, ids)
            )

    def start(
        self, principal: Principal, chosen: DocumentQuery, change: BulkChange, expected_count: int | None = None
    ) -> str:
        """Adds the run, for the documents that match now, and gives its id."""
        change = _checked(principal, change)
        if chosen.matches_all and expected_count is None:
            raise InvalidInput(
                "No documents or filter were given.", "To change the whole library, give its size as `expected_count`."
            )
        with self._catalog.read() as tx:
            if change.edit and change.edit.collection:
                require_writer(tx, principal, change.edit.collection)
            if change.edit and change.edit.owner:
                checked_owner(tx, principal.tenant, change.edit.owner)
            # A named document that cannot be changed is reported, where a filter only passes over it.
            ids = _changeable(tx, principal, chosen)
            is_listed = chosen.ids and expected_count is None and replace(chosen, ids=()).matches_all
            ids = list(dict.fromkeys(chosen.ids)) if is_listed else ids
        if expected_count not in (None, len(ids)):
            raise StateConflict(
                f"The selection now has {len(ids):,} documents and not {expected_count:,}, so nothing was changed.",
                "Look at it again.",
                "changed_meanwhile",
            )
        with self._catalog.write() as tx:
            return new_run(tx, principal, self.kind, dump(_Input(ids, change))).id

    def advance(self, step: Step) -> None:
        given, state = load(_Input, step.run.input), load(_Checkpoint, step.run.checkpoint or {})
        batch = given.document_ids[state.done : state.done + DOCUMENTS_A_CHANGE]
        refused = self._apply(step.principal, batch, given.change)
        listed = [*state.result.refusals, *(RefusedDocument(document_id=at, error=why) for at, why in refused.items())]
        result = BulkResult(
            changed=state.result.changed + len(batch) - len(refused),
            refused=state.result.refused + len(refused),
            refusals=listed[:_MOST_REFUSALS_LISTED],
        )
        done, total = state.done + len(batch), len(given.document_ids)
        progress = Progress(stage="changing", done=done, total=total, unit="documents")
        with step.commit(_Checkpoint(done, result), progress) if done < total else step.finish(dump(result)):
            pass

    def _apply(self, principal: Principal, batch: list[str], change: BulkChange) -> dict[str, Problem]:
        if change.edit:
            return self._library.change_many(principal, dict.fromkeys(batch, change.edit))
        if change.dates:
            return self._library.date_many(principal, batch, change.dates)
        return self._library.delete_many(principal, batch)


def _checked(principal: Principal, change: BulkChange) -> BulkChange:
    edit = None if change.edit == DocumentEdit() else change.edit
    if [bool(edit), bool(change.dates), change.delete].count(True) != 1:
        raise InvalidInput("Many documents take one kind of change at a time.", "Edit, date or delete them.")
    start, end = change.dates.get("effective_from"), change.dates.get("effective_to")
    if (end or date.max) <= (start or date.min):
        raise InvalidInput("The end is not after the start.", "Correct the dates.", "bad_date")
    return replace(change, edit=edit and checked_edit(principal, edit))


def _changeable(tx: Transaction, principal: Principal, chosen: DocumentQuery) -> list[str]:
    """A filter reaches colleagues' private files, and anyone's attachments, only if it names their collection."""
    most, is_named = limits.MAX_BULK_DOCUMENTS, bool(chosen.ids or chosen.collection)
    too_many = TooLarge(f"More than {most:,} documents were chosen.", "Choose fewer at a time.")
    if len(chosen.ids) > most:
        raise too_many
    rows = tx.documents.listed(principal, chosen, limit=most + 1, with_private=is_named)
    if len(rows) > most:
        raise too_many
    return [row.id for row in rows if may_change(principal, row)]
