"""Finds a page's pictures, charts and diagrams, tells their labels from body text, and places them among the blocks."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pymupdf

from citewell.core.blocks import Box
from citewell.ingest.parsers.pdf.captions import FIGURE_TITLE
from citewell.ingest.parsers.pdf.content import PageContent
from citewell.ingest.parsers.pdf.drafts import DraftBlock
from citewell.ingest.parsers.pdf.files import FAILURES, open_pdf
from citewell.ingest.parsers.pdf.geometry import Rect, around
from citewell.ingest.parsers.pdf.layout_model import LayoutRegion
from citewell.ingest.parsers.pdf.paragraphs import MARKER
from citewell.ingest.parsers.pdf.text import PdfRow, PdfRun, joined, rows_of

_SMALLEST_FIGURE = 48
"""In points. Smaller pictures are icons, bullets and ornaments."""
_SENTENCE_END = re.compile(r"[^\W\d]{2}[.!?。][\"”’)]?$|\d\.$")
_FEWEST_MARKS = 5
"""A frame with round corners has four."""
_MOST_PATHS = 2_000
"""Clustering takes time with the square of their number, so only the largest take part."""
_GAP, _THIN = 12, 3
_BACKDROP = 0.8


def figure_areas(content: PageContent, regions: Sequence[LayoutRegion], runs: Sequence[PdfRun]) -> list[Rect]:
    frame = content.main.frame
    areas: list[Rect] = []
    for area in [*(region.rect for region in regions if region.label == "picture"), *content.pictures]:
        if min(area.width, area.height) < _SMALLEST_FIGURE:
            continue
        # A scan under its text layer, or a backdrop, is the page itself.
        text = [run for run in runs if area.holds(run.rect)]
        prose = sum(run.rect.width > 20 * run.size for run in text)
        if prose > 3 or (text and area in content.pictures and area.area > 0.6 * frame.width * frame.height):
            continue
        met = [other for other in areas if other.shared_width(area) > -2 and other.shared_height(area) > -2]
        areas = [*(other for other in areas if other not in met), around([area, *met])]
    return areas


def labels_in(area: Rect, runs: Sequence[PdfRun]) -> list[PdfRun]:
    """The text that belongs to a figure. The layout model's area often takes in lines of a paragraph as well."""
    inside = [run for run in runs if area.holds(run.rect)]
    if not inside:
        return []
    near = [run for run in runs if min(area.shared_height(run.rect), area.shared_width(run.rect)) > -4 * run.size]
    lines = [joined(pieces) for row in rows_of(near) for pieces in _lines_of(row)]
    long = [line for line in lines if line.rect.width > 8 * line.size and _words(line) > 3]
    body = {line for line in lines if FIGURE_TITLE.match(line.text)}
    body.update(line for line in lines if _words(line) > 2 and (_SENTENCE_END.search(line.text) or line.text[0] == "•"))
    body.update(line for line in long if line.rect.width > 1.1 * area.width or MARKER.match(line.text))
    for line in long:
        for below in (other for other in lines if _is_next_line(line, other, 0.75)):
            if below in long or below.text[0].islower() or _SENTENCE_END.search(below.text):
                body.update((line, below))
    body.update([line for line in lines if line.bold and any(_is_next_line(line, other, 1.5) for other in body)])
    kept = {id(span) for line in body for span in line.spans}
    return [run for run in inside if id(run.spans[0]) not in kept]


def captions_side_by_side(runs: Sequence[PdfRun]) -> list[list[PdfRun]]:
    """The lines of each caption that has another beside it, and would be read across into that one."""
    titles = [run for run in runs if run.text[0] in "FfCcDdGg그[<" and FIGURE_TITLE.match(run.text)]
    captions = []
    for title in titles:
        beside = [other for other in titles if other is not title and other.rect.shared_height(title.rect) > 0]
        if beside:
            right = min((other.rect.x0 for other in beside if other.rect.x0 > title.rect.x0), default=math.inf)
            own = (run for run in runs if run.rect.mid_y > title.rect.y0 and title.rect.x0 < run.rect.x1 < right)
            lines = [[title]]
            for row in rows_of(run for run in own if run is not title and run not in titles):
                if row[0].rect.shared_height(title.rect) > title.size / 2:
                    lines[0] += row
                elif _is_next_line(joined(lines[-1]), joined(row), 0.5):
                    lines.append(row)
                else:
                    break
            captions.append([joined(line) for line in lines])
    return captions


