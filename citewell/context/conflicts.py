"""Which side of a dispute prevails: shared over personal, then by authority, then by effective dates as stated."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from citewell.context.statements import Excerpt
from citewell.core.dates import Standing
from citewell.core.sources import SourceRef

Ground = Literal["in_force", "shared", "authority", "date"]
Standings = Mapping[SourceRef, Standing]


@dataclass(frozen=True)
class Claim:
    excerpt: Excerpt
    """One sentence or row."""
    value: str
    """In the source's own words."""


@dataclass(frozen=True)
class Dispute:
    sides: tuple[tuple[Claim, ...], ...]
    """For each value, a claim from every document that gives it."""


@dataclass(frozen=True)
class ConflictSide:
    claim: Claim
    standing: Standing
    ground: Ground | None = None
    """Why the winner prevails over it. None for the winner, and for each side that is left undecided."""
    by: SourceRef | None = None


@dataclass(frozen=True)
class ConflictRuling:
    """The outcome of a conflict: which values stand, and which are overruled and why."""

    sides: tuple[ConflictSide, ...]
    """Each value once, by its strongest document. Those that stand come first."""
    overruled: tuple[Claim, ...]
    """Every claim of a value that lost."""

    @property
    def standing(self) -> list[ConflictSide]:
        return [side for side in self.sides if side.ground is None]

    @property
    def winner(self) -> ConflictSide | None:
        return self.standing[0] if len(self.standing) == 1 else None

    def bars(self, excerpt: Excerpt) -> bool:
        """Whether this gives a value that lost. Its document may say it more than once."""
        return any(
            claim.excerpt.passage.origin == excerpt.passage.origin
            and re.search(rf"(?<![\d.,]){re.escape(claim.value)}(?![.,]?\d)", excerpt.quote)
            for claim in self.overruled
        )


def settle(dispute: Dispute, standings: Standings, day: date) -> ConflictRuling:
    """A value stands while any document that gives it is overruled by no document that gives another."""
    sides: list[ConflictSide] = []
    overruled: list[Claim] = []
    for claims in dispute.sides:
        rivals = [claim.excerpt.passage.origin for other in dispute.sides if other is not claims for claim in other]
        rivals.sort(key=lambda origin: _strength(standings[origin]), reverse=True)
        weighed = (_weighed(claim, rivals, standings, day) for claim in claims)
        sides.append(max(weighed, key=lambda side: (side.ground is None, _strength(side.standing))))
        overruled += claims if sides[-1].ground else ()
    if all(side.ground for side in sides):
        # Sides that overrule each other in a circle decide nothing.
        sides, overruled = [ConflictSide(side.claim, side.standing) for side in sides], []
    sides.sort(key=lambda side: (side.ground is not None, side.claim.excerpt.passage.key))
    return ConflictRuling(tuple(sides), tuple(overruled))


def prevailing(sides: Sequence[Standing], day: date) -> tuple[int, Ground] | None:
    """The place of the only side that no other overrules, and why it prevails. None if that leaves none, or several."""
    standing = [at for at, own in enumerate(sides) if not any(_overrules(other, own, day) for other in sides)]
    grounds = (_overrules(sides[at], other, day) for at in standing for other in sides)
    ground = next(filter(None, grounds), None)
    return (standing[0], ground) if len(standing) == 1 and ground else None


def _weighed(claim: Claim, rivals: list[SourceRef], standings: Standings, day: date) -> ConflictSide:
    own = standings[claim.excerpt.passage.origin]
    for rival in rivals:
        if ground := _overrules(standings[rival], own, day):
            return ConflictSide(claim, own, ground, rival)
    return ConflictSide(claim, own)


def _overrules(one: Standing, other: Standing, day: date) -> Ground | None:
    if one.personal != other.personal:
        return "shared" if other.personal else None
    if one.holds_on(day) != other.holds_on(day) and one.stated_from and other.stated_from:
        return "in_force" if one.holds_on(day) else None
    if one.authority != other.authority:
        return "authority" if one.authority > other.authority else None
    if one.stated_from and other.stated_from and one.stated_from > other.stated_from:
        return "date"
    return None


def _strength(standing: Standing) -> tuple[bool, int, date]:
    return not standing.personal, standing.authority, standing.stated_from or date.min
