"""Units, numbers, dates and times as people type them into cells, and which of these a cell looks like.

Babel is not used for numbers. It needs a locale, which a cell does not have, and it reads none of the signs,
brackets, currencies and units that are most of the work here.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from citewell.core.struck_text import in_force
from citewell.ingest.parsers.sheets.grid import SheetCell, SheetRow

_CODES = (
    "USD|EUR|GBP|JPY|KRW|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|TWD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED|SAR|THB|VND"
    "|IDR|MYR|RUB|ILS"
)
CURRENCY = rf"(?:US|CA|AU|NZ|HK|NT|[ACRS])?\$|[€£¥₩₹₽₺₫฿₪]|{_CODES}"
_MONEY = (
    rf"{CURRENCY}|(?:U\.?S\.? )?dollars|euros?|pounds|won|yen|(?:천|만|백만|천만|억|십억|조)? ?(?:원|달러)|円|元|kr|zł"
)
_SCALE = r"thousands?|millions?|billions?|['’]?000s?|mn|mm|bn|[kmb]"
_MEASURE = (
    r"%p?|‰|percent|pct|bps|[mk]?g|t|tons?|tonnes?|lbs?|oz|[mck]?m(?:\^?[23]|[²³])?"
    r"|mi|miles|ft|sq ?(?:ft|mi|km|m)|ha|m?l"
    r"|[kmg]?wh?|[kmgt]b|°[cf]|km/h|mph|ms|secs?|seconds|mins?|minutes|h|hrs?|hours?|days?|weeks?|months?|years?"
    r"|pcs|ea|units|천?(?:개|명|건|대|톤|주)|회|시간|개월|일|점|평"
)
UNIT = rf"(?:{_MONEY})(?: ?(?:{_SCALE}))?(?: ?/ ?\w+)?|(?:{_SCALE})(?: (?:of )?(?:{_MONEY}|{_MEASURE}))?|{_MEASURE}"

_ALONE = re.compile(rf"[(\[]?(?:in )?({UNIT})[)\]]?", re.I)
# "(b)" marks a footnote, or names a column for a formula such as "(A-B)".
_BRACKETED = re.compile(rf"[(\[](?!b[)\]])(?:[^()\[\]]{{0,40}}[ ,])??(?:in )?({UNIT})(?:, [^()\[\]]*)?[)\]]", re.I)
_ENDING = re.compile(
    rf"(?:(?:, | in )({UNIT})|[ _]((?:{CURRENCY})(?: ?(?:{_SCALE}))?|kg|km|cm|kwh|pct|percent)|(%))$|^(%) ", re.I
)
_DECLARED = re.compile(r"(?:단위|\bunits?|\bcurrency) ?: ?([^()\[\]]{1,40})", re.I)
_PHRASE = re.compile(
    rf"\bin ((?:{_MONEY})(?: ?(?:{_SCALE}))?|(?:thousands|millions|billions)(?: of (?:{_MONEY}|{_MEASURE}))?)(?!\w)",
    re.I,
)
_MONEY_IN = re.compile(rf"({_MONEY}) in (thousands|millions|billions)", re.I)
_SCALE_FIRST = re.compile(rf"({_SCALE}) (?:of )?(.+)", re.I)
_SCALE_ALONE = re.compile(_SCALE, re.I)
_IS_MONEY = re.compile(_MONEY, re.I)
_CURRENCY_CODE = re.compile(rf"\b(?:{_CODES})\b", re.I)
_LONGEST_TITLE = 300


def bare_unit(text: str) -> str:
    """The unit that is all of the text, as in a row of units under the headings."""
    match = _ALONE.fullmatch(text)
    return _spelled(match[1]) if match else ""


def heading_unit(heading: str) -> str:
    if stated := title_unit(heading):
        return stated
    match = _ENDING.search(heading[-_LONGEST_TITLE:])
    return _spelled(next(filter(None, match.groups()))) if match else ""


def title_unit(title: str) -> str:
    title = title[:_LONGEST_TITLE]
    if declared := _DECLARED.search(title):
        # Of "단위: 백만원, %", the first is for the columns that state none.
        return _spelled(re.split(r", ?(?!\d)", declared[1])[0].strip())
    if match := _MONEY_IN.search(title):
        return _spelled(f"{match[1]} {match[2]}")
    match = _PHRASE.search(title) or _BRACKETED.search(title)
    return _spelled(match[1]) if match else ""


def column_unit(beside: str, heading: str, title: str) -> str:
    """A column's unit, from the sign beside its numbers, its heading and its table's title."""
    own = beside if beside == "%" else heading or beside
    if is_money(beside) and _SCALE_ALONE.fullmatch(heading):
        return f"{beside} {heading}"
    if is_money(own) and _SCALE_ALONE.fullmatch(title):
        return f"{own} {title}"
    if is_money(own) and not heading and _IS_MONEY.search(title):
        return title
    return own or title


def is_money(unit: str) -> bool:
    return bool(_IS_MONEY.fullmatch(unit))


def _spelled(unit: str) -> str:
    if match := _SCALE_FIRST.fullmatch(unit):
        unit = f"{match[2]} {match[1].lower()}"
    return _CURRENCY_CODE.sub(lambda code: code[0].upper(), unit)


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
_DIGIT_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|\+[0-9]{9,}")
_LONGEST_NUMBER = 60


class ParsedNumber(NamedTuple):
    """What the text is worth if its decimal mark is a point, and if it is a comma. None where it cannot be."""

    with_point: str | None
    with_comma: str | None
    unit: str = ""


def is_code(text: str) -> bool:
    """Whether these digits would be harmed by being made a number."""
    return bool(_DIGIT_CODE.fullmatch(text))


def read_number(text: str) -> ParsedNumber | None:
    if _PLAIN.fullmatch(text):
        return ParsedNumber(text, text)
    if len(text) > _LONGEST_NUMBER:
        return None
    text = in_force(text)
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
    return ParsedNumber(point, comma, f"{currency} {match['unit'] or ''}".strip())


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


Order = Literal["ymd", "dmy", "mdy"]
ORDERS: tuple[Order, ...] = ("ymd", "dmy", "mdy")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_MONTH_NUMBERS = {name.lower()[:length]: n for n, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
_CLOCK = (
    r"(?P<korean>오전|오후)? ?(?P<hour>\d\d?)(?::|시 ?)(?P<minute>\d\d?(?=분)|\d\d)분?"
    r"(?:[: ](?P<second>\d\d)초?(?P<fraction>\.\d{1,9})?)? ?(?P<half>[ap]\.?m\.?)?"
)
_TIME = re.compile(_CLOCK, re.I)
_WITH_TIME = re.compile(rf"(?P<day>.{{6,}}?)(?:T|,? (?:at )?){_CLOCK} ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?", re.I)
_WEEKDAY = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? | ?\((?:[월화수목금토일]|[a-z]{3})\)$| .요일$", re.I
)
_YEAR_FIRST = re.compile(r"(\d{4}|\d\d(?=[년年])) ?[-/.년年] ?(\d\d?) ?[-/.월月] ?(\d\d?) ?[.일日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_NAMED = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_DAY}[-/ ]?(?:of )?{_MONTH},?[-/ ]?(?P<year>\d{{4}}|\d\d)",
        rf"{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ])(?P<year>\d{{4}}|\d\d)",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}",
    )
]
_LONGEST_DATE = 60
_FIRST_SHORT_YEAR = 1950


def read_date(text: str, *, korean: bool = False) -> dict[Order, str]:
    """The day or moment that the text means under each order of its parts. Empty if it is no date."""
    text = in_force(text)
    if not 6 <= len(text) <= _LONGEST_DATE:
        return {}
    clock = ""
    if (":" in text or "시" in text) and (match := _WITH_TIME.fullmatch(text)):
        if not (clock := _clock(match)):
            return {}
        text, clock = match["day"], f"T{clock}{_zone(match['zone'])}"
    days = _days(_WEEKDAY.sub("", text), korean)
    return {order: day + clock for order, day in days.items() if day}


def read_time(text: str) -> str | None:
    match = _TIME.fullmatch(text)
    return _clock(match) or None if match else None


def _days(text: str, korean: bool) -> dict[Order, str]:
    if match := _YEAR_FIRST.fullmatch(text):
        return dict.fromkeys(ORDERS, _day(match[1], match[2], match[3]))
    if match := _YEAR_LAST.fullmatch(text):
        first, mark, second, last = match.groups()
        days: dict[Order, str] = {"dmy": _day(last, second, first), "mdy": _day(last, first, second)}
        if len(last) == 2 and len(first) == 2 and (korean or mark == "-") and (day := _day(first, second, last)):
            return {"ymd": day} if korean and mark == "." else {"ymd": day, **days}
        if mark == ".":
            # Nobody puts the month first between points, and 1.2.10 is a version.
            return dict.fromkeys(ORDERS, days["dmy"]) if len(last) == 4 or len(text) >= 8 else {}
        return days
    for form in _NAMED:
        if (match := form.fullmatch(text)) and (month := _MONTH_NUMBERS.get(match["month"].lower())):
            return dict.fromkeys(ORDERS, _day(match["year"], month, match["day"]))
    return {}


def _day(year: str, month: str | int, day: str) -> str:
    number = int(year) if len(year) == 4 else _FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100
    try:
        return date(number, int(month), int(day)).isoformat() if number >= 1000 else ""
    except ValueError:
        return ""


def _clock(match: re.Match[str]) -> str:
    hour = int(match["hour"])
    if (half := (match["half"] or match["korean"] or "").lower()) and hour <= 12:
        hour = hour % 12 + (12 if half.startswith(("p", "오후")) else 0)
    try:
        clock = time(hour, int(match["minute"]), int(match["second"] or 0))
    except ValueError:
        return ""
    return clock.isoformat() + (match["fraction"] or "").rstrip("0").rstrip(".")


def _zone(zone: str | None) -> str:
    if not zone:
        return ""
    return "+00:00" if zone.isalpha() else f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"


Shape = Literal["word", "missing", "number", "date", "boolean"]
FIGURES = ("number", "date", "boolean")

ERROR = re.compile(r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)|Err:\d{3}")
_MISSING = re.compile(r"[$€£₩]? ?[-–—−]{1,3}|\.{1,3}|…|\?|n/?a|n\.a\.?|nan|null|none|nil|\\N|없음|해당 ?없음", re.I)
_YEAR = re.compile(r"(?:19|20)\d\d")
_NOTE = re.compile(r"[*※†‡]|\(?[a-z\d]\) |\[\w\]|(?:notes?|sources?|주|출처|자료|비고|참고) ?\d?[:)]", re.I)


def is_missing(entry: SheetCell) -> bool:
    """Whether the cell stands for no value, as a dash, `n/a` or a struck-out amount does among numbers."""
    return entry.kind == "error" or (entry.kind == "written" and bool(_MISSING.fullmatch(in_force(entry.text) or "-")))


@lru_cache(maxsize=4096)
def shape(entry: SheetCell) -> Shape:
    if entry.kind in ("date", "datetime", "time"):
        return "date"
    if entry.kind == "boolean" or entry.text.lower() in ("true", "false"):
        return "boolean"
    if is_missing(entry):
        return "missing"
    if entry.kind != "written" or read_number(entry.text):
        return "number"
    return "date" if read_date(entry.text) or read_time(entry.text) else "word"


def column_shapes(rows: Iterable[SheetRow]) -> dict[int, Shape]:
    """Each column's commonest shape. A figure wins a tie with words."""
    seen: defaultdict[int, Counter[Shape]] = defaultdict(Counter)
    for row in rows:
        for col, entry in row.cells.items():
            if (found := shape(entry)) != "missing":
                seen[col][found] += 1
    return {col: max(counts, key=lambda found: (counts[found], found != "word")) for col, counts in seen.items()}


def is_year(entry: SheetCell) -> bool:
    return bool(_YEAR.fullmatch(entry.text))


def has_figures(row: SheetRow) -> bool:
    return any(shape(entry) in FIGURES for entry in row.cells.values())


def is_bold(row: SheetRow) -> bool:
    return all(entry.bold for entry in row.cells.values())


def is_note(text: str) -> bool:
    return bool(_NOTE.match(text))


def is_sentence(text: str) -> bool:
    words = len(text.split())
    return words > 10 or (words > 3 and text.endswith((".", "!", "?")))


def wording(row: SheetRow) -> dict[int, str]:
    return {col: entry.text.casefold() for col, entry in row.cells.items()}
