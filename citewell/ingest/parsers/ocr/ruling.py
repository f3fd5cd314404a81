"""The lines that are drawn in an upright picture, such as a table's."""

from collections.abc import Sequence

import cv2
import numpy as np

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

_FAINTEST = 25
"""Out of 255, how much darker than the paper beside it a rule is."""


def find_rules(pixels: np.ndarray, lines: Sequence[np.ndarray], height: float) -> tuple[list[Edges], np.ndarray]:
    """The rules, and a mask of their ink. `lines` are the corners of the lines of text, most of them `height` high."""
    texts = np.array([[*corners.min(axis=0), *corners.max(axis=0)] for corners in lines])
    thickest, shortest = int(height / 4) | 1, int(1.2 * height) | 1
    smooth = cv2.blur(pixels, (3, 3))
    rules: list[Edges] = []
    mask = np.zeros_like(pixels)
    for across in (True, False):
        thin, long = np.ones((thickest, 1), np.uint8), np.ones((1, shortest), np.uint8)
        dark = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, thin if across else thin.T) > _FAINTEST
        # The rules across, found first, may cut those that run down into pieces no longer than a letter.
        whole = np.maximum(dark, cv2.dilate(mask, np.ones((5, 1), np.uint8)))
        straight = cv2.morphologyEx(whole, cv2.MORPH_OPEN, long if across else long.T)
        # Where two rules cross, neither is thin.
        straight = cv2.morphologyEx(straight, cv2.MORPH_CLOSE, thin.T if across else thin)
        for outline in cv2.findContours(straight, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, wide, high = cv2.boundingRect(outline)
            rule = (x, y + high / 2, x + wide, y + high / 2) if across else (x + wide / 2, y, x + wide / 2, y + high)
            if not _is_lettering(rule, texts):
                rules.append(rule)
                cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED)
    return rules, cv2.dilate(mask, np.ones((3, 3), np.uint8))


def _is_lettering(rule: Edges, texts: np.ndarray) -> bool:
    """Large letters have long strokes, and serifs run together."""
    x0, y0, x1, y1 = rule
    left, top, right, bottom = texts.T
    inside = (left <= x0) & (x1 <= right) & (top < y0) & (y1 < bottom)
    return bool(inside.any())
