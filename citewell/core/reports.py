"""Reports: what they hold, and what their owners see of them."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from pydantic import ConfigDict, PositiveInt, with_config

from citewell.core.results import Chart, Citation, QueryResult

ReportFormat = Literal["md", "html", "docx", "pdf", "xlsx"]
REPORT, PREVIEW = "report", "preview"
"""The kinds of run that make a report. A template's preview is in no list, and is soon gone."""
_NOT_IN_FILE_NAMES = re.compile(r"[^\w.,()&+'-]+")
_LONGEST_FILE_TITLE = 60


@dataclass(frozen=True, kw_only=True)
class ReportTable:
    result: QueryResult
    citation_id: str


@dataclass(frozen=True, kw_only=True)
class Section:
    heading: str
    text: str = ""
    """With `[id]` markers, and `[?]` after a sentence that could not be verified."""
    markdown: bool = False
    """Whether the text is Markdown. Otherwise only its empty lines, tables, and `- ` or `1. ` before an item count."""
    tables: list[ReportTable] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    as_of: date | None = None
    """The day that a date in its question stood for."""


@dataclass(frozen=True, kw_only=True)
class ReportContent:
    title: str
    day: date
    """When it was made."""
    as_of: date | None = None
    """The day whose versions it was made from, if one was asked for."""
    summary: Section | None = None
    sections: list[Section]
    citations: list[Citation]
    notes: list[str] = field(default_factory=list)
    """The fallbacks that were used in making it."""
    compact: bool = False
    """Whether it saves paper: it has no table of contents, low charts, and one line for each source."""

    @property
    def all_sections(self) -> list[Section]:
        return [self.summary, *self.sections] if self.summary else self.sections

    def file_name(self, format: ReportFormat) -> str:
        """Its title and day, in signs that every file system takes."""
        words = _NOT_IN_FILE_NAMES.sub(" ", unicodedata.normalize("NFC", self.title))
        return f"{words[:_LONGEST_FILE_TITLE].strip(' .-') or 'Report'} {self.day.isoformat()}.{format}"

    @property
    def has_unverified(self) -> bool:
        return any(each.markdown and "[?]" in each.text for each in self.all_sections)


@dataclass(frozen=True, kw_only=True)
class Report:
    id: str
    title: str
    run_id: str
    created_at: datetime
    expires_at: datetime
    as_of: date | None = None
    """The day whose versions it was made from, if one was asked for."""
    failed_sections: int = 0
    """How many of its sections are incomplete, because a query or an answer failed, or nothing at all was found."""
    lesson_quarantined: bool = False
    """Whether it used a lesson that has since been found wrong."""
    send_failed: bool = False
    """Whether the last attempt to send it to some destination failed."""


@dataclass(frozen=True, kw_only=True)
class UnavailableReport:
    """What its owner is left of a report that lost a source. It holds nothing that the report read."""

    id: str
    request: str
    """What was asked for: the request, or the template's title."""
    run_id: str
    reason: Literal["source_deleted", "source_unreadable"]
    """With the first, it was erased. With the second, it comes back if its owner may read the source again."""
    created_at: datetime
    lost_at: datetime | None = None
    """When it was erased."""
    expires_at: datetime


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class SectionPlan:
    heading: str
    text: str = ""
    """The template's own words, which stand before the rest."""
    question: str = ""
    sql: str = ""
    chart: Literal["bar", "line", "pie"] | None = None
    """Of the query's result: its first column labels the numbers in the others."""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Template:
    """A parameter stands as `{name}` in words, and as `:name` in SQL, where it is bound and never pasted."""

    title: str
    sections: list[SectionPlan]
    document: str = ""
    """Words of the name or title of the one document that its questions read. Without any, they read all."""
    parameters: dict[str, str | int | float | None] = field(default_factory=dict)
    """Their defaults. One without a default has to be given."""
    pages: PositiveInt | None = None
    """The most that its PDF may have."""
    words: PositiveInt | None = None
    """The most that its summary and its sections' text may have."""
    summary: bool = True
    """Whether it opens with one, if it has several sections."""
    readers: list[str] = field(default_factory=lambda: ["everyone"])
    """Who may use it. A report is always made with the permissions of whoever asks for it."""
