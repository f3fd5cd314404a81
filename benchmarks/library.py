"""A library of 10,000 documents through the HTTP API: listing and filtering it, and changing 1,000 at once.

The documents are synthetic, of five passages each, with their points in the index and no files. Half are restricted.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import report, serve
from synthetic import WIDTH, WORDS, settings, store, words

from citewell.app.services import Services
from citewell.core.chunks import Chunk
from citewell.core.documents import Collection
from citewell.models import analyzer
from citewell.store.index import Point
from citewell.store.shards import placements

FOLDERS, CHUNKS, TIMES = 10, 5, 7
LISTINGS = {
    "first page, with folders": {"sort": "newest", "with_folders": True},
    "by name": {"sort": "key"},
    "search": {"search": "0042", "with_folders": True},
    "folder": {"folder": "team 3", "with_folders": True},
    "reader": {"reader": "group:sales"},
    "not in force": {"in_force": False},
    "1,000 a page": {"limit": 1000},
}
CHANGES = {
    "remove a reader": {"edit": {"remove_readers": ["group:sales"]}},
    "add a reader": {"edit": {"add_readers": ["group:legal"]}},
    "move": {"edit": {"collection": "old"}},
    "date": {"dates": {"effective_to": "2099-01-01"}},
    "delete": {"delete": True},
}


def fill(home, count):
    generator = np.random.default_rng(0)
    spelled = [f"w{word:05}".translate(str.maketrans("0123456789", "bcfhjkpqvz")) for word in range(WORDS)]
    texts = [" ".join(spelled[word] for word in text) for text in words(generator, count * CHUNKS, 40).tolist()]
    with closing(Services(settings(home))) as services:
        stamp, shared = services.models.embedding_stamp(), Collection(name="shared", writers=[], owner=None)
        with services.stores.catalog.write() as tx:
            tx.accounts.ensure_tenant("default")
            tx.documents.save_collection("default", shared)
            for number in range(count):
                readers = ["group:sales", "group:hr"] if number % 2 else ["everyone"]
                key, first = f"team {number % FOLDERS}/{number:05}.md", number * CHUNKS
                document, own = (
                    tx.documents.add("default", shared, key, "admin", readers),
                    texts[first : first + CHUNKS],
                )
                store(tx, document.id, stamp, [Chunk(text=t, section=(), page=None, parts=(), context="") for t in own])
                vectors = generator.standard_normal((CHUNKS, WIDTH), dtype=np.float32)
                points = [Point(first + at + 1, analyzer.passage_weights(t), vectors[at]) for at, t in enumerate(own)]
                services.stores.index.add(placements(tx, document.id)[0], points, stamp)
        services.stores.index.flush()


def median_ms(server, path, **options):
    def once():
        started = time.perf_counter()
        server.http.get(path, **options).raise_for_status()
        return (time.perf_counter() - started) * 1000

    cpu = server.cpu_seconds()
    wall = statistics.median(once() for _ in range(TIMES))
    return {"ms": round(wall), "cpu_ms": round((server.cpu_seconds() - cpu) * 1000 / TIMES)}


def changed(server, change):
    started, cpu = time.perf_counter(), server.cpu_seconds()
    run = server.http.post("/v1/documents/bulk", json={"filter": {"folder": "team 3"}, **change}).raise_for_status()
    server.wait({"run_id": run.json()["id"]})
    figures = {"seconds": round(time.perf_counter() - started, 1), "cpu_seconds": round(server.cpu_seconds() - cpu, 1)}
    return figures | {"changed": server.http.get(f"/v1/runs/{run.json()['id']}").json()["result"]["changed"]}


def main(home, count):
    if not home.exists():
        fill(home, count)
    with serve(home, CITEWELL_RERANK_MODEL="none") as server:
        key = server.http.post("/v1/users", json={"name": f"sam {time.time()}", "groups": ["sales"]}).json()["api_key"]
        callers = {"admin": {}, "member": {"Authorization": f"Bearer {key}"}}
        listings = {
            f"{name}, {caller}": median_ms(server, "/v1/documents", params={"limit": 50} | asked, headers=headers)
            for name, asked in LISTINGS.items()
            for caller, headers in callers.items()
        }
        newest = server.http.get("/v1/documents", params={"sort": "newest", "limit": 1}).json()["documents"][0]
        hints = median_ms(server, f"/v1/documents/{newest['id']}/version-hints")
        changes = {name: changed(server, change) for name, change in CHANGES.items()}
    report({"documents": count, "listing": listings, "version_hints": hints, "a tenth of them": changes})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--home", type=Path, help="a data folder that `fill` has made; it is changed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.home or Path(scratch) / "home", arguments.documents)
