"""Fits a table to A4: upright, else sideways, else in several bands of columns. Lengths are in points."""

from dataclasses import dataclass

from citewell.reports.rendering.elements import GridColumn, Layout, Picture, ReportGrid, ReportParagraph, plain
from citewell.reports.rendering.labels import ReportLabels
from citewell.reports.rendering.style import ems

SHORT_SIDE, LONG_SIDE, MARGIN = 595.0, 842.0, 54.0
CELL_SIZE, CELL_PADDING = 8.5, 4.0
_UPRIGHT_ROOM = SHORT_SIDE - 2 * MARGIN
_TALLEST_PICTURE = 620.0
_UNBROKEN, _WIDEST_TEXT, _LONGEST_NUMBER = 11.5, 40.0, 28.0
"""In ems. A date with its time is not broken."""


@dataclass(frozen=True)
class Band:
    caption: ReportParagraph
    columns: list[GridColumn]
    widths: list[float]


def page_sizes(layout: Layout) -> list[tuple[float, float]]:
    """One for each part. The title, summary and outline turn with the first section, to share its page."""
    wide = [
        any(isinstance(grid, ReportGrid) and sum(map(_least, grid.columns)) > _UPRIGHT_ROOM for grid in part.elements)
        for part in layout.parts
    ]
    opening = sum(part.anchor in ("summary", "contents") for part in layout.parts)
    if len(wide) > opening:
        wide[:opening] = [any(wide[: opening + 1])] * opening
    return [(LONG_SIDE, SHORT_SIDE) if turned else (SHORT_SIDE, LONG_SIDE) for turned in wide or [False]]


def picture_size(picture: Picture, page_height: float) -> tuple[float, float]:
    width = min(_UPRIGHT_ROOM, min(_TALLEST_PICTURE, page_height - 2 * MARGIN - 80) / picture.aspect)
    return width, width * picture.aspect


def bands(grid: ReportGrid, room: float, words: ReportLabels) -> list[Band]:
    """Each repeats the first column, which tells the rows apart."""
    least = [_least(column) for column in grid.columns]
    groups = [[0]] if least else []
    for n in range(1, len(least)):
        if len(groups[-1]) > 1 and sum(least[member] for member in groups[-1]) + least[n] > room:
            groups.append([0])
        groups[-1].append(n)
    further = plain("caption", words.more_columns.format(grid.name))
    return [
        _band(further if n else grid.caption, [grid.columns[m] for m in group], [least[m] for m in group], room)
        for n, group in enumerate(groups)
    ]


def _band(caption: ReportParagraph, columns: list[GridColumn], least: list[float], room: float) -> Band:
    wishes = [max(_most(column) - width, 0) for column, width in zip(columns, least, strict=True)]
    granted = min(max(room - sum(least), 0) / (sum(wishes) or 1), 1)
    widths = [width + wish * granted for width, wish in zip(least, wishes, strict=True)]
    # Stretched over the page, the cells of a narrow table are too far apart to be read as rows.
    total = room if sum(widths) > 0.55 * room else max(0.55 * room, sum(widths))
    return Band(caption, columns, [width * total / sum(widths) for width in widths])


def _least(column: GridColumn) -> float:
    cells = min(max(map(ems, column.cells), default=0), _LONGEST_NUMBER if column.numeric else _UNBROKEN)
    heading = min(max(map(ems, column.heading.split()), default=0) * 1.08, _UNBROKEN)
    return max(cells, heading, 1) * CELL_SIZE + 2 * CELL_PADDING


def _most(column: GridColumn) -> float:
    return min(max([ems(column.heading) * 1.08, *map(ems, column.cells)]), _WIDEST_TEXT) * CELL_SIZE + 2 * CELL_PADDING
