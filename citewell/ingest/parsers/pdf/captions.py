"""The lines that name a table or a figure, and give its units."""

import re
from collections.abc import Sequence
from dataclasses import replace

from citewell.ingest.parsers.pdf.drafts import DraftBlock, PageDraft
from citewell.ingest.parsers.pdf.paragraphs import followed

UNITS = re.compile(
    r"\b(?:in|of) (?:\S+ )?(?:thousands|millions|billions|percent)\b|\((?:thousands|millions|billions)\b|단위", re.I
)
TABLE_TITLE = re.compile(r"[\[<]?(?i:table|tab\.|exhibit|schedule|표):?\s*(?:[A-Z]{0,3}[-.]?\d|[IVX]+\b|[A-Z]\b)")
FIGURE_TITLE = re.compile(r"[\[<]?(?:figure|fig\.|chart|diagram|graph|그림)\s*[A-Z]?[-.]?\d", re.IGNORECASE)
_LONGEST = 400


def with_figure_captions(parts: Sequence[DraftBlock]) -> list[DraftBlock]:
    """A figure's caption becomes the start of its text."""
    captioned = list(parts)
    taken = set()
    for at, part in enumerate(parts):
        if part.block.kind == "figure":
            near = [n for n in (at + 1, at - 1) if 0 <= n < len(parts) and n not in taken and _names(parts[n], part)]
            if near:
                found = max(near, key=lambda n: bool(FIGURE_TITLE.match(parts[n].block.text)))
                taken.add(found)
                captioned[at] = _figure_with(parts[found], part)
    return [part for at, part in enumerate(captioned) if at not in taken]


def with_table_captions(draft: PageDraft) -> PageDraft:
    """The lines of a table's caption also stay blocks of their own."""
    parts = list(draft.parts)
    previous = None
    for at, part in enumerate(parts):
        if part.block.kind == "table":
            caption = _table_caption(parts, at, previous.block.caption if previous else "")
            units = part.block.caption
            # Tables that are stacked with nothing between them share one title.
            if previous and not caption and 0 < part.rect.y0 - previous.rect.y1 < 5 * part.size:
                caption = previous.block.caption if len(previous.columns) == len(part.columns) else ""
            caption = caption if units in caption else f"{caption} {units}".strip()
            parts[at] = previous = replace(part, block=replace(part.block, caption=caption))
    return replace(draft, parts=tuple(parts))


def _table_caption(parts: Sequence[DraftBlock], at: int, taken: str) -> str:
    """`taken` is the caption of the table before, whose title may stand between the two."""
    table = below = parts[at]
    lines: list[str] = []
    for part in reversed(parts[max(at - 4, 0) : at]):
        text = part.block.text
        if _is_text(part) and table.rect.holds(part.rect):
            continue
        reach = (5 if below is table else 1.5) * max(part.size, below.size)
        foreign = TABLE_TITLE.match(text) and taken.startswith(text)
        if foreign or not _is_text(part) or not -part.size < below.rect.y0 - part.rect.y1 < reach:
            break
        if len(text) > 120 or text.endswith((".", ":")):
            # Of a paragraph, only the sentence that leads in to the table says what it holds.
            sentences = re.split(r"(?<=[a-z)]{2}\.) (?=[A-Z])", text)
            last = sentences[-1] if not TABLE_TITLE.match(text) else text if len(text) <= _LONGEST else sentences[0]
            leads_in = TABLE_TITLE.match(last) or UNITS.search(last) or last.endswith(":") or "table" in last
            lines += [last] if leads_in and len(last) <= _LONGEST else []
            break
        lines.append(text)
        below = part
        if TABLE_TITLE.match(text):
            break
    lines.reverse()
    for part in parts[at + 1 : at + 2]:
        gap = part.rect.y0 - table.rect.y1
        close = 0 < gap < 3 * part.size and len(part.block.text) <= _LONGEST
        titles_next = any(
            other.block.kind == "table" and (other is not parts[at + 2] or other.rect.y0 - part.rect.y1 < gap)
            for other in parts[at + 2 : at + 4]
        )
        if close and not titles_next and TABLE_TITLE.match(part.block.text) and not any(map(TABLE_TITLE.match, lines)):
            lines.insert(0, part.block.text)
    return " ".join(lines)


def _is_text(part: DraftBlock) -> bool:
    return part.block.kind in ("paragraph", "list") and part.label != "aside" and "\n" not in part.block.text


def _names(part: DraftBlock, figure: DraftBlock) -> bool:
    titled = FIGURE_TITLE.match(part.block.text) or (part.label == "caption" and not TABLE_TITLE.match(part.block.text))
    return bool(titled) and _is_text(part) and part.rect.shared_height(figure.rect) > -4 * part.size


def _figure_with(caption: DraftBlock, figure: DraftBlock) -> DraftBlock:
    title, block = caption.block, figure.block
    whole = followed(title, "\n" if block.text else "", block)
    return replace(figure, block=replace(whole, kind="figure", boxes=block.boxes + title.boxes, caption=title.text))
