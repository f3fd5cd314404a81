"""An embedder and a reranker on a server: OpenAI's `/embeddings`, and Cohere's `/rerank`."""

import hashlib
import threading
from collections.abc import Sequence
from typing import Literal, TypeVar

import httpx2
import numpy as np
from cachetools import cachedmethod
from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, SecretStr, ValidationError

from citewell.core.errors import Outage, Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.limiter import outside_python
from citewell.core.settings import Settings
from citewell.models.embedder import unit
from citewell.models.files import Coverage, EveryLanguage
from citewell.models.prefixes import prefixes_of
from citewell.models.reranker import Calibration, Reranker, calibrate
from citewell.models.runtime import Matrix

_BATCH = 32
_PASSAGES_SECONDS = 300.0
_PASSING = (408, 429, 502, 503, 504)
_MAYBE_TOO_LONG = (400, 413, 422, 500)
"""What servers answer to a text that their model cannot hold."""
_ALWAYS_FITS = 120
"""In characters."""
_PROBE = "Employees get 25 days of paid leave a year."
_SAME_MODEL = 0.97

Reply = TypeVar("Reply", bound=BaseModel)


class _Embedding(BaseModel):
    index: int
    embedding: list[FiniteFloat] = Field(min_length=1)


class _Embeddings(BaseModel):
    data: list[_Embedding]


class _Score(BaseModel):
    index: int
    relevance_score: FiniteFloat


class _Scores(BaseModel):
    results: list[_Score] = Field(validation_alias=AliasChoices("results", "data"))


class _TooLong(Unavailable):
    """A refusal that less text may get past."""


class _Server:
    def __init__(self, kind: Literal["embedding", "rerank"], url: str, path: str, key: SecretStr | None) -> None:
        address, self._kind = httpx2.URL(url), kind
        self._url = address.copy_with(path=f"{address.path.rstrip('/').removesuffix(path)}{path}")
        headers = {b"Authorization": f"Bearer {key.get_secret_value().strip()}".encode()} if key else {}
        self._http = httpx2.Client(headers=headers, trust_env=not is_loopback(address.host))

    def post(self, body: dict[str, object], reply: type[Reply], timeout: float) -> Reply:
        """The server's own words stay out of the errors, since they may repeat a document's text."""
        try:
            with outside_python():
                response = self._http.post(self._url, json=body, timeout=timeout)
        except httpx2.ReadTimeout:
            raise TimeoutError from None
        except httpx2.HTTPError:
            raise self.error("cannot be reached", Outage) from None
        if not response.is_success:
            status = response.status_code
            kind = Outage if status in _PASSING else _TooLong if status in _MAYBE_TOO_LONG else Unavailable
            raise self.error(f"answered with HTTP status {status}", kind)
        try:
            return reply.model_validate_json(response.content)
        except ValidationError:
            raise self.error("gave a reply in another format") from None

    def in_order(self, rows: Sequence[_Embedding] | Sequence[_Score], count: int) -> list[int]:
        """The place of each text's row."""
        if sorted(row.index for row in rows) != list(range(count)):
            raise self.error("did not give one result for each text")
        return sorted(range(count), key=lambda at: rows[at].index)

    def error(self, cause: str, kind: type[Unavailable] = Unavailable) -> Unavailable:
        name = f"CITEWELL_{self._kind.upper()}"
        hint = f"Check the server, {name}_URL, {name}_MODEL and {name}_API_KEY."
        return kind(f"The {self._kind} server {cause}.", hint, "model_unavailable")

    def close(self) -> None:
        self._http.close()


