"""A line of text cut out of its picture, and what its ink shows without being read."""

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


@dataclass(frozen=True, slots=True)
class Strip:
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


def cut_strip(pixels: np.ndarray, ruled: np.ndarray, corners: np.ndarray, quarters: int = 0) -> Strip | None:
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
    return Strip(grey, own > 100, walls.mean(axis=0) > 0.7, placing @ zoom)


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
