"""Headings, footnotes and the title, told from body text by the looks of the whole document."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from citewell.core.blocks import Block
from citewell.core.lines import one_line
from citewell.ingest.parsers.pdf.captions import FIGURE_TITLE, TABLE_TITLE, UNITS
from citewell.ingest.parsers.pdf.drafts import DraftBlock, PageDraft

_SHORT = 10
"""A document of more pages than this is taken to have a cover."""
_MOST_WORDS = 8
"""Of a heading that little else marks as one."""
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.? +\D")
_DIVISIONS = [
    re.compile(r"(?:part|chapter|appendix|annex) [\dIVXA-Z]+\b|제 ?\d+ ?[편장]", re.IGNORECASE),
    re.compile(r"(?:section|item|article) \d|제 ?\d+ ?[절조]", re.IGNORECASE),
    re.compile(r"note \d", re.IGNORECASE),
]
_ADDRESS = re.compile(r"\w[@.]\w{2}")
"""Of a site or a mailbox, which is underlined even where it is no link."""
_NOTE_MARK = re.compile(r"[*∗†‡§¹²³※]|\(?\d{1,3}[).]? |\(?[a-z]\) ?|\^\w")
_MACHINE_TITLE = re.compile(
    r"^(?:microsoft |untitled|(?:document|presentation|slide|title|print|layout|book) ?\d*$|powerpoint )"
    r"|\.\w{2,4}$|[\\_]|^\S*\d\S*$",
    re.IGNORECASE,
)

Rank = tuple[int, int, bool, int, bool, bool]


def body_size(drafts: Sequence[PageDraft]) -> float:
    """The size in which most of the document's running text is set."""
    sizes: Counter[float] = Counter()
    for draft in drafts:
        for part in draft.parts:
            if part.size:
                sizes[round(part.size, 1)] += len(part.block.text) // (8 if part.block.kind == "table" else 1)
    return max(sizes, key=lambda size: (sizes[size], -size), default=10)


def with_roles(drafts: Sequence[PageDraft], size: float, bookmarks: set[tuple[int, str]]) -> list[Block]:
    """Every block, with the headings and footnotes among them marked as such."""
    blocks: list[Block] = []
    ranks: dict[int, Rank] = {}
    parts = [part for draft in drafts for part in draft.parts]
    for draft in drafts:
        for at, part in enumerate(draft.parts):
            bookmarked = (draft.number, part.block.text.casefold()) in bookmarks
            following = parts[len(blocks) + 1 : len(blocks) + 2]
            if _may_head(part) and (bookmarked or _is_heading(part, size) or _is_minor_heading(part, following, size)):
                ranks[len(blocks)] = _rank(part, size)
            noted = _is_footnote(part, draft, size, blocks[-1] if at else None)
            blocks.append(replace(part.block, kind="footnote") if noted else part.block)
    open_ranks: list[Rank] = []
    on_cover = len(drafts) > _SHORT
    for at, rank in ranks.items():
        # The large print of a long document's cover would otherwise stay above everything that follows.
        if on_cover and blocks[at].page != 1:
            open_ranks, on_cover = [], False
        open_ranks = [*(outer for outer in open_ranks if outer > rank), rank]
        blocks[at] = replace(blocks[at], kind="heading", level=len(open_ranks))
    return blocks


def title_of(drafts: Sequence[PageDraft], size: float, stated: str) -> str:
    """`stated` is the title in the file's properties, which is often a file name or left from a template."""
    stated = one_line(stated)
    stated = "" if _MACHINE_TITLE.search(stated) or not any(map(str.isalpha, stated)) else stated
    draft = next((draft for draft in drafts[:3] if any(part.block.text for part in draft.parts)), None)
    parts = [part for part in draft.parts if part.block.text] if draft else []
    if not draft or (stated and stated.casefold() in " ".join(part.block.text for part in parts).casefold()):
        return stated
    headings = [part for part in parts if _may_head(part) and _is_heading(part, size)]
    headings = [part for part in headings if not _NUMBERED.match(part.block.text)]
    largest = max(headings, key=lambda part: round(part.size), default=None)
    if largest is None or largest.rect.y0 > 0.6 * draft.height:
        return stated
    before = sum(len(part.block.text) for part in takewhile(lambda part: part is not largest, parts))
    rivals = sum(part.size > 0.95 * largest.size for part in headings) - 1
    if largest.size > 1.15 * size and not rivals and before < 1000:
        return largest.block.text
    # A cover with several equally large lines does not say which is the title.
    return stated or (parts[0].block.text if parts[0] is headings[0] and len(drafts) <= _SHORT else "")


def _may_head(part: DraftBlock) -> bool:
    text = part.block.text
    if part.block.kind not in ("paragraph", "list") or part.label == "aside" or "\n" in text:
        return False
    worded = sum(map(str.isalpha, text[:200])) > 1
    captions = TABLE_TITLE.match(text) or FIGURE_TITLE.match(text) or (text[0] in "($" and UNITS.search(text))
    return worded and len(text) <= 200 and len(part.block.lines) <= 4 and not captions and text[0] not in "•·●▪"


def _is_heading(part: DraftBlock, size: float) -> bool:
    text = part.block.text
    words = len(text.split())
    sentence = text.endswith((".", ",", ";")) and words > 6 and not _DIVISIONS[1].match(text)
    if part.size > 1.15 * size:
        return not sentence or part.size > 1.5 * size
    if sentence or part.size < 0.85 * size or text[0].islower():
        return False
    if part.bold or (part.label in ("title", "section-header") and not text.endswith(".")):
        return True
    if text[-1] in ".,;":
        return False
    lone_line, ends_plainly = _is_lone_line(part), text[-1] != ":" and not text[-1].isdigit()
    italic = lone_line and part.italic and text[0] != "(" and not text[-1].isdigit()
    capitals = text.isupper() and words > 1 and ends_plainly and (lone_line or part.centred)
    return italic or capitals


def _is_minor_heading(part: DraftBlock, following: Sequence[DraftBlock], size: float) -> bool:
    """A line that is only underlined, or a little larger, has to head something. A form's entries look the same."""
    text = part.block.text
    if not following or not text[0].isupper() or text[-1] in ".,;" or part.size < 0.85 * size or _ADDRESS.search(text):
        return False
    below = following[0]
    is_prose = below.block.kind in ("paragraph", "list") and len(below.block.text.split()) > _MOST_WORDS
    if part.underlined:
        return is_prose or below.block.kind != "paragraph" or _is_heading(below, size)
    return is_prose and _is_lone_line(part) and part.size > 1.05 * max(size, below.size)


def _is_lone_line(part: DraftBlock) -> bool:
    return len(part.block.lines) == 1 and len(part.block.text.split()) <= _MOST_WORDS


def _rank(part: DraftBlock, size: float) -> Rank:
    """Greater for an outer heading."""
    text = part.block.text
    division = next((len(_DIVISIONS) - at for at, pattern in enumerate(_DIVISIONS) if pattern.match(text)), 0)
    numbered = _NUMBERED.match(text)
    depth = numbered[1].count(".") if numbered else 0 if part.size > 1.15 * size else 9
    return round(max(part.size, size)), division, part.bold, -depth, text.isupper(), not part.italic


def _is_footnote(part: DraftBlock, draft: PageDraft, size: float, before: Block | None) -> bool:
    if part.block.kind not in ("paragraph", "list"):
        return False
    if part.label == "footnote":
        return True
    placed = part.rect.y0 > 0.5 * draft.height or (before is not None and before.kind in ("table", "footnote"))
    return placed and part.size < 0.93 * size and bool(_NOTE_MARK.match(part.block.text))
