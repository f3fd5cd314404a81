"""A SharePoint site's document libraries, or someone's OneDrive, through Microsoft Graph's delta and permissions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from pydantic import Field, SecretStr, model_validator

from citewell.connectors.base import (
    Acl,
    AclEntry,
    Changes,
    CursorExpired,
    Item,
    ItemVersion,
    Member,
    PermissionsConfig,
    SourceDown,
)
from citewell.connectors.network import HttpConnector, WebAddress, checked, refused_credentials
from citewell.connectors.tree import FolderNode, FolderTree
from citewell.core.errors import NotFound
from citewell.core.runs import Json
from citewell.store.queries.base import now

_PREFER = "hierarchicalsharing, deltashowremovedasdeleted, deltatraversepermissiongaps, deltashowsharingchanges"
"""With these, `shared` marks the items that have permissions of their own, and a change of those is a change."""
_ITEM = "id,name,size,eTag,cTag,webUrl,file,folder,root,package,deleted,shared,parentReference"
_USER = "id,mail,userPrincipalName,accountEnabled"
_READING_ROLES = {"read", "write", "owner", "sp.full control", "sp.contribute", "sp.design"}
_CLAIMS = {
    "i:0#.f|membership": "user",
    "c:0t.c|tenant": "group",
    "c:0o.c|federateddirectoryclaimprovider": "group",
}


class SharePointConfig(PermissionsConfig):
    url: WebAddress = Field(max_length=2_000, title="Address", description="https://example.sharepoint.com/sites/hr")
    tenant_id: str = Field(pattern=r"^[\w.-]+$", title="Directory (tenant) ID")
    client_id: str = Field(min_length=1, title="Application (client) ID")
    certificate: SecretStr | None = Field(
        None, title="Certificate and private key", description="As PEM. Only with these can a site's groups be read."
    )
    client_secret: SecretStr | None = Field(None, title="Client secret", description="In place of a certificate.")
    libraries: list[str] = Field([], title="Libraries", description="By default, all of the site's.")
    graph_url: WebAddress = Field("https://graph.microsoft.com", title="Address of Microsoft Graph")
    login_url: WebAddress = Field("https://login.microsoftonline.com", title="Address of Microsoft's sign-in")

    @model_validator(mode="after")
    def _has_credentials(self) -> "SharePointConfig":
        if not (self.certificate or self.client_secret):
            raise ValueError("Give `certificate` or `client_secret`")
        return self


class SharePointConnector(HttpConnector[SharePointConfig]):
    title = "SharePoint"
    Config = SharePointConfig
    client = ("msal", 'pip install ".[sharepoint]"')

    @cached_property
    def _application(self) -> Any:
        import msal

        config = self.config
        credential: Any = config.client_secret.get_secret_value() if config.client_secret else None
        if config.certificate:
            pem = config.certificate.get_secret_value()
            thumbprint = x509.load_pem_x509_certificate(pem.encode()).fingerprint(hashes.SHA1()).hex()
            credential = {"private_key": pem, "thumbprint": thumbprint}
        return msal.ConfidentialClientApplication(
            config.client_id,
            credential,
            authority=f"{config.login_url.rstrip('/')}/{config.tenant_id}",
            http_client=self.session,
            instance_discovery=False,
        )

    def _headers(self, url: str) -> dict[str, str]:
        """MSAL keeps each token until it is about to expire."""
        token = self._application.acquire_token_for_client([f"{_origin(url)}/.default"])
        if "access_token" not in token:
            raise refused_credentials(str(token.get("error_description", "no token")).splitlines()[0].rstrip("."))
        return {"Authorization": f"Bearer {token['access_token']}", "Accept": "application/json"}

    def _url(self, path: str) -> str:
        url = path if "://" in path else f"{self.config.graph_url.rstrip('/')}/v1.0/{path}"
        if _origin(url) != _origin(self.config.graph_url):
            raise SourceDown("Microsoft Graph named a next page on another server.", "Check `graph_url`.")
        return url

    def _get(self, path: str, **headers: str) -> requests.Response:
        return self.session.get(url := self._url(path), headers=self._headers(url) | headers)

    def _all(self, path: str | None) -> Iterator[Json]:
        while path:
            page = checked(self._get(path)).json()
            yield from page["value"]
            path = page.get("@odata.nextLink")

    @cached_property
    def _site(self) -> Json:
        """The address may be that of a library or a page, as a browser shows it, so the site is its longest start."""
        parts = urlsplit(self.config.url)
        names = list(filter(None, parts.path.split("/")))
        shortest = 2 if names and names[0].lower() in ("sites", "teams", "personal") else 0
        for length in range(len(names), shortest - 1, -1):
            path = f":/{'/'.join(names[:length])}" if length else ""
            response = self._get(f"sites/{parts.hostname}{path}?$select=id,webUrl")
            if response.status_code not in (400, 404):
                return dict(checked(response).json()) | {"rest": unquote("/".join(names[length:]))}
        raise NotFound("There is no site at this address.", "Copy its address from the browser.", "source_404")

    def _drives(self) -> list[Json]:
        drives = list(self._all(f"sites/{self._site['id']}/drives?$select=id,name,webUrl"))
        wanted = {name.lower() for name in self.config.libraries}
        if missing := wanted - {drive["name"].lower() for drive in drives}:
            known = ", ".join(drive["name"] for drive in drives)
            raise NotFound(f"The site has no library {min(missing)!r}.", f"It has: {known}.", "source_404")
        first = self._site["rest"].partition("/")[0].lower()
        addressed = [each for each in drives if first and unquote(each["webUrl"]).lower().endswith(f"/{first}")]
        return [drive for drive in drives if drive["name"].lower() in wanted] or addressed or drives

    def test(self) -> None:
        for drive in self._drives()[: int(self.config.own_permissions)]:
            checked(self._get(f"drives/{drive['id']}/items/root/permissions"))

    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        self._tree, self._scopes = FolderTree(cursor, known), set(cursor["scopes"] if cursor else ())
        drives, links = self._drives(), dict[str, str]()
        if cursor and cursor["links"].keys() != {drive["id"] for drive in drives}:
            raise CursorExpired
        for drive in drives:
            page: Json = {
                "@odata.nextLink": cursor["links"][drive["id"]]
                if cursor
                else f"drives/{drive['id']}/root/delta?$select={_ITEM}"
            }
            while "@odata.nextLink" in page:
                response = self._get(page["@odata.nextLink"], Prefer=_PREFER)
                if cursor and response.status_code == 410:
                    raise CursorExpired
                for entry in (page := checked(response).json())["value"]:
                    self._apply(drive, entry)
            links[drive["id"]] = page["@odata.deltaLink"]
        return self._tree.changes({"links": links, "scopes": sorted(self._scopes)})

    def _apply(self, drive: Json, entry: Json) -> None:
        own, parent = (f"{drive['id']}/items/{each.get('id')}" for each in (entry, entry.get("parentReference", {})))
        if "deleted" in entry:
            self._scopes.discard(own)
            return self._tree.remove(own)
        # One that has had permissions of its own is asked for them from then on, which is right even if it inherits.
        if entry.keys() & {"root", "shared", "@microsoft.graph.sharedChanged"}:
            self._scopes.add(own)
        if "root" in entry:
            self._tree.folders[own] = FolderNode(drive["name"], None)
        elif "file" in entry:
            stamp = entry["file"].get("hashes", {}).get("quickXorHash") or entry.get("cTag") or entry.get("eTag")
            version = ItemVersion(stamp=stamp, size=entry.get("size"))
            self._tree.put_file(Item(id=own, path=entry["name"], versions=[version], url=entry.get("webUrl")), parent)
        else:
            self._tree.folders[own] = FolderNode(entry["name"], parent)
        return None

    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        # It redirects to an address that needs no token, and `requests` sends none to another host.
        return self.session.download(url := self._url(f"drives/{item.id}/content"), headers=self._headers(url))

    def access(self, item: Item) -> Sequence[Acl]:
        scope = next(at for at in (item.id, *self._tree.lineage(item.data["parent"])) if at in self._scopes)
        if scope not in self._acls:
            permissions = filter(_lets_read, self._all(f"drives/{scope}/permissions"))
            # A link that anyone, or anyone in the company, may use counts only for those whom it names.
            granted = (
                who for each in permissions for who in (each.get("grantedToV2"), *each.get("grantedToIdentitiesV2", ()))
            )
            self._acls[scope] = [AclEntry(account) for account in sorted(set(filter(None, map(_account, granted))))]
        return [self._acls[scope]]

    @cached_property
    def _acls(self) -> dict[str, Acl]:
        return {}

    def members(self, account: str) -> Iterator[Member]:
        kind, _, name = account.partition(":")
        if kind == "site-group":
            yield from (Member("account", _claimed(each["LoginName"])) for each in self._site_group(name))
            return
        paths = {
            "group": f"groups/{name}/transitiveMembers?",
            "owners": f"groups/{name}/owners?",
            "staff": "users?$filter=userType eq 'Member'&",
            "everyone": "users?",
        }
        if kind == "user":
            users: Iterable[Json] = [checked(self._get(f"users/{name.replace('#', '%23')}?$select={_USER}")).json()]
        elif kind in paths:
            users = self._all(f"{paths[kind]}$select={_USER}&$top=999")
        elif kind == "system":
            users = []
        else:
            raise LookupError("it is no user or group, so name its readers in `accounts`")
        for user in users:
            if user.get("accountEnabled") is False or not user.get("@odata.type", ".user").endswith(".user"):
                continue
            yield Member("directory_id", user["id"])
            yield from (Member("address", user[name]) for name in ("mail", "userPrincipalName") if user.get(name))

    def _site_group(self, number: str) -> Iterator[Json]:
        """Graph does not list a site's own groups, and SharePoint's API takes only a certificate's token."""
        if not self.config.certificate:
            raise LookupError("a site's own group can be read only with a `certificate`")
        site = f"{_origin(self.config.url)}{urlsplit(self._site['webUrl']).path.rstrip('/')}"
        url: str | None = f"{site}/_api/web/sitegroups/getbyid({int(number)})/users?$select=LoginName"
        while url and _origin(url) == _origin(site):
            page = self.session.get_json(
                url, headers=self._headers(url) | {"Accept": "application/json;odata=nometadata"}
            )
            yield from page["value"]
            url = page.get("odata.nextLink")


