"""Folders of files: on disk or at any fsspec URL, in an S3 bucket, or on a WebDAV server."""

import io
import json
import os
import posixpath
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import fsspec
from pydantic import Field, SecretStr, field_validator

from citewell.connectors.base import (
    Changes,
    Connector,
    ConnectorConfig,
    Item,
    ItemVersion,
    SourceContext,
    cause_of,
    chunks_of,
    reported_as_source,
)
from citewell.connectors.folders import PlannedFile, plan_folder
from citewell.connectors.network import SourceSession, WebAddress, checked
from citewell.core.documents import UploadFields
from citewell.core.errors import Forbidden, NotFound
from citewell.core.runs import Json
from citewell.ingest.formats import MANIFEST, is_litter

_SIGNS_OF_CHANGE = ("mtime", "created", "ino", "modified", "LastModified", "ETag", "etag", "CRC")
"""What file systems call them. A file that is moved into another's place keeps its time, but not all of these."""
_Entries = dict[str, Mapping[str, Any]]
F = TypeVar("F", bound=ConnectorConfig)


def address_of(url: str) -> str:
    """A folder's address in the one spelling by which a later sync knows it."""
    with reported_as_source():
        return url.rstrip("/") if "://" in url else str(fsspec.core.url_to_fs(url, skip_instance_cache=True)[1]) or "/"


def look_at(url: str) -> Changes:
    """A folder as it is now, to tell whether it has changed."""
    context = SourceContext(name="", is_trusted=True, workdir=Path(), max_bytes=0)
    with reported_as_source():
        return FolderConnector(FolderConfig.model_validate({"url": url}), context).changes(None, {})


class _FileSystemConnector(Connector[F]):
    """A file's id is its key, and the folder's manifest can give each file's key, readers and dates."""

    has_stable_ids = False
    names_readers = True

    @abstractmethod
    def file_system(self) -> tuple[Any, str]:
        """An fsspec file system, and the folder's path in it."""

    def link(self, path: str) -> str | None:
        return None

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        system, root = self.file_system()
        return system, root.rstrip("/")

    def test(self) -> None:
        system, root = self._opened
        if system.info(root or "/")["type"] != "directory":
            raise NotADirectoryError("it is not a folder")

    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        (system, root), found, unlisted = self._opened, _Entries(), dict[str, str]()
        if not self.context.name and not system.isdir(root):
            raise FileNotFoundError("there is no such folder")
        self._walk("", found, unlisted)
        manifest = b"".join(self._read(MANIFEST)) if MANIFEST in found else b""
        name = self.context.name or posixpath.basename(root) or posixpath.basename(self.config.url.rstrip("/"))
        files = plan_folder(root, name, found, manifest, UploadFields(), io.BytesIO)  # type: ignore[arg-type]
        files.sort(key=_place)
        items = [self._item(place, list(versions), found) for place, versions in groupby(files, _place)]
        return Changes(items=items, unlisted=unlisted)

    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        return self._read(unquote(version.ref, errors="surrogateescape"))

    def _read(self, path: str) -> Iterator[bytes]:
        system, root = self._opened
        return chunks_of(system.open(f"{root}/{path}", "rb"))

    def _item(self, place: tuple[str, str], files: list[PlannedFile], found: _Entries) -> Item:
        paths = [file.path.removeprefix(f"{self._opened[1]}/") for file in files]
        versions = [
            ItemVersion(
                stamp=_stamp(found[path], file.fields),
                ref=quote(path, errors="surrogateescape"),
                filename=_valid(file.filename),
                size=found[path].get("size"),
                effective_from=file.fields.effective_from,
                effective_to=file.fields.effective_to,
            )
            for file, path in zip(files, paths, strict=True)
        ]
        # Of the files that are versions of one document, the last to state a field decides it.
        fields = [file.fields for file in reversed(files)]
        return Item(
            id=_valid("\n".join(place)),
            path=_valid(paths[-1] if self.context.name else files[-1].path),
            versions=versions,
            url=self.link(versions[-1].ref),
            key=_valid(place[1]),
            collection=place[0] or None,
            readers=next((each.readers for each in fields if each.readers is not None), None),
            authority=next((each.authority for each in fields if each.authority is not None), None),
        )

    def _walk(self, folder: str, found: _Entries, unlisted: dict[str, str]) -> None:
        self.context.check()
        system, root = self._opened
        here = posixpath.join(root, folder).rstrip("/")
        try:
            entries = system.ls(here or "/", detail=True)
        except (OSError, Forbidden, NotFound) as error:
            if not folder:
                raise
            unlisted[_valid(folder)] = cause_of(error)
            return
        for entry in entries:
            path = posixpath.join(folder, posixpath.basename(entry["name"].rstrip("/")))
            if entry["name"].strip("/") == here.strip("/") or (is_litter(path) and path != MANIFEST):
                continue
            if entry.get("islink"):
                entry = self._linked(entry["name"])
            if entry["type"] == "file":
                found[path] = entry
            elif entry["type"] == "directory" and not entry.get("islink"):
                self._walk(path, found, unlisted)

    def _linked(self, path: str) -> Mapping[str, Any]:
        system, root = self._opened
        # Nobody watches a scheduled sync, so whoever can write to its folder must not publish the server's other files.
        if self.context.name and not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
            return {"type": "link"}
        # A broken link is kept as a file, so that opening it reports the cause and its document stays.
        return dict(system.info(path)) if system.exists(path) else {"type": "file"}


