"""Making a template on screen, scheduling it, and following its reports and their sends."""

import re
import threading
from datetime import date

from playwright.sync_api import expect

from tests.chat_server import Say
from tests.receivers import Hook
from tests.web.browsing import button, link
from tests.web.reporting import allow, report_by

PRICES = "Product,Kind,Price (EUR)\nGateway,Hardware,320.00\nBracket,Other,18.50"
HOURS = {"title": "Hours", "sections": [{"heading": "Today", "text": "Hand in your hours."}]}


def test_a_member_makes_previews_edits_uses_and_removes_a_template(visit, company):
    company.add("prices.csv", PRICES, readers="everyone")
    ana = company.new_user("ana")
    page = visit(ana, "/reports/templates")
    expect(link(page, "policy-brief")).to_be_visible()
    link(page, "New template").click()
    page.get_by_label("Name", exact=True).fill("My prices")
    page.get_by_label("Title of the report").fill("{kind} prices")
    page.get_by_label("Heading").fill("Prices")
    button(page, "Add a table or a chart").click()
    page.get_by_text("The tables that you can query").click()
    expect(page.locator("form details")).to_contain_text("prices Product, Kind, Price (EUR)")
    page.get_by_label("SQL query").fill("SELECT Prodcut, ':no' FROM prices WHERE Kind = :kind")
    expect(page.get_by_label("Default for")).to_have_count(1)
    button(page, "Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("Give kind a value")
    page.get_by_label("Preview with kind").fill("Hardware")
    button(page, "Preview").click()
    expect(page.locator(".report")).to_contain_text("Prodcut")
    page.get_by_label("SQL query").fill('SELECT Product, "Price (EUR)" FROM prices WHERE Kind = :kind')
    page.reload()
    button(page, "Preview").click()
    expect(page.locator(".report tr")).to_have_text(["ProductPrice (EUR)", "Gateway320.00"])
    button(page, "Save").click()

    link(page, "my prices").click()
    button(page, "Add a section").click()
    second = page.get_by_role("group", name="Section 2")
    second.get_by_label("Heading").fill("Note")
    button(second, "Add your own words").click()
    second.get_by_label("Your own words").fill("Without VAT.")
    button(second, "Move up").click()
    button(page, "Save").click()
    link(page, "Use my prices").click()
    page.get_by_label("kind").fill("Other")
    button(page, "Start the report").click()
    expect(page.locator(".report h2")).to_have_text(["Note", "Prices", "Sources"])
    with page.expect_download() as download:
        link(page, "PDF").click()
    assert download.value.suggested_filename == f"Other prices {date.today()}.pdf"
    assert len(ana.get("/v1/reports").json()["reports"]) == 1

    page.goto("/reports/templates")
    button(page, "Remove my prices").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.get_by_text("No template is saved yet")).to_be_visible()


def test_a_template_that_someone_else_changed_meanwhile_is_not_overwritten(visit, company):
    company.put("/v1/templates/hours", json=HOURS)
    page = visit(company, "/reports/templates/hours")
    page.get_by_label("Title of the report").fill("Mine")
    company.put("/v1/templates/hours", json=HOURS | {"title": "Theirs"})
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone else changed this")
    assert company.get("/v1/templates").json()["templates"]["hours"]["title"] == "Theirs"


def test_a_cron_expression_is_put_into_korean(visit, company):
    said = {
        "0 9 15 * *": "매월 15일 9시 0분",
        "30 8-18/2 * * MON,3-5": "월요일, 수요일~금요일 8시~18시 2시간마다 30분",
        "5 * * JAN,7 *": "1월, 7월 매일 매시 5분",
        "0 7 L */3 *": "3개월마다 말일 7시 0분",
        "0 7 1 * 0": "매월 1일 또는 일요일 7시 0분",
        "0 7 * * TUE#2,5L": "2번째 화요일, 마지막 금요일 7시 0분",
    }
    script = """async (crons) => {
        const { whenText, ownZone } = await import('/static/views/reports/schedule-times.js');
        return crons.map((cron) => whenText({ cron, timezone: ownZone() }));
    }"""
    assert visit(company, locale="ko-KR").evaluate(script, list(said)) == list(said.values())


