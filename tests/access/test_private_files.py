"""What members keep to themselves stays out of an admin's questions, and an attachment goes with its conversation."""

from datetime import timedelta

import pytest

from citewell.admin import retention
from citewell.store.queries.base import now
from tests.serving import KEYWORDS_ONLY, served
from tests.support import long_text, problem

QUESTION = "When is the interview with Rival Ltd?"
PRIVATE = "# Plans\n\n## Interview\n\nThe interview with Rival Ltd is on Friday."


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with served(tmp_path_factory.mktemp("private"), conversation_days=30, **KEYWORDS_ONLY) as running:
        yield running


@pytest.fixture
def boss(site):
    return site.new_tenant()


def ask(caller, **fields):
    return caller.post("/v1/answers", json={"question": QUESTION, **fields}).raise_for_status().json()


def keys(caller):
    return {each["key"].rpartition("/")[2] for each in caller.get("/v1/documents").json()["documents"]}


def test_an_admin_finds_a_members_private_file_only_by_naming_it_or_its_collection(boss):
    ana = boss.new_user("ana")
    plans = ana.add("plans.md", PRIVATE)["document_id"]
    ana.add("debts.csv", "lender,amount\nRival,900\nBank,100\n")

    def shown(**filters):
        return [
            "Friday" in boss.found(QUESTION, **filters),
            "Friday" in str(ask(boss, **filters)),
            "Plans" in boss.get("/v1/suggestions", params=filters).text,
        ]

    assert shown() == [False] * 3
    assert shown(collection="personal:ana") == shown(documents=[plans]) == [True] * 3
    assert boss.get("/v1/tables").json()["tables"] == []
    total = {"sql": "SELECT sum(amount) FROM debts"}
    assert boss.post("/v1/sql", json=total).status_code >= 400
    assert boss.post("/v1/sql", json=total | {"collection": "personal:ana"}).json()["rows"] == [[1000]]
    assert "Friday" in boss.get(f"/v1/documents/{plans}/versions/1/chunks/0").text and "Friday" in ana.found(QUESTION)


def test_an_admin_still_finds_their_own_shared_and_company_documents_among_many_private_ones(boss):
    ana = boss.new_user("ana")
    ana.add("private.md", long_text(500))
    ana.add("open.md", "Ana says that a pump is green.", readers="everyone")
    boss.add("own.md", "My own pump is red.", collection="personal:boss")
    boss.add("board.md", "The board wants a new pump.", readers="group:board")
    hits = boss.hits("pump unit serviced weeks")
    assert {hit["source"]["key"] for hit in hits} == {"open.md", "own.md", "board.md"}


def test_deleting_a_conversation_deletes_the_attachments_that_nothing_else_needs(boss):
    ana = boss.new_user("ana")

    def attach(name, **fields):
        return ana.add(name, f"{PRIVATE} See {name}.", key=f"attached/1234567890/{name}", **fields)["document_id"]

    only, twice, shared = attach("only.md"), attach("twice.md"), attach("shared.md", readers="everyone")
    filed = ana.add("filed.md", PRIVATE, key="attached/2024/filed.md")["document_id"]
    first = ask(ana, documents=[only, twice, shared, filed])["conversation_id"]
    second = ask(ana, documents=[twice])["conversation_id"]
    unasked = attach("unasked.md", origin=first)
    going = ana.get(f"/v1/conversations/{first}/attachments").json()["documents"]
    assert {each["id"] for each in going} == {only, unasked}
    problem(boss.get(f"/v1/conversations/{first}/attachments"), 404, "not_found")
    ana.delete(f"/v1/conversations/{first}").raise_for_status()
    assert keys(ana) == {"twice.md", "shared.md", "filed.md"}
    ana.delete(f"/v1/conversations/{second}").raise_for_status()
    assert keys(ana) == {"shared.md", "filed.md"}


def test_deleting_a_conversation_says_first_what_was_made_elsewhere_from_its_attachment(boss):
    ana = boss.new_user("ana")
    attached = ana.add("plans.md", PRIVATE, key="attached/1234567890/plans.md")["document_id"]
    conversation = ask(ana, documents=[attached])["conversation_id"]
    ask(ana)
    template = {"title": "Diary", "sections": [{"heading": "Next", "question": QUESTION}]}
    ana.ended(ana.post("/v1/runs", json={"kind": "report", "template": template}).json()["id"])
    found = ana.get(f"/v1/conversations/{conversation}/attachments").json()["dependents"]
    assert (found["answers"], found["own_titles"]) == (1, ["Diary"])


def test_retention_takes_an_attachment_with_the_last_of_its_conversations(site, boss, monkeypatch):
    attached = boss.add("plans.md", PRIVATE, key="attached/1234567890/plans.md", collection="personal:boss")
    for _ in range(2):
        ask(boss, documents=[attached["document_id"]])
    monkeypatch.setattr(retention, "now", lambda: now() + timedelta(days=31))
    site.services.admin.retention.apply()
    assert keys(boss) == set() and boss.get("/v1/conversations").json()["conversations"] == []
