"""Routes that list, follow, steer and cancel runs, and show their traces."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from citewell.api.bodies import Limit, RequestBody, Serial
from citewell.api.dependencies import (
    AgentDep,
    Caller,
    QuestionsDep,
    RunsDep,
    ScopedKey,
    SearchDep,
)
from citewell.api.run_events import event_stream, events, server_sent
from citewell.core import keys
from citewell.core.plans import Order, OrderAction, Plan
from citewell.core.principal import own_label
from citewell.core.runs import ACTIVE, Event, Run, RunStatus, RunSummary
from citewell.core.trace import Trace

router = APIRouter(prefix="/v1")

# Routes for listing, following and cancelling runs, and for their traces.


@dataclass(frozen=True)
class TraceList:
    trace_ids: list[str]
    next_cursor: str | None


@dataclass(frozen=True)
class RunList:
    runs: list[RunSummary]
    next_cursor: str | None


@router.get("/runs")
def list_runs(
    runs: RunsDep,
    caller: Caller,
    by: ScopedKey,
    kind: Annotated[list[str] | None, Query(max_length=20)] = None,
    status: Annotated[list[RunStatus] | None, Query(max_length=20)] = None,
    everyone: bool = False,
    cursor: Serial = 0,
    limit: Limit = 100,
) -> RunList:
    """The caller's own, the newest first. An admin may ask for `everyone`'s."""
    if everyone:
        keys.require(by, "admin")
    found = runs.listed(caller, kind or (), status or (), cursor, limit + 1, everyone=everyone)
    return RunList([run for _, run in found[:limit]], str(found[limit - 1][0]) if len(found) > limit else None)


@router.get("/runs/{run_id}")
def get_run(run_id: str, runs: RunsDep, caller: Caller) -> Run:
    """It has a `result` once it has succeeded, and an `error` if it failed."""
    return runs.get(caller, run_id)


@router.post("/runs/{run_id}/cancel")
def cancel_run(run_id: str, questions: QuestionsDep, runs: RunsDep, caller: Caller, by: ScopedKey) -> Run:
    """Stops a run. One that has ended stays as it is."""
    if by and (run := questions.engine.row(runs.get(caller, run_id).id)) and run.owner != own_label(caller):
        keys.require(by, "admin")
    return runs.cancel(caller, run_id)


@router.get(
    "/runs/{run_id}/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
)
def follow_run(
    run_id: str,
    request: Request,
    runs: RunsDep,
    questions: QuestionsDep,
    caller: Caller,
    last_event_id: Annotated[int, Header(ge=0, lt=2**31)] = 0,
) -> StreamingResponse:
    """Server-sent events after `Last-Event-ID`. Ids count from 1, and the last is `end`."""
    runs.get(caller, run_id)

    async def is_let_go() -> bool:
        """A server that is stopping waits for an answer. Any longer run can be followed from another server."""
        if request.app.state.phase() != "stopping":
            return False
        run = await run_in_threadpool(questions.engine.row, run_id)
        return not (run and run.status in ACTIVE and questions.engine.workflows[run.kind].is_question)

    async def followed() -> AsyncIterator[Event | None]:
        async with aclosing(events(questions, caller, run_id, last_event_id)) as found:
            async for event in found:
                if event is None and await is_let_go():
                    return
                yield event

    return event_stream(server_sent(followed()))


@router.get("/traces")
def list_traces(search: SearchDep, caller: Caller, cursor: str = "", limit: Limit = 100) -> TraceList:
    """The ids of the caller's traces, or for an admin the tenant's, newest first."""
    found = search.traces.latest(caller, cursor, limit + 1)
    return TraceList(found[:limit], found[limit - 1] if len(found) > limit else None)


@router.get("/traces/{trace_id}")
def get_trace(trace_id: str, search: SearchDep, caller: Caller) -> Trace:
    """Each stage of a search or answer, with its time and its candidates."""
    return search.traces.get(caller, trace_id)


# Routes that follow and steer a task.


class NewOrder(RequestBody):
    """`change` takes `text` or `parameters`. `retry` and `skip` take a `step`, and `pause` and `resume` may."""

    action: OrderAction
    step: str | None = None
    text: str = ""
    parameters: dict[str, str] = {}  # noqa: RUF012


@router.get("/runs/{run_id}/plan")
def get_plan(run_id: str, agent: AgentDep, caller: Caller) -> Plan:
    """A task's steps as they stand, and each change with its reason. The event `plan` says when to read it again."""
    return agent.tasks.plan(caller, run_id)


@router.post("/runs/{run_id}/orders", status_code=202)
def steer_task(run_id: str, body: NewOrder, agent: AgentDep, runs: RunsDep, caller: Caller) -> Run:
    """For its owner: the task takes the order before its next step."""
    agent.tasks.order(caller, run_id, Order(**dict(body)))
    runs.dispatch(run_id)
    return runs.get(caller, run_id)
