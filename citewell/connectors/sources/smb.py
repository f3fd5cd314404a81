"""Windows shares, with their NTFS access lists. Active Directory says who the accounts in those lists are."""

import os
import ssl
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from uuid import UUID

from pydantic import Field, SecretStr, field_validator

from citewell.connectors.base import (
    Acl,
    AclEntry,
    Changes,
    Connector,
    Item,
    ItemVersion,
    Member,
    PermissionsConfig,
    SourceDown,
    cause_of,
    chunks_of,
)
from citewell.connectors.network import refused_credentials
from citewell.core.errors import unopened
from citewell.core.runs import Json
from citewell.ingest.formats import by_name, is_litter

_READ_DATA, _TRAVERSE = 0x1 | 0x80000000 | 0x10000000, 0x20 | 0x20000000 | 0x10000000
"""Each right, with the generic rights that include it."""
_ALLOW, _DENY, _CONDITIONAL_DENY = 0, 1, 10
_INHERIT_ONLY, _DACL_PRESENT = 0x08, 0x04
_HIDDEN_OR_SYSTEM, _DIRECTORY, _REPARSE_POINT = 0x06, 0x10, 0x400
_IN_FLIGHT, _REPLY_HEAD_BYTES = 16, 8
_EVERYONE = "S-1-1-0"
_EVERY_USER = (_EVERYONE, "S-1-5-2", "S-1-5-11", "S-1-5-32-545")
"""Everyone, Network, Authenticated Users, and a server's Users, which by default holds the domain's."""
_NOBODY = ("S-1-3-0", "S-1-3-1", "S-1-5-7", "S-1-5-18", "S-1-5-19", "S-1-5-20")
"""Creator Owner, Creator Group, Anonymous and the system's own accounts."""
_ENABLED_USERS = "(objectCategory=person)(objectClass=user)(!(userAccountControl:1.2.840.113556.1.4.803:=2))"


class SmbConfig(PermissionsConfig):
    url: str = Field(max_length=2_000, title="Address", description=r"\\server\share\folder")
    username: str = Field(min_length=1, title="User name", description=r"DOMAIN\name")
    password: SecretStr = Field(title="Password")
    ldap_url: str | None = Field(
        None, pattern=r"^ldaps?://[^/@]+/?$", title="Domain controller", description="ldaps://dc.example.com"
    )
    ldap_username: str | None = Field(
        None, title="User name at the domain controller", description="By default, the share's."
    )
    ldap_password: SecretStr | None = Field(None, title="Password at the domain controller")
    check_folders: bool = Field(True, title="A reader must also be allowed through every folder above a file")
    share_accounts: list[str] = Field(
        [], title="SIDs that the share admits", description="Only if the share's own permissions leave someone out."
    )

    @field_validator("url")
    @classmethod
    def _as_url(cls, given: str) -> str:
        is_url = given.lower().startswith("smb://")
        parts = urlsplit(given if is_url else "smb://" + quote(given.replace("\\", "/").strip("/"), safe="/:$"))
        if not (parts.hostname and parts.path.strip("/")) or "@" in parts.netloc or parts.port == 0:
            raise ValueError(r"write it as \\server\share or smb://server/share, without a user name")
        return parts.geturl().rstrip("/")


