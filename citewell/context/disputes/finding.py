"""From the statements that answer to the documents that say otherwise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from citewell.context.disputes.facts import Fact, Given, facts_of
from citewell.context.disputes.pairing import Pair, pairs
from citewell.context.disputes.picking import Picker
from citewell.context.disputes.reading import read_pair
from citewell.context.disputes.sought import Sought
from citewell.context.matching import Asked
from citewell.context.statements import Excerpt
from citewell.core.cards import Card
from citewell.core.chunks import Passage
from citewell.core.trace import Trace
from citewell.retrieval.judge import Judge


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
            others = [facts for document, facts in candidates.items() if document != anchor.passage.document_id]
            beside = [fact for fact in anchors if fact.passage.document_id == anchor.passage.document_id]
            stands = list(filter(None, (_stand(sought, picker, anchor, beside, facts) for facts in others)))
            if not all(pair.agrees for pair in stands):
                found.append(_dispute(stands))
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


def _stand(sought: Sought, picker: Picker, anchor: Fact, beside: list[Fact], facts: list[Fact]) -> Pair | None:
    """What one document answers. If it gives the anchor's value anywhere, it is not held to another."""
    agreeing_first = sorted(pairs(sought, anchor, facts), key=lambda pair: not pair.agrees)
    by_words = next((pair for pair in agreeing_first if _both_answer(sought, pair, beside, picker)), None)
    if by_words is None:
        return read_pair(sought, picker, anchor, facts)
    # What agrees may be only a piece of the answer, as 9 is of "gates 4 and 9".
    return (by_words.agrees and read_pair(sought, picker, anchor, [by_words.theirs.fact])) or by_words


def _both_answer(sought: Sought, pair: Pair, beside: list[Fact], picker: Picker) -> bool:
    mine, theirs = pair.mine, pair.theirs
    if not picker.answers(mine, beside):
        return False
    own = {word.sense for word in theirs.fact.words} - mine.fact.known - sought.topic - {""}
    if not pair.distance and mine.fact.text[: mine.value.start] == theirs.fact.text[: theirs.value.start]:
        return True
    doubts = len(own) + len(sought.topic - sought.met_by(theirs.fact.in_context))
    return picker.answers(theirs, doubted=doubts > (0 if mine.value.kind == "name" else 2))


def _dispute(stands: list[Pair]) -> Dispute:
    first = next(pair.mine for pair in stands if not pair.agrees)
    sides: list[list[Given]] = [[first]]
    for given in (
        pair.theirs for pair in stands if pair.mine.value.overlaps(first.value) or pair.mine.value.agrees(first.value)
    ):
        if side := next((side for side in sides if side[0].value.agrees(given.value)), None):
            side.append(given)
        else:
            sides.append([given])
    return Dispute(tuple(tuple(Claim(given.fact.excerpt, given.value.text) for given in side) for side in sides))
