"""Several processes, and what happens when one of them or a service fails. Those that end a process come last."""

import json
import re
import secrets
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.backends.cluster import SERVERS, WORKERS, Cluster, Collector
from tests.chat_server import Call, ChatServer, Fail, Say
from tests.connectors.sites import GitSite
from tests.receivers import Mailbox
from tests.services import Postgres, Redis
from tests.support import Caller, long_text, problem, sending, until

FIRST, SECOND = "The vault code is tangerine", "The vault opens at 9 am"
WHOLE, CHECKED = f"{FIRST} [1]. {SECOND} [1].", f"{FIRST}. [1] {SECOND}. [2]"
QUESTION = {"question": "What is the vault code and its opening time?"}
Services = namedtuple("Services", "database redis model collector mail")


@pytest.fixture(scope="module")
def services():
    with Postgres() as database, Redis() as redis, ChatServer() as model, Collector() as collector, Mailbox() as mail:
        yield Services(database, redis, model, collector, mail)


@pytest.fixture(scope="module")
def cluster(services, tmp_path_factory):
    (database, redis, model, collector, mail), folder = services, tmp_path_factory.mktemp("cluster")
    settings = {
        "DATABASE_URL": database.new_database(),
        "REDIS_URL": redis.url,
        "FILES_URL": folder / "files",
        "LLM_URL": model.url,
        "LLM_MODEL": "gpt-4o",
        "OTLP_URL": collector.url,
        "SMTP_URL": mail.url,
        "LOG_LEVEL": "info",
        "LEASE_SECONDS": 3,
        "READER_MODEL": "none",
        "CHECK_MODEL": "none",
    }
    with Cluster(folder, settings) as made:
        made.running(*SERVERS, *WORKERS)
        yield made


@pytest.fixture
def model(services):
    services.model.requests.clear()
    services.model.heads.clear()
    return services.model


@pytest.fixture
def boss(cluster):
    cluster.alive(WORKERS)
    boss = cluster.alive(SERVERS).admin.new_user("boss", role="admin", tenant=secrets.token_hex(6))
    boss.add("vault.md", f"{FIRST}. {SECOND}.", readers="everyone")
    return boss


def elsewhere(cluster, caller):
    return Caller(cluster.running("api-2")[0].url, caller.key)


def held(model, *then, text=WHOLE):
    """Has the model stop a few words into its second sentence."""
    gate = threading.Event()
    model.script(Say(text, gate=(len(FIRST) + 20, gate)), *then)
    return gate


def until_first_sentence(caller, run_id):
    ids = []
    with caller.stream("GET", f"/v1/runs/{run_id}/events") as stream:
        for line in stream.iter_lines():
            ids += [int(line[4:])] if line.startswith("id: ") else []
            if '"index"' in line:
                return ids
    raise AssertionError("the stream ended")


def caller_of(cluster, model, request=0):
    headers = {name.lower(): value for name, value in dict(model.heads[request][1]).items()}
    return cluster[headers["authorization"].removeprefix("Bearer key-of-")]


def told(events):
    pieces = []
    for event in events:
        data = json.loads(event["data"])
        del pieces[data["keep"] if event["event"] == "reset" else len(pieces) :]
        pieces += [data["text"]] if event["event"] == "sentence" else []
    return "".join(pieces)


def codes_of(body):
    return [fallback["code"] for fallback in body.get("degraded", ())]


def measured(cluster, name):
    pages = (cluster[each].admin.get("/metrics").text for each in (*SERVERS, *WORKERS))
    return sum(
        float(value)
        for page in pages
        for value in re.findall(rf"^citewell_{re.escape(name)} (\S+)$", page, re.MULTILINE)
    )


def test_a_stream_goes_on_from_the_other_server_with_no_gap(cluster, boss, model):
    gate, other = held(model), elsewhere(cluster, boss)
    run_id = boss.post("/v1/runs", json=QUESTION).json()["id"]
    seen = until_first_sentence(boss, run_id)
    threading.Timer(0.2, gate.set).start()
    rest = other.events(run_id, **{"Last-Event-ID": str(seen[-1])})
    assert [*seen, *(int(event["id"]) for event in rest)] == list(range(1, len(seen) + len(rest) + 1))
    assert rest[-1]["event"] == "end" and told(other.events(run_id)) == CHECKED
    assert other.post("/v1/answers", json=QUESTION).json()["text"] == CHECKED and len(model.requests) == 1


def test_a_cancel_and_a_disabling_on_one_server_reach_the_worker_and_the_other_server(cluster, boss, model):
    ana = boss.new_user("ana")
    for is_disabled in (False, True):
        held(model)
        model.hung_up.clear()
        run_id = ana.post("/v1/runs", json=QUESTION).json()["id"]
        with elsewhere(cluster, ana).stream("GET", f"/v1/runs/{run_id}/events") as stream:
            lines = stream.iter_lines()
            next(line for line in lines if '"index"' in line)
            if is_disabled:
                boss.patch("/v1/users/ana", json={"disabled": True}).raise_for_status()
            else:
                ana.post(f"/v1/runs/{run_id}/cancel").raise_for_status()
            assert SECOND not in "".join(lines)
        assert model.hung_up.wait(60) and boss.get(f"/v1/runs/{run_id}").json()["status"] == "cancelled"


