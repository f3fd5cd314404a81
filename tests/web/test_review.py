"""An admin's daily work, and what becomes of a handoff."""

from playwright.sync_api import expect

from tests.chat_server import ChatServer
from tests.serving import KEYWORDS_ONLY, served
from tests.web.browsing import PHONE, button, link, menu_item

CARD = "What is the limit of the company card?"


def asked(caller, question, **fields):
    return caller.ended(caller.post("/v1/runs", json={"question": question, **fields}).json()["id"])


def test_the_checklist_leads_through_the_first_steps_and_can_be_hidden(visit, company):
    page = visit(company)
    checklist = page.get_by_role("region", name="Set Citewell up")
    expect(checklist).to_contain_text("0 of 4 done")
    button(checklist, "Set up sign-on").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{company.base_url}/v1/sign-on/callback")
    button(page, "Close").click()
    link(checklist, "Invite people").click()
    button(page, "Add a user").click()
    for name in ("..", "ana"):
        page.get_by_label("Name", exact=True).fill(name)
        button(page, "Add").click()
        expect(page.get_by_role("dialog")).to_contain_text("cannot be a user's name" if name == ".." else "Copy this")
    button(page, "Close").click()
    link(page, "Overview").click()
    expect(checklist.locator(".done")).to_contain_text(["Invite people"])
    button(page, "Hide the checklist").click()
    button(page, "Show the set-up checklist").click()
    expect(checklist).to_contain_text("1 of 4 done")


def test_unanswered_questions_and_feedback_are_asked_again_and_worked_off(visit, company):
    ana = company.new_user("ana")
    company.add("parking.md", "Visitors park in the yard behind the office.", readers="group:site")
    runs = [asked(ana, question) for question in ("visitor parking?", "Where do visitors park?")]
    ana.put(f"/v1/runs/{runs[1]['id']}/feedback", json={"helpful": False, "comment": "Nobody knows?"})
    page = visit(company, "/admin", viewport=PHONE)
    expect(page.locator(".plot .figures")).to_have_text(["2", "0%2 unanswered", "0 helpful1 not helpful"])
    link(page, "2 unanswered").click()
    card = page.locator("main .card")
    expect(card.locator(".wordings")).to_have_text("visitor parking?")
    button(card, "Ask again as ana").click()
    expect(card).to_contain_text("Still no answer")
    company.patch("/v1/users/ana", json={"groups": ["site"]})
    button(card, "Ask again as ana").click()
    expect(card.locator(".asked-again")).to_contain_text("Answered nowVisitors park in the yard")
    button(card, "Resolve").click()
    expect(page.get_by_text("No unanswered question is waiting")).to_be_visible()
    button(page, "Resolved").click()
    button(card, "Reopen").click()
    expect(card).to_have_count(0)

    link(page, "Feedback").click()
    button(card, "Dismiss").click()
    expect(page.get_by_text("No complaint is waiting")).to_be_visible()
    button(page, "Dismissed").click()
    expect(card).to_contain_text("Nobody knows?")


def test_a_settled_conflict_says_so_and_the_audit_log_names_the_document_until_it_is_deleted(visit, company):
    company.add("old.md", "The limit of the company card is 500 euros.")
    path = f"/v1/documents/{company.add('new.md', 'The limit of the company card is 800 euros.')['document_id']}"
    asked(company, CARD)
    company.patch(path, json={"authority": 2, "key": "Card rules.md"}).raise_for_status()
    page = visit(company, "/admin")
    expect(page.locator(".cited a")).to_contain_text(["Card rules.md"])
    link(page, "Conflicts").click()
    expect(page.locator("main .card > .row .badge")).to_have_text(["Now settled"])
    expect(page.locator(".side:not(.lost)")).to_contain_text("800 euros")
    button(page, "Ask again as the last asker").click()
    expect(page.locator(".asked-again")).to_contain_text("800 euros")
    button(page, "Resolve").click()
    expect(page.get_by_text("No conflict is waiting")).to_be_visible()

    link(page, "Audit").click()
    expect(page.locator(".entries")).to_contain_text("old.md")
    page.get_by_label("Document, subject or reason").fill("card rul")
    page.wait_for_url("**search=card*")
    expect(page.locator(".entries li", has_text="old.md")).to_have_count(0)
    expect(page.locator(".entries li", has_text="authority changed")).to_contain_text("Card rules.md")
    company.delete(path)
    page.get_by_label("Document, subject or reason").fill("")
    expect(page.locator(".entries")).to_contain_text("A deleted document")
    expect(page.locator(".entries")).not_to_contain_text("Card rules")


