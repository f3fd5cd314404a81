import asyncio
import secrets

import httpx2
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_data_parts, get_text_parts, new_raw_part, new_text_part
from a2a.types import TaskState
from a2a.utils import errors

from tests.chat_server import Call, Say
from tests.integrations.test_handoffs import QUESTION, WINDOW
from tests.support import Caller, problem
from tests.tasks.plans import plan, step

IMPELLER = "How often is the impeller of a pump replaced?"
SENSOR = "How much does the sensor cost?"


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


def test_a_task_that_asks_what_was_meant_is_answered_under_its_own_id(supplier):
    assert sent(supplier.guest, SENSOR).status.state == TaskState.TASK_STATE_COMPLETED
    guest, asking = supplier.guest, sent(supplier.guest, SENSOR, metadata={"may_ask": True})
    assert asking.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
    assert get_text_parts(asking.status.message.parts) == ["Which do you mean: Humidity sensor or Smoke sensor?"]
    with pytest.raises(errors.InvalidParamsError):
        sent(guest, "smoke sensor", task_id=asking.id, context_id="another")
    task = sent(guest, "smoke sensor", task_id=asking.id, message_id="which")
    assert (task.id, task.status.state) == (asking.id, TaskState.TASK_STATE_COMPLETED)
    assert "€49" in get_text_parts(task.artifacts[0].parts)[0]
    assert [get_text_parts(each.parts) for each in task.history] == [[SENSOR], ["smoke sensor"]]
    assert sent(guest, "smoke sensor", task_id=asking.id, message_id="which") == task
    [listed] = sdk(guest, "list_tasks", types.ListTasksRequest(context_id=task.context_id)).tasks
    assert listed.id == task.id
    with pytest.raises(errors.UnsupportedOperationError):
        sent(guest, "humidity sensor", task_id=asking.id)


def test_a_plan_that_waits_to_be_told_takes_an_order_and_no_message_approves_one(firm):
    firm.boss.add("window.md", WINDOW, readers=["everyone"])
    steps = step("find", "search", query="refund"), step("open", "read", ["find"], "ask", document="missing.md")
    firm.model.script(plan(*steps), f"{WINDOW} [1]")
    task = sent(firm.ana, QUESTION, metadata={"kind": "task", "review": True})
    with pytest.raises(errors.UnsupportedOperationError):
        sent(firm.ana, "resume", task_id=task.id)
    firm.decide()
    asking = sdk(firm.ana, "get_task", types.GetTaskRequest(id=task.id))
    assert get_text_parts(asking.status.message.parts)[0].startswith("Step open failed")
    with pytest.raises(errors.InvalidParamsError, match="The steps are: find, open"):
        sent(firm.ana, "Skip it.", task_id=task.id)
    for _ in range(2):
        sent(firm.ana, "Retry open.", task_id=task.id, message_id="again")
    assert firm.ana.get(f"/v1/runs/{task.id}/plan").json()["steps"][1]["attempts"] == 2
    ended = sent(firm.ana, "Skip open.", task_id=task.id, message_id="last")
    assert sent(firm.ana, "Skip open.", task_id=task.id, message_id="last") == ended
    assert ended.status.state == TaskState.TASK_STATE_COMPLETED and WINDOW in ended.artifacts[0].parts[0].text
