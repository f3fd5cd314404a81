"""Accounting for each call to a chat model: the spending limits before it, and its cost and trace after it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from citewell.access.model_traces import ModelTraces
from citewell.access.quotas import Quotas
from citewell.core import metrics, telemetry
from citewell.core.audit import digest_of
from citewell.core.errors import OverLimit
from citewell.core.request_context import origin
from citewell.core.settings import Settings
from citewell.llm import ChatFailure, ChatModel, ChatReply, ChatRequest, TokenUsage
from citewell.store.catalog import Catalog


@dataclass
class CallRecord:
    reply: ChatReply | None = None
    heard: str = ""

    def hearing(self, on_text: Callable[[str], None] | None) -> Callable[[str], None] | None:
        """So that the trace of a call that breaks off has what it said until then."""

        def hear(text: str) -> None:
            self.heard += text
            if on_text:
                on_text(text)

        return on_text and hear

    @property
    def said(self) -> str:
        calls = (f"{call.name}({call.arguments})" for call in self.reply.calls) if self.reply else ()
        return "\n".join(filter(None, (self.reply.text if self.reply else self.heard, *calls)))


class UsageRecorder:
    def __init__(self, catalog: Catalog, settings: Settings, quotas: Quotas, traces: ModelTraces) -> None:
        self._catalog = catalog
        self._most = {"TOKENS": settings.llm_daily_tokens, "DOLLARS": settings.llm_daily_dollars}
        self._quotas = quotas
        self._traces = traces

    def require_funds(self, model: ChatModel, tenant: str) -> None:
        with self._catalog.read() as tx:
            try:
                self._quotas.require_spending(tx, tenant, origin().owner)
            except OverLimit as error:
                raise ChatFailure("over_budget", error.message, "It is asked again tomorrow.") from None
            if all(most is None for most in self._most.values()):
                return
            totals = tx.spending.total(date.today(), model.account)
        for spent, (setting, most) in zip(totals, self._most.items(), strict=True):
            if most is not None and spent >= most and (spent or setting == "TOKENS"):
                hint = f"It is asked again tomorrow, or once CITEWELL_LLM_DAILY_{setting} is raised."
                raise ChatFailure("over_budget", "The chat model has reached its spending limit for today.", hint)

    @contextmanager
    def entry(self, model: ChatModel, request: ChatRequest, tenant: str, prompt: str) -> Iterator[CallRecord]:
        usage: TokenUsage | None = None
        entry, failure = CallRecord(), "cancelled"
        try:
            with telemetry.span("chat model", model=model.name, prompt=prompt):
                yield entry
            assert entry.reply
            usage, failure = entry.reply.usage, "" if entry.reply.whole else "cut_off"
        except ChatFailure as failed:
            usage, failure = failed.usage, failed.kind
            raise
        except Exception:
            # A call that is cancelled reports nothing, and is still paid for.
            usage = model.estimate(request, entry.heard)
            raise
        finally:
            with self._catalog.write(about=origin().run_id) as tx:
                if usage:
                    tokens = usage.input_tokens + usage.output_tokens
                    tx.spending.add(date.today(), model.account, tenant, tokens, usage.dollars)
                    tx.usage.add(tenant, origin().owner, tokens=tokens, dollars=usage.dollars)
                    _count(model.name, usage)
                if prompt:
                    versions = {"chat_model": model.name, "prompt": prompt, "tools": _tools(request)}
                    self._traces.keep_call(tx, versions, _sent(request), entry.said, failure)


def _count(model: str, usage: TokenUsage) -> None:
    metrics.MODEL_TOKENS.labels(model, "input").inc(usage.input_tokens)
    metrics.MODEL_TOKENS.labels(model, "output").inc(usage.output_tokens)
    metrics.MODEL_DOLLARS.labels(model).inc(usage.dollars)


def _tools(request: ChatRequest) -> str:
    return ", ".join(f"{tool.name}-{digest_of(repr(tool))[:8]}" for tool in request.tools) or "none"


def _sent(request: ChatRequest) -> list[dict[str, str]]:
    """Without pictures."""
    sent = [("system", request.rules)]
    for turn in request.turns:
        sent.append((turn.role, "\n".join([turn.text, *(f"{call.name}({call.arguments})" for call in turn.calls)])))
        sent += [("tool", reply.text) for reply in turn.replies]
    return [{"role": role, "text": text.strip()} for role, text in sent if text.strip()]
