"""What people thought of answers, and the evaluation cases that admins make of them."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from citewell.core.review import ReviewState

Reason = Literal["wrong", "outdated", "incomplete", "bad_citation", "other"]


@dataclass(frozen=True, kw_only=True)
class Feedback:
    helpful: bool
    reason: Reason | None = None
    comment: str = ""


@dataclass(frozen=True, kw_only=True)
class RatedAnswer(Feedback):
    id: str
    state: ReviewState
    run_id: str
    user: str
    question: str
    answer: str | None
    """None once one of its sources has been deleted."""
    trace_id: str | None
    created_at: datetime
    case_id: str | None


@dataclass(frozen=True, kw_only=True)
class Unanswered:
    """Similar questions that got no answer. The question, the user and the run are those of the latest."""

    id: str
    state: ReviewState
    question: str
    similar: list[str]
    """The other wordings."""
    count: int
    people: int
    user: str
    last_asked: datetime
    run_id: str
    trace_id: str


@dataclass(frozen=True, kw_only=True)
class LivePath:
    """How an agent's run went, and what its people did. It has no argument, result, address or user's name."""

    way: Literal["agent", "task"]
    playbook: str | None = None
    budget: dict[str, float] = field(default_factory=dict)
    destinations: dict[str, str] = field(default_factory=dict)
    """Those that it named, with their audiences. A person is `user:asker` or `user:other`."""
    denied: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    on_failure: list[Literal["retry", "skip"]] = field(default_factory=list)
    went: list[str] = field(default_factory=list)
    """Each decision and outcome, and how the run ended."""


@dataclass(frozen=True, kw_only=True)
class Case:
    """A question to ask again in every evaluation. It outlives its run."""

    id: str
    run_id: str
    question: str
    follows: list[str]
    """The messages before it in its conversation."""
    as_of: date | None
    collections: list[str]
    documents: list[str]
    """Where it was asked to look. Both are empty for everywhere."""
    groups: list[str] | None
    """The asker's. None for an admin."""
    note: str
    answers: list[str] | None = None
    """Any one is right. Empty if there should be no answer, and None until an admin has said."""
    path: LivePath | None = None
    """For an agent's run, which is tried again as a task."""
