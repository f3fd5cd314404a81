"""Removes the line numbers that contracts, bills, transcripts and manuscripts print in their margin.

A numbered list and a table's first column also count up beside text. What sets line numbers apart is that sentences
run on from one numbered line into the next.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from citewell.ingest.parsers.pdf.geometry import Rect, around
from citewell.ingest.parsers.pdf.text import PdfRow, PdfSpan, joined, rows_of, runs_of

_NUMBER = re.compile(r"([1-9]\d{0,3})(?: +|$)")
_ENDED = re.compile(r"[.:;!?。][\"'”’)\]]*$")
_SENTENCE_END = re.compile(r"[.!?](?!\w)|。")
_MOST_STEPS = 12
_ITEM = re.compile(r"\w{1,3}[.)](?: |$)")
_STEPS = (1, 5, 10, 2, 3, 4)
_SHORTEST_LINE = 14
"""In ems. Shorter text does not wrap, but ends."""
_PLEADING_LINES = 20
"""Court paper has at least so many numbers down the whole page, wherever its text stands."""


class _Numeral(NamedTuple):
    value: int
    span: PdfSpan
    rect: Rect
    rest: tuple[PdfSpan, ...]
    """What follows it in its span."""


def without_line_numbers(spans: list[PdfSpan], page_height: float) -> list[PdfSpan]:
    numerals = [_numeral(span, found) for span in spans if span.text[0] <= "9" and (found := _NUMBER.match(span.text))]
    for column in _counting_columns(numerals):
        if _numbers_lines(column, spans, page_height):
            rests = {id(numeral.span): numeral.rest for numeral in column}
            spans = [kept for span in spans for kept in rests.get(id(span), (span,))]
    return spans


def _numeral(span: PdfSpan, found: re.Match[str]) -> _Numeral:
    if found.end() == len(span.text):
        return _Numeral(int(found[1]), span, span.rect, ())
    letter = span.rect.width / len(span.text) if span.mono else 0.5 * span.size
    rest = span._replace(text=span.text[found.end() :], rect=span.rect._replace(x0=span.rect.x0 + found.end() * letter))
    return _Numeral(int(found[1]), span, span.rect._replace(x1=span.rect.x0 + len(found[1]) * letter), (rest,))


def _counting_columns(numerals: Sequence[_Numeral]) -> Iterator[list[_Numeral]]:
    """Numbers that stand one below another and go up in even steps. A short page may show only a 5."""
    by_value = defaultdict(list)
    for numeral in numerals:
        by_value[numeral.value].append(numeral)
    used: set[int] = set()
    for step in _STEPS:
        for value in sorted(value for value in by_value if value % step == 0 and value + step in by_value):
            for first in by_value[value][:8]:
                column = [first]
                while id(first) not in used and (below := _next(column[-1], by_value.get(column[-1].value + step, []))):
                    column.append(below)
                if len(column) > (1 if step >= 5 else 2):
                    used.update(map(id, column))
                    yield column
    if len(alone := [one for one in numerals if not one.rest]) < 4:
        yield from ([one] for one in alone if one.value % 5 == 0 and id(one) not in used)


def _next(numeral: _Numeral, candidates: Sequence[_Numeral]) -> _Numeral | None:
    below = (one for one in candidates if one.rect.y0 > numeral.rect.mid_y and one.rect.shared_width(numeral.rect) > 0)
    return min(below, key=lambda one: one.rect.y0, default=None)


def _numbers_lines(column: Sequence[_Numeral], spans: Sequence[PdfSpan], page_height: float) -> bool:
    strip, size = around(numeral.rect for numeral in column), column[0].span.size
    step = column[1].value - column[0].value if len(column) > 1 else 5
    # The fifth line has four above it, and nothing else stands in the margin beside those either.
    top, own = strip.y0 - 1.5 * (step - 1) * size, {id(numeral.span) for numeral in column}
    beside = [span for span in spans if top < span.rect[3] and span.rect[1] < strip.y1 and id(span) not in own]
    if sum(span.rect[0] < strip.x1 - 1 and strip.x0 + 1 < span.rect[2] for span in beside) > 0.05 * len(column):
        return False
    beside += [span for numeral in column for span in numeral.rest]
    if not any(len(span.text) > 3 for span in beside):
        return False
    right = [span for span in beside if span.rect.mid_x > strip.mid_x]
    left = [span for span in beside if span.rect.mid_x <= strip.mid_x]
    sides = [rows_of(runs_of(side)) for side in (right, left) if side]
    if len(sides) > 1 and any(max(joined(row).rect.width for row in rows) < _SHORTEST_LINE * size for rows in sides):
        return False
    if any(2 * sum(map(_is_tabular, rows)) > len(rows) for rows in sides):
        return False
    rows = max(sides, key=len)
    places = [
        next((at for at, row in enumerate(rows) if row[0].rect.shared_height(one.rect) > size / 2), None)
        for one in column
    ]
    longest = max(row[-1].rect.x1 - row[0].rect.x0 for row in rows)
    numbered = [at for at in places if at is not None]
    if step > 1:
        spaced = all(step / 2 <= below - above <= 2 * step for above, below in pairwise(numbered))
        wraps = sum(_runs_on(above, row, longest) for above, row in pairwise(rows))
        # A lone number needs more to show that it is not a cell: a sentence runs on into its line, at the page's edge.
        if len(column) == 1:
            in_margin = not any(span.rect.x0 < strip.x1 for span in spans if id(span) not in own)
            return in_margin and any(at > 1 and _runs_on(rows[at - 1], rows[at], longest) for at in numbered)
        return len(numbered) > 1 and spaced and wraps >= max(1, 0.2 * len(rows))
    wraps = sum(_runs_on(rows[at - 1], rows[at], longest) for at in numbered if at > 0)
    # A list's item also wraps, but onto a line that has no number.
    unnumbered = sum(_runs_on(rows[at - 1], rows[at], longest) for at in range(1, len(rows)) if at not in numbered)
    # The items of a list begin alike, so a small letter among capitals is the middle of a sentence.
    starts = [(rows[at][0].text[0], at > 0 and _runs_on(rows[at - 1], rows[at], longest)) for at in numbered]
    mixed = any(first.isupper() for first, _ in starts) and any(first.islower() and wrap for first, wrap in starts)
    # Steps in small letters fill their lines too, but no sentence ends in them.
    prose = len(numbered) > _MOST_STEPS or any(_SENTENCE_END.search(joined(rows[at]).text) for at in numbered)
    if prose and wraps > unnumbered and wraps >= (0.05 if mixed else 0.4) * len(numbered):
        return True
    pitches = [below.rect.y0 - above.rect.y0 for above, below in pairwise(column)]
    whole_page = column[0].value == 1 and len(column) >= _PLEADING_LINES and strip.height > 0.6 * page_height
    return whole_page and max(pitches) < 1.2 * min(pitches) and (len(numbered) < len(column) - 1 or wraps > 1)


def _is_tabular(row: PdfRow) -> bool:
    return len(row) > 1 and any(run.rect.width < 9 * run.size for run in row[1:])


def _runs_on(above: PdfRow, row: PdfRow, longest: float) -> bool:
    """Whether a sentence wraps from one row into the other."""
    last, first = joined(above), row[0].text[0]
    full = last.rect.width > max(0.72 * longest, _SHORTEST_LINE * last.size)
    return (
        full
        and not _ENDED.search(last.text[-4:])
        and first.isalnum()
        and not (first.isupper() or _ITEM.match(row[0].text))
    )
