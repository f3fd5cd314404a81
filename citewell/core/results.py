"""What searches and answers give back. Later releases may add fields, kinds and statuses."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from citewell.core.blocks import Box

AnswerStatus = Literal["answered", "abstained", "conflict", "needs_clarification"]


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


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    hits: list[Hit]
    degraded: list[Degradation]
    trace_id: str


@dataclass(frozen=True, kw_only=True)
class Citation:
    id: str
    kind: str = "passage"
    quote: str
    """The source's own words."""
    source: Source
    headings: str = ""
    """For a table row: the table's caption and column headings, also in the source's words."""


@dataclass(frozen=True, kw_only=True)
class Conflict:
    summary: str
    citation_ids: list[str]
    winner: str | None
    """The id of the citation that prevails. None if nothing decides."""
    reason: str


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
    """The whole question that a follow-up was taken to mean."""
    as_of: date | None = None
    """The day that a date in the question stood for."""
    choices: list[str] = field(default_factory=list)
    """With `needs_clarification`: what the question could be about."""
    model: str | None = None
    """The chat model that wrote the text. None if it is quoted."""
