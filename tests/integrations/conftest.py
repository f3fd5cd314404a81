import threading
from contextlib import contextmanager

import pytest
import uvicorn
from mcp.server import Server
from mcp_types import CallToolResult, ListToolsResult, TextContent, Tool

from citewell.api.application import listen, local_url
from tests.chat_server import ChatServer
from tests.receivers import Mailbox
from tests.serving import KEYWORDS_ONLY, served
from tests.support import ADMIN_KEY, ROOT, Caller, until

PRICES = "| Product | Price |\n|---|---|\n| Humidity sensor | €64 |\n| Smoke sensor | €49 |"


@contextmanager
def hosted(app):
    with listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield local_url(listener)
        finally:
            server.should_exit = True
            thread.join()


class Shop:
    """An MCP server whose tools a test writes."""

    def __init__(self):
        self._app = Server("shop", on_list_tools=self._list, on_call_tool=self._call).streamable_http_app()

    def reset(self):
        self.calls, self.keys, self.reply, self.breaks = [], set(), "There are 42 pumps in stock.", False
        count = {"item": {"type": "string"}, "_count": {"type": "integer", "minimum": 1}}
        self.tools = {
            "Order-Item": {"description": "Orders an item.", "input_schema": self.taking(count, "item")},
            "stock": {
                "description": "How many are in stock.",
                "input_schema": self.taking({"item": {"type": "string"}}, "item"),
                "annotations": {"read_only_hint": True},
            },
        }

    @staticmethod
    def taking(properties, *required):
        return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}

    async def __call__(self, scope, receive, send):
        self.keys |= {value.decode() for name, value in scope.get("headers", ()) if name == b"authorization"}
        made = len(self.calls)

        async def sent(message):
            if self.breaks and len(self.calls) > made:
                raise ConnectionError
            await send(message)

        await self._app(scope, receive, sent)

    async def _list(self, context, params):
        return ListToolsResult(tools=[Tool(name=name, **fields) for name, fields in self.tools.items()])

    async def _call(self, context, params):
        self.calls.append((params.name, params.arguments))
        return CallToolResult(content=[TextContent(text=self.reply)], is_error=self.reply.startswith("Error"))


@pytest.fixture(scope="session")
def _shop():
    shop = Shop()
    shop.reset()
    with hosted(shop) as url:
        shop.url = f"{url}/mcp"
        yield shop


@pytest.fixture
def shop(_shop):
    _shop.reset()
    return _shop


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with ChatServer() as model, Mailbox() as mail:
        settings = KEYWORDS_ONLY | {
            "llm_url": model.url,
            "smtp_url": mail.url,
            "tool_policy": "rival__hand_over=forbid,careful__hand_over=admin",
        }
        with served(tmp_path_factory.mktemp("peers"), **settings) as site:
            site.model, site.mail = model, mail
            yield site


@pytest.fixture(scope="session")
def supplier(tmp_path_factory):
    """A second Citewell, with no chat model."""
    with served(tmp_path_factory.mktemp("supplier"), **KEYWORDS_ONLY) as site:
        site.admin.add("pumps.md", (ROOT / "examples/peers/pumps.md").read_text(), readers=["everyone"])
        site.admin.add("costs.md", "A gasket costs us 3 euros.", readers=["group:board"])
        site.admin.add("prices.md", PRICES, readers=["everyone"])
        key = site.admin.new_user("guest").post("/v1/keys", json={"name": "a2a", "scopes": ["ask"]}).json()["api_key"]
        site.guest = Caller(site.url, key)
        yield site


class Firm:
    """A new tenant, with its admin and the member Ana, who is in sales."""

    def __init__(self, site):
        self.site, self.model, self.boss = site, site.model, site.new_tenant()
        self.ana, self.host = self.boss.new_user("ana", groups=["sales"]), Caller(site.url, ADMIN_KEY)
        self.host.headers["Citewell-Tenant"] = self.boss.tenant
        site.model.requests.clear(), site.mail.received.clear()

    def connect(self, name, **fields):
        response = self.host.put(f"/v1/connections/{name}", json=fields)
        assert response.status_code == 200, response.text
        return response.json()

    def run(self, question, *script, kind="agent", caller=None, **fields):
        """Until it ends or waits."""
        self.model.script(*script or ["Nothing was scripted."])
        started = (caller or self.ana).post("/v1/runs", json={"kind": kind, "question": question, **fields})
        return self.rested(started.raise_for_status().json()["id"])

    def rested(self, run_id):
        self.site.services.runs.join(run_id, lambda: None)
        return self.boss.get(f"/v1/runs/{run_id}").json()

    def decide(self, caller=None, approve=True):
        [approval] = self.boss.get("/v1/approvals").json()["approvals"]
        (caller or self.ana).post(f"/v1/approvals/{approval['id']}", json={"approve": approve}).raise_for_status()
        return approval, self.rested(approval["run_id"])

    def audited(self, action):
        entries = self.boss.get("/v1/audit", params={"action": action}).json()["entries"]
        return [(each["actor"], each["subject"], each["decision"]) for each in reversed(entries)]


@pytest.fixture
def firm(site):
    return Firm(site)
