"""The two PP-OCR networks in RapidOCR's wheel: one finds lines of text, and one reads a line.

They are run directly, because RapidOCR's own pipeline does not say how sure it is of each letter.
"""

from functools import cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime

from citewell.ingest.parsers.onnx_sessions import open_session

LINE_HEIGHT = 48
"""In pixels, as the reading network takes a line."""
_FINDER, _READER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_SEARCH_SCALE = 0.6
"""Finding a line takes fewer pixels than reading it."""
_TILE, _OVERLAP = 640, 32
"""A picture is searched in tiles, because the network overlooks small print on a wide empty ground."""
_FAINTEST = 16
"""Out of 255, the least contrast in a tile that holds any text."""
_MOST_LINES = 20_000


class OcrLetter(NamedTuple):
    text: str
    x: float
    confidence: float


def find_lines(pixels: np.ndarray) -> list[np.ndarray]:
    """The four corners of each line of text in a grey picture, at whatever angle it runs."""
    # Importing RapidOCR takes most of a second, which a file without pictured text should not cost.
    from rapidocr.ch_ppocr_det.utils import DBPostProcess

    height, width = pixels.shape
    size = [32 * max(round(side * _SEARCH_SCALE / 32), 1) for side in (width, height)]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    likelihood = np.zeros((1, 1, *small.shape), np.float32)
    for top, left in product(*(range(0, side, _TILE) for side in small.shape)):
        y, x = max(top - _OVERLAP, 0), max(left - _OVERLAP, 0)
        tile = small[y : top + _TILE + _OVERLAP, x : left + _TILE + _OVERLAP]
        if np.ptp(tile) >= _FAINTEST:
            found = _run(_FINDER, tile)[0, 0, top - y :, left - x :]
            likelihood[0, 0, top : top + _TILE, left : left + _TILE] = found[:_TILE, :_TILE]
    outlines = DBPostProcess(box_thresh=0.4, max_candidates=_MOST_LINES, unclip_ratio=1.6, use_dilation=True)
    return [corners.astype(float) for corners in outlines(likelihood, (height, width))[0]]


def read_letters(line: np.ndarray) -> list[OcrLetter]:
    """The letters and spaces of a line that is `LINE_HEIGHT` high. Hangul comes out as nothing, or as other signs."""
    steps = _run(_READER, line)[0]
    best, alphabet = steps.argmax(axis=1), _alphabet()
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    stride = line.shape[1] / len(steps)
    return [
        OcrLetter(alphabet[best[start]], stride * (start + end) / 2, float(steps[start:end, best[start]].max()))
        for start, end in zip(starts, [*starts[1:], len(steps)], strict=True)
        if best[start]
    ]


def _run(name: str, pixels: np.ndarray) -> np.ndarray:
    batch = np.repeat((pixels.astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)
    return np.asarray(_network(name).run(None, {"x": batch})[0])


@cache
def _alphabet() -> list[str]:
    return ["", *_network(_READER).get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


@cache
def _network(name: str) -> onnxruntime.InferenceSession:
    return open_session(str(files("rapidocr") / "models" / name))
