"""Answering a message without a chat model, by quoting the passage that answers it.

`ExtractiveAnswerer` comes first. The functions after it recognise a question that needs a whole table, so that no
single row is quoted as its result, and join a follow-up to the question before it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from citewell.answer import remarks
from citewell.answer.extractive.finder import Look, QuoteEvidence, QuoteFinder
from citewell.answer.extractive.matching import FOLLOWED_BY
from citewell.answer.extractive.messages import QUESTION, kind_of
from citewell.answer.extractive.quotes import Quote
from citewell.answer.extractive.selection import LIKELY
from citewell.answer.extractive.whole_documents import WholeDocuments
from citewell.answer.figures import FigureReader
from citewell.answer.notices import Notices
from citewell.answer.outcome import AnswerOutcome
from citewell.answer.request import AnswerRequest
from citewell.context.evidence import Evidence
from citewell.context.history import PastTurn
from citewell.context.preferences import stated_in
from citewell.context.statements import CitedSentence, Excerpt
from citewell.core import limits
from citewell.core.chunks import Passage
from citewell.core.principal import Principal
from citewell.core.query import Scope, scope_of
from citewell.core.results import Hit
from citewell.core.sources import SourceRef
from citewell.core.trace import Trace
from citewell.language.periods import periods_in, without
from citewell.language.phrases import LETTER, codes_in
from citewell.language.sentences import sentences
from citewell.llm.fallback import ModelCalls
from citewell.models.analyzer import matches, terms
from citewell.models.registry import Models
from citewell.sql import SqlService, TableInfo
from citewell.store.catalog import Catalog

_ADDS_UP = re.compile(
    r"(?i)\b(?:total\w*|sum|add(?:ed)? up|altogether|combined|average|mean(?= of)|median)\b"
    r"|합계|총합|총액|평균|모두|총 "
)
_ASKS_AN_AMOUNT = re.compile(r"(?i)\bhow (?:many|much)\b|\b(?:number|count) of\b|\bspen[dt]\b|몇 ?[개건명]|얼마")
_RANKS = re.compile(
    r"(?i)(?<!at )\b(?:most|least|fewest|(?:high|low|larg|small|bigg|long|short|cheap|earli|old)est|best|top \d+)\b"
    r"|\b(?:above|below|over|under|more than|less than) \W?\d|\bfirst\W*$|가장"
)
_COUNTS_ROWS = re.compile(r"(?i)\b(?:rows|records|entries|times)\b")
_LEADING = 3

_POINTS_BACK = re.compile(
    r"(?i)^\W*(?:\w+\W+)?(?:and|or|also|(?:what|how) about)\b"
    r"|\b(?:(?-i:it)|its|they|them|their|he|she|him|his|her|that|those|one)\b"
    r"|그럼|그러면|그리고|그것|그거|그건|거기|[은는]요?\W*$"
)
_STANDS_ALONE = 4
"""A message with this many terms is searched by itself first, whatever it points at."""
_CARRIED = 300

_LIKELY_TABLES = 4
_LISTED = 30
_SURE = 0.75
"""The confidence from which a message is taken for a whole question, with no second look at what else it may be."""
_LEEWAY = 0.15
"""By how much less likely the reading as a follow-up may be, and still be preferred."""
_NOTICES = {"greeting": "greeted", "thanks": "welcome", "rewording": "cannot_write", "request": "noted"}


@dataclass(frozen=True)
class ExtractiveAnswerer:
    """Replies to one message with a quote, a question back, a short notice, or an abstention."""

    catalog: Catalog
    models: Models
    quote_finder: QuoteFinder
    whole_documents: WholeDocuments
    tables: SqlService
    figures: FigureReader

    def answer(
        self,
        principal: Principal,
        request: AnswerRequest,
        history: Sequence[PastTurn],
        trace: Trace,
        calls: ModelCalls | None = None,
    ) -> AnswerOutcome:
        """With `calls`, a vision model may read a figure for the question."""

        def look(question: str, evidence: list[Evidence]) -> list[Evidence]:
            return self.figures.read(principal, question, evidence, calls) if calls else evidence

        message, notices, scope = request.query.text, Notices(request.query.text), scope_of(principal, request.query)
        with trace.span("understood") as span:
            question = _without_preferences(message).replace(FOLLOWED_BY, " - ")
            span.note = "with its conversation" if history else "a whole question"
        if not question:
            return AnswerOutcome("needs_clarification", [CitedSentence(notices("remembered"))])
        if chosen := completed(question, history):
            again = replace(request, query=replace(request.query, text=chosen[: limits.MAX_QUESTION_CHARS]))
            return replace(self.answer(principal, again, [], trace, calls), understood=chosen)
        request = replace(request, query=replace(request.query, text=question))
        last = next((turn for turn in reversed(history) if turn.answer and turn.answer.citations), None)
        if reply := self.whole_documents.answer(principal, request.query, last, trace):
            return reply
        is_bare = _lacks_subject(question) and len(request.query.documents or ()) != 1
        alone = [] if is_bare else self.quote_finder.gather(principal, request, "", look, trace)
        if _confidence(alone) < _SURE and (kind := kind_of(question, self.models)) != QUESTION:
            return self._to_a_remark(kind, scope, notices)
        findings = self._in_conversation(principal, request, history, alone, look, trace) or alone
        if not findings:
            return AnswerOutcome("needs_clarification", [CitedSentence(notices("what_about"))])
        searched = [finding.asked.text if finding.is_dated else finding.question for finding in findings]
        trace.drafts.searched += searched if searched != [message] else []
        needs_query = None if findings[0].quoted.choices else self._needs_query(scope, findings, notices)
        reply = needs_query or _quoted(findings, notices)
        is_reworded = findings is not alone or any(finding.is_corrected for finding in findings)
        return replace(reply, understood=" ".join(finding.question for finding in findings) if is_reworded else None)

    def _in_conversation(
        self,
        principal: Principal,
        request: AnswerRequest,
        history: Sequence[PastTurn],
        alone: list[QuoteEvidence],
        look: Look,
        trace: Trace,
    ) -> list[QuoteEvidence]:
        """What the message finds together with the question before it, if that is the better reading."""
        followed = _follow_up(request.query.text, history, request.query.as_of)
        if followed is None or len(alone) > 1 or (followed.is_long and _confidence(alone) >= _SURE):
            return []
        query = replace(request.query, text=followed.text[-limits.MAX_QUESTION_CHARS :])
        together = self.quote_finder.gather(principal, replace(request, query=query), followed.about, look, trace)
        if followed.leans:
            return together
        if _confidence(alone) >= LIKELY and alone[0].quoted.keys[:1] == together[0].quoted.keys[:1]:
            return []
        return together if _confidence(together) >= max(_confidence(alone) - _LEEWAY, LIKELY) else []

    def _to_a_remark(self, kind: str, scope: Scope, notices: Notices) -> AnswerOutcome:
        if kind in _NOTICES:
            return AnswerOutcome("needs_clarification", [CitedSentence(notices(_NOTICES[kind]))])
        with self.catalog.read() as tx:
            openings = tx.passages.openings(scope, _LISTED + 1)
        if not openings:
            return AnswerOutcome("abstained", [CitedSentence(notices("no_documents"))])
        listed = sorted(openings[:_LISTED], key=lambda passage: passage.title.casefold())
        titles = Counter(each.title for each in listed)
        names = [each.title if titles[each.title] == 1 else f"{each.title} ({each.key})" for each in listed]
        said = [
            CitedSentence(name, (Excerpt(each, each.chunk.parts[:1]),), "\n- ")
            for name, each in zip(names, listed, strict=True)
        ]
        more = [CitedSentence(notices("more_documents"), lead="\n\n")] * (len(openings) > _LISTED)
        sources = frozenset(passage.origin for passage in listed)
        return AnswerOutcome("answered", [CitedSentence(notices("documents")), *said, *more], sources=sources)

    def _needs_query(self, scope: Scope, findings: Sequence[QuoteEvidence], notices: Notices) -> AnswerOutcome | None:
        """The rows that a search happens to find are never given for a whole table's sum, count or ranking."""
        question = " ".join(finding.question for finding in findings)
        rows = next(filter(None, map(_table_to_query, findings)), None)
        table = self.tables.holding(scope, rows) if rows else None
        if table is None and _adds_up(question) and not any(each.quoted != Quote() for each in findings):
            table, rows = self._likeliest_table(scope, question, findings), None
        if table is None:
            return None
        headings = (Excerpt(rows, rows.chunk.parts[:1]),) if rows else ()
        return AnswerOutcome(
            "abstained",
            [CitedSentence(notices("needs_query", table=table.source.title), headings)],
            sources=frozenset({table.source.ref, *(e.passage.origin for e in headings)}),
        )

    def _likeliest_table(self, scope: Scope, question: str, findings: Sequence[QuoteEvidence]) -> TableInfo | None:
        """A database's table, or a sheet if no prose bears on the question and it names no code that nothing has."""
        best = (finding.closest[0].key.passage for finding in findings if finding.closest)
        is_unknown = any(codes_in(finding.asked.inner) and not finding.candidates for finding in findings)
        no_sheet = is_unknown or any(not passage.chunk.columns for passage in best)
        if no_sheet:
            with self.catalog.read() as tx:
                if not tx.databases.of(scope.tenant):
                    return None
        tables = self.tables.relevant(scope, question, _LIKELY_TABLES)
        return next((table for table in tables if table.database or not (no_sheet or table.source.page)), None)


