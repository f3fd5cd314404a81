"""The tables in documents, as a query may see them."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from citewell.core.blocks import Block
from citewell.core.query import Scope
from citewell.core.records import unpack
from citewell.core.runs import Json
from citewell.store.queries.rows import SCOPED_BUILDS, Rows, in_scope
from citewell.store.schema.documents import IS_TABLE_BLOCK, blocks, builds, collections, data_rows, documents, versions

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, kw_only=True)
class Holder:
    """A live build that has tables."""

    build_id: int
    document_id: str
    key: str
    title: str
    version: int
    collection: str
    personal: bool
    tables: list[Json]
    """The outlines of its typed tables. Without any, its tables are blocks."""
    table_blocks: int


class TableRows(Rows):
    def holders(self, scope: Scope) -> list[Holder]:
        """Those in scope, the newest first."""
        count = sa.select(sa.func.count()).where(blocks.c.build_id == builds.c.id, IS_TABLE_BLOCK).scalar_subquery()
        query = sa.select(
            builds.c.id.label("build_id"),
            *builds.c["title", "tables"],
            versions.c.document_id,
            versions.c.number.label("version"),
            documents.c.key,
            collections.c.name.label("collection"),
            collections.c.owner.is_not(None).label("personal"),
            count.label("table_blocks"),
        ).select_from(SCOPED_BUILDS)
        has_tables = (count > 0) | sa.exists().where(data_rows.c.build_id == builds.c.id)
        query = query.where(documents.c.tenant == scope.tenant, has_tables, in_scope(scope))
        return [Holder(**row._asdict()) for row in self._db.execute(query.order_by(builds.c.id.desc()))]

    def blocks(self, build_id: int, positions: tuple[int, ...] | None = None) -> Iterator[tuple[int, Block]]:
        """A build's table blocks with their positions, or only those at these positions."""
        query = sa.select(*blocks.c["position", "data"]).where(blocks.c.build_id == build_id, IS_TABLE_BLOCK)
        if positions is not None:
            query = query.where(blocks.c.position.in_(positions))
        return ((row.position, unpack(Block, row.data)) for row in self._db.execute(query.order_by(blocks.c.position)))

    def batches(self, build_id: int, first: int, count: int) -> Iterator[str]:
        """Typed rows as they are stored, in JSON arrays."""
        query = sa.select(data_rows.c.data).where(data_rows.c.build_id == build_id)
        query = query.where(data_rows.c.position.between(first, first + count - 1)).order_by(data_rows.c.position)
        return (f"[{','.join(rows)}]" for rows in self._db.scalars(query).partitions(_ROWS_AT_ONCE))
