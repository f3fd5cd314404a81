"""Phrases as keys that ignore case, spaces and punctuation: `Best Buy`, `BESTBUY` and `best-buy's` are one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

WORD = re.compile(r"[^\W_]+(?:&[^\W_]+)*")
_POSSESSIVE = re.compile(r"['’][sS]\b")


@dataclass(frozen=True)
class Phrase:
    key: str
    start: int
    end: int

    def covers(self, other: "Phrase") -> bool:
        return self.start <= other.start and other.end <= self.end


def key_of(text: str) -> str:
    return "".join(WORD.findall(_POSSESSIVE.sub("", text))).casefold()


def phrases(text: str, longest: int) -> Iterator[Phrase]:
    """Every run of up to `longest` words."""
    words = list(WORD.finditer(_POSSESSIVE.sub("  ", text)))
    for at, first in enumerate(words):
        key = ""
        for word in words[at : at + longest]:
            key += word[0].casefold()
            yield Phrase(key, first.start(), word.end())


def without(text: str, found: list[Phrase]) -> str:
    """The text with these phrases, and their possessive endings, taken out."""
    kept = list(text)
    for phrase in found:
        end = phrase.end + (2 if _POSSESSIVE.match(text, phrase.end) else 0)
        kept[phrase.start : end] = " " * (end - phrase.start)
    return " ".join("".join(kept).split())
