"""Word-level matching for quoted answers: how much of a question a statement holds, and which words are names."""

import math
import re
from calendar import day_name, month_name
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from citewell.context.statements import Excerpt
from citewell.language.language import ENGLISH, lexicon_of
from citewell.language.phrases import LETTER, WORD
from citewell.models.analyzer import terms
from citewell.models.registry import Models
from citewell.retrieval.glossary import Expansion
from citewell.retrieval.planner import QueryPlan
from citewell.retrieval.table_fit import label_terms

FOLLOWED_BY = " — "
"""Stands between a question and its follow-up, which are searched together."""
_WANTS_PROSE = re.compile(r"(?i)\bwhy\b|\bhow (?:do|does|did|can|to|is|are|should)\b|\bexplain|\bdescribe|왜|어떻게")
_OF_FACT = re.compile(r"(?i)\b(?:who|whom|whose|what|which|when|where|how (?:many|much|long|old|often))\b")
_YES_OR_NO = re.compile(r"(?i)\W*(?:is|are|am|was|were|do|does|did|can|could|may|must|will|should|has|have)\b")
_PERSONAL_OR_DEFINING = re.compile(r"\b(?:[Ii]m?|[Ww]e|[Mm]y|[Oo]ur|me|us|[Yy]our?|means?)\b")


@dataclass(frozen=True)
class ParsedQuestion:
    """A question, with the tests of its kind and of how many of its terms a text has."""

    text: str
    inner: str
    """Without the names that chose its documents."""
    expansions: tuple[Expansion, ...] = ()
    sides: tuple[frozenset[str], ...] = ()
    """The documents chosen for each name, if it asks about several."""
    about: str = ""
    """For a follow-up, the words that are new in it."""

    @classmethod
    def of(cls, plan: QueryPlan, about: str = "") -> Self:
        sides = plan.focus.sides if len(plan.focus.sides) > 1 else ()
        return cls(plan.core, plan.inner, plan.expansions, sides, about)

    @property
    def is_factual(self) -> bool:
        """Whether it is of the kind that a reader learns from. A reader doubts the answer to any other."""
        return bool(_OF_FACT.search(self.text)) and not self.is_personal

    @property
    def is_personal(self) -> bool:
        return _PERSONAL_OR_DEFINING.search(self.text) is not None

    @property
    def is_yes_or_no(self) -> bool:
        return _YES_OR_NO.match(self.text) is not None

    @property
    def wants_prose(self) -> bool:
        return _WANTS_PROSE.search(self.inner) is not None

    @property
    def follows(self) -> bool:
        return FOLLOWED_BY in self.inner

    @property
    def earlier(self) -> str:
        return self.inner.rpartition(FOLLOWED_BY)[0]

    @property
    def own_words(self) -> str:
        """Without those of the question that it follows."""
        return self.inner.rpartition(FOLLOWED_BY)[2]

    @property
    def tidy(self) -> str:
        """The message with a capital and a question mark, as in the questions that the reader learnt from."""
        message = self.text.rpartition(FOLLOWED_BY)[2].rstrip("?!. ")
        return f"{message[:1].upper()}{message[1:]}?"

    @property
    def derived(self) -> list[Expansion]:
        """The terms that are worked out from others."""
        return [found for found in self.expansions if len(found.sources) > 1 and found.term in self.text]

    def names_derived(self, text: str) -> bool:
        met = self.met_by(text)
        return any(met.issuperset(terms(found.term)) for found in self.derived)

    def met_by(self, text: str) -> set[str]:
        """The question's terms that are in the text, or whose synonym is."""
        held = set(terms(text))
        for expansion in self.expansions:
            if any(held.issuperset(terms(synonym)) for synonym in expansion.synonyms):
                held.update(terms(expansion.term))
        return held.intersection(terms(self.inner))

    def share_of(self, words: str, text: str) -> float:
        """How much of this part of the question the text has."""
        wanted = set(terms(words))
        return len(wanted & self.met_by(text)) / len(wanted) if wanted else 1.0

    def share_in(self, text: str) -> float:
        return len(self.met_by(text)) / max(len(set(terms(self.inner))), 1)


