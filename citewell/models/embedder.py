"""Embedders, which turn text into unit vectors."""

import random
import string
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from citewell.core.log import log
from citewell.models.cache import writing
from citewell.models.files import Coverage, EveryLanguage, ModelFiles
from citewell.models.runtime import Matrix, Runtime

_PHRASES, _WORDS_A_PHRASE = 4_000, 4
_AT_ONCE = 32
# All the main embedder's vectors share a large mean, and a gain leaves less of it in a turned vector.
_QUESTION_GAIN = 4.0
"""Such a question is not drawn to bland passages."""
_PASSAGE_GAIN = 1.15
"""With no gain, a question of a word or two finds any foreign passage nearer than most English ones."""

_STORED = ("rotation", "source_mean", "target_mean")


class Embedder(Protocol):
    space: str
    """What names its vectors, in builds and in the index. Only vectors of one space can be compared."""
    coverage: Coverage

    def query(self, text: str) -> Matrix: ...

    def passages(self, texts: Sequence[str]) -> Matrix: ...


class LocalEmbedder:
    """An embedding model that runs in this process."""

    def __init__(self, files: ModelFiles, runtime: Runtime) -> None:
        self.files = files
        self.space = files.manifest.fingerprint
        self.coverage: Coverage = files
        self._runtime = runtime
        # Chunks are cut to fit, so only a very long question is ever truncated.
        self._tokenizer = files.tokenizer("longest_first")

    def query(self, text: str) -> Matrix:
        return np.asarray(self.queries([text])[0])

    def queries(self, texts: Sequence[str]) -> Matrix:
        return self._embed([self.files.manifest.query_prefix + text for text in texts])

    def passages(self, texts: Sequence[str]) -> Matrix:
        return self._embed([self.files.manifest.passage_prefix + text for text in texts])

    def _embed(self, texts: list[str]) -> Matrix:
        return unit(self._runtime.run([self._tokenizer.encode(text) for text in texts]))


def unit(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), dtype=np.float32)


class BridgedEmbedder:
    """A multilingual embedder whose vectors are rotated into the main embedder's space.

    A question in any language can then search the vectors that English documents already have, and an English question
    finds a foreign passage with no multilingual model loaded. The rotation is the one that best maps one model's
    vectors of some phrases to the other's (orthogonal Procrustes). It keeps angles, so foreign texts stay as alike as
    they were.
    """

    def __init__(self, multilingual: LocalEmbedder, main: ModelFiles, bridge: Path) -> None:
        self.space = main.manifest.fingerprint
        self.coverage: Coverage = EveryLanguage()
        self._multilingual = multilingual
        self._tokenizer = multilingual.files.tokenizer("longest_first")
        with np.load(bridge) as stored:
            self._rotation, self._source_mean, self._target_mean = (stored[name] for name in _STORED)
        # Of unit vectors around that mean.
        self._spread = float(np.sqrt(1 - self._target_mean @ self._target_mean))

    def query(self, text: str) -> Matrix:
        return self._turned(self._multilingual.query(text), _QUESTION_GAIN)

    def passages(self, texts: Sequence[str]) -> Matrix:
        """The model may hold less than a chunk, which is then the mean of its pieces."""
        pieces = [self._pieces(text) for text in texts]
        vectors = self._multilingual.passages([piece for its in pieces for piece in its])
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        return self._turned(unit(np.add.reduceat(vectors, starts)), _PASSAGE_GAIN)

    def _pieces(self, text: str) -> list[str]:
        count = 1 + len(self._tokenizer.encode(text).overflowing)
        cuts = [0, *(_space_near(text, len(text) * at // count) for at in range(1, count)), len(text)]
        return [text[cuts[at] : cuts[at + 1]] for at in range(count)]

    def _turned(self, vectors: Matrix, gain: float) -> Matrix:
        return unit(gain * self._spread * unit((vectors - self._source_mean) @ self._rotation) + self._target_mean)


def place_of(multilingual: ModelFiles, main: ModelFiles, cache: Path) -> Path:
    return cache / f"bridge-{multilingual.manifest.fingerprint}-{main.manifest.fingerprint}.npz"


def fitted(multilingual: LocalEmbedder, main: LocalEmbedder, cache: Path) -> Path:
    """The bridge's file, after fitting it if this is its first use. That needs no document and no network."""
    path = place_of(multilingual.files, main.files, cache)
    if not path.exists():
        with writing(path):
            if not path.exists():
                log.info("Fitting the multilingual embedder to the main one", model=multilingual.files.name)
                draft = path.with_suffix(".part.npz")
                np.savez(draft, allow_pickle=False, **dict(zip(_STORED, _fit(multilingual, main), strict=True)))
                draft.rename(path)
    return path


def _fit(multilingual: LocalEmbedder, main: LocalEmbedder) -> tuple[Matrix, Matrix, Matrix]:
    """On phrases drawn from the main embedder's own vocabulary, the same ones on every machine."""
    words = sorted({token.lstrip("Ġ▁") for token in main.files.tokenizer().get_vocab()})
    words = [word for word in words if len(word) > 1 and set(word) <= set(string.ascii_lowercase)]
    draw = random.Random(0)
    phrases = [" ".join(draw.choices(words, k=_WORDS_A_PHRASE)) for _ in range(_PHRASES)]
    # A few at a time, since uploads wait in the same queue.
    source, target = (
        np.concatenate([model.queries(phrases[at : at + _AT_ONCE]) for at in range(0, _PHRASES, _AT_ONCE)])
        for model in (multilingual, main)
    )
    source_mean, target_mean = source.mean(axis=0), target.mean(axis=0)
    left, _, right = np.linalg.svd((source - source_mean).T @ (target - target_mean), full_matrices=False)
    return left @ right, source_mean, target_mean


def _space_near(text: str, at: int) -> int:
    found = text.find(" ", at, at + 20)
    return at if found < 0 else found
