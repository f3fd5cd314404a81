"""The final order: the reranker's view of each candidate's best window, weighed with what the legs found."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from citewell.core.trace import Trace
from citewell.retrieval.duplicates import Seen
from citewell.retrieval.effort import Effort
from citewell.retrieval.judge import Judge
from citewell.retrieval.legs import weighted_terms
from citewell.retrieval.planning import Plan
from citewell.retrieval.ranking import Ranked
from citewell.retrieval.tables import TableFit
from citewell.retrieval.windows import by_rarity, clipped, size, window

_QUESTION_TOKENS = 64
_AT_LEAST = 4
# The rest are in log odds.
_FUSED = 8.0
"""What a candidate loses for each factor of e by which its fused score is below the best."""
_TABLE = 10.0
"""What a table gains for holding all that the question names."""
_SAME_PAGE = 3.0
_DUPLICATE = 8.0


class Reranking:
    def __init__(self, judge: Judge, effort: Effort) -> None:
        self._judge = judge
        self._effort = effort

    def order(self, plan: Plan, fused: list[Ranked], leaders: set[int], trace: Trace) -> list[Ranked]:
        """`leaders` are read whatever fusion made of them: an exact code is found by one leg alone."""
        with trace.span("reranked") as span:
            seen = Seen()
            repeated = {found.passage.id for found in fused if seen.again(found.passage.chunk)}
            question = clipped(_asked(plan), _QUESTION_TOKENS)
            windows = self._windows(plan, size(question), [f for f in fused if f.passage.id not in repeated], leaders)
            scores = self._judge.scores(question, list(windows.values()), trace)
            if scores is not None:
                fused = _weighed(plan, fused, dict(zip(windows, scores, strict=True)), repeated)
            span.candidates = [found.traced("duplicate" if found.passage.id in repeated else None) for found in fused]
            span.note = f"candidates read: {len(windows) if scores else 0}"
        return fused

    def _windows(self, plan: Plan, question_size: int, fused: list[Ranked], leaders: set[int]) -> dict[int, str]:
        """As many candidates as the budget holds, a page's second only after other pages have had a turn."""
        turns: Counter[Hashable] = Counter()
        queue = []
        for at, found in enumerate(fused):
            place = found.passage.place
            queue.append((min(at, _AT_LEAST) if found.passage.id in leaders else at + 8 * turns[place], at, found))
            turns[place] += 1
        asked = dict.fromkeys(weighted_terms(plan, plan.source_names), 0.7) | weighted_terms(plan, plan.inner)
        weights = by_rarity(asked, [found.passage.chunk.text for found in fused[:30]])
        windows, left = dict[int, str](), self._effort.tokens
        for _, _, found in sorted(queue):
            titled = found.passage.document_id not in plan.focus.documents
            text = window(found.summary or found.passage.chunk, weights, self._effort.window, titled=titled)
            left -= question_size + size(text)
            if left < 0 and len(windows) >= _AT_LEAST:
                break
            windows[found.passage.id] = text
        return windows


def _asked(plan: Plan) -> str:
    """The reranker knows no glossary, so it is told what a derived term is made of."""
    return f"{plan.inner} {plan.source_names}".strip()


def _weighed(plan: Plan, fused: list[Ranked], relevance: dict[int, float], repeated: set[int]) -> list[Ranked]:
    unread, odds, table_fit = min(relevance.values()), {}, TableFit(plan)
    for found in fused:
        at = found.passage.id
        odds[at] = relevance.get(at, unread) + _FUSED * math.log(found.score / fused[0].score)
        odds[at] += _TABLE * table_fit.of(found.summary or found.passage.chunk)
        odds[at] -= _DUPLICATE * (at in repeated)
    pages: set[Hashable] = set()
    for found in sorted(fused, key=lambda found: -odds[found.passage.id]):
        odds[found.passage.id] -= _SAME_PAGE * (found.passage.place in pages)
        pages.add(found.passage.place)
    return [
        replace(found, score=1 / (1 + math.exp(-odds[found.passage.id])), relevance=relevance.get(found.passage.id))
        for found in sorted(fused, key=lambda found: -odds[found.passage.id])
    ]
