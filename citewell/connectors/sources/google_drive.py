"""A folder or a shared drive in Google Drive. Docs, Sheets and Slides are exported as Office files."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

import requests
from pydantic import Field, SecretStr, field_validator

from citewell.connectors.base import (
    CHUNK_BYTES,
    Acl,
    AclEntry,
    Changes,
    CursorExpired,
    Item,
    ItemVersion,
    Member,
    PermissionsConfig,
    SourceDown,
    cause_of,
)
from citewell.connectors.network import HttpConnector, SourceSession, WebAddress, checked, refused_credentials
from citewell.connectors.tree import FolderNode, FolderTree
from citewell.core.errors import NotFound, TooLarge
from citewell.core.principal import EVERYONE
from citewell.core.runs import Json
from citewell.store.queries.base import now

_FILES_SCOPE = "https://www.googleapis.com/auth/drive.readonly"
_GROUPS_SCOPE = "https://www.googleapis.com/auth/admin.directory.group.member.readonly"
_OWN_FORMAT, _OFFICE = "application/vnd.google-apps.", "application/vnd.openxmlformats-officedocument."
_FOLDER = f"{_OWN_FORMAT}folder"
_EXPORTS = {
    f"{_OWN_FORMAT}document": (".docx", f"{_OFFICE}wordprocessingml.document"),
    f"{_OWN_FORMAT}spreadsheet": (".xlsx", f"{_OFFICE}spreadsheetml.sheet"),
    f"{_OWN_FORMAT}presentation": (".pptx", f"{_OFFICE}presentationml.presentation"),
}
_PERMISSION = "type,emailAddress,domain,allowFileDiscovery,deleted,expirationTime,view"
_FILE = "id,name,mimeType,parents,trashed,size,md5Checksum,modifiedTime,webViewLink"
_SHARING = f"driveId,hasAugmentedPermissions,inheritedPermissionsDisabled,permissions({_PERMISSION})"
_FOLDER_ID = re.compile(r"(?:https://drive\.google\.com/.*?(?:/folders/|[?&]id=))?([\w-]+)(?:[/?&#].*)?", re.ASCII)
_FOLDERS_A_QUERY = 20


class GoogleDriveConfig(PermissionsConfig):
    url: str = Field(max_length=2_000, title="Address", description="https://drive.google.com/drive/folders/…")
    service_account: SecretStr = Field(title="Service account key", description="The content of its JSON file.")
    user: str | None = Field(
        None,
        title="User to act as",
        description="With domain-wide delegation. Otherwise, share the folder with the account.",
    )
    admin: str | None = Field(None, title="Admin to read groups as", description="Without one, groups grant nothing.")
    api_url: WebAddress | None = Field(None, title="Address of Google's APIs", description="For a private endpoint.")

    @field_validator("url")
    @classmethod
    def _names_a_folder(cls, url: str) -> str:
        if not _FOLDER_ID.fullmatch(url):
            raise ValueError("give the address of a folder or a shared drive, as the browser shows it")
        return url


class _DriveSession(SourceSession):
    def is_rate_limit(self, response: requests.Response) -> bool:
        """Drive sends most of its limits as 403, like a refusal."""
        limits = {"userRateLimitExceeded", "rateLimitExceeded", "dailyLimitExceeded", "quotaExceeded"}
        return super().is_rate_limit(response) or _reason(response) in limits


class GoogleDriveConnector(HttpConnector[GoogleDriveConfig]):
    """Google's client builds each request. The session sends it, since the client can neither stream nor be guarded."""

    title = "Google Drive"
    Config = GoogleDriveConfig
    Session = _DriveSession
    client = ("googleapiclient", 'pip install ".[google-drive]"')

    @cached_property
    def _drive(self) -> Any:
        return self._api("drive", "v3", "drive/v3/")

    @cached_property
    def _files(self) -> Any:
        return self._drive.files()

    @cached_property
    def _permissions(self) -> Any:
        return self._drive.permissions()

    @cached_property
    def _group_members(self) -> Any:
        return self._api("admin", "directory_v1", "").members()

    def _api(self, name: str, version: str, path: str) -> Any:
        from googleapiclient.discovery import build
        from googleapiclient.http import build_http

        options = {"api_endpoint": f"{self.config.api_url.rstrip('/')}/{path}"} if self.config.api_url else None
        return build(name, version, http=build_http(), static_discovery=True, client_options=options)

    @cached_property
    def _credentials(self) -> dict[str, Any]:
        """By scope."""
        from google.oauth2.service_account import Credentials

        try:
            key = json.loads(self.config.service_account.get_secret_value())
            subjects = {_FILES_SCOPE: self.config.user, _GROUPS_SCOPE: self.config.admin}
            make: Any = Credentials.from_service_account_info
            return {scope: make(key, scopes=[scope], subject=subject) for scope, subject in subjects.items()}
        except (ValueError, AttributeError):
            raise refused_credentials("`service_account` is not a service account's JSON key") from None

    def _send(self, request: Any, scope: str = _FILES_SCOPE, *, stream: bool = False) -> requests.Response:
        from google.auth.exceptions import GoogleAuthError

        credentials = self._credentials[scope]
        try:
            if not credentials.valid:
                credentials.refresh(self._token_transport)
        except GoogleAuthError as error:
            raise refused_credentials(cause_of(Exception(error.args[0]))) from None
        return self.session.get(request.uri, headers={"Authorization": f"Bearer {credentials.token}"}, stream=stream)

    @cached_property
    def _token_transport(self) -> Any:
        from google.auth.transport.requests import Request

        return Request(self.session)

    def _pages(self, method: Callable[..., Any], scope: str = _FILES_SCOPE, **query: Any) -> Iterator[Json]:
        """A page may be short, or empty, and still not be the last."""
        while True:
            yield (page := checked(self._send(method(**query), scope)).json())
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    @cached_property
    def _root(self) -> Json:
        named = _FOLDER_ID.fullmatch(self.config.url)
        request = self._files.get(fileId=named and named[1], fields=f"{_FILE},{_SHARING}", supportsAllDrives=True)
        response = self._send(request)
        if (
            response.status_code == 404
            or checked(response).json()["mimeType"] != _FOLDER
            or response.json().get("trashed")
        ):
            hint = "Check the address, and share the folder with the service account or the user."
            raise NotFound("There is no such folder in Google Drive.", hint, "source_404")
        return dict(response.json())

    @cached_property
    def _in_drive(self) -> Json:
        return {"supportsAllDrives": True} | ({"driveId": self._root["driveId"]} if "driveId" in self._root else {})

    def test(self) -> None:
        next(self._below([self._root["id"]], "id,mimeType"), None)

    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        tree, root = FolderTree(cursor, known), self._root["id"]
        if cursor is None:
            # Taken first, so that what changes during the listing comes up next time.
            token = checked(self._send(self._drive.changes().getStartPageToken(**self._in_drive))).json()[
                "startPageToken"
            ]
            found: Iterable[Json] = self._everything.values()
        else:
            before = set(tree.folders)
            token = self._follow(tree, cursor["token"])
            # A folder that is moved in brings files that have not changed.
            found = self._below([at for at in tree.folders.keys() - before if tree.path(at) is not None], _FILE)
        for file in found:
            _apply(tree, file)
        tree.folders[root] = FolderNode("", None)
        return tree.changes({"token": token})

    def _follow(self, tree: FolderTree, token: str) -> str:
        fields = f"nextPageToken,newStartPageToken,changes(fileId,removed,file({_FILE}))"
        query = {"fields": fields, "pageSize": 1_000, "includeItemsFromAllDrives": True, **self._in_drive}
        while True:
            response = self._send(self._drive.changes().list(pageToken=token, includeCorpusRemovals=True, **query))
            if response.status_code in (400, 404, 410):
                raise CursorExpired
            page = checked(response).json()
            for change in (each for each in page["changes"] if each.get("fileId") not in (None, self._root["id"])):
                tree.remove(change["fileId"])
                if not change.get("removed"):
                    _apply(tree, change["file"])
            if "newStartPageToken" in page:
                return str(page["newStartPageToken"])
            token = page["nextPageToken"]

    def _below(self, folders: Iterable[str], fields: str) -> Iterator[Json]:
        waiting = list(folders)
        seen = set(waiting)
        query: Json = {"corpora": "drive" if "driveId" in self._root else "user", "includeItemsFromAllDrives": True}
        query |= {"fields": f"nextPageToken,incompleteSearch,files({fields})", "pageSize": 1_000, **self._in_drive}
        while waiting:
            parents = " or ".join(f"'{at}' in parents" for at in waiting[:_FOLDERS_A_QUERY])
            del waiting[:_FOLDERS_A_QUERY]
            for page in self._pages(self._files.list, q=f"({parents}) and trashed = false", **query):
                if page.get("incompleteSearch"):
                    raise SourceDown("Google Drive gave only a part of the files.", "The next sync tries again.")
                yield from page["files"]
                new = {file["id"] for file in page["files"] if file["mimeType"] == _FOLDER} - seen
                seen |= new
                waiting += new

    @cached_property
    def _everything(self) -> dict[str, Json]:
        """Permissions come from this too, since a change of a folder's is not reported for the files below it."""
        fields = f"{_FILE},{_SHARING}" if self.config.own_permissions else _FILE
        return {file["id"]: file for file in self._below([self._root["id"]], fields)}

    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        if version.ref:
            request = self._files.export_media(fileId=item.id, mimeType=version.ref)
        else:
            request = self._files.get_media(fileId=item.id, supportsAllDrives=True)
        with self._send(request, stream=True) as response:
            if _reason(response) == "exportSizeLimitExceeded":
                raise TooLarge(f"{item.path} is past the 10 MB that Google exports.", "Split it.", "file_too_large")
            yield from checked(response).iter_content(CHUNK_BYTES)

    def access(self, item: Item) -> Sequence[Acl]:
        if (file := self._everything.get(item.id)) is None:
            return []
        # A shared drive lists no permissions with its files, but says which have any of their own.
        while "driveId" in file and file is not self._root and file.get("hasAugmentedPermissions") is False:
            if file.get("inheritedPermissionsDisabled"):
                break
            file = self._root if file["parents"][0] == self._root["id"] else self._everything[file["parents"][0]]
        if "permissions" not in file:
            fields = f"nextPageToken,permissions({_PERMISSION})"
            pages = self._pages(
                self._permissions.list, fileId=file["id"], fields=fields, pageSize=100, supportsAllDrives=True
            )
            file["permissions"] = [each for page in pages for each in page["permissions"]]
        return [[AclEntry(account) for account in sorted(set(filter(None, map(_account, file["permissions"]))))]]

    def members(self, account: str) -> Iterator[Member]:
        kind, _, name = account.partition(":")
        if kind != "group":
            yield {"user": Member("address", name), "domain": Member("domain", name)}.get(
                kind, Member("reader", EVERYONE)
            )
            return
        if not self.config.admin:
            raise LookupError("give `admin`, as whom groups are read, or name its readers in `accounts`")
        for page in self._pages(self._group_members.list, _GROUPS_SCOPE, groupKey=name, maxResults=200):
            for member in page.get("members", ()):
                if member["type"] == "CUSTOMER":
                    yield Member("domain", name.rpartition("@")[2])
                elif member.get("status") != "SUSPENDED":
                    yield Member("account", f"{member['type'].lower()}:{member['email'].lower()}")


