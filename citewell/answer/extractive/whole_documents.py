"""Requests about a whole document, without a chat model: what changed in it, and its sections' opening sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import chain

from citewell.answer.changes import VersionChanges, terms_of
from citewell.answer.extractive.named_documents import MOST_CHOICES, VERSION_NUMBERS, DocumentResolver, NamedDocuments
from citewell.answer.extractive.passages import is_list, nested
from citewell.answer.notices import Notices
from citewell.answer.outcome import AnswerOutcome
from citewell.context.evidence import Evidence, sections_of
from citewell.context.history import PastTurn
from citewell.context.statements import CitedSentence, Excerpt, statements, with_exceptions
from citewell.core.dates import Standing
from citewell.core.principal import Principal
from citewell.core.query import Query, scope_of
from citewell.core.sources import SourceRef
from citewell.core.trace import Trace
from citewell.language.instructions import is_instruction
from citewell.language.periods import periods_in
from citewell.models.analyzer import terms
from citewell.store.catalog import Catalog

_CHANGES = re.compile(
    r"(?i)\bwhat(?:['’]s| has| have| had| was| is| exactly)?(?: been)?"
    r" (?:changed|new\b|updated|different (?:in|about))|\bwhat (?:was|were) .{1,60}\b(?:previously|before)\W*$"
    r"|\b(?:what|which|list|show|any|summari[sz]e)\b(?: \w+){0,3} changes"
    r"(?: (?:were|have been|in|to|since|between)\b|\W*$)|\bhow (?:has|have|did) .{1,60} changed?\b"
    r"|\b(?:has|have|did) .{1,60} changed?(?: since\b|\W*$)|\bdiff\w* between .{0,30}\bv(?:ersions?\b|\d)"
    r"|바뀌었|바뀐|변경된|변경되었|변경 ?(?:사항|내용)|달라진|달라졌"
)
_SUMMARY = re.compile(r"(?i)\bsummari[sz]e\b|\b(?:an?|short|brief) (?:summary|overview)\b|^summary\b|\btl;?dr\b|요약")
_TELLS_OF_CHANGE = re.compile(
    r"(?i)\b(?:chang|new\b|now\b|previous|no longer|increas|decreas|replac|updat)|변경|개정|신설"
)
_OPENINGS = 20
_A_SENTENCE = 5
"""In words."""


def _wants_whole_document(message: str) -> bool:
    return bool(_CHANGES.search(message) or _SUMMARY.search(message))


@dataclass(frozen=True)
class WholeDocuments:
    catalog: Catalog
    naming: DocumentResolver
    changes: VersionChanges

    def answer(self, principal: Principal, query: Query, last: PastTurn | None, trace: Trace) -> AnswerOutcome | None:
        """None unless a summary or a list of changes is wanted, and a document is meant."""
        if not _wants_whole_document(query.text):
            return None
        first_span, wants_changes = len(trace.spans), bool(_CHANGES.search(query.text))
        named = self.naming.named(principal, query, last, trace, revised=wants_changes)
        if len(named.documents) > 1:
            return self._which(principal, named, Notices(query.text))
        reply = self._changes(principal, query, named) if wants_changes else self._summary(principal, query, named)
        if reply is None:
            del trace.spans[first_span:]
        return reply

    def _which(self, principal: Principal, named: NamedDocuments, notices: Notices) -> AnswerOutcome:
        if len(named.documents) > MOST_CHOICES:
            return AnswerOutcome("needs_clarification", [CitedSentence(notices("which_document"))])
        with self.catalog.read() as tx:
            consulted = tx.versions.readable(scope_of(principal), tx.versions.standings(named.documents))
            keys = tx.documents.keys(named.documents)
        titles = list(named.documents.values())
        choices = sorted(titles if len(set(titles)) == len(titles) else keys.values())
        asking = [CitedSentence(notices.which(choices))]
        return AnswerOutcome("needs_clarification", asking, choices=choices, sources=frozenset(consulted))

    def _summary(self, principal: Principal, query: Query, named: NamedDocuments) -> AnswerOutcome | None:
        with self.catalog.read() as tx:
            passages = [p for at in named.documents for p in tx.passages.of_version(scope_of(principal, query), at)]
        if not passages:
            return None
        opened, notices = _openings(sections_of(passages)), Notices(query.text)
        said = [CitedSentence(notices("openings", name=passages[0].title)), *opened]
        return AnswerOutcome("answered" if opened else "abstained", said, sources=frozenset([passages[0].origin]))

    def _changes(self, principal: Principal, query: Query, named: NamedDocuments) -> AnswerOutcome | None:
        """None if the question is not about versions, as when a report says how its revenue changed."""
        if not named.documents and not named.topic:
            return _abstention("no document that you can read has an earlier version to compare with")
        first = named.passages[0] if named.passages else None
        document_id = next(iter(named.documents), first.document_id if first else None)
        if document_id is None:
            return None
        with self.catalog.read() as tx:
            standings = {origin.version: found for origin, found in tx.versions.standings([document_id]).items()}
            is_report = first is not None and tx.vocabulary.metadata(first.build_id).is_report
        if not named.documents and first and (is_report or named.topic.isdisjoint(terms(first.chunk.searched))):
            return None
        if len(standings) < 2:
            its_own = (passage.chunk.text for passage in named.passages if passage.document_id == document_id)
            tells = not named.documents or any(map(_TELLS_OF_CHANGE.search, its_own))
            return None if tells else _abstention("that document has only one version, so there is nothing to compare")
        old, new = _versions(query.text, query.as_of, standings)
        if old not in standings or new not in standings:
            return _abstention("that document does not have both of those versions")
        if old == new:
            return _abstention(f"nothing changed in that time; version {new} was in force throughout")
        sections = self.changes.changed(principal, document_id, (old, new))
        on_topic = [each for each in sections if not named.topic or not named.topic.isdisjoint(terms_of(each))]
        notices, compared = Notices(query.text), frozenset(SourceRef(document_id, number) for number in (old, new))
        if table := self.changes.table(principal, document_id, (old, new), on_topic, notices):
            return AnswerOutcome("answered", table, sources=compared)
        if named.topic and not re.search(r"(?i)\bchanged?\b|바뀌|바뀐", query.text):
            return None
        same = f"versions {old} and {new} say the same{' about that' * bool(named.topic)}"
        return replace(_abstention(same), sources=compared)


def _abstention(reason: str) -> AnswerOutcome:
    return AnswerOutcome("abstained", [CitedSentence(f"I cannot answer this: {reason}.")])


def _versions(question: str, today: date, standings: dict[int, Standing]) -> tuple[int, int]:
    """By the numbers or times that the question gives. Otherwise, the one in force and the one before it."""
    order = sorted(standings, key=lambda number: (standings[number].in_force.start, number))

    def on(day: date) -> int:
        return next((number for number in reversed(order) if standings[number].in_force.start <= day), order[0])

    def before(number: int) -> int:
        return order[max(order.index(number) - 1, 0)] if number in order else number

    numbers = [int(number) for pair in VERSION_NUMBERS.findall(question) for number in pair if number]
    times = periods_in(
        re.sub(r"(?i)\b(?:since|between|from|to|after)\b", "in", question.replace("이후", "에").replace("부터", "에")),
        today,
    )
    since = re.search(r"(?i)\b(?:since|after|from)\b|이후|부터", question)
    if len(numbers) > 1 or len(times) > 1:
        first, second = (
            numbers[:2] if len(numbers) > 1 else sorted((on(time.day(today)) for time in times[:2]), key=order.index)
        )
        return first, second
    if since and (numbers or times):
        return numbers[0] if numbers else on(times[0].day(today)), on(today)
    if times:
        return on(times[0].first - timedelta(1)), on(times[0].last)
    new = numbers[0] if numbers else on(today)
    return (new, order[1]) if new == order[0] else (before(new), new)


def _openings(sections: Sequence[Evidence]) -> list[CitedSentence]:
    """The first sentence of sections spread over the text."""
    found = []
    for section in sections:
        said = statements(section)
        prose = (each for each in said if not each.is_row and len(each.quote.split()) >= _A_SENTENCE)
        if first := next((each for each in chain(prose, said) if not is_instruction(each.quote)), None):
            found.append(with_exceptions(first, section))
    spread = found if len(found) <= _OPENINGS else [found[at * len(found) // _OPENINGS] for at in range(_OPENINGS)]
    return [_in_an_item(excerpt, is_first=not at) for each in spread for at, excerpt in enumerate(each)]


def _in_an_item(excerpt: Excerpt, *, is_first: bool) -> CitedSentence:
    """All its lines are indented, so that a list which it holds stays within the item."""
    lead = "\n- " if is_first else "\n  " if is_list([excerpt]) else " "
    return CitedSentence(nested(excerpt.reading).replace("\n", "\n  "), (excerpt,), lead)
