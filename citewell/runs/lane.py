"""A few threads that many runs share by taking turns, in a single server and in a worker alike."""

import heapq
import itertools
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from citewell.runs.step import Workflow
from citewell.store.queries.runs import RunRow

_TURN_SECONDS = 1.0
"""Long enough for a small file to finish in one turn, so that a thousand of them do not all finish last."""
_STUCK_SECONDS = 3.0
"""A turn ends only between steps. One that has lasted this long is in a step such as parsing a huge file."""
_SHORT_SECONDS = 10.0
"""A run that has had this much time is no longer taken to be short."""


@dataclass(order=True)
class _Entry:
    seconds_spent: float
    arrival: int
    id: str
    tenant: str
    turn_seconds: float
    is_short: bool
    arrived_at: float = field(default_factory=time.monotonic)
    is_named_again: bool = False


class Lane:
    """Tenants take turns. Of each, the run that has had the least time goes next, so a large file holds up no other.

    While every thread is stuck in a long step, one more thread advances the short runs.
    """

    def __init__(
        self, name: str, threads: int, step: Callable[[str], bool], on_end: Callable[[], None] = lambda: None
    ) -> None:
        """`step` says whether the run has another to take. `on_end` is called when a run has left the lane."""
        self.threads = threads
        self._name = name
        self._step = step
        self._on_end = on_end
        self._entries: dict[str, _Entry] = {}
        self._waiting: dict[str, list[_Entry]] = {}
        """A heap for each tenant, in the order of their turns."""
        self._turn_starts: dict[str, float] = {}
        self._started: list[threading.Thread] = []
        self._has_had_short = False
        self._arrivals = itertools.count()
        self._changed = threading.Condition()
        self._closed = False

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, run: RunRow, workflow: Workflow) -> None:
        turn_seconds, is_short = _TURN_SECONDS if workflow.takes_turns else math.inf, workflow.is_short(run)
        with self._changed:
            if self._closed:
                return
            if run.id in self._entries:
                self._entries[run.id].is_named_again = True
                return
            self._entries[run.id] = entry = _Entry(0, next(self._arrivals), run.id, run.tenant, turn_seconds, is_short)
            self._queue(entry)
            self._has_had_short |= is_short
            if len(self._started) < self.threads + self._has_had_short:
                choose = self._next if len(self._started) < self.threads else self._next_if_stuck
                thread = threading.Thread(target=self._work, args=[choose], name=f"citewell-{self._name}", daemon=True)
                self._started.append(thread)
                thread.start()

    def newcomers(self) -> int:
        """How many of its runs have been here for less than their turn."""
        with self._changed:
            return sum(time.monotonic() - entry.arrived_at < entry.turn_seconds for entry in self._entries.values())

    def drain(self, seconds: float = 0) -> None:
        """Gives its runs that long to end, and then begins no more turns."""
        with self._changed:
            self._changed.wait_for(lambda: not self._entries, seconds)
            self._closed = True
            self._changed.notify_all()

    def join(self) -> None:
        for thread in self._started:
            thread.join()

    def _work(self, choose: Callable[[], _Entry | None]) -> None:
        while True:
            with self._changed:
                while self._closed or (entry := choose()) is None:
                    if self._closed:
                        return
                    self._changed.wait(_STUCK_SECONDS / 6 if self._waiting else None)
                entry.is_named_again = False
            started = time.monotonic()
            while (more := self._step(entry.id)) and time.monotonic() - started < entry.turn_seconds:
                pass
            with self._changed:
                self._turn_starts.pop(entry.id, None)
                entry.seconds_spent += time.monotonic() - started
                if more or entry.is_named_again:
                    self._queue(entry)
                else:
                    del self._entries[entry.id]
                    self._changed.notify_all()
                    self._on_end()

    def _queue(self, entry: _Entry) -> None:
        heapq.heappush(self._waiting.setdefault(entry.tenant, []), entry)
        self._changed.notify_all()

    def _next(self) -> _Entry | None:
        if not self._waiting:
            return None
        entry = self._take(next(iter(self._waiting.values()))[0])
        self._turn_starts[entry.id] = time.monotonic()
        return entry

    def _next_if_stuck(self) -> _Entry | None:
        """Only a short run gets the extra thread, so that no more huge files are in memory at once."""
        if sum(time.monotonic() - start > _STUCK_SECONDS for start in self._turn_starts.values()) < self.threads:
            return None
        for entries in self._waiting.values():
            if short := [entry for entry in entries if entry.is_short and entry.seconds_spent < _SHORT_SECONDS]:
                return self._take(min(short))
        return None

    def _take(self, entry: _Entry) -> _Entry:
        """Its tenant goes to the back."""
        others = self._waiting.pop(entry.tenant)
        if others[0] is entry:
            heapq.heappop(others)
        else:
            others = sorted(other for other in others if other is not entry)
        if others:
            self._waiting[entry.tenant] = others
        return entry
