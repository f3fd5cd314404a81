"""The keyword and vector searches that a plan calls for, and how their hits are weighed across languages.

Two of them always cover everything that the asker may read, in case the plan chose the wrong documents.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from citewell.core.errors import Unavailable
from citewell.core.query import Scope
from citewell.core.trace import Trace
from citewell.language.language import language_of_passage, languages_of
from citewell.models import analyzer
from citewell.models.analyzer import terms
from citewell.models.registry import Models
from citewell.models.runtime import Matrix
from citewell.retrieval.fusion import fuse
from citewell.retrieval.planner import QueryPlan
from citewell.retrieval.query_parts import MOST_SIDES
from citewell.retrieval.ranking import Ranked
from citewell.store.index import Index, Scored

_BY_KEYWORDS = "Candidates were found by keywords alone."
_BRIDGED = 0.9
"""The multilingual embedder's first hit is then worth the keywords' eighth."""
_TELLING = re.compile(r"\w*\d\w*|(?<=\s)[A-ZÀ-Þ]\w+|[A-Z]{2,}|\w{5,}|[^\x00-\u036f]+|(?<=[^\x00-\u036f])\s?[A-Za-z]+")
"""A number, a name, a long word, or a word in a second script: two languages do not share these by chance."""

_ASIDE = 0.3
"""The weight of words outside the question's core."""
_SYNONYM = 0.5
GLOBAL_WEIGHT = 0.4
"""The weight in fusion of the two global subqueries, once documents are chosen."""
_SOURCES, _SOURCES_TOO = 2.0, 0.5
"""The weight of the search for a term's sources: alone, and beside the statements that hold them."""
_STATEMENT, _STATEMENT_PERHAPS = 2.0, 0.5
_FILE, _FILE_PERHAPS = 2.0, 0.5


@dataclass(frozen=True)
class SubQuery:
    """One search of the index, by keywords or by a vector, with its weight in fusion. Traces call these `legs`."""

    name: str
    scope: Scope
    weight: float
    terms: analyzer.Weights | None = None
    vector: Matrix | None = None
    space: str = ""
    is_bridged: bool = False
    chunks: tuple[int, ...] = ()
    """Those that the plan has found already. The index is then not asked."""

    def search(self, index: Index, depth: int, hidden: Collection[int]) -> list[Scored]:
        if self.chunks:
            return [Scored(chunk, 1.0) for chunk in self.chunks]
        scope = self.scope.for_index()
        if self.vector is not None:
            return index.by_vector(self.vector, self.space, scope, depth, hidden)
        return index.by_terms(self.terms or {}, scope, depth, hidden)


def subqueries_of(plan: QueryPlan, scope: Scope, models: Models, trace: Trace) -> list[SubQuery]:
    with trace.span("embed"):
        # The topic is often the core itself.
        vectors = _question_vectors(plan.core, {plan.core, plan.topic}, models, trace)
        return list(_subqueries(plan, scope, vectors, models.embedding_stamp()))


def weighted_terms(plan: QueryPlan, text: str) -> dict[str, float]:
    """The terms of the plan's core or topic, with those of its synonyms and asides at lower weights."""
    weights = dict.fromkeys(analyzer.terms(plan.aside), _ASIDE)
    for synonym in plan.synonyms:
        # However many words a synonym has, together they count for no more than one word of the question.
        words = analyzer.terms(synonym)
        weights |= dict.fromkeys(words, min(_SYNONYM, 1 / max(len(words), 1)))
    return weights | dict.fromkeys(analyzer.terms(text), 1.0)


@dataclass(frozen=True)
class QuestionVectors:
    by_text: dict[str, Matrix] = field(default_factory=dict)
    is_bridged: bool = False
    """Whether the multilingual embedder stood in for the main one."""


def _question_vectors(question: str, texts: Collection[str], models: Models, trace: Trace) -> QuestionVectors:
    """Of the question's wordings, by the embedder that knows its language. Empty if there is none to be had."""
    if (main := models.embedder()) is None:
        return QuestionVectors()
    try:
        if embedder := models.embedder_for(question):
            return QuestionVectors({text: embedder.query(text) for text in texts}, embedder is not main)
    except Unavailable as error:
        if main.coverage.understands_question(question) or not main.coverage.reads(question):
            trace.degrade("embedder_failed", f"{error} {_BY_KEYWORDS}")
            return QuestionVectors()
        trace.degrade("embedder_failed", f"{error} The main embedding model, which is not for this language, was used.")
    if main.coverage.reads(question):
        return QuestionVectors({text: main.query(text) for text in texts})
    # A subquery that cannot read the question would only dilute the one that can.
    cause = "No embedding model reads this language; CITEWELL_MULTILINGUAL_EMBEDDING_MODEL can name one."
    trace.degrade("embedder_language", f"{cause} {_BY_KEYWORDS}")
    return QuestionVectors()


