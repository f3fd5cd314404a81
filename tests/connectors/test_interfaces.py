"""Connectors through the HTTP API and the commands, and what another tenant's admin may point one at."""

import ast
import inspect
import json
import socket
from contextlib import closing
from dataclasses import replace

import pytest

from citewell import Citewell, Forbidden
from citewell.connectors.base import SourceContext
from citewell.connectors.network import SourceSession, public_addresses
from tests.connectors.graph import GraphSite
from tests.connectors.sites import FolderSite, Nginx, SitemapSite, WebDavSite
from tests.serving import KEYWORDS_ONLY, served
from tests.support import citewell, files_holding, problem


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with served(tmp_path_factory.mktemp("connectors"), **KEYWORDS_ONLY) as running:
        yield running


def synced(caller, name, **how):
    response = caller.post(f"/v1/connectors/{name}/sync", json=how or None)
    assert response.status_code == 202, response.text
    return caller.ended(response.json()["id"])


def test_credentials_are_encrypted_never_shown_and_never_sent_elsewhere(host, tmp_path):
    admin, path = host.admin, "/v1/connectors/dav"
    with closing(WebDavSite(tmp_path)) as site:
        site.put("figs.md", "We sell figs.")
        shown = admin.put(path, json=site.fields() | {"readers": ["everyone"]}).raise_for_status()
        assert shown.json()["secrets"] == ["password"] and "same" not in shown.text + admin.get("/v1/connectors").text
        assert files_holding(host.services.settings.home, json.dumps("sésame").encode()) == []
        admin.patch(path, json={"sync_minutes": 5}).raise_for_status()
        assert synced(admin, "dav")["status"] == "succeeded" and admin.get(path).json()["documents"] == 1
        problem(admin.patch(path, json={"url": "http://127.0.0.1:1/"}), 422, "secret_needed")
        problem(admin.post(f"{path}/test", json=site.fields() | {"password": "wrong"}), 503, "source_refused")
        assert "no field `pasword`" in problem(admin.patch(path, json={"pasword": "x"}), 422, "invalid_input")["detail"]
    member = admin.new_user("mo")
    assert member.hits("figs")[0]["source"]["url"].endswith("/dav%20files/figs.md")
    problem(member.get(path), 403, "forbidden")
    problem(host.new_tenant().get(path), 404, "not_found")
    assert admin.delete(path).json()["documents"] == 1 and member.hits("figs") == []


def test_people_are_matched_by_verified_address_or_directory_id_also_when_they_join_later(host, tmp_path):
    admin = host.admin
    with closing(GraphSite(tmp_path)) as site:
        site.put("pay.md", "We sell shares.")
        site.allow("pay.md", group=["ana@example.com", "bo@example.com"])
        admin.put("/v1/connectors/hr", json=site.fields()).raise_for_status()
        synced(admin, "hr")
        ana, bo, named_so = admin.new_user("ana@example.com"), admin.new_user("b"), admin.new_user("bo@example.com")
        with host.services.stores.catalog.write() as tx:
            tx.accounts.save_identity(replace(tx.accounts.user_named("default", "b"), directory_id="ID-bo"))
        admin.patch("/v1/users/bo@example.com", json={"email": ""}).raise_for_status()
        assert [len(each.hits("shares")) for each in (ana, bo, named_so)] == [1, 1, 0]
        answer = ana.ended(ana.post("/v1/runs", json={"question": "Do we sell shares?"}).json()["id"])
        assert answer["result"]["citations"][0]["source"]["url"].startswith(f"{site.url}/open/")
        site.allow("pay.md", group=["bo@example.com"])
        synced(admin, "hr", permissions_only=True)
        assert ana.hits("shares") == [] and ana.get(f"/v1/runs/{answer['id']}").status_code == 404
    admin.delete("/v1/connectors/hr")


def test_an_erased_users_name_gives_the_next_user_of_that_name_nothing(host, tmp_path):
    admin, site = host.admin, FolderSite(tmp_path)
    site.put("plums.md", "We sell plums.")
    admin.put("/v1/connectors/plums", json=site.fields() | {"readers": ["user:lee"]}).raise_for_status()
    synced(admin, "plums")
    assert admin.new_user("lee").found("plums")
    admin.delete("/v1/users/lee").raise_for_status()
    synced(admin, "plums")
    assert not admin.new_user("lee").found("plums")
    admin.delete("/v1/connectors/plums")


