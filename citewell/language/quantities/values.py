"""The types for a number, a date and a column's unit, as they are found in a text."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

ONE = Decimal(1)

UNSCALED = ("%", "pp", "bp", "day", "month", "year", "times")
_SIZES = {
    "week": ("minute", 10_080),
    "day": ("minute", 1_440),
    "hour": ("minute", 60),
    "year": ("month", 12),
    "km": ("mm", 1_000_000),
    "m": ("mm", 1_000),
    "cm": ("mm", 10),
    "kg": ("g", 1_000),
    "litre": ("ml", 1_000),
    "pp": ("bp", 100),
    "USD": ("cent", 100),
}


@dataclass(frozen=True, kw_only=True)
class Quantity:
    start: int
    end: int
    value: Decimal
    """With its scale applied. A time of day is the minutes since midnight."""
    precision: Decimal = ONE
    """What its last written digit is worth: 100 million in "$1.6 billion"."""
    unit: str = ""
    """A currency's code, `%`, `pp`, `day`, `working day`, `km`, `person` and so on, or nothing."""
    scale: Decimal = ONE
    """The scale that it was written with."""
    kind: Literal["amount", "ordinal", "time"] = "amount"

    def converted(self, unit: str) -> "Quantity | None":
        """The same amount in another unit, where that is exact: 14 days for two weeks, but no days for a month."""
        (base, size), (other_base, other_size) = (_SIZES.get(name, (name, 1)) for name in (self.unit, unit))
        if base != other_base:
            return None
        ratio = Decimal(size) / Decimal(other_size)
        return replace(self, unit=unit, value=self.value * size / other_size, precision=self.precision * ratio)


@dataclass(frozen=True, kw_only=True)
class Date:
    """As much of a day as was written."""

    start: int
    end: int
    year: int | None = None
    month: int | None = None
    day: int | None = None
    quarter: int | None = None
    either_order: bool = False
    """Whether the day and the month could be the other way round, as in 01/02/2026."""

    def covers(self, other: "Date") -> bool:
        """Whether this says all that the other does: 1 March 2026 covers March 2026."""
        quarter = self.quarter or (self.month and (self.month + 2) // 3)
        orders = [(self.month, self.day), (self.day, self.month)][: 1 + (self.either_order or other.either_order)]
        return (
            other.year in (None, self.year)
            and other.quarter in (None, quarter)
            and any(other.month in (None, month) and other.day in (None, day) for month, day in orders)
        )


@dataclass(frozen=True)
class Measure:
    """What a caption or a column's heading says of the cells under it."""

    scale: Decimal = ONE
    unit: str = ""

    def of(self, cell: Quantity) -> Quantity:
        """The cell in this measure. Its own scale and unit win, and a percentage is never in millions."""
        scale = self.scale if cell.scale == 1 and cell.kind == "amount" and cell.unit not in UNSCALED else ONE
        return replace(
            cell,
            value=cell.value * scale,
            precision=cell.precision * scale,
            scale=cell.scale * scale,
            unit=cell.unit or self.unit,
        )
