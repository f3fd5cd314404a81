"""A real mail server and a real webhook receiver on loopback, which can stop in the middle of a delivery."""

import asyncio
import json
import socket
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller


class _Receiver:
    def __init__(self):
        self.received = []
        self.released = threading.Event()
        """While it is clear, a delivery is taken and not acknowledged."""
        self.released.set()


class Mailbox(_Receiver):
    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.refusals = []
        self.url, self.address = f"smtp://127.0.0.1:{port}", "finance@example.com"
        self._controller = Controller(self, hostname="127.0.0.1", port=port, server_hostname="localhost")
        self._controller.start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._controller.stop()

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        await asyncio.to_thread(self.released.wait)
        return "250 OK"


class Hook(_Receiver):
    def __enter__(self):
        self.replies, self.statuses, self.looked_up = [200], ["pending"], 0
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                status = hook.replies.pop(0) if len(hook.replies) > 1 else hook.replies[0]
                if status < 300 or status in (303, 500):
                    hook.received.append((dict(self.headers), body))
                hook.released.wait()
                self._reply(status, b"", Location="/status/1")

            def do_GET(self):
                hook.looked_up += 1
                status = hook.statuses.pop(0) if len(hook.statuses) > 1 else hook.statuses[0]
                self._reply(200, json.dumps({"status": status}).encode())

            def _reply(self, status, body, **headers):
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.handle_error = lambda *_: None
        self.address = f"http://127.0.0.1:{self._http.server_port}/hook"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._http.shutdown()
        self._http.server_close()
