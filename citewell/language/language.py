"""Which language a text is in, and how common each word is in a language.

The language identifier takes a second and 70 MB to load, so plainly English text is recognised without it.
"""

import gzip
import io
import re
import threading
from collections.abc import Container, Sequence
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import msgpack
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
    has_other_script = not text.isascii() and _OTHER_SCRIPT.search(text)
    if not has_other_script and len(_ONLY_ENGLISH.findall(text)) * _CHARS_TO_ONE > len(text):
        return ENGLISH
    spaced = (word for word in text.split() if "/" not in word and "@" not in word and "_" not in word)
    words = [word for word in _WORD.findall(" ".join(spaced)) if len(word) > 1]
    other_script = [word for word in words if _OTHER_SCRIPT.search(word)] if has_other_script else []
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
    return sum(map(english.is_common, words)) / len(words)


@cached({}, condition=threading.Condition())
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


class Lexicon:
    """The words that people write, from wordfreq: names, slang and frequent misspellings among them."""

    def __init__(self, language: str, file: Path) -> None:
        """The file is a header, and then a list of words for each hundredth of a power of ten, commonest first."""
        self._language = language
        packed = gzip.decompress(file.read_bytes())
        reader = msgpack.Unpacker(io.BytesIO(packed))
        bands = reader.read_array_header() - 1
        reader.skip()
        self._common: dict[str, float] = {}
        # Nine words in ten are rare, and few of them are ever looked up, so they stay packed.
        self._rare: list[tuple[float, bytes]] = []
        for zipf in (_ZIPF_OF_FIRST_BAND - band / 100 for band in range(bands)):
            if zipf >= COMMON:
                self._common |= dict.fromkeys(reader.unpack(), zipf)
            else:
                start = reader.tell()
                reader.skip()
                self._rare.append((zipf, packed[start : reader.tell()]))
        self._rare_zipf = lru_cache(maxsize=10_000)(self._find_rare)

    def zipf(self, word: str) -> float:
        """The base-10 logarithm of its uses in a billion words, or 0 for a word that nobody writes."""
        return self._common.get(word := word.casefold()) or self._rare_zipf(word)

    def is_common(self, word: str) -> bool:
        return word.casefold() in self._common

    def _find_rare(self, word: str) -> float:
        packed = msgpack.packb(word, unicode_errors="replace")
        return next((zipf for zipf, band in self._rare if packed in band and word in msgpack.unpackb(band)), 0.0)

    def near(self, word: str, edits: int) -> list[str]:
        """The common words that are at most so many edits away."""
        found = process.extract(
            word.casefold(), list(self._common), scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        return [other for other, distance, _ in found if distance and other.isalpha()]

    def is_word(self, word: str) -> bool:
        """Whether it is a real word. Only for English is there a dictionary that tells rare ones from misspellings."""
        zipf = self.zipf(word)
        if self._language != ENGLISH:
            return zipf > 0
        word = word.lower()
        singular = word if word.endswith("ss") else word.removesuffix("s")
        return zipf >= COMMON or word in _english_dictionary() or (zipf > 0 and singular in _english_dictionary())


# Each takes some 10 MB.
@cached(LRUCache(8), condition=threading.Condition())
def lexicon_of(language: str) -> Lexicon | None:
    """None for a language whose list is too short to tell a rare word from a typo."""
    # Importing wordfreq takes longer than reading its file.
    file = Path(str(distribution("wordfreq").locate_file(f"wordfreq/data/large_{language}.msgpack.gz")))
    return Lexicon(language, file) if file.exists() else None


@cached({}, condition=threading.Condition())
def _english_dictionary() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(ENGLISH).word_frequency.keys())
