"""Which of a page's text a reader cannot see."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from pymupdf import mupdf

from citewell.ingest.parsers.pdf.files import picture_of
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect

_SMALLEST = 2.0
"""The height, in points, below which print cannot be read."""
_ALIKE = 16
"""How far, out of 255, a colour may be from its background and still vanish in it."""
_PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED


class RawSpan(NamedTuple):
    """A span as PyMuPDF gives it. `order` is its place in the order of painting."""

    span: dict[str, Any]
    direction: tuple[float, float]
    spaced: bool
    order: int

    @property
    def painted(self) -> bool:
        return bool(self.span["alpha"] >= 8 and self.span["char_flags"] & _PAINTED)


class DrawnShape(NamedTuple):
    rect: Rect
    colour: int
    solid: bool
    order: int


def hidden_inks(
    page: pymupdf.Page,
    stored: PageFrame,
    inks: Sequence[RawSpan],
    shapes: Sequence[DrawnShape],
    pictures: Sequence[Rect],
    *,
    thorough: bool,
) -> set[int]:
    """Positions in `inks`. Only text under suspicion is checked against the drawn page, unless `thorough`."""
    whole = Rect(0, 0, stored.width, stored.height)
    rects = [Rect(*ink.span["bbox"]) for ink in inks]
    hidden, unpainted, painted = set(), [], []
    for index, (ink, rect) in enumerate(zip(inks, rects, strict=True)):
        tiny = ink.span["size"] < _SMALLEST and min(rect.width, rect.height) < 1.5 * _SMALLEST
        if tiny or rect.shared_width(whole) < 0 or rect.shared_height(whole) <= 0:
            hidden.add(index)
        elif not ink.painted:
            unpainted.append(index)
        else:
            painted.append(index)

    scan_layer = {index for index in unpainted if any(picture.holds(rects[index]) for picture in pictures)}
    if sum(len(inks[i].span["text"]) for i in scan_layer) < sum(len(inks[i].span["text"]) for i in painted):
        scan_layer.clear()
    hidden.update(set(unpainted) - scan_layer)

    suspects = painted if thorough else _suspects(inks, painted, shapes)
    if suspects:
        picture = picture_of(page, 1)
        pixels = np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width, 3)
        hidden.update(index for index in suspects if _vanishes(inks[index], rects[index], stored, pixels))
    return hidden


def _suspects(inks: Sequence[RawSpan], painted: Sequence[int], shapes: Sequence[DrawnShape]) -> list[int]:
    """Text that is nearly white, stands on a shape of its own colour, or has a shape painted over it."""
    colours = {inks[index].span["color"] for index in painted}
    pale = {colour for colour in colours if _alike(colour, 0xFFFFFF)}
    suspects = {index for index in painted if inks[index].span["color"] in pale}
    fills = [shape for shape in shapes if shape.solid and min(shape.rect.width, shape.rect.height) > 2 * _SMALLEST]
    risky = {fill for fill in {shape.colour for shape in fills} if any(_alike(fill, colour) for colour in colours)}
    first = inks[painted[0]].order if painted else 0
    fills = [shape for shape in fills if shape.colour in risky or shape.order > first]
    if fills and painted:
        x0, y0, x1, y1, order = np.array([(*inks[index].span["bbox"], inks[index].order) for index in painted]).T
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        for fill in fills:
            under = (fill.rect.y0 < y) & (y < fill.rect.y1) & (fill.rect.x0 < x) & (x < fill.rect.x1)
            suspects.update(
                painted[int(at)] for at in np.flatnonzero(under & (fill.colour in risky or order < fill.order))
            )
    return sorted(suspects)


def _vanishes(ink: RawSpan, rect: Rect, stored: PageFrame, pixels: np.ndarray) -> bool:
    box, (height, width, _) = stored.box(rect), pixels.shape
    rows = slice(int(box.y0 * height), int(box.y1 * height) + 1)
    patch = pixels[rows, int(box.x0 * width) : int(box.x1 * width) + 1].reshape(-1, 3).astype(np.int16)
    if not patch.size:
        return False
    distance = np.abs(patch - _channels(ink.span["color"])).max(axis=1)
    if ink.span["char_flags"] & mupdf.FZ_STEXT_STROKED or (distance <= _ALIKE).mean() < 0.7:
        return bool(np.ptp(distance) < _ALIKE / 4)
    return True


def _alike(one: int, other: int) -> bool:
    return all(abs(a - b) <= _ALIKE for a, b in zip(_channels(one), _channels(other), strict=True))


def _channels(colour: int) -> tuple[int, int, int]:
    return colour >> 16 & 255, colour >> 8 & 255, colour & 255
