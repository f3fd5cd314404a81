import json
import sqlite3
from contextlib import closing

import pymupdf
import pytest

from citewell import Client, InvalidInput, NotFound
from citewell.agent.answers.requests import answer_input
from tests.chat_server import Call
from tests.receivers import Hook
from tests.support import problem, sales_csv, until

TEMPLATE = {
    "title": "{region} 매출 보고서",
    "parameters": {"region": None},
    "sections": [
        {"heading": "Refunds", "question": "How long is the refund window?"},
        {
            "heading": "Sales in {region}",
            "sql": "SELECT region, sum(amount) AS total FROM sales WHERE region = :region GROUP BY 1",
            "chart": "bar",
        },
    ],
}
REFUNDS = "The refund window is 30 days."


@pytest.fixture
def shop(firm):
    firm.add("refunds.md", REFUNDS)
    firm.sales = firm.add("sales.csv", sales_csv(20)).document_id
    firm.save_template("Sales", TEMPLATE)
    return firm


def test_without_a_model_a_templates_questions_and_queries_make_a_report(shop):
    report = shop.report(template="sales", parameters={"region": "North"})
    text = shop.download(report.id, "md").decode()
    assert all(
        part in text
        for part in ("North 매출 보고서", "30 days", "110", "SELECT region", "refunds.md", "data:image/png")
    )
    assert "매출 보고서" in pymupdf.open(stream=shop.download(report.id))[0].get_text()


def test_a_parameter_is_bound_and_a_mistake_is_named_before_there_is_a_run(shop):
    report = shop.report(template="sales", parameters={"region": "x' OR '1'='1"})
    assert shop.kb._parts.reports.opened(shop.admin, report.id)[1].sections[1].tables[0].result.rows == []
    for given in ({}, {"region": "North", "city": "Oslo"}):
        with pytest.raises(InvalidInput, match=r"region|city"):
            shop.report(template="sales", parameters=given)
    with pytest.raises(InvalidInput, match="qestion"):
        shop.save_template("bad", {"title": "T", "sections": [{"heading": "H", "qestion": "Why?"}]})


def test_a_report_is_for_its_owner_while_they_can_read_its_sources_and_until_it_expires(shop):
    ana = shop.member("ana")
    first, second = (shop.report(template="sales", parameters={"region": "North"}, principal=ana) for _ in range(2))
    with pytest.raises(NotFound):
        shop.download(first.id, "md", principal=shop.member("ben"))
    with closing(sqlite3.connect(shop.kb._parts.catalog.path)) as database, database:
        database.execute("UPDATE reports SET expires_at = '2020-01-01 00:00:00.000000' WHERE id = ?", [first.id])
    shop.kb._parts.reports.expire()
    assert shop.run(first.run_id).status == "expired" and shop.download(second.id, "md", principal=ana)
    shop.share(shop.sales, [])
    for report in (first, second):
        with pytest.raises(NotFound):
            shop.download(report.id, "md", principal=ana)
    again = shop.report(template="sales", parameters={"region": "North"}, principal=ana)
    assert "110" not in (text := shop.download(again.id, "md", principal=ana).decode()) and "incomplete" in text


def test_a_report_that_loses_a_source_starts_again_without_it(shop):
    parts, ana = shop.kb._parts, shop.member("ana")
    template = TEMPLATE | {"sections": TEMPLATE["sections"][::-1]}
    given = parts.reporting.input_of(ana, answer_input("report", None, None, None), template, {"region": "North"}, None)
    run_id = parts.runs.create(ana, "report", given, converses=False)
    assert "110" in str([parts.engine.advance(run_id) for _ in range(2)][-1].checkpoint)
    shop.share(shop.sales, [])
    result = shop.wait(run_id, principal=ana).result
    assert "30 days" in result["text"] and [each["kind"] for each in result["citations"]] == ["passage"]


def test_a_request_is_outlined_and_each_section_researched_with_tools_and_checked(writer, llm):
    writer.add("refunds.md", REFUNDS), writer.add("sales.csv", sales_csv(20))
    sections = {"Refunds": "How long is the refund window?", "Up 900%": "What is the total amount of sales by region?"}
    outline = {
        "title": "Shop review",
        "sections": [{"heading": name, "question": text} for name, text in sections.items()],
    }
    query = Call("sql", {"query": "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"})
    llm.script(json.dumps(outline), f"{REFUNDS} [1]", query, "North had 110 in sales [1].")
    report = writer.report("Review the shop")
    content = writer.kb._parts.reports.opened(writer.admin, report.id)[1]
    assert [(each.heading, each.text) for each in content.sections] == [
        ("Refunds", f"{REFUNDS} [1]"),
        ("What is the total amount of sales by region?", "North had 110 in sales. [2]"),
    ]
    assert content.sections[1].tables[0].citation_id == content.sections[1].charts[0].citation_id == "2"
    assert writer.run(report.run_id).spent.tool_calls == 1


def test_the_client_uploads_asks_follows_events_and_downloads_and_the_end_is_notified(server, company, write):
    company.new_user("ana")
    with Client(server.url, company.key) as client, Hook() as hook:
        problem(
            company.put("/v1/destinations/done", json={"address": hook.address, "audience": "everyone"}),
            403,
            "forbidden",
        )
        tenant = {"Citewell-Tenant": company.patch("/v1/users/ana", json={}).json()["tenant"]}
        server.admin.put(
            "/v1/destinations/done", json={"address": hook.address, "audience": "everyone"}, headers=tenant
        )
        client.upload(write("refunds.md", REFUNDS)), client.upload(write("sales.csv", sales_csv(20)))
        assert client.ask("How long is the refund window?").text == f"{REFUNDS} [1]"
        report = client.report(template=TEMPLATE, parameters={"region": "North"}, notify="done")
        assert client.download(report.id, "xlsx").startswith(b"PK")
        events = list(client.events(report.run_id))
        assert [event.id for event in events] == list(range(1, len(events) + 1)) and list(
            client.events(report.run_id, 2)
        ) == events[2:]
        assert [event.data["done"] for event in events if event.type == "progress"] == [0, 1, 2]
        [(_, body)] = until(lambda: hook.received)
        assert json.loads(body)["data"]["report_id"] == report.id and b"30 days" not in body
        with pytest.raises(NotFound):
            client.download("rep_none")
    problem(company.new_user("ben").get(f"/v1/reports/{report.id}/file"), 404, "not_found")


def test_a_cursor_older_than_what_is_kept_gets_a_snapshot(server, company):
    run = company.post("/v1/runs", json={"kind": "agent", "question": "Who won?"}).json()["id"]
    last = company.events(run)[-1]
    with closing(sqlite3.connect(server.home / "catalog.db")) as database, database:
        database.execute("DELETE FROM events WHERE run_id = ? AND type != 'end'", [run])
    for cursor in ("1", "999"):
        snapshot, end = company.events(run, **{"Last-Event-ID": cursor})
        assert (snapshot["event"], end) == ("snapshot", last)
        assert [each["code"] for each in json.loads(snapshot["data"])["result"]["degraded"]] == ["no_chat_model"]
