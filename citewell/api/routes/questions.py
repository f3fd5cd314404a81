"""Routes that ask: for a search, an answer or a run."""

from dataclasses import dataclass
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query
from starlette.concurrency import run_in_threadpool

from citewell.agent.run_starter import RunRequest
from citewell.answer.request import ANSWER, Mode
from citewell.api.bodies import RequestBody
from citewell.api.dependencies import (
    Caller,
    IdempotencyKey,
    QuestionsDep,
    RunsDep,
    SearchDep,
)
from citewell.api.run_events import answer_of
from citewell.core.query import make_query
from citewell.core.results import Answer, SearchResult
from citewell.core.runs import Run
from citewell.sql.scopes import filtered

router = APIRouter(prefix="/v1")


class _Filters(RequestBody):
    as_of: str | None = None
    collection: str | list[str] | None = None
    documents: list[str] | None = None


class SearchRequest(_Filters):
    query: str
    top_k: int = 10


class AnswerOptions(_Filters):
    conversation_id: str | None = None
    mode: Mode = "auto"
    strict: bool = False


class QuestionRequest(AnswerOptions):
    question: str
    top_k: int | None = None
    replaces: str | None = None


class NewRun(QuestionRequest):
    kind: str = ANSWER
    playbook: str | None = None
    review: bool = False
    question: str = ""
    dry_run: bool = False
    budget: dict[str, float] | None = None
    template: str | dict[str, Any] | None = None
    parameters: dict[str, str | int | float] | None = None
    notify: str | None = None

    def request(self) -> RunRequest:
        return RunRequest(**dict(self))


@dataclass(frozen=True)
class SuggestionList:
    questions: list[str]


@router.get("/suggestions")
def suggest(
    questions: QuestionsDep,
    caller: Caller,
    collection: Annotated[list[str] | None, Query()] = None,
    as_of: str | None = None,
    documents: Annotated[list[str] | None, Query()] = None,
) -> SuggestionList:
    """A few questions to start with, drawn from documents that are the caller's or are shared with them."""
    return SuggestionList(questions.suggestions.of(caller, filtered(caller, as_of, collection, documents)))


@router.post("/search")
async def search(body: SearchRequest, search: SearchDep, caller: Caller) -> SearchResult:
    """The best passages among the versions in force today, or on `as_of`."""
    query = make_query(body.query, body.as_of, body.collection, body.documents, body.top_k)
    with search.limiter.place(caller.tenant):
        # Not on one of the shared threads, which have to stay free to refuse what does not fit.
        own_thread = CapacityLimiter(1)
        return await to_thread.run_sync(search.retriever.search, caller, query, limiter=own_thread)


@router.post("/answers")
async def answer(
    body: QuestionRequest, questions: QuestionsDep, caller: Caller, idempotency_key: IdempotencyKey = None
) -> Answer:
    """Starts an answer run and waits for it. After a time-out the run goes on, and the problem names it."""
    run_id = await run_in_threadpool(questions.starter.start, caller, RunRequest(**dict(body)), idempotency_key)
    return await answer_of(questions, caller, run_id)


@router.post("/runs", status_code=202)
def start_run(
    body: NewRun, runs: RunsDep, questions: QuestionsDep, caller: Caller, idempotency_key: IdempotencyKey = None
) -> Run:
    """Starts an answer, an agent, a task or a report. The same Idempotency-Key gives the same run."""
    return runs.get(caller, questions.starter.start(caller, body.request(), idempotency_key))
