"""Model traces, how long each kind of data is kept, and what an erasure is checked for."""

from datetime import timedelta

import pytest

from citewell import Citewell, Forbidden, NotFound, UnreadableFile
from citewell.admin import retention
from citewell.core.principal import ADMIN
from citewell.store.queries.base import now
from tests.chat_server import ChatServer
from tests.serving import KEYWORDS_ONLY, over_http
from tests.support import files_holding, until

FACT = "The vault keeper is at keeper@example.com."
QUESTION = "Where is the vault keeper?"


@pytest.fixture
def opened(tmp_path, write):
    with ChatServer() as model:
        model.script(f"Verily: {FACT} [1]", f"{FACT} [1]")

        def opened(**settings):
            kb = Citewell(tmp_path / "home", llm_url=model.url, llm_model="big", **KEYWORDS_ONLY, **settings)
            kb.vault = kb.add(write("vault.md", FACT))
            return kb

        yield opened


def run_of(kb, answer, principal=ADMIN):
    return kb.messages(answer.conversation_id, principal=principal)[0].run_id


def later(monkeypatch, days):
    moment = now() + timedelta(days=days)
    for module in (retention.__name__, "citewell.store.queries.traces"):
        monkeypatch.setattr(f"{module}.now", lambda: moment)


def test_a_model_trace_is_masked_encrypted_versioned_audited_and_short_lived(opened, tmp_path, monkeypatch):
    with opened() as kb:
        ana, traces = (
            kb._services.access.accounts.add_user(ADMIN, "ana")[0].principal(),
            kb._services.access.model_traces,
        )
        answer = kb.ask(QUESTION, principal=ana)
        run_id = run_of(kb, answer, ana)
        with pytest.raises(Forbidden):
            traces.calls(ana, run_id)
        call = traces.calls(ADMIN, run_id)[0]
        assert (
            call.output == "Verily: The vault keeper is at [email]. [1]" and "is at [email]." in call.input[1]["text"]
        )
        assert call.versions.keys() >= {"chat_model", "rerank_model", "prompt", "tools", "index", "corpus", "policy"}
        assert kb.trace(answer.trace_id, principal=ana).drafts.calls[0].draft == call.output
        assert [(each.actor, each.subject) for each in kb.audit(action="model_trace")] == [
            ("ana", run_id),
            ("admin", run_id),
        ]
        assert files_holding(tmp_path / "home", call.input[0]["text"][:30].encode()) == []
        later(monkeypatch, 8)
        assert traces.calls(ADMIN, run_id) == [] and kb.trace(answer.trace_id).drafts.calls == []
        kb._services.admin.retention.apply()
        monkeypatch.undo()
        assert traces.calls(ADMIN, run_id) == [] and kb.messages(answer.conversation_id, principal=ana)[1].answer


def test_another_key_reads_no_model_trace_and_zero_days_keeps_none(opened):
    with opened() as kb:
        first = run_of(kb, kb.ask(QUESTION))
    with opened(trace_key="k" * 32, model_trace_days=0) as kb:
        second = run_of(kb, kb.ask("Where can the vault keeper be reached?"))
        with kb._services.stores.catalog.read() as tx:
            assert tx.model_traces.of(first) and not tx.model_traces.of(second)
        assert over_http(kb, "GET", f"runs/{first}/model-traces")["calls"] == []


def test_each_kind_of_data_goes_at_its_own_time_and_by_default_none_of_these(opened, write, monkeypatch):
    def kept(kb):
        with kb._services.stores.catalog.read() as tx:
            compaction = tx.runs.get(run_id)
        found = {
            "trace": kb._services.search.traces.latest(ADMIN, "", 10),
            "conversation": kb.conversations(),
            "run": compaction,
            "usage": kb._services.admin.usage.of(ADMIN, 1, "", 10).total.questions,
            "old_version": kb.document(rules.document_id).versions[0].status == "ready",
            "audit": kb.audit(search="vault.md"),
        }
        return [name for name, there in found.items() if there]

    with opened() as kb:
        rules = kb.add(write("rules.md", "Lunch is at noon."), effective_from="2020-01-01")
        kb.add(write("rules.md", "Lunch is at one."))
        kb.ask(QUESTION)
        run_id = kb._services.runs.create(ADMIN, "compact", {}, converses=False)
        kb.cancel(run_id)
        later(monkeypatch, 1_000)
        kb._services.admin.retention.apply()
        kinds = kept(kb)
        assert len(kinds) == 6
        monkeypatch.undo()
    with opened(**{f"{kind}_days": 10 * at for at, kind in enumerate(kinds, 1)}) as kb:
        for gone in range(7):
            later(monkeypatch, 10 * gone + 5)
            kb._services.admin.retention.apply()
            assert kept(kb) == kinds[gone:]
        assert "at one" in kb.search("lunch").hits[0].text and kb.run(kb.vault.run_id)
        assert over_http(kb, "GET", "audit/verify")["intact"]


def test_an_erasure_is_verified_only_if_nothing_is_left(opened, write, tmp_path, monkeypatch):
    with opened() as kb:
        run_id, other = run_of(kb, kb.ask(QUESTION)), kb.add(write("gate.md", "The gate is blue."))
        failed = kb.add(write("layoffs.pdf", b"%PDF-1.7 cut short"), wait=False)
        with pytest.raises(UnreadableFile, match="layoffs"):
            kb.wait(failed.run_id)
        for upload in (kb.vault, failed):
            kb.delete(upload.document_id)
        kb.compact()
        assert {(each.subject, each.decision) for each in kb.audit(action="erasure")} == {
            (f"{upload.document_id} version 1", "verified") for upload in (kb.vault, failed)
        }
        assert files_holding(tmp_path / "home", b"keeper@example") == files_holding(tmp_path / "home", b"layoffs") == []
        with pytest.raises(NotFound):
            over_http(kb, "GET", f"runs/{run_id}/model-traces")
        kb.ask("What colour is the gate?", mode="quote")
        monkeypatch.setattr(kb._services.stores.files, "remove", lambda sha256: None)
        monkeypatch.setattr("citewell.store.queries.runs.RunRows.erase_derived", lambda *_: None)
        kb.delete(other.document_id)
        kb.compact()
        latest = kb.audit(action="erasure")[0]
        assert (latest.decision, latest.why) == ("incomplete", "Something is left in: runs, events, files.")
        kb.search("gate", principal=kb._services.access.accounts.add_user(ADMIN, "ana")[0].principal())
        monkeypatch.setattr("citewell.store.queries.usage.UsageRows.disown", lambda *_: None)
        user_id = over_http(kb, "DELETE", "users/ana")["id"]
        assert until(lambda: kb.audit(action="erasure", search=user_id))[0].why == "Something is left in: usage."
