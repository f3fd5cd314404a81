"""Which builds and segments a scope covers, and what a process keeps of them between searches.

A segment never changes, and a corpus is kept only until the index's next write, so nothing kept can be out of date.
"""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from cachetools import LRUCache

from citewell.core.query import Scope
from citewell.store.index.pgvector.connection import IndexConnection
from citewell.store.index.pgvector.segments import Array, Directory, Postings, QuantizedVectors

_CORPORA = 16
"""One question searches the same few scopes several times."""
_POSTINGS_BYTES, _ENTRY_BYTES = 64_000_000, 600

# A plan made for one scope is no good for the next, and compiling one takes longer than running it.
_BEGIN = """
SELECT writer, set_config('plan_cache_mode', 'force_custom_plan', true), set_config('jit', 'off', true),
    set_config('work_mem', '32MB', true) FROM {own}.revision
"""
# PostgreSQL hashes a long list for ANY, where && would compare each reader with each of a hundred groups.
_BATCHES = """
SELECT ARRAY(SELECT id FROM {own}.segments WHERE batch = builds.batch) AS segments, sum(points) AS points,
    string_agg(int8send(build), '') AS builds,
    string_agg(int8send(build), '') FILTER (
        WHERE first_day <= :last_day AND until_day > :day AND build <> ALL(CAST(:hidden AS bigint[]))
        AND (CAST(:collections AS text[]) IS NULL OR collection = ANY(CAST(:collections AS text[])))
        AND (collection <> ALL(CAST(:personal_collections AS text[])) OR readers && CAST(:personal_readers AS text[]))
        AND (CAST(:readers AS text[]) IS NULL OR EXISTS (
            SELECT FROM (SELECT unnest(readers) AS reader) AS listed WHERE reader = ANY(CAST(:readers AS text[]))
        ))
    ) AS allowed
FROM {own}.builds
WHERE tenant = :tenant AND (CAST(:documents AS text[]) IS NULL OR document = ANY(CAST(:documents AS text[])))
GROUP BY batch
"""
_DIRECTORY = "SELECT directory FROM {own}.segments WHERE id = :id"
_QUANTIZED = "SELECT vectors FROM {own}.quantized WHERE segment = :id AND space = :space"
_POSTINGS = """
SELECT (SELECT substring(postings FROM start + 1 FOR length) FROM {own}.segments WHERE id = segment)
FROM unnest(:segments, CAST(:starts AS integer[]), CAST(:lengths AS integer[])) AS part (segment, start, length)
"""
_NO_POSTINGS = Postings.from_bytes(b"")


@dataclass
class LoadedSegment:
    """Its postings are far larger than the rest, and stay on the server."""

    id: int
    directory: Directory
    _quantized: dict[str, QuantizedVectors | None] = field(default_factory=dict)
    _reading: threading.Lock = field(default_factory=threading.Lock)

    def quantized(self, connection: IndexConnection, space: str) -> QuantizedVectors | None:
        with self._reading:
            if space not in self._quantized:
                rows = connection.run(_QUANTIZED, id=self.id, space=space)
                self._quantized[space] = QuantizedVectors.from_bytes(rows[0][0]) if rows else None
            return self._quantized[space]


@dataclass(frozen=True)
class SegmentInScope:
    segment: LoadedSegment
    in_corpus: Array
    """Whether each row counts towards a term's rarity."""
    is_allowed: Array
    """Whether each row may be found."""


@dataclass(frozen=True)
class SearchCorpus:
    """The builds of a tenant, or of its chosen documents."""

    points: int
    segments: list[SegmentInScope]
    loose_builds: Array
    allowed_loose_builds: Array


