"""Writes out the formatting that changes what text means: `~~14~~ 30 days`, `10^5`, and a footnote mark, `$250^1`."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pymupdf

from citewell.core import struck_text
from citewell.ingest.parsers.pdf.geometry import THICKEST_RULE, PageFrame, Rect, around, joined_lines
from citewell.ingest.parsers.pdf.text import Char, PdfSpan
from citewell.ingest.parsers.pdf.visibility import DrawnShape, RawSpan, StrokedPath, drawn_around, is_pale

_LOWEST, _HIGHEST = 0.13, 0.55
"""How far above the baseline a strike-through runs, in ems."""
_OVERSHOOT = 1.5
"""In ems. A line that goes on further past the text is a rule or a chart's grid line."""
_EDGE = 12
"""Out of 255, how much two pixels differ at the edge of a letter."""

_SCRIPT = re.compile(r"[-−–+]?[\d.,–-]*\d,?|[-−–+]|[a-z]{1,2}")
_SMALLER = 0.86
"""A superscript is less than this share of the size of its line."""


def struck_areas(
    page: pymupdf.Page,
    stored: PageFrame,
    raws: Sequence[RawSpan],
    shapes: Sequence[DrawnShape],
    paths: Sequence[StrokedPath],
) -> list[Rect]:
    """The places whose text is struck out, by an annotation or by a line drawn through it."""
    areas = list(_annotated(page)) if page.first_annot else []
    # A pale line is a grid line to dark text, but strikes out pale text on a dark ground.
    by_paleness = defaultdict(list)
    for shape in (shape for shape in shapes if shape.thin):
        by_paleness[shape.pale].append(shape.rect)
    for path in paths:
        by_paleness[path.pale] += _pen_strokes(path)
    pale = [raw for raw in raws if is_pale(raw.span["color"])] if by_paleness[True] else []
    for texts, strokes in ((raws, by_paleness[False]), (pale, by_paleness[True])):
        for direction in {raw.direction for raw in texts if not raw.slanted} if strokes else ():
            alike = [raw for raw in texts if raw.direction == direction]
            frame = stored.turned_to(alike[0].held)
            turned = [stored.moved(rect, frame.held) for rect in strokes] if frame.held else strokes
            areas += _through_ink(page, frame, list(_crossed(alike, turned, stored, frame.held)))
    return areas


def mark_struck(raws: Sequence[RawSpan], areas: Sequence[Rect]) -> None:
    """Flags the characters that stand in the areas."""
    for raw in raws:
        box, rise = raw.rect, 0.3 * raw.span["size"]
        near = [area for area in areas if area.shared_height(box) > 0 and area.shared_width(box) > 0]
        dx, dy = raw.direction
        for char in raw.span["chars"] if near else ():
            glyph, (x, y) = Rect(*char["bbox"]), char["origin"]
            x, y = (glyph.mid_x, y - dx * rise) if abs(dx) > abs(dy) else (x + dy * rise, glyph.mid_y)
            char["struck"] = any(area.holds(Rect(x, y, x, y)) for area in near)


def spelled(chars: Sequence[Char]) -> str:
    """The characters as text, with the struck ones between marks."""
    text = ""
    for struck, group in groupby(chars, lambda char: char.get("struck")):
        piece = "".join(char["c"] for char in group)
        text += (
            piece.replace(piece.strip(), struck_text.MARK + piece.strip() + struck_text.MARK)
            if struck and piece.strip()
            else piece
        )
    return text


