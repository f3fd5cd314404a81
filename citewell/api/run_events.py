"""Waiting on a run without holding a thread."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from citewell.app.services import QuestionServices
from citewell.core.errors import CitewellError, Outage, TimedOut
from citewell.core.principal import Principal
from citewell.core.records import load
from citewell.core.results import Answer
from citewell.core.runs import ENDED, Event, Run, result_of

HEARTBEAT = ": waiting\n\n"
_HEARTBEAT_SECONDS = 15.0
_PAUSE_IN_OUTAGE = 1.0


@contextmanager
def _moves(questions: QuestionServices, run_id: str) -> Iterator[Callable[[float], Awaitable[bool]]]:
    """A function that waits up to some seconds for the run to move, and says whether it did."""
    loop, moved = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(moved.set)

    async def wait(seconds: float) -> bool:
        try:
            await asyncio.wait_for(moved.wait(), seconds)
        except TimeoutError:
            return False
        moved.clear()
        return True

    with questions.runs.wakeups.listening(run_id, wake):
        yield wait


async def answer_of(questions: QuestionServices, caller: Principal, run_id: str) -> Answer:
    wait = questions.answer_wait()
    return load(Answer, result_of(await _ended(questions, caller, run_id, wait)))


async def _ended(questions: QuestionServices, caller: Principal, run_id: str, timeout: float) -> Run:
    deadline = asyncio.get_running_loop().time() + timeout
    with _moves(questions, run_id) as wait:
        while True:
            patience = timeout
            try:
                run = await run_in_threadpool(lambda: questions.runs.get(questions.accounts.current(caller), run_id))
                if run.status in ENDED:
                    return run
            except Outage:
                patience = _PAUSE_IN_OUTAGE
            left = deadline - asyncio.get_running_loop().time()
            if not await wait(min(left, patience)) and left <= patience:
                raise TimedOut(
                    f"The answer took more than {timeout:g} seconds.",
                    f"It is still being made: fetch it from /v1/runs/{run_id}.",
                    run_id=run_id,
                )


async def events(
    questions: QuestionServices, caller: Principal, run_id: str, after: int
) -> AsyncGenerator[Event | None]:
    """The run's events after an id, until `end` or until the caller loses sight of the run.

    None is a heartbeat. It comes after a while, and after a wake-up that brought nothing.
    """

    def read(after: int) -> tuple[list[Event], bool]:
        return questions.runs.events(questions.accounts.current(caller), run_id, after)

    with _moves(questions, run_id) as wait, suppress(CitewellError):
        is_idle = False
        while True:
            found, finished = await run_in_threadpool(read, after)
            for event in found:
                yield event
                after = event.id
            if finished:
                return
            if is_idle and not found:
                yield None
            if is_idle := not found:
                await wait(_HEARTBEAT_SECONDS)


async def server_sent(found: AsyncIterator[Event | None]) -> AsyncIterator[str]:
    async for event in found:
        yield f"id: {event.id}\nevent: {event.type}\ndata: {json.dumps(event.data)}\n\n" if event else HEARTBEAT


def event_stream(frames: AsyncIterator[str]) -> StreamingResponse:
    return StreamingResponse(frames, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
