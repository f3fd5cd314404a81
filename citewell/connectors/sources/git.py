"""A Git repository. Each commit to a file becomes a version that is in force from the commit's day."""

import base64
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil
from pydantic import Field, SecretStr, field_validator

from citewell.connectors.base import (
    Changes,
    Connector,
    ConnectorConfig,
    Item,
    ItemVersion,
    SourceDown,
    chunks_of,
)
from citewell.connectors.network import public_addresses, refused_credentials
from citewell.core.errors import InvalidInput
from citewell.core.runs import Json
from citewell.ingest.formats import is_litter

_LONGEST_SECONDS = 3_600
_MOST_MEGABYTES = 2_000
_FILE_MODES = ("100644", "100755")
_SSH_ADDRESS = re.compile(r"(?:ssh://)?[\w.-]+@([\w.-]+)(?::\d+/|[:/])(.+)")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class GitConfig(ConnectorConfig):
    url: str = Field(max_length=2_000, title="Address", description="An https or ssh address, or a path.")
    branch: str = Field(
        "", pattern=r"^([^\s*?\[-][^\s*?\[]*)?$", title="Branch", description="By default, the repository's own."
    )
    folder: str = Field("", title="Folder", description="To sync only a part of the repository.")
    username: str = Field("git", title="User name")
    token: SecretStr | None = Field(None, title="Access token")
    history: int = Field(10, ge=1, le=1_000, title="Past commits to keep of each file")
    max_mb: int = Field(_MOST_MEGABYTES, ge=1, title="Most megabytes to clone")

    @field_validator("url")
    @classmethod
    def _plain(cls, url: str) -> str:
        parts = urlsplit(url)
        if not url or url.startswith("-") or parts.password or (parts.scheme.startswith("http") and parts.username):
            raise ValueError("give the address alone, and the token in its own field, where it is kept secret")
        return url


@dataclass
class _File:
    id: str
    """The commit that added it, and its path then. So the id follows it through renames."""
    versions: list[ItemVersion] = field(default_factory=list)


