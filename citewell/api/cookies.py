"""The session's cookie, and the proof that a request which carries it comes from Citewell's own pages."""

import hmac

from fastapi import Request, Response
from starlette.requests import HTTPConnection

from citewell.access.sessions import SessionToken
from citewell.core.errors import Forbidden

_COOKIE = "citewell_session"
_HEADER = "Citewell-CSRF"


def token_of(request: HTTPConnection) -> str | None:
    """None for a request with a key, which no other site could have made a browser send."""
    is_keyed = request.headers.get("authorization", "").lower().startswith("bearer")
    return None if is_keyed else request.cookies.get(_COOKIE)


def csrf_token(token: str) -> str:
    return hmac.digest(token.encode(errors="replace"), b"csrf", "sha256").hex()


def require_own_page(request: HTTPConnection, token: str) -> None:
    if not hmac.compare_digest(request.headers.get(_HEADER, "").encode(), csrf_token(token).encode()):
        raise Forbidden(
            "The request does not show that it comes from Citewell's own pages.",
            f"Send the session's `csrf_token` in the header {_HEADER}.",
            "csrf",
        )


def public_url(request: HTTPConnection) -> str:
    return (request.app.state.services.settings.public_url or str(request.base_url)).rstrip("/")


def is_secure(request: Request) -> bool:
    # Behind a TLS proxy, only the browser knows which scheme it used.
    return any(url.startswith("https:") for url in (public_url(request), request.headers.get("origin", "")))


def set_session(request: Request, response: Response, session: SessionToken) -> None:
    response.set_cookie(
        _COOKIE, session.secret, expires=session.expires_at, secure=is_secure(request), httponly=True, samesite="strict"
    )


def clear_session(response: Response) -> None:
    response.delete_cookie(_COOKIE, httponly=True, samesite="strict")
