import json
from datetime import timedelta

import pytest

from citewell.agent.integrations import handoff_dispatcher
from citewell.agent.integrations.handoff_package import RunFindings, facts_of
from citewell.context.computed import of_words
from citewell.context.untrusted import unmarked
from citewell.core.handoffs import Fact
from citewell.core.results import Citation
from citewell.store.queries.base import now
from tests.chat_server import Call
from tests.support import offered, problem, until
from tests.tasks.plans import plan, step

WINDOW, MARGIN = "The refund window is 30 days.", "The refund margin is 17 percent."
QUESTION = "Tell me about the refund window and margin."


def evidence_id(request, text):
    before = json.dumps(request["messages"]).partition(text)[0]
    return before.rpartition(' id=\\"')[2].partition("\\")[0]


def both(request):
    return " ".join(f"{each} [{evidence_id(request, each)}]" for each in (WINDOW, MARGIN))


@pytest.fixture
def desk(firm):
    """Ana may read both documents, and Sam only the first."""
    firm.sam = firm.boss.new_user("sam", groups=["support"])
    firm.boss.add("window.md", WINDOW, readers=["everyone"])
    firm.secret = firm.boss.add("margin.md", MARGIN, readers=["group:sales"])["document_id"]
    return firm


def hand(firm, run, to="group:support", caller=None, **fields):
    return (caller or firm.ana).post("/v1/handoffs", json={"run_id": run["id"], "to": to, **fields})


def test_a_package_is_filtered_whenever_it_is_read_and_goes_with_its_source(desk):
    run = desk.run(QUESTION, both)
    made = hand(desk, run, guesses=["It may be a gift."], answered_by="sender").json()
    path = f"/v1/handoffs/{made['id']}"
    seen = desk.sam.get(path).json()
    assert seen["may_decide"] and seen["package"] == made["package"] and "17 percent" not in json.dumps(seen)
    assert seen["package"]["filtered"] and [each["text"] for each in seen["package"]["facts"]] == [WINDOW]
    assert (seen["package"]["goal"], seen["package"]["trace_id"]) == (QUESTION, run["result"]["trace_id"])
    assert (seen["package"]["guesses"], seen["package"]["answered_by"]) == (["It may be a gift."], "sender")
    desk.boss.patch("/v1/users/sam", json={"groups": ["support", "sales"]})
    whole = desk.sam.get(path).json()["package"]
    assert [each["text"] for each in whole["facts"]] == [WINDOW, MARGIN] and not whole["filtered"]
    assert [each["evidence_ids"] for each in whole["facts"]] == [[each["id"]] for each in whole["evidence"]]
    desk.sam.post(path, json={"accept": True, "reply": MARGIN}).raise_for_status()
    assert desk.ana.get(path).json()["reply"] == MARGIN
    assert "17 percent" not in desk.boss.new_user("tim", groups=["support"]).get("/v1/handoffs").text
    desk.boss.delete(f"/v1/documents/{desk.secret}").raise_for_status()
    erased = desk.boss.get(path).json()
    assert (erased["status"], erased["package"], erased["reply"]) == ("answered", None, "")
    with desk.site.services.stores.catalog.read() as tx:
        assert tx.handoffs.get(made["id"]).content is None


def test_a_handoff_to_an_empty_group_warns(desk):
    run = desk.run(QUESTION, kind="answer", mode="quote")
    assert "Nobody was in that group" in hand(desk, run, "group:suport").json()["reason"]
    assert hand(desk, run, "user:sam").json()["reason"] == ""


def test_a_note_and_a_reply_of_exactly_the_limit_are_taken(desk):
    run = desk.run(QUESTION, kind="answer", mode="quote")
    problem(hand(desk, run, risks=["x" * 10_000], guesses=["x" * 10_001]), 422, "invalid_input")
    path = f"/v1/handoffs/{hand(desk, run, risks=['x' * 20_000]).raise_for_status().json()['id']}"
    problem(desk.sam.post(path, json={"accept": True, "reply": "y" * 20_001}), 422, "invalid_input")
    assert desk.sam.post(path, json={"accept": True, "reply": "y" * 20_000}).json()["reply"] == "y" * 20_000