def _adds_up(question: str) -> bool:
    return any(kind.search(question) for kind in (_ADDS_UP, _ASKS_AN_AMOUNT, _RANKS))


def _table_to_query(finding: QuoteEvidence) -> Passage | None:
    """Rows of the table that the question adds up, counts or ranks, unless one row or sentence says the result."""
    question, quoted = finding.asked.inner, finding.quoted.keys
    evidence = [each.evidence for each in finding.candidates]
    adds = _ADDS_UP.search(question)
    word = set(terms(adds[0])) if adds else set()
    if not _adds_up(question) or any(not each.is_row and word <= set(terms(each.quote)) for each in quoted):
        return None
    if finding.quoted.reason and not (adds or _RANKS.search(question)):
        return None
    leading = (passage for piece in evidence[:_LEADING] for passage in piece.passages if passage.id == piece.hit)
    passage = next((each for each in (*(e.passage for e in quoted), *leading) if _rows([each])), None)
    if passage is None:
        return None
    same = [
        p
        for piece in evidence
        for p in piece.passages
        if (p.origin, p.chunk.columns) == (passage.origin, passage.chunk.columns)
    ]
    # A follow-up's row takes the place of the one before it.
    synonyms = (name for each in finding.asked.expansions for name in each.synonyms)
    rows, said = _rows(same), set(terms(" ".join([finding.asked.about or question, *synonyms])))
    totals = [row for row in rows if word and word <= set(terms(row.quote))]
    fits = {row: _words_named(row, said) for row in rows if row not in totals}
    named = [row for row, fit in fits.items() if fit and fit == max(fits.values())]
    # A printed table's labels are long and seldom said in full, so there a quoted row stands unless it is to be added.
    if passage.chunk.page and quoted and (totals or not (adds or _RANKS.search(question))):
        return None
    if (
        len(rows) < 2
        or (totals and not named)
        or any(_words_named(row, said) and len(terms(row.parts[0].cells[0])) > 1 for row in totals)
    ):
        return None
    is_column = word <= set(terms(" ".join(passage.chunk.columns)))
    one_row_says = (
        is_column
        and not _COUNTS_ROWS.search(question)
        and (len(named) == 1 or (not named and quoted and not adds and not _RANKS.search(question)))
    )
    return None if one_row_says else passage


