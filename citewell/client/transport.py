"""How `Client` makes its requests: typed results, paging, retries, and the library's own errors."""

import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2

from citewell.core.errors import CitewellError, Problem, Unavailable, error_from
from citewell.core.records import load
from citewell.core.runs import Json

T = TypeVar("T")

_LONGEST_SECONDS = 600
_NOTHING_DONE = ("queue_full", "too_many_requests", "too_many_runs")
"""Refusals that pass by themselves, and that come before the request has had any effect."""


def _patiently(request: Callable[[], T]) -> T:
    deadline = time.monotonic() + _LONGEST_SECONDS
    while True:
        try:
            return request()
        except CitewellError as error:
            if error.code not in _NOTHING_DONE or not error.retry_after or time.monotonic() > deadline:
                raise
            time.sleep(error.retry_after * random.uniform(1, 1.5))


class HttpTransport:
    def __init__(self, http: httpx2.Client) -> None:
        self._http = http

    def close(self) -> None:
        self._http.close()

    def call(self, kind: type[T], method: str, path: str, **options: Any) -> T:
        return load(kind, self.send(method, path, **options).json())

    def send(self, method: str, path: str, **options: Any) -> httpx2.Response:
        try:
            return _patiently(lambda: _checked(self._http.request(method, path, **options)))
        except httpx2.TransportError:
            raise self._gone() from None
        except UnicodeEncodeError:
            raise Unavailable("An argument is not valid Unicode.", "Set the terminal's encoding to UTF-8.") from None

    @contextmanager
    def stream(self, path: str, **options: Any) -> Iterator[httpx2.Response]:
        with self._http.stream("GET", path, **options) as response:
            yield _checked(response)

    def paged(self, kind: type[T], path: str, field: str, **filters: Any) -> Iterator[T]:
        params = {name: value for name, value in filters.items() if value}
        while True:
            page = self.call(Json, "GET", path, params=params)
            yield from (load(kind, item) for item in page[field])
            if not page["next_cursor"]:
                return
            params["cursor"] = page["next_cursor"]

    def _gone(self) -> Unavailable:
        return Unavailable("The server could not be reached.", "Check its URL, and that it is running.", "server_gone")


def escaped(name: str) -> str:
    return quote(name, safe="", errors="replace")


def _checked(response: httpx2.Response) -> httpx2.Response:
    if response.is_success:
        return response
    if "problem+json" not in response.headers.get("content-type", ""):
        raise Unavailable(
            f"The server gave HTTP {response.status_code}, and no problem document.", "Check its URL.", "server_gone"
        )
    raise error_from(load(Problem, json.loads(response.read())))
