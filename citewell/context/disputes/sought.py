"""What a question seeks: which kinds of value, and of what."""

import re
from itertools import groupby

from citewell.context.disputes.values import Kind, Value, values_in
from citewell.context.disputes.words import measures, senses, words
from citewell.context.matching import Asked
from citewell.core.cards import years_in

_WHEN: set[Kind] = {"date", "time", "weekday", "duration", "ordinal"}
_MEASURES: set[Kind] = {"amount", "duration"}
_KINDS: list[tuple[str, set[Kind]]] = [
    (r"^\W*(?:why|explain|describe)\b|\bwhy (?:is|are|was|were|do|does|did)\b|\bwhat (?:drove|caused)\b|왜 ", set()),
    (r"\bhow (?:long|often|soon|quickly|fast|frequently|far in advance)\b", _MEASURES | {"weekday"}),
    (r"\bhow (?:many|much|old|far|big|large|high|tall|wide|deep|heavy)\b|얼마|며칠(?!에)|몇(?! ?[시월])", _MEASURES),
    (r"^\W*(?:\w+ )?when\b|\b(?:what|which) (?:time|day|date|year|month|century|decade)\b|언제|요일|몇 ?[시월]", _WHEN),
    (
        r"\b(?:who|whom|whose)\b(?<!\w\w\ws who)|^\W*(?:to |from )?where\b|\bthe name of\b|\bwhere\W*$|누[가구]|어디",
        {"name"},
    ),
    (
        r"^\W*(?:can|may|is|are|am|do|does|must|should|will)\b|(?:가능|허용|필수|의무|필요|있|되|야 하)\w*[요까]\W*$",
        _MEASURES | _WHEN | {"permission"},
    ),
    (r"^\W*how\b|어떻게", _MEASURES),
]
_ANY: set[Kind] = _MEASURES | _WHEN | {"name"}
_PATTERNS = [(re.compile(pattern, re.IGNORECASE), kinds) for pattern, kinds in _KINDS]
_SEVERAL_MAY = re.compile(r"(?i)\bwho (?:else|can|may)\b|\b(?:one of|an example|name one)\b")
"""Two names are then both right."""
_OF_MONEY = re.compile(r"(?i)\b(?:costs?|prices?|fees?|revenues?|sales|income|salary|budget|bonus|spend|profit)\b")
_OF_TIME = re.compile(r"(?i)\b(?:time|days?|weeks?|months?|years?|hours?|period|long|when|often|deadline|date)\b")


class Sought:
    def __init__(self, asked: Asked, *, literally: bool = False) -> None:
        """`literally` gives a topic to a question that names only a measure, as "What is the limit?" does."""
        self.asked = asked
        self.kinds = next((kinds for pattern, kinds in _PATTERNS if pattern.search(asked.text)), _ANY)
        if _OF_MONEY.search(asked.text) and not _OF_TIME.search(asked.text):
            self.kinds = self.kinds - _WHEN
        if _SEVERAL_MAY.search(asked.text):
            self.kinds = self.kinds - {"name"}
        self.wants_a_name = self.kinds == {"name"}
        self.is_open = "name" in self.kinds and not self.wants_a_name
        self.years = set(years_in(asked.text))
        self.given = values_in(asked.text)
        said = [word for word in words(asked.inner) if word.sense]
        self._is_bare = literally and not said
        self.topic = measures(asked.inner) if self._is_bare else {word.sense for word in said}
        runs = groupby(words(asked.inner), key=lambda word: word.is_name and not asked.inner.istitle())
        self._names = [senses(" ".join(word.text for word in run)) for is_name, run in runs if is_name]
        self.said = senses(asked.text)
        self._synonyms = [(senses(name), senses(found.term)) for found in asked.expansions for name in found.synonyms]
        self._met: dict[str, frozenset[str]] = {}

    def met_by(self, text: str) -> frozenset[str]:
        """The words of the topic that the text has, or has a synonym of."""
        if text not in self._met:
            self._met[text] = frozenset(self._meet(text))
        return self._met[text]

    def _meet(self, text: str) -> set[str]:
        held = measures(text) if self._is_bare else senses(text)
        for synonym, term in self._synonyms:
            if synonym and synonym <= held:
                held |= term
        # Korean joins nouns, or parts them, as the writer likes.
        joined = text.replace(" ", "")
        return {sense for sense in self.topic if sense in held or (not sense.isascii() and sense in joined)}

    def names_in(self, text: str) -> list[bool]:
        """For each name in the question, whether the text has a word of it."""
        met = self.met_by(text)
        return [bool(name & met) for name in self._names if name]

    def may_be(self, value: Value) -> bool:
        """What the question says itself is not what it seeks."""
        return value.kind in self.kinds and not any(value.agrees(given) for given in self.given)
