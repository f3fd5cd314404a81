"""A cross-encoder: how well each text answers a question."""

from collections.abc import Sequence

import numpy as np

from citewell.models.files import ModelFiles
from citewell.models.runtime import Runtime


class Reranker:
    def __init__(self, files: ModelFiles, runtime: Runtime) -> None:
        self.files = files
        self._runtime = runtime
        self._tokenizer = files.tokenizer()
        self._tokenizer.enable_truncation(files.manifest.max_tokens)

    def score(self, question: str, texts: Sequence[str], timeout: float | None = None) -> list[float]:
        """A score from 0 to 1 for each text. Raises TimeoutError after `timeout` seconds."""
        if not texts:
            return []
        logits = self._runtime.run([self._tokenizer.encode(question, text) for text in texts], timeout)[:, 0]
        if not np.isfinite(logits).all():
            raise ValueError("the reranker gave a score that is not a number")
        return [float(score) for score in 1 / (1 + np.exp(-logits.astype(np.float64)))]
