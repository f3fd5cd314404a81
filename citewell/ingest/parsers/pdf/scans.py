"""Decides which of a page's pictures to read by OCR, and places the recognised text among the page's own."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from statistics import fmean

import numpy as np
import pymupdf
from pymupdf import mupdf
from rapidfuzz import fuzz

from citewell.core.blocks import Block, Box, ParseWarning
from citewell.ingest.parsers.ocr import (
    DOTS_AN_INCH,
    MOST_PIXELS,
    OcrResult,
    can_read_korean,
    count_letters,
    read_picture,
)
from citewell.ingest.parsers.pdf.checkboxes import Checkbox, with_checkboxes
from citewell.ingest.parsers.pdf.content import PageContent, TextLayer
from citewell.ingest.parsers.pdf.drafts import DraftBlock, PageDraft
from citewell.ingest.parsers.pdf.garbled_text import oddness
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect, around
from citewell.ingest.parsers.pdf.layout_model import scan_regions
from citewell.ingest.parsers.pdf.line_numbers import without_line_numbers
from citewell.ingest.parsers.pdf.paragraphs import followed, lined_block
from citewell.ingest.parsers.pdf.reading_order import arranged
from citewell.ingest.parsers.pdf.scan_marks import marked_words, take_checkboxes
from citewell.ingest.parsers.pdf.text import PdfSpan, joined, rows_of, runs_of

_SMALLEST = 15_000
"""In square points, about 3% of a page. Logos and signatures are smaller."""
_FEWEST_LETTERS = 20
_GLANCE = 150
"""The dots an inch at which a picture is checked for print."""
_MOST_GLANCES = 20
_SAMPLES = 2
_SURE, _MOST_ERRORS = 0.9, 0.025
"""OCR overrules the file if it is this confident, and differs in more than this share of the letters."""
_FEWEST_OUTLINES, _STAMP = 300, 200
"""So many shapes, beside only so many letters of text, may be letters that were saved as drawings."""


@dataclass(frozen=True, slots=True)
class ScannedPicture:
    reading: OcrResult
    content: PageContent
    """In points, with the picture straightened."""

    def draft(self, *, modelled: bool = True) -> PageDraft:
        draft = arranged(self.content, (lambda _: (self.content, scan_regions(self.content))) if modelled else None)
        parts = tuple(replace(part, block=self.scored(part.block)) for part in draft.parts)
        return replace(draft, parts=parts, warnings=(*self.warnings(), *draft.warnings))

    def scored(self, block: Block) -> Block:
        """The block with the mean confidence of the letters in it."""
        frame, words = self.content.main.frame, self.reading.words
        if not block.text:
            return block
        areas = [Rect(box.x0, box.y0, box.x1, box.y1) for box in block.boxes]
        height, width = self.reading.upright.shape
        whole = replace(frame, width=width, height=height)
        boxes = (whole.box(Rect(*word.edges)) for word in words)
        inside = [
            word
            for word, box in zip(words, boxes, strict=True)
            if any(area.holds(Rect(box.x0, box.y0, box.x1, box.y1)) for area in areas)
        ]
        confidence = fmean(word.confidence for word in inside or words for _ in word.text)
        return replace(block, ocr_confidence=round(confidence, 3))

    def warnings(self) -> Iterator[ParseWarning]:
        if count := self.reading.unread:
            message = f"{count} {'line' if count == 1 else 'lines'} of text in a picture could not be read in full."
            if not can_read_korean():
                message += " If it is Korean, install Tesseract with its Korean data and add the file again."
            yield ParseWarning("unread_text", message, self.content.main.frame.page)


def matches_print(page: pymupdf.Page, lines: Sequence[tuple[str, Box]]) -> bool | None:
    """Whether OCR of the oddest few lines reads what the file says that they are. None if OCR cannot tell."""
    stated = printed = ""
    confidences = []
    for text, box in _samples(lines):
        words = _read(page, box).reading.words
        stated += text
        printed += "".join(word.text for word in words)
        confidences += [word.confidence for word in words for _ in word.text]
    stated, printed = ("".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in (stated, printed))
    if len(printed) < 0.5 * len(stated) or fmean(confidences or [0]) < _SURE:
        return None
    # Words are compared in no order, since a sample may be printed sideways or take in a neighbour.
    return (Counter(stated) - Counter(printed)).total() <= _MOST_ERRORS * len(stated) and fuzz.partial_ratio(
        stated, printed
    ) > 50


def prints_digits(page: pymupdf.Page, lines: Sequence[tuple[str, Box]], digits: str) -> bool:
    """False if OCR is sure that a line does not show those of the `digits` that the file says it does."""
    for text, box in sorted(lines, key=lambda line: -len(set(line[0]) & set(digits)))[:_SAMPLES]:
        words = _read(page, _with_margin([box])).reading.words
        printed, stated = "".join(word.text for word in words), [char for char in text if char in digits]
        sure = fmean([word.confidence for word in words] or [0]) >= _SURE
        counted = sum(map(str.isdigit, printed)) >= sum(map(str.isdigit, text))
        # With no letters beside it, OCR may take 16 for 91 upside down.
        turned = not any(map(str.isalpha, text)) and text.strip() == printed[::-1].translate(str.maketrans("69", "96"))
        if sure and counted and not turned and Counter(stated) - Counter(printed):
            return False
    return True


def _samples(lines: Sequence[tuple[str, Box]]) -> Iterator[tuple[str, Box]]:
    """A scan's text layer may come a word at a time, so the pieces of each line are put together first."""
    rows: list[tuple[str, Box]] = []
    for text, box in lines:
        if rows and abs((last := rows[-1][1]).y1 - box.y1) < (box.y1 - box.y0) / 2 and -0.01 < box.x0 - last.x1 < 0.03:
            rows[-1] = f"{rows[-1][0]} {text}", replace(last, x1=box.x1)
        else:
            rows.append((text, box))
    rows = [(text, box) for text, box in rows if box.x1 > box.x0 and box.y1 > box.y0]
    for text, box in sorted(rows, key=lambda row: -oddness(row[0]))[:_SAMPLES]:
        yield text, _with_margin([box])