def _place(file: PlannedFile) -> tuple[str, str]:
    return (file.fields.collection or "").lower(), file.fields.key or ""


def _stamp(entry: Mapping[str, Any], fields: UploadFields) -> str | None:
    signs = [entry[name] for name in _SIGNS_OF_CHANGE if entry.get(name)]
    return (
        " ".join(map(str, (entry.get("size"), *signs, fields.effective_from, fields.effective_to))) if signs else None
    )


def _valid(name: str) -> str:
    """Names on disk need not be valid Unicode."""
    return name.encode(errors="replace").decode()


class FolderConfig(ConnectorConfig):
    url: str = Field(
        min_length=1, max_length=2_000, title="Folder", description="A path on the server, or an fsspec URL."
    )
    link_url: WebAddress | None = Field(
        None, title="Web address of the folder", description="If a web server shows it, citations link there."
    )
    storage_options: SecretStr | None = Field(
        None, title="Options of the file system", description="As JSON, for an fsspec URL that needs credentials."
    )


class FolderConnector(_FileSystemConnector[FolderConfig]):
    title = "Folder"
    Config = FolderConfig

    def file_system(self) -> tuple[Any, str]:
        options = json.loads(self.config.storage_options.get_secret_value()) if self.config.storage_options else {}
        system, root = fsspec.core.url_to_fs(self.config.url, skip_instance_cache=True, **options)
        return system, root

    def link(self, path: str) -> str | None:
        return f"{self.config.link_url.rstrip('/')}/{path}" if self.config.link_url else None


class S3Config(ConnectorConfig):
    url: str = Field(
        pattern=r"^s3://[\w.-]+(/.*)?$", max_length=2_000, title="Address", description="s3://bucket/prefix"
    )
    access_key: str | None = Field(
        None, title="Access key", description="By default, the server's own AWS credentials."
    )
    secret_key: SecretStr | None = Field(None, title="Secret key")
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$", title="Region")
    endpoint_url: WebAddress | None = Field(None, title="Endpoint", description="For a store other than Amazon's.")


class S3Connector(_FileSystemConnector[S3Config]):
    title = "S3"
    Config = S3Config
    client = ("s3fs", 'pip install ".[s3]"')

    @classmethod
    def needs_trust(cls, config: S3Config) -> bool:
        """Without keys it would use the server's own credentials."""
        return bool(config.endpoint_url or not (config.access_key and config.secret_key))

    def file_system(self) -> tuple[Any, str]:
        config = self.config
        system = fsspec.filesystem(
            "s3",
            key=config.access_key,
            secret=config.secret_key.get_secret_value() if config.secret_key else None,
            endpoint_url=config.endpoint_url,
            client_kwargs={"region_name": config.region} if config.region else {},
            # The server's environment may name an internal store of its own.
            config_kwargs={"ignore_configured_endpoint_urls": not self.context.is_trusted},
            skip_instance_cache=True,
        )
        return system, config.url.removeprefix("s3://")

    def link(self, path: str) -> str:
        bucket, _, key = f"{quote(self._opened[1])}/{path}".partition("/")
        endpoint = self.config.endpoint_url
        return f"{endpoint.rstrip('/')}/{bucket}/{key}" if endpoint else f"https://{bucket}.s3.amazonaws.com/{key}"


class WebDavConfig(ConnectorConfig):
    url: WebAddress = Field(max_length=2_000, title="Address", description="The folder's WebDAV address.")
    username: str = Field("", title="User name")
    password: SecretStr | None = Field(None, title="Password")

    @field_validator("url")
    @classmethod
    def _as_folder(cls, url: str) -> str:
        return url.rstrip("/") + "/"


class WebDavConnector(_FileSystemConnector[WebDavConfig]):
    title = "WebDAV"
    Config = WebDavConfig
    client = ("webdav4", 'pip install ".[webdav]"')

    @classmethod
    def needs_trust(cls, config: WebDavConfig) -> bool:
        return False

    @cached_property
    def _session(self) -> SourceSession:
        session = SourceSession(self.context)
        if self.config.password:
            session.auth = (self.config.username.encode(), self.config.password.get_secret_value().encode())  # type: ignore[assignment]
        return session

    def file_system(self) -> tuple[Any, str]:
        import httpx
        from webdav4.client import Client
        from webdav4.fsspec import WebdavFileSystem

        def send(request: httpx.Request) -> httpx.Response:
            """The client speaks httpx, but has to go through the session. It lists only folders, hence the slash."""
            url, headers = f"{str(request.url).rstrip('/')}/", {"Depth": request.headers.get("Depth", "1")}
            reply = checked(self._session.request(request.method, url, headers=headers, allow_redirects=False))
            return httpx.Response(reply.status_code, content=reply.content)

        client = Client(self.config.url, retry=False, transport=httpx.MockTransport(send), trust_env=False)
        return WebdavFileSystem(self.config.url, client=client, skip_instance_cache=True), ""

    def _read(self, path: str) -> Iterator[bytes]:
        return self._session.download(self.link(quote(path)))

    def link(self, path: str) -> str:
        return self.config.url + path

    def close(self) -> None:
        self._session.close()
