import json
import re
import sqlite3
from contextlib import closing
from datetime import date

import pymupdf
import pytest

from citewell import CitewellError, Client, Forbidden, InvalidInput, NotFound
from citewell.agent.run_starter import RunRequest
from citewell.answer.request import answer_input
from citewell.reports.rendering import MEDIA_TYPES
from tests.chat_server import Call
from tests.receivers import Hook
from tests.reports.report_samples import text_of
from tests.support import citewell, is_review, problem, sales_csv, source_of, until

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


def stocked(firm):
    firm.add("refunds.md", REFUNDS)
    firm.sales = firm.add("sales.csv", sales_csv(20)).document_id
    firm.save_template("Sales", TEMPLATE)
    return firm


@pytest.fixture
def shop(firm):
    return stocked(firm)


@pytest.fixture
def written_shop(writer, llm):
    """A written answer draws on all the sources that the model was shown, cited or not."""
    llm.script(lambda request: "{}" if is_review(request) else f"{REFUNDS[:-1]} [{source_of(REFUNDS, request)}].")
    return stocked(writer)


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
    assert shop.kb._services.reports.store.opened(shop.admin, report.id)[1].sections[1].tables[0].result.rows == []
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
    with closing(sqlite3.connect(shop.kb._services.stores.catalog.path)) as database, database:
        database.execute("UPDATE reports SET expires_at = '2020-01-01 00:00:00.000000' WHERE id = ?", [first.id])
    shop.kb._services.reports.store.expire()
    assert shop.run(first.run_id).status == "expired" and shop.download(second.id, "md", principal=ana)
    shop.share(shop.sales, [])
    for report in (first, second):
        with pytest.raises(NotFound):
            shop.download(report.id, "md", principal=ana)
    again = shop.report(template="sales", parameters={"region": "North"}, principal=ana)
    assert (
        "110" not in (text := shop.download(again.id, "md", principal=ana).decode()) and "완성하지 못했습니다" in text
    )


def test_a_report_that_loses_a_source_starts_again_without_it(shop):
    services, ana = shop.kb._services, shop.member("ana")
    template = TEMPLATE | {"sections": TEMPLATE["sections"][::-1]}
    given = services.reports.workflow.input_of(
        ana, answer_input("report", None, None, None), template, {"region": "North"}, None
    )
    run_id = services.runs.create(ana, "report", given, converses=False)
    assert "110" in str([services.backend.engine.advance(run_id) for _ in range(2)][-1].checkpoint)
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
    llm.script(json.dumps(outline), f"{REFUNDS} [1]", query, "North had 110 in sales [1].", f"{REFUNDS} [1]")
    report = writer.report("Review the shop")
    content = writer.kb._services.reports.store.opened(writer.admin, report.id)[1]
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


def test_deleting_a_source_says_what_goes_and_leaves_each_owner_a_record_to_make_it_again_from(written_shop):
    shop = written_shop
    ana, ben = shop.member("ana"), shop.member("ben")
    note = shop.add("note.md", "Ask Kim about the refund window for gift cards.").document_id
    template = TEMPLATE | {"sections": TEMPLATE["sections"][:1]}
    theirs, own = (
        shop.report(template=template, parameters={"region": "North"}, principal=by) for by in (ana, shop.admin)
    )
    assert "note.md" not in shop.download(theirs.id, "md").decode()
    shop.ask("How long is the refund window?", principal=ben)
    found = shop.dependents(note)
    assert (found.reports, found.others_reports, found.own_titles, found.answers) == (2, 1, [own.title], 1)
    assert shop.dependents(note, 1) == found
    assert shop.dependents(shop.add("later.md", "Nothing draws on this.").document_id).reports == 0
    with pytest.raises(Forbidden):
        shop.dependents(note, principal=ana)

    shop.withdraw(note, 1)
    [record] = shop.unavailable_reports(principal=ana)
    assert (record.id, record.request, record.reason) == (theirs.id, "North 매출 보고서", "source_deleted")
    assert shop.reports(principal=ana) == [] == shop.unavailable_reports(principal=ben)
    with pytest.raises(NotFound, match="a source that it was made from was deleted"):
        shop.download(theirs.id, principal=ana)
    with pytest.raises(NotFound, match="no such report"):
        shop.remake(theirs.id, principal=ben)
    again = shop.remake(theirs.id, principal=ana)
    assert again.title == theirs.title and "30 days" in shop.download(again.id, "md", principal=ana).decode()
    assert shop.unavailable_reports(principal=ana) == [] and shop.reports(principal=ana) == [again]
    shop.kb.compact()
    assert [each.decision for each in shop.audit(action="erasure")] == ["verified"]


