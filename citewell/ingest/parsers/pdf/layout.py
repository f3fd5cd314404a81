"""PyMuPDF's layout model, which finds a page's tables and figures and names its other areas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any
from unittest.mock import patch

import pymupdf

from citewell.ingest.parsers.pdf.geometry import Frame, Rect


@dataclass(frozen=True, slots=True)
class Region:
    label: str
    """`table`, `picture`, `text`, `title`, `section-header`, `caption`, `footnote`, `page-header` and so on."""
    rect: Rect
    row_edges: tuple[float, ...] = ()
    column_edges: tuple[float, ...] = ()


def find_regions(page: pymupdf.Page, frame: Frame) -> list[Region]:
    if not frame.held and not frame.shown:
        return [_region(found) for found in _model()(page, return_raw=True)]
    # The model reads only upright text on an unrotated page.
    page.set_rotation(0)
    try:
        with pymupdf.open() as scratch:
            upright = scratch.new_page(width=frame.width, height=frame.height)
            upright.show_pdf_page(upright.rect, page.parent, page.number, rotate=-90 * frame.held)
            return [_region(found) for found in _model()(upright, return_raw=True)]
    finally:
        page.set_rotation(90 * frame.shown)


def _region(found: dict[str, Any]) -> Region:
    rect = Rect(*map(float, found["group_bbox"][:4]))
    grid = found.get("table_grid")
    if grid is None:
        return Region(found["class_name"], rect)
    rows, columns = (rect.y0 + float(y) for y in grid.h_lines), (rect.x0 + float(x) for x in grid.v_lines)
    return Region(found["class_name"], rect, tuple(rows), tuple(columns))


@cache
def _model() -> Callable[..., list[dict[str, Any]]]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession
    # The package makes its sessions as it is imported, and offers no settings. Left alone they spin on every core,
    # and ask the system for all their memory anew on each page.
    with patch.object(onnxruntime, "InferenceSession", lambda path, providers, **_: session(path, options, providers)):
        import_module("pymupdf.layout")
    return pymupdf._get_layout  # type: ignore[return-value]
