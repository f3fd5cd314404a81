"""Builds, with their blocks, chunks and vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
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
from citewell.store.queries.base import SCOPED_BUILDS, Rows, in_scope
from citewell.store.schema.documents import blocks, builds, chunks, data_rows, documents, versions

Content = Literal["blocks", "rows", "chunks"]
_CONTENT = {"blocks": blocks, "rows": data_rows, "chunks": chunks}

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
    page: int | None
    locator: str | None
    size: int
    """In characters, as it is stored."""


@dataclass(frozen=True)
class ChunkRow:
    id: int
    position: int
    chunk: Chunk
    vector: NDArray[np.float32] | None


_BUILDS = sa.select(*(builds.c[field.name] for field in fields(BuildRow)))
_OWNERS = sa.select(*builds.c["id", "title"], *versions.c["id", "filename", "document_id"])
_WINDOWS = (
    sa.select(builds.c.id, builds.c.live, versions.c.in_force_from, versions.c.in_force_until)
    .join_from(builds, versions)
    .where(versions.c.document_id == sa.bindparam("document"))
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
        rows = self._db.execute(_WINDOWS, {"document": document_id})
        return {row.id: Window(row.in_force_from, row.in_force_until) if row.live else Window() for row in rows}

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
        if packed:
            rows = [{"build_id": build_id, "position": at, "data": data} for at, data in enumerate(packed, first)]
            self._db.execute(_CONTENT[content].insert(), rows)

    def blocks(self, build_id: int, first: int = 0, limit: int | None = None) -> Iterable[Block]:
        return (unpack(Block, data) for data in self._read(blocks, build_id, first, limit))

    def outline(self, build_id: int) -> list[BlockPlace]:
        """Each block's place and size, in order, without unpacking any."""
        data = (sa.type_coerce if self._db.dialect.name == "sqlite" else sa.cast)(blocks.c.data, sa.JSON)
        query = sa.select(data["page"].as_integer(), data["locator"].as_string(), sa.func.length(blocks.c.data))
        rows = self._db.execute(query.where(blocks.c.build_id == build_id).order_by(blocks.c.position))
        return [BlockPlace(*row) for row in rows]

    def data_rows(self, build_id: int, first: int = 0, limit: int | None = None) -> Iterable[DataRow]:
        return (unpack(DataRow, data) for data in self._read(data_rows, build_id, first, limit))

    def chunks(self, build_id: int, first: int, limit: int) -> list[ChunkRow]:
        query = sa.select(chunks).where(chunks.c.build_id == build_id, chunks.c.position >= first)
        return [
            ChunkRow(row.id, row.position, unpack(Chunk, row.data), _vector(row.vector) if row.vector else None)
            for row in self._db.execute(query.order_by(chunks.c.position).limit(limit))
        ]

    def some_vectors(self, build_id: int, embedding: str, most: int) -> list[NDArray[np.float32]]:
        """Evenly spread over the build. There are none if another model made them."""
        step = self.chunk_count(build_id) // most + 1
        query = sa.select(chunks.c.vector).select_from(chunks.join(builds)).where(chunks.c.vector.is_not(None))
        query = query.where(builds.c.id == build_id, builds.c.embedding == embedding, chunks.c.position % step == 0)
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
        one_each = sa.select(sa.func.min(chunks.c.id)).where(chunks.c.digest.in_(digests)).group_by(chunks.c.digest)
        rows = self._db.execute(sa.select(chunks.c.digest, chunks.c.vector).where(chunks.c.id.in_(one_each)))
        return {row.digest: _vector(row.vector) for row in rows}

    def set_vectors(self, vectors: Iterable[tuple[int, str, NDArray[np.float32]]]) -> None:
        """Stores a digest and a vector on each chunk."""
        values = [{"chunk": at, "digest": digest, "vector": v.astype(_STORED).tobytes()} for at, digest, v in vectors]
        if values:
            self._db.execute(chunks.update().where(chunks.c.id == sa.bindparam("chunk")), values)

    def _read(self, table: sa.Table, build_id: int, first: int, limit: int | None) -> Iterable[str]:
        query = sa.select(table.c.data).where(table.c.build_id == build_id, table.c.position >= first)
        return self._db.scalars(query.order_by(table.c.position).limit(limit))

    def _first(self, condition: Any) -> BuildRow | None:
        row = self._db.execute(_BUILDS.where(condition)).first()
        return BuildRow(**row._asdict()) if row else None


def _vector(stored: bytes) -> NDArray[np.float32]:
    return np.frombuffer(stored, dtype=_STORED).astype(np.float32)
