"""A stand-in for Microsoft Graph, its sign-in, and the one call of SharePoint's own API that is needed."""

import hashlib
from urllib.parse import urlencode

from tests.connectors.stand_in import PAGE, StandIn, key_and_certificate

_IDENTITIES = "application device user group sharePointGroup siteGroup siteUser"
_PROPERTIES = {
    "driveItem": "id name eTag cTag size webUrl parentReference file folder root package deleted shared",
    "drive": "id name webUrl driveType",
    "site": "id webUrl",
    "user": "id mail userPrincipalName accountEnabled userType",
    "permission": "id roles link invitation expirationDateTime grantedToV2 grantedToIdentitiesV2",
    "parentReference": "driveId id",
    "file": "hashes mimeType",
    "hashes": "quickXorHash",
    "link": "scope type webUrl",
    "grantedToV2": _IDENTITIES,
    "grantedToIdentitiesV2": _IDENTITIES,
    "siteUser": "id displayName loginName",
    "siteGroup": "id displayName loginName",
    "group": "id displayName",
}
"""A part of Graph's v1.0 metadata. Nothing outside it is selected or answered."""


def _held(kind, value):
    for each in value if isinstance(value, list) else [value]:
        assert {name for name in each if name[0] != "@"} <= set(_PROPERTIES[kind].split()), (kind, each)
        for name in each.keys() & _PROPERTIES.keys():
            _held(name, each[name])
    return value


def _selected(request, kind, value):
    names = request.query["$select"].split(",") if "$select" in request.query else list(value)
    _held(kind, {name: {} for name in names})
    return _held(kind, {name: each for name, each in value.items() if name in names or name[0] == "@"})


def user_id(address):
    return f"id-{address.partition('@')[0]}"


