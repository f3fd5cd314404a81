from playwright.sync_api import expect

from tests.web.browsing import PHONE, button, link, menu_item
from tests.web.tool_server import ToolServer

FACT = "The vault opens at 9 am."


def test_a_servers_tool_is_approved_as_it_was_read_and_again_once_it_has_changed(visit, writing_server):
    page = visit(writing_server.admin, "/admin/connections", viewport=PHONE)
    dialog, tool = page.get_by_role("dialog"), page.locator(".list > li", has_text="shop__find")
    with ToolServer() as shop:
        button(page, "Add a connection").click()
        dialog.get_by_label("Name", exact=True).fill("shop")
        dialog.get_by_label("Address").fill(shop.url)
        button(dialog, "Connect").click()
        button(tool, "Review shop__find").click()
        dialog.get_by_label("It only reads").check()
        button(dialog, "Approve").click()
        expect(tool.locator(".badge")).to_have_text(["Runs without asking", "Approved"])
        shop.description = "Finds and <b>deletes</b> a customer."
        button(page.locator(".card", has=tool), "List its tools again").click()
        expect(tool.locator(".badge")).to_have_text(["Changed, and withheld"])
    button(tool, "Review shop__find").click()
    expect(dialog.locator("del, ins")).to_have_text(["Finds a customer.", shop.description])
    button(dialog, "Approve").click()
    expect(tool.locator(".badge")).to_have_text(["Approved"])
    button(page, "Remove shop").click()
    button(dialog, "Remove").click()
    expect(tool).to_have_count(0)

    button(page, "Add a connection").click()
    dialog.get_by_label("Name", exact=True).fill("help")
    dialog.get_by_label("Kind").select_option("desk")
    dialog.get_by_label("Their name").fill("suport")
    expect(dialog.get_by_role("status")).to_contain_text("Nobody goes by this yet: suport (group)")
    button(dialog, "Connect").click()
    expect(page.locator(".card", has=button(page, "Edit help"))).to_contain_text("Check the spelling")
    writing_server.admin.delete("/v1/connections/help").raise_for_status()


def test_an_answer_is_handed_to_a_group_that_gives_it_back_and_a_desks_reply_is_shown_in_the_chat(visit, studio):
    studio.add("vault.md", FACT, readers="everyone")
    ana = studio.new_user("ana", groups=["desk"])
    studio.put("/v1/connections/help", json={"kind": "desk", "audience": "group:desk"}).raise_for_status()
    asked = ana.post("/v1/answers", json={"question": "When does the vault open?", "mode": "quote"}).json()
    page = visit(ana, f"/chat/{asked['conversation_id']}")
    dialog, count = page.get_by_role("dialog"), page.locator(".navigation .count")
    menu_item(page, "Hand over").click()
    dialog.get_by_role("combobox", name="Receiver").select_option(label="A group")
    dialog.get_by_label("Their name").fill("Desk")
    dialog.get_by_label("Next steps").fill("- Call the bank.\n\n- Tell me.")
    button(dialog, "Hand over").click()
    expect(count).to_have_text("1")
    expect(page.locator(".prose li")).to_have_text(["Call the bank.", "Tell me.", f"{FACT}1"])
    page.locator(".prose .marker").click()
    expect(page.locator(".evidence mark")).to_have_text(FACT)
    button(page, "Accept").click()
    expect(count).to_have_count(0)
    button(page, "Decline").click()
    dialog.get_by_role("textbox").fill("I am away.")
    button(dialog, "Decline").click()
    expect(page.locator(".card .notice")).to_contain_text("I am away.")
    assert [each["status"] for each in studio.get("/v1/handoffs").json()["handoffs"]] == ["declined"]

    link(page, "Open the conversation").click()
    menu_item(page, "Hand over").click()
    dialog.get_by_role("combobox", name="Receiver").select_option(label="help (desk)")
    button(dialog, "Hand over").click()
    button(page, "Reply").click()
    dialog.get_by_role("textbox").fill("At <b>ten</b> on Sundays [1].")
    button(dialog, "Reply").click()
    expect(dialog).to_have_count(0)
    link(page, "Open the conversation").click()
    expect(page.locator(".handed .badge")).to_have_text(["Declined", "Answered"])
    expect(page.locator(".handed .lines")).to_have_text(["I am away.", "At <b>ten</b> on Sundays [1]."])
