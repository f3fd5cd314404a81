"""`Client`, through which programs and the `citewell` command call a server. It loads no model."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import IO, Any, Self

import httpx2

from citewell.client.transport import HttpTransport, escaped
from citewell.core.actions import Approval
from citewell.core.blocks import Block
from citewell.core.conversations import Conversation, Message
from citewell.core.dates import to_date
from citewell.core.documents import Diff, Document, Upload, UploadFields, Version
from citewell.core.errors import OverLimit, TimedOut, Unavailable
from citewell.core.feedback import Case
from citewell.core.hosts import is_loopback
from citewell.core.principal import EVERYONE
from citewell.core.records import dump, new_id
from citewell.core.reports import Report, ReportFormat
from citewell.core.results import Answer, QueryResult, SearchResult
from citewell.core.review import Flag, RecurringConflict
from citewell.core.runs import ACTIVE, ENDED, Event, Json, Run, result_of
from citewell.core.trace import Trace

_RECONNECTS = 5
_SILENCE = httpx2.Timeout(None, connect=10, read=60)
"""An event stream has a heartbeat every 15 seconds, so a minute without one is a lost connection."""


class Client(HttpTransport):
    """Errors are the library's own. When a queue is full or requests come too fast, it waits and tries again."""

    def __init__(
        self, url: str, key: str, *, user: str | None = None, transport: httpx2.BaseTransport | None = None
    ) -> None:
        """With the admin key, `user` names whom to act as. A given `transport` is used without any proxy."""
        self._url = url.rstrip("/")
        http = httpx2.Client(
            base_url=f"{self._url}/v1/",
            headers={"Authorization": f"Bearer {key}"} | ({} if user is None else {"Citewell-User": escaped(user)}),
            timeout=httpx2.Timeout(None, connect=10),
            # The key for a server on this machine must never go to a proxy that the environment names.
            trust_env=transport is None and not is_loopback(httpx2.URL(url).host),
            transport=transport,
        )
        super().__init__(http)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def request(self, method: str, path: str, *, json: Json | None = None, params: Json | None = None) -> Any:
        """Calls any route, by its path after `/v1/`, and gives the reply's JSON."""
        response = self.send(method, path.removeprefix("/v1/"), json=json, params=params)
        return response.json() if response.content else None

    # Documents.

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
        fields = UploadFields(
            key=key,
            readers=readers,
            collection=collection,
            effective_from=to_date(effective_from or None, "effective_from"),
        )
        with Path(path).open("rb") as file:
            upload = self._post_file(file, Path(path).name, dump(fields))
        if wait:
            result_of(self.wait(upload.run_id))
        return upload

    def upload_stream(self, stream: IO[bytes], filename: str, fields: UploadFields, password: str | None) -> Upload:
        """As `citewell add` uploads: a new document with no readers is for everyone."""
        return self._post_file(stream, filename, dump(fields) | {"default_readers": EVERYONE, "password": password})

    def documents(self, collection: str | None = None, key: str | None = None) -> Iterator[Document]:
        return self.paged(Document, "documents", "documents", collection=collection, key=key, limit=1000)

    def document(self, document_id: str) -> Document:
        return self.call(Document, "GET", f"documents/{escaped(document_id)}")

    def blocks(self, document_id: str, version: int) -> list[Block]:
        return list(self.paged(Block, f"documents/{document_id}/versions/{version}/blocks", "blocks"))

    def original(self, document_id: str, version: int) -> bytes:
        return self.send("GET", f"documents/{document_id}/versions/{version}/file").content

    def diff(self, document_id: str, old: int, new: int) -> Diff:
        return self.call(Diff, "GET", f"documents/{escaped(document_id)}/diff", params={"old": old, "new": new})

    def default_collection(self) -> str:
        return str(self.call(Json, "GET", "collections")["default"])

    def share(self, document_id: str, readers: Sequence[str]) -> Document:
        return self.call(Document, "PATCH", f"documents/{escaped(document_id)}", json={"readers": readers})

    def set_dates(self, document_id: str, version: int, dates: Mapping[str, date]) -> Version:
        body = {name: day.isoformat() for name, day in dates.items()}
        return self.call(Version, "PATCH", f"documents/{document_id}/versions/{version}", json=body)

    def retry(self, document_id: str, version: int) -> Upload:
        return self.call(Upload, "POST", f"documents/{document_id}/versions/{version}/retry")

    def delete(self, document_id: str) -> Document:
        return self.call(Document, "DELETE", f"documents/{escaped(document_id)}")

    # Questions.

    def search(self, query: str, **fields: Any) -> SearchResult:
        """`fields` are those of POST /v1/search."""
        return self.call(SearchResult, "POST", "search", json=_body(query=query, **fields))

    def ask(self, question: str, **fields: Any) -> Answer:
        """`fields` are those of POST /v1/answers. It waits for as long as the answer takes."""
        # The key makes each new request wait on the same run.
        body, headers = _body(question=question, **fields), {"Idempotency-Key": new_id("key")}
        while True:
            with suppress(TimedOut):
                return self.call(Answer, "POST", "answers", json=body, headers=headers)

    def sql(self, query: str, **fields: Any) -> QueryResult:
        """`fields` are those of POST /v1/sql."""
        return self.call(QueryResult, "POST", "sql", json=_body(sql=query, **fields))

    def conversations(self, search: str = "") -> Iterator[Conversation]:
        return self.paged(Conversation, "conversations", "conversations", search=search)

    def messages(self, conversation_id: str) -> Iterator[Message]:
        return self.paged(Message, f"conversations/{escaped(conversation_id)}/messages", "messages")

    def trace(self, trace_id: str) -> Trace:
        return self.call(Trace, "GET", f"traces/{escaped(trace_id)}")

    def trace_ids(self) -> Iterator[str]:
        return self.paged(str, "traces", "trace_ids")

    # Runs.

    def start(self, kind: str, question: str = "", *, idempotency_key: str | None = None, **fields: Any) -> Run:
        """Starts a run of the kind `answer`, `agent`, `task` or `report`. `fields` are those of POST /v1/runs."""
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return self.call(Run, "POST", "runs", json=_body(kind=kind, question=question, **fields), headers=headers)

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
                    raise self._gone() from None
                time.sleep(0.25 * 2**failures)

    def run(self, run_id: str) -> Run:
        return self.call(Run, "GET", f"runs/{escaped(run_id)}")

    def wait(self, run_id: str) -> Run:
        """Until the run ends, or waits for an approval."""
        for event in self.events(run_id):
            if event.data.get("status") == "waiting" and (run := self.run(run_id)).status == "waiting":
                return run
        return self.run(run_id)

    def settled(self, run_id: str) -> Run:
        """As `wait`, but by polling, for a transport that cannot stream."""
        while (run := self.run(run_id)).status in ACTIVE:
            time.sleep(0.1)
        return run

    def cancel(self, run_id: str) -> Run:
        return self.call(Run, "POST", f"runs/{escaped(run_id)}/cancel")

    def approvals(self) -> Iterator[Approval]:
        return self.paged(Approval, "approvals", "approvals")

    def decide(self, approval_id: str, *, approve: bool) -> Approval:
        return self.call(Approval, "POST", f"approvals/{escaped(approval_id)}", json={"approve": approve})

    # Reports.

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
        return self._made(self.call(Run, "POST", path, json={"destination": destination}))

    def download(self, report_id: str, format: ReportFormat = "pdf") -> bytes:
        return self.send("GET", f"reports/{escaped(report_id)}/file", params={"format": format}).content

    # For admins.

    def sign_in_link(self, name: str, public_url: str | None = None) -> str:
        path = self.call(Json, "POST", f"users/{escaped(name)}/link")["path"]
        return f"{(public_url or self._url).rstrip('/')}{path}"

    def cases(self) -> Iterator[Case]:
        return self.paged(Case, "cases", "cases")

    def conflicts(self) -> Iterator[RecurringConflict]:
        return self.paged(RecurringConflict, "conflicts", "conflicts")

    def flags(self) -> Iterator[Flag]:
        return self.paged(Flag, "flags", "flags")

    def export_audit(self, filters: Json) -> Iterator[bytes]:
        with self.stream("audit/export", params=filters) as response:
            yield from response.iter_bytes()

    def _post_file(self, stream: IO[bytes], filename: str, fields: Json) -> Upload:
        fields = fields | {"key": fields["key"] and _valid(fields["key"])}
        # A form cannot hold an empty list; a blank reader says the same.
        data = {name: value if value != [] else [""] for name, value in fields.items() if value is not None}
        return self.call(Upload, "POST", "documents", data=data, files={"file": (_valid(filename), stream)})

    def _made(self, run: Run) -> Report:
        return self.call(Report, "GET", f"reports/{result_of(self.wait(run.id))['report_id']}")

    def _stream(self, run_id: str, after: int) -> Iterator[Event]:
        path, headers = f"runs/{escaped(run_id)}/events", {"Last-Event-ID": str(after)}
        with self.stream(path, headers=headers, timeout=_SILENCE) as response:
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


def _valid(name: str) -> str:
    return name.encode(errors="replace").decode()
