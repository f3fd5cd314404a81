"""Where shapes stand on a slide, and the order in which a person reads them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from citewell.ingest.parsers.office.archive import Element, true, value, whole

T = TypeVar("T")
Span = tuple[float, float]

# Boxes that were placed by hand overlap a little without belonging together.
_SLACK = 0.1
_MOST_CUTS = 8


@dataclass(frozen=True, slots=True)
class Frame:
    across: Span
    down: Span

    def meets(self, other: "Frame") -> bool:
        return all(a[0] <= b[1] and b[0] <= a[1] for a, b in ((self.across, other.across), (self.down, other.down)))


Projection = Callable[[Frame], Frame]


def frame_of(transform: Element, offset: str = "off", extent: str = "ext") -> Frame:
    x, y = (whole(value(transform, offset, name)) for name in ("x", "y"))
    width, height = (whole(value(transform, extent, name)) for name in ("cx", "cy"))
    if offset == "off" and 45 <= whole(transform.get("rot")) // 60_000 % 180 < 135:
        x, y, width, height = x + (width - height) // 2, y + (height - width) // 2, height, width
    return Frame((x, x + width), (y, y + height))


def projection(transform: Element, outer: Frame) -> Projection:
    """From a group's own coordinates to the slide's, where the group fills `outer`."""
    inner = frame_of(transform, "chOff", "chExt")

    def moved(span: Span, source: Span, target: Span, flipped: bool) -> Span:
        if source[0] == source[1]:
            return span
        start, end = reversed(target) if flipped else target
        low, high = sorted(start + (at - source[0]) / (source[1] - source[0]) * (end - start) for at in span)
        return low, high

    return lambda frame: Frame(
        moved(frame.across, inner.across, outer.across, true(transform.get("flipH"))),
        moved(frame.down, inner.down, outer.down, true(transform.get("flipV"))),
    )


def in_reading_order(shapes: Sequence[tuple[Frame, T]], cuts: int = _MOST_CUTS) -> Iterator[T]:
    """Top to bottom. Boxes side by side are read as columns, unless they form more rows than columns."""
    parts = _parts(shapes) if cuts and len(shapes) > 1 else []
    if len(parts) > 1:
        for part in parts:
            yield from in_reading_order(part, cuts - 1)
    else:
        yield from (shape for _, shape in sorted(shapes, key=lambda pair: (pair[0].down[0], pair[0].across[0])))


def _parts(shapes: Sequence[tuple[Frame, T]]) -> list[list[tuple[Frame, T]]]:
    rows, columns = _bands(shapes, lambda frame: frame.down), _bands(shapes, lambda frame: frame.across)
    if len(rows) <= len(columns) and all(len(row) > 1 for row in rows):
        return columns
    alike = [[shape for row in run for shape in row] for _, run in groupby(rows, len)]
    return alike if len(alike) > 1 else rows


def _bands(shapes: Sequence[tuple[Frame, T]], span: Callable[[Frame], Span]) -> list[list[tuple[Frame, T]]]:
    bands: list[list[tuple[Frame, T]]] = []
    reach = float("-inf")
    for shape in sorted(shapes, key=lambda pair: span(pair[0])):
        start, end = span(shape[0])
        slack = (end - start) * _SLACK
        if start + slack > reach:
            bands.append([])
        bands[-1].append(shape)
        reach = max(reach, end - slack)
    return bands
