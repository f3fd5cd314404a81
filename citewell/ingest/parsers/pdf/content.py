"""Extracts what a page shows: its visible text, its drawn shapes and its pictures."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pymupdf

from citewell.core.blocks import Box
from citewell.core.lines import one_line
from citewell.ingest.parsers.pdf.checkboxes import Checkbox, drop_glyphs, find_checkboxes, with_checkboxes
from citewell.ingest.parsers.pdf.direction import (
    EAST_ASIAN,
    RIGHT_TO_LEFT,
    bidirectional,
    is_right_to_left,
    logical_spans,
    with_vertical_lines,
)
from citewell.ingest.parsers.pdf.formatting import find_scripts, mark_struck, spelled, struck_areas, with_scripts
from citewell.ingest.parsers.pdf.garbled_text import Suspicion, font_suspicion, ocr_layer_suspicion
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect
from citewell.ingest.parsers.pdf.line_numbers import without_line_numbers
from citewell.ingest.parsers.pdf.text import PdfSpan
from citewell.ingest.parsers.pdf.visibility import DrawnShape, RawSpan, hidden_spans, spans_and_shapes, stroked_paths
from citewell.ingest.parsers.text_marks import as_drawn

_FLAGS = pymupdf.TEXT_COLLECT_VECTORS
# A wide gap ends a phrase. So may one space before a currency sign, or between two long numbers.
_NEXT_CELL = r"\s[$€£¥₩₹](?:\s|$)|(?<=,\d{3})\s\(?\d{1,3},\d{3}"
_PHRASE = re.compile(rf"\S+(?:\s?(?!{_NEXT_CELL})\s\S+)*")
_DIGIT = re.compile("[0-9]")
_WORD = re.compile(r"\S+")
_GAPPED = re.compile(r"\s(?:[\s$€£¥₩₹]|(?<=,\d{3}\s)[(\d])")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# The Symbol and Wingdings fonts keep their bullets, tick boxes and signs in a private range.
_SYMBOLS = str.maketrans(
    "\uf0b7\uf0a7\uf0d8\uf076\uf06e\uf0fc\uf0a8\uf0fe\uf0fd\uf0b3\uf0a3\uf0b1\uf02d\uf020", "•••••✓☐☑☒≥≤±− "
)
_PLAIN = _LIGATURES | _SYMBOLS | dict.fromkeys([*range(32), 0x200B, 0xFEFF], "")
# TeX's ticks and crosses come out as only the last byte of their codes.
_DINGBATS = {code: 0x2700 + code for code in range(0x10, 0x1C)}
_UNNAMED_LETTER = re.compile(r"\w\ufffd+\w|\ufffd\w{3}")
_SIGN_FONT = re.compile(r"(wingdings) ?(2)?(?! ?3)|symbol", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class TextLayer:
    """The text that runs in one direction, in the file's order."""

    frame: PageFrame
    spans: list[PdfSpan]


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
    unnamed_letters: bool = False
    """Whether words lack letters, such as a ligature, that their font does not name."""
    has_checkboxes: bool = False
    links: Sequence[Rect] = ()
    vertical: bool = False
    """Whether most of the text was printed in columns of upright letters."""

    @property
    def pictured(self) -> float:
        """The share of the page that pictures cover."""
        return sum(picture.area for picture in self.pictures) / (self.main.frame.width * self.main.frame.height)

    @property
    def wordless(self) -> bool:
        """Whether the page has no text, but pictures or outlines that may show some."""
        return not self.main.spans and (self.pictured > 0.02 or len(self.shapes) > 50)


