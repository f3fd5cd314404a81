"""Routes that sign a browser in through the company's OpenID Connect provider."""

import hmac
import re
from dataclasses import astuple, dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse

from citewell.api import cookies
from citewell.api.guard import App
from citewell.core.errors import CitewellError, NotFound, Unauthenticated
from citewell.core.log import log
from citewell.core.runs import Json
from citewell.parts import Parts

if TYPE_CHECKING:
    from citewell.access.provider import Provider

_PATH = "/v1/sign-on"
_COOKIE, _SECONDS = "citewell_sign_on", 900
_OWN_PAGE = re.compile(r"/(?!/)[!-\[\]-~]{0,1000}")
_OPEN: Json = {"security": [{}]}

router = APIRouter(prefix=_PATH)


@dataclass(frozen=True)
class SignOnState:
    enabled: bool


@router.get("", openapi_extra=_OPEN)
def sign_on_state(app: App) -> SignOnState:
    """Whether a provider is set up."""
    return SignOnState(app.provider is not None)


@router.get("/start", status_code=303, response_class=RedirectResponse, openapi_extra=_OPEN)
def start_sign_on(request: Request, app: App, page: Annotated[str, Query(alias="next")] = "/") -> RedirectResponse:
    """Sends the browser to the provider. `next` is the page of Citewell's that it then comes back to."""
    provider, own = _provider(app), cookies.public_url(request)
    from citewell.access.provider import Attempt

    attempt, page = Attempt(), _own_page(page)
    try:
        response = RedirectResponse(provider.address(attempt, f"{own}{_PATH}/callback"), 303)
    except CitewellError as error:
        return _refused(error, page)
    # Lax, since the way back starts on another site.
    kept = "|".join((*astuple(attempt), quote(page, safe="")))
    response.set_cookie(_COOKIE, kept, _SECONDS, path=_PATH, secure=cookies.is_secure(request), httponly=True)
    return response


@router.get("/callback", status_code=303, response_class=RedirectResponse, openapi_extra=_OPEN)
def finish_sign_on(request: Request, app: App, code: str = "", state: str = "") -> RedirectResponse:
    """Where the provider sends the browser back to. It sets the session's cookie."""
    provider = _provider(app)
    from citewell.access.provider import Attempt

    *secrets, page = request.cookies.get(_COOKIE, "").split("|")
    page = _own_page(unquote(page))
    try:
        if len(secrets) != 3 or not hmac.compare_digest(secrets[0].encode(), state.encode(errors="replace")):
            raise Unauthenticated("This browser did not start that sign-on, or took too long.", "", "stale_sign_on")
        if not code:
            raise Unauthenticated("The provider did not sign the user in.", "", "sign_on_denied")
        claims = provider.redeem(Attempt(*secrets), f"{cookies.public_url(request)}{_PATH}/callback", code)
        user_id = app.sign_on.principal(claims).user_id or ""
        opened = app.sessions.open_signed_on(user_id, timedelta(hours=app.settings.oidc_session_hours))
    except CitewellError as error:
        return _refused(error, page)
    response = RedirectResponse(page, 303)
    response.delete_cookie(_COOKIE, path=_PATH)
    cookies.set_session(request, response, opened)
    return response


def _provider(app: Parts) -> "Provider":
    if app.provider is None:
        raise NotFound("Sign-on is not set up.", "Sign in with a key, or set CITEWELL_OIDC_ISSUER.", "no_sign_on")
    return app.provider


def _own_page(page: str) -> str:
    return page if _OWN_PAGE.fullmatch(page) else "/"


def _refused(error: CitewellError, page: str) -> RedirectResponse:
    """The page is given only the code: anyone can write such an address, and must not choose its words."""
    log.warning("A sign-on failed", code=error.code, cause=error.message)
    return RedirectResponse(f"{page.partition('#')[0]}#sign_on={error.code}", 303)
