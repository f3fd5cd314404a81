"""BM25 over a few short texts, such as tables, playbooks or lessons. It reads them all, so it is never the index."""

from collections.abc import Iterable, Sequence

from rank_bm25 import BM25Plus


def bm25(asked: Iterable[str], texts: Sequence[list[str]], length_weight: float = 0.75) -> list[float]:
    if not texts:
        return []
    # Okapi's weight is zero or less for a word that half the texts have, and there may be only two.
    scorer = BM25Plus([terms or [""] for terms in texts], b=length_weight, delta=0)
    return list(scorer.get_scores(sorted(set(asked))))
