"""Joins printed lines into paragraphs, lists and code."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from citewell.core.blocks import Block, BlockKind, Line
from citewell.ingest.parsers.pdf.drafts import DraftBlock
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect, around
from citewell.ingest.parsers.pdf.text import UNSPACED, PdfRun

MARKER = re.compile(
    r"(?:~~)?[•·●○◦▪■□◆◇►▶➢✓※∙‣⁃☐☑☒\uf021-\uf0ff]|"
    r"(?:~~)?(?:[-–—*o]|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4}|[가-하])[.)]|[①-⑳])(?=\s|$)"
)
_ENDED = re.compile(r"[.:;!?。](?:\^[\d,–-]+)?[\"'”’)\]~]*$")
_HANGUL = re.compile(r"[가-힣]+")
_BROKEN = re.compile(r"\w[-‐–\u00ad]$|\S—$|[a-z/]/$")
_CODE = re.compile(r"[{}=<>_;]|\w\(|^[$#>] | --?\w")


def prose_parts(
    lines: Sequence[PdfRun], frame: PageFrame, labels: Mapping[Rect, str], figures: Sequence[Rect] = ()
) -> list[DraftBlock]:
    """`lines` are those of one column, from the top. `labels` are the layout model's names for areas."""
    if not lines:
        return []
    right = max(line.rect.x1 for line in lines)
    gaps = [b.rect.y0 - a.rect.y1 for a, b in pairwise(lines) if b.text[0].islower() or not _ENDED.search(a.text)]
    wraps = [b.rect.y0 - a.rect.y1 for a, b in pairwise(lines) if b.text[0].islower() and not _ENDED.search(a.text)]
    leading = median(wraps) if wraps else min(gaps, default=0)

    paragraphs = [[lines[0]]]
    headings = [area for area, label in labels.items() if label == "section-header"]
    for last, line in pairwise(lines):
        headed = any(area.holds(last.rect) and not area.holds(line.rect) for area in headings)
        # Where no line wraps, the gap between two headings would pass for the text's line spacing.
        headed = headed or (not wraps and last.bold and line.rect.y0 - last.rect.y1 > 0.7 * last.size)
        # A line that wraps beside a figure is full when it reaches the figure.
        beside = [
            one.x0 - 2 * last.size
            for one in figures
            if one.shared_height(last.rect) > -last.size and one.mid_x > last.rect.x1
        ]
        if not (headed and not line.text[0].islower()) and _continues(
            paragraphs[-1], line, min([right, *beside]), leading
        ):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    groups = [[paragraphs[0]]]
    for paragraph in paragraphs[1:]:
        if _same_list(groups[-1][-1], paragraph):
            groups[-1].append(paragraph)
        else:
            groups.append([paragraph])
    # Korean wraps in the middle of words. A writer that keeps the spaces at the ends of lines shows where it did.
    spaces_kept = any(line.spans[0].spaced for paragraph in paragraphs for line in paragraph[1:])
    return [_part(group, frame, labels, spaces_kept) for group in groups]


def rejoined(before: Sequence[DraftBlock], column: Sequence[DraftBlock]) -> list[DraftBlock]:
    """Both in order, with a paragraph that runs over from the foot of one column to the head of the next made whole."""
    parts = [*before, *column]
    if not column or column[0].block.kind != "paragraph":
        return parts
    rest = column[0]
    at = next((at for at in reversed(range(len(before))) if parts[at].size > 0.93 * rest.size), None)
    if at is None or parts[at].block.kind not in ("paragraph", "list") or _ENDED.search(parts[at].block.text[-12:]):
        return parts
    start, first = parts[at], rest.block.text[0]
    if start.rect.x1 > rest.rect.x0 or start.size > 1.07 * rest.size or start.bold != rest.bold:
        return parts
    if first.islower() or (len(start.block.lines) > 1 and first.isalpha() and not first.isupper()):
        parts[at] = replace(start, block=followed(start.block, _joint(start.block.text, rest.block.text), rest.block))
        del parts[len(before)]
    return parts


def followed(block: Block, joint: str, rest: Block) -> Block:
    shift = len(block.text) + len(joint)
    lines = (*block.lines, *(Line(line.start + shift, line.end + shift, line.box) for line in rest.lines))
    return replace(block, text=block.text + joint + rest.text, lines=lines, boxes=block.boxes + rest.boxes)


