"""Confluence's pages, blog posts and attachments, in the Cloud or in Data Center 9.1 and later."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from html import escape
from typing import Any, Literal
from urllib.parse import parse_qsl, quote, urlsplit

from pydantic import Field, SecretStr, model_validator
from selectolax.lexbor import LexborHTMLParser

from citewell.access.provisioning import is_unique_id
from citewell.connectors.base import (
    Acl,
    AclEntry,
    Changes,
    Item,
    ItemVersion,
    Member,
    PermissionsConfig,
)
from citewell.connectors.network import HttpConnector, WebAddress, checked, refused_credentials
from citewell.core.errors import NotFound
from citewell.core.runs import Json

_RESTRICTED = "restrictions.user,restrictions.group"
_EXPANDED = "version,space,ancestors,container,restrictions.read.restrictions.user,restrictions.read.restrictions.group"
_SPACE_IN_URL = re.compile(r"/(?:spaces|display)/([^/]+)")
_PAGE_SIZE = 200


class ConfluenceConfig(PermissionsConfig):
    url: WebAddress = Field(
        max_length=2_000, title="Address", description="https://example.atlassian.net/wiki/spaces/HR"
    )
    username: str | None = Field(None, title="E-mail address", description="In the Cloud, that of the token's owner.")
    token: SecretStr = Field(title="Access token")
    spaces: list[str] = Field(
        [], title="Space keys", description="By default, the address's space, or all but personal ones."
    )
    edition: Literal["cloud", "data_center"] | None = Field(
        None, title="Edition", description="cloud or data_center. By default the address decides."
    )
    trust_addresses: bool = Field(False, title="In Data Center, users cannot change their own e-mail addresses")

    @property
    def is_cloud(self) -> bool:
        return (
            self.edition == "cloud" if self.edition else (urlsplit(self.url).hostname or "").endswith(".atlassian.net")
        )

    @model_validator(mode="after")
    def _names_its_user(self) -> "ConfluenceConfig":
        if self.is_cloud and not self.username:
            raise ValueError("Confluence Cloud needs `username`, the e-mail address of the token's owner")
        return self


class ConfluenceConnector(HttpConnector[ConfluenceConfig]):
    """Confluence reports no deletions or changed restrictions, so every pass lists all content, without its text."""

    title = "Confluence"
    Config = ConfluenceConfig
    client = ("atlassian", 'pip install ".[confluence]"')

    @cached_property
    def _base(self) -> str:
        parts = urlsplit(self.config.url)
        path = "/wiki" if self.config.is_cloud else re.split(r"/(?:spaces|display|pages)/", parts.path)[0].rstrip("/")
        return f"{parts.scheme}://{parts.netloc}{path}"

    @cached_property
    def _client(self) -> Any:
        """It puts the credentials on the session, which does the waiting and trying again."""
        from atlassian.rest_client import AtlassianRestAPI

        token = self.config.token.get_secret_value()
        login = {"username": self.config.username, "password": token} if self.config.is_cloud else {"token": token}
        options = {"advanced_mode": True, "retry_with_header": False, "verify_ssl": self.session.verify}
        return AtlassianRestAPI(self._base, session=self.session, **login, **options)

    def _get(self, path: str, **query: Any) -> Any:
        return checked(self._client.get(path, params=query)).json()

    def _all(self, path: str, **query: Any) -> Iterator[Json]:
        """The server may give fewer than were asked for, so only its link says whether there are more."""
        query["limit"] = _PAGE_SIZE
        while True:
            yield from (page := self._get(path, **query))["results"]
            if not (following := page.get("_links", {}).get("next")):
                return
            query |= dict(parse_qsl(urlsplit(following).query))

    @cached_property
    def _spaces(self) -> dict[str, str]:
        """Their ids, by key."""
        wanted = {key.lower() for key in self.config.spaces or _SPACE_IN_URL.findall(urlsplit(self.config.url).path)}
        spaces = list(self._all("api/v2/spaces" if self.config.is_cloud else "rest/api/space", status="current"))
        if missing := wanted - {space["key"].lower() for space in spaces}:
            hint = "Check its key, and that the token's owner may see it."
            raise NotFound(f"There is no space {min(missing).upper()}.", hint, "source_404")
        chosen = (each for each in spaces if (each["key"].lower() in wanted if wanted else each["type"] != "personal"))
        return {space["key"]: str(space["id"]) for space in chosen}

    def test(self) -> None:
        self._require_login()
        for key in list(self._spaces)[: int(self.config.own_permissions)]:
            self._space_acl(key)

    def _require_login(self) -> None:
        """With a wrong token, Data Center answers as it would a visitor, and a listing would lack most pages."""
        if self._get("rest/api/user/current").get("type") == "anonymous":
            raise refused_credentials("Confluence does not know the token")

    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        self._require_login()
        for key in self._spaces:
            search = f'space = "{key}" and type in (page, blogpost, attachment) order by created'
            self._content.update(
                {each["id"]: each for each in self._all("rest/api/content/search", cql=search, expand=_EXPANDED)}
            )
        items = {at: self._item(content) for at, content in self._content.items()}
        # Search reads an index, which can lag or skip a result, so each that is missing is asked for by its id.
        kept = [item for at, item in known.items() if at not in items and self._still_stands(item)]
        return Changes(items=[*items.values(), *kept])

    @cached_property
    def _content(self) -> dict[str, Json]:
        """What this pass has listed, by id."""
        return {}

    def _item(self, content: Json) -> Item:
        kind, title, space = content["type"], content["title"], content["space"]["key"]
        above = [content["container"]] if kind == "attachment" else []
        page = self._content.get(above[0]["id"], {}) if above else content
        version = ItemVersion(
            stamp=str(content["version"]["number"]),
            ref=content["_links"].get("download", "") if above else "",
            filename=title if above else f"{title}.html",
            size=content.get("extensions", {}).get("fileSize"),
        )
        return Item(
            id=content["id"],
            path="/".join(
                [space, *(each["title"].replace("/", "-") for each in (*page.get("ancestors", ()), *above, content))]
            ),
            versions=[version],
            url=self._base + content["_links"]["webui"],
            data={"type": kind, "page": above[0]["id"] if above else content["id"]},
        )

    def _address(self, item: Item) -> str:
        return f"api/v2/{item.data['type']}s/{item.id}" if self.config.is_cloud else f"rest/api/content/{item.id}"

    def _still_stands(self, item: Item) -> bool:
        try:
            content = self._get(self._address(item))
            if item.data["type"] == "attachment":
                return content["status"] == "current" and item.data["page"] in self._content
        except NotFound:
            return False
        return (
            content["status"] == "current"
            and str(content.get("spaceId") or content["space"]["id"]) in self._spaces.values()
        )

    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        if item.data["type"] == "attachment":
            in_cloud = f"/rest/api/content/{item.data['page']}/child/attachment/{item.id}/download"
            return self._client.session.download(self._base + (in_cloud if self.config.is_cloud else version.ref))  # type: ignore[no-any-return]
        # A rendered page would hold what its macros include from other pages, which its readers may not be allowed.
        page = self._get(
            self._address(item), **({"body-format": "storage"} if self.config.is_cloud else {"expand": "body.storage"})
        )
        return [as_html(page["title"], page["body"]["storage"]["value"]).encode()]

    def access(self, item: Item) -> Sequence[Acl]:
        """The space has to allow a reader, and so does each restricted page or folder from the top down to this one."""
        if item.id not in self._content or (page := self._content.get(item.data["page"])) is None:
            return []
        restrictions = (self._restriction(each["id"]) for each in (*page["ancestors"], page))
        return [self._space_acl(page["space"]["key"]), *filter(None, restrictions)]

    @cached_property
    def _acls(self) -> dict[str, Acl]:
        return {}

    def _space_acl(self, key: str) -> Acl:
        """Anonymous access is no grant to Citewell's users."""
        if (name := f"space {key}") not in self._acls:
            if self.config.is_cloud:
                granted = self._all(f"api/v2/spaces/{self._spaces[key]}/permissions")
            else:
                granted = self._get(f"rest/api/space/{quote(key)}/permissions")
            accounts = {
                f"{who['type']}:{who.get('id') or who.get('userKey') or who.get('name')}"
                for each in granted
                if (operation := each["operation"])["targetType"] == "space"
                and "read" in (operation.get("key"), operation.get("operationKey"))
                and (who := each.get("principal") or each.get("subject"))
                and who["type"] != "anonymous"
            }
            self._acls[name] = list(map(AclEntry, sorted(accounts)))
        return self._acls[name]

    def _restriction(self, content_id: str) -> Acl:
        """Empty if it has none."""
        if content_id not in self._acls:
            listed = self._content.get(content_id, {}).get("restrictions", {}).get("read", {}).get("restrictions", {})
            is_whole = all(name in listed and not _is_cut(listed[name]) for name in ("user", "group"))
            pages = [listed] if is_whole else self._restriction_pages(content_id)
            accounts = {
                self._account(kind, who)
                for page in pages
                for kind in ("user", "group")
                for who in page[kind]["results"]
            }
            self._acls[content_id] = list(map(AclEntry, sorted(accounts)))
        return self._acls[content_id]

    def _restriction_pages(self, content_id: str) -> Iterator[Json]:
        path, start = f"rest/api/content/{content_id}/restriction/byOperation/read", 0
        while True:
            yield (page := self._get(path, expand=_RESTRICTED, start=start, limit=_PAGE_SIZE)["restrictions"])
            if not (cut := [len(page[kind]["results"]) for kind in ("user", "group") if _is_cut(page[kind])]):
                return
            start += max(cut)

    def _account(self, kind: str, who: Json) -> str:
        names = {"user": "accountId", "group": "id"} if self.config.is_cloud else {"user": "userKey", "group": "name"}
        return f"{kind}:{who[names[kind]]}"

    def members(self, account: str) -> Iterator[Member]:
        kind, _, name = account.partition(":")
        if kind == "group":
            path = f"rest/api/group/{quote(name, safe='')}/{'membersByGroupId' if self.config.is_cloud else 'member'}"
            for user in self._all(path):
                self._users[self._account("user", user)] = user
                yield Member("account", self._account("user", user))
        elif kind == "user":
            user = self._users.get(account) or self._get(
                "rest/api/user", **{"accountId" if self.config.is_cloud else "key": name}
            )
            yield from self._identities(name, user)
        else:
            raise LookupError("it is no user or group, so name its readers in `accounts`")

    @cached_property
    def _users(self) -> dict[str, Json]:
        return {}

    def _identities(self, user_id: str, user: Json) -> Iterator[Member]:
        """Atlassian verifies addresses in the Cloud. In Data Center a user may be able to type in any."""
        if user.get("accountType") == "app" or user.get("status") == "deactivated":
            return
        # An old account's key is its user name, which may be another person's nickname in the directory.
        if is_unique_id(user_id):
            yield Member("directory_id", user_id)
        is_verified = self.config.is_cloud or self.config.trust_addresses
        addresses = [each for each in (user.get("username"), is_verified and user.get("email")) if each and "@" in each]
        if not addresses:
            raise LookupError("it shows no verified e-mail address, so name its reader in `accounts`")
        yield from (Member("address", each) for each in addresses)