def _rows(passages: list[Passage]) -> list[Excerpt]:
    whole = (passage for passage in passages if not passage.chunk.summarises)
    return [Excerpt(passage, (part,)) for passage in whole for part in passage.chunk.parts if part.kind == "row"]


def _words_named(row: Excerpt, said: set[str]) -> int:
    """How many words there are in the cells that the question says in full."""
    labels = (set(terms(cell)) for cell in row.parts[0].cells if LETTER.search(cell))
    return sum(len(label) for label in labels if label <= said)


@dataclass(frozen=True)
class FollowUp:
    """A message joined to the question before it, so that both can be searched together."""

    text: str
    """The earlier question, and then the message."""
    about: str
    """What is new in it. An answer that lacks this would only repeat the last one."""
    is_long: bool
    """Whether the message has words enough to be a whole question."""
    leans: bool
    """Whether the message makes little sense alone."""


def _follow_up(message: str, history: Sequence[PastTurn], today: date) -> FollowUp | None:
    """None without an earlier question."""
    asked = [
        turn.answer.understood or turn.question if turn.answer else turn.question for turn in history if _asks(turn)
    ]
    if not asked:
        return None
    # The question that opened the thread has the subject, and the last one may have narrowed it.
    opening, *later = asked[-1].split(FOLLOWED_BY)
    if not history[-1].answer and len(asked) > 1 and _leans(opening):
        # A client's transcript does not say what its follow-ups were taken to mean.
        opening, later = next((each for each in asked[::-1] if not _leans(each)), asked[0]), [opening]
    has_subject = bool(later) and not _POINTS_BACK.match(later[-1]) and not _POINTS_BACK.match(message)
    kept, columns = later[-1:] * has_subject, _columns_shown(history)
    if not columns.isdisjoint(terms(message)):
        # After "and Dublin?", "and meals?" is still about Dublin.
        kept = [each for each in later if not set(terms(_POINTS_BACK.sub(" ", each))) <= columns][-1:]
    earlier = FOLLOWED_BY.join(each.rstrip("?？. ")[:_CARRIED] for each in (opening, *kept))
    about, times = message, periods_in(message, today)
    for period in reversed(times):
        about = without(about, period)
    if has_time := bool(times) or terms(message) in (["now"], ["today"]):
        about = about if times else ""
        for period in reversed(periods_in(earlier, today)):
            earlier = without(earlier, period)
    about = " ".join(
        word for word in _POINTS_BACK.sub(" ", about).split() if not set(terms(word)) <= set(terms(earlier))
    )
    # One that gives only another time is the same question again, and has no words of its own for a passage to meet.
    added = f" {_POINTS_BACK.sub('', message).strip()}" if has_time and not about else f"{FOLLOWED_BY}{message}"
    return FollowUp(
        earlier.rstrip("?？. ") + added,
        about.strip("?？. "),
        len(set(terms(message))) >= _STANDS_ALONE,
        _leans(message),
    )


