"""Tells those who wait on a run that it has moved. They then read the catalog; a wake-up carries nothing."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
        with self._lock:
            for wake in self._listeners.get(run_id, ()):
                wake()
