"""What follows a failed step: its own rule, and then taking back what the task has done."""

import json
from collections.abc import Mapping

from citewell.agent.policy import typed
from citewell.agent.state.loop import ToolInvocation
from citewell.agent.state.task import StepEffect, StepState, TaskState
from citewell.agent.tasks.planner import as_text
from citewell.context.untrusted import render
from citewell.core.errors import InvalidInput
from citewell.core.log import log
from citewell.core.plans import PlanStep
from citewell.core.runs import Json
from citewell.core.tools import Tool

_MOST_REPLANS = 2


def _question_about(job: StepState) -> str:
    return f"Step {job.id} failed: {job.detail} Retry it, skip it, change the goal, or stop."


def on_failure(task: TaskState, job: StepState) -> None:
    rule, said = job.step.on_failure, f"Step {job.id} failed: {job.detail}"
    task.failed_tools.append(job.step.tool)
    if rule == "skip":
        task.skip(job, "")
        task.note("failure", f"{said} The task goes on without it.")
    elif rule == "retry" and not (job.has_retried or job.is_final):
        job.has_retried = True
        task.note("failure", f"{said} It is tried once more.", task.invalidate([job]))
    elif rule == "ask" and not job.is_final:
        task.question = _question_about(job)
    elif rule == "replan" and task.replans < _MOST_REPLANS and not job.is_final:
        done = ", ".join(each.id for each in task.jobs if each.status == "done") or "none"
        plan = as_text(task.parameters, [each.step for each in task.jobs])
        task.replans, task.to_plan = task.replans + 1, said
        task.feedback = [render("plan", f"{plan}\n{said} Keep the steps that are done as they are: {done}.")]
    else:
        task.gave_up = task.gave_up or said


def wind_up(task: TaskState, tools: Mapping[str, Tool]) -> int:
    """Drops the rest of the plan, and proposes each effect's compensation, the latest first. Gives how many."""
    for job in (each for each in task.jobs if each.status == "pending"):
        job.status, job.use, job.detail = "skipped", None, "The task stopped."
    added, kept = list[StepState](), list[str]()
    for at, effect in reversed(list(enumerate(task.effects, 1))):
        if (declared := _compensation(effect, tools)) is None:
            kept.append(effect.step)
            continue
        name = f"undo_{effect.step}" + f"_{at}" * any(each.undoes == effect.step for each in added)
        title = f"Take back {effect.step}"
        step = PlanStep(id=name, title=title, tool=declared[0], inputs=declared[1], effect="write", on_failure="skip")
        added.append(StepState(step, undoes=effect.step, undoes_effect=at - 1))
    done = ", ".join(f"{each.step} ({each.use.call.name})" for each in task.effects)
    reason = task.gave_up + f" What had already happened: {done}." * bool(done)
    reason += f" These declare no way to take them back: {', '.join(kept)}." * bool(kept)
    task.jobs += added
    task.note("compensation" if added else "failure", reason, added)
    task.is_wound_up, task.to_plan, task.question, task.paused = True, "", None, False
    return len(added)


def _compensation(effect: StepEffect, tools: Mapping[str, Tool]) -> tuple[str, Json] | None:
    try:
        tool = tools[effect.use.call.name]
        declared = tool.compensation(typed(tool, effect.use.call.arguments), effect.use.output)
        return declared and (declared[0], json.loads(json.dumps(dict(declared[1]))))
    except Exception as error:
        log.error("A tool's compensation could not be worked out", error=type(error).__name__)
        return None


def settle_compensation(task: TaskState, job: StepState, tool: Tool) -> None:
    """The same call, made since the effect, has taken it back already. Made at any other time, it has not."""
    assert job.use
    if job.undoes_effect is None or not (same := _places_of(job.use, task, tool)):
        return
    undone = [each for each in task.jobs if each.undoes and each.status == "done"]
    for at in (each for each in same if each > job.undoes_effect):
        use = task.effects[at].use
        if not any(each.undoes_effect == at or (each.use and each.use.call == use.call) for each in undone):
            job.use, job.status, job.detail = use, "done", f"Step {task.effects[at].step} had taken it back already."
            return
    job.use.occasion = job.id


def _places_of(use: ToolInvocation, task: TaskState, tool: Tool) -> list[int]:
    calls = {at: each.use.call for at, each in enumerate(task.effects) if each.use.call.name == tool.name}
    try:
        return [at for at, call in calls.items() if typed(tool, call.arguments) == typed(tool, use.call.arguments)]
    except InvalidInput:
        return []


def open_question(task: TaskState) -> str | None:
    failed = (job for job in task.jobs if job.status == "failed" and job.step.on_failure == "ask")
    return None if task.gave_up or task.to_plan else next(map(_question_about, failed), None)
