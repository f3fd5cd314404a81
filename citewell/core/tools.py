"""What a tool is. Programs add their own by subclassing `Tool`."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from citewell.core.errors import Unavailable
from citewell.core.principal import EVERYONE, Principal

if TYPE_CHECKING:
    from pydantic import BaseModel

Risk = Literal["read", "write", "send"]
Outcome = Literal["done", "failed", "pending", "unknown"]


class TransientError(Unavailable):
    """Raised by a tool whose call had no effect, and may succeed in a moment. Nothing else is tried again."""

    default_code = "tool_unavailable"


@dataclass(frozen=True)
class Accepted:
    """What a tool returns when the other side has taken the request and not yet done it. `look_up` then follows it."""

    receipt: str = ""


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    principal: Principal
    """Whom the call is for. A tool must not do more than they may."""
    run_id: str
    check: Callable[[], None]
    """Raises once the call is cancelled or out of time. Long work calls it now and then."""
    operation_id: str = ""
    """For a tool with an effect: the same in every attempt, so that the other side can tell a repeat."""
    receipt: str = ""


class Tool:
    """A CitewellError from any method goes back to the model as its mistake. Any other error is hidden from it."""

    name: ClassVar[str]
    description: ClassVar[str]
    Arguments: ClassVar[type["BaseModel"]]
    risk: ClassVar[Risk] = "write"
    """`read` changes nothing. `send` lets its arguments leave the company. Both `write` and `send` need approval."""
    idempotent: ClassVar[bool] = False
    """Whether doing it twice under one `operation_id` is the same as once. Only then is it repeated after a crash."""
    retries: ClassVar[int] = 2
    polls: ClassVar[bool] = False
    """Whether asking the same again and again is how it is used."""
    readers: ClassVar[Sequence[str]] = (EVERYONE,)
    """Who is offered it. Admins always are."""
    cannot_be_undone: ClassVar[str] = "Citewell cannot undo this."

    def vet(self, arguments: Any, call: ToolCall) -> None:
        """Raises Forbidden for what the principal may not do, and then InvalidInput for what breaks a rule."""

    def run(self, arguments: Any, call: ToolCall) -> object:
        """Gives text, a JSON value or `Accepted`."""
        raise NotImplementedError

    def look_up(self, arguments: Any, call: ToolCall) -> Outcome:
        """What became of an operation that was accepted, or that was under way at a crash or a time-out."""
        return "unknown"

    def compensation(self, arguments: Any, result: str) -> tuple[str, dict[str, Any]] | None:
        """The tool and arguments that take this call's effect back. A task proposes them if a later step fails."""
        return None

    def business_key(self, arguments: Any, call: ToolCall) -> str:
        """Two calls with one key, in any runs of a tenant, are one effect. By default, the same call in one run."""
        return f"{call.run_id} {hashlib.sha256(arguments.model_dump_json().encode()).hexdigest()}"
