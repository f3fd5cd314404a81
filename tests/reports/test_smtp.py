"""Mail through a real server that demands TLS from the test's own authority, and OAuth as Microsoft 365 does."""

import json
import socket
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from citewell import InvalidInput, Unavailable
from citewell.core.settings import Settings
from citewell.core.tools import TransientError
from citewell.reports.delivery.channels import MessageSender, OutgoingMessage

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
MESSAGE = OutgoingMessage(id="op_1", event="test", subject="Hello", text="A report.", data={})


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """A folder with the authority as PEM and DER, and a certificate that it issued for localhost."""
    folder, own, issued = tmp_path_factory.mktemp("tls"), *(ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    authority, now = x509.Name.from_rfc4514_string("CN=Test authority"), datetime.now(UTC)

    def signed(subject, key, *extensions):
        builder = x509.CertificateBuilder(
            authority, subject, key.public_key(), x509.random_serial_number(), now - timedelta(1), now + timedelta(1)
        )
        ids = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        for each in (*extensions, ids, x509.AuthorityKeyIdentifier.from_issuer_public_key(own.public_key())):
            builder = builder.add_extension(each, critical=isinstance(each, x509.BasicConstraints))
        return builder.sign(own, hashes.SHA256())

    root = signed(authority, own, x509.BasicConstraints(True, None), x509.KeyUsage(*[False] * 5, True, *[False] * 3))
    leaf = signed(
        x509.Name.from_rfc4514_string("CN=localhost"), issued, x509.SubjectAlternativeName([x509.DNSName("localhost")])
    )
    (folder / "ca.pem").write_bytes(root.public_bytes(Encoding.PEM))
    (folder / "ca.cer").write_bytes(root.public_bytes(Encoding.DER))
    private = issued.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "server.pem").write_bytes(leaf.public_bytes(Encoding.PEM) + private)
    return folder


class Exchange:
    """The mail server's handler. It takes one token, for one mailbox."""

    def __init__(self):
        self.token, self.received = "first" * 300, []

    async def auth_XOAUTH2(self, server, _):
        given = await server.challenge_auth("")
        return AuthResult(
            success=given == f"user=kb@example.com\x01auth=Bearer {self.token}\x01\x01".encode(), handled=False
        )

    async def handle_DATA(self, server, session, envelope):
        self.received.append((envelope.rcpt_tos, bool(session.authenticated)))
        return "250 OK"


@contextmanager
def mail_server(certificates, scheme="smtp"):
    context, exchange = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Exchange()
    context.load_cert_chain(certificates / "server.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        exchange.port = free.getsockname()[1]
    tls = {"ssl_context": context} if scheme == "smtps" else {"tls_context": context, "require_starttls": True}
    controller = Controller(exchange, hostname="127.0.0.1", port=exchange.port, server_hostname="localhost", **tls)
    with pytest.MonkeyPatch.context() as patch:
        # RFC 4954 lets a reply to an authentication prompt be this long.
        patch.setattr(SMTP, "line_length_limit", 12_288)
        controller.start()
        try:
            yield exchange
        finally:
            controller.stop()


@pytest.fixture
def tokens():
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            server.forms.append(dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode())))
            self.send_response(server.reply[0])
            self.end_headers()
            self.wfile.write(json.dumps(server.reply[1]).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.forms = []
        server.settings = {
            "smtp_oauth_url": f"http://127.0.0.1:{server.server_port}/token",
            "smtp_oauth_client_id": "app",
            "smtp_oauth_client_secret": "shh",
        }
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def mailer(url, **settings):
    return MessageSender(Settings(smtp_url=url, smtp_from="Citewell <kb@example.com>", **settings)).mail


@pytest.mark.parametrize(("scheme", "file"), [("smtp", "ca.pem"), ("smtps", "ca.cer")])
def test_a_companys_own_authority_is_trusted_for_the_name_that_it_certified(certificates, scheme, file):
    with mail_server(certificates, scheme) as server:
        trusting = {"smtp_ca_file": certificates / file}
        mailer(f"{scheme}://localhost:{server.port}", **trusting).send("ana@example.com", MESSAGE, lambda: None)
        with pytest.raises(Unavailable, match="mismatch"):
            mailer(f"{scheme}://127.0.0.1:{server.port}", **trusting).try_out()
    assert server.received == [(["ana@example.com"], False)]


def test_an_unknown_authority_and_an_unreadable_file_are_named(certificates):
    with mail_server(certificates, "smtps") as server:
        with pytest.raises(Unavailable, match=r"not trusted.*SMTP_CA_FILE"):
            mailer(f"smtps://localhost:{server.port}").try_out()
        for file in (certificates / "missing.pem", __file__):
            with pytest.raises(Unavailable, match="SMTP_CA_FILE is not a certificate"):
                mailer(f"smtps://localhost:{server.port}", smtp_ca_file=file).try_out()


def test_oauth_signs_in_keeps_its_token_and_gets_another_once_that_is_refused(certificates, tokens):
    with mail_server(certificates) as server:
        mail = mailer(f"smtp://localhost:{server.port}", smtp_ca_file=certificates / "ca.pem", **tokens.settings)
        tokens.reply = 200, {"token_type": "Bearer", "expires_in": 3599, "access_token": server.token}
        for _ in range(2):
            mail.send("ana@example.com", MESSAGE, lambda: None)
        wanted = {"grant_type": "client_credentials", "scope": "https://outlook.office365.com/.default"}
        assert tokens.forms == [wanted | {"client_id": "app", "client_secret": "shh"}]
        server.token = tokens.reply[1]["access_token"] = "second"
        with pytest.raises(Unavailable, match=r"refused the sign-in \(535\).*send as this mailbox"):
            mail.try_out()
        mail.send("ana@example.com", MESSAGE, lambda: None)
    assert server.received == [(["ana@example.com"], True)] * 3


def test_a_refused_token_gives_entras_code_and_only_an_outage_is_tried_again(certificates, tokens):
    with mail_server(certificates) as server:
        mail = mailer(f"smtp://localhost:{server.port}", **tokens.settings)
        tokens.reply = 401, {"error": "invalid_client", "error_description": "shh", "error_codes": [7000222]}
        with pytest.raises(Unavailable, match=r"\(invalid_client AADSTS7000222\)") as refusal:
            mail.try_out()
        assert not isinstance(refusal.value, TransientError)
        tokens.reply = 503, {}
        with pytest.raises(TransientError):
            mail.try_out()
        with pytest.raises(InvalidInput, match="client id and a secret"):
            mailer(f"smtp://localhost:{server.port}", smtp_oauth_url=tokens.settings["smtp_oauth_url"])
