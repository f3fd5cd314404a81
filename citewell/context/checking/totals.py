"""A total or an average, held against the rows that it would have to cover."""

import re
from collections.abc import Sequence

from citewell.context.checking.claims import Claim
from citewell.context.checking.facts import Fact, Support
from citewell.context.checking.figures import Figures
from citewell.context.checking.rows import Row
from citewell.context.checking.verdict import Fault
from citewell.context.checking.wording import Wording

_OF_MANY = re.compile(r"(?i)\b(?:total\w*|sum|altogether|combined|overall|average|median)\b|합계|평균|모두|\b총[합액 ]")


def one_row_for_many(claim: Claim, support: Support, facts: Sequence[Fact], figures: Figures) -> Fault | None:
    """A row's figure is no total if another row of its table is just as much what the claim names."""
    if not (word := _OF_MANY.search(f"{claim.text}\n{claim.background}")):
        return None
    for row in (figures.row(fact) for fact in support if fact.excerpt.is_row):
        named = _named(row, claim)
        if not named or any(_OF_MANY.search(label.text) for label in row.labels):
            continue
        others = (figures.row(fact) for fact in facts if fact.excerpt.is_row and _place(fact) == _place(row.fact))
        if any(other.fact is not row.fact and named <= _named(other, claim) for other in others):
            return Fault("unsupported", f'that is one of several such rows, and not their "{word[0].strip()}"')
    return None


def _named(row: Row, claim: Claim) -> set[str]:
    """The labels that the claim says in full. What looks like a year is its figure if it has no other."""
    said, days = claim.wording.keys | claim.backdrop.keys, _days(claim.wording) | _days(claim.backdrop)
    named = {label.text for label in row.labels if label.keys and label.keys <= said and _days(label) <= days}
    years = named.intersection(label.text for label in row.labels[1:] if label.text.isdigit())
    return named if claim.wording.amounts or len(years) > 1 else named - years


def _days(wording: Wording) -> set[object]:
    return {(day.year, day.quarter, day.month, day.day) for day in wording.dates}


def _place(row: Fact) -> object:
    """Its table, and the heading over it there."""
    return row.excerpt.passage.origin, row.excerpt.parts[0].block, row.above
