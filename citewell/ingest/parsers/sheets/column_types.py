"""Gives a column its type, and its cells their values. What cannot be known stays text, with a warning."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from citewell.core.data_tables import ColumnType
from citewell.ingest.parsers.sheets.cell_values import (
    ORDERS,
    Order,
    ParsedNumber,
    is_code,
    is_missing,
    is_money,
    read_date,
    read_number,
    read_time,
    shape,
)
from citewell.ingest.parsers.sheets.grid import SheetCell
from citewell.ingest.parsers.sheets.totals import names_total

Mark = Literal["with_point", "with_comma"]
_MARKS: tuple[Mark, ...] = ("with_point", "with_comma")

_ID_HEADING = re.compile(
    r"(?:\b|_)(?:id|code|zip|postcode|phone|tel|mobile|fax|sku|ean|upc|gtin|isbn|imei|barcode|account|card|no\.?|number)$"
    r"|(?-i:[a-z]I[dD])$|번호$|코드$|사번$|연락처$",
    re.I,
)
_VERSION_HEADING = re.compile(r"(?:\b|_)(?:version|clause)$|버전$", re.I)
_YEAR_AND_MONTH = re.compile(r"(?:19|20)\d\d\.(?:0[1-9]|1[0-2])")
_DATE_HEADING = re.compile(r"(?<!to[ _-])date|날짜|일자|[^요]일$|datum|fecha", re.I)
_DURATION_HEADING = re.compile(r"duration|length|elapsed|ratio|score|소요", re.I)
_POINT_CURRENCY = re.compile(r"(?<!R)\$|[£¥₩₹원]|USD|GBP|JPY|KRW")
_SHORTEST_LONG_ID = 9
_SERIAL_DAYS = range(25_000, 60_000)
_SAMPLE = 200


class ColumnWarning(NamedTuple):
    """`text` follows "Column X", and has a place for the example."""

    code: str
    text: str
    example: SheetCell


@dataclass(frozen=True)
class TypedColumn:
    type: ColumnType
    values: Mapping[SheetCell, str | None] | None = None
    """None if each cell's value is its text."""
    unit: str = ""
    doubt: ColumnWarning | None = None
    mark: Mark | None = None
    order: Order | None = None
    """`mark` and `order` are set where the column's own values leave no choice."""


@dataclass(frozen=True)
class TableConventions:
    """How the rest of the table is written."""

    mark: Mark | None = None
    order: Order | None = None
    korean: bool = False


