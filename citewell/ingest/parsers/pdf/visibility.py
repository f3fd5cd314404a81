"""What is painted on a page, as PyMuPDF reports it, and which of its text a reader cannot see."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from pymupdf import mupdf

from citewell.ingest.parsers.pdf.files import MAX_PIXELS
from citewell.ingest.parsers.pdf.geometry import THICKEST_RULE, PageFrame, Rect, around

_SMALLEST = 2.0
"""The height, in points, below which print cannot be read."""
_ALIKE = 16
"""How far, out of 255, a colour may be from its background and still vanish in it."""
_STROKE_MARGIN = 1
"""In points, the least by which MuPDF's box around a stroke is larger than its path."""
_BOLD_FONT = re.compile(r"bold|black|heavy|demi|cmbx|-medi$", re.IGNORECASE)
_PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED


class RawSpan(NamedTuple):
    """A span as PyMuPDF gives it. `order` is its place in the order of painting."""

    span: dict[str, Any]
    direction: tuple[float, float]
    spaced: bool
    order: int

    @property
    def rect(self) -> Rect:
        return Rect(*self.span["bbox"])

    @property
    def painted(self) -> bool:
        return bool(self.span["alpha"] >= 8 and self.span["char_flags"] & _PAINTED)

    @property
    def held(self) -> int:
        """The clockwise quarter turns of the stored page after which it runs from left to right."""
        return _turns(self.direction)[0]

    @property
    def slanted(self) -> bool:
        return _turns(self.direction)[1]

    @property
    def bold(self) -> bool:
        return bool(self.span["flags"] & pymupdf.TEXT_FONT_BOLD) or _is_bold(self.span["font"])

    def baseline(self, stored: PageFrame) -> float:
        """Where its letters stand, with the page turned so that they are upright."""
        return stored.moved(Rect(*self.span["origin"], *self.span["origin"]), self.held).y0


class DrawnShape(NamedTuple):
    """The box around a filled or stroked path. For a stroked one it is far too generous."""

    rect: Rect
    colour: int
    solid: bool
    """Whether it is an opaque, filled rectangle."""
    order: int
    stroked: bool
    thin: bool

    @property
    def pale(self) -> bool:
        return is_pale(self.colour)


class StrokedPath(NamedTuple):
    rect: Rect
    lines: list[Rect]
    """The box around each of its straight pieces."""
    rectangles: list[Rect]
    width: float
    pale: bool
    curved: bool
    sloping: bool
    """Whether it has a straight piece that is neither level nor upright, as a tick and a chart's line have."""
    apart: bool
    """Whether none of its pieces begins where the one before it ends."""


def is_pale(colour: int) -> bool:
    return colour & 0xC0C0C0 == 0xC0C0C0


def spans_and_shapes(textpage: pymupdf.TextPage, *, by_letter: bool = False) -> tuple[list[RawSpan], list[DrawnShape]]:
    """With `by_letter`, each span also has its `chars`, which takes three times as long."""
    blocks = (textpage.extractRAWDICT() if by_letter else textpage.extractDICT())["blocks"]
    if sum(not line["spans"] for block in blocks for line in block.get("lines", ())) > 2:
        _restore_widthless(blocks, textpage)
    raws, shapes, spaced = [], [], False
    for order, block in enumerate(blocks):
        if block["type"] == mupdf.FZ_STEXT_BLOCK_VECTOR:
            x0, y0, x1, y1 = block["bbox"]
            stroked, thin = block["stroked"], x1 - x0 <= THICKEST_RULE or y1 - y0 <= THICKEST_RULE
            solid = block["isrect"] and not stroked and block["alpha"] == 255
            shapes.append(DrawnShape(Rect(x0, y0, x1, y1), block["color"], solid, order, stroked, thin))
            continue
        for line in block.get("lines", ()):
            for span in line["spans"]:
                if "chars" in span:
                    span["text"] = "".join([char["c"] for char in span["chars"]])
                if span["text"].strip():
                    raws.append(RawSpan(span, line["dir"], spaced, order))
                spaced = span["text"][-1:].isspace()
    return raws, shapes


