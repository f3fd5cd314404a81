"""Choosing the sentence or row of each piece of evidence that best answers a question, and how likely it is to."""

import math
import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

from citewell.answer.extractive.matching import ParsedQuestion, coverage, names_row, names_section
from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt, statements
from citewell.core.trace import Trace
from citewell.language.instructions import is_instruction
from citewell.language.phrases import codes_in
from citewell.models.analyzer import terms
from citewell.retrieval.glossary import glossed, in_words_of
from citewell.retrieval.rerank import RerankService

LIKELY = 0.4
"""The confidence from which a candidate is shown as the answer."""
_DOUBTED = 0.3
_JUDGED = (6, 4, 3, 1, 1, 1)
"""How many statements the reranker reads, of each piece of evidence in turn."""
_LEADING = 2
_ENOUGH_TERMS = 0.4
"""Without a reranker: the share of the question's terms that a passage needs in order to answer."""
_SPECIAL_CASE = re.compile(
    r"(?:After|With|If|Once|For) ([^,]{3,50}), [^,]*\b(?:gets?|receives?|may|must|can|entitled)\b"
)
# The rest are in log odds.
_COVERAGE, _NAMED_ROW = 6.0, 16.0
_UNASKED_CASE = 5.0
"""What a rule loses for opening with a condition that the question does not bring up."""
_WORTH_READING = 6.0
_SURE = 6.0
"""The reader's margin over which no other passage is read."""
_NO_ANSWER = -11.5
"""The reader's margin under which a passage is on the subject but does not answer."""
_WORTH_COMPARING, _BEARS = -3.0, -4.0
_LIMIT, _MOST_LEAD = 12.0, 8.0


@dataclass(frozen=True, kw_only=True)
class Signals:
    """What tells whether a piece of evidence answers. Scores are in log odds, and shares from 0 to 1."""

    statement: float
    """The reranker's score for the best sentence or row."""
    behind: float
    """How far the search ranked the hit below its first."""
    lead: float
    """How far above all others."""
    named: float
    """How fully the question names the row or the section."""
    is_leading: float
    """Whether the search and the statement together put it among the best two."""
    reader: float
    """By how much the reader prefers an answer to none."""
    follows: float
    """Whether the question was searched with the one before it. The next three are 0 if not."""
    follows_statement: float
    topic: float
    """The share of the earlier question's terms that the evidence lacks."""
    news: float
    """The same for the follow-up's own terms."""
    constant: float = 1.0


_WEIGHTS = Signals(
    statement=0.15,
    behind=-0.15,
    lead=0.28,
    named=1.5,
    is_leading=1.31,
    reader=0.05,
    follows=2.31,
    follows_statement=0.15,
    topic=-1.35,
    news=-1.08,
    constant=-1.73,
)
"""A logistic regression, which `benchmarks/casual_answers.py --fit` works out. Its questions name too few rows to
weigh that signal, so that weight was chosen."""


@dataclass(frozen=True)
class Candidate:
    key: Excerpt
    evidence: Evidence
    confidence: float
    """The chance that what is quoted around the key answers in full."""
    is_pinpointed: bool = False
    """Whether the reader found the answer's very words in the key."""
    signals: Signals | None = None

    @property
    def bears(self) -> bool:
        """Whether the key speaks to the question, however the search ranked it."""
        return self.signals.statement > _BEARS if self.signals else self.confidence >= LIKELY


