import pytest

from tests.support import pdf, problem

OLD, NEW = "Refunds are paid within 14 days.", "Refunds are paid within 30 days."


def test_a_document_from_upload_to_delete(company):
    original = pdf(OLD)
    upload = company.add('C:\\files\\환불 "정책".pdf', original, key="refunds", effective_from="2024-01-01")
    company.add("new.md", NEW, key="refunds", effective_from="2025-01-01")
    url = f"/v1/documents/{upload['document_id']}"
    versions = company.get(url).json()["versions"]
    assert [(v["version"], v["status"], v["effective_from"]) for v in versions] == [
        (1, "ready", "2024-01-01"),
        (2, "ready", "2025-01-01"),
    ]

    [block] = company.get(f"{url}/versions/1/blocks").json()["blocks"]
    assert (block["kind"], block["text"], block["page"], len(block["boxes"]), block["cells"]) == (
        "paragraph",
        OLD,
        1,
        1,
        [],
    )
    file = company.get(f"{url}/versions/1/file")
    assert file.content == original and file.headers["content-disposition"].startswith("attachment")
    assert company.get(f"{url}/versions/1/pages/1.png").content.startswith(b"\x89PNG")
    for page in (0, 2, 10**30):
        problem(company.get(f"{url}/versions/1/pages/{page}.png"), 404, "not_found")
    problem(company.get(f"{url}/versions/2/pages/1.png"), 404, "no_pages")
    [section] = company.get(f"{url}/diff", params={"old": 1, "new": 2}).json()["sections"]
    assert (section["removed"][0]["text"], section["added"][0]["text"]) == (OLD, NEW)

    assert (company.found("refund"), company.found("refund", as_of="2024-06-01")) == (NEW, OLD)
    corrected = company.patch(f"{url}/versions/2", json={"effective_to": "2025-02-01"}).json()
    assert (corrected["effective_from"], company.found("refund")) == ("2025-01-01", "")
    assert company.delete(f"{url}/versions/2").json()["status"] == "withdrawn"
    assert company.found("refund") == OLD
    assert company.delete(url).status_code == 200 and company.found("refund") == ""
    problem(company.get(url), 404, "not_found")


def test_a_batch_reports_each_file_and_the_list_pages(company):
    files = [
        ("files", (name, content))
        for name, content in [("a/x.md", OLD), ("b/x.md", NEW), ("e.md", ""), ("c.md", "Third.")]
    ]
    outcomes = company.post("/v1/documents/batch", files=files).json()["files"]
    assert [outcome["error"] and outcome["error"]["code"] for outcome in outcomes] == [None, None, "empty_file", None]
    first = company.get("/v1/documents", params={"limit": 2}).json()
    rest = company.get("/v1/documents", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert sorted(found["key"] for found in first["documents"] + rest["documents"]) == ["a/x.md", "b/x.md", "c.md"]
    assert rest["next_cursor"] is None


def test_a_damaged_file_fails_its_run_with_a_problem_and_can_be_retried(company):
    upload = company.send_file("broken.pdf", b"%PDF-1.7 nothing").json()
    run = company.ended(upload["run_id"])
    assert (run["status"], run["error"]["code"]) == ("failed", "damaged_file") and "broken.pdf" in run["error"][
        "detail"
    ]
    again = company.post(f"/v1/documents/{upload['document_id']}/versions/1/retry").json()
    assert again["run_id"] != upload["run_id"] and company.ended(again["run_id"])["status"] == "failed"


@pytest.mark.parametrize(
    ("name", "content", "fields", "status", "code"),
    [
        ("a.md", "", {}, 422, "empty_file"),
        ("a.exe", "MZ", {}, 415, "unsupported_file"),
        ("a.md", 2_000_001, {}, 413, "file_too_large"),
        ("a.md", 4_000_000, {}, 413, "file_too_large"),
        ("a.md", OLD, {"effective_from": "01/02/2026"}, 422, "bad_date"),
        ("a.md", OLD, {"effective_from": "2026-02-01", "effective_to": "2026-01-01"}, 422, "bad_date"),
        ("a.md", OLD, {"readers": "hr"}, 422, "bad_reader"),
        ("a.md", OLD, {"readers": "group:hr, group:it"}, 422, "bad_reader"),
        ("a.md", OLD, {"reader": "everyone"}, 422, "invalid_input"),
        ("a.md", OLD, {"authority": "high"}, 422, "invalid_input"),
    ],
)
def test_a_refused_upload_stores_nothing(company, name, content, fields, status, code):
    problem(company.send_file(name, "x" * content if isinstance(content, int) else content, **fields), status, code)
    assert company.get("/v1/documents").json()["documents"] == []


def test_blocks_come_5000_a_page(tmp_path, company):
    upload = company.add("notes.md", "ok\n\n" * 5001)
    url = f"/v1/documents/{upload['document_id']}/versions/1/blocks"
    first = company.get(url).json()
    rest = company.get(url, params={"cursor": first["next_cursor"]}).json()
    assert (len(first["blocks"]), len(rest["blocks"]), rest["next_cursor"]) == (5000, 1, None)


def test_a_sheet_gives_typed_rows_and_is_searchable(company):
    upload = company.add("stock.csv", "Stock list\n\nItem;Count;Active\nWidget;0;FALSE\nBolt;7;TRUE\nTotal;7;\n")
    url = f"/v1/documents/{upload['document_id']}/versions/1/tables"
    [table] = company.get(url).json()["tables"]
    assert [column["type"] for column in table["columns"]] == ["text", "integer", "boolean"]
    rows = company.get(f"{url}/1/rows").json()["rows"]
    assert rows[0]["values"] == ["Widget", "0", "false"] and [row["total"] for row in rows] == [False, False, True]
    assert "Widget | 0 | FALSE" in company.found("widget")