def test_a_report_with_a_source_that_was_unshared_is_listed_as_withheld_until_it_is_shared_again(shop):
    ana = shop.member("ana")
    report = shop.report(template="sales", parameters={"region": "North"}, principal=ana)
    shop.share(shop.sales, [])
    assert [(each.id, each.reason) for each in shop.unavailable_reports(principal=ana)] == [
        (report.id, "source_unreadable")
    ]
    shop.share(shop.sales, ["everyone"])
    assert shop.reports(principal=ana) == [report] and shop.unavailable_reports(principal=ana) == []


@pytest.mark.parametrize("owner", ["member", "admin"])
def test_a_report_is_made_again_from_only_what_its_owner_and_its_audience_may_both_read(written_shop, owner):
    shop = written_shop
    ana = shop.member("ana") if owner == "member" else shop.admin
    shop.add("mine.md", "My guess is that the refund window is too long.", readers=[], principal=ana)
    shop.add("shared.md", "Gift cards have no refund window.", readers=["group:finance"], principal=ana)
    shop.add("theirs.md", "Finance reviews the refund window in May.", readers=["group:finance"])
    shop.share(shop.sales, ["user:ana"])
    with Hook() as hook:
        shop.set_destination("finance", hook.address, "group:finance")
        first = shop.report(template="sales", parameters={"region": "North"}, principal=ana)
        with pytest.raises(Forbidden, match=r"mine\.md.*make the report again for this destination"):
            shop.preview_send(first.id, "finance", principal=ana)
        again = shop.remake(first.id, destination="finance", principal=ana)
        delivery = shop.preview_send(again.id, "finance", principal=ana)
    with shop.kb._services.stores.catalog.read() as tx:
        read = {source.key for source in tx.versions.named(tx.runs.sources(again.run_id))}
    assert read == {"refunds.md", "shared.md", *["theirs.md"] * (owner == "admin")}
    assert "finance 대상으로 공유된 자료만으로" in delivery.contents and "110" not in delivery.contents


def test_a_report_as_of_another_day_names_that_day_in_every_format_and_when_it_is_sent(shop):
    shop.add("leave.md", "Annual leave is 20 days.", effective_from="2024-01-01")
    shop.add("leave.md", "Annual leave is 25 days.", effective_from="2026-01-01")
    report = shop.report("How long is annual leave?", as_of="2025-03-01")
    assert report.as_of == date(2025, 3, 1) and shop.remake(report.id).as_of == report.as_of
    for format in MEDIA_TYPES:
        text = text_of(shop.download(report.id, format), format)
        assert "As of 1 March 2025 · Made on" in text and "20 days" in text
    with Hook() as hook:
        shop.set_destination("portal", hook.address, "everyone")
        shop.send(report.id, "portal", format="md")
    assert json.loads(hook.received[0][1])["data"]["subject"].endswith("(As of 1 March 2025)")
    assert (
        "As of 1 March 2025" in shop.download(shop.report("How long was annual leave on 2025-03-01?").id, "md").decode()
    )
    assert "As of" not in shop.download(shop.report("How long is annual leave?").id, "md").decode()


