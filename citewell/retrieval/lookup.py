"""One small keyword search, for the stages that have to see some of the documents before the real search."""

from collections.abc import Mapping

from citewell.core.chunks import Passage
from citewell.core.query import Scope
from citewell.models import analyzer
from citewell.store.catalog import Catalog
from citewell.store.index import Index


class KeywordLookup:
    def __init__(self, catalog: Catalog, index: Index) -> None:
        self._catalog = catalog
        self._index = index

    def passages(self, terms: Mapping[str, float], scope: Scope, limit: int) -> list[Passage]:
        """Best first, and only those that the catalog confirms."""
        with self._catalog.read() as tx:
            staged = tx.builds.staged()
        if not (hits := self._index.by_terms(analyzer.by_id(terms), scope.for_index(), limit, staged)):
            return []
        with self._catalog.read() as tx:
            passages = tx.passages.confirmed(scope, (hit.id for hit in hits))
        return [passages[hit.id] for hit in hits if hit.id in passages]
