"""Removes running headers, running footers and page numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from citewell.ingest.parsers.pdf.captions import UNITS
from citewell.ingest.parsers.pdf.drafts import DraftBlock, PageDraft

_MARGIN = 0.085
"""The share of a page's height, at its top and at its bottom, in which body text seldom stands."""
_NUMBER = re.compile(r"(?<![\d.,])\d{1,5}(?![.,]?\d)")
_BARE = re.compile(r"[-–—\[( ]*(?:[A-Z]-)?(?:\d{1,4}|[ivx]{1,6})[-–—\]) ]*")
_PAGE_NUMBER = re.compile(r"(?:page|p\.|seite) ?\d+(?: ?(?:of|/|von) ?\d+)?|\d+ (?:of|/) \d+|\d+ ?(?:쪽|페이지)", re.I)
_NUMBERED_TITLE = re.compile(r"(?:[^\W\d]+\.? ){1,2}#?\d+")
_NOTE = re.compile(r"(?:[*†‡]+|\(\w\)|\^\w+|\d{1,2}\)?) ?[^\W\d].*\.$|(?:notes?|sources?) ?:", re.IGNORECASE)

Key = tuple[str, str, int]


def without_furniture(drafts: Sequence[PageDraft], body_size: float) -> list[PageDraft]:
    candidates = [list(_outermost(draft, body_size)) for draft in drafts]
    pages: dict[Key, set[int]] = defaultdict(set)
    for draft, found in zip(drafts, candidates, strict=True):
        for edge, part in found:
            for key in _keys(edge, part, draft):
                pages[key].add(draft.number)
    cleared = []
    for draft, found in zip(drafts, candidates, strict=True):
        gone = {id(part) for edge, part in found if _is_furniture(edge, part, draft, pages, len(drafts))}
        cleared.append(replace(draft, parts=tuple(part for part in draft.parts if id(part) not in gone)))
    return cleared


def _outermost(draft: PageDraft, body_size: float) -> Iterator[tuple[str, DraftBlock]]:
    """The short blocks at the top and at the bottom of a page that white space parts from the rest."""
    upright = [part for part in draft.parts if part.label != "aside" and part.block.kind != "figure"]
    yield from (("side", part) for part in draft.parts if part.label == "aside" and _is_short(part))
    for edge, sign in (("top", 1), ("bottom", -1)):
        extents = [(sorted((sign * part.rect.y0, sign * part.rect.y1)), part) for part in upright]
        extents.sort(key=lambda extent: extent[0])
        waiting = []
        for at, ((_, end), part) in enumerate(extents[:5]):
            if not _is_short(part) or (part.size > 1.25 * body_size and not _in_margin(part, draft, 0.06)):
                break
            waiting.append((edge, part))
            if at + 1 == len(extents) or extents[at + 1][0][0] - end > 0.6 * part.size or _is_page_number(part):
                yield from waiting
                waiting = []


def _is_short(part: DraftBlock) -> bool:
    return len(part.block.lines) <= (2 if part.block.kind == "table" else 3) and len(part.block.text) < 250


def _is_page_number(part: DraftBlock) -> bool:
    return bool(_BARE.fullmatch(part.block.text) or _PAGE_NUMBER.fullmatch(part.block.text))


def _in_margin(part: DraftBlock, draft: PageDraft, share: float = _MARGIN) -> bool:
    return part.rect.y1 < share * draft.height or part.rect.mid_y > (1 - share) * draft.height


def _keys(edge: str, part: DraftBlock, draft: PageDraft) -> Iterator[Key]:
    """The text as it stands, then with each of its numbers taken as the page's."""
    text = part.block.text
    yield edge, text, _in_margin(part, draft)
    for number in _NUMBER.finditer(text):
        yield edge, f"{text[: number.start()]}\0{text[number.end() :]}", int(number[0]) - draft.number


def _is_furniture(edge: str, part: DraftBlock, draft: PageDraft, pages: dict[Key, set[int]], total: int) -> bool:
    text = part.block.text
    same, *counting = (pages[key] for key in _keys(edge, part, draft))
    counted = max(map(len, counting), default=0)
    in_margin = edge != "side" and _in_margin(part, draft)
    if _is_page_number(part):
        labelled = _PAGE_NUMBER.fullmatch(text) and text[0].isalpha()
        plausible = all(int(number) < 1900 for number in _NUMBER.findall(text))
        return bool(labelled) or counted > 1 or (in_margin and plausible and len(draft.parts) > 1)
    if len(draft.parts) == 1 or part.label == "footnote" or _NOTE.match(text) or UNITS.search(text):
        return False
    sentence = text.endswith(".") and len(text.split()) > 3
    if in_margin and not (sentence and total < 4):
        numbered_title = part.rect.y0 < draft.height / 2 and _NUMBERED_TITLE.fullmatch(text)
        nearby = sum(draft.number + step in same for step in range(-4, 5))
        if (counted >= max(2, min(3, total - 1)) and not numbered_title) or len(same) > max(total / 2, 1):
            return True
        # What heads only a few pages is also the title of the first of them.
        opens = part.bold and not any(draft.number - step in same for step in (1, 2))
        return nearby >= 3 and not opens
    # Further in, only what nearly every page carries.
    repeats = counted if edge == "bottom" and not sentence else 0
    return max(repeats, 0 if sentence else len(same)) >= max(4, 0.6 * total)
