"""Reciprocal rank fusion."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

K = 60

T = TypeVar("T", bound=Hashable)


def fuse(rankings: Iterable[tuple[float, Sequence[T]]]) -> dict[T, float]:
    """Best first. An item scores weight / (K + rank) in each ranking. Ties keep the order of first appearance."""
    scores: defaultdict[T, float] = defaultdict(float)
    for weight, ranking in rankings:
        for rank, item in enumerate(dict.fromkeys(ranking), 1):
            scores[item] += weight / (K + rank)
    return dict(sorted(scores.items(), key=lambda entry: -entry[1]))
