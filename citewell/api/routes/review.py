"""Routes for feedback, evaluation cases and the lists that admins review."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from citewell.api.bodies import Limit, RequestBody, Serial
from citewell.api.dependencies import (
    AdminDep,
    Caller,
    RunsDep,
)
from citewell.core.feedback import Case, Feedback, RatedAnswer, Reason, Unanswered
from citewell.core.review import Checklist, Flag, Overview, RecurringConflict, ReviewFilter, ReviewList, ReviewState
from citewell.core.runs import Run
from citewell.eval.set_builder import from_case
from citewell.eval.sets import QUESTIONS, TASKS, as_lines
from citewell.eval.trajectories.cases import tasks_from

# Routes for feedback on answers, and for the evaluation cases that are made of it.

router = APIRouter(prefix="/v1")


class Rating(RequestBody):
    helpful: bool
    reason: Reason | None = None
    comment: str = ""


class NewCase(RequestBody):
    run_id: str


class ExpectedAnswers(RequestBody):
    answers: list[str] | None


@dataclass(frozen=True)
class FeedbackList:
    feedback: list[RatedAnswer]
    next_cursor: str | None


@dataclass(frozen=True)
class CaseList:
    cases: list[Case]
    next_cursor: str | None = None


@router.put("/runs/{run_id}/feedback")
def rate(run_id: str, body: Rating, admin: AdminDep, caller: Caller) -> Feedback:
    """The asker's word on an answer. It replaces any before."""
    given = Feedback(**dict(body))
    admin.ratings.put(caller, run_id, given)
    return given


@router.delete("/runs/{run_id}/feedback", status_code=204)
def take_back(run_id: str, admin: AdminDep, caller: Caller) -> None:
    """Removes the asker's word on an answer."""
    admin.ratings.put(caller, run_id, None)


@router.get("/feedback")
def list_feedback(
    admin: AdminDep,
    caller: Caller,
    helpful: bool | None = None,
    state: ReviewFilter = "open",
    cursor: Serial = 0,
    limit: Limit = 100,
) -> FeedbackList:
    """For admins, the newest answers first."""
    found = admin.review.feedback(caller, helpful, state, cursor, limit + 1)
    return FeedbackList([each for _, each in found[:limit]], str(found[limit - 1][0]) if len(found) > limit else None)


@router.post("/cases", status_code=201)
def add_case(body: NewCase, admin: AdminDep, caller: Caller) -> Case:
    """Keeps an ended run for evaluations. An agent's run, and any that failed, is masked."""
    return admin.cases.add(caller, body.run_id)


@router.get("/cases")
def list_cases(admin: AdminDep, caller: Caller) -> CaseList:
    """For admins: the questions that are kept for evaluations."""
    return CaseList(admin.cases.listed(caller))


@router.get("/cases.jsonl", response_class=Response, responses={200: {"content": {"application/jsonl": {}}}})
def download_cases(admin: AdminDep, caller: Caller, tasks: bool = False) -> Response:
    """The cases as a set's `questions.jsonl`. With `tasks`, those from agents' runs as its `tasks.jsonl`."""
    cases = admin.cases.listed(caller)
    lines = as_lines(tasks_from(cases) if tasks else (from_case(case) for case in cases if case.path is None))
    headers = {"Content-Disposition": f'attachment; filename="{TASKS if tasks else QUESTIONS}"'}
    return Response(lines, media_type="application/jsonl", headers=headers)


@router.patch("/cases/{case_id}")
def set_answers(case_id: str, body: ExpectedAnswers, admin: AdminDep, caller: Caller) -> Case:
    """Says which answers are right. An empty list says that there should be none."""
    return admin.cases.expect(caller, case_id, body.answers)


@router.delete("/cases/{case_id}")
def delete_case(case_id: str, admin: AdminDep, caller: Caller) -> Case:
    """Its answer and feedback stay."""
    return admin.cases.delete(caller, case_id)


# Routes that tell admins what is wrong with the documents.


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
def list_unanswered(admin: AdminDep, caller: Caller, state: ReviewFilter = "open") -> UnansweredList:
    """Recent questions that got no answer when last asked, with similar ones as one. The most frequent first."""
    return UnansweredList(admin.review.unanswered(caller, state))


@router.get("/conflicts")
def list_conflicts(admin: AdminDep, caller: Caller, state: ReviewFilter = "open") -> ConflictList:
    """The conflicts that answers have met, the most frequent first."""
    return ConflictList(admin.review.conflicts(caller, state))


@router.get("/flags")
def list_flags(admin: AdminDep, caller: Caller) -> FlagList:
    """Sentences in documents that speak to a model."""
    return FlagList(admin.review.flags(caller))


class NewReviewState(RequestBody):
    state: ReviewState


@router.put("/review/{list}/{item_id}", status_code=204)
def set_review_state(list: ReviewList, item_id: str, body: NewReviewState, admin: AdminDep, caller: Caller) -> None:
    """For admins: resolves or dismisses an item of a list, or opens it again."""
    admin.review.set_state(caller, list, item_id, body.state)


@router.post("/review/{list}/{item_id}/ask", status_code=202)
def ask_again(list: ReviewList, item_id: str, admin: AdminDep, runs: RunsDep, caller: Caller) -> Run:
    """For admins: asks the item's question with its asker's permissions, less their private files. It is audited."""
    runs.dispatch(run_id := admin.review.ask_again(caller, list, item_id))
    return runs.get(caller, run_id)


# Routes for an admin's overview.


class ChecklistChange(RequestBody):
    dismissed: bool


@router.get("/overview")
def get_overview(admin: AdminDep, caller: Caller, days: int = 30) -> Overview:
    """For admins: questions, answers and feedback by day in UTC, and the most cited documents."""
    return admin.overviews.activity(caller, days)


@router.get("/checklist")
def get_checklist(admin: AdminDep, caller: Caller) -> Checklist:
    """For admins: which steps of setting the tenant up have been done."""
    return admin.overviews.checklist(caller)


@router.patch("/checklist")
def dismiss_checklist(body: ChecklistChange, admin: AdminDep, caller: Caller) -> Checklist:
    """Hides it from the tenant's admins, or shows it again."""
    return admin.overviews.dismiss_checklist(caller, dismissed=body.dismissed)