class SmbConnector(Connector[SmbConfig]):
    title = "Windows share"
    Config = SmbConfig
    client = ("smbclient", 'pip install ".[smb]"')
    # Office saves a document as a new file, which then takes the old one's name.
    has_stable_ids = False

    @cached_property
    def _login(self) -> dict[str, Any]:
        import smbclient
        from smbprotocol.exceptions import LogonFailure

        parts, password = urlsplit(self.config.url), self.config.password.get_secret_value()
        # With a cache of its own, no other connector's session is ever used for this one.
        login = {"username": self.config.username, "password": password, "port": parts.port or 445}
        login |= {"connection_cache": self._connections, "connection_timeout": 20}
        try:
            smbclient.register_session(parts.hostname, **login)
        except LogonFailure:
            raise refused_credentials("the user name or password is wrong") from None
        except Exception as error:
            raise SourceDown(f"{parts.hostname} cannot be reached: {cause_of(error)}.", "Check its address.") from None
        return login

    @cached_property
    def _connections(self) -> dict[str, Any]:
        return {}

    @cached_property
    def _root(self) -> list[str]:
        """The server, the share, and the folders down to the one that is synced."""
        parts = urlsplit(self.config.url)
        return [parts.hostname or "", *unquote(parts.path).strip("/").split("/")]

    def _unc(self, path: str) -> str:
        return _unc([*self._root, *filter(None, path.split("/"))])

    def test(self) -> None:
        self._entries("")
        if self.config.ldap_url:
            self._directory.search("(objectClass=domain)")

    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        items, ids = dict[str, Item](), {sign: item.id for item in known.values() for sign in _signs(item)}
        unlisted, waiting = dict[str, str](), [""]
        while waiting:
            self.context.check()
            try:
                entries = self._entries(folder := waiting.pop())
            except OSError as error:
                if not folder:
                    raise
                unlisted[folder], entries = cause_of(error), []
            for entry in entries:
                path = f"{folder}/{entry.file_name}".lstrip("/")
                if is_litter(entry.file_name) or entry.file_attributes & _HIDDEN_OR_SYSTEM == _HIDDEN_OR_SYSTEM:
                    continue
                if not entry.file_attributes & _DIRECTORY:
                    item = self._item(path, entry)
                    earlier = (ids[sign] for sign in _signs(item) if sign in ids)
                    own = next(at for at in (*earlier, item.id, path) if at not in items)
                    items[own] = replace(item, id=own)
                elif not entry.file_attributes & _REPARSE_POINT:
                    waiting.append(path)
        for folder, _, name in (item.path.rpartition("/") for item in items.values() if by_name(item.path)):
            self._unasked.setdefault(folder, []).append(name)
        return Changes(items=list(items.values()), unlisted=unlisted)

    def _entries(self, folder: str) -> list[Any]:
        import smbclient

        return sorted((each.smb_info for each in smbclient.scandir(self._unc(folder), **self._login)), key=_name)

    def _item(self, path: str, entry: Any) -> Item:
        data = {"number": entry.file_id, "created": entry.creation_time.isoformat()}
        stamp = f"{entry.file_id} {entry.end_of_file} {entry.last_write_time.isoformat()}"
        return Item(
            id=f"{entry.file_id} {data['created']} {path}",
            path=path,
            versions=[ItemVersion(stamp=stamp, size=entry.end_of_file)],
            url=f"{self.config.url}/{quote(path)}",
            data=data,
        )

    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        import smbclient
        from smbprotocol.exceptions import SMBOSError

        try:
            # Sharing everything lets it read a file that someone has open, and never locks anyone out.
            return chunks_of(smbclient.open_file(self._unc(item.path), "rb", share_access="rwd", **self._login))
        except SMBOSError as error:
            raise unopened(item.path, error) from None

    def access(self, item: Item) -> Sequence[Acl]:
        parts = [*self._root, *item.path.split("/")]
        if names := self._unasked.pop(parent := item.path.rpartition("/")[0], None):
            self._files.update(self._file_acls(parent, iter(names)))
        acls = [self._files.get(item.path) or allowed(self._descriptor(_unc(parts), is_folder=False), _READ_DATA)]
        for depth in range(2, len(parts)) if self.config.check_folders else ():
            if (folder := _unc(parts[:depth])) not in self._folders:
                self._folders[folder] = allowed(self._descriptor(folder, is_folder=True), _TRAVERSE)
            acls.append(self._folders[folder])
        return acls + ([list(map(AclEntry, self.config.share_accounts))] if self.config.share_accounts else [])

    @cached_property
    def _unasked(self) -> dict[str, list[str]]:
        """By folder, the listed files whose access lists have not been asked for."""
        return {}

    @cached_property
    def _files(self) -> dict[str, Acl]:
        return {}

    def _file_acls(self, folder: str, names: Iterator[str]) -> Iterator[tuple[str, Acl]]:
        """Asks for several at a time. Any that fails is left to `_descriptor`, which also follows DFS links."""
        from smbclient._pool import get_smb_tree

        (tree, in_share), acl_of = get_smb_tree(self._unc(folder), **self._login), cache(allowed)
        connection, ids = tree.session.connection, (tree.session.session_id, tree.tree_connect_id)
        # Each file takes three of the requests that the server lets a client have open.
        while batch := list(islice(names, min(_IN_FLIGHT, _credits(connection) // 3))):
            self.context.check()
            paths = (f"{in_share}\\{name}".lstrip("\\") for name in batch)
            sent = [connection.send_compound(_requests(tree, path), *ids, related=True) for path in paths]
            for name, requests in zip(batch, sent, strict=True):
                if (reply := [_reply(connection, each) for each in requests][1]) is not None:
                    yield f"{folder}/{name}".lstrip("/"), acl_of(reply[_REPLY_HEAD_BYTES:], _READ_DATA)

    @cached_property
    def _folders(self) -> dict[str, Acl]:
        return {}

    def _descriptor(self, unc: str, *, is_folder: bool) -> bytes:
        """The file's security descriptor, for which smbclient has no function of its own."""
        from smbclient._io import SMBDirectoryIO, SMBFileIO, SMBFileTransaction
        from smbprotocol.open import FilePipePrinterAccessMask

        control = FilePipePrinterAccessMask.READ_CONTROL
        raw = (SMBDirectoryIO if is_folder else SMBFileIO)(
            unc, share_access="rwd", desired_access=control, **self._login
        )
        with SMBFileTransaction(raw) as transaction:
            transaction += (_query_and_close()[0], lambda request: raw.fd.connection.receive(request))
        return bytes(transaction.results[0]["data"].get_value()[_REPLY_HEAD_BYTES:])

    def members(self, account: str) -> Iterable[Member]:
        if account in _NOBODY:
            return []
        if account in _EVERY_USER:
            # Someone whom no SID stands for could be one of the denied, so they are not counted in.
            known = self._directory.members(account) if self.config.ldap_url else ()
            return [*known, *(Member("account", sid) for sid in self.config.accounts)]
        if not self.config.ldap_url:
            raise LookupError("give `ldap_url`, or name its readers in `accounts`")
        return self._directory.members(account)

    @cached_property
    def _directory(self) -> "_ActiveDirectory":
        return _ActiveDirectory(self.config)

    def close(self) -> None:
        import smbclient

        smbclient.reset_connection_cache(fail_on_error=False, connection_cache=self._connections)
        if "_directory" in vars(self):
            self._directory.close()


class _PackedRequest:
    """smbprotocol packs a request anew each time that it measures or sends it."""

    def __init__(self, request: Any) -> None:
        self.COMMAND, self._bytes = request.COMMAND, bytes(request.pack())

    def __len__(self) -> int:
        return len(self._bytes)

    def pack(self) -> bytes:
        return self._bytes


def _requests(tree: Any, name: str) -> list[_PackedRequest]:
    """Those that open a file, ask for its security descriptor, and close it."""
    from smbprotocol import open as smb

    everything = smb.ShareAccess.FILE_SHARE_READ | smb.ShareAccess.FILE_SHARE_WRITE | smb.ShareAccess.FILE_SHARE_DELETE
    create, _ = smb.Open(tree, name).create(
        smb.ImpersonationLevel.Impersonation,
        smb.FilePipePrinterAccessMask.READ_CONTROL,
        0,
        everything,
        smb.CreateDisposition.FILE_OPEN,
        smb.CreateOptions.FILE_NON_DIRECTORY_FILE,
        send=False,
    )
    return [_PackedRequest(create), *_packed_query_and_close()]


@cache
def _packed_query_and_close() -> list[_PackedRequest]:
    return list(map(_PackedRequest, _query_and_close()))


def _query_and_close() -> tuple[Any, Any]:
    """They are the same for every file, since this id means the one that the request before them opened."""
    from smbprotocol.open import InfoAdditionalInformation, InfoType, SMB2CloseRequest, SMB2QueryInfoRequest

    query, close = SMB2QueryInfoRequest(), SMB2CloseRequest()
    query["info_type"], query["output_buffer_length"] = InfoType.SMB2_0_INFO_SECURITY, 65_535
    query["additional_information"] = InfoAdditionalInformation.DACL_SECURITY_INFORMATION
    query["file_id"] = close["file_id"] = b"\xff" * 16
    return query, close


def _credits(connection: Any) -> int:
    return int(connection.sequence_window["high"] - connection.sequence_window["low"])


def _reply(connection: Any, request: Any) -> bytes | None:
    from smbprotocol.exceptions import SMBResponseException

    try:
        return bytes(connection.receive(request, resolve_symlinks=False)["data"].get_value())
    except SMBResponseException:
        return None


def allowed(descriptor: bytes, right: int) -> Acl:
    """The entries of a security descriptor that decide one right, in the order in which Windows tries them.

    It is read here because smbprotocol takes milliseconds for one, and leaves conditional entries unread.
    """
    control, at = struct.unpack_from("<2xH12xI", descriptor)
    if not (control & _DACL_PRESENT and at):
        return [AclEntry(_EVERYONE)]
    (count,), at, entries = struct.unpack_from("<4xH", descriptor, at), at + 8, []
    for _ in range(count):
        kind, flags, size, mask = struct.unpack_from("<BBHI", descriptor, at)
        # A condition cannot be tested here, so a denial with one always holds, and a grant with one never does.
        if mask & right and not flags & _INHERIT_ONLY and kind in (_ALLOW, _DENY, _CONDITIONAL_DENY):
            entries.append(AclEntry(_sid(descriptor[at + 8 : at + size]), kind == _ALLOW))
        at += size
    return entries


def _sid(data: bytes) -> str:
    return "-".join(map(str, ["S", data[0], int.from_bytes(data[2:8]), *struct.unpack_from(f"<{data[1]}I", data, 8)]))


def _signs(item: Item) -> list[tuple[int, str]]:
    """What shows that a file is one from before. Samba reuses a deleted file's number, and some servers give none."""
    number = item.data["number"]
    return [(number, item.path), *([(number, item.data["created"])] if number else [])]


def _unc(parts: Sequence[str]) -> str:
    return "\\\\" + "\\".join(parts)


def _name(entry: Any) -> str:
    return str(entry.file_name)


class _ActiveDirectory:
    """Asks a domain controller over LDAP, always with TLS."""

    def __init__(self, config: SmbConfig) -> None:
        import ldap3

        tls = ldap3.Tls(validate=ssl.CERT_REQUIRED, ca_certs_file=os.environ.get("SSL_CERT_FILE"))
        server = ldap3.Server((config.ldap_url or "").rstrip("/"), tls=tls, get_info=ldap3.DSA, connect_timeout=10)
        with _directory_errors():
            self._connection = ldap3.Connection(
                server,
                config.ldap_username or config.username,
                (config.ldap_password or config.password).get_secret_value(),
                auto_bind=ldap3.AUTO_BIND_NO_TLS if server.ssl else ldap3.AUTO_BIND_TLS_BEFORE_BIND,
                auto_referrals=False,
                raise_exceptions=True,
                read_only=True,
                receive_timeout=60,
            )
            self._base = server.info.other["defaultNamingContext"][0]

    def members(self, sid: str) -> Iterator[Member]:
        """Disabled users are left out. A group's users include those whose primary group it is, as Domain Users'."""
        from ldap3.utils.conv import escape_filter_chars

        if sid in _EVERY_USER:
            condition = ""
        # A server's own groups, such as its Administrators, have the same SIDs as the domain's, and other members.
        elif not sid.startswith("S-1-5-21-") or not (found := self.search(f"(objectSid={escape_filter_chars(sid)})")):
            raise LookupError("the domain does not know it, so name its readers in `accounts`")
        elif b"group" in found[0]["raw_attributes"]["objectClass"]:
            within = f"(memberOf={escape_filter_chars(found[0]['dn'])})"
            condition = f"(|{within}(primaryGroupID={sid.rpartition('-')[2]}))"
            for nested in self.search(f"(&(|(objectClass=group)(objectClass=foreignSecurityPrincipal)){within})"):
                yield Member("account", _sid(nested["raw_attributes"]["objectSid"][0]))
        else:
            condition = f"(objectSid={sid})"
        for user in (each["raw_attributes"] for each in self.search(f"(&{_ENABLED_USERS}{condition})")):
            yield Member("directory_id", _sid(user["objectSid"][0]))
            yield Member("directory_id", str(UUID(bytes_le=user["objectGUID"][0])))
            yield from (
                Member("address", each.decode())
                for name in ("mail", "userPrincipalName")
                for each in user.get(name, ())
            )

    def search(self, condition: str) -> list[Json]:
        wanted = ["objectClass", "objectSid", "objectGUID", "mail", "userPrincipalName"]
        with _directory_errors():
            search = self._connection.extend.standard.paged_search
            found = search(self._base, condition, attributes=wanted, paged_size=500, generator=False)
        return [each for each in found if each["type"] == "searchResEntry"]

    def close(self) -> None:
        with suppress(SourceDown), _directory_errors():
            self._connection.unbind()


@contextmanager
def _directory_errors() -> Iterator[None]:
    from ldap3.core.exceptions import LDAPException

    try:
        yield
    except LDAPException as error:
        hint = "Check `ldap_url` and the account, and name your certificate authority in SSL_CERT_FILE."
        raise SourceDown(f"The domain controller cannot be asked: {cause_of(error)}.", hint) from None
