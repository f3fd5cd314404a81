"""Short texts by key, for a while: in Redis if there is one, and otherwise in this process."""

import threading
from typing import TYPE_CHECKING

from cachetools import TTLCache

if TYPE_CHECKING:
    from citewell.store.redis import Redis

_REMEMBERED = 10_000
_SECONDS = 3_600


class Cache:
    def __init__(self, shared: "Redis | None" = None) -> None:
        self._shared = shared
        self._own: TTLCache[str, str] = TTLCache(_REMEMBERED, _SECONDS)
        self._lock = threading.Lock()

    def get(self, key: str) -> str | None:
        shared = self._shared
        if shared and (found := shared.attempt(lambda: shared.client.get(f"{shared.prefix}:{key}"))):
            return found.decode() if isinstance(found, bytes) else str(found)
        with self._lock:
            return self._own.get(key)

    def put(self, key: str, value: str) -> None:
        shared = self._shared
        if not (shared and shared.attempt(lambda: shared.client.set(f"{shared.prefix}:{key}", value, ex=_SECONDS))):
            with self._lock:
                self._own[key] = value
