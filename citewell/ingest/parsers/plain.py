"""Plain text. Its structure is read from its layout, and only drawn rules and terminal codes are left out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from unicodedata import east_asian_width

from citewell.core.blocks import Block, Parsed
from citewell.core.lines import one_line
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.source_lines import SourceLine, block_of, numbered, read_source

_RULE = re.compile(r"\s*([-=~*_^#+─━═])\1{2,}")
_ITEM = re.compile(r"\s*(?:[-*+•·▪◦‣–○●□■※①-⑳]|\d{1,3}[.)]|\(\w{1,3}\)|[a-zA-Z]\)|[a-h가나다라마바사]\.)\s+(?=\S)")
_SECTION_NUMBER = re.compile(r"\s*(?P<number>\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}\.?)\s+(?P<initial>[^\W\d])")
_DIVISION = re.compile(
    r"\s*(?:(?P<outer>(?:part|chapter|appendix) (?:\d+|[IVX]+|[A-Z])\b|제 ?\d+ ?[편장]\b)"
    r"|(?:section|article) (?:\d+(?:\.\d+)*|[IVX]+)\b|제 ?\d+ ?[절조](?:의 ?\d+)?\b)(?! (?-i:[a-z]))",
    re.I,
)
_LOG_ENTRY = re.compile(
    r"\s*(?:\[?(?:\d{4}[-/.]\d\d[-/.]\d\d[ T,]+|\w{3} +\d\d? )?\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[ T]\d\d:\d\d"
    r"|\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|\d{1,3}(?:\.\d{1,3}){3} -|at \S+\()"
)
_FIELD = re.compile(r"\s*(?:[^\s:=]+(?: [^\s:=]+){0,3} *:(?:\s|$)|[\w.-]+ *=)")
_COLUMNS = re.compile(r"\S(?:\t| {3,}| \| )\s*\S|[^\s.?!:] {2}\S")
_SENTENCE_END = re.compile(r"""[.!?:。]["'”’)]*$""")
_MAX_HEADING_CHARS = 80
_WIDEST_UNSPACED_HEADING = 50
_NARROWEST_WRAP = 30
_WIDEST_WRAP = 140

Passage = Sequence[SourceLine]
"""Lines with no empty line or rule between them."""


def parse(path: Path) -> Parsed:
    text, warnings = read_source(path)
    return replace(read_lines(numbered(text)), warnings=warnings)


def read_lines(lines: Sequence[SourceLine]) -> Parsed:
    passages = list(_passages(lines))
    blocks: list[Block] = []
    items: list[SourceLine] = []
    underlines: list[str] = []
    underlined_level = 0
    for (passage, underline), (following, _) in pairwise([*passages, ([], "")]):
        if underline:
            underlines += [] if underline in underlines else [underline]
            underlined_level = underlines.index(underline) + 1
        depths = [0] if underline else list(_numbered_depths(passage, following, items))
        for line, depth in zip(passage, depths, strict=False):
            blocks += [*_list(items), _heading(line, underlined_level + depth)]
            items = []
        for is_list, source in _body(passage[len(depths) :]):
            if is_list:
                items += source
            else:
                blocks += [*_list(items), block_of("paragraph", source)]
                items = []
    blocks += _list(items)
    titled = passages and passages[0][1] and not _SECTION_NUMBER.match(blocks[0].text)
    return Parsed(title=blocks[0].text if titled else "", blocks=with_sections(blocks))


def _passages(lines: Sequence[SourceLine]) -> Iterator[tuple[Passage, str]]:
    """Each passage and, if it is an underlined heading, the way it is underlined."""
    passage: list[SourceLine] = []
    overline = ""
    for line in lines:
        rule = _RULE.fullmatch(line.text)
        if line.text and not rule:
            passage.append(line)
            continue
        if rule and passage and _is_underlined(passage, line.text):
            if passage[:-1]:
                yield passage[:-1], ""
            yield passage[-1:], rule[1] * (2 if overline == rule[1] and len(passage) == 1 else 1)
            overline = ""
        else:
            if passage:
                yield passage, ""
            overline = rule[1] if rule else ""
        passage = []
    if passage:
        yield passage, ""


def _is_underlined(passage: Passage, rule: str) -> bool:
    """Whether the rule belongs to the passage's last line, rather than closing the passage or ruling a table."""
    text = passage[-1].text.strip()
    if len(text) > _MAX_HEADING_CHARS or _LOG_ENTRY.match(text) or _COLUMNS.search(_ITEM.sub("", text, count=1)):
        return False
    return abs(len(rule.strip()) - _width(text)) <= 2 or (len(passage) == 1 and not text.endswith("."))


