"""A task's state, which is stored in its run's checkpoint.

The functions fill a step's inputs from parameters and earlier outputs. `TaskState` holds the plan, and decides which
steps have to be done again after a change.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from citewell.agent.state.loop import ToolInvocation
from citewell.agent.tools.sql import SqlTool
from citewell.core.plans import Cause, PlanChange, PlanStep, StepStatus, Veto
from citewell.core.runs import Json
from citewell.core.tools import Tool
from citewell.store.queries.base import now

OPEN = "?"
_NAME = re.compile(r"\{([a-z_][a-z\d_]*)\}", re.IGNORECASE)
_SQL_PIECE = re.compile(rf"""'(?:[^']|'')*'|"(?:[^"]|"")*"|{_NAME.pattern}""", re.IGNORECASE)


def names_in(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        return set[str]().union(*map(names_in, value.values() if isinstance(value, dict) else value))
    return set(_NAME.findall(value)) if isinstance(value, str) else set()


def mentions(step: PlanStep) -> set[str]:
    return names_in([step.inputs, step.title, step.output, step.granularity])


def filled(step: PlanStep, values: Mapping[str, str]) -> PlanStep:
    """A name with no value stays as it is."""
    put_in = _in_sql if step.tool == SqlTool.name else _in_any
    words = {name: _in_any(getattr(step, name), values) for name in ("title", "output", "granularity")}
    return replace(step, inputs={name: put_in(value, values) for name, value in step.inputs.items()}, **words)


def known_inputs(step: PlanStep, values: Mapping[str, str]) -> Json:
    """Those that wait for neither the model nor another step."""
    return {
        name: value
        for name, value in filled(step, values).inputs.items()
        if step.inputs[name] != OPEN and names_in(step.inputs[name]) <= values.keys()
    }


def open_inputs(step: PlanStep, tool: Tool) -> list[str]:
    return [
        name
        for name, field in tool.Arguments.model_fields.items()
        if step.inputs.get(name, OPEN if field.is_required() else None) == OPEN
    ]


def _in_any(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _in_any(each, values) for name, each in value.items()}
    if isinstance(value, list):
        return [_in_any(each, values) for each in value]
    return _NAME.sub(lambda found: values.get(found[1], found[0]), value) if isinstance(value, str) else value


def _in_sql(query: Any, values: Mapping[str, str]) -> Any:
    """A value stays one value, in quotes or out of them. A single word may name a column."""

    def piece(found: re.Match[str]) -> str:
        if found[1] is None:
            quote = found[0][0]
            return str(_in_any(found[0], {name: value.replace(quote, quote * 2) for name, value in values.items()}))
        if (value := values.get(found[1])) is None or re.fullmatch(r"\w+|\d+\.\d+", value):
            return value or found[0]
        return "'{}'".format(value.replace("'", "''"))

    return _SQL_PIECE.sub(piece, query) if isinstance(query, str) else query


@dataclass
class StepState:
    """A step, and how far it has come."""

    step: PlanStep
    status: StepStatus = "pending"
    use: ToolInvocation | None = None
    """Its call, from when its arguments are settled."""
    paused: bool = False
    is_dropped: bool = False
    """Whether the user skipped it."""
    attempts: int = 0
    has_retried: bool = False
    detail: str = ""
    mistake: str = ""
    """What the model was told of its last attempt, for the next."""
    undoes: str | None = None
    undoes_effect: int | None = None
    """Its place among the task's effects, since a step can have had several."""
    read_at: datetime | None = None
    in_force: list[str] = field(default_factory=list)
    digest: str = ""
    """Of its result. A step that is only being read again keeps it, to compare."""
    stale: str = ""
    """Why it is being read again."""

    @property
    def id(self) -> str:
        return self.step.id

    @property
    def is_final(self) -> bool:
        """A person has said no, or the effect may have happened. Nothing tries it again, or a way around it."""
        return self.is_dropped or (self.use is not None and self.use.code in ("denied", "unknown", "already_done"))

    @property
    def has_acted(self) -> bool:
        return self.status == "done" and self.step.effect == "write"


@dataclass(frozen=True)
class StepEffect:
    """One that happened. It stays on record when its step is dropped or done again."""

    step: str
    use: ToolInvocation


@dataclass
class ChosenPlaybook:
    """The playbook that a task follows."""

    id: str
    name: str
    version: int
    tools: list[str] | None
    loaded: list[str] = field(default_factory=list)


@dataclass
class TaskState:
    """A task's goal, its steps with their progress, and what has been approved."""

    goal: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    jobs: list[StepState] = field(default_factory=list)
    changes: list[PlanChange] = field(default_factory=list)
    effects: list[StepEffect] = field(default_factory=list)
    is_routed: bool = False
    candidates: list[str] = field(default_factory=list)
    playbook: ChosenPlaybook | None = None
    wishes: list[str] = field(default_factory=list)
    """The user's changes of goal, in their words."""
    to_plan: str = "It is the first plan."
    """Why the model is to be asked for a plan."""
    feedback: list[str] = field(default_factory=list)
    """For the planner: its last plan, and what was wrong with it."""
    failed_tools: list[str] = field(default_factory=list)
    rounds: int = 0
    replans: int = 0
    approved: list[str] | None = None
    """The effects in the plans that were approved."""
    approval_id: str | None = None
    question: str | None = None
    paused: bool = False
    has_waited: bool = False
    gave_up: str = ""
    is_wound_up: bool = False
    closed: bool = False

    @property
    def goal_now(self) -> str:
        """A change of goal leaves the planner's words as they were."""
        return " — changed: ".join([self.goal, *(f"“{wish}”" for wish in self.wishes)]) if self.goal else ""

    def job(self, step_id: str | None) -> StepState | None:
        return next((job for job in self.jobs if job.id == step_id), None)

    def before(self, job: StepState) -> list[StepState]:
        """All that it depends on. Jobs are kept in an order in which they could run."""
        needed = set(job.step.after)
        for other in reversed(self.jobs):
            needed |= set(other.step.after) if other.id in needed else set()
        return [other for other in self.jobs if other.id in needed]

    def following(self, ids: Iterable[str]) -> list[StepState]:
        """All that depend on any of these."""
        ids = set(ids)
        return [job for job in self.jobs if ids.intersection(each.id for each in self.before(job))]

    def ready(self) -> list[StepState]:
        waiting = (job for job in self.jobs if job.status == "pending" and not job.paused)
        return [job for job in waiting if all(each.status == "done" for each in self.before(job))]

    def values(self) -> dict[str, str]:
        return self.parameters | {job.id: job.use.output for job in self.jobs if job.status == "done" and job.use}

    def risk_of(self, job: StepState) -> str:
        return json.dumps([job.step.tool, filled(job.step, self.parameters).inputs], sort_keys=True)

    def unapproved(self) -> list[StepState]:
        """A compensation has an approval of its own."""
        writes = (job for job in self.jobs if job.step.effect == "write" and job.status == "pending" and not job.undoes)
        return [job for job in writes if self.risk_of(job) not in (self.approved or ())]

    def note(self, cause: Cause, reason: str, jobs: Iterable[StepState] = (), vetoes: Sequence[Veto] = ()) -> None:
        steps = [job.id for job in jobs]
        self.changes.append(PlanChange(created_at=now(), cause=cause, reason=reason, steps=steps, vetoes=list(vetoes)))

    def affected_by(self, parameters: Iterable[str]) -> list[StepState]:
        return [job for job in self.jobs if not mentions(job.step).isdisjoint(parameters)]

    def invalidate(self, jobs: Sequence[StepState], *, effects_too: bool = False) -> list[StepState]:
        """These and all that depend on them are to be done again. Gives those that are.

        Only a change of goal does an effect again, since only then has someone asked for another.
        """
        again: list[StepState] = []
        for job in self.jobs:
            is_reached = job in jobs or any(each.id in job.step.after for each in again)
            if is_reached and not job.is_final and (effects_too or not job.has_acted):
                job.status, job.use, job.detail, job.digest, job.stale = "pending", None, "", "", ""
                again.append(job)
        self._skip_the_stranded()
        return [job for job in again if job.status == "pending"]

    def _skip_the_stranded(self) -> None:
        for job in self.jobs:
            if job.status == "skipped" or (job.status == "failed" and job.step.on_failure == "skip"):
                self.skip(job, "")

    def skip(self, job: StepState, why: str) -> None:
        job.status, job.detail = "failed" if job.status == "failed" else "skipped", job.detail or why
        for other in (each for each in self.following([job.id]) if each.status == "pending"):
            other.status, other.use, other.detail = "skipped", None, f"It needs {job.id}."

    def adopt(self, parameters: dict[str, str], steps: Sequence[PlanStep]) -> list[StepState]:
        """A new plan. A step that is as before, after steps that are as before, keeps its result. Gives the others."""
        kept: dict[str, StepState] = {}
        for step in steps:
            old = self.job(step.id)
            is_same = old and _call_of(old.step, self.parameters) == _call_of(step, parameters)
            if old and old.status == "done" and is_same and kept.keys() >= set(step.after):
                old.step, kept[step.id] = step, old
        steered = {job.id: job for job in self.jobs if job.paused or job.is_dropped}
        self.parameters, self.jobs = parameters, [kept.get(step.id) or StepState(step) for step in steps]
        for job in (each for each in self.jobs if each.id in steered and each.id not in kept):
            job.paused, job.is_dropped = steered[job.id].paused, steered[job.id].is_dropped
            if job.is_dropped:
                self.skip(job, "The user skipped it.")
        if steered and self.approved:
            # A step that the user held back may have come back under another id.
            self.approved = []
        return [job for job in self.jobs if job.id not in kept]


def _call_of(step: PlanStep, parameters: dict[str, str]) -> tuple[str, Json, str, list[str]]:
    step = filled(step, parameters)
    return step.tool, step.inputs, step.granularity, sorted(step.after)