def _restore_widthless(blocks: Sequence[dict[str, Any]], textpage: pymupdf.TextPage) -> None:
    """PyMuPDF drops letters that state no width, and LibreOffice states none for some fonts in vertical writing."""
    originals = list(textpage.this)
    for block in (block for block in blocks if "lines" in block):
        for line, original in zip(block["lines"], originals[block["number"]], strict=False):
            for char in (char.m_internal for char in original) if not line["spans"] else ():
                text, size, x, y = chr(char.c), char.size, char.origin.x, char.origin.y
                if unicodedata.east_asian_width(text) in "WF":
                    letter = {"c": text, "origin": (x, y), "bbox": (x, y - 0.88 * size, x + size, y + 0.12 * size)}
                    style = {"size": size, "flags": 0, "font": "", "char_flags": char.flags, "alpha": char.argb >> 24}
                    line["spans"].append(
                        letter | style | {"text": text, "color": char.argb & 0xFFFFFF, "chars": [letter]}
                    )


def stroked_paths(page: pymupdf.Page, shapes: Sequence[DrawnShape]) -> list[StrokedPath]:
    """Tracing them means reading the page again, which is spared if all are fine lines, level or upright."""
    strokes = [shape for shape in shapes if shape.stroked]
    lines = [shape.rect.grown(-_STROKE_MARGIN) for shape in strokes]
    if any(abs(min(line.width, line.height)) > 0.001 for line in lines):
        return list(_traced_paths(page))
    flat = (Rect(x0, y0, x1, y0) if x1 - x0 > y1 - y0 else Rect(x0, y0, x0, y1) for x0, y0, x1, y1 in lines)
    return [
        StrokedPath(line, [line], [], 1, shape.pale, curved=False, sloping=False, apart=True)
        for shape, line in zip(strokes, flat, strict=True)
    ]


