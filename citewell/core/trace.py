"""The record of how one question was answered. Its spans hold places and scores, never a document's text."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from citewell.core import metrics, telemetry
from citewell.core.chunks import Passage
from citewell.core.results import Degradation

VerdictName = Literal["supported", "derived", "conversational", "unverified", "refuted"]


@dataclass(frozen=True, kw_only=True)
class TracedCandidate:
    """A candidate as one stage saw it."""

    document_id: str
    key: str = ""
    """Filled in when the trace is read, so that nothing of a deleted document stays in it."""
    version: int
    chunk: int
    page: int | None
    score: float | None = None
    dropped: str | None = None
    """Why the stage let it go, if it did."""


def traced(passage: Passage, score: float | None = None, dropped: str | None = None) -> TracedCandidate:
    return TracedCandidate(
        document_id=passage.document_id,
        version=passage.version,
        chunk=passage.position,
        page=passage.chunk.page,
        score=None if score is None else float(f"{score:.5g}"),
        dropped=dropped,
    )


@dataclass(kw_only=True)
class TraceSpan:
    stage: str
    started: float | None = None
    """In seconds since 1970. A stored trace may have none."""
    milliseconds: float = 0.0
    candidates: list[TracedCandidate] = field(default_factory=list)
    note: str = ""
    """What the stage decided, in words that come from no document."""


@dataclass(frozen=True, kw_only=True)
class Checked:
    """The verdict on one written sentence."""

    sentence: str
    supported: bool
    """Whether it is shown with citations."""
    verdict: VerdictName | None = None
    """A stored trace may have none."""
    reason: str = ""
    detail: str = ""
    repaired: bool = False
    """Whether its citation had to be put right."""


@dataclass(kw_only=True)
class ModelCall:
    """One request to a chat model, with its reply as it came."""

    model: str
    prompt: str
    """The prompt's name and version."""
    draft: str = ""
    failure: str = ""
    milliseconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    verdicts: list[Checked] = field(default_factory=list)


@dataclass(kw_only=True)
class Drafts:
    """The part of a trace that may hold documents' words. It is shown only to those who can read all the sources."""

    searched: list[str] = field(default_factory=list)
    """The model's own queries or, for a quoted answer, the question as it was resolved, dated or split."""
    calls: list[ModelCall] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ModelTrace:
    """All that a chat model was sent in one call, and all that it said, masked."""

    created_at: datetime
    request_id: str | None
    versions: dict[str, str]
    """Of the models, prompt, tools, index and policy."""
    input: list[dict[str, str]]
    output: str
    failure: str


@dataclass(kw_only=True)
class Trace:
    id: str
    question: str
    spans: list[TraceSpan] = field(default_factory=list)
    degraded: list[Degradation] = field(default_factory=list)
    drafts: Drafts = field(default_factory=Drafts)
    request_id: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    """Over all its calls to chat models, once it is stored. They outlast the drafts."""

    @contextmanager
    def span(self, stage: str) -> Iterator[TraceSpan]:
        span, started = TraceSpan(stage=stage, started=round(time.time(), 4)), time.perf_counter()
        self.spans.append(span)
        try:
            with telemetry.span(stage), metrics.STAGE.labels(stage).time():
                yield span
        finally:
            span.milliseconds = round((time.perf_counter() - started) * 1000, 1)

    def absorb(self, other: "Trace") -> None:
        self.spans += other.spans
        self.drafts.searched += other.drafts.searched
        self.drafts.calls += other.drafts.calls
        for fallback in other.degraded:
            self.degrade(fallback.code, fallback.message)

    def count_fallbacks(self) -> None:
        for fallback in self.degraded:
            metrics.DEGRADED.labels(fallback.code).inc()

    def degrade(self, code: str, message: str) -> None:
        if all(known.code != code for known in self.degraded):
            self.degraded.append(Degradation(code, message))
