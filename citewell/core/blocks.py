"""What a parser makes of a file: blocks of text that know where they stand."""

from dataclasses import dataclass
from typing import Literal

from citewell.core.data_tables import DataTable

BlockKind = Literal["heading", "paragraph", "list", "table", "figure", "code", "footnote"]


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle in fractions of the page as displayed, from its top left. Pages count from 1."""

    page: int
    x0: float
    y0: float
    x1: float
    y1: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Cell:
    """A table cell. Rows and columns count from 0."""

    row: int
    col: int
    row_span: int = 1
    col_span: int = 1
    text: str


@dataclass(frozen=True, slots=True)
class Line:
    """Where `text[start:end]` of a block stands: a printed line, a list item or a table row."""

    start: int
    end: int
    box: Box | None = None
    locator: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Block:
    """A heading, paragraph, list, table, figure, piece of code or footnote. It never spans pages.

    A line break in `text` parts list items, table rows or lines of code; wrapped prose is joined by spaces.
    """

    kind: BlockKind
    text: str
    section: tuple[str, ...] = ()
    """The headings above the block, outermost first. A heading's path ends with itself."""
    page: int | None = None
    boxes: tuple[Box, ...] = ()
    locator: str | None = None
    """The place in a format without pages: `lines 10-14`, `paragraph 7`, `slide 3`, `Sheet1!A4:F19`."""
    lines: tuple[Line, ...] = ()
    """Finer places than `boxes` and `locator`, so that a citation marks only what it quotes."""
    level: int = 0
    """A heading's depth, from 1."""
    cells: tuple[Cell, ...] = ()
    header_rows: int = 0
    """How many of a table's first rows are its column headings."""
    caption: str = ""
    """A table's title and units, where they stand outside its cells; or a figure's caption."""
    ocr_confidence: float | None = None
    """From 0 to 1 if the text was recognised in a picture."""
    model_written: bool = False
    """Whether the text is a vision model's description of a figure, and not the document's own words."""
    picture: str = ""
    """Where a figure's picture is stored, in a file without pages."""
    picture_digest: str = ""
    """Of what a description was made from: the picture, its caption and the model."""


@dataclass(frozen=True, slots=True)
class ParseWarning:
    """Something in a file that was not read, or was left out on purpose."""

    code: str
    message: str
    page: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Parsed:
    """A whole file, in reading order."""

    title: str = ""
    """Empty if the file states none."""
    blocks: tuple[Block, ...]
    warnings: tuple[ParseWarning, ...] = ()
    pages: int | None = None
    tables: tuple[DataTable, ...] = ()
