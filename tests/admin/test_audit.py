import csv
import hashlib
import io
import json
import sqlite3
from contextlib import closing

import pytest

from citewell import Citewell
from citewell.answer.request import answer_input
from tests.serving import KEYWORDS_ONLY, over_http
from tests.support import citewell, pdf, problem, sales_csv, until


def entries(caller, **filters):
    return caller.get("/v1/audit", params=filters).raise_for_status().json()["entries"]


def test_the_log_outlives_a_document_and_is_found_by_its_key_without_holding_it(company):
    ana = company.new_user("ana", groups=["hr"])
    url = f"/v1/documents/{company.add('Layoffs.md', 'Ten posts go.', readers=['group:hr'])['document_id']}"
    ana.get(f"{url}/versions/1/file")
    company.patch(url, json={"readers": []})
    company.patch(f"{url}/versions/1", json={"effective_from": "2026-01-01"})
    company.delete(url, headers={"X-Request-ID": "case-17"})
    found = entries(company, search="Layoffs.md")
    assert [(each["actor"], each["decision"]) for each in reversed(found)] == [
        ("boss", "added"),
        ("ana", "downloaded"),
        *(("boss", decision) for decision in ("shared", "dated", "deleted")),
    ]
    assert "Layoffs" not in str(entries(company)) and entries(company, search="case-17") == found[:1]
    assert entries(company, actor="ANA", action="Document") == [found[3]]
    assert entries(company, search="GROUP:hr") == [found[2], found[4]]
    assert found[2]["why"].startswith("for its owner; was for group:hr")
    assert entries(company, until="2020-01-01") == [] and entries(company, since="2020-01-01") == entries(company)
    problem(company.get("/v1/audit", params={"since": "soon"}), 422, "bad_date")
    problem(ana.get("/v1/audit/export"), 403, "forbidden")


def test_the_log_shows_and_searches_a_documents_current_name_and_stays_intact(company, server):
    added = company.add("Draft 7.md", "# Éclair budget\n\nTen posts go.")
    url = f"/v1/documents/{added['document_id']}"
    company.patch(url, json={"key": "hr/Layoffs 2027.md", "authority": 2}).raise_for_status()
    everything = entries(company, action="document")
    assert {each["name"] for each in everything} == {"hr/Layoffs 2027.md"}
    assert [entries(company, search=words) for words in ("layoffs", "2027 HR", "éclair")] == [everything] * 3
    assert entries(server.new_tenant(), search="layoffs") == []
    assert "Layoffs 2027" in company.get("/v1/audit/export", params={"format": "csv"}).text
    company.delete(url)
    assert entries(company, search="layoffs") == [] and "Layoffs" not in company.get("/v1/audit/export").text
    assert company.get("/v1/audit/verify").json()["intact"]


def test_a_merged_document_goes_by_the_name_of_the_one_that_it_joined(company):
    old, new = (company.add(name, f"The limit is in {name}.")["document_id"] for name in ("Travel.md", "Next.md"))
    company.post(f"/v1/documents/{new}/merge", json={"into": old}).raise_for_status()
    assert {each["document_id"] for each in entries(company, search=new)} == {old}
    assert {(each["subject"], each["name"]) for each in entries(company, search="trav")} == {
        (old, "Travel.md"),
        (new, "Travel.md"),
    }


