"""DuckDB cuts a median of decimals to their own places: that of 1.1 and 2.2 would be 1.6."""

from dataclasses import replace

import sqlglot
from sqlglot import exp

from citewell.core.results import QueryResult
from citewell.sql.admission import DIALECT

_MORE_PLACES = "1.0000"


def widened(sql: str) -> str | None:
    """The query with room for values that lie between two rows. None if it asks for no such value."""
    tree = sqlglot.parse_one(sql, dialect=DIALECT)
    calls = list(tree.find_all(exp.Median, exp.PercentileCont))
    for call in reversed(calls):
        holder = call.parent.find(exp.Ordered) if isinstance(call.parent, exp.WithinGroup) else call
        if holder and not isinstance(holder.this, exp.Distinct):
            holder.set("this", exp.paren(holder.this) * exp.Literal.number(_MORE_PLACES))
    return tree.sql(dialect=DIALECT) if calls else None


def trimmed(result: QueryResult) -> QueryResult:
    """Without the places that were not needed after all."""
    decimal = [column.type == "decimal" for column in result.columns]
    rows = [
        [
            value.rstrip("0").rstrip(".") if number and isinstance(value, str) and "." in value else value
            for value, number in zip(row, decimal, strict=True)
        ]
        for row in result.rows
    ]
    return replace(result, rows=rows)
