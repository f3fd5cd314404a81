"""Which of a statement's values is the one that the question asks for."""

from collections.abc import Sequence

from citewell.context.disputes import wordings
from citewell.context.disputes.facts import Fact, Given
from citewell.context.disputes.sought import Sought
from citewell.core.trace import Trace
from citewell.models.reader import Extract
from citewell.retrieval.judge import Judge

_MOST_READINGS = 4
_PLAIN = 4
"""The most words beyond the question's in a statement whose only value is taken for the answer unread."""
# The reader's margins, in log odds. It doubts even a plain answer in a short text, so the last is under nought.
_LIKELY = 2.0
_NO_ANSWER = -4.0
_AROUND = 80
"""The most characters besides a value in a reading that picks it."""


class Picker:
    """Asks the reader only where the words leave a doubt, and does without it if it is off."""

    def __init__(self, sought: Sought, judge: Judge, trace: Trace) -> None:
        self._sought = sought
        self._judge = judge
        self._trace = trace
        self._read: dict[int, Extract | None] = {}

    def answers(self, given: Given, beside: Sequence[Fact] = (), *, doubted: bool = False) -> bool:
        """Whether this value answers, and not another of its statement or of those that are quoted with it."""
        fact, value, sought = given.fact, given.value, self._sought
        if value.kind == "permission":
            return True
        facts = [other for other in beside if other is fact or other.cell_at is None] or [fact]
        options = [Given(other, option) for other in facts for option in other.offers(sought)]
        options += [Given(fact, name) for name in wordings.names(sought, fact) if value.kind == "name"]
        others = [other for other in options if other.fact is not fact or not other.value.overlaps(value)]
        own = {word.sense for word in given.words} - sought.said - {""}
        # A question that may want any kind of value may well want none of this statement's.
        is_open = value.kind not in sought.kinds or (sought.is_open and len(own) > _PLAIN)
        if not (others or doubted or is_open):
            return True
        if read := self._reading(fact):
            if _lands_on(read, given) and read.margin >= (_LIKELY if doubted or is_open else -_LIKELY):
                return True
            if doubted or (read.margin >= _LIKELY and (is_open or any(_lands_on(read, other) for other in others))):
                return False
        elif doubted and not fact.excerpt.is_row and any(self._read.values()):
            return False  # The reader works, and has had its turns.
        if value.kind not in sought.kinds or ((doubted or is_open) and not self._is_plain(given)):
            return False
        return all(self._nearness(given) >= self._nearness(other) for other in others)

    def span(self, fact: Fact) -> tuple[int, int] | None:
        """Where in the statement the answer stands, if the reader finds it there."""
        read = self._reading(fact)
        if read is None or read.margin < _NO_ANSWER:
            return None
        start, end = read.start - _offset(fact), read.end - _offset(fact)
        return (max(start, 0), end) if 0 < end <= len(fact.text) else None

    def _is_plain(self, given: Given) -> bool:
        """Whether it has all of the question's words and few others."""
        own = {word.sense for word in given.fact.words} - self._sought.said - {""}
        return len(own) <= _PLAIN and self._sought.met_by(given.fact.in_context) == self._sought.topic

    def _nearness(self, given: Given) -> tuple[int, float]:
        """How many of the question's words its clause has, and how close they stand."""
        value = given.value
        met = [word for word in given.fact.words if word.sense in self._sought.topic]
        gaps = [max(word.start - value.end, value.start - word.end) for word in met]
        return len(self._sought.met_by(given.clause)), sum(1 / (20 + gap) for gap in gaps)

    def _reading(self, fact: Fact) -> Extract | None:
        """A reader learned from prose, so it is not asked about rows."""
        passage = fact.passage
        if fact.excerpt.is_row:
            return None
        if passage.id not in self._read and len(self._read) < _MOST_READINGS:
            self._read[passage.id] = self._judge.extract(self._sought.asked.text, passage.chunk.searched, self._trace)
        return self._read.get(passage.id)


def _lands_on(read: Extract, given: Given) -> bool:
    at, value = _offset(given.fact), given.value
    is_narrow = read.end - read.start <= len(value.text) + _AROUND
    return is_narrow and read.start < at + value.end and at + value.start < read.end


def _offset(fact: Fact) -> int:
    """Where it begins in what the reader is given."""
    chunk = fact.passage.chunk
    return len(chunk.searched) - len(chunk.text) + fact.excerpt.parts[0].start
