import re

import pytest
from playwright.sync_api import expect

from tests.tasks.lessons import NET_SALES, RIGHT, SALES, WRONG, following_the_lesson
from tests.web.browsing import GO, PHONE, button, link, menu_item, signed_in
from tests.web.scripts import SKILL


@pytest.fixture(scope="module")
def studio(writing_server):
    return writing_server.new_tenant()


@pytest.fixture(scope="module")
def page(browser, studio):
    """One for all these tests, since loading the app costs as much as one of them."""
    with signed_in(browser, studio, "/library/nothing", viewport=PHONE) as opened:
        yield opened


def test_a_folder_of_playbooks_is_added_with_its_warnings_and_one_gets_a_version_readers_and_is_deleted(
    page, studio, write, tmp_path
):
    studio.post("/v1/playbooks", json={"files": {"SKILL.md": SKILL.format("환불", "Old words.", "")}})
    studio.patch("/v1/playbooks/환불", json={"readers": ["group:support"]})
    write("all/refunds/skill.md", SKILL.format("환불", "Checks a refund.", "allowed-tools: fax\n").encode("utf-16"))
    write("all/refunds/notes/limits.md", "At most <b>30</b> days.")
    write("all/refunds/logo.png", b"\x89PNG\0")
    write("all/broken/SKILL.md", "No heading.")
    page.evaluate(GO, "/library/playbooks")
    dialog = page.get_by_role("dialog")
    expect(link(page, "환불")).to_be_visible()
    page.locator("input[type=file]").set_input_files(tmp_path / "all")
    expect(dialog.locator(".plans > li").last).to_have_text(re.compile(r"환불\s*Readers: support.*New version"))
    expect(dialog.get_by_label("Everyone")).to_have_count(0)
    button(dialog, "Add").click()
    expect(dialog.locator(".notice.bad")).to_contain_text("no front matter")
    expect(dialog.locator(".notice.warn p")).to_contain_text(["logo.png is not UTF-8 text", "names fax"])
    link(dialog, "환불").click()
    expect(page.locator("details pre")).to_contain_text(["Checks a refund.", "At most <b>30</b> days."])
    page.get_by_label("Versions").select_option("1")
    expect(page.locator("details pre")).to_contain_text(["Old words."])
    button(page, "Share").click()
    button(dialog, "Remove support").click()
    button(dialog, "Save").click()
    expect(page.locator(".facts")).to_contain_text("Only admins")
    button(page, "Delete the playbook").click()
    button(dialog, "Delete").click()
    expect(page.get_by_text("No playbooks yet")).to_be_visible()


def test_a_lesson_is_proposed_approved_cited_fades_and_is_confirmed_quarantined_and_corrected(page, studio, model):
    studio.add("net_sales.csv", SALES)
    model.script(following_the_lesson)
    asked = {"kind": "agent", "question": NET_SALES}
    source = studio.ended(studio.post("/v1/runs", json=asked).json()["id"])
    page.evaluate(GO, f"/chat/{source['conversation_id']}")
    dialog, status = page.get_by_role("dialog"), page.locator(".card .badge").first
    menu_item(page, "Propose a lesson").click()
    dialog.get_by_role("textbox").fill(WRONG)
    button(dialog, "Propose").click()
    expect(page.locator(".navigation .count")).to_have_text("1")
    link(page, "See the lesson").click()
    button(page, "Approve").click()
    button(dialog, "Approve").click()
    expect(page.locator(".facts")).to_contain_text("Weight 100%")

    template = {"title": "Net", "sections": [{"heading": "All", "question": NET_SALES}]}
    report = studio.ended(studio.post("/v1/runs", json={"kind": "report", "template": template}).json()["id"])
    page.evaluate(GO, f"/reports/{report['result']['report_id']}")
    page.locator(".sources a", has_text="Lesson").click()
    evidence = page.locator(".evidence")
    expect(evidence).to_contain_text(WRONG)
    expect(link(evidence, "net_sales.csv")).to_be_visible()
    evidence.locator("dd button").click()
    expect(dialog).to_contain_text("The total is 300")
    button(dialog, "Close").click()
    studio.add("net_sales.csv", f"{SALES}West,0,0\n")
    link(evidence, "See the lesson").click()
    expect(status).to_have_text("Faded, not in use")
    button(page, "Confirm").click()
    button(dialog, "Confirm").click()
    expect(status).to_have_text("Approved")
    button(page, "Quarantine").click()
    dialog.get_by_role("textbox").fill("It forgets refunds.")
    button(dialog, "Quarantine").click()
    expect(status).to_have_text("Quarantined")
    page.go_back()
    button(page, "Close the evidence").click()
    link(page.locator(".notice.bad"), "See the lesson").click()

    button(page, "Correct").click()
    dialog.get_by_role("textbox").fill(RIGHT)
    button(dialog, "Correct and replay").click()
    expect(page.locator(".pair").first.locator("blockquote")).to_contain_text(["300", "260"])
    expect(status).to_have_text("Awaits review")
    button(page, "Reject").click()
    dialog.get_by_role("textbox").fill("Tax is missing.")
    button(dialog, "Reject").click()
    expect(page.locator(".card").first).to_contain_text(re.compile("Rejected.*Tax is missing"))


def test_a_preference_is_seen_set_and_forgotten(page, studio):
    studio.put("/v1/preferences/detail", json={"value": "brief"})
    page.evaluate(GO, "/account")
    expect(page.get_by_label("Length of answers", exact=True)).to_have_value("brief")
    button(page, "Forget: Length of answers").click()
    page.get_by_label("Kind of chart", exact=True).select_option(label="Line chart")
    expect(page.locator(".preferences > div").last).to_contain_text("Saved")
    kept = studio.get("/v1/preferences").json()["preferences"]
    assert [(each["name"], each["value"]) for each in kept] == [("chart", "line")]
