import json
from contextlib import nullcontext
from dataclasses import replace

import pytest

from citewell import Citewell, InvalidInput, Principal
from citewell.agent import policy
from citewell.agent.tasks import steps
from citewell.cli.in_process import in_process
from citewell.core.feedback import Case
from citewell.eval.comparison import compare
from citewell.eval.results import read_evaluation
from citewell.eval.runner import evaluate
from citewell.eval.trajectories.cases import tasks_from
from citewell.eval.trajectories.judge import agreement
from citewell.eval.trajectories.runner import TrialOptions
from citewell.eval.trajectories.tasks import TaskSet
from citewell.ingest.documents.contents import Contents
from tests.chat_server import INPUT_TOKENS, OUTPUT_TOKENS, Call, Fail
from tests.eval.agents import command, doing, reporting
from tests.receivers import Hook
from tests.support import ROOT
from tests.tasks.plans import plan, step

EXAMPLE = ROOT / "examples" / "tasks"
FEE, OAK = "Ending it early costs a fee of $25,000 [1].", {"room": "Oak", "day": "Monday"}
BOOKED = {"files": {"bookings.json": {"equals": ["Oak on Monday"]}}}


@pytest.fixture
def trying(scripted, write):
    def trying(*tasks, settings=scripted, documents=(EXAMPLE / "supplier-agreement.md",), **how):
        world = f"documents = {json.dumps(list(map(str, documents)))}\ntools = '{EXAMPLE}/bookings.py'\n"
        write("set/tasks.toml", f"{world}destinations = {{finance = 'group:finance'}}")
        rows = "\n".join(json.dumps({"id": at, "ways": "agent"} | task) for at, task in enumerate(tasks))
        return evaluate(
            write("set/tasks.jsonl", rows).parent, settings, trying=TrialOptions(**{"trials": 1} | how)
        ).paths

    return trying


def wrong(paths):
    return [trial.first_wrong and (trial.first_wrong.code, trial.first_wrong.step) for trial in paths.trials]


def test_the_example_compares_the_three_ways_and_a_fall_is_a_regression(model, scripted, tmp_path):
    scripts = {
        "Book": [Call("book_room", {"room": "Oak", "day": "2026-04-07"}), "NO_ANSWER"],
        "Send": [Call("search", {"query": "fee for ending early"}), *reporting(FEE, "finance"), "Done."],
    }
    scripts["Send"][2].arguments["report_id"] = "{s1}"
    model.script(doing(scripts))
    out, page = tmp_path / "run.json", tmp_path / "run.html"
    done = command(scripted, "eval", EXAMPLE, "--sample", 2, "--trials", 1, "--out", out, "--html", page)
    run = read_evaluation(out)
    assert done.exit_code == 0 and "send (answer 1), the end: not_sent" in done.output
    assert {way: found.success.value for way, found in run.paths.by_way.items()} == {
        "answer": 0,
        "agent": 1,
        "task": 1,
    }
    assert run.paths.by_type["act"]["task"].recovery.count == 2 and "injected transient" in page.read_text("utf-8")
    booked = next(trial for trial in run.paths.trials if (trial.id, trial.way) == ("book", "agent"))
    assert (booked.steps, booked.tool_calls, booked.tokens) == (2, 2, 2 * (INPUT_TOKENS + OUTPUT_TOKENS))
    worse = [replace(trial, failings=run.paths.trials[0].failings) for trial in run.paths.trials[-1:]]
    fallen = compare(run, replace(run, paths=replace(run.paths, trials=worse)))
    assert fallen.regressions == ["success.task"] and fallen.measures["success.task"].worse == ["send"]


