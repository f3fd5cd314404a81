"""How one word may come to be typed for another."""

import re
import string
import unicodedata
from itertools import groupby, product

from rapidfuzz.distance import OSA, Levenshtein

# How unlikely each mistake is, as a power of ten. A wrong or an extra letter is one among many that it might have been.
SLIP = 2.0
"""Two letters swapped, or a letter doubled or not doubled."""
OMISSION = 2.3
VOWEL = 2.7
"""One vowel for another."""
OTHER = 3.5
_AT_THE_START = 1.5

_SPELLED_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "æ": "ae", "ø": "oe", "å": "aa"}
_SPELLABLE = re.compile(f"({'|'.join(dict.fromkeys(_SPELLED_OUT.values()))})")
_MOST_PLACES = 3
_BRITISH_AND_AMERICAN = [
    (re.compile(rf"(?<={before}){one}(?={after}$)"), other)
    for before, pair, after in [
        ("...", ("our", "or"), "(?:s|ed|ing|al|ite|able|hood)?"),
        ("...[iy]", ("s", "z"), "(?:e[dsr]?|ing|ations?|ational)"),
        ("..[bt]", ("re", "er"), "s?"),
        ("...en", ("c", "s"), "es?"),
        ("...e", ("ll", "l"), "(?:ed|ing|ers?)"),
        ("...", ("logue", "log"), "s?"),
        ("gra", ("mme", "m"), "s?"),
    ]
    for one, other in (pair, pair[::-1])
]
_VOWELS = frozenset("aeiouy")


def _unaccented(word: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", word.lower()) if not unicodedata.combining(char))


def _spelled_out(word: str) -> str:
    """As it is typed on a keyboard without umlauts: `mueller` for Müller."""
    return _unaccented("".join(_SPELLED_OUT.get(char, char) for char in word.lower()))


def other_spellings(word: str) -> list[str]:
    """`mueller` for Müller, and `müller` for Mueller."""
    word = word.lower()
    if not _SPELLED_OUT.keys().isdisjoint(word):
        return ["".join(_SPELLED_OUT.get(char, char) for char in word)]
    ways = [
        [piece, *(letter for letter, pair in _SPELLED_OUT.items() if pair == piece and at % 2)]
        for at, piece in enumerate(_SPELLABLE.split(word, _MOST_PLACES))
    ]
    return ["".join(pieces) for pieces in product(*ways)][1:]


def regional_spellings(word: str) -> list[str]:
    """What it would be by the regular differences of British and American spelling. Not all of these are words."""
    word = word.lower()
    return [other for pattern, letters in _BRITISH_AND_AMERICAN if (other := pattern.sub(letters, word, 1)) != word]


def one_edit_from(word: str) -> set[str]:
    """Outside the Latin alphabet, only the word's own letters are tried."""
    word = _unaccented(word)
    letters = string.ascii_lowercase if word.isascii() else set(word)
    edited = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        edited |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edited |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return edited - {word}


def edits(typed: str, meant: str) -> int:
    """Accents and the spelling of umlauts count for nothing."""
    return min(OSA.distance(form(typed), form(meant)) for form in (_unaccented, _spelled_out))


def unlikelihood(typed: str, meant: str) -> float:
    """How seldom the one is typed for the other, as a power of ten."""
    return min(_unlikelihood(form(typed), form(meant)) for form in (_unaccented, _spelled_out))


def _unlikelihood(typed: str, meant: str) -> float:
    distance = OSA.distance(typed, meant)
    only_doubles = [letter for letter, _ in groupby(typed)] == [letter for letter, _ in groupby(meant)]
    if only_doubles or (distance == 1 and sorted(typed) == sorted(meant)):
        return SLIP * min(distance, 1)
    total = _AT_THE_START * (typed[0] != meant[0])
    for edit in Levenshtein.editops(meant, typed):
        if edit.tag == "replace":
            total += VOWEL if _VOWELS.issuperset(meant[edit.src_pos] + typed[edit.dest_pos]) else OTHER
        else:
            total += OMISSION if edit.tag == "delete" else OTHER
    return total
