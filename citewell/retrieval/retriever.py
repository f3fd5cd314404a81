"""Scope, two legs, fusion, the catalog's permission check, and the reranker."""

from collections.abc import Collection

from citewell.core.chunks import Passage
from citewell.core.principal import Principal
from citewell.core.query import Query, Scope, scope_of
from citewell.core.records import new_id
from citewell.core.results import Hit, SearchResult
from citewell.core.trace import Span, Trace
from citewell.models import analyzer
from citewell.models.registry import Models
from citewell.models.runtime import Matrix
from citewell.retrieval.fusion import fuse
from citewell.retrieval.judge import Judge
from citewell.retrieval.ranking import Ranked, Ranking
from citewell.store.catalog import Catalog
from citewell.store.index import Index, Scored

_LEG_DEPTH = 50
_ATTEMPTS = 4
_BEST_OF_A_LEG = 3
"""Reranked whatever fusion makes of them: an exact code, or a build without vectors, is found by one leg alone."""


class Retriever:
    def __init__(self, catalog: Catalog, index: Index, models: Models, judge: Judge, rerank_depth: int) -> None:
        self._catalog = catalog
        self._index = index
        self._models = models
        self._judge = judge
        self._rerank_depth = rerank_depth

    def search(self, principal: Principal, query: Query) -> SearchResult:
        trace = Trace(id=new_id("trc"), question=query.text)
        ranking = self.rank(principal, query, trace)
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            tx.traces.add(principal, trace)
            # Reranking takes a while, and a delete that has returned meanwhile must hold.
            standing = tx.versions.readable(scope_of(principal), map(_source, ranking.passages))
        hits = [
            Hit(text=found.passage.chunk.text, score=found.score, source=found.passage.source())
            for found in ranking.passages
            if _source(found) in standing
        ]
        return SearchResult(hits=hits[: query.top_k], degraded=trace.degraded, trace_id=trace.id)

    def rank(self, principal: Principal, query: Query, trace: Trace) -> Ranking:
        scope, at_least = scope_of(principal, query), query.top_k or 1
        vector = self._embed(query, trace)
        candidates = self._candidates(query, vector, scope, max(at_least, self._rerank_depth), trace)
        self._note_unfinished(scope, trace)
        return self._rerank(query, candidates, trace)

    def _embed(self, query: Query, trace: Trace) -> Matrix | None:
        embedder = self._models.embedder()
        if embedder is None:
            return None
        if not embedder.files.reads(query.text):
            trace.degrade(
                "embedder_language",
                "The embedding model does not read this language, so the search was by keywords alone. "
                "CITEWELL_EMBEDDING_MODEL can name a multilingual one.",
            )
            return None
        with trace.span("embed"):
            return embedder.query(query.text)

    def _candidates(self, query: Query, vector: Matrix | None, scope: Scope, depth: int, trace: Trace) -> list[Ranked]:
        """The fused candidates that the catalog confirms.

        While a document is changing, the index may offer points that the catalog refuses, or a build may go live
        between the two. The search is then made again, deeper, so that the change costs no result.
        """
        first_span = len(trace.spans)
        for attempt in range(_ATTEMPTS):
            del trace.spans[first_span:]
            with self._catalog.read() as tx:
                staged = tx.builds.staged()
            legs = self._legs(query, vector, scope, max(depth, _LEG_DEPTH) << attempt, staged, trace)
            with trace.span("fused") as span, self._catalog.read() as tx:
                fused = fuse(found for _, found in legs)
                passages = tx.passages.confirmed(scope, [found.id for found in fused])
                if len(passages) == len(fused) and staged <= tx.builds.staged():
                    break
        for stage, found in (*legs, (span, fused)):
            stage.candidates = [ranked.traced() for ranked in _ranked(found, passages)]
        best = {ranked.passage.id for _, found in legs for ranked in _ranked(found, passages)[:_BEST_OF_A_LEG]}
        return [ranked for at, ranked in enumerate(_ranked(fused, passages)) if at < depth or ranked.passage.id in best]

    def _legs(
        self, query: Query, vector: Matrix | None, scope: Scope, depth: int, hidden: Collection[int], trace: Trace
    ) -> list[tuple[Span, list[Scored]]]:
        with trace.span("keywords") as span:
            legs = [(span, self._index.by_terms(analyzer.query_weights(query.text), scope, depth, hidden))]
        if vector is not None:
            with trace.span("vectors") as span:
                legs.append((span, self._index.by_vector(vector, self._models.embedding_stamp(), scope, depth, hidden)))
        return legs

    def _rerank(self, query: Query, candidates: list[Ranked], trace: Trace) -> Ranking:
        if not candidates:
            return Ranking([], reranked=False)
        with trace.span("reranked") as span:
            scores = self._judge.scores(query.text, [found.passage.chunk.searched for found in candidates], trace)
            if scores is not None:
                rescored = (Ranked(found.passage, score) for found, score in zip(candidates, scores, strict=True))
                candidates = sorted(rescored, key=lambda found: -found.score)
            span.candidates = [found.traced() for found in candidates]
        return Ranking(candidates, reranked=scores is not None)

    def _note_unfinished(self, scope: Scope, trace: Trace) -> None:
        with self._catalog.read() as tx:
            quick, outdated = tx.passages.unfinished(scope, self._models.embedding_stamp(), analyzer.VERSION)
        if quick:
            trace.degrade(
                "quick_build",
                f"Documents that are still being processed ({quick}) were searched by keywords alone, "
                "and their tables and scans may be missing.",
            )
        if outdated:
            trace.degrade(
                "stale_index",
                f"Documents indexed with another embedding model or analyzer ({outdated}) were searched by keywords "
                "alone. Run `citewell reindex`.",
            )


def _ranked(found: list[Scored], passages: dict[int, Passage]) -> list[Ranked]:
    return [Ranked(passages[scored.id], scored.score) for scored in found if scored.id in passages]


def _source(found: Ranked) -> tuple[str, int]:
    return found.passage.document_id, found.passage.version
