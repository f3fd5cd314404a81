"""Recognises the text of each line: first with the built-in network, then with Tesseract where that found Korean.

Tesseract's model knows only Korean and the network knows none, so a line that mixes scripts is shared between them.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from citewell.ingest.parsers.ocr.networks import OcrLetter, read_letters
from citewell.ingest.parsers.ocr.segmentation import INK_HEIGHT, LineImage, Stretch
from citewell.ingest.parsers.ocr.tesseract import can_read_korean, read_korean

_LIKE_HANGUL = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_DASH = re.compile(r" ?[一ー－_–—−-] ?")
_SURE, _LEGIBLE = 0.93, 0.6
HANGUL = re.compile(r"[가-힣]")
_LATIN = re.compile(r"[($₩]?(?:[A-Za-z0-9][!-Z_a-z]*[A-Za-z0-9%]|[A-Z])\)?")
_SPACE = 0.26 * INK_HEIGHT
_REACH = 0.75 * INK_HEIGHT
"""How far a letter's ink may lie from the place at which the network reports it."""
_IN_NUMBERS = set("0123456789,.")


class OcrToken(NamedTuple):
    """A word or, in Korean, several."""

    text: str
    stretch: Stretch
    confidence: float
    spaced: bool = True
    """Whether a space stands before it."""


@dataclass(slots=True)
class OcrPhrase:
    strip: LineImage
    stretch: Stretch
    pieces: list[OcrToken]
    """Empty if it could not be read."""
    missed: float = 0
    """About how many letters the ink holds where none was read."""

    @property
    def text(self) -> str:
        return "".join(" " * piece.spaced + piece.text for piece in self.pieces).strip()

    @property
    def length(self) -> float:
        """In ems, roughly."""
        return (self.stretch[1] - self.stretch[0]) / INK_HEIGHT

    @property
    def confidence(self) -> float:
        return fmean([piece.confidence for piece in self.pieces for _ in piece.text] or [0])


def read_phrases(strips: Sequence[LineImage]) -> list[OcrPhrase]:
    phrases = [_first_reading(strip, stretch) for strip in strips for stretch in strip.phrases()]
    # A page that is largely in a script that the network does not know makes its near misses suspect too.
    foreign = sum(phrase.missed for phrase in phrases) > 0.05 * sum(phrase.length for phrase in phrases)
    doubted = [at for at, phrase in enumerate(phrases) if _is_doubtful(phrase, foreign)]
    for at, korean in zip(doubted, _korean_readings([phrases[at] for at in doubted]), strict=True):
        first = phrases[at]
        # Ink that neither model takes for a letter is a tick box, a bullet or a chart's marker.
        marks = bool(korean.text) and not HANGUL.search(korean.text) and first.confidence > _SURE
        whole = first.missed < (0.5 if foreign and not marks else max(1.5, 0.1 * first.length))
        rival = first.confidence if whole and not (foreign and _LIKE_HANGUL.search(first.text)) else 0
        if HANGUL.search(korean.text) and korean.confidence > max(rival, _LEGIBLE if foreign else 0.85):
            phrases[at] = korean
        elif rival < _least_confidence(first.text, foreign):
            first.pieces = []
    return phrases


def _least_confidence(text: str, foreign: bool) -> float:
    # A short word of another script can look much like a few Latin letters.
    if foreign and len(text) < 6 and any(map(str.isalpha, text)):
        return _SURE
    return 0.85 if foreign or _LIKE_HANGUL.search(text) else _LEGIBLE


def _is_doubtful(phrase: OcrPhrase, foreign: bool) -> bool:
    weakest = min((piece.confidence for piece in phrase.pieces), default=0)
    if foreign:
        return phrase.missed >= 0.3 or weakest < _SURE or bool(_LIKE_HANGUL.search(phrase.text))
    return phrase.missed >= 0.5 or phrase.confidence < _SURE


def _first_reading(strip: LineImage, stretch: Stretch) -> OcrPhrase:
    letters = letters_in(strip, stretch)
    text = "".join(letter.text for letter in letters)
    # Alone, a dash has the shape of the Chinese numeral one.
    if _DASH.fullmatch(text):
        return OcrPhrase(strip, stretch, [OcrToken("-", stretch, 1)])
    words = [letters[slice(*word.span())] for word in re.finditer(r"\S+", text)]
    gaps = [strip.gap(before[-1].x, after[0].x) for before, after in pairwise(words)]
    edges = [stretch[0], *(edge for gap in gaps for edge in gap), stretch[1]]
    pieces = [piece_of(word, (edges[2 * at], edges[2 * at + 1])) for at, word in enumerate(words)]
    unread = strip.lettered()
    for letter in (letter for word in words for letter in word):
        reach = INK_HEIGHT * (0.7 if _LIKE_HANGUL.match(letter.text) or letter.text in "mwMW@%" else 0.5)
        unread[max(int(letter.x - reach), 0) : max(int(letter.x + reach), 0)] = False
    missed = np.count_nonzero(unread[slice(*stretch)]) / (0.6 * INK_HEIGHT)
    return OcrPhrase(strip, stretch, pieces, float(missed))


