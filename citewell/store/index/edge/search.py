"""One search of several shards, for the best points of the permitted builds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citewell.store.index import Scored, idf
from citewell.store.index.edge.build_table import Mask
from citewell.store.index.edge.shard import Ids, Shard

_WIDE = 1 / 6
"""The share of a shard above which Edge's filter costs more than a scan of all of it."""
_FEW = 2048
"""Up to this many permitted points of a shard are scanned exactly."""


class ServedShard:
    """A shard, with each point's row in the table of builds."""

    def __init__(self, shard: Shard, rows: NDArray[np.intp]) -> None:
        self.shard = shard
        self.is_damaged = False
        self.has_replaced = False
        """A replaced point has to leave the disk soon, or it would count again if the later one's shard were lost."""
        self.set_rows(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def set_rows(self, rows: NDArray[np.intp]) -> None:
        self.rows = rows
        self._distinct, self._firsts, self._counts = np.unique(rows, return_index=True, return_counts=True)
        chunks = self.shard.chunks[: len(rows)]
        self._lowest, self._highest = (int(chunks.min()), int(chunks.max())) if len(rows) else (0, -1)

    def positions_of(self, chunks: Ids) -> NDArray[np.intp]:
        # Chunks are numbered as they come, so most shards need no look.
        within = chunks[(self._lowest <= chunks) & (chunks <= self._highest)]
        return np.flatnonzero(np.isin(self.shard.chunks[: len(self)], within)) if len(within) else within

    def points_of(self, row: int) -> int:
        at = self._distinct.searchsorted(row)
        return int(self._counts[at]) if at < len(self._distinct) and self._distinct[at] == row else 0

    def points_in(self, chosen: Mask) -> int:
        return int(self._counts @ chosen[self._distinct])

    def builds_in(self, chosen: Mask) -> list[int]:
        builds: list[int] = self.shard.builds[self._firsts[chosen[self._distinct]]].tolist()
        return builds


def with_rarity(terms: Mapping[int, float], shards: Iterable[ServedShard], corpus: Mask) -> dict[int, float]:
    """The weights of the terms that the corpus has, each multiplied by its IDF there."""
    ordered = np.array(sorted(terms), np.uint32)
    total, holders = 0, np.zeros(len(ordered))
    for served in shards:
        if points := served.points_in(corpus):
            total += points
            holders += served.shard.holders(ordered, corpus.take(served.rows) if points < len(served) else None)
    counts = zip(ordered.tolist(), holders.tolist(), idf(total, holders).tolist(), strict=True)
    return {term: terms[term] * rarity for term, held, rarity in counts if held}


def best_points(query: Any, shards: Sequence[ServedShard], permitted: Mask, limit: int) -> list[Scored]:
    """A shard of which much is permitted is searched whole, and the other hits are dropped afterwards.

    If its last hit still beats the last that is kept, it may have more. It is then searched again, with the filter.
    """
    pending = {served: points for served in shards if (points := served.points_in(permitted))}
    total = sum(pending.values())
    found: dict[ServedShard, tuple[Ids, NDArray[np.float64]]] = {}
    best: list[Scored] = []
    for attempt in count():
        if not pending:
            break
        floors = {}
        for served, points in pending.items():
            if not attempt and points > _WIDE * len(served):
                # Enough to leave `limit` permitted hits, and twice that for a shard that has most of the points.
                builds, depth = None, limit * len(served) // min(points, max(total // 2, 1))
            else:
                # Only points that were replaced can pass the filter and be dropped, so it seldom goes deeper.
                builds, depth = served.builds_in(permitted), limit << attempt
            positions, scores = served.shard.search(query, depth, builds, exact=points <= _FEW)
            floors[served] = scores.min() if len(scores) == depth else -math.inf
            kept = permitted[served.rows[positions]]
            found[served] = served.shard.chunks[positions[kept]], scores[kept]
        chunks, scores = (np.concatenate(each) for each in zip(*found.values(), strict=True))
        order = np.lexsort((chunks, -scores))[:limit]
        best = list(map(Scored, chunks[order].tolist(), scores[order].tolist()))
        last = best[-1].score if len(best) == limit else -math.inf
        pending = {served: points for served, points in pending.items() if floors[served] > last}
    return best
