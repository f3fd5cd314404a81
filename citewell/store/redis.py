"""Redis, for what is worth sharing between processes and can be lost. Without it, each carries on by itself."""

import secrets
import threading
from collections.abc import Callable
from typing import TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from citewell.core.errors import InvalidInput
from citewell.core.log import log

T = TypeVar("T")

_PATIENCE = 0.5
"""Redis answers in microseconds. Whoever has waited this long is better off without it."""


class Redis:
    def __init__(self, url: str, prefix: str) -> None:
        self.prefix = prefix
        self.is_up = True
        self.on_message: Callable[[str], None] = lambda _: None
        try:
            self.client = redis.Redis.from_url(
                url, socket_timeout=_PATIENCE, socket_connect_timeout=_PATIENCE, retry=Retry(NoBackoff(), 0)
            )
        except ValueError:
            hint = "Write redis://HOST:6379, rediss:// for TLS, or unix:///PATH."
            raise InvalidInput("The setting REDIS_URL is not a Redis URL.", hint, "bad_setting") from None
        self._me = secrets.token_hex(4)
        self._closed = threading.Event()
        self.attempt(self.client.ping)
        self._listener = threading.Thread(target=self._listen, name="citewell-redis", daemon=True)
        self._listener.start()

    def attempt(self, use: Callable[[], T]) -> T | None:
        """None if Redis fails. From then on nobody waits for it, until it has been seen to work again."""
        try:
            return use() if self.is_up else None
        except redis.RedisError:
            self._found(up=False)
            return None

    def publish(self, message: str) -> None:
        """To the other processes."""
        self.attempt(lambda: self.client.publish(self.prefix, f"{self._me} {message}"))

    def close(self) -> None:
        self._closed.set()
        self._listener.join()
        self.client.close()

    def _listen(self) -> None:
        while not self._closed.is_set():
            try:
                with self.client.pubsub(ignore_subscribe_messages=True) as channel:
                    channel.subscribe(self.prefix)
                    # A write, since a replica or a full server would still answer a ping.
                    self.client.set(f"{self.prefix}:alive", 1, ex=1)
                    self._found(up=True)
                    while self.is_up and not self._closed.is_set():
                        if message := channel.get_message(timeout=_PATIENCE):
                            sender, _, said = message["data"].decode().partition(" ")
                            if sender != self._me:
                                self.on_message(said)
            except redis.RedisError:
                self._found(up=False)
            self._closed.wait(_PATIENCE * 2)

    def _found(self, *, up: bool) -> None:
        if up != self.is_up:
            self.is_up = up
            log.warning("Redis is back" if up else "Redis does not answer, so this process carries on without it")
