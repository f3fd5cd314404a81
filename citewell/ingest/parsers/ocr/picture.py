"""A whole picture: stood upright, straightened and read."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from citewell.ingest.parsers.ocr.networks import LINE_HEIGHT, find_lines
from citewell.ingest.parsers.ocr.recognition import HANGUL, OcrPhrase, read_phrases
from citewell.ingest.parsers.ocr.segmentation import INK_HEIGHT, Edges, LineImage, cut_strip, find_rules, sides

DOTS_AN_INCH = 250
MOST_PIXELS = 30_000_000
"""A larger picture should be shrunk to this before it is read."""
_MARGIN = 32
_SAMPLE_LINES = 4
_TALL = re.compile(r"[^acegmnopqrsuvwxyz\s.,:;=+~_–—-]")
_DEEP = re.compile(r"[gjpqyQ()\[\]@]")

Retouch = Callable[[np.ndarray, Sequence[np.ndarray]], None]
"""Is given the upright picture and the corners of its lines before they are read, and may erase what is not text."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OcrWord:
    """Places and sizes are in pixels of the upright picture."""

    text: str
    edges: Edges
    size: float
    confidence: float
    spaced: bool
    """Whether a space stands before it."""
    bold: bool = False
    quarters: int = 0
    """The clockwise quarter turns of the upright picture after which the word runs from left to right."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OcrResult:
    upright: np.ndarray
    placing: np.ndarray
    """The affine map from `upright` to the picture as it was given."""
    words: Sequence[OcrWord] = ()
    """Line by line, but with the lines in no order."""
    rules: Sequence[Edges] = ()
    unread: int = 0
    """How many lines were found but could not be read."""


def read_picture(pixels: np.ndarray, retouch: Retouch) -> OcrResult:
    """The text in a grey picture of about `DOTS_AN_INCH`."""
    # Letters that touch the edge would pass for rules.
    paper = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))
    reading = _read(np.pad(pixels, _MARGIN, constant_values=paper), retouch)
    return replace(reading, placing=reading.placing - [0, 0, _MARGIN])


def _read(pixels: np.ndarray, retouch: Retouch) -> OcrResult:
    found = find_lines(pixels)
    if not found:
        return OcrResult(upright=pixels, placing=np.eye(2, 3))
    upright, placing, lines = _turned(pixels, found, _direction(found))
    if _is_upside_down(upright, lines):
        upright, placing, lines = _turned(pixels, found, _direction(found) + 180)
    retouch(upright, lines)
    rules, ruled = find_rules(upright, lines, float(np.median([np.hypot(*sides(line)[1]) for line in lines])))
    standing = [line for line in lines if _stands(line)]
    level = read_phrases(_strips(upright, ruled, _joined([line for line in lines if not _stands(line)]), 0))
    ways = {quarters: read_phrases(_strips(upright, ruled, standing, quarters)) for quarters in (1, 3, 0)}
    quarters = max(ways, key=lambda way: _legibility(ways[way]))
    return OcrResult(
        upright=upright,
        placing=placing,
        words=[*_words(level, 0), *_words(ways[quarters], quarters)],
        rules=rules,
        unread=len(
            {id(phrase.strip) for phrase in level + ways[quarters] if not phrase.pieces and phrase.length > 1.5}
        ),
    )


def _direction(lines: Sequence[np.ndarray]) -> float:
    """The angle at which most of the text runs, clockwise from -45 to 135 degrees."""
    long = [long for long, short in map(sides, lines) if np.hypot(*long) > 2 * np.hypot(*short)]
    if not long:
        return 0
    angles = [(math.degrees(math.atan2(y, x)) + 45) % 180 - 45 for x, y in long]
    lengths = np.hypot(*np.transpose(long))
    standing = np.greater(angles, 45)
    most = standing == (lengths[standing].sum() > lengths[~standing].sum())
    return _typical(np.compress(most, angles), lengths[most] ** 2)


def _turned(
    pixels: np.ndarray, lines: Sequence[np.ndarray], angle: float
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The picture with text at `angle` made level, the map back from it, and the lines in it."""
    height, width = pixels.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    size = np.array((height, width) if round(angle / 90) % 2 else (width, height))
    turn[:, 2] += (size - (width, height)) / 2
    # The sheet grows only if text would be turned off it, so that margins stay where they are.
    placed = cv2.transform(np.array(lines), turn)
    low, high = np.minimum(placed.min(axis=(0, 1)), 0), np.maximum(placed.max(axis=(0, 1)), size)
    turn[:, 2] -= low
    upright = cv2.warpAffine(pixels, turn, (high - low).astype(int).tolist(), borderMode=cv2.BORDER_REPLICATE)
    return upright, cv2.invertAffineTransform(turn), list(placed - low)


