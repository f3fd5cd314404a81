"""Extracts what a page shows: its visible text, its drawn shapes and its pictures."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import pymupdf
from pymupdf import mupdf

from citewell.core.lines import one_line
from citewell.ingest.parsers.pdf.geometry import THICKEST_RULE, PageFrame, Rect, around
from citewell.ingest.parsers.pdf.text import TextSpan
from citewell.ingest.parsers.pdf.visibility import DrawnShape, RawSpan, hidden_inks

_FLAGS = pymupdf.TEXT_COLLECT_VECTORS
# A wide gap ends a phrase. So may one space before a currency sign, or between two long numbers.
_NEXT_CELL = r"\s[$€£¥₩₹](?:\s|$)|(?<=,\d{3})\s\(?\d{1,3},\d{3}"
_PHRASE = re.compile(rf"\S+(?:\s?(?!{_NEXT_CELL})\s\S+)*")
_WORD = re.compile(r"\S+")
_GAPPED = re.compile(r"\s[\s$€£¥₩₹]|,\d{3}\s[(\d]")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# The Symbol and Wingdings fonts keep their bullets, tick boxes and signs in a private range.
_SYMBOLS = str.maketrans(
    "\uf0b7\uf0a7\uf0d8\uf076\uf06e\uf0fc\uf0a8\uf0fe\uf0fd\uf0b3\uf0a3\uf0b1\uf02d\uf020", "•••••✓☐☑☒≥≤±− "
)
_PLAIN = _LIGATURES | _SYMBOLS | dict.fromkeys([*range(32), 0x200B, 0xFEFF], "")
# TeX's ticks and crosses come out as only the last byte of their codes.
_DINGBATS = {code: 0x2700 + code for code in range(0x10, 0x1C)}
_BOLD_FONT = re.compile(r"bold|black|heavy|demi|cmbx|-medi$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class TextLayer:
    """The text that runs in one direction, in the file's order."""

    frame: PageFrame
    spans: list[TextSpan]


@dataclass(frozen=True, slots=True, kw_only=True)
class PageContent:
    """Shapes and pictures are placed in the frame of `main`."""

    main: TextLayer
    asides: list[TextLayer]
    shapes: list[Rect]
    pictures: list[Rect]
    hidden: bool
    """Whether text was left out because a reader cannot see it."""
    scanned: bool
    """Whether the text is a scan's own invisible layer."""

    @property
    def pictured(self) -> float:
        """The share of the page that pictures cover."""
        return sum(picture.area for picture in self.pictures) / (self.main.frame.width * self.main.frame.height)

    @property
    def garbled(self) -> bool:
        """Whether the fonts do not say which letters they show."""
        text = "".join(span.text for span in self.main.spans)
        return text.count("\ufffd") > 0.2 * len(text)

    @property
    def wordless(self) -> bool:
        """Whether the page has no text, but pictures or outlines that may show some."""
        return not self.main.spans and (self.pictured > 0.02 or len(self.shapes) > 50)


def read_content(page: pymupdf.Page, number: int, *, thorough: bool, by_word: bool = False) -> PageContent:
    """`by_word` places each word exactly, which takes three times as long."""
    shown = page.rotation // 90
    stored = PageFrame(number, page.rect.width, page.rect.height, shown, shown).turned_to(0)
    textpage = page.get_textpage(clip=pymupdf.INFINITE_RECT(), flags=_FLAGS)
    blocks = (textpage.extractRAWDICT() if by_word else textpage.extractDICT())["blocks"]
    inks, shapes = _marks(blocks)
    pictures = _pictures(page, stored) if not inks or page.get_images() else []
    hidden = hidden_inks(page, stored, inks, shapes, pictures, thorough=thorough)
    kept = [ink for index, ink in enumerate(inks) if index not in hidden]
    layers = _layers(kept, stored)
    stroked = any(block.get("stroked") for block in blocks)
    drawn = [*_without_slivers(shapes), *(_strokes(page) if stroked else ())]
    main, *asides = layers or [TextLayer(stored.turned_to(shown), [])]
    return PageContent(
        main=main,
        asides=asides,
        shapes=[stored.moved(rect, main.frame.held) for rect in drawn],
        pictures=[stored.moved(picture, main.frame.held) for picture in pictures],
        scanned=bool(pictures) and not all(ink.painted for ink in kept),
        hidden=any(char.isalnum() for index in hidden for char in inks[index].span["text"]),
    )


def _marks(blocks: list[dict[str, Any]]) -> tuple[list[RawSpan], list[DrawnShape]]:
    inks, shapes, spaced = [], [], False
    for order, block in enumerate(blocks):
        if block["type"] == mupdf.FZ_STEXT_BLOCK_VECTOR:
            solid = block["isrect"] and not block["stroked"] and block["alpha"] == 255
            shapes.append(DrawnShape(Rect(*block["bbox"]), block["color"], solid, order))
        for line in block.get("lines", ()):
            for span in line["spans"]:
                if "chars" in span:
                    span["text"] = "".join([char["c"] for char in span["chars"]])
                if span["text"].strip():
                    inks.append(RawSpan(span, line["dir"], spaced, order))
                spaced = span["text"][-1:].isspace()
    return inks, shapes


