"""What the catalog's groups of queries share."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from citewell.core.principal import fold
from citewell.core.query import Scope
from citewell.core.sources import SourceRef
from citewell.store.encryption import Cipher
from citewell.store.schema.accounts import tenants
from citewell.store.schema.documents import builds, collections, documents, grants, versions

SCOPED_BUILDS = builds.join(versions).join(documents).join(collections)
TITLE = sa.func.coalesce(documents.c.title, builds.c.title).label("title")
"""Of a row of `SCOPED_BUILDS`."""

_NEXT_CORPUS = tenants.update().values(corpus_version=tenants.c.corpus_version + 1)
_NEXT_CORPUS_OF_TENANT = _NEXT_CORPUS.where(tenants.c.id == sa.bindparam("tenant"))


class Rows:
    def __init__(self, connection: sa.Connection) -> None:
        self._db = connection

    def _insert(self, table: sa.Table, /, **values: Any) -> Any:
        """Adds a row, and gives its primary key."""
        return self._db.execute(_insertion(table), values).scalar_one()

    def _corpus_changed(self, tenant: str | sa.ScalarSelect[str]) -> None:
        if isinstance(tenant, str):
            self._db.execute(_NEXT_CORPUS_OF_TENANT, {"tenant": tenant})
        else:
            self._db.execute(_NEXT_CORPUS.where(tenants.c.id == tenant))


class SealingRows(Rows):
    """Rows that hold secrets, which are encrypted as they are written and decrypted as they are read."""

    def __init__(self, connection: sa.Connection, cipher: Cipher) -> None:
        super().__init__(connection)
        self._cipher = cipher


def now() -> datetime:
    return datetime.now(UTC)


def utc(stored: datetime) -> datetime:
    """SQLite gives a time back without its zone, and PostgreSQL in the server's."""
    return stored.astimezone(UTC) if stored.tzinfo else stored.replace(tzinfo=UTC)


def in_utc(row: sa.Row[*tuple[Any, ...]]) -> dict[str, Any]:
    return {name: utc(value) if isinstance(value, datetime) else value for name, value in row._asdict().items()}


def tenant_of(document_id: str) -> sa.ScalarSelect[str]:
    return sa.select(documents.c.tenant).where(documents.c.id == document_id).scalar_subquery()


@cache
def _insertion(table: sa.Table) -> sa.Insert:
    """Building a statement costs several times what running it does, so those that every step uses are built once."""
    return table.insert().returning(*table.primary_key)


def adding_to(table: sa.Table, *sums: str) -> sa.TextClause:
    """Inserts a row or adds to its sums, safely beside another writer. Both databases read this spelling."""
    names, key = table.c.keys(), ", ".join(table.primary_key.columns.keys())
    added = ", ".join(f"{name} = {table.name}.{name} + excluded.{name}" for name in sums)
    statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES (:{', :'.join(names)})"
    return sa.text(f"{statement} ON CONFLICT ({key}) DO UPDATE SET {added}").bindparams(
        *(sa.bindparam(column.name, type_=column.type) for column in table.c)
    )


def is_reader(scope: Scope, readers: Iterable[str]) -> bool:
    """For what lists its readers itself."""
    folded = set(map(fold, readers))
    return all(labels is None or not folded.isdisjoint(labels) for labels in (scope.readers, scope.shared_with))


def may_read(scope: Scope) -> sa.ColumnElement[bool]:
    """The permission check, as a condition on `documents`."""
    granted = [granted_to(labels) for labels in (scope.readers, scope.shared_with) if labels is not None]
    if scope.reviewer is not None:
        personal = collections.alias()
        is_personal = documents.c.collection_id.in_(sa.select(personal.c.id).where(personal.c.owner.is_not(None)))
        granted.append(~is_personal | granted_to(scope.reviewer))
    return sa.and_(documents.c.tenant == scope.tenant, *granted)


def granted_to(labels: Iterable[str]) -> sa.ColumnElement[bool]:
    """Whether a row of `documents` has one of these as its owner or among its readers."""
    return sa.exists().where(grants.c.document_id == documents.c.id, grants.c.label.in_(labels))


def is_someone_elses(scope: Scope) -> sa.ColumnElement[bool]:
    """Whether a document, joined to its collection, is a private file that an admin's request has not named."""
    if scope.personal_readers is None:
        return sa.false()
    return collections.c.owner.is_not(None) & ~granted_to(scope.personal_readers)


@lru_cache(maxsize=256)
def in_scope(scope: Scope) -> sa.ColumnElement[bool]:
    """Whether a row of `SCOPED_BUILDS` is live, in force, readable and within the filters.

    It is a test that no index can serve, or the planner would start from all the tenant's documents instead of from
    the few ids that the query is about.
    """
    conditions = [
        builds.c.live,
        versions.c.in_force_from <= (scope.last_day or scope.day),
        versions.c.in_force_until > scope.day,
        may_read(scope),
        ~is_someone_elses(scope),
    ]
    if scope.collections:
        conditions.append(collections.c.name.in_(scope.collections))
    if scope.documents is not None:
        conditions.append(documents.c.id.in_(scope.documents))
    return sa.case((sa.and_(*conditions), 1), else_=0) == 1


def source_columns(source: SourceRef) -> dict[str, Any]:
    """A source as a row of `run_sources` or `lesson_sources`."""
    return {"document_id": source.id, "version": source.version, "readers": json.dumps(source.readers)}


def source_of(row: sa.Row[Any]) -> SourceRef:
    return SourceRef(row.document_id, row.version, tuple(json.loads(row.readers)))
