"""From the statements that answer to the documents that say otherwise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from citewell.context.disputes import wordings
from citewell.context.disputes.facts import Fact, facts_of
from citewell.context.disputes.picking import Picker
from citewell.context.disputes.sameness import Given, own_words, same_thing
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value
from citewell.context.matching import Asked
from citewell.context.statements import Excerpt
from citewell.core.cards import Card
from citewell.core.chunks import Passage
from citewell.core.trace import Trace
from citewell.retrieval.judge import Judge

_MOST_COMPARED = 4
"""How many of a document's statements are compared with an answering one."""


@dataclass(frozen=True)
class Claim:
    excerpt: Excerpt
    """One sentence or row."""
    value: str
    """In the source's own words."""


@dataclass(frozen=True)
class Dispute:
    sides: tuple[tuple[Claim, ...], ...]
    """For each value, a claim from every document that gives it. The first claim is an answering one."""


_Pair = tuple[Given, Given]


class Disputes:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def find(
        self,
        asked: Asked,
        answering: Sequence[Excerpt],
        passages: Sequence[Passage],
        card_of: Callable[[int], Card],
        trace: Trace,
    ) -> list[Dispute]:
        everything = {passage.id: passage for passage in (*(e.passage for e in answering), *passages)}.values()
        if not answering or len({passage.document_id for passage in everything}) < 2:
            return []
        sought = Sought(asked)
        if not sought.kinds:
            return []
        anchors = [
            fact
            for excerpt in answering
            for part in excerpt.parts
            for fact in facts_of(excerpt.passage, part, card_of(excerpt.passage.build_id), sought)
        ]
        picker, found = Picker(sought, self._judge, trace), list[Dispute]()
        candidates = _candidates(sought, list(everything), card_of)
        for anchor in anchors:
            if any(claim.excerpt == anchor.excerpt for dispute in found for side in dispute.sides for claim in side):
                continue
            rivals = (facts for document, facts in candidates.items() if document != anchor.passage.document_id)
            pairs = [pairs for facts in rivals if (pairs := _pairs(sought, anchor, facts))]
            if any(not mine.agrees(theirs) for each in pairs for (_, mine), (_, theirs) in each):
                beside = [fact for fact in anchors if fact.passage.document_id == anchor.passage.document_id]
                found += _dispute(anchor, beside, pairs, picker)
        return found


def _candidates(sought: Sought, passages: list[Passage], card_of: Callable[[int], Card]) -> dict[str, list[Fact]]:
    """By document, the statements that have some of the question's words."""
    found: dict[str, list[Fact]] = {}
    for passage in passages:
        chunk = passage.chunk
        for part in chunk.parts:
            # Reading a row's cells costs more than looking for a word in it.
            if part.kind != "row" or sought.met_by(chunk.text[part.start : part.end]) or len(chunk.parts) < 4:
                found.setdefault(passage.document_id, []).extend(
                    facts_of(passage, part, card_of(passage.build_id), sought)
                )
    return found


def _pairs(sought: Sought, anchor: Fact, facts: list[Fact]) -> list[_Pair]:
    """The values that one other document gives for what the anchor speaks of, closest in wording first."""
    wanted = sought.met_by(anchor.in_context)

    def closeness(fact: Fact) -> tuple[int, float]:
        return len(wanted & sought.met_by(fact.in_context)), len(fact.known & anchor.known) / (len(fact.known) + 1)

    pairs = [
        ((anchor, mine), (fact, theirs))
        for fact in sorted(facts, key=closeness, reverse=True)[:_MOST_COMPARED]
        if 2 * closeness(fact)[0] >= len(wanted)
        for mine, theirs in _values(sought, anchor, fact)
    ]
    same = [(mine, theirs) for mine, theirs in pairs if same_thing(sought, mine, theirs)]
    return sorted(same, key=lambda pair: len(own_words(pair[0], pair[1][0])) + len(own_words(pair[1], pair[0][0])))


def _values(sought: Sought, first: Fact, second: Fact) -> Iterator[tuple[Value, Value]]:
    measured = [(one, other) for one in first.offers(sought) for other in second.offers(sought) if one.is_like(other)]
    if "permission" in sought.kinds:
        mine, theirs = wordings.permission(sought, first, second), wordings.permission(sought, second, first)
        if mine and theirs and not (measured and mine.agrees(theirs)):
            yield mine, theirs
            return
    yield from measured
    if "name" not in sought.kinds:
        return
    if swapped := wordings.swapped_names(sought, first, second):
        yield swapped
    elif not measured and sought.met_by(first.in_context) & sought.met_by(second.in_context):
        yield from ((one, other) for one in wordings.names(sought, first) for other in wordings.names(sought, second))


def _dispute(anchor: Fact, beside: list[Fact], documents: list[list[_Pair]], picker: Picker) -> list[Dispute]:
    sides: list[list[Given]] = []
    for pairs in documents:
        asked_for = [pair for pair in pairs if picker.answers(pair[0], beside) and picker.rivals(*pair)]
        # A document that gives the same value anywhere is not held to another one.
        agreeing = [pair for pair in asked_for if pair[0][1].agrees(pair[1][1])]
        if not asked_for or (sides and not sides[0][0][1].is_like((agreeing or asked_for)[0][1][1])):
            continue
        mine, theirs = (agreeing or asked_for)[0]
        sides = sides or [[mine]]
        side = sides[0] if agreeing else next((side for side in sides[1:] if side[0][1].agrees(theirs[1])), None)
        if side is None:
            sides.append([theirs])
        else:
            side.append(theirs)
    claims = tuple(tuple(Claim(fact.excerpt, value.text) for fact, value in side) for side in sides)
    return [Dispute(claims)] if len(claims) > 1 else []
