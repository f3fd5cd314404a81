"""Runs and their events, as callers see them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from citewell.core.errors import Problem, StateConflict, error_from

RunStatus = Literal["queued", "running", "waiting", "succeeded", "failed", "cancelled", "expired"]
ACTIVE: tuple[RunStatus, ...] = ("queued", "running")
ENDED = ("succeeded", "failed", "cancelled", "expired")
PLAIN_EVENTS = ("status", "progress", "reset", "approval", "plan", "end")
"""The events that hold nothing of a run's sources. Any other becomes `WITHHELD` once a source is lost."""
WITHHELD = "withheld"

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Progress:
    stage: str
    done: int
    total: int
    unit: str


@dataclass(frozen=True, kw_only=True)
class Budget:
    steps: float
    """Times that the model is asked what comes next."""
    tool_calls: float
    tokens: float
    dollars: float
    seconds: float
    """Spent on models and tools. A wait for a person costs none."""

    def of_a_task(self) -> "Budget":
        """Three times as much, at no higher cost."""
        return Budget(**{name: most * (1 if name == "dollars" else 3) for name, most in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    kind: str
    status: RunStatus
    result: Json | None
    error: Problem | None
    progress: Progress | None
    spent: Budget | None = None
    """For a run that uses tools. It includes what is reserved for calls under way."""
    conversation_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    """A run in a list. It holds nothing that the run read."""

    id: str
    kind: str
    status: RunStatus
    owner: str
    title: str
    """What was asked for: the question, or the template's title."""
    created_at: datetime
    progress: Progress | None
    error: Problem | None
    document_id: str | None
    """The document that an upload's run builds."""


@dataclass(frozen=True)
class Event:
    """Something that happened in a run. Ids count from 1, and the last event is `end`."""

    id: int
    type: str
    data: Json


def result_of(run: Run) -> Json:
    """An ended run's result, or the error that it ended with."""
    if run.error:
        raise error_from(run.error)
    if run.result is None:
        raise StateConflict(f"The run was {run.status}.", "Start it again.", f"run_{run.status}", run.id)
    return run.result
