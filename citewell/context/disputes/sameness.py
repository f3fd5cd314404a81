"""What tells apart two values that are on one topic: their subjects, conditions, bases and periods."""

import re
from itertools import pairwise

from citewell.context.disputes import facets, periods
from citewell.context.disputes.facts import Fact, Given
from citewell.context.disputes.headings import names_a_source, of_one_pattern, subjects_in
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value
from citewell.context.disputes.words import Word, senses, words

_BEFORE_A_THING = {"", "for", "in", "at", "to", "on", "by", "with"}
_AFTER_A_SUBJECT = {"is", "are", "has", "have", "had", "get", "gets", "carry", "carries", "come", "comes", "receive"}
_NARROWS = re.compile(r"(?i)\b(?:(for)|in|during|with|after) (?:the |an? |our )?$")
_STAGE = re.compile(r"(?i)\b(before|during|after) (?:the |your )?(\w+)")
_DONE_BY = re.compile(r"(?i)(\w+)(?: off| out| up)? by\b")
_CONDITION = re.compile(r"(?i)\b(?:if|once|unless|provided that|as long as|who)\b[^,;]*|\S+ \S+ 경우")
_FROM = re.compile(r"(?i)\b(?:after|with|beyond|over|than|least|from) (?:\w+ing )?$")
_UPWARDS = re.compile(r" ?(?:이상|초과|차|or more)")
_FEW = 3
_AT_MOST = re.compile(r"(?i)\b(?:under|below|less than|fewer than|up to) $")


def same_thing(sought: Sought, mine: Given, theirs: Given, *, read: bool = False) -> bool:
    """`read` says that a reader took both for answers."""
    return not (
        _other_reports(mine.fact, theirs.fact)
        or _other_subjects(sought, mine, theirs, read)
        or _other_headings(sought, mine, theirs)
        or _other_conditions(mine, theirs)
        or _other_deed(sought, mine, theirs)
        or _other_deed(sought, theirs, mine)
        or _special_case(mine, theirs)
        or _special_case(theirs, mine)
        or facets.differ(sought, mine, theirs, read=read)
        or (not (read and periods.both_name_its_year(sought, mine, theirs)) and periods.differ(sought, mine, theirs))
    )


def _other_reports(first: Fact, second: Fact) -> bool:
    """A report holds one label many times over, for its segments and its notes, so only the same place counts."""
    if first.card.organisation and second.card.organisation and set(first.card.names).isdisjoint(second.card.names):
        return True
    if not (first.card.is_report and second.card.is_report):
        return False
    said = [({w.sense for w in f.words}, senses(" ".join(f.passage.chunk.section[-1:]))) for f in (first, second)]
    return said[0] != said[1] or set(first.card.names).isdisjoint(second.card.names)


def _other_subjects(sought: Sought, mine: Given, theirs: Given, read: bool) -> bool:
    """Whether each has a word of its own where the other has another: a name, a qualifier or the thing itself."""
    sides = []
    for given, other in ((mine, theirs), (theirs, mine)):
        # The reader has weighed the question's own words, in the whole passage.
        sides.append((given, [word for word in given.own_words(other) if not (read and word.sense in sought.said)]))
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
    fact = given.fact
    above = [heading for heading in fact.headings if heading not in (fact.lead, fact.title)]
    names = [word.text for word in given.words if word.is_name]
    if of_one_pattern(fact.title, other.title) or not (fact.is_untitled or names_a_source(fact.title)):
        above.append(fact.title)
    return set().union(*map(subjects_in, above + names)) - senses(other.passage.chunk.searched) - other.known


def _other_deed(sought: Sought, given: Given, other: Given) -> bool:
    """Whether it says who pays, where the question and the other speak of who approves."""
    deeds = senses(" ".join(_DONE_BY.findall(given.fact.text[: given.value.end])[-1:]))
    lacking = sought.met_by(other.fact.text) - sought.met_by(given.fact.text)
    return given.value.kind == "name" and bool(deeds - sought.said - senses(other.fact.text)) and bool(lacking)


def _special_case(given: Given, other: Given) -> bool:
    """Whether it says little more than the other, but for whom or where it holds: "for digital goods", "in Germany"."""
    own, text, value = given.own_words(other), given.fact.text, given.value
    if value.kind == "name":
        return False
    if (
        len(own) <= 2 * _FEW
        and _is_conditional(given, own)
        and not (_conditions(other) or _CONDITION.search(other.clause))
    ):
        return True
    elsewhere = senses(other.fact.passage.chunk.searched)
    starts = [word.start for word in own if word.sense not in elsewhere and subjects_in(word.text)]
    narrowing = ((start, _NARROWS.search(text[:start])) for start in starts if len(own) <= _FEW)
    return any(found and (found[1] or start < value.start) for start, found in narrowing)


def _is_conditional(given: Given, own: list[Word]) -> bool:
    """As with "after five years" or "if the box is open". A shorter "if you resign" only words the subject."""
    text = given.fact.text
    if any(_FROM.search(value.before) or _UPWARDS.match(text, value.end) for value in _conditions(given)):
        return True
    clauses = (
        found.span() for found in _CONDITION.finditer(text) if not found.start() < given.value.start < found.end()
    )
    return any(sum(start <= word.start < end for word in own) > 1 for start, end in clauses)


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
