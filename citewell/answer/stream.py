"""An answer's text and citations, put together one sentence at a time and sent on as it grows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from citewell.context.evidence import Evidence
from citewell.context.statements import CitedSentence, Excerpt
from citewell.core.records import dump
from citewell.core.results import Answer, Chart, Citation, Unverified
from citewell.core.runs import Json
from citewell.core.sources import SourceRef
from citewell.core.trace import TracedCandidate, traced
from citewell.runs import observability
from citewell.runs.step import Step
from citewell.store.catalog import Transaction

_LIKE_A_MARK = re.compile(r"[\[【](\^?[\d ,-]{1,20}|\?)[\]】]")
"""A document's own "[2]" must not pass for a citation."""


@dataclass(frozen=True)
class _Piece:
    text: str
    citations: list[Citation]
    """Those that it is the first to use."""
    places: list[TracedCandidate] = field(default_factory=list)
    unverified: list[Unverified] = field(default_factory=list)


@dataclass
class AnswerBuilder:
    """Joins sentences into an answer's text, and numbers their citations in the order of first use."""

    pieces: list[_Piece] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def citations(self) -> list[Citation]:
        return [citation for piece in self.pieces for citation in piece.citations]

    @property
    def cited(self) -> set[SourceRef]:
        return {citation.source.ref for citation in self.citations}

    @property
    def places(self) -> list[TracedCandidate]:
        return [place for piece in self.pieces for place in piece.places]

    @property
    def unverified(self) -> list[Unverified]:
        return [stretch for piece in self.pieces for stretch in piece.unverified]

    def add(self, sentence: CitedSentence) -> None:
        new: list[Citation] = []
        places, markers = [], {}
        for excerpt in sentence.excerpts:
            known = [*self.citations, *new]
            citation = _among(known, excerpt)
            if citation is None:
                citation = _citation(excerpt, str(len(known) + 1))
                new.append(citation)
                places += [traced(excerpt.passage)] if excerpt.passage.build_id else []
            markers[citation.id] = f"[{citation.id}]"
        lead = sentence.lead if self.pieces else sentence.lead.lstrip()
        words = _LIKE_A_MARK.sub(r"(\1)", sentence.text)
        marks = f"{' ' * bool(markers)}{''.join(markers.values())}{' [?]' * bool(sentence.doubt)}"
        start = len(self.text) + len(lead)
        doubted = [Unverified(start=start, end=start + len(words), reason=sentence.doubt)] if sentence.doubt else []
        self.pieces.append(_Piece(f"{lead}{words}{marks}{sentence.tail}", new, places, doubted))

    def repeat(self, answer: Answer) -> None:
        """Takes over an answer that was made before."""
        self.pieces.append(_Piece(answer.text, answer.citations, [], answer.unverified))

    def charts_of(self, charts: Iterable[Chart], evidence: Sequence[Evidence]) -> list[Chart]:
        """Charts that name their query by its evidence's id, now with its citation's. One not yet cited is cited."""
        found = []
        for chart in charts:
            passage = next(piece for piece in evidence if piece.id == chart.citation_id).passages[0]
            excerpt = Excerpt(passage, passage.chunk.parts[:1])
            if _among(self.citations, excerpt) is None:
                self.add(CitedSentence(chart.title, (excerpt,), "\n\n"))
            found.append(replace(chart, citation_id=self.citation_of(excerpt).id))
        return found

    def citation_of(self, excerpt: Excerpt) -> Citation:
        citation = _among(self.citations, excerpt)
        assert citation
        return citation


class AnswerStream:
    """The answer that one step builds. Each piece becomes a `sentence` event, and `reset` takes them back."""

    def __init__(self, step: Step, *, was_begun: bool) -> None:
        """With `was_begun`, an earlier try at this step sent sentences before a crash."""
        self.builder = AnswerBuilder()
        self._step = step
        self._is_silent = not was_begun
        self._needs_reset = was_begun
        self._sent = 0

    @property
    def has_said(self) -> bool:
        return bool(self.builder.pieces)

    def say(self, sentences: Iterable[CitedSentence]) -> None:
        """Their events go out with the step's commit."""
        for sentence in sentences:
            self.builder.add(sentence)

    def say_now(self, sentence: CitedSentence) -> None:
        self.builder.add(sentence)
        for kind, data in self._unsent():
            self._step.emit(kind, data)

    def take_back(self) -> None:
        self._needs_reset |= self._sent > 0
        self.builder.pieces.clear()
        self._sent = 0

    def flush(self, tx: Transaction) -> None:
        for kind, data in self._unsent():
            tx.runs.add_event(self._step.run.id, kind, data)

    def _unsent(self) -> list[tuple[str, Json]]:
        events: list[tuple[str, Json]] = [("reset", {"keep": 0})] * self._needs_reset
        if self._is_silent and self.has_said:
            self._is_silent = False
            observability.first_sentence(self._step.run)
        for index, piece in enumerate(self.builder.pieces[self._sent :], self._sent):
            reason = next((stretch.reason for stretch in piece.unverified), None)
            data = {"index": index, "text": piece.text, "citations": list(map(dump, piece.citations))}
            events.append(("sentence", data | {"unverified": reason}))
        self._sent, self._needs_reset = len(self.builder.pieces), False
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
