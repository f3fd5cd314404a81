"""Removing the bytes of what was deleted. A deleted point stays in its shard's files, so a new shard is made."""

import math
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from citewell.core.errors import CitewellError, UnreadableFile
from citewell.ingest.points import copy_document, make_shard
from citewell.ingest.publishing import Publisher
from citewell.ingest.workers import Workers
from citewell.store.catalog import Catalog
from citewell.store.files import FileStore
from citewell.store.index.edge import EdgeIndex
from citewell.store.shards import Shards


class Compactor:
    def __init__(
        self, catalog: Catalog, files: FileStore, index: EdgeIndex, shards: Shards, publisher: Publisher
    ) -> None:
        self._catalog = catalog
        self._files = files
        self._index = index
        self._shards = shards
        self._publisher = publisher
        self._one_at_a_time = threading.Lock()

    def is_due(self) -> bool:
        with self._catalog.read() as tx:
            return bool(tx.marks.of("erase"))

    def compact(self, check: Callable[[], None]) -> None:
        """The old shard serves until the new one is whole. `check` may raise to stop the work."""
        with self._one_at_a_time:
            with self._catalog.read() as tx:
                deletions = tx.marks.of("erase")
            try:
                self._replace_shard(check)
            finally:
                self._shards.remove_others()
            with self._catalog.write() as tx:
                # A crash between storing a file and committing its version leaves one that nothing names.
                for sha256 in set(self._files.hashes()) - tx.versions.files():
                    self._files.remove(sha256)
            self._catalog.empty_log()
            with self._catalog.write() as tx:
                for deletion in deletions:
                    tx.marks.clear("erase", deletion)

    def _replace_shard(self, check: Callable[[], None]) -> None:
        folder = self._shards.spare()
        with ExitStack() as held:
            changed = held.enter_context(self._publisher.recording())
            try:
                with closing(Workers(math.inf, math.inf)) as workers:
                    workers.run(partial(make_shard, self._catalog.path, folder), check)
            except UnreadableFile:
                raise CitewellError(
                    "The new index could not be made.", "Check the free disk space and the log."
                ) from None
            spare = held.enter_context(closing(EdgeIndex(folder)))
            with self._publisher.paused(), self._catalog.read() as tx:
                for document_id in changed:
                    spare.remove(document_id)
                    copy_document(tx, spare, document_id)
                spare.flush()
                self._shards.adopt(folder)
                self._index.exchange(spare)
