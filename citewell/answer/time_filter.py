"""The time that a question names, and the versions that it chose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from citewell.answer.request import AnswerRequest
from citewell.core.chunks import Passage
from citewell.core.metadata import years_reported
from citewell.core.sources import SourceRef
from citewell.core.trace import TraceSpan
from citewell.language.periods import periods_in
from citewell.retrieval.version_filter import TimeReference
from citewell.store.catalog import Transaction


@dataclass(frozen=True)
class DatedVersion:
    origin: SourceRef
    title: str
    began: date


@dataclass(frozen=True)
class TimeAsked:
    when: TimeReference
    versions: list[DatedVersion]
    passed_over: bool
    """Whether a version was left out for not being in force then."""


def when_of(request: AnswerRequest) -> TimeReference | None:
    """A request's own day wins over any in its question."""
    query = request.query
    periods = [] if request.dated else periods_in(query.text, query.as_of)
    return TimeReference(periods[0], periods[0].day(query.as_of), query.text) if len(periods) == 1 else None


def time_asked(
    tx: Transaction, when: TimeReference | None, used: Iterable[Passage], spans: Sequence[TraceSpan]
) -> TimeAsked | None:
    """None if the time made no difference. A report speaks of its year, whenever it came into force."""
    if when is None:
        return None
    passages = {passage.origin: passage for passage in used}
    standings = tx.versions.standings(source.id for source in passages)
    versions = [
        DatedVersion(origin, passage.title, standing.in_force.start)
        for origin, passage in passages.items()
        if (standing := standings.get(origin)) and standing.is_dated and standing.holds_on(when.day)
        if not (tx.vocabulary.metadata(passage.build_id).is_report or years_reported(passage.title))
    ]
    passed_over = any(found.dropped == "other_version" for span in spans for found in span.candidates)
    return TimeAsked(when, versions, passed_over) if versions or passed_over else None
