"""Reciprocal rank fusion."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from citewell.store.index import Scored

K = 60


def fuse(rankings: Iterable[Sequence[Scored]]) -> list[Scored]:
    """Each id scores 1 / (K + rank) in every ranking that has it. Ties keep the order of first appearance."""
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, found in enumerate(ranking, 1):
            scores[found.id] += 1 / (K + rank)
    return sorted((Scored(*entry) for entry in scores.items()), key=lambda fused: -fused.score)
