"""Whether a picture seems to hold print, at a small share of the cost of searching it with a network."""

import cv2
import numpy as np

_CONTRAST = 50
"""Out of 255, how much darker or lighter than its ground a letter is."""
_LOWEST, _HIGHEST = 6, 70
"""A letter's height in pixels."""
_WORD = 3


def count_letters(pixels: np.ndarray) -> int:
    """About how many marks of a letter's size stand in rows on a plain ground, at about 150 dots an inch."""
    stroke = np.ones((13, 13), np.uint8)
    return sum(_in_rows(side, cv2.morphologyEx(side, cv2.MORPH_BLACKHAT, stroke)) for side in (pixels, 255 - pixels))


def _in_rows(pixels: np.ndarray, depth: np.ndarray) -> int:
    ink = (depth > _CONTRAST).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    count = 0
    for length, height, joint in ((2, 3, (1, 9)), (3, 2, (9, 1))):
        sized = (stats[:, height] >= _LOWEST) & (stats[:, height] <= _HIGHEST)
        sized &= stats[:, length] <= 8 * stats[:, height]
        sized[0] = False
        rows = cv2.morphologyEx(
            sized.astype(np.uint8)[np.asarray(labels, np.int32)], cv2.MORPH_CLOSE, np.ones(joint, np.uint8)
        )
        found = cv2.connectedComponentsWithStats(rows)[2][1:]
        for row in found[(found[:, length] >= 0.6 * _WORD * found[:, height]) & (found[:, height] <= _HIGHEST)]:
            x, y, wide, high, _ = row
            place = np.s_[max(y - 3, 0) : y + high + 3, max(x - 3, 0) : x + wide + 3]
            if _is_print(pixels[place], ink[place] > 0):
                count += round(row[length] / (0.6 * row[height]))
    return count


def _is_print(pixels: np.ndarray, ink: np.ndarray) -> bool:
    """Leaves, windows and waves also stand in rows, but on a ground that varies as much as they do."""
    ground = pixels[cv2.dilate(ink.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0]
    if not ground.size:
        return False
    low, middle, high = np.percentile(ground, (10, 50, 90))
    return bool(high - low < 0.25 * (middle - np.percentile(pixels[ink], 25)))
