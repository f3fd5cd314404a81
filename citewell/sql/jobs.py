"""What a query's process is asked to do. Each job imports its libraries there, and the server never loads them."""

from collections.abc import Mapping
from dataclasses import dataclass

from citewell.core.data_tables import DataColumn
from citewell.core.results import QueryResult
from citewell.sql.info import ColumnInfo
from citewell.sql.names import Name

Parameters = Mapping[str, str | int | float]


@dataclass(frozen=True, kw_only=True)
class Reading:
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
class Remote:
    """Where a registered database keeps a table."""

    database: str
    url: str
    schema: str | None
    table: str


@dataclass(frozen=True, kw_only=True)
class Held:
    """A table that a query was admitted to."""

    identity: str
    """Is never used for other rows, unless the table is remote."""
    label: str
    names: tuple[Name, ...] = ()
    """As the query spells it."""
    columns: tuple[DataColumn, ...]
    batches: tuple[str, ...] | None = None
    """JSON arrays of DataRows. None if they are remote, or if the process may have them already."""
    remote: Remote | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    sql: str
    tables: tuple[Held, ...]
    parameters: Parameters
    max_rows: int
    seconds: float
    memory_mb: int


@dataclass(frozen=True, kw_only=True)
class Reference:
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
    references: list[Reference]


def warm_up() -> None:
    """A whole query, since DuckDB and sqlglot load much of themselves on first use."""
    columns, rows = (DataColumn(name="n", type="decimal"),), ('[{"values": ["1.5"]}]',)
    table = Held(identity="", label="t", names=(("t",),), columns=columns, batches=rows)
    sql = read("SELECT sum(n) FROM t").sql
    run(Job(sql=sql, tables=(table,), parameters={}, max_rows=1, seconds=30, memory_mb=1_000))


def read(sql: str) -> Reading:
    from citewell.sql.admission import admit

    return admit(sql)


def run(job: Job) -> QueryResult | None:
    """None if the process needs rows that the job does not bring."""
    from citewell.sql.execution import execute

    return execute(job)


def survey(url: str) -> list[RemoteOutline]:
    from citewell.sql.surveying import outlines

    return outlines(url)
