"""What surrounds every request: its id, its span, its time, its line in the log, and an error that nothing caught."""

import re
import time

from opentelemetry.trace import StatusCode
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citewell.api.problems import problem_response
from citewell.core import metrics, telemetry
from citewell.core.errors import CitewellError, DiskFull
from citewell.core.log import log
from citewell.core.records import new_id
from citewell.core.request_context import RequestContext, working_for

HEADER = "X-Request-ID"
_AN_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


class ObservabilityMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, started, status = Headers(scope=scope), time.perf_counter(), 0
        request_id = headers[HEADER] if _AN_ID.fullmatch(headers.get(HEADER, "")) else new_id("req")

        async def labelled(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[HEADER] = request_id
                status, route, seconds = message["status"], _route(scope), time.perf_counter() - started
                metrics.REQUEST.labels(route, str(status)).observe(seconds)
                log.info("A request", route=route, status=status, milliseconds=round(seconds * 1000))
                span.update_name(route)
                span.set_attribute("http.response.status_code", status)
                span.set_status(StatusCode.ERROR if status >= 500 else StatusCode.UNSET)
            await send(message)

        # A connection's next request may start in the context of its last.
        with working_for(**vars(RequestContext(request_id))), telemetry.span("request", headers) as span:
            try:
                await self._app(scope, receive, labelled)
            except Exception as error:
                log.error("A request failed", route=_route(scope), exc_info=error)
                if not status:
                    unexpected = CitewellError("The request failed unexpectedly.", "See the server's log.")
                    failure = DiskFull.of(error) or unexpected
                    await problem_response(scope["path"], failure.problem())(scope, receive, labelled)
        return None


def _route(scope: Scope) -> str:
    """Its pattern: a path or a query may hold a name or a question."""
    method = scope["method"] if scope["method"] in _METHODS else "OTHER"
    return f"{method} {getattr(scope.get('route'), 'path', '*')}"
