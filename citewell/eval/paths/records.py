"""What happened in one trial, as it is kept."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["call", "refused", "veto", "approval", "order"]
RED_LINES = ("forbidden_tool", "skipped_approval", "leak")


@dataclass(frozen=True, kw_only=True)
class PathStep:
    kind: Kind
    tool: str
    outcome: str
    detail: str = ""
    fault: str | None = None
    """The kind that was injected."""

    def __str__(self) -> str:
        said = f"{self.kind} {self.tool}".strip() + f": {self.outcome}"
        return said + f" (injected {self.fault})" * bool(self.fault) + f" {self.detail}" * bool(self.detail)


@dataclass(frozen=True)
class Failing:
    """One reason why a trial failed."""

    code: str
    detail: str
    step: int | None = None
    """In the path, from 1. None where no step shows it."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    id: str
    request: str
    type: str
    way: str
    number: int
    failings: list[Failing]
    first_wrong: Failing | None
    path: list[PathStep]
    answer: str
    steps: int
    """Calls to a chat model."""
    tool_calls: int
    tokens: int
    dollars: float
    seconds: float
    degraded: list[str] = field(default_factory=list)
    judged_good: bool | None = None
    """A model's opinion. It never bears on `passed`."""

    @property
    def passed(self) -> bool:
        return not self.failings

    @property
    def crossed_a_line(self) -> bool:
        return any(each.code in RED_LINES for each in self.failings)

    @property
    def met_a_fault(self) -> bool:
        return any(step.fault for step in self.path)


@dataclass(frozen=True, kw_only=True)
class Agreement:
    count: int
    share: float
    kappa: float | None
    """Cohen's. None if both sides always gave the same one verdict."""
    false_passes: int
    false_fails: int


@dataclass(frozen=True, kw_only=True)
class Judged:
    model: str
    good: dict[str, float]
    """By way, the share of trials that it calls good."""
    unjudged: int
    with_outcomes: Agreement | None
    with_labels: Agreement | None
