"""The layout of a scan. The model reads only PDF pages, so it is given one that is set from the words and the rules."""

from statistics import median

import pymupdf

from citewell.ingest.parsers.pdf.content import Content
from citewell.ingest.parsers.pdf.geometry import Frame, Rect, around
from citewell.ingest.parsers.pdf.layout import Region, find_regions

_SIZE, _MARGIN, _WIDTH, _HEIGHT = 10, 60, 595, 842
"""An ordinary page, in points. The model takes a closely cropped table in large print for a picture."""


def scan_regions(content: Content) -> list[Region]:
    spans = content.main.spans
    scale = _SIZE / median(span.size for span in spans)
    area = around(span.rect for span in spans)
    there = pymupdf.Matrix(scale, 0, 0, scale, _MARGIN - scale * area.x0, _MARGIN - scale * area.y0)
    width, height = max(scale * area.width + 2 * _MARGIN, _WIDTH), max(scale * area.height + 2 * _MARGIN, _HEIGHT)
    with pymupdf.open() as scratch:
        page = scratch.new_page(width=width, height=height)
        _set(page, content, there)
        regions = find_regions(page, Frame(1, width, height, 0, 0))
    return [
        Region(
            region.label,
            Rect(*pymupdf.Rect(region.rect) * ~there),
            tuple((y - there.f) / scale for y in region.row_edges),
            tuple((x - there.e) / scale for x in region.column_edges),
        )
        for region in regions
        # The replica has no pictures, so what looks like one is sparse text, such as a form's.
        if region.label != "picture"
    ]


def _set(page: pymupdf.Page, content: Content, there: pymupdf.Matrix) -> None:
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
