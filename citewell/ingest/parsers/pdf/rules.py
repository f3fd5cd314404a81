"""The lines drawn in and around a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from citewell.ingest.parsers.pdf.geometry import Rect, around

THICKEST = 3.0


@dataclass(frozen=True, slots=True)
class Rules:
    across: Sequence[Rect]
    down: Sequence[Rect]

    def between(self, above: Rect, below: Rect, x: float) -> Rect | None:
        """The first rule that parts two lines of text at `x`."""
        top, bottom = above.mid_y, below.mid_y
        return next((rule for rule in self.across if top < rule.y0 < bottom and rule.x0 <= x <= rule.x1), None)

    def walls(self, area: Rect, y: float) -> int:
        """How many rules part the inside of `area` at this height."""
        return len(
            {round(rule.x0 / 4) for rule in self.down if area.x0 < rule.x0 < area.x1 and rule.y0 <= y <= rule.y1}
        )

    def beside(self, left: float, right: float, y: float) -> bool:
        return any(left <= rule.x0 <= right and rule.y0 <= y <= rule.y1 for rule in self.down)


def rules_among(texts: Sequence[Rect], shapes: Iterable[Rect]) -> Rules:
    """Thin shapes as lines, with those that continue one another joined, and without the text's own underlines."""
    left, top, right, bottom = around(texts).grown(12)
    across, down = [], []
    for x0, y0, x1, y1 in shapes:
        if y1 < top or y0 > bottom or x1 < left or x0 > right:
            continue
        if y1 - y0 <= THICKEST and x1 - x0 > y1 - y0:
            across.append(((y0 + y1) / 2, x0, x1))
        elif x1 - x0 <= THICKEST:
            down.append(((x0 + x1) / 2, y0, y1))
    long = [text for text in texts if text.width > 6 * text.height]
    lines = [Rect(start, at, end, at) for at, start, end in _joined(across)]
    return Rules(
        [line for line in lines if not any(_underlines(line, text) for text in long)],
        [Rect(at, start, at, end) for at, start, end in _joined(down)],
    )


def _underlines(line: Rect, text: Rect) -> bool:
    return text.y0 < line.y0 < text.y1 + 1 and abs(line.x0 - text.x0) < 1 and abs(line.x1 - text.x1) < 3


def _joined(pieces: list[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    levels: list[list[tuple[float, float, float]]] = []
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
    return [line for line in lines if line[2] - line[1] > 4]
