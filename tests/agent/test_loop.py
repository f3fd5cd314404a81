import json
import threading
from collections import Counter

import pytest
from pydantic import BaseModel

from citewell import Accepted, Citewell, Forbidden, InvalidInput, Tool, TransientError
from citewell.answer.request import answer_input
from tests.chat_server import Call, ChatServer
from tests.support import Company, offered, tool_replies, until

RAN = Counter()
LET_GO, NOTICED = threading.Event(), threading.Event()


class Stock(Tool):
    name, description, risk = "stock", "How many of an item are in stock.", "read"

    class Arguments(BaseModel):
        item: str

    def vet(self, arguments, call):
        if arguments.item == "gold":
            raise Forbidden("You may not ask about gold.", "Ask about something else.")

    def run(self, arguments, call):
        RAN[arguments.item] += 1
        if arguments.item == "broken":
            raise RuntimeError("password=hunter2")
        if arguments.item == "flaky" and RAN["flaky"] == 1:
            raise TransientError("Busy.")
        while arguments.item == "slow":
            try:
                LET_GO.wait(0.02), call.check()
            except Exception:
                NOTICED.set()
                raise
        return f"There are 42 {arguments.item} in stock."


class Status(Stock):
    name, polls = "status", True


class Secret(Stock):
    name, readers = "secret", ("group:buyers",)


class Order(Stock):
    name, risk, readers = "order", "write", ("group:buyers",)

    def run(self, arguments, call):
        RAN["order"] += 1
        return Accepted("r-1")

    def look_up(self, arguments, call):
        RAN[call.receipt] += 1
        return "done" if RAN[call.receipt] == 2 else "pending"

    def business_key(self, arguments, call):
        return arguments.item


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    settings = {"embedding_model": "none", "tool_timeout": 3, "tool_policy": "Versions = forbid"}
    with (
        ChatServer() as model,
        Citewell(
            tmp_path_factory.mktemp("loop"), llm_url=model.url, tools=[Stock(), Status(), Secret(), Order()], **settings
        ) as kb,
    ):
        yield kb, model


@pytest.fixture
def model(opened):
    opened[1].requests.clear(), RAN.clear(), NOTICED.clear()
    return opened[1]


@pytest.fixture
def depot(opened, tmp_path):
    return Company(opened[0], tmp_path)


def stock(item, tool="stock"):
    return Call(tool, {"item": item})


def mistakes(model):
    errors = (reply.split("\n")[1] for reply in tool_replies(model.requests[-1]) if "tool_error" in reply)
    return [json.loads(error) for error in errors]


def stopped(run):
    return [fallback["code"] for fallback in run.result["degraded"]]


def test_a_programs_tool_is_called_retried_if_transient_and_cited(depot, model):
    model.script([stock("bolts"), stock("flaky")], "There are 42 bolts in stock [1]. There are 7 nuts in stock [1].")
    result = depot.act("How many bolts are in stock?").result
    assert result["text"].startswith("There are 42 bolts in stock. [1]") and "nuts" not in result["text"]
    assert (result["citations"][0]["kind"], RAN) == ("tool", {"bolts": 1, "flaky": 2})


def test_what_a_tool_returns_is_withheld_from_whoever_is_no_longer_its_reader(depot, model):
    model.script(stock("bolts", "secret"), "There are 42 bolts in stock [1].")
    run = depot.act("How many bolts?", principal=depot.member("bo", "buyers"))
    assert (
        "42" in run.result["text"]
        and depot.messages(run.result["conversation_id"], principal=depot.member("bo"))[1].withheld
    )


def test_mistakes_go_back_as_code_message_and_hint_with_no_secret(depot, model):
    model.script([Call("stock", "{not json"), stock("gold"), stock("broken")], "NO_ANSWER")
    depot.act("How many?")
    assert [each["code"] for each in mistakes(model)] == ["bad_arguments", "forbidden", "tool_failed"]
    assert all(each["message"] and each["hint"] for each in mistakes(model))
    assert "hunter2" not in str(model.requests) and RAN == {"broken": 1}


