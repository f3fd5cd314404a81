"""The models that the settings name, each loaded on its first use."""

import threading
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from citewell.core.settings import OFF, Settings
from citewell.models.embedder import Embedder
from citewell.models.files import ModelFiles, Task, exported
from citewell.models.reranker import Reranker
from citewell.models.runtime import runtime_for
from citewell.models.tokens import TokenCounter

T = TypeVar("T")


class Models:
    """Each method gives None for a model that is switched off, and raises Unavailable for one that is missing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.embedding_files = _once(lambda: self._files(settings.embedding_model, "embed"))
        self.embedder = _once(self._embedder)
        self.reranker = _once(self._reranker)
        self.tokens = _once(lambda: TokenCounter(self.embedding_files()))

    def load(self) -> None:
        self.embedder()
        self.reranker()
        self.tokens()

    def embedding_stamp(self) -> str:
        """What names the vectors of the current embedder, in builds and in the index. Empty without one."""
        files = self.embedding_files()
        return files.manifest.fingerprint if files else ""

    def _files(self, name: str, task: Task) -> ModelFiles | None:
        return None if name.lower() == OFF else exported(name, task, self._settings.model_cache)

    def _embedder(self) -> Embedder | None:
        files = self.embedding_files()
        return Embedder(files, runtime_for(files, self._settings.device)) if files else None

    def _reranker(self) -> Reranker | None:
        files = self._files(self._settings.rerank_model, "rerank")
        return Reranker(files, runtime_for(files, self._settings.device)) if files else None


def _once(make: Callable[[], T]) -> Callable[[], T]:
    lock, cached = threading.Lock(), cache(make)

    def get() -> T:
        with lock:
            return cached()

    return get
