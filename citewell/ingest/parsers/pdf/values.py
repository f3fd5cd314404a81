"""What a cell's text is: an amount, a period, or a sign that belongs to its neighbour."""

import re
from functools import lru_cache

from citewell.ingest.parsers.pdf.text import Row, joined, run_of

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₩₹])"
_AMOUNT = re.compile(
    rf"[-−–+±<>~*(\[ ]*{_CURRENCY}?[-−–( ]*[.,]?\d[\d.,' ]*[)\]%‰*†€£ ]*(?:[kKmMbBx]|bn|pts?|bps|원)?(?: ?\(\w\))?"
)
_NIL = re.compile(rf"{_CURRENCY}? ?(?:[-–—−]+|n/?a|n\.a\.|nm) ?%?", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?\(\w\)| \d|\*+)*")
_OPENING = re.compile(rf"\(?{_CURRENCY}\(?")
_CLOSING = re.compile(r"[)%]+")
_LEADER = re.compile(r"(?: ?[.…·]){4,} ?")


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


@lru_cache(maxsize=4096)
def is_number(text: str) -> bool:
    return len(text) < 40 and bool(_AMOUNT.fullmatch(text) or _NIL.fullmatch(text))


def is_amount(text: str) -> bool:
    """A number, or a dash in its place, that is not a year."""
    return is_number(text) and not is_year(text)


@lru_cache(maxsize=4096)
def tidied(text: str) -> str:
    """Without the dots that lead the eye to a number, or the gap between a number and its sign."""
    text = _LEADER.sub(" ", text).strip()
    return re.sub(r"(?<=[$€£¥₩₹(]) | (?=[)%])", "", text) if " " in text and is_number(text) else text


def with_signs(row: Row) -> Row:
    """Give each lone currency sign to its number, and each lone `%` or `)` to the number before it."""
    if _OPENING.fullmatch(row[-1].spans[-1].text):
        return _attached(row, signs_follow=True)
    pieces: Row = []
    for run in row:
        start = 0
        for at in range(1, len(run.spans)):
            if _OPENING.match(run.spans[at].text) and is_number(run_of(run.spans[start:at]).text):
                pieces.append(run_of(run.spans[start:at]))
                start = at
        pieces.append(run_of(run.spans[start:]) if start else run)
    return _attached(pieces, signs_follow=False)


def _attached(row: Row, *, signs_follow: bool) -> Row:
    signed: Row = []
    for run in row:
        before = signed[-1].text if signed else ""
        closes = _CLOSING.fullmatch(run.text) or (signs_follow and _OPENING.fullmatch(run.text))
        if (closes and is_amount(before)) or (_OPENING.fullmatch(before) and is_number(run.text)):
            signed[-1] = joined([signed[-1], run])
        else:
            signed.append(run)
    return signed
