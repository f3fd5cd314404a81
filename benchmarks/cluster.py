"""Two servers and two workers on PostgreSQL and Redis: what work costs in each part, and how soon a run is taken over.

It starts the services as the tests do, so run it from the repository's root, with `initdb` and `redis-server` on PATH.
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
from measuring import read_jsonl, report, upload_abstracts

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.backends.cluster import SERVERS, WORKERS, Cluster
from tests.chat_server import ChatServer, Say
from tests.services import Postgres, Redis
from tests.support import until

ABSTRACTS, QUESTIONS = 400, 40


class Meter:
    def __init__(self, cluster, database, name):
        self._database, self._name = database, name
        postmaster = int(Path(database.folder, "data", "postmaster.pid").read_text().split()[0])
        self._pids = {"citewell": [member.process.pid for member in cluster.members.values()], "postgres": [postmaster]}

    def of(self, work):
        before = self._read()
        count = work()
        return {name: round((value - before[name]) / count, 1) for name, value in self._read().items()}

    def _read(self):
        self._database.execute("VACUUM", self._name)
        found = {"bytes": self._database.execute("SELECT pg_database_size(current_database())", self._name)[0][0]}
        for part, pids in self._pids.items():
            every = [each for pid in pids for each in (psutil.Process(pid), *psutil.Process(pid).children())]
            found[f"{part}_cpu_ms"] = 1000 * sum(sum(each.cpu_times()[:4]) for each in every)
        return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds scifact/")
    records = read_jsonl(parser.parse_args().data / "scifact" / "corpus.jsonl")[:ABSTRACTS]
    titles = (record["title"] for record in records)
    with tempfile.TemporaryDirectory() as folder, Postgres() as database, Redis() as redis, ChatServer() as model:
        url = database.new_database()
        name = url.split("/")[3].split("?")[0]
        settings = {"DATABASE_URL": url, "REDIS_URL": redis.url, "FILES_URL": f"{folder}/files", "LLM_URL": model.url}
        with Cluster(Path(folder), settings | {"LLM_MODEL": "scripted"}) as cluster:
            http = cluster.running(*SERVERS, *WORKERS)[0].admin
            meter, seconds = Meter(cluster, database, name), {}

            def ingest():
                for upload in upload_abstracts(SimpleNamespace(http=http), records, "shared"):
                    http.ended(upload["run_id"])
                return database.execute("SELECT count(*) FROM chunks", name)[0][0]

            def ask(route, field, **more):
                for _ in range(QUESTIONS):
                    started = time.perf_counter()
                    http.post(f"/v1/{route}", json={field: next(titles), **more}).raise_for_status()
                    seconds.setdefault(route, []).append(time.perf_counter() - started)
                return QUESTIONS

            figures = {
                "a chunk": meter.of(ingest),
                "a search": meter.of(lambda: ask("search", "query")),
                "a quoted answer": meter.of(lambda: ask("answers", "question", mode="quote")),
                "p50_s": {route: round(statistics.median(each), 2) for route, each in seconds.items()},
                "mb": {
                    n: round(psutil.Process(m.process.pid).memory_info().rss / 1e6) for n, m in cluster.members.items()
                },
                "connections": database.execute("SELECT count(*) FROM pg_stat_activity WHERE datname LIKE 'test%'")[0][
                    0
                ],
            }
            model.script(Say("Never said.", gate=(1, threading.Event())), "NO_ANSWER")
            http.post("/v1/runs", json={"question": next(titles)}).raise_for_status()
            until(lambda: model.requests)
            key = next(value for header, value in dict(model.heads[0][1]).items() if header.lower() == "authorization")
            cluster[key.removeprefix("Bearer key-of-")].kill()
            killed = time.perf_counter()
            until(lambda: len(model.requests) > 1)
            report(figures | {"takeover_s": round(time.perf_counter() - killed, 1)})


if __name__ == "__main__":
    main()