def test_a_forbidden_tool_is_not_offered_and_does_not_exist_and_mistakes_are_bounded(depot, model):
    model.script(*(stock(n, tool) for n, tool in zip("abcdef", ["order", "versions"] * 3, strict=True)))
    run = depot.act("Order bolts", principal=depot.member("ana"))
    assert offered(model.requests[0]).isdisjoint({"order", "versions", "sql"}) and "stock" in offered(model.requests[0])
    assert (
        "too_many_mistakes" in stopped(run) and len(model.requests) == 5 and not offered(model.requests[-1]) and not RAN
    )
    assert [entry.decision for entry in depot.audit(run_id=run.id, action="call")] == ["forbid"] * 4


def test_repeating_stops_the_run_with_what_it_has_and_polling_does_not(depot, model):
    model.script(stock("bolts"))
    run = depot.act("How many bolts?")
    assert (
        RAN["bolts"] == 3 and "no_progress" in stopped(run) and run.result["text"] == "There are 42 bolts in stock. [1]"
    )
    model.script(*[stock("nuts", "status")] * 4, "There are 42 nuts in stock [1].")
    assert stopped(depot.act("How many nuts?")) == [] and RAN["nuts"] == 4


@pytest.mark.parametrize(
    ("budget", "ran"), [({"steps": 3}, 4), ({"tool_calls": 3}, 2), ({"tokens": 10}, 0), ({"seconds": 0.1}, 0)], ids=str
)
def test_a_budget_stops_the_run_and_parallel_calls_are_reserved_together(depot, model, budget, ran):
    model.script(*([stock(f"a{n}"), stock(f"b{n}")] for n in range(9)))
    run = depot.act("Count everything", budget=budget)
    [name] = budget
    assert run.status == "succeeded" and f"budget_{name}" in stopped(run)
    assert RAN.total() == ran and getattr(run.spent, name) <= budget[name]


def test_a_request_cannot_raise_the_budget_or_name_one_that_is_none(depot, model):
    model.script(*(stock(f"a{n}") for n in range(30)))
    assert depot.act("Count everything", budget={"steps": 1_000}).spent.steps == 12
    with pytest.raises(InvalidInput):
        depot.act("Count everything", budget={"step": 1})


def test_a_time_out_and_a_cancellation_reach_the_tool(depot, model):
    model.script(stock("slow"), "NO_ANSWER")
    depot.act("How many?")
    assert mistakes(model)[0]["code"] == "tool_timeout" and NOTICED.wait(5)
    model.script(stock("slow")), NOTICED.clear()
    runs = depot.kb._services.runs
    run_id = runs.create(depot.admin, "agent", answer_input("How many?", None, None, None))
    runs.dispatch(run_id)
    until(lambda: RAN["slow"] == 2)
    assert depot.cancel(run_id).status == "cancelled" and NOTICED.wait(5)


def test_an_effect_waits_for_approval_is_looked_up_and_happens_once_for_its_business_key(depot, model):
    buyer = depot.member("bo", "buyers")
    model.script(stock("bolts", "order"), "I have ordered the bolts.")
    assert depot.act("Order bolts", dry_run=True, principal=buyer).result["actions"][0]["status"] == "dry_run"
    model.script(stock("bolts", "order"), "I have ordered the bolts.")
    assert depot.act("Order bolts", principal=buyer).status == "waiting" and not RAN
    [approval] = depot.approvals(principal=buyer)
    result = depot.decide(approval.id, approve=True, principal=buyer).result
    assert (result["text"], result["degraded"], RAN) == ("order: done.", [], {"order": 1, "r-1": 2})
    model.script(stock("bolts", "order"), "NO_ANSWER")
    assert depot.act("Order bolts", principal=buyer).status == "succeeded"
    assert mistakes(model)[0]["code"] == "already_done" and RAN["order"] == 1
