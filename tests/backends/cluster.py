"""Two servers and two workers, each a process with a data folder of its own, on one PostgreSQL and one Redis."""

import json
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support import ADMIN_KEY, Caller, environment, until

SERVERS, WORKERS = ("api-1", "api-2"), ("worker-1", "worker-2")


class Member:
    def __init__(self, folder, name, settings):
        self.name, self.log = name, folder / f"{name}.log"
        command = [sys.executable, "-m", "citewell", "serve" if name in SERVERS else "worker", "--port", "0", "--json"]
        # The chat model can tell by the key which worker is calling.
        given = settings | {"ADMIN_KEY": ADMIN_KEY, "LLM_API_KEY": f"key-of-{name}"}
        variables = environment(folder / name, **{f"CITEWELL_{name}": str(value) for name, value in given.items()})
        variables["OTEL_BSP_SCHEDULE_DELAY"] = "200"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=log, cwd=folder)
        self.url = None

    def wait_until_ready(self):
        if self.url is None:
            line = self.process.stdout.readline()
            assert line, self.log.read_text()
            self.url = json.loads(line)["url"]
            self.admin = Caller(self.url, ADMIN_KEY)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)


class Cluster:
    def __init__(self, folder, settings):
        self._folder, self._settings, self.members = folder, settings, {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for member in self.members.values():
            member.kill()

    def __getitem__(self, name):
        return self.members[name]

    def running(self, *names):
        """Starts those of them that are not, all at once."""
        for name in names:
            if name not in self.members or self[name].process.poll() is not None:
                self.members[name] = Member(self._folder, name, self._settings)
        for name in names:
            self[name].wait_until_ready()
        until(lambda: all(self[name].admin.get("/readyz").json() == {"status": "ready"} for name in names))
        return [self[name] for name in names]

    def alive(self, names):
        """Any one of them, so that a test need not start what it does not use."""
        living = [name for name in names if name in self.members and self[name].process.poll() is None]
        return self.running((living or names)[0])[0]


class Collector:
    """Receives spans as an OpenTelemetry collector does."""

    def __init__(self):
        self.spans, self.raw = [], b""
        collector = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                for process in ExportTraceServiceRequest.FromString(body).resource_spans:
                    collector.spans += [span for scope in process.scope_spans for span in scope.spans]
                collector.raw += body
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def of_trace(self, trace_id):
        return {span.name: span for span in self.spans if span.trace_id.hex() == trace_id}
