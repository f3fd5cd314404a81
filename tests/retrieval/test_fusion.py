import pytest

from citewell.retrieval.fusion import fuse
from citewell.store.index import Scored


def test_ranks_are_fused_with_k_60_whatever_the_scores():
    fused = fuse([[Scored(1, 900.0), Scored(2, 1.0)], [Scored(3, 0.9), Scored(2, 0.8)]])
    assert [found.id for found in fused] == [2, 1, 3]
    assert [found.score for found in fused] == pytest.approx([2 / 62, 1 / 61, 1 / 61])
