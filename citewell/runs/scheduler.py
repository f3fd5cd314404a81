"""Periodic background jobs. Several processes may run the same one, so each has to be harmless to repeat."""

import threading
from collections.abc import Callable

from citewell.core.errors import DiskFull, Outage
from citewell.core.log import log

OFTEN, HOURLY = 10.0, 3_600.0


class Scheduler:
    def __init__(self) -> None:
        self.closed = threading.Event()
        self._threads: list[threading.Thread] = []

    def every(self, seconds: float, *jobs: Callable[[], object], at_once: bool = True) -> None:
        """On a thread of their own, so that slow jobs hold up no others."""
        self._threads.append(
            threading.Thread(target=self._run, args=[seconds, jobs, at_once], name="citewell-jobs", daemon=True)
        )
        self._threads[-1].start()

    def close(self) -> None:
        self.closed.set()
        for thread in self._threads:
            thread.join()

    def _run(self, seconds: float, jobs: tuple[Callable[[], object], ...], at_once: bool) -> None:
        while at_once or not self.closed.wait(seconds):
            at_once = False
            for job in jobs:
                try:
                    job()
                except (Outage, DiskFull) as error:
                    log.warning("A scheduled job was put off", cause=error.message)
                except Exception:
                    log.exception("A scheduled job failed")
