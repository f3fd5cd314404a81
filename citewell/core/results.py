"""What searches and answers give back. Later releases may add fields, kinds and statuses."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from citewell.core.blocks import Box
from citewell.core.data_tables import ColumnType
from citewell.core.sources import SourceRef

AnswerStatus = Literal["answered", "abstained", "conflict", "needs_clarification"]

TOTALS_LEFT_OUT = "left out, so as not to count twice."
_PLACES_KEPT, _DIGITS_KEPT = 6, 12


@dataclass(frozen=True, kw_only=True)
class Source:
    """A place in one version of a document."""

    document_id: str
    key: str
    title: str
    version: int
    section: tuple[str, ...]
    page: int | None
    boxes: tuple[Box, ...]
    locator: str | None
    ocr_confidence: float | None = None
    """From 0 to 1 if the text was recognised in a picture, and so may hold misread characters."""
    model_written: bool = False
    """Whether the text is a vision model's account of a figure, and not the document's own words."""
    url: str | None = None
    """The item's address at its source, if a connector brought it."""

    @property
    def ref(self) -> SourceRef:
        return SourceRef(self.document_id, self.version)


@dataclass(frozen=True)
class Degradation:
    """A fallback that was used, and why."""

    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Hit:
    text: str
    score: float
    source: Source
    matches: list[tuple[int, int]] = field(default_factory=list)
    """Where the text has words of the query: the start and end of each, in characters."""


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    hits: list[Hit]
    degraded: list[Degradation]
    trace_id: str
    corrected: str | None = None
    """What was searched for, if typos were corrected."""


@dataclass(frozen=True, kw_only=True)
class QueryColumn:
    name: str
    type: ColumnType
    unit: str | None = None
    """That of the column it comes from, where the query keeps it, as a sum does and a count does not."""
    literal: bool = False
    """Whether its values are written in the query, and so come from no table."""
    period: str | None = None
    """`year`, `quarter` or `month`, if `date_trunc` made each of its dates stand for one."""


@dataclass(frozen=True, kw_only=True)
class QueryResult:
    sql: str
    columns: list[QueryColumn]
    rows: list[list[str | int | bool | None]]
    """Decimals and dates are text in their standard spelling, which loses no digit."""
    truncated: bool
    """Whether the query has more rows than these."""
    sources: list[Source]
    """Each table that it read. A database's table has its own id as `document_id`."""
    notes: list[str] = field(default_factory=list)
    """What a reader should know, such as that empty cells were left out of a sum."""

    @property
    def cautions(self) -> list[str]:
        """The notes that cast doubt on a figure. Leaving total rows out is what anyone would do."""
        return [note for note in self.notes if not note.endswith(TOTALS_LEFT_OUT)]


def rounded(number: str) -> str:
    """A quotient's long tail is cut to four places, or to four significant digits if it is small."""
    value = Decimal(number)
    is_long = len(number.partition(".")[2]) > _PLACES_KEPT and len(value.as_tuple().digits) > _DIGITS_KEPT
    if not (is_long and abs(value) < 10**20):
        return number
    return f"{round(value, max(4, 3 - value.adjusted())).normalize():f}"


def in_days(result: QueryResult) -> QueryResult:
    """As it is shown: a column whose times are all midnight, as those of `date_trunc` are, holds days."""
    days = {
        at
        for at, column in enumerate(result.columns)
        if column.type == "datetime" and all(str(row[at]).endswith("T00:00:00") for row in result.rows if row[at])
    }
    if not days:
        return result
    return replace(
        result,
        columns=[replace(column, type="date") if at in days else column for at, column in enumerate(result.columns)],
        rows=[[str(cell)[:10] if cell and at in days else cell for at, cell in enumerate(row)] for row in result.rows],
    )


@dataclass(frozen=True, kw_only=True)
class Operand:
    """A number in a calculation, and where it stands."""

    value: str
    unit: str
    label: str
    """Its row and column, or its sentence, which give its period."""
    source: Source | None
    """None for a number from the question."""


@dataclass(frozen=True, kw_only=True)
class Calculation:
    expression: str
    result: str
    unit: str
    inputs: list[Operand]


@dataclass(frozen=True, kw_only=True)
class Series:
    name: str
    values: list[str | None]
    """Decimals, one for each label. None where the value is missing."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    kind: Literal["bar", "line", "pie"]
    title: str
    labels: list[str]
    series: list[Series]
    unit: str | None
    citation_id: str
    """The query that it is drawn from."""


@dataclass(frozen=True, kw_only=True)
class Learned:
    """Where a lesson is from."""

    id: str
    run_id: str
    sources: list[Source]


@dataclass(frozen=True, kw_only=True)
class Citation:
    id: str
    kind: str = "passage"
    quote: str
    """The source's own words."""
    source: Source
    headings: str = ""
    """For a table row: the table's caption and column headings, also in the source's words."""
    query: QueryResult | None = None
    calculation: Calculation | None = None
    lesson: Learned | None = None


@dataclass(frozen=True, kw_only=True)
class Conflict:
    summary: str
    citation_ids: list[str]
    winner: str | None
    """The id of the citation that prevails. None if nothing decides."""
    reason: str


@dataclass(frozen=True, kw_only=True)
class Unverified:
    """A stretch of an answer's text that no check could settle. `[?]` follows it."""

    start: int
    end: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class Action:
    """A call with an effect, or one that needed approval."""

    tool: str
    arguments: dict[str, Any]
    status: str
    """`done`, `failed`, `unknown`, `denied`, `refused` or `dry_run`."""
    detail: str = ""
    operation_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Answer:
    status: AnswerStatus
    text: str
    """Carries an `[id]` marker after each thing that a citation supports."""
    citations: list[Citation]
    conflicts: list[Conflict]
    degraded: list[Degradation]
    conversation_id: str
    trace_id: str
    understood: str | None = None
    """What was searched for, if that is not the message: with typos corrected, or after the question before."""
    as_of: date | None = None
    """The day that a date in the question stood for."""
    choices: list[str] = field(default_factory=list)
    """With `needs_clarification`: what the question could be about."""
    model: str | None = None
    """The chat model that wrote the text. None if it is quoted."""
    charts: list[Chart] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    """The ids of the reports that it made."""
    unverified: list[Unverified] = field(default_factory=list)
    """Offsets are in characters."""
    closest: list[Hit] = field(default_factory=list)
    """With `abstained`: the passages that come nearest. They may not answer, so the text does not cite them."""
