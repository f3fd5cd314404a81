"""An answer's text and citations, put together one sentence at a time and sent on as it grows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt
from citewell.context.untrusted import unmarked
from citewell.core.records import dump
from citewell.core.results import Chart, Citation
from citewell.core.runs import Json
from citewell.core.trace import Traced, traced
from citewell.runs import watching
from citewell.runs.step import Step
from citewell.store.catalog import Transaction


@dataclass(frozen=True)
class Said:
    """Words for the user, with what supports them."""

    text: str
    excerpts: tuple[Excerpt, ...] = ()
    lead: str = "\n"
    """What parts it from the words before."""


@dataclass(frozen=True)
class _Piece:
    text: str
    citations: list[Citation]
    """Those that it is the first to use."""
    places: list[Traced]


@dataclass
class Composition:
    pieces: list[_Piece] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def citations(self) -> list[Citation]:
        return [citation for piece in self.pieces for citation in piece.citations]

    @property
    def places(self) -> list[Traced]:
        return [place for piece in self.pieces for place in piece.places]

    def add(self, said: Said) -> None:
        new: list[Citation] = []
        places, markers = [], {}
        for excerpt in said.excerpts:
            known = [*self.citations, *new]
            citation = _among(known, excerpt)
            if citation is None:
                citation = _citation(excerpt, str(len(known) + 1))
                new.append(citation)
                places += [] if excerpt.passage.made else [traced(excerpt.passage)]
            markers[citation.id] = f"[{citation.id}]"
        lead = said.lead if self.pieces else said.lead.lstrip()
        text = f"{lead}{unmarked(said.text)}{' ' * bool(markers)}{''.join(markers.values())}"
        self.pieces.append(_Piece(text, new, places))

    def repeat(self, text: str, citations: list[Citation]) -> None:
        """Takes over an answer that was made before."""
        self.pieces.append(_Piece(text, citations, []))

    def charts_of(self, charts: Iterable[Chart], evidence: Sequence[Evidence]) -> list[Chart]:
        """Charts that name their query by its evidence's id, now with its citation's. One not yet cited is cited."""
        found = []
        for chart in charts:
            passage = next(piece for piece in evidence if piece.id == chart.citation_id).passages[0]
            excerpt = Excerpt(passage, passage.chunk.parts[:1])
            if _among(self.citations, excerpt) is None:
                self.add(Said(chart.title, (excerpt,), "\n\n"))
            found.append(replace(chart, citation_id=self.citation_of(excerpt).id))
        return found

    def citation_of(self, excerpt: Excerpt) -> Citation:
        citation = _among(self.citations, excerpt)
        assert citation
        return citation


class Telling:
    """One step's additions to a composition. Each becomes a `sentence` event, and `reset` takes some back."""

    def __init__(self, step: Step, composition: Composition, last_told: Json | None) -> None:
        self.composition = composition
        self._step = step
        self._is_silent = last_told is None
        self._kept = self._sent = len(composition.pieces)
        # An earlier try at this step may have got further before a crash.
        self._overshot = last_told is not None and last_told.get("index", self._kept) >= self._kept

    @property
    def has_said(self) -> bool:
        return len(self.composition.pieces) > self._kept

    def say(self, said: Iterable[Said]) -> None:
        """Its events go out with the step's commit."""
        for each in said:
            self.composition.add(each)

    def say_now(self, said: Said) -> None:
        self.composition.add(said)
        for kind, data in self._unsent():
            self._step.emit(kind, data)

    def take_back(self) -> None:
        self._overshot |= self._sent > self._kept
        del self.composition.pieces[self._kept :]
        self._sent = self._kept

    def flush(self, tx: Transaction) -> None:
        for kind, data in self._unsent():
            tx.runs.add_event(self._step.run.id, kind, data)

    def _unsent(self) -> list[tuple[str, Json]]:
        events: list[tuple[str, Json]] = [("reset", {"keep": self._kept})] * self._overshot
        if self._is_silent and self.composition.pieces:
            self._is_silent = False
            watching.first_sentence(self._step.run)
        for index, piece in enumerate(self.composition.pieces[self._sent :], self._sent):
            events.append(
                ("sentence", {"index": index, "text": piece.text, "citations": [dump(c) for c in piece.citations]})
            )
        self._sent, self._overshot = len(self.composition.pieces), False
        return events


def _citation(excerpt: Excerpt, marker: str) -> Citation:
    source, made = excerpt.passage.source(excerpt.parts), excerpt.passage.made
    if made:
        quote = excerpt.passage.chunk.text
        how = {name: getattr(made, name) for name in ("query", "calculation", "lesson")}
        return Citation(id=marker, kind=made.kind, quote=quote, source=source, **how)
    kind = "figure" if source.model_written else "passage"
    return Citation(id=marker, kind=kind, quote=excerpt.quote, headings=excerpt.headings, source=source)


def _among(citations: list[Citation], excerpt: Excerpt) -> Citation | None:
    wanted = _citation(excerpt, "")
    return next((known for known in citations if known.quote == wanted.quote and replace(known, id="") == wanted), None)
