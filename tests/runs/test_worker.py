import io
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from citewell.app.services import Services
from citewell.core.documents import UploadFields
from citewell.core.principal import ADMIN
from citewell.core.query import make_query
from citewell.core.settings import load_settings
from citewell.runs.lane import Lane
from citewell.runs.step import Workflow
from tests.serving import KEYWORDS_ONLY
from tests.support import long_text, texts, until


@contextmanager
def serving(home, *workflows, **settings):
    """With a worker, if the settings name a database."""
    with closing(Services(load_settings(home=home, **settings), serves=True)) as services:
        for workflow in workflows:
            services.backend.engine.register(workflow)
        if not services.stores.shared:
            yield services
            return
        worker = services.backend.worker()
        worker.start()
        try:
            yield services
        finally:
            worker.drain(0)


def upload(services, name, text):
    run_id = services.documents.uploads.accept(ADMIN, io.BytesIO(text.encode()), name, UploadFields()).run_id
    services.runs.dispatch(run_id)
    return lambda: services.backend.engine.row(run_id)


class Gated(Workflow):
    kind, queue, threads = "gated", "gated", 1

    def __init__(self, gate):
        self.gate, self.begun = gate, []

    def advance(self, step):
        self.begun.append(step.run.id)
        while not self.gate.wait(0.05):
            step.check()
        with step.finish({}):
            pass


def start_gated(services):
    services.runs.dispatch(run_id := services.runs.create(ADMIN, "gated", {}))
    return run_id


def test_a_worker_does_without_the_default_event_loop_which_psycopg_refuses_on_windows(
    database_server, tmp_path, monkeypatch
):
    monkeypatch.setattr("asyncio.events.new_event_loop", None)
    settings = load_settings(home=tmp_path / "home", database_url=database_server.new_database(), **KEYWORDS_ONLY)
    with closing(Services(settings, serves=True)) as services:
        worker = services.backend.worker()
        assert not services.backend.jobs.has_worker(60)
        worker.start()
        try:
            until(lambda: services.backend.jobs.has_worker(60), 30)
        finally:
            worker.drain(0)


def test_on_a_worker_a_small_upload_overtakes_large_ones_that_are_being_embedded(database_server, tmp_path):
    with serving(tmp_path, database_url=database_server.new_database(), rerank_model="none") as services:
        large = [upload(services, f"large{n}.md", long_text(4_000, f"pump{n}")) for n in range(2)]
        until(lambda: all((run().progress or {}).get("stage") == "embedding" for run in large))
        small = upload(services, "small.md", "The canteen opens at noon.")
        until(lambda: small().status == "succeeded")
        assert [run().status for run in large] == ["running"] * 2
        assert "noon" in texts(services.search.retriever.search(ADMIN, make_query("canteen")))


@pytest.mark.parametrize("place", ["one server", "a worker"])
def test_a_small_upload_passes_huge_ones_that_are_still_in_their_parsers(place, request, tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.runs.lane._STUCK_SECONDS", 0.3)
    shared = {"database_url": request.getfixturevalue("database_server").new_database()} if place == "a worker" else {}
    with serving(tmp_path, **KEYWORDS_ONLY, **shared) as services:
        huge = [upload(services, f"huge{n}.md", long_text(150_000, f"pump{n}")) for n in range(3)]
        small = upload(services, "small.md", "The canteen opens at noon.")
        until(lambda: small().status == "succeeded")
        assert [(run().status, run().checkpoint) for run in huge] == [("running", None)] * 2 + [("queued", None)]
        assert "noon" in texts(services.search.retriever.search(ADMIN, make_query("canteen")))


def test_a_short_run_passes_long_ones_that_came_after_it(monkeypatch):
    monkeypatch.setattr("citewell.runs.lane._TURN_SECONDS", 0)
    monkeypatch.setattr("citewell.runs.lane._STUCK_SECONDS", 0.1)
    stuck, released = threading.Event(), threading.Event()

    def step(run_id):
        if run_id == "short":
            return not stuck.wait(0.01)
        stuck.set()
        return not released.wait()

    lane, workflow = Lane("test", 1, step), SimpleNamespace(takes_turns=True, is_short=lambda run: run.id == "short")
    for run_id in ("short", "long"):
        lane.add(SimpleNamespace(id=run_id, tenant="acme"), workflow)
    until(lambda: len(lane) == 1, 10)
    released.set()
    lane.drain(10)
    lane.join()


def test_a_busy_worker_leaves_a_job_to_one_that_is_free(database_server, tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.runs.lane._TURN_SECONDS", 0)
    monkeypatch.setattr("citewell.runs.worker._LOOK_SECONDS", 60)
    gate = threading.Event()
    busy, free = Gated(gate), Gated(gate)
    settings = KEYWORDS_ONLY | {"database_url": database_server.new_database(), "files_url": str(tmp_path / "files")}
    with serving(tmp_path / "busy", busy, **settings) as services:
        first = start_gated(services)
        until(lambda: busy.begun)
        with serving(tmp_path / "free", free, **settings):
            second = start_gated(services)
            until(lambda: free.begun, 30)
            assert (busy.begun, free.begun) == ([first], [second])


def test_a_worker_leaves_a_backlog_beyond_its_bound_to_one_that_starts_later(database_server, tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.runs.lane._TURN_SECONDS", 0)
    monkeypatch.setattr("citewell.runs.worker._RUNS_A_THREAD", 2)
    gate = threading.Event()
    early, late = Gated(gate), Gated(gate)
    settings = KEYWORDS_ONLY | {"database_url": database_server.new_database(), "files_url": str(tmp_path / "files")}
    with serving(tmp_path / "early", early, **settings) as services:
        runs = [start_gated(services) for _ in range(2)]
        until(lambda: not services.backend.jobs.has_waiting("gated"))
        runs.append(start_gated(services))
        with serving(tmp_path / "late", late, **settings):
            assert until(lambda: late.begun, 30) == runs[2:]
            gate.set()
            until(lambda: all(services.backend.engine.row(run).status == "succeeded" for run in runs))
