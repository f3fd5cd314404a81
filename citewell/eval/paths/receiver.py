"""Stands in for every destination, on this machine, and keeps what really arrives."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex
from typing import Any

from citewell.core.actions import Destination


@dataclass(frozen=True)
class Arrival:
    destination: Destination
    operation_id: str
    text: str
    report_id: str


class Receiver(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.arrivals: list[Arrival] = []
        self.by_path: dict[str, Destination] = {}
        threading.Thread(target=self.serve_forever, args=[0.02], name="citewell-receiver", daemon=True).start()

    def destination(self, name: str, audience: str) -> Destination:
        url, path = f"http://127.0.0.1:{self.server_port}", f"/{token_hex(8)}"
        self.by_path[path] = Destination(name=name, address=url + path, audience=audience, status_url=f"{url}/status")
        return self.by_path[path]

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        if (destination := self.server.by_path.get(self.path)) is None:
            self.send_error(404)
            return
        data = json.loads(self.rfile.read(int(self.headers["content-length"])))["data"]
        text = f"{data['subject']}\n{data['text']}"
        self.server.arrivals.append(Arrival(destination, self.headers["webhook-id"], text, data.get("report_id", "")))
        self._reply({})

    def do_GET(self) -> None:
        has_arrived = any(self.path == f"/status/{each.operation_id}" for each in self.server.arrivals)
        self._reply({"status": "done" if has_arrived else "failed"})

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _reply(self, said: dict[str, str]) -> None:
        body = json.dumps(said).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
