"""Which of a file's figures are worth describing, and their descriptions as blocks. This runs in a parser's process."""

import hashlib
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from citewell.core.blocks import Block, Box
from citewell.core.errors import InvalidInput
from citewell.core.records import unpack
from citewell.ingest.formats import Format
from citewell.ingest.pipeline import jobs
from citewell.ingest.pipeline.prompt_injection import instruction_warnings
from citewell.models.files import ModelFiles

# Where a file has figures that may be worth describing.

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
class FigureCandidate:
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


def figures_in(kind: Format, path: Path, blocks: Sequence[Block], title: str, pages: int) -> Iterator[FigureCandidate]:
    for after, figure in _paged(kind, path, blocks, pages) if kind.paged else _stored(blocks):
        caption = figure.caption[:_LONGEST_CAPTION]
        description = replace(figure, text="", lines=(), caption=caption, ocr_confidence=None, model_written=True)
        yield FigureCandidate(after, description, caption or (title, *figure.section)[-1][:_LONGEST_CAPTION])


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


MAX_FIGURES = 100
"""The most that are described in one version: the first, in reading order."""
LONGEST_SIDE = 1_024
"""In pixels. Even a photograph's PNG then stays under Anthropic's 5 MB, the lowest of the providers' limits."""
_MOST_LOOKED_AT = 500
_SHORTEST_SIDE, _MOST_STRETCHED = 64, 8
_DECORATION = 3
"""A picture that is shown this often is a logo or a backdrop."""


def listed(scratch: Path) -> list[FigureCandidate]:
    return [unpack(FigureCandidate, line) for line in (scratch / "figures").read_bytes().splitlines()]


def pick(kind: Format, path: Path, scratch: Path, prepared: jobs.Prepared, model: str) -> bool:
    """Lists the figures to describe in the scratch folder, each with its PNG. False if the limit left some out."""
    own = [block for block in _blocks(scratch) if not block.model_written]
    candidates = figures_in(kind, path, own, prepared.title, prepared.pages or 0)
    firsts: dict[str, FigureCandidate] = {}
    shown: Counter[str] = Counter()
    for figure in islice(candidates, _MOST_LOOKED_AT):
        if png := _worth_seeing(kind, path, figure.block):
            shown[pixels := hashlib.sha256(png).hexdigest()] += 1
            if pixels not in firsts:
                digest = hashlib.sha256(f"{model}\0{figure.context}\0{pixels}".encode()).hexdigest()[:32]
                firsts[pixels] = figure = replace(figure, block=replace(figure.block, picture_digest=digest))
                jobs.write_file(figure.png(scratch), [png])
    figures = [figure for pixels, figure in firsts.items() if shown[pixels] < _DECORATION]
    jobs.write_lines(scratch / "figures", figures[:MAX_FIGURES])
    return len(figures) <= MAX_FIGURES and next(candidates, None) is None


def png_of(kind: Format, path: Path, block: Block) -> bytes:
    """The figure that a description stands for, as a reader sees it."""
    if kind.paged:
        return bytes(kind.parser().render_figure(path, block.boxes[0], LONGEST_SIDE))
    from citewell.ingest.parsers.office.embedded import render_picture

    return render_picture(path, block.picture, LONGEST_SIDE)


def merge(scratch: Path, prepared: jobs.Prepared, embedder: ModelFiles | None) -> jobs.Prepared:
    """Puts each description after its figure, in place of any earlier one, and chunks again. It may be repeated."""
    placed: dict[tuple[int, tuple[Box, ...]], Block] = {}
    own: list[Block] = []
    for block in _blocks(scratch):
        if block.model_written:
            placed[len(own), block.boxes] = block
        else:
            own.append(block)
    for figure in listed(scratch):
        if (written := figure.description(scratch)).exists():
            placed[figure.after, figure.block.boxes] = replace(figure.block, text=written.read_text("utf-8"))
    blocks = list(own)
    in_order = sorted(placed.items(), key=lambda item: (item[0][0], item[1].page or 0))
    for inserted, ((after, _), block) in enumerate(in_order):
        blocks.insert(after + inserted, block)
    jobs.write_lines(scratch / "blocks", blocks)
    warnings = tuple(dict.fromkeys([*prepared.warnings, *instruction_warnings(placed.values())]))
    chunks, keywords_only = jobs.chunk(scratch, prepared.title, embedder, blocks)
    return replace(prepared, chunks=chunks, keywords_only=keywords_only, warnings=warnings)


def _blocks(scratch: Path) -> Iterator[Block]:
    with (scratch / "blocks").open("rb") as lines:
        yield from (unpack(Block, line) for line in lines)


def _worth_seeing(kind: Format, path: Path, block: Block) -> bytes | None:
    """Its PNG, unless it is tiny, a rule, blank, or in a format that cannot be drawn, such as Windows' metafiles."""
    # The server imports this module too, and has no use for Pillow.
    from PIL import Image

    try:
        png = png_of(kind, path, block)
    except InvalidInput:
        return None
    with Image.open(io.BytesIO(png)) as image:
        short, long = sorted(image.size)
        plain = image.getcolors(1) is not None
    return None if plain or short < _SHORTEST_SIDE or long > _MOST_STRETCHED * short else png