def _apply(tree: FolderTree, file: Json) -> None:
    kind, parent = file["mimeType"], (file.get("parents") or [""])[0]
    if file.get("trashed"):
        return
    if kind == _FOLDER:
        tree.folders[file["id"]] = FolderNode(file["name"], parent)
    elif kind in _EXPORTS or not kind.startswith(_OWN_FORMAT):
        suffix, export = _EXPORTS.get(kind, ("", ""))
        size = int(file["size"]) if "size" in file and not export else None
        stamp = file.get("md5Checksum") or file["modifiedTime"]
        version = ItemVersion(stamp=stamp, ref=export, filename=file["name"] + suffix, size=size)
        tree.put_file(Item(id=file["id"], path=file["name"], versions=[version], url=file.get("webViewLink")), parent)


def _account(permission: Json) -> str | None:
    """None for a permission that does not let anyone find and open the file."""
    kind, ends = permission["type"], permission.get("expirationTime")
    if permission.get("deleted") or permission.get("view") or (ends and datetime.fromisoformat(ends) <= now()):
        return None
    if kind in ("user", "group"):
        return f"{kind}:{permission['emailAddress'].lower()}" if permission.get("emailAddress") else None
    if not permission.get("allowFileDiscovery"):
        return None
    return f"domain:{permission['domain'].lower()}" if kind == "domain" else "anyone" if kind == "anyone" else None


def _reason(response: requests.Response) -> str | None:
    try:
        return str(response.json()["error"]["errors"][0]["reason"]) if response.status_code == 403 else None
    except (ValueError, LookupError, TypeError):
        return None
