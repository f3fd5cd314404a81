"""A cell's stored value, beside the text that the file shows for it."""

import math
import re

from citewell.ingest.parsers.sheets.dates import read_time
from citewell.ingest.parsers.sheets.grid import Entry
from citewell.ingest.parsers.sheets.numbers import read_number, standard, stored
from citewell.ingest.parsers.sheets.parts import Element
from citewell.ingest.parsers.sheets.serial_dates import duration
from citewell.ingest.parsers.sheets.shapes import ERROR

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_SPAN = re.compile(r"PT(\d+)H(\d+)M(\d+)(?:\.\d+)?S")
_PADDED = re.compile(r"0\d[\d -]*|\d+(?:-\d+)+")
_WHOLE_DATE = re.compile(r"\d+\D+\d+\D+\d+|\d+\W+[^\W\d]+\W+\d+|[^\W\d]+\W+\d+\W+\d+")


def has_value(cell: Element) -> bool:
    return cell.get(f"{_OFFICE}value-type") is not None


def is_figure(cell: Element) -> bool:
    return cell.get(f"{_OFFICE}value-type", "string") != "string"


def entry_of(cell: Element, text: str, bold: bool, *, elapsed: bool) -> Entry:
    """`text` is empty if the program that wrote the file saved values alone."""
    kind = cell.get(f"{_OFFICE}value-type")
    if text[:1] in "#E" and ERROR.fullmatch(text):
        return Entry(text, "error")
    if kind in ("float", "percentage", "currency") and (value := cell.get(f"{_OFFICE}value")):
        return _number(float(value), kind, text, cell.get(f"{_OFFICE}currency", ""), bold)
    if kind == "boolean":
        return Entry("TRUE" if cell.get(f"{_OFFICE}boolean-value") == "true" else "FALSE", "boolean")
    if kind == "date" and (moment := cell.get(f"{_OFFICE}date-value", "")[:19]):
        if "T" in moment and (":" in text or not text):
            return Entry(moment.replace("T", " ")[: 16 if text.count(":") == 1 else 19], "datetime", moment, "", bold)
        return Entry(_day_text(text, moment[:10]), "date", moment[:10], "", bold)
    if kind == "time" and (span := _SPAN.fullmatch(cell.get(f"{_OFFICE}time-value", ""))):
        hours, minutes, seconds = map(int, span.groups())
        if not elapsed and (clock := read_time(f"{hours}:{minutes:02}:{seconds:02}")):
            return Entry(clock[:5] if text.count(":") == 1 else clock, "time", clock, "", bold)
        return duration(hours * 3600 + minutes * 60 + seconds, with_seconds=text.count(":") != 1)
    return Entry(text or cell.get(f"{_OFFICE}string-value", ""), "written", "", "", bold)


def _day_text(text: str, day: str) -> str:
    """As for Excel's formats: a whole date is shown year first, and Jan-26 has its century."""
    if not text or _WHOLE_DATE.search(text):
        return day
    return text if day[2:4] in (day[5:7], day[8:]) else re.sub(rf"\b{day[2:4]}\b", day[:4], text)


def _number(number: float, kind: str, text: str, currency: str, bold: bool) -> Entry:
    if not math.isfinite(number):
        return Entry("#NUM!", "error")
    if kind == "percentage":
        value = standard(stored(number).scaleb(2))
        return Entry(text or f"{value}%", "number", value, "%", bold)
    value = standard(stored(number))
    if not text or text == value:
        return Entry(value, "number", value, currency, bold)
    if _PADDED.fullmatch(text):
        return Entry(text, "code", text, "", bold)
    written = read_number(text)
    unit = written.unit if written else ""
    if written and not unit and "E" not in text:
        # A format that shows 1,234,567 as 1,235 goes with a title that says "in thousands".
        seen = [float(reading) for reading in (written.with_point, written.with_comma) if reading]
        scales = (n for n in (0, 3, 6, 9) if any(abs(number / 10**n - reading) <= 0.5 for reading in seen if reading))
        value = standard(stored(number).scaleb(-next(scales, 0)))
    # In 1.2M the scale is only shown; the value is whole.
    return Entry(text, "number", value, re.sub(r"(?:^| )[KMB]$", "", unit) or currency * bool(written), bold)
