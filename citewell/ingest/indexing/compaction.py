"""Removing the bytes of what was deleted, and then checking and recording that they are gone."""

import threading
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from citewell.core.audit import AuditEntry
from citewell.core.log import log
from citewell.core.records import pack, unpack
from citewell.core.request_context import origin, working_for
from citewell.ingest.indexing.publisher import Publisher, finished_later, in_batches
from citewell.store.catalog import Catalog, Transaction
from citewell.store.files import FileStore
from citewell.store.index import Index, Placement

# Erasures that wait for a compaction. Each is then looked for in every store, and the result is audited.


@dataclass(frozen=True, kw_only=True)
class Erasure:
    tenant: str
    subject: str
    """A document's id or a user's."""
    version: int | None = None
    files: tuple[str, ...] = ()
    name: str | None = None
    """The user's."""
    request_id: str | None = None


def await_compaction(tx: Transaction, erasure: Erasure) -> None:
    tx.marks.add("erase", pack(replace(erasure, request_id=origin().request_id)))


def record_outcome(catalog: Catalog, files: FileStore, index: Index, mark: str) -> None:
    # The mark of any other deletion, such as a conversation's, is a bare id.
    erasure = unpack(Erasure, mark) if mark.startswith("{") else None
    left = _left(catalog, files, index, erasure) if erasure else []
    with catalog.write() as tx, working_for(request_id=erasure.request_id if erasure else None):
        tx.marks.clear("erase", mark)
        if erasure:
            entry = AuditEntry(
                actor="citewell",
                action="erasure",
                subject=erasure.subject + (f" version {erasure.version}" if erasure.version else ""),
                decision="incomplete" if left else "verified",
                why=f"Something is left in: {', '.join(left)}." if left else "",
            )
            tx.audit.add(erasure.tenant, entry)


def _left(catalog: Catalog, files: FileStore, index: Index, erasure: Erasure) -> list[str]:
    left: list[str] = []
    if erasure.name:
        with catalog.read() as tx:
            left += tx.erasing.left_of_user(erasure.tenant, erasure.subject, erasure.name)
    if erasure.version:
        points = index.count(erasure.subject)
        with catalog.read() as tx:
            left += tx.erasing.left_of_version(erasure.subject, erasure.version)
            chunks = sum(map(tx.builds.chunk_count, tx.builds.windows(erasure.subject)))
            # The same bytes may be another document's too.
            unused = [sha256 for sha256 in erasure.files if not tx.versions.uses_file(sha256)]
        left += ["index"] * (min(points, index.count(erasure.subject)) > chunks)
        left += ["files"] * any(map(files.has, unused))
    return left


# Making the index agree with the catalog again, without the points that were removed from it.


@dataclass(frozen=True)
class IndexRepair:
    catalog: Catalog
    index: Index
    publisher: Publisher
    damage: Callable[[], str | None] = lambda: None
    """What is wrong with the index's files, which `renew` would mend. A server looks after its own."""

    def renew(self, check: Callable[[], None], *, thoroughly: bool) -> None:
        """Searches go on meanwhile. `check` may raise to stop the work. Only `thoroughly` looks at every document."""
        self.publisher.sweep()
        if self.damage() or thoroughly:
            with self.catalog.read() as tx:
                known = set(tx.builds.documents())
            self._mend(known | self.index.documents(), check)
        self.index.purge(check)

    def fill(self, placements: Iterable[Placement]) -> bool:
        """Writes the builds of which the index has too little. It tells whether a live one was among them."""
        with self.catalog.read() as tx:
            live = tx.builds.live_chunk_counts()
            wanted = live | {build_id: tx.builds.chunk_count(build_id) for build_id in tx.builds.staged()}
            short = [placed for placed in placements if self.index.count_placed(placed) != wanted[placed.build]]
        if lost := any(placed.build in live for placed in short):
            log.warning("Documents are being written to the index again from the catalog", builds=len(short))
        self._mend({placed.document for placed in short}, lambda: None)
        return lost

    def _mend(self, document_ids: Collection[str], check: Callable[[], None]) -> None:
        for batch in in_batches(sorted(document_ids)):
            check()
            self.publisher.mend(*batch)
            with finished_later():
                self.index.optimize(lambda: False)


class Compactor:
    def __init__(
        self, catalog: Catalog, files: FileStore, index: Index, renewal: IndexRepair, publisher: Publisher
    ) -> None:
        self._catalog = catalog
        self._files = files
        self._index = index
        self._renewal = renewal
        self._publisher = publisher
        self._one_at_a_time = threading.Lock()

    def is_due(self) -> bool:
        """After a deletion, and when the index is damaged."""
        with self._catalog.read() as tx:
            if tx.marks.of("erase"):
                return True
        if damage := self._renewal.damage():
            log.warning("The index failed its check, and is being made again from the catalog", cause=damage)
        return damage is not None

    def compact(self, check: Callable[[], None], *, thoroughly: bool = True) -> None:
        """`check` may raise to stop the work."""
        with self._one_at_a_time, self._catalog.holding("compaction"):
            with self._catalog.read() as tx:
                deletions = tx.marks.of("erase")
            self._renewal.renew(check, thoroughly=thoroughly)
            self._remove_unnamed_files()
            self._catalog.purge()
            for deletion in sorted(deletions):
                record_outcome(self._catalog, self._files, self._index, deletion)

    def _remove_unnamed_files(self) -> None:
        """A crash between storing a file and committing its version leaves one."""
        stored = set(self._files.hashes())
        with self._catalog.read() as tx:
            unnamed = stored - tx.versions.files()
        with self._catalog.write() as tx:
            for sha256 in unnamed:
                tx.marks.add("file", sha256)
        self._publisher.remove_unused_files()
