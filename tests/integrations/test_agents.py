"""Handoffs to other agents."""

import asyncio
import re
import threading

import pytest
from a2a import types
from a2a.helpers import get_data_parts, new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette

from citewell.api.a2a import A2aTasks
from tests.chat_server import Call, Say
from tests.integrations.conftest import hosted
from tests.integrations.test_a2a import IMPELLER, SENSOR
from tests.integrations.test_handoffs import MARGIN, QUESTION, WINDOW, both, hand
from tests.serving import KEYWORDS_ONLY, served
from tests.support import Server, problem, until


def link(firm, supplier, name="supplier", audience="everyone"):
    return firm.connect(name, kind="a2a", url=supplier.url, key=supplier.guest.key, audience=audience)


def delivered(firm, made):
    firm.rested(made["delivery_id"])
    return firm.ana.get(f"/v1/handoffs/{made['id']}").json()


def test_one_citewell_hands_over_to_another_and_cites_its_answer(firm, supplier):
    wrong = {"kind": "a2a", "url": supplier.url, "key": "cw_wrong", "audience": "everyone"}
    problem(firm.host.put("/v1/connections/supplier", json=wrong), 503, "peer_refused")
    link(firm, supplier)
    said = "The impeller of a pump is replaced every 18 months. [1]"
    firm.run(IMPELLER, Call("supplier__hand_over", {"answered_by": "sender"}), said)
    answer = firm.decide()[1]["result"]
    assert answer["text"].startswith(said) and answer["citations"][0]["kind"] == "tool"
    [seen] = firm.ana.get("/v1/handoffs").json()["handoffs"]
    assert seen["status"] == "answered" and "18 months" in seen["reply"]
    [entry] = supplier.admin.get("/v1/audit", params={"action": "handoff", "search": answer["trace_id"]}).json()[
        "entries"
    ]
    assert (entry["actor"], entry["decision"], entry["request_id"]) == ("guest", "received", answer["trace_id"])


def test_only_what_the_audience_may_read_leaves_and_the_agent_may_decline(firm, supplier, monkeypatch):
    arrived, start = [], A2aTasks.start
    monkeypatch.setattr(A2aTasks, "start", lambda self, given: arrived.append(str(given)) or start(self, given))
    firm.boss.add("window.md", WINDOW, readers=["everyone"])
    firm.boss.add("margin.md", MARGIN, readers=["group:sales"])
    link(firm, supplier), link(firm, supplier, "partner", "group:sales"), link(firm, supplier, "rival")
    run = firm.run(QUESTION, both)
    problem(hand(firm, run, "rival"), 403, "forbidden")
    seen = delivered(firm, hand(firm, run, "supplier").json())
    assert firm.ana.get("/v1/runs").json()["runs"][0]["kind"] == "handoff"
    assert seen["status"] == "declined" and seen["reason"]
    assert WINDOW in arrived[0] and "17 percent" not in arrived[0] and "margin.md" not in arrived[0]
    for approve, status in ((False, "failed"), (True, "declined")):
        made = hand(firm, run, "partner").json()
        assert delivered(firm, made)["status"] == "waiting" and len(arrived) == 1
        approval, _ = firm.decide(firm.boss, approve)
        assert approval["level"] == "admin" and delivered(firm, made)["status"] == status
    assert MARGIN in arrived[1]


def test_one_can_be_withdrawn_until_it_has_gone_to_the_agent(firm, supplier):
    firm.connect(
        "careful", kind="a2a", url=supplier.url, key=supplier.guest.key, audience="everyone", readers=["everyone"]
    )
    asked = {"run_id": firm.run(IMPELLER, kind="answer", mode="quote")["id"], "to": "careful"}
    made = firm.ana.post("/v1/handoffs", json=asked).json()
    assert firm.rested(made["delivery_id"])["status"] == "waiting"
    firm.ana.post(f"/v1/handoffs/{made['id']}/withdraw").raise_for_status()
    assert delivered(firm, made)["status"] == "withdrawn" and firm.boss.get("/v1/approvals").json()["approvals"] == []
    again = firm.ana.post("/v1/handoffs", json=asked).json()
    firm.rested(again["delivery_id"]), firm.decide(firm.boss)
    problem(firm.ana.post(f"/v1/handoffs/{again['id']}/withdraw"), 409, "handoff_settled")


