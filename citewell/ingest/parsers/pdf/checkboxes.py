"""Finds a form's check boxes and radio buttons, whether they are fields or drawings, and writes them as ☒ and ☐."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pymupdf

from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect
from citewell.ingest.parsers.pdf.text import PdfSpan
from citewell.ingest.parsers.pdf.visibility import DrawnShape, RawSpan, StrokedPath, drawn_around
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED

_SMALLEST, _LARGEST = 6.0, 26.0
"""A box's side, in points. Bullets and the markers of a chart are smaller."""
_BOX_GLYPH = re.compile("[☐□▢◻❏❐❑❒○◯❍\uf06f\uf071\uf0a8]")
_TICK_GLYPHS = frozenset("xX×✓✔✕✖✗✘√●•■\uf0fc\uf0fb")
_INK, _DARK = 25, 70
"""Out of 255, how far from the paper's shade an outline is, and a tick."""
_SECTORS = 16
_MOST_SQUARES = 2_000
"""A page with more is a map or a mosaic, and comparing them all would take minutes."""


class Checkbox(NamedTuple):
    rect: Rect
    ticked: bool


class Filling(Enum):
    BLANK = auto()
    MARKED = auto()
    """A dark mark on a pale ground."""
    REVERSED = auto()
    """A pale mark on a dark ground."""
    SOLID = auto()


class Outline(NamedTuple):
    """A closed square or circle, which may turn out to be a check box."""

    rect: Rect
    round: bool
    filling: Filling


def find_checkboxes(
    page: pymupdf.Page,
    stored: PageFrame,
    raws: Sequence[RawSpan],
    by_letter: Callable[[], Sequence[RawSpan]],
    shapes: Sequence[DrawnShape],
    paths: Sequence[StrokedPath],
) -> list[Checkbox]:
    """`by_letter` gives `raws` again with the place of each character, which takes time."""
    boxes = list(_fields(page)) if page.first_widget else []
    strokes = [path.rect for path in paths if path.sloping and max(path.rect.width, path.rect.height) < 2 * _LARGEST]
    ticks = strokes + [raw.rect for raw in raws if len(raw.span["text"]) < 4 and _is_tick(raw)]
    if ticks and any(_BOX_GLYPH.search(raw.span["text"]) and any(map(raw.rect.holds, ticks)) for raw in raws):
        glyphs = (
            Rect(*char["bbox"]) for raw in by_letter() for char in raw.span["chars"] if _BOX_GLYPH.match(char["c"])
        )
        boxes += [Checkbox(glyph, True) for glyph in glyphs if _marks_in(glyph, ticks) and not _is_taken(glyph, boxes)]
    sheet = Rect(0, 0, stored.width, stored.height)
    squares = [
        square for square in _squares(shapes, paths, ticks) if sheet.holds(square) and not _is_taken(square, boxes)
    ]
    squares = [square for square in squares if _is_by_text(square, raws) and not _is_in_chart(square, shapes, paths)]
    if not squares:
        return boxes
    pixels, places = drawn_around(page, stored, squares, 3)
    outlines = []
    for square, place in zip(squares, places, strict=True):
        if outline := outline_at(pixels, place):
            outlines.append(outline._replace(rect=square))
    outlines = [one for one in outlines if one.filling is Filling.BLANK or not _holds_text(one.rect, by_letter())]
    swatches = {one: colour for one in outlines if (colour := _colour_in_chart(one, shapes)) is not None}
    legend = [one for one in swatches if one.filling is Filling.SOLID or len(set(swatches.values())) > 1]
    outlines = [one for one in outlines if not any(_are_kin(one, swatch) for swatch in legend)]
    fills = [shape.rect for shape in shapes if not shape.thin]
    return boxes + checkboxes_among(outlines, lambda one: _has_tick(one, ticks, fills))