def test_the_commands_say_what_a_deletion_erases_list_the_record_and_make_the_report_again(server, tmp_path):
    maker = server.admin.new_user("maker")
    maker.add("kiln.md", "The kiln is fired on Mondays."), maker.add("draft.md", "The kiln is fired on Fridays.")

    def run(*arguments):
        return citewell(server.home, *arguments, "--as", "maker")

    made = run("report", "When is the kiln fired?", "--out", tmp_path / "first.md", "--json")
    report_id = json.loads(made.stdout)["report_id"]
    assert "1 report" in run("delete", "draft.md", "--dry-run").stdout
    assert "Your reports: When is the kiln fired?" in run("delete", "draft.md").stderr
    assert [each["id"] for each in json.loads(run("reports", "--json").stdout)["unavailable"]] == [report_id]
    assert "--again" in run("reports").stderr
    run("report", "--again", report_id, "--out", tmp_path / "second.md")
    assert "Mondays" in (tmp_path / "second.md").read_text(encoding="utf-8")


def test_a_one_page_report_has_one_page_opens_with_a_checked_summary_and_titles_its_chart(writer, llm):
    writer.add("refunds.md", REFUNDS)
    writer.add("sales.csv", "country,sales\n" + "".join(f"Land{n % 6},{n}\n" for n in range(1, 61)))
    sections = {"Refunds": "How long is the refund window?", "Sales": "What is the total of sales by country?"}
    outline = {
        "title": "How the shop is doing",
        "pages": 1,
        "sections": [{"heading": name, "question": text} for name, text in sections.items()],
    }
    query = Call("sql", {"query": "SELECT country, sum(sales) AS total_sales FROM sales GROUP BY 1 ORDER BY 2 DESC"})
    summary = f"{REFUNDS} [1] Land0 had 330 in total sales [2]. Land1 had 999 in total sales [2]."
    llm.script(json.dumps(outline), f"{REFUNDS} [1]", query, "Land0 had 330 in sales [1].", summary, "{}")
    report = writer.report("gimme a one-pager on refunds and sales")
    [page] = pymupdf.open(stream=writer.download(report.id))
    text = " ".join(page.get_text().split())
    assert text.startswith("How the shop is doing") and "999" not in text
    assert f"Summary {REFUNDS} [1] Land0 had 330 in total sales. [2] Refunds" in text
    content = writer.kb._services.reports.store.opened(writer.admin, report.id)[1]
    assert [chart.title for chart in content.sections[1].charts] == ["Total sales by country"]
    assert "at most 100 words" in str(llm.requests[1])


def test_a_one_page_report_keeps_the_charts_that_were_asked_for_and_mentions_removals_once(writer, llm):
    rows = "".join(f"Northern Land{n % 24},Kind{n % 20} goods,{n}\n" for n in range(1, 121))
    writer.add("sales.csv", f"country,kind,sales\n{rows}")
    sections = [{"heading": f"By {by}", "question": f"Chart the total of sales by {by}."} for by in ("country", "kind")]

    def section(by, best, total):
        def result(request):
            return source_of("| total_sales", request)

        said = f"{best} had {total} in total sales"
        return [
            Call("sql", {"query": f"SELECT {by}, sum(sales) AS total_sales FROM sales GROUP BY 1 ORDER BY 2 DESC"}),
            lambda request: Call("chart", {"evidence": result(request)}),
            lambda request: f"{said} [{result(request)}]. Sales in Atlantis were 98,765 [{result(request)}].",
        ]

    outline = json.dumps({"title": "Sales by country and kind", "pages": 1, "sections": sections})
    summary = "Northern Land0 had 360 in total sales [1]. Kind0 goods had 420 in total sales [2]."
    replies = iter([outline, *section("country", "Northern Land0", 360), *section("kind", "Kind0 goods", 420), summary])
    llm.script(lambda request: "{}" if is_review(request) else next(replies))
    report = writer.report("One page on sales by country and by kind, with charts")
    [page] = pymupdf.open(stream=writer.download(report.id))
    text = " ".join(page.get_text().split())
    assert len(page.get_images()) == 2 and "Kind0 goods had 420" in text and "98,765" not in text
    assert text.count("removed") == 1 and "left out" not in text