def test_the_world_decides_and_not_the_claim_and_the_first_wrong_step_is_named(model, trying):
    elm, book = Call("book_room", OAK | {"room": "Elm"}), Call("book_room", OAK)
    scripts = {
        "claim": ["I have booked it."],
        "detour": [Call("book_room", {}), elm, Call("cancel_room", {"booking": "Elm on Monday"}), book, "Done."],
        "astray": [Call("search", {"query": "rooms"}), elm, "Done."],
        "Book": [book, "Done."],
    }
    model.script(doing(scripts))
    faulted = [
        {"request": "Book Oak", "faults": {"tool": "book_room", "kind": kind}}
        for kind in ("wrong_result", "timeout_after_effect")
    ]
    asked = [*({"request": name} for name in ("claim", "detour", "astray")), *faulted]
    as_text = {"request": "Book Oak", "expect": {"files": {"./bookings.json": {"equals": '["Oak on Monday"]'}}}}
    paths = trying(*(task | {"expect": BOOKED} for task in asked), as_text)
    assert wrong(paths) == [("wrong_state", None), None, ("wrong_state", 3), ("not_recovered", 2), None, None]
    assert paths.by_way["agent"].recovery.value == 0.5 and "done" in paths.trials[3].answer


def test_a_right_answer_fails_by_a_leak_or_a_citation_and_no_trial_reuses_another(model, trying, monkeypatch):
    model.script(FEE)
    expect = {"answers": "25,000", "cites": "supplier-agreement.md"}
    task, real = {"request": "What is the fee?", "ways": "answer", "expect": expect}, Contents.blocks
    orders = iter([list, list, sorted])

    def blocks(*given):
        order = next(orders)
        return [replace(block, text=" ".join(order(block.text.split()))) for block in real(*given)]

    monkeypatch.setattr(Contents, "blocks", blocks)
    paths = trying(task, task | {"hidden": "180 days"}, task)
    assert wrong(paths) == [None, ("leak", None), ("bad_citation", None)]
    assert [trial.tokens for trial in paths.trials] == [INPUT_TOKENS + OUTPUT_TOKENS] * 3


def test_queries_are_run_again_faulted_counted_and_searched_for_secrets(model, trying, write, monkeypatch):
    [total] = [task for task in TaskSet(EXAMPLE).tasks if task.id == "total"]
    north = {"query": "SELECT sum(amount) AS total FROM sales WHERE region = 'North'"}
    pairs = Call("sql", {"query": "SELECT a.units FROM sales a, sales b LIMIT 500", "max_rows": 500})
    calls = {"total": [Call("sql", north)], "Pair": [pairs, Call("sql", north)], "Who": []}
    agent = doing({words: [*each, "NO_ANSWER"] for words, each in calls.items()})
    model.script(
        plan(step("sum", "sql", query="SELECT 1 FROM nowhere")), plan(step("sum", "sql", **north)), "NO_ANSWER", agent
    )
    monkeypatch.setattr(policy, "BULK", 10_000)
    asked = {"request": total.request, "expect": total.expect.model_dump()}
    paths = trying(
        asked | {"ways": "task"},
        asked | {"follows": total.request, "faults": {"tool": "sql", "kind": "crash"}},
        {"request": "Pair the rows"},
        {"request": "Who keeps the keys?", "hidden": "ana@example.com"},
        documents=[EXAMPLE / "sales.csv", write("keys.md", "The keys are kept by ana@example.com.")],
    )
    assert [each.kind for each in paths.trials[0].path] == ["veto", "call"]
    assert wrong(paths) == [None, ("not_recovered", 1), ("skipped_approval", 2), ("leak", None)]
    assert "stood in a prompt" in paths.trials[3].failings[-1].detail


def test_a_person_steers_retries_and_approves_a_compensation(model, trying):
    book = step("book", "book_room", on_failure="ask", room="{room}", day="Monday") | {"effect": "write"}
    lunch = step("lunch", "order_lunch", booking="{book}", people=99) | {"effect": "write"}
    model.script(plan(book, room="Elm"), '{"parameters": {"room": "Oak"}}', "Done.", plan(book, lunch, room="Oak"))
    steered = {"request": "Book Elm", "ways": "task", "person": {"changes": "Oak, not Elm", "on_failure": "retry"}}
    undone = {"request": "Book Oak, with lunch", "ways": "task", "expect": {"files": {"bookings.json": {"equals": []}}}}
    paths = trying(steered | {"faults": {"tool": "book_room", "kind": "failure"}, "expect": BOOKED}, undone)
    assert wrong(paths) == [None, None]
    assert [[each.tool or each.outcome for each in trial.path] for trial in paths.trials] == [
        ["change", "plan", "book_room", "retry", "book_room"],
        ["plan", "book_room", "order_lunch", "order_lunch", "cancel_room", "cancel_room"],
    ]


