"""The search index. A point is one chunk: its terms, its vector, and who may see it when."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from citewell.core.dates import Window
from citewell.core.query import Scope


@dataclass(frozen=True)
class Point:
    id: int
    terms: Mapping[int, float]
    vector: NDArray[np.float32] | None


@dataclass(frozen=True, kw_only=True)
class Placement:
    """What all the points of one build are filtered by."""

    tenant: str
    collection: str
    document: str
    build: int
    readers: frozenset[str]
    window: Window

    def payload(self) -> dict[str, Any]:
        fields = {
            "tenant": self.tenant,
            "collection": self.collection,
            "document": self.document,
            "build": self.build,
            "readers": sorted(self.readers),
            "from": self.window.start.toordinal(),
            "until": self.window.end.toordinal(),
        }
        # The stamp lets an update skip the points that are right already.
        return fields | {"stamp": hashlib.sha256(repr(fields).encode()).hexdigest()[:16]}


@dataclass(frozen=True)
class Scored:
    id: int
    score: float


def idf(points: int, holders: NDArray[Any]) -> NDArray[np.float64]:
    """BM25's rarity of each term, from how many of the points have it."""
    rarities: NDArray[np.float64] = np.log((points + 1) / (holders + 0.5))
    return rarities


class Index(Protocol):
    """Each embedder's vectors have a space of their own, named by its fingerprint, so two are never compared.

    It is shared between threads. One on a server raises Outage while that cannot be reached.
    """

    def add(self, placement: Placement, points: Sequence[Point], space: str) -> None:
        """A point that is there already is replaced."""

    def place(self, placement: Placement) -> None:
        """Gives a build's points these readers and dates."""

    def remove(self, document: str, *, keep_builds: Collection[int] = ()) -> None: ...

    def by_terms(self, terms: Mapping[int, float], scope: Scope, limit: int, hidden: Collection[int]) -> list[Scored]:
        """BM25, with each term's rarity taken from the tenant's own documents. `hidden` builds are left out."""

    def by_vector(
        self, vector: NDArray[np.float32], space: str, scope: Scope, limit: int, hidden: Collection[int]
    ) -> list[Scored]: ...

    def count(self, document: str | None = None) -> int: ...

    def count_placed(self, placement: Placement) -> int:
        """The build's points that have just these readers and dates."""

    def documents(self) -> set[str]:
        """Every document that has a point."""

    def flush(self) -> None:
        """The points that were added before this outlast a crash."""

    def optimize(self, is_closed: Callable[[], bool]) -> None:
        """Brings new points into the form that is searched fastest. It is called often, and stops once `is_closed`."""

    def purge(self, check: Callable[[], None] = ...) -> None:
        """Gives up the space of removed points. `check` may raise to stop the work."""

    def close(self) -> None: ...
