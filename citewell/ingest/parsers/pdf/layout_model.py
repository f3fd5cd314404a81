"""PyMuPDF's layout model, which finds a page's tables and figures and names its other areas."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from statistics import median
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pymupdf

from citewell.ingest.parsers.pdf.content import PageContent
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect, around

_SIZE, _MARGIN, _WIDTH, _HEIGHT = 10, 60, 595, 842
"""An ordinary page, in points. The model takes a closely cropped table in large print for a picture."""
_FEATURE_MAP = (1, 32, 150, 150)


class LayoutRegion(NamedTuple):
    label: str
    """`table`, `picture`, `text`, `title`, `section-header`, `caption`, `footnote`, `page-header` and so on."""
    rect: Rect
    row_edges: tuple[float, ...] = ()
    column_edges: tuple[float, ...] = ()


def find_regions(page: pymupdf.Page, frame: PageFrame) -> list[LayoutRegion]:
    if frame.mirrored:
        return [
            LayoutRegion(label, rect.mirrored(frame.width), rows, tuple(frame.width - x for x in reversed(columns)))
            for label, rect, rows, columns in find_regions(page, replace(frame, mirrored=False))
        ]
    if not frame.held and not frame.shown:
        return [_region(found) for found in _model().predict(page, return_raw=True)]
    # The model reads only upright text on an unrotated page.
    page.set_rotation(0)
    try:
        with pymupdf.open() as scratch:
            upright = scratch.new_page(width=frame.width, height=frame.height)
            upright.show_pdf_page(upright.rect, page.parent, page.number, rotate=-90 * frame.held)
            return [_region(found) for found in _model().predict(upright, return_raw=True)]
    finally:
        page.set_rotation(90 * frame.shown)


def find_grid(page: pymupdf.Page, table: Rect, content: PageContent) -> LayoutRegion:
    """The edges of a table's rows and columns, on an unrotated page, from the grid's network alone."""
    picture = page.get_pixmap(clip=pymupdf.Rect(table))
    pixels = np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width, 3)
    texts = np.array([span.rect for span in content.main.spans if table.holds(span.rect)]) - (picture.x, picture.y) * 2
    grid, _ = _model().table_grid_extractor.predict(pixels, texts)
    rows, columns = (picture.y + float(y) for y in grid.h_lines), (picture.x + float(x) for x in grid.v_lines)
    return LayoutRegion("table", table, tuple(rows), tuple(columns))


def _region(found: dict[str, Any]) -> LayoutRegion:
    rect = Rect(*map(float, found["group_bbox"][:4]))
    grid = found.get("table_grid")
    if grid is None:
        return LayoutRegion(found["class_name"], rect)
    rows, columns = (rect.y0 + float(y) for y in grid.h_lines), (rect.x0 + float(x) for x in grid.v_lines)
    return LayoutRegion(found["class_name"], rect, tuple(rows), tuple(columns))


@cache
def _model() -> Any:
    import cv2
    import onnxruntime

    from citewell.ingest.parsers.onnx_sessions import open_session

    # The package offers no settings for its sessions, which would spin on every core. Unless it finds a model in
    # place, it also loads one as it is imported.
    with (
        patch.object(onnxruntime, "InferenceSession", lambda path, **_: open_session(_lightened(path))),
        patch.object(pymupdf, "_get_layout", _model),
    ):
        model = import_module("pymupdf.layout.onnx.BoxRFDGNN").BoxRFDGNN(use_sort=True)
    # Its own copy of OpenCV's function, in NumPy, takes a tenth of all its time.
    for part in (model.feature_extractor, model.table_grid_extractor):
        vars(import_module(type(part).__module__))["resize_image"] = cv2.resize
    return model


def _lightened(path: str) -> bytes:
    """Halves the time of the network that looks at the page's picture. The others stay as they are."""
    import onnx

    graph = (network := onnx.load(path)).graph
    slopes = {weight.name: weight for weight in graph.initializer if set(weight.dims) == {1}}
    feature_maps = {name for node in graph.node if "combined" in node.output for name in node.input}
    for node in graph.node:
        if node.op_type == "PRelu" and node.input[1] in slopes:
            # With one slope the two are the same, but the runtime folds only this one into its convolution.
            node.op_type, slope = "LeakyRelu", onnx.numpy_helper.to_array(slopes[node.input.pop()])
            node.attribute.append(onnx.helper.make_attribute("alpha", slope.item()))
        elif node.op_type == "Resize" and node.output[0] in feature_maps:
            # They are enlarged only to be pooled over each line of text, and half the size serves as well.
            node.input[3] = f"{node.output[0]}_shape"
            graph.initializer.append(onnx.numpy_helper.from_array(np.array(_FEATURE_MAP, np.int64), node.input[3]))
    del graph.value_info[:]
    for output in graph.output if feature_maps else ():
        output.type.tensor_type.ClearField("shape")
    return bytes(network.SerializeToString())


def scan_regions(content: PageContent) -> list[LayoutRegion]:
    spans = content.main.spans
    scale = _SIZE / median(span.size for span in spans)
    area = around(span.rect for span in spans)
    there = pymupdf.Matrix(scale, 0, 0, scale, _MARGIN - scale * area.x0, _MARGIN - scale * area.y0)
    width, height = max(scale * area.width + 2 * _MARGIN, _WIDTH), max(scale * area.height + 2 * _MARGIN, _HEIGHT)
    with pymupdf.open() as scratch:
        page = scratch.new_page(width=width, height=height)
        _set(page, content, there)
        regions = find_regions(page, PageFrame(1, width, height, 0, 0))
    return [
        LayoutRegion(
            region.label,
            Rect(*pymupdf.Rect(region.rect) * ~there),
            tuple((y - there.f) / scale for y in region.row_edges),
            tuple((x - there.e) / scale for x in region.column_edges),
        )
        for region in regions
        # The replica has no pictures, so what looks like one is sparse text, such as a form's.
        if region.label != "picture"
    ]


def _set(page: pymupdf.Page, content: PageContent, there: pymupdf.Matrix) -> None:
    fonts, writer = {False: pymupdf.Font("helv"), True: pymupdf.Font("hebo")}, pymupdf.TextWriter(page.rect)
    for span in content.main.spans:
        text = "".join(letter if letter.isascii() else "on" if letter.isalpha() else "-" for letter in span.text)
        size = min(span.size, span.rect.width / fonts[span.bold].text_length(text, 1))
        origin = pymupdf.Point(span.rect.x0, span.rect.y1 - 0.22 * span.size) * there
        writer.append(origin, text, fonts[span.bold], max(size * there.a, 1))
    writer.write_text(page)
    rules = page.new_shape()
    for rule in content.shapes:
        rules.draw_line(pymupdf.Point(rule[:2]) * there, pymupdf.Point(rule[2:]) * there)
    rules.finish(width=0.5, closePath=False)
    rules.commit()
