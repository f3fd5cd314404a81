"""One model's connection, and one streamed request over it."""

import asyncio
import math
import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import StreamedResponse

from citewell.llm import failures
from citewell.llm.capabilities import Capabilities
from citewell.llm.clients import hanging_up, http_for, models_served
from citewell.llm.dialect import Dialect, Setup, ToolCallSupport
from citewell.llm.endpoints import Endpoint
from citewell.llm.messages import ChatFailure, ChatReply, ChatRequest, PendingCall, ToolRequest
from citewell.llm.plain_calls import (
    ANSWER_OPENING,
    CALL_TAGS,
    STRING_PIECES,
    stray_calls,
    unescaped,
    unfenced,
    unwrapped,
)
from citewell.llm.transcript import Thoughts, calls_in, messages_of, parameters_of
from citewell.llm.trial import CALL_A_TOOL
from citewell.llm.usage import usage_of

_END_OF_REASONING = "</think>"

Form = Literal["text", "text_or_call", "json_answer", "held"]
"""What a reply is expected to be. `held` is JSON for a program, which is passed on whole."""

_LOOK_SECONDS = 5.0
"""How long a question waits for the server to say what its model can do."""
_RUNAWAY, _CHARACTERS_A_TOKEN = 40_000, 12
"""A server that ignores the budget is cut off at this many characters, or at this many a token if that is more."""
_OTHER_ENDINGS = ("eos", "eos_token", "end_turn", "stop_sequence")
"""What some OpenAI-compatible servers say in place of `stop`."""


class ReplyBuffer:
    """A reply as it streams in, and the part of it that is the answer's prose and may be shown at once.

    Some chat templates open `<think>` in the prompt, so that a reply has its reasoning first and only the end tag.

    With `starts_reasoning`, nothing is shown before that tag. With `quotes_tag`, the tag is ordinary text.
    """

    def __init__(self, limit: int, form: Form, *, starts_reasoning: bool, quotes_tag: bool) -> None:
        self.text = self.thoughts = self.calls = self.shown = ""
        self.had_bare_reasoning = False
        self._limit = limit
        self._form = form
        self._starts_reasoning = starts_reasoning
        self._quotes_tag = quotes_tag
        self._read = 0
        """How much of the text has been shown or passed over."""
        self._in_string = False

    @property
    def runaway(self) -> bool:
        return max(len(self.text), len(self.thoughts), len(self.calls)) >= self._limit

    def take(self, event: wire.ModelResponseStreamEvent) -> str:
        """Gives the prose that the event adds."""
        match event:
            case (
                wire.PartStartEvent(part=wire.TextPart(content=new))
                | wire.PartDeltaEvent(delta=wire.TextPartDelta(content_delta=new))
            ):
                self._add(new)
                prose = self._next_prose()
                prose = prose if self.shown else prose.lstrip()
                self.shown += prose
                return prose
            case (
                wire.PartStartEvent(part=wire.ThinkingPart(content=thought))
                | wire.PartDeltaEvent(delta=wire.ThinkingPartDelta(content_delta=thought))
            ):
                self.thoughts += thought or ""
            case (
                wire.PartStartEvent(part=wire.ToolCallPart(tool_name=name, args=arguments))
                | wire.PartDeltaEvent(delta=wire.ToolCallPartDelta(tool_name_delta=name, args_delta=arguments))
            ):
                self.calls += f"{name or ''}{arguments or ''}"
        return ""

    @property
    def _may_be_reasoning(self) -> bool:
        return not (self._quotes_tag or self.had_bare_reasoning or self.thoughts.strip())

    def _add(self, new: str) -> None:
        before = max(len(self.text) - len(_END_OF_REASONING), 0)
        self.text += (new if self.text else new.lstrip())[: self._limit - len(self.text)]
        if self._may_be_reasoning and (at := self.text.find(_END_OF_REASONING, before)) >= 0:
            self.thoughts, self.text = self.text[:at], self.text[at + len(_END_OF_REASONING) :].lstrip()
            self.had_bare_reasoning, self._read, self._in_string = True, 0, False
            if self.shown:
                # The caller has to take that back, and finds the answer in the finished reply.
                self._form = "held"

    def _next_prose(self) -> str:
        if self._form == "held" or (self._starts_reasoning and self._may_be_reasoning):
            return ""
        if self._form == "json_answer" and not self._read and (opening := ANSWER_OPENING.match(self.text)):
            self._read, self._in_string = opening.end(), True
        start = self._read
        if self._in_string:
            self._read = pieces.end() if (pieces := STRING_PIECES.match(self.text, start)) else start
            return unescaped(self.text[start : self._read])
        stops = (_END_OF_REASONING,) * self._may_be_reasoning + ("{", "```", *CALL_TAGS) * (self._form != "text")
        self._read = _first_of(stops, self.text, start)
        return self.text[start : self._read]


