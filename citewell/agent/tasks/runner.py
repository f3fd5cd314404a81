"""Advances a task by one step: take an order, plan, wait, or work. It replaces the tool loop in a task's run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from citewell.agent.approvals import withdraw
from citewell.agent.loop import AgentLoop, call_for, conclude
from citewell.agent.state.answer import AnswerState
from citewell.agent.state.loop import AgentState
from citewell.agent.state.task import StepState, TaskState
from citewell.agent.tasks.compensation import open_question, wind_up
from citewell.agent.tasks.context import TaskContext
from citewell.agent.tasks.drafts import NO_PLAN, PlanDrafter
from citewell.agent.tasks.plan_text import shown
from citewell.agent.tasks.steps import StepExecutor, seen_by_model
from citewell.answer.notices import Notices
from citewell.answer.outcome import AnswerOutcome
from citewell.answer.request import AnswerRequest
from citewell.answer.stream import AnswerStream
from citewell.answer.writer import WrittenReply
from citewell.context.statements import CitedSentence
from citewell.core.plans import Order
from citewell.core.runs import Progress
from citewell.llm.fallback import ModelCalls
from citewell.runs.budgets import OutOfBudget
from citewell.runs.step import Step
from citewell.store.catalog import Catalog
from citewell.store.queries.base import now


@dataclass(frozen=True)
class TaskRunner:
    catalog: Catalog
    drafter: PlanDrafter
    step_executor: StepExecutor
    loop: AgentLoop
    days: float
    wake: Callable[[], None]

    def advance(
        self,
        step: Step,
        request: AnswerRequest,
        state: AnswerState,
        work: AgentState,
        calls: ModelCalls,
        stream: AnswerStream,
    ) -> AnswerOutcome | None:
        """Commits a step and gives None, or gives the reply for its caller to finish the run with."""
        task = state.task or self._new_task(step, work)
        request = replace(request, tools=task.playbook.tools if task.playbook else None)
        move = TaskContext(self.catalog, step, state.context, task, work, call_for(step, request, work, calls))
        if task.closed:
            return self._conclude(move, state, stream)
        try:
            is_held = self._make(move)
        except OutOfBudget as short:
            work.stopped, is_held = f"budget_{short.name}", False
            task.gave_up = task.gave_up or f"The run's budget of {short.name.replace('_', ' ')} ran out."
            for job in (each for each in task.jobs if each.undoes and each.status == "pending"):
                task.skip(job, "The run's budget ran out.")
        self._commit(move, replace(state, task=task), is_held)
        return None

    def _new_task(self, step: Step, work: AgentState) -> TaskState:
        """One that starts again, having lost a source, keeps its orders. The arguments of its effects are gone."""
        with self.catalog.read() as tx:
            taken = [order for _, order in tx.plans.orders(step.run.id, taken=True) if order.step is None]
        task = TaskState(wishes=[order.said for order in taken if order.action == "change"])
        for order in (each for each in taken if each.action != "change"):
            _direct(task, order)
        if work.actions:
            task.gave_up = "The task lost a source after it had had effects. They stand, and have to be undone by hand."
        task.is_routed = bool(task.gave_up)
        return task

    def _make(self, move: TaskContext) -> bool:
        """Says whether the task now waits to be told something."""
        task = move.task
        if self.step_executor.follow_up(move) or self._take_order(move):
            return False
        if task.gave_up and not task.is_wound_up:
            undoing = wind_up(task, self.drafter.gate.known(move.step.run.tenant))
            more = {"tool_calls": undoing, "seconds": undoing * self.step_executor.executor.seconds}
            move.acted.writes.append(lambda tx: tx.budgets.extend(move.step.run.id, more))
            move.tidy()
        elif task.question and move.call.request.lesson:
            task.gave_up = task.question
        elif task.question or task.paused:
            return True
        elif not task.is_routed:
            self.drafter.route(move)
        elif task.to_plan:
            self.drafter.plan(move)
        elif self.drafter.needs_approval(move):
            self.drafter.seek_approval(move)
        elif task.has_waited and not task.gave_up:
            task.has_waited = False
            self.step_executor.find_stale(move)
        elif ready := task.ready():
            self.step_executor.work(move, ready)
        else:
            task.closed = not any(job.paused and job.status == "pending" for job in task.jobs)
            return not task.closed
        return False

    def _take_order(self, move: TaskContext) -> bool:
        task, run = move.task, move.step.run
        with self.catalog.read() as tx:
            pending = tx.plans.orders(run.id, taken=False)
        if not pending:
            return False
        order_id, order = pending[0]
        move.acted.writes.append(lambda tx: tx.plans.take_order(order_id))
        move.acted.writes.append(lambda tx: withdraw(tx, run, "its plan was steered"))
        if move.approval_status(task.approval_id) == "denied":
            task.gave_up = "The plan was not approved."
        task.approval_id = None
        if order.action == "change":
            if not task.gave_up:
                self.drafter.steer(move, order)
        elif job := task.job(order.step):
            _direct_step(task, job, order)
            move.tidy()
        elif order.step is None:
            _direct(task, order)
        return True

    def _commit(self, move: TaskContext, state: AnswerState, is_held: bool) -> None:
        step, task = move.step, move.task
        with self.catalog.write() as tx:
            tx.runs.add_sources(step.run.id, move.work.evidence_store.sources)
            for write in move.acted.writes:
                write(tx)
            # An order that came during this step is taken before the task waits or ends.
            is_free = not tx.plans.orders(step.run.id, taken=False)
            waits, task.closed = is_free and (is_held or move.acted.waits), is_free and task.closed
            task.has_waited |= waits
            if (plan := shown(task, step.run.id)) != tx.plans.get(step.run.id):
                tx.runs.add_event(step.run.id, "plan", {})
            tx.plans.put(plan, now() + timedelta(days=self.days) if waits and is_held else None)
            stage = "waiting" if waits else "planning" if task.to_plan else "working"
            done = sum(job.status != "pending" for job in task.jobs)
            step.save(tx, state, Progress(stage=stage, done=done, total=len(task.jobs), unit="steps"))
            if waits:
                step.wait(tx)
        if move.acted.writes:
            self.wake()

    def _conclude(self, move: TaskContext, state: AnswerState, stream: AnswerStream) -> AnswerOutcome:
        task, notices = move.task, Notices(state.context.question)
        work = seen_by_model(move, task.jobs)
        thought = None
        try:
            thought = (
                self.loop.think(state.context, work, [], move.call, stream) if work.evidence_store.evidence else None
            )
        except OutOfBudget as short:
            work.stopped = f"budget_{short.name}"
        if task.gave_up or any(job.status != "done" for job in task.jobs):
            move.call.calls.trace.degrade("task_incomplete", "Not every step of the task was done. Its plan says why.")
        reply = conclude(state, work, thought if isinstance(thought, WrittenReply) else None, move.call, stream)
        if task.gave_up == NO_PLAN and not stream.has_said:
            # With no model, there is still the quoted answer.
            return reply
        stream.say(() if stream.has_said else [CitedSentence(notices("nothing_found"))])
        stream.say(CitedSentence(text, lead="\n\n") for text in _remarks(task, notices))
        return reply


def _direct(task: TaskState, order: Order) -> None:
    if order.action == "stop":
        task.gave_up = task.gave_up or "The user stopped it."
        for job in (each for each in task.jobs if each.undoes and each.status == "pending"):
            task.skip(job, "The user stopped it.")
        return
    task.paused = order.action == "pause"
    if order.action == "resume":
        # A step that failed and asked has to be retried or skipped.
        task.question, task.rounds = open_question(task), 0
        for job in task.jobs:
            job.paused = False


def _direct_step(task: TaskState, job: StepState, order: Order) -> None:
    if order.action in ("pause", "resume"):
        job.paused = order.action == "pause"
    elif order.action == "skip" and job.status != "done":
        task.skip(job, "The user skipped it.")
        job.status, job.is_dropped = "skipped", True
        task.note("person", f"The user skipped step {job.id}.")
    elif order.action == "retry" and (job.undoes or not task.gave_up):
        job.is_dropped = False
        again = task.invalidate([job])
        outcome = (
            "It is done again." if again else "That cannot be: it was denied, may have happened, or lacks an input."
        )
        task.note("person", f"The user asked to retry step {job.id}. {outcome}", again)
    task.question = task.question if task.to_plan else open_question(task)


def _remarks(task: TaskState, notices: Notices) -> Iterator[str]:
    """A step's id and a tool's error are all that they hold of anyone else's words."""
    yield from (each.reason for each in task.changes if each.cause == "stale")
    failed = [job for job in task.jobs if job.status == "failed"]
    yield from (notices("step_failed", id=job.id, detail=job.detail) for job in failed if job.step.effect == "read")
    if task.gave_up and not failed:
        yield task.gave_up
    if left := [job.id for job in task.jobs if job.status == "skipped"]:
        yield notices("steps_left", ids=", ".join(left))
