import asyncio
import secrets
import threading

import httpx2
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_data_parts, get_text_parts, new_raw_part, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import TaskState
from a2a.utils import errors
from starlette.applications import Starlette

from citewell.api.a2a.tasks import Tasks
from tests.chat_server import Call, Say
from tests.peers.conftest import hosted
from tests.peers.test_handoffs import MARGIN, QUESTION, WINDOW, both, hand
from tests.serving import KEYWORDS_ONLY, served
from tests.support import ROOT, Caller, problem

IMPELLER = "How often is the impeller of a pump replaced?"


@pytest.fixture(scope="module")
def supplier(tmp_path_factory):
    """A second Citewell, with no chat model."""
    with served(tmp_path_factory.mktemp("supplier"), **KEYWORDS_ONLY) as site:
        site.admin.add("pumps.md", (ROOT / "examples/peers/pumps.md").read_text(), readers=["everyone"])
        site.admin.add("costs.md", "A gasket costs us 3 euros.", readers=["group:board"])
        site.guest = Caller(
            site.url,
            site.admin.new_user("guest").post("/v1/keys", json={"name": "a2a", "scopes": ["ask"]}).json()["api_key"],
        )
        yield site


def sdk(caller, method, request, **config):
    """One call with the official client. For a method that streams, all its events."""

    async def talk():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {caller.key}"}, trust_env=False) as http:
            client = await create_client(str(caller.base_url), ClientConfig(httpx_client=http, **config))
            made = getattr(client, method)(request)
            return [each async for each in made] if hasattr(made, "__aiter__") else await made

    return asyncio.run(talk())


def message(text, **fields):
    given = {"message_id": secrets.token_hex(8), "parts": [new_text_part(text)]} | fields
    return types.SendMessageRequest(message=types.Message(role=types.Role.ROLE_USER, **given))


def sent(caller, text, polling=False, **fields):
    return sdk(caller, "send_message", message(text, **fields), streaming=False, polling=polling)[0].task


def test_the_card_is_open_and_the_rest_needs_a_key_that_may_ask(supplier):
    with httpx2.Client(base_url=supplier.url, trust_env=False) as stranger:
        card = stranger.get("/.well-known/agent-card.json").json()
        problem(stranger.post("/a2a", json={}), 401, "unauthenticated")
    assert [each["url"] for each in card["supportedInterfaces"]] == [f"{supplier.url}/a2a"]
    reading = supplier.admin.post("/v1/keys", json={"name": "r", "scopes": ["read"], "user": "guest"}).json()
    problem(Caller(supplier.url, reading["api_key"]).post("/a2a", json={}), 403, "out_of_scope")
    problem(supplier.guest.post("/a2a", content=iter([b" " * 600_000] * 2)), 413, "too_large")


def test_a_task_is_a_run_of_the_keys_user(supplier):
    guest, task = supplier.guest, sent(supplier.guest, IMPELLER, message_id="one")
    run, parts = guest.get(f"/v1/runs/{task.id}").json(), task.artifacts[0].parts
    assert task.status.state == TaskState.TASK_STATE_COMPLETED and task.context_id == run["conversation_id"]
    assert "18 months" in get_text_parts(parts)[0] and get_data_parts(parts) == [run["result"]]
    assert sent(guest, IMPELLER, message_id="one") == task == sdk(guest, "get_task", types.GetTaskRequest(id=task.id))
    refused = sent(guest, "What does a gasket cost us?", context_id=task.context_id)
    assert refused.status.state == TaskState.TASK_STATE_REJECTED and "3 euros" not in str(refused)
    first = sdk(guest, "list_tasks", types.ListTasksRequest(context_id=task.context_id, page_size=1))
    rest = sdk(
        guest, "list_tasks", types.ListTasksRequest(context_id=task.context_id, page_token=first.next_page_token)
    )
    assert [each.id for each in (*first.tasks, *rest.tasks)] == [refused.id, task.id]
    with pytest.raises(errors.TaskNotFoundError):
        sdk(supplier.admin, "get_task", types.GetTaskRequest(id=task.id))
    with pytest.raises(errors.TaskNotCancelableError):
        sdk(guest, "cancel_task", types.CancelTaskRequest(id=task.id))


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"parts": [new_text_part(" ")]}, errors.InvalidParamsError),
        ({"parts": [new_raw_part(b"%PDF")]}, errors.ContentTypeNotSupportedError),
        ({"metadata": {"kind": "report"}}, errors.InvalidParamsError),
        ({"metadata": {"as_of": 3}}, errors.InvalidParamsError),
        ({"context_id": "unknown"}, errors.InvalidParamsError),
        ({"task_id": "unknown"}, errors.TaskNotFoundError),
    ],
)
def test_a_bad_message_gets_the_protocols_error(supplier, fields, error):
    with pytest.raises(error):
        sent(supplier.guest, IMPELLER, **fields)


