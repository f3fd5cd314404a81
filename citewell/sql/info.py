"""Tables and databases, as callers see them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from citewell.core.data_tables import ColumnType
from citewell.core.results import Source
from citewell.sql.names import written

_SAMPLES, _CATEGORIES, _SAMPLE_CHARS = 3, 8, 60
_COLUMNS_DESCRIBED = 60


@dataclass(frozen=True, kw_only=True)
class ColumnInfo:
    name: str
    """Without the quotes that it may need in SQL."""
    type: ColumnType
    unit: str | None = None
    samples: list[str] = field(default_factory=list)
    references: str | None = None
    """The column that a database's foreign key leads to, as it is written in SQL."""


@dataclass(frozen=True, kw_only=True)
class TableInfo:
    name: str
    """Exactly as it is written in SQL."""
    title: str
    database: str | None
    dialect: str = "duckdb"
    rows: int | None
    """With its total rows. For a database, as of its last refresh, if they could be counted."""
    source: Source
    columns: list[ColumnInfo]

    def schema(self) -> str:
        """The table in a few lines, for a model. Its words are the document's, and so not to be trusted."""
        facts = [self.title, "" if self.rows is None else f"{self.rows:,} rows"]
        lines = [f"TABLE {self.name} -- {'; '.join(filter(None, facts))}"]
        lines += [f"  {_described(column)}" for column in self.columns[:_COLUMNS_DESCRIBED]]
        if more := self.columns[_COLUMNS_DESCRIBED:]:
            lines.append(f"  -- and {len(more):,} more columns")
        return "\n".join(" ".join(line.splitlines()) for line in lines)


@dataclass(frozen=True, kw_only=True)
class DatabaseTable:
    id: str
    name: str
    readers: list[str]
    columns: list[str]
    hidden_columns: list[str]
    rows: int | None


@dataclass(frozen=True, kw_only=True)
class Database:
    name: str
    url: str
    """Without its password."""
    authority: int
    tables: list[DatabaseTable]


def samples(kind: ColumnType, values: Iterable[str | None]) -> list[str]:
    """A few of a column's values, or all of them where they are a handful of labels that repeat."""
    present = [value for value in values if value]
    distinct = list(dict.fromkeys(present))
    labels = kind == "text" and len(distinct) <= min(_CATEGORIES, len(present) - 1)
    shown = distinct if labels else distinct[:_SAMPLES]
    return [value if len(value) <= _SAMPLE_CHARS else value[:_SAMPLE_CHARS] + "…" for value in shown]


def _described(column: ColumnInfo) -> str:
    bare = column.type in ("integer", "decimal", "boolean")
    shown = [value if bare else "'" + value.replace("'", "''") + "'" for value in column.samples]
    remarks = [
        column.unit and f"in {column.unit}",
        column.references and f"references {column.references}",
        not column.references and shown and f"e.g. {', '.join(shown)}",
    ]
    said = "; ".join(remark for remark in remarks if isinstance(remark, str) and remark)
    return f"{written(column.name)} {column.type}{f' -- {said}' if said else ''}"
