"""Ranks a corpus: its segments in numpy, and its loose builds from their rows."""

import math
from collections.abc import Iterator, Mapping
from itertools import starmap

import numpy as np

from citewell.store.index import Scored, idf
from citewell.store.index.pgvector.connection import IndexConnection
from citewell.store.index.pgvector.corpus import PostingsCache, SearchCorpus
from citewell.store.index.pgvector.segments import Array, Postings, best

_RESCORED_A_HIT, _FEWEST_RESCORED = 10, 500
_NARROW = 0.2
"""Below this share of a segment, picking out the allowed vectors is quicker than estimating them all."""

_LOOSE_POSTINGS = """
SELECT (
    SELECT string_agg(
        int8send(id) || int8send(build) || int4send(term) || float4send(weights[array_position(terms, term)]), ''
    )
    FROM {own}.points, unnest(:terms) AS term WHERE build = loose AND term = ANY(terms)
) FROM unnest(:builds) AS loose
"""
_LOOSE_POSTING = np.dtype([("id", ">i8"), ("build", ">i8"), ("term", ">i4"), ("weight", ">f4")])
# OFFSET 0 holds the planner to one look-up for each build or point, whatever its statistics say.
_EXACT = """
SELECT id, -(embedding OPERATOR({vector}.<#>) CAST(:vector AS {vector}.vector)) AS score FROM (
    SELECT point.* FROM unnest(:builds) AS loose,
        LATERAL (SELECT * FROM {own}.vectors WHERE build = loose OFFSET 0) AS point
    UNION ALL
    SELECT point.* FROM unnest(:ids) AS chosen,
        LATERAL (SELECT * FROM {own}.vectors WHERE id = chosen OFFSET 0) AS point
) AS candidates WHERE space = :space ORDER BY score DESC, id LIMIT :limit
"""


def by_vector(connection: IndexConnection, corpus: SearchCorpus, vector: Array, space: str, limit: int) -> list[Scored]:
    """The likeliest packed points, and all loose ones, are scored exactly.

    Every point that the asker may see is estimated, so a filter costs no recall, as it would in a graph index.
    """

    def estimated() -> Iterator[tuple[Array, Array, Array]]:
        for part in corpus.segments:
            if part.is_allowed.any() and (quantized := part.segment.quantized(connection, space)):
                if np.count_nonzero(part.is_allowed) < _NARROW * len(part.is_allowed):
                    quantized = quantized.only(part.is_allowed.take(quantized.rows))
                rows = slice(None) if len(quantized.rows) == len(part.is_allowed) else quantized.rows
                yield part.segment.directory.ids[rows], quantized.estimates(vector), part.is_allowed[rows]

    ids, _ = best(estimated(), max(_FEWEST_RESCORED, _RESCORED_A_HIT * limit, math.isqrt(corpus.points)))
    candidates = {"builds": corpus.allowed_loose_builds, "ids": np.sort(ids)}
    hits = connection.run(_EXACT, **candidates, vector=vector, space=space, limit=limit)
    return [Scored(hit.id, hit.score) for hit in hits]


def by_terms(
    connection: IndexConnection, cache: PostingsCache, corpus: SearchCorpus, asked: Mapping[int, float], limit: int
) -> list[Scored]:
    """Exact BM25."""
    terms = sorted(asked)
    packed = cache.of(connection, [part.segment for part in corpus.segments], terms)
    loose_ids, is_allowed, loose = _loose_postings(connection, corpus, terms)
    holders = np.array([len(postings.rows) for postings in loose])
    for part, lists in zip(corpus.segments, packed, strict=True):
        is_whole = part.in_corpus.all()
        holders += [len(rows) if is_whole else np.count_nonzero(part.in_corpus.take(rows)) for rows, _ in lists]
    factors = (idf(corpus.points, holders) * [asked[term] for term in terms]).astype(np.float32)

    def scored(ids: Array, is_allowed: Array, lists: list[Postings]) -> tuple[Array, Array, Array]:
        scores = np.zeros(len(ids), np.float32)
        for (rows, weights), factor in zip(lists, factors, strict=True):
            if len(rows):
                np.add.at(scores, rows, weights * factor)
        return ids, scores, is_allowed & (scores > 0)

    parts = [
        (part.segment.directory.ids, part.is_allowed, lists)
        for part, lists in zip(corpus.segments, packed, strict=True)
        if part.is_allowed.any()
    ]
    ids, scores = best(starmap(scored, [*parts, (loose_ids, is_allowed, loose)]), limit)
    return list(map(Scored, ids.tolist(), scores.tolist()))


def _loose_postings(
    connection: IndexConnection, corpus: SearchCorpus, terms: list[int]
) -> tuple[Array, Array, list[Postings]]:
    """The loose points with any of the terms, whether each may be found, and each term's postings among them."""
    asked = {"builds": corpus.loose_builds, "terms": np.array(terms, np.int32)}
    by_build = connection.run(_LOOSE_POSTINGS, **asked) if len(corpus.loose_builds) else []
    found = np.frombuffer(b"".join(postings or b"" for [postings] in by_build), _LOOSE_POSTING)
    ids, first, rows = np.unique(found["id"], return_index=True, return_inverse=True)
    lists = [Postings(rows[has_term], found["weight"][has_term]) for has_term in (found["term"] == t for t in terms)]
    return ids, np.isin(found["build"][first], corpus.allowed_loose_builds), lists
