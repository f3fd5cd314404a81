"""Dates and times as people write them."""

import re
from datetime import date, time
from typing import Literal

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
_LONGEST = 60
_FIRST_SHORT_YEAR = 1950


def read_date(text: str, *, korean: bool = False) -> dict[Order, str]:
    """The day or moment that the text means under each order of its parts. Empty if it is no date."""
    if not 6 <= len(text) <= _LONGEST:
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
