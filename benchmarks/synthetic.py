"""Made-up words, vectors and documents, for the benchmarks that need a large catalog and no real text."""

import hashlib
from contextlib import closing

import numpy as np

from citewell.app.services import Services
from citewell.core.chunks import Chunk
from citewell.core.documents import Collection
from citewell.core.records import pack
from citewell.core.settings import load_settings
from citewell.models import analyzer
from citewell.store.index import Point
from citewell.store.placements import placements
from citewell.store.queries.builds import BuildRow
from citewell.store.queries.versions import VersionRow

CHUNKS_A_DOCUMENT, WORDS, WIDTH, QUERIES = 100, 50_000, 384, 100
# The commonest words of a language are stop words, which are not indexed.
ODDS = 1 / (np.arange(WORDS) + 50)


def settings(home):
    return load_settings(home=home, rerank_model="none")


def words(generator, *shape):
    return np.searchsorted(np.cumsum(ODDS / ODDS.sum()), generator.random(shape))


def vectors_of(document):
    vectors = np.random.default_rng(document).standard_normal((CHUNKS_A_DOCUMENT, WIDTH), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def groups_of(document):
    return ["all", *["half"] * (document % 2 == 0), *["few"] * (document % 100 == 0)]


def store(tx, document_id, stamp, chunks, sha256=""):
    named = dict.fromkeys(("sha256", "working_sha256"), sha256) | dict.fromkeys(("filename", "format", "run_id"), "")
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


def add_documents(home, count, passages=5):
    """Straight to the catalog and the index, in the folders `team 0` to `team 9`. The odd ones are restricted."""
    generator, archive = np.random.default_rng(0), Collection(name="archive", writers=[], owner=None)
    spelled = [f"w{word:05}".translate(str.maketrans("0123456789", "bcfhjkpqvz")) for word in range(WORDS)]
    with closing(Services(settings(home))) as services, services.stores.catalog.write() as tx:
        stamp, index = services.models.embedding_stamp(), services.stores.index
        tx.accounts.ensure_tenant("default")
        tx.documents.save_collection("default", archive)
        for number, rows in enumerate(words(generator, count, passages, 40).tolist()):
            readers = ["group:sales", "group:hr"] if number % 2 else ["everyone"]
            document = tx.documents.add("default", archive, f"team {number % 10}/{number:05}.md", "admin", readers)
            texts = [" ".join(spelled[word] for word in row) for row in rows]
            original = "\n\n".join(texts).encode()
            path = services.stores.files.path(hashlib.sha256(original).hexdigest())
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(original)
            chunks = [Chunk(text=text, section=(), page=None, parts=(), context="") for text in texts]
            store(tx, document.id, stamp, chunks, path.name)
            [placement] = placements(tx, document.id)
            ids = [row.id for row in tx.builds.chunks(placement.build, 0, passages)]
            index.add(placement, list(map(Point, ids, map(analyzer.passage_weights, texts), vectors_of(number))), stamp)
        index.flush()
        index.optimize(lambda: False)


def percentiles(milliseconds):
    return {f"p{share}_ms": round(float(np.percentile(milliseconds, share)), 1) for share in (50, 95)}