def test_without_a_model_a_template_keeps_to_its_pages_and_says_what_was_left_out(shop):
    shop.add("orders.csv", sales_csv(300))
    sections = [TEMPLATE["sections"][0], {"heading": "Orders", "sql": "FROM orders"}]
    report = shop.report(template={"title": "Orders", "pages": 1, "sections": sections})
    [page] = pymupdf.open(stream=shop.download(report.id))
    assert "more rows than the 20 shown" in page.get_text() and "left out: “Orders”" in page.get_text()
    assert [each["code"] for each in shop.run(report.run_id).result["degraded"]][-1] == "report_length"


def test_the_sections_opening_sentences_are_the_summary_if_the_models_is_not_supported(writer, llm):
    rules = {
        "refunds": (REFUNDS, "Gift cards are never refunded.", "A refund needs the receipt."),
        "delivery": ("Delivery takes five days.", "Parcels are insured.", "Sundays have no deliveries."),
    }
    for name, said in rules.items():
        writer.add(f"{name}.md", " ".join(said))
    sections = [{"heading": name, "question": f"What are the rules on {name}?"} for name in rules]
    drafts = (" ".join(f"{each} [1]" for each in said) for said in rules.values())
    llm.script(*drafts, "Refunds cost 77 euros [1].", "{}")
    report = writer.report(template={"title": "Rules", "sections": sections})
    content = writer.kb._services.reports.store.opened(writer.admin, report.id)[1]
    assert re.sub(r" \[\d\]", "", content.summary.text) == f"{REFUNDS} Delivery takes five days."
    assert "did not support the model's summary" in writer.run(report.run_id).result["degraded"][-1]["message"]
    assert content.notes[-1].endswith("may be incomplete.")


def test_a_reports_file_leaves_out_what_a_fallback_tells_an_admin(writer, llm):
    writer.add("refunds.md", REFUNDS)
    llm.script("{}", f"{REFUNDS} [1]")
    report = writer.report("How long is the refund window?")
    assert "gave no outline" in str(writer.run(report.run_id).result["degraded"])
    text = writer.download(report.id, "md").decode()
    assert "may be incomplete" in text and "outline" not in text


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("prices.csv", "Product;Kind;Price (EUR)\nGateway;Hardware;1.320,00\nBracket;Other;18,50"),
        ("prices.md", "|Product|Kind|Price (EUR)|\n|-|-|-|\n|Gateway|Hardware|1,320.00|\n|Bracket|Other|18.50|"),
    ],
)
def test_a_table_keeps_its_prices_cents_and_a_parameter_is_explained_beside_its_query(firm, name, table):
    firm.add(name, table)
    sql = f'SELECT Product, "Price (EUR)" FROM {firm.tables()[0].name} WHERE Kind = :kind'
    template = {"title": "Prices", "parameters": {"kind": "Hardware"}, "sections": [{"heading": "All", "sql": sql}]}
    body, sources = text_of(firm.download(firm.report(template=template).id, "md"), "md").split("Sources")
    assert "Price (EUR) Gateway 1,320.00" in body and "kind" not in body
    assert "The query was run with kind set to “Hardware”." in sources


BROKEN = {"title": "Broken", "sections": [{"heading": "Totals", "sql": "SELECT amuont FROM sales"}]}


def test_a_preview_says_why_a_query_fails_and_is_neither_listed_nor_sent(shop):
    shop.set_destination("all", "all@example.com", "everyone")
    preview, report = shop.preview_template(BROKEN), shop.report(template=BROKEN)
    assert "amuont" in shop.download(preview.id, "md").decode()
    assert "amuont" not in shop.download(report.id, "md").decode()
    assert [(each.id, each.failed_sections) for each in shop.reports()] == [(report.id, 1)]
    assert (preview.expires_at - preview.created_at).days == 0
    with pytest.raises(InvalidInput, match="preview"):
        shop.send(preview.id, "all")


def test_a_members_template_is_theirs_alone_and_takes_no_others_name(shop):
    ana, ben = shop.member("ana"), shop.member("ben")
    shop.save_template("mine", BROKEN, principal=ana)
    assert "mine" in shop.templates(principal=ana) and "mine" not in shop.templates(principal=ben)
    for name in ("mine", "sales", "policy-brief"):
        with pytest.raises(CitewellError, match="is taken"):
            shop.save_template(name, BROKEN, principal=ben)
    with pytest.raises(Forbidden):
        shop.save_template("mine", BROKEN | {"readers": ["everyone"]}, principal=ana)
    with pytest.raises(Forbidden):
        shop.remove_template("sales", principal=ana)
    shop.remove_template("mine", principal=ana)
    assert "mine" not in shop.templates()


