"""Many points packed into arrays, so that numpy ranks them together. A point's place in the arrays is its row."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_POSTING = np.dtype([("row", "<u2"), ("weight", "<f4")])
_COMPONENTS = 32


class _Arrays:
    def to_bytes(self) -> bytes:
        np.savez(file := io.BytesIO(), **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**np.load(io.BytesIO(data)))


@dataclass(frozen=True)
class Directory(_Arrays):
    """Which points a segment has, and where each term's postings lie."""

    ids: Array
    builds: Array
    build_sizes: Array
    """A build's points are in adjacent rows."""
    terms: Array
    starts: Array
    """Of each term's postings, and then the end of the last."""

    def rows_of(self, builds: Array) -> Array:
        """Whether each row belongs to one of `builds`."""
        return np.repeat(np.isin(self.builds, builds), self.build_sizes)

    def byte_range(self, terms: Array) -> tuple[Array, Array]:
        """Where each term's postings start, and their length, which is 0 for a term that no row has."""
        starts, ends = (self.starts[self.terms.searchsorted(terms, side)] for side in ("left", "right"))
        return starts * _POSTING.itemsize, (ends - starts) * _POSTING.itemsize


class Postings(NamedTuple):
    """The rows that have a term, and its weight in each."""

    rows: Array
    weights: Array

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        postings = np.frombuffer(data, _POSTING)
        return cls(postings["row"].copy(), postings["weight"].copy())


def invert(
    ids: Sequence[int], builds: Sequence[int], terms: Sequence[Array], weights: Sequence[Array]
) -> tuple[Directory, bytes]:
    """From each point's terms to each term's postings."""
    every = np.concatenate(terms, dtype=np.int32)
    order = np.argsort(every)
    postings = np.empty(len(every), _POSTING)
    postings["row"] = np.repeat(np.arange(len(ids), dtype=np.uint16), list(map(len, terms)))[order]
    postings["weight"] = np.concatenate(weights, dtype=np.float32)[order]
    distinct, counts = np.unique(every, return_counts=True)
    owners, sizes = np.array([(build, len(list(rows))) for build, rows in groupby(builds)]).T
    starts = np.cumulative_sum(counts, dtype=np.uint32, include_initial=True)
    return Directory(np.array(ids), owners, sizes, distinct, starts), postings.tobytes()


@dataclass(frozen=True)
class QuantizedVectors(_Arrays):
    """Vectors at a sixteenth of their size, which is enough to choose those that are worth scoring exactly.

    An embedder's vectors point much the same way, so their signs alone tell little. Their mean is therefore taken off,
    their principal components get a byte each, and only what then remains is cut to a bit for each dimension.
    """

    rows: Array
    mean: Array
    axes: Array
    steps: Array
    """What one unit of each component stands for."""
    components: Array
    signs: Array
    scales: Array
    """What one sign of each vector stands for."""
    biases: Array
    """Each vector's product with the mean."""

    @classmethod
    def of(cls, rows: Sequence[int], vectors: Sequence[Array]) -> Self:
        rest = np.array(vectors, dtype=np.float32)
        mean = rest.mean(axis=0)
        biases = rest @ mean
        rest -= mean
        axes = _principal_axes(rest)
        components = axes @ rest.T
        rest -= components.T @ axes
        steps = _nonzero(np.abs(components).max(axis=1) / 127)
        rounded = np.rint(components / steps[:, None]).astype(np.int8)
        scales = np.vecdot(rest, rest) / _nonzero(np.abs(rest).sum(axis=1))
        signs = np.ascontiguousarray(_words(rest > 0).T)
        return cls(np.array(rows, dtype=np.uint16), mean, axes, steps, rounded, signs, scales, biases)

    def only(self, is_wanted: Array) -> Self:
        places = np.flatnonzero(is_wanted)
        for_each = ("rows", "components", "signs", "scales", "biases")
        return replace(self, **{name: getattr(self, name).take(places, axis=-1) for name in for_each})

    def estimates(self, vector: Array) -> Array:
        """Of each one's product with `vector`."""
        centred = vector - self.mean
        along = self.axes @ centred
        rest = centred - along @ self.axes
        # The question gets two bits a dimension, for -1.5, -0.5, 0.5 or 1.5 steps, so that counting bits multiplies.
        step = _nonzero(np.sqrt(rest @ rest / len(rest)))
        high, low = _words(np.array([rest > 0, (rest > 0) == (np.abs(rest) > step)]))
        misses = np.zeros(len(self.rows), np.uint16)
        for word, high_word, low_word in zip(self.signs, high, low, strict=True):
            high_misses = np.bitwise_count(word ^ high_word)
            misses += high_misses + high_misses + np.bitwise_count(word ^ low_word)
        # Sums of 16-bit integers are the quickest, and weights that total 240 keep them from overflowing.
        unit = _nonzero(np.abs(along * self.steps).sum() / 240)
        weights = np.rint(along * self.steps / unit).astype(np.int16)
        estimates: Array = np.einsum("i,ij", weights, self.components.astype(np.int16)) * unit
        estimates += (1.5 * len(rest) - misses.astype(np.float32)) * step * self.scales
        estimates += self.biases + centred @ self.mean
        return estimates


def best(parts: Iterable[tuple[Array, Array, Array]], limit: int) -> tuple[Array, Array]:
    """The ids and scores of the best, in order. A part is ids, their scores, and whether each may be chosen."""
    ids, scores, floor = np.empty(0, np.int64), np.empty(0, np.float32), -np.inf
    for more_ids, more_scores, allowed in parts:
        rows = np.flatnonzero((more_scores >= floor) & allowed)
        ids, scores = np.concatenate([ids, more_ids[rows]]), np.concatenate([scores, more_scores[rows]])
        if len(ids) > 2 * limit > 0:
            floor = np.partition(scores, -limit)[-limit]
            ids, scores = ids[scores >= floor], scores[scores >= floor]
    order = np.lexsort((ids, -scores))[:limit]
    return ids[order], scores[order]


def _principal_axes(centred: Array) -> Array:
    """Roughly, by power iteration on a sample. Any orthonormal axes give right estimates, only less close ones."""
    sample = centred[:: len(centred) // 4_096 + 1]
    axes: Array = np.random.default_rng(0).standard_normal((centred.shape[1], _COMPONENTS), dtype=np.float32)
    for _ in range(4):
        axes = np.linalg.qr(sample.T @ (sample @ axes)).Q
    return np.ascontiguousarray(axes.T)


def _words(bits: Array) -> Array:
    """Each row of booleans as 64-bit words."""
    words = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), np.uint8)
    packed = np.packbits(bits, axis=1)
    words[:, : packed.shape[1]] = packed
    return words.view("<u8")


def _nonzero(divisor: Array) -> Array:
    return np.maximum(divisor, np.float32(1e-20))
