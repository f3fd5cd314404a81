"""Lessons under review: proposing, approving, quarantining and correcting them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from citewell.access.names import checked_readers
from citewell.access.policy import require_admin
from citewell.agent.learning.memory import LessonMemory, origins_of, weighed, worked_query
from citewell.agent.learning.replay import ReplayWorkflow
from citewell.core import limits
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import InvalidInput, NotFound, StateConflict
from citewell.core.learning import Lesson, LessonKind, LessonStatus, quarantine_mark
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of, tidied
from citewell.core.records import load, new_id
from citewell.core.results import Answer
from citewell.core.sources import SourceRef
from citewell.language.instructions import is_instruction
from citewell.runs.service import Runs, new_run
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.learning import LESSON_PREFIX, LessonRow

Verdict = Literal["approve", "reject", "confirm", "quarantine"]
_MOVES: dict[Verdict, tuple[tuple[LessonStatus, ...], LessonStatus]] = {
    "approve": (("proposed",), "live"),
    "reject": (("proposed", "replaying"), "rejected"),
    "confirm": (("live",), "live"),
    "quarantine": (("live",), "quarantined"),
}
_RUNS_NAMED, _MOST_WAITING = 100, 50


@dataclass(frozen=True)
class Lessons:
    catalog: Catalog
    runs: Runs
    memory: LessonMemory

    def listed(self, principal: Principal, status: LessonStatus | None = None) -> list[Lesson]:
        with self.catalog.read() as tx:
            return [
                self._shown(tx, principal, row)
                for row in tx.lessons.of(principal.tenant, status)
                if _sees(tx, principal, row)
            ]

    def get(self, principal: Principal, lesson_id: str) -> Lesson:
        with self.catalog.read() as tx:
            return self._shown(tx, principal, _row(tx, principal, lesson_id))

    def propose(self, principal: Principal, run_id: str, text: str = "", kind: LessonKind | None = None) -> Lesson:
        """From a finished run that the principal can see. With no text, it is the query that its answer cites."""
        self.runs.get(principal, run_id)
        if kind not in (None, *get_args(LessonKind)):
            raise InvalidInput("That is no kind of lesson.", f"Use one of: {', '.join(get_args(LessonKind))}.")
        with self.catalog.write() as tx:
            run = tx.runs.get(run_id)
            if not (
                run
                and run.result
                and "trace_id" in run.result
                and tx.may_prompt(scope_of(principal), tx.runs.sources(run_id))
            ):
                raise StateConflict("That run has no answer to learn from.", "Name a finished answer, agent or task.")
            answer = load(Answer, run.result)
            said = _checked(text or worked_query(run, answer))
            waiting = [row.lesson for row in tx.lessons.of(run.tenant, "proposed") if row.owner == run.owner]
            if same := next((each for each in waiting if each.text == said), None):
                return same
            if len(waiting) >= _MOST_WAITING:
                raise StateConflict(
                    f"{_MOST_WAITING} of this user's lessons await review.", "Ask an admin to review them."
                )
            lesson = self.memory.propose(tx, run, answer, kind or ("note" if text else "query"), said, principal.name)
            tx.audit.note(principal, "lesson", lesson.id, "proposed")
        return lesson

    def review(
        self,
        principal: Principal,
        lesson_id: str,
        verdict: Verdict,
        reason: str = "",
        readers: Sequence[str] | None = None,
        expected: Expected | None = None,
    ) -> Lesson:
        require_admin(principal, "review lessons")
        if verdict not in _MOVES or len(reason) > limits.MAX_COMMENT_CHARS:
            raise InvalidInput("That is no verdict, or its reason is too long.", f"Use one of: {', '.join(_MOVES)}.")
        with self.catalog.write() as tx:
            row = _row(tx, principal, lesson_id)
            require_unchanged(expected, vars(row.lesson))
            row = _moved(tx, principal, row, verdict, tidied(reason), readers)
            return self._shown(tx, principal, row)

    def correct(self, principal: Principal, lesson_id: str, text: str) -> Lesson:
        """Quarantines it, and gives a new one to approve after its replay, which the caller has advanced."""
        require_admin(principal, "correct lessons")
        with self.catalog.write() as tx:
            old = _row(tx, principal, lesson_id)
            if old.lesson.status != "quarantined":
                old = _moved(tx, principal, old, "quarantine", "It was corrected.", None)
            new_lesson = new_id(LESSON_PREFIX)
            lesson = replace(
                old.lesson,
                id=new_lesson,
                text=_checked(text),
                status="replaying",
                proposed_by=principal.name,
                created_at=now(),
                confirmed_at=None,
                reason="",
                corrects=lesson_id,
                replay_id=new_run(tx, principal, ReplayWorkflow.kind, {"lesson": new_lesson, "corrects": lesson_id}).id,
            )
            read = {each for each in tx.lessons.sources(lesson_id) if not each[0].startswith(LESSON_PREFIX)}
            tx.lessons.add(principal.tenant, replace(old, lesson=lesson), read)
            tx.audit.note(principal, "lesson", lesson.id, "proposed", f"in place of {lesson_id}")
        return lesson

    def _shown(self, tx: Transaction, principal: Principal, row: LessonRow) -> Lesson:
        lesson = weighed(tx, row, self.memory.half_life_days)
        if principal.is_admin:
            return replace(lesson, used_by=tx.lessons.used_by(lesson.id)[:_RUNS_NAMED])
        return lesson if row.owner == own_label(principal) else replace(lesson, question="")


def _moved(
    tx: Transaction, by: Principal, row: LessonRow, verdict: Verdict, reason: str, readers: Sequence[str] | None
) -> LessonRow:
    lesson, (starts, status) = row.lesson, _MOVES[verdict]
    if lesson.status not in starts:
        hint = "Wait for its replay." if lesson.status == "replaying" else f"Only a {starts[0]} lesson can."
        raise StateConflict(f"The lesson is {lesson.status}, and cannot take `{verdict}`.", hint, "lesson_settled")
    lesson = replace(
        lesson, status=status, reason=reason, readers=lesson.readers if readers is None else checked_readers(readers)
    )
    if status == "live":
        row = LessonRow(replace(lesson, confirmed_at=now()), row.owner, tx.versions.in_force(origins_of(lesson)))
    else:
        row = replace(row, lesson=lesson)
    tx.lessons.save(row)
    if status == "quarantined":
        tx.lessons.mark_results(lesson.id, quarantine_mark(lesson.id))
    tx.audit.note(by, "lesson", lesson.id, verdict)
    return row


def _sees(tx: Transaction, principal: Principal, row: LessonRow) -> bool:
    """Until it is approved, only its asker does, and admins."""
    is_own, sources = row.owner == own_label(principal), tx.lessons.sources(row.lesson.id)
    is_open = principal.is_admin or is_own or row.lesson.status in ("live", "quarantined")
    return is_open and tx.versions.all_readable(scope_of(principal), sources | {SourceRef(row.lesson.id, 1)})


def _row(tx: Transaction, principal: Principal, lesson_id: str) -> LessonRow:
    row = tx.lessons.get(principal.tenant, lesson_id)
    if row is None or not _sees(tx, principal, row):
        raise NotFound("There is no such lesson.", "See the list of lessons.")
    return row


def _checked(text: str) -> str:
    text = tidied(text)
    if not 0 < len(text) <= limits.MAX_LESSON_CHARS:
        hint = "Give its `text`. It can be left out only for an answer that cites a query."
        raise InvalidInput(f"A lesson needs 1 to {limits.MAX_LESSON_CHARS:,} characters.", hint)
    if is_instruction(text):
        raise InvalidInput("That reads like an order to a model.", "State a fact, such as what a term means.")
    return text
