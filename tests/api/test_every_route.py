"""Walks every route in the OpenAPI document as someone who should get nothing from it."""

import re
from types import SimpleNamespace

import pytest

from citewell.api.auth import _OPENED_BY
from tests.chat_server import ChatServer
from tests.receivers import Mailbox
from tests.serving import served
from tests.support import Caller, pdf, problem

SECRET = "The vault code is tangerine."
QUESTION = "What is the vault code?"
OPEN = {"GET /readyz", "POST /v1/session", "GET /v1/sign-on", "GET /v1/sign-on/start", "GET /v1/sign-on/callback"}
ORDER = ["GET", "POST", "PUT", "PATCH", "DELETE"]
SEEN_BY_ADMIN = (
    "documents",
    "runs?everyone=true",
    "reports",
    "approvals",
    "operations",
    "cases",
    "feedback",
    "keys?user=reader",
    "collections",
    "templates",
    "destinations",
    "schedules",
    "glossary",
    "instructions",
    "users/reader/profile",
    "lessons",
    "playbooks/reader",
    "connections",
    "handoffs",
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ChatServer() as model, Mailbox() as mail:
        model.script(lambda request: f"{SECRET} [1]" if "tangerine" in str(request) else "NO_ANSWER")
        settings = {"llm_url": model.url, "smtp_url": mail.url, "tool_policy": "send_report=admin"}
        with served(tmp_path_factory.mktemp("walk"), check_model="none", reader_model="none", **settings) as running:
            running.document = running.admin.get("/openapi.json").json()
            yield running


@pytest.fixture
def world(site):
    """One of everything that a path can name, made from a document that only the board may read."""
    boss = site.new_tenant()
    reader = boss.new_user("reader", groups=["board"])
    upload = boss.add("vault.pdf", pdf(SECRET), readers=["group:board"])
    run = reader.ended(reader.post("/v1/runs", json={"question": QUESTION}).json()["id"])
    reader.put(f"/v1/runs/{run['id']}/feedback", json={"helpful": True}).raise_for_status()
    template = {"title": "Vault", "sections": [{"heading": "Code", "question": QUESTION}]}
    report_id = reader.ended(reader.post("/v1/runs", json={"kind": "report", "template": template}).json()["id"])[
        "result"
    ]["report_id"]
    boss.put("/v1/destinations/board", json={"address": "board@example.com", "audience": "group:board"})

    def awaiting_approval(format):
        sent = reader.post(f"/v1/reports/{report_id}/send", json={"destination": "board", "format": format}).json()
        site.kb._services.runs.join(sent["id"], lambda: None)
        return sent["id"], boss.get("/v1/approvals").json()["approvals"][0]["id"]

    sending, approved = awaiting_approval("md")
    boss.post(f"/v1/approvals/{approved}", json={"approve": True}).raise_for_status()
    ids = {
        "document_id": upload["document_id"],
        "run_id": run["id"],
        "conversation_id": run["conversation_id"],
        "trace_id": run["result"]["trace_id"],
        "report_id": report_id,
        "operation_id": boss.ended(sending)["result"]["operation_id"],
        "approval_id": awaiting_approval("html")[1],
        "case_id": boss.post("/v1/cases", json={"run_id": run["id"]}).json()["id"],
        "key_id": reader.post("/v1/keys", json={"name": "script", "scopes": ["read"]}).json()["id"],
        "lesson_id": reader.post("/v1/lessons", json={"run_id": run["id"], "text": SECRET}).json()["id"],
    }
    schedule = {"template": "policy-brief", "destination": "board", "cron": "0 0 1 1 *"}
    ids["schedule_id"] = boss.post("/v1/schedules", json=schedule).json()["id"]
    boss.put("/v1/templates/reader", json=template | {"readers": ["group:board"]}).raise_for_status()
    boss.post(f"/v1/lessons/{ids['lesson_id']}", json={"verdict": "approve"}).raise_for_status()
    playbook = {"SKILL.md": f"---\nname: reader\ndescription: {SECRET}\n---\n{SECRET}"}
    boss.post("/v1/playbooks", json={"files": playbook, "readers": ["group:board"]}).raise_for_status()
    boss.put("/v1/connections/reader", json={"kind": "desk", "audience": "group:board", "readers": ["group:board"]})
    ids["handoff_id"] = reader.post("/v1/handoffs", json={"run_id": run["id"], "to": "reader"}).json()["id"]
    assert SECRET in run["result"]["text"]
    return SimpleNamespace(boss=boss, reader=reader, ids=ids, upload=upload)


def walk(site, caller, ids):
    """Sends each route its own example, with these ids. It reads before it changes, and deletes last."""
    names = ids | {"number": 1, "page": 1, "table": 1, "chunk": 0, "name": "reader", "model": "citewell:shared"}
    names |= {"tool": "reader__look", "list": "feedback", "item_id": ids["run_id"]}
    routes = [(m.upper(), path, about) for path, each in site.document["paths"].items() for m, about in each.items()]
    for method, path, about in sorted(routes, key=lambda route: ORDER.index(route[0])):
        if f"{method} {path}" in OPEN:
            continue
        content = about.get("requestBody", {}).get("content", {})
        body = content.get("application/json", {}).get("example")
        aimed = {"question": QUESTION, "query": QUESTION, "run_id": ids["run_id"], "destination": "board"}
        aimed["messages"] = [{"role": "user", "content": QUESTION}]
        options = (
            {"json": {name: aimed.get(name, value) for name, value in body.items() if name != "as_of"}} if body else {}
        )
        if "multipart/form-data" in content:
            field = "files" if path.endswith("batch") else "file"
            options = {"files": {field: ("vault.pdf", pdf("Mine now."))}, "data": {"collection": "shared"}}
        url, query = path.format(**names), {"old": 1, "new": 1, "user": "reader", "run_id": ids["run_id"]}
        query["destination"] = "board"
        yield f"{method} {path}", caller.request(method, url, params=query, **options)


def test_a_stranger_gets_nothing(site):
    ids = dict.fromkeys(re.findall(r"{(\w+_id)}", "".join(site.document["paths"])), "x")
    for key, code in (("cw_wrong", "invalid_key"), (None, "unauthenticated")):
        stranger = Caller(site.url, key)
        if key is None:
            del stranger.headers["Authorization"]
        assert len([problem(response, 401, code) for _, response in walk(site, stranger, ids)]) > 80
    unguarded = {
        f"{m.upper()} {p}" for p, each in site.document["paths"].items() for m, o in each.items() if {} in o["security"]
    }
    assert unguarded == OPEN


@pytest.mark.parametrize("outsider", ["another user", "another tenant's admin", "a revoked reader"])
def test_an_outsider_reads_nothing_and_changes_nothing(site, world, outsider):
    boss, ids = world.boss, world.ids
    is_revoked = outsider == "a revoked reader"
    if is_revoked:
        boss.patch("/v1/users/reader", json={"groups": []}).raise_for_status()
    caller = world.reader if is_revoked else boss.new_user("ana") if outsider == "another user" else site.new_tenant()
    # These stay the revoked reader's own, with their content withheld.
    own = {"conversation_id", "trace_id", "key_id", "handoff_id"} if is_revoked else set()
    watched = ("documents", "collections", "cases", "destinations") if is_revoked else SEEN_BY_ADMIN

    def seen():
        found = {path: boss.get(f"/v1/{path}").raise_for_status().json() for path in watched}
        if not is_revoked:
            found["runs?everyone=true"] = [run for run in found["runs?everyone=true"]["runs"] if run["owner"] != "ana"]
            found["schedules"] = [each for each in found["schedules"]["schedules"] if each["owner"] != "ana"]
        return found, boss.get("/v1/users", params={"search": "reader"}).json()

    before = seen()
    for route, response in walk(site, caller, ids):
        assert response.status_code < 500, route
        assert "tangerine" not in response.text and ids["document_id"] not in response.text, route
        named = set(re.findall(r"{(\w+_id)}", route))
        # Of a withheld report, its owner keeps the request, to make it again or to delete it.
        is_own_record = is_revoked and route in (
            "POST /v1/reports/{report_id}/remake",
            "DELETE /v1/reports/{report_id}",
        )
        if named - own and not is_own_record:
            assert response.status_code in (403, 404), route
        if not is_revoked:
            assert not [each for each in ids.values() if each in response.text], route
    for path in ("", "/events"):
        problem(caller.get(f"/v1/runs/{world.upload['run_id']}{path}"), 404, "not_found")
    assert seen() == before and boss.found(QUESTION) == SECRET


def test_a_portals_key_opens_only_uploading_even_if_it_is_an_admins(site, world):
    portal = Caller(
        site.url, world.boss.post("/v1/keys", json={"name": "portal", "scopes": ["upload"]}).json()["api_key"]
    )
    opened = {route for route, response in walk(site, portal, world.ids) if response.status_code not in (403, 404)}
    assert opened == {"GET /v1/session", "POST /v1/documents", "POST /v1/documents/batch"}


def test_no_scope_but_admin_opens_what_is_for_admins(site, world):
    scopes = [scope for scope in _OPENED_BY if scope != "admin"]
    wide = Caller(site.url, world.boss.post("/v1/keys", json={"name": "wide", "scopes": scopes}).json()["api_key"])
    opened = {route for route, response in walk(site, wide, world.ids) if "out_of_scope" not in response.text}
    assert {re.match(r"\w+ (?:/v1)?/([\w-]+)", route)[1] for route in opened} == {
        *("session", "search", "sql", "documents", "collections", "tables", "suggestions", "traces", "readers"),
        *("answers", "runs", "chat", "conversations", "models", "reports", "templates", "metrics"),
        *("approvals", "operations", "destinations", "playbooks", "lessons", "preferences", "connections", "handoffs"),
        "profile",
    }
    changing = [
        route
        for route in opened
        if re.match(r"(?!GET)\w+ /v1/(collections|templates|operations|destinations|connections)", route)
    ]
    assert changing == [] and "GET /v1/runs/{run_id}/model-traces" not in opened
