"""What verification is given, and what it decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt
from citewell.core.trace import VerdictName
from citewell.llm import ChatReply, ChatRequest, Prompt


@dataclass(frozen=True, kw_only=True)
class Grounds:
    """All that a draft may rest on."""

    evidence: Sequence[Evidence]
    """Each piece's `id` is the number that the model cites."""
    question: str
    said: Sequence[str] = ()
    """What may be repeated without a citation, such as the user's earlier messages, their profile and today's date."""
    earlier: Sequence[str] = ()
    """Those of `said` that are the user's earlier messages."""
    barred: Callable[[Excerpt], bool] = lambda _: False
    """Whether an excerpt supports nothing, as a planted instruction or an overruled value does."""
    strict: bool = False
    """Whether unverified sentences are removed."""


@dataclass(frozen=True)
class Judge:
    """The chat model, with a fresh context."""

    window: int
    ask: Callable[[Prompt, ChatRequest], ChatReply]
    """Raises ChatFailure."""


@dataclass(frozen=True)
class VerifiedDraft:
    shown: int
    removed: int
    lost_opening: bool
    """Whether the first sentence that claims something was removed."""


@dataclass(frozen=True)
class Verdict:
    name: VerdictName
    reason: str = ""
    """`number`, `date`, `name`, `link`, `action`, `contradicted`, `subject` or `unsupported`."""
    detail: str = ""
    """The reason in words for an employee. It may quote the draft, and never the evidence."""
    excerpts: tuple[Excerpt, ...] = ()
    open: bool = False
    """Whether the judge may change it."""

    @property
    def is_cited(self) -> bool:
        return self.name in ("supported", "derived")


CONVERSATIONAL = Verdict("conversational")
ACTION = Verdict("refuted", "action", "Citewell reports what its tools did, and the model does not.")
CONTRADICTED = Verdict("refuted", "contradicted", "The documents say otherwise.")
UNSUPPORTED = Verdict("unverified", "unsupported", "Citewell could not find this in the documents.", open=True)