def coverage(asked: ParsedQuestion, texts: Sequence[str]) -> list[float]:
    """For each text, from 0 to 1: its share of the question's terms, where those that few texts hold count most."""
    held = [asked.met_by(text) for text in texts]
    spread = Counter(term for met in held for term in met)
    weights = {term: math.log(1 + len(texts) / max(spread[term], 1)) for term in terms(asked.inner)}
    return [sum(weights[term] for term in met) / (sum(weights.values()) or 1) for met in held]


def names_row(asked: ParsedQuestion, excerpt: Excerpt) -> float:
    """From 0 to 1: whether the question says a cell of this row in full, and little that its table does not.

    The reranker learned from prose, and prefers a sentence about a subject to the row that has its figure.
    """
    cells = [cell for cell in excerpt.parts[0].cells if cell]
    if not excerpt.is_row or len(cells) < 2 or asked.wants_prose:
        return 0.0
    said = set(terms(" ".join([asked.inner, *(name for found in asked.expansions for name in found.synonyms)])))
    labels = [label_terms(cell) for cell in cells[:2] if LETTER.search(cell)]
    named = max((len(label & said) / len(label) for label in labels if label), default=0.0)
    chunk = excerpt.passage.chunk
    around = asked.share_in(f"{excerpt.reading} {' '.join(chunk.section[-1:])}")
    return named**2 * around * (0.5 + 0.5 * asked.share_in(" ".join(cells[:2])))


def names_section(asked: ParsedQuestion, excerpt: Excerpt) -> bool:
    """Whether the question is little more than the heading that the excerpt stands under."""
    chunk = excerpt.passage.chunk
    heading = {term for term in terms(" ".join(chunk.section[-1:])) if not term[0].isdigit()}
    # The context of a section's first chunk leaves out the heading, which is in its text.
    path = " ".join([chunk.context, *chunk.section])
    return bool(heading) and heading <= set(terms(asked.own_words)) and asked.share_in(path) >= 2 / 3


class ProperNames:
    """Tells names from ordinary words, also in lower case, so that "paris" never gets London's answer."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def is_name(self, word: str) -> bool:
        """The reader's vocabulary is in order of frequency, so it knows which words mostly have a capital."""
        if not word.isalpha() or not terms(word) or word.capitalize() in (*month_name, *day_name):
            return False
        reader = self._models.reader()
        if reader is None or not word.isascii():
            return word.istitle()
        tokenizer = reader.files.tokenizer("longest_first")
        capital, small = (
            tokenizer.encode(f" {each}", add_special_tokens=False).ids for each in (word.capitalize(), word.lower())
        )
        lexicon = lexicon_of(ENGLISH)
        if len(capital) == len(small):
            return (
                capital[0] < small[0]
                if len(capital) == 1
                else word.istitle() and not (lexicon and lexicon.is_word(word))
            )
        return len(capital) < len(small)

    def displaced(self, question: str, key: Excerpt, around: str) -> str:
        """A name of the question's that is nowhere `around` the key, which has another name in its place.

        That is "Paris" of "the limit in Paris" if the key says "in London", and "York" of "the York office" if the key
        stands in "Leeds office".
        """
        said, held = ["", *WORD.findall(question), ""], set(terms(around))
        lacking = [
            (before.casefold(), word, terms(after))
            for before, word, after in zip(said, said[1:], said[2:], strict=False)
            if held.isdisjoint(terms(word)) and self.is_name(word)
        ]
        asked, chunk = set(terms(question)), key.passage.chunk
        for text in (key.reading, key.passage.title, *chunk.section) if lacking else ():
            for one, other in pairwise(WORD.findall(text)):
                for before, name, after in lacking:
                    rival = other if one.casefold() == before else one if after and terms(other) == after else ""
                    if rival.istitle() and asked.isdisjoint(terms(rival)) and self.is_name(rival):
                        return name
        return ""
