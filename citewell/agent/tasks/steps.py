"""Carrying out a plan's steps through the gate. The plan is the allow-list: no other call can be made."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import chain, zip_longest

from citewell.agent.executor import ToolExecutor
from citewell.agent.loop import ModelCaller
from citewell.agent.state.loop import AgentState, ToolInvocation
from citewell.agent.state.task import StepEffect, StepState, filled, known_inputs, mentions, open_inputs
from citewell.agent.tasks.compensation import on_failure, settle_compensation
from citewell.agent.tasks.context import TaskContext
from citewell.agent.tools.base import BuiltinTool
from citewell.agent.tools.sql import SqlTool
from citewell.context.evidence import Evidence
from citewell.context.untrusted import render
from citewell.core.actions import SEND_REPORT
from citewell.core.errors import InvalidInput
from citewell.core.runs import Json
from citewell.core.tools import Tool
from citewell.llm import ToolRequest
from citewell.llm.messages import new_call_id
from citewell.store.queries.base import now
from citewell.store.queries.versions import TABLE_PREFIX

_MOST_VOIDED = 3


@dataclass(frozen=True)
class StepExecutor:
    executor: ToolExecutor
    model_caller: ModelCaller
    fresh_seconds: float

    def work(self, move: TaskContext, ready: Sequence[StepState]) -> None:
        """Reads go side by side, and first. A call's arguments are committed before it is made."""
        reads = [job for job in ready if job.step.effect == "read"]
        batch = reads or ready[:1]
        if unsettled := [job for job in batch if job.use is None]:
            for job in unsettled:
                if self._settle_arguments(move, job):
                    break
        else:
            self._act(move, batch)

    def follow_up(self, move: TaskContext) -> bool:
        """An effect that a crash broke into comes before any order."""
        begun = [job for job in move.task.jobs if job.step.effect == "write" and job.status == "pending" and job.use]
        with move.catalog.read() as tx:
            made = tx.operations.of_run(move.step.run.id, ("started", "accepted", "done", "unknown")) if begun else []
        told = {action.operation_id for action in move.work.actions}
        untold = {each.tool for each in made if each.id not in told}
        for job in (each for each in begun if each.step.tool in untold):
            self._act(move, [job])
            return True
        return False

    def find_stale(self, move: TaskContext) -> None:
        """After a wait. Documents are known by their versions, and databases and tools are taken to have moved on."""
        old = now() - timedelta(seconds=self.fresh_seconds)
        # Or each read that needs an approval would, by its wait, bring back those before it.
        is_reading = any(job.use and job.use.approval_id for job in move.task.ready() if job.step.effect == "read")
        with move.catalog.read() as tx:
            for job in (each for each in move.task.jobs if each.status == "done" and each.step.effect == "read"):
                assert job.use and job.read_at
                if tx.versions.in_force(job.use.sources) != job.in_force:
                    job.stale = "a source has another version in force"
                elif job.read_at <= old and not is_reading and self._is_live(job):
                    job.stale = "its source may have changed during the wait"
                if job.stale:
                    job.status, job.use = "pending", replace(job.use, reply=None, approval_id=None)

    def _is_live(self, job: StepState) -> bool:
        is_outside = job.use is not None and any(each.id.startswith(f"{TABLE_PREFIX}_") for each in job.use.sources)
        return is_outside or not isinstance(self.executor.gate.tools.get(job.step.tool), BuiltinTool)

    def _settle_arguments(self, move: TaskContext, job: StepState) -> bool:
        """Says whether that took the model, and so the step."""
        tool = self.executor.gate.permitted(move.call).get(job.step.tool)
        known = job.step.inputs if job.undoes else known_inputs(job.step, move.task.values())
        wanted = open_inputs(job.step, tool) if tool and not job.undoes else []
        written = self._written(move, job, tool, wanted) if tool and wanted else {}
        job.use = ToolInvocation(
            ToolRequest(new_call_id(), job.step.tool, json.dumps((written or {}) | known, ensure_ascii=False))
        )
        if written is None:
            job.use.refuse(InvalidInput("The model did not write its inputs.", f"Call {job.step.tool}.", "no_inputs"))
            self._ended(move, job)
            move.tidy()
        elif job.undoes and tool:
            settle_compensation(move.task, job, tool)
            move.tidy()
        elif same := _earlier(move, job):
            job.use, job.status, job.detail = same, "done", "It had been done already, and was not repeated."
        return bool(wanted)

    def _written(self, move: TaskContext, job: StepState, tool: Tool, wanted: list[str]) -> Json | None:
        """The model sees only what the step depends on, and only the open inputs are taken from it."""
        step = filled(job.step, move.task.values())
        inputs = json.dumps(step.inputs, ensure_ascii=False)
        said = f"{step.title}\nInputs: {inputs}\nOutput: {step.output} {step.granularity}"
        notes = [render("step", said), *filter(None, [job.mistake]), f"Call {tool.name} for this step."]
        view = seen_by_model(move, [*move.task.before(job), job], notes)
        reply = move.call.calls.with_fallback(
            "strong",
            lambda model: self.model_caller.next_step(model, move.context, view, [tool], move.call, must_call=True),
            "chat_model",
            "The step failed.",
        )
        for made in (each for each in (reply.calls if reply else ()) if each.name == tool.name):
            with suppress(ValueError, AttributeError):
                return {name: value for name, value in json.loads(made.arguments).items() if name in wanted}
        return None

    def _act(self, move: TaskContext, jobs: Sequence[StepState]) -> None:
        task, uses = move.task, [job.use for job in jobs if job.use]
        for use in uses:
            if move.approval_status(use.approval_id) not in ("approved", "denied"):
                use.approval_id = None
        first = jobs[0]
        is_as_shown = filled(first.step, task.parameters).inputs == json.loads(uses[0].call.arguments)
        # A plan names a report by its id, which shows nothing of what would be sent.
        is_as_shown &= first.step.tool != SEND_REPORT
        is_as_approved = is_as_shown and task.risk_of(first) in (task.approved or ())
        request = replace(move.call.request, confirmed=is_as_approved and not first.undoes, proposes=bool(first.undoes))
        acted = self.executor.act(move.step, replace(move.work, rounds=[uses]), replace(move.call, request=request))
        move.acted.writes += acted.writes
        move.acted.waits = acted.waits
        for job in (each for each in jobs if each.use and each.use.reply is not None):
            self._ended(move, job)
        move.tidy()

    def _ended(self, move: TaskContext, job: StepState) -> None:
        task, use = move.task, job.use
        assert use
        job.attempts += 1
        if use.code == "approval_void" and job.attempts <= _MOST_VOIDED:
            move.work.actions.pop()
            job.use = ToolInvocation(use.call, occasion=use.occasion)
        elif use.code:
            job.status, job.detail, job.mistake = "failed", use.detail or f"Its outcome is {use.code}.", use.reply or ""
            if job.stale:
                task.invalidate(task.following([job.id]))
            job.stale = ""
            on_failure(task, job)
        else:
            self._done(move, job, use)

    def _done(self, move: TaskContext, job: StepState, use: ToolInvocation) -> None:
        task, store = move.task, move.work.evidence_store
        found = [each for piece in store.evidence if piece.id in use.evidence for each in piece.passages]
        result = [
            (each.origin, each.made.query.rows if each.made and each.made.query else each.chunk.text) for each in found
        ]
        digest, before = hashlib.sha256(repr(result or use.reply).encode()).hexdigest(), job.digest
        with move.catalog.read() as tx:
            job.in_force = tx.versions.in_force(use.sources)
        job.status, job.digest, job.read_at, job.mistake = "done", digest, now(), ""
        if job.step.effect == "write" and not move.call.request.dry_run:
            task.effects.append(StepEffect(job.id, use))
        if job.stale:
            again = [] if digest == before else task.invalidate(task.following([job.id]))
            outcome = "is the same" if digest == before else "has changed"
            acted = ", ".join(each.id for each in task.following([job.id]) if each.has_acted and digest != before)
            late = f" These had acted on the earlier one, and are not repeated: {acted}." * bool(acted)
            task.note("stale", f"Step {job.id} was read again, since {job.stale}. Its result {outcome}.{late}", again)
            job.stale = ""


