import threading
from dataclasses import dataclass

import pytest

from citewell import Principal
from citewell.core.principal import ADMIN
from citewell.core.runs import Progress
from citewell.runs.step import Interrupted, Step, Workflow
from tests.support import until


@dataclass
class Count:
    done: int


class Counting(Workflow):
    """Three steps, each noting who took it."""

    kind, threads = "count", 3

    def __init__(self):
        self.steps = []

    def advance(self, step):
        done = (step.run.checkpoint or {"done": 0})["done"] + 1
        self.steps.append((step.run.id, step.principal.groups))
        progress = Progress(stage="counting", done=done, total=3, unit="steps")
        with step.commit(Count(done), progress) if done < 3 else step.finish({"counted": done}):
            pass


@pytest.fixture
def services(kb):
    kb._services.backend.engine.register(Counting())
    return kb._services


def test_delivering_a_run_many_times_takes_each_step_once(services):
    run_id = services.runs.create(ADMIN, "count", {})
    for _ in range(5):
        services.runs.dispatch(run_id)
    assert services.runs.drive(ADMIN, run_id).result == {"counted": 3}
    events, ended = services.runs.events(ADMIN, run_id)
    assert [(event.id, event.type) for event in events] == list(
        enumerate(["status"] * 2 + ["progress"] * 2 + ["end"], 1)
    )
    assert ended and len(services.backend.engine.workflows["count"].steps) == 3


def test_a_stale_steps_commit_is_refused_whole(services):
    run_id = services.runs.create(ADMIN, "count", {})
    stale = Step(
        services.stores.catalog,
        services.backend.engine.advance(run_id),
        services.access.accounts,
        lambda: None,
        services.runs.wakeups,
        False,
    )
    services.runs.cancel(ADMIN, run_id)
    with pytest.raises(Interrupted), stale.finish({"counted": 99}) as tx:
        tx.marks.add("erase", "written by the stale step")
    with services.stores.catalog.read() as tx:
        assert (tx.marks.of("erase"), tx.runs.get(run_id).status, tx.runs.get(run_id).result) == ([], "cancelled", None)


def test_a_conversations_runs_take_turns_in_order(services):
    first = services.runs.create(ADMIN, "count", {})
    conversation = services.backend.engine.advance(first).conversation_id
    later = [services.runs.create(ADMIN, "count", {}, conversation_id=conversation) for _ in range(2)]
    for run_id in (*reversed(later), first):
        services.runs.dispatch(run_id)
    until(lambda: services.runs.get(ADMIN, later[-1]).status == "succeeded")
    assert [run_id for run_id, _ in services.backend.engine.workflows["count"].steps] == [
        r for r in (first, *later) for _ in range(3)
    ]


def test_a_run_reloads_its_user_at_each_step(services):
    user, _ = services.access.accounts.add_user(ADMIN, "ana", ["hr"])
    run_id = services.runs.create(user.principal(), "count", {})
    services.backend.engine.advance(run_id)
    services.access.accounts.change_user(ADMIN, "ana", groups=["sales"])
    services.backend.engine.advance(run_id)
    services.access.accounts.change_user(ADMIN, "ana", disabled=True)
    assert services.runs.drive(ADMIN, run_id).error.code == "user_disabled"
    assert [groups for _, groups in services.backend.engine.workflows["count"].steps] == [("hr",), ("sales",)]


def test_tenants_take_turns_so_that_one_with_many_runs_holds_up_no_other(services, monkeypatch):
    counting, first = services.backend.engine.workflows["count"], threading.Event()
    monkeypatch.setattr(Counting, "threads", 1)
    monkeypatch.setattr(counting, "advance", lambda step: (first.wait(), Counting.advance(counting, step)))
    runs = [services.runs.create(Principal("ana", tenant=tenant), "count", {}) for tenant in "aaaaaab"]
    for run_id in runs:
        services.runs.dispatch(run_id)
    first.set()
    until(lambda: len(counting.steps) == 21)
    assert list(dict(counting.steps)).index(runs[-1]) <= 2


def test_a_run_that_takes_no_turns_ends_before_a_newer_one_starts(kb, monkeypatch):
    class Waited(Counting):
        threads, takes_turns = 1, False

    monkeypatch.setattr("citewell.runs.lane._TURN_SECONDS", 0)
    runs, workflow = kb._services.runs, Waited()
    kb._services.backend.engine.register(workflow)
    first, second = (runs.create(ADMIN, "count", {}) for _ in range(2))
    runs.resume()
    runs.join(second, lambda: None)
    assert [run_id for run_id, _ in workflow.steps] == [first] * 3 + [second] * 3
