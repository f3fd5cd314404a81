"""Which paragraphs are headings, where styles say too much or nothing."""

import re
from collections import Counter
from collections.abc import Sequence

from citewell.ingest.parsers.office.flow import Item, Paragraph

_LONGEST_HEADING = 200
_LONGEST_GUESS = 100
_LARGER = 1.2
_DOTTED = re.compile(r"\d+(?:\.\d+)*")
_NUMBERED = re.compile(r"(?:(?:[A-Z]|[IVX]+|\d+(?:\.\d+)*)\.|(?:CHAPTER|ARTICLE|SECTION|PART) \w+\W*) [A-Z]{3}")
_KOREAN_DIVISIONS = "편장절관조"
_KOREAN_DIVISION = re.compile(rf"제 ?\d+ ?([{_KOREAN_DIVISIONS}])(?:의 ?\d+)?(?: ?\([^)]*\)$|(?<!조) [^.]{{1,30}}$)")


def settle_headings(items: Sequence[Item]) -> None:
    paragraphs = [item for item in items if isinstance(item, Paragraph)]
    for paragraph in paragraphs:
        # Contracts set whole clauses in heading styles, to have them numbered.
        longest = _LONGEST_GUESS if paragraph.text.endswith((".", ";")) else _LONGEST_HEADING
        if paragraph.level and len(paragraph.line) > longest:
            paragraph.level, paragraph.role = 0, "item" if paragraph.marker else "text"
    if not any(paragraph.level for paragraph in paragraphs):
        _guess(paragraphs, last=items[-1] if items else None)
    titles = [paragraph for paragraph in paragraphs if paragraph.role == "title"]
    if titles:
        for paragraph in paragraphs:
            paragraph.level = 1 if paragraph.role == "title" else paragraph.level and paragraph.level + 1


def could_head(paragraph: Paragraph) -> bool:
    text = paragraph.line
    return len(text) <= _LONGEST_GUESS and not text.endswith((".", ",", ";", "。")) and any(map(str.isalpha, text))


def _guess(paragraphs: Sequence[Paragraph], last: Item | None) -> None:
    """Short paragraphs that are bold, large or numbered capitals, ranked by size and then by their numbers."""
    sizes: Counter[float] = Counter()
    for paragraph in paragraphs:
        sizes[paragraph.size] += len(paragraph.text)
    body_size = max(sizes, key=lambda size: sizes[size], default=0)
    bold_body = any(paragraph.bold and not could_head(paragraph) for paragraph in paragraphs) and all(
        paragraph.bold for paragraph in paragraphs
    )
    headings = [
        paragraph
        for paragraph in paragraphs
        if paragraph.role in ("text", "item")
        and paragraph.marker != "-"
        and paragraph is not last
        and could_head(paragraph)
        and (
            (paragraph.bold and not bold_body and paragraph.size >= body_size)
            or paragraph.size >= body_size * _LARGER > 0
            or _KOREAN_DIVISION.match(paragraph.line)
            or (paragraph.line.isupper() and paragraph.role == "text" and _NUMBERED.match(paragraph.line))
        )
    ]
    levels = {rank: level for level, rank in enumerate(sorted(set(map(_rank, headings))), 1)}
    for heading in headings:
        heading.level = levels[_rank(heading)]


def _rank(heading: Paragraph) -> tuple[float, int]:
    if division := _KOREAN_DIVISION.match(heading.line):
        return -heading.size, _KOREAN_DIVISIONS.index(division[1])
    number = _DOTTED.match(heading.line)
    return -heading.size, number[0].count(".") if number else heading.depth
