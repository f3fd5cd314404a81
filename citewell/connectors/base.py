"""What a connector implements: it lists changes, fetches content, and reports readers and groups.

A connector keeps no state and writes nothing. Schedule, checkpoints, retries, pruning and progress are shared.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from typing import IO, Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

from citewell.access.names import checked_readers
from citewell.core.connectors import MemberKind
from citewell.core.errors import CitewellError, DiskFull, Unavailable
from citewell.core.runs import Json
from citewell.runs.step import Interrupted

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class ItemVersion:
    """One state of an item's content."""

    stamp: str | None
    """Changes whenever the content does, as an ETag would. Without one, the content is fetched at every sync."""
    ref: str = ""
    """Whatever `fetch` needs to find it."""
    filename: str = ""
    """Its extension names the format. By default it is the last part of the item's path."""
    size: int | None = None
    effective_from: date | None = None
    effective_to: date | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    """A file or page at the source, which becomes one document."""

    id: str
    """The source's own id. For as long as it stays, a renamed or moved item keeps its document and versions."""
    path: str
    versions: Sequence[ItemVersion]
    """Oldest first. Most sources give only the present one."""
    url: str | None = None
    """Where a citation sends its reader."""
    data: Json = field(default_factory=dict)
    """Anything that the connector wants back with the item."""
    is_history: bool = False
    """Whether `versions` is a log that only grows. Otherwise each is matched with a stored version by its bytes."""
    key: str | None = None
    collection: str | None = None
    readers: Sequence[str] | None = None
    """Citewell's own readers, for a source that names them, as a folder's manifest does."""
    authority: int | None = None

    def filename(self, version: ItemVersion) -> str:
        return version.filename or self.path.rpartition("/")[2]


@dataclass(frozen=True, kw_only=True)
class Changes:
    items: Sequence[Item]
    is_full: bool = True
    """Whether these are all the items, so that any other is gone. Otherwise they are the new and changed ones."""
    removed: Sequence[str] = ()
    """The ids of the items that are gone, in a listing that is not full."""
    cursor: Json | None = None
    """Given back at the next sync."""
    unlisted: Mapping[str, str] = field(default_factory=dict)
    """The paths that could not be listed, each with the cause. While there is one, nothing is removed."""


class AclEntry(NamedTuple):
    account: str
    """The source's id for a person or a group."""
    allows: bool = True


Acl = Sequence[AclEntry]
"""The first entry that names a person decides. Someone whom none names is refused."""


class Member(NamedTuple):
    """Who an account stands for.

    That is a verified `address`, all those in a `domain`, a `directory_id`, one of Citewell's own `reader`s, or
    another `account`, as when groups are nested.
    """

    kind: MemberKind
    value: str


class CursorExpired(Exception):
    """The source no longer knows the cursor. `changes` is then called again without one."""


class SourceDown(Unavailable):
    """The whole source refuses, as with wrong credentials or a rate limit. Any other error stops only its item."""

    default_code = "source_unreachable"


class ConnectorConfig(BaseModel):
    """A kind's fields. Those of type `SecretStr` are never shown again, and all are stored encrypted."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=100_000, allow_inf_nan=False)

    url: str = Field(min_length=1, max_length=2_000, title="Address")


class PermissionsConfig(ConnectorConfig):
    """The fields of a kind whose source has permissions of its own."""

    own_permissions: bool = Field(True, title="Use the source's permissions")
    accounts: dict[str, list[str]] = Field(
        {}, title="Accounts", description="Readers for the accounts that cannot be matched by themselves."
    )

    @field_validator("accounts")
    @classmethod
    def _in_standard_spelling(cls, accounts: dict[str, list[str]]) -> dict[str, list[str]]:
        """In any other, a denied account would stand for nobody."""
        return {account: checked_readers(readers) for account, readers in accounts.items()}


@dataclass(frozen=True, kw_only=True)
class SourceContext:
    """What a connector is given besides its fields."""

    name: str
    """The connector's name. It is empty in a one-off sync of a folder."""
    is_trusted: bool
    """Whether an admin of the installation set it up. Only then may it reach an internal address."""
    workdir: Path
    """A folder that may be made and used from a listing until its items are fetched. It can be lost at any time."""
    max_bytes: int
    check: Callable[[], None] = lambda: None
    """Long work calls this now and then. It raises if the sync has been cancelled."""

    def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.check()
            time.sleep(min(left, 0.1))


C = TypeVar("C", bound=ConnectorConfig)


class Connector(ABC, Generic[C]):
    """One kind of source. An instance serves a listing and its permissions, or a batch of fetches, and may cache."""

    title: ClassVar[str]
    Config: type[C]
    client: ClassVar[tuple[str, str] | None] = None
    """The module that it needs and the command that installs it, if that is not always there."""
    has_stable_ids: ClassVar[bool] = True
    """If not, a new item takes over the document of a vanished one that had its path or its bytes."""
    names_readers: ClassVar[bool] = False
    """Whether its items can have `readers`, so that it is listed as often as permissions are read."""

    def __init__(self, config: C, context: SourceContext) -> None:
        self.config = config
        self.context = context

    @classmethod
    def needs_trust(cls, config: C) -> bool:
        """Whether it would open a path, or connect without `network.SourceSession`, which guards internal addresses."""
        return True

    @abstractmethod
    def test(self) -> None:
        """Raises unless the source can be reached and read. It should be quick."""

    @abstractmethod
    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        """What changed since the cursor or, without one, everything. `known` has the items so far, by id."""

    @abstractmethod
    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        """The content, in pieces."""

    def access(self, item: Item) -> Sequence[Acl]:
        """The lists that must all allow a person. With none, or an error, only admins read the item."""
        return []

    def members(self, account: str) -> Iterable[Member]:
        """Who an account is. If this raises, the account grants nobody more, and where it is denied, everybody is."""
        raise LookupError("it is unknown")

    def close(self) -> None:
        """Ends its connections."""


def chunks_of(opened: AbstractContextManager[IO[bytes]]) -> Iterator[bytes]:
    with opened as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def cause_of(error: BaseException) -> str:
    """An error of any client library, as a clause."""
    said: Any = error.message if isinstance(error, CitewellError) else getattr(error, "strerror", None) or error
    return " ".join(str(said).encode(errors="replace").decode().split()).rstrip(".")[:300] or type(error).__name__


@contextmanager
def reported_as_source() -> Iterator[None]:
    """Around a connector's own code, whose client has errors of its own."""
    try:
        yield
    except (Interrupted, CitewellError):
        raise
    except Exception as error:
        raise DiskFull.of(error) or SourceDown(
            f"The source cannot be read, so nothing was changed: {cause_of(error)}.",
            "Check its address, and that it is mounted or reachable.",
        ) from None
