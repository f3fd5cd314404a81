"""Sources that the tests can change: real servers on loopback, each behind the few methods that the contract needs."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from urllib.parse import quote

import pytest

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


class S3Site:
    has_permissions = False
    has_links = True
    suffix = ".md"

    def __init__(self, folder):
        import fsspec

        if not shutil.which("minio"):
            pytest.skip("MinIO is not installed, and Debian does not have it")
        port = free_port()
        keys = {"MINIO_ROOT_USER": "citewell", "MINIO_ROOT_PASSWORD": "open-sesame"}
        command = [
            "minio",
            "server",
            "--quiet",
            "--address",
            f"127.0.0.1:{port}",
            "--certs-dir",
            folder,
            folder / "data",
        ]
        alone = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(folder)}
        self._process = started(
            command, port, env=keys | alone | {"PATH": os.environ["PATH"]}, stdout=subprocess.DEVNULL
        )
        self._url = f"http://127.0.0.1:{port}"
        login = {"key": "citewell", "secret": "open-sesame", "client_kwargs": {"region_name": "us-east-1"}}
        self._store = fsspec.filesystem("s3", endpoint_url=self._url, use_listings_cache=False, **login)
        self._store.mkdir("bucket")

    def fields(self):
        keys = {"access_key": "citewell", "secret_key": "open-sesame", "region": "us-east-1"}
        return {"kind": "s3", "url": "s3://bucket/our docs", "endpoint_url": self._url, **keys}

    def put(self, path, text):
        self._store.pipe_file(f"bucket/our docs/{path}", text.encode())

    def move(self, old, new):
        self._store.cp_file(f"bucket/our docs/{old}", f"bucket/our docs/{new}")
        self.delete(old)

    def delete(self, path):
        self._store.rm_file(f"bucket/our docs/{path}")

    def fail(self):
        for path in self._store.find("bucket"):
            self._store.rm_file(path)
        self._store.rmdir("bucket")

    def close(self):
        self._process.kill()
        self._process.wait()


DOMAIN = "S-1-5-21-11-22-33"
SIDS = {"ana@example.com": f"{DOMAIN}-1101", "bo@example.com": f"{DOMAIN}-1102"}
READ, FULL = 0x1200A9, 0x1F01FF


class SambaSite(FolderSite):
    """It keeps Windows' access lists as they are given, whatever the file system below can say."""

    has_permissions = True
    has_links = True

    def __init__(self, folder):
        super().__init__(folder)
        self._port, self._user = free_port(), getpass.getuser()
        # A socket's path has to be short.
        self._state = tempfile.mkdtemp()
        places = ("private dir", "lock directory", "state directory", "cache directory", "pid directory", "ncalrpc dir")
        settings = "".join(f"{place} = {self._state}\n" for place in places)
        config = folder / "smb.conf"
        config.write_text(
            f"[global]\n{settings}smb ports = {self._port}\ninterfaces = 127.0.0.1\nbind interfaces only = yes\n"
            f"disable netbios = yes\nload printers = no\nnetbios name = files\nlog file = {folder}/log\n"
            f"[docs]\npath = {self.root}\nread only = no\nvfs objects = acl_xattr xattr_tdb\n"
            "acl_xattr:ignore system acls = yes\nacl_xattr:default acl style = everyone\n"
        )
        command = [program("pdbedit"), "-s", config, "-a", "-t", "-u", self._user]
        subprocess.run(command, input=b"sesame\nsesame\n", check=True, capture_output=True)
        command = [program("smbd"), "--foreground", "--no-process-group", "-s", config, "-l", folder]
        self._process = started(command, self._port)

    def fields(self):
        accounts = {sid: [f"user:{name}"] for name, sid in SIDS.items()}
        url = f"\\\\127.0.0.1:{self._port}\\docs"
        return {"kind": "smb", "url": url, "username": self._user, "password": "sesame", "accounts": accounts}

    def allow(self, path, people=(), group=()):
        self.set_acl(path, *((SIDS[name], READ) for name in (*people, *group)))

    def set_acl(self, path, *entries):
        """Each entry is a SID and its rights, which are negative if they are denied. The share's own user keeps all."""
        import smbclient
        from smbclient._io import SMBFileTransaction, SMBRawIO
        from smbprotocol import security_descriptor as sd
        from smbprotocol.open import SMB2SetInfoRequest

        acl, aces = sd.AclPacket(), []
        for name, mask in ((f"S-1-22-1-{os.getuid()}", FULL), *entries):
            ace, sid = sd.AccessAllowedAce() if mask > 0 else sd.AccessDeniedAce(), sd.SIDPacket()
            sid.from_string(name)
            ace["mask"], ace["sid"] = abs(mask), sid
            aces.append(ace)
        acl["aces"] = aces
        descriptor = sd.SMB2CreateSDBuffer()
        descriptor["control"].set_flag(sd.SDControl.SELF_RELATIVE)
        descriptor.set_dacl(acl)
        cache, unc = {}, "\\\\127.0.0.1\\docs\\" + path.replace("/", "\\")
        login = {"username": self._user, "password": "sesame", "port": self._port, "connection_cache": cache}
        raw = SMBRawIO(unc, share_access="rwd", desired_access=0x40000, **login)
        request = SMB2SetInfoRequest()
        request["info_type"], request["additional_information"] = 3, 4
        request["file_id"], request["buffer"] = raw.fd.file_id, descriptor
        with SMBFileTransaction(raw) as transaction:
            transaction += (request, raw.fd.connection.receive)
        smbclient.reset_connection_cache(connection_cache=cache)

    def close(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self._state)


