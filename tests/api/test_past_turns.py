"""Asking a turn again, editing it, and searching past conversations."""

import threading

import pytest

from citewell import CitewellError
from tests.chat_server import Say
from tests.support import problem

FACTS = "# Office\n\nThe vault code is tangerine.\n\nThe café opens at 8 am.\n\nA parking permit costs 40 euros."
VAULT, CAFE, PARKING = "What is the vault code?", "When does the café open?", "What does a parking permit cost?"


def asked(caller, question, **fields):
    return caller.ended(caller.post("/v1/runs", json={"question": question, **fields}).raise_for_status().json()["id"])


def questions(caller, conversation_id, **params):
    messages = caller.get(f"/v1/conversations/{conversation_id}/messages", params=params).json()["messages"]
    return [(each["text"], each["replaced"]) for each in messages if each["role"] == "user"]


def found(caller, search):
    return caller.get("/v1/conversations", params={"search": search}).raise_for_status().json()["conversations"]


def test_an_edit_takes_its_turns_place_and_keeps_later_turns_and_earlier_attempts(company):
    company.add("office.md", FACTS)
    first = asked(company, VAULT)
    chat = first["conversation_id"]
    asked(company, CAFE, conversation_id=chat)
    edited = company.post("/v1/answers", json={"question": PARKING, "replaces": first["id"]}).json()
    assert "40 euros" in edited["text"] and edited["conversation_id"] == chat
    assert questions(company, chat) == [(PARKING, False), (CAFE, False)]
    assert company.get(f"/v1/conversations/{chat}").json()["title"] == PARKING

    # Another tab still knows the turn by its first run.
    asked(company, "And the permit?", conversation_id=chat, replaces=first["id"])
    attempts = [(VAULT, True), (PARKING, True), ("And the permit?", False)]
    assert questions(company, chat, replaced=True) == [*attempts, (CAFE, False)]
    page = company.get(f"/v1/conversations/{chat}/messages", params={"limit": 1}).json()
    assert questions(company, chat, limit=1, replaced=True) == attempts
    assert questions(company, chat, cursor=page["next_cursor"], replaced=True) == [(CAFE, False)]
    company.delete(f"/v1/conversations/{chat}").raise_for_status()
    problem(company.get(f"/v1/runs/{first['id']}"), 404, "not_found")


def test_a_repeated_request_replaces_the_turn_once(company):
    first = asked(company, VAULT)
    request = {"json": {"question": VAULT, "replaces": first["id"]}, "headers": {"Idempotency-Key": "again"}}
    assert len({company.post("/v1/runs", **request).json()["id"] for _ in range(2)}) == 1
    assert questions(company, first["conversation_id"], replaced=True) == [(VAULT, True), (VAULT, False)]


def test_only_a_turn_of_the_callers_own_conversation_can_be_replaced(company):
    upload, mine, other = company.add("office.md", FACTS), asked(company, VAULT), asked(company, CAFE)
    for caller, fields in (
        (company.new_user("ana", role="admin"), {"replaces": mine["id"]}),
        (company, {"replaces": mine["id"], "conversation_id": other["conversation_id"]}),
        (company, {"replaces": upload["run_id"]}),
        (company, {"replaces": "run_none"}),
    ):
        problem(caller.post("/v1/runs", json={"question": PARKING, **fields}), 404, "not_found")
    report = {"kind": "report", "question": PARKING, "replaces": mine["id"]}
    problem(company.post("/v1/runs", json=report), 422, "invalid_input")
    assert questions(company, mine["conversation_id"], replaced=True) == [(VAULT, False)]


def test_a_turn_that_is_under_way_is_not_replaced(writer, llm):
    writer.add("office.md", FACTS)
    gate, runs = threading.Event(), writer.kb._services.runs
    llm.script(Say("The vault code is tangerine [1].", gate=(5, gate)))
    run_id = runs.create(writer.admin, "answer", {"text": VAULT, "as_of": None})
    runs.dispatch(run_id)
    with pytest.raises(CitewellError) as refused:
        writer.ask(VAULT, replaces=run_id)
    gate.set()
    assert refused.value.code == "turn_under_way" and runs.join(run_id, lambda: None).status == "succeeded"


def test_a_search_finds_titles_questions_and_answers_whatever_the_case_and_accents(company):
    company.add("office.md", FACTS)
    company.add("휴가.md", "# 휴가 규정\n\n연차 휴가는 15일입니다.")
    chat = asked(company, PARKING)["conversation_id"]
    second = asked(company, CAFE, conversation_id=chat)
    vault, korean = asked(company, VAULT), asked(company, "연차 휴가는 며칠인가요?")
    company.patch(f"/v1/conversations/{chat}", json={"title": "Mornings"})
    assert [(each["id"], each["match"]) for each in found(company, "morning")] == [(chat, None)]
    assert [each["match"] for each in found(company, "CAFE  mornings")] == [{"run_id": second["id"], "excerpt": CAFE}]
    assert [each["match"] for each in found(company, "Tanger")] == [
        {"run_id": vault["id"], "excerpt": "The vault code is tangerine."}
    ]
    assert [each["id"] for each in found(company, "15일 휴가")] == [korean["conversation_id"]]
    assert [found(company, search) for search in ("tangerine euros", "%", "_")] == [[], [], []]
    assert found(company.new_user("ana", role="admin"), "tangerine") == []
    page = company.get("/v1/conversations", params={"search": "what", "limit": 1}).json()
    rest = company.get("/v1/conversations", params={"search": "what", "cursor": page["next_cursor"]}).json()
    assert [each["id"] for each in page["conversations"] + rest["conversations"]] == [vault["conversation_id"], chat]


def test_a_withheld_answer_does_not_match_but_its_question_does(company):
    company.add("office.md", FACTS, readers="group:board")
    ana = company.new_user("ana", groups=["board"])
    asked(ana, VAULT)
    assert len(found(ana, "tangerine")) == 1
    company.patch("/v1/users/ana", json={"groups": []}).raise_for_status()
    assert found(ana, "tangerine") == found(ana, "vault tangerine") == []
    assert [each["match"] for each in found(ana, "vault code")] == [None]