def _numbered_depths(passage: Passage, following: Passage, open_list: Passage) -> Iterator[int]:
    """The depth of each numbered heading that the passage begins with."""
    # The last of "1. Milk", "2. Eggs", with an empty line between them, looks just like a heading.
    last = open_list[-1] if open_list else None
    if last and (len(open_list) == 1 or open_list[-2].first < last.first - 1):
        before, number = _SECTION_NUMBER.match(last.text), _SECTION_NUMBER.match(passage[0].text)
        if (
            before
            and number
            and _depth(before) == 1
            and number["number"] == f"{int(before['number'].rstrip('.')) + 1}."
        ):
            return
    for start in range(len(passage)):
        depth = _numbered_depth(passage[start : start + 2], following)
        if not depth:
            return
        yield depth


def _numbered_depth(lines: Passage, following: Passage) -> int:
    """The depth of the numbered heading that `lines` begin with, or 0 if they begin with an item or a sentence."""
    text = lines[0].text
    after = (lines[1:] or following)[:1]
    if len(text) > _MAX_HEADING_CHARS or text.endswith((",", ";", ":")) or not after:
        return 0
    if text.endswith(".") and not (len(lines) == 1 and _is_in_title_case(text)):
        return 0
    if len(lines) > 1 and (after[0].text.lstrip()[0].islower() or _width(text) > _WIDEST_UNSPACED_HEADING):
        return 0
    if division := _DIVISION.match(text):
        return 1 if division["outer"] else 2
    number = _SECTION_NUMBER.match(text)
    if not number or number["initial"].islower() or _COLUMNS.search(text, number.end() - 1):
        return 0
    depth = _depth(number)
    next_number = _SECTION_NUMBER.match(after[0].text)
    if next_number and next_number["number"].startswith(number["number"].rstrip(".") + ".1"):
        return depth
    if text.isupper() and len(lines) == 1 and not next_number:
        return depth
    if "." not in number["number"]:
        return 0
    if next_number and "." in next_number["number"]:
        # The next of a list has the next number; a section's own list starts again from 1.
        restarts = len(lines) == 1 and len(following) > 1 and next_number["number"] == "1."
        return depth if restarts else 0
    return depth if len(lines) == 1 or depth > 1 or not after[0].text[0].isspace() else 0


def _is_in_title_case(text: str) -> bool:
    words = [word for word in text.split()[1:] if len(word) > 4]
    return bool(words) and all(word[0].isupper() for word in words)


def _depth(number: re.Match[str]) -> int:
    return number["number"].rstrip(".").count(".") + 1


def _heading(line: SourceLine, level: int) -> Block:
    return block_of("heading", [replace(line, text=one_line(line.text))], level)


def _body(passage: Passage) -> Iterator[tuple[bool, Passage]]:
    """The paragraphs and lists of a passage, with wrapped lines joined. True marks a list."""
    if not passage:
        return
    width = max(_width(line.text) for line in passage)
    # Lines that each end a sentence were not wrapped, however even their lengths.
    wrapped = width <= _WIDEST_WRAP and not all(_SENTENCE_END.search(line.text) for line in passage[:-1])
    placed: list[tuple[bool, SourceLine]] = []
    opening, listed = passage[0], False
    for before, line, after in zip([None, *passage[:-1]], passage, [*passage[1:], None], strict=True):
        continues = before is not None and _continues(opening, before, line, width if wrapped else None)
        if _ITEM.match(line.text) and (listed or not continues or (after and _ITEM.match(after.text))):
            continues, listed = False, True
        elif not continues:
            listed = continues = listed and _indent(line) > _indent(opening)
        if continues:
            placed.append((listed, replace(line, text=line.text.strip(), joint=" ")))
        else:
            opening = line
            placed.append((listed, replace(line, text=line.text if listed else line.text.strip())))
    for is_list, run in groupby(placed, key=lambda entry: entry[0]):
        yield is_list, [line for _, line in run]


def _continues(opening: SourceLine, before: SourceLine, line: SourceLine, width: int | None) -> bool:
    """Whether `line` carries on the text begun by `opening`, in a passage wrapped at `width`."""
    text = line.text.strip()
    if _LOG_ENTRY.match(text) or _COLUMNS.search(text) or before.text.endswith(":"):
        return False
    if _FIELD.match(text) and (_FIELD.match(opening.text) or not text[0].islower()):
        return False
    if _FIELD.match(opening.text) and _indent(line) > _indent(opening) and not opening.text.endswith(":"):
        return True
    if width is None or _width(before.text) < _NARROWEST_WRAP or len(before.text.split()) < 4:
        return False
    if text[0].islower() and not _SENTENCE_END.search(before.text):
        return True
    # People who wrap by hand leave a ragged edge, so the next word only has to come near the margin.
    return _width(f"{before.text} {text.split()[0]}") > 0.85 * width


def _list(items: Passage) -> Iterator[Block]:
    if items:
        margin = min(_indent(line) for line in items if line.joint == "\n")
        yield block_of(
            "list", [replace(line, text=line.text[margin:]) if line.joint == "\n" else line for line in items]
        )


def _indent(line: SourceLine) -> int:
    return len(line.text) - len(line.text.lstrip())


def _width(text: str) -> int:
    """Columns on a terminal, where a Korean letter takes two."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(char) in "WF") for char in text)