def outline_at(pixels: np.ndarray, place: Rect) -> Outline | None:
    """The square or circle that fills `place` in a grey or RGB picture, if there is one."""
    x0, y0, x1, y1 = (max(round(edge), 0) for edge in place.grown(0.25 * place.width))
    patch = np.atleast_3d(pixels[y0:y1, x0:x1]).mean(axis=2)
    rows, columns = np.indices(patch.shape)
    u, v = 2 * (columns + x0 + 0.5 - place.mid_x) / place.width, 2 * (rows + y0 + 0.5 - place.mid_y) / place.height
    radius, reach = np.hypot(u, v), np.maximum(abs(u), abs(v))
    outside, core, border = patch[reach > 1.25], radius < 0.6, (radius > 0.8) & (reach < 1.15)
    if not outside.size or not core.any():
        return None
    depth = abs(patch - np.median(outside))
    sectors = (np.arctan2(v, u) * _SECTORS / (2 * np.pi)).round().astype(int) % _SECTORS
    if len(set(sectors[border & (depth > _INK)])) < _SECTORS or (depth[reach > 1.25] > _DARK).mean() > 0.25:
        return None
    corners = set(sectors[(np.minimum(abs(u), abs(v)) > 0.84) & (reach < 1.1) & (depth > _INK)])
    if np.ptp(depth[core]) > _DARK:
        filling = Filling.REVERSED if (depth[radius < 0.8] > _DARK).mean() > 0.68 else Filling.MARKED
    elif depth[core].mean() > _DARK:
        filling = Filling.SOLID
    elif depth.max() < _DARK and depth[core].mean() > _INK and np.ptp(depth[radius < 0.8]) > 0.4 * depth.max():
        filling = Filling.MARKED  # A submitted form prints its controls greyed out.
    elif depth[border].max() > depth[core].mean() + _INK and patch[core].mean() > 255 - _DARK:
        filling = Filling.BLANK
    else:
        return None
    return Outline(place, len(corners) < 3, filling)


def checkboxes_among(outlines: Sequence[Outline], has_tick: Callable[[Outline], bool]) -> list[Checkbox]:
    """A blank square is a check box. Anything else could be a bullet or an icon, so it needs a tick or a fellow."""
    boxes = []
    for one in outlines:
        blank = one.filling is Filling.BLANK
        others = [other for other in outlines if (other.filling is Filling.BLANK) != blank and _are_kin(one, other)]
        if blank:
            in_a_row = any(other is not one and other.rect.shared_height(one.rect) > 0 for other in outlines)
            alone = not one.round or (in_a_row and one.rect.width < 0.7 * _LARGEST)
        else:
            alone = one.filling is not Filling.SOLID and has_tick(one)
        # In a nested list, solid and hollow bullets are indented differently.
        lined_up = (max(other.rect.shared_width(one.rect), other.rect.shared_height(one.rect)) > 0 for other in others)
        if alone or any(lined_up):
            boxes.append(Checkbox(one.rect, not blank))
    return boxes


def drop_glyphs(raws: Sequence[RawSpan], boxes: Sequence[Checkbox]) -> None:
    """Blanks out the characters that draw a box or its tick, since the box will be written in their place."""
    for raw in raws:
        span = raw.span
        near = [box.rect for box in boxes if box.rect.shared_height(Rect(*span["bbox"])) > 0]
        for char in span["chars"] if near else ():
            drawn = len(span["text"].strip()) == 1 or char["c"] in _TICK_GLYPHS or _BOX_GLYPH.match(char["c"])
            if drawn and any(rect.holds(Rect(*char["bbox"])) for rect in near):
                char["c"] = " "
        span["text"] = "".join(char["c"] for char in span["chars"])