def test_one_request_id_and_one_trace_follow_a_run_through_its_queue_and_its_wait_for_a_person(
    cluster, services, boss, model
):
    boss.put("/v1/destinations/me", json={"address": "boss@example.com", "audience": "everyone"}).raise_for_status()
    trace_id, collector = secrets.token_hex(16), services.collector
    headers = {"X-Request-ID": "ticket-4711", "traceparent": f"00-{trace_id}-00f067aa0ba902b7-01"}
    preview = Call("preview_report", {"title": "Vault", "text": f"{FIRST} [1]."})
    model.script(Call("search", {"query": "vault code"}), preview, sending("me"), f"{FIRST} [1].")
    started = boss.post("/v1/runs", json={"kind": "agent", "question": "Send me the vault code."}, headers=headers)
    [approval] = until(lambda: boss.get("/v1/approvals").json()["approvals"])
    elsewhere(cluster, boss).post(f"/v1/approvals/{approval['id']}", json={"approve": False}).raise_for_status()
    run = boss.ended(started.json()["id"])
    stages = {"POST /v1/runs", "queued agent", "step agent", "keywords", "vectors", "queue rerank", "queue llm"}
    until(lambda: collector.of_trace(trace_id).keys() >= stages | {"chat model", "tool search", "waiting agent"})
    for span in collector.of_trace(trace_id).values():
        assert {each.key: each.value.string_value for each in span.attributes}["citewell.request_id"] == "ticket-4711"
    assert started.headers["X-Request-ID"] == boss.get(f"/v1/traces/{run['result']['trace_id']}").json()["request_id"]
    assert boss.get(f"/v1/runs/{run['id']}/model-traces").json()["calls"][0]["request_id"] == "ticket-4711"
    assert "send_report" in {each["subject"] for each in boss.get("/v1/audit?search=ticket-4711").json()["entries"]}
    until(lambda: any(re.search(r"run ended.*ticket-4711", cluster[name].log.read_text()) for name in WORKERS))


def test_metrics_count_an_answers_life_and_no_log_or_span_has_its_words(cluster, services, boss, model):
    names = [
        'first_feedback_seconds_count{kind="answer"}',
        'first_token_seconds_count{kind="answer"}',
        'completion_seconds_count{kind="answer",status="succeeded"}',
        'answers_total{status="abstained"}',
        'degraded_total{code="chat_model_refused"}',
        'model_tokens_total{direction="output",model="gpt-4o"}',
        'model_dollars_total{model="gpt-4o"}',
    ]
    before = [measured(cluster, name) for name in names]
    model.script(WHOLE, Fail(400, body={"error": {"message": "tangerine is not allowed"}}))
    for question in (QUESTION["question"], "When does the vault open?", "Who painted the marzipan lighthouse?"):
        boss.post("/v1/answers", json={"question": question}).raise_for_status()
    boss.get("/v1/documents", params={"search": "marzipan"})
    boss.get("/v1/runs/marzipan")
    until(lambda: measured(cluster, names[2]) == before[2] + 3)
    *counts, dollars = (measured(cluster, name) - was for name, was in zip(names, before, strict=True))
    assert counts == [3, 3, 3, 1, 2, 30] and dollars > 0
    problem(boss.get("/metrics"), 403, "forbidden")
    until(lambda: any(span.name == "GET /v1/runs/{run_id}" for span in services.collector.spans))
    written = b"".join([services.collector.raw, *(member.log.read_bytes() for member in cluster.members.values())])
    assert b"A request" in written
    assert not re.findall(rb"tangerine|marzipan|vault|key-of-|cw_|the-admin-key", written)


def test_a_worker_syncs_a_connector_that_a_server_stored(cluster, boss, tmp_path):
    repository, path = GitSite(tmp_path), "/v1/connectors/code"
    repository.put("figs.md", "We sell figs.")
    tenant, operator = boss.get("/v1/session").json()["tenant"], cluster.alive(SERVERS).admin
    operator.put(path, json=repository.fields(), headers={"Citewell-Tenant": tenant}).raise_for_status()
    assert boss.ended(boss.post(f"{path}/sync").json()["id"])["status"] == "succeeded"
    assert elsewhere(cluster, boss).found("figs")
    repository.move("figs.md", "fruit.md")
    assert boss.ended(boss.post(f"{path}/sync").json()["id"])["result"]["moved"] == 1
    assert boss.delete(path).json()["documents"] == 1


