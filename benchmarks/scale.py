"""Hybrid search before reranking in a large index: time, memory, disk, and recall under permission filters.

The sample is the embedded chunks of real data folders, and the first chunks of the index are those as they are. Each
later one repeats a real text. Its vector mixes three real ones, in a way that keeps their mean and covariance.

A search is the product's own, from the speller to fusion with the catalog's check, less the time to embed the question.
A folder given as `--home` is kept, so a later run grows it to a larger size, or only times it again.
"""

import argparse
import multiprocessing
import pickle
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from measuring import read_jsonl, report
from synthetic import CHUNKS_A_DOCUMENT, percentiles, store
from threadpoolctl import threadpool_limits

from citewell import Principal
from citewell.app.services import Services
from citewell.core.documents import Collection
from citewell.core.principal import ADMIN
from citewell.core.query import make_query
from citewell.core.settings import load_settings
from citewell.core.trace import Trace
from citewell.language.language import ENGLISH, languages_of
from citewell.models import analyzer
from citewell.store.index import Point
from citewell.store.placements import placements
from citewell.store.sqlite_catalog import SqliteCatalog

TEAMS, DOCUMENTS_A_COMMIT, DOCUMENTS_A_SCAN, SCANS = 400, 656, 10_000, 15
ASKERS = {
    "reads 1%": ["few"],
    "reads 50%": ["half"],
    "reads all": ["all"],
    "in 100 groups, reads 25%": [f"team{team}" for team in range(0, TEAMS, 4)],
}
STAGES = ("spelling", "plan", "keywords", "vectors", "permitted", "fused")
KEPT = 0.8
"""How much of a real vector's difference from the mean a derived one keeps."""


def groups_of(document):
    return ["all", f"team{document % TEAMS}", *["half"] * (document % 2 == 0), *["few"] * (document % 100 == 0)]


class Sample:
    """Real chunks and questions, and any number of documents made from them."""

    def __init__(self, folders, question_files):
        rows = {row.vector.tobytes(): row for folder in folders for row in embedded_chunks(folder)}
        self.chunks = [row.chunk for row in rows.values()]
        self.terms = [analyzer.passage_weights(chunk.searched) for chunk in self.chunks]
        self.vectors = np.array([row.vector for row in rows.values()])
        self.mean = self.vectors.mean(axis=0)
        asked = (line["question"] for path in question_files for line in read_jsonl(path))
        # Another language would load a second embedder.
        self.questions = [question for question in asked if languages_of(question) == (ENGLISH,)]

    def texts_of(self, document):
        return np.arange(document * CHUNKS_A_DOCUMENT, (document + 1) * CHUNKS_A_DOCUMENT) % len(self.chunks)

    def vectors_of(self, document):
        if (document + 1) * CHUNKS_A_DOCUMENT <= len(self.chunks):
            return self.vectors[self.texts_of(document)]
        # A run of real chunks, so that a document keeps to its subject, and two others at random for each.
        generator, count = np.random.default_rng(document), len(self.chunks)
        own = self.vectors[(generator.integers(count) + np.arange(CHUNKS_A_DOCUMENT)) % count] - self.mean
        others = (self.vectors[generator.integers(count, size=(2, CHUNKS_A_DOCUMENT))] - self.mean).sum(axis=0)
        mixed = self.mean + KEPT * own + ((1 - KEPT**2) / 2) ** 0.5 * others
        return (mixed / np.linalg.norm(mixed, axis=1, keepdims=True)).astype(np.float16).astype(np.float32)


def embedded_chunks(folder):
    with tempfile.TemporaryDirectory() as scratch:
        for file in folder.glob("catalog.db*"):
            shutil.copy(file, scratch)
        with closing(SqliteCatalog(Path(scratch, "catalog.db"))) as catalog:
            catalog.migrate()
            with catalog.read() as tx:
                counts = tx.builds.live_chunk_counts()
                rows = [row for build, count in counts.items() for row in tx.builds.chunks(build, 0, count)]
    return [row for row in rows if row.vector is not None]


def sample_in(home):
    return pickle.loads((home / "sample.pickle").read_bytes())


@contextmanager
def opened(home, urls):
    with closing(Services(load_settings(home=home / "data", rerank_model="none", **urls))) as services:
        with services.stores.catalog.read() as tx:
            first = tx.builds.get(1)
        if first:
            # The vectors are the sample's whichever embedder is the default now, so a kept folder stays of use.
            services.models.embedding_stamp = lambda: first.embedding
        yield services


