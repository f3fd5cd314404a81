"""Hybrid search before reranking at 10,000 to 1,000,000 chunks: time, memory, and recall under permission filters.

The chunks are synthetic: made-up words with a Zipf distribution, and random unit vectors. A search is the product's
own, from planning to fusion with the catalog's check, less the time to embed the question.
"""

import argparse
import multiprocessing
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from measuring import report
from threadpoolctl import threadpool_limits

from citewell import Box, Principal
from citewell.app.services import Services
from citewell.core.chunks import Chunk, ChunkPart
from citewell.core.documents import Collection
from citewell.core.query import make_query
from citewell.core.records import pack
from citewell.core.settings import load_settings
from citewell.core.trace import Trace
from citewell.models import analyzer
from citewell.store.index import Point
from citewell.store.queries.builds import BuildRow
from citewell.store.queries.versions import VersionRow
from citewell.store.shards import placements

CHUNKS_A_DOCUMENT, WORDS, WIDTH, QUERIES = 100, 50_000, 384, 100
# The commonest words of a language are stop words, which are not indexed.
ODDS = 1 / (np.arange(WORDS) + 50)
SHARES = {"1%": ["few"], "50%": ["half"], "100%": ["all"]}


def settings(home):
    return load_settings(home=home, rerank_model="none")


def words(generator, *shape):
    return np.searchsorted(np.cumsum(ODDS / ODDS.sum()), generator.random(shape))


def vectors_of(document):
    vectors = np.random.default_rng(document).standard_normal((CHUNKS_A_DOCUMENT, WIDTH), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def groups_of(document):
    return ["all", *["half"] * (document % 2 == 0), *["few"] * (document % 100 == 0)]


def build(home, chunks):
    generator = np.random.default_rng(0)
    spelled = [f"w{word:05}".translate(str.maketrans("0123456789", "bcfhjkpqvz")) for word in range(WORDS)]
    ids = [next(iter(analyzer.passage_weights(word))) for word in spelled]
    boxes = tuple(Box(1, 0.1234, 0.2345, 0.8765, 0.2567) for _ in range(2))
    sentences = tuple(ChunkPart("sentence", start, start + 139, boxes) for start in range(0, 560, 140))
    with closing(Services(settings(home))) as services:
        stamp, shared = services.models.embedding_stamp(), Collection(name="shared", writers=[], owner=None)
        with services.stores.catalog.write() as tx:
            tx.accounts.ensure_tenant("default")
            tx.documents.save_collection("default", shared)
            for number in range(chunks // CHUNKS_A_DOCUMENT):
                readers = [f"group:{group}" for group in groups_of(number)]
                document = tx.documents.add("default", shared, str(number), "admin", readers)
                texts = words(generator, CHUNKS_A_DOCUMENT, 80).tolist()
                made = [
                    Chunk(text=" ".join(spelled[w] for w in text), section=(), page=page, parts=sentences, context="")
                    for page, text in enumerate(texts, 1)
                ]
                store(tx, document.id, stamp, made)
                first = number * CHUNKS_A_DOCUMENT + 1
                points = [
                    Point(first + at, {ids[word]: 1.1 + (at + word) % 7 / 10 for word in text}, vector)
                    for at, (text, vector) in enumerate(zip(texts, vectors_of(number), strict=True))
                ]
                services.stores.index.add(placements(tx, document.id)[0], points, stamp)
        services.stores.index.flush()
    return [" ".join(spelled[word] for word in question) for question in words(generator, QUERIES, 6)]


def store(tx, document_id, stamp, chunks):
    named = dict.fromkeys(("sha256", "working_sha256", "filename", "format", "run_id"), "")
    dates = {"effective_from": None, "effective_to": None, "date_stated": False}
    tx.versions.add(VersionRow(document_id=document_id, number=1, size=0, status="ready", **named, **dates))
    version = tx.versions.get(document_id, 1)
    made_by = {"parser": "", "analyzer": analyzer.VERSION, "embedding": stamp, "quick": False}
    build_id = tx.builds.stage(
        BuildRow(version_id=version.id, title="", pages=None, warnings=[], tables=[], card={}, **made_by)
    )
    tx.builds.add("chunks", build_id, 0, [pack(chunk) for chunk in chunks])
    tx.builds.go_live(build_id)
    tx.versions.save(version)


def percentiles(milliseconds):
    return {f"p{share}_ms": round(float(np.percentile(milliseconds, share)), 1) for share in (50, 95)}


def search(home, chunks, questions):
    figures, found = {}, {}
    with closing(Services(settings(home))) as services:
        for share, groups in SHARES.items():
            times, stages, found[share] = [], {}, []
            for question in [*questions[:5], *questions]:
                trace, started = Trace(id="", question=question), time.perf_counter()
                services.search.retriever.rank(Principal("reader", groups), make_query(question), trace)
                spans = {span.stage: span for span in trace.spans}
                apart = spans["embed"].milliseconds + spans["reranked"].milliseconds
                times.append((time.perf_counter() - started) * 1000 - apart)
                for name, span in spans.items():
                    stages.setdefault(name, []).append(span.milliseconds)
                with services.stores.catalog.read() as tx:
                    best = spans["vectors"].candidates[:10]
                    keys = tx.documents.keys(hit.document_id for hit in best)
                found[share].append({int(keys[hit.document_id]) * CHUNKS_A_DOCUMENT + hit.chunk for hit in best})
            medians = {name: round(float(np.median(each)), 1) for name, each in stages.items()}
            figures[f"reads {share}"] = percentiles(times[5:]) | {"median_ms_by_stage": medians}
        figures["resident_mb"] = round(psutil.Process().memory_info().rss / 1e6)
        asked = [services.models.embedder().query(question) for question in questions]
    return figures | against_numpy(chunks, asked, found, figures)


def against_numpy(chunks, asked, found, figures):
    documents = range(chunks // CHUNKS_A_DOCUMENT)
    matrix, times, scores = np.concatenate([vectors_of(document) for document in documents]), [], []
    with threadpool_limits(1):
        for vector in asked:
            started = time.perf_counter()
            scores.append(matrix @ vector)
            np.argpartition(-scores[-1], 50)
            times.append((time.perf_counter() - started) * 1000)
    for share, [group] in SHARES.items():
        readable = np.repeat([group in groups_of(document) for document in documents], CHUNKS_A_DOCUMENT)
        exact = [set(np.argpartition(-np.where(readable, each, -9), 10)[:10].tolist()) for each in scores]
        recall = np.mean([len(right & got) / 10 for right, got in zip(exact, found[share][5:], strict=True)])
        figures[f"reads {share}"]["vector_recall_at_10"] = round(float(recall), 3)
    return {"numpy_scan": percentiles(times)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chunks", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    figures = {}
    for chunks in parser.parse_args().chunks:
        # Each in a process of its own, so that the memory is that of searching alone.
        with tempfile.TemporaryDirectory() as home, multiprocessing.get_context("spawn").Pool(1, None, (), 1) as pool:
            questions = pool.apply(build, (home, chunks))
            figures[f"{chunks} synthetic chunks"] = pool.apply(search, (home, chunks, questions)) | {
                "disk_mb": round(sum(file.stat().st_blocks for file in Path(home).rglob("*")) * 512 / 1e6)
            }
    report(figures)


if __name__ == "__main__":
    main()
