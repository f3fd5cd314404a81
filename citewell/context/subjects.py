"""Keeping one company's report from answering a question about another, or about a year that it cannot know."""

import re
from collections.abc import Callable

from citewell.core.cards import YEARS_RESTATED, Card, years_in
from citewell.core.chunks import Passage
from citewell.core.phrases import key_of
from citewell.models.analyzer import terms
from citewell.retrieval.planning import Plan

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]\w*|\b[A-Z]\w+(?=['’]s\b)")
_MONTH = re.compile("(?:Jan|Feb)r?uary|March|April|May|June|July|August|October|(?:Sept|Nov|Dec)ember")


class Subjects:
    """Only reports are held to this. A policy often never names the company that it is for."""

    def __init__(self, plan: Plan, card_of: Callable[[int], Card]) -> None:
        explained = " ".join(expansion.term for expansion in plan.expansions)
        names = (name for name in _NAME.findall(plan.inner) if name not in explained and not _MONTH.fullmatch(name))
        self._names = set(terms(" ".join(names)))
        self._years = years_in(plan.core)
        self._focus = plan.focus
        self._card_of = card_of

    def mismatch(self, passage: Passage) -> str | None:
        """Why the passage cannot answer, if it cannot."""
        card = self._card_of(passage.build_id)
        if not (card.years and card.names):
            return None
        text, named = passage.chunk.searched, self._focus.names
        if not (named and passage.document_id in self._focus.documents | self._focus.passed_over):
            held = set(terms(text))
            if not self._names <= held or (named and not any(name in key_of(text) for name in named)):
                return "other_subject"
        covered = {year + gap for year in card.years for gap in range(-YEARS_RESTATED, 2)}.union(years_in(text))
        return "other_period" if self._years and covered.isdisjoint(self._years) else None