def completed(message: str, history: Sequence[PastTurn]) -> str | None:
    """The question that was asked back, with the choice that this message makes."""
    answer, said = history[-1].answer if history else None, set(terms(message))
    chosen = [choice for choice in answer.choices if said and said <= set(terms(choice))] if answer else []
    return f"{history[-1].question.rstrip('?？. ')} ({chosen[0]})?" if len(chosen) == 1 else None


def _lacks_subject(message: str) -> bool:
    """Whether nothing in the message says what it is about, as in "How much does it cost?"."""
    return len(set(terms(_POINTS_BACK.sub(" ", message)))) <= _is_pronoun(message)


def _columns_shown(history: Sequence[PastTurn]) -> set[str]:
    """The terms of the column headings in the last answer that cited anything."""
    cited = next((turn.answer.citations for turn in reversed(history) if turn.answer and turn.answer.citations), [])
    return set(terms(" ".join(citation.headings for citation in cited)))


def _is_pronoun(message: str) -> bool:
    return any(not terms(found[0]) and found.start() > 0 for found in _POINTS_BACK.finditer(message))


def _leans(message: str) -> bool:
    count = len(set(terms(message)))
    return count == 0 or (count < _STANDS_ALONE and _POINTS_BACK.search(message) is not None)


def _asks(turn: PastTurn) -> bool:
    """A greeting or thanks breaks no thread."""
    answer = turn.answer
    return bool(terms(turn.question)) and not (answer and not answer.choices and answer.status == "needs_clarification")


def _quoted(findings: Sequence[QuoteEvidence], notices: Notices) -> AnswerOutcome:
    sources = _sources(findings)
    if len(findings) == 1 and (choices := findings[0].quoted.choices):
        return AnswerOutcome(
            "needs_clarification", [CitedSentence(notices.which(choices))], choices=choices, sources=sources
        )
    answered = [finding for finding in findings if finding.quoted.said]
    rulings = [ruling for finding in answered for ruling in finding.rulings]
    said = [] if answered else [CitedSentence(_why_not(findings[0], notices))]
    for finding in findings if answered else ():
        undecided = [each for r in finding.rulings if not r.winner for each in remarks.both_sides(r, notices)]
        first, *rest = (
            undecided or finding.quoted.said or [CitedSentence(notices("unanswered", question=finding.question))]
        )
        said += [replace(first, lead="\n\n"), *rest]
    said += (each for ruling in rulings for each in remarks.overruled(ruling, notices))
    cited = {excerpt.passage.origin for each in said for excerpt in each.excerpts}
    times = [finding.time for finding in findings if finding.time]
    said += (each for time in times for each in remarks.versions(time, cited, notices))
    return AnswerOutcome(
        "abstained" if not answered else "answered" if all(ruling.winner for ruling in rulings) else "conflict",
        said,
        rulings=rulings,
        as_of=times[0].when.day if len(times) == 1 else None,
        closest=[] if answered else [hit_of(c.key, f.question, c.confidence) for f in findings for c in f.closest],
        sources=sources,
    )


def hit_of(excerpt: Excerpt, question: str, score: float = 1.0) -> Hit:
    """The chunk that the excerpt stands in."""
    text = excerpt.passage.chunk.text
    return Hit(text=text, score=round(score, 3), source=excerpt.passage.source(), matches=matches(text, question))


def _why_not(finding: QuoteEvidence, notices: Notices) -> str:
    for derived in finding.asked.derived if not finding.candidates else ():
        return notices("not_stated", term=derived.term, sources="; ".join(names[0] for names in derived.sources))
    return finding.quoted.reason or notices("unsure" if finding.closest else "not_found")


def _confidence(findings: Sequence[QuoteEvidence]) -> float:
    return max((finding.confidence for finding in findings), default=0.0)


def _without_preferences(message: str) -> str:
    said = [message[start:end] for start, end in sentences(message)]
    kept = [sentence for sentence in said if not stated_in(sentence)]
    return message if kept == said else " ".join(kept)


def _sources(findings: Sequence[QuoteEvidence]) -> frozenset[SourceRef]:
    return frozenset(origin for finding in findings for origin in finding.sources())