class GitConnector(Connector[GitConfig]):
    title = "Git repository"
    Config = GitConfig
    # A rewritten history changes every id.
    has_stable_ids = False

    @classmethod
    def needs_trust(cls, config: GitConfig) -> bool:
        """An address other than https opens a path, or uses the server's own SSH keys. The disk is shared too."""
        return not (config.url.startswith("https://") and config.url.isascii() and config.max_mb <= _MOST_MEGABYTES)

    def test(self) -> None:
        self._head()

    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        if cursor and cursor["head"] == self._head():
            return Changes(items=[], is_full=False, cursor=cursor)
        head = self._output("rev-parse", "HEAD", clone=self._clone()).strip()
        files, folder = self._files(), f"{self.config.folder.strip('/')}/".lstrip("/")
        items = [
            Item(
                id=file.id,
                path=path.removeprefix(folder),
                versions=file.versions[-self.config.history :],
                is_history=True,
                url=self._link(path),
            )
            for path, file in files.items()
            if path.startswith(folder) and not is_litter(path.removeprefix(folder))
        ]
        return Changes(items=items, cursor={"head": head})

    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        clone = self._clone()
        blob = clone.with_name("blob")
        self._run(["cat-file", "blob", version.ref], blob, clone)
        for piece in chunks_of(blob.open("rb")):
            if piece.startswith(_LFS_POINTER):
                raise InvalidInput(f"{item.path} is kept in Git LFS.", "Add it in another way.", "unsupported_file")
            yield piece

    def _head(self) -> str:
        ref = f"refs/heads/{self.config.branch}" if self.config.branch else "HEAD"
        lines = (line.split("\t") for line in self._output("ls-remote", "--", self.config.url, ref).splitlines())
        if head := next((commit for commit, name in lines if name == ref), None):
            return head
        raise SourceDown(f"The repository has no branch {self.config.branch or 'with commits'}.", "Check `branch`.")

    def _clone(self) -> Path:
        """It lasts only for one sync, so that no deleted document stays behind in it."""
        clone, draft = self.context.workdir / "clone", self.context.workdir / "draft"
        if not clone.exists():
            shutil.rmtree(draft, ignore_errors=True)
            branch = ["--branch", self.config.branch] if self.config.branch else []
            self._output(
                "clone", "--quiet", "--bare", "--single-branch", "--no-tags", *branch, "--", self.config.url, str(draft)
            )
            self._require_room()
            draft.rename(clone)
        return clone

    def _files(self) -> dict[str, _File]:
        """By present path. It replays the branch's own line of commits, in which a merge is one change."""
        options = ("--first-parent", "--reverse", "--root", "--raw", "--no-abbrev", "--find-renames", "-z")
        words = iter(self._output("log", *options, "--format=%H %cs", "HEAD", clone=self._clone()).split("\0"))
        files, commit, day = dict[str, _File](), "", date.min
        for word in filter(None, map(str.strip, words)):
            if not word.startswith(":"):
                commit, stated = word.split()
                # A wrong clock must neither put a newer commit out of force, nor hold one back.
                day = min(max(day, date.fromisoformat(stated)), date.today())
                continue
            _, mode, _, blob, status = word.split()
            path = next(words)
            file = files.pop(path, None) or _File(f"{commit} {path}")
            path = next(words) if status.startswith("R") else path
            if mode in _FILE_MODES:
                files[path] = file
                if not file.versions or file.versions[-1].ref != blob:
                    file.versions.append(ItemVersion(stamp=f"{commit} {blob}", ref=blob, effective_from=day))
                file.versions[-1] = replace(file.versions[-1], filename=path.rpartition("/")[2])
        return files

    def _link(self, path: str) -> str | None:
        """GitHub, GitLab and Gitea all show a file at this address."""
        base = self.config.url.rstrip("/").removesuffix(".git")
        if over_ssh := _SSH_ADDRESS.fullmatch(base):
            base = f"https://{over_ssh[1]}/{over_ssh[2].lstrip('/')}"
        return f"{base}/blob/{quote(self.config.branch or 'HEAD')}/{quote(path)}" if base.startswith("http") else None

    def _output(self, *arguments: str, clone: Path | None = None) -> str:
        output = self.context.workdir / "output"
        self._run(list(arguments), output, clone)
        return output.read_bytes().decode(errors="replace")

    def _run(self, arguments: list[str], output: Path, clone: Path | None) -> None:
        if not shutil.which("git"):
            raise InvalidInput("Git is not installed.", "Run `apt-get install git`, or the like.", "missing_client")
        output.parent.mkdir(parents=True, exist_ok=True)
        command = ["git", *([f"--git-dir={clone}"] if clone else []), *arguments]
        with output.open("wb") as out, tempfile.TemporaryFile() as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": errors}
            process = subprocess.Popen(command, env=self._environment(is_remote=not clone), **streams)  # type: ignore[call-overload]
            try:
                for _ in range(_LONGEST_SECONDS):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(1)
                        break
                    self.context.check()
                    self._require_room()
            finally:
                _stop(process)
            if process.wait():
                errors.seek(0)
                lines = errors.read(4_000).decode(errors="replace").strip().splitlines() or ["it took too long"]
                if any("could not read Username" in line or "Authentication failed" in line for line in lines):
                    raise refused_credentials("the repository wants a `token` that may read it")
                raise OSError(
                    next((line for line in lines if line.startswith("fatal: ")), lines[-1]).removeprefix("fatal: ")
                )

    def _require_room(self) -> None:
        size = 0
        for path in self.context.workdir.rglob("*"):
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        if size > self.config.max_mb * 1_000_000:
            hint = "An admin of the installation can raise `max_mb`."
            raise SourceDown(f"The repository takes more than {self.config.max_mb:,} MB.", hint, "source_too_large")

    def _environment(self, *, is_remote: bool) -> dict[str, str]:
        """Settings go by the environment, since every user of the machine can read a command's arguments."""
        settings = list(self._remote_settings()) if is_remote else []
        environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "LC_ALL": "C"}
        environment.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes")
        if authority := os.environ.get("SSL_CERT_FILE"):
            environment.setdefault("GIT_SSL_CAINFO", authority)
        if not (self.context.is_trusted and is_remote):
            # The server's own credentials are not for a tenant's repository, and its settings could change the output.
            environment |= {
                "HOME": str(self.context.workdir),
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_ASKPASS": "",
            }
        for at, (name, value) in enumerate(settings):
            environment |= {f"GIT_CONFIG_KEY_{at}": name, f"GIT_CONFIG_VALUE_{at}": value}
        return environment | {"GIT_CONFIG_COUNT": str(len(settings))}

    def _remote_settings(self) -> Iterator[tuple[str, str]]:
        yield from (("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "120"))
        if self.config.token:
            login = f"{self.config.username}:{self.config.token.get_secret_value()}"
            yield "http.extraHeader", f"Authorization: Basic {base64.b64encode(login.encode()).decode()}"
        if self.config.token or not self.context.is_trusted:
            yield "http.followRedirects", "false"
        if not self.context.is_trusted:
            parts = urlsplit(self.config.url)
            addresses = (f"[{each}]" if ":" in each else each for each in public_addresses(parts.hostname or ""))
            # Git then connects to the very addresses that were checked.
            yield "http.curloptResolve", f"{parts.hostname}:{parts.port or 443}:{','.join(addresses)}"


def _stop(git: subprocess.Popen[bytes]) -> None:
    """Its helpers do the downloading, and would outlive it."""
    if git.poll() is None:
        helpers = psutil.Process(git.pid).children(recursive=True)
        git.kill()
        git.wait()
        for helper in helpers:
            with suppress(psutil.NoSuchProcess):
                helper.kill()
