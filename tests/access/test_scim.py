"""SCIM, by scim2-tester and in the requests that Entra and Okta send."""

import pytest
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import Status, check_server

from citewell.access.scim import ScimServer
from citewell.core import extras
from tests.serving import KEYWORDS_ONLY, served
from tests.support import Caller, problem

USER, GROUP = (f"urn:ietf:params:scim:schemas:core:2.0:{kind}" for kind in ("User", "Group"))
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"


class Directory(Caller):
    def __init__(self, site):
        self.boss = site.new_tenant()
        key = self.boss.post("/v1/keys", json={"name": "directory", "scopes": ["scim"]}).json()["api_key"]
        super().__init__(f"{site.url}/scim/v2", key)
        self.site, self.headers["Content-Type"] = site, "application/scim+json; charset=utf-8"

    def person(self, name, **attributes):
        response = self.post("/Users", json={"schemas": [USER], "userName": name, "active": True, **attributes})
        return response.raise_for_status().json()["id"]

    def group(self, name, *members):
        body = {"schemas": [GROUP], "displayName": name, "members": [{"value": each} for each in members]}
        return self.post("/Groups", json=body).raise_for_status().json()["id"]

    def change(self, path, *operations):
        body = {"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": operations}
        response = self.patch(path, json=body)
        assert response.is_success, response.text

    def ids(self, path, **params):
        return [each["id"] for each in self.get(path, params=params).raise_for_status().json().get("Resources", [])]

    def users(self, field):
        return {
            each["name"]: each[field] for each in self.boss.get("/v1/users").json()["users"] if each["name"] != "boss"
        }

    def caller(self, name):
        return Caller(self.site.url, self.boss.post(f"/v1/users/{name}/key").json()["api_key"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with served(tmp_path_factory.mktemp("scim"), oidc_admin_group="Admins", **KEYWORDS_ONLY) as running:
        yield running


@pytest.fixture
def directory(site):
    return Directory(site)


def test_scim2_tester_finds_nothing_wrong(directory):
    results = check_server(SyncSCIMClient(directory), seed=1)
    assert [(each.title, each.reason) for each in results if each.status in (Status.ERROR, Status.CRITICAL)] == []
    assert len(results) > 100


def test_entra_provisions_updates_and_deactivates_a_user_who_loses_access_at_once(directory):
    assert directory.ids("/Users", filter='userName eq "ana@corp.local"') == []
    body = {
        "schemas": [USER, ENTERPRISE, "urn:ietf:params:scim:schemas:extension:CustomExtensionName:2.0:User"],
        "externalId": "0A21F0F2-8D2A-4F8E-BF98-7363C4AED4EF",
        "userName": "Ana@corp.local",
        "active": True,
        "meta": {"resourceType": "User"},
        "name": {"formatted": "Ana Silva", "familyName": "Silva", "givenName": "Ana"},
        "roles": [],
        "urn:ietf:params:scim:schemas:extension:CustomExtensionName:2.0:User": {"tag": "701984"},
    }
    ana = directory.post("/Users", json=body).raise_for_status().json()["id"]
    assert directory.post("/Users", json=body).json()["scimType"] == "uniqueness"
    directory.change(
        f"/Users/{ana}?aadOptscim062020",
        {"op": "Add", "path": 'emails[type eq "work"].value', "value": "Ana.Silva@corp.local"},
        {"op": "Replace", "path": "name.familyName", "value": "Costa"},
        {"op": "Add", "path": f"{ENTERPRISE}:manager", "value": directory.person("bo@corp.local")},
        {"op": "replace", "value": {"name.givenName": "Anna", f"{ENTERPRISE}:employeeNumber": "7"}},
    )
    stored = directory.get(f"/Users/{ana}").json()
    assert (stored["name"]["givenName"], stored["name"]["familyName"], stored[ENTERPRISE]["employeeNumber"]) == (
        "Anna",
        "Costa",
        "7",
    )
    for found_by in (
        'userName eq "ANA@corp.local"',
        'emails[type eq "work"].value eq "ana.silva@corp.local"',
        f'externalId eq "{body["externalId"]}"',
    ):
        assert directory.ids("/Users", filter=found_by) == [ana]
    assert directory.users("email")["Ana@corp.local"] == "ana.silva@corp.local"
    assert directory.users("directory_id")["Ana@corp.local"] == body["externalId"].lower()

    caller = directory.caller("ana@corp.local")
    assert caller.get("/v1/documents").is_success
    directory.change(f"/Users/{ana}", {"op": "Replace", "path": "active", "value": "False"})
    problem(caller.get("/v1/documents"), 401, "user_disabled")
    assert directory.get(f"/Users/{ana}").json()["active"] is False
    directory.change(f"/Users/{ana}", {"op": "Replace", "path": "active", "value": "True"})
    assert caller.get("/v1/documents").is_success


def test_entra_removes_one_member_by_a_list_of_values_and_the_others_keep_reading(directory):
    directory.boss.add("pay.md", "Pay rises by four per cent.", readers=["group:hr"])
    ana, bo, cy = map(directory.person, ("ana", "bo", "cy"))
    hr = directory.group("HR")
    path = f"/Groups/{hr}"
    directory.change(
        path, {"op": "Add", "path": "members", "value": [{"$ref": None, "value": each} for each in (ana, bo)]}
    )
    directory.change(path, {"op": "Add", "path": "members", "value": [{"value": each} for each in (bo, cy, "erased")]})
    callers = {name: directory.caller(name) for name in ("ana", "bo")}
    assert "four per cent" in callers["ana"].found("pay")
    directory.change(path, {"op": "Remove", "path": "members", "value": [{"$ref": None, "value": ana}]})
    directory.change(path, {"op": "Remove", "path": "members", "value": []})
    assert not callers["ana"].found("pay") and callers["bo"].found("pay")
    assert [each["value"] for each in directory.get(path).json()["members"]] == [bo, cy]
    [listed] = directory.get(
        "/Groups", params={"filter": 'displayName eq "hr"', "excludedAttributes": "members"}
    ).json()["Resources"]
    assert "members" not in listed
    assert [directory.ids("/Groups", filter=f'id eq "{hr}" and members[value eq "{each}"]') for each in (ana, bo)] == [
        [],
        [hr],
    ]


def test_okta_replaces_and_deactivates_users_pushes_groups_and_its_password_is_not_kept(directory):
    emails = [{"primary": True, "value": "di@example.com", "type": "work"}]
    di = directory.person(
        "di@example.com", emails=emails, externalId="00ujl29u0le5T6Aj10h7", groups=[], password="1mz050nq"
    )
    ed, team = directory.person("ed@example.com"), directory.group("Team")
    directory.change(
        f"/Groups/{team}", {"op": "add", "path": "members", "value": [{"value": di, "display": "di@example.com"}]}
    )
    directory.change(f"/Groups/{team}", {"op": "replace", "value": {"id": team, "displayName": "Sales"}})
    assert directory.users("groups") == {"di@example.com": ["Sales"], "ed@example.com": []}
    directory.change(
        f"/Groups/{team}",
        {"op": "remove", "path": f'members[value eq "{di}"]'},
        {"op": "add", "path": "members", "value": [{"value": ed, "display": "ed@example.com"}]},
    )
    assert directory.users("groups") == {"di@example.com": [], "ed@example.com": ["Sales"]}
    directory.change(f"/Groups/{team}", {"op": "replace", "path": "members", "value": [{"value": di}]})
    assert directory.users("groups") == {"di@example.com": ["Sales"], "ed@example.com": []}

    directory.change(f"/Users/{di}", {"op": "replace", "value": {"active": False}})
    directory.put(f"/Users/{ed}", json=directory.get(f"/Users/{ed}").json() | {"active": False}).raise_for_status()
    assert set(directory.users("disabled").values()) == {True}
    pages = [directory.get("/Users", params={"startIndex": start, "count": 1}).json() for start in (1, 2)]
    assert [(page["totalResults"], page["Resources"][0]["id"]) for page in pages] == [(2, di), (2, ed)]
    with directory.site.services.stores.catalog.read() as tx:
        assert "1mz050nq" not in str(tx.scim.found(directory.boss.tenant, "User", {}))


def test_an_existing_user_is_taken_over_and_keeps_the_groups_that_the_directory_does_not_have(directory):
    directory.boss.new_user("flo@example.com", groups=["gym", "hr"])
    directory.boss.new_user("robot", groups=["hr"])
    flo = directory.person("f.lo@corp.example", emails=[{"type": "work", "value": "Flo@example.com"}])
    hr = directory.group("HR")
    assert directory.users("groups") == {"flo@example.com": ["gym"], "robot": ["hr"]}
    problem(directory.boss.patch("/v1/users/flo@example.com", json={"groups": ["gym", "hr"]}), 409, "from_scim")
    assert directory.boss.patch("/v1/users/flo@example.com", json={"groups": ["chess"]}).is_success
    directory.change(f"/Groups/{hr}", {"op": "add", "path": "members", "value": [{"value": flo}]})
    assert directory.users("groups")["flo@example.com"] == ["HR", "chess"]
    directory.delete(f"/Groups/{hr}").raise_for_status()
    assert directory.users("groups") == {"flo@example.com": ["chess"], "robot": ["hr"]}


def test_nested_groups_are_expanded_even_in_a_cycle_and_decide_who_is_an_admin(directory):
    inner = directory.group("IT", directory.person("gus"))
    outer = directory.group("Admins", inner)
    directory.change(f"/Groups/{inner}", {"op": "add", "path": "members", "value": [{"value": outer}]})
    assert (directory.users("groups"), directory.users("role")) == ({"gus": ["Admins", "IT"]}, {"gus": "admin"})
    directory.change(f"/Groups/{outer}", {"op": "remove", "path": "members"})
    assert (directory.users("groups"), directory.users("role")) == ({"gus": ["IT"]}, {"gus": "member"})


def test_the_next_person_with_a_deleted_users_name_gets_nothing_of_theirs(directory):
    first = directory.person("jo@example.com", externalId="jo")
    directory.group("HR", first)
    leaver = directory.caller("jo@example.com")
    leaver.add("diary.md", "My diary is private.")
    assert (
        directory.delete(f"/Users/{first}").status_code == 204 and directory.get(f"/Users/{first}").status_code == 404
    )
    problem(leaver.get("/v1/documents"), 401, "user_disabled")
    assert directory.person("jo@example.com", externalId="jo") != first
    assert directory.users("email") == {"jo@example.com": None, "jo@example.com (2)": "jo@example.com"}
    assert not directory.caller("jo@example.com (2)").found("diary")
    directory.boss.delete("/v1/users/jo@example.com (2)").raise_for_status()
    assert directory.ids("/Users") == []


def test_a_routine_update_does_not_enable_a_user_whom_an_admin_disabled_and_deactivating_always_holds(directory):
    path = f"/Users/{directory.person('kai')}"
    directory.boss.patch("/v1/users/kai", json={"disabled": True})
    directory.put(path, json={"schemas": [USER], "userName": "kai", "active": True, "title": "Chef"}).raise_for_status()
    assert directory.users("disabled") == {"kai": True}
    for _ in range(2):
        directory.change(path, {"op": "replace", "path": "active", "value": False})
        assert directory.users("disabled") == {"kai": True}
        directory.boss.patch("/v1/users/kai", json={"disabled": False})


def test_only_an_admins_key_provisions_in_its_own_tenant_and_the_scope_opens_nothing_else(site, directory):
    lea, other = directory.person("lea"), Directory(site)
    assert other.get(f"/Users/{lea}").status_code == 404 and other.ids("/Users") == []
    assert "members" not in other.get(f"/Groups/{other.group('HR', lea)}").json()
    problem(Caller(site.url, directory.key).get("/v1/users"), 403, "out_of_scope")
    member = directory.caller("lea")
    problem(member.post("/v1/keys", json={"name": "mine", "scopes": ["scim"]}), 403, "forbidden")
    for caller, status in ((member, 403), (Caller(site.url, "wrong"), 401), (directory.boss, 200)):
        response = caller.get("/scim/v2/Users")
        assert (response.status_code, response.headers["content-type"]) == (status, "application/scim+json")
    site.admin.post("/scim/v2/Users", json={"schemas": [USER], "userName": "Admin", "active": False}).raise_for_status()
    assert [each["disabled"] for each in site.admin.get("/v1/users").json()["users"]] == [False, True]


def test_a_bad_request_is_a_scim_error_and_changes_nothing(directory):
    for body in ("{", "[]", '{"userName": "a/b"}', f'{{"schemas": ["{USER}"], "userName": "a\\u0000"}}'):
        assert directory.post("/Users", content=body).json()["status"] == "400"
    assert directory.get("/Users", params={"filter": "userName eq"}).json()["scimType"] == "invalidFilter"
    assert directory.get("/Users", params={"startIndex": 10**30}).status_code in (200, 400)
    assert directory.users("id") == {}


def test_a_missing_library_names_its_install_command(site, monkeypatch):
    assert isinstance(site.services.access.scim, ScimServer)
    monkeypatch.delitem(vars(site.services.access), "scim")
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert 'pip install ".[scim]"' in site.admin.get("/scim/v2/Users").json()["detail"]