def cpu_seconds():
    return sum(psutil.Process().cpu_times()[:4])


def grow(home, urls, chunks):
    """Adds the documents that the folder lacks, and gives the CPU time that each new chunk took."""
    sample, shared = sample_in(home), Collection(name="shared", writers=[], owner=None)
    with opened(home, urls) as services:
        stores, stamp = services.stores, services.models.embedding_stamp()
        with stores.catalog.write() as tx:
            tx.accounts.ensure_tenant("default")
            tx.documents.save_collection("default", shared)
            held = {int(document.key) for document in tx.documents.every()}
        if len(held) > chunks // CHUNKS_A_DOCUMENT:
            raise SystemExit(f"{home} holds {len(held) * CHUNKS_A_DOCUMENT} chunks already.")
        new = [number for number in range(chunks // CHUNKS_A_DOCUMENT) if number not in held]
        seconds = {"catalog": 0, "index": 0}
        for first in range(0, len(new), DOCUMENTS_A_COMMIT):
            started = cpu_seconds()
            with stores.catalog.write() as tx:
                made = [add(tx, shared, stamp, sample, number) for number in new[first : first + DOCUMENTS_A_COMMIT]]
            stored = cpu_seconds()
            for placed, points in made:
                stores.index.add(placed, points, stamp)
            stores.index.flush()
            stores.index.optimize(lambda: False)
            seconds["catalog"] += stored - started
            seconds["index"] += cpu_seconds() - stored
    added = len(new) * CHUNKS_A_DOCUMENT
    return {
        f"{store}_cpu_ms_a_chunk": round(spent * 1000 / added, 3) for store, spent in seconds.items() if len(new) > 1
    }


def add(tx, collection, stamp, sample, number):
    readers = [f"group:{group}" for group in groups_of(number)]
    document = tx.documents.add("default", collection, str(number), "admin", readers)
    texts, vectors = sample.texts_of(number), sample.vectors_of(number)
    store(tx, document.id, stamp, [sample.chunks[at] for at in texts])
    [placed] = placements(tx, document.id)
    first = tx.builds.chunks(placed.build, 0, 1)[0].id
    ids = range(first, first + CHUNKS_A_DOCUMENT)
    tx.builds.set_vectors((at, f"{at:032}", vector) for at, vector in zip(ids, vectors, strict=True))
    return placed, [Point(*each) for each in zip(ids, (sample.terms[at] for at in texts), vectors, strict=True)]


def search(home, urls, questions):
    """The figures, and for each asker each question's vector and the ten chunks that were found nearest to it."""
    figures, found, started = {}, {}, cpu_seconds()
    with opened(home, urls) as services:
        figures["start_cpu_s"] = round(cpu_seconds() - started, 1)
        embedder = services.models.embedder()
        embedder.query = cache(embedder.query)
        for name, groups in ASKERS.items():
            # Each search is a new user's, so that nothing is remembered of the asker's permissions.
            asked = [(Principal(f"reader{at}", groups), make_query(text)) for at, text in enumerate(questions * 2)]
            # The first round embeds the questions.
            searches = [timed_search(services, *each) for each in asked][len(questions) :]
            wall, cpu, stages, found[name] = zip(*searches, strict=True)
            medians = {stage: round(float(np.median([each.get(stage, 0) for each in stages])), 1) for stage in STAGES}
            figures[name] = percentiles(wall) | {"cpu": percentiles(cpu), "median_ms_by_stage": medians}
        figures["resident_mb"] = round(psutil.Process().memory_info().rss / 1e6)
        figures |= {} if any(urls.values()) else delete_one(services)
    return figures, found


def timed_search(services, asker, query):
    trace, wall, cpu = Trace(id="", question=query.text), time.perf_counter(), time.process_time()
    plan, *_ = services.search.retriever._search_and_fuse(asker, query, trace, None)
    wall, cpu = (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000
    best = next(span for span in trace.spans if span.stage == "vectors").candidates[:10]
    with services.stores.catalog.read() as tx:
        keys = tx.documents.keys(hit.document_id for hit in best)
    nearest = {int(keys[hit.document_id]) * CHUNKS_A_DOCUMENT + hit.chunk for hit in best}
    stages = {span.stage: span.milliseconds for span in trace.spans}
    return wall, cpu, stages, (services.models.embedder().query(plan.core), nearest)


def delete_one(services):
    """The CPU time to delete a document of a sealed shard, and for the compaction that follows. `grow` puts it back."""
    with services.stores.catalog.read() as tx:
        documents = tx.documents.every()
    started = cpu_seconds()
    services.documents.library.delete(ADMIN, documents[len(documents) // 2].id)
    deleted = cpu_seconds()
    services.stores.renewal.renew(lambda: None, thoroughly=False)
    return {"delete_cpu_s": round(deleted - started, 2), "compaction_cpu_s": round(cpu_seconds() - deleted, 1)}


def against_numpy(sample, chunks, found):
    """The median time of one exact scan, and each asker's recall. It holds a million vectors at a time."""
    scan_ms, best = 0, {name: [[] for _ in searches] for name, searches in found.items()}
    documents = range(chunks // CHUNKS_A_DOCUMENT)
    for first in range(0, len(documents), DOCUMENTS_A_SCAN):
        some, times = documents[first : first + DOCUMENTS_A_SCAN], []
        matrix = np.empty((len(some), CHUNKS_A_DOCUMENT, len(sample.mean)), np.float32)
        for at, document in enumerate(some):
            matrix[at] = sample.vectors_of(document)
        matrix = matrix.reshape(-1, len(sample.mean))
        for vector in matrix[:SCANS]:
            started = time.process_time()
            np.argpartition(matrix @ vector, -50)
            times.append((time.process_time() - started) * 1000)
        scan_ms += np.median(times)
        for name, searches in found.items():
            is_readable = [not set(ASKERS[name]).isdisjoint(groups_of(document)) for document in some]
            readable = np.flatnonzero(np.repeat(is_readable, CHUNKS_A_DOCUMENT))
            for kept, scores in zip(best[name], np.array([vector for vector, _ in searches]) @ matrix.T, strict=True):
                nearest = readable[np.argpartition(scores[readable], -10)[-10:]]
                kept += zip(scores[nearest], (nearest + first * CHUNKS_A_DOCUMENT).tolist(), strict=True)
    recalls = {
        name: np.mean([len(got & {at for _, at in sorted(kept)[-10:]}) / 10 for kept, (_, got) in both])
        for name in found
        for both in [zip(best[name], found[name], strict=True)]
    }
    return float(scan_ms), recalls


def in_own_process(function, *arguments):
    """So that the memory of searching is that of searching alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def megabytes(paths):
    return round(sum(path.stat().st_blocks for path in paths) * 512 / 1e6)


def measure(home, urls, chunks):
    sample = sample_in(home)
    figures = in_own_process(grow, home, urls, chunks)
    timings, found = in_own_process(search, home, urls, sample.questions)
    with threadpool_limits(1):
        scan_ms, recalls = against_numpy(sample, chunks, found)
    for name, recall in recalls.items():
        timings[name] |= {"p95_in_scans": round(timings[name]["p95_ms"] / scan_ms, 2), "recall_at_10": round(recall, 3)}
    sizes = {"index_mb": megabytes(home.glob("data/index/**/*")), "catalog_mb": megabytes(home.glob("data/catalog*"))}
    return figures | timings | {"numpy_scan_ms": round(scan_ms, 1)} | ({} if any(urls.values()) else sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chunks", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--like", type=Path, nargs="+", help="data folders with real documents, which are only read")
    parser.add_argument("--questions", type=Path, nargs="+", help="JSON Lines files with a `question` on each line")
    parser.add_argument("--home", type=Path, help="a folder to keep, which needs the two options above only once")
    parser.add_argument("--database-url", help="an empty PostgreSQL database, for the catalog and the index")
    parser.add_argument("--index-url", help="PostgreSQL's URL or Qdrant's, for the index alone")
    given = parser.parse_args()
    urls = {"database_url": given.database_url, "index_url": given.index_url}
    with tempfile.TemporaryDirectory() as scratch:
        home = given.home or Path(scratch)
        if not (home / "sample.pickle").exists():
            if not (given.like and given.questions):
                parser.error("a new folder needs --like and --questions")
            home.mkdir(parents=True, exist_ok=True)
            (home / "sample.pickle").write_bytes(pickle.dumps(Sample(given.like, given.questions)))
        sample = sample_in(home)
        figures = {f"{chunks} chunks": measure(home, urls, chunks) for chunks in sorted(given.chunks)}
    report({"real_chunks": len(sample.chunks), "questions": len(sample.questions), **figures})


if __name__ == "__main__":
    main()
