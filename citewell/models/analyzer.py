"""Text to keyword terms, and terms to BM25 weights."""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache

import Stemmer

VERSION = "1"
"""Stamped on every build. Change it whenever the same text would give other terms or weights."""

K1, B = 1.2, 0.75
# Chunks are cut to a size, so a constant serves as their mean length and a weight never depends on the corpus.
MEAN_TERMS = 120

# Scripts that attach particles or use no spaces are searched by overlapping pairs of characters.
_PAIRED = "\uac00-\ud7a3\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_LETTER = rf"(?:[^\W_{_PAIRED}]|[\u0900-\u0dff])"
_TOKEN = re.compile(rf"(?P<paired>[{_PAIRED}]+)|{_LETTER}+(?:(?:[-_./&]|(?<=\d),(?=\d{{3}})){_LETTER}+)*")
_PIECE = re.compile(r"\d+(?:\.\d+)?|[^\d\-_./&]+")
_CLITIC = re.compile(r"(?<=\w)['’](?:s|re|ve|ll|d|m|t)\b")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d]")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2212", "-"))
_PARTICLE = re.compile("[은는이가을를의에도와과로만]|에서|으로|에는|에게|부터|까지|이다|입니다")
_STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could did do does for from had has have he her his how i
    if in into is it its many me much my of on or our please she should so tell than that the their them then there
    these they this those to was we were what when where which who whom whose why will with would you your""".split()  # noqa: SIM905
)

_local = threading.local()  # A stemmer may not be shared between threads.

Weights = dict[int, float]


def terms(text: str) -> list[str]:
    """The text's terms in order: English stems, codes whole and in pieces, and pairs of Korean syllables."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).translate(_DASHES)
    found: list[str] = []
    for match in _TOKEN.finditer(_CLITIC.sub("", text.lower())):
        found.extend(_pairs(match[0]) if match["paired"] else _word(match[0]))
    return found


def matches(text: str, query: str) -> list[tuple[int, int]]:
    """Where the text has words of the query, in any of their forms."""

    # A Korean word goes by its first pair alone, since its last ones are endings that any word may have.
    def keys(word: re.Match[str]) -> list[str]:
        return terms(word[0])[: 1 if word["paired"] else None]

    wanted = {key for word in _TOKEN.finditer(unicodedata.normalize("NFC", query)) for key in keys(word)} - {"s", "t"}
    return [word.span() for word in _TOKEN.finditer(text) if not wanted.isdisjoint(keys(word))]


def _pairs(run: str) -> Iterator[str]:
    # A noun of one syllable has no pair of its own: 돈 has to be found in 돈은.
    if len(run) == 1 or _PARTICLE.fullmatch(run, 1):
        yield run[0]
    yield from (run[at : at + 2] for at in range(len(run) - 1))


@lru_cache(maxsize=50_000)
def _word(token: str) -> tuple[str, ...]:
    pieces = [token] if token.isalpha() else _PIECE.findall(token.replace(",", ""))
    # Whole but without its punctuation, so that ORA-00942 and ora00942 are one code.
    whole = ["".join(pieces)] if len(pieces) > 1 else []
    return tuple(map(_stem, [*whole, *(piece for piece in pieces if piece not in _STOP_WORDS)]))


def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english")
    return str(_local.stemmer.stemWord(word))


def passage_weights(text: str) -> Weights:
    """BM25's term-frequency half, by term id. The index multiplies it by the IDF."""
    counts = Counter(map(_term_id, terms(text)))
    damping = K1 * (1 - B + B * counts.total() / MEAN_TERMS)
    return {term: count * (K1 + 1) / (count + damping) for term, count in counts.items()}


def by_id(weights: Mapping[str, float]) -> Weights:
    return {_term_id(term): weight for term, weight in weights.items()}


def _term_id(term: str) -> int:
    return zlib.crc32(term.encode())
