"""Keeping a large library in order: renaming, merging, changing many at once, and collections."""

import re

from playwright.sync_api import expect

from tests.ingest.test_next_years_file import NEW, OLD
from tests.web.browsing import add_files, ask, button, choose_files, link


def stored(caller, field):
    return {each["key"]: each[field] for each in caller.get("/v1/documents").json()["documents"]}


def rows(page):
    return page.locator(".documents tbody tr")


def test_a_document_is_renamed_moved_and_handed_over_and_back_keeps_the_filters(visit, company):
    company.new_user("ana")
    company.put("/v1/collections/people", json={"readers": ["everyone"]})
    company.add("pay.md", "Pay is due in May.", readers="group:hr"), company.add("news.md", "We are moving.")
    page = visit(company, "/library")
    page.get_by_label("Shared with").fill("HR")
    expect(rows(page)).to_have_count(1)
    link(page, "pay").click()
    button(page, "Rename or move").click()
    for label, value in (("Name", "hr/salaries.md"), ("Title", "Pay days"), ("Owner", "ana")):
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_label("Collection", exact=True).select_option("people")
    expect(page.get_by_role("dialog")).to_contain_text("Its readers stay: hr (group).")
    button(page, "Save").click()
    expect(page.locator("dl")).to_contain_text(re.compile(r"people\s*Owner\s*ana\s*Readers\s*hr \(group\)"))
    page.locator("a.back").click()
    expect(page.get_by_label("Shared with")).to_have_value("HR")
    expect(rows(page)).to_have_text([re.compile(r"Pay days\s*hr/salaries.md")])


def test_all_that_a_folder_holds_is_shared_dated_moved_and_deleted_at_once(visit, company):
    for key in ("hr/a.md", "hr/2020/b.md", "it/c.md"):
        company.add("note.md", f"This is {key}.", key=key, readers=["group:sales", "group:hr"])
    company.put("/v1/collections/archive", json={"readers": ["group:board"]})
    page = visit(company, "/library")
    link(page, "hr 2").click()
    expect(link(page, "2020 1")).to_be_visible()
    dialog = page.get_by_role("dialog")

    def begin(action):
        page.get_by_label("Select hr/a.md").check()
        button(page, "Select all 2 that match").click()
        button(page, action).click()
        expect(dialog).to_contain_text("Documents: 2.")

    def end(verb, outcome):
        button(dialog, verb).click()
        expect(page.get_by_text(outcome)).to_be_visible()
        button(page.get_by_label("Change to many documents"), "Close").click()

    begin("Share")
    page.get_by_label("What to do").select_option("Remove readers")
    page.get_by_label("Groups").fill("sales")
    end("Save", "Documents changed: 2.")
    assert stored(company, "readers") == {
        "hr/a.md": ["group:hr"],
        "hr/2020/b.md": ["group:hr"],
        "it/c.md": ["group:sales", "group:hr"],
    }
    begin("Dates")
    page.get_by_label("Last day in force").fill("2020-12-31")
    end("Save", "Documents changed: 2.")
    # The next file is not in force while it is built, so the list has to be read before it is added.
    with page.expect_response(lambda response: "/v1/documents?" in response.url and "force" in response.url):
        page.get_by_label("Status").select_option("Not in force")
    expect(rows(page).filter(has_text="Not in force")).to_have_count(2)
    company.add("a.md", "In the way.", key="hr/a.md", collection="archive")
    begin("Move")
    dialog.get_by_label("Collection", exact=True).select_option("archive")
    page.get_by_label("Replace the readers with the collection's: board (group)").check()
    end("Save", "already has a document with this key")
    assert stored(company, "readers")["hr/2020/b.md"] == ["group:board"]
    begin("Delete")
    end("Delete", "Documents deleted: 2.")
    assert sorted(stored(company, "id")) == ["hr/a.md", "it/c.md"]


