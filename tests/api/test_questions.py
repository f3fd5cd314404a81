import asyncio
import json

import openai
import pytest

from citewell.answer.request import answer_input
from citewell.api.run_events import events, server_sent
from citewell.core.principal import ADMIN
from tests.api.openai_client import client_of
from tests.support import Server, pdf, problem

RULE, QUESTION = "Refunds are paid within 14 days.", "How soon are refunds paid?"


def test_an_answer_has_the_documented_shape_and_a_trace(company):
    upload = company.add("refunds.pdf", pdf("Shipping is free.", RULE))
    answer = company.post("/v1/answers", json={"question": QUESTION}).json()
    [cited] = answer["citations"]
    assert (answer["status"], answer["text"], answer["conflicts"], answer["degraded"]) == (
        "answered",
        f"{RULE} [1]",
        [],
        [],
    )
    assert (cited["id"], cited["kind"], cited["quote"]) == ("1", "passage", RULE)
    expected = {"document_id": upload["document_id"], "key": "refunds.pdf", "version": 1, "page": 2, "locator": None}
    assert expected.items() <= cited["source"].items()
    assert set(cited["source"]["boxes"][0]) == {"page", "x0", "y0", "x1", "y1"}
    stages = [span["stage"] for span in company.get(f"/v1/traces/{answer['trace_id']}").json()["spans"]]
    searching = ["plan", "embed", "keywords", "vectors", "permitted", "fused", "reranked"]
    assert stages == ["understood", *searching, "context", "quoted", "conflicts", "answered"]
    again = company.post("/v1/answers", json={"question": QUESTION, "conversation_id": answer["conversation_id"]})
    assert again.json()["conversation_id"] == answer["conversation_id"]


def test_events_count_from_one_end_with_end_and_replay_from_any_id(company):
    run_id = company.send_file("refunds.pdf", pdf("One.", "Two.", RULE)).json()["run_id"]
    events = company.events(run_id)
    assert [int(event["id"]) for event in events] == list(range(1, len(events) + 1))
    assert (events[-1]["event"], json.loads(events[-1]["data"])) == ("end", {"status": "succeeded"})
    assert {"stage": "reading", "done": 3, "total": 3, "unit": "pages"} in [
        json.loads(event["data"]) for event in events
    ]
    for seen in range(len(events) + 1):
        assert company.events(run_id, **{"Last-Event-ID": str(seen)}) == events[seen:]
    assert company.post(f"/v1/runs/{run_id}/cancel").json()["status"] == "succeeded"


def test_an_idempotency_key_gives_the_same_run_and_refuses_another_body(company):
    def start(caller, question):
        return caller.post("/v1/runs", json={"kind": "answer", "question": question}, headers={"Idempotency-Key": "k"})

    first = start(company, QUESTION)
    assert first.status_code == 202 and start(company, QUESTION).json()["id"] == first.json()["id"]
    problem(start(company, "Something else?"), 409, "idempotency_key_reused")
    assert start(company.new_user("ana"), QUESTION).json()["id"] != first.json()["id"]


def test_an_answer_outlives_its_request(tmp_path, write):
    with Server(tmp_path / "home", write("refunds.md", RULE), CITEWELL_ANSWER_TIMEOUT="0.0001") as server:
        late = problem(server.admin.post("/v1/answers", json={"question": QUESTION}), 504, "timed_out")
        assert server.admin.ended(late["run_id"])["result"]["text"] == f"{RULE} [1]"
        completions = client_of(server.admin).with_options(max_retries=2).chat.completions
        with pytest.raises(openai.InternalServerError, match="still being made"):
            completions.create(model="citewell", messages=[{"role": "user", "content": f"Tell me: {QUESTION}"}])
        assert len(server.admin.get("/v1/runs?kind=answer").json()["runs"]) == 2


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        ("answers", '{"question": "  "}', 422, "empty_question"),
        ("answers", json.dumps({"question": "why " * 2_000}), 422, "question_too_long"),
        ("answers", json.dumps({"question": "why " * 300_000}), 413, "too_large"),
        ("answers", '{"question": "Why?", "conversation_id": "con_0"}', 404, "not_found"),
        ("search", '{"query": "x", "as_of": "2026-13-01"}', 422, "bad_date"),
        ("search", '{"query": "x", "top_k": 0}', 422, "invalid_input"),
        ("search", '{"query": "x", "asof": "2026-01-01"}', 422, "invalid_input"),
        ("search", '{"query": "x", "collection": "\\ud800"}', 422, "invalid_input"),
        ("search", '{"query": ', 422, "invalid_input"),
        ("runs", '{"kind": "poem", "question": "Why?"}', 422, "unsupported_kind"),
        ("nothing", "{}", 404, "not_found"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_a_problem_document(server, path, body, status, code):
    problem(server.admin.post(f"/v1/{path}", content=body, headers={"Content-Type": "application/json"}), status, code)


def test_traces_are_listed_newest_first_for_their_owner_and_the_admins(company):
    ana = company.new_user("ana")
    made = [caller.post("/v1/search", json={"query": "leave"}).json()["trace_id"] for caller in (ana, company, ana)]
    assert ana.get("/v1/traces").json()["trace_ids"] == [made[2], made[0]]
    first = company.get("/v1/traces", params={"limit": 2}).json()
    rest = company.get("/v1/traces", params={"cursor": first["next_cursor"]}).json()
    assert (first["trace_ids"] + rest["trace_ids"], rest["next_cursor"]) == (made[::-1], None)


def test_only_admins_keep_the_glossary(company):
    assert company.put("/v1/glossary", json={"text": "PTO = leave"}).is_success
    problem(company.put("/v1/glossary", json={"text": "PTO"}), 422, "bad_glossary")
    problem(company.new_user("ana").put("/v1/glossary", json={"text": ""}), 403, "forbidden")
    assert company.get("/v1/glossary").json() == {"text": "PTO = leave"}


def test_a_quiet_stream_sends_heartbeats(kb, monkeypatch):
    monkeypatch.setattr("citewell.api.run_events._HEARTBEAT_SECONDS", 0.01)
    run_id = kb._services.runs.create(ADMIN, "answer", answer_input("Why?", None, None, None))

    async def first_two():
        stream = server_sent(events(kb._services.questions, ADMIN, run_id, 0))
        return await anext(stream), await anext(stream)

    queued, heartbeat = asyncio.run(first_two())
    assert queued.startswith("id: 1\n") and heartbeat.startswith(":")
