"""Builds, with their blocks, chunks and vectors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from citewell.core.blocks import Block
from citewell.core.chunks import Chunk
from citewell.core.data_tables import DataRow
from citewell.core.dates import Window
from citewell.core.query import Scope
from citewell.core.records import unpack
from citewell.core.runs import Json
from citewell.store.compression import chunks_of, compress, decompress, in_batches
from citewell.store.queries.base import SCOPED_BUILDS, Rows, in_scope
from citewell.store.schema.documents import blocks, builds, chunks, data_rows, documents, vectors, versions

Content = Literal["blocks", "rows", "chunks"]
_CONTENT = {"blocks": blocks, "rows": data_rows, "chunks": chunks}
TABLE_BLOCK = '{"kind":"table"'
"""How the JSON of a block that is a table begins."""

# Half precision moves a cosine by less than int8 inference does, and halves the catalog's largest column.
_STORED = np.dtype("<f2")


@dataclass(frozen=True, kw_only=True)
class BuildRow:
    id: int = 0
    version_id: int
    live: bool = False
    quick: bool
    parser: str
    analyzer: str
    embedding: str
    """The embedder's fingerprint. Empty for a build without vectors."""
    title: str
    pages: int | None
    warnings: list[Json]
    tables: list[Json]
    card: Json


@dataclass(frozen=True)
class Outdated:
    version_id: int
    document_id: str
    number: int
    tenant: str


@dataclass(frozen=True)
class BuildOwner:
    """A build, and the version and document that it belongs to."""

    build_id: int
    title: str
    version_id: int
    filename: str
    document_id: str


@dataclass(frozen=True, slots=True)
class BlockPlace:
    page: int | None = None
    locator: str | None = None
    size: int = 0
    """In characters of JSON."""


@dataclass(frozen=True)
class ChunkRow:
    id: int
    position: int
    chunk: Chunk
    vector: NDArray[np.float32] | None


_BUILDS = sa.select(*(builds.c[field.name] for field in fields(BuildRow)))
_OWNERS = sa.select(*builds.c["id", "title"], *versions.c["id", "filename", "document_id"])
_ALL_WINDOWS = sa.select(*builds.c["id", "live"], *versions.c["document_id", "in_force_from", "in_force_until"])
_ALL_WINDOWS = _ALL_WINDOWS.join_from(builds, versions)
_WINDOWS = _ALL_WINDOWS.where(versions.c.document_id == sa.bindparam("document"))
_CHUNKS = (
    sa.select(*chunks.c["id", "position", "data"], vectors.c.vector)
    .outerjoin_from(chunks, vectors)
    .where(chunks.c.build_id == sa.bindparam("build"))
    .where(chunks.c.position >= sa.bindparam("first"), chunks.c.position < sa.bindparam("end"))
    .order_by(chunks.c.position)
)
_KNOWN_VECTORS = sa.select(*vectors.c["digest", "vector"]).where(
    vectors.c.chunk_id.in_(
        sa.select(sa.func.min(vectors.c.chunk_id))
        .where(vectors.c.digest.in_(sa.bindparam("digests", expanding=True)))
        .group_by(vectors.c.digest)
    )
)
_ADD_VECTOR = vectors.insert().from_select(
    ["chunk_id", "digest", "vector"],
    sa.select(chunks.c.id, *(sa.bindparam(name, type_=sa.LargeBinary) for name in ("digest", "vector"))).where(
        chunks.c.id == sa.bindparam("chunk")
    ),
)


