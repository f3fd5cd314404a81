"""What is asked of a chat model, and what comes back."""

import hashlib
import queue
import secrets
import string
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any, Literal

Tier = Literal["strong", "light", "vision"]
FailureKind = Literal[
    "down", "timeout", "rate_limited", "refused", "too_long", "filtered", "nonsense", "resting", "over_budget", "busy"
]


@dataclass(frozen=True)
class Prompt:
    name: str
    rules: str
    """The same for every request, and first, so that a provider can cache it."""
    task: str = ""
    reply_tokens: int = 200

    @property
    def version(self) -> str:
        return f"{self.name}-{hashlib.sha256(repr(self).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema."""


@dataclass(frozen=True)
class ToolRequest:
    id: str
    name: str
    arguments: str
    """The model's own JSON text, which may be malformed."""
    carried: dict[str, Any] = field(default_factory=dict)
    """What the model that made the call wants back with it, such as its reasoning or a signature. It is JSON."""


def new_call_id() -> str:
    """Servers repeat ids or send none. Nine letters and digits suit every provider, and Mistral takes no other."""
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))


@dataclass(frozen=True)
class ToolReply:
    call: ToolRequest
    text: str


@dataclass(frozen=True)
class ChatTurn:
    role: Literal["user", "assistant"]
    text: str
    pictures: tuple[bytes, ...] = ()
    """As PNG."""
    calls: tuple[ToolRequest, ...] = ()
    """An assistant's. The next turn has a reply to each."""
    replies: tuple[ToolReply, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ChatRequest:
    rules: str
    """The system prompt. Providers cache it for as long as it stays the same."""
    turns: tuple[ChatTurn, ...]
    max_tokens: int
    """For the reply. A model that thinks first is given more, as far as its window allows."""
    tools: tuple[ToolSpec, ...] = ()
    schema: dict[str, Any] | None = None
    """The reply's text is to be JSON in this schema. Not every server enforces that."""
    must_call: bool = False
    """Whether the reply has to be a tool call, where the server can enforce that."""


@dataclass(frozen=True, kw_only=True)
class TokenUsage:
    """Tokens as the server reported them, or else estimated."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int
    """Those of the input tokens that were read from the provider's cache."""
    dollars: float
    """0 for a model with no known price."""

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        return TokenUsage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            dollars=self.dollars + other.dollars,
        )


@dataclass(frozen=True, kw_only=True)
class ChatReply:
    text: str
    whole: bool
    """False if the reply was cut off, by its budget or by the model's window."""
    usage: TokenUsage
    calls: tuple[ToolRequest, ...] = ()
    """With calls the text may be empty. A reply that was cut off has none."""

    @property
    def json(self) -> str:
        """Without the words or the code fence that a model may put around an object."""
        return self.text[self.text.find("{") : self.text.rfind("}") + 1]


class ChatFailure(Exception):
    """A model gave no reply. `message` and `hint` hold none of the server's own words, so anyone may see them.

    `refused` is a bad key, an unknown model, no credit or a bad request; `nonsense` is an empty or unreadable reply;
    `resting` is a model that has failed so often that it was not asked. `usage` is what was spent all the same.
    """

    def __init__(self, kind: FailureKind, message: str, hint: str = "", usage: TokenUsage | None = None) -> None:
        super().__init__(kind, message, hint, usage)
        self.kind = kind
        self.message = message
        self.hint = hint
        self.usage = usage
        self.transient = False
        """Whether the same request may succeed in a moment."""
        self.is_about_request = False
        """Whether the server found fault with this request, and may well take others."""
        self.retry_after: float | None = None
        """The seconds that the server asked to be left alone."""

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


@dataclass
class PendingCall:
    """What the caller's thread and the event loop share during one request, over all its attempts."""

    request: ChatRequest
    deadline: float
    streamed: bool
    pieces: queue.SimpleQueue[str | None] = field(default_factory=queue.SimpleQueue)
    """Text on its way to the caller's thread, and then None."""
    spoken: bool = False
    """Whether the caller has been given text, which a second attempt could not take back."""
    refused_schema: str = ""
    """The schema of a request that was rejected, and is being tried without it."""
    refused_thoughts: bool = False
    """Whether the server rejected the reasoning that was sent back to it."""
    lacks_signatures: bool = False
    """Whether Gemini missed a signature on an earlier call, which a gateway dropped or another model made."""
    spent: list[TokenUsage] = field(default_factory=list)

    def say(self, text: str) -> None:
        if self.streamed and text:
            self.spoken = True
            self.pieces.put(text)

    @property
    def usage(self) -> TokenUsage:
        return reduce(add, self.spent)
