"""A page that was opened before someone else's change cannot undo it."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.web.browsing import GO, button


@pytest.fixture
def shop(server, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE staff (id INTEGER, name TEXT, salary INTEGER)")
    added = server.admin.post("/v1/databases", json={"name": "stale", "url": f"sqlite:///{tmp_path / 'shop.db'}"})
    yield added.raise_for_status().json()["name"]
    server.admin.delete("/v1/databases/stale")


def add_name(page, field, name):
    page.get_by_role("dialog").get_by_label(field, exact=True).fill(name)
    page.keyboard.press("Enter")


def save(page):
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_stale_document_form_restores_no_reader(visit, company):
    path = "/documents/" + company.add("pay.md", "Pay is due.", readers=["group:hr", "user:bo"])["document_id"]
    page = visit(company, path)
    button(page, "Share").click()
    company.patch(f"/v1{path}", json={"readers": ["group:hr"]})
    page.get_by_label("Authority").fill("3")
    add_name(page, "People", "cy")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("changed its readers meanwhile")
    expect(button(page, "Remove bo")).to_have_count(0)
    expect(page.get_by_label("Authority")).to_have_value("3")
    add_name(page, "People", "cy")
    save(page)
    stored = company.get(f"/v1{path}").json()
    assert (stored["readers"], stored["authority"]) == (["group:hr", "user:cy"], 3)


def test_stale_admin_forms_enable_no_user_restore_no_writer_and_overwrite_no_glossary(visit, company):
    company.new_user("ana", role="admin")
    page = visit(company, "/admin/people")
    button(page, "Edit ana").click()
    company.patch("/v1/users/ana", json={"disabled": True, "role": "member"})
    add_name(page, "Groups", "sales")
    save(page)
    [ana] = company.get("/v1/users", params={"search": "ana"}).json()["users"]
    assert (ana["disabled"], ana["role"], ana["groups"]) == (True, "member", ["sales"])

    company.put("/v1/collections/team", json={"writers": ["user:ana"]})
    page.evaluate(GO, "/admin/collections")
    button(page, "Edit team").click()
    company.put("/v1/collections/team", json={"writers": []})
    page.get_by_label("Strict").check()
    save(page)
    [team] = company.get("/v1/collections").json()["collections"]
    assert (team["writers"], team["strict"]) == ([], True)

    page.evaluate(GO, "/admin/glossary")
    page.get_by_label("Terms").fill("PTO = paid time off")
    company.put("/v1/glossary", json={"text": "WFH = working from home"})
    button(page, "Save").click()
    expect(page.get_by_label("What someone else saved")).to_have_value("WFH = working from home")
    button(page, "I have merged it into mine").click()
    button(page, "Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert company.get("/v1/glossary").json() == {"text": "PTO = paid time off"}


def test_a_stale_table_form_shows_no_hidden_column(visit, server, shop):
    path = f"/v1/databases/{shop}"
    page = visit(server.admin, "/admin/databases")
    button(page, "Edit staff").click()
    server.admin.patch(path, json={"hidden_columns": {"staff": ["salary"]}})
    page.get_by_label("name", exact=True).check()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("meanwhile")
    expect(page.get_by_label("salary")).to_be_checked()
    server.admin.patch(path, json={"hidden_columns": {"staff": ["salary", "name"]}})
    add_name(page, "Groups", "hr")
    save(page)
    [staff] = server.admin.get(path).json()["tables"]
    assert (staff["hidden_columns"], staff["readers"]) == (["name", "salary"], ["group:hr"])
