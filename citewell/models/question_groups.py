"""Grouping questions that ask the same thing in different words."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache

from citewell.core.errors import Unavailable
from citewell.models.analyzer import terms
from citewell.models.embedder import Embedder
from citewell.models.registry import Models
from citewell.models.reranker import calibration_probes
from citewell.models.runtime import Matrix

_ALIKE = 0.65
"""On a scale where unrelated questions score 0 and equal ones 1. Below it, "dress code" starts to match "door code"."""


class QuestionGrouper:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: LRUCache[tuple[Embedder, str], Matrix] = LRUCache(10_000)
        self._lock = threading.Lock()

    def groups(self, questions: Sequence[str]) -> list[list[int]]:
        """The questions' places, in groups. Each joins the earlier question that it is most like, or leads a group.

        They have to share a keyword too, since an embedder can find two short questions alike for their form alone.
        Without an embedder, only questions with the very same keywords are grouped.
        """
        keywords = [frozenset(terms(question)) for question in questions]
        similarity = self._similarity(questions)
        groups: dict[int, list[int]] = {}
        for at, own in enumerate(keywords):
            scores = {
                leader: 1.0 if own == keywords[leader] else similarity[at, leader]
                for leader in groups
                if not own.isdisjoint(keywords[leader])
            }
            best = max(scores, key=scores.__getitem__, default=at)
            groups.setdefault(best if scores.get(best, 0) >= _ALIKE else at, []).append(at)
        return list(groups.values())

    def _similarity(self, questions: Sequence[str]) -> Matrix:
        """Of each pair. It is 0 for two that different embedders read, and while an embedder is not to be had."""
        similarity = np.zeros((len(questions), len(questions)), np.float32)
        read_by: defaultdict[Embedder, list[int]] = defaultdict(list)
        missing = False
        for at, question in enumerate(questions):
            try:
                main = self._models.embedder()
                # The wait for a model that is still being fetched is made once.
                is_skipped = missing and not (main and main.coverage.understands_question(question))
                if not is_skipped and (embedder := self._models.embedder_for(question)):
                    read_by[embedder].append(at)
            except Unavailable:
                missing = True
        for embedder, places in read_by.items():
            with suppress(Unavailable):
                # Each model has a range of its own: e5 scores unrelated questions near 0.8, and others near 0.1.
                unrelated = self._cosines(embedder, [probe[0] for probe in calibration_probes()])
                floor = np.median(unrelated[np.triu_indices(len(unrelated), 1)])
                cosines = self._cosines(embedder, [questions[at] for at in places])
                similarity[np.ix_(places, places)] = (cosines - floor) / (1 - floor)
        return similarity

    def _cosines(self, embedder: Embedder, questions: Sequence[str]) -> Matrix:
        vectors = np.stack([self._vector(embedder, question) for question in questions])
        return np.asarray(vectors @ vectors.T)

    def _vector(self, embedder: Embedder, question: str) -> Matrix:
        with self._lock:
            vector = self._vectors.get((embedder, question))
        if vector is None:
            vector = embedder.query(question)
            with self._lock:
                self._vectors[embedder, question] = vector
        return vector
