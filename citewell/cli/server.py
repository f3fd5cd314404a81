"""A running server: it answers requests at once, and becomes ready when its models and first files are in."""

import json
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

import uvicorn
from starlette.types import ASGIApp

from citewell.api.application import create_app, local_url
from citewell.api.routes.health import Phase
from citewell.app.services import Services
from citewell.cli import show
from citewell.cli.connection import local_client
from citewell.cli.console import note, out, plain, working
from citewell.cli.progress import follow
from citewell.client import Client
from citewell.connectors.folders import PlannedFile
from citewell.connectors.uploader import BulkUploader
from citewell.core import telemetry
from citewell.core.documents import FileOutcome
from citewell.core.hosts import is_loopback
from citewell.core.log import log_to_stderr
from citewell.core.principal import ADMIN
from citewell.core.records import dump
from citewell.ingest.pipeline.jobs import warm_up
from citewell.runs.wakeups import EVERY_RUN
from citewell.store.folder import ServerAddress

# The life of a server or a worker: its log and spans, its HTTP thread, and draining when it is told to stop.


class Lifetime:
    def __init__(self, services: Services, *, with_worker: bool) -> None:
        self.phase: Phase = "starting"
        self._services = services
        self._worker = services.backend.worker() if with_worker else None

    def run(self, app: ASGIApp, listener: socket.socket | None, role: str, start: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM. A second one ends the draining."""
        settings = self._services.settings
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
                self._services.runs.wakeups.notify_here(EVERY_RUN)
                if self._worker:
                    self._worker.drain(settings.drain_seconds)
                if listener:
                    http.join()

    def prepare(self) -> None:
        """Loads what this process is going to need, and starts its work in the background."""
        services = self._services
        takes_steps = self._worker is not None or services.stores.shared is None
        with working("Loading the models (their first use downloads them)"):
            services.load_models(for_answers=takes_steps)
            if takes_steps:
                services.documents.parsers.keep_warm(warm_up)
                services.sql.tables.keep_warm()
        services.models.patience = services.settings.rerank_timeout
        services.resume(as_worker=self._worker is not None)
        if self._worker:
            self._worker.start()


_HOW_TO_SIGN_IN = "Open that address and sign in with a key, or run `citewell users link admin`."


class Server:
    def __init__(
        self, services: Services, listener: socket.socket, as_json: bool, with_link: bool | None, with_worker: bool
    ) -> None:
        self._services = services
        self._listener = listener
        self._as_json = as_json
        # What a service prints is kept in logs.
        is_personal = sys.stdout.isatty() and is_loopback(listener.getsockname()[0])
        self._with_link = is_personal if with_link is None else with_link
        self._url = local_url(listener)
        self._life = Lifetime(services, with_worker=with_worker and services.stores.shared is not None)
        self._lacks_worker = not with_worker and services.stores.shared is not None

    def run(self, files: Sequence[PlannedFile], question: str | None) -> None:
        """Serves until SIGINT or SIGTERM."""
        app = create_app(self._services, lambda: self._life.phase)
        self._life.run(app, self._listener, "server", lambda: self._start(files, question))

    def _start(self, files: Sequence[PlannedFile], question: str | None) -> None:
        services = self._services
        address = ServerAddress(self._url, services.access.accounts.local_token)
        services.stores.folder.announce(address)
        self._life.prepare()
        if self._lacks_worker and not services.health.has_worker():
            note("No worker is running yet. Uploads and questions wait for `citewell worker`, or use --with-worker.")
        with closing(local_client(address)) as client:
            if question:
                follow(client, BulkUploader(client).add(files), len(files))
                answer = client.ask(question)
                if self._as_json:
                    print(json.dumps(dump(answer)), flush=True)
                else:
                    out.print(plain(f"\n{question}\n", "italic"))
                    show.answer(answer)
                    out.print()
                self._announce(client)
            else:
                follow(
                    client,
                    BulkUploader(client).add(files),
                    len(files),
                    uploaded=lambda sent: self._await_search(client, sent),
                )

    def _await_search(self, client: Client, sent: list[FileOutcome]) -> None:
        for upload in filter(None, (outcome.upload for outcome in sent)):
            while client.document(upload.document_id).versions[upload.version - 1].status == "processing":
                time.sleep(0.1)
        self._announce(client)

    def _announce(self, client: Client) -> None:
        key = self._services.access.accounts.first_admin_key()
        link = client.sign_in_link(ADMIN.name, self._services.settings.public_url) if self._with_link else None
        if self._as_json:
            print(
                json.dumps(
                    {"url": self._url, "home": str(self._services.settings.home), "admin_key": key, "link": link}
                ),
                flush=True,
            )
        else:
            served = "its PostgreSQL database" if self._services.stores.shared else self._services.settings.home
            print(f"Citewell is serving {served} at {self._url}. Ctrl-C stops it.", flush=True)
            if key:
                print(f"Admin key, shown only this once: {key}", flush=True)
            print(f"Open Citewell, signed in: {link}" if link else _HOW_TO_SIGN_IN, flush=True)
        self._life.phase = "ready"
