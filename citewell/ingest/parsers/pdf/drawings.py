"""Where a page has charts and diagrams. The layout model finds a drawing only as far as it has labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pymupdf

from citewell.core.blocks import Box
from citewell.ingest.parsers.pdf.files import FAILURES, open_pdf

_FEWEST_MARKS = 5
"""A frame with round corners has four."""
_MOST_PATHS = 2_000
"""Clustering takes time with the square of their number, so only the largest take part."""
_GAP, _THIN = 12, 3
_BACKDROP = 0.8


def drawn_areas(path: Path) -> Iterator[Box]:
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
