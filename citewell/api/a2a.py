"""Citewell as an agent for others, over the A2A protocol. A task is a run.

The SDK is slow to import, so this module is loaded on first use.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from importlib.metadata import version
from typing import Any, NoReturn, TypeVar

from a2a import types
from a2a.helpers import get_data_parts, get_text_parts, new_data_part, new_text_part
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    Artifact,
    HTTPAuthSecurityScheme,
    ListTasksRequest,
    ListTasksResponse,
    Message,
    Role,
    SecurityRequirement,
    SecurityScheme,
    StringList,
    Task,
    TaskState,
    TaskStatus,
)
from a2a.utils import errors
from a2a.utils.constants import (
    DEFAULT_LIST_TASKS_PAGE_SIZE,
    INTERRUPTED_TASK_STATES,
    MAX_LIST_TASKS_PAGE_SIZE,
    PROTOCOL_VERSION_1_0,
    TERMINAL_TASK_STATES,
    TransportProtocol,
)
from a2a.utils.task import apply_history_length
from fastapi import Request
from google.protobuf.json_format import MessageToDict
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from citewell.answer.request import TASK
from citewell.api.cookies import public_url
from citewell.api.routes.questions import NewRun
from citewell.api.routes.runs import NewOrder
from citewell.api.run_events import events
from citewell.app.services import AgentServices, QuestionServices
from citewell.core.errors import CitewellError, InvalidInput, NotFound, StateConflict
from citewell.core.handoffs import IN_A_MESSAGE, MAY_ASK, Package
from citewell.core.log import log
from citewell.core.plans import Order
from citewell.core.principal import Principal, own_label
from citewell.core.records import load
from citewell.core.results import Answer
from citewell.core.runs import ENDED, Json, Run
from citewell.reports.rendering.answers import content_of
from citewell.store.queries.runs import RunRow

# The agent's card. Anyone may read it, so it says nothing of any tenant.

SKILLS = {
    "answer": "Answers a question from the documents that the key's user may read, with citations.",
    "agent": "Carries out a request with tools. What changes or sends something waits for a person's approval.",
    "task": "Plans a request of several steps, and carries it out.",
}
"""Each is a kind of run."""
_MODES = ["text/plain", "application/json"]


def card_at(url: str) -> AgentCard:
    binding = TransportProtocol.JSONRPC.value
    return AgentCard(
        name="Citewell",
        description="Cited answers from a company's documents. A message's metadata names a skill as its `kind`.",
        version=version("citewell"),
        supported_interfaces=[AgentInterface(url=url, protocol_binding=binding, protocol_version=PROTOCOL_VERSION_1_0)],
        capabilities=AgentCapabilities(streaming=True, push_notifications=False),
        security_schemes={"key": SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="Bearer"))},
        security_requirements=[SecurityRequirement(schemes={"key": StringList()})],
        default_input_modes=_MODES,
        default_output_modes=_MODES,
        skills=[
            AgentSkill(id=kind, name=kind.title(), description=said, tags=["documents"])
            for kind, said in SKILLS.items()
        ],
    )


# Messages as requests for runs, and runs as A2A's tasks.

_STATES = {
    "queued": TaskState.TASK_STATE_SUBMITTED,
    "running": TaskState.TASK_STATE_WORKING,
    "waiting": TaskState.TASK_STATE_INPUT_REQUIRED,
    "succeeded": TaskState.TASK_STATE_COMPLETED,
    "cancelled": TaskState.TASK_STATE_CANCELED,
}
_WAITS = "It waits for a person in Citewell, and goes on once they have decided."
_PAUSED = "It is paused. Say `resume`, `stop`, or how the goal changes."
_STARTS, _MAY_ASK, _ANSWERS = "a2a ", "a2a-may-ask ", "a2a-answer "
"""Before a message's id, in the Idempotency-Key of its run or the key of its order."""
_LISTED = 200


