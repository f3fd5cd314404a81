import json
import re
from dataclasses import replace

import pytest

from citewell import CitewellError, Forbidden, InvalidInput, NotFound
from citewell.agent.state.task import filled
from citewell.agent.tasks.runner import TaskRunner
from citewell.core.plans import Order, PlanStep
from citewell.runs.step import Interrupted
from citewell.store.queries.base import now
from tests.chat_server import Call
from tests.support import ROOT, offered
from tests.tasks.plans import plan, states, step

SALES = (ROOT / "examples/tasks/sales.csv").read_text()
TOTALS = "SELECT date_trunc('{period}', date) AS start, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"
REGIONS = "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"
REPORT = plan(
    step("totals", "sql", granularity="{period}", query=TOTALS),
    step("regions", "sql", granularity="region", query=REGIONS),
    step("picture", "chart", evidence="{totals}"),
    step("report", "preview_report", ["totals", "regions", "picture"], title="Sales", text="?"),
    step("send", "send_report", report_id="{report}", destination="finance", format="md"),
    period="day",
)


def writing(request):
    """As a model would: the first row of each result that it was shown."""
    told = "\n".join(str(message["content"]) for message in request["messages"])
    rows = re.findall(r'<result id="(\d+)"[^>]*>\n.*\n(.+?) \| ([\d,]+)', told)
    text = " ".join(f"The total for {label} is {total} [{at}]." for at, label, total in rows)
    return Call("preview_report", {"title": "Ignored", "text": text}) if offered(request) else text


@pytest.fixture
def reporting(office):
    """A daily report that waits to be sent."""
    office.add("sales.csv", SALES)
    office.set_destination("finance", office.mail.address, "everyone")
    office.model.script(REPORT, writing)
    office.run_id = office.task("Send finance a daily report of sales.").id
    assert set(states(office.plan(office.run_id)).values()) == {"pending"}
    approval, _ = office.settle()
    assert approval.tool == "plan" and "Sends a report (report_id: the output of report" in approval.preview
    assert office.approvals()[0].tool == "send_report"
    return office


def attempts(office):
    return {each.id: each.attempts for each in office.plan(office.run_id).steps}


def sent(office):
    [message] = office.mail.received
    return next(message.iter_attachments()).get_content()


def test_weekly_not_daily_redoes_every_dependent_step_and_no_other(reporting):
    [daily] = reporting.approvals()
    reporting.model.script(json.dumps({"parameters": {"period": "week", "destination": "press"}}), writing)
    reporting.steer(reporting.run_id, "change", text="Weekly, not daily.")
    assert attempts(reporting) == {"totals": 2, "regions": 1, "picture": 2, "report": 2, "send": 0}
    with pytest.raises(CitewellError, match="void"):
        reporting.decide(daily.id, approve=True)
    approval, run = reporting.settle()
    shown = reporting.plan(run.id)
    assert approval.tool == "send_report" and shown.parameters == {"period": "week"}
    assert (shown.changes[-1].cause, shown.changes[-1].steps) == ("goal", ["totals", "picture", "report", "send"])
    assert "2026-03-09" in sent(reporting) and "2026-03-03" not in sent(reporting)
    assert [len(chart["labels"]) for chart in run.result["charts"]] == [2] and len(run.result["reports"]) == 1
    assert run.result["status"] == "answered" and run.result["degraded"] == []


def test_a_source_that_changed_during_a_wait_is_read_again_and_the_run_says_so(reporting):
    reporting.add("sales.csv", SALES + "2026-03-02,North,LF-T100,1,100000\n")
    assert reporting.settle()[1].status == "waiting" and not reporting.mail.received
    run = reporting.settle()[1]
    assert re.search(r"10\d,\d{3}", sent(reporting)) and "read again" in run.result["text"]
    assert {citation["source"]["version"] for citation in run.result["citations"]} == {2}


def test_a_change_that_fits_no_parameter_or_is_vetoed_changes_nothing_and_asks(reporting):
    reporting.model.script(json.dumps({"parameters": {}}))
    reporting.steer(reporting.run_id, "change", text="Make it blue.")
    assert "period (day)" in reporting.plan(reporting.run_id).question and reporting.approvals() == []
    reporting.services.agent.approvals.expire()
    assert reporting.run(reporting.run_id).status == "waiting"
    with pytest.raises(InvalidInput, match="no parameter"):
        reporting.steer(reporting.run_id, "change", parameters={"colour": "blue"})
    reporting.steer(reporting.run_id, "resume")
    assert attempts(reporting)["totals"] == 1 and reporting.approvals()[0].tool == "send_report"


