import base64
import json
import threading
from datetime import date

from playwright.sync_api import expect

from tests.chat_server import Call, Say
from tests.receivers import Hook
from tests.support import sending
from tests.web.browsing import button, link, send
from tests.web.reporting import allow, report_by

FACT = "The vault opens at 9 am."


def test_a_send_waits_for_approval_its_report_downloads_and_a_second_user_sees_none_of_it(
    visit, writing_server, studio, model
):
    studio.add("vault.md", FACT, readers="everyone")
    ana, ben = studio.new_user("ana"), studio.new_user("ben")
    with Hook() as hook:
        tenant = {"Citewell-Tenant": studio.get("/v1/session").json()["tenant"]}
        writing_server.admin.put(
            "/v1/destinations/portal", json={"address": hook.address, "audience": "everyone"}, headers=tenant
        )
        model.script(
            Call("preview_report", {"title": "Vault hours", "text": f"{FACT} [1]"}), sending("portal"), "Sent."
        )
        page = visit(ana)
        button(page, "Agent").click()
        card = send(page, "Send the portal the time at which the vault opens.").locator(".approval")
        for shown in (FACT, "destination: portal", "vault.md", "cannot be recalled"):
            expect(card).to_contain_text(shown)
        expect(page.locator(".navigation .count")).to_have_text("1")
        [approval], chat = ana.get("/v1/approvals").json()["approvals"], page.url

        other = visit(ben, "/approvals")
        expect(other.get_by_text("Nothing is waiting for you")).to_be_visible()
        other.goto(f"/approvals/{approval['id']}")
        expect(other.get_by_role("alert")).to_contain_text("no such approval")
        assert hook.received == []
        button(card, "Approve").click()
        link(page, "Open the report").click()
        assert len(hook.received) == 1

    with page.expect_download() as download:
        link(page, "Markdown").click()
    assert FACT in download.value.path().read_text(encoding="utf-8")
    assert other.request.get(download.value.url).status == 404
    for address in (chat, page.url):
        other.goto(address)
        expect(other.get_by_role("alert")).to_contain_text("There is no such")
    other.goto("/reports")
    expect(other.get_by_text("No reports yet")).to_be_visible()
    expect(other.locator("body")).not_to_contain_text("ault")


def test_each_approval_of_a_task_is_shown_in_its_turn_also_after_a_reload(visit, writing_server, studio, model):
    studio.add("vault.md", FACT, readers="everyone")
    with Hook() as hook:
        tenant = {"Citewell-Tenant": studio.get("/v1/session").json()["tenant"]}
        for name in ("one", "two"):
            destination = {"address": hook.address, "audience": "everyone"}
            writing_server.admin.put(f"/v1/destinations/{name}", json=destination, headers=tenant)
        preview = Call("preview_report", {"title": "Vault hours", "text": f"{FACT} [1]"})
        model.script(preview, sending("one"), sending("two"), "Sent.")
        page = visit(studio)
        button(page, "Agent").click()
        card = send(page, "Send both the time at which the vault opens.").locator(".approval")
        expect(card).to_contain_text("destination: one")
        button(card, "Approve").click()
        expect(card).to_contain_text("destination: two")
        page.reload()
        expect(card).to_contain_text("destination: two")
        button(card, "Deny").click()
        expect(page.locator(".answer")).to_contain_text("not done")
        assert len(hook.received) == 1


def test_a_report_is_written_while_its_owner_is_away(visit, studio, model):
    studio.add("vault.md", FACT)
    gate = threading.Event()
    model.script(Say(FACT, gate=(3, gate)))
    page = visit(studio, "/reports")
    page.get_by_label("Start from").select_option(label="A list of questions")
    page.get_by_label("Title").fill("Hours {draft}")
    page.get_by_label("Questions", exact=True).fill("1. When does the vault open?\n\n")
    button(page, "Start the report").click()
    expect(page.locator(".outline")).to_have_text("When does the vault open?")
    page.goto("/reports")
    expect(page.locator(".list")).to_contain_text("Written 0 of 1 sections")
    gate.set()
    expect(page.locator(".list")).to_contain_text("Ready")
    link(page, "Hours {draft}").click()
    page.locator(".report a.marker").click()
    expect(page.locator(".evidence mark")).to_have_text(FACT)