def _is_cut(listed: Json) -> bool:
    return len(listed["results"]) >= max(1, listed.get("limit", _PAGE_SIZE))


def as_html(title: str, storage: str) -> str:
    """A page in Confluence's storage format, which is XHTML with tags of its own, as a web page."""
    text = re.sub(r"<!\[CDATA\[(.*?)\]\]>", lambda found: escape(found[1]), storage, flags=re.DOTALL)
    text = re.sub(r"<((?:ac:|ri:|time)[\w:-]*)([^<>]*)/>", r"<\1\2></\1>", text)
    tags = {"ac:plain-text-body": "pre", "ac:rich-text-body": "div", "ac:task-list": "ul", "ac:task": "li"}
    text = re.sub(r"(</?)(ac:[\w-]+)", lambda found: found[1] + tags.get(found[2], found[2]), text)
    page = LexborHTMLParser(f"<body>{text}")
    for node in page.css(r"ac\:parameter, ac\:task-id, ac\:task-uuid, ac\:task-status, ac\:placeholder"):
        if node.attributes.get("ac:name") != "title":
            node.remove()
    for node in page.css(r"time, ac\:link ri\:page, ac\:link ri\:attachment"):
        shown = next(filter(None, map(node.attributes.get, ("datetime", "ri:content-title", "ri:filename"))), "")
        if node.tag == "time" or not (node.parent and node.parent.text().strip()):
            node.replace_with(shown)
    heading = escape(title)
    body = page.body.inner_html if page.body else ""
    return f'<!doctype html><meta charset="utf-8"><title>{heading}</title><h1>{heading}</h1>{body}'
