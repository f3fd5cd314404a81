"""Text that has been read, with its place along a strip."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from citewell.ingest.parsers.ocr.networks import Letter, read_letters
from citewell.ingest.parsers.ocr.strips import Stretch, Strip


class Piece(NamedTuple):
    """A word or, in Korean, several."""

    text: str
    stretch: Stretch
    confidence: float
    spaced: bool = True
    """Whether a space stands before it."""


def letters_in(strip: Strip, stretch: Stretch) -> list[Letter]:
    return [letter._replace(x=letter.x + strip.origin(stretch)) for letter in read_letters(strip.picture(stretch))]


def piece_of(letters: Sequence[Letter], stretch: Stretch) -> Piece:
    return Piece("".join(letter.text for letter in letters), stretch, fmean(letter.confidence for letter in letters))