def seen_by_model(move: TaskContext, jobs: Sequence[StepState], notes: Sequence[str] = ()) -> AgentState:
    """The work as if a model had made these steps' calls."""
    task, work = move.task, move.work
    changes = [render("change", "\n".join(task.wishes))] * bool(task.wishes)
    # A step is not redone for a parameter that neither it nor its sources mention, and so must not go by one.
    own = {name: value for name, value in task.parameters.items() if any(name in mentions(job.step) for job in jobs)}
    parameters = [render("plan", json.dumps(own, ensure_ascii=False))] * bool(own)
    uses = [job.use for job in jobs if job.use and job.use.reply is not None]
    passages = _passages_in_turn(work, uses)
    return replace(
        work,
        evidence_store=replace(
            work.evidence_store, evidence=[*passages, *(e for e in work.evidence_store.evidence if e not in passages)]
        ),
        opening=len(passages),
        rounds=[[_pointing_at(passages, use)] for use in uses],
        schemas=work.schemas * any(job.step.tool == SqlTool.name and job.status == "pending" for job in jobs),
        notes=[*work.notes, *changes, *parameters, *notes],
    )


def _passages_in_turn(work: AgentState, uses: Sequence[ToolInvocation]) -> list[Evidence]:
    """Every step's best before any step's second. The model has seen none, and a full window drops the last."""
    found = {piece.id: piece for piece in work.evidence_store.evidence if not piece.passages[0].made}
    opening = [piece.id for piece in work.evidence_store.evidence[: work.opening]]
    in_turn = chain.from_iterable(zip_longest(opening, *(use.evidence for use in uses)))
    return [found[each] for each in dict.fromkeys(in_turn) if each in found]


def _pointing_at(passages: Sequence[Evidence], use: ToolInvocation) -> ToolInvocation:
    if not (use.evidence and {piece.id for piece in passages}.issuperset(use.evidence)):
        return use
    _, tag, note = (use.reply or "").partition("<tool_result")
    return replace(use, reply=f"It found the documents {', '.join(use.evidence)}.\n{tag}{note}".strip())


def _earlier(move: TaskContext, job: StepState) -> ToolInvocation | None:
    """The very same effect, from before the step was invalidated or planned again."""
    assert job.use
    wanted = (job.use.call.name, json.loads(job.use.call.arguments))
    own = (each.use for each in move.task.effects if each.step == job.id or not move.task.job(each.step))
    return next(
        (use for use in own if not job.undoes and (use.call.name, json.loads(use.call.arguments)) == wanted), None
    )
