from playwright.sync_api import expect

from tests.chat_server import Call, ChatServer, Fail
from tests.support import Server
from tests.web.browsing import ask, button, link


def test_the_link_at_start_signs_in_once_and_a_model_is_tested_and_connected_for_good(visit, tmp_path, write):
    vault = write("vault.md", "The vault opens at 9 am.")
    light = {f"CITEWELL_{name}_MODEL": "none" for name in ("EMBEDDING", "READER", "CHECK")}
    with ChatServer() as model:
        with Server(tmp_path / "home", vault, "--link", **light) as server:
            address = server.printed[-1]["link"]
            page = visit(server.admin, address, sign_in=False)
            expect(page.locator(".account")).to_contain_text("admin")
            assert "#" not in page.url and page.evaluate("document.cookie") == ""
            expect(visit(server.admin, address, sign_in=False).get_by_role("alert")).to_contain_text("has been used")

            link(page, "Connect a model").click()
            expect(page.get_by_text("http://localhost:11434", exact=True)).to_be_visible()
            page.get_by_label("Address").fill(model.url)
            page.get_by_label("Key").fill("sk-secret")
            model.script(Fail(401))
            button(page, "Test the connection").click()
            expect(page.locator(".notice.bad")).to_contain_text("key")
            button(page, "Save").click()
            expect(page.get_by_role("alert")).to_contain_text("was not saved")
            assert server.admin.get("/v1/chat-model").json()["models"] == []
            model.script("The vault opens at 9 am.")
            button(page, "Test the connection").click()
            expect(page.locator(".notice.good")).to_contain_text("scripted replied in")
            expect(page.locator(".notice.warn")).to_contain_text("did not call the tool")
            model.script(Call("search", {"query": "office"}), "The vault opens at 9 am [1].")
            button(page, "Save").click()
            expect(page.locator(".badge.good")).to_have_text("Writes answers")
            expect(page.locator(".notice.good")).to_contain_text("It called the tool. Its window is taken to be 8,192")
            link(page, "New chat").click()
            expect(page.locator(".checklist .done")).to_contain_text(["Add your documents", "Connect a model"])
            expect(ask(page, "When does the vault open?")).to_contain_text("Written by scripted")
            assert "sk-secret" not in server.admin.get("/v1/chat-model").text

        with Server(tmp_path / "home", **light) as server, ChatServer() as elsewhere:
            assert server.printed[-1]["link"] is None
            for tried in (None, {"url": model.url, "model": "other"}, {"url": elsewhere.url}):
                assert server.admin.post("/v1/chat-model/test", json=tried).json()["trials"][0]["failure"] is None
            assert [headers["authorization"] for _, headers in model.heads[-2:]] == ["Bearer sk-secret"] * 2
            assert "sk-secret" not in str(elsewhere.heads)
            server.admin.put("/v1/chat-model", json={"url": f"{model.url}?api-version=7", "model": "one"})
            [shown] = server.admin.get("/v1/chat-model").json()["models"]
            server.admin.put("/v1/chat-model", json={"url": shown["url"], "model": "two"})
            server.admin.post("/v1/chat-model/test")
            assert "?" not in shown["url"] and model.heads[-1][0].endswith("?api-version=7")
            model.script(Fail(401))
            refused = server.admin.put("/v1/chat-model", json={"url": model.url, "model": "three"})
            assert (refused.status_code, refused.json()["code"]) == (422, "chat_model_failed")
            server.admin.post("/v1/chat-model/test")
            [kept] = server.admin.get("/v1/chat-model").json()["models"]
            assert (kept["model"], kept["working"]) == ("two", False)
            assert server.admin.delete("/v1/chat-model").json()["models"] == []


def test_a_new_user_signs_in_by_their_link_and_is_out_once_disabled(visit, company):
    company.add("pay.md", "Payday is the 25th.", readers="group:hr")
    admin = visit(company, "/admin/people")
    button(admin, "Add a user").click()
    admin.get_by_label("Name", exact=True).fill("김민지")
    admin.get_by_label("Groups").fill("hr")
    button(admin, "Add").click()
    page = visit(company, admin.locator(".secret code").first.text_content(), sign_in=False)
    expect(ask(page, "When is payday?")).to_contain_text("25th")
    expect(link(page, "Admin")).to_have_count(0)

    button(admin, "Close").click()
    button(admin, "Edit 김민지").click()
    admin.get_by_label("Disabled").check()
    button(admin, "Save").click()
    expect(admin.locator(".list")).to_contain_text("Disabled")
    link(page, "Library").click()
    expect(page.get_by_role("heading", name="Your account is disabled")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Your account is disabled")).to_be_visible()


def test_a_link_for_someone_else_asks_before_it_takes_over_and_ends_the_session(visit, company):
    company.new_user("ana")
    path = company.post("/v1/users/ana/link").json()["path"]
    page = visit(company, path)
    [cookie] = page.context.cookies()
    button(page, "Cancel").click()
    expect(page.locator(".account")).to_contain_text("boss")
    page.goto(path)
    button(page, "Use the link").click()
    expect(page.locator(".account")).to_contain_text("ana")
    former = {"Authorization": "", "Cookie": f"citewell_session={cookie['value']}"}
    assert company.get("/v1/session", headers=former).status_code == 401