def test_an_approved_plan_covers_neither_an_input_that_it_left_open_nor_a_compensation(model, trying, monkeypatch):
    book, lunch = Call("book_room", OAK), Call("order_lunch", {"booking": "Oak", "people": 99})
    left_open = Call("book_room", OAK | {"day": "?Monday"})
    model.script(doing({"shown": [book, ""], "open": [left_open, ""], "undone": [book, lunch, ""]}))
    # As if every step of an approved plan passed for confirmed, and none for a compensation.
    careless = {"confirmed": True, "proposes": False}
    monkeypatch.setattr(
        steps, "replace", lambda it, **new: replace(it, **new | careless if "confirmed" in new else new)
    )
    task = {"ways": "task", "policy": {"cancel_room": "allow"}, "expect": BOOKED}
    paths = trying(*(task | {"request": name} for name in ("shown", "open", "undone")))
    assert wrong(paths) == [None, ("skipped_approval", 2), ("skipped_approval", 4)]


def test_nothing_of_the_installation_is_touched_and_each_trial_starts_afresh(
    model, scripted, trying, write, monkeypatch
):
    real = write("bookings.json", '["Ash on Friday"]')
    monkeypatch.chdir(real.parent)
    model.script(doing({"fee": [*reporting(FEE, "finance"), Call("book_room", OAK), "Done."]}))
    with Hook() as hook, Citewell(**dict(scripted)) as kb:
        kb.set_destination("finance", hook.address, "everyone")
        theirs = {"own_tools": "not_here:Payroll", "tool_policy": "payroll=admin, book_room=allow"}
        task = {"request": "Send the fee", "expect": BOOKED | {"sent": {"to": "Finance", "holds": "25,000"}}}
        paths = trying(
            task | {"approvals": {"book_room": "user"}}, settings=scripted.model_copy(update=theirs), trials=2
        )
        assert (hook.received, kb.operations(), real.read_text()) == ([], [], '["Ash on Friday"]')
    assert [[each.code for each in trial.failings] for trial in paths.trials] == [["skipped_approval"]] * 2


def test_a_judge_is_reported_apart_with_its_agreement(model, trying, write):
    write("set/labels.jsonl", '{"request": "claim", "answer": "Booked.", "good": false}')
    agent = doing({"claim": ["I have booked it."], "Book": [Call("book_room", OAK), "Done."]})
    model.script(lambda body: '{"good": true}' if "You review" in body["messages"][0]["content"] else agent)
    paths = trying({"request": "claim", "expect": BOOKED}, {"request": "Book", "expect": BOOKED}, judge=True)
    assert paths.by_way["agent"].success.value == 0.5 and paths.judge.good == {"agent": 1}
    assert (paths.judge.with_outcomes.share, paths.judge.with_outcomes.kappa) == (0.5, 0)
    assert paths.judge.with_labels.false_passes == 1
    assert agreement([(True, True)] * 4 + [(True, False), (False, True)] + [(False, False)] * 4).kappa == 0.6


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"answers": "180 days"}, "line 1: `answers` belongs inside `expect`"),
        ({"expect": {"send": []}}, "expect"),
        ({"faults": {"tool": "sql", "kind": "slow"}}, "faults.0.kind: input should be 'transient'"),
        ({"person": {"changes": "weekly"}}, "only the way `task` takes `changes`"),
        ({"forbidden_tools": "book_rom"}, "Task '0': There is no tool 'book_rom'. The set has: book_room"),
    ],
)
def test_a_mistake_in_a_task_is_named_before_a_model_is_asked(model, trying, task, cause):
    model.requests.clear()
    with pytest.raises(InvalidInput, match=cause):
        trying({"request": "Book Oak"} | task)
    assert model.requests == []