def with_floats(parts: Sequence[DraftBlock], floats: Sequence[DraftBlock]) -> list[DraftBlock]:
    """Puts each figure or caption after the text above it. It never comes between the lines of a paragraph."""
    placed = list(parts)
    for item in sorted(floats, key=lambda item: (round(item.rect.y0 / 12), item.rect.x0)):
        stacked = [at for at, part in enumerate(placed) if part.rect.shared_width(item.rect) > 0]
        stacked = stacked or list(range(len(placed)))
        above = [at for at in stacked if placed[at].rect.y0 < item.rect.y0 + 12]
        placed.insert(above[-1] + 1 if above else stacked[0] if stacked else 0, item)
    return placed


def _lines_of(row: PdfRow) -> list[PdfRow]:
    """Justified text has wide spaces, but not as wide as those between labels."""
    lines = [row[:1]]
    for run in row[1:]:
        gap = run.rect.x0 - lines[-1][-1].rect.x1
        if (
            gap > 1.5 * run.size
            or abs(run.size - lines[-1][-1].size) > 0.5
            or min(_words(run), _words(lines[-1][-1])) > 3
        ):
            lines.append([])
        lines[-1].append(run)
    return lines


def _words(line: PdfRun) -> int:
    """Roughly. Chinese and Japanese have no spaces."""
    words = sum(any(map(str.isalpha, word)) for word in line.text.split())
    return words if line.text.isascii() else max(words, sum(char > "\u3000" for char in line.text) // 3)


def _is_next_line(line: PdfRun, below: PdfRun, widest_gap: float) -> bool:
    gap, alike = (below.rect.y0 - line.rect.y1) / line.size, line.bold or abs(line.size - below.size) < 0.1 * line.size
    return (
        alike
        and -0.3 < gap < widest_gap
        and line.rect.shared_width(below.rect) > 0.5 * min(line.rect.width, below.rect.width)
    )


def drawn_areas(path: Path) -> Iterator[Box]:
    """The charts and diagrams of a whole file. The layout model finds a drawing only as far as it has labels."""
    with open_pdf(path) as document:
        for number in range(1, document.page_count + 1):
            try:
                yield from _areas(document[number - 1], number)
            except FAILURES:  # A damaged page has its warning already.
                continue


def _areas(page: pymupdf.Page, number: int) -> Iterator[Box]:
    width, height = page.rect.width, page.rect.height
    paths = [path for path in page.get_drawings() if path["rect"].get_area() < _BACKDROP * width * height]
    paths = sorted(paths, key=lambda path: -path["rect"].width - path["rect"].height)[:_MOST_PATHS]
    marked = [(path["rect"], marks) for path in paths if (marks := _marks(path))]
    if sum(marks for _, marks in marked) < _FEWEST_MARKS:
        return
    for area in page.cluster_drawings(drawings=paths, x_tolerance=_GAP, y_tolerance=_GAP):
        if sum(marks for rect, marks in marked if rect in area) >= _FEWEST_MARKS:
            shown = (area * page.rotation_matrix) & page.rect
            edges = shown.x0 / width, shown.y0 / height, shown.x1 / width, shown.y1 / height
            yield Box(number, *(round(edge, 4) for edge in edges))


def _marks(path: dict[str, Any]) -> int:
    """Its curves, slopes and bars: all but the level and upright lines that rule a table or a form."""
    slanted = sum(
        kind == "c" or (kind == "l" and min(abs(points[0].x - points[1].x), abs(points[0].y - points[1].y)) > 0.5)
        for kind, *points in path["items"]
    )
    if slanted or "f" not in path["type"]:
        return int(slanted)
    bars = [points[0] for kind, *points in path["items"] if kind == "re"] or [path["rect"]]
    return sum(min(bar.width, bar.height) > _THIN for bar in bars)
