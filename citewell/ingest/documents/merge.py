"""Making one document's versions the newest versions of another."""

from dataclasses import replace
from datetime import date

from citewell.access.policy import changeable_document
from citewell.core.documents import Document
from citewell.core.errors import InvalidInput, StateConflict
from citewell.core.principal import ADMIN, EVERYONE, Principal, own_label
from citewell.ingest.documents.audit import audit, audit_dates
from citewell.ingest.documents.edits import require_not_synced
from citewell.ingest.documents.summaries import summary
from citewell.ingest.documents.uploads import check_dates
from citewell.ingest.indexing.publisher import Publisher
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.documents import DocumentRow
from citewell.store.queries.versions import VersionRow


class Merger:
    def __init__(self, catalog: Catalog, publisher: Publisher) -> None:
        self._catalog = catalog
        self._publisher = publisher

    def merge(
        self,
        principal: Principal,
        document_id: str,
        into: str,
        *,
        effective_from: date | None = None,
        confirm: bool = False,
    ) -> Document:
        """The document `into` keeps its key and readers. Answers that cite the other go on opening its versions.

        `effective_from` is for the first version that moves. Without it, one that has no start takes the day of its
        upload. If the merge would open the versions to more people, it needs `confirm`.
        """
        with self._catalog.read() as tx:
            _, target = _checked_pair(tx, principal, document_id, into, confirm=confirm)
        widened = {document_id: target.labels(), into: ()}
        with self._publisher.changing_many(widened, dates=True), self._catalog.write() as tx:
            source, target = _checked_pair(tx, principal, document_id, into, confirm=confirm)
            details = [each for each in tx.versions.details([source.id])[source.id] if each.row.status != "withdrawn"]
            if not details:
                raise StateConflict("All its versions were withdrawn.", "Delete it instead.", "nothing_to_merge")
            first = len(tx.versions.of(target.id)) + 1
            for number, each in enumerate(details, first):
                uploaded = each.uploaded_at.astimezone().date()
                version = _dated(each.row, effective_from if number == first else None, uploaded)
                tx.versions.move(version, target.id, number)
                if version.days != each.row.days:
                    audit_dates(tx, principal, target, replace(version, number=number))
            tx.runs.forget_conflicts(source.id, target.id)
            tx.documents.delete(source.id)
            said = f"version {first}" if len(details) == 1 else f"versions {first} to {first + len(details) - 1}"
            was_for = ", ".join(source.readers) or "its owner"
            audit(tx, principal, source, "merged", f"into this document, as its {said}")
            audit(tx, principal, target, "added", f"{said}, from a merged document, which was for {was_for}")
            return summary(tx, principal, target)


def _checked_pair(
    tx: Transaction, principal: Principal, document_id: str, into: str, *, confirm: bool
) -> tuple[DocumentRow, DocumentRow]:
    source, target = (changeable_document(tx, principal, each) for each in (document_id, into))
    if source.id == target.id:
        raise InvalidInput("A document cannot be merged into itself.", "Choose another document.")
    for document in (source, target):
        require_not_synced(document)
    is_building = any(each.status in ("processing", "searchable") for each in tx.versions.of(source.id))
    if is_building or target.readers_pending or tx.builds.staged().intersection(tx.builds.windows(source.id)):
        raise StateConflict("One of the documents has not been read yet.", "Wait until both are ready.", "not_built")
    granted = source.granted()
    gaining = sorted(target.labels() - granted - {own_label(principal), own_label(ADMIN)})
    if gaining and EVERYONE not in granted and not confirm:
        raise StateConflict(
            f"Merging would open its versions to {', '.join(gaining)}.",
            "If that is what you want, repeat this with `confirm`.",
            "widens_readers",
        )
    return source, target


def _dated(version: VersionRow, given: date | None, uploaded: date) -> VersionRow:
    """As if its file had been uploaded under the other's key. One that had ended by then stays without a start."""
    if given:
        version = replace(version, effective_from=given, date_stated=True)
    elif version.effective_from is None and uploaded < (version.effective_to or date.max):
        version = replace(version, effective_from=uploaded)
    check_dates(version)
    return version
