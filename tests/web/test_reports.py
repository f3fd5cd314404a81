import threading

from playwright.sync_api import expect

from tests.chat_server import Call, Say
from tests.receivers import Hook
from tests.support import sending
from tests.web.browsing import button, link, send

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
