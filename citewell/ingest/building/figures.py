"""Which of a file's figures are worth describing, and their descriptions as blocks. This runs in a parser's process."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from citewell.core.blocks import Block, Box
from citewell.core.errors import InvalidInput
from citewell.core.records import unpack
from citewell.ingest.building import jobs
from citewell.ingest.building.figure_places import Figure, figures_in
from citewell.ingest.building.instructions import instruction_warnings
from citewell.ingest.formats import Format
from citewell.models.files import ModelFiles

MAX_FIGURES = 100
"""The most that are described in one version: the first, in reading order."""
LONGEST_SIDE = 1_024
"""In pixels. Even a photograph's PNG then stays under Anthropic's 5 MB, the lowest of the providers' limits."""
_MOST_LOOKED_AT = 500
_SHORTEST_SIDE, _MOST_STRETCHED = 64, 8
_DECORATION = 3
"""A picture that is shown this often is a logo or a backdrop."""


def listed(scratch: Path) -> list[Figure]:
    return [unpack(Figure, line) for line in (scratch / "figures").read_bytes().splitlines()]


def pick(kind: Format, path: Path, scratch: Path, prepared: jobs.Prepared, model: str) -> bool:
    """Lists the figures to describe in the scratch folder, each with its PNG. False if the limit left some out."""
    own = [block for block in _blocks(scratch) if not block.model_written]
    candidates = figures_in(kind, path, own, prepared.title, prepared.pages or 0)
    firsts: dict[str, Figure] = {}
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
    from citewell.ingest.parsers.office.pictures import render_picture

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
    return replace(prepared, chunks=jobs.chunk(scratch, prepared.title, embedder, blocks), warnings=warnings)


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
