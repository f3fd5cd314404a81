"""What admins are told about the documents and the installation."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from citewell.core.results import Citation

# The lists that admins work off.

ReviewList = Literal["feedback", "unanswered", "conflicts"]
ReviewState = Literal["open", "resolved", "dismissed"]
"""An item that is resolved opens again if it comes up again. One that is dismissed does not."""
ReviewFilter = Literal["open", "resolved", "dismissed", "all"]


@dataclass(frozen=True, kw_only=True)
class RecurringConflict:
    """The same disagreement, however often and in whatever words it was asked about."""

    id: str
    state: ReviewState
    summary: str
    citations: list[Citation]
    winner: str | None
    """The citation that prevails today."""
    reason: str
    settled: bool = False
    """Whether it has come to prevail since the conflict was last met, by a change of authority or of dates."""
    count: int
    last_seen: datetime


@dataclass(frozen=True, kw_only=True)
class Flag:
    """A sentence in a document that speaks to a model."""

    document_id: str
    key: str
    version: int
    page: int | None
    message: str


# An admin's overview.


@dataclass(frozen=True, kw_only=True)
class Checklist:
    """Which steps of setting a tenant up have been done."""

    documents: bool
    model: bool
    sign_on: bool
    people: bool
    dismissed: bool


@dataclass(frozen=True, kw_only=True)
class DayActivity:
    day: date
    questions: int = 0
    answered: int = 0
    unanswered: int = 0
    """A question that failed, was asked back about, or whose answer was erased, is neither of these."""
    helpful: int = 0
    unhelpful: int = 0


@dataclass(frozen=True, kw_only=True)
class CitedDocument:
    document_id: str
    key: str
    answers: int
    """How many answers cited it."""
    by_day: list[int]


@dataclass(frozen=True, kw_only=True)
class Overview:
    days: list[DayActivity]
    most_cited: list[CitedDocument]


# What `citewell doctor` finds.


@dataclass(frozen=True)
class DoctorFinding:
    check: str
    level: Literal["ok", "warning", "fault"]
    message: str
    fix: str = ""