def find_scripts(spans: Sequence[PdfSpan]) -> list[tuple[PdfSpan, PdfSpan | None]]:
    """Each superscript or subscript from the left, with the text that it follows. A note's own mark follows none."""
    largest = _SMALLER * max([span.size for span in spans], default=0)
    small = [span for span in spans if span.size < largest and len(span.text) < 12 and _SCRIPT.fullmatch(span.text)]
    if not small:
        return []
    lines = sorted(spans, key=lambda span: span.rect[3])
    feet, sizes = [span.rect[3] for span in lines], [span.size for span in lines]
    bases: dict[PdfSpan, PdfSpan | None] = {}
    for span in sorted(small, key=lambda span: span.rect[0]):
        foot, size = span.rect[3], span.size
        level = slice(bisect_left(feet, foot - 0.7 * size), bisect_right(feet, foot + 1.4 * size))
        if _SMALLER * max(sizes[level]) <= size:
            continue
        near = [
            other for other in lines[level] if other is not span and other.rect.shared_width(span.rect) > -0.6 * size
        ]
        before = [bases.get(other) or other for other in near if other.rect.x0 < span.rect.x0]
        after = [other for other in near if other.rect.x0 > span.rect.x0]
        # A fraction, or a longer raised expression, stays as it is.
        longer = (other for other in after if abs(other.baseline - span.baseline) < 1 and other.size < 1.1 * size)
        if any(other.text[0] in "/⁄" for other in after) or not all(_SCRIPT.fullmatch(other.text) for other in longer):
            continue
        if base := next((other for other in before if _is_raised(span, other) or _is_lowered(span, other)), None):
            bases[span] = base
        elif not before and any(_is_raised(span, other) for other in after):
            bases[span] = None
    return list(bases.items())


def with_scripts(spans: list[PdfSpan], scripts: Sequence[tuple[PdfSpan, PdfSpan | None]]) -> list[PdfSpan]:
    """Puts `^` before each power or footnote mark, so that it cannot be read as one more digit."""
    rewritten = {span: [span._replace(text=f"^{span.text}")] for span, base in scripts if base is None}
    raised = defaultdict(list)
    for span, base in scripts:
        if base and _is_raised(span, base):
            raised[base].append(span)
        elif base:
            rewritten[span] = [span._replace(text=f"_{span.text}")]
    for base, pieces in raised.items():
        mark = "".join(piece.text for piece in pieces).replace("−", "-").replace("–", "-")
        # The ending of an ordinal number, as in 21st or the French 2e, says the same on the line.
        plain = not any(map(str.isalnum, mark)) or (mark.isalpha() and (len(mark) > 1 or mark in "eo"))
        rect = around(piece.rect for piece in pieces)._replace(x0=base.rect.x1)
        script = pieces[0]._replace(text=mark if plain else f"^{mark}", rect=rect, spaced=False)
        rewritten |= {piece: [] for piece in pieces} | {base: [base, script]}
    return [new for span in spans for new in rewritten.get(span, (span,))] if rewritten else spans


def _annotated(page: pymupdf.Page) -> Iterator[Rect]:
    for note in page.annots([pymupdf.PDF_ANNOT_STRIKE_OUT]):
        if not note.flags & pymupdf.PDF_ANNOT_IS_HIDDEN:
            corners = [Rect(*point, *point) for point in note.vertices or ()]
            yield from [around(corners[at : at + 4]) for at in range(0, len(corners), 4)] or [Rect(*note.rect)]


def _pen_strokes(path: StrokedPath) -> list[Rect]:
    """What could strike out text: lines that stand alone, and not the sides of a frame."""
    if path.width > THICKEST_RULE:
        return []
    if path.curved or not path.apart:
        return [path.rect]
    # A single line may slope across the whole height of the letters.
    return [
        line.grown(-0.25 * min(line.width, line.height)) if line.width and line.height else line for line in path.lines
    ]


