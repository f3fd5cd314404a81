"""What every request passes before its body is read: who is calling, their key's scopes, and the limits."""

import re
import time
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citewell.access.keys import Keys
from citewell.access.policy import is_operator
from citewell.api import cookies
from citewell.api.pages import is_mistyped, is_page, shell_page
from citewell.api.problems import SCIM, problem_response
from citewell.api.routes.oauth_metadata import MCP, METADATA, challenge
from citewell.api.routes.slack import MANIFEST_PATH
from citewell.app.services import Services
from citewell.core import keys, limits
from citewell.core.errors import CitewellError, NotFound, TooLarge, Unauthenticated
from citewell.core.keys import Key, KeyScope, out_of_scope
from citewell.core.principal import Principal
from citewell.core.request_context import working_for
from citewell.slack.manifest import EVENTS_PATH
from citewell.store.files import too_large

# Which routes each scope of a key opens. A route that is not named here needs `admin`.

_ANY_KEY = r"GET /v1/session"
_OPENED_BY: dict[KeyScope, str] = {
    "read": r"""POST /v1/(search|sql) | GET /v1/(documents|collections|tables|suggestions)(/.*)?
        | GET /v1/traces/.+ | \w+ /mcp""",
    "ask": r"""POST /v1/(answers|runs|chat/completions) | \w+ /v1/conversations(/.*)? | \w+ /mcp | POST /a2a
        | GET /v1/runs(/[^/]+(/events|/plan|/charts/.*)?)? | POST /v1/runs/[^/]+/(cancel|orders)
        | GET /v1/(playbooks|lessons)(/.*)? | POST /v1/lessons | \w+ /v1/preferences(/.*)?
        | (PUT|DELETE) /v1/runs/[^/]+/feedback | \w+ /v1/profile | POST /v1/reports/[^/]+/remake
        | GET /v1/(models|reports|templates|suggestions)(/.*)? | GET /v1/traces/.+""",
    "upload": r"POST /v1/documents(/batch)?",
    "write": r"""(PATCH|DELETE) /v1/documents/.* | POST /v1/documents/(bulk|.*preview|.*/retry|.*/merge)
        | GET /v1/readers
        | DELETE /v1/reports/.* | POST /v1/reports/[^/]+/send
        | \w+ /v1/approvals(/.*)? | GET /v1/(operations|destinations)
        | \w+ /v1/handoffs(/.*)? | GET /v1/connections(/.*)?""",
    "metrics": r"GET /metrics",
    "scim": r"\w+ /scim/v2(/.*)?",
    "admin": r".*",
}
_OWN_RUN = re.compile(r"GET /v1/runs/([^/]+)(?:/events)?|POST /v1/runs/([^/]+)/cancel")
_OWN_VERSION = re.compile(r"POST /v1/documents/([^/]+)/versions/([0-9]{1,9})/retry")


def require_scope(keys: Keys, key: Key, method: str, path: str) -> None:
    request, scopes = f"{method} {path}", key.scopes or []
    if any(_opens(routes, request) for routes in (_ANY_KEY, *(_OPENED_BY[scope] for scope in scopes))):
        return
    if "upload" in scopes and (run := _OWN_RUN.fullmatch(request)):
        if not keys.uploaded(key, run[1] or run[2], started=method == "POST"):
            raise NotFound("There is no such run.", "This key can follow and cancel only its own uploads.")
    elif "upload" in scopes and (version := _OWN_VERSION.fullmatch(request)):
        if not keys.started_version(key, version[1], int(version[2])):
            raise NotFound("There is no such version.", "This key can retry only its own uploads.")
    else:
        raise out_of_scope(next((scope for scope, routes in _OPENED_BY.items() if _opens(routes, request)), "admin"))


def _opens(routes: str, request: str) -> bool:
    return re.fullmatch(re.sub(r"\s+\| ", "|", routes), request) is not None


WITHIN_A_REQUEST = "citewell.within_a_request"
"""Set in the scope of a call that this process makes for a request that has been counted."""
AGENT_CARD = "/.well-known/agent-card.json"
_OPEN = ("/readyz", "/openapi.json", AGENT_CARD, METADATA, METADATA + MCP, MANIFEST_PATH)
_UPLOADS = ("/v1/documents", "/v1/documents/batch")
_ACTING = ("citewell-tenant", "citewell-user")
_SIGNING_IN = ("POST /v1/session", "GET /v1/sign-on", "GET /v1/sign-on/start", "GET /v1/sign-on/callback")
_KEYLESS = (*_SIGNING_IN, f"POST {EVENTS_PATH}")
_SCIM_BODIES = 10
"""Okta sends all of a group's members in one request, so SCIM takes this many times the usual size."""
_TRUSTED_SECONDS = 1.0
"""A stream's key, token or session is checked again before anything that it sends later than this."""
_ALWAYS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}


