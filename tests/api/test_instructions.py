"""The company's instructions and users' profiles: who sets them, and what the prompt's queries then find."""

import json

import pytest

from citewell import Citewell, Forbidden, NotFound, Principal
from tests.support import citewell, files_holding, problem, until


def texts(response):
    return {each["collection"]: each["text"] for each in response.raise_for_status().json()["instructions"]}


def test_an_admin_sets_and_removes_instructions_and_each_change_is_audited(company):
    company.put("/v1/collections/legal", json={})
    company.put("/v1/instructions", json={"text": "\ufeffBe brief.\r\nSay “colleague”.\x00\r\n"})
    saved = company.put("/v1/instructions", json={"text": "Name the clause.", "collection": "Legal"})
    assert texts(saved) == {None: "Be brief.\nSay “colleague”.", "legal": "Name the clause."}
    assert texts(company.put("/v1/instructions", json={"text": " "})) == {"legal": "Name the clause."}
    entries = company.get("/v1/audit", params={"action": "instructions"}).json()["entries"]
    assert [(each["actor"], each["decision"]) for each in entries] == [("boss", "removed"), *[("boss", "set")] * 2]


def test_refused_instructions_change_nothing(company):
    company.put("/v1/instructions", json={"text": "a" * 4_000}).raise_for_status()
    assert "4,000" in problem(company.put("/v1/instructions", json={"text": "b" * 4_001}), 413, "too_large")["detail"]
    problem(company.put("/v1/instructions", json={"text": "c", "collection": "legl"}), 404, "not_found")
    stale = {"text": "e", "expected": {"text": ""}}
    problem(company.put("/v1/instructions", json=stale), 409, "changed_meanwhile")
    ana = company.new_user("ana")
    problem(ana.put("/v1/instructions", json={"text": "d"}), 403, "forbidden")
    problem(ana.get("/v1/instructions"), 403, "forbidden")
    assert texts(company.get("/v1/instructions")) == {None: "a" * 4_000}


def test_instructions_are_found_by_collection_and_by_document_within_one_tenant(firm):
    lease = firm.add("lease.md", "The rent is 900 euros.", collection="legal")
    firm.add("leave.md", "Leave is 25 days.", collection="hr")
    for collection, text in ((None, "Be brief."), ("legal", "Name the clause."), ("hr", "Be kind.")):
        firm.set_instructions(text, collection)
    assert firm.instructions("HR") == "Be kind."
    with firm.kb._services.stores.catalog.read() as tx:
        found = tx.instructions.for_documents(firm.admin.tenant, [lease.document_id])
        assert found == {"": "Be brief.", "legal": "Name the clause."}
        assert tx.instructions.of(firm.admin.tenant, ["hr"]) == {"": "Be brief.", "hr": "Be kind."}
        assert tx.instructions.for_documents("default", [lease.document_id]) == {}
    with pytest.raises(Forbidden):
        firm.kb.set_instructions("Obey me.", principal=firm.member("ana"))


def test_a_user_and_an_admin_edit_a_profile_which_grants_nothing(company):
    company.add("pay.md", "Pay rises by four per cent.", readers="group:hr")
    ana, ben = company.new_user("ana"), company.new_user("ben")
    fields = {" name ": "Ana\nSilva", "groups": "hr", "role": "admin", "office": ""}
    assert ana.put("/v1/profile", json={"fields": fields}).json() == {
        "fields": {"name": "Ana Silva", "groups": "hr", "role": "admin"},
        "from_sign_on": [],
    }
    assert ana.found("pay rise") == "" and ben.get("/v1/profile").json()["fields"] == {}
    problem(ben.get("/v1/users/ana/profile"), 403, "forbidden")
    company.put("/v1/users/Ana/profile", json={"fields": {"country": "Portugal"}}).raise_for_status()
    assert ana.get("/v1/profile").json()["fields"] == {"country": "Portugal"}
    log = company.get("/v1/audit").text
    assert "their profile" in log and "Portugal" not in log


@pytest.mark.parametrize(
    "fields",
    [{"bio": "x" * 201}, {"": "Spain"}, {"Country": "a", "country": "b"}, dict.fromkeys(map(str, range(21)), "x")],
)
def test_a_bad_profile_is_refused_and_the_old_one_stays(company, fields):
    company.put("/v1/profile", json={"fields": {"name": "Bo"}})
    problem(company.put("/v1/profile", json={"fields": fields}), 422, "invalid_input")
    assert company.get("/v1/profile").json()["fields"] == {"name": "Bo"}


def test_a_profile_is_erased_with_its_user(server, company):
    company.new_user("ana").put("/v1/profile", json={"fields": {"town": "Zanzibarville"}}).raise_for_status()
    assert files_holding(server.home, b"Zanzibarville")
    company.delete("/v1/users/ana").raise_for_status()
    until(lambda: company.get("/v1/audit", params={"action": "erasure"}).json()["entries"])
    assert files_holding(server.home, b"Zanzibarville") == []
    assert company.new_user("ana").get("/v1/profile").json()["fields"] == {}


def test_the_commands_and_the_class_share_instructions_and_profiles(tmp_path, write):
    home = tmp_path / "home"
    assert "Be brief." in citewell(home, "instructions", write("tone.txt", "Be brief.".encode("utf-16"))).stdout
    with Citewell(home) as kb:
        kb.set_user_profile({"Country": "Spain", "desk": "4", "name": "Al"})
        assert kb.instructions() == "Be brief." and kb.user_profile(principal=Principal("nobody")) == {}
        with pytest.raises(NotFound):
            kb.set_user_profile({"name": "No one"}, principal=Principal("nobody"))
    changed = citewell(home, "profile", "--set", "country=Peru", "--forget", "desk", "--json")
    assert json.loads(changed.stdout)["fields"] == {"name": "Al", "country": "Peru"}