class A2aTasks:
    """Those of one caller. A task is a run, and if that asks what was meant, the runs that follow it."""

    def __init__(self, questions: QuestionServices, agent: AgentServices, caller: Principal) -> None:
        self.questions = questions
        self._agent = agent
        self.caller = caller

    def start(self, message: Message) -> Task:
        if any(part.WhichOneof("content") in ("raw", "url") for part in message.parts):
            raise errors.ContentTypeNotSupportedError("Files are not taken here. Add them as documents.")
        try:
            return self._go_on(message) if message.task_id else self._begin(message)
        except ValidationError as error:
            wrong = error.errors()[0]
            raise InvalidInput(f"{'.'.join(map(str, wrong['loc']))}: {wrong['msg']}.") from None

    def get(self, task_id: str) -> Task:
        rows = self._runs_of(task_id)
        caller, last = self.questions.accounts.current(self.caller), rows[-1]
        run = self.questions.runs.get(caller, last.id)
        task = _as_task(task_id, run, self._question(caller, run) or _WAITS, asks=_is_unclear(last))
        task.history.extend(_asking(task, row) for row in rows)
        task.status.timestamp.FromDatetime(last.since)
        task.metadata.update({"request_id": (rows[0].origin or {}).get("request_id"), "run_id": last.id})
        return task

    def cancel(self, task_id: str) -> Task:
        self.get(task_id)
        if (last := self._runs_of(task_id)[-1]).status in ENDED:
            raise errors.TaskNotCancelableError("Nothing of the task is under way.")
        self.questions.runs.cancel(self.caller, last.id)
        return self.get(task_id)

    def listed(self, wanted: ListTasksRequest) -> ListTasksResponse:
        """Of the newest."""
        size, found = wanted.page_size or DEFAULT_LIST_TASKS_PAGE_SIZE, []
        for _, run in self.questions.runs.listed(self.caller, list(SKILLS), (), 0, _LISTED, everyone=False):
            with suppress(NotFound):
                found.append(self.get(run.id))
        found = [
            each
            for each in found
            if wanted.context_id in ("", each.context_id)
            and wanted.status in (TaskState.TASK_STATE_UNSPECIFIED, each.status.state)
            and each.status.timestamp.ToNanoseconds() >= wanted.status_timestamp_after.ToNanoseconds()
        ]
        ids = ["", *(each.id for each in found)]
        if wanted.page_token not in ids or not 0 < size <= MAX_LIST_TASKS_PAGE_SIZE:
            raise InvalidInput("The page's token or size is wrong.", f"A page has up to {MAX_LIST_TASKS_PAGE_SIZE}.")
        rest = found[ids.index(wanted.page_token) :]
        token = rest[size - 1].id if len(rest) > size else ""
        page = [apply_history_length(each, wanted) for each in rest[:size]]
        return ListTasksResponse(tasks=page, next_page_token=token, page_size=size, total_size=len(found))

    def _begin(self, message: Message) -> Task:
        data = [each[IN_A_MESSAGE] for each in get_data_parts(message.parts) if _is_handoff(each)]
        package = load(Package, data[0]) if data else None
        lines = [package.goal, *package.next_steps] if package else get_text_parts(message.parts)
        asked = {"question": "\n".join(lines), "conversation_id": message.context_id or None}
        given = MessageToDict(message.metadata)
        wanted, prefix = (
            NewRun.model_validate(_fields(NewRun, given) | asked),
            _MAY_ASK if given.get(MAY_ASK) else _STARTS,
        )
        if wanted.kind not in SKILLS:
            raise InvalidInput("There is no such `kind`.", f"Use one of: {', '.join(SKILLS)}.")
        try:
            run_id = self.questions.starter.start(self.caller, wanted.request(), prefix + message.message_id)
        except NotFound as error:
            hint = "A context is one that an earlier task was given." if message.context_id else error.hint
            raise InvalidInput(error.message, hint) from None
        if package:
            self._agent.handoffs.received(self.caller, run_id, package)
        return self.get(run_id)

    def _go_on(self, message: Message) -> Task:
        """The message says what was meant, or is an order to a plan that waits for one."""
        task, text = self.get(message.task_id), "\n".join(get_text_parts(message.parts))
        last = self._runs_of(task.id)[-1]
        if message.context_id not in ("", task.context_id):
            raise InvalidInput("The task is in another context.", "Leave the context out.")
        is_repeated = self._agent.tasks.has_order(last.id, _STARTS + message.message_id)
        if is_repeated or any(each.message_id == message.message_id for each in task.history):
            return task
        if _is_unclear(last):
            asked = {"question": text, "conversation_id": last.conversation_id, "kind": last.kind, "replaces": None}
            wanted = NewRun.model_validate(_fields(NewRun, last.input) | asked)
            self.questions.starter.start(self.caller, wanted.request(), _ANSWERS + message.message_id)
        elif self._question(self.caller, self.questions.runs.get(self.caller, last.id)):
            order = NewOrder.model_validate(_order(text) | _fields(NewOrder, MessageToDict(message.metadata)))
            try:
                self._agent.tasks.order(self.caller, last.id, Order(**dict(order), key=_STARTS + message.message_id))
            except NotFound as error:
                raise InvalidInput(error.message, error.hint) from None
            self.questions.runs.dispatch(last.id)
        else:
            is_waiting = last.status == "waiting"
            raise errors.UnsupportedOperationError(
                _WAITS if is_waiting else "The task asks nothing. Send a new message in its context."
            )
        return self.get(task.id)

    def _runs_of(self, task_id: str) -> list[RunRow]:
        row = self.questions.engine.row(task_id)
        is_own = row and (row.tenant, row.owner) == (self.caller.tenant, own_label(self.caller))
        if not (row and is_own and row.kind in SKILLS) or (row.idempotency_key or "").startswith(_ANSWERS):
            raise NotFound("There is no such task.")
        rows = [row]
        if _is_unclear(row):
            messages, _ = self.questions.conversations.messages(self.caller, row.conversation_id or "")
            ids = [each.run_id for each in messages if each.role == "user"]
            for run_id in ids[ids.index(row.id) + 1 :]:
                if not (_is_unclear(rows[-1]) and (after := self.questions.engine.row(run_id))):
                    break
                rows.append(after)
        return rows

    def _question(self, caller: Principal, run: Run) -> str | None:
        """What a plan waits to be told."""
        if (run.kind, run.status) != (TASK, "waiting"):
            return None
        plan = self._agent.tasks.plan(caller, run.id)
        return plan.question or (_PAUSED if plan.paused else None)


