"""Which builds a search may see. It is held in memory, since the catalog gives it again at each start."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from citewell.core.query import Scope
from citewell.store.index import Placement

Mask = NDArray[np.bool_]
"""Whether each row of the table is chosen."""
GONE = 0
"""The row of the points that were replaced, or whose build is unknown. No mask chooses it."""

_COLUMNS = np.dtype([("build", np.int64), ("start", np.int32), ("end", np.int32), ("points", np.int64), ("kept", bool)])
_Key = tuple[str, str]


class BuildTable:
    """A build keeps its row until it is removed, and no row is used twice. A point names its build by that row."""

    def __init__(self) -> None:
        self.columns = np.zeros(64, _COLUMNS)
        self._next_row = GONE + 1
        self._rows: dict[int, int] = {}
        self._placements: dict[int, Placement] = {}
        self._rows_with: defaultdict[_Key, set[int]] = defaultdict(set)
        self._arrays: dict[_Key, NDArray[np.intp]] = {}
        """Those of `_rows_with` that were searched by since they last changed."""

    def row_of(self, build: int) -> int:
        return self._rows.get(build, GONE)

    def rows_of(self, document: str) -> list[int]:
        return list(self._rows_with.get(("document", document), ()))

    def placement(self, row: int) -> Placement | None:
        return self._placements.get(row)

    def place(self, placement: Placement) -> int:
        row = self._rows.setdefault(placement.build, self._next_row)
        if row == self._next_row:
            self._next_row += 1
            if row == len(self.columns):
                self.columns = np.concatenate([self.columns, np.zeros_like(self.columns)])
        if self._placements.get(row) != placement:
            self._unlist(row)
            self._placements[row] = placement
            days = (placement.window.start.toordinal(), placement.window.end.toordinal())
            self.columns[row] = (placement.build, *days, self.columns["points"][row], True)
            for key in _keys(placement):
                self._rows_with[key].add(row)
                self._arrays.pop(key, None)
        return row

    def remove(self, row: int) -> None:
        self._unlist(row)
        del self._rows[self._placements.pop(row).build]
        self.columns[row] = 0

    def count(self, rows: NDArray[np.intp], change: int) -> None:
        """Notes a point more, or one fewer, for each of these rows."""
        np.add.at(self.columns["points"], rows[self.columns["kept"][rows]], change)

    def corpus(self, scope: Scope) -> Mask:
        """The builds that a term's rarity is taken from."""
        chosen = self._any("tenant", [scope.tenant])
        return chosen if scope.documents is None else chosen & self._any("document", scope.documents)

    def permitted(self, scope: Scope, hidden: Collection[int]) -> Mask:
        chosen = self.corpus(scope)
        chosen &= self.columns["start"] <= (scope.last_day or scope.day).toordinal()
        chosen &= self.columns["end"] > scope.day.toordinal()
        if scope.readers is not None:
            chosen &= self._any("reader", scope.readers)
        if scope.personal_readers is not None and scope.personal_collections:
            chosen &= ~self._any("collection", scope.personal_collections) | self._any("reader", scope.personal_readers)
        if scope.collections:
            chosen &= self._any("collection", scope.collections)
        chosen[[self.row_of(build) for build in hidden]] = False
        return chosen

    def _any(self, field: str, values: Iterable[str]) -> Mask:
        chosen = np.zeros(len(self.columns), bool)
        for key in ((field, value) for value in values):
            if key in self._rows_with:
                if key not in self._arrays:
                    self._arrays[key] = np.fromiter(self._rows_with[key], np.intp)
                chosen[self._arrays[key]] = True
        return chosen

    def _unlist(self, row: int) -> None:
        for key in _keys(self._placements[row]) if row in self._placements else ():
            self._rows_with[key].remove(row)
            self._arrays.pop(key, None)
            if not self._rows_with[key]:
                del self._rows_with[key]


def _keys(placement: Placement) -> list[_Key]:
    named = [("tenant", placement.tenant), ("collection", placement.collection), ("document", placement.document)]
    return [*named, *(("reader", reader) for reader in placement.readers)]
