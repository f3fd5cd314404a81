"""What falls due by the clock: approvals and reports that expire, and old events."""

import threading
from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import count

from citewell.core.log import log
from citewell.store.catalog import Catalog
from citewell.store.rows import now

_SECONDS = 10.0
_ROUNDS_AN_HOUR = 360

Chore = Callable[[], None]


class Chores:
    def __init__(self, catalog: Catalog, event_days: float, often: Sequence[Chore], hourly: Sequence[Chore]) -> None:
        self._catalog = catalog
        self._kept = timedelta(days=event_days)
        self._often = often
        self._hourly = [*hourly, self._forget_events]
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="citewell-chores", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        for turn in count():
            for chore in (*self._often, *(() if turn % _ROUNDS_AN_HOUR else self._hourly)):
                try:
                    chore()
                except Exception:
                    log.exception("A chore failed")
            if self._closed.wait(_SECONDS):
                return

    def _forget_events(self) -> None:
        with self._catalog.write() as tx:
            tx.runs.forget_events(now() - self._kept)
