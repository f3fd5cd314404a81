"""A task's plan, as the model writes it and as people follow and steer it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

OnFailure = Literal["stop", "skip", "retry", "ask", "replan"]
StepStatus = Literal["pending", "done", "failed", "skipped"]
Cause = Literal["planned", "vetoed", "goal", "stale", "failure", "person", "compensation"]
OrderAction = Literal["change", "pause", "resume", "retry", "skip", "stop"]


@dataclass(frozen=True, kw_only=True)
class PlanStep:
    id: str
    title: str
    tool: str
    inputs: dict[str, Any] = field(default_factory=dict)
    """`{name}` stands for a parameter or an earlier step's output. The model fills in a `?` when the step is due."""
    output: str = ""
    granularity: str = ""
    """What one row or item of its output covers, such as a day or a region."""
    effect: Literal["read", "write"] = "read"
    after: list[str] = field(default_factory=list)
    on_failure: OnFailure = "stop"


@dataclass(frozen=True, kw_only=True)
class ShownStep(PlanStep):
    """With its parameters filled in."""

    words: str
    """What it will do. Unlike the title, these are not the model's."""
    status: StepStatus
    paused: bool
    attempts: int
    detail: str
    undoes: str | None
    """For a compensation: the step whose effect it takes back."""


@dataclass(frozen=True, kw_only=True)
class Veto:
    step: str
    kind: Literal["infeasible", "not_permitted", "unsafe"]
    reason: str
    alternative: str


@dataclass(frozen=True, kw_only=True)
class PlanChange:
    created_at: datetime
    cause: Cause
    reason: str
    steps: list[str] = field(default_factory=list)
    """Those that were added, or are to be done again."""
    vetoes: list[Veto] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Plan:
    run_id: str
    goal: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    steps: list[ShownStep] = field(default_factory=list)
    changes: list[PlanChange] = field(default_factory=list)
    playbook: str | None = None
    candidates: list[str] = field(default_factory=list)
    """The playbooks that the router was shown."""
    question: str | None = None
    """What the run waits to be told. An approval that it waits for is in the list of approvals."""
    paused: bool = False
    closed: bool = False
    """Whether it takes no more orders."""


@dataclass(frozen=True, kw_only=True)
class Order:
    action: OrderAction
    step: str | None = None
    text: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    key: str = ""
    """The sender's name for it, if it may send it twice. A task takes only one order under each."""

    @property
    def said(self) -> str:
        return self.text or ", ".join(f"{name} = {value}" for name, value in self.parameters.items())
