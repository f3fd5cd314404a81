"""Credit for a table that holds what the question names. The reranker learned from prose, and underrates tables."""

from collections.abc import Iterable

from citewell.core.chunks import Chunk
from citewell.language.phrases import BRACKETED
from citewell.models.analyzer import terms
from citewell.retrieval.planner import QueryPlan


class TableFit:
    def __init__(self, plan: QueryPlan) -> None:
        glossed = (found for found in plan.expansions if not found.is_spelling)
        named = [(found.term, *found.synonyms) for found in glossed if len(found.sources) < 2]
        self._concepts = [[run_of(name) for name in names] for names in dict.fromkeys([*named, *plan.sources])]
        self._said = set(terms(" ".join([plan.topic, *plan.synonyms])))
        self._asked = len(set(terms(plan.topic)))

    def of(self, chunk: Chunk) -> float:
        """From 0 to 1: the share of the glossary's terms that it holds, or of the question that one row's label is."""
        if not (rows := row_labels(chunk)):
            return 0.0
        text = run_of(chunk.searched)
        held = sum(any(name in text for name in names) for names in self._concepts)
        return max(held / max(len(self._concepts), 2), self._label(rows))

    def _label(self, rows: Iterable[str]) -> float:
        labels = map(label_terms, rows)
        longest = max((len(label) for label in labels if label <= self._said), default=0)
        return min(longest / max(self._asked, 3), 1.0)


def row_labels(chunk: Chunk) -> list[str]:
    return [chunk.text[part.start : part.end].partition("|")[0] for part in chunk.parts if part.kind == "row"]


def label_terms(label: str) -> set[str]:
    """What a question has to say to name a row. What stands in brackets may be left out."""
    return set(terms(BRACKETED.sub("", label)))


def run_of(text: str) -> str:
    """The text's terms in a form in which a phrase is found as a substring."""
    return f" {' '.join(terms(text.replace('-', ' ')))} "