def test_a_plan_that_names_a_report_by_its_id_still_shows_it_before_it_is_sent(office):
    office.set_destination("finance", office.mail.address, "everyone")
    report = office.report(template={"title": "Hello", "sections": [{"heading": "News", "text": "All is well."}]})
    office.model.script(plan(step("send", "send_report", report_id=report.id, destination="finance")), "NO_ANSWER")
    office.task("Send finance that report.")
    assert office.settle()[0].tool == "plan" and not office.mail.received
    assert "All is well." in office.settle()[0].delivery.contents and len(office.mail.received) == 1


def test_independent_reads_run_side_by_side_with_no_approval(office):
    office.together(2)
    office.model.script(
        plan(step("a", "stock", item="nuts"), step("b", "stock", item="bolts")), "There are 42 nuts in stock [1]."
    )
    run = office.task("Count the nuts and the bolts.")
    assert states(office.plan(run.id)) == {"a": "done", "b": "done"} and run.result["citations"][0]["kind"] == "tool"
    assert len(office.model.requests) == 2


def test_the_model_cannot_leave_the_plan_or_move_a_fixed_input(office):
    office.model.script(plan(step("a", "stock", item="?")), Call("book", {"item": "hall"}))
    run = office.task("Count something.")
    assert office.world.calls == [] and states(office.plan(run.id)) == {"a": "failed"}
    assert offered(office.model.requests[1]) == {"stock"} and run.result["status"] == "abstained"


@pytest.mark.parametrize(
    ("steps", "kind", "reason"),
    [
        ([step("a", "payroll", item="x")], "not_permitted", "no tool payroll"),
        ([step("a", "book", item="x") | {"effect": "read"}], "unsafe", "has an effect"),
        ([step("a", "stock", thing="x")], "infeasible", "takes no thing"),
        ([step("a", "stock", item="{nope}")], "infeasible", "no step or parameter nope"),
        ([step("a", "stock", ["gone"], item="x")], "infeasible", "needs gone, and there is no such step"),
        ([step("a", "stock", ["b"], item="x"), step("b", "stock", item="{a}")], "infeasible", "waits for itself"),
        ([step("a", "sql", query="SELECT profit FROM sales")], "infeasible", "profit"),
        ([step("a", "sql", query="SELECT * FROM salaries")], "infeasible", "salaries"),
        ([step("a", "send_report", report_id="?", destination="press")], "infeasible", "no such destination"),
        (
            [step("a", "sql", query=REGIONS), step("b", "send_report", ["a"], report_id="?", destination="all")],
            "unsafe",
            "not shared with everyone",
        ),
        (
            [
                step("a", "stock", granularity="week", item="x"),
                step("b", "stock", ["a"], granularity="daily", item="y"),
            ],
            "infeasible",
            "only by week",
        ),
    ],
)
def test_a_veto_names_the_step_the_reason_and_an_alternative(office, steps, kind, reason):
    if "sql" in str(steps):
        office.add("sales.csv", SALES, readers=["group:sales"])
    office.set_destination("all", office.mail.address, "everyone")
    ana = office.member("ana", "sales")
    office.model.script(plan(*steps), plan(step("ok", "stock", item="nuts")), "NO_ANSWER")
    shown = office.plan(office.task("Do the thing with the stock.", principal=ana).id, principal=ana)
    veto = shown.changes[0].vetoes[0]
    assert (veto.kind, bool(veto.step), bool(veto.alternative)) == (kind, True, True) and reason in veto.reason
    assert "<veto>" in str(office.model.requests[1]) and office.world.calls == ["stock nuts"]


def test_a_parameter_with_no_value_is_sent_back_to_be_given_one(office):
    steps = step("a", "stock", item="{size} {part}"), step("b", "stock", ["a"], item="bolts")
    office.model.script(plan(*steps), plan(*steps, size="small", part="nuts"), "NO_ANSWER")
    [veto] = office.plan(office.task("Count the small nuts.").id).changes[0].vetoes
    assert "part, size" in veto.reason and "Give a value in the plan's parameters" in veto.alternative
    prompt = office.model.requests[1]["messages"][-1]["content"]
    assert prompt.index("Tools:") < prompt.index("Count the small nuts.") < prompt.index('"needs": ["a"]')
    assert office.world.calls == ["stock small nuts", "stock bolts"]


