"""Finds a quoted answer to one question: its evidence, the quote, and any conflict.

Start with `QuoteFinder`. It uses `SubjectCheck` to rule passages out, and `CandidateBuilder` to fit the rest into a
budget.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from citewell.answer.extractive.conflicts import ConflictFinder
from citewell.answer.extractive.matching import ParsedQuestion, ProperNames
from citewell.answer.extractive.named_documents import MOST_CHOICES
from citewell.answer.extractive.passages import LONGEST
from citewell.answer.extractive.questions import one_for_each_time, questions_in
from citewell.answer.extractive.quotes import Quote, QuoteBuilder
from citewell.answer.extractive.selection import LIKELY, Candidate, SentenceSelector
from citewell.answer.notices import Notices
from citewell.answer.request import AnswerRequest
from citewell.answer.time_filter import TimeAsked, time_asked, when_of
from citewell.context.conflicts import ConflictRuling, settle
from citewell.context.evidence import Evidence, Neighbours, with_bound_chunks
from citewell.context.statements import Excerpt
from citewell.core.chunks import Passage
from citewell.core.limiter import python_turn
from citewell.core.metadata import ORGANISATION_WORDS, YEARS_RESTATED, DocumentMetadata, years_in, years_reported
from citewell.core.principal import Principal
from citewell.core.query import Scope, scope_of
from citewell.core.sources import SourceRef
from citewell.core.trace import Trace, TraceSpan, traced
from citewell.language.periods import periods_in
from citewell.language.phrases import codes_in, phrases
from citewell.models.analyzer import terms
from citewell.models.registry import Models
from citewell.retrieval.duplicates import Deduplicator
from citewell.retrieval.planner import QueryPlan
from citewell.retrieval.ranking import Ranked
from citewell.retrieval.retriever import Retriever
from citewell.store.catalog import Catalog
from citewell.verification.scoring import Scorer

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]\w*|\b[A-Z]\w+(?=['’]s\b)")
_PERHAPS_A_NAME = re.compile(r"^[A-Z]\w+(?= (?!the |an? |all |me )\w)|\b[A-Z]{3,}\b|\b\w+(?=['’]s\b)")
_MONTH = re.compile("(?:Jan|Feb)r?uary|March|April|May|June|July|August|October|(?:Sept|Nov|Dec)ember")

REACH = 3
"""How many chunks on each side of a hit can join it."""
_MOST_PIECES = 8
_SHARE_OF_BUDGET = 4
"""A hit grows by its plain neighbours only up to this fraction of the budget, so that others have room."""

Look = Callable[[str, list[Evidence]], list[Evidence]]
"""Gives the evidence with its figures read afresh for a question."""

_LEAST_BUDGET, _MOST_BUDGET = 600, 3_000
_WORTH_SHOWING, _MOST_CLOSEST = 0.12, 3


class SubjectCheck:
    """Keeps a passage from answering for a code, a company or a year that it is not about."""

    def __init__(
        self, plan: QueryPlan, candidates: Sequence[Passage], metadata_of: Callable[[int], DocumentMetadata]
    ) -> None:
        explained = " ".join(expansion.term for expansion in plan.expansions)
        sure, perhaps = (
            set(terms(" ".join(n for n in kind.findall(plan.inner) if n not in explained and not _MONTH.fullmatch(n))))
            for kind in (_NAME, _PERHAPS_A_NAME)
        )
        unheard = perhaps.difference(*(terms(passage.chunk.searched) for passage in candidates if perhaps))
        self._names = sure | unheard
        codes = codes_in(plan.inner) - codes_in(explained) - plan.focus.names
        self._unknown_code = codes.difference(*(_keys(passage) for passage in candidates if codes))
        self._years = years_in(plan.core)
        self._focus = plan.focus
        self._metadata_of = metadata_of
        self._candidates = candidates
        self._terms = set(terms(plan.inner))

    def mismatch(self, passage: Passage) -> str | None:
        """Why the passage cannot answer, if it cannot."""
        if self._unknown_code:
            return "other_code"
        meta = self._metadata_of(passage.build_id)
        # A policy often never names the company that it is for, so only reports are held to the rest.
        if not meta.is_report:
            return "other_period" if self._has_fitter_edition(passage) else None
        text, named = passage.chunk.searched, self._focus.names
        its_own = named and passage.document_id in self._focus.documents | self._focus.passed_over
        if not its_own and (not self._names <= set(terms(text)) or (named and named.isdisjoint(_keys(passage)))):
            return "other_subject"
        covered = {year - gap for year in meta.years for gap in range(YEARS_RESTATED + 1)}.union(years_in(text))
        return "other_period" if self._years and covered.isdisjoint(self._years) else None

    def _has_fitter_edition(self, passage: Passage) -> bool:
        """Whether the same short report, for the year asked or else a later one, says as much."""
        own = years_reported(passage.title)
        if not own or not set(self._years).isdisjoint([*own, *years_in(passage.chunk.text)]):
            return False
        name, held = _without_digits(passage.title), self._terms.intersection(terms(passage.chunk.searched))
        return any(
            (years[0] in self._years if self._years else years[0] > own[0]) and held <= set(terms(other.chunk.searched))
            for other in self._candidates
            if _without_digits(other.title) == name and (years := years_reported(other.title))
        )


def _without_digits(title: str) -> str:
    return "".join(char for char in title if not char.isdecimal())


def _keys(passage: Passage) -> set[str]:
    return {phrase.key for phrase in phrases(f"{passage.key}\n{passage.chunk.searched}", ORGANISATION_WORDS)}


class CandidateBuilder:
    """Turns ranked passages into the few short stretches of text that a quote is chosen from."""

    def __init__(self, neighbours: Neighbours, count: Callable[[str], int], budget: int) -> None:
        self._neighbours = neighbours
        self._count = count
        self._budget = budget
        self._left = budget
        self._used: set[int] = set()

    def build(
        self, ranked: Sequence[Ranked], span: TraceSpan, mismatch: Callable[[Passage], str | None] = lambda _: None
    ) -> list[Evidence]:
        """Takes hits, each with its exceptions, while they fit. What is left of the budget grows them, best first."""
        pieces: list[tuple[Ranked, list[Passage], Mapping[int, Passage]]] = []
        seen = Deduplicator()
        for found in ranked:
            passage, dropped = found.passage, None
            if reason := mismatch(passage):
                dropped = reason
            elif seen.again(passage.chunk) or passage.id in self._used:
                dropped = "duplicate"
            elif len(pieces) == _MOST_PIECES:
                dropped = "rank"
            elif self._take(whole := list(with_bound_chunks(passage, around := self._neighbours(passage)))):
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


def _sections_joined(evidence: Sequence[Evidence]) -> list[Evidence]:
    """Pieces that touch within one section become the better of them, so that a table keeps the rule under it."""
    joined: list[Evidence] = []
    for piece in evidence:
        at = next((at for at, better in enumerate(joined) if _touch(better, piece)), None)
        if at is None:
            joined.append(piece)
        else:
            passages = sorted((*joined[at].passages, *piece.passages), key=lambda passage: passage.position)
            joined[at] = replace(joined[at], passages=tuple(passages), tokens=joined[at].tokens + piece.tokens)
    return joined


def _touch(one: Evidence, other: Evidence) -> bool:
    first, second = sorted((one, other), key=lambda piece: piece.found.position)
    is_one_section = (one.found.build_id, one.found.chunk.section) == (other.found.build_id, other.found.chunk.section)
    # A table's summary may stand between them.
    return is_one_section and second.passages[0].position - first.passages[-1].position <= 1 + bool(
        second.passages[0].chunk.columns
    )


@dataclass(frozen=True, kw_only=True)
class QuoteEvidence:
    """All that was found for one question: the candidates, the quote, and the rulings on conflicts."""

    question: str
    """With its typos corrected."""
    asked: ParsedQuestion
    candidates: list[Candidate]
    quoted: Quote
    rulings: list[ConflictRuling]
    is_corrected: bool
    is_dated: bool
    time: TimeAsked | None = None

    @property
    def confidence(self) -> float:
        return self.candidates[0].confidence if self.candidates else 0.0

    @property
    def closest(self) -> list[Candidate]:
        """The candidates worth showing with an abstention. Empty if even the first is far off."""
        leading = self.candidates[:_MOST_CLOSEST] if self.confidence >= _WORTH_SHOWING else []
        return [each for each in leading if each.confidence >= self.confidence / 4]

    def sources(self) -> set[SourceRef]:
        """Of all that is shown."""
        claims = [claim for ruling in self.rulings for claim in (*ruling.overruled, *(s.claim for s in ruling.sides))]
        others = self.candidates if self.quoted.choices else [] if self.quoted.said else self.closest
        named = self.candidates if self.quoted.reason else []
        excerpts = [*self.quoted.excerpts, *(c.excerpt for c in claims), *(each.key for each in (*others, *named))]
        return {excerpt.passage.origin for excerpt in excerpts}


class QuoteFinder:
    """Splits a message into its questions. For each one it searches, chooses a quote and looks for conflicts."""

    def __init__(
        self,
        catalog: Catalog,
        models: Models,
        retriever: Retriever,
        selector: SentenceSelector,
        budget: int,
        timeout: float,
    ) -> None:
        self._catalog = catalog
        self._models = models
        self._retriever = retriever
        self._selector = selector
        self._names = ProperNames(models)
        self._budget = min(budget, _MOST_BUDGET)
        self._timeout = timeout

    def gather(
        self, principal: Principal, request: AnswerRequest, about: str, look: Look, trace: Trace
    ) -> list[QuoteEvidence]:
        """A finding for each thing that the question asks."""
        question = request.query.text
        parts = questions_in(question)
        if len(parts) == 1 and not request.dated and self._has_versions_since(principal, request, question):
            parts = one_for_each_time(question, request.query.as_of)
        findings = []
        for part in parts:
            asked = replace(request, query=replace(request.query, text=part))
            with python_turn():
                findings.append(self._find(principal, asked, about, len(parts), look, trace))
        return findings

    def _find(
        self, principal: Principal, request: AnswerRequest, about: str, parts: int, look: Look, trace: Trace
    ) -> QuoteEvidence:
        query, when, first_span = request.query, when_of(request), len(trace.spans)
        ranking, notices = self._retriever.rank(principal, query, trace, when), Notices(query.text)
        asked = ParsedQuestion.of(
            ranking.plan.within([found.passage.document_id for found in ranking.passages[:1]]), about
        )
        with trace.span("context") as span, self._catalog.read() as tx:
            builder = CandidateBuilder(
                lambda passage: tx.passages.around(ranking.scope, passage, REACH),
                self._models.tokens().count,
                max(self._budget // parts, _LEAST_BUDGET),
            )
            ranked = [found.passage for found in ranking.passages]
            metas = {build: tx.vocabulary.metadata(build) for build in {passage.build_id for passage in ranked}}
            mismatch = cache(SubjectCheck(ranking.plan, ranked, metas.__getitem__).mismatch)
            evidence = _sections_joined(builder.build(ranking.passages[: query.top_k], span, mismatch))
            standings = tx.versions.standings(passage.document_id for passage in ranked)
            has_documents = bool(evidence) or tx.passages.any_in(ranking.scope)
        # A version may have been withdrawn since it was ranked.
        evidence = look(query.text, [piece for piece in evidence if piece.found.origin in standings])
        quoter = QuoteBuilder(asked, self._selector, self._names, partial(self._around, ranking.scope), notices, trace)
        with trace.span("quoted") as span:
            candidates = self._selector.candidates(asked, evidence, trace)
            quoted = quoter.answer(candidates) if has_documents else Quote(reason=notices("no_documents"))
            if not ranking.plan.focus.names and (companies := _companies(candidates, metas)):
                quoted = Quote(choices=companies)
            span.candidates = [traced(excerpt.passage) for excerpt in quoted.excerpts]
        rulings = []
        with trace.span("conflicts") as span:
            finder = ConflictFinder(
                asked,
                Scorer(self._models, self._timeout, trace),
                cache(partial(self._selector.span, asked, trace=trace)),
                metas.__getitem__,
                self._names.is_name,
            )
            key = quoted.keys[0] if quoted.keys and not asked.sides else None
            if key and (dispute := finder.dispute(key, _rivals(key, candidates))):
                rulings.append(settle(dispute, standings, when.day if when else query.as_of))
                quoted = _of_the_winner(rulings[0], candidates, quoter) or quoted
            span.candidates = [traced(s.claim.excerpt.passage, dropped=s.ground) for r in rulings for s in r.sides]
        finding = QuoteEvidence(
            question=ranking.plan.corrected or query.text,
            is_corrected=bool(ranking.plan.corrected),
            asked=asked,
            candidates=candidates,
            quoted=quoted,
            rulings=rulings,
            is_dated=bool(when),
        )
        sources = finding.sources()
        with self._catalog.read() as tx:
            used = (passage for passage in ranked if passage.origin in sources)
            return replace(finding, time=time_asked(tx, when, used, trace.spans[first_span:]))

    def _around(self, scope: Scope, passage: Passage) -> Mapping[int, Passage]:
        with self._catalog.read() as tx:
            return tx.passages.around(scope, passage, REACH)

    def _has_versions_since(self, principal: Principal, request: AnswerRequest, question: str) -> bool:
        today = request.query.as_of
        periods = periods_in(question, today)
        if len(periods) < 2:
            return False
        since = replace(scope_of(principal, request.query), day=min(p.day(today) for p in periods), last_day=today)
        with self._catalog.read() as tx:
            return tx.passages.any_later(since)


def _rivals(key: Excerpt, candidates: Sequence[Candidate]) -> list[Excerpt]:
    """What each other document answers."""
    best = {each.key.passage.document_id: each.key for each in reversed(candidates) if each.bears}
    return [rival for document_id, rival in reversed(best.items()) if document_id != key.passage.document_id]


def _of_the_winner(ruling: ConflictRuling, candidates: Sequence[Candidate], quoter: QuoteBuilder) -> Quote | None:
    if ruling.winner is None:
        return None
    key = ruling.winner.claim.excerpt
    own = next(each for each in candidates if key.passage in each.evidence.passages)
    return quoter.quote(replace(own, key=key), LONGEST)


def _companies(candidates: Sequence[Candidate], metas: dict[int, DocumentMetadata]) -> list[str]:
    """Those whose reports all answer a question that names none."""
    likely = [metas[each.key.passage.build_id] for each in candidates if each.confidence >= LIKELY]
    names = dict.fromkeys(meta.organisation for meta in likely if meta.is_report and meta.organisation)
    return list(names)[:MOST_CHOICES] if len(names) > 1 and likely[0].is_report else []
