"""Threads that advance runs in the background. Dispatch only names a run, so naming one twice is harmless."""

import heapq
import itertools
import threading
import time
from dataclasses import dataclass, field

from citewell.core.log import log
from citewell.core.runs import ACTIVE
from citewell.runs.engine import Engine
from citewell.store.runs import RunRow

_PAUSE_AFTER_ERROR = 2.0
_TURN_SECONDS = 1.0
"""Long enough for a small file to finish in one turn, so that a thousand of them do not all finish last."""


@dataclass
class _Lane:
    """The runs of one kind, as (seconds spent so far, arrival, id)."""

    waiting: list[tuple[float, int, str]] = field(default_factory=list)
    threads: list[threading.Thread] = field(default_factory=list)


class Dispatcher:
    """The run that has had the least time goes next, so a large file does not hold up the small ones behind it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lanes: dict[str, _Lane] = {}
        self._known: dict[str, bool] = {}
        """Each run that is waiting or in a step, and whether it was named again meanwhile."""
        self._arrivals = itertools.count()
        self._changed = threading.Condition()
        self._closed = threading.Event()

    def submit(self, run_id: str, kind: str) -> None:
        with self._changed:
            if self._closed.is_set():
                return
            if run_id in self._known:
                self._known[run_id] = True
                return
            self._known[run_id] = False
            lane = self._lanes.setdefault(kind, _Lane())
            heapq.heappush(lane.waiting, (0.0, next(self._arrivals), run_id))
            if len(lane.threads) < self._engine.workflows[kind].threads:
                lane.threads.append(
                    threading.Thread(target=self._work, args=[lane], name=f"citewell-{kind}", daemon=True)
                )
                lane.threads[-1].start()
            self._changed.notify_all()

    def pass_turn(self, ended: RunRow) -> None:
        """Starts whichever run was waiting behind this one in its conversation."""
        if following := self._engine.whose_turn(ended):
            self.submit(following.id, following.kind)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        self._engine.close()
        for lane in self._lanes.values():
            for thread in lane.threads:
                thread.join()

    def _work(self, lane: _Lane) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: lane.waiting or self._closed.is_set())
                if self._closed.is_set():
                    return
                spent, arrival, run_id = heapq.heappop(lane.waiting)
                self._known[run_id] = False
            started = time.monotonic()
            while (more := self._step(run_id)) and time.monotonic() - started < _TURN_SECONDS:
                pass
            with self._changed:
                if more or self._known[run_id]:
                    heapq.heappush(lane.waiting, (spent + time.monotonic() - started, arrival, run_id))
                else:
                    del self._known[run_id]

    def _step(self, run_id: str) -> bool:
        """Whether the run has another step to take."""
        try:
            run = self._engine.advance(run_id)
            if run and run.status not in ACTIVE:
                self.pass_turn(run)
        except Exception:
            # Even the failure could not be stored, as on a full disk. The run stands, so it is tried again.
            log.exception("A run could not be advanced", run_id=run_id)
            self._closed.wait(_PAUSE_AFTER_ERROR)
            return True
        return run is not None and run.status in ACTIVE
