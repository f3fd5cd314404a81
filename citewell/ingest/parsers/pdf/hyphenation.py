"""Mends words that a line break has split. The rest of the document shows how each is really spelled."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from citewell.core.blocks import Block, Line
from citewell.ingest.parsers.pdf.drafts import DraftBlock, PageDraft
from citewell.ingest.parsers.pdf.text import STRIKE_GOES_ON

_WORD = re.compile(r"[^\W\d_]+(?:[-’][^\W\d_]+)*")
_HEAD = re.compile(r"[\w-]+(?=[-‐]$)")
_NEIGHBOURS = re.compile(r"(?<![\w’])(?=([A-Za-z’]{2,}) ([A-Za-z]+))")
_SPLIT_NUMERAL = re.compile(r"(?i:part|chapter|article|section) [IVX]{1,3}(?= [IVX]{1,3}$)")
_COMPOUNDING = {"self", "non", "well", "half", "cross", "full", "long", "short", "high", "low", "third", "one", "two"}


class _WordBreak(NamedTuple):
    at: int
    """Where the hyphen or the space stands."""
    head: str
    tail: str


def with_whole_words(drafts: Sequence[PageDraft]) -> list[PageDraft]:
    parts = [part for draft in drafts for part in draft.parts]
    words = Counter(_WORD.findall(" ".join(part.block.text for part in parts).lower()))
    breaks = [found for part in parts for found in _line_breaks(part.block)]
    words.subtract(f"{head}-{tail}" for _, head, tail in breaks)
    # Many writers never break words, so that every hyphen at the end of a line is a real one.
    hyphenates = sum((words[head + tail] > 0) - (words[f"{head}-{tail}"] > 0) for _, head, tail in breaks) >= 0
    mended = ([_mended(part, words, hyphenates) for part in draft.parts] for draft in drafts)
    # A line that held only a soft hyphen is now empty.
    kept = (tuple(part for part in parts if part.block.text or part.block.kind == "figure") for parts in mended)
    return [replace(draft, parts=parts) for draft, parts in zip(drafts, kept, strict=True)]


def _mended(part: DraftBlock, words: Counter[str], hyphenates: bool) -> DraftBlock:
    block = part.block
    if block.kind in ("table", "code"):
        return part
    gone = [found.at for found in _line_breaks(block) if _is_one_word(found, words, hyphenates)]
    if "\u00ad" in block.text:
        gone += [found.start() for found in re.finditer("\u00ad", block.text)]
    if "~~" in block.text:
        # Struck text that wraps is marked once, and not line by line.
        gone += [
            at for found in STRIKE_GOES_ON.finditer(block.text) for at in range(*found.span()) if block.text[at] == "~"
        ]
    if part.bold:
        gone += _false_spaces(block.text, words)
    return replace(part, block=_without(block, sorted(gone))) if gone else part


def _line_breaks(block: Block) -> Iterator[_WordBreak]:
    """Only lower-case letters on both sides of the hyphen count, which leaves codes and names alone."""
    for line, following in pairwise(block.lines):
        if line.end == following.start:
            head = _HEAD.search(block.text[max(line.end - 40, 0) : line.end])
            tail = _WORD.match(block.text, line.end)
            if head and tail and head[0].isalpha() and head[0][-1].islower() and tail[0][0].islower():
                yield _WordBreak(line.end - 1, head[0].lower(), tail[0].lower())


def _is_one_word(found: _WordBreak, words: Counter[str], hyphenates: bool) -> bool:
    _, head, tail = found
    if words[head + tail] > 0:
        return True
    compound = words[f"{head}-{tail}"] > 0 or head in _COMPOUNDING or "-" in tail or min(words[head], words[tail]) > 0
    return hyphenates and not compound


def _false_spaces(heading: str, words: Counter[str]) -> Iterator[int]:
    """Browsers print a link's anchor as a space, even in the middle of a heading's word."""
    if numeral := _SPLIT_NUMERAL.match(heading):
        yield numeral.end()
        return
    for pair in _NEIGHBOURS.finditer(heading):
        head, tail = pair[1].lower(), pair[2].lower()
        stray = len(tail) == 1 and tail != "a" and pair[2].islower()
        if words[head + tail] > 0 and (stray or (words[head] == 1 and words[head + tail] > 1)):
            yield pair.end(1)


def _without(block: Block, gone: Sequence[int]) -> Block:
    text = "".join(block.text[after + 1 : until] for after, until in pairwise([-1, *gone, len(block.text)]))
    lines = tuple(
        Line(line.start - bisect_left(gone, line.start), line.end - bisect_left(gone, line.end), line.box)
        for line in block.lines
    )
    return replace(block, text=text, lines=lines, caption=text.split("\n")[0] if block.caption else "")
