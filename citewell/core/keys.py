"""Keys, as they are listed. The secret is shown once, and only its hash is kept."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from citewell.core.errors import Forbidden

KeyScope = Literal["read", "ask", "upload", "write", "admin", "metrics", "scim"]


@dataclass(frozen=True, kw_only=True)
class Key:
    id: str
    user: str
    name: str
    """Empty for the key that the user was made with."""
    scopes: list[KeyScope] | None
    """None for a key that may do all that its user may."""
    created_at: datetime
    expires_at: datetime | None

    def allows(self, scope: KeyScope) -> bool:
        return self.scopes is None or scope in self.scopes or "admin" in self.scopes


def require(key: Key | None, scope: KeyScope) -> None:
    if key and not key.allows(scope):
        raise out_of_scope(scope)


def out_of_scope(needed: KeyScope) -> Forbidden:
    return Forbidden("This key's scopes do not allow that.", f"Use a key with the scope `{needed}`.", "out_of_scope")
