"""MCP over streamable HTTP. It keeps no session, so each request is signed in and answered by itself."""

from typing import Any

import httpx2
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import ASGIApp, Receive, Scope, Send

from citewell.api.guard import WITHIN_A_REQUEST
from citewell.api.mcp.tools import mcp_server
from citewell.core import telemetry
from citewell.core.errors import Problem, error_from
from citewell.core.origin import origin
from citewell.core.records import load
from citewell.core.runs import Json

_CREDENTIALS = ("authorization", "citewell-tenant", "citewell-user")


class Endpoint:
    def __init__(self, api: ASGIApp) -> None:
        async def inner(scope: Scope, receive: Receive, send: Send) -> None:
            await api({**scope, WITHIN_A_REQUEST: True}, receive, send)

        self._transport = httpx2.ASGITransport(inner, raise_app_exceptions=False)
        self._server = mcp_server(self._call)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The key does what a list of hosts would, and a request from a web page is refused by its Origin.
        security = TransportSecuritySettings(validate_host=False)
        app = self._server.streamable_http_app(stateless_http=True, transport_security=security)
        async with app.router.lifespan_context(app):
            await app(scope, receive, send)

    async def _call(self, ctx: Context, method: str, path: str, **options: Any) -> Json:
        """With the request's own key, which the API checks again."""
        given = ctx.headers or {}
        headers = {name.encode(): given[name].encode("latin-1") for name in _CREDENTIALS if name in given}
        passed_on = {"x-request-id": origin().request_id or ""} | telemetry.carrier()
        headers |= {name.encode(): value.encode() for name, value in passed_on.items()}
        async with httpx2.AsyncClient(transport=self._transport, headers=headers, trust_env=False) as api:
            response = await api.request(method, f"http://citewell/v1/{path}", **options)
        if response.is_error:
            raise error_from(load(Problem, response.json()))
        body: Json = response.json()
        return body
