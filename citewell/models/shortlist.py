"""Which of a few short texts a request is about: tables, playbooks or lessons. All are read, so this is no index."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache
from rank_bm25 import BM25Plus

from citewell.core.errors import Unavailable
from citewell.models.analyzer import terms
from citewell.models.registry import Models
from citewell.models.runtime import Matrix

_KEYWORDS_WEIGHT = 0.05
"""In standard deviations of likeness. Fusing by rank would let one stray word put a short text first."""
_REREAD, _REREAD_CHARS, _ENTAILMENT_WEIGHT = 24, 400, 0.4
"""So many of the best are read again beside the request's opening, by the entailment model."""


class ShortlistRanker:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: LRUCache[str, Matrix] = LRUCache(10_000)
        self._lock = threading.Lock()

    def reads(self, request: str) -> bool:
        """Whether it can rank by meaning."""
        embedder = self._models.embedder()
        return embedder is not None and embedder.coverage.reads(request)

    def ranked(self, request: str, texts: Sequence[str], subjects: Sequence[str] = ()) -> list[int]:
        """Their places, the best first, by keywords and vectors together. `subjects` name each in a few words."""
        scores, embedder = _KEYWORDS_WEIGHT * np.array(by_keywords(request, texts)), self._models.embedder()
        if embedder and self.reads(request) and (vectors := self.vectors(texts)) is not None:
            # While an embedding server is down, keywords decide.
            with suppress(Unavailable):
                likeness = vectors @ embedder.query(request)
                scores += (likeness - likeness.mean()) / (likeness.std() or 1)
        order = [int(at) for at in np.argsort(-scores, kind="stable")]
        if subjects and (about := self._about(request, [subjects[at] for at in order[:_REREAD]])):
            scores[order[:_REREAD]] += _ENTAILMENT_WEIGHT * np.array(about)
            order[:_REREAD] = sorted(order[:_REREAD], key=lambda at: -scores[at])
        return order

    def _about(self, request: str, subjects: Sequence[str]) -> list[float]:
        """The log odds that the request is about each. There are none for a script that the model cannot read."""
        claims = [f"This request is about {subject}." for subject in subjects]
        entailer = self._models.entailer_for(request, *claims)
        if entailer is None or not all(map(entailer.files.reads, (request, *claims))):
            return []
        return [entailer.score(request[:_REREAD_CHARS], claim).entailed for claim in claims]

    def vectors(self, texts: Sequence[str]) -> Matrix | None:
        if (embedder := self._models.embedder()) is None:
            return None
        with self._lock:
            known = {text: self._vectors[text] for text in texts if text in self._vectors}
        # One at a time, since a batch would wait behind an upload's.
        try:
            known |= {text: embedder.passages([text])[0] for text in texts if text not in known}
        except Unavailable:
            return None
        with self._lock:
            self._vectors.update(known)
        return np.stack([known[text] for text in texts])


def by_keywords(request: str, texts: Sequence[str]) -> list[float]:
    return bm25(terms(request), [terms(text) for text in texts])


def bm25(asked: Iterable[str], texts: Sequence[list[str]], length_weight: float = 0.75) -> list[float]:
    if not texts:
        return []
    # Okapi's weight is zero or less for a word that half the texts have, and there may be only two.
    scorer = BM25Plus([terms or [""] for terms in texts], b=length_weight, delta=0)
    return list(scorer.get_scores(sorted(set(asked))))
