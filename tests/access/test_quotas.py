"""Limits on users and tenants, and the bounds on what may wait."""

import threading
from contextlib import ExitStack

import pytest

from citewell import Citewell, Client, Principal
from tests.chat_server import Say
from tests.serving import KEYWORDS_ONLY, served
from tests.support import codes, problem, until

FACT = "The vault opens at 9 am."
ASK = {"question": "When does the vault open?"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    settings = {"user_concurrent_runs": 3, "llm_concurrency": 1, "llm_queue": 4, "rerank_queue": 2, "rerank_wait": 0.3}
    settings |= {"llm_url": model.url, "llm_model": "gpt-4o", "check_model": "none", "reader_model": "none"}
    with served(tmp_path_factory.mktemp("quotas"), **settings) as running:
        yield running


@pytest.fixture
def boss(site, model):
    model.requests.clear()
    model.script(f"{FACT} [1]")
    boss = site.new_tenant()
    boss.add("vault.md", FACT, readers="everyone")
    return boss


def limit_tenant(site, boss, **limits):
    site.admin.put("/v1/limits", json=limits, headers={"Citewell-Tenant": boss.tenant}).raise_for_status()


def refused(response, status, code):
    assert int(response.headers["Retry-After"]) == problem(response, status, code)["retry_after"] > 0
    return response.json()["detail"]


def test_a_tenants_requests_are_limited_together_and_only_the_operator_lifts_that(site, boss):
    ana = boss.new_user("ana")
    problem(boss.put("/v1/limits", json={}), 403, "forbidden")
    problem(ana.put("/v1/users/ana/limits", json={"concurrent_runs": 99}), 403, "forbidden")
    problem(boss.put("/v1/users/ana/limits", json={"storage_mb": -1}), 422, "invalid_input")
    limit_tenant(site, boss, requests_per_minute=2)
    assert ana.get("/v1/session").is_success and boss.get("/v1/session").is_success
    assert "organisation" in refused(ana.get("/v1/session"), 429, "too_many_requests")
    assert site.new_tenant().get("/v1/session").is_success
    limit_tenant(site, boss)
    assert ana.get("/v1/session").is_success


def test_a_user_who_is_over_the_limit_can_still_sign_out(boss):
    ana = boss.new_user("ana")
    boss.put("/v1/users/ana/limits", json={"requests_per_minute": 0})
    refused(ana.get("/v1/session"), 429, "too_many_requests")
    assert ana.delete("/v1/session").is_success


def test_runs_at_once_are_limited_and_a_repeated_request_is_no_new_run(site, boss, model):
    gate, ana = threading.Event(), boss.new_user("ana")
    model.script(Say(f"{FACT} [1]", gate=(1, gate)))
    assert boss.put("/v1/users/ana/limits", json={"concurrent_runs": 1}).json()["concurrent_runs"] == 1
    first = ana.post("/v1/runs", json=ASK, headers={"Idempotency-Key": "one"}).json()
    assert "1 questions" in refused(ana.post("/v1/runs", json=ASK), 429, "too_many_runs")
    assert ana.post("/v1/runs", json=ASK, headers={"Idempotency-Key": "one"}).json()["id"] == first["id"]
    assert len(ana.get("/v1/conversations").json()["conversations"]) == 1
    threading.Timer(0.2, gate.set).start()
    with Client(site.url, ana.key) as patient:
        assert FACT in patient.ask(ASK["question"]).text
    assert boss.put("/v1/users/ana/limits", json={}).json()["concurrent_runs"] == 3


def test_storage_counts_standing_versions_and_a_refused_file_leaves_nothing(site, boss):
    ana, text = boss.new_user("ana"), "Lunch is at noon. " * 30
    boss.put("/v1/users/ana/limits", json={"storage_mb": 0.001})
    first, stored = ana.add("a.md", text), sorted(site.services.stores.files.hashes())
    refused(ana.send_file("b.md", text + "Soup."), 429, "storage_limit")
    assert sorted(site.services.stores.files.hashes()) == stored and ana.add("a.md", text) == first
    batch = ana.post("/v1/documents/batch", files=[("files", ("c.md", b"Tea.")), ("files", ("d.md", text.encode()))])
    assert [(each["error"] or {}).get("code") for each in batch.json()["files"]] == [None, "storage_limit"]
    ana.delete(f"/v1/documents/{first['document_id']}")
    assert ana.add("b.md", text + "Soup.") and ana.get("/v1/usage").json()["total"]["storage_bytes"] == len(text) + 9


def quoted_instead(caller):
    answer = caller.post("/v1/answers", json={"question": "When exactly does the vault open?"}).json()
    [fallback] = answer["degraded"]
    assert (FACT in answer["text"], answer["model"], fallback["code"]) == (True, None, "chat_model_over_budget")
    return fallback["message"]


def test_spending_past_the_days_limit_gets_the_quoted_answer(site, boss, model):
    ana, bo = boss.new_user("ana"), boss.new_user("bo")
    boss.put("/v1/users/ana/limits", json={"daily_tokens": 100})
    limit_tenant(site, boss, daily_tokens=300)
    assert ana.post("/v1/answers", json=ASK).json()["model"] == "gpt-4o"
    assert "You have" in quoted_instead(ana)
    assert bo.post("/v1/answers", json={"question": "At what time does the vault open?"}).is_success
    assert "organisation" in quoted_instead(boss)
    used = boss.get("/v1/usage", params={"days": 2}).json()
    assert [day["tokens"] for day in used["days"]] == [0, 300] and used["total"]["limits"]["daily_tokens"] == 300
    assert [(each["name"], each["questions"], each["tokens"]) for each in used["users"]] == [
        ("ana", 2, 150),
        ("bo", 1, 150),
        ("boss", 1, 0),
    ]
    assert ana.get("/v1/usage").json()["users"] == [] and ana.get("/v1/usage").json()["total"]["tokens"] == 150
    assert codes(site.kb.ask(ASK["question"], principal=Principal("cy", tenant=boss.tenant))) == [
        "chat_model_over_budget"
    ]


def test_a_call_that_is_cancelled_is_paid_for_with_what_it_wrote(site, boss, model):
    model.script(Say(f"{FACT} [1] " + "And so on " * 500, gate=(4_000, threading.Event())))
    run_id = boss.post("/v1/runs", json=ASK).json()["id"]
    until(
        lambda: (
            site.services.runs.events(site.services.access.accounts.authenticate(boss.key), run_id)[0][-1].type
            == "sentence"
        )
    )
    boss.post(f"/v1/runs/{run_id}/cancel")
    used = until(lambda: (total := boss.get("/v1/usage").json()["total"])["tokens"] and total)
    assert used["dollars"] > 0


def test_a_full_queue_of_model_calls_refuses_its_tenant_and_not_another(site, boss, model):
    other, gate = site.new_tenant(), threading.Event()
    other.add("vault.md", FACT)
    model.script(Say(f"{FACT} [1]", gate=(1, gate)))
    ana, queue = boss.new_user("ana"), site.services.model_limiter
    started = [(caller, caller.post("/v1/runs", json=ASK).json()["id"]) for caller in (boss, boss, ana, ana)]
    until(lambda: queue._places[boss.tenant] == 4)
    assert "chat model" in refused(boss.post("/v1/runs", json=ASK), 503, "queue_full")
    started.append((other, other.post("/v1/runs", json=ASK).json()["id"]))
    until(lambda: queue._places[other.tenant])
    assert len(model.requests) == 1
    gate.set()
    assert [caller.ended(run_id)["result"]["model"] for caller, run_id in started] == ["gpt-4o"] * 5


def test_searches_past_the_queue_are_refused_and_one_that_waited_too_long_says_so(site, boss):
    queue = site.services.search.limiter
    with ExitStack() as held:
        for _ in range(queue._free):
            held.enter_context(queue.turn("another"))
        found = boss.post("/v1/search", json={"query": "vault"}).json()
        assert found["hits"] and [each["code"] for each in found["degraded"]] == ["reranker_busy"]
        held.enter_context(queue.place(boss.tenant)), held.enter_context(queue.place(boss.tenant))
        refused(boss.post("/v1/search", json={"query": "vault"}), 503, "queue_full")
    assert boss.post("/v1/search", json={"query": "vault"}).json()["degraded"] == []


def test_uploads_and_questions_are_refused_at_the_door_and_none_that_was_taken_is_dropped(tmp_path):
    settings = {"ingest_queue": 2, "question_queue": 50, "question_wait": 0.2} | KEYWORDS_ONLY
    with served(tmp_path, **settings) as site:
        site.services.runs.close()
        boss, other = site.admin, site.new_tenant()
        taken = [boss.send_file(f"{n}.md", f"Gate {n} is blue.").json()["run_id"] for n in range(2)]
        assert "uploads is full" in refused(boss.send_file("2.md", "Gate 2 is red."), 503, "queue_full")
        batch = other.post("/v1/documents/batch", files=[("files", (f"{n}.md", b"It is green.")) for n in range(2)])
        assert [(each["error"] or {}).get("code") for each in batch.json()["files"]] == [None, "queue_full"]
        taken.append(boss.post("/v1/runs", json=ASK).json()["id"])
        until(lambda: boss.post("/v1/runs", json=ASK).is_error)
        assert "over 0.2 seconds" in refused(boss.post("/v1/answers", json=ASK), 503, "queue_full")
        assert (
            other.post("/v1/runs", json=ASK).is_success
            and boss.post("/v1/runs", json=ASK | {"kind": "report"}).is_success
        )
        before = boss.get("/v1/conversations").json()
        messages = [{"role": role, "content": "Why?"} for role in ("user", "assistant", "user")]
        assert boss.post("/v1/chat/completions", json={"model": "citewell", "messages": messages}).status_code == 503
        assert boss.get("/v1/conversations").json() == before
    with Citewell(tmp_path, **settings) as kb:
        assert [kb.wait(run_id).status for run_id in taken] == ["succeeded"] * 3
