"""What an answer says about its sources: who was overruled and why, which version spoke, and what is undecided."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from datetime import date

from citewell.answer.notices import Notices
from citewell.answer.stream import AnswerBuilder
from citewell.answer.time_filter import TimeAsked
from citewell.context.conflicts import ConflictRuling, ConflictSide
from citewell.context.evidence import Evidence
from citewell.context.statements import CitedSentence
from citewell.core.results import Citation, Conflict
from citewell.core.sources import SourceRef
from citewell.core.trace import Trace
from citewell.llm.fallback import NOT_A_FALLBACK

_CAUTIONS = {NOT_A_FALLBACK: "removed", "reply_cut_off": "cut_off"}


def both_sides(ruling: ConflictRuling, notices: Notices) -> Iterator[CitedSentence]:
    yield CitedSentence(notices("disagree"), lead="\n\n")
    for side in ruling.standing:
        yield CitedSentence(f"{_name(side, ruling)}: {side.claim.excerpt.reading}", (side.claim.excerpt,), "\n- ")


def overruled(ruling: ConflictRuling, notices: Notices) -> Iterator[CitedSentence]:
    for side in ruling.sides:
        if side.ground:
            given = notices("overruled", name=_name(side, ruling), value=side.claim.value)
            yield CitedSentence(given, (side.claim.excerpt,), "\n\n")
            yield CitedSentence(
                notices("by", ground=_ground(side, ruling, notices)), (_over(side, ruling).claim.excerpt,), " "
            )


def versions(time: TimeAsked, cited: Collection[SourceRef], notices: Notices) -> Iterator[CitedSentence]:
    """Which versions the question's time chose, of those that the answer cites."""
    period = time.when.period
    when, tense = period.phrase(korean=notices.korean), "was" if period.last < date.today() else "is"
    for dated in (dated for dated in time.versions if dated.origin in cited):
        yield CitedSentence(
            notices("version", version=dated.origin.version, name=dated.title, when=when, is_or_was=tense), lead="\n\n"
        )
        if dated.began > period.first:
            yield CitedSentence(notices("version_began", day=dated.began), lead=" ")
    if time.passed_over and not cited:
        yield CitedSentence(notices("only_then", when=when), lead=" ")


def out_of_force(cited: Iterable[Evidence], day: date, notices: Notices) -> Iterator[CitedSentence]:
    """A model may answer from an earlier or a coming version. The user is always told."""
    for piece in {each.found.origin: each for each in cited}.values():
        if piece.standing and not piece.standing.holds_on(day):
            days, named = piece.standing.in_force, {"version": piece.found.version, "name": piece.found.title}
            notice = "version_coming" if days.start > day else "version_ended"
            yield CitedSentence(notices(notice, day=days.start if days.start > day else days.end, **named), lead="\n\n")


def pictured(citations: Iterable[Citation], notices: Notices) -> Iterator[CitedSentence]:
    if any(citation.source.model_written for citation in citations):
        yield CitedSentence(notices("pictured"), lead="\n\n")


def cautions(trace: Trace, notices: Notices) -> Iterator[CitedSentence]:
    for fallback in trace.degraded:
        if fallback.code in _CAUTIONS:
            yield CitedSentence(notices(_CAUTIONS[fallback.code]), lead="\n\n")


def conflict_of(ruling: ConflictRuling, builder: AnswerBuilder, notices: Notices) -> Conflict:
    given = (notices("gives", name=_name(side, ruling), value=side.claim.value) for side in ruling.sides)
    grounds = dict.fromkeys(_ground(side, ruling, notices) for side in ruling.sides if side.ground)
    return Conflict(
        summary=f"{'; '.join(given)}.",
        citation_ids=[builder.citation_of(side.claim.excerpt).id for side in ruling.sides],
        winner=builder.citation_of(ruling.winner.claim.excerpt).id if ruling.winner else None,
        reason=f"{'; '.join(grounds)}." if ruling.winner else notices("disagree"),
    )


def subject_of(ruling: ConflictRuling) -> str:
    """The same for the same sides, whatever the question."""
    sides = sorted((side.claim.excerpt.passage.origin, side.claim.excerpt.quote) for side in ruling.sides)
    return hashlib.sha256(repr(sides).encode()).hexdigest()[:32]


def _over(side: ConflictSide, ruling: ConflictRuling) -> ConflictSide:
    return next((other for other in ruling.sides if other.claim.excerpt.passage.origin == side.by), ruling.sides[0])


def _ground(side: ConflictSide, ruling: ConflictRuling, notices: Notices) -> str:
    over = _over(side, ruling)
    return notices(side.ground or "authority", name=_name(over, ruling), day=over.standing.stated_from)


def _name(side: ConflictSide, ruling: ConflictRuling) -> str:
    """Its title, or its key if another side has the same title."""
    passage = side.claim.excerpt.passage
    titles = [other.claim.excerpt.passage.title.casefold() for other in ruling.sides]
    return passage.key if titles.count(passage.title.casefold()) > 1 else passage.title
