"""Keys, as they are listed. The secret is shown once, and only its hash is kept."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

KeyScope = Literal["read", "ask", "upload", "write", "admin", "metrics"]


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
