"""Writes points as rows, and searches them in one snapshot."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import psycopg
import sqlalchemy as sa
from numpy.typing import NDArray

from citewell.core.errors import Unavailable
from citewell.core.limiter import outside_python
from citewell.core.query import Scope
from citewell.store.index import Placement, Point, Scored
from citewell.store.index.pgvector import search
from citewell.store.index.pgvector.connection import IndexConnection, use_binary
from citewell.store.index.pgvector.corpus import CorpusCache, PostingsCache, SearchCorpus
from citewell.store.index.pgvector.packing import pack
from citewell.store.index.pgvector.schema import SETTING, set_up
from citewell.store.postgres import conninfo, engine_for, translated

_SAVE_BUILD = """
INSERT INTO {own}.builds VALUES (:build, :tenant, :collection, :document, :readers, :from, :until, :stamp)
ON CONFLICT (build) DO UPDATE SET tenant = :tenant, collection = :collection, document = :document,
    readers = :readers, first_day = :from, until_day = :until, stamp = :stamp
"""
_PLACE = """
UPDATE {own}.builds
SET collection = :collection, document = :document, readers = :readers, first_day = :from, until_day = :until,
    stamp = :stamp
WHERE build = :build AND stamp <> :stamp
"""
# Adding or dropping points takes their build out of its batch, so that no search finds them there as they were.
_DROP_POINTS = """
WITH dropped AS (DELETE FROM {own}.points WHERE id = ANY(:ids) RETURNING build)
UPDATE {own}.builds SET points = points - lost, batch = NULL
FROM (SELECT build, count(*) AS lost FROM dropped GROUP BY build) AS counted WHERE builds.build = counted.build
"""
# Arrays cannot be ragged, so the points' values come end to end, with the place where each point's begin and end.
_ADD_POINTS = """
WITH given AS (
    SELECT * FROM unnest(:ids, :term_starts, :term_ends, :vector_starts, :vector_ends)
        AS given (id, term_start, term_end, vector_start, vector_end)
), with_terms AS (
    INSERT INTO {own}.points
    SELECT id, :build, (:terms)[term_start + 1 : term_end], (:weights)[term_start + 1 : term_end] FROM given
), with_vectors AS (
    INSERT INTO {own}.vectors
    SELECT id, :build, :space, CAST((:vectors)[vector_start + 1 : vector_end] AS {vector}.vector) FROM given
    WHERE vector_end > vector_start
)
UPDATE {own}.builds SET points = points + (SELECT count(*) FROM given), batch = NULL WHERE build = :build
"""


class PgvectorIndex:
    """Its tables are in the schema `name`. Readers and dates are kept once for a build, and hold for all its points."""

    def __init__(self, url: str, name: str, connections: int | None) -> None:
        self._engine = engine_for(conninfo(url, SETTING), connections)
        use_binary(self._engine)
        self._name = name
        self._schemas: dict[str, str] = {}
        self._corpora = CorpusCache()
        self._postings = PostingsCache()

    def add(self, placement: Placement, points: Sequence[Point], space: str) -> None:
        latest = list({point.id: point for point in points}.values())
        if not latest:
            return
        vectors = [np.empty(0, np.float32) if point.vector is None else point.vector for point in latest]
        term_ends, vector_ends = np.cumsum([len(point.terms) for point in latest]), np.cumsum(list(map(len, vectors)))
        columns = {
            "ids": np.array([point.id for point in latest], np.int64),
            "terms": _keys(placement.tenant, chain.from_iterable(point.terms for point in latest)),
            "weights": np.fromiter(chain.from_iterable(point.terms.values() for point in latest), np.float32),
            "term_starts": np.append(0, term_ends[:-1]),
            "term_ends": term_ends,
            "vectors": np.concatenate(vectors),
            "vector_starts": np.append(0, vector_ends[:-1]),
            "vector_ends": vector_ends,
        }
        # The first statement locks the build's row, so that two writers of a build take turns.
        self._run([_SAVE_BUILD, _DROP_POINTS, _ADD_POINTS], placement.payload() | columns | {"space": space})

    def place(self, placement: Placement) -> None:
        self._run([_PLACE], placement.payload())

    def remove(self, document: str, *, keep_builds: Collection[int] = ()) -> None:
        statement = "DELETE FROM {own}.builds WHERE document = :document AND build <> ALL(CAST(:kept AS bigint[]))"
        self._run([statement], {"document": document, "kept": list(keep_builds)})

    def by_terms(self, terms: Mapping[int, float], scope: Scope, limit: int, hidden: Collection[int]) -> list[Scored]:
        if not terms:
            return []
        asked = dict(zip(_keys(scope.tenant, terms).tolist(), terms.values(), strict=True))
        with self._snapshot(scope, hidden) as (connection, corpus):
            return search.by_terms(connection, self._postings, corpus, asked, limit)

    def by_vector(
        self, vector: NDArray[np.float32], space: str, scope: Scope, limit: int, hidden: Collection[int]
    ) -> list[Scored]:
        with self._snapshot(scope, hidden) as (connection, corpus):
            return search.by_vector(connection, corpus, vector, space, limit)

    def count(self, document: str | None = None) -> int:
        return self._count("document = :document" if document else "true", {"document": document})

    def count_placed(self, placement: Placement) -> int:
        return self._count("build = :build AND stamp = :stamp", placement.payload())

    def documents(self) -> set[str]:
        return {row.document for row in self._run(["SELECT DISTINCT document FROM {own}.builds WHERE points > 0"], {})}

    def optimize(self, is_closed: Callable[[], bool]) -> None:
        with self._connection() as connection:
            pack(connection, is_closed, purges=False)

    def purge(self, check: Callable[[], None] = lambda: None) -> None:
        with self._connection() as connection:
            pack(connection, check, purges=True)
        tables = ", ".join(f"{{own}}.{name}" for name in ("builds", "points", "vectors", "segments", "quantized"))
        with self._connection(isolation_level="AUTOCOMMIT") as connection:
            # Left to itself, VACUUM passes over the indexes when few rows are dead.
            connection.run(f"VACUUM (ANALYZE, INDEX_CLEANUP ON) {tables}")

    def flush(self) -> None:
        """Every write has been committed."""

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _snapshot(self, scope: Scope, hidden: Collection[int]) -> Iterator[tuple[IndexConnection, SearchCorpus]]:
        with outside_python(), self._connection(isolation_level="REPEATABLE READ") as connection:
            yield connection, self._corpora.of(connection, scope, hidden)

    def _count(self, condition: str, values: dict[str, Any]) -> int:
        return int(self._run(["SELECT coalesce(sum(points), 0) FROM {own}.builds WHERE " + condition], values)[0][0])

    def _run(self, statements: list[str], values: dict[str, Any]) -> Sequence[sa.Row[Any]]:
        """In one transaction. The rows are the last statement's."""
        with self._connection() as connection:
            return [connection.run(statement, **values) for statement in statements][-1]

    @contextmanager
    def _connection(self, **options: Any) -> Iterator[IndexConnection]:
        """Commits at the end."""
        with self._translated():
            if not self._schemas:
                with self._engine.begin() as connection:
                    schemas = set_up(connection, self._name)
                self._schemas = schemas
            with self._engine.connect() as connection:
                yield IndexConnection(connection.execution_options(**options), self._schemas)
                connection.commit()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            with translated(SETTING):
                yield
        except sa.exc.DBAPIError as error:
            if not isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
                raise
            raise Unavailable(
                f"The role in CITEWELL_{SETTING} may not make or use the index's schema, {self._name}.",
                "Have an administrator run GRANT CREATE ON DATABASE for that role, or make it the owner of that schema "
                "and its tables.",
            ) from None


def _keys(tenant: str, terms: Iterable[int]) -> NDArray[np.int32]:
    """Term ids as they are stored: signed, and shuffled by the tenant."""
    return ((np.fromiter(terms, np.int64) ^ zlib.crc32(tenant.encode())) - 2**31).astype(np.int32)
