"""Delivering a message by e-mail or by signed webhook."""

import base64
import hashlib
import hmac
import json
import secrets
import smtplib
import ssl
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr
from typing import get_args

import httpx2

from citewell.core.actions import Destination
from citewell.core.errors import Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.runs import Json
from citewell.core.settings import Settings
from citewell.core.tools import Accepted, Outcome, TransientError
from citewell.reports.delivery.smtp import SmtpServer

# What is delivered.


@dataclass(frozen=True, kw_only=True)
class OutgoingMessage:
    id: str
    """The operation's, by which a receiver can tell a repeat."""
    event: str
    subject: str
    text: str
    html: str = ""
    """The same as the text, for mail."""
    data: Json
    file: tuple[str, str, bytes] | None = None
    """Its name, media type and bytes."""


# E-mail. A failure before the message's last byte surely delivered nothing; one after it may have.


class Mailer:
    def __init__(self, server: SmtpServer, sender: str) -> None:
        self._server = server
        self._sender = sender

    def send(self, address: str, outgoing: OutgoingMessage, check: Callable[[], None]) -> None:
        message = self._message(address, outgoing)
        with closing(self._reached(address)) as server:
            check()
            try:
                code, reply = server.data(message)
                if code != 250:
                    raise smtplib.SMTPDataError(code, reply)
            except smtplib.SMTPDataError as error:
                raise _refusal(error) from None
            with suppress(OSError):
                server.quit()

    def try_out(self) -> None:
        """Goes as far as naming the sender."""
        with closing(self._reached(None)) as server, suppress(OSError):
            server.quit()

    def _reached(self, address: str | None) -> smtplib.SMTP:
        try:
            return self._opened(address)
        except smtplib.SMTPResponseException as error:
            raise _refusal(error) from None
        except (smtplib.SMTPNotSupportedError, ssl.SSLError):
            raise Unavailable(
                "The mail server offers no sound TLS to sign in over.", "Check CITEWELL_SMTP_URL.", "mail_refused"
            ) from None
        except OSError:
            raise TransientError("The mail server could not be reached.", "Check CITEWELL_SMTP_URL.") from None

    def _opened(self, address: str | None) -> smtplib.SMTP:
        """A connection on which only the message itself is still to be sent."""
        server = self._server.connect()
        try:
            _require_taken(*server.mail(parseaddr(self._sender)[1]))
            if address is not None:
                _require_taken(*server.rcpt(address))
        except BaseException:
            server.close()
            raise
        return server

    def _message(self, address: str, outgoing: OutgoingMessage) -> bytes:
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        message["From"], message["To"], message["Date"] = self._sender, address, formatdate(localtime=True)
        # A subject that looks like an encoded word would be decoded by its reader.
        message["Subject"] = " ".join(outgoing.subject.replace("=?", "= ?").split())
        message["Message-ID"] = f"<{outgoing.id}@{parseaddr(self._sender)[1].rpartition('@')[2]}>"
        message.set_content(outgoing.text)
        if outgoing.html:
            message.add_alternative(outgoing.html, subtype="html")
        if outgoing.file:
            name, media_type, content = outgoing.file
            maintype, subtype = media_type.partition(";")[0].split("/")
            charset = {"charset": "utf-8"} if maintype == "text" else {}
            message.add_attachment(content, maintype=maintype, subtype=subtype, filename=name, params=charset)
        return message.as_bytes()


def _require_taken(code: int, reply: bytes) -> None:
    if code >= 300:
        raise smtplib.SMTPResponseException(code, reply)


def _refusal(error: smtplib.SMTPResponseException) -> Unavailable:
    kind = TransientError if 400 <= error.smtp_code < 500 else Unavailable
    return kind(
        f"The mail server refused the message ({error.smtp_code}).",
        "Check the address and CITEWELL_SMTP_URL.",
        "mail_refused",
    )


# Webhooks, signed as the Standard Webhooks specification has it. No redirect is followed.

_PREFIX = "whsec_"
_NOT_TAKEN = (408, 429, 503)
_PERHAPS_TAKEN = (302, 303, 409)
"""A receiver may redirect once it has done the work, or say that it has had this id before."""
_LONGEST_STATUS = 10_000


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def post(destination: Destination, outgoing: OutgoingMessage, timeout: float) -> Accepted | None:
    """Raises a CitewellError only where nothing can have been delivered."""
    data = outgoing.data | {"subject": outgoing.subject, "text": outgoing.text}
    if outgoing.file:
        data["file"] = {
            "name": outgoing.file[0],
            "media_type": outgoing.file[1],
            "base64": base64.b64encode(outgoing.file[2]).decode(),
        }
    body = json.dumps({"type": outgoing.event, "data": data}).encode()
    headers = _signed(destination, outgoing.id, body) | {"content-type": "application/json"}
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


# Delivering to a destination by whichever way it takes.


class MessageSender:
    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.tool_timeout
        url = settings.smtp_url.get_secret_value() if settings.smtp_url else None
        self.mail = Mailer(SmtpServer(url, settings), settings.smtp_from) if url else None

    def require_way_to(self, destination: Destination) -> None:
        if not destination.is_webhook and self.mail is None:
            raise Unavailable(
                "No mail server is configured.", "Ask an admin to set CITEWELL_SMTP_URL.", "no_mail_server"
            )

    def deliver(
        self, destination: Destination, outgoing: OutgoingMessage, check: Callable[[], None]
    ) -> Accepted | None:
        self.require_way_to(destination)
        check()
        if self.mail is None or destination.is_webhook:
            return post(destination, outgoing, self._timeout)
        self.mail.send(destination.address, outgoing, check)
        return None

    def look_up(self, destination: Destination, operation_id: str, receipt: str) -> Outcome:
        """SMTP has no way to ask."""
        return look_up(destination, operation_id, receipt, self._timeout) if destination.is_webhook else "unknown"
