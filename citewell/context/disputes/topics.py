"""Whether two statements are both about what a question asks, going by their words."""

from citewell.context.disputes.facts import Given
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.words import senses

_FEW = 2
"""How many words of its own a statement may have merely from being worded differently."""
_OF_ANYTHING = senses("cost revenue allowance discount weigh weight height width capacity")
"""Two statements that share only these may be about any two things."""


def plainly_shared(sought: Sought, mine: Given, theirs: Given) -> bool:
    """The more of the question a statement leaves out, the less it may say that the other does not."""
    first, second = sought.met_by(mine.fact.in_context), sought.met_by(theirs.fact.in_context)
    own = [
        len({w.sense for w in one.own_words(other)} - sought.topic) for one, other in ((mine, theirs), (theirs, mine))
    ]
    shared, lacking = len(first & second), (len(second - first), len(first - second))
    if not any(own) and not any(lacking):
        return bool(shared) or any(word.sense for word in mine.words)
    if sought.names_in(mine.fact.in_context) != sought.names_in(theirs.fact.in_context):
        return False
    if not shared or 2 * shared < max(len(first | second), len(sought.topic) - 1):
        return False
    sides = list(zip(lacking, own, strict=True))
    if first & second <= _OF_ANYTHING and any(lacks and count for lacks, count in sides):
        return False
    if any(lacks and count > max(_FEW + 1 - lacks, 0) - (shared < 2) for lacks, count in sides):
        return False
    if mine.value.kind == "name":
        return max(own) <= _FEW or (0, 0) in sides
    return min(own) <= _FEW or max(own) <= 3 * _FEW or shared == len(sought.topic) > _FEW