def _korean_readings(doubted: Sequence[OcrPhrase]) -> list[OcrPhrase]:
    if not doubted or not can_read_korean():
        return [OcrPhrase(phrase.strip, phrase.stretch, []) for phrase in doubted]
    readings = read_mixed([(phrase.strip, phrase.stretch) for phrase in doubted])
    return [OcrPhrase(phrase.strip, phrase.stretch, pieces) for phrase, pieces in zip(doubted, readings, strict=True)]


def letters_in(strip: LineImage, stretch: Stretch) -> list[OcrLetter]:
    return [letter._replace(x=letter.x + strip.origin(stretch)) for letter in read_letters(strip.picture(stretch))]


def piece_of(letters: Sequence[OcrLetter], stretch: Stretch) -> OcrToken:
    return OcrToken("".join(letter.text for letter in letters), stretch, fmean(letter.confidence for letter in letters))


def read_mixed(phrases: Sequence[tuple[LineImage, Stretch]]) -> list[list[OcrToken]]:
    """The pieces of each phrase."""
    latin = [list(_latin_words(strip, stretch)) for strip, stretch in phrases]
    # Alone, 이 passes for o] and 안내 for OFLH.
    again = _in_korean([(strip, words) for (strip, _), words in zip(phrases, latin, strict=True)])
    kept = [
        [word for word, other in zip(words, others, strict=True) if not _is_surely_korean(other)]
        for words, others in zip(latin, again, strict=True)
    ]
    rest = _in_korean(
        [(strip, _between(strip, stretch, words)) for (strip, stretch), words in zip(phrases, kept, strict=True)]
    )
    return [_in_order(words + others) for words, others in zip(kept, rest, strict=True)]


def _latin_words(strip: LineImage, stretch: Stretch) -> Iterator[OcrToken]:
    """Also long numbers. Short ones are left to the Korean model, which reads them with their units."""
    for (left, right), letters in _printed_words(strip, stretch):
        breaks = [at + 1 for at, (one, other) in enumerate(pairwise(letters)) if other.x - one.x > 1.1 * INK_HEIGHT]
        for run in (letters[start:stop] for start, stop in pairwise([0, *breaks, len(letters)])):
            for found in _LATIN.finditer("".join(letter.text for letter in run)):
                word = run[slice(*found.span())]
                first, last = word[0].x, word[-1].x
                start = left if word[0] is letters[0] and first - left < _REACH else strip.gap(first - _REACH, first)[1]
                end = right if word[-1] is letters[-1] and right - last < _REACH else strip.gap(last, last + _REACH)[0]
                piece = piece_of(word, (max(start, left), min(end, right)))
                sure = piece.confidence > (0.8 if len(word) > 2 else 0.93) and piece.stretch[0] < piece.stretch[1]
                if sure and (len(word) > 4 or any(map(str.isalpha, piece.text))):
                    yield piece


def _printed_words(strip: LineImage, stretch: Stretch) -> list[tuple[Stretch, list[OcrLetter]]]:
    """Among much Hangul the network passes over Latin words too, so it is given one word at a time."""
    words: list[tuple[Stretch, list[OcrLetter]]] = []
    for word in strip.split(stretch, 1.2 * _SPACE):
        letters = letters_in(strip, word)
        # A narrow digit or a comma leaves a gap as wide as a space.
        if letters and words and words[-1][1] and {words[-1][1][-1].text, letters[0].text} <= _IN_NUMBERS:
            word = (words.pop()[0][0], word[1])
            letters = letters_in(strip, word)
        words.append((word, letters))
    return words


def _in_korean(lines: Sequence[tuple[LineImage, Sequence[OcrToken]]]) -> list[list[OcrToken]]:
    """The same places as the Korean model reads them."""
    readings = iter(read_korean([strip.picture(piece.stretch) for strip, pieces in lines for piece in pieces]))
    return [
        [OcrToken(text, piece.stretch, sure) for piece, (text, sure) in zip(pieces, readings, strict=False)]
        for _, pieces in lines
    ]


def _is_surely_korean(piece: OcrToken) -> bool:
    return piece.confidence > 0.75 and bool(re.fullmatch(r"[\d,. ]*[가-힣][가-힣 .,]*", piece.text))


def _between(strip: LineImage, stretch: Stretch, words: Sequence[OcrToken]) -> list[OcrToken]:
    edges = [stretch[0], *(edge for word in words for edge in word.stretch), stretch[1]]
    inked = (found for gap in zip(edges[::2], edges[1::2], strict=True) for found in strip.split(gap, math.inf))
    return [OcrToken("", (start, end), 0) for start, end in inked if end - start > 2]


def _in_order(pieces: Sequence[OcrToken]) -> list[OcrToken]:
    read = sorted((piece for piece in pieces if piece.text), key=lambda piece: piece.stretch)
    return read[:1] + [
        piece._replace(spaced=piece.stretch[0] - before.stretch[1] > _SPACE) for before, piece in pairwise(read)
    ]
