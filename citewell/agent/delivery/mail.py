"""E-mail. A failure before the message's last byte surely delivered nothing; one after it may have."""

import smtplib
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr
from urllib.parse import unquote, urlsplit

from citewell.agent.delivery.parcel import Parcel
from citewell.core.errors import InvalidInput, Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.tools import TransientError

_PORTS = {"smtp": 25, "smtps": 465}


class Mail:
    def __init__(self, url: str, sender: str, timeout: float) -> None:
        try:
            self._url = urlsplit(url if "://" in url else f"smtp://{url}")
            self._port = self._url.port or _PORTS[self._url.scheme]
        except (ValueError, KeyError):
            raise InvalidInput(
                "CITEWELL_SMTP_URL is wrong.", "Write it like smtp://user:password@host:587.", "bad_setting"
            ) from None
        self._sender = sender
        self._timeout = timeout

    def send(self, address: str, parcel: Parcel, check: Callable[[], None]) -> None:
        message = self._message(address, parcel)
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
        host, secure = self._url.hostname or "", self._url.scheme == "smtps"
        server = (
            smtplib.SMTP_SSL(host, self._port, timeout=self._timeout, context=ssl.create_default_context())
            if secure
            else smtplib.SMTP(host, self._port, timeout=self._timeout)
        )
        try:
            server.ehlo_or_helo_if_needed()
            if not secure and not is_loopback(host) and (self._url.username or server.has_extn("starttls")):
                server.starttls(context=ssl.create_default_context())
                server.ehlo()
            if self._url.username:
                server.login(unquote(self._url.username), unquote(self._url.password or ""))
            _require_taken(*server.mail(parseaddr(self._sender)[1]))
            if address is not None:
                _require_taken(*server.rcpt(address))
        except BaseException:
            server.close()
            raise
        return server

    def _message(self, address: str, parcel: Parcel) -> bytes:
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        message["From"], message["To"], message["Date"] = self._sender, address, formatdate(localtime=True)
        # A subject that looks like an encoded word would be decoded by its reader.
        message["Subject"] = " ".join(parcel.subject.replace("=?", "= ?").split())
        message["Message-ID"] = f"<{parcel.id}@{parseaddr(self._sender)[1].rpartition('@')[2]}>"
        message.set_content(parcel.text)
        if parcel.file:
            name, media_type, content = parcel.file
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
