"""Lessons as the agent's memory: how their weight decays, which ones a question is shown, and which a run proposes."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from citewell.agent.state.loop import AgentState
from citewell.agent.tools.base import Observation
from citewell.agent.tools.sql import SqlTool
from citewell.answer.request import AnswerRequest
from citewell.context import computed
from citewell.context.packing import rendered
from citewell.core import limits
from citewell.core.learning import Lesson, LessonKind
from citewell.core.principal import EVERYONE, Principal
from citewell.core.query import scope_of
from citewell.core.records import new_id
from citewell.core.results import Answer
from citewell.core.sources import SourceRef
from citewell.models.analyzer import terms
from citewell.models.shortlist import by_keywords
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.learning import LESSON_PREFIX, LessonRow
from citewell.store.queries.runs import RunRow

_LEAST_WEIGHT = 0.3
_AFTER_BAD_FEEDBACK, _AFTER_A_CHANGE = 0.5, 0.25

_MOST_SHOWN = 3
_SHARED_WORDS = 0.4
"""Of the question's, or of those that the lesson was learnt for, whichever are fewer."""


def weighed(tx: Transaction, row: LessonRow, half_life_days: float) -> Lesson:
    """An admin's confirmation restores its weight. A helpful answer that used it restores only what age took."""
    lesson = row.lesson
    if lesson.status != "live" or lesson.confirmed_at is None:
        return lesson
    ratings = tx.lessons.ratings(lesson.id, lesson.confirmed_at)
    days = (now() - max([lesson.confirmed_at, *(when for when, helpful in ratings if helpful)])) / timedelta(days=1)
    unhelpful = sum(not helpful for _, helpful in ratings)
    has_changed = tx.versions.in_force(origins_of(lesson)) != row.in_force
    factors = {
        f"Nobody has confirmed it for {days:,.0f} days.": 0.5 ** (days / half_life_days),
        f"Answers that used it and were rated unhelpful: {unhelpful}.": _AFTER_BAD_FEEDBACK**unhelpful,
        "One of its sources has another version in force.": _AFTER_A_CHANGE if has_changed else 1,
        "Its run used a lesson that is now quarantined.": not tx.lessons.quarantined(tx.lessons.sources(lesson.id)),
    }
    weight = math.prod(factors.values())
    fading = [cause for cause, factor in factors.items() if factor < 0.9]
    return replace(lesson, weight=round(weight, 2), fading=fading, in_use=weight >= _LEAST_WEIGHT)


def origins_of(lesson: Lesson) -> list[SourceRef]:
    return [source.ref for source in lesson.sources]


@dataclass(frozen=True)
class LessonMemory:
    catalog: Catalog
    half_life_days: float
    versions: Callable[[], Mapping[str, str]]

    def teach(self, principal: Principal, request: AnswerRequest, question: str, work: AgentState) -> None:
        """Puts the lessons that bear on the question before the model."""
        with self.catalog.read() as tx:
            rows = [row for row in tx.lessons.of(principal.tenant, "live") if _bears_on(question, row.lesson)]
            usable = [each for row in rows if (each := weighed(tx, row, self.half_life_days)).in_use]
            scores = by_keywords(question, [f"{each.question} {each.text}" for each in usable])
            ranked = [each for _, each in sorted(zip(scores, usable, strict=True), key=lambda s: -s[0] * s[1].weight)]
            on_trial = tx.lessons.get(principal.tenant, request.lesson) if request.lesson else None
            wanted = [*([on_trial.lesson] if on_trial else []), *ranked]
            sources = {each.id: frozenset({SourceRef(each.id, 1), *tx.lessons.sources(each.id)}) for each in wanted}
            scope = scope_of(principal, request.query)
            shown = [
                each
                for each in wanted
                if tx.may_prompt(scope, sources[each.id])
                and not tx.documents.any_private(principal, request.query, [source.id for source in sources[each.id]])
            ]
        for lesson in shown[:_MOST_SHOWN]:
            [piece] = work.evidence_store.take(
                Observation(evidence=[computed.of_lesson(lesson)], sources=sources[lesson.id])
            )
            work.notes.append(rendered(piece, work.evidence_store.bars))

    def learn(self, tx: Transaction, run: RunRow, answer: Answer, failed_tools: Iterable[str]) -> None:
        """A query that worked after one that did not is worth proposing."""
        text = worked_query(run, answer) if SqlTool.name in failed_tools else ""
        if text and all(row.lesson.text != text for row in tx.lessons.of(run.tenant)):
            self.propose(tx, run, answer, "query", text, "citewell")

    def propose(self, tx: Transaction, run: RunRow, answer: Answer, kind: LessonKind, text: str, by: str) -> Lesson:
        cited = (
            source for each in answer.citations for source in (each.query.sources if each.query else [each.source])
        )
        # A person's own words rest on what their answer cited. A model's query may hold anything that it was shown.
        origins = {each.ref for each in cited if each.document_id}
        read: set[SourceRef] = tx.runs.sources(run.id)
        if kind != "query":
            taught = (tx.lessons.sources(each.lesson.id) for each in answer.citations if each.lesson)
            read = origins.union(*taught, (each for each in read if each.is_tool))
        rests_on = {origin for origin in origins if not origin.id.startswith(LESSON_PREFIX)}
        lesson = Lesson(
            id=new_id(LESSON_PREFIX),
            kind=kind,
            text=text,
            question=answer.understood or run.input["text"],
            run_id=run.id,
            sources=tx.versions.named(rests_on),
            versions={**self.versions(), "chat_model": answer.model or "none"},
            readers=[EVERYONE],
            status="proposed",
            proposed_by=by,
            created_at=now(),
        )
        tx.lessons.add(run.tenant, LessonRow(lesson, run.owner, tx.versions.in_force(origins_of(lesson))), read)
        return lesson


def worked_query(run: RunRow, answer: Answer) -> str:
    queries = [each.query.sql for each in answer.citations if each.query]
    text = f"For “{answer.understood or run.input['text']}”, this query worked: {queries[-1]}" if queries else ""
    return text if answer.status == "answered" and len(text) <= limits.MAX_LESSON_CHARS else ""


def _bears_on(question: str, lesson: Lesson) -> bool:
    asked, learnt_for = set(terms(question)), set(terms(lesson.question))
    shared = asked & (learnt_for | set(terms(lesson.text)))
    return bool(shared) and len(shared) >= _SHARED_WORDS * min(len(asked), len(learnt_for))
