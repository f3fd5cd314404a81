"""Packs loose builds into segments, and merges small batches. No writer or search waits for it.

A segment never changes. A build that is removed or written again merely stops naming its batch.
"""

import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from citewell.store.index.pgvector.connection import IndexConnection
from citewell.store.index.pgvector.segments import Array, QuantizedVectors, invert

T = TypeVar("T")

_FEWEST_POINTS = 256
"""Fewer loose points than this are searched quickly enough as rows."""
_MOST_POINTS = 32_768
_MOST_BYTES = 100_000_000
"""Of a segment's rows, so that wide vectors take no more memory to pack."""
_STALL_SECONDS = 60
"""PostgreSQL ends the session of a packer that is silent for this long, so a hung process stops no other's packing."""

# The row with no batch counts a tenant's loose points.
_BATCHES = """
WITH stored AS (SELECT tenant, batch, sum(points) AS stored FROM {own}.segments GROUP BY tenant, batch),
named AS (SELECT tenant, batch, sum(points) AS live FROM {own}.builds GROUP BY tenant, batch)
SELECT tenant, stored.batch, CAST(coalesce(sum(live), 0) AS bigint) AS live, max(stored) AS stored
FROM named FULL JOIN stored USING (tenant, batch) GROUP BY tenant, stored.batch ORDER BY tenant, live
"""
_BUILDS_OUTSIDE = """
SELECT build, points, CAST(xmin AS text) AS revision FROM {own}.builds
WHERE tenant = :tenant AND points > 0 AND (batch IS NULL OR batch <> ALL(CAST(:kept AS bigint[]))) ORDER BY build
"""
# OFFSET 0 holds the planner to one look-up for each build and point, in order, whatever its statistics say.
_POINTS = """
SELECT point.id, point.build, array_send(terms) AS terms, array_send(weights) AS weights,
    space, {vector}.vector_send(embedding) AS embedding
FROM unnest(CAST(:builds AS bigint[])) AS chosen
CROSS JOIN LATERAL (SELECT * FROM {own}.points WHERE build = chosen OFFSET 0) AS point
LEFT JOIN LATERAL (SELECT * FROM {own}.vectors WHERE id = point.id OFFSET 0) AS embedded ON true
"""
_ADD_SEGMENT = "INSERT INTO {own}.segments VALUES (:id, :batch, :tenant, :points, :directory, :postings)"
_ADD_QUANTIZED = "INSERT INTO {own}.quantized VALUES (:id, :space, :vectors)"
# A build that has been written since it was read, or is being written, is left for the next time.
_ADOPT = """
UPDATE {own}.builds SET batch = :batch WHERE build IN (
    SELECT build FROM {own}.builds
    JOIN unnest(CAST(:builds AS bigint[]), CAST(:revisions AS text[])) AS packed (build, revision) USING (build)
    WHERE CAST(builds.xmin AS text) = revision FOR NO KEY UPDATE OF builds SKIP LOCKED
)
"""
_DROP_BATCHES = "DELETE FROM {own}.segments WHERE tenant = :tenant AND batch = ANY(CAST(:batches AS bigint[]))"


def pack(connection: IndexConnection, is_closed: Callable[[], object], *, purges: bool) -> None:
    """If it `purges`, it waits for any other packer, and no point that was removed before then stays in a segment."""
    key = zlib.crc32(f"citewell packing {connection.schemas['own']}".encode())
    if purges:
        connection.run("SELECT pg_advisory_lock(:key)", key=key)
    elif not connection.run("SELECT pg_try_advisory_lock(:key)", key=key)[0][0]:
        return
    try:
        connection.run(f"SET idle_in_transaction_session_timeout = '{_STALL_SECONDS}s'")
        for tenant, batches in groupby(connection.run(_BATCHES), lambda row: row.tenant):
            _pack_tenant(connection, tenant, list(batches), is_closed, purges)
    finally:
        connection.raw.rollback()
        connection.run("RESET idle_in_transaction_session_timeout")
        connection.run("SELECT pg_advisory_unlock(:key)", key=key)


def _pack_tenant(
    connection: IndexConnection, tenant: str, batches: list[sa.Row[Any]], is_closed: Callable[[], object], purges: bool
) -> None:
    packed = [row for row in batches if row.batch is not None]
    dropped = {row.batch for row in packed if row.live < row.stored * (1 if purges else 0.5)}
    points = sum(row.live for row in batches if row.batch is None or row.batch in dropped)
    if points < _FEWEST_POINTS and not dropped:
        return
    # Smallest first, and only with as many points again, so that a point is packed a few times and not each time.
    for row in packed:
        if row.batch not in dropped and row.live < min(2 * points, _MOST_POINTS / 2):
            dropped.add(row.batch)
            points += row.live
    kept = [row.batch for row in packed if row.batch not in dropped]
    for builds in _grouped(connection.run(_BUILDS_OUTSIDE, tenant=tenant, kept=kept), lambda row: row.points):
        if not _add_batch(connection, tenant, builds, is_closed):
            return
        connection.raw.commit()
    connection.run(_DROP_BATCHES, tenant=tenant, batches=list(dropped))
    connection.raw.commit()


def _add_batch(
    connection: IndexConnection, tenant: str, builds: Sequence[sa.Row[Any]], is_closed: Callable[[], object]
) -> bool:
    batch, ids = _new_id(), [row.build for row in builds]
    with closing(connection.execute(_POINTS, {"builds": ids}, yield_per=1_000)) as rows:
        for points in _grouped(rows, _share_of_segment):
            if is_closed():
                return False
            _add_segment(connection, tenant, batch, points)
    connection.run(_ADOPT, batch=batch, builds=ids, revisions=[row.revision for row in builds])
    return True


def _add_segment(connection: IndexConnection, tenant: str, batch: int, points: Sequence[sa.Row[Any]]) -> None:
    ids, builds, terms, weights, spaces, embeddings = zip(*points, strict=True)
    directory, postings = invert(ids, builds, _arrays(terms, ">i4"), _arrays(weights, ">f4"))
    named = {"id": _new_id(), "batch": batch, "tenant": tenant}
    connection.run(_ADD_SEGMENT, **named, points=len(points), directory=directory.to_bytes(), postings=postings)
    for space in set(spaces) - {None}:
        rows = [row for row, own in enumerate(spaces) if own == space]
        vectors = QuantizedVectors.of(rows, [np.frombuffer(embeddings[row], ">f4", offset=4) for row in rows])
        connection.run(_ADD_QUANTIZED, **named, space=space, vectors=vectors.to_bytes())


def _arrays(values: Iterable[bytes], dtype: str) -> list[Array]:
    """PostgreSQL sends an array as five words of header, and then each element after its length."""
    return [np.frombuffer(value, dtype)[6::2] for value in values]


def _share_of_segment(point: sa.Row[Any]) -> float:
    return max(1, (2 * len(point.terms) + len(point.embedding or b"")) * _MOST_POINTS / _MOST_BYTES)


def _grouped(items: Iterable[T], points_of: Callable[[T], float]) -> Iterator[list[T]]:
    """Into as many as fit a segment. One that is larger comes alone."""
    group: list[T] = []
    total = 0.0
    for item in items:
        total += (points := points_of(item))
        if group and total > _MOST_POINTS:
            yield group
            group, total = [], points
        group.append(item)
    if group:
        yield group


def _new_id() -> int:
    """Random, since processes keep segments by their ids, and a restored database would give a number out again."""
    return secrets.randbits(63)
