"""Reading a question in the terms of accounting, for those documents alone that are financial."""

import re
import threading
import tomllib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources

import numpy as np
from cachetools import LRUCache, cachedmethod

from citewell.core.chunks import Chunk, Passage
from citewell.core.errors import Unavailable
from citewell.core.query import Scope
from citewell.models import analyzer
from citewell.models.embedder import Embedder
from citewell.models.registry import Models
from citewell.models.runtime import Matrix
from citewell.retrieval.glossary import Expansion, Glossary
from citewell.retrieval.lookup import KeywordLookup
from citewell.retrieval.planner import QueryPlan
from citewell.retrieval.query_parts import MOST_SIDES, QueryPart
from citewell.retrieval.subqueries import weighted_terms
from citewell.retrieval.table_fit import label_terms, row_labels, run_of
from citewell.retrieval.windows import by_rarity, overlap
from citewell.store.catalog import Catalog, Transaction

_HITS, _REACH = 12, 10
_TITLE = 5
"""A title counts for as many of a statement's usual lines."""
_ENOUGH = 7
_MENTION = re.compile(r"\b(?:the|our|in|on|within|supplemental|selected)\b[^.:]{0,40}$", re.IGNORECASE)

_DATA = tomllib.loads((resources.files("citewell.retrieval") / "financial.toml").read_text(encoding="utf-8"))
_SAMPLE = 32
_FINANCIAL, _IF_A_REPORT = 0.55, 0.35
"""What a quarter of a document's chunks have to reach, where the other examples are at 0 and the financial at 1."""
_PROBED, _FIRST_HITS = 20, 3
_REPORTS_A_SIDE = 2
_SURELY_WITHIN, _PERHAPS_WITHIN = 3, 5
_QUALIFIER = re.compile(r"[,:—–].*| - .*|^(?:total|less|net (?=property))\b", re.IGNORECASE)


class FinancialStatement:
    """Finds a report's income statement, balance sheet or cash flow statement among the notes that mention it."""

    def __init__(self, titles: Sequence[str], lines: Sequence[str]) -> None:
        self.titles = titles
        self._lines = [run_of(line) for line in lines]
        self._terms = dict.fromkeys(analyzer.terms(" ".join([*titles, *lines])), 1.0)
        # "Statements of Consolidated Income" is written too, but "of Comprehensive Income" is another statement.
        words = (r"s?\W+(?:consolidated\W+)?".join(map(re.escape, title.split())) for title in titles)
        self._title = re.compile(rf"\b(?:{'|'.join(words)})", re.IGNORECASE)

    def find(self, catalog: Catalog, lookup: KeywordLookup, scope: Scope, opening: Passage) -> list[Passage]:
        """Its chunks in the document that opens so, or none. Of two that are as good, the first is the group's own."""
        scope = replace(scope, documents=(opening.document_id,))
        pages = _tables_by_place(lookup.passages(self._terms, scope, _HITS), opening.build_id)
        likeliest = sorted(pages.values(), key=self._fit, reverse=True)[:3]
        # A hit is only some of a table's rows.
        with catalog.read() as tx:
            near = {p.id: p for page in likeliest for p in tx.passages.around(scope, page[0], _REACH).values()}
        pages = _tables_by_place(near.values(), opening.build_id)
        fits = {place: self._fit(page) for place, page in pages.items()}
        if (most := max(fits.values(), default=0)) < _ENOUGH:
            return []
        best = next(page for place, page in pages.items() if fits[place] >= max(most - 1, _ENOUGH))
        return [p for page in pages.values() if page is best or self._continues(page, best) for p in page]

    def _continues(self, page: Sequence[Passage], other: Sequence[Passage]) -> bool:
        """Whether a page beside the other has the same columns, and no caption but the statement's own."""
        one, its = page[-1].chunk, other[-1].chunk
        is_beside = bool(one.page and its.page and abs(one.page - its.page) == 1)
        is_same = self._is_title(one.caption) or (one.section == its.section and not one.caption)
        return is_beside and is_same and one.columns[1:] == its.columns[1:]

    def _fit(self, page: Sequence[Passage]) -> int:
        labels = "|".join(run_of(label) for passage in page for label in row_labels(passage.chunk))
        is_titled = any(self._is_titled(passage.chunk) for passage in page)
        return sum(line in labels for line in self._lines) + _TITLE * is_titled

    def _is_titled(self, chunk: Chunk) -> bool:
        above = [chunk.text[part.start : part.end] for part in chunk.parts if part.kind == "columns"]
        return any(map(self._is_title, [chunk.caption, *chunk.section[-2:], *above]))

    def _is_title(self, text: str) -> bool:
        title = self._title.search(text)
        return bool(title and not _MENTION.search(text[: title.start()]))


