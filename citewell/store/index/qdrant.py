"""The index on a Qdrant server."""

import json
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from citewell.core.errors import InvalidInput, Outage, Unavailable
from citewell.core.limiter import outside_python
from citewell.core.query import Scope
from citewell.store.index import Placement, Point, Scored

# The first with a tenant's own IDF. An older server would take rarity from every tenant's documents.
_LEAST_VERSION = (1, 19)
_SECONDS_A_CALL = 30
# A request may have 32 MB, and 128 vectors of 4,096 numbers take about 11.
_BATCH = 128
_PAGE = 5000
_TERMS = "terms"
_FIELDS: dict[str, models.PayloadFieldSchema] = {
    "tenant": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    **dict.fromkeys(("collection", "document", "readers", "stamp"), models.PayloadSchemaType.KEYWORD),
    **dict.fromkeys(("build", "from", "until"), models.PayloadSchemaType.INTEGER),
}
# By default a segment keeps its removed points until they are a fifth of it. 100 is the least number allowed.
_VACUUM = models.OptimizersConfigDiff(deleted_threshold=0.01, vacuum_min_vector_number=100)
_TRY_AGAIN = "Try again shortly. If it lasts, check CITEWELL_INDEX_URL."
_CHECK_URL = "Set CITEWELL_INDEX_URL to Qdrant's REST port, as in http://HOST:6333."


class QdrantIndex:
    """Its points are in the collection `name`. `server` is a URL, or a client that the index takes over."""

    def __init__(self, server: str | QdrantClient, name: str, api_key: str | None = None) -> None:
        self._client = _client(server, api_key) if isinstance(server, str) else server
        self._name = name
        self._ready = False
        self._spaces: set[str] = set()

    def add(self, placement: Placement, points: Sequence[Point], space: str) -> None:
        payload = placement.payload()
        with self._using() as client:
            for start in range(0, len(points), _BATCH):
                batch = [
                    models.PointStruct(id=point.id, vector=self._vectors(point, space), payload=payload)
                    for point in points[start : start + _BATCH]
                ]
                _applied(client.upsert(self._name, batch, wait=True))

    def place(self, placement: Placement) -> None:
        payload = placement.payload()
        outdated = models.Filter(must=[_is("build", placement.build)], must_not=[_is("stamp", payload["stamp"])])
        with self._using() as client:
            _applied(client.overwrite_payload(self._name, payload, outdated, wait=True))

    def remove(self, document: str, *, keep_builds: Collection[int] = ()) -> None:
        unwanted = models.Filter(must=[_is("document", document)], must_not=_builds(keep_builds))
        with self._using() as client:
            _applied(client.delete(self._name, unwanted, wait=True))

    def by_terms(self, terms: Mapping[int, float], scope: Scope, limit: int, hidden: Collection[int]) -> list[Scored]:
        if not terms:
            return []
        params = models.SearchParams(idf=models.IdfCorpusParams(corpus=models.Filter(must=_corpus(scope))))
        return self._query(_sparse(terms), _TERMS, params, scope, limit, hidden)

    def by_vector(
        self, vector: NDArray[np.float32], space: str, scope: Scope, limit: int, hidden: Collection[int]
    ) -> list[Scored]:
        with self._using():
            self._ensure_space(space, len(vector))
        return self._query(vector.tolist(), space, models.SearchParams(exact=True), scope, limit, hidden)

    def count(self, document: str | None = None) -> int:
        return self._count(models.Filter(must=[_is("document", document)]) if document else None)

    def count_placed(self, placement: Placement) -> int:
        stamp = placement.payload()["stamp"]
        return self._count(models.Filter(must=[_is("build", placement.build), _is("stamp", stamp)]))

    def documents(self) -> set[str]:
        # A facet would be quicker, but it has no pages.
        found: set[str] = set()
        offset = None
        with self._using() as client:
            while True:
                records, offset = client.scroll(self._name, limit=_PAGE, offset=offset, with_payload=["document"])
                found.update(record.payload["document"] for record in records if record.payload)
                if offset is None:
                    return found

    def optimize(self, is_closed: Callable[[], bool]) -> None:
        """The server does it by itself."""

    def purge(self, check: Callable[[], None] = lambda: None) -> None:
        """Qdrant has no call for it. This starts its optimizers, which rewrite segments that have lost 1% or more."""
        with self._using() as client:
            client.update_collection(self._name, optimizers_config=_VACUUM)

    def flush(self) -> None:
        """Every write was in the server's log before it was answered."""

    def close(self) -> None:
        self._client.close()

    @outside_python()
    def _query(
        self, query: Any, using: str, params: models.SearchParams, scope: Scope, limit: int, hidden: Collection[int]
    ) -> list[Scored]:
        if () in (scope.documents, scope.readers):
            return []
        wanted = _filter(scope, hidden)
        with self._using() as client:
            found = client.query_points(
                self._name, query, using, query_filter=wanted, search_params=params, limit=limit, with_payload=False
            )
        return sorted((Scored(int(p.id), p.score) for p in found.points), key=lambda hit: (-hit.score, hit.id))

    def _count(self, wanted: models.Filter | None) -> int:
        with self._using() as client:
            return client.count(self._name, wanted, exact=True).count

    def _vectors(self, point: Point, space: str) -> dict[str, Any]:
        if point.vector is None:
            return {_TERMS: _sparse(point.terms)}
        self._ensure_space(space, len(point.vector))
        return {_TERMS: _sparse(point.terms), space: point.vector.tolist()}

    def _ensure_space(self, space: str, width: int) -> None:
        """The server takes a second request for the same space as done."""
        if space not in self._spaces:
            dense = models.DenseVectorConfig(size=width, distance=models.Distance.DOT)
            config = models.DenseVectorNameConfig(dense=dense)
            _applied(self._client.create_vector_name(self._name, space, config, wait=True))
            self._spaces.add(space)

    @contextmanager
    def _using(self) -> Iterator[QdrantClient]:
        with _translated():
            if not self._ready:
                self._set_up()
                self._ready = True
            yield self._client

    def _set_up(self) -> None:
        """Makes whatever is missing, so it also finishes what another process has begun."""
        version = self._client.info().version
        if tuple(map(int, re.findall(r"\d+", version))) < _LEAST_VERSION:
            least = ".".join(map(str, _LEAST_VERSION))
            raise Unavailable(f"The Qdrant server's version is {version}.", f"Upgrade it to {least} or later.")
        if not self._client.collection_exists(self._name):
            self._create_collection()
        collection = self._client.get_collection(self._name)
        for field, schema in _FIELDS.items():
            if field not in collection.payload_schema:
                _applied(self._client.create_payload_index(self._name, field, schema, wait=True))

    def _create_collection(self) -> None:
        try:
            self._client.create_collection(
                self._name,
                vectors_config={},
                sparse_vectors_config={_TERMS: models.SparseVectorParams(modifier=models.Modifier.IDF)},
                # No graph: it would lose much of its recall under a permission filter.
                hnsw_config=models.HnswConfigDiff(m=0),
                optimizers_config=_VACUUM,
            )
        except UnexpectedResponse as error:
            if error.status_code != HTTPStatus.CONFLICT:
                raise
            # Another process was first, and Qdrant says so before that one's shards can be read.
            time.sleep(1)