def test_a_late_answer_is_fetched_afterwards(firm, site, monkeypatch):
    """The other agent is another tenant of the same server, whose model is held up."""
    other, go = site.new_tenant(), threading.Event()
    other.add("window.md", WINDOW)
    firm.connect("other", kind="a2a", url=site.url, key=other.key, audience="everyone")
    run = firm.run("How long is the refund window?", kind="answer")
    monkeypatch.setattr(site.services.agent.handoff_dispatcher, "_seconds", 1.0)
    firm.model.script(Say(f"{WINDOW} [1]", gate=(0, go)))
    made = hand(firm, run, "other").json()
    assert delivered(firm, made)["status"] == "accepted"
    go.set()
    other.ended(other.get("/v1/runs").json()["runs"][0]["id"])
    site.services.agent.handoff_dispatcher.sweep()
    [seen] = firm.ana.get("/v1/handoffs").json()["handoffs"]
    assert seen["status"] == "answered" and WINDOW in seen["reply"]


def test_nothing_is_sent_to_another_host_that_a_card_names(firm, supplier, monkeypatch):
    link(firm, supplier)
    monkeypatch.setattr("citewell.api.a2a.public_url", lambda request: firm.site.url)
    seen = delivered(firm, hand(firm, firm.run(IMPELLER, kind="answer"), "supplier").json())
    assert seen["status"] == "failed" and "no JSON-RPC at that host" in seen["reason"]


def test_an_agents_question_comes_back_and_is_answered_by_handing_over_again(firm, supplier):
    link(firm, supplier)
    run = firm.run(SENSOR, kind="answer")
    seen = delivered(firm, hand(firm, run, "supplier").json())
    assert seen["status"] == "declined" and seen["reason"].startswith("It needs to know more.")
    assert seen["reason"].endswith("Which do you mean: Humidity sensor or Smoke sensor?")
    again = hand(firm, run, "supplier", next_steps=["Smoke sensor"]).json()
    reply = delivered(firm, again)["reply"]
    assert "€49" in reply and "€64" not in reply
    firm.connect("supplier", kind="a2a", readers=["group:board"])
    assert delivered(firm, again)["reply"] == ""


class Stranger(AgentExecutor):
    """An agent that the SDK serves. It takes a repeated message as a new one."""

    def __init__(self):
        self.app, self.card_is_free, self.card_is_wanted = Starlette(), threading.Event(), threading.Event()
        self.reset()

    def reset(self):
        self.arrived, self.cancelled, self.ending, self.loses_reply = [], [], "complete", False
        self.card_is_free.set()

    def serve_at(self, url):
        interface = types.AgentInterface(url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version="1.0")
        self.url, self.card = url, types.AgentCard(name="Stranger", supported_interfaces=[interface])
        handler = DefaultRequestHandler(self, InMemoryTaskStore(), self.card)
        self.app.router.routes += [*create_agent_card_routes(self.card), *create_jsonrpc_routes(handler, "/rpc")]

    async def __call__(self, scope, receive, send):
        before = len(self.arrived)
        while scope.get("method") == "GET" and not self.card_is_free.is_set():
            self.card_is_wanted.set()
            await asyncio.sleep(0.01)

        async def sent(message):
            if self.loses_reply and len(self.arrived) > before:
                raise ConnectionError
            await send(message)

        await self.app(scope, receive, sent)

    async def execute(self, context, event_queue):
        self.arrived.append(context.message)
        if self.ending is None:
            return await event_queue.enqueue_event(new_text_message(context.get_user_input()))
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        return await getattr(updater, self.ending)(updater.new_agent_message([new_text_part("Model 7, or 9?")]))

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@pytest.fixture(scope="module")
def _stranger():
    with hosted(stranger := Stranger()) as url:
        stranger.serve_at(url)
        yield stranger


@pytest.fixture
def stranger(_stranger, firm):
    _stranger.reset(), _stranger.card.ClearField("default_input_modes")
    firm.connect("stranger", kind="a2a", url=f"{_stranger.url}/.well-known/agent-card.json", audience="everyone")
    return _stranger


def test_an_agent_that_the_sdk_serves_gets_the_package_as_text(firm, stranger):
    stranger.ending = None
    seen = delivered(firm, hand(firm, firm.run(IMPELLER, kind="answer"), "stranger").json())
    assert seen["status"] == "answered" and seen["reply"].startswith(f"Goal: {IMPELLER}")
    assert len(stranger.arrived[0].parts) == 1


