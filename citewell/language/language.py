"""Which language a text is in, and how common each word is in a language.

The language identifier takes a second and 70 MB to load, so plainly English text is recognised without it.
"""

import re
import threading
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import Any

from cachetools import LRUCache, cached
from rapidfuzz import process
from rapidfuzz.distance import OSA

ENGLISH = "en"
_MARGIN = 15.0
"""In log likelihood. A few English words or names score up to 10 better in some other language."""
_MOST_GUESSES = 4
_SAMPLE = 1_000
_WORD = re.compile(r"[^\s\x00-@\[-`{-\u00bf\u2000-\u2bff]+")
_LATIN = re.compile("[A-Za-z\u00c0-\u036f\u1e00-\u1eff]+")
_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\u3040-\ud7ff]")
_ONLY_ENGLISH = re.compile(r" (?:the|and|with|that|this|from|which|are|you|your|our)\b")
_CHARS_TO_ONE = 120
_ENOUGH_WORDS = 4
_ENGLISH_SHARE = 0.85

COMMON = 3.0
"""Once in a million words, on the Zipf scale. The most frequent misspellings are just below it."""
_ZIPF_OF_FIRST_BAND = 9.0


def is_korean(text: str) -> bool:
    return re.search("[가-힣]", text) is not None


def language_of(text: str) -> str:
    """The ISO 639-1 code of a question or a sentence. What is too short to tell is taken for English."""
    return languages_of(text)[0]


def languages_of(text: str) -> tuple[str, ...]:
    """Those that it may be in, the likeliest first. A few words do not tell Russian from Bulgarian."""
    return ("ko",) if is_korean(text[:_SAMPLE]) else _languages_of(text[:_SAMPLE].lower())


def language_of_passage(text: str) -> str:
    """The language of most of a document's text. Names, codes and addresses, which fill tables, do not count."""
    text = text[:_SAMPLE]
    if len(_ONLY_ENGLISH.findall(text)) * _CHARS_TO_ONE > len(text) and not _OTHER_SCRIPT.search(text):
        return ENGLISH
    spaced = (word for word in text.split() if "/" not in word and "@" not in word and "_" not in word)
    words = [word for word in _WORD.findall(" ".join(spaced)) if len(word) > 1]
    other_script = [word for word in words if _OTHER_SCRIPT.search(word)]
    common = [word for word in words if word.islower() and _LATIN.fullmatch(word)]
    # A letter of most other scripts says as much as two or three Latin ones.
    if 3 * sum(map(len, other_script)) > sum(map(len, common or words)):
        return language_of(" ".join(other_script))
    return language_of(" ".join(common)) if len(set(common)) >= _ENOUGH_WORDS else ENGLISH


@lru_cache(maxsize=256)
def _languages_of(text: str) -> tuple[str, ...]:
    words = _WORD.findall(text)
    share = 0.0 if _OTHER_SCRIPT.search(text) else _english_share(words)
    if share >= _ENGLISH_SHARE:
        return (ENGLISH,)
    margin = 0.0 if not _LATIN.search(text) else _MARGIN / 3 if share < 0.5 and len(words) > 2 else _MARGIN
    # Dialects have longer codes, and Latin is what the identifier makes of lists of medicines.
    scores = {str(code): score for code, score in _identifier().rank(text) if len(code) == 2 and code != "la"}
    best = max(scores.values())
    if best - scores[ENGLISH] <= margin:
        return (ENGLISH,)
    return tuple(code for code, score in scores.items() if best - score < _MARGIN and code != ENGLISH)[:_MOST_GUESSES]


def _english_share(words: Sequence[str]) -> float:
    """Of the words, those that are common in English. One word alone is given the benefit of the doubt."""
    if len(words) < 2 and all(map(str.isascii, words)):
        return 1.0
    english = lexicon_of(ENGLISH)
    assert english
    return sum(english.zipf(word) >= COMMON for word in words) / len(words)


@cached({}, condition=threading.Condition())
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


class Lexicon:
    """The words that people write, from wordfreq: names, slang and frequent misspellings among them."""

    def __init__(self, language: str, bands: list[list[str]]) -> None:
        self._language = language
        self._zipf: dict[str, float] = {}
        for centibels, words in enumerate(bands):
            self._zipf |= dict.fromkeys(words, _ZIPF_OF_FIRST_BAND - centibels / 100)
        self._common = [word for word, zipf in self._zipf.items() if zipf >= COMMON and word.isalpha()]

    def zipf(self, word: str) -> float:
        """The base-10 logarithm of its uses in a billion words, or 0 for a word that nobody writes."""
        return self._zipf.get(word.casefold(), 0.0)

    def near(self, word: str, edits: int) -> list[str]:
        """The common words that are at most so many edits away."""
        found = process.extract(word.casefold(), self._common, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return [other for other, distance, _ in found if distance]

    def is_word(self, word: str) -> bool:
        """Whether it is a real word. Only for English is there a dictionary that tells rare ones from misspellings."""
        zipf = self.zipf(word)
        if self._language != ENGLISH:
            return zipf > 0
        word = word.lower()
        singular = word if word.endswith("ss") else word.removesuffix("s")
        return zipf >= COMMON or word in _english_dictionary() or (zipf > 0 and singular in _english_dictionary())


# Each takes some 30 to 70 MB.
@cached(LRUCache(4), condition=threading.Condition())
def lexicon_of(language: str) -> Lexicon | None:
    """None for a language whose list is too short to tell a rare word from a typo."""
    import wordfreq

    path = wordfreq.available_languages("large").get(language)
    return Lexicon(language, wordfreq.read_cBpack(path)) if path else None


@cached({}, condition=threading.Condition())
def _english_dictionary() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(ENGLISH).word_frequency.keys())