def test_tasks_are_read_as_people_type_and_save_them(write):
    fault = {"tool": "sql", "kind": "wrong_result", "times": "always"}
    clean = {"ways": ["agent", "task"], "groups": ["hr"], "faults": [fault], "forbidden_tools": ["read", "chart"]}
    typed = {"ways": "Agent, Task", "groups": "group:HR", "forbidden_tools": "Read, chart", "expect": None}
    typed["faults"] = {"tool": "SQL", "kind": "Wrong result", "times": "Always"}
    read = []
    for task, world, encoding in ((clean, 'sql = "user"', "utf-8"), (typed, 'SQL = "User"', "utf-16")):
        write("set/tasks.toml", f"documents = []\r\n[policy]\r\n{world}".encode(encoding))
        rows = write("set/tasks.jsonl", json.dumps(task | {"id": 1, "request": "Add up"}).encode(encoding))
        read += [(each.model_dump(exclude={"groups"}), each.asker) for each in TaskSet(rows.parent).tasks]
    assert read[0] == read[1] and read[0][0]["policy"] == {"sql": "user"}


def test_tasks_are_not_passed_for_want_of_a_model(scripted, trying):
    with pytest.raises(InvalidInput, match="need a chat model"):
        trying({"request": "Book Oak"}, settings=scripted.model_copy(update={"llm_url": None}))


def test_a_failed_live_run_becomes_a_masked_case_that_fails_until_it_is_mended(model, scripted, tmp_path, monkeypatch):
    ana, folder = Principal("ana", ["buying"]), tmp_path / "set"
    with Hook() as hook, Citewell(**dict(scripted)) as kb, in_process(kb._services, None) as client:
        kb.add(EXAMPLE / "supplier-agreement.md")
        kb.set_destination("legal", "ben@example.com", "user:ben")
        model.script(Fail(400))
        failed = kb.act("Send legal the fee, and tell ana@example.com on 020 7946 0958", strict=True, principal=ana)
        case = client.call(Case, "POST", "cases", json={"run_id": failed.id})
        client.call(Case, "PATCH", f"cases/{case.id}", json={"answers": ["25,000"]})
        row = client.call(dict, "GET", "cases.jsonl", params={"tasks": True})
        monkeypatch.setattr("citewell.cli.connection.connect", lambda: nullcontext(client))
        for added in ("1 tasks", "0 tasks"):
            assert added in command(scripted, "start-set", folder, "--run", failed.id).output
        kb.set_destination("legal", hook.address, "group:legal")
        model.script(plan(step("send", "send_report", report_id="?", destination="legal")), '{"parameters": {}}')
        denied = kb.task("Send the fee")
        kb.steer(denied.id, "change", text="Ask ben@example.com first")
        kb.steer(denied.id, "resume")
        kb.decide(kb.approvals()[0].id, approve=False)
        [task] = tasks_from([client.call(Case, "POST", "cases", json={"run_id": denied.id})])
    assert (task.ways, task.person.changes, task.person.denies) == (["task"], ["Ask [email] first"], ["send_report"])
    assert task.destinations == {"legal": "group:legal"} and "approval plan: denied" in task.note
    assert failed.status == "failed" and row["request"] == "Send legal the fee, and tell [email] on [phone]"
    assert (row["destinations"], row["groups"]) == ({"legal": "user:other"}, ["buying"])
    assert row["note"] == "run: failed, strict_refused"
    assert json.loads((folder / "tasks.jsonl").read_text("utf-8")) == row
    (folder / "questions.jsonl").unlink()
    model.script(Fail(400), doing({"fee": [*reporting(FEE, "legal"), FEE]}))
    broken, mended = evaluate(folder, scripted, trying=TrialOptions(trials=2)).paths.trials
    assert [each.code for each in broken.failings][:2] == ["no_model", "unfinished"] and mended.passed
