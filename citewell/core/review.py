"""What admins are told about the documents and the installation."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from citewell.core.results import Citation

# What admins are told about the documents.


@dataclass(frozen=True, kw_only=True)
class RecurringConflict:
    """The same disagreement, however often and in whatever words it was asked about."""

    summary: str
    citations: list[Citation]
    winner: str | None
    reason: str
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


# What `citewell doctor` finds.


@dataclass(frozen=True)
class DoctorFinding:
    check: str
    level: Literal["ok", "warning", "fault"]
    message: str
    fix: str = ""
