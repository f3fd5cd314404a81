"""Through the SDK's client, over both transports."""

import json
import sys
from contextlib import closing, contextmanager, suppress

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from filelock import FileLock, Timeout
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from citewell.cli.connection import LastingConnection
from tests.support import Server, citewell, environment, pdf, problem, sales_csv, until

SECRET = "The vault code is tangerine."
TEMPLATE = {"title": "Vault", "sections": [{"heading": "Code", "question": "What is the vault code?"}]}


class Tools:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def listed(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def __call__(self, name, **arguments):
        result = self._portal.call(self.client.call_tool, name, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, name, **arguments):
        result = self._portal.call(self.client.call_tool, name, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def connected(transport, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(transport, **options)) as client:
        yield Tools(portal, client)


def over_http(caller, **options):
    http = httpx2.AsyncClient(headers=caller.headers, trust_env=False, timeout=120)
    return connected(streamable_http_client(f"{caller.base_url}/mcp", http_client=http), **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_works_and_a_reports_task_outlasts_its_connection(company, mode):
    vault = company.add("vault.pdf", pdf("Welcome.", SECRET))["document_id"]
    sales = company.add("sales.csv", sales_csv(500))["document_id"]
    company.put("/v1/templates/vault", json=TEMPLATE).raise_for_status()
    with over_http(company, mode=mode) as tools:
        changing = {name for name, tool in tools.listed().items() if not tool.annotations.read_only_hint}
        assert changing == {"start_report", "cancel_report"}
        source = tools("search", query="vault code", documents=[], collection="")["hits"][0]["source"]
        assert (source["document_id"], source["page"]) == (vault, 2)
        assert [block["text"] for block in tools("read", document_id=vault, page=2)["blocks"]] == [SECRET]
        assert "has 2 pages" in tools.refusal("read", document_id=vault, page=9)
        assert "no such place" in tools.refusal("read", document_id=vault, locator="lines 3-4")
        assert list(tools("list_templates")["templates"]) == ["vault"] and "`request`" in tools.refusal("start_report")
        answer = tools("ask", question="What is the vault code?")
        assert (answer["text"], answer["citations"][0]["quote"]) == (f"{SECRET} [1]", SECRET)
        assert "A400" in str(tools("read", document_id=sales, locator="rows 401-402")["blocks"])
        assert [table["name"] for table in tools("list_tables")["tables"]] == ["sales"]
        assert tools("sql", sql="SELECT sum(amount), NULL FROM sales")["rows"] == [[125250, None]]
        task = tools("start_report", template="vault")["task"]
    with over_http(company, mode=mode) as tools:
        done = tools("get_report", task=task, wait_seconds=50)
        assert done["status"] == "succeeded" and SECRET in done["report"]["text"]
        assert company.get(done["report"]["url"]).is_success
        assert tools("cancel_report", task=task)["status"] == "succeeded"


def test_the_tools_give_nothing_that_the_caller_may_not_read_and_name_each_mistake(company):
    upload = company.add("vault.md", SECRET)
    company.add("sales.csv", sales_csv(5))
    task = company.post("/v1/runs", json={"kind": "report", "template": TEMPLATE}).json()["id"]
    with over_http(company.new_user("ana")) as tools:
        assert tools("search", query="vault code")["hits"] == tools("list_tables")["tables"] == []
        assert tools("ask", question="What is the vault code?")["status"] == "abstained"
        assert "no such document" in tools.refusal("read", document_id=upload["document_id"], version=1)
        assert "unknown_table" in tools.refusal("sql", sql="FROM sales")
        assert all("not_found" in tools.refusal(name, task=task) for name in ("get_report", "cancel_report"))
        assert "no argument 'colection'" in tools.refusal("search", query="vault", colection="hr")
        assert "document_id" in tools.refusal("read", document_id="../users")
    with over_http(company) as tools:
        assert "no such task" in tools.refusal("cancel_report", task=upload["run_id"])
    problem(company.post("/mcp", json={}, headers={"Authorization": ""}), 401, "unauthenticated")
    assert company.post("/mcp", json={}, headers={"Origin": "https://example.com"}).status_code == 403


def test_the_command_serves_a_user_through_the_server_and_then_from_the_folder_itself(tmp_path):
    home, models = tmp_path / "home", ("EMBEDDING", "RERANK", "READER")
    settings = {f"CITEWELL_{model}_MODEL": "none" for model in models}
    arguments = ["-m", "citewell", "mcp", "--as", "ana"]
    with connected(
        StdioServerParameters(command=sys.executable, args=arguments, env=environment(home, **settings))
    ) as tools:
        with Server(home, **settings) as server:
            server.admin.new_user("ana")
            server.admin.add("vault.md", SECRET)
            server.admin.add("door.md", "The door code is apricot.", readers="user:ana")
            served = tools("search", query="code")["hits"]
        assert [hit["text"] for hit in served] == ["The door code is apricot."]
        assert tools("search", query="code")["hits"] == served
    assert citewell(home, "list", **settings).returncode == 0


def test_an_idle_command_leaves_the_folder_to_others(tmp_path, monkeypatch):
    monkeypatch.setenv("CITEWELL_HOME", str(tmp_path))
    monkeypatch.setattr("citewell.cli.connection._IDLE_SECONDS", 0.05)
    lock = FileLock(tmp_path / "lock")

    def is_free():
        with suppress(Timeout), lock.acquire(blocking=False):
            return True

    with closing(LastingConnection(None)) as connection:
        for _ in range(2):
            assert connection.call("GET", "documents")["documents"] == []
            until(is_free)
