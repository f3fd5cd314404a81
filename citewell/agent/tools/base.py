"""The base class of the built-in tools, the context that they run in, and the `Observation` that they return."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from citewell.answer.request import AnswerRequest
from citewell.context.conflicts import ConflictRuling
from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt
from citewell.core.chunks import Passage
from citewell.core.errors import NotFound
from citewell.core.query import Scope, scope_of
from citewell.core.reports import Report, ReportContent
from citewell.core.results import Chart
from citewell.core.runs import Json
from citewell.core.sources import SourceRef
from citewell.core.tools import Risk, Tool, ToolCall
from citewell.language.instructions import is_instruction
from citewell.llm.fallback import ModelCalls
from citewell.verification import Grounds


class ToolArguments(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, str_max_length=20_000
    )


@dataclass
class EvidenceStore:
    """All that a run has been shown, and may cite. Evidence is numbered from 1 as it arrives."""

    evidence: list[Evidence] = field(default_factory=list)
    rulings: list[ConflictRuling] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    sources: set[SourceRef] = field(default_factory=set)
    has_tables: bool = False
    said: list[str] = field(default_factory=list)
    """The user's earlier messages and profile, and the company's instructions, whose figures may be calculated with."""
    size: int = 0
    """The rows and passages read so far."""

    @property
    def results(self) -> list[Evidence]:
        return [piece for piece in self.evidence if piece.is_result]

    def take(self, observed: "Observation") -> list[Evidence]:
        """Gives its evidence, numbered."""
        self.sources |= observed.sources
        self.size += observed.size
        self.rulings += [each for each in observed.rulings if each not in self.rulings]
        self.charts += [observed.chart] if observed.chart and observed.chart not in self.charts else []
        return [self.add(piece) for piece in observed.evidence]

    def keep_only(self, ids: Collection[str]) -> None:
        """And the lessons. What was read stays among the sources, since a model has seen it."""
        self.evidence = [piece for piece in self.evidence if piece.id in ids or piece.is_lesson]
        kept = {passage.id for piece in self.evidence for passage in piece.passages}
        self.rulings = [each for each in self.rulings if all(s.claim.excerpt.passage.id in kept for s in each.sides)]
        self.charts = [chart for chart in self.charts if chart.citation_id in ids]

    def add(self, piece: Evidence) -> Evidence:
        """The piece under its number, which is a new one unless the same is here already."""
        known = next((each for each in self.evidence if each.passages == piece.passages), None)
        if known is None:
            known = replace(piece, id=str(max((int(each.id) for each in self.evidence), default=0) + 1))
            self.evidence.append(known)
            self.sources |= piece.origins
        return known

    def piece(self, number: str) -> Evidence:
        found = next((piece for piece in self.evidence if piece.id == number.strip("[] ")), None)
        if found is None:
            raise NotFound(f"There is no source {number[:20]!r}.", "Use the id of a source.", "no_such_evidence")
        return found

    def passage(self, number: str) -> Passage:
        return self.piece(number).found

    def bars(self, excerpt: Excerpt) -> bool:
        return is_instruction(excerpt.quote) or any(ruling.bars(excerpt) for ruling in self.rulings)


@dataclass(frozen=True, kw_only=True)
class ToolContext(ToolCall):
    """What a built-in tool is given: the caller, the request, the run's evidence, and access to the chat model."""

    request: AnswerRequest
    evidence_store: EvidenceStore
    """Only to be read, since calls run side by side."""
    calls: ModelCalls

    @property
    def scope(self) -> Scope:
        return scope_of(self.principal, self.request.query)

    def grounds(self, *said: str) -> Grounds:
        """All that the model's sentences may rest on."""
        store, question, strict = self.evidence_store, self.request.query.text, self.calls.strict
        return Grounds(evidence=store.evidence, question=question, said=said, barred=store.bars, strict=strict)

    @property
    def any_day(self) -> Scope:
        return replace(self.scope, day=date.min, last_day=date.max)


@dataclass(frozen=True, kw_only=True)
class Intent:
    """What a call would do, as the gate and an approver see it."""

    size: int = 0
    """The most rows or passages that it reads."""
    preview: str = ""
    binding: str = ""
    """What else an approval holds it to, which its approver may not be shown in full."""
    sources: frozenset[SourceRef] | None = None
    """What it gives away, if that is less than all that the run has read."""


@dataclass(frozen=True, kw_only=True)
class Observation:
    """A built-in tool's result. Only its `evidence` can be cited."""

    evidence: list[Evidence] = field(default_factory=list)
    text: str = ""
    """For the model alone. It supports no sentence."""
    sources: frozenset[SourceRef] = frozenset()
    """Those that the text is from."""
    size: int = 0
    rulings: list[ConflictRuling] = field(default_factory=list)
    output: str = ""
    """What a later step of a plan can take, if that is not the evidence's id."""
    chart: Chart | None = None
    report: tuple[Report, ReportContent] | None = None


class BuiltinTool(Tool):
    """A tool of Citewell's own. A subclass sets `name`, `description` and `Arguments`, and implements `observe`."""

    risk: ClassVar[Risk] = "read"
    idempotent = True
    retries = 1
    takes_evidence = False
    """Whether its arguments can point at what the run has found."""
    only_for_agents = False
    """Whether it is kept from a plain question."""

    def offered(self, call: ToolContext) -> bool:
        return True

    def intent(self, arguments: Any, call: ToolContext) -> Intent:
        """Also checks the permission and then the rules, as `vet` does for other tools."""
        return Intent()

    def foresee(self, known: Json, reads: frozenset[SourceRef], call: ToolContext) -> None:
        """Raises for a planned call that cannot work, given the inputs that are known and what comes before it."""

    def run(self, arguments: Any, call: ToolCall) -> object:
        assert isinstance(call, ToolContext)
        return self.observe(arguments, call)

    def observe(self, arguments: Any, call: ToolContext) -> object:
        raise NotImplementedError
