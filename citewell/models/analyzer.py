"""Text to keyword terms, and terms to BM25 weights."""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

import Stemmer

from citewell.language.language import ENGLISH, is_korean, languages_of

VERSION = "1"
"""Stamped on every build. Change it whenever the same English text would give other terms or weights.

Builds in other languages are renewed by `LanguageUpgrade`, which spares the English ones.
"""

_K1, B = 1.2, 0.75
# Chunks are cut to a size, so a constant serves as their mean length and a weight never depends on the corpus.
_MEAN_TERMS = 120
_LONG_WORD = 30

# Korean attaches particles, and Chinese and Japanese compound freely, so they are searched by overlapping pairs of
# characters. Thai, Lao, Burmese and Khmer spell with letters and use no spaces, so ICU's dictionaries cut their words.
_HANGUL, _HAN = "\uac00-\ud7a3", "\u3400-\u9fff"
_PAIRED = f"{_HANGUL}\u3040-\u30fa\u30fc-\u30ff{_HAN}"
_UNSPACED = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
_LETTER = rf"(?:[^\W_{_PAIRED}{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(
    rf"(?P<paired>[{_PAIRED}]+)|(?P<unspaced>[{_UNSPACED}]+)"
    rf"|{_LETTER}+(?:(?:[-_./&]|(?<=\d),(?=\d{{3}})){_LETTER}+)*"
)
_OWN_SCRIPT = re.compile("[\u0370-\u1dff]{3}|[\u3040-\u9fff]")
_STEMMER_BY_SCRIPT = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "TAMIL": "ta",
}
_PIECE = re.compile(r"\d+(?:\.\d+)?|[^\d\-_./&]+")
_CLITIC = re.compile(r"(?<=\w)['’](?:s|re|ve|ll|d|m|t)\b")
# Also the vowel marks of Hebrew and Arabic, which are mostly left out, but not the breve of й, which is a letter.
_ACCENTS = re.compile(
    "[\u0300-\u0305\u0307-\u036f\u00ad\u200b-\u200d\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670]|(?<![иИ])\u0306"
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2212", "-"))
_PARTICLES = {*"은는이가을를의에도와과로만", "에서", "으로", "에는", "에게", "부터", "까지", "이다", "입니다"}
_STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could did do does for from had has have he her his how i
    if in into is it its many me much my of on or our please she should so tell than that the their them then there
    these they this those to was we were what when where which who whom whose why will with would you your""".split()  # noqa: SIM905
)

_local = threading.local()  # A stemmer may not be shared between threads.

Weights = dict[int, float]


def terms(text: str) -> list[str]:
    """The text's terms in order: stems, codes whole and in pieces, and pairs of Korean or Chinese characters.

    A word's script chooses its stemmer, so a word gives the same term in any text. For Latin that is the English one.
    """
    # No term spans two words, and most words have been seen before.
    found = (_remembered_terms(word) if len(word) <= _LONG_WORD else _terms(word) for word in text.split())
    return list(chain.from_iterable(found))


def _terms(text: str) -> tuple[str, ...]:
    found: list[str] = []
    for match in _TOKEN.finditer(_CLITIC.sub("", _plain(text).lower())):
        if match["unspaced"]:
            found.extend(match[0][start:end] for start, end in _dictionary_words(match[0]))
        else:
            found.extend(_pairs(match[0]) if match["paired"] else _word(match[0]))
    return tuple(found)


_remembered_terms = lru_cache(maxsize=50_000)(_terms)


def _own_stems(text: str, language: str) -> list[str]:
    """More terms, for a language that shares its script with English: each word's stem in that language."""
    if language == ENGLISH or language in _STEMMER_BY_SCRIPT.values() or not (stemmer := _stemmer(language)):
        return []
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).lower())
    return [f"~{_plain(stem)}" for stem in stemmer.stemWords(words)]


def has_script_of_its_own(text: str) -> bool:
    """Whether it has words that are stemmed or cut by their script."""
    return _OWN_SCRIPT.search(text) is not None


def matches(text: str, query: str) -> list[tuple[int, int]]:
    """Where the text has words of the query, in any of their forms."""

    query = unicodedata.normalize("NFC", query)
    wanted = {key for start, end in _spans(query) for key in _keys(query[start:end])} - {"s", "t"}
    return [(start, end) for start, end in _spans(text) if not wanted.isdisjoint(_keys(text[start:end]))]


@lru_cache(maxsize=20_000)
def _keys(word: str) -> tuple[str, ...]:
    # A Korean word goes by its first pair alone, since its last ones are endings that any word may have.
    return tuple(terms(word)[: 1 if is_korean(word) else None])


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for word in _TOKEN.finditer(text):
        if word["unspaced"] or (word["paired"] and not is_korean(word[0])):
            yield from ((word.start() + start, word.start() + end) for start, end in _dictionary_words(word[0]))
        else:
            yield word.span()


def _plain(text: str) -> str:
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).translate(_DASHES)
    # Decomposing splits a vowel of Thai and of Lao, which their dictionaries have whole.
    text = text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def _dictionary_words(run: str) -> Iterator[tuple[int, int]]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(run, "und").segments()


def _pairs(run: str) -> Iterator[str]:
    # A noun of one syllable has no pair of its own: 돈 has to be found in 돈은.
    if len(run) == 1 or run[1:] in _PARTICLES:
        yield run[0]
    elif not is_korean(run):
        yield from (run[at] for at, end in _dictionary_words(run) if end == at + 1 and run[at] >= _HAN[0])
    yield from (run[at : at + 2] for at in range(len(run) - 1))


def _word(token: str) -> tuple[str, ...]:
    pieces = [token] if token.isalpha() else _PIECE.findall(token.replace(",", ""))
    # Whole but without its punctuation, so that ORA-00942 and ora00942 are one code.
    whole = ["".join(pieces)] if len(pieces) > 1 else []
    return tuple(map(_stem, [*whole, *(piece for piece in pieces if piece not in _STOP_WORDS)]))


def _stem(word: str) -> str:
    if word.isascii():
        language = ENGLISH if word.isalpha() else None
    else:
        language = _STEMMER_BY_SCRIPT.get(unicodedata.name(word[0], "?").split()[0]) if len(word) > 2 else None
    return str(stemmer.stemWord(word)) if language and (stemmer := _stemmer(language)) else word


def _stemmer(language: str) -> Any:
    """None for a language that Snowball lacks."""
    stemmers = vars(_local)
    if language not in stemmers:
        try:
            stemmers[language] = Stemmer.Stemmer(language)
        except KeyError:
            stemmers[language] = None
    return stemmers[language]


def passage_weights(text: str, language: str = ENGLISH) -> Weights:
    """BM25's term-frequency half, by term id. The index multiplies it by the IDF."""
    counts = Counter(map(_term_id, terms(text)))
    damping = _K1 * (1 - B + B * counts.total() / _MEAN_TERMS)
    counts.update(map(_term_id, _own_stems(text, language)))
    return {term: count * (_K1 + 1) / (count + damping) for term, count in counts.items()}


def question_stems(question: str) -> dict[str, float]:
    """In each language that it may be in."""
    return {stem: 1.0 for language in languages_of(question) for stem in _own_stems(question, language)}


def by_id(weights: Mapping[str, float]) -> Weights:
    return {_term_id(term): weight for term, weight in weights.items()}


def _term_id(term: str) -> int:
    return zlib.crc32(term.encode())
