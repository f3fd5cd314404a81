"""The labels and series of a chart, taken from a query's result."""

from typing import Literal

from citewell.core.errors import InvalidInput
from citewell.core.results import Chart, QueryResult, Series, in_days
from citewell.reports.rendering.labels import words_for
from citewell.reports.rendering.style import spelled_out

ChartKind = Literal["bar", "line", "pie"]
MOST_LABELS = 100


def chart_of(result: QueryResult, kind: ChartKind, citation_id: str) -> Chart:
    """The numeric columns that share the first one's unit, since they share an axis."""
    numeric = [
        (at, c) for at, c in enumerate(result.columns) if at and c.type in ("integer", "decimal") and not c.literal
    ]
    if not numeric or result.columns[0].literal or not 0 < len(result.rows) <= MOST_LABELS:
        hint = f"Select a label and then numbers, in 1 to {MOST_LABELS} rows."
        raise InvalidInput("That result cannot be drawn.", hint, "not_chartable")
    drawn = [(at, column) for at, column in numeric if column.unit == numeric[0][1].unit][
        : 1 if kind == "pie" else None
    ]
    value = ", ".join(spelled_out(column.name)[:40] for _, column in drawn)
    label = spelled_out(result.columns[0].name)[:40]
    title = words_for(f"{value} {label}").by.format(value=value, label=label)
    return Chart(
        kind=kind,
        title=title[:1].upper() + title[1:],
        labels=["" if row[0] is None else str(row[0]) for row in in_days(result).rows],
        series=[
            Series(name=c.name, values=[None if row[at] is None else str(row[at]) for row in result.rows])
            for at, c in drawn
        ],
        unit=drawn[0][1].unit,
        citation_id=citation_id,
    )
