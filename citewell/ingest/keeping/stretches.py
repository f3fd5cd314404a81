"""Choosing the blocks to show around a cited place, and the lines in them that it covers."""

from collections.abc import Iterable, Sequence

from citewell.core.blocks import Block
from citewell.core.documents import ShownBlock
from citewell.core.locators import ends, overlap
from citewell.store.queries.builds import BlockPlace

_SIZE = 150_000
_BEFORE = _SIZE // 3


def cited(outline: Sequence[BlockPlace], locator: str) -> list[int]:
    """The positions of the blocks at a place."""
    for first, last in ends(locator):
        opening, closing = (
            [at for at, place in enumerate(outline) if overlap(place.locator, end)] for end in (first, last)
        )
        if opening and closing:
            return opening if first == last else list(range(opening[0], closing[-1] + 1))
    return []


def around(outline: Sequence[BlockPlace], position: int) -> range:
    return range(position - _fitting(reversed(outline[:position]), _BEFORE), onward(outline, position).stop)


def onward(outline: Sequence[BlockPlace], first: int) -> range:
    return range(first, min(first + max(_fitting(outline[first:], _SIZE), 1), len(outline)))


def start_before(outline: Sequence[BlockPlace], position: int) -> int:
    """Where the stretch begins that leads up to a position."""
    return position - max(_fitting(reversed(outline[:position]), _SIZE), 1)


def shown(position: int, block: Block, locator: str | None) -> ShownBlock:
    """With a locator, the block is one of those at it."""
    places = {place for pair in ends(locator) for place in pair} if locator else ()
    lines = [at for at, line in enumerate(block.lines) if any(overlap(line.locator, place) for place in places)]
    return ShownBlock(position=position, block=block, cited=locator is not None, cited_lines=lines)


def _fitting(places: Iterable[BlockPlace], room: int) -> int:
    count = 0
    for place in places:
        room -= place.size
        if room < 0:
            break
        count += 1
    return count
