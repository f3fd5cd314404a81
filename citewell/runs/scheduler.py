"""What falls due by the clock. Several processes may do the same chore, so each is harmless to repeat."""

import threading
from collections.abc import Callable

from citewell.core.errors import DiskFull, Outage
from citewell.core.log import log

OFTEN, HOURLY = 10.0, 3_600.0


class Scheduler:
    def __init__(self) -> None:
        self.closed = threading.Event()
        self._threads: list[threading.Thread] = []

    def every(self, seconds: float, *chores: Callable[[], object], at_once: bool = True) -> None:
        """On a thread of their own, so that slow chores hold up no others."""
        self._threads.append(
            threading.Thread(target=self._run, args=[seconds, chores, at_once], name="citewell-chores", daemon=True)
        )
        self._threads[-1].start()

    def close(self) -> None:
        self.closed.set()
        for thread in self._threads:
            thread.join()

    def _run(self, seconds: float, chores: tuple[Callable[[], object], ...], at_once: bool) -> None:
        while at_once or not self.closed.wait(seconds):
            at_once = False
            for chore in chores:
                try:
                    chore()
                except (Outage, DiskFull) as error:
                    log.warning("A chore was put off", cause=error.message)
                except Exception:
                    log.exception("A chore failed")
