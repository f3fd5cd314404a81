"""Requests in the last minute: counted in Redis if there is one, and otherwise by each process for itself."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import MovingWindowRateLimiter

if TYPE_CHECKING:
    from citewell.store.redis import Redis


class Rates:
    def __init__(self, shared: "Redis | None" = None) -> None:
        self._shared = shared
        self._own = MovingWindowRateLimiter(MemoryStorage())
        if shared:
            storage = RedisStorage("redis://", shared.client.connection_pool, key_prefix=shared.prefix)
            self._common = MovingWindowRateLimiter(storage)

    def count(self, most: Mapping[str, int]) -> tuple[str, float] | None:
        """Counts one request for each key or, if one has had its most, gives that and the seconds until it has room."""
        counted = self._shared and self._shared.attempt(lambda: [_count(self._common, most)])
        return counted[0] if counted else _count(self._own, most)


def _count(limiter: MovingWindowRateLimiter, most: Mapping[str, int]) -> tuple[str, float] | None:
    items = {key: RateLimitItemPerMinute(amount) for key, amount in most.items()}
    # All are tested first, so that a refused request uses up nothing.
    for allows in (limiter.test, limiter.hit):
        for key, item in items.items():
            if not item.amount:
                return key, 60
            if not allows(item, key):
                return key, limiter.get_window_stats(item, key).reset_time - time.time()
    return None
