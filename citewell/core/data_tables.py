"""A sheet as a typed table, for calculating with. Its text for reading and searching is in blocks."""

from dataclasses import dataclass
from typing import Literal

ColumnType = Literal["text", "integer", "decimal", "boolean", "date", "datetime", "time"]


@dataclass(frozen=True, slots=True, kw_only=True)
class DataColumn:
    name: str
    """Not empty, and unique in its table."""
    type: ColumnType
    unit: str | None = None
    """As the sheet states it: `USD`, `%`, `kg`, `KRW millions`. Values are not scaled by it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DataRow:
    number: int
    """The row's number in its sheet or file, from 1."""
    values: tuple[str | None, ...]
    """In each type's standard spelling, which loses no digit: `-1234.5`, `true`, `2026-03-01`. None if missing."""
    originals: tuple[str, ...]
    """As they were written."""
    total: bool = False
    """Whether the row sums others, and so must be left out of a sum."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DataTable:
    name: str
    """Unique in its file."""
    title: str = ""
    locator: str
    columns: tuple[DataColumn, ...]
    rows: tuple[DataRow, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class TableOutline:
    """A stored table without its rows."""

    name: str
    title: str
    locator: str
    columns: tuple[DataColumn, ...]
    row_count: int
