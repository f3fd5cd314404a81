"""One Edge shard, with the points of one vector space. A point's id in it is its position, counted from 0."""

import json
import shutil
import struct
import zlib
from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import qdrant_edge as edge
from numpy.typing import NDArray

from citewell.store.index import Point

NO_VECTOR = ""
"""The space of the points that have terms alone. Among others, each would take the room of a vector."""
TERMS, VECTOR = "terms", "vector"
MOST_POINTS = 2**16
"""So that a position fits in two bytes."""
BATCH = 64
"""Edge holds the GIL for the whole of a call, so reads and writes go in pieces that let searches through."""

_TERMS_POINT_BY_POINT = 1500
"""With more points than this in its filter, a search is faster if it reads each term's whole list."""
_MANIFEST = "shard.json"
"""It is written last and deleted first, so a folder without it is no shard."""
_ARRAYS = ("chunks", "builds", "terms", "starts", "positions")

Ids = NDArray[np.int64]
Terms = NDArray[np.uint32]


class DamagedIndex(Exception):
    """The index's files no longer hold what was written to them. Edge checks none of them itself."""


class Shard(ABC):
    chunks: Ids
    builds: Ids
    """Each point's chunk and build."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder = folder
        self.space: str = manifest["space"]
        self.width: int = manifest["width"]
        self._edge = edge.EdgeShard.load(str(folder))

    @abstractmethod
    def holders(self, terms: Terms, counted: NDArray[np.bool_] | None) -> Ids:
        """How many of the counted points, or of all, have each term. Edge keeps its own counts to itself."""

    @abstractmethod
    def check(self) -> None:
        """Raises DamagedIndex. It reads the whole shard."""

    def search(
        self, query: Any, limit: int, builds: list[int] | None, *, exact: bool
    ) -> tuple[Ids, NDArray[np.float64]]:
        """The positions and scores of the best points, or of the best within `builds`."""
        wanted = edge.Filter(must=[edge.FieldCondition("build", match=edge.MatchAny(builds))]) if builds else None
        params = edge.SearchParams(exact=exact, quantization=edge.QuantizationSearchParams(rescore=True))
        found = self._edge.search(edge.SearchRequest(query, limit, filter=wanted, params=params, with_payload=False))
        return np.array([hit.id for hit in found], np.int64), np.array([hit.score for hit in found])

    @abstractmethod
    def points(self, positions: Sequence[int]) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Each one's chunk, build and vectors. Raises DamagedIndex rather than give what was not written."""

    def _records(self, positions: Sequence[int], *, with_payload: bool) -> Iterator[tuple[int, Any]]:
        for first in range(0, len(positions), BATCH):
            some: list[Any] = list(positions[first : first + BATCH])
            yield from zip(some, self._edge.retrieve(some, with_payload, with_vector=True), strict=True)

    def close(self) -> None:
        self._edge.close()


