"""Made-up words, vectors and documents, for the benchmarks that need a large catalog and no real text."""

import numpy as np

from citewell.core.records import pack
from citewell.core.settings import load_settings
from citewell.models import analyzer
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