def test_a_stream_ends_in_the_answer_or_where_a_person_is_needed(firm):
    firm.boss.add("window.md", WINDOW, readers=["everyone"])
    firm.connect("help", kind="desk", audience="user:boss")
    firm.model.script(Say(f"{WINDOW} [1]", delay=0.03))
    first, *_, artifact, last = sdk(firm.ana, "send_message", message(QUESTION, metadata={"kind": "agent"}))
    assert first.task.id and WINDOW in artifact.artifact_update.artifact.parts[0].text
    assert last.status_update.status.state == TaskState.TASK_STATE_COMPLETED
    firm.model.script(Call("help__hand_over", {}))
    task = sent(firm.ana, QUESTION, metadata={"kind": "agent"})
    assert task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
    with pytest.raises(errors.UnsupportedOperationError):
        sent(firm.ana, "Approved.", task_id=task.id)
    assert (
        sdk(firm.ana, "cancel_task", types.CancelTaskRequest(id=task.id)).status.state == TaskState.TASK_STATE_CANCELED
    )
    assert firm.ana.get("/v1/handoffs").json()["handoffs"] == []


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
    arrived, start = [], Tasks.start
    monkeypatch.setattr(Tasks, "start", lambda self, given: arrived.append(str(given)) or start(self, given))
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


def test_a_late_answer_is_fetched_afterwards(firm, site, monkeypatch):
    """The other agent is another tenant of the same server, whose model is held up."""
    other, go = site.new_tenant(), threading.Event()
    other.add("window.md", WINDOW)
    firm.connect("other", kind="a2a", url=site.url, key=other.key, audience="everyone")
    run = firm.run("How long is the refund window?", kind="answer")
    monkeypatch.setattr(site.parts.peers.envoy, "_seconds", 1.0)
    firm.model.script(Say(f"{WINDOW} [1]", gate=(0, go)))
    made = hand(firm, run, "other").json()
    assert delivered(firm, made)["status"] == "accepted"
    go.set()
    other.ended(other.get("/v1/runs").json()["runs"][0]["id"])
    site.parts.peers.envoy.sweep()
    [seen] = firm.ana.get("/v1/handoffs").json()["handoffs"]
    assert seen["status"] == "answered" and WINDOW in seen["reply"]


def test_nothing_is_sent_to_another_host_that_a_card_names(firm, supplier, monkeypatch):
    link(firm, supplier)
    monkeypatch.setattr("citewell.api.a2a.serving.public_url", lambda request: firm.site.url)
    seen = delivered(firm, hand(firm, firm.run(IMPELLER, kind="answer"), "supplier").json())
    assert seen["status"] == "failed" and "no JSON-RPC at that host" in seen["reason"]


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_text_message(f"{len(context.message.parts)}: {context.get_user_input()}"))

    cancel = execute


def test_an_agent_that_the_sdk_serves_gets_the_package_as_text(firm):
    app = Starlette()
    with hosted(app) as url:
        interface = types.AgentInterface(url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version="1.0")
        card = types.AgentCard(name="Echo", supported_interfaces=[interface], default_input_modes=["text/plain"])
        handler = DefaultRequestHandler(Echo(), InMemoryTaskStore(), card)
        app.router.routes += [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc")]
        firm.connect("echo", kind="a2a", url=f"{url}/.well-known/agent-card.json", audience="everyone")
        seen = delivered(firm, hand(firm, firm.run(IMPELLER, kind="answer"), "echo").json())
    assert seen["status"] == "answered" and seen["reply"].startswith(f"1: Goal: {IMPELLER}")
