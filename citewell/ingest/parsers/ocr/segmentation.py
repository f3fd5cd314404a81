"""Image analysis without a network: cuts out lines of text, finds ruling lines, and tells print from a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from citewell.ingest.parsers.ocr.networks import LINE_HEIGHT

INK_HEIGHT = 32
"""The pixels from the top of a strip's letters to their bottom."""
_MARGIN = (LINE_HEIGHT - INK_HEIGHT) // 2
_CELL_GAP = 0.9 * INK_HEIGHT

Stretch = tuple[int, int]
"""A first column of pixels, and the one after the last."""
Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

_FAINTEST = 25
"""Out of 255, how much darker than the paper beside it a rule is."""
_CONTRAST = 50
"""Out of 255, how much darker or lighter than its ground a letter is."""
_LOWEST, _HIGHEST = 6, 70
"""A letter's height in pixels."""
_WORD = 3


@dataclass(frozen=True, slots=True)
class LineImage:
    """Dark on light, level, and scaled to `LINE_HEIGHT`."""

    pixels: np.ndarray
    ink: np.ndarray
    """Which of the pixels belong to this line's letters."""
    walls: np.ndarray
    """Which columns of pixels a rule runs down."""
    placing: np.ndarray
    """The affine map from the strip to its picture."""

    def phrases(self) -> list[Stretch]:
        """The ink between wide gaps and rules. Each cell of a table is read by itself."""
        return self.split((0, len(self.walls)), _CELL_GAP)

    def split(self, stretch: Stretch, widest_gap: float) -> list[Stretch]:
        start, end = stretch
        inked = start + np.flatnonzero(self.ink[:, start : max(start, end)].any(axis=0))
        parted = (np.diff(inked) > widest_gap) | (np.diff(self.walls.cumsum()[inked]) > 0)
        return [(int(run[0]), int(run[-1]) + 1) for run in np.split(inked, np.flatnonzero(parted) + 1) if run.size]

    def picture(self, stretch: Stretch) -> np.ndarray:
        """A stretch alone on its paper. It begins at `origin(stretch)`."""
        paper = int(np.median(self.pixels))
        kept = self.pixels[:, max(stretch[0] - 2, 0) : stretch[1] + 2]
        return np.pad(kept, [(0, 0), (_MARGIN, 2 * _MARGIN)], constant_values=paper)

    def origin(self, stretch: Stretch) -> int:
        return max(stretch[0] - 2, 0) - _MARGIN

    def gap(self, left: float, right: float) -> Stretch:
        """The widest stretch without ink between two places or, if there is none, their middle."""
        start = max(int(left), 0)
        clear = ~self.ink[:, start : max(int(right), 0) + 1].any(axis=0)
        edges = (start + np.flatnonzero(np.diff(clear, prepend=False, append=False))).tolist()
        middle = int(left + right) // 2
        return max(zip(edges[::2], edges[1::2], strict=True), key=lambda gap: gap[1] - gap[0], default=(middle, middle))

    def lettered(self) -> np.ndarray:
        """The columns whose ink reaches higher than that of a dot, a dash or an underline."""
        rows = np.arange(LINE_HEIGHT)[:, None]
        reach = np.where(self.ink, rows, 0).max(axis=0) - np.where(self.ink, rows, LINE_HEIGHT).min(axis=0)
        return np.asarray(reach > 0.35 * INK_HEIGHT)

    def stroke(self) -> float:
        """How wide the strokes of its letters are, in the picture's pixels."""
        near = cv2.dilate(self.ink.astype(np.uint8), np.ones((3, 3), np.uint8))
        dark = near * np.clip(np.median(self.pixels) - self.pixels, 0, None)
        outline = np.hypot(*np.gradient(dark)).sum()
        return float(2 * dark.sum() / max(outline, 1) * self.scale)

    @property
    def scale(self) -> float:
        return float(np.hypot(*self.placing[:, 0]))


def cut_strip(pixels: np.ndarray, ruled: np.ndarray, corners: np.ndarray, quarters: int = 0) -> LineImage | None:
    """The line at `corners`, which must be turned clockwise by `quarters` to be read. None if it holds no ink."""
    along = np.array([(1.0, 0.0), (0.0, -1.0), (-1.0, 0.0), (0.0, 1.0)][quarters % 4])
    long, short = sides(corners)
    # The lines of a photographed page fan out, but a short line does not show its angle.
    if np.hypot(*long) > 6 * np.hypot(*short) and abs(long @ along) > 0.7 * np.hypot(*long):
        along = long * np.sign(long @ along) / np.hypot(*long)
    axes = np.array([along, (-along[1], along[0])]).T
    extent = np.ptp(corners @ axes, axis=0)
    extent[0] += 0.3 * extent[1]
    width, height = np.maximum(extent, 3).astype(int).tolist()
    placing = np.column_stack([axes, corners.mean(axis=0) - axes @ extent / 2])
    cut, rules = _warped(pixels, placing, width, height), _warped(ruled, placing, width, height) > 0
    dark = cv2.threshold(cv2.GaussianBlur(cut, (3, 3), 0), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1] > 0
    if dark.mean() > 0.55:
        cut, dark, rules = 255 - cut, ~dark, np.zeros_like(rules)
    ink = _own_ink(dark & ~rules)
    if not ink.any():
        return None
    # Blur spreads ink, but not the place where it is half as dark as at its darkest.
    depths = (np.median(cut) - np.where(ink, cut, 255).min(axis=1)).clip(0)
    rows = np.flatnonzero(depths >= 0.55 * np.median(depths[ink.any(axis=1)]))
    scale = max(rows[-1] + 1 - rows[0], 0.4 * height) / INK_HEIGHT
    top = (rows[0] + rows[-1] + 1 - scale * LINE_HEIGHT) / 2
    cut[rules] = np.median(cut)
    zoom = np.array([[scale, 0, 0], [0, scale, top], [0, 0, 1]])
    cut = cv2.GaussianBlur(cut, (0, 0), 0.3 * scale) if scale > 1.5 else cut
    grey, own, walls = (
        _warped(layer, zoom[:2], max(round(width / scale), 1), LINE_HEIGHT)
        for layer in (cut, ink.astype(np.uint8) * 255, rules.astype(np.uint8))
    )
    return LineImage(grey, own > 100, walls.mean(axis=0) > 0.7, placing @ zoom)


def sides(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The long and the short side of a line, as vectors."""
    one, other = corners[1] + corners[2] - corners[0] - corners[3], corners[2] + corners[3] - corners[0] - corners[1]
    return (one / 2, other / 2) if one @ one >= other @ other else (other / 2, one / 2)


def _own_ink(dark: np.ndarray) -> np.ndarray:
    """Without specks, and without what reaches in from the text around the line."""
    height, width = dark.shape
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark.astype(np.uint8))
    left, top, wide, high, area = stats.T
    middle = (top + high / 2) / height
    above_or_below = ((top == 0) & (middle < 0.25)) | ((top + high == height) & (middle > 0.75))
    beside = ((left == 0) | (left + wide == width)) & (wide < 0.2 * height)
    own = ~above_or_below & ~beside & (area > (height / 22) ** 2)
    own[0] = False
    return np.asarray(own[labels])


def _warped(pixels: np.ndarray, placing: np.ndarray, width: int, height: int) -> np.ndarray:
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, placing, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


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
