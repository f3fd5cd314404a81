"""Notices a font whose map is wrong only in its digits, which leaves no trace in the text.

OCR is too slow for every file, so each font's digits are drawn once and their loops counted: an 8 has two, a 6 has
one in its lower half, and a 7 has none. OCR then settles only the fonts that fail this check.
"""

from collections import defaultdict

import cv2
import numpy as np
import pymupdf

from citewell.core.blocks import Box
from citewell.ingest.parsers.pdf.content import PageExtractor

_LOOPS = {
    # A zero may be dotted or slashed, and some fonts leave a loop open.
    "0": ("middle", "high low", "middle middle"),
    "4": ("middle", "high", ""),
    "6": ("low", ""),
    "8": ("high low",),
    "9": ("high", ""),
}
_HEIGHT = 64
"""Of a drawn digit's line, in pixels."""


def misshapen_digits(page: pymupdf.Page, extractor: PageExtractor, sound: set[tuple[str, str]]) -> dict[str, str]:
    """By font, the digits that do not look like themselves. The fonts and digits that do are added to `sound`."""
    places = extractor.digits(without=sound)
    if not places:
        return {}
    drawing = page.get_displaylist(annots=False)
    by_font: dict[str, dict[str, bool]] = defaultdict(dict)
    for (font, digit), box in places.items():
        by_font[font][digit] = _loops(drawing, box) in (None, *_LOOPS.get(digit, ("",)))
    found = {}
    for font, fits in by_font.items():
        # One odd digit among many is the font's style, or has a line through it.
        if len(odd := "".join(digit for digit in fits if not fits[digit])) >= min(2, len(fits) / 2):
            found[font] = odd
        else:
            sound.update((font, digit) for digit in fits)
    return found


def _loops(drawing: pymupdf.DisplayList, box: Box) -> str | None:
    """Where each closed loop of the glyph lies, from the top. None if nothing is drawn there."""
    clip = pymupdf.Rect(box.x0, box.y0, box.x1, box.y1) * pymupdf.Matrix(drawing.rect.width, drawing.rect.height)
    if clip.is_empty:
        return None
    scale = _HEIGHT / max(clip.width, clip.height)
    picture = drawing.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY, alpha=False, clip=clip)
    grey = np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width)
    depth = abs(grey - np.median(grey))
    outlines, tree = cv2.findContours(
        (depth > 0.3 * depth.max()).astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE
    )
    if not outlines:
        return None
    glyph = max(range(len(outlines)), key=lambda at: cv2.boundingRect(outlines[at])[3])
    _, top, _, height = cv2.boundingRect(outlines[glyph])
    holes = [cv2.boundingRect(outlines[at]) for at in np.flatnonzero(tree[0, :, 3] == glyph)]
    middles = sorted((y + tall / 2 - top) / height for _, y, wide, tall in holes if wide * tall > 20)
    return " ".join("high" if y < 0.43 else "low" if y > 0.57 else "middle" for y in middles)
