"""Reading phrases: all with the built-in network, and then with the Korean model what that one could not read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from citewell.ingest.parsers.ocr.korean import HANGUL, read_mixed
from citewell.ingest.parsers.ocr.pieces import Piece, letters_in, piece_of
from citewell.ingest.parsers.ocr.strips import INK_HEIGHT, Stretch, Strip
from citewell.ingest.parsers.ocr.tesseract import can_read_korean

_LIKE_HANGUL = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_DASH = re.compile(r" ?[一ー－_–—−-] ?")
_SURE, _LEGIBLE = 0.93, 0.6


@dataclass(slots=True)
class Phrase:
    strip: Strip
    stretch: Stretch
    pieces: list[Piece]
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


def read_phrases(strips: Sequence[Strip]) -> list[Phrase]:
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


def _is_doubtful(phrase: Phrase, foreign: bool) -> bool:
    weakest = min((piece.confidence for piece in phrase.pieces), default=0)
    if foreign:
        return phrase.missed >= 0.3 or weakest < _SURE or bool(_LIKE_HANGUL.search(phrase.text))
    return phrase.missed >= 0.5 or phrase.confidence < _SURE


def _first_reading(strip: Strip, stretch: Stretch) -> Phrase:
    letters = letters_in(strip, stretch)
    text = "".join(letter.text for letter in letters)
    # Alone, a dash has the shape of the Chinese numeral one.
    if _DASH.fullmatch(text):
        return Phrase(strip, stretch, [Piece("-", stretch, 1)])
    words = [letters[slice(*word.span())] for word in re.finditer(r"\S+", text)]
    gaps = [strip.gap(before[-1].x, after[0].x) for before, after in pairwise(words)]
    edges = [stretch[0], *(edge for gap in gaps for edge in gap), stretch[1]]
    pieces = [piece_of(word, (edges[2 * at], edges[2 * at + 1])) for at, word in enumerate(words)]
    unread = strip.lettered()
    for letter in (letter for word in words for letter in word):
        reach = INK_HEIGHT * (0.7 if _LIKE_HANGUL.match(letter.text) or letter.text in "mwMW@%" else 0.5)
        unread[max(int(letter.x - reach), 0) : max(int(letter.x + reach), 0)] = False
    missed = np.count_nonzero(unread[slice(*stretch)]) / (0.6 * INK_HEIGHT)
    return Phrase(strip, stretch, pieces, float(missed))


def _korean_readings(doubted: Sequence[Phrase]) -> list[Phrase]:
    if not doubted or not can_read_korean():
        return [Phrase(phrase.strip, phrase.stretch, []) for phrase in doubted]
    readings = read_mixed([(phrase.strip, phrase.stretch) for phrase in doubted])
    return [Phrase(phrase.strip, phrase.stretch, pieces) for phrase, pieces in zip(doubted, readings, strict=True)]
