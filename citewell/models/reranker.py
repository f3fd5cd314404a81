"""A cross-encoder: how well each text answers a question."""

import hashlib
import threading
from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache

from citewell.models.files import ModelFiles
from citewell.models.runtime import Runtime

_REMEMBERED = 50_000


class Reranker:
    def __init__(self, files: ModelFiles, runtime: Runtime) -> None:
        self.files = files
        self._runtime = runtime
        self._tokenizer = files.tokenizer("longest_first")
        # Keyed by a hash of the pair, so it holds no text and serves only those who bring the text with them.
        self._known: LRUCache[bytes, float] = LRUCache(_REMEMBERED)
        self._lock = threading.Lock()

    def score(self, question: str, texts: Sequence[str], timeout: float | None = None) -> list[float]:
        """The log odds that each text answers. Raises TimeoutError after `timeout` seconds."""
        keys = [hashlib.blake2b(f"{question}\0{text}".encode(), digest_size=16).digest() for text in texts]
        with self._lock:
            scores = {key: self._known[key] for key in keys if key in self._known}
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in scores}:
            logits = self._runtime.run([self._tokenizer.encode(question, text) for text in new.values()], timeout)[:, 0]
            if not np.isfinite(logits).all():
                raise ValueError("the reranker gave a score that is not a number")
            scores |= zip(new, logits.tolist(), strict=True)
            with self._lock:
                self._known.update(scores)
        return [scores[key] for key in keys]