class PageExtractor:
    """Reads a page once, and gives its content in phrases or in words."""

    def __init__(self, page: pymupdf.Page, number: int, *, thorough: bool) -> None:
        shown = page.rotation // 90
        self._stored = stored = PageFrame(number, page.rect.width, page.rect.height, shown, shown).turned_to(0)
        self._textpage = page.get_textpage(clip=pymupdf.INFINITE_RECT(), flags=_FLAGS)
        raws, shapes = spans_and_shapes(self._textpage)
        self._pictures = _pictures(page, stored) if not raws or page.get_images() else []
        self._links = list(_links(page))
        self._hidden = hidden_spans(page, stored, raws, shapes, self._pictures, thorough=thorough)
        self._hides_words = any(char.isalnum() for index in self._hidden for char in raws[index].span["text"])
        self._raws = raws = self._visible(raws)
        self._scanned = bool(self._pictures) and not all(raw.painted for raw in raws)

        paths = stroked_paths(page, shapes)
        shapes = _without_slivers(shapes)
        self._shapes = [shape.rect for shape in shapes] + [line for path in paths for line in path.lines]
        self._shapes += [side for path in paths for rectangle in path.rectangles for side in rectangle.sides()]
        fills = [shape for shape in shapes if not shape.stroked]
        self._struck = struck_areas(page, stored, raws, fills, paths)
        self._checkboxes = find_checkboxes(page, stored, raws, lambda: self._by_letter, fills, paths)

        texts = defaultdict(list)
        for raw in raws:
            texts["" if self._scanned else raw.span["font"]].append(raw.span["text"])
        by_font = {font: " ".join(pieces) for font, pieces in texts.items()}
        self._text = "".join(by_font.values())
        check = ocr_layer_suspicion if self._scanned else font_suspicion
        self.suspicions = {font: found for font, text in by_font.items() if (found := check(text))}
        """The fonts whose text may not be what is printed. A scan's text layer counts as one font with no name."""
        if self._text.count("\ufffd") > 0.2 * len(self._text):
            self.suspicions |= {font: Suspicion.GARBLED for font, text in by_font.items() if "\ufffd" in text}

    def lines_in(self, fonts: Sequence[str]) -> list[tuple[str, Box]]:
        """The text that is set in these fonts, and its place."""
        raws = (raw for raw in self._raws if self._font(raw) in fonts)
        return [(raw.span["text"], self._stored.box(raw.rect)) for raw in raws]

    def digits(self, *, without: Container[tuple[str, str]]) -> dict[tuple[str, str], Box]:
        """A place for each font and digit that is printed upright and is not in `without`."""
        stored = self._stored

        def new(raw: RawSpan) -> bool:
            font, shown = raw.span["font"], raw.held == stored.shown and not raw.slanted
            return shown and any((font, digit) not in without for digit in _DIGIT.findall(raw.span["text"]))

        if self._scanned or not any(map(new, self._raws)):
            return {}
        chars = ((raw.span["font"], char) for raw in filter(new, self._by_letter) for char in raw.span["chars"])
        places = {(font, char["c"]): char["bbox"] for font, char in chars if _DIGIT.match(char["c"])}
        return {key: stored.box(Rect(*place)) for key, place in places.items() if key not in without}

    def content(self, *, by_word: bool = False, without: Sequence[str] = ()) -> PageContent:
        """`by_word` places each word exactly, which takes three times as long. `without` names fonts to leave out."""
        stored, plain = self._stored, self._text.isascii()
        two_way = not plain and bool(RIGHT_TO_LEFT.search(self._text))
        raws = self._by_letter if by_word or two_way or self._struck or self._checkboxes else self._raws
        if self._struck:
            mark_struck(raws, self._struck)
        if self._checkboxes:
            drop_glyphs(raws, self._checkboxes)
        raws = [raw for raw in raws if self._font(raw) not in without] if without else raws
        level = len(raws)
        raws = with_vertical_lines(raws) if not plain and EAST_ASIAN.search(self._text) else raws
        mirrored = two_way and is_right_to_left(self._text)
        main, *asides = _layers(raws, stored, two_way, mirrored) or [TextLayer(stored.turned_to(stored.shown), [])]

        frame = replace(main.frame, mirrored=True) if mirrored else main.frame

        def placed(rects: list[Rect]) -> list[Rect]:
            rects = [stored.moved(rect, frame.held) for rect in rects] if frame.held else rects
            return [rect.mirrored(frame.width) for rect in rects] if mirrored else rects

        spans = [span._replace(rect=span.rect.mirrored(frame.width)) for span in main.spans] if mirrored else main.spans
        scripts = find_scripts(spans)
        if not (by_word or two_way) and any(span.rect.x1 < base.rect.x1 for span, base in scripts if base):
            # The superscript was printed after its line, into a gap between two words.
            return self.content(by_word=True, without=without)
        spans = without_line_numbers(with_scripts(spans, scripts), frame.height)
        if self._checkboxes:
            rects = placed([box.rect for box in self._checkboxes])
            spans = with_checkboxes(
                spans, list(map(Checkbox, rects, (box.ticked for box in self._checkboxes))), placed(self._shapes)
            )
        return PageContent(
            main=TextLayer(frame, spans),
            asides=asides,
            shapes=placed(self._shapes),
            pictures=placed(self._pictures),
            links=placed(self._links),
            scanned=self._scanned,
            hidden=self._hides_words,
            unnamed_letters=not plain and not without and bool(_UNNAMED_LETTER.search(self._text)),
            has_checkboxes=bool(self._checkboxes),
            vertical=frame.held == 3 and len(raws) < level / 2,
        )

    @cached_property
    def _by_letter(self) -> list[RawSpan]:
        return self._visible(spans_and_shapes(self._textpage, by_letter=True)[0])

    def _visible(self, raws: list[RawSpan]) -> list[RawSpan]:
        return [raw for index, raw in enumerate(raws) if index not in self._hidden] if self._hidden else raws

    def _font(self, raw: RawSpan) -> str:
        return "" if self._scanned else str(raw.span["font"])


def _without_slivers(shapes: list[DrawnShape]) -> list[DrawnShape]:
    """Pale shading is often laid in strips, and the thin ones would pass for rules."""
    shades = {
        shape.colour for shape in shapes if shape.solid and not shape.thin and shape.colour & 0x808080 == 0x808080
    }
    return [shape for shape in shapes if not shape.thin or shape.colour not in shades] if shades else shapes