class CorpusCache:
    def __init__(self) -> None:
        self._recent: LRUCache[tuple[int, Scope, frozenset[int]], SearchCorpus] = LRUCache(_CORPORA)
        self._lock = threading.Lock()
        self._segments: dict[str, dict[int, LoadedSegment]] = {}
        self._reading = threading.Lock()

    def of(self, connection: IndexConnection, scope: Scope, hidden: Collection[int]) -> SearchCorpus:
        """It holds for as long as the connection keeps its snapshot."""
        key = (connection.run(_BEGIN)[0].writer, scope, frozenset(hidden))
        with self._lock:
            corpus = self._recent.get(key)
        corpus = corpus or self._read(connection, scope, hidden)
        with self._lock:
            self._recent[key] = corpus
        return corpus

    def _read(self, connection: IndexConnection, scope: Scope, hidden: Collection[int]) -> SearchCorpus:
        batches = connection.run(
            _BATCHES,
            tenant=scope.tenant,
            readers=None if scope.readers is None else list(scope.readers),
            personal_collections=[] if scope.personal_readers is None else list(scope.personal_collections),
            personal_readers=list(scope.personal_readers or ()),
            day=scope.day.toordinal(),
            last_day=(scope.last_day or scope.day).toordinal(),
            collections=list(scope.collections) or None,
            documents=None if scope.documents is None else list(scope.documents),
            hidden=list(hidden),
        )
        parts = [
            SegmentInScope(segment, *(segment.directory.rows_of(_ids(ids)) for ids in (batch.builds, batch.allowed)))
            for batch in batches
            for segment in (self._segment(connection, scope.tenant, each) for each in batch.segments)
        ]
        if scope.documents is None:
            # Those that were merged away are forgotten.
            self._segments[scope.tenant] = {part.segment.id: part.segment for part in parts}
        loose = [batch for batch in batches if not batch.segments]
        builds, allowed = _ids(*(batch.builds for batch in loose)), _ids(*(batch.allowed for batch in loose))
        return SearchCorpus(sum(batch.points for batch in batches), parts, builds, allowed)

    def _segment(self, connection: IndexConnection, tenant: str, segment_id: int) -> LoadedSegment:
        known = self._segments.setdefault(tenant, {})
        if segment_id not in known:
            with self._reading:
                if segment_id not in known:
                    [[directory]] = connection.run(_DIRECTORY, id=segment_id)
                    known[segment_id] = LoadedSegment(segment_id, Directory.from_bytes(directory))
        return known[segment_id]


class PostingsCache:
    """Those of recent terms. Common terms have most of the postings, and are in many questions."""

    def __init__(self) -> None:
        self._recent: LRUCache[tuple[int, int], Postings] = LRUCache(
            _POSTINGS_BYTES, lambda postings: postings.rows.nbytes + postings.weights.nbytes + _ENTRY_BYTES
        )
        self._lock = threading.Lock()

    def of(
        self, connection: IndexConnection, segments: Sequence[LoadedSegment], terms: list[int]
    ) -> list[list[Postings]]:
        """For each segment, each term's."""
        found, missing, asked = {}, {}, np.array(terms, np.int32)
        for segment in segments:
            starts, lengths = segment.directory.byte_range(asked)
            with self._lock:
                for term, start, length in zip(terms, starts.tolist(), lengths.tolist(), strict=True):
                    found[segment.id, term] = known = self._recent.get((segment.id, term)) if length else _NO_POSTINGS
                    if known is None:
                        missing[segment.id, term] = (segment.id, start, length)
        if missing:
            ids, starts, lengths = np.array(list(missing.values())).T
            rows = connection.run(_POSTINGS, segments=ids, starts=starts, lengths=lengths)
            read = {key: Postings.from_bytes(data) for key, [data] in zip(missing, rows, strict=True)}
            with self._lock:
                self._recent.update(read)
            found |= read
        return [[found[segment.id, term] or _NO_POSTINGS for term in terms] for segment in segments]


def _ids(*aggregates: bytes | None) -> Array:
    return np.frombuffer(b"".join(filter(None, aggregates)), ">i8").astype(np.int64)