def test_after_three_rounds_a_person_is_asked_and_only_the_owner_may_answer(office):
    ana = office.member("ana")
    office.model.script("No plan.", plan(step("a", "payroll", item="x")))
    run = office.task("Check the payroll.", principal=ana)
    assert (run.status, len(office.model.requests)) == ("waiting", 3) and "3 rounds" in office.plan(run.id).question
    with pytest.raises(Forbidden):
        office.steer(run.id, "resume")
    with pytest.raises(NotFound):
        office.plan(run.id, principal=office.member("ben"))
    office.model.script(plan(step("a", "stock", item="nuts")), "NO_ANSWER")
    assert office.steer(run.id, "change", text="Count nuts instead.", principal=ana).status == "succeeded"
    assert "Count nuts instead." in str(office.model.requests[3])
    with pytest.raises(CitewellError, match="has ended"):
        office.steer(run.id, "pause", principal=ana)


def test_a_task_that_is_stopped_before_any_step_gives_no_advice_on_quoting(office):
    office.add("sales.csv", SALES)
    office.model.script(plan(step("a", "sql", query="SELECT takings FROM nowhere")))
    run = office.steer(office.task("What is the total amount of all sales?").id, "stop")
    assert run.result["text"] == "The task found nothing to answer from.\n\nThe user stopped it."


def test_an_approved_plan_covers_its_exact_calls_and_a_riskier_one_asks_again(office):
    office.model.script(plan(step("a", "book", item="{room}"), room="hall"), "NO_ANSWER")
    run = office.task("Book the hall.")
    office.steer(run.id, "pause", step="a")
    office.settle()
    assert office.plan(run.id).steps[0].paused and office.world.calls == []
    office.steer(run.id, "change", parameters={"room": "vault"})
    [again] = office.approvals()
    assert again.arguments["goal"] == office.plan(run.id).goal == "The goal — changed: “room = vault”"
    assert "more than was approved" in again.why and "room from hall to vault" in again.preview
    office.settle()
    assert office.steer(run.id, "resume", step="a").status == "succeeded" and office.world.calls == ["book vault"]


def test_a_denied_plan_and_a_dry_run_do_nothing(office):
    office.model.script(plan(step("a", "book", item="hall")))
    office.task("Book the hall.")
    assert "not approved" in office.settle(approve=False)[1].result["text"]
    assert [each["status"] for each in office.task("Book the hall.", dry_run=True).result["actions"]] == ["dry_run"]
    assert office.world.calls == []


def test_a_failure_after_effects_proposes_each_compensation_and_one_can_fail(office):
    rooms = [step(name, "book", item=name) for name in ("hall", "roof", "den", "lab")]
    office.world.failing = {"stock chairs", "cancel den"}
    last = step("chairs", "stock", ["hall", "roof", "den", "lab"], item="chairs")
    office.model.script(plan(*rooms, last, step("more", "book", ["chairs"], item="gym")))
    run = office.task("Book some rooms.")
    office.settle()
    change = office.plan(run.id).changes[-1]
    assert change.steps == ["undo_lab", "undo_den", "undo_hall"] and "no way to take them back: roof" in change.reason
    asked = [office.settle(approve)[0].arguments["item"] for approve in (False, True, True)]
    assert asked == ["lab", "den", "hall"] and office.world.rooms == {"roof", "den", "lab"}
    result = office.run(run.id).result
    assert [each["status"] for each in result["actions"]] == ["done"] * 4 + ["denied", "failed", "done"]
    assert "task_incomplete" in str(result["degraded"]) and "not done: more" in result["text"]


def test_each_rule_for_a_failure_and_retry_and_skip(office):
    office.world.failing = {"stock a", "stock b", "stock c"}
    steps = [step("a", "stock", on_failure="skip", item="a"), step("after_a", "stock", ["a"], item="x")]
    steps += [step("b", "stock", on_failure="ask", item="b"), step("c", "stock", on_failure="ask", item="c")]
    office.model.script(plan(*steps, step("after_b", "stock", ["b"], item="y")), "NO_ANSWER")
    run = office.task("Count things.")
    office.world.failing.remove("stock b")
    office.steer(run.id, "retry", step="b")
    assert "Step c failed" in office.plan(run.id).question
    assert office.steer(run.id, "skip", step="c").status == "succeeded"
    expected = {"a": "failed", "after_a": "skipped", "b": "done", "c": "skipped", "after_b": "done"}
    assert states(office.plan(run.id)) == expected


