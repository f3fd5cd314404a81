"""Queries for the tables that SQL can read, in documents and in registered databases."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice

import sqlalchemy as sa

from citewell.core.blocks import Block
from citewell.core.principal import fold
from citewell.core.query import Scope
from citewell.core.records import unpack
from citewell.core.runs import Json
from citewell.store.compression import decompress
from citewell.store.queries.base import SCOPED_BUILDS, Rows, SealingRows, in_scope, is_reader
from citewell.store.queries.builds import TABLE_BLOCK, packed_records
from citewell.store.schema.agent import database_tables, databases
from citewell.store.schema.documents import blocks, builds, collections, data_rows, documents, versions

# The tables in documents, as a query may see them.

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, kw_only=True)
class TableOwner:
    """A live build that has tables."""

    build_id: int
    document_id: str
    key: str
    source_url: str | None
    title: str
    version: int
    collection: str
    personal: bool
    tables: list[Json]
    """The outlines of its typed tables. Without any, its tables are blocks."""
    table_blocks: int


class TableRows(Rows):
    def holders(self, scope: Scope) -> list[TableOwner]:
        """Those in scope, the newest first."""
        total = sa.func.coalesce(sa.func.sum(blocks.c.tables), 0)
        count = sa.select(total).where(blocks.c.build_id == builds.c.id).scalar_subquery()
        query = sa.select(
            builds.c.id.label("build_id"),
            *builds.c["title", "tables"],
            versions.c.document_id,
            versions.c.number.label("version"),
            *documents.c["key", "source_url"],
            collections.c.name.label("collection"),
            collections.c.owner.is_not(None).label("personal"),
            count.label("table_blocks"),
        ).select_from(SCOPED_BUILDS)
        has_tables = (count > 0) | sa.exists().where(data_rows.c.build_id == builds.c.id)
        query = query.where(documents.c.tenant == scope.tenant, has_tables, in_scope(scope))
        return [TableOwner(**row._asdict()) for row in self._db.execute(query.order_by(builds.c.id.desc()))]

    def blocks(self, build_id: int, positions: tuple[int, ...] | None = None) -> Iterator[tuple[int, Block]]:
        """A build's table blocks with their positions, or only those at these positions."""
        query = sa.select(*blocks.c["position", "data"]).where(blocks.c.build_id == build_id, blocks.c.tables > 0)
        if positions:
            query = query.where(blocks.c.position + blocks.c.length > min(positions))
            query = query.where(blocks.c.position <= max(positions))
        return (
            (position, unpack(Block, line))
            for first, frame in self._db.execute(query.order_by(blocks.c.position))
            for position, line in enumerate(decompress(frame), first)
            if line.startswith(TABLE_BLOCK.encode()) and (positions is None or position in positions)
        )

    def batches(self, build_id: int, first: int, count: int) -> Iterator[str]:
        """Typed rows, in JSON arrays."""
        rows = packed_records(self._db, data_rows, build_id, first, count)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            yield (b"[%b]" % b",".join(batch)).decode()


# Registered databases, and who may read each of their tables.


@dataclass(frozen=True, kw_only=True, repr=False)
class DatabaseRow:
    id: int = 0
    tenant: str
    name: str
    url: str
    authority: int = 0


@dataclass(frozen=True, kw_only=True)
class DatabaseTableRow:
    id: str
    database_id: int
    name: str
    readers: list[str]
    hidden_columns: list[str]
    outline: Json
    revision: int = 1


_DATABASES = sa.select(*(databases.c[field.name] for field in fields(DatabaseRow))).order_by(databases.c.name)


def holds_password(url: str) -> bool:
    """Whether it may. A SQLite file's path does not."""
    return not url.startswith("sqlite:")


class DatabaseRows(SealingRows):
    def of(self, tenant: str) -> list[DatabaseRow]:
        return self._all(databases.c.tenant == tenant)

    def everyones(self) -> list[DatabaseRow]:
        return self._all(sa.true())

    def named(self, tenant: str, name: str) -> DatabaseRow | None:
        return next((database for database in self.of(tenant) if fold(database.name) == fold(name)), None)

    def tables(self, database: DatabaseRow) -> list[DatabaseTableRow]:
        query = sa.select(database_tables).where(database_tables.c.database_id == database.id)
        return [DatabaseTableRow(**row._asdict()) for row in self._db.execute(query.order_by(database_tables.c.name))]

    def readable(self, scope: Scope) -> list[tuple[DatabaseRow, DatabaseTableRow]]:
        """A database is in no collection, so a filter by one leaves it out. A filter by documents may name a table."""
        return [
            (database, table)
            for database in ([] if scope.collections else self.of(scope.tenant))
            for table in self.tables(database)
            if is_reader(scope, table.readers)
            if scope.documents is None or table.id in scope.documents
        ]

    def add(self, tenant: str, name: str, url: str) -> DatabaseRow:
        stored = self._cipher.seal(url) if holds_password(url) else url
        made = self._insert(databases, tenant=tenant, name=name, url=stored, authority=0)
        return DatabaseRow(id=made, tenant=tenant, name=name, url=url)

    def save(self, database: DatabaseRow, tables: list[DatabaseTableRow]) -> None:
        """Stores the database's authority, and these tables in place of those that it had."""
        self._db.execute(databases.update().where(databases.c.id == database.id).values(authority=database.authority))
        self._db.execute(database_tables.delete().where(database_tables.c.database_id == database.id))
        if tables:
            self._db.execute(database_tables.insert(), [vars(table) for table in tables])
        self._corpus_changed(database.tenant)

    def delete(self, database: DatabaseRow) -> None:
        self._db.execute(databases.delete().where(databases.c.id == database.id))
        self._corpus_changed(database.tenant)

    def _all(self, condition: sa.ColumnElement[bool]) -> list[DatabaseRow]:
        rows = self._db.execute(_DATABASES.where(condition))
        return [replace(DatabaseRow(**row._asdict()), url=self._cipher.unseal(row.url)) for row in rows]