class RemoteEmbedder:
    """Its space goes by the model's name, so that it is known while the server is down, and to all of a cluster."""

    def __init__(self, settings: Settings, url: str) -> None:
        self._server = _Server("embedding", url, "/embeddings", settings.embedding_api_key)
        self._model, self._timeout = settings.embedding_model, settings.rerank_timeout
        query, passage = prefixes_of(self._model)
        self._query_prefix = query if settings.embedding_query_prefix is None else settings.embedding_query_prefix
        self._passage_prefix = passage if (given := settings.embedding_passage_prefix) is None else given
        self.space = hashlib.sha256(repr((self._model, self._passage_prefix)).encode()).hexdigest()[:16]
        self.coverage: Coverage = EveryLanguage()
        self._first_seen = settings.home / f"embedder-{self.space}.npy"
        self._is_checked = False
        self.close = self._server.close

    def query(self, text: str) -> Matrix:
        return np.asarray(self._embed([self._query_prefix + text], self._timeout)[0])

    def passages(self, texts: Sequence[str]) -> Matrix:
        texts = [self._passage_prefix + text for text in texts]
        batches = (texts[at : at + _BATCH] for at in range(0, len(texts), _BATCH))
        return np.concatenate([self._embed(batch, _PASSAGES_SECONDS) for batch in batches])

    def _embed(self, texts: list[str], timeout: float) -> Matrix:
        try:
            self._check_model(timeout)
            return self._fitting(texts, timeout)
        except TimeoutError:
            raise self._server.error(f"took more than {timeout:g} seconds", Outage) from None
        except Outage:
            # It may come back with another model.
            self._is_checked = False
            raise

    def _fitting(self, texts: list[str], timeout: float) -> Matrix:
        """The model's limits are unknown, so a batch that is refused is halved, and then a text is shortened."""
        try:
            rows = self._server.post({"model": self._model, "input": texts}, _Embeddings, timeout).data
        except _TooLong:
            if half := len(texts) // 2:
                return np.concatenate([self._fitting(texts[:half], timeout), self._fitting(texts[half:], timeout)])
            if len(texts[0]) <= _ALWAYS_FITS:
                raise
            return self._fitting([texts[0][: len(texts[0]) * 2 // 3]], timeout)
        if len({len(row.embedding) for row in rows}) > 1 or not all(any(row.embedding) for row in rows):
            raise self._server.error("gave vectors that are empty or of several sizes")
        return unit(np.array([rows[at].embedding for at in self._server.in_order(rows, len(texts))], np.float32))

    def _check_model(self, timeout: float) -> None:
        """Some servers answer to any name, and another model's vectors would match nothing, with no error."""
        if self._is_checked:
            return
        vector = self._fitting([_PROBE], timeout)[0]
        if not self._first_seen.exists():
            draft = self._first_seen.with_suffix(f".{threading.get_ident()}.npy")
            draft.parent.mkdir(parents=True, exist_ok=True)
            np.save(draft, vector)
            draft.replace(self._first_seen)
        known = np.load(self._first_seen)
        if known.shape != vector.shape or known @ vector < _SAME_MODEL:
            raise Unavailable(
                f"The embedding server's model is not the one that was called {self._model!r} before.",
                "Serve that model again, or give CITEWELL_EMBEDDING_MODEL a new name and run `citewell reindex`.",
                "model_changed",
            )
        self._is_checked = True


class RemoteReranker(Reranker):
    def __init__(self, settings: Settings, url: str) -> None:
        super().__init__(EveryLanguage())
        self._server = _Server("rerank", url, "/rerank", settings.rerank_api_key)
        self._model, self._timeout = settings.rerank_model, settings.rerank_timeout
        self._calibrated: dict[object, Calibration] = {}
        self._calibrating = threading.Condition()
        self.close = self._server.close

    def raw_scores(self, question: str, texts: Sequence[str], timeout: float | None = None) -> list[float]:
        """The model's limit is unknown, so the longest texts of a request that is refused are shortened."""
        body = {"model": self._model, "query": question, "documents": list(texts)}
        try:
            rows = self._server.post(dict(body), _Scores, timeout or self._timeout).results
        except _TooLong:
            if (longest := max(map(len, [question, *texts]))) <= _ALWAYS_FITS:
                raise
            room = longest * 2 // 3
            return self.raw_scores(question[:room], [text[:room] for text in texts], timeout)
        except Outage:
            # It may come back with another model.
            self._calibrated.clear()
            raise
        return [rows[at].relevance_score for at in self._server.in_order(rows, len(texts))]

    @cachedmethod(lambda self: self._calibrated, condition=lambda self: self._calibrating)
    def _calibration(self) -> Calibration:
        try:
            return calibrate(self.raw_scores)
        except ValueError as error:
            raise self._server.error(f"cannot be used: {error}") from None
