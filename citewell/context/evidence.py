"""Evidence: stretches of documents, and what tools made, that an answer may cite."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from citewell.core.chunks import Passage
from citewell.core.dates import Standing
from citewell.core.metadata import DocumentMetadata
from citewell.core.sources import SourceRef
from citewell.language.phrases import key_of
from citewell.store.catalog import Transaction

Neighbours = Callable[[Passage], Mapping[int, Passage]]
"""The readable chunks around a passage, by position."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A hit with the text around it: chunks of one version, in order."""

    id: str
    score: float
    relevance: float | None
    """The reranker's log odds for the hit, if it read it."""
    hit: int
    """The id of the passage that was found."""
    passages: tuple[Passage, ...]
    tokens: int
    is_cut: bool = False
    """Whether its section, list or table has more than these passages."""
    after_gaps: tuple[int, ...] = ()
    """The ids of the passages before which some of the document is left out."""
    standing: Standing | None = None
    organisation: str = ""
    """Whose report the document is, according to its cover, if its title does not say."""

    @property
    def found(self) -> Passage:
        return next((passage for passage in self.passages if passage.id == self.hit), self.passages[0])

    @property
    def origins(self) -> set[SourceRef]:
        return {origin for passage in self.passages for origin in passage.origins}

    @property
    def is_result(self) -> bool:
        """Whether it is what a query or a calculation gave."""
        made = self.passages[0].made
        return made is not None and made.kind in ("query", "calculation")

    @property
    def is_lesson(self) -> bool:
        made = self.passages[0].made
        return made is not None and made.kind == "lesson"


def evidence_of(passages: Sequence[Passage]) -> Evidence:
    """Passages that no search found, such as a section of a document that is read whole."""
    return Evidence(
        id=f"p{passages[0].id}", score=1.0, relevance=None, hit=passages[0].id, passages=tuple(passages), tokens=0
    )


def sections_of(passages: Iterable[Passage]) -> list[Evidence]:
    prose = (passage for passage in passages if not passage.chunk.summarises)
    return [evidence_of(list(section)) for _, section in groupby(prose, key=lambda passage: passage.chunk.section)]


def with_standings(tx: Transaction, evidence: Sequence[Evidence]) -> list[Evidence]:
    """Each piece with its version's dates, authority and organisation. One that has been withdrawn meanwhile goes."""
    standings = tx.versions.standings(piece.found.document_id for piece in evidence)
    titles = {piece.found.build_id: piece.found.title for piece in evidence}
    owners = {build: _organisation(tx.vocabulary.metadata(build), title) for build, title in titles.items()}
    return [
        piece
        if piece.found.made
        else replace(piece, standing=standings[piece.found.origin], organisation=owners[piece.found.build_id])
        for piece in evidence
        if piece.found.made or piece.found.origin in standings
    ]


def _organisation(meta: DocumentMetadata, title: str) -> str:
    return meta.organisation if meta.is_report and key_of(meta.organisation) not in key_of(title) else ""


def with_bound_chunks(passage: Passage, around: Mapping[int, Passage]) -> Iterator[Passage]:
    """The passage, with the rule it is an exception to and the exceptions to it, where a page or limit parted them."""
    first = last = passage.position
    while first - 1 in around and around.get(first, passage).chunk.parts[0].bound:
        first -= 1
    while last + 1 in around and around[last + 1].chunk.parts[0].bound:
        last += 1
    return (around.get(position, passage) for position in range(first, last + 1))
