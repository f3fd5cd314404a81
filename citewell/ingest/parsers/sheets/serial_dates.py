"""Dates and times that a workbook stores as a count of days."""

from datetime import datetime, time, timedelta

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from citewell.ingest.parsers.sheets.dates import MONTHS
from citewell.ingest.parsers.sheets.grid import Entry

_DAY_SECONDS = 86_400
_LAST_DAY = 2_957_003
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def dated(days: float, parts: tuple[str, ...], from_1904: bool) -> Entry | None:
    """None if the number is no date. `parts` are a format's tokens, where a literal one opens with a quote.

    A whole date is shown year first, because the order that Excel shows depends on the reader's computer.
    """
    if not 0 <= days < _LAST_DAY:
        return None
    letters = {part[0] for part in parts}
    seconds = round(days * _DAY_SECONDS)
    if "[" in letters:
        return duration(seconds, with_seconds=any("s" in part for part in parts if part[0] != '"'))
    moment = from_excel(seconds / _DAY_SECONDS, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)
    timed = bool(letters & {"h", "s"})
    if not isinstance(moment, datetime) or (timed and not letters & {"y", "d"}):
        clock = (datetime.min + timedelta(seconds=seconds % _DAY_SECONDS)).time()
        return Entry(_clock(clock, "s" in letters), "time", clock.isoformat())
    day = moment.date().isoformat()
    if timed:
        return Entry(f"{day} {_clock(moment.time(), 's' in letters)}", "datetime", moment.isoformat())
    text = day if letters >= {"y", "m", "d"} else "".join(_part(moment, part) for part in parts).strip()
    return Entry(text, "date", day)


def duration(seconds: int, *, with_seconds: bool) -> Entry:
    text = f"{seconds // 3600}:{seconds // 60 % 60:02}" + (f":{seconds % 60:02}" if with_seconds else "")
    return Entry(text, "code", text)


def _clock(clock: time, with_seconds: bool) -> str:
    return clock.isoformat("seconds" if with_seconds else "minutes")


def _part(moment: datetime, part: str) -> str:
    if part[0] == '"':
        return part[1:]
    if part[0] == "y":
        return str(moment.year)
    number, name = (
        (moment.month, MONTHS[moment.month - 1]) if part[0] == "m" else (moment.day, _WEEKDAYS[moment.weekday()])
    )
    return f"{number:0{len(part)}}" if len(part) < 3 else name[:3] if len(part) == 3 else name