def _with_margin(boxes: Sequence[Box]) -> Box:
    edges = around(Rect(box.x0, box.y0, box.x1, box.y1) for box in boxes).grown(0.003)
    return Box(boxes[0].page, *(min(max(edge, 0), 1) for edge in edges))


def with_pictured_text(draft: PageDraft, page: pymupdf.Page, content: PageContent, garbled: Sequence[Box]) -> PageDraft:
    """`garbled` are the places of text that was left out of `content`, and is to be read from its print."""
    whole = Box(draft.number, 0, 0, 1, 1)
    if garbled and content.main.spans:
        return _with_garbled_read(draft, page, content, garbled)
    # A scanner's OCR may have found only a few of the page's words.
    sparse = content.scanned and _letters(draft) < _STAMP and _printed(page, whole) > 3 * _letters(draft) + _STAMP
    if garbled or content.wordless or sparse:
        read = _read(page, whole).draft()
        return read if read.parts else replace(draft, warnings=read.warnings)
    if content.scanned:
        return draft
    own = _letters(draft)
    covered = content.pictured > 0.6 or (own < _STAMP and len(content.shapes) > _FEWEST_OUTLINES)
    figures = [part for part in draft.parts if _may_hold_print(part, content)]
    if not covered and _has_small_print(page, content):
        warning = ParseWarning("unread_text", "A small picture seems to hold text, which was not read.", draft.number)
        draft = replace(draft, warnings=(*draft.warnings, warning))
    if not covered and not figures:
        return draft
    with _without_text(page) as bare:
        # A backdrop often has a logo or a motto, which is little beside the page's own text.
        if covered and _printed(bare, whole) >= max(_FEWEST_LETTERS, own / 2):
            return _with_scan(draft, _read(bare, whole), content)
        for figure in figures:
            if _printed(bare, place := figure.block.boxes[0]) >= _FEWEST_LETTERS:
                draft = _with_figure(draft, figure, _read(bare, place))
    return draft