def test_a_schedule_is_made_run_paused_stopped_and_taken_over(visit, server, company):
    company.put("/v1/templates/hours", json=HOURS)
    ana = company.new_user("ana")
    with Hook() as hook:
        allow(server, company, "portal", hook, "everyone")
        page = visit(ana, "/reports/schedules", timezone_id="Asia/Seoul")
        dialog = page.get_by_role("dialog")
        button(page, "New schedule").click()
        dialog.get_by_label("Template").select_option("hours")
        dialog.get_by_label("Destination").select_option("portal")
        dialog.get_by_label("Repeat").select_option(label="Every Friday")
        dialog.get_by_label("Time of day").fill("17:30")
        button(dialog, "Save").click()
        expect(page.locator(".list")).to_contain_text(re.compile(r"Every Friday at 17:30Next: Fri.*17:30"))
        [made] = ana.get("/v1/schedules").json()["schedules"]
        assert (made["cron"], made["timezone"]) == ("30 17 * * FRI", "Asia/Seoul")

        link(page, "hours to portal").click()
        button(page, "Edit").click()
        dialog.get_by_label("Repeat").select_option(label="By a cron expression")
        expect(dialog.get_by_label("Cron expression")).to_have_value("30 17 * * FRI")
        dialog.get_by_label("Cron expression").fill("0 9 15 * *")
        button(dialog, "Save").click()
        expect(page.locator(".facts")).to_contain_text("At 09:00 on the 15th")
        button(page, "Pause").click()
        expect(page.locator(".facts")).to_contain_text("Paused")
        button(page, "Resume").click()
        button(page, "Run now").click()
        button(dialog, "Send").click()
        expect(page.locator(".list")).to_contain_text("Was sent")
        page.locator(".list a").click()
        expect(page.locator(".sends")).to_contain_text("Was sent")
        button(page, "Send").click()
        expect(dialog).to_contain_text("It has been sent there before.")
        expect(button(dialog, "Send another copy")).to_be_visible()
        assert len(hook.received) == 1

    company.patch("/v1/users/ana", json={"disabled": True})
    page = visit(company, "/reports/schedules")
    expect(page.locator(".list")).to_contain_text("because its owner was disabled")
    link(page, "hours to portal").click()
    button(page, "Take over").click()
    button(page.get_by_role("dialog"), "Save").click()
    expect(page.locator(".facts")).to_contain_text(re.compile("Next run.*Ownerboss"))
    button(page, "Remove the schedule").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.get_by_text("Nothing is scheduled yet")).to_be_visible()


def test_a_send_that_waits_is_listed_and_a_report_with_a_failed_section_is_not_ready(visit, server, company):
    company.add("prices.csv", PRICES, readers="group:hr")
    report_by(company, {"sql": "SELECT nothing FROM prices"})
    page = visit(company, "/reports")
    expect(page.locator(".list .badge")).to_have_text("Incomplete")
    link(page, "Vault review").click()
    expect(page.get_by_text("This report is incomplete")).to_be_visible()
    with Hook() as hook:
        allow(server, company, "hr", hook, "group:hr")
        made = report_by(company, {"sql": "SELECT Product FROM prices"})
        company.post(f"/v1/reports/{made}/send", json={"destination": "hr"}).raise_for_status()
        page.goto(f"/reports/{made}")
        expect(page.locator(".sends")).to_contain_text("Waiting for approval")
        button(page, "Send").click()
        expect(page.get_by_role("dialog")).to_contain_text("already waiting for approval")


def test_a_stopped_report_can_be_removed(visit, studio, model):
    studio.add("vault.md", "The vault opens at 9 am.")
    gate = threading.Event()
    model.script(Say("The vault opens at 9 am.", gate=(3, gate)))
    template = {"title": "Vault", "sections": [{"heading": "Hours", "question": "When does the vault open?"}]}
    run = studio.post("/v1/runs", json={"kind": "report", "template": template}).json()
    page = visit(studio, f"/reports/{run['id']}")
    button(page, "Stop").click()
    expect(button(page, "Delete the report")).to_be_visible()
    gate.set()
    page.goto("/reports")
    button(page, "Remove Vault").click()
    expect(page.get_by_text("No reports yet")).to_be_visible()