def lined_block(
    kind: BlockKind, items: Sequence[Sequence[PdfRun]], frame: PageFrame, rect: Rect, spaces_kept: bool = False
) -> Block:
    """A block in which a line break parts the items, and each item's printed lines are joined."""
    text, lines = "", []
    for item in items:
        for index, run in enumerate(item):
            if not index:
                text += "\n" if text else ""
            elif not spaces_kept or run.spans[0].spaced or not _HANGUL.fullmatch(text[-1] + run.text[0]):
                text += _joint(item[index - 1].text, run.text)
            printed = run.text[:-1].replace("\u00ad", "-") + run.text[-1] if "\u00ad" in run.text else run.text
            if kind == "code":
                letter = run.rect.width / len(printed)
                text += " " * round((run.rect.x0 - rect.x0) / max(letter, 1))
            lines.append(Line(len(text), len(text) + len(printed), frame.box(run.rect)))
            text += printed
    return Block(kind=kind, text=text, page=frame.page, boxes=(frame.box(rect),), lines=tuple(lines))


def wrapped(texts: Sequence[str]) -> str:
    return "".join([texts[0], *(_joint(before, text) + text for before, text in pairwise(texts))]).replace("\u00ad", "")


def _joint(before: str, after: str) -> str:
    if _BROKEN.search(before[-2:]) and not after.startswith(("and ", "or ", "to ")):
        return ""
    return "" if UNSPACED.match(before[-1]) and UNSPACED.match(after) else " "


def _continues(paragraph: Sequence[PdfRun], line: PdfRun, right: float, leading: float) -> bool:
    last = paragraph[-1]
    size = max(last.size, line.size)
    gap = line.rect.y0 - last.rect.y1
    if not _share_a_size(last, line) or last.rect.shared_width(line.rect) < 0:
        return False
    if last.mono and line.mono and any(_CODE.search(run.text) for run in (paragraph[0], last, line)):
        return gap < 1.6 * size
    if gap > max(min(leading, 1.3 * size), 0) + 0.35 * size:
        return False
    ended = bool(_ENDED.search(last.text[-12:]))
    short = right - last.rect.x1 > line.first_word_width + 2 * size
    marked = MARKER.match(paragraph[0].text)
    if marker := MARKER.match(line.text):
        sibling = marked and line.rect.x0 < paragraph[0].rect.x0 + size / 2
        return not (ended or short or sibling or (len(marker[0]) == 1 and marker[0] not in "-–—o"))
    if line.text.lstrip("~")[:1].islower() and not ended:
        return True
    if line.text[0] == "^":  # The next footnote.
        return False
    if (last.bold, last.italic) != (line.bold, line.italic):
        plain_start = last.bold and not line.spans[0].bold
        return not (short or ended or plain_start)
    if short:
        return last.bold and not ended
    shift = line.rect.x0 - last.rect.x0
    return not (ended and (shift < -size / 2 and len(paragraph) > 1 if marked else shift > 0.7 * size))


def _share_a_size(one: PdfRun, other: PdfRun) -> bool:
    if abs(one.size - other.size) <= 0.1 * one.size:
        return True
    sizes = [{round(span.size) for span in run.spans if len(span.text) > 3} for run in (one, other)]
    return not sizes[0].isdisjoint(sizes[1])


def _is_item(paragraph: Sequence[PdfRun]) -> bool:
    return bool(MARKER.match(paragraph[0].text))


def _same_list(above: Sequence[PdfRun], below: Sequence[PdfRun]) -> bool:
    if not (_is_item(above) and _is_item(below)):
        return False
    alike = abs(above[0].size - below[0].size) < 0.1 * above[0].size and above[-1].bold == below[-1].bold
    return alike and below[0].rect.y0 - above[-1].rect.y1 < 2 * above[0].size


def _part(
    paragraphs: Sequence[Sequence[PdfRun]], frame: PageFrame, labels: Mapping[Rect, str], spaces_kept: bool
) -> DraftBlock:
    lines = [line for paragraph in paragraphs for line in paragraph]
    rect = around(line.rect for line in lines)
    if all(line.mono for line in lines) and 2 * sum(bool(_CODE.search(line.text)) for line in lines) >= len(lines):
        block = lined_block("code", [[line] for line in lines], frame, rect)
    else:
        block = lined_block("list" if _is_item(paragraphs[0]) else "paragraph", paragraphs, frame, rect, spaces_kept)
    return DraftBlock(
        block=block,
        rect=rect,
        size=max(lines, key=lambda line: len(line.text)).size,
        bold=all(line.bold for line in lines),
        italic=all(line.italic for line in lines),
        centred=all(frame.centres(line.rect) for line in lines),
        label=next((label for area, label in labels.items() if area.holds(rect)), ""),
    )
