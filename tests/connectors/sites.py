"""Sources that the tests can change: real servers on loopback, each behind the few methods that the contract needs."""

import os
import shutil
import socket
import subprocess
import threading

from tests.services import missing
from tests.support import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin") or missing(name)


def started(command, port, **options):
    """A server of ours, once it listens."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)

    def listens():
        assert process.poll() is None, f"{command[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    until(listens)
    return process


class FolderSite:
    has_permissions = False
    has_links = False
    suffix = ".md"

    def __init__(self, folder):
        self.root = folder / "root"
        self.root.mkdir()

    def fields(self):
        return {"kind": "folder", "url": str(self.root)}

    def put(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def delete(self, path):
        (self.root / path).unlink()

    def fail(self):
        """From now on the source cannot be listed."""
        self.root.rename(self.root.with_name("unmounted"))

    def close(self):
        pass


class WebDavSite(FolderSite):
    has_links = True

    def __init__(self, folder):
        from cheroot.wsgi import Server
        from wsgidav.wsgidav_app import WsgiDAVApp

        super().__init__(folder)
        users = {"*": {"ana": {"password": "sésame"}}}
        app = WsgiDAVApp(
            {
                "provider_mapping": {"/dav files": str(self.root)},
                "simple_dc": {"user_mapping": users},
                "http_authenticator": {"accept_digest": False, "default_to_digest": False},
                "logging": {"enable": False},
            }
        )
        self._server = Server(("127.0.0.1", 0), app, numthreads=2)
        self._server.prepare()
        threading.Thread(target=self._server.serve, daemon=True).start()
        self._writes = 0

    def fields(self):
        url = f"http://127.0.0.1:{self._server.bind_addr[1]}/dav%20files"
        return {"kind": "webdav", "url": url, "username": "ana", "password": "sésame"}

    def put(self, path, text):
        super().put(path, text)
        # The server's ETag counts whole seconds.
        self._writes += 1
        os.utime(self.root / path, (self._writes, self._writes))

    def close(self):
        self._server.stop()
