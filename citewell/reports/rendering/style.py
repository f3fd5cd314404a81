"""What all formats share: the colours, how names and numbers are written, and how wide text is."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

INK, MUTED, ACCENT, RULE, TINT = "1F2933", "5F6B7A", "1F4E79", "D5DBE1", "EEF2F6"


NUMBER = re.compile(r"(-?)([0-9]+)(?:\.([0-9]+))?")


def spelled_out(name: str) -> str:
    """A name from a query as words: `total_sales` is "total sales"."""
    return re.sub(r"(?<=[^\W_])_(?=[^\W_])", " ", name)


def with_unit_named(name: str, unit: str | None) -> str:
    """A column's heading, such as "Price (EUR)". A name that already has the unit does not get it twice."""
    is_stated = not unit or re.search(rf"(?<![A-Za-z]){re.escape(unit)}(?![A-Za-z])", name, re.IGNORECASE)
    return name if is_stated else f"{name} ({unit})"


def grouped(number: str, places: int = 0) -> str:
    """Works on the text, and so keeps every digit."""
    match = NUMBER.fullmatch(number)
    if not match:
        return number
    sign, whole, fraction = match.groups("")
    fraction = fraction.ljust(places, "0")
    return sign + re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", whole) + (f".{fraction}" if fraction else "")


# How wide text is, and where its lines break.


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
