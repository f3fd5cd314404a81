"""Dispatch to worker processes, through the job queue Procrastinate."""

import asyncio
import threading
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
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
from citewell.store.jobs import TASK, Jobs
from citewell.store.queries.runs import RunRow

_PAUSE_SECONDS = 1.0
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


class Worker:
    """Takes jobs from the queue, and advances each one's run until it ends or waits.

    The steps run on threads that outlast a job's task, so losing PostgreSQL for a moment interrupts none of them.
    """

    def __init__(self, engine: RunEngine, dispatcher: WorkerDispatcher, conninfo: str, lease_seconds: float) -> None:
        self._dispatcher = dispatcher
        self._conninfo = conninfo
        self._lease_seconds = lease_seconds
        self._at_once: Counter[str] = Counter()
        for workflow in engine.workflows.values():
            self._at_once[workflow.queue] += workflow.threads
        self._threads = {name: ThreadPoolExecutor(count, f"citewell-{name}") for name, count in self._at_once.items()}
        self._tending: dict[str, Future[None]] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name="citewell-jobs", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def drain(self, seconds: float) -> None:
        """Takes no more jobs, and gives the runs under way that long to end."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        for threads in self._threads.values():
            threads.shutdown(wait=False, cancel_futures=True)
        wait([each for each in list(self._tending.values()) if not each.cancelled()], seconds)

    def _run_loop(self) -> None:
        # psycopg cannot use the loop that Windows has by default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        app = procrastinate.App(connector=procrastinate.PsycopgConnector())
        app.task(name=TASK, pass_context=True)(self._advance)
        loops = [partial(self._take_jobs, app, name) for name in self._at_once]
        async with AsyncConnectionPool(self._conninfo, **_POOL) as pool, app.open_async(pool):
            tasks = [asyncio.create_task(_again_and_again(each)) for each in (*loops, partial(self._sweep, app))]
            await asyncio.to_thread(self._stopping.wait)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _take_jobs(self, app: procrastinate.App, queue: str) -> None:
        await app.run_worker_async(
            queues=[queue],
            concurrency=self._at_once[queue],
            install_signal_handlers=False,
            delete_jobs="always",
            shutdown_graceful_timeout=0,
            fetch_job_polling_interval=_PAUSE_SECONDS,
            update_heartbeat_interval=self._lease_seconds / 5,
            stalled_worker_timeout=self._lease_seconds * 4,
        )

    async def _advance(self, context: procrastinate.JobContext, run_id: str, tenant: str) -> None:
        if run_id not in self._tending:
            self._tending[run_id] = tending = self._threads[context.job.queue].submit(self._tend, run_id)
            tending.add_done_callback(lambda _: self._tending.pop(run_id))
            await asyncio.wrap_future(tending)

    def _tend(self, run_id: str) -> None:
        while self._dispatcher.step(run_id):
            pass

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
