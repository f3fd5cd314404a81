"""A running server: it answers requests at once, and becomes ready when its models and first files are in."""

import json
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import closing

from citewell.api.application import create_app
from citewell.api.listening import local_url
from citewell.cli import show
from citewell.cli.client import Client
from citewell.cli.console import note, out, plain
from citewell.cli.lifetime import Lifetime
from citewell.cli.loading import follow
from citewell.core.documents import FileOutcome
from citewell.core.hosts import is_loopback
from citewell.core.principal import ADMIN
from citewell.core.records import dump, new_id
from citewell.ingest.bulk.adding import Adder
from citewell.ingest.bulk.folders import Planned
from citewell.parts import Parts
from citewell.store.folder import ServerAddress

_HOW_TO_SIGN_IN = "Open that address and sign in with a key, or run `citewell users link admin`."


class Server:
    def __init__(
        self, parts: Parts, listener: socket.socket, as_json: bool, with_link: bool | None, with_worker: bool
    ) -> None:
        self._parts = parts
        self._listener = listener
        self._as_json = as_json
        # What a service prints is kept in logs.
        is_personal = sys.stdout.isatty() and is_loopback(listener.getsockname()[0])
        self._with_link = is_personal if with_link is None else with_link
        self._url = local_url(listener)
        self._life = Lifetime(parts, with_worker=with_worker and parts.stores.shared is not None)
        self._lacks_worker = not with_worker and parts.stores.shared is not None

    def run(self, files: Sequence[Planned], question: str | None) -> None:
        """Serves until SIGINT or SIGTERM."""
        app = create_app(self._parts, lambda: self._life.phase)
        self._life.run(app, self._listener, "server", lambda: self._start(files, question))

    def _start(self, files: Sequence[Planned], question: str | None) -> None:
        parts = self._parts
        parts.folder.announce(ServerAddress(self._url, parts.accounts.local_token))
        self._life.prepare()
        if self._lacks_worker and not parts.health.has_worker():
            note("No worker is running yet. Uploads and questions wait for `citewell worker`, or use --with-worker.")
        with closing(Client(self._url, parts.accounts.local_token, None)) as client:
            if question:
                follow(client, Adder(client).add(files), len(files))
                answer = client.ask({"question": question}, new_id("cli"))
                if self._as_json:
                    print(json.dumps(dump(answer)), flush=True)
                else:
                    out.print(plain(f"\n{question}\n", "italic"))
                    show.answer(answer)
                    out.print()
                self._announce(client)
            else:
                follow(
                    client, Adder(client).add(files), len(files), uploaded=lambda sent: self._await_search(client, sent)
                )

    def _await_search(self, client: Client, sent: list[FileOutcome]) -> None:
        for upload in filter(None, (outcome.upload for outcome in sent)):
            while client.document(upload.document_id).versions[upload.version - 1].status == "processing":
                time.sleep(0.1)
        self._announce(client)

    def _announce(self, client: Client) -> None:
        key = self._parts.accounts.first_admin_key()
        link = client.sign_in_link(ADMIN.name, self._parts.settings.public_url) if self._with_link else None
        if self._as_json:
            print(
                json.dumps({"url": self._url, "home": str(self._parts.settings.home), "admin_key": key, "link": link}),
                flush=True,
            )
        else:
            served = "its PostgreSQL database" if self._parts.stores.shared else self._parts.settings.home
            print(f"Citewell is serving {served} at {self._url}. Ctrl-C stops it.", flush=True)
            if key:
                print(f"Admin key, shown only this once: {key}", flush=True)
            print(f"Open Citewell, signed in: {link}" if link else _HOW_TO_SIGN_IN, flush=True)
        self._life.phase = "ready"
