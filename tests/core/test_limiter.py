import threading

import pytest

from citewell import Unavailable
from citewell.core.limiter import ConcurrencyLimiter, Few, QueueLimit
from tests.support import until

BOUND = QueueLimit("rerank", "searches", places=6, seconds=60)


def test_tenants_take_turns_however_many_each_has_waiting():
    queue, order, threads = ConcurrencyLimiter(BOUND, at_once=1), [], []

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
    queue = ConcurrencyLimiter(QueueLimit("llm", "the chat model", places=1, seconds=0.01), at_once=1)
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


def test_a_thread_that_steps_aside_frees_its_place_once_even_if_it_then_fails():
    few, entered = Few(longest_wait=60, places=1), threading.Event()

    def enter():
        with few.inside():
            entered.set()

    with pytest.raises(KeyError), few.inside(), few.aside():
        threading.Thread(target=enter, daemon=True).start()
        assert entered.wait(30)
        raise KeyError
    entered.clear()
    with few.inside():
        threading.Thread(target=enter, daemon=True).start()
        assert not entered.wait(0.1)
    assert entered.wait(30)
