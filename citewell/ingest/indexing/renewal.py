"""Making the index agree with the catalog again, without the points that were removed from it."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from citewell.core.errors import CitewellError, UnreadableFile
from citewell.ingest.indexing.points import copy_document, make_shard
from citewell.ingest.indexing.publishing import Publisher
from citewell.processes.workers import Workers
from citewell.store.catalog import Catalog
from citewell.store.index import SharedIndex
from citewell.store.index.edge import EdgeIndex
from citewell.store.shards import Shards
from citewell.store.sqlite_catalog import SqliteCatalog


class Renewal(Protocol):
    def renew(self, check: Callable[[], None], *, thoroughly: bool) -> None:
        """Searches go on meanwhile. `check` may raise to stop the work. Only `thoroughly` looks at every document."""


@dataclass(frozen=True)
class NewShard:
    """A deleted point stays in its shard's files, so a new shard is made. The old one serves until that is whole."""

    catalog: SqliteCatalog
    index: EdgeIndex
    shards: Shards
    publisher: Publisher

    def renew(self, check: Callable[[], None], *, thoroughly: bool) -> None:
        try:
            self._replace_shard(check)
        finally:
            self.shards.remove_others()

    def _replace_shard(self, check: Callable[[], None]) -> None:
        folder = self.shards.spare()
        with ExitStack() as held:
            changed = held.enter_context(self.publisher.recording())
            try:
                with closing(Workers(math.inf, math.inf)) as workers:
                    workers.run(partial(make_shard, self.catalog.path, folder), check)
            except UnreadableFile:
                raise CitewellError(
                    "The new index could not be made.", "Check the free disk space and the log."
                ) from None
            spare = held.enter_context(closing(EdgeIndex(folder)))
            with self.publisher.paused(), self.catalog.read() as tx:
                for document_id in changed:
                    spare.remove(document_id)
                    copy_document(tx, spare, document_id)
                spare.flush()
                self.shards.adopt(folder)
                self.index.exchange(spare)


@dataclass(frozen=True)
class InPlace:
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
