"""Collections, documents and who may read them."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import sqlalchemy as sa

from citewell.core.documents import Collection, DocumentQuery
from citewell.core.principal import EVERYONE, Principal, fold, is_among
from citewell.core.query import Query, Scope, scope_of
from citewell.core.records import new_id
from citewell.store.queries.base import Rows, granted_to, is_someone_elses, may_read, tenant_of
from citewell.store.schema.accounts import tenants
from citewell.store.schema.documents import builds, collections, documents, grants, merged_versions, versions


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
    title: str | None = None
    source_url: str | None = None
    readers_pending: bool = False
    """Whether only its owner is granted it so far, since its default readers may yet be narrowed."""

    def labels(self) -> set[str]:
        """Everyone who may read it, admins apart, in the form that the index and the check compare."""
        return {fold(reader) for reader in (*self.readers, f"user:{self.owner}")}

    def granted(self) -> set[str]:
        """Those of them whom the catalog lets in now."""
        return {f"user:{fold(self.owner)}"} if self.readers_pending else self.labels()


_DOCUMENTS = sa.select(
    *documents.c["id", "tenant", "key", "owner", "readers", "authority", "origin", "title", "readers_pending"],
    documents.c.source_url,
    collections.c.name.label("collection"),
    collections.c.writers,
).join_from(documents, collections)
_DOCUMENT = _DOCUMENTS.where(documents.c.id == sa.bindparam("document"))
_PLACE = sa.select(collections.c.id).where(
    collections.c.tenant == documents.c.tenant, collections.c.name == sa.bindparam("collection")
)
_SAVE = (
    documents.update().where(documents.c.id == sa.bindparam("document")).values(collection_id=_PLACE.scalar_subquery())
)
_SAVED = ("collection", "key", "title", "owner", "readers", "readers_pending", "authority", "origin")
_KEYED = _DOCUMENTS.where(
    collections.c.tenant == sa.bindparam("tenant"),
    collections.c.name == sa.bindparam("collection"),
    documents.c.key == sa.bindparam("key"),
)
_REVOKE = grants.delete().where(grants.c.document_id == sa.bindparam("document"))
_GRANT = grants.insert()
_FEW = 10
_ITS_OWN = versions.c.document_id == documents.c.id
_ORDERS: dict[str, list[Any]] = {
    "id": [],
    "key": [sa.func.lower(documents.c.key)],
    "newest": [sa.select(sa.func.max(versions.c.id)).where(_ITS_OWN).scalar_subquery().desc()],
}


class DocumentRows(Rows):
    def collection(self, tenant: str, name: str) -> Collection | None:
        found = self._collections(_collection_is(tenant, name))
        return found[0] if found else None

    def collections(self, tenant: str) -> list[Collection]:
        return self._collections(collections.c.tenant == tenant)

    def personal_collections(self, tenant: str) -> tuple[str, ...]:
        query = sa.select(collections.c.name).where(collections.c.tenant == tenant, collections.c.owner.is_not(None))
        return tuple(self._db.scalars(query))

    def any_private(self, principal: Principal, query: Query, document_ids: Iterable[str]) -> bool:
        """Whether one of these is a colleague's private file that an admin's query has not named."""
        is_named = collections.c.name.in_(query.collections) | documents.c.id.in_(query.documents or ())
        is_private = is_someone_elses(scope_of(principal)) & ~is_named
        return self._first(documents.c.id.in_(document_ids) & is_private) is not None

    def collections_read(self, scope: Scope) -> set[str]:
        """The collections that hold something the scope may read."""
        query = sa.select(collections.c.name).join_from(documents, collections).where(may_read(scope)).distinct()
        return set(self._db.scalars(query))

    def save_collection(self, tenant: str, collection: Collection) -> None:
        update = collections.update().where(_collection_is(tenant, collection.name))
        if not self._db.execute(update.values(vars(collection))).rowcount:
            self._insert(collections, tenant=tenant, **vars(collection))

    def rename_collection(self, tenant: str, name: str, new_name: str) -> None:
        self._db.execute(collections.update().where(_collection_is(tenant, name)).values(name=new_name))
        self._corpus_changed(tenant)

    def delete_collection(self, tenant: str, name: str) -> None:
        self._db.execute(collections.delete().where(_collection_is(tenant, name)))

    def get(self, document_id: str) -> DocumentRow | None:
        """A document, with no permission check: for the work that follows one."""
        row = self._db.execute(_DOCUMENT, {"document": document_id}).first()
        return DocumentRow(**row._asdict()) if row else None

    def every(self) -> list[DocumentRow]:
        """Of all tenants, with no permission check."""
        return [DocumentRow(**row._asdict()) for row in self._db.execute(_DOCUMENTS)]

    def keys(self, document_ids: Iterable[str]) -> dict[str, str]:
        rows = self._db.execute(sa.select(documents.c.id, documents.c.key).where(documents.c.id.in_(document_ids)))
        return {row.id: row.key for row in rows}

    def readable(self, scope: Scope, document_id: str) -> DocumentRow | None:
        return self._first((documents.c.id == document_id) & may_read(scope))

    def readable_among(self, scope: Scope, document_ids: Iterable[str]) -> dict[str, DocumentRow]:
        rows = self._db.execute(_DOCUMENTS.where(documents.c.id.in_(document_ids), may_read(scope)))
        return {row.id: DocumentRow(**row._asdict()) for row in rows}

    def keyed(self, tenant: str, collection: str, key: str) -> DocumentRow | None:
        row = self._db.execute(_KEYED, {"tenant": tenant, "collection": collection, "key": key}).first()
        return DocumentRow(**row._asdict()) if row else None

    def with_file(
        self, tenant: str, names: Iterable[str], sha256: str | None, *, restricted: bool
    ) -> list[DocumentRow]:
        """The documents with a version of these bytes or one of these names: all restricted ones, or a few others."""
        is_same = versions.c.folded_name.in_(map(fold, names)) | (versions.c.sha256 == sha256 if sha256 else sa.false())
        named = sa.select(versions.c.document_id).where(is_same)
        # Written so that no index serves it, or the planner would start from all the tenant's documents.
        query = _DOCUMENTS.where(documents.c.id.in_(named), documents.c.tenant + "" == tenant)
        is_open = granted_to([EVERYONE])
        if restricted:
            # One whose readers are pending is granted to its owner alone, whoever it is going to be for.
            is_to_be_open = documents.c.readers_pending & sa.cast(documents.c.readers, sa.Text).contains(
                f'"{EVERYONE}"'
            )
            query = query.where(~is_open, ~is_to_be_open)
        else:
            query = query.where(is_open).limit(_FEW)
        return [DocumentRow(**row._asdict()) for row in self._db.execute(query)]

    def merged_with_file(self, tenant: str, collection: str, sha256: str) -> list[DocumentRow]:
        """The documents in the collection that have been merged with another, and have a version of these bytes."""
        having = sa.select(versions.c.document_id).where(versions.c.sha256 == sha256)
        is_merged = sa.exists().where(_ITS_OWN, merged_versions.c.version_id == versions.c.id)
        query = _DOCUMENTS.where(documents.c.id.in_(having), documents.c.tenant + "" == tenant, is_merged)
        return [DocumentRow(**row._asdict()) for row in self._db.execute(query) if row.collection == collection]

    def any_restricted(self, tenant: str) -> bool:
        is_restricted = (documents.c.tenant == tenant) & ~documents.c.readers_pending & ~granted_to([EVERYONE])
        return bool(self._db.scalar(sa.select(sa.exists().where(is_restricted))))

    def builds_awaiting_readers(self, origin: str) -> list[str]:
        """The runs that are reading a source's documents whose default readers are still pending."""
        query = sa.select(versions.c.run_id).join_from(versions, documents).where(documents.c.origin == origin)
        is_building = versions.c.status.in_(("processing", "searchable"))
        return list(self._db.scalars(query.where(documents.c.readers_pending, is_building)))

    def in_collection(self, tenant: str, name: str) -> list[DocumentRow]:
        """All of them, with no permission check."""
        return [
            DocumentRow(**row._asdict()) for row in self._db.execute(_DOCUMENTS.where(_collection_is(tenant, name)))
        ]

    def listed(
        self,
        principal: Principal,
        listing: DocumentQuery,
        *,
        after: str = "",
        skip: int = 0,
        limit: int,
        with_private: bool = True,
    ) -> list[DocumentRow]:
        """Without `with_private`, it leaves out colleagues' private files and anyone's attachments."""
        query = _DOCUMENTS.where(documents.c.id > after, *self._conditions(principal, listing))
        if not with_private:
            is_attached = collections.c.owner.is_not(None) & documents.c.key.startswith("attached/")
            query = query.where(~is_someone_elses(scope_of(principal)), ~is_attached)
        query = query.order_by(*_ORDERS[listing.sort], documents.c.id).offset(skip).limit(limit)
        return [DocumentRow(**row._asdict()) for row in self._db.execute(query)]

    def count(self, principal: Principal, listing: DocumentQuery) -> int:
        query = sa.select(sa.func.count()).select_from(documents.join(collections))
        return self._db.execute(query.where(*self._conditions(principal, listing))).scalar_one()

    def listed_keys(self, principal: Principal, listing: DocumentQuery) -> Iterable[str]:
        query = sa.select(documents.c.key).select_from(documents.join(collections))
        return self._db.scalars(query.where(*self._conditions(principal, listing)))

    def add(
        self,
        tenant: str,
        collection: Collection,
        key: str,
        owner: str,
        readers: Sequence[str],
        *,
        pending: bool = False,
    ) -> DocumentRow:
        document = DocumentRow(
            id=new_id("doc"),
            tenant=tenant,
            key=key,
            owner=owner,
            readers=list(readers),
            authority=0,
            collection=collection.name,
            writers=collection.writers,
            readers_pending=pending,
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
        self._db.execute(_SAVE, {"document": document.id} | {name: getattr(document, name) for name in _SAVED})
        self._db.execute(_REVOKE, {"document": document.id})
        self._db.execute(_GRANT, [{"document_id": document.id, "label": label} for label in document.granted()])
        self._corpus_changed(document.tenant)

    def corpus_version(self, tenant: str) -> int:
        return self._db.scalar(sa.select(tenants.c.corpus_version).where(tenants.c.id == tenant)) or 0

    def delete(self, document_id: str) -> None:
        self._corpus_changed(tenant_of(document_id))
        self._db.execute(documents.delete().where(documents.c.id == document_id))

    def _conditions(self, principal: Principal, listing: DocumentQuery) -> Iterator[sa.ColumnElement[bool]]:
        yield may_read(scope_of(principal))
        if not principal.is_admin:
            # A document with nothing to read is listed only for those who can mend it.
            written = [each.name for each in self.collections(principal.tenant) if is_among(principal, each.writers)]
            has_content = sa.exists().where(_ITS_OWN, versions.c.status.in_(("processing", "searchable", "ready")))
            yield has_content | _is_owned_by(principal.name) | collections.c.name.in_(written)
        yield from _filters(listing)

    def _first(self, condition: Any) -> DocumentRow | None:
        row = self._db.execute(_DOCUMENTS.where(condition)).first()
        return DocumentRow(**row._asdict()) if row else None

    def _collections(self, condition: Any) -> list[Collection]:
        query = (
            sa.select(*collections.c["name", "writers", "owner", "strict", "readers"])
            .where(condition)
            .order_by(collections.c.name)
        )
        return [Collection(**row._asdict()) for row in self._db.execute(query)]


def _collection_is(tenant: str, name: str) -> sa.ColumnElement[bool]:
    return (collections.c.tenant == tenant) & (collections.c.name == name)


def _spellings(word: str) -> Iterable[str]:
    """SQLite knows the cases of ASCII letters alone."""
    return [word] if word.isascii() else dict.fromkeys((word, word.lower(), word.capitalize(), word.upper()))


def _is_owned_by(name: str) -> sa.ColumnElement[bool]:
    spellings = _spellings(unicodedata.normalize("NFC", name.strip()))
    return sa.func.lower(documents.c.owner).in_([sa.func.lower(each) for each in spellings])


def _filters(listing: DocumentQuery) -> Iterator[sa.ColumnElement[bool]]:
    if folder := unicodedata.normalize("NFC", listing.folder.rstrip("/")):
        # LIKE ignores case in SQLite, and `HR/` is another folder than `hr/`.
        yield sa.func.substr(documents.c.key, 1, len(folder) + 1) == f"{folder}/"
    if listing.reader:
        name = fold(listing.reader)
        yield granted_to([name, f"group:{name}", f"user:{name}"])
    if listing.owner:
        yield _is_owned_by(listing.owner)
    if listing.in_force is not None:
        today = date.today()
        holds = sa.exists().where(_ITS_OWN, versions.c.in_force_from <= today, versions.c.in_force_until > today)
        yield holds if listing.in_force else ~holds
    if listing.collection:
        yield collections.c.name == fold(listing.collection)
    if listing.key is not None:
        yield documents.c.key == listing.key
    if listing.ids:
        yield documents.c.id.in_(listing.ids)
    if listing.status:
        newest = sa.select(versions.c.status).where(_ITS_OWN).order_by(versions.c.number.desc()).limit(1)
        yield newest.scalar_subquery().in_(listing.status)
    for word in unicodedata.normalize("NFC", listing.search).split():
        keyed, titled, named, own_title = (
            sa.or_(*(column.icontains(each, autoescape=True) for each in _spellings(word)))
            for column in (documents.c.key, builds.c.title, versions.c.filename, documents.c.title)
        )
        is_titled = sa.exists().where(builds.c.version_id == versions.c.id, titled)
        yield keyed | own_title | sa.exists().where(_ITS_OWN, named | is_titled)