def _traced_paths(page: pymupdf.Page) -> Iterator[StrokedPath]:
    for path in page.get_cdrawings():
        if "s" not in path["type"]:
            continue
        lines, rectangles, curved, sloping, apart, end = [], [], False, False, True, None
        for kind, *points in path["items"]:
            if kind == "l":
                (x0, y0), (x1, y1) = points
                lines.append(Rect(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
                sloping = sloping or (abs(x1 - x0) > 0.5 and abs(y1 - y0) > 0.5)
                apart, end = apart and points[0] != end, points[1]
            elif kind == "re":
                x0, y0, x1, y1 = points[0]
                rectangles.append(Rect(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
            else:
                curved = True
        pale, width = min(path.get("color") or (0,)) > 0.75, path.get("width") or 0
        yield StrokedPath(Rect(*path["rect"]), lines, rectangles, width, pale, curved, sloping, apart)


def hidden_spans(
    page: pymupdf.Page,
    stored: PageFrame,
    raws: Sequence[RawSpan],
    shapes: Sequence[DrawnShape],
    pictures: Sequence[Rect],
    *,
    thorough: bool,
) -> set[int]:
    """Positions in `raws`. Only text under suspicion is checked against the drawn page, unless `thorough`."""
    hidden, unpainted, painted = set(), [], []
    for index, raw in enumerate(raws):
        x0, y0, x1, y1 = raw.span["bbox"]
        tiny = raw.span["size"] < _SMALLEST and min(x1 - x0, y1 - y0) < 1.5 * _SMALLEST
        if tiny or x1 < 0 or x0 > stored.width or y1 <= 0 or y0 >= stored.height or y1 <= y0:
            hidden.add(index)
        elif raw.painted:
            painted.append(index)
        else:
            unpainted.append(index)

    scan_layer = {index for index in unpainted if any(picture.holds(raws[index].rect) for picture in pictures)}
    if scan_layer and sum(len(raws[i].span["text"]) for i in scan_layer) < sum(
        len(raws[i].span["text"]) for i in painted
    ):
        scan_layer.clear()
    hidden.update(set(unpainted) - scan_layer)

    suspects = painted if thorough else _suspects(raws, painted, shapes)
    if suspects:
        pixels, places = drawn_around(page, stored, [raws[index].rect for index in suspects], 1)
        # NumPy is several times faster across three planes than across each pixel's three values.
        planes = np.ascontiguousarray(pixels.transpose(2, 0, 1))
        hidden.update(at for at, place in zip(suspects, places, strict=True) if _vanishes(raws[at], place, planes))
    return hidden


def drawn_around(
    page: pymupdf.Page, stored: PageFrame, rects: Sequence[Rect], scale: float
) -> tuple[np.ndarray, list[Rect]]:
    """An RGB picture of the part of the displayed page that holds `rects`, and where each is in it."""
    shown = [stored.moved(rect, stored.shown) for rect in rects]
    clip = pymupdf.Rect(around(shown).grown(10)) & page.rect
    scale = min(scale, math.sqrt(MAX_PIXELS / ((clip.width + 1) * (clip.height + 1))))
    picture = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), clip=clip)
    x, y = picture.x, picture.y
    places = [Rect(x0 * scale - x, y0 * scale - y, x1 * scale - x, y1 * scale - y) for x0, y0, x1, y1 in shown]
    return np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width, 3), places


def _suspects(raws: Sequence[RawSpan], painted: Sequence[int], shapes: Sequence[DrawnShape]) -> list[int]:
    """Text that is nearly white, stands on a shape of its own colour, or has a shape painted over it."""
    colours = {raws[index].span["color"] for index in painted}
    pale = {colour for colour in colours if _alike(colour, 0xFFFFFF)}
    suspects = {index for index in painted if raws[index].span["color"] in pale}
    fills = [shape for shape in shapes if shape.solid and min(shape.rect.width, shape.rect.height) > 2 * _SMALLEST]
    risky = {fill for fill in {shape.colour for shape in fills} if any(_alike(fill, colour) for colour in colours)}
    first = raws[painted[0]].order if painted else 0
    fills = [shape for shape in fills if shape.colour in risky or shape.order > first]
    if fills and painted:
        x0, y0, x1, y1, order = np.array([(*raws[index].span["bbox"], raws[index].order) for index in painted]).T
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        for fill in fills:
            under = (fill.rect.y0 < y) & (y < fill.rect.y1) & (fill.rect.x0 < x) & (x < fill.rect.x1)
            suspects.update(
                painted[int(at)] for at in np.flatnonzero(under & (fill.colour in risky or order < fill.order))
            )
    return sorted(suspects)


def _vanishes(raw: RawSpan, place: Rect, planes: np.ndarray) -> bool:
    x0, y0, x1, y1 = (max(int(edge), 0) for edge in place)
    patch = planes[:, y0 : y1 + 1, x0 : x1 + 1]
    if not patch.size:
        return False
    distance = np.abs(patch - np.array(_channels(raw.span["color"]), np.int16)[:, None, None]).max(axis=0)
    if raw.span["char_flags"] & mupdf.FZ_STEXT_STROKED or np.count_nonzero(distance <= _ALIKE) < 0.7 * distance.size:
        return bool(np.ptp(distance) < _ALIKE / 4)
    return True


def _alike(one: int, other: int) -> bool:
    return all(abs(a - b) <= _ALIKE for a, b in zip(_channels(one), _channels(other), strict=True))


def _channels(colour: int) -> tuple[int, int, int]:
    return colour >> 16 & 255, colour >> 8 & 255, colour & 255


@lru_cache(maxsize=256)
def _turns(direction: tuple[float, float]) -> tuple[int, bool]:
    quarters = -math.atan2(direction[1], direction[0]) / (math.pi / 2)
    return round(quarters) % 4, abs(quarters - round(quarters)) > 0.1


@lru_cache(maxsize=256)
def _is_bold(font: str) -> bool:
    return bool(_BOLD_FONT.search(font))
