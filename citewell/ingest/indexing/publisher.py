"""Keeps the index in step with the catalog: widen it, commit, then narrow it."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from citewell.core.dates import Window
from citewell.core.errors import CitewellError
from citewell.core.log import log
from citewell.core.principal import EVERYONE, fold
from citewell.language.language import ENGLISH, language_of_passage
from citewell.models.analyzer import passage_weights
from citewell.store.catalog import Catalog, Transaction
from citewell.store.disk import Disk
from citewell.store.files import FileStore
from citewell.store.index import Index, Placement, Point
from citewell.store.index.edge import DamagedIndex, EdgeIndex
from citewell.store.queries.builds import BuildRow, ChunkRow
from citewell.store.shards import Shards, placements
from citewell.store.sqlite_catalog import SqliteCatalog

# The index's points, made from the catalog's chunks.

_CHUNKS_A_READ = 500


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


def copy_document(tx: Transaction, index: Index, document_id: str) -> None:
    """Writes every chunk of the document to the index. It needs no model, since the catalog has the vectors."""
    for placement in placements(tx, document_id):
        copy_build(tx, index, placement)


def copy_build(tx: Transaction, index: Index, placement: Placement) -> None:
    build, first = tx.builds.get(placement.build), 0
    while build and (rows := tx.builds.chunks(build.id, first, _CHUNKS_A_READ)):
        index.add(placement, points_of(build, rows), build.embedding)
        first += len(rows)


def make_shard(catalog_path: Path, folder: Path, require_room: Callable[[], None]) -> None:
    """A new shard of everything in the catalog."""
    catalog, index = SqliteCatalog(catalog_path), EdgeIndex(folder, require_room)
    try:
        with catalog.read() as tx:
            for document_id in tx.builds.documents():
                copy_document(tx, index, document_id)
        index.flush()
    finally:
        index.close()
        catalog.close()


def make_shard_beside_server(catalog_path: Path, folder: Path, keep_free: int) -> None:
    """For a child process, which has to leave the server that many bytes of the disk."""
    make_shard(catalog_path, folder, partial(Disk(catalog_path.parent).require, keep_free))


def open_shard(catalog: SqliteCatalog, shards: Shards, disk: Disk) -> tuple[EdgeIndex, str | None]:
    """The index that serves, made again from the catalog if it is missing or damaged, and what the damage was."""
    damage = None
    if shards.exist():
        try:
            return _checked_shard(catalog, shards, disk), None
        except DamagedIndex as error:
            damage = str(error)
            log.warning("The index failed its check, and is being made again from the catalog", cause=damage)
    shards.remove_all()
    folder = shards.spare()
    make_shard(catalog.path, folder, disk.require_room_to_index)
    shards.adopt(folder)
    return EdgeIndex(folder, disk.require_room_to_index), damage


def _checked_shard(catalog: SqliteCatalog, shards: Shards, disk: Disk) -> EdgeIndex:
    if (folder := shards.current()) is None:
        raise DamagedIndex("The file `current` names none of its folders.")
    shards.remove_others()
    with catalog.read() as tx:
        chunk_counts = tx.builds.live_chunk_counts()
    with ExitStack() as unless_sound:
        index = unless_sound.enter_context(closing(EdgeIndex(folder, disk.require_room_to_index)))
        index.check(chunk_counts)
        unless_sound.pop_all()
    return index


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
        self._guard = threading.Condition()
        self._writers = 0
        self._paused = False
        self._changed: set[str] | None = None

    @contextmanager
    def lock(self, subject: object, if_lost: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Against this process's threads, and against other processes."""
        with self._guard:
            here = self._locks.setdefault(subject, threading.Lock())
        with here, self._catalog.holding(str(subject), if_lost):
            yield

    @contextmanager
    def changing(self, document_id: str, *, readers: Iterable[str] = (), dates: bool = False) -> Iterator[None]:
        """Surrounds a commit that changes who sees a document's builds, or when.

        Name the `readers` it may add, and set `dates` if it may lengthen a version's time in force. Until the block
        ends the index then offers too much, which the catalog's check removes, and never too little.
        """
        with self._writing(document_id):
            self._mark(document_id)
            try:
                added = frozenset(map(fold, readers))
                for placed in self._placements(document_id) if added or dates else ():
                    # A change that only narrows needs no write first, so a full disk does not stop it.
                    if dates or not (EVERYONE in placed.readers or added <= placed.readers):
                        window = Window() if dates else placed.window
                        self._index.place(replace(placed, readers=placed.readers | added, window=window))
                yield
            finally:
                # The commit stands. Too much is safe, and the mark has a sweep finish this.
                with finished_later():
                    self._settle(document_id)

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
        for document_id in marked:
            self.mend(document_id)
        self.remove_unused_files()

    def mend(self, document_id: str) -> None:
        """Gives the document the points that the catalog calls for, whatever it had."""
        with self._writing(document_id):
            with self._catalog.read() as tx:
                for placed in placements(tx, document_id):
                    self._index.place(placed)
                    if self._index.count_placed(placed) != tx.builds.chunk_count(placed.build):
                        copy_build(tx, self._index, placed)
            self._settle(document_id)

    def remove_unused_files(self) -> None:
        with self._catalog.read() as tx:
            marked = tx.marks.of("file")
        for sha256 in marked:
            # The mark goes with the look at a file that is used, since a deletion just then makes it again.
            with self.lock(sha256):
                with self._catalog.write() as tx:
                    if tx.versions.uses_file(sha256):
                        tx.marks.clear("file", sha256)
                        continue
                self._files.remove(sha256)
                with self._catalog.write() as tx:
                    tx.marks.clear("file", sha256)

    @contextmanager
    def recording(self) -> Iterator[set[str]]:
        """Collects the documents whose points change, for a copy of the index that is being made meanwhile."""
        self._changed = set()
        try:
            yield self._changed
        finally:
            self._changed = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Waits for the changes under way, and holds back new ones. Searches go on."""
        with self._guard:
            self._paused = True
            self._guard.wait_for(lambda: not self._writers)
        try:
            yield
        finally:
            with self._guard:
                self._paused = False
                self._guard.notify_all()

    @contextmanager
    def _writing(self, document_id: str) -> Iterator[None]:
        # A process that stalled and lost the lock may have written what was out of date by then.
        with self.lock(document_id, lambda: self._mark(document_id)):
            with self._guard:
                self._guard.wait_for(lambda: not self._paused)
                self._writers += 1
            try:
                yield
            finally:
                with self._guard:
                    if (changed := self._changed) is not None:
                        changed.add(document_id)
                    self._writers -= 1
                    self._guard.notify_all()

    def _mark(self, document_id: str) -> None:
        with self._catalog.write(about=document_id) as tx:
            tx.marks.add("index", document_id)

    def _settle(self, document_id: str) -> None:
        wanted = self._placements(document_id)
        self._index.remove(document_id, keep_builds=[placed.build for placed in wanted])
        for placed in wanted:
            self._index.place(placed)
        self._index.flush()
        with self._catalog.write(about=document_id) as tx:
            tx.marks.clear("index", document_id)

    def _placements(self, document_id: str) -> list[Placement]:
        with self._catalog.read() as tx:
            return placements(tx, document_id)
