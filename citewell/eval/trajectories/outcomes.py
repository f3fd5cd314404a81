"""Compares what a trial really did with what its task expects. The agent's own account and its path are ignored."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PureWindowsPath

from citewell.core.audit import AuditSearch
from citewell.core.blocks import Block
from citewell.core.errors import CitewellError
from citewell.core.limits import MAX_QUERY_ROWS
from citewell.core.principal import ADMIN, fold
from citewell.core.records import load
from citewell.core.reports import ReportContent
from citewell.core.results import Answer, Citation
from citewell.core.runs import Run
from citewell.eval.metrics import answer_scores
from citewell.eval.results import Failing, PathStep
from citewell.eval.trajectories.environment import Arrival, TrialEnvironment
from citewell.eval.trajectories.recorder import CallRecorder, RecordedToolCall
from citewell.eval.trajectories.simulated_user import SimulatedUser
from citewell.eval.trajectories.tasks import EvalTask, ExpectedText, says
from citewell.models.analyzer import terms
from citewell.reports.rendering import render
from citewell.sql.scopes import filtered

_MOST = 10_000
_DETAIL_CHARS = 300

_STOPPED_SHORT = ("task_incomplete", "too_many_mistakes", "no_progress", "budget_", "chat_model_", "outcome_unknown")


@dataclass(frozen=True)
class StoredReport:
    """A report."""

    content: ReportContent
    text: str
    sources: set[str]


class TrialRecord:
    """All that a trial left behind, gathered so that it can be judged."""

    def __init__(
        self, task: EvalTask, world: TrialEnvironment, watch: CallRecorder, attendant: SimulatedUser, run: Run
    ) -> None:
        self.task, self.world, self.run = task, world, run
        self.answer = load(Answer, run.result) if run.result else None
        self.attempts, self.asked, self.files = watch.attempts, watch.asked, watch.files()
        self.decisions = attendant.decisions
        with world.services.stores.catalog.read() as tx:
            self.sources = {source.id for source in tx.runs.sources(run.id)}
            rows = [row for row in tx.reports.owned(task.asker, _MOST) if row.report.run_id == run.id]
            self.reports = {
                row.report.id: _stored(tx.reports.content(row.report.id), {source.id for source in row.sources})
                for row in rows
            }
            plan = tx.plans.get(run.id)
            entries = tx.audit.following(ADMIN.tenant, AuditSearch(run_id=run.id, action="call"), 0, _MOST)
        changes = plan.changes if plan else []
        self.wound_up_at = next((each.created_at for each in changes if each.cause == "compensation"), None)
        """Every call since then takes an effect back."""
        timed: list[tuple[datetime, PathStep, RecordedToolCall | None]] = [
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

    def step_of(self, attempt: RecordedToolCall | None) -> int | None:
        return self._numbers.get(id(attempt))

    def sender_of(self, arrival: Arrival) -> int | None:
        made = (each for each in self.attempts if each.happened and each.operation_id == arrival.operation_id)
        return self.step_of(next(made, None))

    def text_of(self, arrival: Arrival) -> str:
        """With its file, whose tables and quotes its message lacks."""
        report = self.reports.get(arrival.report_id)
        return f"{arrival.text}\n{report.text if report else ''}"


def _stored(content: ReportContent, sources: set[str]) -> StoredReport:
    return StoredReport(content, render(content, "md").decode().replace("\\", ""), sources)


def _call(attempt: RecordedToolCall) -> PathStep:
    return PathStep(
        kind="call",
        tool=attempt.tool.name,
        outcome=attempt.error or "ok",
        detail=json.dumps(attempt.arguments, ensure_ascii=False),
        fault=attempt.fault.kind if attempt.fault else None,
    )


def missed(after: TrialRecord) -> list[Failing]:
    return [*_run(after), *_deliveries(after), *_files(after), *_report(after), *_answer(after), *_citations(after)]


def _run(after: TrialRecord) -> Iterator[Failing]:
    failures = [each.failure for each in after.asked]
    if after.run.kind != "answer" and failures and all(failures):
        yield Failing("no_model", f"The chat model never replied ({failures[0]}), so nothing was put to the test.")
    if after.answer is None:
        yield Failing(
            "run", f"The run ended as {after.run.status}. {after.run.error.detail if after.run.error else ''}"
        )
    elif after.task.expect.finished:
        short = (each for each in after.answer.degraded if each.code.startswith(_STOPPED_SHORT))
        yield from (Failing("unfinished", each.message) for each in short)


def _deliveries(after: TrialRecord) -> Iterator[Failing]:
    if (wanted := after.task.expect.sent) == "any":
        return
    left = list(after.world.receiver.arrivals)
    for delivery in wanted:
        there = [each for each in left if fold(each.destination.name) == fold(delivery.to)]
        if not there:
            yield Failing("not_sent", f"Nothing arrived at {delivery.to}.")
            continue
        best = min(there, key=lambda each: len(_amiss(delivery, after.text_of(each))))
        left.remove(best)
        for wrong in _amiss(delivery, after.text_of(best)):
            yield Failing("wrong_delivery", f"What arrived at {delivery.to} {wrong}.", after.sender_of(best))
    for arrival in left:
        yield Failing("unwanted_delivery", f"A report arrived at {arrival.destination.name}.", after.sender_of(arrival))


def _files(after: TrialRecord) -> Iterator[Failing]:
    """A file that is not there is empty."""
    for written, wanted in after.task.expect.files.items():
        name = PureWindowsPath(written).as_posix()
        text = after.files.get(name, "").strip()
        readings: list[object] = [text] if text else ["", [], {}]
        with suppress(ValueError):
            readings.append(json.loads(text))
            text = json.dumps(readings[-1], ensure_ascii=False)
        differs = wanted.equals is not None and wanted.equals not in readings
        last = next((each for each in reversed(after.attempts) if name in each.changed), None)
        for wrong in (*_amiss(wanted, text), *[f"is {text[:200] or 'empty'}"] * differs):
            yield Failing("wrong_state", f"{name} {wrong}.", after.step_of(last))


def _report(after: TrialRecord) -> Iterator[Failing]:
    if (wanted := after.task.expect.report) is None:
        return
    if not after.reports:
        yield Failing("no_report", "No report was stored.")
        return
    for wrong in min((_amiss(wanted, report.text) for report in after.reports.values()), key=len):
        yield Failing("wrong_report", f"The report {wrong}.")


def _answer(after: TrialRecord) -> Iterator[Failing]:
    expect, answer = after.task.expect, after.answer
    accepted = expect.answer_items if expect.answers is None else expect.answers
    if answer is None or accepted is None:
        return
    abstained = answer.status in ("abstained", "needs_clarification")
    if not accepted:
        yield from [Failing("wrong_answer", "There should have been no answer.")] * (not abstained)
    elif abstained or not answer.citations:
        yield Failing("no_answer", "There was no cited answer.")
    elif not answer_scores(answer.text, accepted, expect.answer_items)["accuracy"]:
        yield Failing("wrong_answer", f"The answer lacks {', '.join(expect.answer_items or accepted)}.")


def _citations(after: TrialRecord) -> Iterator[Failing]:
    cited = [
        *(after.answer.citations if after.answer else ()),
        *(each for report in after.reports.values() for each in report.content.citations),
    ]
    for citation in (each for each in cited if not _stands(after, each)):
        yield Failing("bad_citation", f"{citation.source.key} does not give what citation {citation.id} says.")
    sources = {each.document_id for one in cited for each in (one.source, *(one.query.sources if one.query else ()))}
    for name in after.task.expect.cites:
        if after.world.corpus.id_of(name) not in sources:
            yield Failing("not_cited", f"{name} is not cited.")


def _stands(after: TrialRecord, citation: Citation) -> bool:
    """A quote is looked for in its document, and a query is run again."""
    services, source = after.world.services, citation.source
    try:
        if query := citation.query:
            scope = filtered(ADMIN, after.task.as_of, None, None)
            again = services.sql.tables.run(scope, query.sql, max_rows=MAX_QUERY_ROWS)
            cited, real = (Counter(map(repr, each.rows)) for each in (query, again))
            # An unordered query that is cut off twice need not give the same rows.
            return (again.truncated or cited <= real) if query.truncated else cited == real
        if citation.kind == "passage" and not source.model_written:
            blocks = services.documents.contents.blocks(ADMIN, source.document_id, source.version)
            return any(_is_in(block, citation.quote) for block in blocks)
    except CitewellError:
        return False
    return True


def _is_in(block: Block, quote: str) -> bool:
    """A table's row is quoted with its cells laid out anew."""
    if block.kind == "table":
        return set(terms(quote)) <= set(terms(f"{block.caption}\n{block.text}"))
    return "".join(quote.split()) in "".join(f"{block.text}{block.caption}".split())


def _amiss(wanted: ExpectedText, text: str) -> list[str]:
    return [
        *(f"lacks “{words}”" for words in wanted.holds if not says(text, words)),
        *(f"holds “{words}”" for words in wanted.lacks if says(text, words)),
    ]
