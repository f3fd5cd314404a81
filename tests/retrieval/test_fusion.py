import pytest

from citewell.retrieval.fusion import fuse


def test_ranks_are_fused_with_k_60():
    fused = fuse([(1.0, "ab"), (1.0, "cb")])
    assert list(fused) == ["b", "a", "c"]
    assert list(fused.values()) == pytest.approx([2 / 62, 1 / 61, 1 / 61])


def test_a_ranking_counts_by_its_weight_and_an_item_once_in_it():
    assert fuse([(0.5, "aab"), (2.0, "b")]) == pytest.approx({"a": 0.5 / 61, "b": 0.5 / 62 + 2 / 61})
