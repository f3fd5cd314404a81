"""A chat model's reply as it streams in. A sentence goes to the user once it has its verdict, and never before."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from citewell.answer.stream import AnswerBuilder, AnswerStream
from citewell.context.evidence import Evidence
from citewell.context.prompts import NO_ANSWER, UNCLEAR
from citewell.core.trace import Checked, ModelCall, Trace
from citewell.llm import ChatModel, ChatReply
from citewell.llm.fallback import NOT_A_FALLBACK, ModelCalls
from citewell.verification import Grounds, Judge, StreamVerifier, Verifier

_MOST_CHOICES = 6
_AROUND_A_SIGNAL = " \t*_`#>.:-–—"


@dataclass(frozen=True, kw_only=True)
class WrittenReply:
    """What came of a reply. Its sentences have been streamed already."""

    model: str
    declined: bool = False
    """Whether the model said that the sources do not answer."""
    asks_back: bool = False
    choices: list[str] = field(default_factory=list)


class DraftWriter:
    """Receives the model's reply as it streams in, and passes it on to be verified.

    It first takes out the markers `NO_ANSWER` and `UNCLEAR`, with which the prompt lets the model open a line.
    """

    def __init__(
        self, verifier: Verifier, model: ChatModel, grounds: Grounds, calls: ModelCalls, stream: AnswerStream
    ) -> None:
        self._verifier = verifier
        self._model = model
        self._grounds = grounds
        self._calls = calls
        self._stream = stream
        self.discard()

    def discard(self) -> None:
        """Takes back what has been shown."""
        self._stream.take_back()
        self._checks: StreamVerifier | None = None
        self._heard = ""
        self._held: str | None = ""
        """The start of a line, while it could still be a signal."""
        self._declined = False
        self._options: str | None = None

    def feed(self, text: str) -> None:
        self._heard += text
        for piece in text.splitlines(keepends=True):
            if self._held is None:
                self._pass(piece)
            else:
                self._open_line(self._held + piece)
            if piece.endswith("\n"):
                self._held = ""

    def close(self, reply: ChatReply) -> WrittenReply:
        if self._heard.strip() != reply.text.strip():
            # What was streamed turned out to hold more than the reply, such as the model's reasoning.
            self.discard()
            self.feed(reply.text)
        if self._held:
            self._open_line(self._held, is_whole=True)
        trace, outcome = self._calls.trace, self._checks.close(whole=reply.whole) if self._checks else None
        if not reply.whole:
            trace.degrade("reply_cut_off", "The chat model's reply was cut off. Only its whole sentences were used.")
        if outcome and outcome.removed and outcome.shown:
            count = f"{outcome.removed} sentence{'s' * (outcome.removed > 1)}"
            trace.degrade(NOT_A_FALLBACK, f"The checks removed {count} that could not be confirmed.")
        return WrittenReply(
            model=self._model.name,
            declined=self._declined,
            asks_back=self._options is not None,
            choices=_choices(self._options or "", self._grounds.evidence),
        )

    def _open_line(self, line: str, *, is_whole: bool = False) -> None:
        is_whole, bare = is_whole or line.endswith("\n"), line.lstrip(_AROUND_A_SIGNAL)
        rest = bare.removeprefix(NO_ANSWER).lstrip(_AROUND_A_SIGNAL)
        is_open = (
            any(signal.startswith(bare) for signal in (NO_ANSWER, UNCLEAR)) or bare.startswith(UNCLEAR) or not rest
        )
        self._held = line if is_open and not is_whole else None
        if self._held is not None:
            return
        if bare.startswith(UNCLEAR):
            self._options = bare.removeprefix(UNCLEAR)
        elif bare.startswith(NO_ANSWER):
            self._declined = True
            self._pass(rest)
        else:
            self._pass(line)

    def _pass(self, text: str) -> None:
        if self._checks is None and text.strip():
            model, calls = self._model, self._calls
            judge = Judge(model.window, lambda prompt, request: calls.ask(model, prompt, request))
            self._checks = self._verifier.stream(self._grounds, judge, calls.trace, self._stream.say_now)
        if self._checks:
            self._checks.feed(text)


def verified(verifier: Verifier, text: str, grounds: Grounds, trace: Trace) -> tuple[AnswerBuilder, list[Checked]]:
    """For a tool's argument: what stands of it by the local checks alone, and every verdict."""
    builder, own = AnswerBuilder(), Trace(id=trace.id, question="")
    own.drafts.calls.append(call := ModelCall(model="", prompt=""))
    checks = verifier.stream(grounds, None, own, builder.add)
    checks.feed(text)
    checks.close(whole=True)
    for fallback in own.degraded:
        trace.degrade(fallback.code, fallback.message)
    return builder, call.verdicts


def _choices(said: str, evidence: Sequence[Evidence]) -> list[str]:
    """A model's options are its output like any other: only those that the documents name are passed on."""
    options = (option.strip(f"{_AROUND_A_SIGNAL}\n?\"'") for option in said.split("|"))
    shown = " ".join(passage.chunk.searched for piece in evidence for passage in piece.passages).casefold()
    known = list(dict.fromkeys(option for option in options if 2 < len(option) < 80 and option.casefold() in shown))
    return known[:_MOST_CHOICES] if len(known) > 1 else []
