"""Waiting on a run without holding a thread."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from starlette.concurrency import run_in_threadpool

from citewell.core.errors import CitewellError, TimedOut
from citewell.core.principal import Principal
from citewell.core.runs import ENDED, Event, Run
from citewell.parts import Parts

_HEARTBEAT_SECONDS = 15.0


@contextmanager
def _moves(app: Parts, run_id: str) -> Iterator[Callable[[float], Awaitable[bool]]]:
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

    with app.runs.wakeups.listening(run_id, wake):
        yield wait


async def ended(app: Parts, caller: Principal, run_id: str, timeout: float) -> Run:
    deadline = asyncio.get_running_loop().time() + timeout
    with _moves(app, run_id) as wait:
        while (
            run := await run_in_threadpool(lambda: app.runs.get(app.accounts.current(caller), run_id))
        ).status not in ENDED:
            if not await wait(deadline - asyncio.get_running_loop().time()):
                raise TimedOut(
                    f"The answer took more than {timeout:g} seconds.",
                    f"It is still being made: fetch it from /v1/runs/{run_id}.",
                    run_id=run_id,
                )
    return run


async def server_sent_events(app: Parts, caller: Principal, run_id: str, after: int) -> AsyncIterator[str]:
    """The run's events after an id, until `end`. The stream also stops if the caller loses sight of the run."""

    def read(after: int) -> tuple[list[Event], bool]:
        return app.runs.events(app.accounts.current(caller), run_id, after)

    with _moves(app, run_id) as wait, suppress(CitewellError):
        while True:
            events, finished = await run_in_threadpool(read, after)
            for event in events:
                yield f"id: {event.id}\nevent: {event.type}\ndata: {json.dumps(event.data)}\n\n"
                after = event.id
            if finished:
                return
            if not events and not await wait(_HEARTBEAT_SECONDS):
                yield ": waiting\n\n"
