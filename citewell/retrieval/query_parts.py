"""The parts of a question that needs evidence from several places, each of which has to be among the first hits."""

from collections.abc import Hashable
from dataclasses import dataclass

from citewell.core.chunks import Passage
from citewell.retrieval.document_filter import DocumentFilter

MOST_SIDES = 5


@dataclass(frozen=True, kw_only=True)
class QueryPart:
    documents: frozenset[str]
    within: int
    """Its best passage is among this many first hits."""
    places: frozenset[Hashable] = frozenset()
    """If any, only passages of these pages serve it."""
    chunks: tuple[int, ...] = ()
    """The passages that are known to serve it."""
    is_certain: bool = True
    """False if the question only may need it."""

    def holds(self, passage: Passage) -> bool:
        return passage.document_id in self.documents and (not self.places or passage.place in self.places)


def sides_of(focus: DocumentFilter) -> tuple[QueryPart, ...]:
    """One for each company, name or year that the question sets beside another."""
    sides = focus.sides if 1 < len(focus.sides) <= MOST_SIDES else ()
    return tuple(QueryPart(documents=side, within=len(sides)) for side in sides)
