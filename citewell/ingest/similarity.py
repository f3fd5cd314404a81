"""Finding the documents that a file shares its wording with, as next year's policy does with this year's.

The index names a few candidates by their rare terms. Each is then compared by the pairs of words that both have near
their start. Figures are left out, since they are what changes from one version to the next.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

from citewell.core.query import Scope
from citewell.models import analyzer
from citewell.store.catalog import Transaction
from citewell.store.index import Index
from citewell.store.queries.builds import BuildOwner

_OPENING_CHUNKS, _OPENING_CHARS = 60, 24_000
_PROBES, _HITS_A_PROBE, _CANDIDATES = 3, 20, 6
_FEWEST_SHARED = 6
"""Pairs of words. One short sentence that two files have in common says nothing."""

# `benchmarks/versions.py` measures these, on other documents than they were chosen on.
_SAME_HEADING = 0.6
_ALIKE_UNDER_ONE_HEADING = 0.3
_ALIKE_UNDER_ANY_HEADING = 0.85
_CLEAR_LEAD = 0.5
_TIE = 0.03


@dataclass(frozen=True)
class Wording:
    heading: frozenset[str]
    pairs: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, tx: Transaction, build: BuildOwner) -> "Wording":
        texts = [row.chunk.text for row in tx.builds.chunks(build.build_id, 0, _OPENING_CHUNKS)]
        text = "\n".join(texts)[:_OPENING_CHARS]
        is_named_by_file = build.title == PurePath(build.filename).stem.replace("_", " ")
        first_line = next(filter(None, (_words(line[:200]) for line in text.splitlines())), [])
        heading = first_line if is_named_by_file else _words(build.title)
        return cls(frozenset(heading), frozenset(pairwise(_words(text))))


@dataclass(frozen=True)
class Likeness:
    """How alike a file and another document are. Each share is from 0 to 1."""

    document_id: str
    overlap: float
    """The share of their wording that they have in common."""
    contained: float
    """The share of the shorter one's wording that the longer one has."""
    has_same_heading: bool

    @classmethod
    def between(cls, own: Wording, other: Wording, document_id: str) -> "Likeness":
        shared = len(own.pairs & other.pairs)
        if shared < _FEWEST_SHARED:
            return cls(document_id, 0, 0, False)
        sizes, either = (len(own.pairs), len(other.pairs)), own.heading | other.heading
        same = bool(either) and len(own.heading & other.heading) >= _SAME_HEADING * len(either)
        return cls(document_id, shared / math.sqrt(math.prod(sizes)), shared / min(sizes), same)


def candidates(tx: Transaction, index: Index, scope: Scope, build: BuildOwner) -> list[BuildOwner]:
    """Builds of other documents in the scope that have this one's terms, the best of each document. No model runs."""
    opening = tx.builds.chunks(build.build_id, 0, _OPENING_CHUNKS)
    own_builds = list(tx.builds.windows(build.document_id))
    ranks: Counter[int] = Counter()
    for row in opening[:: math.ceil(len(opening) / _PROBES) or 1]:
        terms = analyzer.by_id(dict.fromkeys(analyzer.terms(row.chunk.text), 1.0))
        hits = index.by_terms(terms, scope.for_index(), _HITS_A_PROBE, own_builds)
        ranks.update({hit.id: _HITS_A_PROBE // place for place, hit in enumerate(hits, 1)})
    owners = tx.builds.owners(scope, ranks)
    by_build: Counter[BuildOwner] = Counter()
    for chunk_id, owner in owners.items():
        by_build[owner] += ranks[chunk_id]
    best: dict[str, BuildOwner] = {}
    for owner, _ in by_build.most_common():
        best.setdefault(owner.document_id, owner)
    return list(best.values())[:_CANDIDATES]


def compare(tx: Transaction, build: BuildOwner, others: Sequence[BuildOwner]) -> list[Likeness]:
    """The most alike first."""
    own = Wording.of(tx, build)
    found = (Likeness.between(own, Wording.of(tx, other), other.document_id) for other in others)
    return sorted(found, key=lambda each: -each.overlap)


def earlier_version(ranked: Sequence[Likeness]) -> Likeness | None:
    """The document that the file most likely replaces, if any.

    Documents that were written from one template are alike too. They give themselves away by another heading, or by
    being several that are all as alike.
    """
    if not ranked:
        return None
    titled = [each for each in ranked if each.has_same_heading and each.overlap >= _ALIKE_UNDER_ONE_HEADING]
    best = titled[0] if titled else ranked[0]
    others = [each.overlap for each in ranked if each is not best]
    if sum(best.overlap - overlap <= _TIE for overlap in others) >= 2:
        return None
    lead = best.overlap - max(others, default=0)
    return best if titled or best.overlap >= _ALIKE_UNDER_ANY_HEADING or lead >= _CLEAR_LEAD else None


def _words(text: str) -> list[str]:
    return [term for term in analyzer.terms(text) if not any(map(str.isdigit, term))]
