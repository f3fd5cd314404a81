"""A tenant's connections as tools for the gate."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from citewell.agent.integrations.connections import Connections
from citewell.agent.integrations.tool_schemas import arguments_of
from citewell.agent.tools.base import BuiltinTool, Intent, ToolContext
from citewell.context.untrusted import render
from citewell.core.connections import ServerTool
from citewell.core.errors import StateConflict
from citewell.core.tools import Tool
from citewell.store.catalog import Catalog
from citewell.store.queries.integrations import ConnectionRow


class RemoteTool(BuiltinTool):
    idempotent = False
    retries = 2
    only_for_agents = True
    cannot_be_undone = "Its arguments go to another server, and Citewell cannot undo what that does."

    def __init__(self, peer: ConnectionRow, tool: ServerTool, connections: Connections, seconds: float) -> None:
        self._peer = peer
        self._definition = tool.definition
        self._connections = connections
        self._seconds = seconds
        vars(self).update(
            name=tool.name,
            description=render("tool_description", tool.definition.description).replace("\n", " "),
            Arguments=arguments_of(tool.definition),
            risk="read" if tool.reads_only else "send",
            readers=peer.connection.readers,
        )

    def intent(self, arguments: Any, call: ToolContext) -> Intent:
        connection, given = self._peer.connection, json.dumps(arguments.model_dump(), ensure_ascii=False, indent=1)
        return Intent(
            preview=f"To the server {connection.name}, for its tool {self.name}:\n\n{given}",
            binding=f"{connection.url} {self._definition.digest}",
        )

    def observe(self, arguments: Any, call: ToolContext) -> str:
        from citewell.agent.integrations import mcp_client

        said = mcp_client.call(self._peer, self._definition, arguments.model_dump(), self._seconds, call.check)
        if isinstance(said, str):
            return said
        self._connections.heard(call.principal.tenant, self._peer.connection, said)
        raise StateConflict(
            "The server has changed this tool, so it was not called.",
            "An admin has to approve it again.",
            "definition_changed",
        )


class RemoteTools:
    def __init__(
        self, catalog: Catalog, connections: Connections, hand_over: Callable[[ConnectionRow], Tool], seconds: float
    ) -> None:
        self._catalog = catalog
        self._connections = connections
        self._hand_over = hand_over
        self._seconds = seconds
        self._as_of = lru_cache(maxsize=256)(lambda tenant, _: list(self._made(tenant)))

    def tools(self, tenant: str) -> list[Tool]:
        """One small query, while nothing has changed."""
        with self._catalog.read() as tx:
            stamp = tx.connections.stamp(tenant)
        return self._as_of(tenant, stamp) if stamp else []

    def _made(self, tenant: str) -> Iterator[Tool]:
        with self._catalog.read() as tx:
            peers = tx.connections.of(tenant)
        for peer in peers:
            if peer.connection.kind != "mcp":
                yield self._hand_over(peer)
            for tool in (each for each in peer.connection.tools if each.status == "approved"):
                yield RemoteTool(peer, tool, self._connections, self._seconds)
