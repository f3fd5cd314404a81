"""Stand-ins for Confluence Cloud and Data Center, after Atlassian's REST documentation."""

import base64
from urllib.parse import urlencode

from tests.connectors.stand_in import PAGE, StandIn


class ConfluenceCloudSite(StandIn):
    """Folders are the Cloud's own, which a search for pages does not list. A name with a dot is an attachment."""

    suffix = ""
    routes = (
        (r"/wiki/rest/api/user/current", "_current"),
        (r"/wiki/api/v2/spaces", "_spaces"),
        (r"/wiki/api/v2/spaces/7/permissions", "_space_permissions"),
        (r"/wiki/rest/api/content/search", "_search"),
        (r"/wiki/api/v2/(?:page|attachment)s/(\w+)", "_get"),
        (r"/wiki/rest/api/content/\w+/child/attachment/(\w+)/download", "_download"),
        (r"/wiki/rest/api/content/(\w+)/restriction/byOperation/read", "_restriction"),
        (r"/wiki/rest/api/group/(\w+)/membersByGroupId", "_members"),
        (r"/wiki/rest/api/user", "_person"),
    )
    authorization = "Basic " + base64.b64encode(b"sync@example.com:sesame").decode()

    def __init__(self, folder):
        super().__init__(folder)
        self.in_space, self.unindexed, self.hidden = ["ana@example.com", "bo@example.com"], set(), set()

    def fields(self):
        login = {"username": "sync@example.com", "token": "sesame", "edition": "cloud"}
        return {"kind": "confluence", "url": f"{self.url}/wiki/spaces/hr/overview", **login}

    def grant(self, name):
        return name

    def _current(self, request):
        return {"type": "known" if request.headers["Authorization"] == self.authorization else "anonymous"}

    def _page(self, request, values):
        start = int(request.query.get("cursor", 0))
        following = {"next": f"{request.route}?{urlencode(request.query | {'cursor': start + PAGE})}"}
        return {"results": values[start : start + PAGE], "_links": following if values[start + PAGE :] else {}}

    def _spaces(self, request):
        spaces = [("1", "~ana", "personal"), ("2", "IT", "global"), ("7", "HR", "global")]
        return self._page(request, [{"id": at, "key": key, "type": kind} for at, key, kind in spaces])

    def _space_permissions(self, request):
        granted = [("read", name) for name in self.in_space] + [("export", "cy@example.com")]
        return self._page(
            request,
            [
                {
                    "principal": {"type": "user" if "@" in name else "group", "id": _id(name)},
                    "operation": {"key": key, "targetType": "space"},
                }
                for key, name in granted
            ],
        )

    def _search(self, request):
        assert request.query["cql"].startswith('space = "HR" and ') and "body" not in request.query["expand"]
        found = [
            each for each in self.standing() if each.parent and each.text is not None and each.id not in self.unindexed
        ]
        page = self._page(request, found)
        return page | {"results": list(map(self._content, page["results"]))}

    def _content(self, node):
        content = {"id": node.id, "status": "current", "title": node.name, "version": {"number": node.version}}
        content |= {
            "space": {"id": 7, "key": "HR"},
            "_links": {"webui": f"/pages/{node.id}", "download": f"/download/{node.id}"},
        }
        if "." in node.name:
            parent = {"id": node.parent.id, "title": node.parent.name}
            return content | {"type": "attachment", "container": parent, "extensions": {"fileSize": len(node.text)}}
        ancestors = [{"id": each.id, "title": each.name} for each in node.lineage()[-2:0:-1]]
        return content | {"type": "page", "ancestors": ancestors, "restrictions": {"read": self._restricted(node, 0)}}

    def _restricted(self, node, start):
        named = {
            "user": [self._user(each) for each in node.grants or () if "@" in each],
            "group": [{"type": "group", "id": each, "name": each} for each in node.grants or () if "@" not in each],
        }
        pages = {
            kind: {"results": each[start : start + PAGE], "start": start, "limit": PAGE} for kind, each in named.items()
        }
        return {"operation": "read", "restrictions": pages}

    def _restriction(self, request, content_id):
        return self._restricted(self.nodes[content_id], int(request.query["start"]))

    def _get(self, request, content_id):
        node = self.nodes[content_id]
        body = {"body": {"storage": {"value": f"<p>{node.text}</p>"}}} if "storage" in str(request.query) else {}
        return self._content(node) | {"spaceId": "7", "status": "trashed" if node.is_deleted else "current"} | body

    def _download(self, request, content_id):
        assert request.headers["Authorization"] == self.authorization
        return self.nodes[content_id].text.encode()

    def _members(self, request, group):
        return self._page(request, list(map(self._user, self.people_in(group))))

    def _person(self, request):
        [name] = request.query.values()
        return self._user(f"{name.removeprefix('id-')}@example.com")

    def _user(self, address):
        return {
            "accountId": _id(address),
            "accountType": "atlassian",
            "email": "" if address in self.hidden else address,
        }


class ConfluenceDataCenterSite(ConfluenceCloudSite):
    routes = (
        (r"/wiki/rest/api/user/current", "_current"),
        (r"/wiki/rest/api/space", "_spaces"),
        (r"/wiki/rest/api/space/HR/permissions", "_space_permissions"),
        (r"/wiki/rest/api/content/search", "_search"),
        (r"/wiki/rest/api/content/(n\d+)", "_get"),
        (r"/wiki/download/(\w+)", "_download"),
        (r"/wiki/rest/api/content/(\w+)/restriction/byOperation/read", "_restriction"),
        (r"/wiki/rest/api/group/(\w+)/member", "_members"),
        (r"/wiki/rest/api/user", "_person"),
    )
    authorization = "Bearer sesame"

    def fields(self):
        return {"kind": "confluence", "url": f"{self.url}/wiki/display/HR", "token": "sesame", "trust_addresses": True}

    def _space_permissions(self, request):
        subjects = [{"type": "user", "userKey": _id(name)} for name in self.in_space] + [{"type": "anonymous"}]
        return [{"operation": {"targetType": "space", "operationKey": "read"}, "subject": each} for each in subjects]

    def _user(self, address):
        return {"userKey": _id(address), "username": address.partition("@")[0], "email": address}


def _id(name):
    return f"id-{name.partition('@')[0]}" if "@" in name else name
