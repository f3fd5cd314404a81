"""Comparing a connector's items with its documents, and what follows for many at once: sharing and removing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from citewell.access.names import checked_readers
from citewell.connectors.base import Item
from citewell.connectors.listing import is_wanted, uses_own_permissions
from citewell.connectors.registry import connector_class
from citewell.core.documents import DocumentEdit
from citewell.core.errors import InvalidInput, NotFound, Problem, error_from
from citewell.core.principal import EVERYONE, Principal, fold
from citewell.core.records import unpack
from citewell.ingest.documents.library import Library
from citewell.store.catalog import Catalog
from citewell.store.queries.connectors import ConnectorRow, ItemRow, SyncedDocument

_REMOVED_AT_ONCE = 200


class Reconciler:
    def __init__(self, catalog: Catalog, library: Library, connector: ConnectorRow, principal: Principal) -> None:
        self.catalog = catalog
        self.library = library
        self.connector = connector
        self.principal = principal

    @property
    def has_stable_ids(self) -> bool:
        return connector_class(self.connector.kind).has_stable_ids

    def place(self, item: Item) -> tuple[str, str]:
        """The collection and key that its document should have."""
        key = item.key or f"{self.connector.name}/{item.path}"
        return fold(item.collection or self.connector.options.collection), key

    def readers(self, row: ItemRow, item: Item) -> list[str] | None:
        """None, in a one-off sync that names no readers, leaves a document's as they are."""
        if uses_own_permissions(self.connector):
            return row.readers or []
        return self.connector.options.readers if item.readers is None else checked_readers(item.readers)

    def readers_to_give(self, row: ItemRow, item: Item, document: SyncedDocument | None) -> list[str] | None:
        """Like `readers`, but a one-off sync opens to nobody a document that was restricted since it last ran.

        And a connector's document gains no reader until its content is current: files are often cleaned, then shared.
        """
        stated, given = self.readers(row, item), row.readers
        if stated is None or document is None or EVERYONE in document.readers:
            return stated
        if not self.connector.is_one_off:
            if _has_stamps(row, item) and not row.error and document.status == "ready":
                return stated
            return document.readers if EVERYONE in stated else [each for each in stated if each in document.readers]
        if given is None or set(map(fold, given)) <= set(map(fold, document.readers)):
            return stated
        is_narrowed = stated != given and EVERYONE not in stated
        return [each for each in document.readers if not is_narrowed or fold(each) in map(fold, stated)]

    def with_readers_noted(self, row: ItemRow, item: Item) -> ItemRow:
        """For an item whose document is as this sync wants it."""
        stated = self.readers(row, item) if self.connector.is_one_off else None
        return row if stated is None else replace(row, readers=stated)

    def apply_readers(self) -> tuple[int, bool]:
        """Gives every document the readers that its item has now. Nothing is built again.

        It says how many changed, and whether any reader has to wait for content to be fetched.
        """
        (rows, documents), awaits_content = self._stored(), False
        # A document whose item is gone stays until the end of the sync, in case the item has only moved.
        wanted: dict[str, list[str] | None] = {at: [] for at in documents}
        for row, item, document in self._matched(rows, documents):
            if document:
                try:
                    wanted[document.id] = readers = self.readers_to_give(row, item, document)
                    awaits_content |= not _has_stamps(row, item) and readers != self.readers(row, item)
                except InvalidInput:
                    continue  # Nobody reads it, and storing the item reports the cause.
        edits = {
            at: DocumentEdit(readers=new, origin=self.connector.origin)
            for at, new in wanted.items()
            if new != documents[at].readers
        }
        self._require_done(self.library.change_many(self.principal, edits))
        return len(edits), awaits_content

    def plan(self, *, retries: bool) -> tuple[list[ItemRow], Counter[str]]:
        """The rows to save so that `pending` says which items need work, and the counts of all the items."""
        rows, documents = self._stored()
        changed, counts = [], Counter[str]()
        for row, item, document in self._matched(rows, documents):
            if not is_wanted(self.connector, item):
                new = ItemRow(id=row.id, item=row.item, readers=row.readers)
                counts["skipped"] += 1
            else:
                has_failed = bool(row.error or (document and document.status == "failed"))
                stamps = [] if retries and has_failed else row.stamps
                new = replace(row, stamps=stamps, document_id=document.id if document else None)
                stands = (document.collection, document.key, document.source_url) if document else None
                is_placed = stands in (None, (*self.place(item), item.url))
                new = replace(new, pending=not is_placed or self.needs_content(new, item, document))
                new = new if new.pending or has_failed else self.with_readers_noted(new, item)
                counts["pending" if new.pending else "failed" if has_failed else "unchanged"] += 1
            if new != row:
                changed.append(new)
        return changed, counts

    def needs_content(self, row: ItemRow, item: Item, document: SyncedDocument | None) -> bool:
        if any(version.stamp is None for version in item.versions) or not _has_stamps(row, item):
            return True
        return not row.error and not (document and document.sha256 == row.sha256 and self.agrees(row, item, document))

    def agrees(self, row: ItemRow, item: Item, document: SyncedDocument) -> bool:
        """Whether storing the same bytes again would change nothing."""
        try:
            readers = self.readers_to_give(row, item, document)
        except InvalidInput:
            return False
        version, is_dated_here = item.versions[-1], len(item.versions) == 1 and not item.is_history
        return (
            readers in (None, document.readers)
            and item.authority in (None, document.authority)
            and not (is_dated_here and version.effective_from not in (None, document.effective_from))
            and not (is_dated_here and version.effective_to not in (None, document.effective_to))
            # Whoever syncs by hand waits for every build, and so is told of those that are not done.
            and (document.status == "ready" if self.connector.is_one_off else document.status != "cancelled")
        )

    def remove_orphans(self) -> list[str]:
        """Deletes some of the documents that no item stands for, and gives their keys."""
        with self.catalog.read() as tx:
            orphans = tx.connector_items.orphans(self.connector, _REMOVED_AT_ONCE)
        self.remove([each.id for each in orphans])
        return [each.key for each in orphans]

    def remove(self, document_ids: Sequence[str]) -> None:
        self._require_done(self.library.delete_many(self.principal, document_ids))

    def _require_done(self, refused: dict[str, Problem]) -> None:
        for problem in refused.values():
            # To an admin, only a document that was deleted meanwhile is not found.
            if problem.status != NotFound.status or not self.principal.is_admin:
                raise error_from(problem)

    def _matched(
        self, rows: list[ItemRow], documents: dict[str, SyncedDocument]
    ) -> Iterator[tuple[ItemRow, Item, SyncedDocument | None]]:
        """Where ids do not last, a new item has the document that a vanished one left under its key."""
        taken = {row.document_id for row in rows}
        left = () if self.has_stable_ids else (each for each in documents.values() if each.id not in taken)
        orphans = {(each.collection, each.key): each for each in left if self.owns(each)}
        for row in rows:
            item = unpack(Item, row.item)
            yield row, item, documents.get(row.document_id or "") or orphans.pop(self.place(item), None)

    def owns(self, document: SyncedDocument) -> bool:
        """An uploader can state any origin, and would then own, and so read, what the source puts in their document."""
        return self.connector.is_one_off or document.owner == self.principal.name

    def _stored(self) -> tuple[list[ItemRow], dict[str, SyncedDocument]]:
        with self.catalog.read() as tx:
            return list(tx.connector_items.of(self.connector.id).values()), tx.connector_items.documents(self.connector)


def _has_stamps(row: ItemRow, item: Item) -> bool:
    """Whether the content that was last fetched is the one that is listed."""
    stamps = [version.stamp for version in item.versions]
    return stamps[-1] in row.stamps if item.is_history else stamps == row.stamps
