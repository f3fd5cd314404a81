"""The HTTP API without a socket, so that a command takes the same path whether or not a server is running."""

from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager

import httpx2
from anyio.from_thread import BlockingPortal, start_blocking_portal

from citewell.api.application import create_command_app
from citewell.app.services import Services
from citewell.client import Client


class _Transport(httpx2.BaseTransport):
    def __init__(self, services: Services, portal: BlockingPortal) -> None:
        self._app = httpx2.ASGITransport(create_command_app(services), raise_app_exceptions=False)
        self._portal = portal

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        return self._portal.call(self._exchange, request)

    async def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        async def body() -> AsyncIterator[bytes]:
            assert isinstance(request.stream, httpx2.SyncByteStream)
            for piece in request.stream:
                yield piece

        sent = httpx2.Request(request.method, request.url, headers=request.headers, content=body())
        response = await self._app.handle_async_request(sent)
        return httpx2.Response(response.status_code, headers=response.headers, content=await response.aread())


@contextmanager
def in_process(services: Services, user: str | None) -> Iterator[Client]:
    with (
        start_blocking_portal() as portal,
        closing(
            Client(
                "http://citewell",
                services.access.accounts.local_token,
                user=user,
                transport=_Transport(services, portal),
            )
        ) as client,
    ):
        yield client
