"""Routes that sign a browser in and out."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from citewell.access.policy import default_collection, is_operator, personal_collection
from citewell.api import cookies
from citewell.api.bodies import Body
from citewell.api.guard import App, Caller
from citewell.core.errors import InvalidInput
from citewell.core.principal import Principal, Role
from citewell.parts import Parts

router = APIRouter(prefix="/v1/session")


class Credentials(Body):
    """Either `key` or `code`. A code takes the place of another user's session only with `replace`."""

    key: str | None = None
    code: str | None = None
    replace: bool = False


@dataclass(frozen=True, kw_only=True)
class Session:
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


@router.post("", status_code=201, openapi_extra={"security": [{}]})
def sign_in(body: Credentials, request: Request, response: Response, app: App) -> Session:
    """Takes a key, or the code of a sign-in link, and sets the session's cookie."""
    # Another site's form cannot send this type, and so cannot sign a visitor in as someone else.
    is_json = request.headers.get("content-type", "").lower().startswith("application/json")
    if not is_json or bool(body.key) == bool(body.code):
        raise InvalidInput("Signing in takes a key or a link's code.", "Send either `key` or `code`, as JSON.")
    before = cookies.token_of(request) or ""
    if body.code:
        opened = app.sessions.open_with_link(body.code, unless_signed_in="" if body.replace else before)
    else:
        opened = app.sessions.open_with_key(body.key or "")
    if before:
        app.sessions.close(before)
    cookies.set_session(request, response, opened)
    return _session(app, app.sessions.principal(opened.secret), opened.secret)


@router.get("")
def get_session(request: Request, app: App, caller: Caller) -> Session:
    """Who the caller is, by cookie or by key."""
    return _session(app, caller, cookies.token_of(request))


@router.delete("", status_code=204)
def sign_out(request: Request, response: Response, app: App) -> None:
    """Ends the session, and clears its cookie."""
    app.sessions.close(cookies.token_of(request) or "")
    cookies.clear_session(response)


def _session(app: Parts, caller: Principal, token: str | None) -> Session:
    return Session(
        name=caller.name,
        role=caller.role,
        groups=list(caller.groups),
        tenant=caller.tenant,
        operator=is_operator(caller),
        default_collection=default_collection(caller),
        personal_collection=personal_collection(caller),
        has_chat_model=app.chat_models.can_write,
        max_file_bytes=app.files.max_bytes,
        csrf_token=token and cookies.csrf_token(token),
    )
