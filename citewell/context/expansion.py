"""Growing search hits into what a model should read: whole documents, sections, pages, lists and tables."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from citewell.context.evidence import Evidence, Neighbours, evidence_of, with_bound_chunks
from citewell.core.chunks import Passage
from citewell.core.trace import TraceSpan
from citewell.retrieval.duplicates import Deduplicator
from citewell.retrieval.ranking import Ranked

REACH = 24
"""How many chunks on each side of a hit can join it."""
_LEADING = 3
_LEADING_TOKENS, _OTHER_TOKENS = 1_500, 900
"""How far each of the leading hits may grow, and each of the others."""


@dataclass(frozen=True)
class EvidenceBudget:
    tokens: int
    sources: int


class EvidenceExpander:
    """Takes hits best first. Each grows to the largest unit around it that fits its share of the budget."""

    def __init__(self, neighbours: Neighbours, count: Callable[[str], int], budget: EvidenceBudget) -> None:
        self._neighbours = neighbours
        self._count = count
        self._budget = budget
        self._left = budget.tokens
        self._costs: dict[int, int] = {}
        self._used: set[int] = set()
        self._seen = Deduplicator()

    def expand(self, ranked: Sequence[Ranked], span: TraceSpan) -> list[Evidence]:
        evidence: list[Evidence] = []
        for found in ranked:
            passage, dropped = found.passage, None
            if passage.id in self._used:
                pass
            elif len(evidence) == self._budget.sources or (evidence and self._cost([passage]) > self._left):
                dropped = "budget"
            elif self._seen.again(passage.chunk):
                dropped = "duplicate"
            else:
                evidence.append(self._grown(found, len(evidence)))
            span.candidates.append(found.traced(dropped))
        return evidence

    def _grown(self, found: Ranked, rank: int) -> Evidence:
        hit = found.passage
        around = {**self._neighbours(hit), hit.position: hit}
        # Half of what is left stays for the hits to come.
        room = min(_LEADING_TOKENS if rank < _LEADING else _OTHER_TOKENS, self._left // 2)
        units = list(_units(hit, around, rank < _LEADING))
        whole = next((unit for unit in map(self._unused, units) if self._cost(unit) <= room), None)
        passages = whole or self._nearest(hit, units[-1], around, room)
        self._used.update(passage.id for passage in passages)
        # The last unit is the section. One that runs to the end of the reach may go on past it.
        is_cut = bool(self._unused(units[-1])) or any(abs(p.position - hit.position) == REACH for p in units[-1])
        self._left -= (tokens := self._cost(passages))
        return Evidence(
            id=f"e{rank + 1}",
            score=found.score,
            relevance=found.relevance,
            hit=hit.id,
            passages=tuple(passages),
            tokens=tokens,
            is_cut=is_cut,
            after_gaps=_after_gaps(passages, _summaries(around.values())),
        )

    def _nearest(self, hit: Passage, section: list[Passage], around: Mapping[int, Passage], room: int) -> list[Passage]:
        """As much of a long section as fits, and always a rule with its exceptions."""
        taken = self._unused(list(with_bound_chunks(hit, around)))
        for passage in sorted(self._unused(section), key=lambda each: abs(each.position - hit.position - 0.25)):
            if passage not in taken:
                if self._cost([*taken, passage]) > room:
                    break
                taken.append(passage)
        return sorted(taken, key=lambda passage: passage.position)

    def _unused(self, passages: list[Passage]) -> list[Passage]:
        return [passage for passage in passages if passage.id not in self._used and not passage.chunk.summarises]

    def _cost(self, passages: Sequence[Passage]) -> int:
        for passage in (each for each in passages if each.id not in self._costs):
            self._costs[passage.id] = self._count(passage.chunk.text)
        return sum(self._costs[passage.id] for passage in passages)


def in_order(passages: Sequence[Passage], count: Callable[[str], int], tokens: int) -> list[Evidence]:
    """A document's chunks from the first on, as sources of a page or less. The last is cut if some are left."""
    pieces, summaries = list[Evidence](), _summaries(passages)
    for passage in (each for each in passages if not each.chunk.summarises):
        tokens -= (cost := count(passage.chunk.text))
        last = pieces[-1] if pieces else None
        if last and tokens < 0:
            return [*pieces[:-1], replace(last, is_cut=True)]
        before = last.passages[-1].chunk if last else None
        goes_on = last and before and (before.section == passage.chunk.section or last.tokens + cost <= _OTHER_TOKENS)
        if last and before and goes_on and before.page == passage.chunk.page:
            gaps = (*last.after_gaps, *_after_gaps([last.passages[-1], passage], summaries))
            pieces[-1] = replace(last, passages=(*last.passages, passage), tokens=last.tokens + cost, after_gaps=gaps)
        else:
            pieces.append(replace(evidence_of([passage]), tokens=cost))
    return pieces


def _summaries(passages: Iterable[Passage]) -> set[int]:
    return {passage.position for passage in passages if passage.chunk.summarises}


def _after_gaps(passages: Sequence[Passage], summaries: Collection[int]) -> tuple[int, ...]:
    """A table's summary is not in the document, and so leaves no gap. A figure's description stands apart."""
    return tuple(
        passage.id
        for before, passage in pairwise(passages)
        if any(at not in summaries for at in range(before.position + 1, passage.position))
        or passage.chunk.model_written != before.chunk.model_written
    )


def _units(hit: Passage, around: Mapping[int, Passage], leads: bool) -> Iterator[list[Passage]]:
    """Largest first, down to the hit's own section. Only a leading hit brings in the sections beside its own."""
    path, page = hit.chunk.section, hit.chunk.page

    for depth in range(0 if leads else len(path), len(path) + 1):
        yield _stretch(hit, around, partial(_is_under, path[:depth], page))
    if page:
        yield _stretch(hit, around, lambda other: other.chunk.page == page)
    yield _stretch(hit, around, lambda other: other.chunk.section == path)


def _is_under(headings: tuple[str, ...], page: int | None, passage: Passage) -> bool:
    return passage.chunk.section[: len(headings)] == headings or (page is not None and passage.chunk.page == page)


def _stretch(hit: Passage, around: Mapping[int, Passage], belongs: Callable[[Passage], bool]) -> list[Passage]:
    first = last = hit.position
    while first - 1 in around and (belongs(around[first - 1]) or around[first].chunk.parts[0].bound):
        first -= 1
    while last + 1 in around and (belongs(around[last + 1]) or around[last + 1].chunk.parts[0].bound):
        last += 1
    return [around[position] for position in range(first, last + 1)]
