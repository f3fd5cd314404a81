"""A document's paragraphs, tables, figures and notes in reading order, and how runs of text become a paragraph."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from citewell.core.blocks import Box
from citewell.core.lines import one_line
from citewell.ingest.parsers.office.package import OfficePackage
from citewell.ingest.parsers.text_marks import StyledRun, marked_text

Role = Literal["text", "title", "item", "caption", "code"]

# What programs put into a picture's description by themselves: its file's name, or a disclaimer.
_NOT_A_DESCRIPTION = re.compile(
    r"^(?:\S+\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg)$|그림입니다\..*)"
    r"| ?(?:Description automatically generated.*|AI-generated content may be incorrect\.)",
    re.I,
)


class OmissionReason(Enum):
    """Why something is not among the blocks: the warning's code, its opening words, and what is counted."""

    INVISIBLE = "hidden_text", "Text that a reader cannot see was left out", "character"
    DELETED = "hidden_text", "Tracked changes were read as accepted, and deleted text was left out", "character"
    COMMENT = "hidden_text", "Comments were left out", "comment"
    HIDDEN_SLIDE = "hidden_text", "Hidden slides were left out", "slide"
    MISSING_SLIDE = "unread_content", "Slides are missing from the file", "slide"
    PICTURE = "unread_content", "Any text inside pictures was not read", "picture"
    OBJECT = "unread_content", "Embedded objects were not read", "object"


@dataclass(slots=True)
class OfficeParagraph:
    text: str
    role: Role = "text"
    level: int = 0
    """A heading's depth, from 1."""
    marker: str = ""
    """The number or bullet in front of it."""
    depth: int = 0
    """How far a list item is nested."""
    bold: bool = False
    size: float = 0
    opens_box: bool = False
    """Whether it is the first of a text box, and so continues no list before it."""

    @property
    def line(self) -> str:
        return " ".join(f"{self.marker} {self.text}".split())


@dataclass(slots=True)
class OfficeFigure:
    description: str = ""
    caption: str = ""
    stored_at: str = ""


@dataclass(slots=True)
class OfficeNote:
    """A footnote or endnote, which follows the paragraph that cites it."""

    name: str
    content: list["Item"]


@dataclass(slots=True)
class Omitted:
    reason: OmissionReason
    amount: int = 1


@dataclass(slots=True)
class EmbeddedFile:
    """A picture that may show text, or an object such as a workbook. It is read only if it is not hidden."""

    package: OfficePackage
    part: str
    crop: Box | None = None
    """What is shown of a picture. None for an object."""


@dataclass(slots=True)
class TableCell:
    row: int
    col: int
    content: list["Item"]
    row_span: int = 1
    col_span: int = 1
    shaded: bool = False


@dataclass(slots=True)
class OfficeTable:
    cells: list[TableCell] = field(default_factory=list)
    header_rows: int = 0
    """As many as the file marks."""
    caption: str = ""
    chart: bool = False


Aside = OfficeNote | Omitted | EmbeddedFile
"""What follows the paragraph or table that it is anchored in."""
Item = OfficeParagraph | OfficeFigure | OfficeTable | Aside


def picture(description: str, caption: str = "", stored_at: str = "", file: EmbeddedFile | None = None) -> list[Item]:
    description = _NOT_A_DESCRIPTION.sub("", one_line(description))
    return [OfficeFigure(description, caption, stored_at), file or Omitted(OmissionReason.PICTURE)]


def unless_hidden(hidden: bool, items: list[Item]) -> list[Item]:
    if not hidden:
        return items
    shown = [part for item in items for part in (item.content if isinstance(item, OfficeNote) else [item])]
    return [Omitted(OmissionReason.INVISIBLE, len(text))] if (text := text_of(shown)) else []


def text_of(items: Iterable[Item], joint: str = "\n") -> str:
    """The items as the text of one cell or note. A table among them has semicolons between its rows."""
    return joint.join(filter(None, map(_text, items)))


