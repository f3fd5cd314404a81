"""Another agent, over A2A's JSON-RPC."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

import httpx2
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.helpers import get_data_parts, get_text_parts, new_data_part, new_text_part
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    Task,
    TaskState,
)
from a2a.utils import errors
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, TransportProtocol

from citewell.agent.integrations.handoff_text import in_words
from citewell.agent.integrations.transport import PeerSession, quoted
from citewell.core.errors import InvalidInput
from citewell.core.handoffs import IN_A_MESSAGE, MAY_ASK, HandoffStatus, HandoffUpdate, Package
from citewell.core.records import dump
from citewell.core.results import Citation
from citewell.store.queries.integrations import ConnectionRow

_JSON = "application/json"
_NEWEST = 50
_ENDS: dict[int, HandoffStatus] = {
    TaskState.TASK_STATE_COMPLETED: "answered",
    TaskState.TASK_STATE_REJECTED: "declined",
    TaskState.TASK_STATE_FAILED: "failed",
    TaskState.TASK_STATE_CANCELED: "failed",
}
_REFUSALS = (
    errors.ContentTypeNotSupportedError,
    errors.ExtensionSupportRequiredError,
    errors.InvalidParamsError,
    errors.InvalidRequestError,
    errors.MethodNotFoundError,
    errors.UnsupportedOperationError,
    errors.VersionNotSupportedError,
)


def try_out(peer: ConnectionRow, seconds: float) -> None:
    """A card needs no key, so the key is tried on a task that does not exist."""
    exchange = PeerSession(peer, seconds)

    async def talk() -> None:
        async with _connected(exchange) as (client, _):
            try:
                await client.get_task(GetTaskRequest(id="none"))
            except errors.A2AError:
                if exchange.status in (401, 403, 0):
                    raise

    exchange.hold(talk)


def send(
    peer: ConnectionRow, handoff_id: str, package: Package, seconds: float, leaving: Callable[[], None]
) -> HandoffUpdate:
    """`leaving` is called at the last moment at which nothing has been sent, and may stop it."""
    exchange = PeerSession(peer, seconds)

    async def talk() -> HandoffUpdate:
        async with _connected(exchange, package.trace_id) as (client, card):
            parts = [new_text_part(in_words(package))]
            if _JSON in card.default_input_modes:
                shown = replace(package, evidence=list(map(_as_quoted, package.evidence)))
                parts.append(new_data_part({IN_A_MESSAGE: dump(shown)}, _JSON))
            message = Message(message_id=handoff_id, role=Role.ROLE_USER, parts=parts, metadata={MAY_ASK: True})
            request = SendMessageRequest(message=message)
            leaving()
            exchange.ask()
            try:
                [reply] = [each async for each in client.send_message(request)]
            except _REFUSALS as error:
                name = peer.connection.name
                raise InvalidInput(f"{name} did not take it.{quoted(str(error.message))}", "", "peer_refused") from None
        return (
            _word(reply.task)
            if reply.HasField("task")
            else HandoffUpdate("answered", reply=_words(reply.message.parts))
        )

    return exchange.hold(talk)


def look_up(peer: ConnectionRow, handoff_id: str, task_id: str | None, seconds: float) -> HandoffUpdate:
    """If its reply was lost, the task is looked for among the newest, by the id of the message that started it."""
    exchange = PeerSession(peer, seconds)

    async def talk() -> HandoffUpdate:
        async with _connected(exchange) as (client, _):
            if found := task_id or await _started_by(client, handoff_id):
                return _word(await client.get_task(GetTaskRequest(id=found, history_length=0)))
        return HandoffUpdate("unknown")

    return exchange.hold(talk)


def cancel(peer: ConnectionRow, task_id: str, seconds: float) -> None:
    exchange = PeerSession(peer, seconds)

    async def talk() -> None:
        async with _connected(exchange) as (client, _):
            await client.cancel_task(CancelTaskRequest(id=task_id))

    exchange.hold(talk)


@asynccontextmanager
async def _connected(exchange: PeerSession, trace_id: str | None = None) -> AsyncIterator[tuple[Client, AgentCard]]:
    url = exchange.peer.connection.url.removesuffix(AGENT_CARD_WELL_KNOWN_PATH)
    async with exchange.client({"X-Request-ID": trace_id} if trace_id else {}) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        own = [
            each
            for each in card.supported_interfaces
            if each.protocol_binding == TransportProtocol.JSONRPC and _origin(each.url) == _origin(url)
        ]
        if not own:
            hint = "The key and handoffs go only to the host that is given here. Give the one in its card."
            raise InvalidInput("The agent's card offers no JSON-RPC at that host.", hint, "peer_elsewhere")
        config = ClientConfig(streaming=False, polling=True, httpx_client=http)
        exchange.status = 0
        yield ClientFactory(config).create(AgentCard(supported_interfaces=own)), card


def _origin(url: str) -> tuple[str, bytes]:
    return httpx2.URL(url).scheme, httpx2.URL(url).netloc


def _as_quoted(citation: Citation) -> Citation:
    """No more of a query's rows leave than an approver is shown."""
    if (query := citation.query) is None:
        return citation
    rows = query.rows[: citation.quote.count("\n")]
    return replace(citation, query=replace(query, rows=rows, truncated=query.truncated or rows != query.rows))


async def _started_by(client: Client, message_id: str) -> str | None:
    try:
        newest = await client.list_tasks(ListTasksRequest(page_size=_NEWEST))
    except (*_REFUSALS, NotImplementedError):
        return None
    return next((task.id for task in newest.tasks if any(each.message_id == message_id for each in task.history)), None)


def _word(task: Task) -> HandoffUpdate:
    status, said = _ENDS.get(task.status.state, "accepted"), _words(task.status.message.parts)
    if status == "answered":
        made = "\n\n".join(_words(artifact.parts) for artifact in task.artifacts)
        return HandoffUpdate(status, task.id, reply=made.strip() or said)
    if task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
        # An answer would be more for it to read, so it has to be a handoff of its own.
        return HandoffUpdate("declined", task.id, reason=said, asks=True)
    if task.status.state == TaskState.TASK_STATE_AUTH_REQUIRED:
        return HandoffUpdate(status, task.id, reason=f"It waits for someone to authorise it there. {said}".strip())
    return HandoffUpdate(status, task.id, reason="" if status == "accepted" else said)


def _words(parts: Sequence[Part]) -> str:
    return "\n".join(get_text_parts(parts) or (json.dumps(each, ensure_ascii=False) for each in get_data_parts(parts)))
