from contextlib import ExitStack

import pytest

from citewell import Citewell, Unavailable
from tests.chat_server import ChatServer, Fail, Say
from tests.support import Company, codes

FACT, QUESTION = "The vault code is tangerine.", "What is the vault code?"
HARD = "Explain what the vault code is."
WRITTEN = "The code of the vault is tangerine [1]."


@pytest.fixture
def opened(tmp_path):
    with ExitStack() as stack:

        def opened(*, light=False, **settings):
            strong, other = stack.enter_context(ChatServer()), stack.enter_context(ChatServer())
            settings |= {"light_llm_model": "small", "light_llm_url": other.url} if light else {}
            kb = Citewell(tmp_path / "home", llm_url=strong.url, llm_model="big", embedding_model="none", **settings)
            company = Company(stack.enter_context(kb), tmp_path)
            company.add("vault.md", FACT)
            strong.script(WRITTEN), other.script(WRITTEN)
            return company, strong, other

        yield opened


def test_each_way_of_failing_gives_a_named_quote_and_leaves_the_conversation_intact(opened):
    company, llm, _ = opened(llm_timeout=1)
    failures = {
        "down": Fail(503),
        "rate_limited": Fail(429, {"Retry-After": "0"}),
        "refused": Fail(401),
        "nonsense": Fail(200, body="<html>"),
        "timeout": Say(WRITTEN, delay=30),
        "filtered": Say("", finish="content_filter"),
    }
    conversation = None
    for number, (kind, reply) in enumerate(failures.items()):
        llm.script(reply)
        answer = company.ask(QUESTION, conversation_id=conversation)
        assert (answer.text, answer.model, codes(answer)) == (f"{FACT} [1]", None, [f"chat_model_{kind}"])
        llm.script(WRITTEN)
        conversation = answer.conversation_id
        assert company.ask(f"What is the vault code{'?' * (number + 2)}", conversation_id=conversation).model == "big"
    assert [message.status for message in company.messages(conversation)] == ["succeeded"] * 4 * len(failures)


def test_the_light_model_stands_in_for_the_strong_one_and_the_quote_for_both(opened):
    company, strong, light = opened(light=True)
    assert company.ask(QUESTION).model == "big" and light.requests == []
    strong.script(Fail(401))
    answer = company.ask(HARD)
    assert (answer.model, codes(answer)) == ("small", ["chat_model_refused"]) and "small" in answer.degraded[0].message
    light.script(Fail(401))
    answer = company.ask(HARD)
    assert (answer.model, codes(answer)) == (None, ["chat_model_refused", "fallback_chat_model_refused"])


def test_a_model_that_trickles_leaves_time_for_the_next(opened):
    company, strong, _ = opened(light=True, llm_deadline=6)
    company.ask(QUESTION)
    strong.script(Say("word " * 500, delay=0.2))
    answer = company.ask(HARD)
    assert (answer.model, codes(answer)) == ("small", ["chat_model_timeout"])


def test_the_days_spending_passes_a_model_over_even_after_a_restart(opened):
    company, llm, _ = opened(llm_daily_tokens=100)
    assert company.ask(QUESTION).model == "big"
    assert codes(company.ask(HARD)) == ["chat_model_over_budget"] and len(llm.requests) == 1
    company.kb.close()
    company, llm, _ = opened(llm_daily_tokens=100)
    assert codes(company.ask(HARD)) == ["chat_model_over_budget"] and not llm.requests


def test_a_strict_request_or_collection_fails_instead_of_degrading(opened):
    company, strong, light = opened(light=True)
    assert company.ask(QUESTION, strict=True).model == "big"
    for reply in (
        Fail(401),
        "The vault code is lemon [1].",
        Say("The vault code is tangerine [1]. It", finish="length"),
    ):
        strong.script(reply)
        with pytest.raises(Unavailable) as raised:
            company.ask(QUESTION, strict=True)
        assert raised.value.code == "strict_refused"
    strong.script(Fail(401))
    company.set_collection("shared", strict=True)
    with pytest.raises(Unavailable, match="did not accept the key"):
        company.ask(QUESTION)
    assert light.requests == [] and company.ask(QUESTION, mode="quote").status == "answered"
