"""Taking a page's tables and figures out of its running text."""

from collections.abc import Sequence

from citewell.ingest.parsers.pdf.captions import FIGURE_TITLE
from citewell.ingest.parsers.pdf.columns import Item
from citewell.ingest.parsers.pdf.content import Content, Layer
from citewell.ingest.parsers.pdf.drafts import Part
from citewell.ingest.parsers.pdf.geometry import Rect, around
from citewell.ingest.parsers.pdf.layout import Region
from citewell.ingest.parsers.pdf.prose import lined_block
from citewell.ingest.parsers.pdf.tables import table_parts
from citewell.ingest.parsers.pdf.text import Run, joined, rows_of, run_of, runs_of

_SMALLEST_FIGURE = 48
"""In points. Smaller pictures are icons, bullets and ornaments."""


def carve(content: Content, regions: Sequence[Region]) -> tuple[list[Item], list[Layer]]:
    """The tables, the figures and the runs outside them; and what is left of the text in other directions."""
    frame = content.main.frame
    runs = runs_of(content.main.spans)
    turned = _turned_runs(content)
    free = dict.fromkeys([*runs, *turned])
    wholes: list[Item] = []
    for region in regions:
        if region.label == "table":
            inside = [run for run in free if region.rect.grown(1).holds(run.rect)]
            if tables := table_parts(rows_of(inside), frame, content.shapes, region):
                wholes += tables
                free = dict.fromkeys(run for run in free if not region.rect.grown(1).holds(run.rect))
    for area in _figure_areas(content, regions, runs):
        if any(whole.rect.holds(area) or area.holds(whole.rect) for whole in wholes):
            continue
        inside = [run for run in free if area.holds(run.rect) and not FIGURE_TITLE.match(run.text)]
        rect = around([area, *(run.rect for run in inside)])
        lines = [[joined(row)] for row in rows_of(run for run in inside if run not in turned)]
        lines += [[run] for run in inside if run in turned]
        wholes.append(Part(block=lined_block("figure", lines, frame, rect), rect=rect))
        for run in inside:
            del free[run]
    asides = [
        Layer(layer.frame, [span for run in free if (of := turned.get(run)) and of[0] is layer for span in of[1].spans])
        for layer in content.asides
    ]
    return [*wholes, *(run for run in free if run not in turned)], asides


def _turned_runs(content: Content) -> dict[Run, tuple[Layer, Run]]:
    """Text in other directions, such as a column's name or an axis's, as it lies among the main text."""
    turned = {}
    for layer in content.asides:
        for run in runs_of(layer.spans):
            rect = layer.frame.moved(run.rect, content.main.frame.held)
            turned[run_of([run.spans[0]._replace(text=run.text, rect=rect, spaced=True)])] = (layer, run)
    return turned


def _figure_areas(content: Content, regions: Sequence[Region], runs: Sequence[Run]) -> list[Rect]:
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