@dataclass(frozen=True)
class _Table:
    """One statement of one report. It is empty if the report has none."""

    chunks: tuple[int, ...]
    labels: frozenset[frozenset[str]]


class Finance:
    """Applies the built-in finance glossary to financial documents alone, and adds the statements that a plan needs."""

    def __init__(self, catalog: Catalog, lookup: KeywordLookup, models: Models, glossary: Glossary | None) -> None:
        self._catalog = catalog
        self._lookup = lookup
        self._models = models
        self._statements = {
            name: FinancialStatement(glossary.names(name), lines)
            for name, lines in _DATA["statements"].items()
            if glossary
        }
        # What is remembered is of a build, which never changes. Who may read it is asked each time.
        self._kinds: LRUCache[int, bool] = LRUCache(20_000)
        self._found: LRUCache[tuple[int, str], _Table] = LRUCache(1_000)
        self._axes: dict[str, tuple[Matrix, float]] = {}
        self._lock = threading.Lock()

    def applied(self, plan: QueryPlan, scope: Scope) -> QueryPlan:
        """The plan with the built-in glossary's terms bound to documents or dropped, and the statements it needs."""
        offered = [found for found in plan.expansions if found.documents is not None]
        if not self._statements or not (offered or plan.focus.documents):
            return plan
        if chosen := plan.focus.documents:
            with self._catalog.read() as tx:
                passages = tx.passages.openings(replace(scope, documents=tuple(sorted(chosen))), 2 * len(chosen))
        else:
            names = [
                name for found in offered for name in (found.term, *found.synonyms, *(s[0] for s in found.sources))
            ]
            passages = self._lookup.passages(dict.fromkeys(analyzer.terms(" ".join(names)), 1.0), scope, _PROBED)
        reports = list({p.build_id: p for p in passages if self._is_financial(p.build_id)}.values())
        if reports and not chosen:
            offered = self._not_meant_otherwise(offered, plan, scope)
        documents = frozenset(passage.document_id for passage in reports)
        bound = [replace(found, documents=documents) for found in offered if documents]
        # In a report, the glossary's meaning counts before one that some other document defines.
        glossed = {found.term for found in bound if found.synonyms and chosen and chosen <= documents}
        others = [found for found in plan.expansions if found.documents is None and found.term not in glossed]
        plan = replace(plan, expansions=(*others, *bound))
        if not (chosen or bound):
            return plan
        with self._catalog.read() as tx:
            sides = list(_sides(tx, plan, reports))
        parts = (part for side in sides for part in self._needed(plan, scope, side))
        return replace(plan, parts=(*plan.parts, *parts))

    def _not_meant_otherwise(self, offered: list[Expansion], plan: QueryPlan, scope: Scope) -> list[Expansion]:
        """Without the terms that the question's best matches use outside finance, as a safety manual does `PPE`."""
        best = self._lookup.passages(weighted_terms(plan.within(None), plan.core), scope, _FIRST_HITS)
        texts = [run_of(passage.chunk.searched) for passage in best if not self._is_financial(passage.build_id)]
        return [found for found in offered if not any(run_of(found.term) in text for text in texts)]

    def _is_financial(self, build_id: int) -> bool:
        try:
            return self._seems_financial(build_id)
        except Unavailable:
            # The embedding server is down, which the search reports.
            with self._catalog.read() as tx:
                return tx.vocabulary.metadata(build_id).is_report

    @cachedmethod(lambda self: self._kinds, key=lambda _, build_id: build_id, lock=lambda self: self._lock)
    def _seems_financial(self, build_id: int) -> bool:
        """By the vectors that it has. Without any, a company's report counts as financial."""
        embedder, stamp = self._models.embedder(), self._models.embedding_stamp()
        with self._catalog.read() as tx:
            is_report = tx.vocabulary.metadata(build_id).is_report
            vectors = tx.builds.some_vectors(build_id, stamp, _SAMPLE)
        if not (embedder and vectors):
            return is_report
        axis, zero = self._axis(embedder)
        return bool(np.quantile(np.stack(vectors) @ axis - zero, 0.75) >= (_IF_A_REPORT if is_report else _FINANCIAL))

    @cachedmethod(lambda self: self._axes, key=lambda _, embedder: "", lock=lambda self: self._lock)
    def _axis(self, embedder: Embedder) -> tuple[Matrix, float]:
        financial, other = (embedder.passages(_DATA["examples"][kind]).mean(axis=0) for kind in ("financial", "other"))
        axis = (financial - other) / np.sum((financial - other) ** 2)
        return axis, float(other @ axis)

    def _needed(self, plan: QueryPlan, scope: Scope, reports: Sequence[Passage]) -> Iterator[QueryPart]:
        """The statements that the question names, that its terms come from, or that have a line which it names."""
        named = {run_of(name) for found in plan.expansions for name in (found.term, *(s[0] for s in found.sources))}
        said = set(analyzer.terms(" ".join([plan.topic, plan.aside, *plan.synonyms])))
        asked = weighted_terms(plan, f"{plan.topic} {plan.source_names}")
        tables = {name: [self._table(scope, report, name) for report in reports] for name in self._statements}
        lines = [(name, label) for name, found in tables.items() for table in found for label in table.labels]
        by_a_line = _named_by_a_line(said, lines)
        for name, found in tables.items():
            is_named = not named.isdisjoint(map(run_of, self._statements[name].titles))
            if (is_named or name in by_a_line) and (best := self._best_rows(asked, scope, found)):
                yield QueryPart(
                    documents=frozenset([best[0].document_id]),
                    within=_SURELY_WITHIN if is_named else _PERHAPS_WITHIN,
                    places=frozenset([best[0].place]),
                    chunks=tuple(passage.id for passage in best),
                    is_certain=is_named,
                )

    def _best_rows(self, asked: Mapping[str, float], scope: Scope, tables: Sequence[_Table]) -> list[Passage]:
        """Of each table, the group of rows that holds most of the question, or the summary that leads to it."""
        with self._catalog.read() as tx:
            readable = tx.passages.confirmed(scope, [chunk for table in tables for chunk in table.chunks])
        best = []
        for table in tables:
            if passages := [readable[chunk] for chunk in table.chunks if chunk in readable]:
                weights = by_rarity(asked, [passage.chunk.text for passage in passages])
                fits = [overlap(weights, passage.chunk.text) for passage in passages]
                best.append(passages[fits.index(max(fits))])
        return best

    @cachedmethod(
        lambda self: self._found,
        key=lambda _, scope, report, name: (report.build_id, name),
        lock=lambda self: self._lock,
    )
    def _table(self, scope: Scope, report: Passage, name: str) -> _Table:
        passages = self._statements[name].find(self._catalog, self._lookup, scope, report)
        labels = (label_terms(_QUALIFIER.sub("", label)) for passage in passages for label in row_labels(passage.chunk))
        return _Table(tuple(passage.id for passage in passages), frozenset(map(frozenset, filter(None, labels))))