def test_it_can_be_declined_with_a_reason_and_both_sides_are_told(desk):
    for name in ("ana", "sam"):
        desk.boss.put(
            f"/v1/destinations/{name}",
            json={"address": f"{name}@example.com", "audience": f"user:{name}", "notices": True},
        )
    run = desk.run(QUESTION, kind="answer", mode="quote")
    problem(hand(desk, run, caller=desk.sam), 404, "not_found")
    problem(hand(desk, run, caller=desk.boss), 403, "forbidden")
    for nobody in ("user:zed", "everyone", "nowhere"):
        problem(hand(desk, run, nobody), 404, "not_found")
    problem(hand(desk, run, risks=["x" * 20_001]), 422, "invalid_input")
    path = f"/v1/handoffs/{hand(desk, run, 'User: Sam').json()['id']}"
    problem(hand(desk, run, "user:sam"), 409, "already_done")
    until(lambda: desk.site.mail.received, 10)
    problem(desk.ana.post(path, json={"accept": True}), 403, "forbidden")
    problem(desk.boss.new_user("bo").get(path), 404, "not_found")
    assert desk.sam.post(path, json={"accept": True}).json()["status"] == "accepted"
    problem(desk.sam.post(path, json={"accept": False}), 422, "invalid_input")
    desk.sam.post(path, json={"accept": False, "reason": "Finance decides."})
    problem(desk.sam.post(path, json={"accept": True}), 409, "handoff_settled")
    [seen] = desk.ana.get("/v1/handoffs", params={"run_id": run["id"]}).json()["handoffs"]
    assert (seen["status"], seen["decided_by"], seen["reason"]) == ("declined", "sam", "Finance decides.")
    assert desk.audited("handoff") == [
        (actor, "user:sam", status) for actor, status in (("ana", "offered"), ("sam", "accepted"), ("sam", "declined"))
    ]
    until(lambda: len(desk.site.mail.received) == 3, 10)
    assert [each["To"] for each in desk.site.mail.received] == ["sam@example.com", "ana@example.com", "ana@example.com"]
    assert not any("refund" in each.as_string() for each in desk.site.mail.received)


def test_the_agent_hands_over_only_to_a_desk_and_its_claims_are_checked(desk):
    desk.run(QUESTION, both)
    assert not any("hand_over" in name for name in offered(desk.model.requests[-1]))
    desk.boss.put("/v1/connections/help-desk", json={"kind": "desk", "audience": "group:support"}).raise_for_status()

    def handing(request):
        claim = f"The refund window is 90 days. [{evidence_id(request, WINDOW)}]"
        return Call("help_desk__hand_over", {"findings": f"{both(request)} {claim}", "risks": [MARGIN]})

    desk.run(QUESTION, handing, both)
    assert desk.sam.get("/v1/handoffs").json()["handoffs"] == []
    approval, run = desk.decide()
    assert WINDOW in approval["preview"] and [each["status"] for each in run["result"]["actions"]] == ["done"]
    [seen] = desk.sam.get("/v1/handoffs").json()["handoffs"]
    assert seen["to"] == "help-desk" and seen["package"]["trace_id"] == run["result"]["trace_id"]
    assert "17 percent" not in json.dumps(seen) and seen["package"]["guesses"] == []
    desk.boss.patch("/v1/users/sam", json={"groups": ["support", "sales"]})
    whole = desk.sam.get(f"/v1/handoffs/{seen['id']}").json()["package"]
    assert [each["text"] for each in whole["facts"]] == [WINDOW, MARGIN]
    assert (whole["guesses"], whole["risks"]) == (["The refund window is 90 days."], [MARGIN])