def across_languages(
    plan: QueryPlan, subqueries: Sequence[SubQuery], found: Sequence[list[Ranked]]
) -> list[list[Ranked]]:
    """Each subquery's hits, with those in another language than the question's marked.

    Keywords keep such a hit only for a word that tells something: German "die" and "war" are rare words in English.
    """
    asked, chunks = languages_of(plan.core), {hit.passage.id: hit.passage.chunk for hits in found for hit in hits}
    foreign = {at for at, chunk in chunks.items() if language_of_passage(chunk.text) not in asked}
    if not foreign:
        return list(found)
    telling = set(terms(" ".join([*_TELLING.findall(plan.core), *plan.synonyms])))
    has_vectors = any(subquery.vector is not None for subquery in subqueries)

    def is_by_chance(subquery: SubQuery, hit: Ranked) -> bool:
        is_doubted = has_vectors and subquery.terms is not None and hit.passage.id in foreign
        return is_doubted and telling.isdisjoint(terms(hit.passage.chunk.searched))

    return [
        [replace(hit, is_foreign=hit.passage.id in foreign) for hit in hits if not is_by_chance(subquery, hit)]
        for subquery, hits in zip(subqueries, found, strict=True)
    ]


def fused_by_language(
    fused: list[Ranked], subqueries: Sequence[SubQuery], found: Sequence[list[Ranked]]
) -> list[Ranked]:
    """Adjusts the fused scores where the languages make either keywords or vectors the more reliable.

    Keywords can hardly find a passage in another language, so its place among the vectors counts for them too, by as
    much as the best passage in the question's language has gained. Within one language the multilingual embedder is far
    less exact than keywords, so it brings in what they missed and leaves their order alone.
    """
    foreign = {hit.passage.id for hits in found for hit in hits if hit.is_foreign}
    is_bridged = any(subquery.is_bridged for subquery in subqueries)
    if not (foreign or is_bridged):
        return fused
    rankings = [(subquery, [hit.passage.id for hit in hits]) for subquery, hits in zip(subqueries, found, strict=True)]
    by_vectors = fuse((subquery.weight, ids) for subquery, ids in rankings if subquery.vector is not None)
    by_words = fuse((subquery.weight, ids) for subquery, ids in rankings if subquery.vector is None)
    both = {each.passage.id: (by_words.get(each.passage.id, 0), by_vectors.get(each.passage.id, 0)) for each in fused}
    scores = {
        at: max(words, _BRIDGED * vectors) if is_bridged else words + vectors
        for at, (words, vectors) in both.items()
        if at not in foreign
    }
    most = max(by_vectors.values(), default=0)
    gain = min(max(max(scores.values(), default=2 * most) / most, 1), 2) if most else 1
    scores |= {at: gain * (both[at][0] / (2 if most else 1) + both[at][1]) for at in foreign}
    weighed = (
        replace(each, score=each.score * scores[at] / sum(both[at]), is_foreign=at in foreign)
        for each in fused
        for at in [each.passage.id]
    )
    return sorted(weighed, key=lambda each: -each.score)


def _subqueries(plan: QueryPlan, scope: Scope, vectors: QuestionVectors, space: str) -> Iterator[SubQuery]:
    def pair(suffix: str, within: Scope, weight: float, terms: dict[str, float], text: str) -> Iterable[SubQuery]:
        yield SubQuery(f"keywords{suffix}", within, weight, terms=analyzer.by_id(terms | analyzer.question_stems(text)))
        if (vector := vectors.by_text.get(text)) is not None:
            yield SubQuery(
                f"vectors{suffix}", within, weight, vector=vector, space=space, is_bridged=vectors.is_bridged
            )

    def only(documents: Iterable[str]) -> Scope:
        return replace(scope, documents=tuple(sorted(documents)))

    chosen, sides = plan.focus.documents, plan.focus.sides
    yield from pair(
        "", scope, GLOBAL_WEIGHT if chosen else 1.0, weighted_terms(plan.within(None), plan.core), plan.core
    )
    for side in sides if 1 < len(sides) <= MOST_SIDES else filter(None, [chosen]):
        yield from pair("_chosen", only(side), 1.0, weighted_terms(plan.within(side), plan.topic), plan.topic)
    if plan.files:
        weight = _FILE if any(file.is_certain for file in plan.files) else _FILE_PERHAPS
        named = only(file.document_id for file in plan.files)
        yield from pair("_file", named, weight, weighted_terms(plan.within(None), plan.core), plan.core)
    if openings := tuple(file.opening for file in plan.files if file.opening):
        yield SubQuery("keywords_file_name", scope, _FILE, chunks=openings)

    financial = frozenset[str]().union(*(found.documents or () for found in plan.expansions))
    if plan.synonyms != plan.within(chosen or None).synonyms:
        yield SubQuery(
            "keywords_glossary", only(financial), 1.0, terms=analyzer.by_id(weighted_terms(plan, plan.topic))
        )
    statements = [part for part in plan.parts if part.chunks]
    for part in statements:
        yield SubQuery(
            "keywords_statement", scope, _STATEMENT if part.is_certain else _STATEMENT_PERHAPS, chunks=part.chunks
        )
    if plan.sources:
        others = dict.fromkeys(analyzer.terms(" ".join(name for names in plan.sources for name in names)), _SYNONYM)
        placed = " ".join(expansion.term for expansion in plan.expansions if len(expansion.sources) == 1)
        terms = others | dict.fromkeys(analyzer.terms(f"{plan.source_names} {placed}"), 1.0)
        within = only(financial) if not plan.within(None).sources else only(chosen) if chosen else scope
        weight = _SOURCES_TOO if statements else _SOURCES
        yield SubQuery("keywords_sources", within, weight, terms=analyzer.by_id(terms))
