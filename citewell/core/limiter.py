"""Bounded waits that are fair between tenants."""

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from citewell.core import metrics, telemetry
from citewell.core.errors import Unavailable

FULL = "queue_full"
_CHECK_SECONDS = 0.2


@dataclass(frozen=True)
class QueueLimit:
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
    """Lets a few threads work at once. The tenants that wait take turns."""

    def __init__(self, bound: QueueLimit, at_once: int) -> None:
        self.bound = bound
        self._free = at_once
        self._lock = threading.Lock()
        self._waiting: dict[str, deque[threading.Event]] = {}
        self._places: Counter[str] = Counter()

    def require_room(self, tenant: str) -> None:
        with self._lock:
            self.bound.require_room(tenant, self._places)

    @contextmanager
    def place(self, tenant: str) -> Iterator[None]:
        """Holds a place for work that is going to need a turn. It never waits."""
        with self._lock:
            self.bound.require_room(tenant, self._places)
            self._places[tenant] += 1
        try:
            yield
        finally:
            with self._lock:
                self._places -= Counter([tenant])

    @contextmanager
    def turn(self, tenant: str, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Raises Unavailable after the longest wait. `check` may raise to end it sooner."""
        waiter = threading.Event()
        with self._lock:
            self._waiting.setdefault(tenant, deque()).append(waiter)
            self._call()
        try:
            with telemetry.span(f"queue {self.bound.name}"), metrics.QUEUE_WAIT.labels(self.bound.name).time():
                deadline = time.monotonic() + self.bound.seconds
                while not waiter.wait(min(_CHECK_SECONDS, deadline - time.monotonic())):
                    check()
                    if time.monotonic() >= deadline:
                        raise self.bound.too_slow()
            yield
        finally:
            with self._lock:
                if waiter.is_set():
                    self._free += 1
                    self._call()
                else:
                    self._waiting[tenant].remove(waiter)
                    self._waiting = {name: line for name, line in self._waiting.items() if line}

    def _call(self) -> None:
        if self._free and self._waiting:
            tenant = next(iter(self._waiting))
            line = self._waiting.pop(tenant)
            self._free -= 1
            line.popleft().set()
            if line:
                self._waiting[tenant] = line


class Few:
    """Lets only a few threads into work that holds the GIL. Many would starve the one that refuses requests."""

    def __init__(self, longest_wait: float, places: int | None = None) -> None:
        """After the `longest_wait`, a thread goes in anyway: those inside may be stuck on a server."""
        self._seconds = longest_wait
        self._places = threading.Semaphore(places or max(3, (os.cpu_count() or 1) // 2))
        self._thread = threading.local()

    @contextmanager
    def inside(self) -> Iterator[None]:
        self._enter()
        try:
            yield
        finally:
            self._leave()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For a thread that is inside, and has to wait on a server."""
        self._leave()
        yield
        self._enter()

    def _enter(self) -> None:
        self._thread.has_place = self._places.acquire(timeout=self._seconds)

    def _leave(self) -> None:
        if self._thread.has_place:
            self._thread.has_place = False
            self._places.release()
