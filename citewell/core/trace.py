"""The record of how one question was answered. It holds places and scores, never a document's text."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from citewell.core.results import Degradation


@dataclass(frozen=True, kw_only=True)
class Traced:
    """A candidate as one stage saw it."""

    document_id: str
    version: int
    chunk: int
    page: int | None
    score: float | None = None
    dropped: str | None = None
    """Why the stage let it go, if it did."""


@dataclass(kw_only=True)
class Span:
    stage: str
    milliseconds: float = 0.0
    candidates: list[Traced] = field(default_factory=list)


@dataclass(kw_only=True)
class Trace:
    id: str
    question: str
    spans: list[Span] = field(default_factory=list)
    degraded: list[Degradation] = field(default_factory=list)

    @contextmanager
    def span(self, stage: str) -> Iterator[Span]:
        span, started = Span(stage=stage), time.perf_counter()
        self.spans.append(span)
        try:
            yield span
        finally:
            span.milliseconds = round((time.perf_counter() - started) * 1000, 1)

    def degrade(self, code: str, message: str) -> None:
        if all(known.code != code for known in self.degraded):
            self.degraded.append(Degradation(code, message))