def _is_handoff(data: object) -> bool:
    return isinstance(data, dict) and IN_A_MESSAGE in data


def _is_unclear(row: RunRow) -> bool:
    """A client that has not offered to answer is given the question as the task's result."""
    may_ask = (row.idempotency_key or "").startswith((_MAY_ASK, _ANSWERS))
    return may_ask and (row.result or {}).get("status") == "needs_clarification"


def _fields(body: type[BaseModel], given: Json) -> Json:
    return {name: given[name] for name in body.model_fields if name in given}


def _order(text: str) -> Json:
    """As `citewell steer` takes it: an order and perhaps its step, or else a change of goal."""
    action, *rest = text.strip().removesuffix(".").split() or [""]
    if action.lower() in ("resume", "retry", "skip", "stop") and len(rest) <= 1:
        return {"action": action.lower(), "step": next(iter(rest), None)}
    return {"action": "change", "text": text}


def _asking(task: Task, row: RunRow) -> Message:
    prefix, _, given = (row.idempotency_key or "").partition(" ")
    message_id = given if f"{prefix} " in (_STARTS, _MAY_ASK, _ANSWERS) else row.id
    parts = [new_text_part(row.input["text"])]
    return Message(message_id=message_id, role=Role.ROLE_USER, parts=parts, task_id=task.id, context_id=task.context_id)


