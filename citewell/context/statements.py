"""The things in a piece of evidence that can be quoted: sentences with their exceptions, and table rows."""

import re
from dataclasses import dataclass

from citewell.context.evidence import Evidence
from citewell.core.chunks import Chunk, ChunkPart, Passage
from citewell.core.struck_text import in_force
from citewell.language.phrases import BRACKETED

_SHORT_PAIR = 390
_PRONOUN = re.compile(r"(?:It|Its|They|Their|He|She|This|These|That)\b")
_UNITS_OR_PERIOD = re.compile(r"(?i)\(.+\)|[$€£¥₩%]|\b(?:thousands|millions|billions|ended|as (?:of|at))\b|\d,$")
_MOST_ITEMS = 12
_LONG_HEADING_WORDS = 8


@dataclass(frozen=True)
class Excerpt:
    """Consecutive parts of one block: what one citation quotes."""

    passage: Passage
    parts: tuple[ChunkPart, ...]

    @property
    def quote(self) -> str:
        return self.passage.chunk.text[self.parts[0].start : self.parts[-1].end]

    @property
    def is_row(self) -> bool:
        return self.parts[0].kind == "row"

    @property
    def is_struck(self) -> bool:
        """Whether all its words are struck out, so that it says nothing that is in force."""
        left = in_force(self.quote)
        return left != self.quote and not any(map(str.isalpha, left))

    @property
    def headings(self) -> str:
        chunk = self.passage.chunk
        above = [chunk.text[part.start : part.end] for part in chunk.parts if part.kind == "columns"]
        return "\n".join(above) if self.is_row else ""

    @property
    def reading(self) -> str:
        """As it is shown in an answer. A row has each value after its column's name, and then its table's caption."""
        return _row(self.passage.chunk, self.parts[0].cells) if self.is_row else self.quote


@dataclass(frozen=True)
class CitedSentence:
    """Words for the user, with what supports them. It is shown as `lead`, `text`, its marks, and `tail`."""

    text: str
    excerpts: tuple[Excerpt, ...] = ()
    lead: str = "\n"
    """What parts it from the words before, with any bullet or number."""
    tail: str = ""
    """What has to follow its marks, such as the bar that closes a table's row."""
    doubt: str = ""
    """Why it is unverified, if it is."""


def statements(evidence: Evidence) -> list[Excerpt]:
    """The sentences and rows. A heading names a subject and says nothing, unless it is a sentence set in bold."""
    parts = [each for each in _parts(evidence) if not each.is_struck]
    said = [each for each in parts if each.parts[0].kind != "heading" or len(each.quote.split()) >= _LONG_HEADING_WORDS]
    return said if any(each.parts[0].kind != "heading" for each in parts) else parts


def with_exceptions(excerpt: Excerpt, evidence: Evidence) -> tuple[Excerpt, ...]:
    """The statement with whatever has to be quoted along with it."""
    parts = _parts(evidence)
    if excerpt not in parts:
        return (excerpt,)
    first, last = _extent(parts, parts.index(excerpt))
    return joined(parts[first : last + 1])


def in_a_cell(text: str) -> str:
    """For a Markdown table."""
    return " ".join(text.split()).replace("|", "\\|")


def _parts(evidence: Evidence) -> list[Excerpt]:
    found = ((passage, part) for passage in evidence.passages for part in passage.chunk.parts)
    return [Excerpt(passage, (part,)) for passage, part in found if part.kind != "columns"]


def joined(excerpts: list[Excerpt]) -> tuple[Excerpt, ...]:
    """Sentences that follow each other in one block become one excerpt."""
    merged: list[Excerpt] = []
    for excerpt in excerpts:
        if merged and _continues(merged[-1], excerpt):
            merged[-1] = Excerpt(excerpt.passage, merged[-1].parts + excerpt.parts)
        else:
            merged.append(excerpt)
    return tuple(merged)


def _continues(before: Excerpt, after: Excerpt) -> bool:
    last, first = before.parts[-1], after.parts[0]
    between = after.passage.chunk.text[last.end : first.start]
    same_block = before.passage.id == after.passage.id and last.block == first.block
    return same_block and not after.is_row and last.end <= first.start and not between.strip()


def _extent(parts: list[Excerpt], at: int) -> tuple[int, int]:
    """A rule takes its exceptions along, an exception its rule, and a lead-in the list it opens."""
    first = last = at
    while first and parts[first].parts[0].bound and not parts[first - 1].is_row:
        first -= 1
    if first == at > 0 and _leans_on(parts[at - 1], parts[at]):
        first -= 1
    if parts[at].quote.endswith(":") and at + 1 < len(parts):
        listed = parts[at + 1].parts[0].block
        while last + 1 < len(parts) and parts[last + 1].parts[0].block == listed and last - at < _MOST_ITEMS:
            last += 1
    while last + 1 < len(parts) and parts[last + 1].parts[0].bound:
        last += 1
    return first, last


def _leans_on(before: Excerpt, excerpt: Excerpt) -> bool:
    """ "It is free" says nothing without the sentence before it."""
    short = len(before.quote) + len(excerpt.quote) <= _SHORT_PAIR
    return short and bool(_PRONOUN.match(excerpt.quote)) and _continues(before, excerpt)


def _row(chunk: Chunk, cells: tuple[str, ...]) -> str:
    names = [*chunk.columns, *[""] * len(cells)]
    values = [f"{name}: {cell}" if name else cell for name, cell in zip(names[1:], cells[1:], strict=False) if cell]
    corner, notes = names[0], [line.rstrip(":") for line in chunk.caption.split("\n")]
    # The corner of a table names its first column, or else the units or period of all the others.
    if corner and (_UNITS_OR_PERIOD.search(corner) or not cells[0]):
        label, notes = cells[0], [*notes, corner.rstrip(",:")]
    else:
        label = f"{corner}: {cells[0]}" if corner else cells[0]
    note = "; ".join(part[1:-1] if BRACKETED.fullmatch(part) else part for part in notes if part)
    return " — ".join(filter(None, [label, "; ".join(values)])) + (f" ({note})" if note else "")
