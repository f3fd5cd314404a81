"""Dispatch to worker processes, through the job queue Procrastinate."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import procrastinate
from procrastinate.jobs import Status
from psycopg_pool import AsyncConnectionPool

from citewell.core.errors import Outage
from citewell.core.log import log
from citewell.runs.dispatch import Dispatcher
from citewell.runs.engine import RunEngine
from citewell.runs.lane import Lane
from citewell.store.jobs import TASK, Jobs
from citewell.store.queries.runs import RunRow

_PAUSE_SECONDS = 1.0
_LOOK_SECONDS = 0.5
"""How often a worker with no free place looks for a job that is waiting."""
_RUNS_A_THREAD = 8
"""A run stays with the worker that has its scratch files, so a backlog beyond this is left for any worker to take."""
_POOL: dict[str, Any] = {
    "open": False,
    "min_size": 1,
    "max_size": 3,
    "timeout": 5,
    "reconnect_timeout": 5,
    "check": AsyncConnectionPool.check_connection,
}


class WorkerDispatcher(Dispatcher):
    """Queues a job for each run, which any worker process may take."""

    def __init__(self, engine: RunEngine, jobs: Jobs) -> None:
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

    def has_waiting(self, queue: str) -> bool:
        with suppress(Outage):
            return self._jobs.has_waiting(queue)
        return False


class Worker:
    """Takes jobs from the queue, and advances each one's run until it ends or waits.

    A queue has a place for each thread. A long run gives its place up to a job that no other worker is free to take,
    and goes on here by taking turns.

    The steps run on threads that outlast a job's task, so losing PostgreSQL for a moment interrupts none of them.
    """

    def __init__(self, engine: RunEngine, dispatcher: WorkerDispatcher, conninfo: str, lease_seconds: float) -> None:
        self._dispatcher = dispatcher
        self._conninfo = conninfo
        self._lease_seconds = lease_seconds
        self._engine = engine
        threads: Counter[str] = Counter()
        for workflow in engine.workflows.values():
            threads[workflow.queue] += workflow.threads
        self._lanes = {name: Lane(name, count, dispatcher.step, self._wake) for name, count in threads.items()}
        self._places_taken: Counter[str] = Counter()
        self._run_ended = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name="citewell-jobs", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def drain(self, seconds: float) -> None:
        """Takes no more jobs, and gives the runs under way that long to end."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        deadline = time.monotonic() + seconds
        for lane in self._lanes.values():
            lane.drain(deadline - time.monotonic())

    def _run_loop(self) -> None:
        # psycopg cannot use the loop that Windows has by default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            self._loop = runner.get_loop()
            runner.run(self._serve())

    async def _serve(self) -> None:
        app = procrastinate.App(connector=procrastinate.PsycopgConnector())
        app.task(name=TASK, pass_context=True)(self._advance)
        loops = [partial(self._take_jobs, app, name) for name in self._lanes]
        async with AsyncConnectionPool(self._conninfo, **_POOL) as pool, app.open_async(pool):
            tasks = [asyncio.create_task(_again_and_again(each)) for each in (*loops, partial(self._sweep, app))]
            await asyncio.to_thread(self._stopping.wait)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _take_jobs(self, app: procrastinate.App, queue: str) -> None:
        await app.run_worker_async(
            queues=[queue],
            concurrency=self._lanes[queue].threads,
            install_signal_handlers=False,
            delete_jobs="always",
            shutdown_graceful_timeout=0,
            fetch_job_polling_interval=_PAUSE_SECONDS,
            update_heartbeat_interval=self._lease_seconds / 5,
            stalled_worker_timeout=self._lease_seconds * 4,
        )

    async def _advance(self, context: procrastinate.JobContext, run_id: str, tenant: str) -> None:
        queue = context.job.queue
        # A sweep gives the run another job.
        with suppress(Outage):
            await asyncio.to_thread(self._admit, queue, run_id)
        self._places_taken[queue] += 1
        try:
            await self._hold_place(queue)
        finally:
            self._places_taken[queue] -= 1

    def _admit(self, queue: str, run_id: str) -> None:
        if run := self._engine.row(run_id):
            self._lanes[queue].add(run, self._engine.workflows[run.kind])

    async def _hold_place(self, queue: str) -> None:
        """Procrastinate takes the next job when this returns. Any place stands for any of the lane's runs."""
        lane = self._lanes[queue]

        def may_yield() -> bool:
            is_full = self._places_taken[queue] >= lane.threads
            return is_full and lane.newcomers() < lane.threads and len(lane) < lane.threads * _RUNS_A_THREAD

        while self._places_taken[queue] <= len(lane):
            run_ended = self._run_ended
            if may_yield() and await asyncio.to_thread(self._dispatcher.has_waiting, queue) and may_yield():
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(run_ended.wait(), _LOOK_SECONDS)

    def _wake(self) -> None:
        def announce() -> None:
            self._run_ended.set()
            self._run_ended = asyncio.Event()

        # The loop is closed while the lanes drain.
        with suppress(RuntimeError):
            if self._loop:
                self._loop.call_soon_threadsafe(announce)

    async def _sweep(self, app: procrastinate.App) -> None:
        await asyncio.to_thread(self._dispatcher.sweep)
        for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=self._lease_seconds * 2):
            await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)


async def _again_and_again(work: Callable[[], Awaitable[None]]) -> None:
    task = asyncio.current_task()
    while task and not task.cancelling():
        try:
            await work()
        except (Outage, procrastinate.exceptions.ConnectorException):
            log.warning("The worker cannot reach its jobs")
        except Exception:
            log.exception("The worker could not take jobs")
        await asyncio.sleep(0 if task.cancelling() else _PAUSE_SECONDS)