class GraphSite(StandIn):
    routes = (
        (r"/contoso/v2.0/.well-known/openid-configuration", "_discovery"),
        (r"/contoso/oauth2/v2.0/token", "_token"),
        (r"/v1.0/sites/127.0.0.1:(/.*)", "_site"),
        (r"/v1.0/sites/site1/drives", "_drives"),
        (r"/v1.0/drives/b!Lib/root/delta", "_delta"),
        (r"/v1.0/drives/b!Lib/items/(\w+)/permissions", "_permissions"),
        (r"/v1.0/drives/b!Lib/items/(\w+)/content", "_content"),
        (r"/download/(\w+)", "_download"),
        (r"/v1.0/groups/(\w+)/(transitiveMembers|owners)", "_members"),
        (r"/v1.0/users(?:/(.+))?", "_users"),
        (r"/sites/hr/_api/web/sitegroups/getbyid\((\d+)\)/users", "_site_group"),
    )

    def __init__(self, folder):
        super().__init__(folder)
        self.people = ["ana@example.com", "bo@example.com", "guest@example.org"]
        self.site_groups, self.oldest_token = {}, 0
        self.top.grants = [self.grant("ana@example.com")]

    def fields(self):
        login = {"tenant_id": "contoso", "client_id": "app", "certificate": "".join(key_and_certificate())}
        url = f"{self.url}/sites/hr/Shared%20Documents/Forms/AllItems.aspx"
        return {"kind": "sharepoint", "url": url, "graph_url": self.url, "login_url": self.url, **login}

    def grant(self, name, **more):
        who = {"user": {"id": user_id(name)}} if "@" in name else {"group": {"id": name}}
        return {"id": name, "roles": ["read"], "grantedToV2": who} | more

    def _discovery(self, request):
        base = f"{self.url}/contoso"
        paths = {
            "token_endpoint": "oauth2/v2.0/token",
            "authorization_endpoint": "oauth2/v2.0/authorize",
            "issuer": "v2.0",
        }
        return {name: f"{base}/{path}" for name, path in paths.items()}

    def _token(self, request):
        assert request.form["grant_type"] == "client_credentials" and request.form["scope"].endswith("/.default")
        if "client_assertion" not in request.form and request.form["client_secret"] != "sesame":
            return 401, {
                "error": "invalid_client",
                "error_description": "AADSTS7000215: Invalid client secret.\r\nTrace",
            }
        return {"token_type": "Bearer", "expires_in": 3599, "access_token": "token"}

    def _page(self, request, kind, values, **last):
        assert request.headers["Authorization"] == "Bearer token"
        start = int(request.query.get("$skiptoken", 0))
        following = f"{self.url}{request.route}?{urlencode(request.query | {'$skiptoken': start + PAGE})}"
        page = {"value": [_selected(request, kind, each) for each in values[start : start + PAGE]]}
        return page | ({"@odata.nextLink": following} if values[start + PAGE :] else last)

    def _site(self, request, path):
        site = {"id": "site1", "webUrl": f"{self.url}/sites/hr"}
        return _selected(request, "site", site) if path == "/sites/hr" else (404, {"error": {"code": "itemNotFound"}})

    def _drives(self, request):
        named = {"b!Lib": ("Documents", "Shared%20Documents"), "b!Other": ("Site Assets", "SiteAssets")}
        drives = [
            {"id": at, "name": name, "webUrl": f"{self.url}/sites/hr/{path}"} for at, (name, path) in named.items()
        ]
        return self._page(request, "drive", drives)

    def _delta(self, request):
        """It has no paths, and nothing of what is below a folder that was moved or deleted."""
        assert "hierarchicalsharing" in request.headers["Prefer"]
        since = int(request.query.get("token", -1))
        if 0 <= since < self.oldest_token:
            return 410, {"error": {"code": "resyncRequired"}}
        nodes = [each for each in (self.nodes.values() if since >= 0 else self.standing()) if each.changed > since]
        link = f"{self.url}{request.route}?{urlencode({'token': self.clock, '$select': request.query['$select']})}"
        # Children come before their parents here, which the vendor does not rule out.
        return self._page(
            request, "driveItem", [self._item(each) for each in nodes[::-1]], **{"@odata.deltaLink": link}
        )

    def _item(self, node):
        item = {
            "id": node.id,
            "parentReference": {"driveId": "b!Lib"} | ({"id": node.parent.id} if node.parent else {}),
        }
        if node.is_deleted:
            return item | {"deleted": {"state": "deleted"}}
        item |= {"name": node.name, "webUrl": f"{self.url}/open/{node.id}", "eTag": str(node.changed)}
        item |= ({} if node.grants is None else {"shared": {}}) | ({} if node.parent else {"root": {}})
        if node.text is None:
            return item | {"folder": {}}
        hashed = {"quickXorHash": hashlib.sha256(node.text.encode()).hexdigest()}
        return item | {"size": len(node.text.encode()), "file": {"hashes": hashed}}

    def _permissions(self, request, item_id):
        return self._page(request, "permission", self.nodes["n0" if item_id == "root" else item_id].scope().grants)

    def _content(self, request, item_id):
        assert request.headers["Authorization"] == "Bearer token"
        return 302, b"", {"Location": f"{self.url.replace('127.0.0.1', 'localhost')}/download/{item_id}"}

    def _download(self, request, item_id):
        assert "Authorization" not in request.headers
        return self.nodes[item_id].text.encode()

    def _members(self, request, group, which):
        people = self.groups[f"{group} owners"] if which == "owners" else self.people_in(group)
        return self._page(
            request, "user", [{"@odata.type": "#microsoft.graph.group", "id": "inner"}, *map(_user, people)]
        )

    def _users(self, request, name):
        if name:
            found = [_selected(request, "user", _user(each)) for each in self.people if name in (each, user_id(each))]
            return found[0] if found else (404, {"error": {"code": "Request_ResourceNotFound"}})
        assert request.query.get("$filter") in (None, "userType eq 'Member'")
        users = [
            each for each in map(_user, self.people) if each["userType"] == "Member" or "$filter" not in request.query
        ]
        return self._page(request, "user", users)

    def _site_group(self, request, number):
        return {"value": [{"LoginName": each} for each in self.site_groups[int(number)]]}


def _user(address):
    kind = "Guest" if address.startswith("guest") else "Member"
    return {
        "id": user_id(address),
        "mail": address.title(),
        "userPrincipalName": address,
        "accountEnabled": True,
        "userType": kind,
    }