class SentenceSelector:
    """Scores sentences and rows with the reranker and the reader, and gives each candidate a confidence."""

    def __init__(self, reranker: RerankService, abstain_below: float, reads: bool) -> None:
        self._reranker = reranker
        self._floor = _log_odds(abstain_below)
        self._reads = reads

    def candidates(self, asked: ParsedQuestion, evidence: Sequence[Evidence], trace: Trace) -> list[Candidate]:
        """The likeliest first."""
        shortlists = _shortlists(asked, evidence)
        excerpts = [excerpt for shortlist in shortlists.values() for excerpt in shortlist]
        texts = [glossed(_in_context(excerpt), asked.expansions) for excerpt in excerpts]
        is_reranked = any(piece.relevance is not None for piece in evidence)
        judged = self._reranker.scores(asked.own_words, texts, trace) if is_reranked and texts else None
        if judged is None:
            return _by_words(asked, shortlists)
        meaning, reads = dict(zip(excerpts, judged, strict=True)), self._reads
        totals = {
            piece: {excerpt: score + meaning[excerpt] for excerpt, score in shortlist.items()}
            for piece, shortlist in shortlists.items()
        }
        promise = {piece: _log_odds(piece.score) + max(scores.values()) for piece, scores in totals.items()}
        found = []
        for piece in sorted(totals, key=lambda piece: -promise[piece]):
            key, margin, pointed = max(totals[piece], key=totals[piece].__getitem__), None, None
            rivals = _rivals(asked, piece, evidence)
            ahead = [promise[each] - promise[piece] for each in rivals if promise.get(each, -math.inf) > promise[piece]]
            is_leading = len(ahead) < _LEADING and max(ahead, default=0) < _WORTH_READING
            if reads and is_leading and not key.is_row:
                margin, pointed = self._read(asked, key, trace)
                reads = margin is not None and (margin <= _SURE or _are_close(promise))
            key = pointed if pointed and asked.is_factual else key
            gap = _log_odds(piece.score) - max((_log_odds(each.score) for each in rivals), default=-12)
            statement = _limited(max(meaning[excerpt] for excerpt in totals[piece]))
            signals = Signals(
                statement=statement,
                behind=_limited(max(-gap, 0)),
                lead=min(max(gap, 0), _MOST_LEAD),
                named=names_row(asked, key) or names_section(asked, key),
                is_leading=is_leading,
                reader=_limited(margin or 0),
                follows=asked.follows,
                follows_statement=asked.follows * statement,
                topic=1 - asked.share_of(asked.earlier, _text_of(piece)),
                news=1 - asked.share_of(asked.about, _text_of(piece)),
            )
            confidence = self._confidence(asked, key, piece, signals)
            is_pinpointed = key == pointed
            # The reader learnt from plain questions of fact, and only for those is its "no" worth anything.
            if asked.is_factual and not signals.named and margin is not None and margin < _NO_ANSWER:
                confidence = min(confidence, _DOUBTED)
            found.append(Candidate(key, piece, confidence, is_pinpointed, signals))
        return sorted(found, key=lambda candidate: -candidate.confidence)

    def span(self, asked: ParsedQuestion, excerpt: Excerpt, trace: Trace) -> tuple[int, int] | None:
        """Where in the statement the reader finds the answer."""
        text = _in_context(excerpt)
        extract, opening = self._reranker.extract(asked.tidy, text, trace), len(text) - len(excerpt.reading)
        is_found = extract and extract.margin > _WORTH_COMPARING and extract.start >= opening
        return (extract.start - opening, extract.end - opening) if extract and is_found else None

    def best_for(self, question: str, excerpts: Sequence[Excerpt], trace: Trace) -> Excerpt | None:
        """The one that answers another question, if one does."""
        scores = self._reranker.scores(question, [each.quote for each in excerpts], trace) if excerpts else None
        return excerpts[scores.index(max(scores))] if scores and max(scores) > 0 else None

    def _read(self, asked: ParsedQuestion, key: Excerpt, trace: Trace) -> tuple[float | None, Excerpt | None]:
        """The reader's margin in the key's chunk, and the sentence in which it finds an answer."""
        chunk = key.passage.chunk
        extract = self._reranker.extract(
            in_words_of(chunk.searched, asked.tidy, asked.expansions), chunk.searched, trace
        )
        if extract is None:
            return None, None
        at = extract.start - (len(chunk.searched) - len(chunk.text))
        parts = (part for part in chunk.parts if part.kind == "sentence" and part.start <= at < part.end)
        found = (Excerpt(key.passage, (part,)) for part in parts if extract.margin > 0)
        return extract.margin, next(
            (each for each in found if not (is_instruction(each.quote) or each.is_struck)), None
        )

    def _confidence(self, asked: ParsedQuestion, key: Excerpt, piece: Evidence, signals: Signals) -> float:
        if codes_in(asked.inner) and asked.share_in(key.passage.chunk.searched) == 1:
            # The reranker makes little of a bare code.
            signals = replace(signals, statement=max(signals.statement, 0.0))
        score = signals.statement if piece.relevance is None else (signals.statement + piece.relevance) / 2
        odds = sum(weight * signal for weight, signal in zip(astuple(_WEIGHTS), astuple(signals), strict=True))
        chance = 1 / (1 + math.exp(-odds))
        return min(chance, _DOUBTED) / 3 if score < self._floor and not signals.named else chance


