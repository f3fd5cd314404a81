"""HTTP for connectors. It waits out rate limits, tries again after a fault, and guards internal addresses."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Annotated, Any
from urllib.parse import urlsplit

import requests
from pydantic import AfterValidator
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError

from citewell.connectors.base import CHUNK_BYTES, C, Connector, SourceContext, SourceDown
from citewell.core.errors import CitewellError, Forbidden, NotFound, Unavailable
from citewell.core.hosts import is_loopback
from citewell.store.queries.base import now

USER_AGENT = "Citewell"
_TIMEOUT_SECONDS = (10, 120)
_FIRST_PAUSE_SECONDS = 1.0
_TRIES_AFTER_FAULT, _TRIES_WHEN_LIMITED = 3, 7
_LONGEST_WAIT_SECONDS = 120
"""If a source asks for more, the sync ends and the schedule waits instead."""
_MOST_REPLY_BYTES = 100_000_000
_NAT64 = ip_network("64:ff9b::/96")


def _web_address(url: str) -> str:
    parts = urlsplit(url if "://" in url else f"https://{url}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must start with https:// or http://")
    if "@" in parts.netloc:
        raise ValueError("give the user name and password in their own fields, where they are kept secret")
    return parts.geturl()


WebAddress = Annotated[str, AfterValidator(_web_address)]


def public_addresses(host: str) -> list[str]:
    """The host's addresses. It is refused if any is internal: private, loopback, link-local or reserved."""
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    for address in map(ip_address, found):
        if isinstance(address, IPv6Address):
            translated = ip_address(address.packed[-4:]) if address in _NAT64 else None
            address = address.ipv4_mapped or address.sixtofour or translated or address
        if not address.is_global or address.is_multicast:
            raise Forbidden(
                f"{host} is an internal address, and only the server's own admins may point a source at one.",
                "Ask the holder of the admin key to add it for your tenant.",
                "internal_address",
            )
    return found


class _PublicConnection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        """Connects to the very addresses that were checked, since a name may resolve to others the next time."""
        try:
            *others, last = public_addresses(self.host)
            timeout = _TIMEOUT_SECONDS[0]
            for address in others:
                with suppress(OSError):
                    return socket.create_connection((address, self.port), timeout)
            return socket.create_connection((last, self.port), timeout)
        except OSError as error:
            raise NewConnectionError(self, str(error)) from error


class _PublicTlsConnection(_PublicConnection, HTTPSConnection):
    pass


class _PublicPool(HTTPConnectionPool):
    ConnectionCls = _PublicConnection


class _PublicTlsPool(HTTPSConnectionPool):
    ConnectionCls = _PublicTlsConnection


class _Adapter(HTTPAdapter):
    """Every request passes here, also a redirect's and a client library's."""

    def __init__(self, session: "SourceSession", context: SourceContext) -> None:
        super().__init__()
        self._session, self._context = session, context
        self._proxies: dict[str, dict[str, str]] = {}
        if not context.is_trusted:
            self.poolmanager.pool_classes_by_scheme = {"http": _PublicPool, "https": _PublicTlsPool}

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:  # type: ignore[override]
        host = urlsplit(request.url or "").hostname or ""
        options |= {"timeout": _TIMEOUT_SECONDS, "proxies": self._proxies_for(request.url or "", host)}
        tries = 0
        while True:
            self._context.check()
            pause, tries = _FIRST_PAUSE_SECONDS * 2**tries, tries + 1
            try:
                response = super().send(request, **options)
                if not options.get("stream") or response.status_code >= 300:
                    _read_whole(response)
            except requests.exceptions.SSLError as error:
                raise _tls_failure(host, error) from None
            except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError):
                if tries >= _TRIES_AFTER_FAULT:
                    raise Unavailable(f"{host} does not answer.", "Check its address.", "source_unreachable") from None
            else:
                is_limited = self._session.is_rate_limit(response)
                if not is_limited and (response.status_code not in (500, 502, 503, 504) or tries >= _TRIES_AFTER_FAULT):
                    return response
                response.close()
                pause = _asked_pause(response) or pause
                if tries >= _TRIES_WHEN_LIMITED or pause > _LONGEST_WAIT_SECONDS:
                    hint = "The sync goes on later from where it was."
                    raise SourceDown(f"{host} is limiting requests.", hint, "rate_limited").after(pause)
            self._context.pause(pause)

    def _proxies_for(self, url: str, host: str) -> dict[str, str]:
        if host not in self._proxies:
            self._proxies[host] = {} if is_loopback(host) else get_environ_proxies(url)
        if not self._context.is_trusted and select_proxy(url, self._proxies[host]):
            # The proxy makes the connection, so only the name can be checked.
            public_addresses(host)
        return self._proxies[host]


