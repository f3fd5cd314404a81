"""How each way in does each feature, for `features.py`. A method returns once its work is done, or raises."""

import json
import os
import shutil
import subprocess
import sys

from measuring import KEY, serve


class Way:
    is_in_process = False
    most_calls = None

    def __init__(self, home, opened, settings):
        self.home, self.opened, self.settings = home, opened, settings
        self.variables = {f"CITEWELL_{name.upper()}": value for name, value in settings.items()}

    def serve(self):
        server = self.opened.enter_context(serve(self.home, **self.variables))
        self.http, self.url = server.http, str(server.http.base_url).rstrip("/")


class WithServer(Way):
    """Its server's start-up is not counted."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.serve()


class Http(Way):
    def start(self):
        self.serve()

    def call(self, method, path, **options):
        return self.http.request(method, f"/v1/{path}", **options).raise_for_status().json()

    def wait(self, run_id):
        self.http.get(f"/v1/runs/{run_id}/events").raise_for_status()
        run = self.call("GET", f"runs/{run_id}")
        assert run["status"] == "succeeded", run
        return run["result"]

    def search(self, query):
        assert self.call("POST", "search", json={"query": query})["hits"]

    def ask(self, question):
        self.call("POST", "answers", json={"question": question})

    def sql(self, query):
        self.call("POST", "sql", json={"sql": query})

    def report(self, request):
        made = self.wait(self.call("POST", "runs", json={"kind": "report", "question": request})["id"])
        self.http.get(f"/v1/reports/{made['report_id']}/file", params={"format": "pdf"}).raise_for_status()

    def browse(self, wanted, **options):
        self.call("GET", "documents", params={"limit": 50, "sort": "newest", "with_folders": True} | wanted, **options)

    def browse_as_member(self, wanted):
        self.browse(wanted, headers={"Citewell-User": "member"})

    def list_all(self, _):
        cursor = ""
        while cursor is not None:
            cursor = self.call("GET", "documents", params={"limit": 1000, "cursor": cursor})["next_cursor"]

    def upload(self, file):
        self.wait(self.call("POST", "documents", files={"file": (file.name, file.read_bytes())})["run_id"])

    def sync(self, folder):
        for file in self.call("POST", "sync", json={"url": str(folder)})["files"]:
            self.wait(file["upload"]["run_id"])

    def bulk(self, folder, **change):
        run = self.call("POST", "documents/bulk", json={"filter": {"folder": folder}, **change})
        assert self.wait(run["id"])["changed"]

    def share(self, folder):
        self.bulk(folder, edit={"add_readers": ["group:legal"]})

    def move(self, folder):
        self.bulk(folder, edit={"collection": "old"})

    def date(self, folder):
        self.bulk(folder, dates={"effective_to": "2099-01-01"})

    def delete(self, folder):
        self.bulk(folder, delete=True)


class Cli(Way):
    most_calls = 1  # With no server, each call is a first one.

    def run(self, *arguments):
        environment = os.environ | self.variables | {"CITEWELL_HOME": str(self.home)}
        done = subprocess.run([sys.executable, "-m", "citewell", *arguments], env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr

    def start(self):
        self.run("--help")

    def search(self, query):
        self.run("search", query)

    def ask(self, question):
        self.run("ask", question)

    def sql(self, query):
        self.run("sql", query)

    def report(self, request):
        self.run("report", request, "--out", self.home.parent / "report.pdf")

    def list_all(self, _):
        self.run("list")

    def backup(self, file):
        self.run("backup", file)

    def upload(self, file):
        self.run("add", file)

    def sync(self, folder):
        self.run("sync", folder)

    def share(self, folder):
        self.run("bulk", "--folder", folder, "--add-reader", "group:legal")

    def delete(self, folder):
        self.run("bulk", "--folder", folder, "--delete", "--yes")


class CliWithServer(WithServer, Cli):
    most_calls = None


class Python(Way):
    is_in_process = True

    def start(self):
        from citewell import Citewell

        self.kb = self.opened.enter_context(Citewell(self.home, **self.settings))

    def search(self, query):
        assert self.kb.search(query).hits

    def ask(self, question):
        self.kb.ask(question)

    def sql(self, query):
        self.kb.sql(query)

    def report(self, request):
        self.kb.download(self.kb.report(request).id)

    def list_all(self, _):
        self.kb.documents()

    def upload(self, file):
        self.kb.add(file)

    def sync(self, folder):
        self.kb.sync(folder)

    def share(self, folder):
        self.kb.change_documents([each.id for each in self.kb.documents(folder=folder)], add_readers=["group:legal"])

    def delete(self, folder):
        self.kb.delete_documents([each.id for each in self.kb.documents(folder=folder)])


class Mcp(WithServer):
    def rpc(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = self.http.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"})
        result = json.loads(reply.raise_for_status().text.rpartition("\ndata: ")[2])["result"]
        assert not result.get("isError"), result
        return result.get("structuredContent")

    def tool(self, name, **arguments):
        return self.rpc("tools/call", name=name, arguments=arguments)

    def start(self):
        self.rpc("tools/list")

    def search(self, query):
        self.tool("search", query=query)

    def ask(self, question):
        self.tool("ask", question=question)

    def sql(self, query):
        self.tool("sql", sql=query)

    def report(self, request):
        task = self.tool("start_report", request=request)["task"]
        assert self.tool("get_report", task=task, wait_seconds=50)["status"] == "succeeded"


class OpenAi(WithServer):
    def ask(self, question):
        body = {"model": "citewell", "stream": True, "messages": [{"role": "user", "content": question}]}
        assert "[DONE]" in self.http.post("/v1/chat/completions", json=body).raise_for_status().text


class Web(WithServer):
    """Chromium's CPU time is counted too."""

    def __init__(self, *arguments):
        from playwright.sync_api import sync_playwright

        super().__init__(*arguments)
        browser = self.opened.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update", "--no-proxy-server"],
        )
        context = browser.new_context(base_url=self.url, locale="en-GB", reduced_motion="reduce")
        context.set_default_timeout(300_000)
        context.request.post("/v1/session", data={"key": KEY})
        self.page = context.new_page()

    def go(self, path, then):
        self.page.evaluate("async (path) => (await import('/static/lib/router.js')).go(path)", "/elsewhere")
        self.page.wait_for_selector(then, state="detached")
        self.page.evaluate("async (path) => (await import('/static/lib/router.js')).go(path)", path)
        self.page.wait_for_selector(then)

    def click(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name, exact=True).last.click()

    def start(self):
        self.page.goto("/")
        self.page.wait_for_selector(".composer")

    def search(self, query):
        self.go(f"/search?q={query}", ".hits li")

    def ask(self, question):
        self.go("/", ".composer")
        self.page.fill(".composer > textarea", question)
        self.page.click(".composer [type=submit]")
        self.page.wait_for_selector(".turn .answer")

    def report(self, request):
        self.go("/reports", "main select")
        self.page.get_by_label("Start from").select_option(label="A list of questions")
        self.page.get_by_label("Title").fill("Python")
        self.page.get_by_label("Questions", exact=True).fill(request.replace("? ", "?\n"))
        self.click("Start the report")
        self.page.wait_for_selector(".report a.marker")

    def browse(self, wanted):
        self.go("/library?" + "&".join(f"{name}={value}" for name, value in wanted.items()), ".documents")

    def upload(self, file):
        self.browse({})
        with self.page.expect_file_chooser() as chooser:
            self.click("Add files")
        chooser.value.set_files(file)
        self.click("Add")
        self.page.get_by_text("1 of 1 added").wait_for()

    def select_all(self, folder):
        self.browse({"folder": folder})
        self.page.get_by_label(f"Select {folder}/").first.check()
        if (everything := self.page.get_by_role("button", name="that match")).count():
            everything.click()

    def share(self, folder):
        self.select_all(folder)
        self.click("Share")
        self.page.get_by_label("Groups").fill("legal")
        self.click("Save")
        self.page.get_by_text("Documents changed:").wait_for()

    def delete(self, folder):
        self.select_all(folder)
        self.click("Delete")
        self.page.get_by_role("dialog").get_by_role("button", name="Delete", exact=True).click()
        self.page.get_by_text("Documents deleted:").wait_for()


WAYS = {
    "HTTP": Http,
    "CLI": Cli,
    "CLI+server": CliWithServer,
    "Python": Python,
    "MCP": Mcp,
    "OpenAI": OpenAi,
    "web": Web,
}
