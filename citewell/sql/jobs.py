"""What the server and a query's process send each other."""

from collections.abc import Mapping
from dataclasses import dataclass

from citewell.core.data_tables import DataColumn
from citewell.sql.info import ColumnInfo
from citewell.sql.names import Name

Parameters = Mapping[str, str | int | float]


@dataclass(frozen=True, kw_only=True)
class ParsedSelect:
    """A statement that is one SELECT, and what it names."""

    sql: str
    """With its parameters spelled as the engine spells them."""
    tables: list[Name]
    columns: frozenset[str] | None
    """Every other name in it, folded. None if it may read columns without naming them."""
    parameters: frozenset[str]
    multiplies: bool
    """Whether it may give more rows than a table of its has."""


@dataclass(frozen=True, kw_only=True, repr=False)
class RemoteLocation:
    """Where a registered database keeps a table."""

    database: str
    url: str
    schema: str | None
    table: str


@dataclass(frozen=True, kw_only=True)
class QueryTable:
    """A table that a query was admitted to."""

    identity: str
    """Is never used for other rows, unless the table is remote."""
    label: str
    names: tuple[Name, ...] = ()
    """As the query spells it."""
    columns: tuple[DataColumn, ...]
    batches: tuple[str, ...] | None = None
    """JSON arrays of DataRows. None if they are remote, or if the process may have them already."""
    remote: RemoteLocation | None = None


@dataclass(frozen=True, kw_only=True)
class QueryJob:
    sql: str
    tables: tuple[QueryTable, ...]
    parameters: Parameters
    max_rows: int
    seconds: float
    memory_mb: int


@dataclass(frozen=True, kw_only=True)
class ForeignKey:
    column: str
    schema: str | None
    table: str
    target: str


@dataclass(frozen=True, kw_only=True)
class RemoteOutline:
    """A database's table, as the catalog stores it."""

    schema: str | None
    table: str
    comment: str
    rows: int | None
    columns: list[ColumnInfo]
    references: list[ForeignKey]
