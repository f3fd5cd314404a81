"""Rectangles in points, and the way from them to boxes on the page as displayed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from citewell.core.blocks import Box

THICKEST_RULE = 3.0
"""In points. A thicker shape is a bar or shading, and not a line."""

Segment = tuple[float, float, float]
"""A level or upright line: where it stands, where it starts and where it ends."""
Affine = tuple[float, float, float]
"""One coordinate as so much of x, so much of y, and an offset."""


class Rect(NamedTuple):
    """Points from the top left. Unlike PyMuPDF's own, it is cheap enough to make for every word."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def mid_x(self) -> float:
        return (self.x0 + self.x1) / 2

    @property
    def mid_y(self) -> float:
        return (self.y0 + self.y1) / 2

    def holds(self, other: "Rect") -> bool:
        """Whether the middle of `other` is inside."""
        return self.y0 <= (other.y0 + other.y1) / 2 <= self.y1 and self.x0 <= (other.x0 + other.x1) / 2 <= self.x1

    def shared_width(self, other: "Rect") -> float:
        """Negative by the gap, if one stands to the side of the other."""
        return min(self.x1, other.x1) - max(self.x0, other.x0)

    def shared_height(self, other: "Rect") -> float:
        return min(self.y1, other.y1) - max(self.y0, other.y0)

    def grown(self, by: float) -> "Rect":
        return Rect(self.x0 - by, self.y0 - by, self.x1 + by, self.y1 + by)

    def mirrored(self, width: float) -> "Rect":
        return Rect(width - self.x1, self.y0, width - self.x0, self.y1)

    def sides(self) -> list["Rect"]:
        x0, y0, x1, y1 = self
        return [Rect(x0, y0, x1, y0), Rect(x0, y1, x1, y1), Rect(x0, y0, x0, y1), Rect(x1, y0, x1, y1)]

    def turned(self, quarters: int, width: float, height: float) -> "Rect":
        """Where it stands once its page, of this size, is turned clockwise."""
        x0, y0, x1, y1 = self
        match quarters % 4:
            case 1:
                return Rect(height - y1, x0, height - y0, x1)
            case 2:
                return Rect(width - x1, height - y1, width - x0, height - y0)
            case 3:
                return Rect(y0, width - x1, y1, width - x0)
        return self


def around(rects: Iterable[Rect]) -> Rect:
    x0, y0, x1, y1 = zip(*rects, strict=True)
    return Rect(min(x0), min(y0), max(x1), max(y1))


@dataclass(frozen=True, slots=True)
class PageFrame:
    """A page held so that some of its text runs from left to right."""

    page: int
    width: float
    height: float
    held: int
    """Clockwise quarter turns from the page as stored to this frame."""
    shown: int
    """Clockwise quarter turns from the page as stored to the page as displayed."""
    placing: tuple[Affine, Affine] | None = None
    """If this is a straightened picture, the map from shares of its sides to shares of its page's."""
    mirrored: bool = False
    """Whether left and right are swapped, so that a page in Arabic or Hebrew can be arranged like any other."""

    def turned_to(self, held: int) -> "PageFrame":
        width, height = (self.height, self.width) if (held - self.held) % 2 else (self.width, self.height)
        return PageFrame(self.page, width, height, held, self.shown, self.placing)

    def moved(self, rect: Rect, held: int) -> Rect:
        """Where `rect` stands in the frame that is turned to `held`."""
        return rect if held == self.held else rect.turned(held - self.held, self.width, self.height)

    def centres(self, rect: Rect) -> bool:
        """Whether it stands in the middle of the page's width, as a title does."""
        return abs(rect.mid_x - self.width / 2) < 2

    def box(self, rect: Rect) -> Box:
        rect = rect.mirrored(self.width) if self.mirrored else rect
        width, height = self.width, self.height
        edges = Rect(rect[0] / width, rect[1] / height, rect[2] / width, rect[3] / height)
        if self.shown != self.held:
            edges = edges.turned(self.shown - self.held, 1, 1)
        if self.placing:
            corners = [(x, y) for x in (edges.x0, edges.x1) for y in (edges.y0, edges.y1)]
            xs, ys = ([a * x + b * y + c for x, y in corners] for a, b, c in self.placing)
            edges = Rect(min(xs), min(ys), max(xs), max(ys))
        return Box(self.page, *[0.0 if edge < 0 else 1.0 if edge > 1 else round(edge, 4) for edge in edges])


def joined_lines(pieces: Iterable[Segment], shortest: float = 4) -> list[Segment]:
    """Joins the pieces of line that continue one another."""
    levels: list[list[Segment]] = []
    for piece in sorted(pieces):
        if levels and piece[0] - levels[-1][0][0] < 1.2:
            levels[-1].append(piece)
        else:
            levels.append([piece])
    lines = []
    for level in levels:
        (at, start, end), *others = sorted(level, key=lambda piece: piece[1])
        for _, next_start, next_end in others:
            if next_start > end + 1.6:
                lines.append((at, start, end))
                start = next_start
            end = max(end, next_end)
        lines.append((at, start, end))
    return [line for line in lines if line[2] - line[1] > shortest]
