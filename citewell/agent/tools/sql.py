"""The tools that find tables, query them with SQL and chart a result."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from citewell.agent.tools.base import BuiltinTool, Intent, Observation, ToolArguments, ToolContext
from citewell.answer.request import AnswerRequest
from citewell.context import computed
from citewell.core import limits
from citewell.core.errors import InvalidInput
from citewell.core.query import Scope
from citewell.core.runs import Json
from citewell.core.sources import SourceRef
from citewell.language.instructions import is_instruction
from citewell.language.phrases import HUMP
from citewell.models.shortlist import ShortlistRanker
from citewell.reports.chart_data import ChartKind, chart_of
from citewell.reports.report_store import vouched
from citewell.sql import SqlService, TableInfo

_ROWS_SHOWN, _CHARS_SHOWN = 30, 1_500

SHOWN = 4
_MOST_JOINED_COLUMNS, _WINDOW_A_COLUMN = 80, 400

_NEW_WORDS = 5


class _SqlArguments(ToolArguments):
    query: str = Field(min_length=1)
    max_rows: int = Field(100, ge=1, le=limits.MAX_QUERY_ROWS)


class SqlTool(BuiltinTool):
    """Runs one SELECT over the tables that the asker may read."""

    name = "sql"
    description = (
        "Runs one SELECT, in DuckDB's dialect, over the tables. Use it for every sum, count, average or ranking."
    )
    Arguments = _SqlArguments

    def __init__(self, tables: SqlService) -> None:
        self._tables = tables

    def offered(self, call: ToolContext) -> bool:
        return call.evidence_store.has_tables

    def intent(self, arguments: _SqlArguments, call: ToolContext) -> Intent:
        read, most = self._tables.admit(call.scope, arguments.query)
        return Intent(
            size=arguments.max_rows if most is None else min(arguments.max_rows, most),
            preview=f"Reads up to {arguments.max_rows:,} rows of {', '.join(table.name for table in read)}.",
            sources=frozenset(table.source.ref for table in read),
        )

    def foresee(self, known: Json, reads: frozenset[SourceRef], call: ToolContext) -> None:
        if query := str(known.get("query", "")).strip().rstrip(";"):
            self._tables.run(call.scope, f"SELECT * FROM (\n{query}\n) LIMIT 0", max_rows=1, check=call.check)

    def observe(self, arguments: _SqlArguments, call: ToolContext) -> Observation:
        result = self._tables.run(call.scope, arguments.query, max_rows=arguments.max_rows, check=call.check)
        shown = min(len(result.rows), _ROWS_SHOWN)
        while shown > 1 and len(computed.of_query(result, shown).passages[0].chunk.text) > _CHARS_SHOWN:
            shown = shown * 2 // 3
        notes = [
            *["There are no rows."] * (not result.rows),
            *[f"Only {shown} of its {len(result.rows)} rows are shown."] * (shown < len(result.rows)),
            *result.notes,
        ]
        read, _ = self._tables.admit(call.scope, arguments.query)
        names = (column.name for table in read for column in table.columns)
        used = " ".join(HUMP.sub(" ", name) for name in names if name.casefold() in arguments.query.casefold())
        return Observation(
            evidence=[computed.of_query(result, shown, used)], text=" ".join(notes), size=len(result.rows)
        )


class _FindArguments(ToolArguments):
    about: str


class FindTablesTool(BuiltinTool):
    """Finds the tables that a query could use."""

    name = "find_tables"
    description = "Gives the columns of more tables, by subject, with the tables that they join to."
    Arguments = _FindArguments

    def __init__(self, tables: SqlService, ranker: ShortlistRanker) -> None:
        self._tables = tables
        self._ranker = ranker

    def offered(self, call: ToolContext) -> bool:
        return call.evidence_store.has_tables

    def observe(self, arguments: _FindArguments, call: ToolContext) -> Observation:
        akin = self._tables.akin(call.scope, arguments.about, self._ranker)
        found = [*akin, *self._tables.relevant(call.scope, arguments.about, SHOWN - len(akin))]
        tables = list({table.name: table for table in found}.values())
        return described([*tables, *joinable(self._tables, call.scope, tables, call.request, call.calls.window)])


def joinable(
    tables: SqlService,
    scope: Scope,
    shown: Sequence[TableInfo],
    request: AnswerRequest,
    window: int,
    named_in: str = "",
) -> list[TableInfo]:
    """Each would otherwise cost the model a round. A restricted one would limit where a result can be sent."""
    columns = min(_MOST_JOINED_COLUMNS, window // _WINDOW_A_COLUMN)
    return tables.joined_to(scope, shown, columns, named_in=named_in, as_open=request.may_be_sent)


def described(tables: Sequence[TableInfo]) -> Observation:
    lines = [line for table in tables for line in (*table.schema().split("\n"), "") if not is_instruction(line)]
    sources = frozenset(table.source.ref for table in tables)
    return Observation(text="\n".join(lines).strip() or "No table is about that.", sources=sources)


class _ChartArguments(ToolArguments):
    evidence: str = Field(description="The id of a query's result. Its first column gives the labels")
    kind: ChartKind = "bar"
    title: str = Field("", description="What it shows, in a few of the user's words, with no conclusion")


class ChartTool(BuiltinTool):
    """Draws a query's result. The model chooses the kind, columns and title, and none of the numbers."""

    name = "chart"
    description = "Adds a chart of a query's result to the answer."
    Arguments = _ChartArguments
    takes_evidence = True

    def offered(self, call: ToolContext) -> bool:
        return call.evidence_store.has_tables

    def intent(self, arguments: _ChartArguments, call: ToolContext) -> Intent:
        self.observe(arguments, call)
        return Intent()

    def observe(self, arguments: _ChartArguments, call: ToolContext) -> Observation:
        made = call.evidence_store.passage(arguments.evidence).made
        if made is None or made.query is None:
            raise InvalidInput("That evidence is no query's result.", "Run a query first.", "not_a_query")
        chart = chart_of(made.query, arguments.kind, arguments.evidence.strip("[] "))
        known = f"{call.request.query.text} {made.query.sql} {chart.title} {' '.join(chart.labels)}"
        chart = replace(chart, title=vouched(arguments.title, known, chart.title, _NEW_WORDS))
        return Observation(
            text="The chart will be shown with the answer.", chart=chart, output=f"{chart.kind} {chart.citation_id}"
        )