def test_only_the_installations_admins_may_name_a_path_or_an_internal_address(host, tmp_path):
    boss, path = host.new_tenant(), "/v1/connectors/src"
    with closing(SitemapSite(tmp_path)) as site:
        site.put("figs.md", "We sell figs.")
        closed = [
            {"kind": "folder", "url": str(site.root)},
            {"kind": "git", "url": str(site.root)},
            {"kind": "smb", "url": "//127.0.0.1/docs", "username": "a", "password": "b"},
            {"kind": "s3", "url": "s3://bucket", "endpoint_url": site.server.url},
            {"kind": "git", "url": site.server.url.replace("http", "https")},
            {"kind": "webdav", "url": site.server.url.replace("127.0.0.1", "localhost")},
            site.fields(),
        ]
        assert {boss.put(path, json=each | {"paused": True}).status_code for each in closed} == {403}
        problem(boss.post(f"{path}/test", json=site.fields()), 403, "internal_address")
        problem(boss.post("/v1/sync", json={"url": str(site.root)}), 403, "forbidden")
        assert site.server.asked() == []
        host.admin.put(
            path, json=site.fields() | {"exclude": ["hr"]}, headers={"Citewell-Tenant": boss.tenant}
        ).raise_for_status()
        problem(boss.patch(path, json={"exclude": []}), 403, "internal_address")
        boss.patch(path, json={"readers": ["everyone"]}).raise_for_status()
        assert synced(boss, "src")["status"] == "succeeded" and boss.found("figs")
        problem(boss.patch(path, json={"url": f"{site.server.url}/other.xml"}), 403, "internal_address")
    boss.delete(path)


def resolving(monkeypatch, *addresses):
    answers = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (each, 0)) for each in addresses]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)


@pytest.mark.parametrize(
    "address", ["10.1.2.3", "169.254.1.1", "100.64.0.1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]
)
def test_a_name_is_internal_if_any_of_its_addresses_is(monkeypatch, address):
    """Only the resolver is asked, and it is a fake. Nothing connects."""
    resolving(monkeypatch, "93.184.215.14")
    assert public_addresses("wiki.test") == ["93.184.215.14"]
    resolving(monkeypatch, "93.184.215.14", address)
    with pytest.raises(Forbidden):
        public_addresses("wiki.test")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_name_that_later_resolves_to_an_internal_address_is_refused_as_it_connects(tmp_path, monkeypatch, scheme):
    monkeypatch.setenv("no_proxy", "*")
    with closing(Nginx(tmp_path, tmp_path)) as server:
        resolving(monkeypatch, "127.0.0.1")
        session = SourceSession(SourceContext(name="src", is_trusted=False, workdir=tmp_path, max_bytes=1))
        with pytest.raises(Forbidden, match="internal"):
            session.get(f"{scheme}://wiki.test:{server.port}/")
        assert server.asked() == []


def test_the_commands_add_sync_show_and_remove(server, tmp_path):
    def run(*arguments):
        return citewell(server.home, "connectors", *arguments, DAV="sésame")

    with closing(WebDavSite(tmp_path)) as site:
        site.put("quince.md", "We sell quince.")
        site.put("empty.md", "")
        login = ("--set", "username=ana", "--set", "password=env:DAV")
        assert (
            "for group:hr" in run("add", "cli", "webdav", site.fields()["url"], "--reader", "group:hr", *login).stdout
        )
        done = run("sync", "cli")
        assert done.returncode == 1 and "1 failed" in done.stdout
    shown = json.loads(run("show", "cli", "--json").stdout)
    assert (shown["documents"], [each["path"] for each in shown["failed_items"]]) == (1, ["empty.md"])
    assert run("remove", "cli").stdout == "Removed cli, with its documents (1).\n"


def test_no_method_of_the_library_hands_on_a_principal_before_its_source_groups_are_looked_up():
    for method in ast.parse(inspect.getsource(Citewell)).body[0].body:
        code = ast.unparse(method)
        if getattr(method, "name", "_acting") == "_acting" or "principal = self._acting(principal)" in code:
            continue
        own_calls = (n for n in ast.walk(method) if isinstance(n, ast.Call) and ast.unparse(n.func).count(".") == 1)
        handed = {
            given
            for call in own_calls
            if ast.unparse(call.func).startswith("self.")
            for given in (*call.args, *(each.value for each in call.keywords))
        }
        uses = {node for node in ast.walk(method) if isinstance(node, ast.Name) and node.id == "principal"}
        assert uses <= handed, f"{method.name} has to pass `self._acting(principal)`"