class OneDriveConnector(SharePointConnector):
    """To Graph, a person's OneDrive for work is a site: https://example-my.sharepoint.com/personal/ana_example_com."""

    title = "OneDrive"


def _origin(url: str) -> str:
    return "://".join(urlsplit(url)[:2])


def _lets_read(permission: Json) -> bool:
    ends = datetime.fromisoformat(permission.get("expirationDateTime") or "0001-01-01T00:00:00Z")
    # The first day of the calendar stands for no end.
    return not _READING_ROLES.isdisjoint(permission.get("roles", ())) and (ends.year == 1 or ends > now())


def _account(who: Json | None) -> str | None:
    who = who or {}
    # Only the login name tells a group's owners from its members: both have the group's id.
    if "|" in (login := who.get("siteUser", {}).get("loginName", "")) and not who.get("user", {}).get("id"):
        return _claimed(login)
    kinds = {"user": "user", "group": "group", "siteGroup": "site-group"}
    return next((f"{kind}:{who[name]['id']}" for name, kind in kinds.items() if who.get(name, {}).get("id")), None)


def _claimed(login: str) -> str:
    """The account that one of SharePoint's login names stands for."""
    provider, _, name = login.lower().rpartition("|")
    if provider in _CLAIMS:
        return (
            f"owners:{name[:-2]}"
            if _CLAIMS[provider] == "group" and name.endswith("_o")
            else f"{_CLAIMS[provider]}:{name}"
        )
    if name.startswith("spo-grid-all-users/"):
        return "staff"
    return {"c:0(.s|true": "everyone", "sharepoint\\system": "system"}.get(login.lower(), f"claim:{login}")