def test_a_stuck_task_hands_over_what_it_did_what_failed_and_what_is_left(firm, shop):
    tool = firm.connect("shop", kind="mcp", url=shop.url)["tools"][0]
    firm.boss.put(f"/v1/connections/shop/tools/{tool['name']}", json={"digest": tool["definition"]["digest"]})
    firm.connect("help", kind="desk", audience="user:boss")
    steps = [
        step("one", tool["name"], item="pump") | {"effect": "write"},
        step("two", "read", ["one"], "ask", document="missing.md"),
        step("three", "help__hand_over", ["two"], next_steps=["Find the file."]) | {"effect": "write"},
    ]
    firm.run("Order a pump.", plan(*steps), "NO_ANSWER", kind="task")
    _, run = firm.decide()
    package = hand(firm, run, "user:boss").json()["package"]
    assert run["status"] == "waiting" and package["trace_id"].startswith("trc_")
    assert [(each["arguments"], each["status"]) for each in package["actions"]] == [({"item": "pump"}, "done")]
    assert package["failures"][0].startswith("Step two failed.") and "help__hand_over" in package["next_steps"][0]
    assert "Retry it, skip it" in package["failures"][1] and "It may still go on." in package["risks"][0]


def test_a_long_conversations_goal_keeps_its_opening_and_latest_messages_in_the_users_words(desk):
    run = {"conversation_id": None}
    for message in (QUESTION, "Here is my order. " * 120, "How long is the refund window?", "And the margin?"):
        run = desk.run(message, kind="answer", mode="quote", conversation_id=run["conversation_id"])
    goals = [hand(desk, run, to).json()["package"]["goal"] for to in ("user:boss", "user:sam")]
    assert goals == [f"{QUESTION}\nHow long is the refund window?\nAnd the margin?"] * 2


def test_a_goal_has_the_changes_that_the_user_made(desk):
    run = desk.run(QUESTION, plan(step("find", "search", query="{topic}"), topic="refund"), kind="task", review=True)
    change = {"action": "change", "parameters": {"topic": "margin"}}
    desk.ana.post(f"/v1/runs/{run['id']}/orders", json=change).raise_for_status()
    assert hand(desk, desk.rested(run["id"])).json()["package"]["goal"] == f"{QUESTION}\ntopic = margin"


@pytest.mark.parametrize("question", ["How long is the refund window?", "환불 기간은 며칠인가요?"])
@pytest.mark.parametrize("authority", [0, 5])
def test_a_side_that_has_not_won_its_conflict_is_no_fact(desk, question, authority):
    said = (
        "The refund window is {} days from delivery." if question.isascii() else "환불 기간은 배송일로부터 {}일입니다."
    )
    sides = [
        desk.boss.add("board.md", f"# Board\n\n{said.format(30)}", readers=["group:sales"], authority=authority),
        desk.boss.add("faq.md", f"# FAQ\n\n{said.format(14)}", readers=["everyone"]),
    ]
    run = desk.run(question, kind="answer", mode="quote", documents=[each["document_id"] for each in sides])
    whole, bare = (hand(desk, run, to).json()["package"] for to in ("user:boss", "user:sam"))
    assert [each["text"] for each in whole["facts"]] == [said.format(30)] * bool(authority)
    assert "14" in whole["risks"][0] and len(whole["evidence"]) == 2
    assert (bare["facts"], bare["risks"], len(bare["evidence"])) == ([], ["The sources disagree."], 1)


def test_a_fact_has_all_the_lines_of_its_quotation_and_none_before_it():
    listed, source = "Refunds exclude [3]:\n• software;\n• gift cards.", of_words("", "").passages[0].made.source
    quotes = [Citation(id=at, quote=quote, source=source) for at, quote in (("1", listed), ("2", WINDOW))]
    text = f"These are the openings:\n- {unmarked(listed)} [1]\n\nAnd then:\n- {WINDOW} [2]\n\nmail: done."
    assert facts_of(RunFindings(text=text, citations=quotes))[0] == [
        Fact(text=unmarked(listed), evidence_ids=["1"]),
        Fact(text=WINDOW, evidence_ids=["2"]),
    ]