class AppendableShard(Shard):
    """Takes new points. Its vectors are scanned as they are, and Edge holds its keyword index in memory."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        super().__init__(folder, manifest)
        self._positions: defaultdict[int, array[int]] = defaultdict(lambda: array("H"))
        self.chunks = self.builds = np.empty(0, np.int64)

    @classmethod
    def create(cls, folder: Path, space: str, width: int) -> "AppendableShard":
        with closing(_create(folder, width, sealed=False)) as made:
            made.flush()
        return cls(folder, _write_manifest(folder, {"space": space, "width": width}))

    def load(self) -> None:
        """Reads what searching and adding need to know of the points that are there."""
        chunks, builds = [], []
        for position, (chunk, build, vectors) in enumerate(self.points(range(self._edge.count(edge.CountRequest())))):
            chunks.append(chunk)
            builds.append(build)
            for term in vectors[TERMS].indices:
                self._positions[term].append(position)
        self.chunks, self.builds = np.array(chunks, np.int64), np.array(builds, np.int64)
        hits = self._edge.facet(edge.FacetRequest("build", limit=len(builds) + 1)).hits
        if {hit.value: hit.count for hit in hits if hit.count} != dict(zip(*np.unique_counts(builds), strict=True)):
            raise DamagedIndex("The filter by build is wrong.")

    def add(self, build: int, points: Sequence[Point]) -> None:
        made = []
        for position, point in enumerate(points, len(self.chunks)):
            terms = sorted(point.terms)
            weights = [point.terms[term] for term in terms]
            vectors: dict[str, Any] = {TERMS: edge.SparseVector(terms, weights)}
            if point.vector is not None:
                # As Edge gives it back, for the checksum.
                vectors[VECTOR] = point.vector.astype(np.float16).astype(np.float32).tolist()
            checksum = _checksum((position, point.id, build), terms, weights, vectors.get(VECTOR, ()))
            made.append(edge.Point(position, vectors, {"chunk": point.id, "build": build, "checksum": checksum}))
        self._edge.update(edge.UpdateOperation.upsert_points(made))
        for position, point in enumerate(points, len(self.chunks)):
            for term in point.terms:
                self._positions[term].append(position)
        self.chunks = np.append(self.chunks, [point.id for point in points])
        self.builds = np.append(self.builds, [build] * len(points))

    def flush(self) -> None:
        self._edge.flush()

    def holders(self, terms: Terms, counted: NDArray[np.bool_] | None) -> Ids:
        of_terms = (self._positions.get(term, ()) for term in terms.tolist())
        return np.array([len(its) if counted is None or not its else counted.take(its).sum() for its in of_terms])

    def check(self) -> None:
        with _reading_files():
            for _ in self.points(range(len(self.chunks))):
                pass

    def points(self, positions: Sequence[int]) -> Iterator[tuple[int, int, dict[str, Any]]]:
        for position, record in self._records(positions, with_payload=True):
            payload, vectors = record.payload, record.vector
            chunk, build, terms = payload["chunk"], payload["build"], vectors[TERMS]
            checksum = _checksum((position, chunk, build), terms.indices, terms.values, vectors.get(VECTOR, ()))
            if checksum != payload["checksum"]:
                raise DamagedIndex("A passage does not match its checksum.")
            yield chunk, build, vectors


class SealedShard(Shard):
    """Never changes, and is read from its files as needed. A scan reads four bits of each number of a vector, and the
    best points are then scored exactly."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder, self._files = folder, manifest["files"]
        self.check()
        super().__init__(folder, manifest)
        arrays = (np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _ARRAYS)
        self.chunks, self.builds, self._terms, self._starts, self._positions = arrays

    def holders(self, terms: Terms, counted: NDArray[np.bool_] | None) -> Ids:
        starts, ends = (self._starts[self._terms.searchsorted(terms, side)] for side in ("left", "right"))
        counts: Ids = (ends - starts).astype(np.int64)
        if counted is not None:
            for at in np.flatnonzero(counts):
                counts[at] = np.count_nonzero(counted.take(self._positions[starts[at] : ends[at]]))
        return counts

    def check(self) -> None:
        with _reading_files():
            if any(_crc(self.folder / name, length) != crc for name, (length, crc) in self._files.items()):
                raise DamagedIndex("A file does not match its checksum.")

    def points(self, positions: Sequence[int]) -> Iterator[tuple[int, int, dict[str, Any]]]:
        for position, record in self._records(positions, with_payload=False):
            yield int(self.chunks[position]), int(self.builds[position]), record.vector

    def close(self) -> None:
        super().close()
        # Windows deletes no file that is still mapped.
        del self.chunks, self.builds, self._terms, self._starts, self._positions


def is_shard(folder: Path) -> bool:
    return (folder / _MANIFEST).is_file()


def open_shard(folder: Path) -> Shard:
    """Raises DamagedIndex unless it passes its check."""
    with _reading_files(), ExitStack() as unless_sound:
        shard = unless_sound.enter_context(closing(_opened(folder)))
        if isinstance(shard, AppendableShard):
            shard.load()
        unless_sound.pop_all()
        return shard


def _opened(folder: Path) -> Shard:
    manifest = json.loads((folder / _MANIFEST).read_bytes())
    if manifest.pop("checksum") != _crc_of_json(manifest):
        raise DamagedIndex("A file does not match its checksum.")
    return (SealedShard if "files" in manifest else AppendableShard)(folder, manifest)


def delete_shard(path: Path) -> None:
    """Also whatever else is found among the shards, such as an earlier release's index."""
    (path / _MANIFEST if path.is_dir() else path).unlink(missing_ok=True)
    shutil.rmtree(path, ignore_errors=True)


