"""Where a file has figures that may be worth describing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from citewell.core.blocks import Block, Box
from citewell.ingest.formats import Format

_SMALLEST_SHARE = 0.025
"""Of a page. Logos, icons and signatures are smaller."""
_MOSTLY_TEXT = 0.25
"""A drawing with this share of it under paragraphs and tables is their frame or shading."""
_LABELS = 0.04
"""How far outside a drawing, as a share of the page, its axes' labels stand."""
_SCANNED_LETTERS = 600
"""A picture file with this much text outside its figures is a scanned page, and only those figures are described."""
_LONGEST_CAPTION = 300

_Numbered = Sequence[tuple[int, Block]]
"""Blocks, each with how many there are up to and including it."""


@dataclass(frozen=True)
class Figure:
    after: int
    """How many of the file's own blocks come before its description."""
    block: Block
    """Its description, still without the text."""
    context: str
    """Its caption, or else the heading or title above it."""

    def png(self, scratch: Path) -> Path:
        return scratch / f"figure-{self.block.picture_digest}"

    def description(self, scratch: Path) -> Path:
        return scratch / f"description-{self.block.picture_digest}"


def figures_in(kind: Format, path: Path, blocks: Sequence[Block], title: str, pages: int) -> Iterator[Figure]:
    for after, figure in _paged(kind, path, blocks, pages) if kind.paged else _stored(blocks):
        caption = figure.caption[:_LONGEST_CAPTION]
        description = replace(figure, text="", lines=(), caption=caption, ocr_confidence=None, model_written=True)
        yield Figure(after, description, caption or (title, *figure.section)[-1][:_LONGEST_CAPTION])


def _stored(blocks: Sequence[Block]) -> Iterator[tuple[int, Block]]:
    # Such a figure has no text but its caption and alternative text.
    return ((after, replace(block, caption=block.text)) for after, block in enumerate(blocks, 1) if block.picture)


def _paged(kind: Format, path: Path, blocks: Sequence[Block], pages: int) -> Iterator[tuple[int, Block]]:
    numbered: defaultdict[int | None, list[tuple[int, Block]]] = defaultdict(list)
    for after, block in enumerate(blocks, 1):
        numbered[block.page].append((after, block))
    drawn = defaultdict(list)
    for area in kind.parser().drawn_areas(path) if kind.name == "pdf" else ():
        drawn[area.page].append(area)
    earlier = 0
    for page in range(1, pages + 1):
        own = numbered[page]
        if kind.name == "image" and sum(len(b.text) for _, b in own if b.kind != "figure") < _SCANNED_LETTERS:
            yield earlier + len(own), Block(kind="figure", text="", page=page, boxes=(Box(page, 0, 0, 1, 1),))
        else:
            yield from sorted(_on_page(own, drawn[page], earlier, blocks), key=lambda found: found[0])
        earlier += len(own)


def _on_page(own: _Numbered, drawn: list[Box], earlier: int, blocks: Sequence[Block]) -> Iterator[tuple[int, Block]]:
    """The parser's figures, each grown by the drawings that it meets; and the drawings that meet none."""
    texts = [box for _, block in own if block.kind != "figure" for box in block.boxes]
    drawn = [area for area in drawn if sum(_shared(area, box) for box in texts) < _MOSTLY_TEXT * _area(area)]
    figures = [(after, block) for after, block in own if block.kind == "figure" and block.boxes]
    for after, figure in figures:
        box = figure.boxes[0]
        # A drawing that is far larger holds several figures, or is the page's design.
        met = [area for area in drawn if _shared(area, box) > _area(area) / 3]
        drawn = [area for area in drawn if area not in met]
        if _area(box := _around([box, *met])) >= _SMALLEST_SHARE:
            yield after, replace(figure, boxes=(box,))
    for area in drawn:
        if _area(area) >= _SMALLEST_SHARE and not any(_shared(area, block.boxes[0]) for _, block in figures):
            near = Box(area.page, area.x0 - _LABELS, area.y0 - _LABELS, area.x1 + _LABELS, area.y1 + _LABELS)
            box = _around([area, *(text for text in texts if _shared(near, text) > 0.9 * _area(text))])
            after = max((at for at, block in own if block.boxes and block.boxes[0].y0 < area.y0), default=earlier)
            section = blocks[after - 1].section if after else ()
            yield after, Block(kind="figure", text="", section=section, page=area.page, boxes=(box,))


def _area(box: Box) -> float:
    return max(box.x1 - box.x0, 0) * max(box.y1 - box.y0, 0)


def _shared(a: Box, b: Box) -> float:
    return _area(Box(a.page, max(a.x0, b.x0), max(a.y0, b.y0), min(a.x1, b.x1), min(a.y1, b.y1)))


def _around(boxes: Iterable[Box]) -> Box:
    pages, x0, y0, x1, y1 = zip(*((box.page, box.x0, box.y0, box.x1, box.y1) for box in boxes), strict=True)
    return Box(pages[0], min(x0), min(y0), max(x1), max(y1))
