"""From ranked passages to the evidence that an answer may use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from citewell.core.chunks import Passage
from citewell.core.trace import Span
from citewell.retrieval.duplicates import Seen
from citewell.retrieval.ranking import Ranked

REACH = 3
"""How many chunks on each side of a hit can join it."""
_MOST_PIECES = 8
_SHARE_OF_BUDGET = 4
"""A hit grows by its plain neighbours only up to this fraction of the budget, so that others have room."""

Neighbours = Callable[[Passage], Mapping[int, Passage]]
"""The readable chunks around a passage, by position."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A hit with the text around it: consecutive chunks of one version."""

    id: str
    score: float
    relevance: float | None
    """The reranker's log odds for the hit, if it read it."""
    hit: int
    """The id of the passage that was found."""
    passages: tuple[Passage, ...]
    tokens: int

    @property
    def is_result(self) -> bool:
        """Whether it is what a query or a calculation gave."""
        made = self.passages[0].made
        return made is not None and made.kind in ("query", "calculation")

    @property
    def is_lesson(self) -> bool:
        made = self.passages[0].made
        return made is not None and made.kind == "lesson"


def evidence_of(passages: Sequence[Passage]) -> Evidence:
    """Passages that no search found, such as a section of a document that is read whole."""
    return Evidence(
        id=f"p{passages[0].id}", score=1.0, relevance=None, hit=passages[0].id, passages=tuple(passages), tokens=0
    )


class EvidenceBuilder:
    def __init__(self, neighbours: Neighbours, count: Callable[[str], int], budget: int) -> None:
        self._neighbours = neighbours
        self._count = count
        self._budget = budget
        self._left = budget
        self._used: set[int] = set()

    def build(
        self, ranked: Sequence[Ranked], span: Span, mismatch: Callable[[Passage], str | None] = lambda _: None
    ) -> list[Evidence]:
        """Takes hits, each with its exceptions, while they fit. What is left of the budget grows them, best first."""
        pieces: list[tuple[Ranked, list[Passage], Mapping[int, Passage]]] = []
        seen = Seen()
        for found in ranked:
            passage, dropped = found.passage, None
            if reason := mismatch(passage):
                dropped = reason
            elif seen.again(passage.chunk) or passage.id in self._used:
                dropped = "duplicate"
            elif len(pieces) == _MOST_PIECES:
                dropped = "rank"
            elif self._take(whole := list(_with_exceptions(passage, around := self._neighbours(passage)))):
                pieces.append((found, whole, around))
            elif not pieces and self._take([passage]):
                pieces.append((found, [passage], around))
            else:
                dropped = "budget"
            span.candidates.append(found.traced(dropped))
        for found, passages, around in pieces:
            self._grow(found.passage, passages, around)
        return [
            Evidence(
                id=f"e{number}",
                score=found.score,
                relevance=found.relevance,
                hit=found.passage.id,
                passages=tuple(passages),
                tokens=self._cost(passages),
            )
            for number, (found, passages, _) in enumerate(pieces, 1)
        ]

    def _grow(self, hit: Passage, passages: list[Passage], around: Mapping[int, Passage]) -> None:
        """Adds chunks of the hit's section on alternate sides. A short section ends up whole."""
        for after in (True, False) * REACH:
            at, step = (passages[-1].position, 1) if after else (passages[0].position, -1)
            neighbour = around.get(at + step)
            if neighbour and neighbour.chunk.summarises:
                neighbour = around.get(at + 2 * step)
            if neighbour is None or neighbour.chunk.section != hit.chunk.section or neighbour.id in self._used:
                continue
            if self._cost([*passages, neighbour]) <= self._budget // _SHARE_OF_BUDGET and self._take([neighbour]):
                passages.insert(len(passages) if after else 0, neighbour)

    def _take(self, passages: list[Passage]) -> bool:
        cost = self._cost(passages)
        if cost > self._left or any(passage.id in self._used for passage in passages):
            return False
        self._left -= cost
        self._used.update(passage.id for passage in passages)
        return True

    def _cost(self, passages: Sequence[Passage]) -> int:
        return sum(self._count(passage.chunk.searched) for passage in passages)


def _with_exceptions(passage: Passage, around: Mapping[int, Passage]) -> Iterator[Passage]:
    """The passage, with the rule it is an exception to and the exceptions to it, where a page or limit parted them."""
    first = last = passage.position
    while first - 1 in around and around.get(first, passage).chunk.parts[0].bound:
        first -= 1
    while last + 1 in around and around[last + 1].chunk.parts[0].bound:
        last += 1
    return (around.get(position, passage) for position in range(first, last + 1))
