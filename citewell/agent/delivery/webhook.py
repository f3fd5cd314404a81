"""Webhooks, signed as the Standard Webhooks specification has it. No redirect is followed."""

import base64
import hashlib
import hmac
import json
import secrets
import time
from typing import get_args

import httpx2

from citewell.agent.delivery.parcel import Parcel
from citewell.core.actions import Destination
from citewell.core.errors import Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.tools import Accepted, Outcome, TransientError

_PREFIX = "whsec_"
_NOT_TAKEN = (408, 429, 503)
_PERHAPS_TAKEN = (302, 303, 409)
"""A receiver may redirect once it has done the work, or say that it has had this id before."""
_LONGEST_STATUS = 10_000


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def post(destination: Destination, parcel: Parcel, timeout: float) -> Accepted | None:
    """Raises a CitewellError only where nothing can have been delivered."""
    data = parcel.data | {"subject": parcel.subject, "text": parcel.text}
    if parcel.file:
        data["file"] = {
            "name": parcel.file[0],
            "media_type": parcel.file[1],
            "base64": base64.b64encode(parcel.file[2]).decode(),
        }
    body = json.dumps({"type": parcel.event, "data": data}).encode()
    headers = _signed(destination, parcel.id, body) | {"content-type": "application/json"}
    try:
        with (
            _client(destination, timeout) as http,
            http.stream("POST", destination.address, content=body, headers=headers) as response,
        ):
            status, location = response.status_code, response.headers.get("location", "")
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        raise TransientError("The webhook's receiver could not be reached.", "Check its address.") from None
    if status == 202:
        return Accepted(location[:2_000])
    if status in _NOT_TAKEN:
        raise TransientError(f"The webhook's receiver is busy (HTTP {status}).", "Try again later.")
    if 300 <= status < 500 and status not in _PERHAPS_TAKEN:
        raise Unavailable(
            f"The webhook's receiver refused it (HTTP {status}).", "Check its address and secret.", "webhook_refused"
        )
    if status >= 300:
        raise ConnectionError(f"HTTP {status}")
    return None


def look_up(destination: Destination, operation_id: str, receipt: str, timeout: float) -> Outcome:
    """At the `Location` that the receiver gave, if that is on its own host, or else under its `status_url`."""
    own = httpx2.URL(destination.address)
    url = own.join(receipt) if receipt else None
    if url is None or (url.scheme, url.netloc) != (own.scheme, own.netloc):
        if not destination.status_url:
            return "unknown"
        url = httpx2.URL(f"{destination.status_url.rstrip('/')}/{operation_id}")
    try:
        with (
            _client(destination, timeout) as http,
            http.stream("GET", url, headers=_signed(destination, operation_id, b"")) as response,
        ):
            said: Outcome = json.loads(next(response.iter_bytes(_LONGEST_STATUS), b""))["status"]
    except (httpx2.HTTPError, ValueError, LookupError, TypeError):
        return "pending"
    return said if response.is_success and said in get_args(Outcome) else "pending"


def _client(destination: Destination, timeout: float) -> httpx2.Client:
    return httpx2.Client(timeout=timeout, trust_env=not is_loopback(httpx2.URL(destination.address).host))


def _signed(destination: Destination, message_id: str, body: bytes) -> dict[str, str]:
    key, now = base64.b64decode((destination.secret or "").removeprefix(_PREFIX)), str(int(time.time()))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{now}.".encode() + body, hashlib.sha256)).decode()
    return {"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
