"""Tesseract's Korean model, which reads the Hangul that the built-in network cannot."""

import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

_RAW_LINE = "13"


def can_read_korean() -> bool:
    return shutil.which("tesseract") is not None and "kor" in _tesseract("--list-langs").stdout.split()


def read_korean(lines: Sequence[np.ndarray]) -> list[tuple[str, float]]:
    """The text and the confidence of each picture of a line. If Tesseract fails, each is empty."""
    nothing = [("", 0.0)] * len(lines)
    if not lines:
        return nothing
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder, "lines")
        base.write_bytes(cv2.imencodemulti(".tiff", list(lines))[1].tobytes())
        # Given English as well, Tesseract takes many Korean words for English ones.
        outputs = ["-c", "tessedit_create_txt=1", "-c", "tessedit_create_tsv=1", "-c", "preserve_interword_spaces=1"]
        if _tesseract(str(base), str(base), "-l", "kor", "--psm", _RAW_LINE, *outputs).returncode:
            return nothing
        # Only the text has the spaces between words, and only the table has confidences.
        texts, table = (base.with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".txt", ".tsv"))
    scores: dict[int, list[float]] = defaultdict(list)
    for row in table.splitlines()[1:]:
        _, page, *_, confidence, word = row.split("\t")
        scores[int(page) - 1] += [float(confidence) / 100] * len(word.strip())
    pages = texts.split("\f")
    return [(" ".join(pages[at].split()), fmean(scores[at] or [0])) for at in range(len(lines))]


def _tesseract(*arguments: str) -> subprocess.CompletedProcess[str]:
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(
        ["tesseract", *arguments], stdin=subprocess.DEVNULL, capture_output=True, errors="replace", env=one_thread
    )
