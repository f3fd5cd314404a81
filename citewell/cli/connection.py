"""Reaching the data folder: through the server that holds it, or else by opening it here."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from citewell.cli.client import Client
from citewell.cli.console import note, working
from citewell.core.errors import Unauthenticated, Unavailable
from citewell.core.runs import Json
from citewell.core.settings import Settings, load_settings
from citewell.store.folder import DataFolder

_WAIT_SECONDS = 600.0


@contextmanager
def connect(user: str | None = None, *, models: bool = False, settings: Settings | None = None) -> Iterator[Client]:
    """With `models`, they are loaded first, so that a missing one is one message, and unfinished runs resume."""
    settings = settings or load_settings()
    folder, deadline, waited = DataFolder(settings.home), time.monotonic() + _WAIT_SECONDS, False
    while (server := folder.server()) is None:
        from citewell.cli.in_process import in_process
        from citewell.parts import Parts

        try:
            parts = Parts(settings)
        except Unavailable as error:
            if error.code != "folder_in_use" or time.monotonic() > deadline:
                raise
            if not waited:
                waited = True
                note(f"Waiting for another program to finish with {settings.home}. `citewell serve` can share it.")
            time.sleep(0.2)
            continue
        with closing(parts), in_process(parts, user) as client:
            if models:
                with working("Loading the models (their first use downloads them)"):
                    parts.load_models(for_answers=False)
                parts.resume()
            yield client
        return
    with closing(Client(server.url, server.token, user)) as client:
        yield client


class Lasting:
    """A connection for a command that runs for days. It is made at the first call, and again if its server is gone."""

    def __init__(self, user: str | None) -> None:
        self._user = user
        self._opened = ExitStack()
        self._client: Client | None = None
        self._lock = threading.Lock()

    def call(self, method: str, path: str, **options: Any) -> Json:
        client = self._instead_of(None)
        try:
            client.call(Json, "GET", "session")
        except (Unavailable, Unauthenticated):
            client = self._instead_of(client)
        return client.call(Json, method, path, **options)

    def close(self) -> None:
        self._opened.close()

    def _instead_of(self, lost: Client | None) -> Client:
        with self._lock:
            if self._client is None or self._client is lost:
                self._client = None
                self._opened.close()
                self._client = self._opened.enter_context(connect(self._user, models=True))
            return self._client
