import csv
import json

import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from tests.serving import KEYWORDS_ONLY, served
from tests.support import Caller, problem, until
from tests.web.browsing import add_files, ask, button, composer, link, menu_item, send

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

VAULT, QUESTION = "The vault code is tangerine.", "What is the vault code?"
COMPANY_ACCOUNT = "Sign in with your company account"
COME_BACK = "dispatchEvent(new Event('focus'))"


def dialog(page):
    return page.get_by_role("dialog").last


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With a provider and no models. An erasure compacts the whole index, which the other tests need not wait for."""
    users = [
        User(sub="ana", claims={"email": "ana@example.com"}),
        User(sub="ben", claims={"email": "ben@example.com", "email_verified": False}),
    ]
    with run_server_in_thread(user_claims=users) as provider:
        oidc = {"oidc_issuer": f"http://localhost:{provider.server_port}", "oidc_client_id": "web"}
        with served(tmp_path_factory.mktemp("company"), **oidc, oidc_client_secret="shh", **KEYWORDS_ONLY) as running:
            yield running


def test_sign_on_comes_back_from_another_site_to_the_page_asked_for_or_says_why_not(browser, server):
    with browser.new_context(base_url=server.url) as context:
        assert server.url.startswith("http://127.0.0.1")
        # The provider's page names a style sheet on the internet.
        context.route("https://**", lambda route: route.abort())
        page = context.new_page()
        page.goto("/#sign_on=Call 555-0100")
        expect(page.get_by_role("alert")).to_have_text("The sign-on failed. Try again, or ask an admin.")
        expect(page.get_by_label("Your key or sign-in link")).to_be_visible()
        link(page, COMPANY_ACCOUNT).click()
        button(page, "ben").click()
        expect(page.get_by_role("alert")).to_contain_text("has not verified your e-mail address")
        assert page.url == f"{server.url}/"

        page.goto("/library?search=a%26b&sort=key")
        link(page, COMPANY_ACCOUNT).click()
        button(page, "ana").click()
        expect(page.locator(".account")).to_contain_text("ana@example.com")
        assert page.url == f"{server.url}/library?search=a%26b&sort=key"

        context.clear_cookies()
        page.evaluate(COME_BACK)
        with context.expect_page() as opened:
            link(page, COMPANY_ACCOUNT).click()
        button(opened.value, "ana").first.click()
        opened.value.wait_for_url(page.url)
        page.evaluate(COME_BACK)
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_admin_limits_a_user_replaces_their_keys_erases_them_and_finds_it_all_in_the_audit_log(visit, company):
    ana = company.new_user("ana")
    ana.add("vault.md", VAULT)
    guide, bo = ana.add("guide.md", "Lunch is at noon.", readers="everyone"), company.new_user("bo")
    assert ana.hits("vault")
    page = visit(company, "/admin/usage")
    expect(page.locator(".tiles li", has_text="Searches").locator("strong")).to_have_text("1")
    button(page.get_by_role("row").filter(has_text="ana"), "Standard").click()
    page.get_by_label("Storage, in MB").fill("0.5")
    button(page, "Save").click()
    expect(button(page, "Their own")).to_be_visible()
    expect(button(page, "Set limits")).to_have_count(0)
    assert [most for most in ana.get("/v1/usage").json()["total"]["own_limits"].values() if most is not None] == [0.5]

    link(page, "People").click()
    button(page.get_by_role("listitem").filter(has_text="ana"), "Keys").click()
    button(page, "Replace all keys").click()
    expect(dialog(page)).to_contain_text("Every key of ana is revoked")
    button(dialog(page), "Replace all keys").click()
    assert Caller(ana.base_url, page.locator(".secret code").text_content()).hits("vault")
    assert ana.get("/v1/session").status_code == 401
    button(page, "Close").click()

    button(page, "Erase ana").click()
    expect(page.get_by_role("region", name="What goes")).to_contain_text("vault.md")
    expect(page.get_by_role("region", name="What stays")).to_contain_text("guide.md")
    page.get_by_label("Heir").fill("bo")
    page.get_by_label("Type ana to confirm").fill("ann")
    button(page, "Erase for good").click()
    expect(page.get_by_role("alert")).to_contain_text("not their name")
    page.get_by_label("Type ana to confirm").fill("Ana")
    button(page, "Erase for good").click()
    expect(dialog(page)).to_contain_text("Private documents deleted: 1. Other documents kept: 1.")
    assert bo.get(f"/v1/documents/{guide['document_id']}").json()["owner"] == "bo"
    link(page, "Show that entry").click()
    expect(page.locator(".entries .badge")).to_have_text(["verified"])

    link(page, "Audit").click()
    page.get_by_label("Actor").fill("BOSS")
    page.get_by_label("Action").select_option("limits")
    expect(page.locator(".entries li p")).to_have_text(["storage_mb=0.5"])
    page.wait_for_url("**actor=BOSS**")
    with page.expect_download() as download:
        link(page, "Export as CSV").click()
    [entry] = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert entry["subject"] == "user:ana"
    button(page, "Verify").click()
    page.get_by_label("An earlier head hash").fill("0" * 64)
    button(dialog(page), "Verify").click()
    expect(page.get_by_role("alert")).to_contain_text("No entry has the hash")
    page.get_by_label("An earlier head hash").fill(entry["hash"])
    button(dialog(page), "Verify").click()
    expect(page.locator(".secret code")).to_have_text(company.get("/v1/audit/verify").json()["head"])


def test_a_member_manages_their_keys_and_loses_no_question_or_file_to_a_limit(visit, company):
    ana = company.new_user("ana")
    company.put("/v1/users/ana/limits", json={"storage_mb": 5})
    page = visit(ana, "/account")
    expect(page.locator(".tiles li", has_text="Storage")).to_contain_text("At most 5 MB")
    button(page, "Make a key").click()
    page.get_by_label("Name", exact=True).fill("portal")
    page.get_by_label("Add files, and follow").check()
    button(page, "Make").click()
    portal = Caller(ana.base_url, page.locator(".secret code").text_content())
    problem(portal.get("/v1/documents"), 403, "out_of_scope")
    button(page, "Close").click()
    expect(page.locator(".list li", has_text="portal")).to_contain_text("Expires")
    button(page, "Revoke portal").click()
    button(page, "Revoke").click()
    expect(page.locator(".list li")).to_have_count(1)
    assert portal.get("/v1/session").status_code == 401

    page.clock.install()
    link(page, "New chat").click()
    company.put("/v1/users/ana/limits", json={"requests_per_minute": 0})
    send(page, QUESTION)
    expect(page.locator(".dock").get_by_role("alert")).to_contain_text("limit of 0 requests a minute")
    link(page, "Library").click()
    with page.expect_response(lambda reply: reply.request.method == "POST" and reply.status == 429):
        add_files(page, **{"vault.md": VAULT})
    expect(page.locator(".tray .badge")).to_have_text("Waiting")
    expect(page.locator(".delay")).to_contain_text("limit of 0 requests a minute")
    expect(page.locator(".offline, .sign-in")).to_have_count(0)
    company.put("/v1/users/ana/limits", json={})
    until(lambda: page.clock.fast_forward(61_000) or not page.locator(".delay").count(), 30)
    expect(page.locator(".documents")).to_contain_text("Ready")
    link(page, "New chat").click()
    expect(composer(page)).to_have_value(QUESTION)


def test_a_stream_that_is_cut_and_then_refused_goes_on_and_model_traces_are_read_on_request(visit, studio, model):
    studio.add("vault.md", VAULT)
    model.script(f"{VAULT} [1]")
    page = visit(studio)
    full = {"code": "queue_full", "detail": "The queue is full.", "retry_after": 1}
    replies = [(503, full), (200, {"status": "running"})]

    def look(route):
        status, body = replies.pop(0)
        route.fulfill(status=status, body=json.dumps(body))

    page.clock.install()
    page.route("**/events", lambda route: route.fulfill(content_type="text/event-stream", body=": bye\n\n"), times=1)
    page.route("**/v1/runs/run_*", look, times=2)
    turn = send(page, QUESTION)
    expect(page.locator(".delay")).to_contain_text("The queue is full.")
    expect(page.locator(".offline")).to_have_count(0)
    page.clock.fast_forward(2000)
    expect(turn.locator(".answer")).to_contain_text("tangerine")

    def readings():
        return studio.get("/v1/audit", params={"action": "model_trace", "search": "calls"}).json()["entries"]

    menu_item(page, "Why this answer").click()
    expect(button(page, "Open the model traces")).to_be_visible()
    assert readings() == []
    button(page, "Open the model traces").click()
    expect(page.locator("details", has_text="Sent as user")).to_contain_text(QUESTION)
    assert len(readings()) == 1


def test_a_reload_at_a_rate_limit_keeps_the_app_and_a_new_tab_waits_for_it(visit, company):
    company.add("vault.md", VAULT, readers="everyone")
    page = visit(company.new_user("ana"))
    composer(page).fill(QUESTION)
    page.context.clock.install()
    company.put("/v1/users/ana/limits", json={"requests_per_minute": 0})
    page.reload()
    expect(page.locator(".delay")).to_contain_text("limit of 0 requests a minute")
    expect(link(page, "Library")).to_be_visible()
    expect(composer(page)).to_have_value(QUESTION)
    expect(page.locator(".conversations")).to_contain_text("Waiting")
    expect(page.get_by_role("alert")).to_have_count(0)
    other = page.context.new_page()
    other.goto("/library")
    expect(other.get_by_role("heading")).to_have_text("Citewell opens in a moment")

    company.put("/v1/users/ana/limits", json={})
    # This is sent before the session is read again, and so without its CSRF token at first.
    expect(ask(page, QUESTION)).to_contain_text("tangerine")
    until(lambda: page.clock.fast_forward(61_000) or not page.locator(".delay").count(), 30)
    expect(other.locator(".documents")).to_contain_text("vault.md")