def _with_garbled_read(draft: PageDraft, page: pymupdf.Page, content: PageContent, garbled: Sequence[Box]) -> PageDraft:
    """The page's sound text, with what OCR reads in the places of its garbled text."""
    scan, frame = _read(page, _with_margin(garbled)), content.main.frame
    areas, recognised = [Rect(box.x0, box.y0, box.x1, box.y1) for box in garbled], []
    for span in scan.content.main.spans:
        box = scan.content.main.frame.box(span.rect)
        if any(area.holds(shown := Rect(box.x0, box.y0, box.x1, box.y1)) for area in areas):
            x0, y0, x1, y1 = shown.turned(frame.held - frame.shown, 1, 1)
            rect = Rect(x0 * frame.width, y0 * frame.height, x1 * frame.width, y1 * frame.height)
            recognised.append(span._replace(rect=rect.mirrored(frame.width) if frame.mirrored else rect))
    if not recognised:
        return draft
    mended = arranged(replace(content, main=TextLayer(frame, [*content.main.spans, *recognised])), None)
    parts = tuple(
        replace(part, block=scan.scored(part.block)) if any(part.rect.holds(span.rect) for span in recognised) else part
        for part in mended.parts
    )
    return replace(mended, parts=parts, warnings=tuple(scan.warnings()))


def _has_small_print(page: pymupdf.Page, content: PageContent) -> bool:
    """Whether a picture that is too small to be read as a figure shows more letters than a logo does."""
    small = [
        one
        for one in content.pictures
        if one.width > 60 and one.height > 8 and (one.area < _SMALLEST or one.height < 48)
    ]
    bare = (
        one
        for one in small[:_MOST_GLANCES]
        if not any(one.shared_height(span.rect) > 2 < one.shared_width(span.rect) for span in content.main.spans)
    )
    return any(_printed(page, content.main.frame.box(one)) >= _FEWEST_LETTERS for one in bare)


def _may_hold_print(part: DraftBlock, content: PageContent) -> bool:
    """A drawn chart whose labels are the file's own text has nothing more to give."""
    if part.block.kind != "figure" or part.rect.area < _SMALLEST:
        return False
    return part.block.text == part.block.caption or any(map(part.rect.holds, content.pictures))


def _with_scan(draft: PageDraft, scan: ScannedPicture, content: PageContent) -> PageDraft:
    """A scan with a stamp or a page number on it or, if the file's own text says far more, a backdrop."""
    read = scan.draft()
    if _letters(read) < _letters(draft) / 2 or not read.parts:
        frame = content.main.frame
        rect = Rect(0, 0, frame.width, frame.height)
        backdrop = DraftBlock(block=lined_block("figure", [], frame, rect), rect=rect)
        draft = replace(draft, parts=(*draft.parts, backdrop)) if read.parts else draft
        return _with_figure(draft, backdrop, scan)
    own = [part for part in draft.parts if part.block.text]
    above = [part for part in own if part.rect.y1 < 0.2 * draft.height]
    parts = (*above, *read.parts, *(part for part in own if part not in above))
    return replace(read, parts=parts, warnings=(*draft.warnings, *read.warnings))


def _with_figure(draft: PageDraft, figure: DraftBlock, scan: ScannedPicture) -> PageDraft:
    """A pictured table becomes a table, and all other text becomes the figure's."""
    read = scan.draft(modelled=False)
    tables = [part for part in read.parts if part.block.kind == "table"]
    texts = [part.block for part in read.parts if part.block.kind != "table"]
    minor = 2 * sum(len(table.block.text) for table in tables) < _letters(read)
    if tables and (minor or not all(_is_full(table.block) for table in tables)):
        tables, texts = [], list(_rows(scan))
    block = reduce(lambda start, rest: followed(start, "\n" if start.text else "", rest), texts, figure.block)
    if texts:
        confidence = scan.scored(replace(block, boxes=figure.block.boxes)).ocr_confidence
        block = replace(block, boxes=figure.block.boxes, ocr_confidence=confidence)
    left = figure.rect.x0
    found = [replace(figure, block=block)] if block.text or not tables else []
    found += [
        replace(table, rect=figure.rect, columns=tuple((left + x0, left + x1) for x0, x1 in table.columns))
        for table in tables
    ]
    parts = tuple(new for part in draft.parts for new in (found if part is figure else [part]))
    return replace(draft, parts=parts, warnings=(*draft.warnings, *read.warnings))