def test_a_starter_makes_a_report_without_being_saved(shop):
    report = shop.report(template="policy-brief", parameters={"topic": "The refund window"})
    assert REFUNDS in text_of(shop.download(report.id), "pdf")


CONTRACTS = {
    "Supplier agreement": (
        "This agreement lasts for 24 months, and renews automatically for a year.",
        "Invoices are payable within 45 days of receipt.",
        "Either party may terminate this agreement with 90 days' written notice.",
        "The supplier's liability is limited to the fees paid in the preceding year.",
    ),
    "공급 계약서": (
        "이 계약의 기간은 2년이며, 이의가 없으면 1년씩 자동 갱신된다.",
        "대금은 납품 후 30일 이내에 지급한다.",
        "당사자는 60일 전에 서면으로 통지하여 계약을 해지할 수 있다.",
        "공급자의 손해배상 책임은 계약 금액을 한도로 한다.",
    ),
}


def test_the_review_of_a_contract_reads_no_other_contract(firm):
    for title, clauses in CONTRACTS.items():
        firm.add(f"{title}.docx.md", "\n\n".join([f"# {title}", *(f"## {n}\n\n{c}" for n, c in enumerate(clauses, 1))]))
    for template, own, other in (("contract-review", *CONTRACTS), ("계약-검토", *reversed(CONTRACTS))):
        text = firm.download(firm.report(template=template).id, "md").decode()
        assert all(clause in text for clause in CONTRACTS[own]) and other not in text
    assert "줄 5" in text and "line" not in text


def test_a_template_names_one_readable_document_or_says_why_not(firm):
    ana = firm.member("ana")
    firm.add("환불.md", "# 환불 규정\n\n## 기간\n\n환불 기간은 14일이다.", effective_from="2020-01-01")
    firm.add("환불.md", "# 환불 규정\n\n## 기간\n\n환불 기간은 30일이다.", effective_from="2021-01-01")
    firm.add("해외.md", "# 해외 환불 규정\n\n환불 기간은 60일이다.", readers=["group:hr"])
    text = firm.download(firm.report(template="변경-사항").id, "md").decode()
    assert "14일" in text and "30일" in text and "60일" not in text and "채팅 모델" not in text
    for words, principal, cause in (("환불", firm.admin, "Several documents"), ("해외", ana, "No document")):
        with pytest.raises(CitewellError, match=cause):
            firm.report(template="변경-사항", parameters={"문서": words}, principal=principal)


def test_a_template_is_not_saved_over_a_change_that_its_sender_has_not_seen(company):
    seen = company.put("/v1/templates/sales", json=TEMPLATE).json()
    theirs = company.put("/v1/templates/sales", json=seen | {"sections": seen["sections"][::-1], "expected": seen})
    stale = company.put("/v1/templates/sales", json=seen | {"title": "Mine", "expected": seen})
    assert (stale.status_code, stale.json()["code"]) == (409, "changed_meanwhile")
    assert company.get("/v1/templates").json()["templates"]["sales"] == theirs.json()


def test_a_cancelled_report_can_be_removed_and_one_under_way_cannot(shop):
    ana, starter = shop.member("ana"), shop.kb._services.questions.starter
    run_id = starter.create(ana, RunRequest(kind="report", template=BROKEN))
    with pytest.raises(CitewellError, match="still being made"):
        shop.delete_report(run_id, principal=ana)
    shop.cancel(run_id)
    assert [(each.title, each.status) for each in shop.unfinished_reports(principal=ana)] == [("Broken", "cancelled")]
    with pytest.raises(NotFound):
        shop.delete_report(run_id, principal=shop.member("ben"))
    shop.delete_report(run_id, principal=ana)
    assert shop.unfinished_reports(principal=ana) == []
