"""The FastAPI application."""

import errno
import os
import socket
from collections.abc import Awaitable, Callable
from functools import cached_property
from importlib import import_module
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from citewell.api.auth import AGENT_CARD, AuthMiddleware
from citewell.api.observability import ObservabilityMiddleware
from citewell.api.openapi import DESCRIPTION, describe
from citewell.api.pages import add_pages
from citewell.api.problems import add_handlers
from citewell.api.routes.health import Phase
from citewell.app.services import Services
from citewell.core.errors import Problem, Unavailable

# The server's socket.


def listen(host: str, port: int) -> socket.socket:
    """Taken before anything slow is loaded, so that a port in use is reported at once."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} is already in use.",
                "Stop what is using it, or choose another with --port.",
                "port_in_use",
            ) from None
        cause = os.strerror(number) if number > 0 else "no such host"
        raise Unavailable(
            f"Cannot listen on {host}:{port}: {cause}.", "Check --host and --port.", "bad_address"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_url(listener: socket.socket) -> str:
    """Where a program on this machine reaches the socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


# The modules that have routes, from `routes/`. No two may answer one address, since a command takes them out of order.
_ROUTES = (
    *(".sign_in", ".users", ".keys", ".uploads", ".documents", ".contents", ".questions", ".runs", ".pictures"),
    *(".conversations", ".sql", ".reports", ".collections", ".schedules", ".approvals", ".learning", ".integrations"),
    *(".connectors", ".configuration", ".review", ".admin", "..openai", ".health", ".scim", ".slack"),
    ".oauth_metadata",
)
_COMMONEST = (".questions", ".documents", ".runs", ".sql", ".uploads", ".collections")


def create_app(services: Services, phase: Callable[[], Phase] = lambda: "ready") -> FastAPI:
    app = _app(services, phase)
    for module in _ROUTES:
        _include(app, module)
    app.router.add_route("/mcp", _Mcp(app), include_in_schema=False)  # type: ignore[arg-type]
    app.router.add_route(AGENT_CARD, _a2a("card"), ["GET"], include_in_schema=False)
    app.router.add_route("/a2a", _a2a("call"), ["POST"], include_in_schema=False)
    add_pages(app)
    describe(app)
    return app


def create_health_app(services: Services, phase: Callable[[], Phase]) -> FastAPI:
    """All that a worker serves."""
    app = _app(services, phase)
    _include(app, ".health")
    return app


def create_command_app(services: Services) -> ASGIApp:
    """The API for one command. Building every route is slow, so they are added only until one fits a request."""
    app, waiting = _app(services, lambda: "ready"), list(dict.fromkeys(_COMMONEST + _ROUTES))

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        while waiting and all(route.matches(dict(scope))[0] is not Match.FULL for route in app.routes):
            _include(app, waiting.pop(0))
        await app(scope, receive, send)

    return serve


def _include(app: FastAPI, module: str) -> None:
    # `AuthMiddleware` checks the key; this only says so in the OpenAPI document.
    described = [Depends(HTTPBearer(auto_error=False))]
    router = import_module(module, "citewell.api.routes").router
    app.include_router(router, dependencies=described, responses={"4XX": {"model": Problem}})


def _app(services: Services, phase: Callable[[], Phase]) -> FastAPI:
    app = FastAPI(
        title="Citewell",
        description=DESCRIPTION,
        version=version("citewell"),
        # Its documentation pages load their scripts from a CDN, and its telemetry has queries and errors' messages.
        docs_url=None,
        redoc_url=None,
        telemetry={"exclude": lambda _: True},
    )
    app.state.services, app.state.phase = services, phase
    app.add_middleware(AuthMiddleware, services=services)
    app.add_middleware(ObservabilityMiddleware)
    add_handlers(app)
    return app


def _a2a(name: str) -> Callable[[Request], Awaitable[Response]]:
    """The SDK is slow to import, and few servers need it."""

    async def endpoint(request: Request) -> Response:
        serving = await run_in_threadpool(import_module, "citewell.api.a2a")
        response: Response = await getattr(serving, name)(request)
        return response

    return endpoint


class _Mcp:
    def __init__(self, api: FastAPI) -> None:
        self._api = api

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = await run_in_threadpool(lambda: self._endpoint)
        await endpoint(scope, receive, send)

    @cached_property
    def _endpoint(self) -> ASGIApp:
        from citewell.api.mcp import McpEndpoint

        return McpEndpoint(self._api)
