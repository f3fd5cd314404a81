"""Two statements that the reader takes for answers, where their words alone do not show a conflict."""

import re
from collections.abc import Sequence
from dataclasses import replace

from citewell.context.disputes.facts import Fact, Given
from citewell.context.disputes.pairing import Pair, says_both
from citewell.context.disputes.picking import Picker
from citewell.context.disputes.sameness import same_thing
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value, name_at
from citewell.context.disputes.words import Word, words

_LONGEST = 6
"""The most words in a name."""
_NEAR_COPY = 0.8
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def read_pair(sought: Sought, picker: Picker, anchor: Fact, facts: Sequence[Fact]) -> Pair | None:
    """The anchor's answer and another document's.

    A reader is as sure of the limit in London as of that in Seoul. So its answers are compared only if one statement
    adds nothing to the question, or if the two differ in nothing else.
    """
    if "permission" in sought.kinds:
        return None
    plain = _outright(sought, anchor)
    for fact in facts:
        if fact.text == anchor.text or not _touches(sought, fact):
            continue
        their_plain = _outright(sought, fact)
        if not (plain or (their_plain and _touches(sought, anchor)) or _is_near_copy(anchor, fact)):
            continue
        mine = plain or _read(sought, picker, anchor)
        theirs = mine and (their_plain or _read(sought, picker, fact))
        pair = _compared(mine, theirs) if mine and theirs else None
        if not pair or not (plain or their_plain or not pair.distance):
            continue
        if (pair.agrees or not says_both(sought, pair)) and same_thing(sought, pair.mine, pair.theirs, read=True):
            return pair
    return None


def _touches(sought: Sought, fact: Fact) -> bool:
    """Whether its passage has a third of the question, and one of its names if it has any."""
    around = fact.passage.chunk.searched
    named = sought.names_in(around)
    return 3 * len(sought.met_by(around)) >= max(len(sought.topic), 1) and (not named or any(named))


def _is_near_copy(first: Fact, second: Fact) -> bool:
    said = [{word.text for word in fact.words} for fact in (first, second)]
    return len(said[0] & said[1]) >= _NEAR_COPY * max(*map(len, said), 1)


def _outright(sought: Sought, fact: Fact) -> Given | None:
    """The answer of one that says the question back with a value and no more, as an FAQ or a row does."""
    if len(sought.topic) < 2 or sought.met_by(fact.in_context) != sought.topic:
        return None
    asked = {word.text.lower() for word in words(sought.asked.text)}
    said = [word for word in words(fact.text) if word.start >= (fact.cell_at or 0)]

    def is_new(word: Word) -> bool:
        in_value = any(value.start < word.end and word.start < value.end for value in fact.values)
        return (
            word.text.lower() not in asked
            and word.sense not in sought.said
            and bool(word.sense or in_value or word.text[0].isdigit())
        )

    if not (new := [word for word in said if is_new(word)]):
        return None
    given = _answer(sought, fact, new[0].start, new[-1].end)
    # What follows the number in a bare answer is its unit, though it be an unknown one.
    is_bare = len(said) <= _LONGEST and (fact.cell_at or fact.headings[0].endswith("?"))
    if given is None or (not is_bare and {word.sense for word in given.words} - sought.said - {""}):
        return None
    # A name is in one piece: "Ana Ruiz signs loans in Leeds" says more than was asked.
    inside = [word for word in said if new[0].start <= word.start < new[-1].end and word.sense]
    is_one = all(map(is_new, inside)) and (
        given.value.kind != "name" or not any(map(given.value.overlaps, fact.values))
    )
    return given if is_bare or is_one else None


def _read(sought: Sought, picker: Picker, fact: Fact) -> Given | None:
    span = picker.span(fact)
    return _answer(sought, fact, *span) if span else None


def _answer(sought: Sought, fact: Fact, start: int, end: int) -> Given | None:
    """The number or date that these words give, or else the words themselves if they are a name or a label."""
    label = name_at(fact.text, start, end)
    inside = [value for value in fact.values if value.overlaps(label)]
    if len(inside) == 1 and set(_NUMBER.findall(label.text)) <= set(_NUMBER.findall(inside[0].text)):
        return None if any(map(inside[0].agrees, sought.given)) else Given(fact, inside[0])
    if len(label.text.split()) > _LONGEST:
        return None
    if _NUMBER.search(label.text):
        return None if any(value.unit for value in inside[1:]) else Given(fact, _numbered(label))
    is_name = any(word.text[0].isupper() and word.sense not in {"", *sought.said} for word in words(label.text))
    return Given(fact, label) if "name" in sought.kinds and (is_name or sought.wants_a_name) else None


def _compared(mine: Given, theirs: Given) -> Pair | None:
    """ "At 80" and "50 years" have only their digits to go by, and so have "Article 5" and "8"."""
    values = mine.value, theirs.value
    numbered = [bool(_NUMBER.search(value.text)) for value in values]
    if values[0].is_like(values[1]) and (values[0].kind != "name" or numbered[0] == numbered[1]):
        return Pair(mine, theirs)
    if all(numbered) and any(value.kind in ("amount", "name") and not value.unit for value in values):
        return Pair(*(replace(given, value=_numbered(given.value)) for given in (mine, theirs)))
    return None


def _numbered(value: Value) -> Value:
    return replace(value, kind="name", points=tuple(sorted(set(_NUMBER.findall(value.text.replace(",", ""))))))