def _without_slivers(shapes: list[DrawnShape]) -> list[Rect]:
    """Pale shading is often laid in strips, and the thin ones would pass for rules."""
    thick = [min(x1 - x0, y1 - y0) > THICKEST_RULE for (x0, y0, x1, y1), *_ in shapes]
    shades = {shape.colour for shape in compress(shapes, thick) if shape.colour & 0x808080 == 0x808080 and shape.solid}
    return [shape.rect for shape, fill in zip(shapes, thick, strict=True) if fill or shape.colour not in shades]


def _strokes(page: pymupdf.Page) -> Iterator[Rect]:
    """Each straight piece of a stroked path. The text page gives only a generous box around the whole."""
    for path in page.get_cdrawings():
        for kind, *points in path["items"] if "s" in path["type"] else ():
            if kind == "l":
                yield around(Rect(*point, *point) for point in points)
            elif kind == "re":
                yield from Rect(*pymupdf.Rect(points[0]).normalize()).sides()


def _pictures(page: pymupdf.Page, stored: PageFrame) -> list[Rect]:
    whole = pymupdf.Rect(0, 0, stored.width, stored.height)
    placed = (whole & image["bbox"] for image in page.get_image_info())
    return list(dict.fromkeys(Rect(*rect) for rect in placed if not rect.is_empty))


def _layers(inks: list[RawSpan], stored: PageFrame) -> list[TextLayer]:
    """One layer a direction, the fullest first. Slanted text, such as a watermark, is kept apart."""
    layers: dict[tuple[int, bool], TextLayer] = {}
    seen = set()
    for ink in inks:
        # Some writers make bold by printing twice.
        print_ = (ink.span["text"], round(ink.span["origin"][0] / 2), round(ink.span["origin"][1] / 2))
        if print_ in seen:
            continue
        seen.add(print_)
        quarters = -math.atan2(ink.direction[1], ink.direction[0]) / (math.pi / 2)
        held, slanted = round(quarters) % 4, abs(quarters - round(quarters)) > 0.1
        if (held, slanted) not in layers:
            layers[held, slanted] = TextLayer(stored.turned_to(held), [])
        layers[held, slanted].spans.extend(_spans(ink, stored, held, slanted))
    filled = [layer for layer in layers.values() if layer.spans]
    return sorted(filled, key=lambda layer: -sum(len(span.text) for span in layer.spans))


def _spans(ink: RawSpan, stored: PageFrame, held: int, slanted: bool) -> Iterator[TextSpan]:
    span = ink.span
    x0, top, x1, bottom = stored.moved(Rect(*span["bbox"]), held) if held else span["bbox"]
    size = span["size"]
    if not slanted and 0.5 * size < bottom - top < 4 * size:
        # Fonts state wild heights, so the baseline and the size place a line better than its own box does.
        baseline = stored.moved(Rect(*span["origin"], *span["origin"]), held).y0 if held else span["origin"][1]
        top, bottom = baseline - 0.88 * size, baseline + 0.22 * size
    elif not slanted:
        size = max(bottom - top, 1)
    bold = bool(span["flags"] & pymupdf.TEXT_FONT_BOLD or _BOLD_FONT.search(span["font"]))
    italic = bool(span["flags"] & pymupdf.TEXT_FONT_ITALIC)
    mono = bool(span["flags"] & pymupdf.TEXT_FONT_MONOSPACED)
    pieces = _words(span, stored, held) if "chars" in span else _phrases(span["text"], x0, x1, size, mono)
    for start, text, left, right in pieces:
        if not text.isascii() or not text.isprintable():
            text = text.translate(_DINGBATS) if "Dingbats" in span["font"] else text
            text = one_line(text).translate(_PLAIN).strip()
        if text:
            yield TextSpan(text, Rect(left, top, right, bottom), size, bold, italic, mono, start > 0 or ink.spaced)


def _words(span: dict[str, Any], stored: PageFrame, held: int) -> Iterator[tuple[int, str, float, float]]:
    for word in _WORD.finditer(span["text"]):
        first, last = (stored.moved(Rect(*span["chars"][at]["bbox"]), held) for at in (word.start(), word.end() - 1))
        yield word.start(), word[0], min(first.x0, last.x0), max(first.x1, last.x1)


def _phrases(text: str, x0: float, x1: float, size: float, mono: bool) -> Iterator[tuple[int, str, float, float]]:
    """The text between wide gaps, placed by estimate."""
    if len(text.strip()) == len(text) and not _GAPPED.search(text):
        yield 0, text, x0, x1
        return
    blanks, even = text.count(" "), (x1 - x0) / len(text)
    blank = even if mono else min(0.26 * size, even)
    letter = (x1 - x0 - blank * blanks) / (len(text) - blanks)
    for phrase in _PHRASE.finditer(text):
        left, right = (x0 + at * letter + text.count(" ", 0, at) * (blank - letter) for at in phrase.span())
        yield phrase.start(), phrase[0].replace("  ", " "), left, right