def _pictures(page: pymupdf.Page, stored: PageFrame) -> list[Rect]:
    whole = pymupdf.Rect(0, 0, stored.width, stored.height)
    placed = (whole & image["bbox"] for image in page.get_image_info())
    return list(dict.fromkeys(Rect(*rect) for rect in placed if not rect.is_empty))


def _links(page: pymupdf.Page) -> Iterator[Rect]:
    link = page.first_link
    while link:
        yield Rect(*(link.rect * page.derotation_matrix if page.rotation else link.rect))
        link = link.next


def _layers(raws: Sequence[RawSpan], stored: PageFrame, two_way: bool, right_to_left: bool) -> list[TextLayer]:
    """One layer a direction, the fullest first. Slanted text, such as a watermark, is kept apart."""
    by_direction = defaultdict(list)
    seen = set()
    direction, key = None, (0, False)
    for raw in raws:
        # Some writers make bold by printing twice.
        print_ = (raw.span["text"], round(raw.span["origin"][0] / 2), round(raw.span["origin"][1] / 2))
        if print_ not in seen:
            seen.add(print_)
            if raw.direction != direction:
                direction, key = raw.direction, (raw.held, raw.slanted)
            by_direction[key].append(raw)
    layers = []
    for (held, slanted), alike in by_direction.items():
        reordered = bidirectional(alike, stored, right_to_left) if two_way and not slanted else []
        taken = set(map(id, reordered))
        spans = [span for raw in alike if id(raw) not in taken for span in _spans(raw, stored, held, slanted)]
        spans += [
            span._replace(text=_cleaned(span.text, "")) for span in logical_spans(reordered, stored, right_to_left)
        ]
        layers.append(TextLayer(stored.turned_to(held), [span for span in spans if span.text] if reordered else spans))
    return sorted((layer for layer in layers if layer.spans), key=lambda layer: -sum(len(s.text) for s in layer.spans))


def _spans(raw: RawSpan, stored: PageFrame, held: int, slanted: bool) -> Iterator[PdfSpan]:
    span = raw.span
    x0, top, x1, bottom = stored.moved(Rect(*span["bbox"]), held) if held else span["bbox"]
    size = span["size"]
    if not slanted and 0.5 * size < bottom - top < 4 * size:
        # Fonts state wild heights, so the baseline and the size place a line better than its own box does.
        baseline = raw.baseline(stored) if held else span["origin"][1]
        top, bottom = baseline - 0.88 * size, baseline + 0.22 * size
    elif not slanted:
        size = max(bottom - top, 1)
    bold = raw.bold
    italic = bool(span["flags"] & pymupdf.TEXT_FONT_ITALIC)
    mono = bool(span["flags"] & pymupdf.TEXT_FONT_MONOSPACED)
    text = span["text"]
    if "chars" in span:
        pieces: Iterable[tuple[int, str, float, float]] = _words(span, stored, held)
    elif len(text.strip()) == len(text) and not _GAPPED.search(text):
        pieces = ((0, text, x0, x1),)
    else:
        pieces = _phrases(text, x0, x1, size, mono)
    for start, text, left, right in pieces:
        if not text.isascii() or not text.isprintable() or (len(text) == 1 and "ingdings" in span["font"]):
            text = _cleaned(text, span["font"])
        if text:
            yield PdfSpan(text, Rect(left, top, right, bottom), size, bold, italic, mono, start > 0 or raw.spaced)


def _cleaned(text: str, font: str) -> str:
    if "Dingbats" in font:
        text = text.translate(_DINGBATS)
    elif signs := _SIGN_FONT.search(font):
        name = " ".join(filter(None, signs.groups())) or signs[0]
        text = "".join(
            as_drawn(char, name).strip() or char if char >= "\uf000" or (signs[1] and len(text) == 1) else char
            for char in text
        )
    return one_line(text).translate(_PLAIN).strip()


def _words(span: dict[str, Any], stored: PageFrame, held: int) -> Iterator[tuple[int, str, float, float]]:
    chars = span["chars"]
    for word in _WORD.finditer(span["text"]):
        start, end = word.span()
        first, last = (stored.moved(Rect(*chars[at]["bbox"]), held) for at in (start, end - 1))
        text = spelled(chars[start:end]) if "struck" in chars[0] else word[0]
        yield start, text, min(first.x0, last.x0), max(first.x1, last.x1)


def _phrases(text: str, x0: float, x1: float, size: float, mono: bool) -> Iterator[tuple[int, str, float, float]]:
    """The text between wide gaps, placed by estimate."""
    blanks, even = text.count(" "), (x1 - x0) / len(text)
    blank = even if mono else min(0.26 * size, even)
    letter = (x1 - x0 - blank * blanks) / (len(text) - blanks)
    for phrase in _PHRASE.finditer(text):
        left, right = (x0 + at * letter + text.count(" ", 0, at) * (blank - letter) for at in phrase.span())
        yield phrase.start(), phrase[0].replace("  ", " "), left, right
