"""Korean with Latin words among it. Tesseract's model knows only the one, and the built-in network only the other."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from citewell.ingest.parsers.ocr.networks import Letter
from citewell.ingest.parsers.ocr.pieces import Piece, letters_in, piece_of
from citewell.ingest.parsers.ocr.strips import INK_HEIGHT, Stretch, Strip
from citewell.ingest.parsers.ocr.tesseract import read_korean

HANGUL = re.compile(r"[가-힣]")
_LATIN = re.compile(r"[($₩]?(?:[A-Za-z0-9][!-Z_a-z]*[A-Za-z0-9%]|[A-Z])\)?")
_SPACE = 0.26 * INK_HEIGHT
_REACH = 0.75 * INK_HEIGHT
"""How far a letter's ink may lie from the place at which the network reports it."""
_IN_NUMBERS = set("0123456789,.")


def read_mixed(phrases: Sequence[tuple[Strip, Stretch]]) -> list[list[Piece]]:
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


def _latin_words(strip: Strip, stretch: Stretch) -> Iterator[Piece]:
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


def _printed_words(strip: Strip, stretch: Stretch) -> list[tuple[Stretch, list[Letter]]]:
    """Among much Hangul the network passes over Latin words too, so it is given one word at a time."""
    words: list[tuple[Stretch, list[Letter]]] = []
    for word in strip.split(stretch, 1.2 * _SPACE):
        letters = letters_in(strip, word)
        # A narrow digit or a comma leaves a gap as wide as a space.
        if letters and words and words[-1][1] and {words[-1][1][-1].text, letters[0].text} <= _IN_NUMBERS:
            word = (words.pop()[0][0], word[1])
            letters = letters_in(strip, word)
        words.append((word, letters))
    return words


def _in_korean(lines: Sequence[tuple[Strip, Sequence[Piece]]]) -> list[list[Piece]]:
    """The same places as the Korean model reads them."""
    readings = iter(read_korean([strip.picture(piece.stretch) for strip, pieces in lines for piece in pieces]))
    return [
        [Piece(text, piece.stretch, sure) for piece, (text, sure) in zip(pieces, readings, strict=False)]
        for _, pieces in lines
    ]


def _is_surely_korean(piece: Piece) -> bool:
    return piece.confidence > 0.75 and bool(re.fullmatch(r"[\d,. ]*[가-힣][가-힣 .,]*", piece.text))


def _between(strip: Strip, stretch: Stretch, words: Sequence[Piece]) -> list[Piece]:
    edges = [stretch[0], *(edge for word in words for edge in word.stretch), stretch[1]]
    inked = (found for gap in zip(edges[::2], edges[1::2], strict=True) for found in strip.split(gap, math.inf))
    return [Piece("", (start, end), 0) for start, end in inked if end - start > 2]


def _in_order(pieces: Sequence[Piece]) -> list[Piece]:
    read = sorted((piece for piece in pieces if piece.text), key=lambda piece: piece.stretch)
    return read[:1] + [
        piece._replace(spaced=piece.stretch[0] - before.stretch[1] > _SPACE) for before, piece in pairwise(read)
    ]
