"""Placed text: spans, the runs that they form, and the printed rows that runs stand in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from citewell.core import struck_text
from citewell.ingest.parsers.pdf.geometry import Rect

UNSPACED = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff]")
"""Chinese and Japanese, which have no spaces between words."""
STRIKE_GOES_ON = re.compile(r"(?<=[^\s~])~~( ?)~~(?=[^\s~])")
"""The marks between two pieces of one struck stretch."""
_ALPHANUMERIC = re.compile(r"[^\W_]")

Char = dict[str, Any]
"""A character as PyMuPDF gives it."""


class PdfSpan(NamedTuple):
    """A word or more in one style. Everything that is read from a page is made of these."""

    text: str
    rect: Rect
    size: float
    bold: bool = False
    italic: bool = False
    mono: bool = False
    spaced: bool = False
    """Whether the file has a space before it."""

    @property
    def baseline(self) -> float:
        return self.rect.y1 - 0.22 * self.size


@dataclass(slots=True, eq=False)
class PdfRun:
    """Spans that follow one another on a line: a line of a column, or of a cell."""

    spans: Sequence[PdfSpan]
    text: str
    rect: Rect
    size: float
    bold: bool
    italic: bool
    mono: bool

    @property
    def first_word_width(self) -> float:
        """Roughly, and with a space: the room that it would have needed on the line above."""
        return self.rect.width * (len(self.text.partition(" ")[0]) + 1) / len(self.text)


PdfRow = list[PdfRun]
"""The runs at one height, from left to right."""


def run_of(spans: Sequence[PdfSpan]) -> PdfRun:
    first = spans[0]
    if len(spans) == 1:
        return PdfRun(spans, first.text, first.rect, first.size, first.bold, first.italic, first.mono)
    text, last, main = first.text, first, first
    for span in spans[1:]:
        text += " " + span.text if _parted(last, span) else span.text
        last = span
        if len(span.text) > len(main.text):
            main = span
    if struck_text.MARK in text:
        text = STRIKE_GOES_ON.sub(r"\1", text)
    worded = [span for span in spans if span.size > 0.8 * main.size and _ALPHANUMERIC.search(span.text)] or spans
    x0, x1 = min([span.rect[0] for span in spans]), max([span.rect[2] for span in spans])
    return PdfRun(
        spans,
        text,
        Rect(x0, main.rect.y0, x1, main.rect.y1),
        main.size,
        all(span.bold for span in worded),
        all(span.italic for span in worded),
        all(span.mono for span in worded),
    )


def joined(runs: Sequence[PdfRun]) -> PdfRun:
    return runs[0] if len(runs) == 1 else run_of([span for run in runs for span in run.spans])


def runs_of(spans: Iterable[PdfSpan]) -> list[PdfRun]:
    """Gather spans, given in the file's order, until a wide gap or another line begins."""
    groups: list[list[PdfSpan]] = []
    for span in spans:
        if groups and _follows(groups[-1][-1], span):
            groups[-1].append(span)
        else:
            groups.append([span])
    return [run_of(group) for group in groups]


def rows_of(runs: Iterable[PdfRun]) -> list[PdfRow]:
    rows: list[PdfRow] = []
    middle = size = 0.0
    for run in sorted(runs, key=lambda run: run.rect.y0 + run.rect.y1):
        level = rows and run.rect.mid_y - middle < 0.5 * min(max(size, run.size), 1.5 * min(size, run.size))
        # Large print beside a paragraph stands level with two of its lines.
        if level and not (size > 1.2 * run.size and any(_is_under(run, other) for other in rows[-1])):
            rows[-1].append(run)
            if run.size <= 1.2 * size:
                continue
        else:
            rows.append([run])
        middle, size = run.rect.mid_y, run.size
    return [_closed_up(row) if len(row) > 1 else row for row in rows]


def _is_under(run: PdfRun, other: PdfRun) -> bool:
    return run.rect.y0 > other.rect.y1 - 0.2 * run.size and run.rect.shared_width(other.rect) > 4 * run.size


def _closed_up(runs: PdfRow) -> PdfRow:
    """Join the runs that touch although the file holds them apart."""
    row: PdfRow = []
    for run in sorted(runs, key=lambda run: run.rect.x0):
        if row and run.rect.x0 - row[-1].rect.x1 < 0.3 * run.size:
            row[-1] = joined([row[-1], run])
        else:
            row.append(run)
    return row


def _follows(left: PdfSpan, right: PdfSpan) -> bool:
    size = max(left.size, right.size)
    gap = right.rect.x0 - left.rect.x1
    widest = 1.3 if left.mono and right.mono else 0.75
    return -0.5 * size < gap < widest * size and abs(left.rect.y1 - right.rect.y1) < 0.6 * size


def _parted(left: PdfSpan, right: PdfSpan) -> bool:
    gap = (right.rect.x0 - left.rect.x1) / max(left.size, right.size)
    if right.spaced or not -0.5 < gap < 0.15:
        return right.spaced or abs(gap) > 0.5 or not (UNSPACED.match(left.text[-1]) and UNSPACED.match(right.text))
    # A fraction's numerator must not become a digit of the number before it, nor a mark a letter of the next word.
    return (_raised(right, left) and right.text[0].isdigit()) or (_raised(left, right) and right.text[0].isalnum())


def _raised(span: PdfSpan, beside: PdfSpan) -> bool:
    return span.size < 0.85 * beside.size and span.rect.y1 < beside.rect.y1 - 0.2 * beside.size