def test_next_years_file_is_offered_as_a_version_with_its_date_and_kept_from_new_readers(visit, company):
    company.add("Travel policy 2020.md", OLD, readers="group:hr")
    page = visit(company, "/library")
    choose_files(page, button(page, "Add files"), **{"copy.md": OLD})
    expect(page.locator(".plans > li")).to_contain_text("Readers: hr (group)")
    button(page, "Cancel").click()
    add_files(page, **{"Trips v2 FINAL.md": NEW})
    expect(page.locator(".tray > li")).to_contain_text("not opened to more people. Readers: hr (group)")
    button(page, "Make it a new version").click()
    expect(page.get_by_label("In force from")).to_have_value("2021-03-01")
    button(page, "Merge").click()
    expect(rows(page)).to_have_text([re.compile("Travel policy 2021.*2 versions")])
    assert "120" in company.found("hotel", as_of="2021-02-28") and "120" not in company.found("hotel")


def test_a_later_merge_says_who_gains_and_an_old_citation_still_opens(visit, company):
    old = company.add("rules.md", "# Trips\n\nTrains are second class.", readers="everyone")["document_id"]
    new = company.add("trips.md", NEW, readers="group:hr")["document_id"]
    chat = visit(company)
    turn = ask(chat, "How much may a hotel cost a night?")
    page = visit(company, f"/documents/{new}")
    button(page, "Put it in force from 1 Mar 2021").click()
    expect(page.locator(".timeline")).to_contain_text("In force from 1 Mar 2021")
    button(page, "Merge into another").click()
    page.get_by_label("Find the earlier document").fill("rules")
    page.get_by_role("radio").check()
    button(page, "Merge").click()
    expect(page.get_by_role("alert")).to_contain_text("Now it is for: hr (group). Then it is for: Everyone")
    button(page, "Merge and share it").click()
    expect(page).to_have_url(re.compile(old))
    turn.locator(".marker").first.click()
    expect(chat.locator(".viewer")).to_contain_text(re.compile("Version 2.*140 euros", re.DOTALL))
    about_it = visit(company, f"/?document={new}")
    expect(about_it.locator(".attached")).to_contain_text("trips.md")


def test_refused_files_outlast_their_tab_and_have_no_retry_that_cannot_help(visit, company):
    page = visit(company, "/library")
    add_files(page, **{"tool.exe": b"MZ\x90\x00" + bytes(200), "broken.pdf": "%PDF-1.7 and no more", "a.md": "Fine."})
    refused = page.locator(".tray > li").filter(has_text="Failed")
    expect(refused).to_have_count(2)
    button(page, "Clear the finished").click()
    context = page.context
    page.close()
    page = context.new_page()
    page.goto("/library")
    refused = page.locator(".tray > li").filter(has_text="Failed")
    expect(refused).to_have_count(2)
    expect(button(page, "Retry")).to_have_count(0)
    button(page, "Remove tool.exe").click()
    page.reload()
    expect(refused).to_have_text([re.compile("broken.pdf")])
    expect(rows(visit(company.new_user("ana"), "/library"))).to_have_text([re.compile("a.md")])


def test_a_collection_is_given_readers_renamed_and_deleted(visit, company):
    added = company.add("pay.md", "Pay is due in May.", collection="hr", readers="everyone")
    page = visit(company, "/admin/collections")
    button(page, "Edit hr").click()
    page.get_by_label("Name").fill("People")
    page.get_by_label("Give new documents their readers").check()
    page.get_by_role("group", name="Readers").get_by_label("Groups").fill("hr")
    page.get_by_label("Also replace the readers").check()
    button(page, "Save").click()
    expect(page.get_by_text("Documents changed: 1.")).to_be_visible()
    assert (stored(company, "collection"), stored(company, "readers")) == (
        {"pay.md": "people"},
        {"pay.md": ["group:hr"]},
    )
    library = visit(company, "/library")
    choose_files(library, button(library, "Add files"), **{"leave.md": "Leave is 25 days."})
    library.get_by_role("dialog").get_by_label("Collection").select_option("people")
    expect(library.locator(".plans > li")).to_contain_text("Readers: hr (group)")
    button(page, "Delete people").click()
    button(page, "Delete").click()
    expect(page.get_by_role("alert")).to_contain_text("still has documents")
    company.delete(f"/v1/documents/{added['document_id']}")
    button(page, "Delete").click()
    expect(page.get_by_text("There are no collections yet.")).to_be_visible()
