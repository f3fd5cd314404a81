"""Routes for programs' keys."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter

from citewell.api.bodies import RequestBody
from citewell.api.dependencies import (
    AccessDep,
    Caller,
    RunsDep,
    ScopedKey,
)
from citewell.core.errors import Forbidden
from citewell.core.keys import Key, KeyScope
from citewell.runs.wakeups import EVERY_RUN

router = APIRouter(prefix="/v1/keys")


class WantedKey(RequestBody):
    """`user` is by default the caller. A time with no zone is in UTC."""

    name: str
    scopes: list[KeyScope]
    user: str | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class KeyWithSecret(Key):
    api_key: str


@dataclass(frozen=True)
class KeyList:
    keys: list[Key]
    next_cursor: str | None = None


@router.post("", status_code=201)
def add_key(body: WantedKey, access: AccessDep, caller: Caller, by: ScopedKey) -> KeyWithSecret:
    """Makes a key that may do only what its scopes allow. Its secret is shown only here."""
    if by:
        raise Forbidden("A key with scopes cannot make another.", "Use your own key, or sign in.", "out_of_scope")
    key, secret = access.keys.add(caller, body.user, body.name, body.scopes, body.expires_at)
    return KeyWithSecret(**vars(key), api_key=secret)


@router.get("")
def list_keys(access: AccessDep, caller: Caller, user: str | None = None) -> KeyList:
    """The caller's or, for an admin, a user's."""
    return KeyList(access.keys.listed(caller, user))


@router.delete("/{key_id}")
def revoke_key(key_id: str, access: AccessDep, runs: RunsDep, caller: Caller) -> Key:
    """The key stops working at once, and its streams end."""
    key = access.keys.revoke(caller, key_id)
    runs.wakeups.notify(EVERY_RUN)
    return key
