"""A plan in plain words."""

import json

from citewell.agent.state.task import OPEN, StepState, TaskState, filled
from citewell.core.plans import OnFailure, Plan, PlanStep, ShownStep

_DEEDS = {
    "search": "Searches the documents",
    "read": "Reads a document",
    "versions": "Looks at a document's versions",
    "sql": "Runs a query",
    "find_tables": "Looks for tables",
    "calculate": "Calculates",
    "chart": "Draws a chart",
    "preview_report": "Makes a report",
    "send_report": "Sends a report",
}
_IF_IT_FAILS: dict[OnFailure, str] = {
    "stop": "the task stops",
    "skip": "the task goes on without it",
    "retry": "it is tried once more",
    "ask": "you are asked",
    "replan": "a new plan is made",
}


def shown(task: TaskState, run_id: str) -> Plan:
    return Plan(
        run_id=run_id,
        goal=task.goal_now,
        parameters=task.parameters,
        steps=[_shown(task, job) for job in task.jobs],
        changes=task.changes,
        playbook=task.playbook.name if task.playbook else None,
        candidates=task.candidates,
        question=task.question,
        paused=task.paused,
        closed=task.closed,
    )


def in_words(task: TaskState) -> str:
    steps = (
        f"{at}. [{job.id}] {_words(filled(job.step, task.parameters), task)}" for at, job in enumerate(task.jobs, 1)
    )
    return "\n".join([*(f"Changed: {each.reason}" for each in task.changes[-1:] if task.approved is not None), *steps])


def _shown(task: TaskState, job: StepState) -> ShownStep:
    step = filled(job.step, task.parameters)
    state = {name: getattr(job, name) for name in ("status", "paused", "attempts", "detail", "undoes")}
    return ShownStep(**vars(step), **state, words=_words(step, task))


def _words(step: PlanStep, task: TaskState) -> str:
    def said(value: object) -> str:
        if isinstance(value, str) and task.job(value.strip("{}")) and value.startswith("{"):
            return f"the output of {value.strip('{}')}"
        return "what the model writes then" if value == OPEN else json.dumps(value, ensure_ascii=False)

    inputs = "; ".join(f"{name}: {said(value)}" for name, value in step.inputs.items())
    return "".join(
        [
            _DEEDS.get(step.tool, f"Uses {step.tool}"),
            f" ({inputs})" * bool(inputs),
            f", after {', '.join(step.after)}" * bool(step.after),
            ". It only reads." if step.effect == "read" else ". It changes or sends something.",
            f" If it fails, {_IF_IT_FAILS[step.on_failure]}.",
        ]
    )
