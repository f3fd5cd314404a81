"""What an answer says about its sources: who was overruled and why, which version spoke, and what is undecided."""

import hashlib
from collections.abc import Iterator
from datetime import date

from citewell.agent.answers.composing import Composition, Said
from citewell.agent.answers.gathering import Finding
from citewell.agent.answers.notices import Notices
from citewell.context.disputes.rulings import Ruling, Side
from citewell.core.results import Conflict


def both_sides(ruling: Ruling, notices: Notices) -> Iterator[Said]:
    yield Said(notices("disagree"))
    for side in ruling.standing:
        yield Said(f"{_name(side, ruling)}: {side.claim.excerpt.reading}", (side.claim.excerpt,), "\n- ")


def overruled(ruling: Ruling, notices: Notices) -> Iterator[Said]:
    for side in ruling.sides:
        if side.ground:
            given = notices("overruled", name=_name(side, ruling), value=side.claim.value)
            yield Said(given, (side.claim.excerpt,), "\n\n")
            yield Said(notices("by", ground=_ground(side, ruling, notices)), (_over(side, ruling).claim.excerpt,), " ")


def versions(finding: Finding, composition: Composition, notices: Notices) -> Iterator[Said]:
    """Which versions the question's time chose, of those that the answer cites."""
    if finding.when is None:
        return
    period, cited = finding.when.period, {(c.source.document_id, c.source.version) for c in composition.citations}
    when, tense = period.phrase(korean=notices.korean), "was" if period.last < date.today() else "is"
    for dated in (dated for dated in finding.dated if dated.origin in cited):
        yield Said(
            notices("version", version=dated.origin[1], name=dated.title, when=when, is_or_was=tense), lead="\n\n"
        )
        if dated.began > period.first:
            yield Said(notices("version_began", day=dated.began), lead=" ")
    if finding.passed_over and not cited:
        yield Said(notices("only_then", when=when), lead=" ")


def conflict_of(ruling: Ruling, composition: Composition, notices: Notices) -> Conflict:
    given = (notices("gives", name=_name(side, ruling), value=side.claim.value) for side in ruling.sides)
    grounds = dict.fromkeys(_ground(side, ruling, notices) for side in ruling.sides if side.ground)
    return Conflict(
        summary=f"{'; '.join(given)}.",
        citation_ids=[composition.citation_of(side.claim.excerpt).id for side in ruling.sides],
        winner=composition.citation_of(ruling.winner.claim.excerpt).id if ruling.winner else None,
        reason=f"{'; '.join(grounds)}." if ruling.winner else notices("disagree"),
    )


def subject_of(ruling: Ruling) -> str:
    """The same for the same sides, whatever the question."""
    sides = sorted((side.claim.excerpt.passage.origin, side.claim.excerpt.quote) for side in ruling.sides)
    return hashlib.sha256(repr(sides).encode()).hexdigest()[:32]


def _over(side: Side, ruling: Ruling) -> Side:
    return next((other for other in ruling.sides if other.claim.excerpt.passage.origin == side.by), ruling.sides[0])


def _ground(side: Side, ruling: Ruling, notices: Notices) -> str:
    over = _over(side, ruling)
    return notices(side.ground or "authority", name=_name(over, ruling), day=over.standing.stated_from)


def _name(side: Side, ruling: Ruling) -> str:
    """Its title, or its key if another side has the same title."""
    passage = side.claim.excerpt.passage
    titles = [other.claim.excerpt.passage.title.casefold() for other in ruling.sides]
    return passage.key if titles.count(passage.title.casefold()) > 1 else passage.title
