"""Reaching the data folder: through the server that holds it, or else by opening it, or a shared catalog, here."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import httpx2

from citewell.cli.console import note, working
from citewell.client import Client
from citewell.core.errors import Unauthenticated, Unavailable
from citewell.core.runs import Json
from citewell.core.settings import Settings, load_settings
from citewell.store.folder import DataFolder, ServerAddress

_WAIT_SECONDS, _IDLE_SECONDS = 600.0, 20.0


@contextmanager
def connect(user: str | None = None, *, models: bool = False, settings: Settings | None = None) -> Iterator[Client]:
    """With `models`, they are loaded first, so that a missing one is one message, and unfinished runs resume."""
    settings = settings or load_settings()
    folder, deadline, waited = DataFolder(settings.home), time.monotonic() + _WAIT_SECONDS, False
    while (server := None if settings.database_url else folder.server()) is None:
        from citewell.app.services import Services
        from citewell.cli.in_process import in_process

        try:
            services = Services(settings)
        except Unavailable as error:
            if error.code != "folder_in_use" or time.monotonic() > deadline:
                raise
            if not waited:
                waited = True
                note(f"Waiting for another program to finish with {settings.home}. `citewell serve` can share it.")
            time.sleep(0.2)
            continue
        with closing(services), in_process(services, user) as client:
            if models:
                with working("Loading the models (their first use downloads them)"):
                    services.load_models(for_answers=False)
                services.resume()
            yield client
        return
    with closing(local_client(server, user)) as client:
        yield client


def local_client(server: ServerAddress, user: str | None = None) -> Client:
    """The server is on this machine, whatever address it listens on, so its token never goes through a proxy."""
    return Client(server.url, server.token, user=user, transport=httpx2.HTTPTransport())


class LastingConnection:
    """A connection for a command that runs for days. Between bursts of calls it leaves the data folder to others."""

    def __init__(self, user: str | None) -> None:
        self._user = user
        self._opened = ExitStack()
        self._client: Client | None = None
        self._lock = threading.RLock()
        self._calls = 0
        self._idle: threading.Timer | None = None

    def call(self, method: str, path: str, **options: Any) -> Json:
        with self._lock:
            client = self._live_client()
            self._calls += 1
        try:
            return client.call(Json, method, path, **options)
        finally:
            with self._lock:
                self._calls -= 1
                if self._idle:
                    self._idle.cancel()
                self._idle = threading.Timer(_IDLE_SECONDS, self._close_if_idle)
                self._idle.daemon = True
                self._idle.start()

    def close(self) -> None:
        with self._lock:
            self._client = None
            self._opened.close()

    def _close_if_idle(self) -> None:
        with self._lock:
            if not self._calls:
                self.close()

    def _live_client(self) -> Client:
        """A server may have stopped since the last call, or have started again with another token."""
        if self._client:
            with suppress(Unavailable, Unauthenticated):
                self._client.call(Json, "GET", "session")
                return self._client
        self.close()
        self._client = self._opened.enter_context(connect(self._user, models=True))
        return self._client
