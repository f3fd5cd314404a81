"""Running a tool on a thread of its own, so that a time-out or a cancellation need not wait for it."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import replace
from typing import Any, Generic, TypeVar

from citewell.core import telemetry
from citewell.core.errors import CitewellError, Outage
from citewell.core.log import log
from citewell.core.tools import Tool, ToolCall, TransientError

T = TypeVar("T")

_FIRST_WAIT = 0.5


class Abandoned(Exception):
    """The call ran out of time, or nobody waits for it any more."""


class Running(Generic[T]):
    def __init__(self, work: Callable[[Any], T], call: ToolCall, seconds: float) -> None:
        self._outer = call.check
        self._deadline = time.monotonic() + seconds
        self._future: Future[T] = Future()
        threading.Thread(
            target=copy_context().run,
            args=[self._run, work, replace(call, check=self._check)],
            name="citewell-tool",
            daemon=True,
        ).start()

    def result(self) -> T:
        while not wait([self._future], timeout=0.05).done:
            self._check()
        return self._future.result()

    def _check(self) -> None:
        self._outer()
        if time.monotonic() > self._deadline:
            raise Abandoned

    def _run(self, work: Callable[[Any], T], call: ToolCall) -> None:
        try:
            self._future.set_result(work(call))
        except BaseException as error:
            self._future.set_exception(error)


def started(tool: Tool, arguments: Any, call: ToolCall, seconds: float) -> Running[object]:
    """The tool at work. It is tried again only after an error that says that this is safe."""

    def persevere(bounded: ToolCall) -> object:
        for earlier in range(tool.retries):
            try:
                return tool.run(arguments, bounded)
            except TransientError:
                pause(_FIRST_WAIT * 2**earlier * random.uniform(0.5, 1), bounded.check)
        return tool.run(arguments, bounded)

    def watched(bounded: ToolCall) -> object:
        with telemetry.span(f"tool {tool.name}"):
            return persevere(bounded)

    return Running(watched, call, seconds)


def pause(seconds: float, check: Callable[[], None]) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        check()
        time.sleep(min(left, 0.05))


def as_mistake(tool: str, error: Exception) -> CitewellError:
    """An error as the model may see it. An unexpected one could hold a secret, and goes to the log by its kind."""
    if isinstance(error, Outage):
        raise error
    if isinstance(error, CitewellError):
        return error
    if isinstance(error, Abandoned):
        return CitewellError("The tool took too long.", "Ask it for less, or answer without it.", "tool_timeout")
    log.error("A tool failed", tool=tool, error=type(error).__name__)
    return CitewellError("The tool failed.", "Answer without it.", "tool_failed")
