"""A2A's JSON-RPC, through the SDK's dispatcher. It keeps nothing: each request is answered from the runs."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import Any, NoReturn, TypeVar

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils import errors
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from a2a.utils.task import apply_history_length
from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from citewell.api.a2a.card import card_at
from citewell.api.a2a.tasks import Tasks
from citewell.api.cookies import public_url
from citewell.api.following import events
from citewell.core.errors import CitewellError, InvalidInput, NotFound, StateConflict
from citewell.core.log import log

T = TypeVar("T")

_AT_REST = TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES


async def card(request: Request) -> Response:
    return JSONResponse(agent_card_to_dict(card_at(f"{public_url(request)}/a2a")))


async def call(request: Request) -> Response:
    # A body that is too large is refused here, as on any route.
    await request.body()
    tasks = Tasks(request.app.state.parts, request.state.principal)
    response: Response = await JsonRpcDispatcher(_Handler(tasks)).handle_requests(request)
    return response


class _Handler(RequestHandler):
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks

    @validate_request_params
    async def on_message_send(self, params: types.SendMessageRequest, context: ServerCallContext) -> types.Task:
        """After as long as an answer is waited for, the task is given as it stands."""
        task, app = await _done(self._tasks.start, params.message), self._tasks.app
        if not params.configuration.return_immediately:
            with suppress(TimeoutError):
                wait = app.settings.answer_wait(with_model=app.chat_models.can_write)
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
        async with aclosing(events(self._tasks.app, self._tasks.caller, str(task.metadata["run_id"]), 0)) as found:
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
