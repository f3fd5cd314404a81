"""What tells apart two values that are on one topic: their subjects, conditions, bases and periods."""

import re
from itertools import pairwise

from citewell.context.disputes import facets, periods
from citewell.context.disputes.facts import Fact, Given
from citewell.context.disputes.headings import subjects_in
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value
from citewell.context.disputes.words import Word, senses, words

_BEFORE_A_THING = {"", "for", "in", "at", "to", "on", "by", "with"}
_AFTER_A_SUBJECT = {"is", "are", "has", "have", "had", "get", "gets", "carry", "carries", "come", "comes", "receive"}
_NARROWS = re.compile(r"(?i)\b(?:(for)|in|during|with|after) (?:the |an? |our )?$")
_STAGE = re.compile(r"(?i)\b(before|during|after) (?:the |your )?(\w+)")
_FEW = 3
_AT_MOST = re.compile(r"(?i)\b(?:under|below|less than|fewer than|up to) $")


def same_thing(sought: Sought, mine: Given, theirs: Given, *, unproven: bool) -> bool:
    return not (
        _other_reports(mine.fact, theirs.fact)
        or _other_subjects(sought, mine, theirs, unproven)
        or _other_headings(sought, mine, theirs)
        or _other_conditions(mine, theirs)
        or _special_case(mine, theirs)
        or _special_case(theirs, mine)
        or facets.differ(sought.asked.text, mine, theirs)
        or periods.differ(sought, mine, theirs)
    )


def _other_reports(first: Fact, second: Fact) -> bool:
    """A report holds one label many times over, for its segments and its notes, so only the same place counts."""
    if first.card.organisation and second.card.organisation and set(first.card.names).isdisjoint(second.card.names):
        return True
    if not (first.card.is_report and second.card.is_report):
        return False
    said = [({w.sense for w in f.words}, senses(" ".join(f.passage.chunk.section[-1:]))) for f in (first, second)]
    return said[0] != said[1] or set(first.card.names).isdisjoint(second.card.names)


def _other_subjects(sought: Sought, mine: Given, theirs: Given, unproven: bool) -> bool:
    """Whether each has a word of its own where the other has another: a name, a qualifier or the thing itself."""
    sides = []
    for given, other in ((mine, theirs), (theirs, mine)):
        # The reader sees the whole passage, and will notice if a word of the question belongs to another sentence.
        nearby = sought.met_by(other.fact.passage.chunk.searched) if unproven else set()
        sides.append((given, [word for word in given.own_words(other) if word.sense not in nearby]))
    if all(any(word.is_name for word in own) for _, own in sides):
        return True
    if all(any(word.start < (given.fact.cell_at or 0) for word in own) for given, own in sides):
        return True
    return not _places(*sides[0]).isdisjoint(_places(*sides[1]))


def _places(given: Given, own: list[Word]) -> set[tuple[str, str]]:
    """Where its own words stand: before which shared noun, or after which preposition and before what."""
    text, value = given.fact.text, given.value
    said, places = words(text), set[tuple[str, str]]()
    for word, following in pairwise(said):
        joined = text[word.end : following.start] in " -"
        if word in own and joined and following.sense and following not in own and following.start != value.start:
            places.add(("before", following.sense))
    for at, word in enumerate(said):
        if word not in own or (at and said[at - 1] in own):
            continue
        before = next((w.text.lower() for w in reversed(said[:at]) if w.text.lower() not in ("the", "a", "an")), "")
        after = next((w for w in said[at:] if w not in own), None)
        if before in _BEFORE_A_THING:
            follows = "" if after is None else "0" if after.start == value.start else after.sense or after.text.lower()
            places.add((before, "" if before in ("for", "in") else follows))
        if not before and after and after.text in _AFTER_A_SUBJECT and subjects_in(word.text):
            places.add(("", "subject"))
    return places


def _other_headings(sought: Sought, mine: Given, theirs: Given) -> bool:
    """Whether the title or section of each names something that the other is not about."""
    if any(sought.names_in(mine.fact.text)) and any(sought.names_in(theirs.fact.text)):
        return False
    return bool(_subjects(mine, theirs.fact)) and bool(_subjects(theirs, mine.fact))


def _subjects(given: Given, other: Fact) -> set[str]:
    labels = [heading for heading in given.fact.headings if heading != given.fact.lead]
    labels += [word.text for word in given.words if word.is_name]
    return set().union(*map(subjects_in, labels)) - senses(other.passage.chunk.searched) - other.known


def _special_case(given: Given, other: Given) -> bool:
    """Whether it says little more than the other, but for whom or where it holds: "for digital goods", "in Germany"."""
    own, text, value = given.own_words(other), given.fact.text, given.value
    if len(own) > _FEW or value.kind == "name":
        return False
    elsewhere = senses(other.fact.passage.chunk.searched)
    starts = [word.start for word in own if word.sense not in elsewhere and subjects_in(word.text)]
    starts += [] if _conditions(other) else [found.start for found in _conditions(given) if found.kind == "duration"]
    narrowing = ((start, _NARROWS.search(text[:start])) for start in starts)
    return any(found and (found[1] or start < value.start) for start, found in narrowing)


def _other_conditions(mine: Given, theirs: Given) -> bool:
    """Whether they hold for different amounts or days: "refunds over €2,000" and "refunds under €100"."""
    first, second = ({noun: stage for stage, noun in _STAGE.findall(given.clause.lower())} for given in (mine, theirs))
    if any(second.get(noun, stage) != stage for noun, stage in first.items() if noun.isalpha()):
        return True
    alike = [(one, other) for one in _conditions(mine) for other in _conditions(theirs) if one.is_like(other)]
    return bool(alike) and not any(
        one.agrees(other) and bool(_AT_MOST.search(one.before)) == bool(_AT_MOST.search(other.before))
        for one, other in alike
    )


def _conditions(given: Given) -> list[Value]:
    return [value for value in given.other_values if value.kind != "date"]
