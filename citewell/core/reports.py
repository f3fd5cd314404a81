"""Reports: what they hold, and what their owners see of them."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from citewell.core.results import Chart, Citation, QueryResult

ReportFormat = Literal["md", "html", "docx", "pdf", "xlsx"]


@dataclass(frozen=True, kw_only=True)
class Table:
    result: QueryResult
    citation_id: str


@dataclass(frozen=True, kw_only=True)
class Section:
    heading: str
    text: str = ""
    """Plain text with `[id]` markers. An empty line parts paragraphs, and `- ` or `1. ` opens an item of a list."""
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Content:
    title: str
    day: date
    sections: list[Section]
    citations: list[Citation]
    notes: list[str] = field(default_factory=list)
    """The fallbacks that were used in making it."""


@dataclass(frozen=True, kw_only=True)
class Report:
    id: str
    title: str
    run_id: str
    created_at: datetime
    expires_at: datetime
