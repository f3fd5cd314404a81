"""A stand-in for Google Drive and its directory. Each request and answer is held to Google's discovery documents."""

import hashlib
import io
import json
import re
from functools import cache

from tests.connectors.stand_in import PAGE, StandIn, key_and_certificate

OWN = "application/vnd.google-apps."


@cache
def _discovery(name):
    from googleapiclient.discovery_cache import get_static_doc

    return json.loads(get_static_doc(*name.split()))


def _mask(fields):
    """`a,b(c,d)` as nested dictionaries."""
    stack, name = [{}], None
    for word in re.findall(r"\w+|[()]", fields):
        if word == "(":
            stack.append(stack[-1][name])
        elif word == ")":
            stack.pop()
        else:
            stack[-1][name := word] = {}
    return stack[0]


def _masked(api, schema, mask, value):
    """Only the fields that were asked for, as Google gives them."""
    if isinstance(value, list):
        return [_masked(api, schema["items"], mask, each) for each in value]
    if "$ref" not in schema:
        assert isinstance(value, {"string": str, "boolean": bool}[schema["type"]]), (schema, value)
        return value
    known = api["schemas"][schema["$ref"]]["properties"]
    assert {*mask, *value} <= known.keys(), ({*mask, *value} - known.keys(), schema)
    return {
        name: _masked(api, known[name], mask.get(name, {}), each)
        for name, each in value.items()
        if name in mask or not mask
    }


def _reply(request, name, value, api="drive v3"):
    api, (resource, method) = _discovery(api), name.split(".")
    method = api["resources"][resource]["methods"][method]
    assert re.fullmatch(re.sub(r"{\w+}", "[^/]+", f"/{api['servicePath']}{method['path']}"), request.route)
    assert request.query.keys() <= {*method["parameters"], *api["parameters"]}
    for size in request.query.keys() & {"pageSize", "maxResults"}:
        assert int(request.query[size]) <= int(method["parameters"][size].get("maximum", 200))
    assert request.headers["Authorization"] == "Bearer token"
    return (
        value
        if isinstance(value, bytes)
        else _masked(api, method["response"], _mask(request.query.get("fields", "")), value)
    )


def _paged(request, name, values):
    start = int(request.query.get("pageToken", 0))
    return {name: values[start : start + PAGE]} | (
        {"nextPageToken": str(start + PAGE)} if values[start + PAGE :] else {}
    )


def refusal(reason):
    return 403, {"error": {"code": 403, "message": reason, "errors": [{"domain": "usageLimits", "reason": reason}]}}


class DriveSite(StandIn):
    is_shared_drive = False
    routes = (
        (r"/token", "_token"),
        (r"/drive/v3/files", "_list"),
        (r"/drive/v3/files/(\w+)", "_get"),
        (r"/drive/v3/files/(\w+)/export", "_export"),
        (r"/drive/v3/files/(\w+)/permissions", "_permissions"),
        (r"/drive/v3/changes/startPageToken", "_start"),
        (r"/drive/v3/changes", "_changes"),
        (r"/admin/directory/v1/groups/(\w+)@example.com/members", "_members"),
    )

    def __init__(self, folder):
        super().__init__(folder)
        self.oldest_token = 0
        self.top.grants = [self.grant("ana@example.com")]

    def fields(self):
        key = {
            "client_email": "sync@example.com",
            "private_key": key_and_certificate()[0],
            "token_uri": f"{self.url}/token",
        }
        login = {"service_account": json.dumps(key), "admin": "it@example.com", "api_url": self.url}
        return {"kind": "google_drive", "url": "https://drive.google.com/drive/u/0/folders/n0?usp=sharing", **login}

    def grant(self, name):
        address = name if "@" in name else f"{name}@example.com"
        return {"type": "user" if "@" in name else "group", "emailAddress": address, "role": "reader"}

    def _token(self, request):
        assert request.form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        return {"access_token": "token", "expires_in": 3599}

    def _file(self, node):
        file = {
            "id": node.id,
            "name": node.name,
            "trashed": node.is_deleted,
            "webViewLink": f"{self.url}/open/{node.id}",
        }
        file |= {"mimeType": f"{OWN}folder" if node.text is None else "text/plain", "modifiedTime": str(node.version)}
        file |= {"parents": [node.parent.id]} if node.parent else {}
        if node.text is not None and "mimeType" not in node.extra:
            file |= {
                "size": str(len(node.text.encode())),
                "md5Checksum": hashlib.sha256(node.text.encode()).hexdigest(),
            }
        if self.is_shared_drive:
            return file | {"driveId": "n0", "hasAugmentedPermissions": node.grants is not None} | node.extra
        return file | {"permissions": node.scope().grants} | node.extra

    def _require_drives(self, request):
        assert not self.is_shared_drive or request.query["supportsAllDrives"] == "true"

    def _list(self, request):
        self._require_drives(request)
        assert (request.query["corpora"], request.query.get("driveId")) == (
            ("drive", "n0") if self.is_shared_drive else ("user", None)
        )
        parents = re.findall(r"'(\w+)' in parents", request.query["q"])
        files = [self._file(each) for each in self.standing() if each.parent and each.parent.id in parents]
        return _reply(request, "files.list", _paged(request, "files", files) | {"incompleteSearch": False})

    def _get(self, request, file_id):
        self._require_drives(request)
        node = self.nodes[file_id]
        return _reply(request, "files.get", node.text.encode() if request.query["alt"] == "media" else self._file(node))

    def _export(self, request, file_id):
        import docx
        import openpyxl
        import pptx

        text, saved = self.nodes[file_id].text, io.BytesIO()
        if request.query["mimeType"].endswith("wordprocessingml.document"):
            (made := docx.Document()).add_paragraph(text)
        elif request.query["mimeType"].endswith("spreadsheetml.sheet"):
            (made := openpyxl.Workbook()).active.append([text])
        else:
            (made := pptx.Presentation()).slides.add_slide(made.slide_layouts[0]).shapes.title.text = text
        made.save(saved)
        return _reply(request, "files.export", saved.getvalue())

    def _permissions(self, request, file_id):
        self._require_drives(request)
        return _reply(request, "permissions.list", _paged(request, "permissions", self.nodes[file_id].scope().grants))

    def _start(self, request):
        return _reply(request, "changes.getStartPageToken", {"startPageToken": str(self.clock)})

    def _changes(self, request):
        since = int(request.query["pageToken"])
        if since < self.oldest_token:
            return 410, {"error": {"code": 410}}
        nodes = sorted((each for each in self.nodes.values() if each.changed > since), key=lambda each: each.changed)
        changes = [{"fileId": each.id, "removed": False, "file": self._file(each)} for each in nodes[:PAGE]]
        ends = (
            {"nextPageToken": str(nodes[PAGE - 1].changed)} if nodes[PAGE:] else {"newStartPageToken": str(self.clock)}
        )
        return _reply(request, "changes.list", {"changes": changes} | ends)

    def _members(self, request, group):
        members = [
            {"type": each["type"].upper(), "email": each["emailAddress"]}
            for each in map(self.grant, self.groups[group])
        ]
        return _reply(request, "members.list", _paged(request, "members", members), "admin directory_v1")


class SharedDriveSite(DriveSite):
    is_shared_drive = True
