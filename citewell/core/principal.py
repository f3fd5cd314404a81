"""Who is asking."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from citewell.core.errors import InvalidInput

Role = Literal["member", "admin"]
DEFAULT_TENANT = "default"
EVERYONE = "everyone"
SOURCE = "source:"
"""Begins a reader that is an account at a connector's source. No group of Citewell's own can be named so."""


def fold(name: str) -> str:
    """The form in which names are compared: `HR` and `hr` are one group."""
    return unicodedata.normalize("NFC", name.strip()).lower()


@dataclass(frozen=True)
class Principal:
    """A person or program, with the groups and the tenant that decide what it may read."""

    name: str
    groups: Sequence[str] = ()
    _: KW_ONLY
    role: Role = "member"
    tenant: str = DEFAULT_TENANT
    user_id: str | None = None
    """Set for a stored user, whose groups and role are looked up again at each step of a run."""
    shared_with: tuple[str, ...] | None = None
    """Set for a run that is made for an audience, which then reads only what one of these readers may read too."""
    reviewer: tuple[str, ...] | None = None
    """Set when an admin asks as this user: the readers that the admin counts as, who must share any personal file."""
    source_readers: tuple[str, ...] = ()
    """The accounts and groups at connectors' sources that it counts as. Citewell looks them up."""

    def __post_init__(self) -> None:
        if isinstance(self.groups, str):
            raise InvalidInput("A principal's groups must be a list.", f"Write groups=[{self.groups!r}].")
        if not self.name.strip():
            raise InvalidInput("A principal needs a name.", 'Write Principal("ana").')
        object.__setattr__(self, "groups", tuple(self.groups))
        object.__setattr__(self, "tenant", fold(self.tenant))

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


ADMIN = Principal("admin", role="admin")
"""The default tenant's admin, for whom `ADMIN_KEY`, the CLI and the library act."""


def own_label(principal: Principal) -> str:
    """The reader that stands for this principal alone."""
    return f"user:{fold(principal.name)}"


def labels(principal: Principal) -> tuple[str, ...]:
    """Every reader that this principal counts as."""
    return (
        EVERYONE,
        own_label(principal),
        *(f"group:{fold(group)}" for group in principal.groups),
        *principal.source_readers,
    )


def is_among(principal: Principal, readers: Iterable[str]) -> bool:
    """An admin always is."""
    return principal.is_admin or not set(labels(principal)).isdisjoint(map(fold, readers))
