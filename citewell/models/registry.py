"""The models that the settings name, each loaded on its first use."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from typing import Generic, TypeVar

from citewell.core.errors import Unavailable
from citewell.core.limiter import outside_python
from citewell.core.settings import OFF, Settings
from citewell.models import embedder as bridge
from citewell.models.cache import TASKS, files_of, in_cache
from citewell.models.embedder import Embedder, LocalEmbedder
from citewell.models.entailer import Entailer
from citewell.models.files import ModelFiles
from citewell.models.reader import Reader
from citewell.models.reranker import LocalReranker, Reranker
from citewell.models.runtime import Runtime, runtime_for
from citewell.models.tokens import TokenCounter

T = TypeVar("T")

_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 300.0, 3_600.0


class Models:
    """Each method gives None for a model that is switched off, and raises Unavailable for one that is missing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.patience: float | None = None
        """Seconds that a question waits for a model that is being fetched. A server sets it; None waits to the end."""
        self.embedding_files = _Lazy(lambda: files_of(settings, "embedding_model"))
        self._servers = ExitStack()
        self.close = self._servers.close
        self.embedder = _Lazy(self._main_embedder)
        self._bridged_embedder = _Lazy(self._bridged)
        self.tokens = _Lazy(lambda: TokenCounter(self.embedding_files()))
        self.reranker = _Lazy(self._main_reranker)
        self._multilingual_reranker = _Lazy(lambda: self._reranker("multilingual_rerank_model"))
        self._reader = _Lazy(lambda: self._model(Reader, files_of(settings, "reader_model")))
        self._entailer = _Lazy(lambda: self._model(Entailer, files_of(settings, "check_model")))
        self._multilingual_entailer = _Lazy(
            lambda: self._model(Entailer, files_of(settings, "multilingual_check_model"))
        )

    def load(self, *, reader: bool = False, checker: bool = False) -> None:
        """Loads what every search needs. A missing reader or checker has a fallback, and so stops nothing."""
        self.reranker.start()
        for needed in (self.embedder, self.reranker, self.tokens):
            needed()
        if reader:
            self._reader.start().exception()
        if checker:
            self._entailer.start().exception()

    def prepare_checker(self) -> None:
        """Starts to load it, and does not wait."""
        self._entailer.start()

    def fingerprints(self) -> dict[str, str]:
        """Of the models that read questions and are in the cache, by setting."""
        cache = in_cache(self._settings)
        found = {name: cache.get(name) for name in reversed(TASKS) if name != "embedding_model"}
        served = {"rerank_model": f"{self._settings.rerank_model} by URL"} if self._settings.rerank_url else {}
        return {name: files.manifest.fingerprint if files else "not used" for name, files in found.items()} | served

    def embedder_for(self, question: str) -> Embedder | None:
        """The one that knows the question's language. The vectors of both are in one space."""
        main = self.embedder()
        if main is None or main.coverage.understands_question(question):
            return main
        if self._settings.rerank_model.lower() != OFF:
            self._multilingual_reranker.start()
        return self._bridged_embedder(self.patience)

    def embedder_of_foreign_passages(self, *, may_fetch: bool) -> Embedder | None:
        """None also while it is not to be had. A server's uploads never wait for its download."""
        if self._is_bridge_in_cache() or (may_fetch and self.patience is None):
            with suppress(Unavailable):
                return self._bridged_embedder()
        return None

    def prepare_multilingual(self) -> bool:
        """Starts to fetch what foreign passages need, and says whether the embedder is ready."""
        with suppress(Unavailable):
            if self._bridged_embedder(0):
                if self._settings.rerank_model.lower() != OFF:
                    self._multilingual_reranker.start()
                return True
        return False

    def fit_bridge(self) -> None:
        """Does now what the multilingual embedder's first use would wait for."""
        if not self._is_bridge_in_cache():
            self._bridged_embedder()

    def rerankers_for(self, question: str, texts: Sequence[str]) -> dict[Reranker, list[str]] | None:
        """The texts that each reranker should read beside the question. None if none reads the question."""
        if (main := self.reranker()) is None:
            return None
        if not main.coverage.understands_question(question):
            chosen = self._multilingual_reranker(self.patience) or (main if main.coverage.reads(question) else None)
            return {chosen: list(texts)} if chosen else None
        foreign = [text for text in texts if not main.coverage.understands_passage(text)]
        if foreign and (other := self._reranker_of_foreign_passages()):
            return {main: [text for text in texts if text not in foreign], other: foreign}
        return {main: list(texts)}

    def _reranker_of_foreign_passages(self) -> Reranker | None:
        """A question that the main reranker understands waits for no download, and starts none for a stray passage."""
        cache = in_cache(self._settings)
        with suppress(Unavailable):
            if cache.get("multilingual_rerank_model"):
                return self._multilingual_reranker(self.patience)
            if cache.get("multilingual_embedding_model"):
                return self._multilingual_reranker(self.patience and 0)
        return None

    def reader(self) -> Reader | None:
        return self._reader(self.patience)

    def entailer_for(self, *texts: str) -> Entailer | None:
        """The first entailment model that reads the texts' languages, or else the main one."""
        main = self._entailer(self.patience)
        if main is None or all(map(main.reads, texts)):
            return main
        return self._multilingual_entailer(self.patience) or main

    def cached_entailer_for(self, text: str) -> Entailer | None:
        """One that reads the text's language, for work that is not worth a download."""
        cache = in_cache(self._settings)
        for setting, entailer in (
            ("check_model", self._entailer),
            ("multilingual_check_model", self._multilingual_entailer),
        ):
            if cache.get(setting) and (loaded := entailer(self.patience)) and loaded.reads(text):
                return loaded
        return None

    def spares_embedder(self) -> bool:
        """Whether long documents are condensed for it. A server's model costs this machine nothing."""
        return self._settings.profile != "best" and self.embedding_files() is not None

    def embedding_stamp(self) -> str:
        """What names the vectors of the current embedder, in builds and in the index. Empty without one."""
        if self._settings.embedding_url:
            return embedder.space if (embedder := self.embedder()) else ""
        files = self.embedding_files()
        return files.manifest.fingerprint if files else ""

    def _main_embedder(self) -> Embedder | None:
        if (url := self._settings.embedding_url) and self._settings.embedding_model.lower() != OFF:
            from citewell.models.remote import RemoteEmbedder

            return self._servers.enter_context(closing(RemoteEmbedder(self._settings, url)))
        return self._model(LocalEmbedder, self.embedding_files())

    def _main_reranker(self) -> Reranker | None:
        if (url := self._settings.rerank_url) and self._settings.rerank_model.lower() != OFF:
            from citewell.models.remote import RemoteReranker

            return self._servers.enter_context(closing(RemoteReranker(self._settings, url)))
        return self._reranker("rerank_model")

    def _bridged(self) -> Embedder | None:
        main = self._model(LocalEmbedder, self.embedding_files())
        if main is None or main.files.is_multilingual:
            return None
        if (other := self._model(LocalEmbedder, files_of(self._settings, "multilingual_embedding_model"))) is None:
            return None
        return bridge.BridgedEmbedder(other, main.files, bridge.fitted(other, main, self._settings.model_cache))

    def _is_bridge_in_cache(self) -> bool:
        main, other = self.embedding_files(), in_cache(self._settings).get("multilingual_embedding_model")
        return bool(main and other and bridge.place_of(other, main, self._settings.model_cache).exists())

    def _reranker(self, setting: str) -> Reranker | None:
        return self._model(LocalReranker, files_of(self._settings, setting))

    def _model(self, kind: Callable[[ModelFiles, Runtime], T], files: ModelFiles | None) -> T | None:
        return kind(files, runtime_for(files, self._settings.device)) if files else None


class _Lazy(Generic[T]):
    """Made once, on a thread of its own. A failure stands for a while, since each attempt takes seconds."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._future: Future[T] | None = None
        self._retry_at, self._pause = float("inf"), _RETRY_SECONDS

    def __call__(self, patience: float | None = None) -> T:
        if (future := self.start()).done():
            return future.result()
        try:
            with outside_python():
                return future.result(patience)
        except TimeoutError:
            raise Unavailable(
                "A model is still being prepared for its first use.", "Ask again in a minute.", "model_loading"
            ) from None

    def start(self) -> Future[T]:
        with self._lock:
            if self._future is None or time.monotonic() > self._retry_at:
                self._future, self._retry_at = Future(), float("inf")
                threading.Thread(target=self._run, args=[self._future], name="citewell-model", daemon=True).start()
            return self._future

    def _run(self, future: Future[T]) -> None:
        try:
            future.set_result(self._make())
        except Exception as error:
            self._retry_at = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, _LONGEST_RETRY_SECONDS)
            future.set_exception(error)
