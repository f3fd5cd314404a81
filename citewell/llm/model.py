"""Chat models, which any thread can ask within a deadline, with retries and a circuit breaker."""

import asyncio
import math
import queue
import random
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from citewell.core.settings import Settings
from citewell.llm.endpoints import Endpoint, endpoints
from citewell.llm.messages import ChatFailure, ChatReply, ChatRequest, PendingCall, Tier, TokenUsage
from citewell.llm.trial import CALL_A_TOOL, GREETING, with_results

if TYPE_CHECKING:
    from citewell.llm.session import ModelSession


FAILURES_TO_OPEN = 3
FIRST_PAUSE, LONGEST_PAUSE = 5.0, 60.0
_LONGEST_RETRY_AFTER = 600.0
_SIGNS_OF_LIFE = ("too_long", "filtered", "nonsense")

T = TypeVar("T")

ATTEMPTS = 3
_FIRST_WAIT = 0.5
_CHECK_SECONDS = 0.1


class CircuitBreaker:
    """Stops requests to a failing model, so that nobody waits for it, until a probe finds that it is back."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._failures = 0
        self._cause: ChatFailure | None = None
        """Set while the breaker is open."""
        self._pause = self._until = 0.0
        self._probing = False
        self.last_replied: bool | None = None
        """A request that was too long or was filtered says nothing of the model."""

    @contextmanager
    def passing(self) -> Iterator[bool]:
        """Surrounds one ask, and says whether it is the probe. Raises `resting` for one that may not pass."""
        probe = self._admit()
        try:
            yield probe
        except ChatFailure as failure:
            if failure.kind not in ("too_long", "filtered"):
                self.last_replied = False
            self._record(None if failure.kind in _SIGNS_OF_LIFE or failure.is_about_request else failure, probe)
            raise
        else:
            self.last_replied = True
            self._record(None, probe)
        finally:
            if probe:
                self._probing = False

    def _admit(self) -> bool:
        with self._lock:
            if self._cause is None:
                return False
            left = self._until - self._clock()
            if left > 0 or self._probing:
                message = f"{self._cause.message} It is left to rest for another {max(math.ceil(left), 1)} s."
                raise ChatFailure("resting", message, self._cause.hint)
            self._probing = True
            return True

    def _record(self, failure: ChatFailure | None, probe: bool) -> None:
        with self._lock:
            if failure is None:
                self._failures, self._cause, self._pause, self._until = 0, None, 0.0, 0.0
                return
            self._failures += 1
            asked = min(failure.retry_after or 0.0, _LONGEST_RETRY_AFTER)
            if self._cause or self._failures >= FAILURES_TO_OPEN or asked >= FIRST_PAUSE:
                self._cause = failure
                self._pause = min(max(self._pause * (2 if probe else 1), FIRST_PAUSE), LONGEST_PAUSE)
                self._until = max(self._until, self._clock() + max(self._pause, asked))


class BackgroundLoop:
    """An event loop on its own thread, started on first use, so that callers need none and may be inside their own."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._closed = False

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Cancelling the future cancels the work. Once the loop is closed, it comes cancelled."""
        with self._lock:
            if self._closed:
                work.close()
                refused: Future[T] = Future()
                refused.cancel()
                return refused
            if self._running is None:
                loop = asyncio.new_event_loop()
                self._running = loop, threading.Thread(target=loop.run_forever, name="citewell-chat", daemon=True)
                self._running[1].start()
            return asyncio.run_coroutine_threadsafe(work, self._running[0])

    def close(self, last: Callable[[], Awaitable[None]]) -> None:
        """Cancels the work under way, and then awaits `last`."""
        with self._lock:
            running, self._running, self._closed = self._running, None, True
        if running:
            loop, thread = running
            asyncio.run_coroutine_threadsafe(_wind_down(last), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


async def _wind_down(last: Callable[[], Awaitable[None]]) -> None:
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await last()
    await asyncio.get_running_loop().shutdown_asyncgens()


class ChatModel:
    """One chat model. A request has a deadline, and is tried again if its failure was transient."""

    def __init__(self, endpoint: Endpoint, silence: float, loop: BackgroundLoop) -> None:
        self._endpoint = endpoint
        self._silence = silence
        self._loop = loop
        self._breaker = CircuitBreaker()
        self._lock = threading.Lock()
        self._session: ModelSession | None = None

    @property
    def name(self) -> str:
        """A model that is left to its server to name is `default` until it has been asked."""
        return self._endpoint.model or (self._session and self._session.name) or "default"

    @property
    def account(self) -> str:
        """What its spending is counted under. A tenant's own model must not use up the day of the server's."""
        return f"{self.name} of tenant {self._endpoint.tenant}" if self._endpoint.tenant else self.name

    @property
    def window(self) -> int:
        """The tokens that a prompt and its reply may have together. The first use waits briefly for the server."""
        return self._informed().capabilities.window

    @property
    def calls_tools(self) -> bool:
        """False if `LLM_TOOLS` is `auto` and the model has no native tools. Tools sent to it become JSON calls."""
        return self._informed().calls_tools

    @property
    def is_working(self) -> bool | None:
        """Whether it replied to the last request from this process. None if there has been none."""
        return self._breaker.last_replied

    def ask(
        self,
        request: ChatRequest,
        *,
        deadline: float,
        check: Callable[[], None] = lambda: None,
        on_text: Callable[[str], None] | None = None,
    ) -> ChatReply:
        """Gives the reply or raises ChatFailure, by `deadline` on the clock of `time.monotonic`.

        `on_text` gets the reply piece by piece, and `check` is called ten times a second. Both run on the caller's
        thread, and whatever they raise ends the request.
        """
        check()
        if time.monotonic() >= deadline:
            raise self._late()
        exchange = PendingCall(request, deadline, streamed=on_text is not None)
        with self._breaker.passing() as probe:
            outcome = self._loop.start(self._ask(exchange, 1 if probe else ATTEMPTS))
            try:
                _relay(outcome, exchange.pieces, check, on_text)
            except BaseException:
                outcome.cancel()
                raise
            if outcome.cancelled():
                raise ChatFailure("down", "Citewell is closing, and asks no more of its chat model.", "Ask again.")
            return outcome.result()

    def try_out(self) -> bool:
        """Asks afresh, even if the model is resting. Says whether it called a tool, or raises ChatFailure."""
        self._breaker = CircuitBreaker()
        with suppress(CancelledError):
            self._loop.start(self.warm().forget()).result()
        calls = self.ask(CALL_A_TOOL if self.calls_tools else GREETING, deadline=time.monotonic() + self._silence).calls
        if calls:
            self.ask(with_results(calls), deadline=time.monotonic() + self._silence)
        return bool(calls) and self.calls_tools

    def estimate(self, request: ChatRequest, written: str) -> TokenUsage:
        """For a call that was given up before its server said what it took."""
        from pydantic_ai.usage import RequestUsage

        from citewell.llm.usage import usage_of

        return usage_of(RequestUsage(), request, written, False, replace(self._endpoint, model=self.name))

    def warm(self) -> "ModelSession":
        with self._lock:
            if self._session is None:
                from citewell.llm.session import ModelSession

                self._session = ModelSession(self._endpoint, self._silence)
            return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _informed(self) -> "ModelSession":
        session = self.warm()
        if not session.is_informed:
            with suppress(CancelledError):
                self._loop.start(session.look()).result()
        return session

    async def _ask(self, exchange: PendingCall, attempts: int) -> ChatReply:
        try:
            async with asyncio.timeout(exchange.deadline - time.monotonic()):
                return await _persevere(self._session or await asyncio.to_thread(self.warm), exchange, attempts)
        except (TimeoutError, ChatFailure) as error:
            failure = error if isinstance(error, ChatFailure) else self._late()
        failure.usage = exchange.usage if exchange.spent else None
        raise failure

    def _late(self) -> ChatFailure:
        return ChatFailure(
            "timeout", "The chat model did not finish in time.", "Use a faster model, or raise CITEWELL_LLM_DEADLINE."
        )


async def _persevere(session: "ModelSession", exchange: PendingCall, attempts: int) -> ChatReply:
    for earlier in range(attempts - 1):
        try:
            return await session.reply(exchange)
        except ChatFailure as failure:
            # The jitter keeps askers who failed together from coming back together.
            wait = (failure.retry_after or 0) + _FIRST_WAIT * 2**earlier * random.uniform(0.25, 1)
            if not failure.transient or exchange.spoken or time.monotonic() + wait >= exchange.deadline:
                raise
        await asyncio.sleep(wait)
    return await session.reply(exchange)


def _relay(
    outcome: Future[ChatReply],
    pieces: queue.SimpleQueue[str | None],
    check: Callable[[], None],
    on_text: Callable[[str], None] | None,
) -> None:
    outcome.add_done_callback(lambda _: pieces.put(None))
    while True:
        try:
            piece = pieces.get(timeout=_CHECK_SECONDS)
        except queue.Empty:
            piece = ""
        check()
        if piece is None:
            return
        if piece and on_text:
            on_text(piece)


class ChatModels:
    """The server's chat models, and those that tenants have connected for themselves.

    Tiers that name the same model share it, and so share its breaker.
    """

    def __init__(self, settings: Settings) -> None:
        self._loop = BackgroundLoop()
        self._silence = settings.llm_timeout
        self._models: dict[Endpoint, ChatModel] = {}
        self._lock = threading.Lock()
        self.use(endpoints(settings), {})

    @property
    def can_write(self) -> bool:
        """Whether any tenant has a model that writes."""
        return bool(self.own) or self.writes_for(None)

    def writes_for(self, tenant: str | None) -> bool:
        return not self.tiers_of(tenant).keys().isdisjoint(("strong", "light"))

    def use(self, tiers: Mapping[Tier, Endpoint], own: Mapping[str, Endpoint]) -> None:
        """From the next call on. The models before stay open for the calls under way."""
        self.tiers = tiers
        self.own = own
        """By tenant, the model that writes in place of the server's."""

    def tiers_of(self, tenant: str | None) -> Mapping[Tier, Endpoint]:
        own = self.own.get(tenant or "")
        return {**self.tiers, "strong": own} if own else self.tiers

    def get(self, tier: Tier, tenant: str | None = None) -> ChatModel | None:
        at = self.tiers_of(tenant).get(tier)
        return self.at(at) if at else None

    def at(self, endpoint: Endpoint) -> ChatModel:
        """What has been learned of a model holds for as long as the process runs."""
        with self._lock:
            if endpoint not in self._models:
                self._models[endpoint] = ChatModel(endpoint, self._silence, self._loop)
            return self._models[endpoint]

    @contextmanager
    def trying(self, endpoint: Endpoint) -> Iterator[ChatModel]:
        """A model that is new, and has not been put to use by the end, is closed again."""
        is_new = endpoint not in self._models
        try:
            yield self.at(endpoint)
        finally:
            with self._lock:
                is_unused = is_new and endpoint not in (*self.tiers.values(), *self.own.values())
                if is_unused and (model := self._models.pop(endpoint, None)):
                    self._loop.start(model.close())

    def warm(self) -> None:
        """Imports the SDKs and starts to ask the servers, which the first question would otherwise wait for."""
        for tier, at in self.tiers.items():
            session = self.at(at).warm()
            # Ollama loads a model to say its window, and the one for pictures may never be needed.
            if tier != "vision":
                self._loop.start(session.look())

    def close(self) -> None:
        self._loop.close(self._close_models)

    async def _close_models(self) -> None:
        for model in list(self._models.values()):
            await model.close()
