"""Removing the bytes of what was deleted, and then checking and recording that they are gone."""

import math
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from citewell.core.audit import AuditEntry
from citewell.core.errors import CitewellError, UnreadableFile
from citewell.core.log import log
from citewell.core.records import pack, unpack
from citewell.core.request_context import origin, working_for
from citewell.ingest.indexing.publisher import Publisher, copy_document, make_shard_beside_server
from citewell.processes.workers import Workers
from citewell.store.catalog import Catalog, Transaction
from citewell.store.disk import Disk
from citewell.store.files import FileStore
from citewell.store.index import Index, SharedIndex
from citewell.store.index.edge import DamagedIndex, EdgeIndex
from citewell.store.shards import Shards
from citewell.store.sqlite_catalog import SqliteCatalog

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


class IndexRebuild(Protocol):
    def renew(self, check: Callable[[], None], *, thoroughly: bool) -> None:
        """Searches go on meanwhile. `check` may raise to stop the work. Only `thoroughly` looks at every document."""

    def damage(self) -> str | None:
        """What is wrong with the index's files, which `renew` would mend. It reads them all."""


@dataclass(frozen=True)
class NewShardRebuild:
    """A deleted point stays in its shard's files, so a new shard is made. The old one serves until that is whole."""

    catalog: SqliteCatalog
    index: EdgeIndex
    shards: Shards
    disk: Disk
    publisher: Publisher

    def renew(self, check: Callable[[], None], *, thoroughly: bool) -> None:
        try:
            self._replace_shard(check)
        finally:
            self.shards.remove_others()

    def damage(self) -> str | None:
        try:
            self.index.check_points()
        except DamagedIndex as error:
            return str(error)
        return None

    def _replace_shard(self, check: Callable[[], None]) -> None:
        folder = self.shards.spare()
        with ExitStack() as held:
            changed = held.enter_context(self.publisher.recording())
            try:
                with closing(Workers(math.inf, math.inf)) as workers:
                    workers.run(
                        partial(make_shard_beside_server, self.catalog.path, folder, self.disk.reserve // 4), check
                    )
            except UnreadableFile:
                raise CitewellError(
                    "The new index could not be made.", "Check the free disk space and the log."
                ) from None
            spare = held.enter_context(closing(EdgeIndex(folder, self.disk.require_room_to_index)))
            with self.publisher.paused(), self.catalog.read() as tx:
                for document_id in changed:
                    spare.remove(document_id)
                    copy_document(tx, spare, document_id)
                spare.flush()
                self.shards.adopt(folder)
                self.index.exchange(spare)


@dataclass(frozen=True)
class InPlaceRebuild:
    catalog: Catalog
    index: SharedIndex
    publisher: Publisher

    def renew(self, check: Callable[[], None], *, thoroughly: bool) -> None:
        self.publisher.sweep()
        if thoroughly:
            with self.catalog.read() as tx:
                known = set(tx.builds.documents())
            for document_id in known | self.index.documents():
                check()
                self.publisher.mend(document_id)
        self.index.purge()

    def damage(self) -> str | None:
        """The index's server looks after its own files."""
        return None


class Compactor:
    def __init__(
        self, catalog: Catalog, files: FileStore, index: Index, renewal: IndexRebuild, publisher: Publisher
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