def test_without_redis_service_goes_on_and_says_so(cluster, services, boss, model):
    ana, other = boss.new_user("ana"), elsewhere(cluster, boss)
    boss.put("/v1/users/ana/limits", json={"requests_per_minute": 2})
    both = (ana, Caller(other.base_url, ana.key))
    assert [caller.get("/v1/session").status_code for caller in both * 2] == [200, 200, 429, 429]
    services.redis.crash()
    try:
        model.script(WHOLE)
        until(
            lambda: all("redis_down" in codes_of(each.admin.get("/readyz").json()) for each in cluster.members.values())
        )
        answer = other.post("/v1/answers", json=QUESTION).json()
        assert answer["text"] == CHECKED and "redis_down" in codes_of(answer)
        assert [ana.get("/v1/session").status_code for _ in range(3)] == [200, 200, 429]
    finally:
        services.redis.start()
    until(lambda: all(each.admin.get("/readyz").json() == {"status": "ready"} for each in cluster.members.values()))


def test_a_crash_of_postgresql_loses_nothing_that_was_accepted(cluster, services, boss, model):
    gate = held(model, WHOLE)
    asked = boss.post("/v1/runs", json=QUESTION).json()["id"]
    until_first_sentence(boss, asked)
    uploads = [boss.send_file(f"{part}.md", long_text(20, part)).json() for part in ("pump", "valve", "motor")]
    services.database.crash()
    try:
        gate.set()
        refused = boss.send_file("late.md", "This was never accepted.")
        assert problem(refused, 503, "outage") and refused.headers["Retry-After"]
        problem(boss.get("/readyz"), 503, "outage")
    finally:
        services.database.start()
    until(lambda: boss.get("/v1/session").is_success)
    for run_id in (asked, *(upload["run_id"] for upload in uploads)):
        until(
            lambda run_id=run_id: boss.get(f"/v1/runs/{run_id}").json().get("status") not in (None, "queued", "running")
        )
        assert boss.get(f"/v1/runs/{run_id}").json()["status"] == "succeeded"
    assert told(boss.events(asked)) == CHECKED and "The valve in unit 7" in boss.found("valve in unit 7")
    findings = cluster["api-1"].admin.post("/v1/doctor").json()["findings"]
    assert [each for each in findings if each["level"] == "fault"] == []


def test_a_worker_that_was_paused_past_its_lease_has_its_write_refused(cluster, boss, model):
    cluster.running(*WORKERS)
    stale, fresh = threading.Event(), threading.Event()
    model.script(Say(f"{SECOND} [1].", gate=(1, stale)), Say(WHOLE, gate=(1, fresh)))
    run_id = boss.post("/v1/runs", json=QUESTION).json()["id"]
    until(lambda: model.requests)
    paused = caller_of(cluster, model)
    paused.pause()
    try:
        stale.set()
        until(lambda: len(model.requests) == 2)
    finally:
        paused.resume()
    assert caller_of(cluster, model, 1) is not paused
    # Its call is on record once its step has ended, while the run is still the other's to finish.
    until(lambda: boss.get(f"/v1/runs/{run_id}/model-traces").json()["calls"])
    fresh.set()
    events = boss.events(run_id)
    assert told(events) == boss.ended(run_id)["result"]["text"] == CHECKED and len(model.requests) == 2
    assert [event["event"] for event in events if event["event"] in ("sentence", "reset", "end")] == [
        "sentence"
    ] * 2 + ["end"]


def test_another_worker_takes_over_from_one_that_was_killed(cluster, boss, model):
    cluster.running(*WORKERS)
    held(model, WHOLE)
    run_id = boss.post("/v1/runs", json=QUESTION).json()["id"]
    until_first_sentence(boss, run_id)
    caller_of(cluster, model).kill()
    assert told(boss.events(run_id)) == boss.ended(run_id)["result"]["text"] == CHECKED
    assert caller_of(cluster, model, 1) is not caller_of(cluster, model)


def test_sigterm_lets_a_server_and_a_worker_finish_what_they_have_begun(cluster, boss, model):
    gate, other = held(model), elsewhere(cluster, boss)
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(boss.post, "/v1/answers", json=QUESTION)
        until(lambda: model.requests)
        server, worker = cluster["api-1"], caller_of(cluster, model)
        for member in (server, worker):
            member.process.terminate()

        def takes_no_more(member):
            try:
                return httpx2.get(f"{member.url}/readyz", trust_env=False).status_code == 503
            except httpx2.TransportError:
                return True

        until(lambda: takes_no_more(server) and takes_no_more(worker))
        gate.set()
        assert answer.result().json()["text"] == CHECKED and len(model.requests) == 1
    assert [member.process.wait(60) for member in (server, worker)] == [0, 0]
    for name in WORKERS:
        cluster[name].process.terminate()
    until(lambda: "no_worker" in codes_of(other.get("/readyz").json()))
