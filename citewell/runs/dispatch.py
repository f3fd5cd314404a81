"""Advancing runs in the background: the interface, and its implementation on this process's threads."""

import heapq
import itertools
import math
import threading
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from citewell.core.errors import DiskFull, Outage
from citewell.core.log import log
from citewell.core.runs import ACTIVE
from citewell.runs.engine import RunEngine
from citewell.store.queries.runs import RunRow

_PAUSE_AFTER_ERROR = 2.0

_TURN_SECONDS = 1.0
"""Long enough for a small file to finish in one turn, so that a thousand of them do not all finish last."""

_Place = tuple[float, int, str]
"""A run's seconds spent so far, its arrival and its id."""


class Dispatcher(ABC):
    """Has runs advanced in the background. It is given only a run's identity, so submitting one twice is harmless."""

    def __init__(self, engine: RunEngine) -> None:
        self._engine = engine
        self._closed = threading.Event()

    @abstractmethod
    def submit(self, run: RunRow) -> None: ...

    def pass_turn(self, ended: RunRow) -> None:
        """Starts whichever run was waiting behind this one in its conversation."""
        if following := self._engine.whose_turn(ended):
            self.submit(following)

    def close(self) -> None:
        self._closed.set()
        self._engine.close()

    def step(self, run_id: str) -> bool:
        """Takes one, and says whether there is another to take."""
        try:
            run = None if self._closed.is_set() else self._engine.advance(run_id)
            if run and run.status not in ACTIVE:
                self.pass_turn(run)
        except Exception as error:
            # A service is down, or even the failure could not be stored. The run stands, so it is tried again.
            said = {"cause": error.message} if isinstance(error, Outage | DiskFull) else {"exc_info": error}
            log.error("A run could not be advanced", run_id=run_id, **said)
            self._closed.wait(_PAUSE_AFTER_ERROR)
            return True
        return run is not None and run.status in ACTIVE


@dataclass
class _Lane:
    """The runs of one kind, by tenant, in the order of the tenants' turns."""

    turn_seconds: float
    waiting: dict[str, list[_Place]] = field(default_factory=dict)
    threads: list[threading.Thread] = field(default_factory=list)

    def add(self, tenant: str, place: _Place) -> None:
        heapq.heappush(self.waiting.setdefault(tenant, []), place)

    def next(self) -> tuple[str, _Place]:
        tenant = next(iter(self.waiting))
        place = heapq.heappop(others := self.waiting.pop(tenant))
        if others:
            self.waiting[tenant] = others
        return tenant, place


class ThreadDispatcher(Dispatcher):
    """Tenants take turns. Of each, the run that has had the least time goes next, so a large file holds up no other."""

    def __init__(self, engine: RunEngine) -> None:
        super().__init__(engine)
        self._lanes: dict[str, _Lane] = {}
        self._known: dict[str, bool] = {}
        """Each run that is waiting or in a step, and whether it was named again meanwhile."""
        self._arrivals = itertools.count()
        self._changed = threading.Condition()

    def submit(self, run: RunRow) -> None:
        with self._changed:
            if self._closed.is_set():
                return
            if run.id in self._known:
                self._known[run.id] = True
                return
            self._known[run.id] = False
            workflow = self._engine.workflows[run.kind]
            lane = self._lanes.setdefault(run.kind, _Lane(_TURN_SECONDS if workflow.takes_turns else math.inf))
            lane.add(run.tenant, (0.0, next(self._arrivals), run.id))
            if len(lane.threads) < workflow.threads:
                lane.threads.append(
                    threading.Thread(target=self._work, args=[lane], name=f"citewell-{run.kind}", daemon=True)
                )
                lane.threads[-1].start()
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        super().close()
        for lane in self._lanes.values():
            for thread in lane.threads:
                thread.join()

    def _work(self, lane: _Lane) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: lane.waiting or self._closed.is_set())
                if self._closed.is_set():
                    return
                tenant, (spent, arrival, run_id) = lane.next()
                self._known[run_id] = False
            started = time.monotonic()
            while (more := self.step(run_id)) and time.monotonic() - started < lane.turn_seconds:
                pass
            with self._changed:
                if more or self._known[run_id]:
                    lane.add(tenant, (spent + time.monotonic() - started, arrival, run_id))
                else:
                    del self._known[run_id]
