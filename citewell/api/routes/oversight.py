"""Routes that tell admins what is wrong with the documents."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.api.guard import App, Caller
from citewell.core.feedback import Unanswered
from citewell.core.oversight import Flag, RecurringConflict

router = APIRouter(prefix="/v1")


@dataclass(frozen=True)
class ConflictList:
    conflicts: list[RecurringConflict]
    next_cursor: str | None = None


@dataclass(frozen=True)
class FlagList:
    flags: list[Flag]
    next_cursor: str | None = None


@dataclass(frozen=True)
class UnansweredList:
    questions: list[Unanswered]
    next_cursor: str | None = None


@router.get("/unanswered")
def list_unanswered(app: App, caller: Caller) -> UnansweredList:
    """Recent questions that got no answer when they were last asked, the most frequent first."""
    return UnansweredList(app.oversight.unanswered(caller))


@router.get("/conflicts")
def list_conflicts(app: App, caller: Caller) -> ConflictList:
    """The conflicts that answers have met, the most frequent first."""
    return ConflictList(app.oversight.conflicts(caller))


@router.get("/flags")
def list_flags(app: App, caller: Caller) -> FlagList:
    """Sentences in documents that speak to a model."""
    return FlagList(app.oversight.flags(caller))
