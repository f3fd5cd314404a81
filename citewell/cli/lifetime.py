"""The life of a server or a worker: its log and spans, its HTTP thread, and draining when it is told to stop."""

import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

import uvicorn
from starlette.types import ASGIApp

from citewell.api.routes.health import Phase
from citewell.cli.console import working
from citewell.core import telemetry
from citewell.core.log import log_to_stderr
from citewell.ingest.building.jobs import warm_up
from citewell.parts import Parts
from citewell.runs.wakeups import EVERY_RUN


class Lifetime:
    def __init__(self, parts: Parts, *, with_worker: bool) -> None:
        self.phase: Phase = "starting"
        self._parts = parts
        self._worker = parts.running.worker() if with_worker else None

    def run(self, app: ASGIApp, listener: socket.socket | None, role: str, start: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM. A second one ends the draining."""
        settings = self._parts.settings
        log_to_stderr(settings.log_level)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        # A request takes the GIL dozens of times, and by default waits 5 ms for each thread that is busy.
        sys.setswitchinterval(0.0005)
        grace = max(1, round(settings.drain_seconds))
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=grace)
        )
        http = threading.Thread(target=server.run, args=[[listener]], name="citewell-http", daemon=True)
        with ExitStack() as started:
            if settings.otlp_url:
                started.callback(telemetry.export_to(settings.otlp_url, role))
            if listener:
                http.start()
            try:
                start()
                while http.is_alive() or not listener:
                    time.sleep(0.5)
            except KeyboardInterrupt:
                pass
            finally:
                self.phase, server.should_exit = "stopping", True
                self._parts.runs.wakeups.notify_here(EVERY_RUN)
                if self._worker:
                    self._worker.drain(settings.drain_seconds)
                if listener:
                    http.join()

    def prepare(self) -> None:
        """Loads what this process is going to need, and starts its work in the background."""
        parts = self._parts
        takes_steps = self._worker is not None or parts.stores.shared is None
        with working("Loading the models (their first use downloads them)"):
            parts.load_models(for_answers=takes_steps)
            if takes_steps:
                parts.workers.keep_warm(warm_up)
                parts.tables.keep_warm()
        parts.models.patience = parts.settings.rerank_timeout
        parts.resume(as_worker=self._worker is not None)
        if self._worker:
            self._worker.start()