def test_the_log_says_what_changed_in_a_database_and_names_its_tables(firm, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE customer (name TEXT, email TEXT)")
    firm.add_database("shop", tmp_path / "shop.db")
    firm.change_database("shop", hidden_columns={"customer": ["email"]})
    firm.change_database("shop", hidden_columns={"customer": []}, readers=["group:sales"], authority=1)
    assert [each.why for each in reversed(firm.audit(action="database"))] == [
        "table customer is new, for admins",
        "hid customer.email",
        "authority 1, was 0; table customer is for group:sales, was for admins; showed customer.email again",
    ]
    firm.sql("SELECT count(*) FROM shop.customer")
    assert [each.name for each in firm.audit(search="shop.cust")] == ["shop.customer"]


def test_the_log_says_who_opened_a_document_and_what_drew_on_it(company):
    ana = company.new_user("ana")
    version = f"/v1/documents/{company.add('Leave.pdf', pdf('Leave is 25 days.'), readers='everyone')['document_id']}"
    company.add("sales.csv", sales_csv(20), readers="everyone", collection="numbers")
    hidden = company.add("Pay.md", "Leave pay is secret.")["document_id"]

    def read(name):
        return [(each["actor"], each["decision"]) for each in entries(company, search=name, action="read")[::-1]]

    for part in ("view", "pages/1.png", "blocks", "chunks/0"):
        ana.get(f"{version}/versions/1/{part}").raise_for_status()
    problem(ana.get(f"/v1/documents/{hidden}/versions/1/view"), 404, "not_found")
    ana.hits("leave", collection="shared")
    asked = {"question": "How many days of leave are there?", "collection": "shared"}
    answer = ana.ended(ana.post("/v1/runs", json=asked).json()["id"])
    ana.post("/v1/sql", json={"sql": "SELECT sum(amount) FROM sales"}).raise_for_status()
    template = {"title": "Leave", "sections": [{"heading": "Days", "question": asked["question"]}]}
    ana.ended(ana.post("/v1/runs", json=asked | {"kind": "report", "template": template}).json()["id"])
    assert read("Leave.pdf") == [("ana", how) for how in ("opened", "search", "answer", "report")]
    assert (read("sales.csv"), read("Pay.md")) == ([("ana", "query")], [])
    assert [each["why"] for each in entries(company, run_id=answer["id"], action="read")] == ["version 1"]
    assert "Leave" not in str([each | {"name": None} for each in entries(company)])
    assert company.get("/v1/audit/verify").json()["intact"]


def test_a_cancelled_run_is_recorded_with_what_it_had_read(firm):
    services, document_id = firm.kb._services, firm.add("leave.md", "Leave is 25 days.").document_id
    template = {"title": "Leave", "sections": [{"heading": "Days", "question": "How many days of leave?"}] * 2}
    given = services.reports.workflow.input_of(firm.admin, answer_input("report", None, None, None), template, {}, None)
    run_id = services.runs.create(firm.admin, "report", given, converses=False)
    until(lambda: services.backend.engine.advance(run_id).progress["done"])
    services.runs.cancel(firm.admin, run_id)
    assert [(each.subject, each.run_id) for each in firm.audit(action="read")] == [(document_id, run_id)]


def test_an_export_is_checked_as_the_docs_say_and_no_cell_is_a_formula(company):
    company.new_user("=1+1 김")
    exported, before = [json.loads(line) for line in company.get("/v1/audit/export").text.splitlines()], ""
    for entry in exported:
        when = entry["created_at"] if "." in entry["created_at"] else entry["created_at"].replace("Z", ".000000Z")
        said = [
            entry[name] for name in ("actor", "action", "subject", "decision", "why", "run_id", "digest", "request_id")
        ]
        before = hashlib.sha256(json.dumps([before, when, *said], separators=(",", ":")).encode()).hexdigest()
        assert entry["hash"] == before
    assert exported[-1]["action"] == "export" and company.get("/v1/audit/verify").json()["head"] == before
    sheet = company.get("/v1/audit/export", params={"format": "csv", "action": "user"}).content.decode("utf-8-sig")
    assert [row["subject"] for row in csv.DictReader(io.StringIO(sheet))] == ["boss", "'=1+1 김"]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_of_an_export_is_a_formula_whichever_separator_it_is_opened_with(company, separator):
    for name in ("x;=1+1;", 'y;"@SUM(1)', "z; +1,-2"):
        company.new_user(name)
    sheet = company.get("/v1/audit/export", params={"format": "csv"}).content.decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(sheet), delimiter=separator) for cell in row]
    assert "1+1" in sheet and [cell for cell in cells if cell.strip(' "').startswith(tuple("=+-@"))] == []


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        ("UPDATE audit SET actor = 'bo' WHERE id = 2", "Entry 2 was altered"),
        ("DELETE FROM audit WHERE id = 2", "Entry 3 was altered, or one before it"),
        ("DELETE FROM audit WHERE id = 1", "Entry 2 was altered, or one before it"),
        ("DELETE FROM audit WHERE id = 3", "newest entries were removed"),
        (
            "DELETE FROM audit WHERE id = 3; UPDATE tenants SET audit_head = (SELECT hash FROM audit WHERE id = 2)",
            "rewritten",
        ),
    ],
)
def test_tampering_by_whoever_can_drop_the_triggers_shows(tmp_path, tampering, fault):
    with Citewell(tmp_path, **KEYWORDS_ONLY) as kb:
        for name in "abc":
            kb.set_collection(name)
        before = over_http(kb, "GET", "audit/verify")
        with closing(sqlite3.connect(tmp_path / "catalog.db")) as database:
            database.executescript(f"DROP TRIGGER audit_no_update; DROP TRIGGER audit_no_delete; {tampering}")
        after = over_http(kb, "GET", "audit/verify", params={"head": before["head"]})
    assert (before["intact"], before["entries"], after["intact"]) == (True, 3, False) and fault in after["fault"]


def test_the_commands_erase_a_user_and_show_usage_and_the_log(server):
    server.admin.new_user("leaver").add("notes.md", "Lunch is at noon.")
    assert "leaver" in citewell(server.home, "usage").stdout
    goes, stays = citewell(server.home, "users", "erase", "leaver", "--dry-run").stdout.split("Passed to admin")
    assert "notes.md" in goes and "nothing" in stays
    assert "with 1 documents: verified" in citewell(server.home, "users", "erase", "leaver", "--yes").stdout
    exported = citewell(server.home, "audit", "leaver", "--export", "jsonl").stdout.splitlines()
    assert [json.loads(line)["decision"] for line in exported] == ["added", "disabled", "erased"]
    checked = citewell(server.home, "audit", "--head", "0" * 64)
    assert checked.returncode == 1 and "rewritten" in checked.stdout


def test_an_entry_has_its_own_requests_id_and_says_when_the_admin_key_acted_as_someone(server, company):
    tenant = company.get("/v1/session").json()["tenant"]
    acting = {"Citewell-Tenant": tenant, "Citewell-User": "boss"}
    large = {"files": {"file": ("large.bin", b"\0" * 900_000)}, "headers": acting | {"X-Request-ID": "case-17"}}
    assert server.admin.post("/v1/documents", **large).json()["request_id"] == "case-17"
    made = server.admin.put("/v1/collections/team", json={}, headers=acting)
    [entry] = entries(company, action="collection")
    assert entry["request_id"] == made.headers["X-Request-ID"] != "case-17"
    assert entry["actor"] == "boss" and entry["why"].endswith("(by the admin key)")
