"""A candidate's final score: what is known of it before the reranker reads it, and how the two are weighed."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from citewell.language.phrases import codes_in
from citewell.retrieval.large_tables import large_tables_of
from citewell.retrieval.planner import QueryPlan
from citewell.retrieval.query_parts import QueryPart
from citewell.retrieval.ranking import Ranked
from citewell.retrieval.table_fit import TableFit

# These are in log odds.
_FUSED = 8.0
"""What a candidate loses for each factor of e by which its fused score is below the best."""
_TABLE = 10.0
"""What a table gains for holding all that the question names."""
_LATEST = 2.0
_SAME_PAGE, _SAME_PAGE_OF_A_REPORT = 3.0, 12.0
"""A handbook's page may have several subjects. A report's has one, and there are hundreds."""
_DUPLICATE = 8.0
_FOREIGN = ((-5.0, -2.0), (5.5, 2.0))
"""By its relevance, what a passage in another language loses to those in the question's. Across languages the
reranker is slower to rule a passage out, so middling relevance says less."""
_LARGE_TABLE = ((-1.0, 3.0), (5.0, 0.0))
"""By the relevance of its best rows, what a large table loses. Among thousands, some match in part by chance. None
matches a code by chance, and the reranker makes little of one."""


def weighed(
    plan: QueryPlan, fused: list[Ranked], priors: dict[int, float], relevance: dict[int, float]
) -> list[Ranked]:
    """A candidate that was not read counts as the worst that was."""
    unread = min(relevance.values())
    odds = {at: prior + relevance.get(at, unread) for at, prior in priors.items()}
    if not all(found.is_foreign for found in fused):
        for at in (found.passage.id for found in fused if found.is_foreign):
            odds[at] -= float(np.interp(relevance.get(at, unread), *_FOREIGN))
    tables = {} if codes_in(plan.core) else large_tables_of(fused)
    for at, table in tables.items():
        best = max(relevance.get(other, unread) for other in tables if tables[other] == table)
        odds[at] -= float(np.interp(best, *_LARGE_TABLE))
    return [
        replace(found, score=1 / (1 + math.exp(-final)), relevance=relevance.get(found.passage.id))
        for found, final in spread(plan, fused, odds)
    ]


def priors_of(plan: QueryPlan, fused: list[Ranked], repeated: set[int]) -> dict[int, float]:
    table_fit, priors = cache(lambda document: TableFit(plan.within([document]))), {}
    for found in fused:
        prior = _FUSED * math.log(found.score / fused[0].score) - _DUPLICATE * (found.passage.id in repeated)
        prior += _LATEST * (found.passage.document_id in plan.focus.latest)
        fit = table_fit(found.passage.document_id).of(found.summary or found.passage.chunk)
        priors[found.passage.id] = prior + _TABLE * fit
    return priors


def spread(plan: QueryPlan, candidates: list[Ranked], odds: dict[int, float]) -> list[tuple[Ranked, float]]:
    """Best first. Further candidates from the same page rank lower, so that one page cannot fill the results."""
    places: set[Hashable] = set()
    ordered, setback = [], _SAME_PAGE_OF_A_REPORT if plan.focus.of_a_company else _SAME_PAGE
    for found in sorted(candidates, key=lambda found: -odds[found.passage.id]):
        ordered.append((found, odds[found.passage.id] - setback * (found.passage.place in places)))
        places.add(found.passage.place)
    return sorted(ordered, key=lambda entry: -entry[1])


def covering(ranked: list[Ranked], parts: Iterable[QueryPart]) -> list[Ranked]:
    """The same order, with each part's best passage moved up as far as it has to be. Scores stay in their places."""
    due: dict[int, int] = {}
    for part in parts:
        if (best := next((at for at, found in enumerate(ranked) if part.holds(found.passage)), None)) is not None:
            due[best] = min(part.within, due.get(best, part.within))
    waiting, left, order = sorted(due, key=lambda at: (due[at], at)), list(range(len(ranked))), list[int]()
    while waiting:
        is_late = any(due[at] <= len(order) + turn for turn, at in enumerate(waiting, 1))
        order.append(waiting[0] if is_late else left[0])
        left.remove(order[-1])
        waiting = [at for at in waiting if at != order[-1]]
    return [replace(ranked[at], score=place.score) for at, place in zip([*order, *left], ranked, strict=True)]
