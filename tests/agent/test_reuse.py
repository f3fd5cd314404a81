from dataclasses import replace
from datetime import date

import pytest

from citewell.answer.cache import AnswerCache, AnswerKey
from citewell.core.query import scope_of
from citewell.store.cache import Cache
from tests.support import note

QUESTION = "What is the vault code?"


@pytest.fixture
def vault(writer, llm):
    llm.script("The code of the vault is tangerine [1].")
    return writer.add("vault.md", "The vault code is tangerine.")


def test_the_same_question_is_written_once(writer, llm, vault):
    first, second = writer.ask(QUESTION), writer.ask(QUESTION)
    assert len(llm.requests) == 1 and note(writer.trace(second.trace_id), "cache") == "hit"
    assert replace(second, conversation_id=first.conversation_id, trace_id=first.trace_id) == first
    assert second.conversation_id != first.conversation_id


@pytest.mark.parametrize("change", ["reader", "group", "day", "filter", "corpus", "prompts", "strict"])
def test_any_change_has_it_written_again(writer, llm, vault, monkeypatch, change):
    asked = {"principal": writer.member("ana", "staff")}
    writer.ask(QUESTION, **asked)
    if change == "corpus":
        writer.add("other.md", "Lunch is at noon.")
    if change == "prompts":
        monkeypatch.setattr("citewell.context.prompts.VERSION", "another")
    changes = {
        "reader": {"principal": writer.member("ben", "staff")},
        "group": {"principal": writer.member("ana")},
        "day": {"as_of": "2020-01-01"},
        "filter": {"collection": "shared"},
        "strict": {"strict": True},
    }
    assert writer.ask(QUESTION, **asked | changes.get(change, {})).model == "big" and len(llm.requests) == 2


def test_each_part_of_the_key_counts_and_a_hit_is_still_checked_for_permission(writer, vault):
    ana, cache = writer.member("ana"), AnswerCache(Cache())
    [asked, _] = writer.messages(writer.ask(QUESTION, principal=ana).conversation_id, principal=ana)
    key = AnswerKey(scope=scope_of(ana), today=date(2026, 1, 1), corpus=1, models=("big",), prompts="1", given=QUESTION)
    cache.put(key, asked.run_id)
    others = {
        "scope": scope_of(writer.admin),
        "today": date(2026, 1, 2),
        "corpus": 2,
        "models": ("small",),
        "prompts": "2",
        "given": "?",
    }
    with writer.kb._services.stores.catalog.read() as tx:
        assert "tangerine" in cache.get(tx, key).text and others.keys() == vars(key).keys()
        assert [name for name, value in others.items() if cache.get(tx, replace(key, **{name: value}))] == []
    writer.share(vault.document_id, [])
    with writer.kb._services.stores.catalog.read() as tx:
        assert cache.get(tx, key) is None


def test_a_degraded_answer_is_not_kept(writer, llm, vault):
    llm.script("The vault code is lemon [1].")
    assert writer.ask(QUESTION).model is None
    llm.script("The code of the vault is tangerine [1].")
    assert writer.ask(QUESTION).model == "big"
