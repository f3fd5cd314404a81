"""How wide text is, and where its lines break."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache


@lru_cache(maxsize=20_000)
def _em(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…—":
        return 1.0
    if character.isdigit():
        # As wide as in DejaVu Sans, which stands in for Arial on Linux, so that no number is broken there.
        return 0.65
    return 0.34 if character in " .,:;'|!ijltf()-/" else 0.78 if character.isupper() else 0.6


def ems(text: str) -> float:
    """An estimate for Arial and its like, which errs high."""
    return sum(map(_em, text))


def wrapped(text: str, room: float, width: Callable[[str], float] = ems) -> list[str]:
    """Breaks between words, and inside one that is longer than a line."""
    if "\n" not in text and width(text) <= room:
        return [text]
    lines = []
    for paragraph in text.split("\n"):
        line, used = "", 0.0
        for word in re.findall(r" *[^ ]+", paragraph):
            for piece in [word] if width(word.lstrip()) <= room else word:
                if line and used + width(piece) > room:
                    lines.append(line)
                    line, used, piece = "", 0.0, piece.lstrip()
                line, used = line + piece, used + width(piece)
        lines.append(line)
    return lines
