"""What Qdrant's adapter makes of a server's refusals."""

import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from qdrant_client import QdrantClient

from citewell.core.errors import Outage, Unavailable
from citewell.store.index.factory import shared_index


@contextmanager
def answering(answer):
    """A stand-in for what local mode cannot do: `answer` gives the status and body for a method and path."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(self.command, self.path)
            self.send_response(status)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        do_GET = do_PUT = do_POST = respond

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with closing(shared_index(f"http://127.0.0.1:{server.server_port}", "own", None, None)) as index:
                yield index
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "code", "said"),
    [
        (200, {"title": "qdrant", "version": "1.9.7"}, "unavailable", "1.9.7. Upgrade it to 1.19"),
        (200, "<html>Welcome</html>", "unavailable", "does not answer as Qdrant does"),
        (401, "Invalid API key or JWT", "unavailable", "refused the API key"),
        (404, "No such page", "unavailable", "404: No such page"),
        (503, "Starting", "outage", "503: Starting"),
    ],
)
def test_what_a_qdrant_server_refuses_is_named(status, body, code, said):
    with answering(lambda *_: (status, body)) as index, pytest.raises(Unavailable, match=said) as raised:
        index.count()
    assert raised.value.code == code


def test_qdrant_may_have_made_the_collection_for_another_and_may_leave_a_write_waiting(monkeypatch):
    monkeypatch.setattr("citewell.store.index.qdrant.time", SimpleNamespace(sleep=lambda _: None))
    local = QdrantClient(":memory:")
    local.create_collection("own", vectors_config={})
    answers = {
        "GET /": (200, {"title": "qdrant", "version": "1.19.0"}),
        "GET /collections/own/exists": (200, {"result": {"exists": False}}),
        "PUT /collections/own": (409, {"status": {"error": "Collection `own` already exists!"}}),
        "GET /collections/own": (200, {"result": local.get_collection("own").model_dump(mode="json")}),
        "PUT /collections/own/index": (200, {"result": {"status": "completed"}}),
        "POST /collections/own/points/count": (200, {"result": {"count": 3}}),
        "POST /collections/own/points/delete": (200, {"result": {"status": "wait_timeout"}}),
    }
    with answering(lambda method, path: answers[f"{method} {path.partition('?')[0]}"]) as index:
        assert index.count() == 3
        with pytest.raises(Outage, match="too busy"):
            index.remove("d1")
