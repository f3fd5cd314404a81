"""Whether two values are given for one and the same thing."""

import re
from itertools import pairwise

from citewell.context.disputes import facets, periods
from citewell.context.disputes.facts import Fact
from citewell.context.disputes.headings import subjects_in
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value
from citewell.context.disputes.words import Word, senses, words

Given = tuple[Fact, Value]

_BEFORE_A_THING = {"", "for", "in", "at", "to", "on", "by", "with", "the", "a", "an"}
_FEW = 2
"""How many words of its own a statement may have merely from being worded differently."""


def same_thing(sought: Sought, mine: Given, theirs: Given) -> bool:
    first, second = mine[0], theirs[0]
    return (
        _on_one_topic(sought, mine, theirs)
        and not _other_reports(first, second)
        and not _other_subjects(sought, mine, theirs)
        and not _other_headings(sought, mine, theirs)
        and not _other_conditions(mine, theirs)
        and not facets.differ(_around(*mine), _around(*theirs))
        and not periods.differ(sought, mine, theirs)
    )


def own_words(given: Given, other: Fact) -> list[Word]:
    """The words of a value's clause that the other statement and its headings lack."""
    return [word for word in _clause(given) if word.sense and not senses(word.text) & other.known]


def _clause(given: Given) -> list[Word]:
    fact, value = given
    start, end = fact.clause(value)
    return [word for word in fact.words if start <= word.start < end and not value.start <= word.start < value.end]


def _around(fact: Fact, value: Value) -> tuple[str, str, str]:
    start, end = fact.clause(value)
    clause = (
        fact.text[start:end]
        if value.kind == "permission"
        else f"{fact.text[start : value.start]}0 {fact.text[value.end : end]}"
    )
    below_title = [heading for heading in fact.headings if heading != fact.passage.title]
    return clause, fact.text, "\n".join([" ".join(below_title), fact.passage.title, ""])


def _on_one_topic(sought: Sought, mine: Given, theirs: Given) -> bool:
    """The more of the question a statement leaves out, the less it may say that the other does not."""
    first, second = (sought.met_by(fact.in_context) for fact, _ in (mine, theirs))
    own = [
        len({word.sense for word in own_words(*sides)} - sought.topic)
        for sides in ((mine, theirs[0]), (theirs, mine[0]))
    ]
    shared = len(first & second)
    if not any(own) and first == second:
        return bool(shared or {word.sense for word in _clause(mine)} - {""})
    if sought.names_in(mine[0].in_context) != sought.names_in(theirs[0].in_context):
        return False
    if not shared or 2 * shared < max(len(first | second), len(sought.topic) - 1):
        return False
    lacking = len(second - first), len(first - second)
    if any(
        lacks and count > max(_FEW + 1 - lacks, 0) - (shared < 2) for lacks, count in zip(lacking, own, strict=True)
    ):
        return False
    if mine[1].kind == "name":
        return max(own) <= _FEW or any(not count and not lacks for lacks, count in zip(lacking, own, strict=True))
    return min(own) <= _FEW or max(own) <= 3 * _FEW or shared == len(sought.topic) > _FEW


def _other_reports(first: Fact, second: Fact) -> bool:
    """A report holds one label many times over, for its segments and its notes, so only the same place counts."""
    if first.card.organisation and second.card.organisation and set(first.card.names).isdisjoint(second.card.names):
        return True
    if not (first.card.is_report and second.card.is_report):
        return False
    said = [
        ({w.sense for w in fact.words}, senses(" ".join(fact.passage.chunk.section[-1:]))) for fact in (first, second)
    ]
    return said[0] != said[1]


def _other_subjects(sought: Sought, mine: Given, theirs: Given) -> bool:
    """Whether each has a word of its own where the other has another: a name, a qualifier or the thing itself."""
    own = own_words(mine, theirs[0]), own_words(theirs, mine[0])
    if all(any(word.is_name for word in found) for found in own):
        return True
    labels = mine[0].cell_at is not None and theirs[0].cell_at is not None
    if labels and all(
        any(word.start < (given[0].cell_at or 0) for word in found)
        for given, found in zip((mine, theirs), own, strict=True)
    ):
        return True
    first, second = (_places(sought, given, found) for given, found in zip((mine, theirs), own, strict=True))
    return not first.isdisjoint(second)


def _places(sought: Sought, given: Given, own: list[Word]) -> set[tuple[str, ...]]:
    """Where its own words stand: before which shared noun, or after which preposition and before what."""
    fact, value = given
    said, places = words(fact.text), set[tuple[str, ...]]()
    for word, following in pairwise(said):
        joined = not fact.text[word.end : following.start].strip()
        if word in own and joined and following.sense and following not in own and following.start != value.start:
            places.add(("before", following.sense))
    for at, word in enumerate(said):
        if word not in own or (at and said[at - 1] in own):
            continue
        before = [w.text.lower() for w in said[:at] if w.text.lower() not in ("the", "a", "an")][-1:] or [""]
        after = next((w for w in said[at:] if w not in own), None)
        if before[0] in _BEFORE_A_THING:
            follows = "" if after is None else "0" if after.start == value.start else after.sense or after.text.lower()
            places.add((before[0], "" if before[0] in ("for", "in") else follows))
    return places


def _other_headings(sought: Sought, mine: Given, theirs: Given) -> bool:
    """Whether the title or section of each names something that the other is not about."""
    if any(sought.names_in(mine[0].text)) and any(sought.names_in(theirs[0].text)):
        return False
    return bool(_subjects(mine, theirs[0])) and bool(_subjects(theirs, mine[0]))


def _subjects(given: Given, other: Fact) -> set[str]:
    fact = given[0]
    named = {subject for heading in fact.headings if heading != fact.lead for subject in subjects_in(heading)}
    named |= subjects_in(" ".join(word.text for word in _clause(given) if word.is_name))
    return named - senses(other.passage.chunk.searched) - other.known


def _other_conditions(mine: Given, theirs: Given) -> bool:
    """Whether they hold for different amounts or days: "refunds over €2,000" and "refunds under €100"."""
    first, second = _conditions(*mine), _conditions(*theirs)
    alike = [(one, other) for one in first for other in second if one.is_like(other)]
    return bool(alike) and not any(one.agrees(other) and _side(one) == _side(other) for one, other in alike)


def _conditions(fact: Fact, value: Value) -> list[Value]:
    start, end = fact.clause(value)
    return [v for v in fact.values if v != value and v.kind != "date" and start <= v.start < end]


def _side(value: Value) -> bool:
    return bool(re.search(r"(?i)\b(?:under|below|less than|fewer than|up to) $", value.before))