def test_a_new_plan_keeps_what_is_done_and_an_unknown_outcome_is_never_retried(office):
    office.world.failing = {"stock b"}
    first = step("a", "stock", item="a")
    office.model.script(
        plan(first, step("b", "stock", ["a"], "replan", item="b")),
        plan(first, step("c", "book", ["a"], "retry", item="attic")),
        "NO_ANSWER",
    )
    run = office.task("Count things.")
    assert office.world.calls == ["stock a", "stock b"] and "out of order" in office.plan(run.id).changes[-1].reason
    result = office.settle()[1].result
    assert office.world.calls.count("book attic") == 1 and result["actions"][0]["status"] == "unknown"


def test_a_tools_result_is_read_again_after_a_pause_and_only_a_change_is_passed_on(office):
    office.model.script(plan(step("a", "stock", item="nuts"), step("b", "book", ["a"], item="hall")), "NO_ANSWER")
    run = office.task("Count, and book.")
    office.steer(run.id, "pause", step="b")
    office.settle()
    office.world.stock = 7
    office.steer(run.id, "resume")
    stale = [change for change in office.plan(run.id).changes if change.cause == "stale"]
    assert [change.steps for change in stale] == [["b"]] and "has changed" in stale[0].reason


def test_a_reads_evidence_outlasts_its_siblings_failure_and_being_read_again(office):
    office.world.failing = {"stock a"}
    reads = [step(name, "stock", on_failure="skip", item=name) for name in "abc"]
    office.model.script(plan(*reads, step("d", "book", ["b", "c"], item="hall")), "There are 42 c in stock [2].")
    run = office.task("Count, and book.")
    office.steer(run.id, "pause", step="d")
    office.settle()
    result = office.steer(run.id, "resume").result
    assert result["text"].count("is the same") == 2 and result["citations"][0]["quote"] == "There are 42 c in stock."


def test_a_changed_input_revives_no_skipped_step_and_repeats_no_effect(office):
    steps = [step("a", "stock", item="nuts"), step("done", "book", item="{a}"), step("left", "book", ["a"], item="gym")]
    office.model.script(plan(*steps, step("last", "stock", ["done"], item="x")), "NO_ANSWER")
    run = office.task("Count, and book.")
    office.steer(run.id, "skip", step="left"), office.steer(run.id, "pause", step="last")
    office.settle(), office.settle()
    office.world.stock = 7
    assert "not repeated: done" in office.steer(run.id, "resume").result["text"]
    assert office.world.rooms == {"There are 42 nuts in stock."}


def test_a_new_plan_does_not_undo_a_pause(office):
    office.world.failing = {"stock a"}
    booking = step("b", "book", item="hall")
    office.model.script(plan(step("a", "stock", on_failure="replan", item="a"), booking), plan(booking))
    run = office.task("Count, and book.")
    office.steer(run.id, "pause", step="b")
    office.settle(), office.settle()
    assert office.run(run.id).status == "waiting" and office.world.rooms == set()


def test_a_compensation_has_a_budget_and_a_task_that_then_loses_a_source_ends(office):
    note = office.add("rooms.md", "Book the hall for meetings.")
    steps = [step("a", "book", item="hall"), step("b", "book", ["a"], item="den"), step("c", "stock", ["b"], item="c")]
    office.world.failing = {"stock c"}
    office.model.script(plan(*steps), "NO_ANSWER")
    run = office.task("Book the hall for meetings.", budget={"tool_calls": 3})
    office.settle(), office.settle()
    assert office.world.rooms == {"hall"}
    office.delete(note.document_id)
    office.services.agent.approvals.expire()
    assert "undone by hand" in office.services.runs.join(run.id, lambda: None).result["text"]


def test_an_effect_whose_commit_was_lost_is_told_once_even_if_an_order_comes_first(office, monkeypatch):
    office.model.script(plan(step("a", "book", item="hall")))
    run, commit = office.task("Book the hall."), TaskRunner._commit

    def lost(executor, move, *rest):
        if not office.world.rooms:
            return commit(executor, move, *rest)
        monkeypatch.undo()
        office.services.agent.tasks.order(office.admin, run.id, Order(action="skip", step="a"))
        raise Interrupted

    monkeypatch.setattr(TaskRunner, "_commit", lost)
    assert [each["status"] for each in office.settle()[1].result["actions"]] == ["done"]
    assert office.world.calls == ["book hall"] and states(office.plan(run.id)) == {"a": "done"}


def test_a_paused_task_expires_and_a_spent_budget_ends_one(office):
    office.model.script(plan(step("a", "book", item="hall")))
    run = office.steer(office.task("Book the hall.").id, "pause")
    with office.services.stores.catalog.write() as tx:
        tx.plans.put(tx.plans.get(run.id), now())
    office.services.agent.tasks.expire()
    assert office.run(run.id).error.code == "task_expired"
    office.model.script("No plan.")
    assert "budget_steps" in str(office.task("Book the hall.", budget={"steps": 2}).result["degraded"])


