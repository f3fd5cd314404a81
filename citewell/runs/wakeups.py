"""Tells those who wait on a run that it has moved. They then read the catalog; a wake-up carries nothing."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from citewell.core.errors import Outage
from citewell.core.log import log
from citewell.store.catalog import Catalog

if TYPE_CHECKING:
    from citewell.store.redis import Redis

EVERY_RUN = "*"
_ALONE_SECONDS, _WITH_REDIS_SECONDS = 0.1, 2.0


class Wakeups:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: defaultdict[str, list[Callable[[], object]]] = defaultdict(list)

    @contextmanager
    def listening(self, run_id: str, wake: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._listeners[run_id].append(wake)
        try:
            yield
        finally:
            with self._lock:
                self._listeners[run_id].remove(wake)
                if not self._listeners[run_id]:
                    del self._listeners[run_id]

    def notify(self, run_id: str) -> None:
        self.notify_here(run_id)

    def notify_here(self, run_id: str) -> None:
        with self._lock:
            for listeners in self._listeners.values() if run_id == EVERY_RUN else [self._listeners.get(run_id, [])]:
                for wake in listeners:
                    wake()


class SharedWakeups(Wakeups):
    """Between processes. Redis may lose a message or be absent, so one query also watches all the awaited runs."""

    def __init__(self, catalog: Catalog, shared: "Redis | None") -> None:
        super().__init__()
        self._catalog = catalog
        self._shared = shared
        if shared:
            shared.on_message = self.notify_here
        self._seen: dict[str, tuple[int, int] | None] = {}
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="citewell-wakeups", daemon=True)
        self._watcher.start()

    def notify(self, run_id: str) -> None:
        self.notify_here(run_id)
        if self._shared:
            self._shared.publish(run_id)

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()

    def _watch(self) -> None:
        while not self._closed.wait(_WITH_REDIS_SECONDS if self._shared and self._shared.is_up else _ALONE_SECONDS):
            try:
                with suppress(Outage):
                    self._look()
            except Exception:
                log.exception("Runs could not be watched")

    def _look(self) -> None:
        with self._lock:
            awaited = list(self._listeners)
        marks = {}
        if awaited:
            with self._catalog.read() as tx:
                marks = tx.runs.marks(awaited)
        before, self._seen = self._seen, {run_id: marks.get(run_id) for run_id in awaited}
        for run_id, mark in self._seen.items():
            if run_id not in before or before[run_id] != mark:
                self.notify_here(run_id)
