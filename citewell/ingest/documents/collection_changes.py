"""Renaming and deleting collections."""

from dataclasses import replace

from citewell.access.collections import collection_name, note_renamed
from citewell.access.policy import PERSONAL, require_admin
from citewell.core.documents import Collection
from citewell.core.errors import InvalidInput, NotFound, StateConflict
from citewell.core.principal import Principal, fold
from citewell.ingest.documents.edits import require_not_synced
from citewell.ingest.indexing.publisher import Publisher, finished_later
from citewell.store.catalog import Catalog, Transaction


class CollectionChanges:
    def __init__(self, catalog: Catalog, publisher: Publisher) -> None:
        self._catalog = catalog
        self._publisher = publisher

    def rename(self, principal: Principal, name: str, new_name: str) -> Collection:
        """It keeps its documents, writers, readers and instructions, and the schedules that read it follow."""
        require_admin(principal, "rename a collection")
        new_name = collection_name(new_name)
        with self._catalog.write() as tx:
            collection = _existing(tx, principal, name)
            if new_name == collection.name:
                return collection
            if collection.owner or new_name.startswith(PERSONAL):
                raise InvalidInput("A personal collection is named after its owner.", "Move the documents instead.")
            if tx.documents.collection(principal.tenant, new_name):
                raise StateConflict(
                    f"There is a collection {new_name!r} already.", "Move the documents there instead.", "name_taken"
                )
            documents = tx.documents.in_collection(principal.tenant, collection.name)
            for document in documents:
                require_not_synced(document)
            tx.documents.rename_collection(principal.tenant, collection.name, new_name)
            if collection.readers is not None:
                note_renamed(tx, principal, collection.name, new_name)
            for schedule in tx.schedules.of(principal.tenant, None):
                if collection.name in (read := [fold(each) for each in schedule.chosen.collection]):
                    read = [new_name if each == collection.name else each for each in read]
                    tx.schedules.put(replace(schedule, chosen=replace(schedule.chosen, collection=read)))
            tx.marks.add("index", *(document.id for document in documents))
            tx.audit.note(principal, "collection", new_name, "renamed", f"from {collection.name}")
            renamed = _existing(tx, principal, new_name)
        with finished_later():
            self._publisher.sweep()
        return renamed

    def delete(self, principal: Principal, name: str) -> Collection:
        """Only an empty one, so that no document goes unseen."""
        require_admin(principal, "delete a collection")
        with self._catalog.write() as tx:
            collection = _existing(tx, principal, name)
            if count := len(tx.documents.in_collection(principal.tenant, collection.name)):
                raise StateConflict(
                    f"The collection still has documents ({count:,}).", "Move or delete them first.", "not_empty"
                )
            tx.documents.delete_collection(principal.tenant, collection.name)
            tx.audit.note(principal, "collection", collection.name, "deleted")
        return collection


def _existing(tx: Transaction, principal: Principal, name: str) -> Collection:
    collection = tx.documents.collection(principal.tenant, collection_name(name))
    if collection is None:
        raise NotFound("There is no such collection.", "Check its name.")
    return collection