def type_column(heading: str, cells: Iterable[SheetCell], habits: TableConventions) -> TypedColumn:
    counts = Counter(cells)
    present = {entry: n for entry, n in counts.items() if not is_missing(entry)}
    sample = list(present)[:: len(present) // _SAMPLE + 1]
    shapes = Counter(
        shape(entry) for entry in sample if not names_total(entry.text) for _ in range(min(present[entry], 9))
    )
    figure = next((found for found, n in shapes.most_common() if found != "word" and 2 * n >= shapes.total()), None)
    if figure == "number":
        return _numbers(heading, present, habits)
    if figure == "date":
        return _moments(heading, present, habits)
    if figure == "boolean":
        values = {entry: entry.text.lower() for entry in present if shape(entry) == "boolean"}
        return _with_strays(TypedColumn("boolean", values), present, "true and false")
    return TypedColumn("text")


def _numbers(heading: str, present: Mapping[SheetCell, int], habits: TableConventions) -> TypedColumn:
    if _are_ids(heading, present):
        return TypedColumn("text")
    if _DATE_HEADING.search(heading) and (days := _compact_days(present)):
        return TypedColumn("date", days)
    readings = {entry: number for entry in present if (number := _number(entry))}
    units = Counter(number.unit for entry, number in readings.items() for _ in range(present[entry]))
    if 0 < 2 * units["%"] <= units.total() and "%" not in heading:
        # A ratio among amounts would be added to them.
        readings = {entry: number for entry, number in readings.items() if number.unit != "%"}
        del units["%"]
    stated = list({unit.casefold().removesuffix("s"): unit for unit in units if unit}.values())
    if len(stated) > 1:
        example = next(entry for entry, number in readings.items() if number.unit == stated[1])
        text = f"mixes units ({stated[0]} and {stated[1]}), as in {{}}, and was kept as text. "
        return TypedColumn(
            "text", doubt=ColumnWarning("mixed_column", text + "Put the units in a column of their own.", example)
        )
    unit = stated[0] if stated else ""
    possible = [mark for mark in _MARKS if all(getattr(number, mark) for number in readings.values())]
    differing = next((entry for entry, number in readings.items() if number.with_point != number.with_comma), None)
    habit = habits.mark or ("with_point" if _POINT_CURRENCY.search(f"{unit} {heading}") else None)
    if differing and (not possible or (len(possible) > 1 and not habit)):
        text = (
            "was kept as text: in {}, the point or comma may mark decimals or thousands. "
            "Write all its numbers with the same decimal mark and no thousands separators, or save it as XLSX numbers."
        )
        return TypedColumn("text", doubt=ColumnWarning("ambiguous_column", text, differing))
    mark = habit if habit in possible and habit else possible[0]
    values = {entry: getattr(number, mark) for entry, number in readings.items()}
    kind: ColumnType = "decimal" if any("." in value for value in values.values()) else "integer"
    typed = TypedColumn(kind, values, unit, _serial_doubt(heading, values, unit), mark if len(possible) == 1 else None)
    return _with_strays(typed, present, "numbers")


def _number(entry: SheetCell) -> ParsedNumber | None:
    if entry.kind == "number":
        return ParsedNumber(entry.value, entry.value, entry.unit)
    return read_number(entry.text) if entry.kind == "written" else None


def _are_ids(heading: str, present: Collection[SheetCell]) -> bool:
    if any(entry.kind == "code" or is_code(entry.text) for entry in present):
        return True
    # As numbers, 2026.10 would turn into January, and version 1.10 into 1.1.
    if all(_YEAR_AND_MONTH.fullmatch(entry.text) or names_total(entry.text) for entry in present):
        return True
    if _VERSION_HEADING.search(heading) and any("." in entry.text for entry in present):
        return True
    return (
        bool(_ID_HEADING.search(heading))
        and any(
            len(entry.text) >= _SHORTEST_LONG_ID or (shape(entry) == "word" and not names_total(entry.text))
            for entry in present
        )
        and not (_DATE_HEADING.search(heading) or any(is_money(entry.unit) for entry in present))
    )


def _compact_days(present: Iterable[SheetCell]) -> dict[SheetCell, str]:
    """The days of a column written like 20260301. Empty if it holds anything else."""
    days = {}
    for entry in present:
        text = entry.text
        if re.fullmatch(r"(?:19|20)\d{6}", text) and (day := read_date(f"{text[:4]}-{text[4:6]}-{text[6:]}")):
            days[entry] = day["ymd"]
        elif not names_total(text):
            return {}
    return days


def _serial_doubt(heading: str, values: Mapping[SheetCell, str], unit: str) -> ColumnWarning | None:
    if unit or not values or not _DATE_HEADING.search(heading):
        return None
    if not all(int(value.partition(".")[0]) in _SERIAL_DAYS for value in values.values()):
        return None
    text = "was kept as numbers, but {} may be a spreadsheet's serial number for a date. If so, format it as dates."
    return ColumnWarning("ambiguous_column", text, next(iter(values)))


def _moments(heading: str, present: Mapping[SheetCell, int], habits: TableConventions) -> TypedColumn:
    readings = {entry: days for entry in present if (days := _days(entry, habits.korean))}
    if not readings:
        times = {e: time for e in present if (time := e.value if e.kind == "time" else read_time(e.text))}
        if _DURATION_HEADING.search(heading) or any(":" in entry.text for entry in present if entry not in times):
            return TypedColumn("text")
        return _with_strays(TypedColumn("time", times), present, "times")
    possible = [order for order in ORDERS if all(order in days for days in readings.values())]
    differing = next((e for e, days in readings.items() if len({days.get(o) for o in possible or ORDERS}) > 1), None)
    if differing and habits.order not in possible:
        text = "was kept as text: in {}, the order of day and month is not clear. Write its dates like 2026-03-01."
        return TypedColumn("text", doubt=ColumnWarning("ambiguous_column", text, differing))
    order = habits.order if habits.order in possible and habits.order else possible[0]
    values = {entry: days[order] for entry, days in readings.items()}
    if timed := any("T" in value and not value.endswith("T00:00:00") for value in values.values()):
        values = {entry: value if "T" in value else f"{value}T00:00:00" for entry, value in values.items()}
    else:
        values = {entry: value[:10] for entry, value in values.items()}
    typed = TypedColumn("datetime" if timed else "date", values, order=order if len(possible) == 1 else None)
    return _with_strays(typed, present, "dates")


def _days(entry: SheetCell, korean: bool) -> dict[Order, str]:
    if entry.kind in ("date", "datetime"):
        return dict.fromkeys(ORDERS, entry.value)
    return read_date(entry.text, korean=korean) if entry.kind == "written" else {}


def _with_strays(typed: TypedColumn, present: Mapping[SheetCell, int], kind: str) -> TypedColumn:
    """A few cells of another kind have no value. With more of them, or more to lose, the column stays text."""
    values = typed.values or {}
    strays: Sequence[SheetCell] = [entry for entry in present if entry not in values and not names_total(entry.text)]
    if not strays:
        return typed
    count, filled = sum(present[entry] for entry in strays), sum(present.values())
    informative = sum(present[e] for e in strays if re.search(r"\d", e.text) and "%" not in e.text)
    if 3 * count > filled or 50 * informative > filled:
        text = f"mixes {kind} with text such as {{}}, and was kept as text. To calculate with it, leave only {kind}."
        return TypedColumn("text", doubt=ColumnWarning("mixed_column", text, strays[0]))
    text = (
        f"holds {kind}, but {count:,} of its cells, such as {{}}, do not and count as missing. Correct or clear them."
    )
    return TypedColumn(
        typed.type, values, typed.unit, ColumnWarning("mixed_column", text, strays[0]), typed.mark, typed.order
    )
