from types import SimpleNamespace

import pytest

from citewell.llm import ChatFailure
from citewell.llm.model import CircuitBreaker


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def breaker(clock):
    return CircuitBreaker(lambda: clock.now)


def outcome(breaker, kind=None):
    try:
        with breaker.passing():
            if kind:
                raise ChatFailure(kind, "It failed.")
    except ChatFailure as failure:
        return failure.kind
    return "replied"


def test_only_failures_in_a_row_open_it(breaker):
    kinds = ["down", "down", None, "down", "timeout", "refused", None]
    assert [outcome(breaker, kind) for kind in kinds][-3:] == ["timeout", "refused", "resting"]


def test_pause_grows_with_each_failed_probe_and_a_reply_ends_it(breaker, clock):
    for _ in range(3):
        outcome(breaker, "down")
    for pause in (5, 10, 20, 40, 60, 60):
        clock.now += pause - 0.5
        assert outcome(breaker, "down") == "resting"
        clock.now += 0.5
        assert outcome(breaker, "down") == "down"
    clock.now += 60
    assert [outcome(breaker), outcome(breaker, "down"), outcome(breaker)] == ["replied", "down", "replied"]


def test_one_probe_passes_at_a_time_and_a_cancelled_one_makes_way(breaker, clock):
    for _ in range(3):
        outcome(breaker, "down")
    clock.now += 5
    with pytest.raises(KeyboardInterrupt), breaker.passing() as probe:
        assert probe and outcome(breaker) == "resting"
        raise KeyboardInterrupt
    assert outcome(breaker) == "replied"
