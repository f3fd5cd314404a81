"""Section paths from heading levels."""

from collections.abc import Iterable
from dataclasses import replace

from citewell.core.blocks import Block


def with_sections(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """The blocks that hold text, and the figures, each under the headings that are open where it stands."""
    open_headings: list[Block] = []
    placed = []
    for block in blocks:
        if not block.text.strip() and block.kind != "figure":
            continue
        if block.kind == "heading":
            open_headings = [*(heading for heading in open_headings if heading.level < block.level), block]
        placed.append(replace(block, section=tuple(heading.text for heading in open_headings)))
    return tuple(placed)
