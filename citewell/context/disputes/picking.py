"""Which of a statement's values is the one that the question asks for."""

from collections.abc import Sequence

from citewell.context.disputes import wordings
from citewell.context.disputes.facts import Fact
from citewell.context.disputes.sameness import Given, own_words
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value
from citewell.core.trace import Trace
from citewell.retrieval.judge import Judge

_MOST_READINGS = 6
_PLAIN_WORDS = 24
_SURE = 2.0
"""In log odds: the reader's margin from which its choice counts."""


class Picker:
    """Asks the reader only where the words leave a choice, and does without it if it is off."""

    def __init__(self, sought: Sought, judge: Judge, trace: Trace) -> None:
        self._sought = sought
        self._judge = judge
        self._trace = trace
        self._read: dict[str, tuple[int, int, float] | None] = {}

    def answers(self, given: Given, beside: Sequence[Fact] = (), *, doubted: bool = False) -> bool:
        """Whether this value answers, and not another of its statement or of those that are quoted with it."""
        fact, value = given
        if value.kind == "permission":
            return True
        facts = [other for other in beside if other is fact or other.cell_at is None] or [fact]
        options = [(other, option) for other in facts for option in self._options(other, value)]
        others = [(f, v) for f, v in options if f is not fact or v.end <= value.start or value.end <= v.start]
        is_plain = len(fact.words) <= (
            _PLAIN_WORDS if len(self._sought.kinds) > 1 and value.kind != "name" else _PLAIN_WORDS / 2
        )
        if not others and is_plain and not doubted:
            return True
        read = self._reading(facts, fact) if fact.cell_at is None else None
        if read and (read[2] >= _SURE or doubted):
            return read[2] >= _SURE and read[0] < value.end and value.start < read[1]
        if doubted and value.kind == "name" and not self._sought.wants_a_name:
            return False
        return all(self._nearness(given) >= self._nearness(other) for other in others)

    def rivals(self, mine: Given, theirs: Given) -> bool:
        """Whether the second statement answers too, and with this value."""
        (fact, value), (other, rival) = mine, theirs
        offered = fact.offers(self._sought), other.offers(self._sought)
        if not value.agrees(rival):
            if value.kind == "name" and (set(value.points) <= other.known or set(rival.points) <= fact.known):
                return False
            if any(map(value.agrees, offered[1])) and any(map(rival.agrees, offered[0])):
                return False
        own = {word.sense for word in own_words(theirs, fact)} - self._sought.topic
        if not own and value.start and fact.text[: value.start] == other.text[: rival.start]:
            return True
        lacks = self._sought.topic - self._sought.met_by(other.in_context)
        return self.answers(theirs, doubted=len(own) + len(lacks) > (0 if value.kind == "name" else 2))

    def _options(self, fact: Fact, value: Value) -> list[Value]:
        named = wordings.names(self._sought, fact) if value.kind == "name" else []
        return [*fact.offers(self._sought), *named]

    def _nearness(self, given: Given) -> tuple[int, float]:
        """How many of the question's words its clause has, and how close they stand."""
        fact, value = given
        start, end = fact.clause(value)
        met = [word for word in fact.words if word.sense in self._sought.topic]
        gaps = [max(word.start - value.end, value.start - word.end) for word in met]
        return len(self._sought.met_by(fact.text[start:end])), sum(1 / (20 + gap) for gap in gaps)

    def _reading(self, facts: Sequence[Fact], fact: Fact) -> tuple[int, int, float] | None:
        """The reader's span, counted from the start of this fact, and its margin."""
        opening = " ".join(f"{heading.rstrip('.')}." for heading in facts[0].headings[:1] if not heading.endswith("?"))
        at = next(at for at, other in enumerate(facts) if other is fact)
        before = " ".join([opening, *(other.text for other in facts[:at]), ""])
        text = before + " ".join(other.text for other in facts[at:])
        if text not in self._read and len(self._read) < _MOST_READINGS:
            found = self._judge.extract(self._sought.asked.text, text, self._trace)
            self._read[text] = (found.start, found.end, found.margin) if found else None
        read = self._read.get(text)
        return (read[0] - len(before), read[1] - len(before), read[2]) if read else None
