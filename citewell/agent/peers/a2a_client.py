"""Another agent, over A2A's JSON-RPC."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

import httpx2
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.helpers import get_data_parts, get_text_parts, new_data_part, new_text_part
from a2a.types import AgentCard, GetTaskRequest, Message, Part, Role, SendMessageRequest, Task, TaskState
from a2a.utils import errors
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, INTERRUPTED_TASK_STATES, TransportProtocol

from citewell.agent.peers.reaching import Exchange, quoted
from citewell.core.errors import InvalidInput
from citewell.core.handoffs import IN_A_MESSAGE, HandoffStatus, Package, Word
from citewell.core.records import dump
from citewell.rendering.handoffs import in_words
from citewell.store.queries.connections import Peer

_JSON = "application/json"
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


def try_out(peer: Peer, seconds: float) -> None:
    """A card needs no key, so the key is tried on a task that does not exist."""
    exchange = Exchange(peer, seconds)

    async def talk() -> None:
        async with _connected(exchange) as (client, _):
            try:
                await client.get_task(GetTaskRequest(id="none"))
            except errors.A2AError:
                if exchange.status in (401, 403, 0):
                    raise

    exchange.hold(talk)


def send(peer: Peer, handoff_id: str, package: Package, seconds: float, check: Callable[[], None]) -> Word:
    exchange = Exchange(peer, seconds)

    async def talk() -> Word:
        async with _connected(exchange, package.trace_id) as (client, card):
            parts = [new_text_part(in_words(package))]
            if _JSON in card.default_input_modes:
                parts.append(new_data_part({IN_A_MESSAGE: dump(package)}, _JSON))
            request = SendMessageRequest(message=Message(message_id=handoff_id, role=Role.ROLE_USER, parts=parts))
            check()
            exchange.ask()
            try:
                [reply] = [each async for each in client.send_message(request)]
            except _REFUSALS as error:
                name = peer.connection.name
                raise InvalidInput(f"{name} did not take it.{quoted(str(error.message))}", "", "peer_refused") from None
        return _word(reply.task) if reply.HasField("task") else Word("answered", reply=_words(reply.message.parts))

    return exchange.hold(talk)


def look_up(peer: Peer, task_id: str, seconds: float) -> Word:
    exchange = Exchange(peer, seconds)

    async def talk() -> Word:
        async with _connected(exchange) as (client, _):
            return _word(await client.get_task(GetTaskRequest(id=task_id, history_length=0)))

    return exchange.hold(talk)


@asynccontextmanager
async def _connected(exchange: Exchange, trace_id: str | None = None) -> AsyncIterator[tuple[Client, AgentCard]]:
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


def _word(task: Task) -> Word:
    status, said = _ENDS.get(task.status.state, "accepted"), _words(task.status.message.parts)
    if status == "answered":
        made = "\n\n".join(_words(artifact.parts) for artifact in task.artifacts)
        return Word(status, task.id, reply=made.strip() or said)
    if task.status.state in INTERRUPTED_TASK_STATES:
        return Word(status, task.id, reason=said or "It waits for a person.")
    return Word(status, task.id, reason="" if status == "accepted" else said)


def _words(parts: Sequence[Part]) -> str:
    return "\n".join(get_text_parts(parts) or (json.dumps(each, ensure_ascii=False) for each in get_data_parts(parts)))
