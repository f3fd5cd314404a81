"""A picture read by OCR, and arranged as if it were a page of text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from citewell.core.blocks import Block, Box, ParseWarning
from citewell.ingest.parsers.ocr import Reading, can_read_korean, read_picture
from citewell.ingest.parsers.pdf.arrangement import arranged
from citewell.ingest.parsers.pdf.content import Content, Layer
from citewell.ingest.parsers.pdf.drafts import PageDraft
from citewell.ingest.parsers.pdf.geometry import Frame, Rect
from citewell.ingest.parsers.pdf.replica import scan_regions
from citewell.ingest.parsers.pdf.text import Span


@dataclass(frozen=True, slots=True)
class Scan:
    reading: Reading
    content: Content
    """In points, with the picture straightened."""

    def draft(self, *, modelled: bool = True) -> PageDraft:
        draft = arranged(self.content, (lambda: (self.content, scan_regions(self.content))) if modelled else None)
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


def read_scan(pixels: np.ndarray, place: Box, dots_an_inch: float) -> Scan:
    """`pixels` are grey, and show `place` as it is displayed."""
    reading, scale = read_picture(pixels), 72 / dots_an_inch
    (height, width), (given_height, given_width) = reading.upright.shape, pixels.shape
    shares = np.array([[(place.x1 - place.x0) / given_width], [(place.y1 - place.y0) / given_height]])
    across, down = (reading.placing * (width, height, 1) * shares + [[0, 0, place.x0], [0, 0, place.y0]]).tolist()
    frame = Frame(place.page, width * scale, height * scale, 0, 0, (tuple(across), tuple(down)))
    layers = {0: Layer(frame, [])}
    for word in reading.words:
        rect = frame.moved(_in_points(word.edges, scale), word.quarters)
        layer = layers.setdefault(word.quarters, Layer(frame.turned_to(word.quarters), []))
        layer.spans.append(Span(word.text, rect, float(word.size * scale), word.bold, spaced=word.spaced))
    main, *asides = layers.values()
    rules = [_in_points(rule, scale) for rule in reading.rules]
    return Scan(reading, Content(main=main, asides=asides, shapes=rules, pictures=[], hidden=False, scanned=True))


def _in_points(edges: Sequence[float], scale: float) -> Rect:
    return Rect(*(edge * scale for edge in edges))