def _first_of(stops: tuple[str, ...], text: str, start: int) -> int:
    """Where the first of them stands, or may be starting at the text's end."""
    for found in re.compile(r"[{`<\[]").finditer(text, start):
        at = found.start()
        if any(stop.startswith(text[at : at + len(stop)]) for stop in stops):
            return at
    return len(text)


class ModelSession:
    """Its coroutines all run on one event loop."""

    name: str
    """Empty until the server has said which model it has, if the settings do not."""
    capabilities: Capabilities
    _dialect: Dialect
    _calling: ToolCallSupport

    def __init__(self, endpoint: Endpoint, silence: float) -> None:
        self._endpoint = endpoint
        self._silence = silence
        self._http = http_for(endpoint)
        self._looking: asyncio.Task[None] | None = None
        self._waited_until = 0.0
        self._use(endpoint.model)

    @property
    def calls_tools(self) -> bool:
        return self._endpoint.tools != "auto" or self._calling.native

    @property
    def is_informed(self) -> bool:
        return not self.capabilities.is_stale and (self._looking is None or self._looking.done())

    async def forget(self) -> None:
        """Drops what has been learned of the server, which may have been set up anew."""
        if self._looking:
            self._looking.cancel()
        self._looking = None
        self._use(self._endpoint.model)

    async def look(self) -> None:
        """Brings `capabilities` up to date. A slow server is waited for briefly, and its answer taken when it comes."""
        if self._looking is None or self._looking.done():
            if not self.capabilities.is_stale:
                return
            self._looking, self._waited_until = asyncio.create_task(self._look()), time.monotonic() + _LOOK_SECONDS
        await asyncio.wait([self._looking], timeout=max(self._waited_until - time.monotonic(), 0))

    async def reply(self, exchange: PendingCall) -> ChatReply:
        """One attempt. It takes a further request only where the server has shown that it needs other fields."""
        await self.look()
        return await self._attempt(exchange)

    async def _attempt(self, exchange: PendingCall) -> ChatReply:
        try:
            async with hanging_up(), asyncio.timeout(self._silence) as silence:
                if not self.name:
                    self._use(await self._only_model())
                while (reply := await self._request(exchange, silence)) is None:
                    self._heard(silence)
                return reply
        except ChatFailure:
            raise
        except TimeoutError:
            raise ChatFailure(
                "timeout",
                f"The chat model was silent for {self._silence:g} seconds.",
                "Use a faster model, or raise CITEWELL_LLM_TIMEOUT and CITEWELL_LLM_DEADLINE.",
            ) from None
        except Exception as error:
            failure = failures.failure_of(error, self._endpoint.setting)
        if failure.kind == "refused":
            # The server may have been started again with another model.
            self.name = self._endpoint.model
        if failure.kind in ("refused", "down", "too_long"):
            self.capabilities.expire()
        # Raised out here, so that no traceback holds the provider's own words.
        raise failure

    async def close(self) -> None:
        if self._looking:
            self._looking.cancel()
        await self._http.aclose()

    async def _look(self) -> None:
        if not self.name:
            # The request that follows meets the same failure, and reports it.
            with suppress(Exception):
                async with asyncio.timeout(_LOOK_SECONDS):
                    self._use(await self._only_model())
        await self.capabilities.refresh()
        if self.capabilities.needs_trial and self._dialect.bare_reasoning is None:
            with suppress(ChatFailure):
                await self._attempt(PendingCall(CALL_A_TOOL, math.inf, streamed=False))

    def _use(self, name: str) -> None:
        self.name = name
        self.capabilities = Capabilities(self._endpoint, name, self._http)
        self._dialect = Dialect(self._endpoint, name or "default", self._http, self.capabilities)
        self._calling = ToolCallSupport(self._endpoint, self.capabilities)

    async def _only_model(self) -> str:
        names, setting = await models_served(self._endpoint, self._http), self._endpoint.setting
        if len(names) != 1:
            message = f"{setting}_MODEL is not set, and the server offers {len(names) or 'no'} models."
            raise ChatFailure("refused", message, f"Set {setting}_MODEL to the name of one that it serves.")
        return names[0]

    async def _request(self, exchange: PendingCall, silence: asyncio.Timeout) -> ChatReply | None:
        """None if the dialect has changed, and the request is worth making again."""
        dialect, calling = self._dialect, self._calling
        asked, sent, thinks = exchange.request, calling.fit(exchange), dialect.thinks
        setup, thoughts, draft = dialect.setup(sent), calling.thoughts(exchange, sent), _draft(asked, sent, dialect)
        try:
            response = await self._stream(exchange, sent, setup, thoughts, draft, silence)
        except Exception as error:
            if not exchange.spoken and (
                calling.heed_thoughts(error, exchange, sent, thoughts)
                or dialect.heed(error, setup)
                or calling.heed(error, exchange, sent)
            ):
                return None
            raise
        calling.succeeded(exchange)
        cut = draft.runaway or response.finish_reason == "length"
        if not cut:
            _check_ending(response)
        is_free = not (sent.schema or sent.must_call)
        if draft.had_bare_reasoning or (is_free and not cut and dialect.bare_reasoning is None):
            dialect.bare_reasoning = draft.had_bare_reasoning
        dialect.thinks |= bool(draft.thoughts.strip() or response.usage.details.get("reasoning_tokens"))
        if cut and dialect.thinks and not thinks and not exchange.spoken:
            return None
        only_reasoning = cut and is_free and dialect.bare_reasoning and not draft.thoughts
        calls = calls_in(response.get(), setup.model) if asked.tools else ()
        text, calls = _read("" if only_reasoning else draft.text, calls, asked, sent)
        if not text and not calls:
            raise _empty(cut, wrote=bool(draft.text))
        text = draft.shown if text == draft.shown.rstrip() else text
        if text.startswith(draft.shown):
            exchange.say(text[len(draft.shown) :])
        return ChatReply(text=text, whole=not cut, usage=exchange.usage, calls=() if cut else calls)

    async def _stream(
        self,
        exchange: PendingCall,
        sent: ChatRequest,
        setup: Setup,
        thoughts: Thoughts,
        draft: ReplyBuffer,
        silence: asyncio.Timeout,
    ) -> StreamedResponse:
        model = setup.model
        async with model_request_stream(
            model,
            messages_of(sent, model, thoughts),
            model_settings=setup.settings,
            model_request_parameters=parameters_of(sent, model, held=setup.holds_schema),
            instrument=False,
        ) as stream:
            try:
                self._heard(silence)
                async for event in stream:
                    self._heard(silence)
                    exchange.say(draft.take(event))
                    if draft.runaway:
                        break
            finally:
                written, at = draft.thoughts + draft.text + draft.calls, replace(self._endpoint, model=model.model_name)
                exchange.spent.append(usage_of(stream.usage, sent, written, bool(stream.finish_reason), at))
        return stream

    def _heard(self, silence: asyncio.Timeout) -> None:
        if not silence.expired():
            silence.reschedule(asyncio.get_running_loop().time() + self._silence)


