"""Keeps the index in step with the catalog: widen it, commit, then narrow it."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from typing import TypeVar
from weakref import WeakValueDictionary

from citewell.core.dates import Window
from citewell.core.errors import CitewellError
from citewell.core.log import log
from citewell.core.principal import EVERYONE, fold
from citewell.language.language import ENGLISH, language_of_passage
from citewell.models.analyzer import passage_weights
from citewell.store.catalog import Catalog, Transaction
from citewell.store.files import FileStore
from citewell.store.index import Index, Placement, Point
from citewell.store.placements import placements
from citewell.store.queries.builds import BuildRow, ChunkRow

# The index's points, made from the catalog's chunks.

_CHUNKS_A_READ = 500
DOCUMENTS_A_CHANGE = 200
"""How many are changed with one flush of the index. Each holds a lock meanwhile, and PostgreSQL has few."""

T = TypeVar("T")


def in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[first : first + DOCUMENTS_A_CHANGE] for first in range(0, len(items), DOCUMENTS_A_CHANGE))


def points_of(build: BuildRow, rows: Sequence[ChunkRow]) -> list[Point]:
    """A quick build does not wait for its language to be told."""
    return [
        Point(
            row.id,
            passage_weights(row.chunk.searched, ENGLISH if build.quick else language_of_passage(row.chunk.text)),
            row.vector,
        )
        for row in rows
    ]


def copy_build(tx: Transaction, index: Index, placement: Placement) -> None:
    """Writes every chunk of the build to the index. It needs no model, since the catalog has the vectors."""
    build, first = tx.builds.get(placement.build), 0
    while build and (rows := tx.builds.chunks(build.id, first, _CHUNKS_A_READ)):
        index.add(placement, points_of(build, rows), build.embedding)
        first += len(rows)


@contextmanager
def finished_later() -> Iterator[None]:
    """For work after a commit, which a sweep finishes. Its failure must not report the commit as failed."""
    try:
        yield
    except CitewellError as error:
        log.warning("The work after a change was put off", cause=error.message)
    except Exception:
        log.exception("The work after a change failed, and will be tried again")


class Publisher:
    def __init__(self, catalog: Catalog, index: Index, files: FileStore) -> None:
        self._catalog = catalog
        self._index = index
        self._files = files
        self._locks: WeakValueDictionary[object, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()

    @contextmanager
    def lock(self, *subjects: object, if_lost: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Against this process's threads, and against other processes. All take them in one order, so none deadlock."""
        names = sorted(set(map(str, subjects)))
        with self._guard:
            here = [self._locks.setdefault(name, threading.Lock()) for name in names]
        with ExitStack() as held:
            for lock in here:
                held.enter_context(lock)
            with self._catalog.holding(*names, if_lost=if_lost):
                yield

    def changing(
        self, document_id: str, *, readers: Iterable[str] = (), dates: bool = False
    ) -> AbstractContextManager[None]:
        """Surrounds a commit that changes who sees a document's builds, or when.

        Name the `readers` it may add, and set `dates` if it may lengthen a version's time in force. Until the block
        ends the index then offers too much, which the catalog's check removes, and never too little.
        """
        return self.changing_many({document_id: readers}, dates=dates)

    @contextmanager
    def changing_many(self, readers: Mapping[str, Iterable[str]], *, dates: bool = False) -> Iterator[None]:
        """Like `changing`, with one flush for up to `DOCUMENTS_A_CHANGE` documents. `readers` is by document id."""
        with self._writing(*readers):
            self._mark(*readers)
            try:
                gains = {document_id: frozenset(map(fold, each)) for document_id, each in readers.items()}
                for placed in self._placements(*(each for each, added in gains.items() if added or dates)):
                    added = gains[placed.document]
                    # A change that only narrows needs no write first, so a full disk does not stop it.
                    if dates or not (EVERYONE in placed.readers or added <= placed.readers):
                        window = Window() if dates else placed.window
                        self._index.place(replace(placed, readers=placed.readers | added, window=window))
                yield
            finally:
                # The commit stands. Too much is safe, and the mark has a sweep finish this.
                with finished_later():
                    self._settle(*readers)

    def stage(self, document_id: str, build: BuildRow, rows: Sequence[ChunkRow]) -> None:
        """Writes points of a build that is not live yet. Searches leave such builds out."""
        points = points_of(build, rows)
        with self._writing(document_id):
            for placed in self._placements(document_id):
                if placed.build == build.id:
                    self._index.add(placed, points, build.embedding)
            self._index.flush()

    def sweep(self) -> None:
        """Finishes the changes that a crash cut short."""
        with self._catalog.read() as tx:
            marked = tx.marks.of("index")
        for batch in in_batches(marked):
            self.mend(*batch)
        self.remove_unused_files()

    def mend(self, *document_ids: str) -> None:
        """Gives the documents the points that the catalog calls for, whatever they had."""
        with self._writing(*document_ids):
            with self._catalog.read() as tx:
                for placed in (each for document_id in document_ids for each in placements(tx, document_id)):
                    self._index.place(placed)
                    if self._index.count_placed(placed) != tx.builds.chunk_count(placed.build):
                        copy_build(tx, self._index, placed)
            self._settle(*document_ids)

    def remove_unused_files(self) -> None:
        with self._catalog.read() as tx:
            marked = tx.marks.of("file")
        for batch in in_batches(marked):
            # The mark goes with the look at a file that is used, since a deletion just then makes it again.
            with self.lock(*batch):
                with self._catalog.write() as tx:
                    used = tx.versions.files(among=batch)
                    tx.marks.clear("file", *used)
                if unused := [sha256 for sha256 in batch if sha256 not in used]:
                    for sha256 in unused:
                        self._files.remove(sha256)
                    with self._catalog.write() as tx:
                        tx.marks.clear("file", *unused)

    def _writing(self, *document_ids: str) -> AbstractContextManager[None]:
        # A process that stalled and lost the lock may have written what was out of date by then.
        return self.lock(*document_ids, if_lost=lambda: self._mark(*document_ids))

    def _mark(self, *document_ids: str) -> None:
        with self._catalog.write(about=_only(document_ids)) as tx:
            tx.marks.add("index", *document_ids)

    def _settle(self, *document_ids: str) -> None:
        wanted = self._placements(*document_ids)
        # Placing comes first, since a merge gives one document's points to another.
        kept: dict[str, list[int]] = {document_id: [] for document_id in document_ids}
        for placed in wanted:
            self._index.place(placed)
            kept[placed.document].append(placed.build)
        for document_id, builds in kept.items():
            self._index.remove(document_id, keep_builds=builds)
        self._index.flush()
        with self._catalog.write(about=_only(document_ids)) as tx:
            tx.marks.clear("index", *document_ids)

    def _placements(self, *document_ids: str) -> list[Placement]:
        with self._catalog.read() as tx:
            return [placed for document_id in document_ids for placed in placements(tx, document_id)]


def _only(document_ids: Sequence[str]) -> str | None:
    """What a write is about. One about several documents takes its turn with all writers."""
    return document_ids[0] if len(document_ids) == 1 else None
