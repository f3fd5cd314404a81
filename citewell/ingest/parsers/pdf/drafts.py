"""What is known of a page before the other pages have been read."""

from dataclasses import dataclass
from enum import IntEnum

from citewell.core.blocks import Block, ParseWarning
from citewell.ingest.parsers.pdf.geometry import Rect


class Doubt(IntEnum):
    """What reading by alignment could not settle."""

    NONE = 0
    CELLS = 1
    """A table's bounds are clear, but not all its rows and columns."""
    LAYOUT = 2
    """What is a table, a figure or text."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DraftBlock:
    """A block, with the looks that decide whether it is a heading, a footnote or a running header."""

    block: Block
    rect: Rect
    """In points, with the page held so that the text is upright."""
    size: float = 0
    bold: bool = False
    italic: bool = False
    label: str = ""
    """The layout model's name for it, or `aside` if it runs in another direction than the page's text."""
    columns: tuple[tuple[float, float], ...] = ()
    """The left and right edge of each column of a table."""
    header_guessed: bool = False
    """Only its coming first suggests that a table's first row holds headings."""
    doubt: Doubt = Doubt.NONE
    centred: bool = False
    """Whether each of its lines stands in the middle of the page."""
    underlined: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class PageDraft:
    number: int
    height: float = 0
    parts: tuple[DraftBlock, ...] = ()
    warnings: tuple[ParseWarning, ...] = ()
    modelled: bool = False
    """Whether the whole layout model read the page."""
    thorough: bool = False
    has_attachments: bool = False
