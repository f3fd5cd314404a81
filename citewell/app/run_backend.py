"""Builds what advances runs: threads in this process, or workers that share its catalog."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from citewell.access.accounts import Accounts
from citewell.app.stores import Stores
from citewell.core.errors import InvalidInput
from citewell.core.settings import Settings
from citewell.runs.dispatch import Dispatcher, ThreadDispatcher
from citewell.runs.engine import Leases, RunEngine
from citewell.runs.wakeups import SharedWakeups, Wakeups

if TYPE_CHECKING:
    from citewell.runs.worker import Worker
    from citewell.store.jobs import Jobs


class RunBackend:
    def __init__(self, settings: Settings, stores: Stores, accounts: Accounts, opened: ExitStack, serves: bool) -> None:
        """A process that `serves` leaves its runs to workers, if there can be any. A program advances its own."""
        self._settings = settings
        self._shared = shared = stores.shared
        wakeups = opened.enter_context(closing(SharedWakeups(shared, stores.redis))) if shared else Wakeups()
        leases = opened.enter_context(closing(Leases(shared, settings.lease_seconds))) if shared else None
        self.engine = RunEngine(stores.catalog, accounts, wakeups, leases)
        self.jobs: Jobs | None = None
        self.dispatcher: Dispatcher = ThreadDispatcher(self.engine)
        if shared and serves:
            from citewell.runs.worker import WorkerDispatcher
            from citewell.store import jobs

            self.jobs = jobs.Jobs(shared)
            self.dispatcher = WorkerDispatcher(self.engine, self.jobs)

    def worker(self) -> "Worker":
        from citewell.runs.worker import Worker, WorkerDispatcher

        if not (self._shared and isinstance(self.dispatcher, WorkerDispatcher)):
            raise no_workers()
        return Worker(self.engine, self.dispatcher, self._shared.conninfo, self._settings.lease_seconds)


def no_workers() -> InvalidInput:
    return InvalidInput(
        "A worker needs PostgreSQL.",
        "Set CITEWELL_DATABASE_URL. Without it, `citewell serve` does all the work itself.",
        "bad_setting",
    )
