"""Rerankers: how well each text answers a question."""

import hashlib
import threading
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from citewell.models.files import Coverage, ModelFiles
from citewell.models.runtime import Runtime
from citewell.models.saved_arrays import saved_array

REFERENCE = "fc4db8e3b66a509b"
"""The fingerprint of `ms-marco-MiniLM-L6-v2`."""
REFERENCE_LEVELS = (-11.27, -11.02, -8.25, -3.62, 8.47)
"""Its `levels`."""
_LEVELS = 5
_SURE = 1e-9

Scorer = Callable[[str, Sequence[str]], list[float]]

_REMEMBERED = 50_000


@dataclass(frozen=True)
class Calibration:
    """Puts any reranker's scores on the default one's scale, so that thresholds survive a change of model.

    The reranker scores a fixed set of pairs. Its scores are then mapped so that their spread matches the default's.
    """

    levels: tuple[float, ...]
    """The mean score of each fifth of the pairs, from the lowest to the highest."""
    from_probabilities: bool

    def apply(self, scores: Sequence[float]) -> list[float]:
        """It keeps their order. Past the outer levels it goes on at the mean slope, or more gently below."""
        given, levels = _log_odds(scores) if self.from_probabilities else np.array(scores), self.levels
        slope = (REFERENCE_LEVELS[-1] - REFERENCE_LEVELS[0]) / (levels[-1] - levels[0])
        beyond = np.maximum(given - levels[-1], 0) + np.minimum(given - levels[0], 0) / 10
        # No score may be so large that a caller's exponential overflows.
        mapped = np.interp(given, levels, REFERENCE_LEVELS) + 4 * np.arcsinh(slope * beyond / 4)
        return [float(score) for score in mapped]


def calibration_probes() -> list[list[str]]:
    """Rows on unrelated subjects, each of which starts with a question."""
    return list(tomllib.loads(files(__package__).joinpath("calibration.toml").read_text(encoding="utf-8"))["probes"])


def calibrate(score: Scorer) -> Calibration:
    """Raises ValueError for a model that cannot tell answers from other text."""
    probes = calibration_probes()
    # Each question also meets two texts of the questions before it.
    scores = np.array(
        [score(row[0], [*row[1:], probes[at - 1][1], probes[at - 2][2]]) for at, row in enumerate(probes)]
    )
    if not scores[:, 0].mean() > scores[:, -2:].mean():
        raise ValueError("it scores answers no higher than unrelated text")
    # Servers do not say whether they give probabilities or log odds.
    from_probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    ordered = np.sort(_log_odds(scores.ravel().tolist()) if from_probabilities else scores.ravel())
    return Calibration(tuple(map(float, ordered.reshape(_LEVELS, -1).mean(axis=1))), from_probabilities)


def _log_odds(probabilities: Sequence[float]) -> NDArray[np.float64]:
    clipped = np.clip(probabilities, _SURE, 1 - _SURE)
    return np.asarray(np.log(clipped / (1 - clipped)))


class Reranker(ABC):
    def __init__(self, coverage: Coverage) -> None:
        self.coverage = coverage
        # Keyed by a hash of the pair, so it holds no text and serves only those who bring the text with them.
        self._known: LRUCache[bytes, float] = LRUCache(_REMEMBERED)
        self._lock = threading.Lock()

    def score(self, question: str, texts: Sequence[str], timeout: float | None = None) -> list[float]:
        """The log odds that each text answers, on the default reranker's scale. Raises TimeoutError after `timeout`."""
        keys = [hashlib.blake2b(f"{question}\0{text}".encode(), digest_size=16).digest() for text in texts]
        with self._lock:
            scores = {key: self._known[key] for key in keys if key in self._known}
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in scores}:
            raw = self.raw_scores(question, list(new.values()), timeout)
            if not np.isfinite(raw).all():
                raise ValueError("the reranker gave a score that is not a number")
            calibration = self._calibration()
            scores |= zip(new, calibration.apply(raw) if calibration else raw, strict=True)
            with self._lock:
                self._known.update(scores)
        return [scores[key] for key in keys]

    @abstractmethod
    def raw_scores(self, question: str, texts: Sequence[str], timeout: float | None = None) -> list[float]:
        """On the model's own scale."""

    @abstractmethod
    def _calibration(self) -> Calibration | None:
        """None for the model whose scale is the common one."""


class LocalReranker(Reranker):
    """A cross-encoder in this process."""

    def __init__(self, files: ModelFiles, runtime: Runtime) -> None:
        super().__init__(files)
        self.files = files
        self._runtime = runtime
        self._tokenizer = files.tokenizer("longest_first")

    def raw_scores(self, question: str, texts: Sequence[str], timeout: float | None = None) -> list[float]:
        logits = self._runtime.run([self._tokenizer.encode(question, text) for text in texts], timeout)
        return [float(logit) for logit in logits[:, 0]]

    @cached({}, key=lambda self: self.files, condition=threading.Condition())
    def _calibration(self) -> Calibration | None:
        return None if self.files.manifest.fingerprint == REFERENCE else calibrate(self._probe_scores)

    def _probe_scores(self, question: str, texts: Sequence[str]) -> list[float]:
        saved = saved_array(self.files, (question, texts), lambda: np.array(self.raw_scores(question, texts)))
        return [float(score) for score in saved]


def relevance(
    question: str, texts: Sequence[str], rerankers: Mapping[Reranker, Sequence[str]], timeout: float | None
) -> list[float]:
    """Each text's score by the reranker that it was given to."""
    scores: dict[str, float] = {}
    for reranker, its_texts in rerankers.items():
        scores |= zip(its_texts, reranker.score(question, its_texts, timeout), strict=True)
    return [scores[text] for text in texts]