def _crossed(
    raws: Sequence[RawSpan], strokes: Sequence[Rect], stored: PageFrame, held: int
) -> Iterator[tuple[Rect, float]]:
    """The areas of upright text that the strokes run through, each with the height of its stroke."""
    flat = sorted(((y0 + y1) / 2, x0, x1, y1 - y0) for x0, y0, x1, y1 in strokes if x1 - x0 > 1.5 * (y1 - y0))
    heights, seen = [line[0] for line in flat], set()
    baselines = [raw.baseline(stored) if held else raw.span["origin"][1] for raw in raws] if flat else []
    for raw, baseline in zip(raws, baselines, strict=False):
        size = raw.span["size"]
        first = bisect_left(heights, baseline - _HIGHEST * size)
        if first == len(flat) or heights[first] > baseline - _LOWEST * size:
            continue
        text, last = stored.moved(raw.rect, held), bisect_right(heights, baseline - _LOWEST * size)
        through = [line[:3] for line in flat[first:last] if line[3] < size / 2]
        for y, x0, x1 in joined_lines(through, shortest=0.35 * size):
            area = Rect(x0, baseline - size, x1, baseline + 0.1 * size)
            if area in seen or area.shared_width(text) <= 0.3 * size:
                continue
            seen.add(area)
            level = [(one, at - y) for one, at in zip(raws, baselines, strict=True) if abs(at - y) < 2 * size]
            texts = [(stored.moved(one.rect, held), one.span["size"], rise) for one, rise in level]
            if _ends_with_text(area, size, texts) and not any(_is_corner(one, x0, x1, y) for one in strokes):
                yield area, y


def _through_ink(page: pymupdf.Page, frame: PageFrame, crossed: Sequence[tuple[Rect, float]]) -> Iterator[Rect]:
    """The areas whose letters show above and below the stroke. Text that overflows its box is cut off at the border."""
    if not crossed:
        return
    halves = [half for area, y in crossed for half in (area._replace(y1=y), area._replace(y0=y))]
    pixels, places = drawn_around(page, frame.turned_to(0), [frame.moved(half, 0) for half in halves], 2)
    along = 1 - (frame.held - frame.shown) % 2
    inked = []
    for place in places:
        x0, y0, x1, y1 = (max(round(edge), 0) for edge in place.grown(-1))
        steps = abs(np.diff(pixels[y0:y1, x0:x1].astype(np.int16), axis=along)).max(axis=2, initial=0) > _EDGE
        # The end of a second line makes one edge, which may be blurred over two pixels.
        inked.append(steps.sum(axis=along).max(initial=0) > 2)
    for (area, _), above, below in zip(crossed, inked[::2], inked[1::2], strict=True):
        if above and below:
            yield frame.moved(area, 0)


def _is_corner(stroke: Rect, x0: float, x1: float, y: float) -> bool:
    """Whether `stroke` is the side of a frame that has the line from `x0` to `x1` for its top or bottom."""
    meets = min(abs(stroke.y0 - y), abs(stroke.y1 - y)) < 1.5 and min(abs(stroke.x0 - x0), abs(stroke.x1 - x1)) < 1.5
    return meets and stroke.height > 2 * THICKEST_RULE > stroke.width


def _ends_with_text(area: Rect, size: float, texts: Sequence[tuple[Rect, float, float]]) -> bool:
    """`texts` are the box and size of each span nearby, and how far above its baseline the line runs."""
    met = []
    for box, own_size, rise in texts:
        if box.shared_width(area) > 0 and -0.3 * own_size < rise <= _HIGHEST * own_size:
            # The underline of a word runs through its subscript.
            if rise < _LOWEST * own_size and own_size > 1.1 * size:
                return False
            met.append(box)
    if not met:
        return False
    text = around(met)
    # A table's row may be struck from one border to the other.
    whole_row = len(met) > 1 and text.width > 0.6 * area.width and sum(box.width for box in met) > 0.15 * area.width
    left, right = text.x0 - area.x0, area.x1 - text.x1
    return min(left, right) < _OVERSHOOT * size and (whole_row or max(left, right) < _OVERSHOOT * size)


def _is_raised(span: PdfSpan, base: PdfSpan) -> bool:
    return span.size < _SMALLER * base.size and 0.15 * base.size < base.baseline - span.baseline < 0.7 * base.size


def _is_lowered(span: PdfSpan, base: PdfSpan) -> bool:
    """Only where it would lengthen a number. "CO2" is how people search for it."""
    digits = base.text[-1].isdigit() and span.text.isdigit()
    return (
        digits
        and span.size < _SMALLER * base.size
        and 0.07 * base.size < span.baseline - base.baseline < 0.5 * base.size
    )
