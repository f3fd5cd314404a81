"""Procrastinate's jobs, in the catalog's database. A job only names a run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import procrastinate
import sqlalchemy as sa
from procrastinate.jobs import Job

from citewell.core.errors import Outage
from citewell.core.runs import ACTIVE
from citewell.store.postgres_catalog import PostgresCatalog
from citewell.store.queries.activity import HAS_ITS_TURN
from citewell.store.queries.runs import IS_UNHELD, RunRow
from citewell.store.schema.runs import runs

TASK = "advance"
_NEW_SECONDS = 2
"""A run that was queued just now is about to be dispatched by whoever queued it."""

_jobs = sa.table(
    "procrastinate_jobs",
    *map(sa.column, ("queue_name", "status", "priority", "queueing_lock")),
    sa.column("args", sa.JSON),
)
_workers = sa.table("procrastinate_workers", sa.column("last_heartbeat"))
_IS_TO_DO = _jobs.c.status == sa.literal_column("'todo'")


class Jobs:
    def __init__(self, catalog: PostgresCatalog) -> None:
        self._catalog = catalog
        # It is given a connection for each call, and so opens none.
        self._app = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())
        with catalog.holding("jobs"), catalog.unlocked() as connection:
            if connection.scalar(sa.select(sa.func.to_regclass(_jobs.name))) is None:
                schema = self._app.schema_manager.get_schema()
                connection.exec_driver_sql(schema, execution_options={"no_parameters": True})

    def defer(self, run: RunRow, queue: str) -> None:
        """Does nothing if the run has a job waiting."""
        with suppress(procrastinate.exceptions.AlreadyEnqueued), _as_outage(), self._catalog.unlocked() as connection:
            job = Job(
                queue=queue,
                task_name=TASK,
                task_kwargs={"run_id": run.id, "tenant": run.tenant},
                priority=_priority(connection, run, queue),
                lock=None,
                queueing_lock=run.id,
            )
            self._app.job_manager.defer_job(job, connection.connection.driver_connection)

    def untended(self) -> list[str]:
        """The runs that could take a step, that no live process holds, and that have no job."""
        query = sa.select(runs.c.id).where(
            runs.c.status.in_(ACTIVE),
            IS_UNHELD,
            HAS_ITS_TURN,
            runs.c.since < sa.func.now() - timedelta(seconds=_NEW_SECONDS),
            ~sa.exists().where(_jobs.c.queueing_lock == runs.c.id, _IS_TO_DO),
        )
        with self._catalog.unlocked() as connection:
            return list(connection.scalars(query.order_by(runs.c.sequence)))

    def has_waiting(self, queue: str) -> bool:
        with self._catalog.unlocked() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(_jobs.c.queue_name == queue, _IS_TO_DO))))

    def has_worker(self, within_seconds: float) -> bool:
        is_alive = _workers.c.last_heartbeat > sa.func.now() - timedelta(seconds=within_seconds)
        with self._catalog.unlocked() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(is_alive))))


def _priority(connection: sa.Connection, run: RunRow, queue: str) -> int:
    """One behind the tenant's own last job, or level with the front: so tenants take turns, and none starves."""
    waiting = (_jobs.c.queue_name == queue) & _IS_TO_DO
    front = sa.select(sa.func.max(_jobs.c.priority)).where(waiting).scalar_subquery()
    own = sa.select(sa.func.min(_jobs.c.priority)).where(waiting, _jobs.c.args["tenant"].as_string() == run.tenant)
    behind = own.scalar_subquery() - 1 if run.status == "queued" else front + 1
    return int(connection.execute(sa.select(sa.func.coalesce(behind, front, 0))).scalar_one())


@contextmanager
def _as_outage() -> Iterator[None]:
    try:
        yield
    except procrastinate.exceptions.ConnectorException:
        raise Outage("PostgreSQL did not take the job.", "It is queued again shortly.") from None
