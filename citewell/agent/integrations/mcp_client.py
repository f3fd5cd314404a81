"""An MCP server, over streamable HTTP. A command is never started, since an HTTP caller would choose it."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, EmbeddedResource, Tool

from citewell.agent.integrations.transport import PeerSession, quoted
from citewell.core import limits
from citewell.core.audit import digest_of
from citewell.core.connections import Definition
from citewell.core.errors import InvalidInput, TooLarge
from citewell.core.runs import Json
from citewell.store.queries.integrations import ConnectionRow

_DEFINING = {"name", "title", "description", "input_schema", "output_schema", "annotations"}


def definitions(peer: ConnectionRow, seconds: float) -> list[Definition]:
    exchange = PeerSession(peer, seconds)

    async def talk() -> list[Definition]:
        async with _connected(exchange) as client:
            return await _listed(client)

    return exchange.hold(talk)


def call(
    peer: ConnectionRow, approved: Definition, arguments: Json, seconds: float, check: Callable[[], None]
) -> str | list[Definition]:
    """The tool's words. If it is no longer as approved it is not called, and the server's definitions are given."""
    exchange = PeerSession(peer, seconds)

    async def talk() -> CallToolResult | list[Definition]:
        async with _connected(exchange) as client:
            live = await _listed(client)
            if [each.digest for each in live if each.name == approved.name] != [approved.digest]:
                return live
            check()
            exchange.ask()
            try:
                return await client.call_tool(approved.name, arguments)
            except MCPError as error:
                raise _refusal(error.message) if error.code in (INVALID_PARAMS, METHOD_NOT_FOUND) else error from None

    result = exchange.hold(talk)
    if isinstance(result, list):
        return result
    if result.is_error:
        raise _refusal(_words(result))
    return _words(result)


@asynccontextmanager
async def _connected(exchange: PeerSession) -> AsyncIterator[Client]:
    async with (
        exchange.client({}) as http,
        Client(streamable_http_client(exchange.peer.connection.url, http_client=http), cache=None) as client,
    ):
        yield client


async def _listed(client: Client) -> list[Definition]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) <= limits.MAX_SERVER_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    if len(tools) > limits.MAX_SERVER_TOOLS:
        raise TooLarge(f"The server has more than {limits.MAX_SERVER_TOOLS} tools.", "Have it offer fewer.")
    return [_definition(tool) for tool in tools]


def _definition(tool: Tool) -> Definition:
    said = json.dumps(tool.model_dump(mode="json", include=_DEFINING, exclude_none=True), sort_keys=True)
    return Definition(
        name=tool.name, description=tool.description or "", parameters=tool.input_schema, digest=digest_of(said)
    )


def _words(result: CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    parts = (each.resource if isinstance(each, EmbeddedResource) else each for each in result.content)
    return "\n".join(getattr(each, "text", "(A part that is not text was left out.)") for each in parts)


def _refusal(said: str) -> InvalidInput:
    return InvalidInput(f"The server says that the call failed.{quoted(said)}", "", "tool_refused")
