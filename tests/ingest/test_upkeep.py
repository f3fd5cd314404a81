import numpy as np

from citewell import Citewell
from citewell.core.principal import ADMIN
from citewell.store.index.edge import index
from tests.support import codes, files_holding, long_text, texts, until

REFUNDS = "Refunds are paid within 14 days."


def test_compaction_removes_a_deleted_documents_text_and_vector(kb, write, tmp_path):
    kb.add(write("refunds.md", REFUNDS))
    secret = kb.add(write("plan.md", "The takeover target is Zanzibarco."))
    assert "Zanzibarco" in kb.ask("What is the takeover target?").text
    with kb._services.stores.catalog.read() as tx:
        [row] = tx.builds.chunks(tx.builds.live(tx.versions.get(secret.document_id, 1).id).id, 0, 1)
    vector = row.vector[:8].astype(np.float16).tobytes()
    kb.delete(secret.document_id)
    assert files_holding(tmp_path / "home" / "index", vector)
    kb.compact()
    for remnant in (b"Zanzibarco", vector):
        assert files_holding(tmp_path / "home", remnant) == []
    assert texts(kb.search("getting my money back")) == REFUNDS


def test_compaction_follows_a_deletion_by_itself(tmp_path, write):
    with Citewell(tmp_path / "home", compact_minutes=0.002) as kb:
        kb.delete(kb.add(write("refunds.md", REFUNDS)).document_id)
        assert until(lambda: not any((tmp_path / "home" / "index").iterdir()))


def test_changes_made_while_a_shard_is_rewritten_hold(kb, write, monkeypatch):
    first, second = (kb.add(write(f"{at}.md", f"The pump is oiled on day {at}.")).document_id for at in range(2))
    kb.delete(first)
    open_shard = index.open_shard

    def open_after_changes(folder):
        kb.delete(second)
        kb.add(write("refunds.md", REFUNDS))
        return open_shard(folder)

    monkeypatch.setattr(index, "open_shard", open_after_changes)
    kb.compact()
    assert (texts(kb.search("refund")), kb._services.stores.index.count()) == (REFUNDS, 1)


def test_an_index_that_is_only_uploaded_to_seals_itself(tmp_path, write, monkeypatch):
    monkeypatch.setattr(index, "_POINTS_TO_SEAL", 4)
    monkeypatch.setattr("citewell.app.services.OFTEN", 0.2)
    with Citewell(tmp_path / "home", rerank_model="none") as kb:
        kb.add(write("refunds.md", REFUNDS))
        kb.add(write("pumps.md", long_text(6)))
        assert until(lambda: any((tmp_path / "home" / "index").glob("*/segments/*/*/quantized.data")))
        assert kb.search("getting my money back").hits[0].text == REFUNDS


def test_another_model_of_the_same_dimension_is_noticed_and_reindexed(tmp_path, write, models):
    with Citewell(tmp_path / "home") as kb:
        kb.add(write("refunds.md", REFUNDS))
        kb.add(write("pumps.md", long_text(6)))
    with Citewell(tmp_path / "home", embedding_model="sentence-transformers/all-MiniLM-L6-v2") as kb:
        assert kb._services.models.embedding_files().manifest.width == models.embedding_files().manifest.width
        stale = kb.search("getting my money back")
        assert (stale.hits, codes(stale)) == ([], ["stale_index"])
        run_id = kb._services.documents.maintenance.start(ADMIN, "reindex")
        while kb.run(run_id).status != "succeeded":
            assert [hit.text for hit in kb.search("refunds").hits].count(REFUNDS) == 1
        assert kb.run(run_id).result == {"rebuilt": 2, "failed": []}
        fresh = kb.search("getting my money back")
        assert (fresh.hits[0].text, fresh.degraded, kb._services.stores.index.count()) == (REFUNDS, [], 7)


def test_a_changed_analyzer_is_noticed_and_reindexed(kb, write, monkeypatch):
    kb.add(write("refunds.md", REFUNDS))
    monkeypatch.setattr("citewell.models.analyzer.VERSION", "next")
    assert codes(kb.search("refund")) == ["stale_index"]
    assert kb.reindex().result["rebuilt"] == 1
    assert codes(kb.search("refund")) == []
