"""Passages in order."""

from dataclasses import dataclass

from citewell.core.chunks import Chunk, Passage
from citewell.core.query import Scope
from citewell.core.trace import TracedCandidate, traced
from citewell.retrieval.planner import QueryPlan


@dataclass(frozen=True)
class Ranked:
    passage: Passage
    score: float
    relevance: float | None = None
    """The reranker's own log odds that the passage answers, if it read it."""
    summary: Chunk | None = None
    """The table's summary, if that is what was found: the passage is then its best group of rows."""
    is_foreign: bool = False
    """Whether it is in another language than the question."""

    def traced(self, dropped: str | None = None) -> TracedCandidate:
        return traced(self.passage, self.score, dropped)


@dataclass(frozen=True)
class Ranking:
    passages: list[Ranked]
    plan: QueryPlan
    scope: Scope
    """The one that holds all the passages."""

    @property
    def reranked(self) -> bool:
        return any(found.relevance is not None for found in self.passages)
