"""Routes for users and their profiles."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query

from citewell.access.profiles import Profile
from citewell.admin.offboarding import Erased, ErasurePreview
from citewell.api.bodies import Limit, RequestBody, sent
from citewell.api.dependencies import (
    AccessDep,
    AdminDep,
    Caller,
)
from citewell.core.principal import Role, fold
from citewell.store.queries.accounts import User

# Routes for users.

router = APIRouter(prefix="/v1")


class NewUser(RequestBody):
    name: str
    groups: list[str] = []  # noqa: RUF012
    role: Role = "member"
    tenant: str | None = None
    email: str | None = None


class UserFields(RequestBody):
    groups: list[str] | None = None
    role: Role | None = None
    disabled: bool | None = None
    email: str | None = None


class UserChanges(UserFields):
    """`expected` has fields as you last read them. If one has changed since, nothing is saved."""

    expected: UserFields | None = None


class SignOnLink(RequestBody):
    """`subject` is the person's id at the provider. Without it, they are the next to sign on under the user's name."""

    subject: str | None = None


@dataclass(frozen=True, kw_only=True)
class UserWithKey(User):
    api_key: str


@dataclass(frozen=True)
class NewKey:
    api_key: str


@dataclass(frozen=True)
class UserList:
    users: list[User]
    next_cursor: str | None
    role_from_sign_on: bool
    """Whether sign-on decides its users' roles, as well as their groups."""


@dataclass(frozen=True)
class Group:
    name: str
    members: int


@dataclass(frozen=True)
class GroupList:
    groups: list[Group]
    next_cursor: str | None = None


@dataclass(frozen=True)
class ReaderCheck:
    unknown: list[str]


@dataclass(frozen=True)
class SignInLink:
    path: str
    """To put after the server's address."""
    expires_at: datetime


@router.get("/users")
def list_users(access: AccessDep, caller: Caller, search: str = "", cursor: str = "", limit: Limit = 100) -> UserList:
    """By name. `search` is part of a name or of a group."""
    found = access.accounts.listed(caller, search, cursor, limit + 1)
    following = fold(found[limit - 1].name) if len(found) > limit else None
    return UserList(found[:limit], following, access.accounts.role_from_sign_on)


@router.get("/groups")
def list_groups(access: AccessDep, caller: Caller) -> GroupList:
    """For admins: each group that has a member, with its size."""
    return GroupList([Group(name, members) for name, members in access.accounts.groups(caller).items()])


@router.get("/readers")
def check_readers(
    access: AccessDep, caller: Caller, reader: Annotated[list[str] | None, Query()] = None
) -> ReaderCheck:
    """Which of these readers stand for nobody, as a mistyped one does."""
    return ReaderCheck(access.accounts.unknown_readers(caller, reader or []))


@router.post("/users/{name}/link", status_code=201)
def make_link(name: str, access: AccessDep, caller: Caller) -> SignInLink:
    """A link that signs the user in to the web app, once."""
    made = access.sessions.link(caller, name)
    # A browser sends no fragment, so the code is in no proxy's log.
    return SignInLink(f"/#code={made.secret}", made.expires_at)


@router.post("/users", status_code=201)
def add_user(body: NewUser, access: AccessDep, caller: Caller) -> UserWithKey:
    """Adds a user. Their key is shown only here."""
    user, key = access.accounts.add_user(caller, body.name, body.groups, body.role, body.tenant, body.email)
    return UserWithKey(**vars(user), api_key=key)


@router.patch("/users/{name}")
def change_user(name: str, body: UserChanges, access: AccessDep, admin: AdminDep, caller: Caller) -> User:
    """What is left out stays. An empty `email` is removed. Disabling a user ends their sessions, streams and runs."""
    user = access.accounts.change_user(
        caller,
        name,
        groups=body.groups,
        role=body.role,
        disabled=body.disabled,
        email=body.email,
        expected=sent(body.expected),
    )
    if user.disabled:
        admin.offboarding.stop(user)
    return user


@router.get("/users/{name}/erasure")
def preview_erasure(name: str, admin: AdminDep, caller: Caller) -> ErasurePreview:
    """What erasing the user would delete, and what would pass to the heir."""
    return admin.offboarding.preview(caller, name)


@router.delete("/users/{name}", status_code=202)
def erase_user(name: str, admin: AdminDep, caller: Caller, heir: str | None = None) -> Erased:
    """Removes the user with what is theirs alone. The rest passes to `heir`, by default `admin`.

    The audit log says when the erasure is verified.
    """
    return admin.offboarding.erase(caller, name, heir)


@router.put("/users/{name}/sign-on")
def link_user(name: str, access: AccessDep, caller: Caller, body: SignOnLink | None = None) -> User:
    """Hands the user over to sign-on, which then decides their groups."""
    return access.accounts.link(caller, name, body.subject if body else None)


@router.delete("/users/{name}/sign-on")
def unlink_user(name: str, access: AccessDep, caller: Caller) -> User:
    """Forgets who the user is to the sign-on provider, and ends their sessions."""
    return access.accounts.unlink(caller, name)


@router.post("/users/{name}/key")
def replace_key(name: str, access: AccessDep, caller: Caller) -> NewKey:
    """Gives the user a new key. All their others stop working, and their sessions end."""
    return NewKey(access.accounts.new_key(caller, name))


# Routes for users' profiles.


class ProfileFields(RequestBody):
    fields: dict[str, str]


class NewProfile(ProfileFields):
    """`expected` has the fields as you last read them. If they have changed since, nothing is saved."""

    expected: ProfileFields | None = None


@router.get("/profile")
def get_own_profile(access: AccessDep, caller: Caller) -> Profile:
    """What the chat model is told about the caller. It grants nothing."""
    return access.profiles.get(caller)


@router.put("/profile")
def put_own_profile(body: NewProfile, access: AccessDep, caller: Caller) -> Profile:
    """Replaces the caller's fields. Those that sign-on supplies stay."""
    return access.profiles.replace(caller, body.fields, expected=sent(body.expected))


@router.get("/users/{name}/profile")
def get_profile(name: str, access: AccessDep, caller: Caller) -> Profile:
    """For admins: a user's profile."""
    return access.profiles.get(caller, name)


@router.put("/users/{name}/profile")
def put_profile(name: str, body: NewProfile, access: AccessDep, caller: Caller) -> Profile:
    """For admins: replaces a user's fields. Those that sign-on supplies stay."""
    return access.profiles.replace(caller, body.fields, name, sent(body.expected))