def test_a_task_can_end_in_a_handoff(desk):
    desk.connect("help", kind="desk", audience="group:sales")
    steps = step("find", "search", query="refund"), step("give", "help__hand_over", ["find"], findings="?")
    writing = lambda request: Call("help__hand_over", {"findings": both(request)})  # noqa: E731
    desk.run(QUESTION, plan(steps[0], steps[1] | {"effect": "write"}), writing, both, kind="task")
    assert [desk.decide()[0]["tool"] for _ in range(2)] == ["plan", "help__hand_over"]
    [seen] = desk.ana.get("/v1/handoffs").json()["handoffs"]
    assert len(seen["package"]["facts"]) == 2 and seen["package"]["next_steps"] == []


def test_one_that_nobody_takes_up_expires(firm, monkeypatch):
    made = hand(firm, firm.run(QUESTION, kind="answer"), "user:admin").json()
    assert made["package"]["failures"] == ["The run found no answer."]
    for days, status in ((6, "offered"), (8, "expired")):
        monkeypatch.setattr(handoff_dispatcher, "now", lambda days=days: now() + timedelta(days=days))
        firm.site.services.agent.handoff_dispatcher.sweep()
        assert firm.ana.get(f"/v1/handoffs/{made['id']}").json()["status"] == status


def test_a_goal_is_the_whole_conversations_unless_the_sender_words_it(desk):
    run = {"conversation_id": None}
    for message in (said := ["I want my money back for order 7.", QUESTION, "Thanks, but that is not enough."]):
        run = desk.run(
            message, both if message == QUESTION else "NO_ANSWER", kind="answer", conversation_id=run["conversation_id"]
        )
    assert desk.ana.get(f"/v1/handoffs/goals/{run['id']}").json()["goal"].splitlines() == said
    problem(desk.sam.get(f"/v1/handoffs/goals/{run['id']}"), 404, "not_found")
    assert hand(desk, run).json()["package"]["goal"].splitlines() == said
    reworded = hand(desk, run, "user:sam", goal=" A refund. ").json()
    assert reworded["package"]["goal"] == "A refund." and "order 7" not in json.dumps(reworded)


def test_a_reply_is_unread_for_its_sender_until_they_have_seen_it(desk):
    path = f"/v1/handoffs/{hand(desk, desk.run(QUESTION, both)).json()['id']}"

    def unread():
        return [
            len(each.get("/v1/handoffs?unread=true").json()["handoffs"]) for each in (desk.ana, desk.sam, desk.boss)
        ]

    desk.sam.post(path, json={"accept": True})
    assert unread() == [0, 0, 0]
    desk.sam.post(path, json={"accept": True, "reply": "It is on its way."})
    desk.sam.post(f"{path}/read").raise_for_status()
    assert unread() == [1, 0, 0] and desk.ana.get(path).json()["unread"]
    assert desk.ana.post(f"{path}/read").json()["reply"] == "It is on its way." and unread() == [0, 0, 0]


@pytest.mark.parametrize("leaving", [{"disabled": True}, {"groups": ["finance"]}])
def test_one_held_by_a_leaver_returns_to_its_group_with_a_new_lifetime(desk, monkeypatch, leaving):
    tim, sweep = desk.boss.new_user("tim", groups=["support"]), desk.site.services.agent.handoff_dispatcher.sweep
    path = f"/v1/handoffs/{hand(desk, desk.run(QUESTION, both)).json()['id']}"
    desk.sam.post(path, json={"accept": True}).raise_for_status()
    sweep()
    assert not tim.get(path).json()["may_decide"]
    for module in ("handoffs", "handoff_dispatcher"):
        monkeypatch.setattr(f"citewell.agent.integrations.{module}.now", lambda: now() + timedelta(days=30))
    desk.boss.patch("/v1/users/sam", json=leaving).raise_for_status()
    sweep(), sweep()
    back = desk.ana.get(path).json()
    assert (back["status"], back["decided_by"]) == ("offered", None) and "no longer" in back["reason"]
    assert tim.post(path, json={"accept": True, "reply": "Done."}).json()["status"] == "answered"


