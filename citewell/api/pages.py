"""The web app's files. They hold no data, so they need no key."""

import base64
import hashlib
import mimetypes
import re
from functools import cache
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_WEB = Path(__file__).parents[1] / "web"
_VIEWS = ("chat", "search", "library", "documents", "reports", "approvals", "handoffs", "traces", "admin", "account")
_STATIC = "static"
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
_POLICY = (
    "default-src 'none'; script-src 'self' 'sha256-{}'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS | {"Content-Security-Policy": "default-src 'none'"})
        return response


def is_page(path: str) -> bool:
    return path == "/" or (path.startswith("/") and path.split("/")[1] in (*_VIEWS, _STATIC))


def is_mistyped(request: HTTPConnection) -> bool:
    """Whether a browser was sent to an address that is neither a page nor the API's."""
    return request.headers.get("accept", "").startswith("text/html") and not request.scope["path"].startswith("/v1")


def shell_page(status: int = 200) -> HTMLResponse:
    shell, policy = _shell()
    return HTMLResponse(shell, status, _HEADERS | {"Content-Security-Policy": policy})


@cache
def _shell() -> tuple[str, str]:
    shell = (_WEB / "index.html").read_text(encoding="utf-8")
    [import_map] = re.findall(r'<script type="importmap">(.*?)</script>', shell, re.DOTALL)
    return shell, _POLICY.format(base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode())


def add_pages(app: FastAPI) -> None:
    async def page() -> HTMLResponse:
        return shell_page()

    for path in ("/", *(f"/{view}{rest}" for view in _VIEWS for rest in ("", "/{rest:path}"))):
        app.add_api_route(path, page, methods=["GET", "HEAD"], include_in_schema=False)
    # A browser runs no module of another type, and Windows' registry often names one.
    for extension in (".js", ".mjs"):
        mimetypes.add_type("text/javascript", extension)
    app.mount(f"/{_STATIC}", GZipMiddleware(_Files(directory=_WEB)))