def seal(sources: Sequence[tuple[Path, list[int]]], folder: Path) -> None:
    """Makes a sealed shard of the points at these positions of each source. It is for a child process."""
    chunks, builds, terms, made = list[int](), list[int](), list[list[int]](), None
    for path, positions in sources:
        with closing(_opened(path)) as source:
            made, points = made or _create(folder, source.width, sealed=True), source.points(positions)
            while some := list(islice(points, BATCH)):
                batch = []
                for chunk, build, vectors in some:
                    batch.append(edge.Point(len(chunks), vectors, {"build": build}))
                    chunks.append(chunk)
                    builds.append(build)
                    terms.append(vectors[TERMS].indices)
                made.update(edge.UpdateOperation.upsert_points(batch))
    assert made
    with closing(made):
        made.optimize()
        made.flush()
    # A shard that is too small to be optimized keeps journals, which its first loading deletes.
    edge.EdgeShard.load(str(folder)).close()
    arrays: list[NDArray[Any]] = [np.array(chunks, np.int64), np.array(builds, np.int64), *_inverted(terms)]
    for name, values in zip(_ARRAYS, arrays, strict=True):
        np.save(folder / f"{name}.npy", values)
    # Edge writes its JSON again on loading, and makes large files whose ends stay empty.
    lasting = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".json")
    lengths = {path: len(path.read_bytes().rstrip(b"\0")) for path in lasting}
    files = {path.relative_to(folder).as_posix(): (length, _crc(path, length)) for path, length in lengths.items()}
    _write_manifest(folder, {"space": source.space, "width": source.width, "files": files})


def _inverted(terms: Sequence[list[int]]) -> tuple[Terms, NDArray[np.uint32], NDArray[np.uint16]]:
    """From each point's terms: all the terms in order, where each one's points start, and those points."""
    every = np.fromiter(chain.from_iterable(terms), np.uint64)
    positions = np.repeat(np.arange(len(terms), dtype=np.uint64), list(map(len, terms)))
    of_term, of_point = np.divmod(np.sort(every * MOST_POINTS + positions), MOST_POINTS)
    distinct, starts = np.unique(of_term, return_index=True)
    return distinct.astype(np.uint32), np.append(starts, len(every)).astype(np.uint32), of_point.astype(np.uint16)


def _create(folder: Path, width: int, *, sealed: bool) -> edge.EdgeShard:
    # The catalog has the vectors in half precision too, so nothing is lost.
    half, on_disk = edge.VectorStorageDatatype.Float16, edge.Memory.Cold
    dense = {VECTOR: edge.EdgeVectorParams(width, edge.Distance.Dot, datatype=half, memory=on_disk)} if width else None
    sparse = edge.EdgeSparseVectorParams(
        _TERMS_POINT_BY_POINT, datatype=half if sealed else None, memory=on_disk if sealed else None
    )
    config = edge.EdgeConfig(
        vectors=dense,
        sparse_vectors={TERMS: sparse},
        quantization_config=edge.TurboQuantQuantizationConfig(bits=edge.TurboQuantBitSize.Bits4) if sealed else None,
        # No graph: it costs five times as much to build as all the rest, and finds less.
        hnsw_config=edge.HnswIndexConfig(m=0, ef_construct=4, full_scan_threshold=10, max_indexing_threads=1),
        optimizers=edge.EdgeOptimizersConfig(default_segment_number=1, max_segment_size=2**30, indexing_threshold=1),
        max_search_threads=1,
        # What a crash loses was never flushed, and is written again from the catalog.
        wal_enabled=False,
    )
    folder.mkdir()
    made = edge.EdgeShard.create(str(folder), config)
    made.update(edge.UpdateOperation.create_field_index("build", edge.IntegerIndexParams(lookup=True, range=False)))
    return made


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    (folder / _MANIFEST).write_text(json.dumps(manifest | {"checksum": _crc_of_json(manifest)}), encoding="utf-8")
    return manifest


@contextmanager
def _reading_files() -> Iterator[None]:
    """Edge meets bad bytes with an error or with a Rust panic, which is no `Exception` and has no importable class."""
    try:
        yield
    except (DamagedIndex, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise DamagedIndex("Its files cannot be read.") from error


def _checksum(ids: tuple[int, int, int], terms: list[int], weights: list[float], vector: Sequence[float]) -> int:
    return zlib.crc32(struct.pack(f"<3Q{len(terms)}I{len(weights) + len(vector)}f", *ids, *terms, *weights, *vector))


def _crc(path: Path, length: int) -> int:
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(min(length - file.tell(), 2**18)):
            crc = zlib.crc32(piece, crc)
    return crc


def _crc_of_json(value: Any) -> int:
    return zlib.crc32(json.dumps(value).encode())
