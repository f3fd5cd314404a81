"""The index in PostgreSQL: BM25 from a GIN index of each point's terms, and exact search of pgvector's vectors."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
import sqlalchemy as sa
from numpy.typing import NDArray

from citewell.core.errors import Unavailable
from citewell.core.limiter import outside_python
from citewell.core.query import Scope
from citewell.store.index import Placement, Point, Scored
from citewell.store.postgres import conninfo, engine_for, translated

_SETTING = "INDEX_URL"
# One lock for every installation in the database, since they share the extension.
_SETUP_LOCK = zlib.crc32(b"citewell index")

# {own} is the installation's schema, and {vector} the extension's, which need not be on the search path.
# toast_tuple_target keeps long arrays and wide vectors in their rows, where reading them takes no second look-up.
_TABLES = """
CREATE TABLE {own}.builds (
    build bigint PRIMARY KEY, tenant text NOT NULL, collection text NOT NULL, document text NOT NULL,
    readers text[] NOT NULL, first_day integer NOT NULL, until_day integer NOT NULL, stamp text NOT NULL,
    points integer NOT NULL DEFAULT 0
);
CREATE INDEX ON {own}.builds (tenant);
CREATE INDEX ON {own}.builds (document);
CREATE TABLE {own}.points (
    id bigint PRIMARY KEY, build bigint NOT NULL REFERENCES {own}.builds ON DELETE CASCADE,
    terms integer[] NOT NULL, weights real[] NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON {own}.points (build);
CREATE INDEX ON {own}.points USING gin (terms) WITH (gin_pending_list_limit = 512);
CREATE TABLE {own}.vectors (
    id bigint PRIMARY KEY REFERENCES {own}.points ON DELETE CASCADE, build bigint NOT NULL,
    space text NOT NULL, embedding {vector}.vector NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON {own}.vectors (build)
"""

# A plan made for one scope is no good for the next, and compiling one takes longer than running it.
_TUNING = """
SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('jit', 'off', true),
    set_config('work_mem', '32MB', true)
"""
_CORPUS = "tenant = :tenant AND (CAST(:documents AS text[]) IS NULL OR document = ANY(CAST(:documents AS text[])))"
_ALLOWED = """
first_day <= :last_day AND until_day > :day AND build <> ALL(CAST(:hidden AS bigint[]))
AND (CAST(:readers AS text[]) IS NULL OR readers && CAST(:readers AS text[]))
AND (collection <> ALL(CAST(:personal_collections AS text[])) OR readers && CAST(:personal_readers AS text[]))
AND (CAST(:collections AS text[]) IS NULL OR collection = ANY(CAST(:collections AS text[])))
"""
# OFFSET 0 holds the planner to one look-up for each term, or for each chosen build, whatever its statistics say.
_POSTINGS_OF_TENANT = """
asked CROSS JOIN LATERAL (SELECT * FROM {own}.points WHERE terms @> ARRAY[asked.term] OFFSET 0) AS point
JOIN corpus USING (build)
"""
_POSTINGS_OF_DOCUMENTS = """
corpus CROSS JOIN LATERAL (SELECT * FROM {own}.points WHERE build = corpus.build OFFSET 0) AS point
JOIN asked ON asked.term = ANY(point.terms)
"""
_BY_TERMS = """
WITH asked AS (
    SELECT * FROM unnest(CAST(:terms AS integer[]), CAST(:weights AS real[])) AS asked (term, weight)
), corpus AS MATERIALIZED (
    SELECT build, points, {allowed} AS allowed FROM {{own}}.builds WHERE {corpus}
), postings AS MATERIALIZED (
    SELECT term, point.id, CASE WHEN allowed THEN point.weights[array_position(point.terms, term)] END AS weight
    FROM {postings}
), rarity AS MATERIALIZED (
    SELECT term, weight * ln(1 + (total - holders + 0.5) / (holders + 0.5)) AS factor
    FROM (SELECT term, CAST(count(*) AS float8) AS holders FROM postings GROUP BY term) AS counted
    JOIN asked USING (term) CROSS JOIN (SELECT sum(points) AS total FROM corpus) AS whole
)
SELECT id, CAST(sum(weight * factor) AS real) AS score FROM postings JOIN rarity USING (term)
WHERE weight IS NOT NULL GROUP BY id ORDER BY score DESC, id LIMIT :limit
"""
_BY_VECTOR = f"""
SELECT id, -(embedding OPERATOR({{vector}}.<#>) CAST(:vector AS {{vector}}.vector)) AS score
FROM {{own}}.vectors JOIN {{own}}.builds USING (build)
WHERE space = :space AND {_CORPUS} AND {_ALLOWED} ORDER BY score DESC, id LIMIT :limit
"""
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
_DROP_POINTS = """
WITH dropped AS (DELETE FROM {own}.points WHERE id = ANY(CAST(:ids AS bigint[])) RETURNING build)
UPDATE {own}.builds SET points = points - lost
FROM (SELECT build, count(*) AS lost FROM dropped GROUP BY build) AS counted WHERE builds.build = counted.build
"""
_ADD_POINTS = """
WITH given AS (
    SELECT * FROM unnest(
        CAST(:ids AS bigint[]), CAST(:terms AS text[]), CAST(:weights AS text[]), CAST(:vectors AS text[])
    ) AS given (id, terms, weights, embedding)
), with_terms AS (
    INSERT INTO {own}.points SELECT id, :build, CAST(terms AS integer[]), CAST(weights AS real[]) FROM given
), with_vectors AS (
    INSERT INTO {own}.vectors SELECT id, :build, :space, CAST(embedding AS {vector}.vector) FROM given
    WHERE embedding IS NOT NULL
)
UPDATE {own}.builds SET points = points + (SELECT count(*) FROM given) WHERE build = :build
"""


class PgvectorIndex:
    """Its tables are in the schema `name`. Readers and dates are kept once for a build, and hold for all its points."""

    def __init__(self, url: str, name: str, connections: int | None) -> None:
        self._engine = engine_for(conninfo(url, _SETTING), connections)
        self._name = name
        self._schemas: dict[str, str] = {}

    def add(self, placement: Placement, points: Sequence[Point], space: str) -> None:
        latest = list({point.id: point for point in points}.values())
        if not latest:
            return
        columns = {
            "ids": [point.id for point in latest],
            "terms": [_array(_keys(placement.tenant, point.terms)) for point in latest],
            "weights": [_array(point.terms.values()) for point in latest],
            "vectors": [None if point.vector is None else _vector(point.vector) for point in latest],
        }
        # The first statement locks the build's row, so that two writers of a build take turns.
        self._run([_SAVE_BUILD, _DROP_POINTS, _ADD_POINTS], placement.payload() | columns | {"space": space})

    def place(self, placement: Placement) -> None:
        self._run([_PLACE], placement.payload())

    def remove(self, document: str, *, keep_builds: Collection[int] = ()) -> None:
        statement = "DELETE FROM {own}.builds WHERE document = :document AND build <> ALL(CAST(:kept AS bigint[]))"
        self._run([statement], {"document": document, "kept": list(keep_builds)})

    def by_terms(self, terms: Mapping[int, float], scope: Scope, limit: int, hidden: Collection[int]) -> list[Scored]:
        postings = _POSTINGS_OF_TENANT if scope.documents is None else _POSTINGS_OF_DOCUMENTS
        statement = _BY_TERMS.format(allowed=_ALLOWED, corpus=_CORPUS, postings=postings)
        asked = {"terms": _keys(scope.tenant, terms), "weights": _array(terms.values())}
        return self._search(statement, asked, scope, limit, hidden) if terms else []

    def by_vector(
        self, vector: NDArray[np.float32], space: str, scope: Scope, limit: int, hidden: Collection[int]
    ) -> list[Scored]:
        """Exact search: a graph index loses much of its recall under a permission filter."""
        return self._search(_BY_VECTOR, {"vector": _vector(vector), "space": space}, scope, limit, hidden)

    def count(self, document: str | None = None) -> int:
        return self._count("document = :document" if document else "true", {"document": document})

    def count_placed(self, placement: Placement) -> int:
        return self._count("build = :build AND stamp = :stamp", placement.payload())

    def documents(self) -> set[str]:
        return {row.document for row in self._run(["SELECT DISTINCT document FROM {own}.builds WHERE points > 0"], {})}

    def optimize(self, is_closed: Callable[[], bool]) -> None:
        """Points are searched as they were written."""

    def purge(self, check: Callable[[], None] = lambda: None) -> None:
        # Left to itself, VACUUM passes over the indexes when few rows are dead, and their terms would stay.
        statement = self._sql("VACUUM (ANALYZE, INDEX_CLEANUP ON) {own}.builds, {own}.points, {own}.vectors")
        with self._translated(), self._engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").execute(statement)

    def flush(self) -> None:
        """Every write has been committed."""

    def close(self) -> None:
        self._engine.dispose()

    @outside_python()
    def _search(
        self, statement: str, asked: dict[str, Any], scope: Scope, limit: int, hidden: Collection[int]
    ) -> list[Scored]:
        values = {
            "tenant": scope.tenant,
            "readers": None if scope.readers is None else list(scope.readers),
            "personal_collections": [] if scope.personal_readers is None else list(scope.personal_collections),
            "personal_readers": list(scope.personal_readers or ()),
            "day": scope.day.toordinal(),
            "last_day": (scope.last_day or scope.day).toordinal(),
            "collections": list(scope.collections) or None,
            "documents": None if scope.documents is None else list(scope.documents),
            "hidden": list(hidden),
            "limit": limit,
        }
        return [Scored(row.id, row.score) for row in self._run([_TUNING, statement], values | asked)]

    def _count(self, condition: str, values: dict[str, Any]) -> int:
        return int(self._run(["SELECT coalesce(sum(points), 0) FROM {own}.builds WHERE " + condition], values)[0][0])

    def _run(self, statements: list[str], values: dict[str, Any]) -> Sequence[sa.Row[Any]]:
        """In one transaction. The rows are the last statement's."""
        texts = [self._sql(statement) for statement in statements]
        with self._translated(), self._engine.begin() as connection:
            *_, result = [connection.execute(text, values) for text in texts]
            return result.all() if result.returns_rows else []

    def _sql(self, statement: str) -> sa.TextClause:
        if not self._schemas:
            with self._translated(), self._engine.begin() as connection:
                schemas = _set_up(connection, self._name)
            self._schemas = schemas
        return sa.text(statement.format_map(self._schemas))

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            with translated(_SETTING):
                yield
        except sa.exc.DBAPIError as error:
            if not isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
                raise
            raise Unavailable(
                f"The role in CITEWELL_{_SETTING} may not make or use the index's schema, {self._name}.",
                "Have an administrator run GRANT CREATE ON DATABASE for that role, or make it the owner of that schema "
                "and its tables.",
            ) from None


def _set_up(connection: sa.Connection, name: str) -> dict[str, str]:
    """Makes only what is missing, since even IF NOT EXISTS can need a privilege."""
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
    _install_extension(connection)
    place = "SELECT CAST(CAST(extnamespace AS regnamespace) AS text) FROM pg_extension WHERE extname = 'vector'"
    schemas = {
        "own": connection.dialect.identifier_preparer.quote_identifier(name),
        "vector": connection.execute(sa.text(place)).scalar_one(),
    }
    if not connection.scalar(sa.text("SELECT 1 FROM pg_namespace WHERE nspname = :name"), {"name": name}):
        connection.execute(sa.schema.CreateSchema(name))
    if not connection.scalar(sa.text("SELECT 1 FROM pg_tables WHERE schemaname = :name"), {"name": name}):
        connection.exec_driver_sql(_TABLES.format_map(schemas))
    return schemas


def _install_extension(connection: sa.Connection) -> None:
    if not connection.scalar(sa.text("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")):
        raise Unavailable(
            "The PostgreSQL server that is to hold the index has no pgvector.",
            f"Install pgvector on that server, or set CITEWELL_{_SETTING} to a Qdrant server's URL.",
        )
    try:
        connection.execute(sa.text("CREATE EXTENSION IF NOT EXISTS vector"))
    except sa.exc.ProgrammingError as error:
        if not isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
            raise
        raise Unavailable(
            "pgvector is not enabled in the index's database, and Citewell's role may not enable it.",
            "Have a superuser run CREATE EXTENSION vector in that database.",
        ) from None


def _keys(tenant: str, terms: Iterable[int]) -> list[int]:
    """Term ids as signed integers, shuffled by the tenant so that a search reads no other tenant's postings."""
    salt = zlib.crc32(tenant.encode())
    return [(term ^ salt) - 2**31 for term in terms]


def _array(numbers: Iterable[float]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


def _vector(vector: NDArray[np.float32]) -> str:
    return str(vector.tolist())
