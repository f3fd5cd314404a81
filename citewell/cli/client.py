"""The HTTP API as the commands use it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import IO

import httpx2

from citewell.client.transport import HttpTransport, escaped
from citewell.core.actions import Approval
from citewell.core.blocks import Block
from citewell.core.conversations import Conversation, Message
from citewell.core.documents import Document, Upload, UploadFields, Version
from citewell.core.feedback import Case
from citewell.core.principal import EVERYONE
from citewell.core.records import dump
from citewell.core.review import Flag, RecurringConflict
from citewell.core.runs import ACTIVE, Json, Run
from citewell.core.trace import Trace

_GONE = ("The server that holds the data folder stopped answering.", "Run the command again.")


class ApiClient(HttpTransport):
    def __init__(self, url: str, token: str, user: str | None, transport: httpx2.BaseTransport | None = None) -> None:
        headers = {"Authorization": f"Bearer {token}"} | ({} if user is None else {"Citewell-User": escaped(user)})
        # The server is on this machine: its token must never go to a proxy that the environment names.
        http = httpx2.Client(base_url=f"{url}/v1/", headers=headers, timeout=None, trust_env=False, transport=transport)
        super().__init__(http, _GONE)
        self._url = url

    def upload(self, stream: IO[bytes], filename: str, fields: UploadFields, password: str | None) -> Upload:
        given = dump(fields) | {"default_readers": EVERYONE, "password": password}
        given["key"] = given["key"] and _valid(given["key"])
        # A form cannot hold an empty list; a blank reader says the same.
        data = {name: value if value != [] else [""] for name, value in given.items() if value is not None}
        return self.call(Upload, "POST", "documents", data=data, files={"file": (_valid(filename), stream)})

    def documents(self, collection: str | None = None, key: str | None = None) -> Iterator[Document]:
        return self.paged(Document, "documents", "documents", collection=collection, key=key, limit=1000)

    def blocks(self, document_id: str, version: int) -> list[Block]:
        return list(self.paged(Block, f"documents/{document_id}/versions/{version}/blocks", "blocks"))

    def original(self, document_id: str, version: int) -> bytes:
        return self.send("GET", f"documents/{document_id}/versions/{version}/file").content

    def sign_in_link(self, name: str, public_url: str | None = None) -> str:
        path = self.call(Json, "POST", f"users/{escaped(name)}/link")["path"]
        return f"{(public_url or self._url).rstrip('/')}{path}"

    def cases(self) -> Iterator[Case]:
        return self.paged(Case, "cases", "cases")

    def trace_ids(self) -> Iterator[str]:
        return self.paged(str, "traces", "trace_ids")

    def conversations(self, search: str = "") -> Iterator[Conversation]:
        return self.paged(Conversation, "conversations", "conversations", search=search)

    def messages(self, conversation_id: str) -> Iterator[Message]:
        return self.paged(Message, f"conversations/{escaped(conversation_id)}/messages", "messages")

    def conflicts(self) -> Iterator[RecurringConflict]:
        return self.paged(RecurringConflict, "conflicts", "conflicts")

    def flags(self) -> Iterator[Flag]:
        return self.paged(Flag, "flags", "flags")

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

    def settled(self, run_id: str) -> Run:
        """The run once it has ended, or waits for a person."""
        while (run := self.run(run_id)).status in ACTIVE:
            time.sleep(0.1)
        return run

    def approvals(self) -> Iterator[Approval]:
        return self.paged(Approval, "approvals", "approvals")

    def export_audit(self, filters: Json) -> Iterator[bytes]:
        with self.stream("audit/export", params=filters) as response:
            yield from response.iter_bytes()


def _valid(name: str) -> str:
    return name.encode(errors="replace").decode()
