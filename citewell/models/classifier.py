"""Sorts short texts into kinds, having learnt from examples of each."""

import re
import tomllib
from importlib.resources.abc import Traversable
from itertools import pairwise

import numpy as np

from citewell.models.embedder import Embedder, LocalEmbedder
from citewell.models.runtime import Matrix
from citewell.models.saved_arrays import saved_array

_RIDGE = 0.15


class ExampleClassifier:
    """A kernel ridge regression on a TOML file's lists of examples. It is fitted here, so any embedder will do.

    Likeness is half shared words and half meaning, since vectors alone go by topic.
    """

    def __init__(self, examples: Traversable, embedder: Embedder | None) -> None:
        self._embedder = embedder
        by_kind = tomllib.loads(examples.read_text(encoding="utf-8"))
        self._kinds, texts = list(by_kind), [text for kind in by_kind for text in by_kind[kind]]
        labels = np.array([[kind == other for other in by_kind] for kind in by_kind for _ in by_kind[kind]], float)

        def embed() -> Matrix:
            return np.stack([self._vector(text) for text in texts])

        vectors = saved_array(embedder.files, texts, embed) if isinstance(embedder, LocalEmbedder) else embed()
        self._grams, self._mean = list(map(_grams, texts)), vectors.mean(axis=0)
        self._vectors = np.stack([self._centred(vector) for vector in vectors])
        alike = np.stack([self._likeness(text, vector) for text, vector in zip(texts, vectors, strict=True)])
        self._weights = np.linalg.solve(alike + _RIDGE * np.eye(len(texts)), labels)

    def scores(self, text: str) -> dict[str, float]:
        """About 1 for a plain case of a kind. A text that is like no example scores 0 for all."""
        return dict(zip(self._kinds, (self._likeness(text, self._vector(text)) @ self._weights).tolist(), strict=True))

    def _vector(self, text: str) -> Matrix:
        return self._embedder.query(text) if self._embedder else np.zeros(1, np.float32)

    def _centred(self, vector: Matrix) -> Matrix:
        return np.asarray((vector - self._mean) / (np.linalg.norm(vector - self._mean) or 1))

    def _likeness(self, text: str, vector: Matrix) -> Matrix:
        grams = _grams(text)
        in_words = np.array([len(grams & other) / (len(grams) * len(other)) ** 0.5 for other in self._grams])
        return np.asarray((in_words + np.maximum(self._vectors @ self._centred(vector), 0) ** 2) / 2)


def _grams(text: str) -> set[object]:
    """Its words, or Korean syllables, alone and in pairs."""
    words = re.findall(r"[가-힣]|\w+|:", text.lower().replace("n't", " not").replace("n’t", " not"))
    return {*words, *pairwise(["^", *words, "$"])}
