"""The final order: the reranker's view of each candidate's best window, weighed with what the legs found."""

import math
from collections.abc import Hashable
from dataclasses import replace

from citewell.core.queues import Few
from citewell.core.trace import Trace
from citewell.retrieval.duplicates import Seen
from citewell.retrieval.effort import Effort
from citewell.retrieval.glossary import glossed
from citewell.retrieval.judge import Judge
from citewell.retrieval.legs import weighted_terms
from citewell.retrieval.planning import Plan
from citewell.retrieval.ranking import Ranked
from citewell.retrieval.tables import TableFit
from citewell.retrieval.windows import by_rarity, clipped, size, window

_QUESTION_TOKENS = 64
_AT_LEAST = 4
_IF_EASY = 0.5
# The rest are in log odds.
_FUSED = 8.0
"""What a candidate loses for each factor of e by which its fused score is below the best."""
_TABLE = 10.0
"""What a table gains for holding all that the question names."""
_LATEST = 2.0
_SAME_PAGE = 3.0
_DUPLICATE = 8.0


class Reranking:
    def __init__(self, judge: Judge, effort: Effort) -> None:
        self._judge = judge
        self._effort = effort
        self._few = Few(longest_wait=5, places=1)

    def order(self, plan: Plan, fused: list[Ranked], leaders: list[int], trace: Trace) -> list[Ranked]:
        """Each leg's leader is read whatever fusion made of it: an exact code is found by one leg alone."""
        with trace.span("reranked") as span:
            with self._few.inside():
                seen = Seen()
                repeated = {found.passage.id for found in fused if seen.again(found.passage.chunk)}
                priors = _priors(plan, fused, repeated)
                queue = [found for found, _ in _spread(fused, priors) if found.passage.id not in repeated]
                queue[_AT_LEAST:] = sorted(queue[_AT_LEAST:], key=lambda found: found.passage.id not in leaders)
                question = clipped(f"{plan.inner} {plan.source_names}".strip(), _QUESTION_TOKENS)
                legs_agree = len(leaders) > 1 and len(set(leaders)) == 1
                windows = self._windows(plan, size(question), queue, easy=legs_agree)
            scores = self._judge.scores(question, list(windows.values()), trace)
            if scores is not None:
                fused = _weighed(fused, priors, dict(zip(windows, scores, strict=True)))
            span.candidates = [found.traced("duplicate" if found.passage.id in repeated else None) for found in fused]
            span.note = f"candidates read: {len(windows) if scores else 0}"
        return fused

    def _windows(self, plan: Plan, question_size: int, queue: list[Ranked], *, easy: bool) -> dict[int, str]:
        """Of as many candidates as the budget holds. An easy question gets only part of it."""
        asked = dict.fromkeys(weighted_terms(plan, plan.source_names), 0.7) | weighted_terms(plan, plan.inner)
        weights = by_rarity(asked, [found.passage.chunk.text for found in queue[:30]])
        windows, left = dict[int, str](), self._effort.tokens * (_IF_EASY if easy else 1)
        for found in queue:
            titled = found.passage.document_id not in plan.focus.documents
            text = window(found.summary or found.passage.chunk, weights, self._effort.window, titled=titled)
            text = glossed(text, plan.expansions)
            left -= question_size + size(text)
            if left < 0 and len(windows) >= _AT_LEAST:
                break
            windows[found.passage.id] = text
        return windows


def _weighed(fused: list[Ranked], priors: dict[int, float], relevance: dict[int, float]) -> list[Ranked]:
    """A candidate that was not read counts as the worst that was."""
    unread = min(relevance.values())
    odds = {at: prior + relevance.get(at, unread) for at, prior in priors.items()}
    return [
        replace(found, score=1 / (1 + math.exp(-final)), relevance=relevance.get(found.passage.id))
        for found, final in _spread(fused, odds)
    ]


def _priors(plan: Plan, fused: list[Ranked], repeated: set[int]) -> dict[int, float]:
    table_fit, priors = TableFit(plan), {}
    for found in fused:
        prior = _FUSED * math.log(found.score / fused[0].score) - _DUPLICATE * (found.passage.id in repeated)
        prior += _LATEST * (found.passage.document_id in plan.focus.latest)
        priors[found.passage.id] = prior + _TABLE * table_fit.of(found.summary or found.passage.chunk)
    return priors


def _spread(candidates: list[Ranked], odds: dict[int, float]) -> list[tuple[Ranked, float]]:
    """Best first, with a page's later candidates set back, so that one page does not fill the results."""
    places: set[Hashable] = set()
    spread = []
    for found in sorted(candidates, key=lambda found: -odds[found.passage.id]):
        spread.append((found, odds[found.passage.id] - _SAME_PAGE * (found.passage.place in places)))
        places.add(found.passage.place)
    return sorted(spread, key=lambda entry: -entry[1])
