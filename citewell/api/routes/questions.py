"""Routes that ask: for a search, an answer or a run."""

from dataclasses import dataclass
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Header, Query
from starlette.concurrency import run_in_threadpool

from citewell.answer.request import AGENT, ANSWER, TASK, Mode, answer_input
from citewell.api.auth import App, Caller
from citewell.api.bodies import RequestBody
from citewell.api.run_events import answer_of
from citewell.app.services import Services
from citewell.core.errors import InvalidInput
from citewell.core.principal import Principal
from citewell.core.query import make_query
from citewell.core.results import Answer, SearchResult
from citewell.core.runs import Run
from citewell.reports.workflow import ReportWorkflow
from citewell.sql.scopes import filtered

router = APIRouter(prefix="/v1")

_ONLY_FOR = {
    "conversation_id": ("answer", "agent", "task"),
    "replaces": ("answer", "agent", "task"),
    "dry_run": ("agent", "task"),
    "playbook": ("task",),
    "review": ("task",),
    "template": ("report",),
    "parameters": ("report",),
    "notify": ("report",),
}

IdempotencyKey = Annotated[str | None, Header()]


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


@dataclass(frozen=True)
class SuggestionList:
    questions: list[str]


@router.get("/suggestions")
def suggest(
    app: App,
    caller: Caller,
    collection: Annotated[list[str] | None, Query()] = None,
    as_of: str | None = None,
    documents: Annotated[list[str] | None, Query()] = None,
) -> SuggestionList:
    """A few questions to start with, drawn from documents that are the caller's or are shared with them."""
    return SuggestionList(app.suggestions.of(caller, filtered(caller, as_of, collection, documents)))


@router.post("/search")
async def search(body: SearchRequest, app: App, caller: Caller) -> SearchResult:
    """The best passages among the versions in force today, or on `as_of`."""
    query = make_query(body.query, body.as_of, body.collection, body.documents, body.top_k)
    with app.rerank_queue.place(caller.tenant):
        # Not on one of the shared threads, which have to stay free to refuse what does not fit.
        return await to_thread.run_sync(app.retriever.search, caller, query, limiter=CapacityLimiter(1))


@router.post("/answers")
async def answer(body: QuestionRequest, app: App, caller: Caller, idempotency_key: IdempotencyKey = None) -> Answer:
    """Starts an answer run and waits for it. After a time-out the run goes on, and the problem names it."""
    run_id = await run_in_threadpool(start, app, caller, NewRun(**dict(body)), idempotency_key)
    return await answer_of(app, caller, run_id)


@router.post("/runs", status_code=202)
def start_run(body: NewRun, app: App, caller: Caller, idempotency_key: IdempotencyKey = None) -> Run:
    """Starts an answer, an agent, a task or a report. The same Idempotency-Key gives the same run."""
    return app.runs.get(caller, start(app, caller, body, idempotency_key))


def start(app: Services, caller: Principal, body: NewRun, idempotency_key: str | None) -> str:
    if body.kind not in (ANSWER, AGENT, TASK, ReportWorkflow.kind):
        raise InvalidInput(
            f"There are no runs of kind {body.kind[:40]!r}.",
            "Use `answer`, `agent`, `task` or `report`.",
            "unsupported_kind",
        )
    for name, kinds in _ONLY_FOR.items():
        if getattr(body, name) and body.kind not in kinds:
            raise InvalidInput(
                f"A run of kind {body.kind} takes no `{name}`.", f"Leave it out, or use the kind `{kinds[0]}`."
            )
    question = body.question or ("report" if body.template else "")
    options = body.model_dump(include={"mode", "strict", "dry_run", "budget", "review"})
    options["playbook"] = body.playbook and app.learning.playbooks.get(caller, body.playbook).name
    given, is_report = (
        answer_input(question, body.as_of, body.collection, body.documents, body.top_k, **options),
        body.kind == ReportWorkflow.kind,
    )
    if body.replaces:
        given |= {"replaces": body.replaces}
    if is_report:
        given = app.reporting.input_of(caller, given, body.template, body.parameters or {}, body.notify)
    run_id = app.runs.create(
        caller,
        body.kind,
        given,
        conversation_id=body.conversation_id,
        idempotency_key=idempotency_key,
        converses=not is_report,
        queues=True,
    )
    app.runs.dispatch(run_id)
    return run_id