def _sides(tx: Transaction, plan: QueryPlan, reports: Sequence[Passage]) -> Iterator[list[Passage]]:
    """For each side of the question, the reports whose statements it most likely means, the likeliest first."""
    focus = plan.focus
    metas = {report.build_id: tx.vocabulary.metadata(report.build_id) for report in reports}

    def order(report: Passage) -> tuple[bool, bool]:
        return report.document_id not in focus.latest, not metas[report.build_id].kind.endswith("report")

    sides: Iterable[Collection[str]] = focus.sides[:MOST_SIDES] or [{report.document_id for report in reports}]
    for side in sides:
        yield sorted((report for report in reports if report.document_id in side), key=order)[:_REPORTS_A_SIDE]


def _named_by_a_line(said: set[str], lines: Sequence[tuple[str, frozenset[str]]]) -> set[str]:
    """The statements with a row whose label is said whole, or by half in at least two words that name no other row."""
    left = said.difference(*(label for _, label in lines if len(label) > 1 and label <= said))
    return {name for name, label in lines if label <= said or len(label & left) >= max(2, len(label) / 2)}


def _tables_by_place(passages: Iterable[Passage], build_id: int) -> Mapping[Hashable, list[Passage]]:
    """In the document's order, by page or, where there are none, by section."""
    found = defaultdict[Hashable, list[Passage]](list)
    for passage in sorted(passages, key=lambda passage: passage.position):
        if passage.build_id == build_id and row_labels(passage.chunk):
            found[passage.chunk.page or passage.chunk.section].append(passage)
    return found
