"""A report as every format shows it. All text here is plain, and each format escapes it in its own way."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Literal

from citewell.core.records import pack, unpack
from citewell.core.results import Chart, QueryResult
from citewell.reports.rendering.labels import ReportLabels

Style = Literal["body", "subheading", "item", "caption", "note", "entry", "detail", "quote", "code"]


@dataclass(frozen=True)
class TextSpan:
    text: str
    link: str = ""
    """An anchor in the report."""
    bold: bool = False
    italic: bool = False
    code: bool = False


@dataclass(frozen=True)
class ReportParagraph:
    style: Style
    spans: list[TextSpan]
    anchor: str = ""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class BulletList:
    items: list[ReportParagraph]
    start: int | None = None
    """None for bullets."""
    depth: int = 0
    """How many lists it stands inside."""

    @property
    def marked(self) -> list[tuple[str, ReportParagraph]]:
        return [("•" if self.start is None else f"{self.start + n}.", item) for n, item in enumerate(self.items)]


@dataclass(frozen=True)
class GridColumn:
    heading: str
    cells: list[str]
    numeric: bool
    grouped: bool
    """False for years and ids."""
    places: int
    """The most decimal places among its cells."""
    written: list[list[TextSpan]] | None = None
    """Its cells with their looks and links, for a table from a text."""

    def spans(self, row: int) -> list[TextSpan]:
        return self.written[row] if self.written else [TextSpan(self.cells[row])]

    def is_bold(self, row: int) -> bool:
        """For a format whose cell has one look."""
        return bool(self.written and self.written[row] and all(span.bold for span in self.written[row]))


@dataclass(frozen=True)
class ReportGrid:
    name: str
    caption: ReportParagraph
    columns: list[GridColumn]
    notes: list[ReportParagraph]
    result: QueryResult

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Picture:
    chart: Chart
    caption: ReportParagraph
    words: ReportLabels
    low: bool

    @cached_property
    def png(self) -> bytes:
        return _drawn(pack(self.chart), self.words, self.low)

    @property
    def aspect(self) -> float:
        """Its height over its width, from the PNG's header."""
        return int.from_bytes(self.png[20:24]) / int.from_bytes(self.png[16:20])


Element = ReportParagraph | BulletList | ReportGrid | Picture


@dataclass(frozen=True)
class ReportElement:
    heading: str
    anchor: str
    elements: list[Element]


@dataclass(frozen=True)
class Layout:
    title: str
    day: str
    """The line under the title."""
    made: datetime
    words: ReportLabels
    parts: list[ReportElement]


def plain(style: Style, text: str) -> ReportParagraph:
    return ReportParagraph(style, [TextSpan(text)])


@lru_cache(maxsize=32)
def _drawn(chart: str, words: ReportLabels, low: bool) -> bytes:
    """Fitting a report to its pages lays it out several times."""
    from citewell.reports.rendering.charts import draw

    return draw(unpack(Chart, chart), words, low=low)
