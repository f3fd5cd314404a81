from dataclasses import replace

import pytest

from citewell import Citewell, Principal
from citewell.core.principal import ADMIN
from citewell.store.placements import placements
from tests.support import long_text, texts

ANA = Principal("ana", groups=["support"])
REFUNDS = "Refunds are paid within 14 days."


def test_keywords_alone_find_a_korean_noun_under_its_particle_and_an_exact_code(tmp_path, write):
    with Citewell(tmp_path / "home", embedding_model="none", rerank_model="none") as kb:
        kb.add(write("ko.txt", "환불은 14일 이내에 가능합니다"))
        kb.add(write("other.txt", "배송은 무료입니다"))
        kb.add(write("codes.md", "# A\nORA-01017 or SQL-00942 or ORA-00001.\n# B\nORA-00942 means no such table."))
        assert texts(kb.search("환불")) == "환불은 14일 이내에 가능합니다"
        assert "no such table" in kb.search("ora-00942").hits[0].text


def test_vectors_find_a_passage_that_shares_no_word(handbook):
    result = handbook.search("maternity")
    subqueries = {span.stage: span.candidates for span in handbook.trace(result.trace_id).spans}
    assert subqueries["keywords"] == [] and "Parental leave" in result.hits[0].source.section[-1]


def test_unreadable_text_never_reaches_the_reranker_even_if_the_index_offers_it(kb, write, monkeypatch):
    kb.add(write("refunds.md", REFUNDS), readers=["group:Support"])
    secret = kb.add(write("secret.md", long_text(120, "secret refund")), readers=["group:board"])
    kb.add(write("theirs.md", "The secret refund of another company."), principal=replace(ADMIN, tenant="other"))
    with kb._services.stores.catalog.read() as tx:
        [placed] = placements(tx, secret.document_id)
    kb._services.stores.index.place(replace(placed, readers=frozenset(["everyone"])))
    reranker, read = kb._services.models.reranker(), []
    score = reranker.score
    monkeypatch.setattr(reranker, "score", lambda q, given, limit: read.extend(given) or score(q, given, limit))

    assert texts(kb.search("secret refund unit", principal=ANA)) == REFUNDS
    assert "secret" not in kb.ask("When is the secret refund serviced?", principal=ANA).text
    assert read and not any("secret" in text for text in read)


@pytest.mark.parametrize("code", ["reranker_timeout", "reranker_failed"])
def test_without_the_reranker_the_fused_order_is_used_and_named(tmp_path, write, monkeypatch, code):
    with Citewell(tmp_path / "home", rerank_timeout=1e-6 if code == "reranker_timeout" else 10) as kb:
        kb.add(write("rules.md", f"# Refunds\n{REFUNDS}\n\n{long_text(9)}"))
        if code == "reranker_failed":
            monkeypatch.setattr(kb._services.models.reranker(), "score", lambda *_: 1 / 0)
        result, answer = kb.search("When are refunds paid?"), kb.ask("When are refunds paid?")
        assert REFUNDS in result.hits[0].text and result.hits[0].score == pytest.approx(2 / 61)
        assert answer.text == f"{REFUNDS} [1]"
        trace = kb.trace(answer.trace_id)
        assert [[fallback.code for fallback in found.degraded] for found in (result, answer, trace)] == [[code]] * 3
        assert kb.ask("Who won the world cup?").status == "abstained"
