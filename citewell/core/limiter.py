"""Limits on how much work runs at once. Whoever waits is served in turns by tenant."""

import math
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from citewell.core import metrics, telemetry
from citewell.core.errors import Unavailable
from citewell.core.request_context import origin

FULL = "queue_full"
_CHECK_SECONDS = 0.2


@dataclass(frozen=True)
class QueueLimit:
    """How many may wait in a queue, and for how long."""

    name: str
    """As in its settings, `NAME_QUEUE` and `NAME_WAIT`."""
    of: str
    places: int
    seconds: float

    def require_room(self, tenant: str, held: Mapping[str, int], oldest: float = 0.0) -> None:
        """The tenants that hold places share them equally, so one cannot shut the others out by coming first."""
        share = max(1, self.places // len({tenant, *(each for each, count in held.items() if count)}))
        if held.get(tenant, 0) >= share:
            raise self._refusal(f"The queue for {self.of} is full.", "QUEUE")
        if oldest > self.seconds:
            raise self.too_slow()

    def too_slow(self) -> Unavailable:
        return self._refusal(f"The wait for {self.of} is over {self.seconds:g} seconds.", "WAIT")

    def _refusal(self, cause: str, setting: str) -> Unavailable:
        hint = f"Try again shortly. An operator can add capacity, or raise CITEWELL_{self.name.upper()}_{setting}."
        return Unavailable(cause, hint, FULL).after(min(self.seconds / 5, 10))


class ConcurrencyLimiter:
    """Lets a few threads work at once. The tenants that wait take turns.

    Without a `limit`, a thread waits for as long as it takes. That suits work which an earlier queue has admitted.
    """

    def __init__(self, at_once: int, limit: QueueLimit | None = None) -> None:
        self._limit = limit
        self._free = at_once
        self._lock = threading.Lock()
        self._waiting: dict[str, deque[threading.Event]] = {}
        self._places: Counter[str] = Counter()

    def require_room(self, tenant: str) -> None:
        with self._lock:
            if self._limit:
                self._limit.require_room(tenant, self._places)

    @contextmanager
    def place(self, tenant: str) -> Iterator[None]:
        """Holds a place in the queue for work that is going to need a turn. It never waits."""
        with self._lock:
            if self._limit:
                self._limit.require_room(tenant, self._places)
            self._places[tenant] += 1
        try:
            yield
        finally:
            with self._lock:
                self._places -= Counter([tenant])

    @contextmanager
    def turn(self, tenant: str, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Raises Unavailable after the limit's longest wait. `check` may raise to end the wait sooner."""
        with outside_python(), ExitStack() as held:
            if limit := self._limit:
                with telemetry.span(f"queue {limit.name}"), metrics.QUEUE_WAIT.labels(limit.name).time():
                    held.enter_context(self._held(tenant, check))
            else:
                held.enter_context(self._held(tenant, check))
            yield

    @contextmanager
    def _held(self, tenant: str, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        waiter = threading.Event()
        with self._lock:
            self._waiting.setdefault(tenant, deque()).append(waiter)
            self._call()
        try:
            deadline = time.monotonic() + (self._limit.seconds if self._limit else math.inf)
            while not waiter.wait(min(_CHECK_SECONDS, deadline - time.monotonic())):
                check()
                if self._limit and time.monotonic() >= deadline:
                    raise self._limit.too_slow()
            yield
        finally:
            with self._lock:
                if waiter.is_set():
                    self._free += 1
                    self._call()
                else:
                    self._waiting[tenant].remove(waiter)
                    self._waiting = {name: line for name, line in self._waiting.items() if line}

    @contextmanager
    def _lent(self) -> Iterator[None]:
        """Lends this thread's turn. It goes on at once afterwards, and the next turn that ends pays that back."""
        with self._lock:
            self._free += 1
            self._call()
        try:
            yield
        finally:
            with self._lock:
                self._free -= 1

    def _call(self) -> None:
        if self._free > 0 and self._waiting:
            tenant = next(iter(self._waiting))
            line = self._waiting.pop(tenant)
            self._free -= 1
            line.popleft().set()
            if line:
                self._waiting[tenant] = line


# On two cores, a second turn about doubles the time that a refusal takes under overload.
_PYTHON = ConcurrencyLimiter(max(1, (os.cpu_count() or 1) // 2))


_THREAD = threading.local()


@contextmanager
def python_turn() -> Iterator[None]:
    """A turn at work that holds the GIL. Many such threads would starve the one that refuses requests.

    A thread that has a turn already goes straight on.
    """
    if getattr(_THREAD, "has_turn", False):
        yield
        return
    with _PYTHON._held(origin().tenant), _having_turn(True):
        yield


@contextmanager
def outside_python() -> Iterator[None]:
    """Lends this thread's `python_turn`, if it has one, while it waits on a model, a server or another limiter.

    It does not queue again afterwards, since it may hold a lock that the borrower is waiting for.
    """
    if not getattr(_THREAD, "has_turn", False):
        yield
        return
    with _PYTHON._lent(), _having_turn(False):
        yield


@contextmanager
def _having_turn(has_turn: bool) -> Iterator[None]:
    _THREAD.has_turn = has_turn
    try:
        yield
    finally:
        _THREAD.has_turn = not has_turn