def test_a_deletion_says_which_reports_go_and_their_owner_makes_one_again(visit, company):
    company.add("vault.md", FACT, readers="everyone", effective_from="2024-01-01")
    note = company.add("note.md", "The vault opens slowly.", readers="everyone", effective_from="2024-01-01")
    ana = company.new_user("ana")
    report_by(ana, {"question": "When does the vault open?"}, as_of="2025-03-01")
    page = visit(company, f"/documents/{note['document_id']}")
    button(page, "Withdraw version 1").click()
    expect(page.get_by_role("dialog").locator(".facts")).to_have_text("Other people's reports1")
    button(page, "Cancel").click()
    button(page, "Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("can make it again")
    button(page.get_by_role("dialog"), "Delete").click()
    page.wait_for_url("**/library")

    page = visit(ana, "/reports")
    expect(page.locator(".list")).to_contain_text("A source was deleted")
    link(page, "Vault review").click()
    expect(page.get_by_text("This report was erased on")).to_be_visible()
    button(page, "Make it again").click()
    expect(page.locator(".report")).to_contain_text(FACT)
    expect(page.locator(".heading").first).to_contain_text("As of 1 Mar 2025")


def test_a_send_shows_what_goes_where_and_offers_to_leave_a_private_note_out(visit, server, company):
    company.add("vault.md", FACT, readers="everyone")
    ana = company.new_user("ana")
    ana.add("note.md", "The vault opens slowly.")
    with Hook() as hook:
        allow(server, company, "portal", hook, "everyone")
        page = visit(ana, f"/reports/{report_by(ana, {'question': 'When does the vault open?'})}")
        dialog = page.get_by_role("dialog")
        button(page, "Send").click()
        expect(dialog.get_by_role("alert")).to_contain_text("note.md")
        expect(button(dialog, "Send")).to_have_count(0)
        button(dialog, "Make it again from what they may read").click()
        expect(page.get_by_text("only from what is shared with everyone")).to_be_visible()
        button(page, "Send").click()
        expect(dialog.locator(".facts")).to_contain_text("portal (127.0.0.1)")
        expect(dialog.get_by_role("group", name="The message")).to_contain_text(FACT)
        with page.expect_download() as download:
            link(dialog, f"Vault review {date.today()}.pdf").click()
        button(dialog, "Send").click()
        expect(dialog).to_contain_text("The report was sent.")
        sent = json.loads(hook.received[0][1])["data"]["file"]["base64"]
    assert base64.b64decode(sent) == download.value.path().read_bytes()


def test_an_approver_sees_the_table_and_the_file_and_everyone_sees_that_the_send_then_failed(visit, server, company):
    company.add("pay.csv", "team,salary\nLegal,98765\nSales,87654", readers="group:hr")
    ana = company.new_user("ana", groups=["hr"])
    made = report_by(ana, {"sql": "SELECT team, salary FROM pay", "chart": "bar"})
    with Hook() as hook:
        hook.replies = [400]
        allow(server, company, "hr", hook, "group:hr")
        ana.post(f"/v1/reports/{made}/send", json={"destination": "hr", "format": "md"}).raise_for_status()
        page = visit(company, "/approvals")
        card = page.locator(".approval")
        expect(card.get_by_role("group", name="What the file holds")).to_contain_text("Legal | 98,765")
        with page.expect_download() as download:
            link(card, f"Vault review {date.today()}.md").click()
        assert "98,765" in download.value.path().read_text(encoding="utf-8")
        button(card, "Approve").click()
        expect(card.locator(".badge")).to_have_text("Approved, but it failed")
        expect(card.get_by_role("status")).to_contain_text("400")
    page.goto("/admin/failures")
    expect(page.locator("li", has_text="send_report")).to_contain_text("400")
    page = visit(ana, "/reports")
    expect(page.locator(".list")).to_contain_text("A send failed")
    link(page, "Vault review").click()
    expect(page.locator(".sends")).to_contain_text("Was not sent")


def test_a_report_shows_its_summary_its_markdown_and_what_a_mark_of_doubt_means(visit, studio, model):
    studio.add("vault.md", f"{FACT} The vault is guarded by two people.")
    doubted = "The vault is guarded by two people from the bank."
    first = f"- The vault opens at **9 am**. [1]\n- {doubted}"

    def reply(request):
        said = str(request["messages"])
        if "response_format" in request:
            return "{}"
        return f"{FACT} [1]" if "<section>" in said else first

    model.script(reply)
    sections = [{"heading": heading, "question": "When does the vault open?"} for heading in ("Hours", "Again")]
    run = studio.post("/v1/runs", json={"kind": "report", "template": {"title": "Vault", "sections": sections}})
    report = visit(studio, f"/reports/{run.json()['id']}").locator(".report")
    expect(report.locator("h2")).to_have_text(["Summary", "Hours", "Again", "Sources"])
    expect(report.locator("li strong").first).to_have_text("9 am")
    expect(report.locator(".doubt")).to_have_count(2)
    expect(report.get_by_text("A sentence marked ? could not be verified")).to_have_count(1)