class SourceSession(requests.Session):
    """A `requests` session, which most vendors' clients can be given."""

    def __init__(self, context: SourceContext) -> None:
        super().__init__()
        # Or the server's own .netrc would be offered to a host that a tenant chose.
        self.trust_env = False
        self.verify = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE") or True
        self.headers["User-Agent"] = USER_AGENT
        for scheme in ("http://", "https://"):
            self.mount(scheme, _Adapter(self, context))

    def is_rate_limit(self, response: requests.Response) -> bool:
        return response.status_code == 429 or (response.status_code == 503 and "Retry-After" in response.headers)

    def get_json(self, url: str, **options: Any) -> Any:
        return checked(self.get(url, **options)).json()

    def download(self, url: str, **options: Any) -> Iterator[bytes]:
        with self.get(url, stream=True, **options) as response:
            yield from checked(response).iter_content(CHUNK_BYTES)


class HttpConnector(Connector[C]):
    """One that connects only through its `session`, so that any tenant's admin may set it up."""

    Session = SourceSession

    @classmethod
    def needs_trust(cls, config: C) -> bool:
        return False

    @cached_property
    def session(self) -> SourceSession:
        return self.Session(self.context)

    def close(self) -> None:
        self.session.close()


def checked(response: requests.Response) -> requests.Response:
    """The response, if it is a success. Errors leave out the address, whose query can hold a token."""
    status, host = response.status_code, urlsplit(response.url).hostname
    if 200 <= status < 300:
        return response
    if status == 401:
        raise refused_credentials(f"{host} answered 401")
    kind: type[CitewellError] = Forbidden if status == 403 else NotFound if status in (404, 410) else Unavailable
    hint = (
        "Try again later." if status >= 500 else "Check that it exists, and that the connector's account may read it."
    )
    raise kind(f"{host} answered {status} {response.reason or ''}".strip() + ".", hint, f"source_{status}")


def refused_credentials(cause: str) -> SourceDown:
    return SourceDown(f"The source refused the credentials: {cause}.", "Correct or renew them.", "source_refused")


def _tls_failure(host: str, error: Exception) -> SourceDown:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        hint = "Name your certificate authority in SSL_CERT_FILE."
        return SourceDown(f"The certificate of {host} is not trusted.", hint)
    hint = "Check the port. If the server has no HTTPS, begin the address with http://."
    return SourceDown(f"No HTTPS connection to {host} could be made.", hint)


def _read_whole(response: requests.Response) -> None:
    """As `requests` would, but within a limit. That also frees the connection for the next request."""
    body = body_of(response, _MOST_REPLY_BYTES)
    if len(body) > _MOST_REPLY_BYTES:
        response.close()
        raise Unavailable("The source's reply is too large.", "Check its address.", "source_unreachable")
    response._content = body


def body_of(response: requests.Response, most: int) -> bytes:
    """It stops soon after `most` bytes."""
    body = bytearray()
    for piece in response.iter_content(CHUNK_BYTES):
        body += piece
        if len(body) > most:
            break
    return bytes(body)


def _asked_pause(response: requests.Response) -> float | None:
    asked = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, TypeError):
        seconds = int(asked) if asked.isdigit() else (parsedate_to_datetime(asked) - now()).total_seconds()
        return min(max(seconds, 0), 86_400)
    return None
