"""Every call to a chat model, and the order in which other models are tried when one fails."""

import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from typing import Literal, TypeVar

from citewell.core.errors import Unavailable
from citewell.core.limiter import FULL, ConcurrencyLimiter
from citewell.core.results import Degradation
from citewell.core.trace import ModelCall, Trace
from citewell.llm import ChatFailure, ChatModel, ChatModels, ChatReply, ChatRequest, Prompt, Tier, TokenUsage
from citewell.llm.accounting import UsageRecorder
from citewell.runs.budgets import BudgetMeter, OutOfBudget, Reservation

T = TypeVar("T")

Start = Literal["strong", "light", "vision"]

_CHAINS: dict[Start, tuple[Tier, ...]] = {
    "strong": ("strong", "light"),
    "light": ("light", "strong"),
    "vision": ("vision",),
}
"""The models to try, in order. Below the last is what code can do alone, such as a quoted answer."""

NOT_A_FALLBACK = "sentences_removed"
_ALLOWED_IF_STRICT = (NOT_A_FALLBACK, "judge_failed", "embedder_language", "redis_down")
"""What only removes sentences, a search by keywords that the settings chose, and what changes no answer."""
_FIRST_MODELS_SHARE = 0.6
"""Of the time that is left, so that a slow model leaves some for the next."""


def refuse_to_degrade(degraded: list[Degradation]) -> None:
    for fallback in degraded:
        if fallback.code not in _ALLOWED_IF_STRICT:
            raise _strictly(f"The answer would be degraded ({fallback.code}): {fallback.message}", "")


def _strictly(cause: str, hint: str) -> Unavailable:
    hint = f"{hint} Without `strict` on the request or its collection, there is a fallback."
    return Unavailable(cause, hint.strip(), "strict_refused")


class FallbackChain:
    """The models to try for a tenant, in order. Each call waits in the queue and counts towards spending limits."""

    def __init__(self, models: ChatModels, usage: UsageRecorder, queue: ConcurrencyLimiter, seconds: float) -> None:
        self.models = models
        self.seconds = seconds
        self._usage = usage
        self._queue = queue

    def models_for(self, start: Start, tenant: str) -> list[ChatModel]:
        return list(dict.fromkeys(model for tier in _CHAINS[start] if (model := self.models.get(tier, tenant))))

    def ask(
        self,
        model: ChatModel,
        request: ChatRequest,
        tenant: str,
        deadline: float,
        check: Callable[[], None],
        on_text: Callable[[str], None] | None = None,
        prompt: str = "",
    ) -> ChatReply:
        """One call, in its turn, within the day's spending and counted towards it. With a `prompt`, it is traced."""
        self._usage.require_funds(model, tenant)
        with ExitStack() as held:
            try:
                held.enter_context(self._queue.place(tenant))
                held.enter_context(self._queue.turn(tenant, check))
            except Unavailable as error:
                if error.code != FULL:
                    raise
                raise ChatFailure("busy", error.message, error.hint) from None
            entry = held.enter_context(self._usage.entry(model, request, tenant, prompt))
            entry.reply = model.ask(request, deadline=deadline, check=check, on_text=entry.hearing(on_text))
            return entry.reply


@dataclass
class ModelCalls:
    """The calls of one step of a run. They share a deadline, and go into its trace."""

    chain: FallbackChain
    tenant: str
    trace: Trace
    check: Callable[[], None]
    strict: bool
    meter: BudgetMeter | None = None
    """For a run that has a budget."""

    def __post_init__(self) -> None:
        self._deadline = self._end = time.monotonic() + self.chain.seconds

    @property
    def window(self) -> int:
        """That of the model which is asked first."""
        return self.chain.models_for("strong", self.tenant)[0].window

    def with_fallback(self, start: Start, attempt: Callable[[ChatModel], T], stage: str, last_resort: str) -> T | None:
        """The result of the first model that gives one. Each failure is named in `degraded`, as `stage_kind`."""
        models = self.chain.models_for(start, self.tenant)
        for at, model in enumerate(models, 1):
            now = time.monotonic()
            self._deadline = now + (self._end - now) * (1 if self.strict or at == len(models) else _FIRST_MODELS_SHARE)
            try:
                return attempt(model)
            except ChatFailure as failure:
                if self.strict:
                    raise _strictly(failure.message, failure.hint) from None
                instead = f"{models[at].name} was asked instead." if at < len(models) else last_resort
                self.trace.degrade(f"{'fallback_' * (at > 1)}{stage}_{failure.kind}", f"{failure} {instead}")
        return None

    def ask(
        self,
        model: ChatModel,
        prompt: Prompt,
        request: ChatRequest,
        on_text: Callable[[str], None] = lambda _: None,
        *,
        steps: int = 0,
    ) -> ChatReply:
        """Raises OutOfBudget for one of the loop's `steps`. To any other call, a spent budget is a model's failure."""
        seconds = self._deadline - time.monotonic()
        amounts = {"steps": steps, "tokens": _size(request) + request.max_tokens}
        try:
            with self.meter.reserve(amounts, seconds) if self.meter else nullcontext(Reservation(seconds)) as held:
                return self._ask(model, prompt, request, on_text, held)
        except OutOfBudget as short:
            if steps:
                raise
            raise ChatFailure(
                "over_budget", f"The run's budget of {short.name} has run out.", "Ask for less."
            ) from None

    def _ask(
        self, model: ChatModel, prompt: Prompt, request: ChatRequest, on_text: Callable[[str], None], held: Reservation
    ) -> ChatReply:
        call, started = ModelCall(model=model.name, prompt=prompt.version), time.perf_counter()
        self.trace.drafts.calls.append(call)

        def heard(text: str) -> None:
            call.draft += text
            on_text(text)

        try:
            deadline = time.monotonic() + held.seconds
            reply = self.chain.ask(model, request, self.tenant, deadline, self.check, heard, prompt.version)
        except ChatFailure as failure:
            call.failure, held.used = failure.kind, _cost(failure.usage)
            raise
        finally:
            call.milliseconds = round((time.perf_counter() - started) * 1000, 1)
        call.failure = "" if reply.whole else "cut_off"
        call.input_tokens, call.output_tokens = reply.usage.input_tokens, reply.usage.output_tokens
        call.dollars, held.used = reply.usage.dollars, _cost(reply.usage)
        return reply


def _size(request: ChatRequest) -> int:
    """Its tokens, roughly."""
    turns = ((turn.text, turn.calls, [reply.text for reply in turn.replies]) for turn in request.turns)
    return len(f"{request.rules}{request.tools}{list(turns)}".encode()) // 3


def _cost(usage: TokenUsage | None) -> dict[str, float]:
    return (
        {"tokens": usage.input_tokens + usage.output_tokens, "dollars": usage.dollars}
        if usage
        else {"tokens": 0, "dollars": 0}
    )
