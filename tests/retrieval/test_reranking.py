import pytest

from citewell import Citewell
from citewell.core.blocks import Block
from citewell.ingest.pipeline.chunker import Chunker
from citewell.models.analyzer import terms
from citewell.models.tokens import TokenCounter
from citewell.retrieval.duplicates import Deduplicator
from citewell.retrieval.windows import size, window
from tests.support import long_text

RULE = "Staff in Dublin may claim 30 euros for a taxi home after a late shift if they keep the receipt for the ride."


def chunk(text):
    return next(Chunker("Guide", TokenCounter(None)).chunks([Block(kind="paragraph", text=text, section=("Rules",))]))


def test_a_window_keeps_the_headings_and_the_sentence_that_matches():
    filler = " ".join(f"Paragraph {n} is about parking." for n in range(12))
    text = window(chunk(f"{filler} Taxis are repaid."), dict.fromkeys(terms("taxi"), 1.0), 30, titled=True)
    assert text.startswith("Guide: Rules\n") and text.endswith("Taxis are repaid.") and size(text) <= 30


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (" for the ride", " of the  ride", True),
        ("30", "50", False),
        ("Dublin", "Seoul", False),
        ("may claim", "may not claim", False),
        ("may claim", "must claim", False),
        ("late", "unplanned late", False),
        ("after", "before", False),
    ],
)
def test_passages_are_duplicates_only_if_numbers_names_and_negations_agree(old, new, same):
    seen = Deduplicator()
    assert not seen.again(chunk(RULE))
    assert seen.again(chunk(RULE.replace(old, new))) is same


def test_a_profile_sets_how_much_is_read_and_a_repeated_question_reads_nothing(tmp_path, write, monkeypatch):
    read = {}
    for profile in ("fast", "best"):
        with Citewell(tmp_path / "home", profile=profile) as kb:
            kb.add(write("pumps.md", long_text(40)))
            runtime, read[profile] = kb._services.models.reranker()._runtime, []
            run, pairs = runtime.run, read[profile]
            monkeypatch.setattr(runtime, "run", lambda given, limit, r=run, p=pairs: p.extend(given) or r(given, limit))
            first = kb.search("How often are the pumps serviced?", top_k=40)
            count = len(pairs)
            assert kb.search("How often are the pumps serviced?", top_k=40).hits == first.hits and len(pairs) == count
            scores = [hit.score for hit in first.hits]
            assert len(scores) == 40 and scores == sorted(scores, reverse=True)
            monkeypatch.undo()
    assert len(read["fast"]) < len(read["best"]) == 40


def test_each_language_goes_to_the_models_that_read_it(handbook):
    korean, english = handbook.search("출입증을 잃어버리면 어떻게 하나요?"), handbook.search("lost laptop")
    assert korean.hits[0].source.section[-1] == "출입증" and korean.hits[0].score > 0.5
    assert korean.degraded == english.degraded == []
    assert "vectors" in [span.stage for span in handbook.trace(korean.trace_id).spans]


def test_without_a_multilingual_reranker_korean_is_found_by_keywords_and_says_so(tmp_path, write):
    with Citewell(tmp_path / "home", multilingual_rerank_model="none") as kb:
        kb.add(write("ko.txt", "환불은 14일 이내에 가능합니다"))
        answer = kb.ask("환불")
        assert answer.text == "환불은 14일 이내에 가능합니다 [1]"
        assert "reranker_language" in [fallback.code for fallback in answer.degraded]