def _client(url: str, api_key: str | None) -> QdrantClient:
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("Qdrant's API key has a character that no key can have.", "Copy it again.", "bad_setting")
    try:
        # With no port of the client's own, the URL means what it means to a browser.
        return QdrantClient(url, port=None, api_key=key or None, timeout=_SECONDS_A_CALL, check_compatibility=False)
    except ValueError:
        raise InvalidInput("The setting INDEX_URL is not a Qdrant server's URL.", _CHECK_URL, "bad_setting") from None


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except ResourceExhaustedResponse as error:
        raise Outage("Qdrant is at its rate limit.", "Try again shortly.").after(error.retry_after_s) from None
    except (ResponseHandlingException, json.JSONDecodeError) as error:
        cause = error.source if isinstance(error, ResponseHandlingException) else error
        if isinstance(cause, ValueError):
            raise Unavailable("The index's server does not answer as Qdrant does.", _CHECK_URL) from None
        raise Outage(f"Qdrant cannot be reached: {str(cause).rstrip('.')}.", _TRY_AGAIN) from None
    except UnexpectedResponse as error:
        raise _refusal(error.status_code or 0, error.content.decode(errors="replace")) from None


def _refusal(status: int, body: str) -> Unavailable:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return Unavailable(
            "Qdrant refused the API key, or needs one.",
            "Set CITEWELL_INDEX_API_KEY to a key that may make collections and write to them.",
        )
    said = f"Qdrant answered with status {status}: {' '.join(body.split())[:300]}"
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in (
        HTTPStatus.REQUEST_TIMEOUT,
        HTTPStatus.TOO_MANY_REQUESTS,
    ):
        return Outage(said, _TRY_AGAIN)
    return Unavailable(said, "Check CITEWELL_INDEX_URL, and the collection on that server.")


def _applied(result: models.UpdateResult) -> None:
    """Qdrant answers 200 also when it gave up waiting, and a search would then miss the write."""
    if result.status == models.UpdateStatus.WAIT_TIMEOUT:
        raise Outage("Qdrant is too busy to apply a write.", _TRY_AGAIN)


def _corpus(scope: Scope) -> list[models.Condition]:
    return [_is("tenant", scope.tenant), *([_any("document", scope.documents)] if scope.documents else [])]


def _filter(scope: Scope, hidden: Collection[int]) -> models.Filter:
    must: list[models.Condition] = [
        *_corpus(scope),
        models.FieldCondition(key="from", range=models.Range(lte=(scope.last_day or scope.day).toordinal())),
        models.FieldCondition(key="until", range=models.Range(gt=scope.day.toordinal())),
    ]
    if scope.readers is not None:
        must.append(_any("readers", scope.readers))
    if scope.personal_readers is not None and scope.personal_collections:
        elsewhere = models.Filter(must_not=[_any("collection", scope.personal_collections)])
        must.append(models.Filter(should=[elsewhere, _any("readers", scope.personal_readers)]))
    if scope.collections:
        must.append(_any("collection", scope.collections))
    return models.Filter(must=must, must_not=_builds(hidden))


def _builds(builds: Collection[int]) -> list[models.Condition] | None:
    return [_any("build", builds)] if builds else None


def _is(field: str, value: str | int) -> models.Condition:
    return models.FieldCondition(key=field, match=models.MatchValue(value=value))


def _any(field: str, values: Iterable[Any]) -> models.Condition:
    return models.FieldCondition(key=field, match=models.MatchAny(any=list(values)))


def _sparse(terms: Mapping[int, float]) -> models.SparseVector:
    return models.SparseVector(indices=list(terms), values=list(terms.values()))
