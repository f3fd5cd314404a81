"""What is delivered."""

from dataclasses import dataclass

from citewell.core.runs import Json


@dataclass(frozen=True, kw_only=True)
class Parcel:
    id: str
    """The operation's, by which a receiver can tell a repeat."""
    event: str
    subject: str
    text: str
    data: Json
    file: tuple[str, str, bytes] | None = None
    """Its name, media type and bytes."""
