"""Setting another document's statements beside one that answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from citewell.context.disputes import topics, wordings
from citewell.context.disputes.facts import Fact, Given
from citewell.context.disputes.sameness import same_thing
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value

_ALSO = re.compile(r"(?<!\bwho)(?<!\bwhich) also ")
_MOST_COMPARED = 4
"""How many of a document's statements are compared with an answering one."""
_TERSE = 8
"""A statement and its headings are terse with fewer words than this beyond the question's."""


@dataclass(frozen=True)
class Pair:
    """Two values that may be for the same thing."""

    mine: Given
    theirs: Given

    @property
    def agrees(self) -> bool:
        return self.mine.value.agrees(self.theirs.value)

    @property
    def distance(self) -> int:
        return len(self.mine.own_words(self.theirs)) + len(self.theirs.own_words(self.mine))


def pairs(sought: Sought, anchor: Fact, facts: Sequence[Fact]) -> list[Pair]:
    """The closest in wording come first."""
    wanted = sought.met_by(anchor.in_context)

    def closeness(fact: Fact) -> tuple[int, float]:
        return len(wanted & sought.met_by(fact.in_context)), len(fact.known & anchor.known) / (len(fact.known) + 1)

    # Reading a statement's numbers costs far more than its words, so most are let go on their words.
    needed = len(wanted) / (3 if len(anchor.known - sought.said) < _TERSE else 2)
    close = sorted(
        (f for f in facts if _may_rival(sought, anchor, f) and closeness(f)[0] >= needed), key=closeness, reverse=True
    )
    found = (
        _pair(sought, Given(anchor, mine), Given(fact, theirs))
        for fact in close[:_MOST_COMPARED]
        for mine, theirs in _values(sought, anchor, fact)
    )
    return sorted(filter(None, found), key=lambda pair: pair.distance)


def _may_rival(sought: Sought, anchor: Fact, fact: Fact) -> bool:
    """Two statements that both say much besides the question have to share some of that too."""
    own = anchor.known - sought.said, fact.known - sought.said
    fewest = min(map(len, own))
    return not fact.known.isdisjoint(anchor.known) and (
        fewest < _TERSE or 4 * len(own[0] & own[1]) >= fewest or sought.topic <= anchor.known & fact.known
    )


def _values(sought: Sought, first: Fact, second: Fact) -> Iterator[tuple[Value, Value]]:
    mine_offered = first.offers(sought)
    both = product(mine_offered, second.offers(sought) if mine_offered else ())
    measured = [(one, other) for one, other in both if one.is_like(other)]
    if "permission" in sought.kinds:
        mine, theirs = wordings.permission(sought, first, second), wordings.permission(sought, second, first)
        if mine and theirs and not (measured and mine.agrees(theirs)):
            yield mine, theirs
            return
    yield from measured
    if swapped := wordings.swapped(sought, first, second):
        yield from [swapped] if "name" in sought.kinds or swapped[0].text.isdigit() else []
    elif "name" in sought.kinds and not measured and sought.topic & first.known & second.known:
        yield from product(wordings.names(sought, first), wordings.names(sought, second))


def _pair(sought: Sought, mine: Given, theirs: Given) -> Pair | None:
    pair = Pair(mine, theirs)
    if not topics.plainly_shared(sought, mine, theirs) or (not pair.agrees and says_both(sought, pair)):
        return None
    return pair if same_thing(sought, mine, theirs) else None


def says_both(sought: Sought, pair: Pair) -> bool:
    """Whether a statement also has the other's value, and so does not deny it."""
    mine, theirs = pair.mine, pair.theirs
    if mine.value.kind == "name" and not mine.value.text[-1].isdigit():
        if bool(_ALSO.search(mine.clause)) != bool(_ALSO.search(theirs.clause)):
            return True
        return set(mine.value.points) <= theirs.fact.known or set(theirs.value.points) <= mine.fact.known
    return all(any(map(a.value.agrees, b.fact.offers(sought))) for a, b in ((mine, theirs), (theirs, mine)))
