from contextlib import closing

from playwright.sync_api import expect

from tests.connectors.sites import SitemapSite
from tests.web.browsing import ask, button, link


def test_an_admin_adds_tests_pauses_and_removes_a_website_and_a_citation_links_to_it(visit, server, tmp_path):
    with closing(SitemapSite(tmp_path)) as site:
        site.put("canteen.md", "The canteen serves walnut soup on Fridays.")
        site.put("broken.pdf", "%PDF-1.4 broken")
        page = visit(server.admin, "/admin/connectors")
        button(page, "Add a connector").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_label("Name", exact=True).fill("Intranet")
        dialog.get_by_label("Kind of source").select_option("website")
        dialog.get_by_label("Address").fill(f"{site.server.url}/missing.xml")
        button(dialog, "Add").click()
        expect(dialog.get_by_role("alert")).to_contain_text("404")
        dialog.get_by_label("Address").fill(site.fields()["url"])
        button(dialog, "Add").click()

        card = page.locator(".connector", has_text="intranet")
        expect(card).to_contain_text("2 added")
        expect(card).to_contain_text("Only admins")
        card.get_by_text("Failed items (1)").click()
        expect(card.locator(".list")).to_contain_text("broken.pdf")
        button(card, "Test").click()
        expect(card).to_contain_text("The source can be read.")
        button(card, "Pause").click()
        expect(button(card, "Sync now")).to_have_count(0)
    button(card, "Edit intranet").click()
    dialog.get_by_label("Everyone").check()
    button(dialog, "Save").click()
    expect(card).to_contain_text("Everyone")

    chat = visit(server.admin)
    ask(chat, "When does the canteen serve walnut soup?").locator(".sources a").first.click()
    expect(link(chat, "Open at the source")).to_have_attribute("href", f"{site.server.url}/canteen.md")

    button(card, "Remove intranet").click()
    expect(dialog).to_contain_text("Answers in chats")
    button(dialog, "Remove").click()
    expect(card).to_have_count(0)
    assert "walnut" not in server.admin.found("walnut soup")