def with_checkboxes(spans: Sequence[PdfSpan], boxes: Sequence[Checkbox], shapes: Sequence[Rect]) -> list[PdfSpan]:
    """Each box becomes a word on the line of its label, and reaches up to the label so that the two stay together."""
    before: dict[PdfSpan, PdfSpan] = {}
    after: dict[PdfSpan, PdfSpan] = {}
    loose = []
    for rect, ticked in boxes:
        mark = PdfSpan(CHECKED if ticked else UNCHECKED, rect, rect.height, spaced=True)
        level = [span for span in spans if span.rect.shared_height(rect) > 0.3 * min(rect.height, span.size)]
        if not level:
            loose.append(mark)
            continue
        label = min(level, key=lambda span: _distance(span, rect))
        mark = label._replace(text=mark.text, rect=label.rect._replace(x0=rect.x0, x1=rect.x1), spaced=True)
        follows = label.rect.mid_x > rect.mid_x
        side, space = before if follows else after, 0.25 * label.size
        x0, x1 = (rect.x1 + 1, label.rect.x0) if follows else (label.rect.x1, rect.x0 - 1)
        walled = any(x0 < shape.x0 <= shape.x1 < x1 and shape.y0 < rect.mid_y < shape.y1 for shape in shapes)
        if label in side or walled or x1 - x0 > 2 * label.size:
            loose.append(mark)
        elif follows:
            side[label] = mark._replace(rect=mark.rect._replace(x1=max(label.rect.x0 - space, rect.mid_x)))
        else:
            side[label] = mark._replace(rect=mark.rect._replace(x0=min(label.rect.x1 + space, rect.mid_x)))
    placed = []
    for span in spans:
        placed += [before[span], span._replace(spaced=True)] if span in before else [span]
        placed += [after[span]] if span in after else []
    return placed + loose


def _distance(span: PdfSpan, box: Rect) -> float:
    """A label more often follows its box."""
    gap = max(-span.rect.shared_width(box), 0) + abs(span.rect.mid_y - box.mid_y)
    return gap if span.rect.mid_x > box.mid_x else 1.3 * gap + 1


def _fields(page: pymupdf.Page) -> Iterator[Checkbox]:
    for field in page.widgets([pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON]):
        # The buttons of a group share one value. The appearance state says which of them shows it.
        kind, state = page.parent.xref_get_key(field.xref, "AS")
        state = state.lstrip("/") if kind == "name" else field.field_value
        if field.field_display != 1 and not field.rect.is_empty:
            yield Checkbox(Rect(*field.rect), state not in ("Off", "", None, False))


def _squares(shapes: Sequence[DrawnShape], paths: Sequence[StrokedPath], ticks: Sequence[Rect]) -> list[Rect]:
    """The places that have the size and proportions of a box, and do not touch another as a grid's cells do."""
    found = [path.rect for path in paths if (path.curved or len(path.lines) > 3) and _is_square(path.rect)]
    found += [rectangle for path in paths for rectangle in path.rectangles if _is_square(rectangle)]
    found += _four_sided([shape.rect for shape in shapes if shape.thin] + [line for p in paths for line in p.lines])
    fills = [shape for shape in shapes if not shape.thin and _is_square(shape.rect)]
    if len(found) + len(fills) > _MOST_SQUARES:
        return []
    found += [shape.rect for shape in fills if not shape.solid]
    # A plain filled square is usually a bullet or a cell's shading, unless something is drawn in it.
    inner = [*ticks, *(shape.rect for shape in fills if shape.pale)] if fills else []
    solids = [shape.rect for shape in fills if shape.solid and not shape.pale]
    found += [rect for rect in solids if found or any(rect.holds(one) and one.area < 0.95 * rect.area for one in inner)]
    squares: list[Rect] = []
    for rect in sorted(set(found), key=lambda rect: (-rect.area, rect)):
        if not any(other.holds(rect) for other in squares):
            squares.append(rect)
    return [one for one in squares if not any(_touch(one, other) for other in squares if other is not one)]


def _four_sided(lines: Sequence[Rect]) -> Iterator[Rect]:
    """Squares that are drawn one side at a time."""
    uprights = sorted(line for line in lines if line[2] - line[0] < 2 and _SMALLEST < line[3] - line[1] < _LARGEST)
    levels = [line for line in lines if line[3] - line[1] < 2 < line[2] - line[0] < _LARGEST] if uprights else []
    starts = [line.x0 for line in uprights]
    for left in uprights if 0 < len(levels) <= _MOST_SQUARES else ():
        near, far = (bisect_right(starts, left.x0 + share * left.height) for share in (0.8, 1.25))
        for right in (right for right in uprights[near:far] if abs(right.y0 - left.y0) < 1):
            square = left._replace(x1=right.x1)
            if sum(square.grown(1.5).holds(line) and line.width < 1.3 * square.width for line in levels) > 1:
                yield square


