"""Finds in a scan's pixels what OCR reads past: check boxes, struck-out words and raised digits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import cv2
import numpy as np

from citewell.core import struck_text
from citewell.ingest.parsers.ocr import OcrWord
from citewell.ingest.parsers.pdf.checkboxes import Checkbox, Filling, Outline, checkboxes_among, outline_at
from citewell.ingest.parsers.pdf.geometry import Rect
from citewell.ingest.parsers.text_marks import CHECKED

_LIKE_A_CROSSED_BOX = frozenset("冈区凶")
"""What OCR reads for a box that was too faint to be found as one."""
_LAST_NUMBER = re.compile(r"[0-9]+(?=[.,;:)]*$)")


def take_checkboxes(pixels: np.ndarray, lines: Sequence[np.ndarray]) -> list[Checkbox]:
    """Finds the check boxes in an upright grey picture, and erases them so that OCR reads their labels alone.

    `lines` are the corners of the picture's lines of text.
    """
    texts = [Rect(*line.min(axis=0), *line.max(axis=0)) for line in lines]
    size, ink = 0.75 * median(min(text.height, text.width) for text in texts), _ink(pixels)
    side = np.ones((1, round(0.5 * size) | 1), np.uint8)
    # Straight strokes alone give a box's outline without a tick that reaches out of it.
    straight = np.maximum(*(cv2.morphologyEx(ink, cv2.MORPH_OPEN, stroke) for stroke in (side, side.T)))
    outlines: list[Outline] = []
    for layer in (straight, ink):
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(layer)[2][1:].tolist():
            rect = Rect(x, y, x + width, y + height)
            if not (0.6 * size < width < 2.2 * size and 0.87 < width / height < 1.15 and _stands_alone(rect, ink)):
                continue
            labelled = any(text.shared_height(rect) > 0.3 * height and text.height < 2.5 * height for text in texts)
            if labelled and not any(one.rect.holds(rect) for one in outlines) and (found := outline_at(pixels, rect)):
                outlines += [found] if found.round or _has_four_sides(ink[y : y + height, x : x + width]) else []
    # Without a ticked fellow, a circle is as likely the letter O.
    if not any(one.round and one.filling is not Filling.BLANK for one in outlines):
        outlines = [one for one in outlines if not one.round]
    boxes = checkboxes_among(outlines, lambda one: one.filling is Filling.MARKED and not one.round)
    # One marked square alone is more often a chart's marker or a bold letter.
    boxes = [] if len(boxes) == 1 and boxes[0].ticked else boxes
    for box in boxes:
        x0, y0, x1, y1 = (max(round(edge), 0) for edge in box.rect.grown(0.25 * box.rect.width))
        pixels[y0:y1, x0:x1] = np.percentile(pixels[y0:y1, x0:x1], 80)
    return boxes


def marked_words(pixels: np.ndarray, words: Sequence[OcrWord], *, has_boxes: bool) -> Iterator[OcrWord]:
    """The words of an upright grey picture, with their `~~` and `^` marks."""
    ink = _ink(pixels)
    for word in words:
        x0, y0, x1, y1 = (max(round(edge), 0) for edge in word.edges)
        place = np.s_[max(y0 - round(0.2 * word.size), 0) : y1, x0:x1]
        patch = ink[place]
        if word.quarters or not patch.size:
            yield word
        elif has_boxes and word.text in _LIKE_A_CROSSED_BOX:
            yield replace(word, text=CHECKED)
        else:
            text = (
                struck_text.MARK + word.text + struck_text.MARK
                if _is_struck(word, patch)
                else _with_superscript(word, patch, pixels[place])
            )
            yield replace(word, text=text)


def _ink(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.threshold(pixels, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1])


def _stands_alone(rect: Rect, ink: np.ndarray) -> bool:
    """An O, a D and many Chinese characters have the outline of a box, but stand close to the next letter."""
    x0, x1, near, far = int(rect.x0), int(rect.x1), round(0.1 * rect.width), round(0.3 * rect.width)
    rows = ink[round(rect.mid_y) : int(rect.y1)]
    return not (rows[:, max(x0 - far, 0) : max(x0 - near, 0)].any() or rows[:, x1 + near : x1 + far].any())


def _has_four_sides(patch: np.ndarray) -> bool:
    rim = max(round(0.2 * len(patch)), 2)
    sides = patch[:rim], patch[-rim:], patch.T[:rim], patch.T[-rim:]
    return all(side[:, rim:-rim].max(axis=0).mean() > 0.95 for side in sides)


def _is_struck(word: OcrWord, patch: np.ndarray) -> bool:
    """Whether one thin line runs unbroken through the middle of all its letters."""
    size = word.size
    if patch.shape[1] < 0.9 * size or patch.shape[0] < size or sum(map(str.isalnum, word.text)) < 2:
        return False
    covered = (patch[:-1] | patch[1:]).mean(axis=1)
    baseline, step = len(covered) - round(0.22 * size), round(0.12 * size)
    rows = range(baseline - round(0.45 * size), baseline - round(0.15 * size))
    return any(covered[y] > 0.985 and max(covered[y - step], covered[y + step]) < 0.75 for y in rows)


def _with_superscript(word: OcrWord, patch: np.ndarray, grey: np.ndarray) -> str:
    number = _LAST_NUMBER.search(word.text)
    if not number or len(word.text) < 2:
        return word.text
    size, marks = (
        word.size,
        [Rect(x, y, x + w, y + h) for x, y, w, h, _ in cv2.connectedComponentsWithStats(patch)[2][1:].tolist()],
    )
    # What touches the top edge hangs down from the line above.
    letters = sorted(mark for mark in marks if mark.y0 > 0 and mark.height > 0.3 * size and mark.width < 2 * size)
    for count in range(min(len(number[0]), len(letters) - 1), 0, -1):
        base, raised = letters[-count - 1], letters[-count:]
        beside = raised[0].x0 > base.x1 - 0.1 * size and raised[-1].y0 < base.y0 - 0.04 * size
        if beside and all(mark.y1 < base.y1 - 0.22 * size and mark.height < 0.56 * size for mark in raised):
            # OCR often overlooks the minus sign of a power, which is faint or runs into its digit.
            gap = grey[int(raised[0].y0) : int(raised[0].y1), int(base.x1) + 2 : int(raised[0].x0) - 1]
            faint = gap.shape[1] > 0.12 * size and np.ptp(gap.mean(axis=1)) > 30
            sign = "-" * bool(faint or raised[0].width > raised[0].height * 0.95)
            at = number.end() - count
            return f"{word.text[:at].removesuffix(sign)}^{sign}{word.text[at:]}" if at else word.text
    return word.text
