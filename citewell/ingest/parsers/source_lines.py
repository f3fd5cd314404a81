"""Blocks of a text file, which remember the lines that they were read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from citewell.core.blocks import Block, BlockKind, Line
from citewell.core.locators import counted
from citewell.ingest.parsers.charsets import DecodedText, decoded, printable


@dataclass(frozen=True, slots=True)
class SourceLine:
    """The text taken from lines `first` to `last` of a file, which are nearly always the same line."""

    text: str
    first: int
    last: int
    joint: str = "\n"
    """What parts it from the text before it: a space where prose was wrapped."""


def read_source(path: Path) -> DecodedText:
    """The file's text without terminal codes and padding. Pasted no-break spaces become spaces, so `#` and `-` work."""
    text, warnings = decoded(path.read_bytes())
    return DecodedText(printable(text).replace("\xa0", " "), warnings)


def block_of(kind: BlockKind, source: Sequence[SourceLine], level: int = 0, unit: str = "line") -> Block:
    """One block made of `source`, which must not be empty. `unit` is what its numbers count."""
    parts: list[str] = []
    lines, end = [], 0
    for line in source:
        parts.append(line.joint + line.text if parts else line.text)
        end += len(parts[-1])
        if line.text.strip():
            lines.append(Line(end - len(line.text), end, locator=counted(unit, line.first, line.last)))
    locator = counted(unit, source[0].first, source[-1].last)
    return Block(kind=kind, text="".join(parts), locator=locator, lines=tuple(lines), level=level)


def numbered(text: str, first: int = 1) -> list[SourceLine]:
    """Each line of `text`, counted as an editor counts them."""
    return [SourceLine(line.rstrip(), number, number) for number, line in enumerate(text.split("\n"), first)]
