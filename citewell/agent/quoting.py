"""An answer without a chat model: the sentences or rows that answer, in the source's words, or a reason why not."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from citewell.agent.statements import Excerpt, Statement, joined, statements
from citewell.context.evidence import Evidence
from citewell.core.results import Citation
from citewell.core.trace import Trace
from citewell.models.analyzer import terms
from citewell.retrieval.judge import Judge

_PIECES_READ = 4
_STATEMENTS_JUDGED = 24
_SHORT_ANSWER = 400
"""A second statement is quoted only while the answer stays within this many characters."""
_MARGIN = 5.0
"""How far, in log odds, a second statement may score below the best."""
_ENOUGH_TERMS = 0.4
"""Without a reranker: the share of the question's terms that a passage needs in order to answer."""


@dataclass(frozen=True)
class Quoted:
    text: str
    citations: list[Citation] = field(default_factory=list)
    """Empty for an abstention."""


@dataclass(frozen=True)
class _Scored:
    statement: Statement
    score: float


class Quoter:
    def __init__(self, judge: Judge, abstain_below: float) -> None:
        self._judge = judge
        self._abstain_below = abstain_below

    def answer(self, question: str, evidence: Sequence[Evidence], reranked: bool, trace: Trace) -> Quoted:
        asked = set(terms(question))
        relevant = [
            piece
            for piece in evidence
            if (piece.score >= self._abstain_below if reranked else _coverage(asked, piece) >= _ENOUGH_TERMS)
        ]
        candidates = _by_terms(asked, [found for piece in relevant[:_PIECES_READ] for found in statements(piece)])
        if not candidates:
            return _abstain("the passages closest to the question do not answer it")
        judged = self._by_meaning(question, candidates[:_STATEMENTS_JUDGED], trace) if reranked else None
        return _write(_choose(judged or candidates, _MARGIN if judged else 0.0))

    def _by_meaning(self, question: str, candidates: list[_Scored], trace: Trace) -> list[_Scored] | None:
        """Each statement by itself, weighed with the passage that it comes from."""
        found = [candidate.statement for candidate in candidates]
        scores = self._judge.scores(question, [_in_context(statement.core) for statement in found], trace)
        if scores is None:
            return None
        scored = (
            _Scored(statement, _log_odds(score) + _log_odds(statement.evidence.score))
            for statement, score in zip(found, scores, strict=True)
        )
        return sorted(scored, key=lambda entry: -entry.score)


def nothing_found(has_documents: bool) -> Quoted:
    if has_documents:
        return _abstain("no passage in the documents you can read matches the question")
    return _abstain("there is no document that you can read, in force on that day and within the filters")


def _abstain(reason: str) -> Quoted:
    return Quoted(f"I cannot answer this: {reason}.")


def _in_context(excerpt: Excerpt) -> str:
    return " ".join([*(f"{heading}:" for heading in excerpt.passage.chunk.section[-1:]), excerpt.reading])


def _coverage(asked: set[str], piece: Evidence) -> float:
    """The share of the question's terms that are in the passage that was found."""
    hit = next(passage for passage in piece.passages if passage.id == piece.hit)
    return len(asked.intersection(terms(hit.chunk.searched))) / len(asked) if asked else 0.0


def _by_terms(asked: set[str], found: list[Statement]) -> list[_Scored]:
    """Best first, by the question's terms that each holds, rare ones counting most, and by its passage's rank."""
    held = [asked.intersection(terms(_in_context(statement.core))) for statement in found]
    spread = Counter(term for matched in held for term in matched)
    pieces = list(dict.fromkeys(statement.evidence.id for statement in found))
    scored = []
    for statement, matched in zip(found, held, strict=True):
        weight = sum(math.log(1 + len(found) / spread[term]) for term in matched)
        in_hit = statement.core.passage.id == statement.evidence.hit
        scored.append(
            _Scored(statement, (1 + weight) * (1.0 if in_hit else 0.6) * 0.8 ** pieces.index(statement.evidence.id))
        )
    return sorted(scored, key=lambda entry: -entry.score)


def _choose(scored: list[_Scored], margin: float) -> list[Excerpt]:
    """The best statement, and a runner-up from the same evidence if it is close and the two are short."""
    best, chosen = scored[0], [scored[0].statement]
    length = sum(len(excerpt.reading) for excerpt in best.statement.whole)
    for other in scored[1:]:
        statement = other.statement
        near = best.score - other.score <= (margin / 10 if statement.core.is_row else margin)
        same_kind = (
            statement.evidence is best.statement.evidence and statement.core.is_row == best.statement.core.is_row
        )
        if near and same_kind and length + sum(len(excerpt.reading) for excerpt in statement.whole) <= _SHORT_ANSWER:
            chosen.append(statement)
            break
    excerpts = {
        (excerpt.passage.position, part.start): Excerpt(excerpt.passage, (part,))
        for statement in chosen
        for excerpt in statement.whole
        for part in excerpt.parts
    }
    return list(joined([excerpts[place] for place in sorted(excerpts)]))


def _write(excerpts: list[Excerpt]) -> Quoted:
    citations = [
        Citation(
            id=str(number), quote=excerpt.quote, headings=excerpt.headings, source=excerpt.passage.source(excerpt.parts)
        )
        for number, excerpt in enumerate(excerpts, 1)
    ]
    # A document's own "[2]" must not pass for one of our markers.
    readings = [re.sub(r"\[(\^?\w{1,12})\]", r"(\1)", excerpt.reading) for excerpt in excerpts]
    return Quoted("\n".join(f"{text} [{cited.id}]" for text, cited in zip(readings, citations, strict=True)), citations)


def _log_odds(score: float) -> float:
    score = min(max(score, 1e-9), 1 - 1e-9)
    return math.log(score / (1 - score))