class _Lapsed(Exception):
    """A stream's caller is no longer let in."""


class AuthMiddleware:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _OPEN or is_page(scope["path"]):
            return await self._app(scope, receive, send)
        request, (limit, refusal) = HTTPConnection(scope), self._limit(scope)
        if is_mistyped(request):
            return await shell_page(404)(scope, receive, send)
        try:
            if f"{scope['method']} {scope['path']}" not in _KEYLESS:
                request.state.principal, request.state.key = await run_in_threadpool(self._admit, request)
            if int(request.headers.get("content-length", 0)) > limit:
                raise refusal
        except CitewellError as error:
            headers = challenge(request, self._services.settings) if error.status == 401 else None
            return await problem_response(scope["path"], error.problem(), headers)(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        try:
            with working_for(means=getattr(request.state, "means", None)):
                await self._app(scope, counted, self._sending(request, send))
        except* _Lapsed:
            await send({"type": "http.response.body"})
        return None

    def _sending(self, request: HTTPConnection, send: Send) -> Send:
        is_stream, checked = False, time.monotonic()

        async def private(message: Message) -> None:
            nonlocal is_stream, checked
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ALWAYS)
                is_stream = Headers(scope=message).get("content-type", "").startswith("text/event-stream")
            elif is_stream and message.get("body") and time.monotonic() > checked + _TRUSTED_SECONDS:
                try:
                    await run_in_threadpool(self._identify, request)
                except CitewellError:
                    raise _Lapsed from None
                checked = time.monotonic()
            await send(message)

        return private

    def _admit(self, request: HTTPConnection) -> tuple[Principal, Key | None]:
        services, method, path = self._services, request.scope["method"], request.scope["path"]
        signed_in, key = self._identify(request)
        # The admin key itself has no limit, and so can always lift one.
        is_free = request.scope.get(WITHIN_A_REQUEST) or (method, path) == ("DELETE", "/v1/session")
        if (key or not is_operator(signed_in)) and not is_free:
            services.access.quotas.count_request(signed_in)
        tenant, user = (unquote(request.headers[name]) if name in request.headers else None for name in _ACTING)
        principal = services.access.accounts.acting(signed_in, tenant=tenant, user=user)
        request.state.signed_in = signed_in
        if principal != signed_in:
            keys.require(key, "admin")
            request.state.means = "by the admin key"
        if key:
            require_scope(services.access.keys, key, method, path)
            request.state.means = f"with {key.id}"
        if method == "POST" and (path in _UPLOADS or path.endswith("/retry")):
            services.documents.uploads.require_room(principal.tenant)
            # A body that is too large for any disk is refused as that.
            size = int(request.headers.get("content-length", 0))
            services.stores.disk.require_room_to_upload(size if size <= services.stores.files.max_bytes else 0)
        if (method, path) == ("POST", "/v1/search"):
            services.stores.disk.require_room_to_ask()
        return principal, key

    def _identify(self, request: HTTPConnection) -> tuple[Principal, Key | None]:
        services = self._services
        if token := cookies.token_of(request):
            principal = services.access.sessions.principal(token)
            if request.scope["method"] not in ("GET", "HEAD"):
                cookies.require_own_page(request, token)
            return principal, None
        scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
        if scheme.lower() != "bearer" or not secret:
            raise Unauthenticated("This request has no key.", "Send the header `Authorization: Bearer KEY`.")
        if services.access.provider and secret.strip().startswith("eyJ") and secret.count(".") == 2:
            claims = services.access.provider.bearer(secret.strip(), self._mcp_resource(request.scope))
            return services.access.sign_on.principal(claims, is_bearer=True), None
        return services.access.accounts.identify(secret.strip())

    def _mcp_resource(self, scope: Scope) -> str | None:
        """A token for MCP opens nothing else. Its address comes from the settings, since a caller chooses `Host`."""
        own = self._services.settings.public_url
        return own.rstrip("/") + MCP if own and (scope["path"] == MCP or scope.get(WITHIN_A_REQUEST)) else None

    def _limit(self, scope: Scope) -> tuple[int, TooLarge]:
        if scope["path"] in _UPLOADS:
            most = self._services.stores.files.max_bytes
            return most + limits.MAX_JSON_BYTES, too_large("The upload", most)
        most = limits.MAX_JSON_BYTES * (_SCIM_BODIES if scope["path"].startswith(SCIM) else 1)
        return most, TooLarge(
            f"The request is larger than the limit of {most:,} bytes.",
            "Shorten it. To ask about a long text, add it as a document.",
        )
