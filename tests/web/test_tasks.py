import json

from playwright.sync_api import expect

from tests.web.browsing import PHONE, REOPEN, button, composer, link, send
from tests.web.scripts import MEETING, SKILL, VETOED


def test_a_task_follows_a_chosen_playbook_is_steered_fails_and_takes_its_effect_back(visit, studio, model):
    skill = SKILL.format("meetings", "Arranges a meeting.", "disable-model-invocation: true\n")
    studio.post("/v1/playbooks", json={"files": {"SKILL.md": skill}}).raise_for_status()
    changes = (json.dumps({"parameters": {"room": room}}) for room in ("attic", "loft"))
    model.script(VETOED, MEETING, *changes, "NO_ANSWER")
    page = visit(studio.new_user("ana"), "/library/playbooks/meetings", viewport=PHONE)
    expect(link(page, "Start a task with it")).to_be_visible()
    expect(button(page, "Share")).to_have_count(0)
    link(page, "Start a task with it").click()
    page.get_by_label("Show me the plan first").check()
    with page.expect_request("**/v1/runs") as started:
        turn = send(page, "Arrange a meeting with lunch.")
    assert started.value.post_data_json["review"] is True
    card, approval, dialog = turn.locator(".plan"), turn.locator(".approval"), page.get_by_role("dialog")
    state, steps = card.locator("> summary .badge"), card.locator(".steps > li")
    expect(approval.get_by_role("heading")).to_have_text("Approve the plan")
    expect(link(card, "meetings")).to_be_visible()
    expect(steps).to_contain_text(["Book the hall", "after book"])
    expect(card.locator(".veto")).to_contain_text("Not permitted (pay)")

    button(card, "Pause").click()
    expect(state).to_have_text("Paused")
    expect(approval).to_have_count(0)
    button(card, "Change the goal").click()
    dialog.get_by_role("textbox").fill("The attic, not the hall.")
    button(dialog, "Change").click()
    expect(card).to_contain_text("changes room from hall to attic")
    composer(page).fill("No, the loft.")
    button(page, "Change the goal of the task above instead").click()
    expect(card).to_contain_text("changes room from attic to loft")
    expect(composer(page)).to_have_value("")
    button(card, "Change a parameter").click()
    dialog.get_by_label("room").fill("den")
    button(dialog, "Change").click()
    expect(steps.first).to_contain_text("Book the den")
    page.evaluate(REOPEN)
    expect(page.get_by_role("combobox", name="Playbook")).to_have_value("meetings")
    button(card, "Resume").click()
    button(approval, "Approve the plan").click()

    expect(state).to_have_text("Needs your answer")
    expect(card.get_by_role("status")).to_contain_text("only 10 lunches")
    button(card, "Do again: Order lunch").click()
    expect(steps.last).to_contain_text("2 times")
    button(card, "Stop this task").click()
    button(dialog, "Stop").click()
    expect(approval).to_contain_text("booking: den on Monday")
    expect(steps.last).to_contain_text("Takes back book")
    button(approval, "Approve").click()
    expect(turn.locator(".answer")).to_be_visible()
    expect(steps.locator(".row > .badge:first-of-type")).to_have_text(["Done", "Failed", "Done"])
    expect(card.get_by_role("button")).to_have_count(0)
