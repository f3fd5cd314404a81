"""Numbers as people write them."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from citewell.ingest.parsers.sheets.units import CURRENCY, UNIT

_PLAIN = re.compile(r"-?[1-9][0-9]{0,14}|0")
_WRITTEN = re.compile(
    rf"(?P<before>[-+(△▲ ]*)(?P<currency>{CURRENCY}|\\)?(?P<between>[-+( ]*)"
    r"(?P<digits>[0-9][0-9.,' ]*(?<![.,' ])|[.,][0-9]+)(?:e(?P<exponent>[-+][0-9]{1,3}|(?<=[.,0-9]{3}e)[0-9]{1,2}))?"
    rf"(?P<after>(?:[.,]-)?[-) ]*)(?P<unit>{UNIT})?(?P<end>[-) ]*)(?:\*+|\[\w{{1,2}}\])?",
    re.I,
)
_GROUPED = r"([0-9]*|[1-9][0-9]{0,2}(?:[G' ][0-9]{3})+|[1-9][0-9]?(?:G[0-9]{2})+G[0-9]{3})(?:D([0-9]+))?"
_WITH_POINT = re.compile(_GROUPED.replace("G", ",").replace("D", r"\."))
_WITH_COMMA = re.compile(_GROUPED.replace("G", r"\.").replace("D", ","))
_SIGNS = str.maketrans("−–’", "--'")
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|\+[0-9]{9,}")
_LONGEST = 60


class Number(NamedTuple):
    """What the text is worth if its decimal mark is a point, and if it is a comma. None where it cannot be."""

    with_point: str | None
    with_comma: str | None
    unit: str = ""


def is_code(text: str) -> bool:
    """Whether these digits would be harmed by being made a number."""
    return bool(_CODE.fullmatch(text))


def read_number(text: str) -> Number | None:
    if _PLAIN.fullmatch(text):
        return Number(text, text)
    if len(text) > _LONGEST:
        return None
    match = _WRITTEN.fullmatch(text if text.isascii() else _narrowed(text))
    if not match:
        return None
    signs = match["before"] + match["between"] + match["after"].replace(",-", "").replace(".-", "") + match["end"]
    # A filled triangle is a minus in Japanese accounts and a rise in Korean ones.
    if signs.count("(") != signs.count(")") or signs.count("-") > 1 or "▲" in signs:
        return None
    minus = "-" if "-" in signs or "(" in signs or "△" in signs else ""
    point, comma = (_worth(minus, form, match["digits"], match["exponent"]) for form in (_WITH_POINT, _WITH_COMMA))
    if point is None and comma is None:
        return None
    # A Korean Windows file stores the won sign as a backslash.
    currency = (match["currency"] or "").replace("\\", "₩")
    return Number(point, comma, f"{currency} {match['unit'] or ''}".strip())


def standard(number: Decimal) -> str:
    """No exponent, and no zeros after the last decimal."""
    text = f"{number:f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text) if number else "0"


def stored(number: float) -> Decimal:
    """The 15 digits that a spreadsheet keeps of a float, without the noise after them."""
    return Decimal(int(number)) if number.is_integer() and abs(number) < 2**53 else Decimal(f"{number:.15g}")


def _narrowed(text: str) -> str:
    """Full-width digits and signs as plain ones. A raised digit is a footnote's mark, and stays as it is."""
    return "".join(
        c if c in "⁰¹²³⁴⁵⁶⁷⁸⁹" or "①" <= c <= "⓿" else unicodedata.normalize("NFKC", c) for c in text
    ).translate(_SIGNS)


def _worth(minus: str, form: re.Pattern[str], digits: str, exponent: str | None) -> str | None:
    match = form.fullmatch(digits)
    if not match or (exponent and not match[1].isdigit()):
        return None
    whole = match[1] if match[1].isdigit() else re.sub(r"\D", "", match[1])
    return standard(Decimal(f"{minus}{whole or 0}.{match[2] or 0}e{exponent or 0}"))