def _is_full(table: Block) -> bool:
    """A chart's labels also line up, but leave most of their grid empty."""
    filled = [cell for cell in table.cells if cell.text]
    rows, columns = len({cell.row for cell in filled}), len({cell.col for cell in filled})
    return rows > 2 and len(filled) > 0.7 * rows * columns


def _rows(scan: ScannedPicture) -> Iterator[Block]:
    for layer in (scan.content.main, *scan.content.asides):
        for line in map(joined, rows_of(runs_of(layer.spans))):
            # Icons and a chart's markers are read as single letters.
            if max(map(len, line.text.split())) > 1:
                yield lined_block("figure", [[line]], layer.frame, line.rect)


def _letters(draft: PageDraft) -> int:
    return sum(len(part.block.text) for part in draft.parts)


@contextmanager
def _without_text(page: pymupdf.Page) -> Iterator[pymupdf.Page]:
    """A copy that shows only pictures and drawings, so that no text is read twice."""
    with pymupdf.open() as scratch:
        at = page.number
        scratch.insert_pdf(page.parent, from_page=at, to_page=at, links=False, annots=False, widgets=False)
        bare = scratch[0]
        bare.add_redact_annot(bare.rect * bare.derotation_matrix, fill=False, cross_out=False)
        bare.apply_redactions(images=mupdf.PDF_REDACT_IMAGE_NONE, graphics=mupdf.PDF_REDACT_LINE_ART_NONE)
        yield bare


def _printed(page: pymupdf.Page, place: Box) -> int:
    return count_letters(_pixels(page, place, _GLANCE)[0])


def _read(page: pymupdf.Page, place: Box) -> ScannedPicture:
    pixels, dots_an_inch = _pixels(page, place, DOTS_AN_INCH)
    return read_scan(pixels, place, dots_an_inch)


def _pixels(page: pymupdf.Page, place: Box, dots_an_inch: float) -> tuple[np.ndarray, float]:
    """A grey picture of the place, and the dots an inch that it has."""
    clip = pymupdf.Rect(place.x0, place.y0, place.x1, place.y1) * pymupdf.Matrix(page.rect.width, page.rect.height)
    scale = dots_an_inch / 72 * min(1, 72 / DOTS_AN_INCH * math.sqrt(MOST_PIXELS / clip.get_area()))
    picture = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY, clip=clip)
    return np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width), 72 * scale


def read_scan(pixels: np.ndarray, place: Box, dots_an_inch: float) -> ScannedPicture:
    """`pixels` are grey, and show `place` as it is displayed."""
    boxes: list[Checkbox] = []
    reading = read_picture(pixels, lambda upright, lines: boxes.extend(take_checkboxes(upright, lines)))
    scale = 72 / dots_an_inch
    (height, width), (given_height, given_width) = reading.upright.shape, pixels.shape
    shares = np.array([[(place.x1 - place.x0) / given_width], [(place.y1 - place.y0) / given_height]])
    across, down = (reading.placing * (width, height, 1) * shares + [[0, 0, place.x0], [0, 0, place.y0]]).tolist()
    frame = PageFrame(place.page, width * scale, height * scale, 0, 0, (tuple(across), tuple(down)))
    layers = {0: TextLayer(frame, [])}
    for word in marked_words(reading.upright, reading.words, has_boxes=bool(boxes)):
        rect = frame.moved(_in_points(word.edges, scale), word.quarters)
        layer = layers.setdefault(word.quarters, TextLayer(frame.turned_to(word.quarters), []))
        layer.spans.append(PdfSpan(word.text, rect, float(word.size * scale), word.bold, spaced=word.spaced))
    main, *asides = layers.values()
    rules = [_in_points(rule, scale) for rule in reading.rules]
    boxes = [box._replace(rect=_in_points(box.rect, scale)) for box in boxes]
    main = TextLayer(frame, with_checkboxes(without_line_numbers(main.spans, frame.height), boxes, rules))
    content = PageContent(
        main=main, asides=asides, shapes=rules, pictures=[], hidden=False, scanned=True, has_checkboxes=bool(boxes)
    )
    return ScannedPicture(reading, content)


def _in_points(edges: Sequence[float], scale: float) -> Rect:
    return Rect(*(edge * scale for edge in edges))
