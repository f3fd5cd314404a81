"""The shards of one data folder: writing to them, searching them, and sealing them as they fill."""

import math
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import qdrant_edge as edge
from numpy.typing import NDArray

from citewell.core.errors import CitewellError, UnreadableFile
from citewell.core.query import Scope
from citewell.processes.workers import Workers
from citewell.store.disk import Disk
from citewell.store.index import Placement, Point, Scored
from citewell.store.index.edge.build_table import GONE, BuildTable
from citewell.store.index.edge.search import ServedShard, best_points, with_rarity
from citewell.store.index.edge.shard import (
    BATCH,
    MOST_POINTS,
    NO_VECTOR,
    TERMS,
    VECTOR,
    AppendableShard,
    DamagedIndex,
    Ids,
    delete_shard,
    is_shard,
    open_shard,
    seal,
)

_POINTS_TO_SEAL = 8192
_REMOVED_TO_REWRITE, _REMOVED_TO_DELETE = 4096, 256
"""The fewest removed points for which a shard is written again, and for which one that has no others is deleted."""
_TERM_BYTES = 1500
"""A generous guess at what a point takes besides its vector."""


class EdgeIndex:
    """Removing and placing change only the table of builds, so they cost no write and no flush."""

    def __init__(self, folder: Path, placements: Iterable[Placement] = (), disk: Disk | None = None) -> None:
        """Points of other builds than `placements` count as removed. A shard that fails its check is deleted."""
        self.damage_at_start: str | None = None
        self._folder = folder
        self._disk = disk or Disk(folder.parent, 0)
        self._lock = threading.RLock()
        self._rewriting = threading.RLock()
        self._table = BuildTable()
        self._shards: list[ServedShard] = []
        self._heads: dict[str, ServedShard] = {}
        """The shard that takes each space's new points."""
        self._unflushed: set[AppendableShard] = set()
        for placement in placements:
            self._table.place(placement)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._numbers = count(self._open_shards() + 1)

    def add(self, placement: Placement, points: Sequence[Point], space: str) -> None:
        latest = {point.id: point for point in points}.values()
        for its_space, has_vector in ((NO_VECTOR, False), (space, True)):
            alike = [point for point in latest if (point.vector is not None) == has_vector]
            for first in range(0, len(alike), BATCH):
                self._append(placement, alike[first : first + BATCH], its_space)

    def place(self, placement: Placement) -> None:
        with self._lock:
            self._table.place(placement)

    def remove(self, document: str, *, keep_builds: Collection[int] = ()) -> None:
        with self._lock:
            for row in self._table.rows_of(document):
                if self._table.columns["build"][row] not in keep_builds:
                    self._table.remove(row)

    def by_terms(self, terms: Mapping[int, float], scope: Scope, limit: int, hidden: Collection[int]) -> list[Scored]:
        with self._lock:
            if not (weights := with_rarity(terms, self._shards, self._table.corpus(scope))):
                return []
            query = edge.Query.Nearest(edge.SparseVector(list(weights), list(weights.values())), using=TERMS)
            return best_points(query, self._shards, self._table.permitted(scope, hidden), limit)

    def by_vector(
        self, vector: NDArray[np.float32], space: str, scope: Scope, limit: int, hidden: Collection[int]
    ) -> list[Scored]:
        query = edge.Query.Nearest(vector.tolist(), using=VECTOR)
        with self._lock:
            shards = [served for served in self._shards if served.shard.space == space != NO_VECTOR]
            return best_points(query, shards, self._table.permitted(scope, hidden), limit)

    def count(self, document: str | None = None) -> int:
        with self._lock:
            points = self._table.columns["points"]
            return int((points[self._table.rows_of(document)] if document else points).sum())

    def count_placed(self, placement: Placement) -> int:
        """Points in a damaged shard are left out, so that they are written again. It serves until then."""
        with self._lock:
            if self._table.placement(row := self._table.row_of(placement.build)) != placement:
                return 0
            damaged = sum(served.points_of(row) for served in self._shards if served.is_damaged)
            return int(self._table.columns["points"][row]) - damaged

    def documents(self) -> set[str]:
        with self._lock:
            placed = map(self._table.placement, np.flatnonzero(self._table.columns["points"]).tolist())
            return {placement.document for placement in placed if placement}

    def flush(self) -> None:
        with self._lock:
            while self._unflushed:
                self._disk.require_room_to_index()
                shard = next(iter(self._unflushed))
                shard.flush()
                self._unflushed.remove(shard)

    def optimize(self, is_closed: Callable[[], bool]) -> None:
        """Seals the shards that are full, and rewrites those with a replaced point or of which most was removed."""

        def check() -> None:
            if is_closed():
                raise InterruptedError

        with suppress(InterruptedError):
            self._rewrite(_is_mostly_removed, check)

    def purge(self, check: Callable[[], None] = lambda: None) -> None:
        """Rewrites each shard that has a removed point. `check` may raise to stop the work."""
        self._rewrite(lambda removed, points: removed > 0, check)
        if any(served.is_damaged for served in self._shards):
            raise _not_rewritten()

    def damage(self) -> str | None:
        """What is wrong with the files. It reads them all, while searches and writes go on."""
        found = None
        with self._rewriting:
            for served in list(self._shards):
                try:
                    served.shard.check()
                    served.is_damaged = False
                except DamagedIndex as error:
                    found = str(error)
                    with self._lock:
                        served.is_damaged = True
                        self._stop_appending(served)
        return found

    def close(self) -> None:
        with self._lock:
            for served in self._shards:
                served.shard.close()

    def _open_shards(self) -> int:
        """Gives the highest number that a shard's name has."""
        shards = []
        for path in sorted(self._folder.iterdir()):
            try:
                if is_shard(path):
                    shards.append(open_shard(path))
                    continue
            except DamagedIndex as error:
                self.damage_at_start = str(error)
            delete_shard(path)
        # Of two points for one chunk the later counts, and one with a vector is always the later.
        for shard in sorted(shards, key=lambda shard: shard.space != NO_VECTOR):
            builds, of_point = np.unique(shard.builds, return_inverse=True)
            its_rows = np.array([self._table.row_of(build) for build in builds.tolist()], np.intp)
            rows = np.full(len(of_point), GONE, np.intp)
            latest = len(rows) - 1 - np.unique(shard.chunks[::-1], return_index=True)[1]
            rows[latest] = its_rows[of_point[latest]]
            self._supersede(shard.chunks[rows != GONE])
            self._table.count(rows, 1)
            self._shards.append(served := ServedShard(shard, rows))
            self._heads.pop(shard.space, None)
            if isinstance(shard, AppendableShard) and len(served) < _POINTS_TO_SEAL:
                self._heads[shard.space] = served
        return max((_name_of(shard.folder)[0] for shard in shards), default=0)

    def _append(self, placement: Placement, points: Sequence[Point], space: str) -> None:
        with self._lock:
            self._disk.require_room_to_index()
            if (head := self._heads.get(space)) is None:
                width = 0 if points[0].vector is None else len(points[0].vector)
                made = AppendableShard.create(self._path_of(next(self._numbers), 0), space, width)
                self._shards.append(head := ServedShard(made, np.empty(0, np.intp)))
                self._heads[space] = head
            assert isinstance(head.shard, AppendableShard)
            room = _POINTS_TO_SEAL - len(head)
            self._unflushed.add(head.shard)
            head.shard.add(placement.build, points[:room])
            row, chunks = self._table.place(placement), head.shard.chunks[len(head) :]
            self._supersede(chunks)
            head.set_rows(np.append(head.rows, rows := np.full(len(chunks), row)))
            self._table.count(rows, 1)
            if len(points) >= room:
                self._stop_appending(head)
        if points[room:]:
            self._append(placement, points[room:], space)

    def _supersede(self, chunks: Ids) -> None:
        """Counts the points that these chunks had before as removed."""
        for served in self._shards if len(chunks) else ():
            if len(replaced := served.positions_of(chunks)):
                self._table.count(served.rows[replaced], -1)
                served.rows[replaced], served.has_replaced = GONE, True
                served.set_rows(served.rows)

    def _stop_appending(self, served: ServedShard) -> None:
        if self._heads.get(served.shard.space) is served:
            del self._heads[served.shard.space]

    def _rewrite(self, is_worn: Callable[[int, int], bool], check: Callable[[], None]) -> None:
        """`is_worn` is given how many of a shard's points were removed, and how many it has in all."""
        with self._rewriting, closing(Workers(math.inf, math.inf)) as workers:
            with self._lock:
                kept = self._kept_points()
                due = [
                    served
                    for served in self._shards
                    if is_worn(len(served) - kept[served], len(served))
                    or served.has_replaced
                    or (isinstance(served.shard, AppendableShard) and served not in self._heads.values())
                ]
                for served in due:
                    self._stop_appending(served)
            # A child reads the files, and what replaced a point must be on disk before that point goes.
            self.flush()
            self._delete([served for served in due if not kept[served]])
            while due := [served for served in due if served in self._shards and not served.is_damaged]:
                self._merge(self._group(due), workers, check)

    def _kept_points(self) -> dict[ServedShard, int]:
        return {served: served.points_in(self._table.columns["kept"]) for served in self._shards}

    def _group(self, due: Sequence[ServedShard]) -> list[ServedShard]:
        """The first shard, and those to merge it with. Only one that is no larger joins unasked, so each time that a
        point is written again its shard doubles."""
        with self._lock:
            kept, group = self._kept_points(), [due[0]]
            sealed = (each for each in kept if not isinstance(each.shard, AppendableShard) and each not in due)
            for other in (*due[1:], *sorted(sealed, key=kept.__getitem__)):
                points = sum(kept[served] for served in group)
                fits = other.shard.space == due[0].shard.space and points + kept[other] <= MOST_POINTS
                if fits and not other.is_damaged and (other in due or kept[other] <= points):
                    group.append(other)
            return sorted(group, key=lambda served: served.shard.folder)

    def _merge(self, group: Sequence[ServedShard], workers: Workers, check: Callable[[], None]) -> None:
        with self._lock:
            self.flush()
            kept = [np.flatnonzero(self._table.columns["kept"][served.rows]) for served in group]
        if not (points := sum(map(len, kept))):
            self._delete(group)
            return
        # While Edge optimizes, it has the points twice.
        self._disk.require(self._disk.reserve // 4 + 2 * points * (3 * group[0].shard.width + _TERM_BYTES))
        number, generation = _name_of(group[-1].shard.folder)
        while (folder := self._path_of(number, generation)).exists():
            generation += 1
        sources = [(served.shard.folder, its.tolist()) for served, its in zip(group, kept, strict=True)]
        try:
            workers.run(partial(seal, sources, folder), check)
            shard = open_shard(folder)
        except BaseException as error:
            delete_shard(folder)
            if not isinstance(error, UnreadableFile | DamagedIndex):
                raise
            self.damage()
            raise _not_rewritten() from None
        with self._lock:
            # Points may have been replaced meanwhile.
            rows = np.concatenate([served.rows[its] for served, its in zip(group, kept, strict=True)])
            merged = ServedShard(shard, rows)
            merged.has_replaced = GONE in rows
            self._shards = [merged, *(served for served in self._shards if served not in group)]
        self._delete(group)

    def _delete(self, old: Sequence[ServedShard]) -> None:
        with self._lock:
            self._shards = [served for served in self._shards if served not in old]
        for served in old:
            served.shard.close()
            delete_shard(served.shard.folder)

    def _path_of(self, number: int, generation: int) -> Path:
        """Names sort as the points were written. A merged shard takes the number of the last that went into it."""
        return self._folder / f"{number:08}-{generation:06}"


def _is_mostly_removed(removed: int, points: int) -> bool:
    return removed >= (_REMOVED_TO_DELETE if removed == points else max(_REMOVED_TO_REWRITE, points / 2))


def _not_rewritten() -> CitewellError:
    return CitewellError("A part of the index could not be rewritten.", "Run `citewell doctor`.")


def _name_of(folder: Path) -> tuple[int, int]:
    number, _, generation = folder.name.partition("-")
    return int(number), int(generation)
