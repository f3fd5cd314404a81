"""Routes for users and collections."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.access.policy import default_collection
from citewell.api.bodies import Body
from citewell.api.guard import App, Caller
from citewell.core.documents import Collection
from citewell.core.principal import Role
from citewell.store.accounts import User

router = APIRouter(prefix="/v1")


class NewUser(Body):
    name: str
    groups: list[str] = []  # noqa: RUF012
    role: Role = "member"
    tenant: str | None = None


class UserChanges(Body):
    groups: list[str] | None = None
    role: Role | None = None
    disabled: bool | None = None


class CollectionChanges(Body):
    writers: list[str] | None = None
    strict: bool | None = None


@dataclass(frozen=True, kw_only=True)
class UserWithKey(User):
    api_key: str


@dataclass(frozen=True)
class NewKey:
    api_key: str


@dataclass(frozen=True)
class CollectionList:
    collections: list[Collection]
    default: str
    next_cursor: str | None = None


@router.post("/users", status_code=201)
def add_user(body: NewUser, app: App, caller: Caller) -> UserWithKey:
    """Adds a user. Their key is shown only here."""
    user, key = app.accounts.add_user(caller, body.name, body.groups, body.role, body.tenant)
    return UserWithKey(**vars(user), api_key=key)


@router.patch("/users/{name}")
def change_user(name: str, body: UserChanges, app: App, caller: Caller) -> User:
    return app.accounts.change_user(caller, name, groups=body.groups, role=body.role, disabled=body.disabled)


@router.post("/users/{name}/key")
def replace_key(name: str, app: App, caller: Caller) -> NewKey:
    """Gives the user a new key. The old one stops working."""
    return NewKey(app.accounts.new_key(caller, name))


@router.get("/collections")
def list_collections(app: App, caller: Caller) -> CollectionList:
    """The collections that the caller reads or writes, and the one their uploads go to by default."""
    return CollectionList(app.collections.visible(caller), default_collection(caller))


@router.put("/collections/{name}")
def set_writers(name: str, body: CollectionChanges, app: App, caller: Caller) -> Collection:
    """Makes the collection if need be, and sets its writers or its strictness."""
    return app.collections.change(caller, name, body.writers, body.strict)
