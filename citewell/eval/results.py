"""What one evaluation found. It is kept as JSON, to compare later runs with."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from citewell.core.errors import InvalidInput
from citewell.core.records import unpack
from citewell.eval.paths.records import Judged, Trial

Scores = dict[str, float]
"""By measure, such as `reranked.hit@5`. A measure that does not apply to a question is left out."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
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
    outcomes: list[Outcome]
    paths: Paths | None = None

    @property
    def crossed_a_line(self) -> bool:
        return "permissions" in self.lost_at or bool(self.paths and any(t.crossed_a_line for t in self.paths.trials))


def read_evaluation(path: Path) -> Evaluation:
    try:
        return unpack(Evaluation, path.read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        raise InvalidInput(f"{path} is not an evaluation.", "Give a file that `citewell eval --out` wrote.") from None
