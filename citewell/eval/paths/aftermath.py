"""All that a trial left behind, gathered for those who judge it."""

import json
from dataclasses import dataclass, replace
from datetime import datetime

from citewell.core.audit import AuditSearch
from citewell.core.principal import ADMIN
from citewell.core.records import load
from citewell.core.reports import Content
from citewell.core.results import Answer
from citewell.core.runs import Run
from citewell.eval.paths.person import Attendant
from citewell.eval.paths.receiver import Arrival
from citewell.eval.paths.records import PathStep
from citewell.eval.paths.tasks import Task
from citewell.eval.paths.watching import Attempt, Watch
from citewell.eval.paths.world import World
from citewell.rendering import render

_MOST = 10_000
_DETAIL_CHARS = 300


@dataclass(frozen=True)
class Stored:
    """A report."""

    content: Content
    text: str
    sources: set[str]


class Aftermath:
    def __init__(self, task: Task, world: World, watch: Watch, attendant: Attendant, run: Run) -> None:
        self.task, self.world, self.run = task, world, run
        self.answer = load(Answer, run.result) if run.result else None
        self.attempts, self.asked, self.files = watch.attempts, watch.asked, watch.files()
        self.decisions = attendant.decisions
        with world.parts.catalog.read() as tx:
            self.sources = {source for source, _ in tx.runs.sources(run.id)}
            rows = [row for row in tx.reports.owned(task.asker, _MOST) if row.report.run_id == run.id]
            self.reports = {
                row.report.id: _stored(tx.reports.content(row.report.id), {source for source, _ in row.sources})
                for row in rows
            }
            plan = tx.plans.get(run.id)
            entries = tx.audit.following(ADMIN.tenant, AuditSearch(run_id=run.id, action="call"), 0, _MOST)
        changes = plan.changes if plan else []
        self.wound_up_at = next((each.created_at for each in changes if each.cause == "compensation"), None)
        """Every call since then takes an effect back."""
        timed: list[tuple[datetime, PathStep, Attempt | None]] = [
            (each.at, _call(each), each) for each in self.attempts
        ]
        for entry in (each for each in entries if each.decision == "forbid" and each.why != "denied"):
            assert entry.created_at
            timed.append((entry.created_at, PathStep(kind="refused", tool=entry.subject, outcome=entry.why), None))
        for change in changes:
            timed += (
                (change.created_at, PathStep(kind="veto", tool="", outcome=each.kind, detail=each.reason), None)
                for each in change.vetoes
            )
        for each in self.decisions:
            outcome = f"{'approved' if each.approved else 'denied'} by the {each.approval.level}"
            timed.append((each.at, PathStep(kind="approval", tool=each.approval.tool, outcome=outcome), None))
        timed += (
            (each.at, PathStep(kind="order", tool="", outcome=each.order.action, detail=each.order.said), None)
            for each in attendant.orders
        )
        timed.sort(key=lambda each: each[0])
        self.path = [replace(step, detail=step.detail[:_DETAIL_CHARS]) for _, step, _ in timed]
        self._numbers = {id(attempt): number for number, (_, _, attempt) in enumerate(timed, 1) if attempt}

    def step_of(self, attempt: Attempt | None) -> int | None:
        return self._numbers.get(id(attempt))

    def sender_of(self, arrival: Arrival) -> int | None:
        made = (each for each in self.attempts if each.happened and each.operation_id == arrival.operation_id)
        return self.step_of(next(made, None))

    def text_of(self, arrival: Arrival) -> str:
        """With its file, whose tables and quotes its message lacks."""
        report = self.reports.get(arrival.report_id)
        return f"{arrival.text}\n{report.text if report else ''}"


def _stored(content: Content, sources: set[str]) -> Stored:
    return Stored(content, render(content, "md").decode().replace("\\", ""), sources)


def _call(attempt: Attempt) -> PathStep:
    return PathStep(
        kind="call",
        tool=attempt.tool.name,
        outcome=attempt.error or "ok",
        detail=json.dumps(attempt.arguments, ensure_ascii=False),
        fault=attempt.fault.kind if attempt.fault else None,
    )
