"""Hybrid search, from a question to ranked passages that the asker may read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from citewell.core.chunks import Passage
from citewell.core.limiter import python_turn
from citewell.core.principal import Principal, own_label
from citewell.core.query import Query, Scope, scope_of
from citewell.core.records import new_id
from citewell.core.request_context import working_for
from citewell.core.results import Degradation, Hit, SearchResult
from citewell.core.trace import Trace, TraceSpan, traced
from citewell.models import analyzer
from citewell.models.registry import Models
from citewell.retrieval.document_filter import DocumentFilter
from citewell.retrieval.finance import Finance
from citewell.retrieval.fusion import fuse
from citewell.retrieval.large_tables import with_rows_placed
from citewell.retrieval.lookup import KeywordLookup
from citewell.retrieval.planner import QueryPlan, QueryPlanner
from citewell.retrieval.ranking import Ranked, Ranking
from citewell.retrieval.rerank import RerankStage
from citewell.retrieval.scoring import covering
from citewell.retrieval.spelling import Speller, Spelling
from citewell.retrieval.subqueries import (
    GLOBAL_WEIGHT,
    SubQuery,
    across_languages,
    fused_by_language,
    subqueries_of,
    weighted_terms,
)
from citewell.retrieval.version_filter import TimeReference, VersionFilter
from citewell.retrieval.windows import by_rarity, overlap
from citewell.store.catalog import Catalog, Transaction
from citewell.store.index import Index

_SUBQUERY_DEPTH = 50
_CANDIDATES = 40
_ATTEMPTS = 4


class Retriever:
    """Corrects typos, plans the query, searches by BM25 and vectors, checks permissions, fuses and reranks.

    `rank` is that pipeline, which answers use too. `search` adds the trace, the audit entry and the public result.
    """

    def __init__(
        self,
        catalog: Catalog,
        index: Index,
        models: Models,
        planner: QueryPlanner,
        reranking: RerankStage,
        lacking: Callable[[], Sequence[Degradation]],
    ) -> None:
        """`lacking` names the services that this process is doing without."""
        self._lacking = lacking
        self._catalog = catalog
        self._index = index
        self._models = models
        self._planner = planner
        self._reranking = reranking
        self._speller = Speller(KeywordLookup(catalog, index))
        self._finance = Finance(catalog, KeywordLookup(catalog, index), models, planner.built_in)

    def search(self, principal: Principal, query: Query) -> SearchResult:
        trace = Trace(id=new_id("trc"), question=query.text)
        if query.documents:
            with self._catalog.read() as tx:
                query = tx.versions.following_merges(query)
        with working_for(tenant=principal.tenant):
            ranking = self.rank(principal, query, trace)
        best = ranking.passages
        trace.count_fallbacks()
        with self._catalog.write(about=trace.id) as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            tx.traces.add(principal, trace)
            tx.usage.add(principal.tenant, own_label(principal), searches=1)
            # Reranking takes a while, and a delete that has returned meanwhile must hold.
            standing = tx.versions.readable(scope_of(principal), (found.passage.origin for found in best))
            best = [found for found in best if found.passage.origin in standing][: query.top_k]
            tx.audit.note_reading(principal.tenant, principal.name, "search", (each.passage.origin for each in best))
        hits = [
            Hit(
                text=found.passage.chunk.text,
                score=found.score,
                source=found.passage.source(),
                matches=analyzer.matches(found.passage.chunk.text, ranking.plan.corrected or query.text),
            )
            for found in best
        ]
        return SearchResult(
            hits=hits, degraded=trace.degraded, trace_id=trace.id, corrected=ranking.plan.corrected or None
        )

    def rank(self, principal: Principal, query: Query, trace: Trace, when: TimeReference | None = None) -> Ranking:
        """With `when`, the versions are those of the question's own time, and not of the query's day."""
        with python_turn():
            plan, candidates, leaders, scope = self._search_and_fuse(principal, query, trace, when)
        for fallback in self._lacking():
            trace.degrade(fallback.code, fallback.message)
        ranked = self._reranking.order(plan, candidates, leaders, trace) if candidates else []
        if plan.parts and ranked:
            ranked, span = covering(ranked, plan.parts), trace.spans[-1]
            dropped = {(seen.document_id, seen.chunk): seen.dropped for seen in span.candidates}
            span.candidates = [f.traced(dropped.get((f.passage.document_id, f.passage.position))) for f in ranked]
        return Ranking(ranked, plan, scope)

    def _search_and_fuse(
        self, principal: Principal, query: Query, trace: Trace, when: TimeReference | None
    ) -> tuple[QueryPlan, list[Ranked], list[int], Scope]:
        scope = scope_of(principal, query)
        with self._catalog.read() as tx:
            if scope.personal_readers is not None:
                scope = replace(scope, personal_collections=tx.documents.personal_collections(scope.tenant))
            if when:
                since = replace(scope, day=when.day, last_day=scope.day)
                scope = since if when.day < scope.day and tx.passages.any_later(since) else replace(scope, day=when.day)

        def explained() -> list[str]:
            with self._catalog.read() as tx:
                return self._planner.explained(tx, query.text, scope)

        spelling, first_span = self._speller.check(query.text, scope, explained, trace), len(trace.spans)
        asked = replace(query, text=when.spelled_out) if when else query
        plan, candidates, leaders = self._candidates(asked, spelling, scope, when, trace)
        if when:
            with self._catalog.read() as tx:
                passages = [candidate.passage for candidate in candidates]
                text = _version_filter(tx, when, passages).wording(passages)
            if text != when.spelled_out:
                del trace.spans[first_span:]
                plan, candidates, leaders = self._candidates(replace(query, text=text), spelling, scope, when, trace)
        if spelling.corrections:
            plan = replace(plan, corrected=spelling.corrected(query.text))
        self._note_unfinished(scope, trace)
        return plan, candidates, leaders, scope

    def _candidates(
        self, query: Query, spelling: Spelling, scope: Scope, when: TimeReference | None, trace: Trace
    ) -> tuple[QueryPlan, list[Ranked], list[int]]:
        """The plan, the fused candidates, and the id of each subquery's first hit."""
        wanted, then = max(query.top_k or 0, _CANDIDATES), replace(scope, last_day=None)
        with trace.span("plan") as span:
            with self._catalog.read() as tx:
                plan = self._planner.plan(tx, spelling.corrected(query.text), scope)
            plan = self._finance.applied(replace(plan, expansions=(*plan.expansions, *spelling.variants)), scope)
            span.note = plan.summary()
        subqueries, depth = subqueries_of(plan, then, self._models, trace), max(wanted, _SUBQUERY_DEPTH)
        found = self._search_permitted(subqueries, then, depth, trace)
        if when and scope.last_day:
            later = [
                replace(subquery, name=f"{subquery.name}_later", scope=replace(subquery.scope, last_day=scope.last_day))
                for subquery in subqueries
            ]
            found = self._of_the_time(when, found, self._search_permitted(later, scope, depth, trace), trace)
        with trace.span("fused") as span:
            found = across_languages(plan, subqueries, found)
            leaders = [hits[0].passage.id for hits in found if hits]
            found = with_rows_placed(subqueries, found)
            fused = [
                f
                for at, f in enumerate(_fused(subqueries, found, plan.focus))
                if at < wanted or f.passage.id in leaders
            ]
            candidates = self._as_rows(fused, plan, scope)
            span.candidates = [candidate.traced() for candidate in candidates]
        return plan, candidates, leaders

    def _of_the_time(
        self, when: TimeReference, then: list[list[Ranked]], later: list[list[Ranked]], trace: Trace
    ) -> list[list[Ranked]]:
        """Each subquery's hits from both searches, without the versions that do not answer for that time."""
        merged = [{hit.passage.id: hit for hit in (*one, *other)} for one, other in zip(then, later, strict=True)]
        passages = list({at: hit.passage for hits in merged for at, hit in hits.items()}.values())
        with trace.span("dated") as span, self._catalog.read() as tx:
            admitted = _version_filter(tx, when, passages).admitted(passages)
            span.candidates = [traced(p, dropped=None if p.id in admitted else "other_version") for p in passages]
            span.note = f"in force on {when.day}"
        return [sorted((hits[at] for at in hits if at in admitted), key=lambda hit: -hit.score) for hits in merged]

    def _search_permitted(
        self, subqueries: Sequence[SubQuery], scope: Scope, depth: int, trace: Trace
    ) -> list[list[Ranked]]:
        """What each subquery finds and the catalog confirms.

        While a document is changing, the index may offer points that the catalog refuses, or a build may go live
        between the two. The search is then made again, deeper, so that the change costs no result.
        """
        first_span = len(trace.spans)
        for attempt in range(_ATTEMPTS):
            del trace.spans[first_span:]
            with self._catalog.read() as tx:
                staged = tx.builds.staged()
            results: list[tuple[TraceSpan, Mapping[int, float]]] = []
            for subquery in subqueries:
                with trace.span(subquery.name) as span:
                    results.append(
                        (span, {hit.id: hit.score for hit in subquery.search(self._index, depth << attempt, staged)})
                    )
            with trace.span("permitted"), self._catalog.read() as tx:
                offered = {chunk for _, scores in results for chunk in scores}
                passages = tx.passages.confirmed(scope, offered)
                if (
                    not offered.difference(passages, *(subquery.chunks for subquery in subqueries))
                    and staged <= tx.builds.staged()
                ):
                    break
        found = [[Ranked(passages[at], score) for at, score in hits.items() if at in passages] for _, hits in results]
        for (span, _), kept in zip(results, found, strict=True):
            span.candidates = [hit.traced() for hit in kept]
        return found

    def _as_rows(self, fused: list[Ranked], plan: QueryPlan, scope: Scope) -> list[Ranked]:
        """Replaces each table summary that was found by the group of its rows that best fits the question."""
        asked = weighted_terms(plan, f"{plan.topic} {plan.source_names}")
        candidates: dict[int, Ranked] = {}
        with self._catalog.read() as tx:
            for found in fused:
                if found.passage.chunk.summarises:
                    if not (groups := tx.passages.summarised(scope, found.passage)):
                        continue
                    weights = by_rarity(asked, [group.chunk.text for group in groups])
                    fits = [overlap(weights, group.chunk.text) for group in groups]
                    found = replace(found, passage=groups[fits.index(max(fits))], summary=found.passage.chunk)
                candidates.setdefault(found.passage.id, found)
        return list(candidates.values())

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


def _fused(subqueries: Sequence[SubQuery], found: list[list[Ranked]], focus: DocumentFilter) -> list[Ranked]:
    passages = {hit.passage.id: hit.passage for hits in found for hit in hits}
    scores = fuse(
        (subquery.weight, [hit.passage.id for hit in hits]) for subquery, hits in zip(subqueries, found, strict=True)
    )
    # A note about the name is as good as a chosen document, although only the global subqueries could find it.
    fused = (
        Ranked(passages[at], score * (1 + 1 / GLOBAL_WEIGHT if focus.is_mentioned_by(passages[at]) else 1))
        for at, score in scores.items()
    )
    return fused_by_language(sorted(fused, key=lambda candidate: -candidate.score), subqueries, found)


def _version_filter(tx: Transaction, when: TimeReference, passages: Sequence[Passage]) -> VersionFilter:
    return VersionFilter(
        when, tx.versions.standings(passage.document_id for passage in passages), tx.vocabulary.metadata
    )