def test_a_task_that_loses_a_source_starts_again_and_its_plan_goes(reporting):
    reporting.model.script(plan(step("a", "stock", item="nuts")), "NO_ANSWER")
    reporting.delete(reporting.documents()[0].id)
    reporting.services.agent.approvals.expire()
    reporting.services.runs.join(reporting.run_id, lambda: None)
    assert states(reporting.plan(reporting.run_id)) == {"a": "done"} and not reporting.mail.received


@pytest.mark.parametrize(
    ("query", "expected"),
    [("a = '{v}'", "a = 'x'' OR ''1'"), ("a = {v}", "a = 'x'' OR ''1'"), ("BY {w} LIMIT {n}", "BY region LIMIT 5")],
)
def test_a_parameter_stays_one_value_in_a_query(query, expected):
    planned = PlanStep(id="a", title="", tool="sql", inputs={"query": query})
    values = {"v": "x' OR '1", "w": "region", "n": "5"}
    assert filled(planned, values) == replace(planned, inputs={"query": expected})


def test_in_a_small_window_every_steps_best_passage_is_shown(office):
    subjects = ("liability", "termination", "renewal", "payment", "privacy")
    for subject in subjects:
        clauses = (f"## Clause {at}\n\n" + f"Rule {at} on {subject} binds both parties alike. " * 10 for at in range(4))
        office.add(f"{subject}.md", f"# {subject}\n\n" + "\n\n".join(clauses))
    office.model.script(plan(*(step(each, "search", query=f"rule on {each}") for each in subjects)), "NO_ANSWER")
    run = office.task("Sum up the rules.")
    shown = str(office.model.requests[1])
    assert all(f"on {each} binds" in shown for each in subjects)
    assert any(re.search("dropped:.*source", span.note) for span in office.trace(run.result["trace_id"]).spans)


def test_a_restricted_tools_error_is_a_source_too(office):
    office.world.failing = {"payroll bonus"}
    office.model.script(plan(step("a", "payroll", item="bonus")), "NO_ANSWER")
    run = office.task("Count the bonuses.", principal=office.member("ana", "hr"))
    assert "out of order" in run.result["text"]
    with pytest.raises(NotFound):
        office.run(run.id, principal=office.member("ana"))


def test_an_effect_that_was_taken_back_is_not_cited(office):
    office.world.failing = {"stock chairs"}
    steps = step("a", "book", item="hall"), step("b", "stock", ["a"], item="chairs")
    office.model.script(plan(*steps), "NO_ANSWER")
    office.task("Book the hall.")
    office.settle()
    assert office.settle()[1].result["citations"] == [] and office.world.rooms == set()


@pytest.mark.parametrize(
    ("room", "calls"), [("loft", ["book", "cancel", "book", "cancel"]), ("hall", ["book", "cancel"])]
)
def test_a_compensation_repeats_an_earlier_call_unless_that_has_taken_the_effect_back(office, room, calls):
    """Only the cancelling of the loft can itself be taken back."""
    office.world.failing = {"stock chairs"}
    steps = step("a", "book", item=room), step("b", "cancel", ["a"], item=room)
    office.model.script(plan(*steps, step("c", "stock", ["b"], item="chairs")), "NO_ANSWER")
    run = office.task("Book a room, and cancel it.")
    while office.approvals():
        office.settle()
    assert [each.split()[0] for each in office.world.calls if room in each] == calls
    assert [each["status"] for each in office.run(run.id).result["actions"]] == ["done"] * len(calls)
    assert states(office.plan(run.id))["undo_a"] == "done" and office.world.rooms == set()


def test_a_retry_of_an_unknown_or_denied_step_is_noted_and_does_nothing(office):
    steps = [step("a", "book", on_failure="skip", item="attic"), step("b", "book", on_failure="skip", item="?")]
    office.model.script(plan(*steps, step("c", "stock", item="nuts")), Call("book", {"item": "hall"}), "NO_ANSWER")
    run = office.task("Book the attic and another room.")
    office.steer(run.id, "pause", step="c")
    office.settle(), office.settle(approve=False)
    for name in "ab":
        office.steer(run.id, "retry", step=name)
        assert f"retry step {name}. That cannot be" in office.plan(run.id).changes[-1].reason
    assert office.world.calls == ["book attic"] and office.approvals() == []