def test_a_user_is_linked_to_sign_on_and_nobody_locks_themselves_out(visit, tmp_path):
    # The provider is never asked anything here, so a server of this test's stands in for it.
    with ChatServer() as idle, served(tmp_path, oidc_issuer=idle.url, oidc_client_id="c", **KEYWORDS_ONLY) as site:
        boss = site.new_tenant()
        boss.new_user("ana", groups=["hr"])
        page = visit(boss, "/admin/people")
        dialog = page.get_by_role("dialog").last
        button(page, "Edit ana").click()
        button(page, "Link to sign-on").click()
        button(dialog, "Link").click()
        expect(dialog).to_contain_text("Your company's sign-on decides this")
        expect(dialog.get_by_label("Groups")).to_have_count(0)
        expect(page.locator(".list .badge")).to_contain_text(["Awaiting first sign-on"])
        button(page, "Unlink from sign-on").click()
        button(dialog, "Unlink").click()
        expect(dialog.get_by_label("Groups")).to_be_visible()
        button(dialog, "Cancel").click()

        button(page, "Edit boss").click()
        dialog.get_by_label("Disabled").check()
        button(dialog, "Save").click()
        expect(dialog.get_by_role("alert")).to_contain_text("boss is the last admin")
        page.goto("/account")
        button(page, "Revoke Sign-in key").click()
        button(dialog, "Revoke").click()
        expect(dialog.get_by_role("alert")).to_contain_text("only way to sign in")


def test_a_tenants_admin_connects_its_own_model_but_not_at_an_internal_address(visit, tmp_path, monkeypatch):
    with ChatServer() as model, served(tmp_path, **KEYWORDS_ONLY) as site:
        model.script("Hello.")
        page = visit(site.new_tenant(), "/admin/model")
        page.get_by_label("Address").fill(model.url)
        button(page, "Save").click()
        expect(page.get_by_role("alert")).to_contain_text("not an HTTPS address on the internet")
        for module in ("model_settings", "clients"):
            monkeypatch.setattr(f"citewell.llm.{module}.is_public", lambda scheme, host: host == "127.0.0.1")
        button(page, "Save").click()
        expect(page.locator(".list .badge")).to_have_text(["Your organisation's own", "Writes answers"])
        button(page, "Disconnect").click()
        button(page.get_by_role("dialog"), "Disconnect").click()
        expect(page.get_by_text("No chat model is connected")).to_be_visible()


def test_a_handoff_has_the_conversations_goal_is_withdrawn_and_its_reply_is_announced(visit, company):
    ana, sam = company.new_user("ana"), company.new_user("sam")
    chat = asked(ana, "My laptop was stolen on the train.")["conversation_id"]
    run = asked(ana, "Whom do I call?", conversation_id=chat)
    page = visit(ana, f"/chat/{chat}")
    dialog = page.get_by_role("dialog")
    menu_item(page.locator(".turn").last, "Hand over").click()
    expect(dialog.get_by_label("What you want")).to_have_value("My laptop was stolen on the train.\nWhom do I call?")
    dialog.get_by_label("What you want").fill("I need a new laptop.")
    dialog.get_by_label("Their name").fill("sam")
    button(dialog, "Hand over").click()
    expect(page.locator("blockquote")).to_have_text("I need a new laptop.")
    button(page, "Withdraw the handoff").click()
    button(dialog, "Withdraw the handoff").click()
    expect(page.locator(".card .badge")).to_have_text("Withdrawn")

    again = ana.post("/v1/handoffs", json={"run_id": run["id"], "to": "user:sam"}).json()
    sam.post(f"/v1/handoffs/{again['id']}", json={"accept": True, "reply": "Call extension 12."})
    page.goto("/search")
    link(page.get_by_role("status"), "sam has replied to your handoff").click()
    expect(page.locator(".card .lines")).to_have_text("Call extension 12.")
    expect(page.locator(".news")).to_have_count(0)