def _is_upside_down(pixels: np.ndarray, lines: Sequence[np.ndarray]) -> bool:
    longest = sorted(lines, key=lambda line: -np.ptp(line[:, 0]))[:_SAMPLE_LINES]
    sample, unruled = [_shortened(line) for line in longest], np.zeros_like(pixels)
    as_given = _legibility(read_phrases(_strips(pixels, unruled, sample, 0)))
    # Where neither way can be read, the picture is more likely the right way up.
    return as_given < 0.97 and _legibility(read_phrases(_strips(pixels, unruled, sample, 2))) > max(
        as_given + 0.03, 0.55
    )


def _shortened(corners: np.ndarray) -> np.ndarray:
    long, short = sides(corners)
    share = min(12 * np.hypot(*short) / max(np.hypot(*long), 1), 1)
    offsets = [share * long * x + short * y for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return np.asarray(corners.mean(axis=0) + np.array(offsets) / 2)


def _joined(lines: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Large words are found one by one, in boxes that overlap, and the letters between would be read twice."""
    whole: list[np.ndarray] = []
    ends = np.full((len(lines), 3), -np.inf)
    for line in sorted(lines, key=lambda line: line[:, 0].min()):
        (left, top), (_, bottom) = line.min(axis=0), line.max(axis=0)
        level = np.abs(ends[:, 1:] - (top, bottom)).max(axis=1) < 0.25 * (bottom - top)
        met = np.flatnonzero(level & (ends[:, 0] > left))
        at = int(met[0]) if met.size else len(whole)
        if met.size:
            whole[at] = cv2.boxPoints(cv2.minAreaRect(np.vstack([whole[at], line]).astype(np.float32))).astype(float)
        else:
            whole.append(line)
        ends[at] = whole[at][:, 0].max(), top, bottom
    return whole


def _stands(corners: np.ndarray) -> bool:
    width, height = np.ptp(corners, axis=0)
    return bool(height > 2 * width)


def _strips(pixels: np.ndarray, ruled: np.ndarray, lines: Sequence[np.ndarray], quarters: int) -> list[LineImage]:
    return [strip for line in lines if (strip := cut_strip(pixels, ruled, line, quarters))]


def _legibility(phrases: Sequence[OcrPhrase]) -> float:
    total = sum(phrase.length for phrase in phrases)
    return sum(phrase.confidence * phrase.length for phrase in phrases) / total if total else 0


def _words(phrases: Sequence[OcrPhrase], quarters: int) -> list[OcrWord]:
    """Measured sizes scatter, so those near the usual one are taken to be it."""
    by_strip = defaultdict(list)
    for phrase in phrases:
        if phrase.pieces:
            by_strip[id(phrase.strip)].append(phrase)
    lines = [list(_line_words(line, quarters)) for line in by_strip.values()]
    if not lines:
        return []
    lengths = np.array([sum(len(word.text) for word in line) for line in lines])
    sizes = np.array([line[0].size for line in lines])
    usual = _typical(sizes, lengths)
    sizes[np.abs(sizes / usual - 1) < np.where(lengths < 12, 0.25, 0.14)] = usual
    weights = np.array([line[0].strip.stroke() for line in by_strip.values()]) / np.minimum(sizes / usual, 1.0) ** 0.5
    bold = weights > 1.2 * _typical(weights, lengths)
    return [replace(word, size=sizes[at], bold=bool(bold[at])) for at, line in enumerate(lines) for word in line]


def _line_words(phrases: Sequence[OcrPhrase], quarters: int) -> Iterator[OcrWord]:
    """Each word is as high as a line of type, whichever letters it has."""
    strip, text = phrases[0].strip, "".join(phrase.text for phrase in phrases)
    above = 0.8 if HANGUL.search(text) else 0.74 if _TALL.search(text) else 0.53
    below = 0.21 if _DEEP.search(text) else 0.13 if HANGUL.search(text) or "," in text or "$" in text else 0.01
    size = INK_HEIGHT / (above + below)
    baseline = (LINE_HEIGHT + INK_HEIGHT) / 2 - below * size
    for piece in (piece for phrase in phrases for piece in phrase.pieces):
        start, end = piece.stretch
        corners = strip.placing @ [[start, end], [baseline - 0.88 * size, baseline + 0.22 * size], [1, 1]]
        (x0, x1), (y0, y1) = np.sort(corners).tolist()
        yield OcrWord(
            text=piece.text,
            edges=(x0, y0, x1, y1),
            size=size * strip.scale,
            confidence=piece.confidence,
            spaced=piece.spaced,
            quarters=quarters,
        )


def _typical(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