def test_only_its_sender_withdraws_it_and_its_holder_is_told_and_loses_it(desk):
    desk.boss.put("/v1/destinations/sam", json={"address": "sam@example.com", "audience": "user:sam", "notices": True})
    run = desk.run(QUESTION, both)
    path = f"/v1/handoffs/{hand(desk, run).json()['id']}"
    desk.sam.post(path, json={"accept": True}).raise_for_status()
    for other in (desk.sam, desk.boss):
        problem(other.post(f"{path}/withdraw"), 403, "forbidden")
    assert desk.ana.get(path).json()["may_withdraw"]
    assert desk.ana.post(f"{path}/withdraw").json()["status"] == "withdrawn"
    assert desk.sam.get(path).json()["package"] is None and desk.ana.get(path).json()["package"]
    problem(desk.sam.post(path, json={"accept": True, "reply": "Late."}), 409, "handoff_settled")
    problem(desk.ana.post(f"{path}/withdraw"), 409, "handoff_settled")
    until(lambda: any("withdrawn" in each["Subject"] for each in desk.site.mail.received), 10)
    assert hand(desk, run).status_code == 201
    desk.boss.patch("/v1/users/sam", json={"disabled": True})
    problem(hand(desk, run, "user:sam"), 409, "receiver_disabled")


def test_an_erased_users_desk_and_unfinished_handoffs_pass_on_without_their_name(firm):
    sam = firm.boss.new_user("sam", groups=["support"])
    firm.connect("sams", kind="desk", audience="user:sam")
    firm.connect("help", kind="desk", audience="group:support", readers=["user:sam", "user:ana"])
    run = firm.run(QUESTION, kind="answer")
    hand(firm, run, "sams").raise_for_status()
    sam.post(f"/v1/handoffs/{hand(firm, run, 'help').json()['id']}", json={"accept": True}).raise_for_status()
    hand(firm, firm.run(QUESTION, kind="answer", caller=sam), "user:ana", sam).raise_for_status()
    firm.boss.delete("/v1/users/sam", params={"heir": "boss"}).raise_for_status()
    left = firm.boss.get("/v1/handoffs").json()["handoffs"]
    assert [(each["sender"], each["to"], each["audience"], each["status"], each["decided_by"]) for each in left] == [
        ("boss", "user:ana", "user:ana", "offered", None),
        ("ana", "help", "group:support", "offered", None),
        ("ana", "sams", "user:boss", "offered", None),
    ]
    connections = firm.boss.get("/v1/connections").json()["connections"]
    assert [(each["audience"], each["readers"]) for each in connections] == [
        ("group:support", ["user:ana"]),
        ("user:boss", ["everyone"]),
    ]


def test_a_package_that_a_new_release_words_otherwise_is_asked_about_again(desk, monkeypatch):
    desk.connect("help", kind="desk", audience="group:support")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("citewell.agent.integrations.handoff_tool.in_words", lambda package: package.goal)
        desk.run(QUESTION, Call("help__hand_over", {}), "NO_ANSWER")
    first, run = desk.decide()
    assert run["status"] == "waiting" and desk.sam.get("/v1/handoffs").json()["handoffs"] == []
    second, run = desk.decide()
    assert "Goal:" not in first["preview"] and "Goal:" in second["preview"]
    assert [each["status"] for each in run["result"]["actions"]] == ["done"]
