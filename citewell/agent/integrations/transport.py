"""What talking to an MCP server and to an agent have in common."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import httpx2

from citewell.context.untrusted import escaped
from citewell.core import limits, telemetry
from citewell.core.errors import CitewellError, Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.tools import TransientError
from citewell.language.instructions import is_instruction
from citewell.runs.step import Interrupted
from citewell.store.queries.integrations import ConnectionRow

T = TypeVar("T")

_LONGEST_QUOTE = 300
_URLS = {"mcp": "which often ends in /mcp", "a2a": "which is what comes before /.well-known"}
_tls = cache(httpx2.create_ssl_context)
"""Reading the certificates costs more than the rest of a call."""


class PeerSession:
    """One talk with a peer. It ends in a CitewellError only if the peer was asked to do nothing, or said no."""

    def __init__(self, peer: ConnectionRow, seconds: float) -> None:
        self.peer = peer
        self._has_asked = False
        self._seconds = seconds
        self.status = 0
        """Of its last reply."""

    def client(self, headers: dict[str, str]) -> httpx2.AsyncClient:
        async def heard(response: httpx2.Response) -> None:
            response.stream = _Bounded(response.stream)
            # An MCP client also opens and closes a stream, which a server may refuse after a call that it took.
            if response.request.method == "POST" or not self._has_asked:
                self.status = response.status_code

        key = {"Authorization": f"Bearer {self.peer.key}"} if self.peer.key else {}
        return httpx2.AsyncClient(
            headers=headers | key | telemetry.carrier() | {"Accept-Encoding": "identity"},
            timeout=self._seconds,
            verify=_tls(),
            trust_env=not is_loopback(httpx2.URL(self.peer.connection.url).host),
            event_hooks={"response": [heard]},
        )

    def ask(self) -> None:
        """From here on, a failure leaves in doubt what the peer has done."""
        self._has_asked, self.status = True, 0

    def hold(self, talk: Callable[[], Awaitable[T]]) -> T:
        async def timed() -> T:
            async with asyncio.timeout(self._seconds):
                return await talk()

        try:
            # The caller's thread may have a loop of its own.
            with ThreadPoolExecutor(1, "citewell-peer") as pool:
                return pool.submit(copy_context().run, asyncio.run, timed()).result()
        except Exception as error:
            raise self._meaning(error) from None

    def _meaning(self, error: BaseException) -> BaseException:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        name = self.peer.connection.name
        if isinstance(error, CitewellError | Interrupted):
            return error
        if self.status in (401, 403):
            hint = "Ask an admin to connect it again with a key that it takes. OAuth is not supported."
            what = "refused the key" if self.peer.key else "needs a key"
            return Unavailable(f"{name} {what} (HTTP {self.status}).", hint, "peer_refused")
        if self._has_asked and not 400 <= self.status < 500:
            return error
        how = f" (HTTP {self.status})" if self.status >= 300 else ""
        said = f"did not answer as {self.peer.connection.kind.upper()} asks" if self.status else "could not be reached"
        hint = f"Check that it runs, and its URL, {_URLS[self.peer.connection.kind]}."
        return TransientError(f"{name} {said}{how}.", hint, "peer_unavailable")


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > limits.MAX_RESULT_BYTES:
                raise ConnectionError("The reply is too large.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def quoted(said: str) -> str:
    """A peer's reason, as it may stand in an error. An answer shows that with no check."""
    words = " ".join(escaped(said[: limits.MAX_COMMENT_CHARS]).split())
    return "" if not words or is_instruction(words) else f" It said: “{words[:_LONGEST_QUOTE]}”"