def asides(items: Iterable[Item]) -> Iterator[Aside]:
    """What `text_of` leaves out."""
    for item in items:
        if isinstance(item, Aside):
            yield item
        elif isinstance(item, OfficeTable):
            for cell in item.cells:
                yield from asides(cell.content)


def _text(item: Item) -> str:
    if isinstance(item, OfficeParagraph):
        return item.line
    if isinstance(item, OfficeFigure):
        return " — ".join(filter(None, (item.caption, item.description)))
    if isinstance(item, OfficeTable):
        rows: dict[int, list[str]] = {}
        for cell in item.cells:
            if text := text_of(cell.content, " "):
                rows.setdefault(cell.row, []).append(text)
        return f"{item.caption} {'; '.join(', '.join(row) for row in rows.values())}".strip()
    return ""


Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)

PAGE_NUMBER = "\0"
"""Stands for a page number until the words around it are known. XML cannot hold this character."""

_SMALLEST_POINTS = 3
_SAME_COLOUR = 16
_PAGE_NUMBERING = re.compile(
    r"(?:[-–—|(\[] ?)?(?:\b(?:page|pg?\.|seite|página|pagina|페이지) ?)?\0"
    r"(?: ?(?:of|von|sur|de|di|van|/) ?(?:\0|\d+))?(?: ?(?:쪽|페이지|\| ?p ?a ?g ?e\b))?(?: ?[-–—|)\]])?",
    re.I,
)
_UNPRINTED = dict.fromkeys(map(ord, "\xad\u200b\ufeff"))


@dataclass(frozen=True, slots=True)
class RunStyle:
    """How a run is set. A size of 0 is unknown."""

    size: float = 0
    font: str = ""
    bold: bool = False
    struck: bool = False
    raised: bool = False
    invisible: bool = False


def colour(digits: str | None) -> Colour | None:
    match = re.fullmatch(r"#?([0-9a-f]{2})([0-9a-f]{2})([0-9a-f]{2})", digits or "", re.I)
    return (int(match[1], 16), int(match[2], 16), int(match[3], 16)) if match else None


def blends(ink: Colour | None, ground: Colour | None) -> bool:
    """Whether text vanishes into its background. None is a colour that is not known, such as a picture's."""
    if ink is None or ground is None:
        return False
    return all(abs(a - b) <= _SAME_COLOUR for a, b in zip(ink, ground, strict=True))


class ParagraphBuilder:
    def __init__(self) -> None:
        self._runs: list[tuple[str, RunStyle]] = []
        self._omitted: Counter[OmissionReason] = Counter()
        self.attached: list[Item] = []
        """The notes, pictures, tables and text boxes that are anchored in the paragraph."""

    def add(self, text: str, look: RunStyle) -> None:
        if text.strip() and (look.invisible or 0 < look.size < _SMALLEST_POINTS):
            self.omit(OmissionReason.INVISIBLE, text)
        elif text:
            self._runs.append((text, look))

    def omit(self, reason: OmissionReason, text: str) -> None:
        self._omitted[reason] += len(text.strip())

    def paragraph(self) -> OfficeParagraph:
        text = marked_text([StyledRun(words, look.struck, look.raised) for words, look in self._runs]).translate(
            _UNPRINTED
        )
        if PAGE_NUMBER in text:
            text = _PAGE_NUMBERING.sub(" ", one_line(text))
        looks = [look for words, look in self._runs if any(map(str.isalpha, words))]
        bold = bool(looks) and all(look.bold for look in looks)
        return OfficeParagraph(text.rstrip(), bold=bold, size=min((look.size for look in looks), default=0))

    def items(self, paragraph: OfficeParagraph) -> list[Item]:
        omitted = [Omitted(reason, amount) for reason, amount in self._omitted.items() if amount]
        return [*([paragraph] if paragraph.text else []), *omitted, *self.attached]
