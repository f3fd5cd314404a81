"""What every request passes before its body is read: the key or session, and the limit on size."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citewell.api import cookies
from citewell.api.pages import is_mistyped, is_page, shell_page
from citewell.api.problems import problem_response
from citewell.core import limits
from citewell.core.errors import CitewellError, TooLarge, Unauthenticated
from citewell.core.principal import Principal
from citewell.parts import Parts
from citewell.store.files import too_large

_OPEN = ("/readyz", "/openapi.json")
_UPLOADS = ("/v1/documents", "/v1/documents/batch")
_ACTING = ("citewell-tenant", "citewell-user")
_SIGN_IN = ("POST", "/v1/session")
_ALWAYS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}


class Guard:
    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        self._app = app
        self._parts = parts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _OPEN or is_page(scope["path"]):
            return await self._app(scope, receive, send)
        if is_mistyped(HTTPConnection(scope)):
            return await shell_page(404)(scope, receive, send)
        headers, (limit, refusal) = Headers(scope=scope), self._limit(scope)
        try:
            if (scope["method"], scope["path"]) != _SIGN_IN:
                scope.setdefault("state", {})["principal"] = await run_in_threadpool(
                    self._principal, HTTPConnection(scope)
                )
            if int(headers.get("content-length", 0)) > limit:
                raise refusal
        except CitewellError as error:
            return await problem_response(scope["path"], error.problem())(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        async def private(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ALWAYS)
            await send(message)

        return await self._app(scope, counted, private)

    def _principal(self, request: HTTPConnection) -> Principal:
        headers, accounts = request.headers, self._parts.accounts
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if token := cookies.token_of(request):
            principal = self._parts.sessions.principal(token)
            if request.scope["method"] not in ("GET", "HEAD"):
                cookies.require_own_page(request, token)
        elif scheme.lower() == "bearer" and key.strip():
            principal = accounts.authenticate(key.strip())
        else:
            raise Unauthenticated("This request has no key.", "Send the header `Authorization: Bearer KEY`.")
        tenant, user = (unquote(headers[name]) if name in headers else None for name in _ACTING)
        return accounts.acting(principal, tenant=tenant, user=user)

    def _limit(self, scope: Scope) -> tuple[int, TooLarge]:
        if scope["path"] in _UPLOADS:
            most = self._parts.files.max_bytes
            return most + limits.MAX_JSON_BYTES, too_large("The upload", most)
        return limits.MAX_JSON_BYTES, TooLarge(
            f"The request is larger than the limit of {limits.MAX_JSON_BYTES:,} bytes.",
            "Shorten it. To ask about a long text, add it as a document.",
        )


async def _caller(request: Request) -> Principal:
    principal: Principal = request.state.principal
    return principal


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


Caller = Annotated[Principal, Depends(_caller)]
App = Annotated[Parts, Depends(_parts)]