def test_only_the_rows_that_an_approver_is_shown_leave(firm, stranger):
    stranger.card.default_input_modes.append("application/json")
    firm.boss.add("parts.csv", "part,count\n" + "".join(f"p{n:03},{n}\n" for n in range(90)), readers=["everyone"])
    query = "select * from parts order by part"
    run = firm.run("List the parts.", Call("sql", {"query": query}), "NO_ANSWER")
    seen = delivered(firm, hand(firm, run, "stranger").json())
    [message] = stranger.arrived
    text, [cited] = message.parts[0].text, get_data_parts(message.parts)[0]["citewell_handoff"]["evidence"]
    assert query in text and text.count("\n    p001 | 1\n") == 1
    assert [row[0] for row in cited["query"]["rows"]] == re.findall(r"p\d{3}", text) and cited["query"]["truncated"]
    assert len(seen["package"]["evidence"][0]["query"]["rows"]) == 90


@pytest.mark.parametrize(
    ("ending", "status", "told", "cancelled"),
    [
        ("requires_input", "declined", "stranger needs to know more. It said: “Model 7, or 9?”", 1),
        ("requires_auth", "accepted", "stranger has not answered yet. Its answer will be in the handoff hof_", 0),
    ],
)
def test_the_user_is_told_why_an_agent_has_not_answered(firm, stranger, ending, status, told, cancelled):
    stranger.ending = ending
    firm.run(IMPELLER, Call("stranger__hand_over", {}), "NO_ANSWER")
    answer = firm.decide()[1]["result"]
    assert told in " ".join([answer["text"], *(each["message"] for each in answer["degraded"])])
    [seen] = firm.ana.get("/v1/handoffs").json()["handoffs"]
    assert (seen["status"], len(stranger.cancelled)) == (status, cancelled) and "Model 7, or 9?" in seen["reason"]


def test_an_agents_question_is_stored_before_its_task_is_cancelled(firm, stranger, monkeypatch):
    seen, cancel = [], stranger.cancel

    async def watched(*given):
        seen.extend(firm.ana.get("/v1/handoffs").json()["handoffs"])
        await cancel(*given)

    stranger.ending = "requires_input"
    monkeypatch.setattr(stranger, "cancel", watched)
    delivered(firm, hand(firm, firm.run(IMPELLER, kind="answer"), "stranger").json())
    assert [(each["status"], "Model 7, or 9?" in each["reason"]) for each in seen] == [("declined", True)]


@pytest.mark.parametrize(("ending", "status"), [("complete", "answered"), (None, "unknown")])
def test_a_lost_reply_is_looked_for_and_nothing_is_sent_again(firm, stranger, ending, status):
    stranger.ending, stranger.loses_reply = ending, True
    seen = delivered(firm, hand(firm, firm.run(IMPELLER, kind="answer"), "stranger").json())
    assert (seen["status"], len(stranger.arrived)) == (status, 1)


def test_a_delivery_that_is_killed_before_or_after_it_leaves_arrives_once(tmp_path, supplier, stranger, monkeypatch):
    arrived, killed, start = [], threading.Event(), A2aTasks.start

    def taken_and_unanswered(self, given):
        arrived.append(task := start(self, given))
        killed.wait()
        return task

    monkeypatch.setattr(A2aTasks, "start", taken_and_unanswered)
    settings = {f"CITEWELL_{name.upper()}": value for name, value in KEYWORDS_ONLY.items()}
    peers = {"stranger": {"url": stranger.url}, "supplier": {"url": supplier.url, "key": supplier.guest.key}}
    with Server(tmp_path / "home", **settings) as server:
        try:
            for name, fields in peers.items():
                server.admin.put(f"/v1/connections/{name}", json={"kind": "a2a", "audience": "everyone", **fields})
            run = server.admin.ended(server.admin.post("/v1/runs", json={"question": IMPELLER}).json()["id"])
            stranger.card_is_free.clear()
            made = [hand(None, run, name, server.admin).json() for name in peers]
            until(lambda: stranger.card_is_wanted.is_set() and arrived)
        finally:
            server.process.kill(), server.process.wait()
            killed.set(), stranger.card_is_free.set()
    assert stranger.arrived == []
    with served(tmp_path / "home", **KEYWORDS_ONLY) as server:
        server.services.runs.resume()
        assert [server.admin.ended(each["delivery_id"])["result"]["status"] for each in made] == ["done", "done"]
        seen = [server.admin.get(f"/v1/handoffs/{each['id']}").json() for each in made]
    assert [each["status"] for each in seen] == ["answered", "answered"] and "18 months" in seen[1]["reply"]
    assert (len(stranger.arrived), len(arrived)) == (1, 1)
