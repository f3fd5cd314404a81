"""Advancing runs in the background: the interface, and its implementation on this process's threads."""

import threading
from abc import ABC, abstractmethod

from citewell.core.errors import DiskFull, Outage
from citewell.core.log import log
from citewell.core.runs import ACTIVE
from citewell.runs.engine import RunEngine
from citewell.runs.lane import Lane
from citewell.store.queries.runs import RunRow

_PAUSE_AFTER_ERROR = 2.0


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


class ThreadDispatcher(Dispatcher):
    """Each kind of run has a lane of its own."""

    def __init__(self, engine: RunEngine) -> None:
        super().__init__(engine)
        self._lanes: dict[str, Lane] = {}
        self._lock = threading.Lock()

    def submit(self, run: RunRow) -> None:
        workflow = self._engine.workflows[run.kind]
        with self._lock:
            if self._closed.is_set():
                return
            lane = self._lanes.setdefault(run.kind, Lane(run.kind, workflow.threads, self.step))
        lane.add(run, workflow)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        for lane in self._lanes.values():
            lane.drain()
        super().close()
        for lane in self._lanes.values():
            lane.join()
