"""Text to unit vectors."""

from collections.abc import Sequence

import numpy as np

from citewell.models.files import ModelFiles
from citewell.models.runtime import Matrix, Runtime


class Embedder:
    def __init__(self, files: ModelFiles, runtime: Runtime) -> None:
        self.files = files
        self._runtime = runtime
        # Chunks are cut to fit, so only a very long question is ever truncated.
        self._tokenizer = files.tokenizer("longest_first")

    def query(self, text: str) -> Matrix:
        return np.asarray(self._embed([self.files.manifest.query_prefix + text])[0])

    def passages(self, texts: Sequence[str]) -> Matrix:
        return self._embed([self.files.manifest.passage_prefix + text for text in texts])

    def _embed(self, texts: list[str]) -> Matrix:
        vectors = self._runtime.run([self._tokenizer.encode(text) for text in texts])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)