class BuildRows(Rows):
    def get(self, build_id: int) -> BuildRow | None:
        return self._first(builds.c.id == build_id)

    def live(self, version_id: int) -> BuildRow | None:
        return self._first((builds.c.version_id == version_id) & builds.c.live)

    def owner(self, build_id: int) -> BuildOwner | None:
        row = self._db.execute(_OWNERS.join_from(builds, versions).where(builds.c.id == build_id)).first()
        return BuildOwner(*row) if row else None

    def owners(self, scope: Scope, chunk_ids: Iterable[int]) -> dict[int, BuildOwner]:
        """Of those chunks that the scope may read."""
        query = _OWNERS.add_columns(chunks.c.id).select_from(chunks.join(SCOPED_BUILDS))
        rows = self._db.execute(query.where(chunks.c.id.in_(chunk_ids), in_scope(scope)))
        return {row[-1]: BuildOwner(*row[:-1]) for row in rows}

    def staged(self) -> set[int]:
        """The builds that are still being made."""
        return set(self._db.scalars(sa.select(builds.c.id).where(builds.c.live == sa.false())))

    def documents(self) -> list[str]:
        """Every document that has a build."""
        return list(self._db.scalars(sa.select(versions.c.document_id).join_from(builds, versions).distinct()))

    def windows(self, document_id: str) -> dict[int, Window]:
        """The days on which the index should offer each of the document's builds. One being made gets them all."""
        return {row.id: _window(row) for row in self._db.execute(_WINDOWS, {"document": document_id})}

    def all_windows(self) -> list[tuple[str, int, Window]]:
        """Each build's document, id and days."""
        return [(row.document_id, row.id, _window(row)) for row in self._db.execute(_ALL_WINDOWS)]

    def stage(self, build: BuildRow) -> int:
        """Starts a build, in place of any other that was being made for the version."""
        self.discard(build.version_id, keep_live=True)
        return int(self._insert(builds, **{name: value for name, value in vars(build).items() if name != "id"}))

    def go_live(self, build_id: int) -> bool:
        """The compare-and-set: false if the build is gone with its document, or a later one has taken its place."""
        build = self.get(build_id)
        current = self.live(build.version_id) if build else None
        if build is None or (current and current.id >= build.id):
            return False
        self._db.execute(builds.delete().where(builds.c.version_id == build.version_id, builds.c.live))
        self._db.execute(builds.update().where(builds.c.id == build_id).values(live=True))
        return True

    def discard(self, version_id: int, *, keep_live: bool = False) -> None:
        doomed = builds.delete().where(builds.c.version_id == version_id)
        self._db.execute(doomed.where(~builds.c.live) if keep_live else doomed)

    def outdated(self, stamps: tuple[str, str, str], after: int) -> list[Outdated]:
        """The versions past an id whose full build is not from this parser, analyzer and embedder."""
        current = sa.tuple_(builds.c.parser, builds.c.analyzer, builds.c.embedding) == stamps
        query = sa.select(versions.c.id, versions.c.document_id, versions.c.number, documents.c.tenant)
        query = query.select_from(builds.join(versions).join(documents)).order_by(versions.c.id)
        rows = self._db.execute(query.where(builds.c.live, ~builds.c.quick, ~current, versions.c.id > after))
        return [Outdated(*row) for row in rows]

    def version_of(self, build: BuildRow) -> Outdated:
        query = sa.select(versions.c.id, versions.c.document_id, versions.c.number, documents.c.tenant)
        query = query.join_from(versions, documents).where(versions.c.id == build.version_id)
        return Outdated(*self._db.execute(query).one())

    def add(self, content: Content, build_id: int, first: int, packed: Sequence[str]) -> None:
        batches = [[line] for line in packed] if content == "chunks" else list(in_batches(packed))
        rows = []
        for batch, frame in zip(batches, compress(batches), strict=True):
            row = {"build_id": build_id, "position": first, "data": frame}
            if content != "chunks":
                row["length"] = len(batch)
            if content == "blocks":
                row["tables"] = sum(line.startswith(TABLE_BLOCK) for line in batch)
            rows.append(row)
            first += len(batch)
        if rows:
            self._db.execute(_CONTENT[content].insert(), rows)

    def blocks(self, build_id: int, first: int = 0, limit: int | None = None) -> Iterable[Block]:
        return (unpack(Block, line) for line in packed_records(self._db, blocks, build_id, first, limit))

    def outline(self, build_id: int) -> list[BlockPlace]:
        """Each block's place and size, in order, without unpacking its cells and lines."""
        lines = packed_records(self._db, blocks, build_id)
        return [replace(unpack(BlockPlace, line), size=len(line.decode())) for line in lines]

    def data_rows(self, build_id: int, first: int = 0, limit: int | None = None) -> Iterable[DataRow]:
        return (unpack(DataRow, line) for line in packed_records(self._db, data_rows, build_id, first, limit))

    def chunks(self, build_id: int, first: int, limit: int) -> list[ChunkRow]:
        rows = self._db.execute(_CHUNKS, {"build": build_id, "first": first, "end": first + limit}).all()
        return [
            ChunkRow(row.id, row.position, chunk, _vector(row.vector) if row.vector else None)
            for row, chunk in zip(rows, chunks_of(row.data for row in rows), strict=True)
        ]

    def some_vectors(self, build_id: int, embedding: str, most: int) -> list[NDArray[np.float32]]:
        """Evenly spread over those that the build has. There are none if another model made them."""
        embedded = sa.select(vectors.c.chunk_id).select_from(vectors.join(chunks).join(builds))
        embedded = embedded.where(builds.c.id == build_id, builds.c.embedding == embedding)
        ids = self._db.scalars(embedded.order_by(chunks.c.position)).all()
        query = sa.select(vectors.c.vector).where(vectors.c.chunk_id.in_(ids[:: len(ids) // most + 1]))
        return [_vector(stored) for stored in self._db.scalars(query)]

    def chunk_count(self, build_id: int) -> int:
        return self._db.execute(sa.select(sa.func.count()).where(chunks.c.build_id == build_id)).scalar_one()

    def live_chunk_count(self, build_id: int) -> int | None:
        """None for a build that is not live."""
        count = sa.select(sa.func.count()).where(chunks.c.build_id == builds.c.id).scalar_subquery()
        found: int | None = self._db.scalar(sa.select(count).where(builds.c.id == build_id, builds.c.live))
        return found

    def live_chunk_counts(self) -> dict[int, int]:
        """By build, for all that are live."""
        count = sa.select(sa.func.count()).where(chunks.c.build_id == builds.c.id).scalar_subquery()
        return {row[0]: row[1] for row in self._db.execute(sa.select(builds.c.id, count).where(builds.c.live))}

    def known_vectors(self, digests: Iterable[str]) -> dict[str, NDArray[np.float32]]:
        rows = self._db.execute(_KNOWN_VECTORS, {"digests": list(map(bytes.fromhex, digests))})
        return {row.digest.hex(): _vector(row.vector) for row in rows}

    def set_vectors(self, embedded: Iterable[tuple[int, str, NDArray[np.float32]]]) -> None:
        """Stores a digest, which is hexadecimal, and a vector for each chunk that has not been deleted meanwhile."""
        values = [
            {"chunk": at, "digest": bytes.fromhex(digest), "vector": vector.astype(_STORED).tobytes()}
            for at, digest, vector in embedded
        ]
        if values:
            self._db.execute(_ADD_VECTOR, values)

    def _first(self, condition: Any) -> BuildRow | None:
        row = self._db.execute(_BUILDS.where(condition)).first()
        return BuildRow(**row._asdict()) if row else None


def packed_records(
    db: sa.Connection, table: sa.Table, build_id: int, first: int = 0, limit: int | None = None
) -> Iterator[bytes]:
    """The JSON of a build's blocks or typed rows, from a position on."""
    query = sa.select(*table.c["position", "data"]).order_by(table.c.position)
    query = query.where(table.c.build_id == build_id, table.c.position + table.c.length > first)
    if limit is not None:
        query = query.where(table.c.position < sa.literal(first + limit, sa.BigInteger))
    batches = db.execute(query).all()
    return islice((line for at, frame in batches for line in decompress(frame)[max(first - at, 0) :]), limit)


def _window(row: sa.Row[Any]) -> Window:
    return Window(row.in_force_from, row.in_force_until) if row.live else Window()


def _vector(stored: bytes) -> NDArray[np.float32]:
    return np.frombuffer(stored, dtype=_STORED).astype(np.float32)
