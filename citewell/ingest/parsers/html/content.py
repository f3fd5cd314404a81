"""What a page shows: paragraphs, inside only those elements that give them a structure."""

import re
from dataclasses import dataclass, field

from citewell.ingest.parsers.html.stylesheets import Attributes
from citewell.ingest.parsers.source_lines import SourceLine

LINE_MARK = re.compile("\ufdd0(\\d{1,9})\ufdd1")


def line_mark(number: int) -> str:
    """Says which line of another source the text after it came from. Unicode keeps these signs for internal use."""
    return f"\ufdd0{number}\ufdd1"


@dataclass(slots=True)
class Paragraph:
    lines: list[SourceLine] = field(default_factory=list)
    bold: bool = True
    size: float = 0
    only_pictures: bool = True
    links: dict[str, str] = field(default_factory=dict)
    """The anchors in this page that it links to, each with the link's text."""
    place: str = ""
    """Its locator, once it is in a block."""

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


@dataclass(slots=True)
class Element:
    tag: str
    """An HTML tag, or `footnote`, or `item` for a paragraph that Word numbered itself."""
    attrs: Attributes = field(default_factory=dict)
    children: list["Element | Paragraph"] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)

    def paragraphs(self) -> list[Paragraph]:
        return [p for child in self.children for p in ([child] if isinstance(child, Paragraph) else child.paragraphs())]

    def elements(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if isinstance(child, Element) and child.tag in tags]

    def holds(self, *tags: str) -> bool:
        return any(isinstance(child, Element) and (child.tag in tags or child.holds(*tags)) for child in self.children)

    def number(self, attribute: str, default: int) -> int:
        stated = re.match(r"\s*(-?\d{1,9})", self.attrs.get(attribute) or "")
        return int(stated[1]) if stated else default


@dataclass(slots=True)
class Hidden:
    """Text that a reader cannot see."""

    characters: int
    line: int
    near: Paragraph | None
