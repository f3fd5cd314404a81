"""Collections, documents and who may read them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from citewell.core.documents import Collection
from citewell.core.principal import fold
from citewell.core.query import Scope
from citewell.core.records import new_id
from citewell.store.rows import Rows, may_read, tenant_of
from citewell.store.schema import collections, documents, grants, tenants


@dataclass(frozen=True, kw_only=True)
class DocumentRow:
    id: str
    tenant: str
    key: str
    owner: str
    readers: list[str]
    authority: int
    origin: str | None = None
    collection: str
    writers: list[str]
    """The collection's."""

    def labels(self) -> set[str]:
        """Everyone who may read it, admins apart, in the form that the index and the check compare."""
        return {fold(reader) for reader in (*self.readers, f"user:{self.owner}")}


_DOCUMENTS = sa.select(
    *documents.c["id", "tenant", "key", "owner", "readers", "authority", "origin"],
    collections.c.name.label("collection"),
    collections.c.writers,
).join_from(documents, collections)
_DOCUMENT = _DOCUMENTS.where(documents.c.id == sa.bindparam("document"))


class DocumentRows(Rows):
    def collection(self, tenant: str, name: str) -> Collection | None:
        found = self._collections(_collection_is(tenant, name))
        return found[0] if found else None

    def collections(self, tenant: str) -> list[Collection]:
        return self._collections(collections.c.tenant == tenant)

    def collections_read(self, scope: Scope) -> set[str]:
        """The collections that hold something the scope may read."""
        query = sa.select(collections.c.name).join_from(documents, collections).where(may_read(scope)).distinct()
        return set(self._db.scalars(query))

    def save_collection(self, tenant: str, collection: Collection) -> None:
        update = collections.update().where(_collection_is(tenant, collection.name))
        if not self._db.execute(update.values(writers=collection.writers, strict=collection.strict)).rowcount:
            self._insert(collections, tenant=tenant, **vars(collection))

    def get(self, document_id: str) -> DocumentRow | None:
        """A document, with no permission check: for the work that follows one."""
        row = self._db.execute(_DOCUMENT, {"document": document_id}).first()
        return DocumentRow(**row._asdict()) if row else None

    def keys(self, document_ids: Iterable[str]) -> dict[str, str]:
        rows = self._db.execute(sa.select(documents.c.id, documents.c.key).where(documents.c.id.in_(document_ids)))
        return {row.id: row.key for row in rows}

    def readable(self, scope: Scope, document_id: str) -> DocumentRow | None:
        return self._first((documents.c.id == document_id) & may_read(scope))

    def keyed(self, tenant: str, collection: str, key: str) -> DocumentRow | None:
        return self._first(_collection_is(tenant, collection) & (documents.c.key == key))

    def listed(self, scope: Scope, *, key: str | None, after: str, limit: int) -> list[DocumentRow]:
        query = _DOCUMENTS.where(may_read(scope), documents.c.id > after)
        if scope.collection:
            query = query.where(collections.c.name == scope.collection)
        if key is not None:
            query = query.where(documents.c.key == key)
        return [DocumentRow(**row._asdict()) for row in self._db.execute(query.order_by(documents.c.id).limit(limit))]

    def add(self, tenant: str, collection: Collection, key: str, owner: str, readers: Sequence[str]) -> DocumentRow:
        document = DocumentRow(
            id=new_id("doc"),
            tenant=tenant,
            key=key,
            owner=owner,
            readers=list(readers),
            authority=0,
            collection=collection.name,
            writers=collection.writers,
        )
        parent = sa.select(collections.c.id).where(_collection_is(tenant, collection.name))
        self._insert(
            documents,
            id=document.id,
            tenant=tenant,
            collection_id=self._db.scalar(parent),
            key=key,
            owner=owner,
            readers=[],
            authority=0,
        )
        self.save(document)
        return document

    def save(self, document: DocumentRow) -> None:
        changes = {"readers": document.readers, "authority": document.authority, "origin": document.origin}
        self._db.execute(documents.update().where(documents.c.id == document.id).values(changes))
        self._db.execute(grants.delete().where(grants.c.document_id == document.id))
        self._db.execute(grants.insert(), [{"document_id": document.id, "label": label} for label in document.labels()])
        self._corpus_changed(document.tenant)

    def corpus_version(self, tenant: str) -> int:
        return self._db.scalar(sa.select(tenants.c.corpus_version).where(tenants.c.id == tenant)) or 0

    def delete(self, document_id: str) -> None:
        self._corpus_changed(tenant_of(document_id))
        self._db.execute(documents.delete().where(documents.c.id == document_id))

    def _first(self, condition: Any) -> DocumentRow | None:
        row = self._db.execute(_DOCUMENTS.where(condition)).first()
        return DocumentRow(**row._asdict()) if row else None

    def _collections(self, condition: Any) -> list[Collection]:
        query = (
            sa.select(*collections.c["name", "writers", "owner", "strict"])
            .where(condition)
            .order_by(collections.c.name)
        )
        return [Collection(**row._asdict()) for row in self._db.execute(query)]


def _collection_is(tenant: str, name: str) -> sa.ColumnElement[bool]:
    return (collections.c.tenant == tenant) & (collections.c.name == name)
