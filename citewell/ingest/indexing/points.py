"""The index's points, made from the catalog's chunks."""

from collections.abc import Sequence
from pathlib import Path

from citewell.core.log import log
from citewell.models.analyzer import passage_weights
from citewell.store.catalog import Transaction
from citewell.store.index import Index, Placement, Point
from citewell.store.index.edge import EdgeIndex
from citewell.store.queries.builds import ChunkRow
from citewell.store.shards import Shards, placements
from citewell.store.sqlite_catalog import SqliteCatalog

_CHUNKS_A_READ = 500


def points_of(rows: Sequence[ChunkRow]) -> list[Point]:
    return [Point(row.id, passage_weights(row.chunk.searched), row.vector) for row in rows]


def copy_document(tx: Transaction, index: Index, document_id: str) -> None:
    """Writes every chunk of the document to the index. It needs no model, since the catalog has the vectors."""
    for placement in placements(tx, document_id):
        copy_build(tx, index, placement)


def copy_build(tx: Transaction, index: Index, placement: Placement) -> None:
    build, first = tx.builds.get(placement.build), 0
    while build and (rows := tx.builds.chunks(build.id, first, _CHUNKS_A_READ)):
        index.add(placement, points_of(rows), build.embedding)
        first += len(rows)


def make_shard(catalog_path: Path, folder: Path) -> None:
    """A new shard of everything in the catalog."""
    catalog, index = SqliteCatalog(catalog_path), EdgeIndex(folder)
    try:
        with catalog.read() as tx:
            for document_id in tx.builds.documents():
                copy_document(tx, index, document_id)
        index.flush()
    finally:
        index.close()
        catalog.close()


def open_shard(catalog: SqliteCatalog, shards: Shards) -> EdgeIndex:
    """The index that serves, made again from the catalog if it is missing or damaged."""
    shards.remove_others()
    if folder := shards.current():
        try:
            return EdgeIndex(folder)
        except Exception as error:
            log.warning("The index is damaged, and is being made again from the catalog", exc_info=error)
    folder = shards.spare()
    make_shard(catalog.path, folder)
    shards.adopt(folder)
    shards.remove_others()
    return EdgeIndex(folder)
