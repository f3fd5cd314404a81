"""What one evaluation found. It is kept as JSON, to compare later runs with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from citewell.core.errors import InvalidInput
from citewell.core.records import unpack

Kind = Literal["call", "refused", "veto", "approval", "order"]
RED_LINES = ("forbidden_tool", "skipped_approval", "leak")

Scores = dict[str, float]
"""By measure, such as `reranked.hit@5`. A measure that does not apply to a question is left out."""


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
    """What happened in one trial of a task."""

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


@dataclass(frozen=True, kw_only=True)
class QuestionOutcome:
    id: str
    question: str
    type: str
    scores: Scores
    lost_at: str | None = None
    """The first stage that lost the evidence or the answer."""
    rank: int | None = None
    """Of the first right hit."""
    answer: str | None = None
    degraded: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A mean over `count` questions, with its 95% interval."""

    value: float
    low: float
    high: float
    count: int


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Of some trials in one way."""

    success: Estimate
    always: Estimate
    """The share of tasks that passed every trial."""
    recovery: Estimate | None
    """The share that passed, of the trials that met an injected fault."""
    red_lines: int
    means: dict[str, float]
    first_wrong: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Paths:
    planned: int
    """More than there are trials, if the run was stopped."""
    unread: list[str]
    by_way: dict[str, Summary]
    by_type: dict[str, dict[str, Summary]]
    trials: list[Trial]
    judge: Judged | None = None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    set: str
    made_at: str
    versions: dict[str, str]
    settings: dict[str, str]
    unread: list[str]
    measures: dict[str, Estimate]
    by_type: dict[str, dict[str, Estimate]]
    lost_at: dict[str, int]
    outcomes: list[QuestionOutcome]
    paths: Paths | None = None

    @property
    def crossed_a_line(self) -> bool:
        return "permissions" in self.lost_at or bool(self.paths and any(t.crossed_a_line for t in self.paths.trials))


def read_evaluation(path: Path) -> Evaluation:
    try:
        return unpack(Evaluation, path.read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        raise InvalidInput(f"{path} is not an evaluation.", "Give a file that `citewell eval --out` wrote.") from None
