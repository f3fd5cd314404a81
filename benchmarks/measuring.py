"""What the benchmarks share: a real server, and its memory and CPU time with its children's."""

import json
import math
import os
import platform
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import httpx2
import psutil

KEY = "benchmark"


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def percentile(values, at):
    return sorted(values)[math.ceil(len(values) * at / 100) - 1]


def upload_abstracts(server, records, collection):
    """As Markdown files of twenty."""
    uploads = []
    for first in range(0, len(records), 20):
        text = "\n\n".join(f"## {record['title']}\n\n{record['text']}" for record in records[first : first + 20])
        sent = server.http.post("/v1/documents", files={"file": (f"{first}.md", text)}, data={"collection": collection})
        uploads.append(sent.raise_for_status().json())
    return uploads


def report(figures):
    print(json.dumps({"machine": f"{platform.machine()}, {os.cpu_count()} cores", **figures}, indent=2))


class Served:
    def __init__(self, process, url):
        self.process = process
        self.http = httpx2.Client(
            base_url=url, headers={"Authorization": f"Bearer {KEY}"}, timeout=None, trust_env=False
        )
        self.peak_mb = self.peak_with_children_mb = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def upload(self, path, **fields):
        with path.open("rb") as file:
            return (
                self.http.post("/v1/documents", files={"file": (path.name, file)}, data=fields)
                .raise_for_status()
                .json()
            )

    def wait(self, upload, until="end"):
        """Follows the upload's events to its end, or to a stage such as `searchable`."""
        with self.http.stream("GET", f"/v1/runs/{upload['run_id']}/events") as events:
            for line in events.iter_lines():
                if f'"stage": "{until}"' in line or '"succeeded"' in line:
                    return
        raise RuntimeError(self.http.get(f"/v1/runs/{upload['run_id']}").text)

    def cpu_seconds(self):
        """Of the server and of its children, living or ended."""
        return sum(sum(process.cpu_times()[:4]) for process in (self.process, *self.process.children()))

    def _watch(self):
        while self.process.poll() is None:
            with suppress(psutil.Error):
                own = self.process.memory_info().rss / 1e6
                children = sum(child.memory_info().rss for child in self.process.children()) / 1e6
                self.peak_mb = max(self.peak_mb, round(own))
                self.peak_with_children_mb = max(self.peak_with_children_mb, round(own + children))
            time.sleep(0.1)


@contextmanager
def serve(home, **variables):
    environment = os.environ | {"CITEWELL_HOME": str(home), "CITEWELL_ADMIN_KEY": KEY} | variables
    command = [sys.executable, "-m", "citewell", "serve", "--port", "0", "--json"]
    process = psutil.Popen(command, env=environment, stdout=subprocess.PIPE)
    try:
        yield Served(process, json.loads(process.stdout.readline())["url"])
    finally:
        process.terminate()
        process.wait()