def _in_context(excerpt: Excerpt) -> str:
    return " ".join([*(f"{heading}:" for heading in excerpt.passage.chunk.section[-1:]), excerpt.reading])


def _shortlists(asked: ParsedQuestion, evidence: Sequence[Evidence]) -> dict[Evidence, dict[Excerpt, float]]:
    """The statements of each piece that have most of the question's words. An order to a model answers nothing."""
    found = [(piece, each) for piece in evidence for each in statements(piece) if not is_instruction(each.quote)]
    if asked.derived:
        # One of a ratio's ingredients would pass for the ratio.
        found = [(piece, each) for piece, each in found if asked.names_derived(_in_context(each))]
    texts, scored = [_in_context(each) for _, each in found], dict[Evidence, dict[Excerpt, float]]()
    for (piece, each), text, share in zip(found, texts, coverage(asked, texts), strict=True):
        condition = _SPECIAL_CASE.match(each.quote)
        scored.setdefault(piece, {})[each] = (
            _COVERAGE * (share + bool(asked.about) * asked.share_of(asked.about, text))
            + _NAMED_ROW * names_row(asked, each)
            - _UNASKED_CASE * bool(condition and not asked.met_by(condition[1]))
            - (each.passage.id != piece.hit)
        )
    # Words say little about a passage in another language.
    is_blind = not any(map(asked.met_by, texts))
    return {
        piece: dict(sorted(scores.items(), key=lambda each: -each[1])[: most * (3 if is_blind else 1)])
        for (piece, scores), most in zip(scored.items(), _JUDGED, strict=False)
    }


def _rivals(asked: ParsedQuestion, piece: Evidence, evidence: Sequence[Evidence]) -> list[Evidence]:
    """In a question about two companies, the answer for one does not compete with that for the other."""
    others = frozenset[str]().union(*(side for side in asked.sides if piece.found.document_id not in side))
    is_sided = any(piece.found.document_id in side for side in asked.sides)
    return [each for each in evidence if each is not piece and not (is_sided and each.found.document_id in others)]


def _by_words(asked: ParsedQuestion, shortlists: dict[Evidence, dict[Excerpt, float]]) -> list[Candidate]:
    """Without a reranker."""
    found = []
    for rank, (piece, scores) in enumerate(shortlists.items()):
        key = next(iter(scores))
        share = max(asked.share_in(piece.found.chunk.searched), names_row(asked, key)) if terms(asked.inner) else 0
        answers = share >= _ENOUGH_TERMS and asked.share_of(asked.about, _text_of(piece)) >= 0.5
        confidence = 0.5 + 0.5 / (1 + math.exp(0.35 * rank - scores[key] / 2 + 3)) if answers else share / 2.5
        found.append(Candidate(key, piece, confidence))
    return sorted(found, key=lambda candidate: -candidate.confidence)


def _are_close(promise: dict[Evidence, float]) -> bool:
    first, second, *_ = sorted([*promise.values(), -math.inf], reverse=True)
    return first - second < _WORTH_READING / 2


def _text_of(piece: Evidence) -> str:
    return "\n".join([piece.found.key, *(passage.chunk.searched for passage in piece.passages)])


def _limited(odds: float) -> float:
    return max(-_LIMIT, min(odds, _LIMIT))


def _log_odds(share: float) -> float:
    return math.log(max(share, 1e-300) / max(1 - share, 1e-15))
