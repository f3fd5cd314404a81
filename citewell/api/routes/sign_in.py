"""Routes that sign a browser in and out, with a key, a link or single sign-on."""

import hmac
import re
from dataclasses import astuple, dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from citewell.access.policy import default_collection, is_operator, personal_collection
from citewell.api import cookies
from citewell.api.bodies import RequestBody
from citewell.api.dependencies import (
    AccessDep,
    Caller,
    ChatModelsDep,
    FilesDep,
    SettingsDep,
)
from citewell.core.errors import CitewellError, InvalidInput, NotFound, Unauthenticated
from citewell.core.log import log
from citewell.core.principal import Principal, Role
from citewell.core.runs import Json

if TYPE_CHECKING:
    from citewell.access.oidc import OidcProvider


router = APIRouter(prefix="/v1")

# Routes that sign a browser in and out.


class Credentials(RequestBody):
    """Either `key` or `code`. A code takes the place of another user's session only with `replace`."""

    key: str | None = None
    code: str | None = None
    replace: bool = False


@dataclass(frozen=True, kw_only=True)
class BrowserSession:
    name: str
    role: Role
    groups: list[str]
    tenant: str
    operator: bool
    """Whether this is the holder of the admin key."""
    default_collection: str
    personal_collection: str
    has_chat_model: bool
    max_file_bytes: int
    csrf_token: str | None


@router.post("/session", status_code=201, openapi_extra={"security": [{}]})
def sign_in(
    body: Credentials,
    request: Request,
    response: Response,
    access: AccessDep,
    chat_models: ChatModelsDep,
    files: FilesDep,
) -> BrowserSession:
    """Takes a key, or the code of a sign-in link, and sets the session's cookie."""
    # Another site's form cannot send this type, and so cannot sign a visitor in as someone else.
    is_json = request.headers.get("content-type", "").lower().startswith("application/json")
    if not is_json or bool(body.key) == bool(body.code):
        raise InvalidInput("Signing in takes a key or a link's code.", "Send either `key` or `code`, as JSON.")
    before = cookies.token_of(request) or ""
    if body.code:
        opened = access.sessions.open_with_link(body.code, unless_signed_in="" if body.replace else before)
    else:
        opened = access.sessions.open_with_key(body.key or "")
    if before:
        access.sessions.close(before)
    cookies.set_session(request, response, opened)
    return _session(chat_models, files, access.sessions.principal(opened.secret), opened.secret)


@router.get("/session")
def get_session(request: Request, chat_models: ChatModelsDep, files: FilesDep, caller: Caller) -> BrowserSession:
    """Who the caller is, by cookie or by key."""
    return _session(chat_models, files, caller, cookies.token_of(request))


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, access: AccessDep) -> None:
    """Ends the session, and clears its cookie."""
    access.sessions.close(cookies.token_of(request) or "")
    cookies.clear_session(response)


def _session(chat_models: ChatModelsDep, files: FilesDep, caller: Principal, token: str | None) -> BrowserSession:
    return BrowserSession(
        name=caller.name,
        role=caller.role,
        groups=list(caller.groups),
        tenant=caller.tenant,
        operator=is_operator(caller),
        default_collection=default_collection(caller),
        personal_collection=personal_collection(caller),
        has_chat_model=chat_models.writes_for(caller.tenant),
        max_file_bytes=files.max_bytes,
        csrf_token=token and cookies.csrf_token(token),
    )


# Routes that sign a browser in through the company's OpenID Connect provider.

_PATH = "/v1/sign-on"
_COOKIE, _SECONDS = "citewell_sign_on", 900
_OWN_PAGE = re.compile(r"/(?!/)[!-\[\]-~]{0,1000}")
_OPEN: Json = {"security": [{}]}


@dataclass(frozen=True)
class SignOnState:
    enabled: bool


@router.get("/sign-on", openapi_extra=_OPEN)
def sign_on_state(access: AccessDep) -> SignOnState:
    """Whether a provider is set up."""
    return SignOnState(access.provider is not None)


@router.get("/sign-on/start", status_code=303, response_class=RedirectResponse, openapi_extra=_OPEN)
def start_sign_on(
    request: Request, access: AccessDep, page: Annotated[str, Query(alias="next")] = "/"
) -> RedirectResponse:
    """Sends the browser to the provider. `next` is the page of Citewell's that it then comes back to."""
    provider, own = _provider(access), cookies.public_url(request)
    from citewell.access.oidc import SignOnAttempt

    attempt, page = SignOnAttempt(), _own_page(page)
    try:
        response = RedirectResponse(provider.address(attempt, f"{own}{_PATH}/callback"), 303)
    except CitewellError as error:
        return _refused(error, page)
    # Lax, since the way back starts on another site.
    kept = "|".join((*astuple(attempt), quote(page, safe="")))
    response.set_cookie(_COOKIE, kept, _SECONDS, path=_PATH, secure=cookies.is_secure(request), httponly=True)
    return response


@router.get("/sign-on/callback", status_code=303, response_class=RedirectResponse, openapi_extra=_OPEN)
def finish_sign_on(
    request: Request, access: AccessDep, settings: SettingsDep, code: str = "", state: str = ""
) -> RedirectResponse:
    """Where the provider sends the browser back to. It sets the session's cookie."""
    provider = _provider(access)
    from citewell.access.oidc import SignOnAttempt

    *secrets, page = request.cookies.get(_COOKIE, "").split("|")
    page = _own_page(unquote(page))
    try:
        if len(secrets) != 3 or not hmac.compare_digest(secrets[0].encode(), state.encode(errors="replace")):
            raise Unauthenticated("This browser did not start that sign-on, or took too long.", "", "stale_sign_on")
        if not code:
            raise Unauthenticated("The provider did not sign the user in.", "", "sign_on_denied")
        claims = provider.redeem(SignOnAttempt(*secrets), f"{cookies.public_url(request)}{_PATH}/callback", code)
        user_id = access.sign_on.principal(claims).user_id or ""
        opened = access.sessions.open_signed_on(user_id, timedelta(hours=settings.oidc_session_hours))
    except CitewellError as error:
        return _refused(error, page)
    response = RedirectResponse(page, 303)
    response.delete_cookie(_COOKIE, path=_PATH)
    cookies.set_session(request, response, opened)
    return response


def _provider(access: AccessDep) -> "OidcProvider":
    if access.provider is None:
        raise NotFound("Sign-on is not set up.", "Sign in with a key, or set CITEWELL_OIDC_ISSUER.", "no_sign_on")
    return access.provider


def _own_page(page: str) -> str:
    return page if _OWN_PAGE.fullmatch(page) else "/"


def _refused(error: CitewellError, page: str) -> RedirectResponse:
    """The page is given only the code: anyone can write such an address, and must not choose its words."""
    log.warning("A sign-on failed", code=error.code, cause=error.message)
    return RedirectResponse(f"{page.partition('#')[0]}#sign_on={error.code}", 303)