def _is_square(rect: Rect) -> bool:
    width, height = rect[2] - rect[0], rect[3] - rect[1]
    return _SMALLEST <= width <= _LARGEST and _SMALLEST <= height <= _LARGEST and 0.8 < width / height < 1.25


def _touch(one: Rect, other: Rect) -> bool:
    return one.shared_width(other) > -0.5 and one.shared_height(other) > -0.5


def _is_taken(rect: Rect, boxes: Sequence[Checkbox]) -> bool:
    return any(box.rect.holds(rect) or rect.holds(box.rect) for box in boxes)


def _is_tick(raw: RawSpan) -> bool:
    text = raw.span["text"]
    return len(text) < 4 and (
        text.strip() in _TICK_GLYPHS or ("Dingbats" in raw.span["font"] and not _BOX_GLYPH.search(text))
    )


def _is_by_text(square: Rect, raws: Sequence[RawSpan]) -> bool:
    """Whether text stands level with it, in a size beside which it is too large for a bullet."""
    return any(
        0.6 * raw.span["size"] <= square.width < 3 * raw.span["size"]
        and max((box := raw.rect).shared_height(square), 0 if raw.held % 2 == 0 else box.shared_width(square)) > 2
        for raw in raws
    )


def _is_in_chart(square: Rect, shapes: Sequence[DrawnShape], paths: Sequence[StrokedPath]) -> bool:
    """Whether it is a marker on a chart's line, or a short bar that stands against a longer one."""
    lines = (path.rect for path in paths if path.sloping and path.rect.width > 5 * square.width)
    bars = (shape.rect for shape in shapes if shape.solid and not shape.thin and _touch(shape.rect, square))
    return any(line.grown(2).holds(square) for line in lines) or any(
        not bar.holds(square) and abs(bar.x0 - square.x0) < 1 and abs(bar.height - square.height) < 1 for bar in bars
    )


def _holds_text(square: Rect, raws: Sequence[RawSpan]) -> bool:
    """A number in a circle, or a letter in a cell, is not a tick."""
    near = (raw for raw in raws if raw.rect.shared_height(square) > 0 and not _is_tick(raw))
    inside = (char["c"] for raw in near for char in raw.span["chars"] if square.holds(Rect(*char["bbox"])))
    return any(char.strip() and char not in _TICK_GLYPHS for char in inside)


def _colour_in_chart(outline: Outline, shapes: Sequence[DrawnShape]) -> int | None:
    """Its fill, if a larger shape has the same. A legend's swatch has the colour of the chart's bars or slices."""
    rect = outline.rect
    fills = [shape for shape in shapes if not shape.thin and shape.colour != 0xFFFFFF]
    own = {shape.colour for shape in fills if rect.holds(shape.rect) and 0.8 < shape.rect.width / rect.width < 1.2}
    larger = (shape.colour for shape in fills if shape.colour in own and shape.rect.area > 3 * rect.area)
    return next(larger, None) if outline.filling in (Filling.SOLID, Filling.BLANK) else None


def _are_kin(one: Outline, other: Outline) -> bool:
    return one.round == other.round and 0.8 < one.rect.width / other.rect.width < 1.25


def _marks_in(box: Rect, marks: Sequence[Rect]) -> int:
    return sum(box.holds(mark) and 0.2 * box.width < max(mark.width, mark.height) < 2.5 * box.height for mark in marks)


def _has_tick(outline: Outline, ticks: Sequence[Rect], fills: Sequence[Rect]) -> bool:
    """Hatching has more strokes than a tick, and a logo is filled rather than stroked."""
    if outline.filling is Filling.MARKED and not outline.round:
        ticks = [*ticks, *(fill for fill in fills if fill.width < 0.9 * outline.rect.width)]
    return 0 < _marks_in(outline.rect, ticks) <= 3
