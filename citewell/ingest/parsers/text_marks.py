"""Formatting that changes what a text says, written out: `~~14~~ 30 days`, `10^5`, `$250^1`.

Symbol fonts are here too. They draw signs in the places of other characters, so a stored "5 mg" is shown as "5 μg".
"""

import re
from collections.abc import Sequence
from itertools import groupby
from string import ascii_letters
from typing import NamedTuple

CHECKED, UNCHECKED = "☒", "☐"

# An ordinal's ending and a trademark sign say the same on the line as above it.
_SUPERSCRIPT = re.compile(r"(?!(?:st|nd|rd|th|TM|SM|er|re|e|ère|ème|[ºª])$)[-+−–(]?\w")


class StyledRun(NamedTuple):
    text: str
    struck: bool = False
    raised: bool = False


def marked_text(runs: Sequence[StyledRun]) -> str:
    """The runs as one text, with struck-out words between `~~` marks and superscripts after a `^`."""
    if not any(run.struck or run.raised for run in runs):
        return "".join(run.text for run in runs)
    text = ""
    for struck, stretch in groupby(runs, lambda run: run.struck):
        start, after_superscript = len(text), False
        for raised, parts in groupby(stretch, lambda run: run.raised):
            words = "".join(run.text for run in parts)
            text += " " * (after_superscript and words[:1].isalnum())
            after_superscript = raised and _is_superscript(words) and not words[-1].isspace()
            text += f"^{words.lstrip()}" if raised and _is_superscript(words) and text.strip() else words
        if struck and (core := text[start:].strip()):
            text = text[:start] + text[start:].replace(core, f"~~{core}~~")
    return text


def _is_superscript(raised: str) -> bool:
    """Whether raised text is a power or a footnote's mark, which must not run into the word or number before it."""
    return bool(_SUPERSCRIPT.match(raised.strip()))


# Of the dingbats, only those are listed that change what a sentence or a table says.
_SIGNS = {
    "symbol": (
        ascii_letters + "£³±´¸¹»¬®¥·-ÖÒÓÔ",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤≥±×÷≠≈←→∞•−√®©™",
    ),
    "wingdings": ("üûþýx¨opqrn¡¤¥àèßçáéâêlJL", "✓✗☑☒☒☐☐☐☐☐■○◉◉→→←←↑↑↓↓●☺☹"),
    "wingdings 2": ("POR£TQS*", "✓✗☑☐☒☒☒☐"),
    "webdings": ("arc", "✓✗☐"),
    "marlett": ("abr", "✓✓✗"),
}
_PRIVATE = 0xF000
"""Programs store such a sign either under its character or this far above it."""
_OFFSET = {_PRIVATE + code: " " for code in range(0x100)}
_TABLES = {
    font: _OFFSET
    | {_PRIVATE + code: chr(code) for code in b"0123456789+=<>%.,/()\xb0" if font == "symbol"}
    | {shift + ord(stored): sign for stored, sign in zip(*pairs, strict=True) for shift in (0, _PRIVATE)}
    for font, pairs in _SIGNS.items()
}


def as_drawn(text: str, font: str) -> str:
    """`text` as `font` shows it. A sign that is not known becomes a space."""
    table = _TABLES.get(font.lower())
    return text.translate(table) if table else text


def bullet_of(character: str, font: str) -> str:
    """A dash, except on a checklist, where the bullet says whether the item is done. An empty box may be ornament."""
    sign = as_drawn(character, font)
    return sign if sign in ("☒", "☑", "✗") or character == "☐" else "-"


def signs_as_drawn(text: str, font: str) -> str:
    """The same for a font that applies to the signs alone, and not to the letters between them."""
    table = _TABLES.get(font.lower(), _OFFSET)
    return "".join(table[ord(char)] if ord(char) in _OFFSET else char for char in text)


def is_symbol_font(font: str) -> bool:
    return font.lower() in _TABLES
