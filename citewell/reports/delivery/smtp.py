"""Connecting to the mail server: TLS, and signing in with a password or with OAuth."""

import smtplib
import ssl
import time
from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

import httpx2

from citewell.core.errors import InvalidInput, Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.settings import Settings
from citewell.core.tools import TransientError

_PORTS = {"smtp": 25, "smtps": 465}
_RENEWED_BEFORE_SECONDS = 120


class SmtpServer:
    def __init__(self, url: str, settings: Settings) -> None:
        try:
            self._url = urlsplit(url if "://" in url else f"smtp://{url}")
            self._port = self._url.port or _PORTS[self._url.scheme]
        except (ValueError, KeyError):
            raise InvalidInput(
                "CITEWELL_SMTP_URL is wrong.", "Write it like smtp://user:password@host:587.", "bad_setting"
            ) from None
        self._settings = settings
        self._oauth = _OAuthTokens(settings) if settings.smtp_oauth_url else None

    def connect(self) -> smtplib.SMTP:
        """A connection that is signed in. Failures of the network and of later commands are left to the caller."""
        token = self._oauth.current() if self._oauth else None
        try:
            return self._signed_in(token)
        except ssl.SSLCertVerificationError as error:
            raise Unavailable(
                f"The mail server's certificate is not trusted: {error.verify_message.rstrip('.')}.",
                "Check the host's name. For your company's own certificate authority, set CITEWELL_SMTP_CA_FILE.",
                "mail_refused",
            ) from None
        except smtplib.SMTPAuthenticationError as error:
            if 400 <= error.smtp_code < 500:
                raise
            hint = "Check the user and password in CITEWELL_SMTP_URL. Microsoft 365 needs CITEWELL_SMTP_OAUTH_URL."
            if self._oauth:
                self._oauth.forget()
                hint = "Check that the application may send as this mailbox, and that the mailbox allows SMTP AUTH."
            raise Unavailable(
                f"The mail server refused the sign-in ({error.smtp_code}).", hint, "mail_refused"
            ) from None

    def _signed_in(self, token: str | None) -> smtplib.SMTP:
        host, timeout, user = self._url.hostname or "", self._settings.tool_timeout, unquote(self._url.username or "")
        is_tls = self._url.scheme == "smtps"
        server = (
            smtplib.SMTP_SSL(host, self._port, timeout=timeout, context=self._tls())
            if is_tls
            else smtplib.SMTP(host, self._port, timeout=timeout)
        )
        try:
            server.ehlo_or_helo_if_needed()
            # A relay on this machine often has a certificate that nobody signed, and needs none.
            wants_tls = not is_loopback(host) and (user or token or server.has_extn("starttls"))
            if not is_tls and (wants_tls or self._settings.smtp_ca_file):
                server.starttls(context=self._tls())
                server.ehlo()
            if token:
                _xoauth2(server, user or parseaddr(self._settings.smtp_from)[1], token)
            elif user:
                server.login(user, unquote(self._url.password or ""))
        except BaseException:
            server.close()
            raise
        return server

    def _tls(self) -> ssl.SSLContext:
        context, path = ssl.create_default_context(), self._settings.smtp_ca_file
        try:
            if path:
                content = path.expanduser().read_bytes()
                # Windows exports a certificate as DER unless it is told otherwise.
                context.load_verify_locations(
                    cadata=content.decode("ascii", "ignore") if b"-----" in content else content
                )
        except (OSError, ValueError):
            raise Unavailable(
                "CITEWELL_SMTP_CA_FILE is not a certificate that can be read.",
                "Give the path of the authority's certificate, as PEM or DER.",
                "bad_setting",
            ) from None
        return context


def _xoauth2(server: smtplib.SMTP, mailbox: str, token: str) -> None:
    """A token is too long for the AUTH command's own line, so it is sent in reply to the server's prompt."""
    # A second prompt describes a failure, and is answered with an empty line.
    replies = iter([f"user={mailbox}\x01auth=Bearer {token}\x01\x01"])
    server.auth("XOAUTH2", lambda _=None: next(replies, ""), initial_response_ok=False)


class _OAuthTokens:
    """Access tokens by the client credentials grant, each kept until shortly before it ends."""

    def __init__(self, settings: Settings) -> None:
        if not (settings.smtp_oauth_client_id and settings.smtp_oauth_client_secret):
            hint = "Set CITEWELL_SMTP_OAUTH_CLIENT_ID and CITEWELL_SMTP_OAUTH_CLIENT_SECRET."
            raise InvalidInput("OAuth for mail needs a client id and a secret.", hint, "bad_setting")
        self._url, self._timeout = settings.smtp_oauth_url or "", settings.tool_timeout
        self._is_local = is_loopback(urlsplit(self._url).hostname)
        if not (self._url.startswith("https:") or self._is_local):
            raise InvalidInput("The setting SMTP_OAUTH_URL is not https.", "Use its https address.", "bad_setting")
        self._form = {
            "grant_type": "client_credentials",
            "client_id": settings.smtp_oauth_client_id,
            "client_secret": settings.smtp_oauth_client_secret.get_secret_value(),
            "scope": settings.smtp_oauth_scope,
        }
        self.forget()

    def forget(self) -> None:
        self._kept = "", float("-inf")

    def current(self) -> str:
        token, until = self._kept
        if time.monotonic() >= until:
            token, seconds = self._fetch()
            self._kept = token, time.monotonic() + seconds - _RENEWED_BEFORE_SECONDS
        return token

    def _fetch(self) -> tuple[str, float]:
        hint = "Check CITEWELL_SMTP_OAUTH_URL, the client's id, and whether its secret has expired."
        try:
            reply = httpx2.post(self._url, data=self._form, timeout=self._timeout, trust_env=not self._is_local)
            if reply.is_server_error or reply.status_code == 429:
                reply.raise_for_status()
            body = reply.json()
            if reply.is_success:
                return str(body["access_token"]), float(body.get("expires_in", 0))
            # Entra's description can repeat the request, so only its codes are passed on.
            cause = " ".join([str(body["error"]), *(f"AADSTS{code}" for code in body.get("error_codes", []))])
        except httpx2.HTTPError:
            raise TransientError("The provider of tokens for mail could not be reached.", hint) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            cause = f"HTTP {reply.status_code}, and not OAuth"
        raise Unavailable(f"No token for mail was given ({cause[:80]}).", hint, "mail_refused")
