"""Dispatch to workers, through Procrastinate."""

from contextlib import suppress

from citewell.core.errors import Outage
from citewell.runs.dispatch import Dispatcher
from citewell.runs.engine import Engine
from citewell.store.jobs import Jobs
from citewell.store.queries.runs import RunRow


class ToWorkers(Dispatcher):
    def __init__(self, engine: Engine, jobs: Jobs) -> None:
        super().__init__(engine)
        self._jobs = jobs

    def submit(self, run: RunRow) -> None:
        # The run is stored, and so a sweep finds it.
        with suppress(Outage):
            self._jobs.defer(run, self._engine.workflows[run.kind].queue)

    def sweep(self) -> None:
        """Gives a job to each run whose holder has died or stalled, or whose dispatch was lost."""
        for run_id in self._jobs.untended():
            if run := self._engine.row(run_id):
                self.submit(run)
