"""Passages in order."""

from dataclasses import dataclass

from citewell.core.chunks import Passage
from citewell.core.trace import Traced


@dataclass(frozen=True)
class Ranked:
    passage: Passage
    score: float

    def traced(self, dropped: str | None = None) -> Traced:
        passage = self.passage
        return Traced(
            document_id=passage.document_id,
            version=passage.version,
            chunk=passage.position,
            page=passage.chunk.page,
            score=round(self.score, 6),
            dropped=dropped,
        )


@dataclass(frozen=True)
class Ranking:
    passages: list[Ranked]
    reranked: bool
    """Whether the scores are the reranker's, from 0 to 1, or only the fused ranks'."""
