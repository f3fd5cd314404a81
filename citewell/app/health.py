"""Whether this process can serve, and what it is doing without."""

from dataclasses import dataclass

from citewell.app.run_backend import RunBackend
from citewell.app.stores import Stores
from citewell.core import metrics
from citewell.core.errors import Outage
from citewell.core.results import Degradation

_NO_REDIS = Degradation(
    "redis_down", "Redis does not answer, so each process counts requests and caches answers by itself."
)
_NO_WORKER = Degradation("no_worker", "No worker is running, so uploads and questions wait. Start `citewell worker`.")
_DISK_FULL = Degradation("disk_full", "The disk is nearly full, so uploads are refused. Free some space.")


@dataclass(frozen=True)
class Health:
    stores: Stores
    running: RunBackend
    lease_seconds: float

    def lacking(self) -> list[Degradation]:
        """As it is known already, so that asking costs nothing."""
        return [_NO_REDIS] if self.stores.redis and not self.stores.redis.is_up else []

    def degraded(self) -> list[Degradation]:
        """Raises Outage if the catalog cannot be reached."""
        is_full = self.stores.disk.free() < self.stores.disk.reserve
        return self.lacking() + [_NO_WORKER] * (not self.has_worker()) + [_DISK_FULL] * is_full

    def has_worker(self) -> bool:
        """Always, for a process that advances its own runs."""
        return self.running.jobs is None or self.running.jobs.has_worker(self.lease_seconds)

    def measure(self) -> None:
        """Sets the gauges."""
        if self.stores.redis:
            metrics.SERVICE_UP.labels("redis").set(self.stores.redis.is_up)
        try:
            with self.stores.catalog.read() as tx:
                counts = {(kind, status): count for kind, status, count in tx.backlog.counts()}
            metrics.SERVICE_UP.labels("workers").set(self.has_worker())
        except Outage:
            metrics.SERVICE_UP.labels("catalog").set(False)
            return
        metrics.SERVICE_UP.labels("catalog").set(True)
        for kind in self.running.engine.workflows:
            for status in ("queued", "running", "waiting"):
                metrics.RUNS.labels(kind, status).set(counts.get((kind, status), 0))
