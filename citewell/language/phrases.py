"""Phrases as keys that ignore case, spaces and punctuation: `Best Buy`, `BESTBUY` and `best-buy's` are one."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

WORD = re.compile(r"[^\W_]+(?:&[^\W_]+)*")
_CODE = re.compile(
    r"\b(?!(?i:FY|CY|Q|H)\d)(?:[A-Z]+-[A-Z]*\d+|[A-Za-z]{1,4}\d{3,}|[a-z]{1,4}-0*\d{5,})(?:-?[A-Z\d])*\b"
)
_NAME_WORD = re.compile(r"[^\W\d_]+|\d+")
HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
"""Between two words of a name in camel case."""
BRACKETED = re.compile(r"\([^()]*\)")
LETTER = re.compile(r"[^\W\d]")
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


def name_words(text: str) -> list[str]:
    """Its words in lower case, parted also where a file name would join them: `stateFMLA_2024q1`."""
    return [word.casefold() for word in _NAME_WORD.findall(HUMP.sub(" ", unicodedata.normalize("NFC", text)))]


def file_words(file_name: str) -> list[str]:
    return name_words(file_name.rpartition(".")[0] or file_name)


def codes_in(text: str) -> set[str]:
    """The keys of codes such as `ORA-00942` or `e102`. `FY2024` and `Q2` are periods."""
    return set(map(key_of, _CODE.findall(text)))


def phrases(text: str, longest: int) -> Iterator[Phrase]:
    """Every run of up to `longest` words."""
    words = list(WORD.finditer(_POSSESSIVE.sub("  ", text)))
    for at, first in enumerate(words):
        key = ""
        for word in words[at : at + longest]:
            key += word[0].casefold()
            yield Phrase(key, first.start(), word.end())


def outermost(found: Sequence[Phrase]) -> list[Phrase]:
    """Those that lie inside no other."""
    return [phrase for phrase in found if not any(other != phrase and other.covers(phrase) for other in found)]


def replaced(text: str, keys: Collection[str], longest: int, by: str) -> str:
    """The text with `by` in place of each phrase that has one of these keys."""
    for phrase in reversed(outermost([phrase for phrase in phrases(text, longest) if phrase.key in keys])):
        text = text[: phrase.start] + by + text[phrase.end :]
    return text