def _as_task(task_id: str, run: Run, waits_for: str, *, asks: bool) -> Task:
    state, artifacts = _STATES.get(run.status, TaskState.TASK_STATE_FAILED), []
    said = f"{run.error.detail} {run.error.hint}" if run.error else waits_for * (run.status == "waiting")
    if run.result:
        answer = load(Answer, run.result)
        parts = [new_text_part(content_of(answer)), new_data_part(run.result, "application/json")]
        artifacts = [Artifact(artifact_id="answer", name="answer", parts=parts)]
        if asks or answer.status == "abstained":
            state, said = TaskState.TASK_STATE_INPUT_REQUIRED if asks else TaskState.TASK_STATE_REJECTED, answer.text
    ids = {"task_id": task_id, "context_id": run.conversation_id}
    message = Message(message_id=f"{run.id}.{run.status}", role=Role.ROLE_AGENT, parts=[new_text_part(said)], **ids)
    status = TaskStatus(state=state, message=message if said else None)
    return Task(id=task_id, context_id=run.conversation_id, status=status, artifacts=artifacts)


# A2A's JSON-RPC, through the SDK's dispatcher. It keeps nothing: each request is answered from the runs.

T = TypeVar("T")

_AT_REST = TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES


async def card(request: Request) -> Response:
    return JSONResponse(agent_card_to_dict(card_at(f"{public_url(request)}/a2a")))


async def call(request: Request) -> Response:
    # A body that is too large is refused here, as on any route.
    await request.body()
    services = request.app.state.services
    tasks = A2aTasks(services.questions, services.agent, request.state.principal)
    response: Response = await JsonRpcDispatcher(_Handler(tasks)).handle_requests(request)
    return response


class _Handler(RequestHandler):
    def __init__(self, tasks: A2aTasks) -> None:
        self._tasks = tasks

    @validate_request_params
    async def on_message_send(self, params: types.SendMessageRequest, context: ServerCallContext) -> types.Task:
        """After as long as an answer is waited for, the task is given as it stands."""
        task = await _done(self._tasks.start, params.message)
        if not params.configuration.return_immediately:
            with suppress(TimeoutError):
                wait = self._tasks.questions.answer_wait()
                async with asyncio.timeout(wait), aclosing(self._changes(task)) as changes:
                    async for changed in changes:
                        task = changed
        return apply_history_length(task, params.configuration)

    @validate_request_params
    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async for event in self._stream(await _done(self._tasks.start, params.message)):
            yield event

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        task = await _done(self._tasks.get, params.id)
        if task.status.state in TERMINAL_TASK_STATES:
            raise errors.UnsupportedOperationError("The task has ended.")
        async for event in self._stream(task):
            yield event

    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> types.Task:
        return apply_history_length(await _done(self._tasks.get, params.id), params)

    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        return await _done(self._tasks.listed, params)

    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> types.Task:
        return await _done(self._tasks.cancel, params.id)

    async def on_get_extended_agent_card(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError

    async def _no_push(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_push

    async def _stream(self, task: types.Task) -> AsyncGenerator[Event]:
        yield task
        ids: dict[str, Any] = {"task_id": task.id, "context_id": task.context_id}
        async with aclosing(self._changes(task)) as changes:
            async for changed in changes:
                for artifact in changed.artifacts:
                    yield types.TaskArtifactUpdateEvent(artifact=artifact, last_chunk=True, **ids)
                yield types.TaskStatusUpdateEvent(status=changed.status, **ids)

    async def _changes(self, task: types.Task) -> AsyncGenerator[types.Task]:
        """Until it has ended or waits."""
        if task.status.state in _AT_REST:
            return
        async with aclosing(
            events(self._tasks.questions, self._tasks.caller, str(task.metadata["run_id"]), 0)
        ) as found:
            async for event in found:
                if event and event.type in ("status", "end", "snapshot"):
                    before, task = task.status.state, await _done(self._tasks.get, task.id)
                    if task.status.state != before:
                        yield task
                    if task.status.state in _AT_REST:
                        return


async def _done(work: Callable[[Any], T], given: object) -> T:
    """What is no fault of the request's, such as a full queue, is refused as on any route."""
    try:
        return await run_in_threadpool(work, given)
    except errors.A2AError:
        raise
    except NotFound:
        raise errors.TaskNotFoundError from None
    except (InvalidInput, StateConflict) as error:
        raise errors.InvalidParamsError(str(error)) from None
    except CitewellError as error:
        raise HTTPException(error.status) from error
    except Exception:
        # The dispatcher would send its message.
        log.exception("An A2A request failed")
        raise errors.InternalError from None