def _draft(asked: ChatRequest, sent: ChatRequest, dialect: Dialect) -> ReplyBuffer:
    form: Form = "text_or_call" if _may_call(asked) else "text"
    if asked.schema:
        form = "held"
    elif asked.tools and not sent.tools:
        form = "json_answer"
    texts = (text for turn in sent.turns for text in (turn.text, *(reply.text for reply in turn.replies)))
    quotes_tag = not dialect.may_start_reasoning and any(_END_OF_REASONING in text for text in (sent.rules, *texts))
    limit = max(_RUNAWAY, _CHARACTERS_A_TOKEN * dialect.budget(sent))
    return ReplyBuffer(limit, form, starts_reasoning=dialect.may_start_reasoning, quotes_tag=quotes_tag)


def _may_call(request: ChatRequest) -> bool:
    """A model that has been calling tools may go on when none is offered."""
    return bool(request.tools) or any(turn.calls for turn in request.turns)


def _read(
    text: str, calls: tuple[ToolRequest, ...], asked: ChatRequest, sent: ChatRequest
) -> tuple[str, tuple[ToolRequest, ...]]:
    text = unfenced(text) if asked.schema else text
    if asked.tools and not sent.tools and not calls:
        return unwrapped(text, asked)
    return stray_calls(text, asked) if _may_call(asked) and not calls else (text, calls)


def _empty(cut: bool, *, wrote: bool) -> ChatFailure:
    why = "wrote neither an answer nor a call that can be read" if wrote else "gave an empty reply"
    why = "spent all its tokens before it wrote anything" if cut else why
    return ChatFailure("nonsense", f"The chat model {why}.", "Ask again, or use another model.")


def _check_ending(response: StreamedResponse) -> None:
    if response.finish_reason == "content_filter":
        raise failures.filtered()
    said = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason not in ("stop", "tool_call") and said not in _OTHER_ENDINGS:
        raise failures.broken_off()
