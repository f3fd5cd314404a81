"""The HTTP API as the commands use it."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import IO, Any, TypeVar
from urllib.parse import quote

import httpx2

from citewell.core.actions import Approval
from citewell.core.blocks import Block
from citewell.core.conversations import Conversation, Message
from citewell.core.documents import Document, Upload, UploadFields, Version
from citewell.core.errors import Problem, TimedOut, Unavailable, error_from
from citewell.core.feedback import Case
from citewell.core.oversight import Flag, RecurringConflict
from citewell.core.patience import patiently
from citewell.core.principal import EVERYONE
from citewell.core.records import dump, load
from citewell.core.results import Answer
from citewell.core.runs import ACTIVE, Json, Run
from citewell.core.trace import Trace

T = TypeVar("T")


class Client:
    def __init__(self, url: str, token: str, user: str | None, transport: httpx2.BaseTransport | None = None) -> None:
        headers = {"Authorization": f"Bearer {token}"} | ({} if user is None else {"Citewell-User": escaped(user)})
        # The server is on this machine: its token must never go to a proxy that the environment names.
        self._http = httpx2.Client(base_url=url, headers=headers, timeout=None, trust_env=False, transport=transport)

    def close(self) -> None:
        self._http.close()

    def call(self, kind: type[T], method: str, path: str, **options: Any) -> T:
        return load(kind, self._send(method, path, **options).json())

    def upload(self, stream: IO[bytes], filename: str, fields: UploadFields, password: str | None) -> Upload:
        given = dump(fields) | {"default_readers": EVERYONE, "password": password}
        given["key"] = given["key"] and _valid(given["key"])
        # A form cannot hold an empty list; a blank reader says the same.
        data = {name: value if value != [] else [""] for name, value in given.items() if value is not None}
        return self.call(Upload, "POST", "documents", data=data, files={"file": (_valid(filename), stream)})

    def documents(self, collection: str | None = None, key: str | None = None) -> Iterator[Document]:
        return self._paged(Document, "documents", "documents", collection=collection, key=key, limit=1000)

    def blocks(self, document_id: str, version: int) -> list[Block]:
        return list(self._paged(Block, f"documents/{document_id}/versions/{version}/blocks", "blocks"))

    def original(self, document_id: str, version: int) -> bytes:
        return self._send("GET", f"documents/{document_id}/versions/{version}/file").content

    def sign_in_link(self, name: str, public_url: str | None = None) -> str:
        path = self.call(Json, "POST", f"users/{escaped(name)}/link")["path"]
        return f"{str(public_url or self._http.base_url).rstrip('/')}{path}"

    def cases(self) -> Iterator[Case]:
        return self._paged(Case, "cases", "cases")

    def trace_ids(self) -> Iterator[str]:
        return self._paged(str, "traces", "trace_ids")

    def conversations(self) -> Iterator[Conversation]:
        return self._paged(Conversation, "conversations", "conversations")

    def messages(self, conversation_id: str) -> Iterator[Message]:
        return self._paged(Message, f"conversations/{escaped(conversation_id)}/messages", "messages")

    def conflicts(self) -> Iterator[RecurringConflict]:
        return self._paged(RecurringConflict, "conflicts", "conflicts")

    def flags(self) -> Iterator[Flag]:
        return self._paged(Flag, "flags", "flags")

    def trace(self, trace_id: str) -> Trace:
        return self.call(Trace, "GET", f"traces/{escaped(trace_id)}")

    def document(self, document_id: str) -> Document:
        return self.call(Document, "GET", f"documents/{escaped(document_id)}")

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

    def run(self, run_id: str) -> Run:
        return self.call(Run, "GET", f"runs/{run_id}")

    def settled(self, run_id: str) -> Run:
        """The run once it has ended, or waits for a person."""
        while (run := self.run(run_id)).status in ACTIVE:
            time.sleep(0.1)
        return run

    def approvals(self) -> Iterator[Approval]:
        return self._paged(Approval, "approvals", "approvals")

    def report_file(self, report_id: str, format: str) -> bytes:
        return self._send("GET", f"reports/{report_id}/file", params={"format": format}).content

    def ask(self, question: Json, key: str) -> Answer:
        """Waits for as long as it takes. The key makes each new request wait on the same run."""
        while True:
            try:
                return self.call(Answer, "POST", "answers", json=question, headers={"Idempotency-Key": key})
            except TimedOut:
                continue

    def _paged(self, kind: type[T], path: str, field: str, **filters: str | int | None) -> Iterator[T]:
        params = {name: value for name, value in filters.items() if value}
        while True:
            page = self.call(Json, "GET", path, params=params)
            yield from (load(kind, item) for item in page[field])
            if not page["next_cursor"]:
                return
            params["cursor"] = page["next_cursor"]

    def export_audit(self, filters: Json) -> Iterator[bytes]:
        with self._http.stream("GET", "/v1/audit/export", params=filters) as response:
            if response.is_error:
                raise error_from(load(Problem, json.loads(response.read())))
            yield from response.iter_bytes()

    def _send(self, method: str, path: str, **options: Any) -> httpx2.Response:
        return patiently(lambda: self._send_once(method, path, **options))

    def _send_once(self, method: str, path: str, **options: Any) -> httpx2.Response:
        try:
            response = self._http.request(method, f"/v1/{path}", **options)
        except httpx2.TransportError:
            raise Unavailable(
                "The server that holds the data folder stopped answering.", "Run the command again.", "server_gone"
            ) from None
        except UnicodeEncodeError:
            raise Unavailable("An argument is not valid Unicode.", "Set the terminal's encoding to UTF-8.") from None
        if response.is_error:
            raise error_from(load(Problem, response.json()))
        return response


def escaped(name: str) -> str:
    return quote(name, safe="", errors="replace")


def _valid(name: str) -> str:
    return name.encode(errors="replace").decode()
