"""How a run's answer came out."""

from dataclasses import dataclass, field
from datetime import date

from citewell.context.conflicts import ConflictRuling
from citewell.context.statements import CitedSentence
from citewell.core.results import Action, AnswerStatus, Chart, Hit
from citewell.core.sources import SourceRef


@dataclass(frozen=True)
class AnswerOutcome:
    status: AnswerStatus
    sentences: list[CitedSentence] = field(default_factory=list)
    """Those that have not been streamed."""
    model: str | None = None
    choices: list[str] = field(default_factory=list)
    rulings: list[ConflictRuling] = field(default_factory=list)
    understood: str | None = None
    as_of: date | None = None
    charts: list[Chart] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    closest: list[Hit] = field(default_factory=list)
    sources: frozenset[SourceRef] = frozenset()
    """For a quoted reply: all the versions that it drew on."""
