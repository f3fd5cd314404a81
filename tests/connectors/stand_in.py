"""What the stand-ins for the cloud vendors share: an HTTPS server on loopback, and a tree of files to show."""

import datetime
import ipaddress
import json
import re
import ssl
import threading
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

PAGE = 2
"""So that every list has several pages."""


@cache
def key_and_certificate():
    """In PEM, for this machine's loopback address."""
    key, now = rsa.generate_private_key(65537, 2048), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "127.0.0.1")])
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("localhost")])
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private.decode(), certificate.public_bytes(pem).decode()


@dataclass
class Node:
    id: str
    name: str
    parent: "Node | None"
    text: str | None = None
    """None for a folder."""
    version: int = 1
    changed: int = 0
    is_deleted: bool = False
    grants: list | None = None
    """In the vendor's own form. None if it inherits."""
    extra: dict = field(default_factory=dict)

    def lineage(self):
        return [self, *(self.parent.lineage() if self.parent else ())]

    def scope(self):
        return next(each for each in self.lineage() if each.grants is not None)


class StandIn:
    has_permissions = True
    has_links = True
    suffix = ".md"
    routes = ()
    """Pairs of a pattern for the path, and the name of the method that answers."""

    def __init__(self, folder):
        self.top = Node("n0", "root", None, grants=[])
        self.nodes, self.groups, self.clock = {"n0": self.top}, {}, 0
        self.asked, self.faults, self._errors = [], [], []
        self.is_down = False
        pem = folder / "tls.pem"
        pem.write_text("".join(key_and_certificate()))
        self._patch = pytest.MonkeyPatch()
        self._patch.setenv("SSL_CERT_FILE", str(pem))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pem)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket, self._server.site = tls.wrap_socket(self._server.socket, server_side=True), self
        self.url = f"https://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._patch.undo()
        assert self._errors == [], "the stand-in was asked for what its vendor does not have"

    def answer(self, request):
        """A status, a body and headers. Each of `faults` is a pattern for a path, and what to answer once instead."""
        self.asked.append(request.target)
        if fault := next((each for each in self.faults if re.search(each[0], request.target)), None):
            self.faults.remove(fault)
            return fault[1:]
        if self.is_down:
            return 500, {}
        try:
            [(found, name)] = [
                (m, name) for pattern, name in self.routes if (m := re.fullmatch(pattern, request.route))
            ]
            reply = getattr(self, name)(request, *found.groups())
        except Exception as error:
            self._errors.append(f"{request.target}: {error!r}")
            return 400, {}
        return reply if isinstance(reply, tuple) else (200, reply)

    def standing(self):
        return [node for node in self.nodes.values() if not any(each.is_deleted for each in node.lineage())]

    def at(self, path, make=False):
        node = self.top
        for name in filter(None, path.split("/")):
            child = next((each for each in self.standing() if (each.parent, each.name) == (node, name)), None)
            assert child or make, path
            node = child or self.add(node, name)
        return node

    def add(self, parent, name, text=None):
        node = Node(f"n{len(self.nodes)}", name, parent, text)
        self.nodes[node.id] = node
        return self.touch(node)

    def touch(self, node):
        self.clock += 1
        node.changed = self.clock
        return node

    def put(self, path, text):
        node = self.touch(self.at(path, make=True))
        node.text, node.version = text, node.version + 1
        return node

    def move(self, old, new):
        node, (folder, _, name) = self.at(old), new.rpartition("/")
        node.parent, node.name = self.at(folder, make=True), name
        self.touch(node)

    def delete(self, path):
        self.touch(self.at(path)).is_deleted = True

    def fail(self):
        self.is_down = True

    def allow(self, path, people=(), group=()):
        """The group's first member is in it only through another group."""
        node = self.at(path)
        if group:
            self.groups |= {"team": ["inner", *group[1:]], "inner": list(group[:1])}
        grants = [self.grant(name) for name in (*people, *["team"] * bool(group))]
        if grants != node.grants:
            self.touch(node).grants = grants

    def people_in(self, name):
        return [one for each in self.groups[name] for one in (self.people_in(each) if each in self.groups else [each])]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        parts = urlsplit(self.path)
        self.target, self.route, self.query = unquote(self.path), unquote(parts.path), dict(parse_qsl(parts.query))
        self.form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        status, body, *headers = self.server.site.answer(self)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | dict(*headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
