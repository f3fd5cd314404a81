"""`Client`, for programs that reach a Citewell server over HTTP. It loads no model."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Self

import httpx2

from citewell.client.transport import HttpTransport, escaped
from citewell.core.documents import Upload
from citewell.core.errors import OverLimit, Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.records import new_id
from citewell.core.reports import Report, ReportFormat
from citewell.core.results import Answer
from citewell.core.runs import ENDED, Event, Json, Run, result_of

_RECONNECTS = 5
_SILENCE = httpx2.Timeout(None, connect=10, read=60)
"""An event stream has a heartbeat every 15 seconds, so a minute without one is a lost connection."""


class Client:
    """Errors are the library's own. When a queue is full or requests come too fast, it waits and tries again."""

    def __init__(self, url: str, key: str) -> None:
        http = httpx2.Client(
            base_url=f"{url.rstrip('/')}/v1/",
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx2.Timeout(None, connect=10),
            trust_env=not is_loopback(httpx2.URL(url).host),
        )
        self._calls = HttpTransport(
            http, ("The server could not be reached.", "Check its URL, and that it is running.")
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._calls.close()

    def upload(
        self,
        path: str | os.PathLike[str],
        *,
        key: str | None = None,
        readers: Sequence[str] | None = None,
        collection: str | None = None,
        effective_from: date | str | None = None,
        wait: bool = True,
    ) -> Upload:
        """A new document with no `readers` is for its owner alone."""
        given = {
            "key": key,
            "readers": None if readers is None else list(readers) or [""],
            "collection": collection,
            "effective_from": effective_from and str(effective_from),
        }
        with Path(path).open("rb") as file:
            data = {name: value for name, value in given.items() if value}
            upload = self._calls.call(Upload, "POST", "documents", data=data, files={"file": (Path(path).name, file)})
        if wait:
            result_of(self.wait(upload.run_id))
        return upload

    def ask(self, question: str, **fields: Any) -> Answer:
        """`fields` are those of POST /v1/answers. It waits for as long as the answer takes."""
        return self._calls.ask(_body(question=question, **fields), new_id("key"))

    def start(self, kind: str, question: str = "", *, idempotency_key: str | None = None, **fields: Any) -> Run:
        """Starts a run of the kind `answer`, `agent`, `task` or `report`. `fields` are those of POST /v1/runs."""
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return self._calls.call(
            Run, "POST", "runs", json=_body(kind=kind, question=question, **fields), headers=headers
        )

    def events(self, run_id: str, after: int = 0) -> Iterator[Event]:
        """A run's events until `end`, each once. A lost connection is taken up where it broke."""
        failures = 0
        while True:
            try:
                for event in self._stream(run_id, after):
                    after, failures = event.id, 0
                    yield event
                    if event.type == "end":
                        return
                if self.run(run_id).status in ENDED and not list(self._stream(run_id, after)):
                    return
            except OverLimit as error:
                time.sleep(error.retry_after or 1)
            except (httpx2.TransportError, Unavailable):
                if (failures := failures + 1) > _RECONNECTS:
                    raise self._calls.gone() from None
                time.sleep(0.25 * 2**failures)

    def run(self, run_id: str) -> Run:
        return self._calls.run(run_id)

    def wait(self, run_id: str) -> Run:
        """Until the run ends, or waits for an approval."""
        for event in self.events(run_id):
            if event.data.get("status") == "waiting" and (run := self.run(run_id)).status == "waiting":
                return run
        return self.run(run_id)

    def report(
        self,
        request: str = "",
        *,
        template: str | Json | None = None,
        parameters: Mapping[str, str | int | float] | None = None,
        **fields: Any,
    ) -> Report:
        """Makes a report, from a request in words or from a template, and waits for it."""
        return self._made(self.start("report", request, template=template, parameters=parameters, **fields))

    def remake(self, report_id: str, *, destination: str | None = None) -> Report:
        """Makes a report again. For a `destination`, it reads only what that audience may read too."""
        path = f"reports/{escaped(report_id)}/remake"
        return self._made(self._calls.call(Run, "POST", path, json={"destination": destination}))

    def download(self, report_id: str, format: ReportFormat = "pdf") -> bytes:
        return self._calls.report_file(report_id, format)

    def _made(self, run: Run) -> Report:
        return self._calls.call(Report, "GET", f"reports/{result_of(self.wait(run.id))['report_id']}")

    def _stream(self, run_id: str, after: int) -> Iterator[Event]:
        path, headers = f"runs/{escaped(run_id)}/events", {"Last-Event-ID": str(after)}
        with self._calls.stream(path, headers=headers, timeout=_SILENCE) as response:
            frame: dict[str, str] = {}
            for line in response.iter_lines():
                name, _, value = line.partition(": ")
                frame[name] = value
                if not line and "data" in frame:
                    yield Event(int(frame["id"]), frame["event"], json.loads(frame.pop("data")))


def _body(**fields: Any) -> Json:
    return {
        name: str(value) if isinstance(value, date) else value for name, value in fields.items() if value is not None
    }
