"""One index alone: its write rate, its size, and the time of each subquery for readers of all and of 1% of the chunks.

The chunks are scale.py's: made-up words with a Zipf distribution, and random unit vectors. On a server they go into a
schema or collection of their own, which is dropped at the end.
"""

import argparse
import os
import secrets
import tempfile
import time
import zlib
from collections import Counter
from contextlib import closing, contextmanager
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import psycopg
from measuring import report
from synthetic import CHUNKS_A_DOCUMENT, QUERIES, WORDS, groups_of, percentiles, vectors_of, words

from citewell.core.dates import Window
from citewell.core.query import Scope
from citewell.store.index import Placement, Point
from citewell.store.index.edge.index import EdgeIndex
from citewell.store.index.factory import shared_index
from citewell.store.postgres import conninfo

DEPTH = 50
TERM_IDS = np.array([zlib.crc32(str(word).encode()) for word in range(WORDS)])
SCOPES = {
    name: Scope(tenant="default", readers=(group,), day=date(2026, 1, 1), documents=documents)
    for name, group, documents in [
        ("reads 100%", "all", None),
        ("reads 1%", "few", None),
        ("in 3 chosen documents", "all", ("0", "1", "2")),
    ]
}


@contextmanager
def on_edge():
    with tempfile.TemporaryDirectory() as home, closing(EdgeIndex(Path(home, "shard"))) as index:
        yield index, lambda: sum(file.stat().st_blocks for file in Path(home).rglob("*")) * 512


@contextmanager
def on_postgres(url, name):
    sizes = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE schemaname = %s"
    with psycopg.connect(conninfo(url, "INDEX_URL"), autocommit=True) as connection:
        try:
            with closing(shared_index(url, name, None, 2)) as index:
                yield index, lambda: int(connection.execute(sizes, [name]).fetchone()[0])
        finally:
            connection.execute(f"DROP SCHEMA IF EXISTS {name} CASCADE")


@contextmanager
def on_qdrant(url, name):
    from qdrant_client import QdrantClient

    key = os.environ.get("QDRANT_API_KEY")
    with closing(QdrantClient(url, port=None, api_key=key)) as client:
        try:
            with closing(shared_index(url, name, key, None)) as index:
                yield index, None
        finally:
            client.delete_collection(name)


def opened(url):
    if url == "edge":
        return on_edge()
    return (on_qdrant if url.startswith("http") else on_postgres)(url, f"citewell_benchmark_{secrets.token_hex(4)}")


def write(index, chunks, generator):
    """The seconds spent in the index, which is flushed after each document as an ingest does."""
    seconds = 0
    for number in range(chunks // CHUNKS_A_DOCUMENT):
        texts = TERM_IDS[words(generator, CHUNKS_A_DOCUMENT, 80)].tolist()
        weights = [{term: 2.2 * count / (count + 0.9) for term, count in Counter(text).items()} for text in texts]
        points = [Point(number * CHUNKS_A_DOCUMENT + at, weights[at], v) for at, v in enumerate(vectors_of(number))]
        named = {"tenant": "default", "collection": "shared", "document": str(number), "build": number}
        started = time.perf_counter()
        index.add(Placement(**named, readers=frozenset(groups_of(number)), window=Window()), points, "model")
        index.flush()
        seconds += time.perf_counter() - started
    return seconds


def timed(search, queries):
    times = []
    for query in [*queries[:5], *queries]:
        started = time.perf_counter()
        search(query)
        times.append((time.perf_counter() - started) * 1000)
    return percentiles(times[5:])


def measure(url, chunks):
    generator = np.random.default_rng(0)
    questions = [dict.fromkeys(terms, 1.0) for terms in TERM_IDS[words(generator, QUERIES, 6)].tolist()]
    vectors = vectors_of(chunks)[:QUERIES]
    with opened(url) as (index, size):
        figures = {"chunks_written_a_second": round(chunks / write(index, chunks, generator))}
        figures["bytes_a_chunk"] = round(size() / chunks) if size else "not measured"
        for name, scope in SCOPES.items():
            within = {"scope": scope, "limit": DEPTH, "hidden": ()}
            figures[name] = {
                "keywords": timed(partial(index.by_terms, **within), questions),
                "vectors": timed(partial(index.by_vector, space="model", **within), vectors),
            }
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="PostgreSQL's URL, Qdrant's (with any key in QDRANT_API_KEY), or the word edge")
    parser.add_argument("chunks", type=int, nargs="*", default=[20_000, 100_000])
    arguments = parser.parse_args()
    report({f"{chunks} synthetic chunks": measure(arguments.url, chunks) for chunks in arguments.chunks})


if __name__ == "__main__":
    main()
