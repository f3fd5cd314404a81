import threading

import pytest

from citewell import Unavailable
from citewell.core.limiter import ConcurrencyLimiter, QueueLimit, outside_python, python_turn
from tests.support import until

BOUND = QueueLimit("rerank", "searches", places=6, seconds=60)


def test_tenants_take_turns_however_many_each_has_waiting():
    queue, order, threads = ConcurrencyLimiter(1, BOUND), [], []

    def work(tenant):
        with queue.turn(tenant):
            order.append(tenant)

    with queue.turn("a"):
        for tenant in "aaaabbc":
            threads.append(threading.Thread(target=work, args=[tenant]))
            threads[-1].start()
            until(lambda: sum(map(len, queue._waiting.values())) == len(threads))
    for thread in threads:
        thread.join()
    assert "".join(order) == "abcabaa"


def test_a_wait_that_ends_gives_up_its_place_and_takes_no_turn():
    queue = ConcurrencyLimiter(1, QueueLimit("llm", "the chat model", places=1, seconds=0.01))
    with queue.turn("a"), pytest.raises(Unavailable, match="CITEWELL_LLM_WAIT"), queue.place("b"), queue.turn("b"):
        pass
    with queue.place("b"), queue.turn("b"), pytest.raises(Unavailable), queue.turn("c"):
        pass


@pytest.mark.parametrize(
    ("held", "has_room"),
    [({"a": 5}, True), ({"a": 6}, False), ({"b": 6}, True), ({"a": 2, "b": 6}, True), ({"a": 3, "b": 1}, False)],
)
def test_places_are_shared_equally_among_those_who_hold_any(held, has_room):
    try:
        BOUND.require_room("a", held)
    except Unavailable as error:
        assert not has_room and error.retry_after == 10
    else:
        assert has_room


def test_a_python_turn_is_taken_once_and_is_given_up_while_its_thread_waits_elsewhere(monkeypatch):
    monkeypatch.setattr("citewell.core.limiter._PYTHON", ConcurrencyLimiter(1))
    entered = threading.Event()

    def enter():
        with python_turn():
            entered.set()

    with pytest.raises(KeyError), python_turn(), python_turn(), ConcurrencyLimiter(1).turn("a"):
        threading.Thread(target=enter, daemon=True).start()
        assert entered.wait(30)
        raise KeyError
    entered.clear()
    with python_turn():
        threading.Thread(target=enter, daemon=True).start()
        assert not entered.wait(0.5)
    assert entered.wait(30)


def test_a_thread_that_lent_its_turn_goes_on_although_the_borrower_waits_for_its_lock(monkeypatch):
    monkeypatch.setattr("citewell.core.limiter._PYTHON", ConcurrencyLimiter(1))
    lock, borrowed, finished = threading.Lock(), threading.Event(), threading.Event()

    def borrow():
        with python_turn():
            borrowed.set()
            with lock:
                finished.set()

    def lend():
        with python_turn(), lock, outside_python():
            threading.Thread(target=borrow, daemon=True).start()
            borrowed.wait(30)

    threading.Thread(target=lend, daemon=True).start()
    assert finished.wait(30)