class Nginx:
    def __init__(self, folder, root, rules=""):
        self.port, self._log = free_port(), folder / "access.log"
        self.url = f"http://127.0.0.1:{self.port}"
        spare = "".join(f"{name}_temp_path {folder};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ {spare} "
            f"log_format short '$status $request_uri'; access_log {self._log} short; "
            "types { text/html html; application/pdf pdf; video/mp4 mp4; text/xml xml; } default_type text/plain; "
            f"server {{ listen 127.0.0.1:{self.port}; root {root}; {rules} }} }}"
        )
        command = [program("nginx"), "-e", folder / "error.log", "-p", folder, "-c", folder / "nginx.conf"]
        self._process = started(command, self.port)

    def asked(self):
        """The status and path of each request since the last call."""
        lines = self._log.read_text().splitlines()
        self._log.write_text("")
        return [tuple(line.split(" ", 1)) for line in lines]

    def close(self):
        self._process.kill()
        self._process.wait()


class SitemapSite(FolderSite):
    has_links = True

    def __init__(self, folder, rules=""):
        super().__init__(folder)
        self.server, self._writes = Nginx(folder, self.root, rules), 0

    def fields(self):
        return {"kind": "website", "url": f"{self.server.url}/sitemap.xml"}

    def put(self, path, text):
        super().put(path, text)
        self._writes += 1
        os.utime(self.root / path, (self._writes, self._writes))
        self._map()

    def move(self, old, new):
        super().move(old, new)
        self._map()

    def _map(self):
        paths = (
            quote(each.relative_to(self.root).as_posix()) for each in self.root.rglob("*.*") if each.suffix != ".xml"
        )
        entries = "".join(f"<url><loc>{self.server.url}/{path}</loc></url>" for path in paths)
        space = "http://www.sitemaps.org/schemas/sitemap/0.9"
        (self.root / "sitemap.xml").write_text(f'<urlset xmlns="{space}">{entries}</urlset>')

    def close(self):
        self.server.close()


class GitSite(FolderSite):
    def __init__(self, folder):
        super().__init__(folder)
        program("git")
        self.git("init", "--initial-branch=main")
        self.day = "2024-01-01"

    def fields(self):
        return {"kind": "git", "url": str(self.root)}

    def git(self, *arguments, **variables):
        command = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(
            [*command, *arguments], cwd=self.root, env=os.environ | variables, check=True, capture_output=True
        )

    def commit(self, *options):
        self.git("add", "--all")
        self.git("commit", "--message=A change", *options, GIT_COMMITTER_DATE=f"{self.day}T12:00:00Z")

    def put(self, path, text):
        super().put(path, text)
        self.commit()

    def move(self, old, new):
        super().move(old, new)
        self.commit()

    def delete(self, path):
        super().delete(path)
        self.commit()
