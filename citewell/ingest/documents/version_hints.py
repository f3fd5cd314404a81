"""What a new document's text suggests: the document that it replaces, and the day on which it takes effect."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import islice

from citewell.access.policy import may_change, readable_document
from citewell.core.documents import EarlierDocument, StatedStart, VersionHints, is_attachment
from citewell.core.errors import Unavailable
from citewell.core.principal import Principal
from citewell.core.query import scope_ever
from citewell.ingest.documents.summaries import summary
from citewell.ingest.similarity import candidates, compare, earlier_version
from citewell.language.quantities import dates
from citewell.models.registry import Models
from citewell.models.reranker import relevance
from citewell.store.catalog import Catalog, Transaction
from citewell.store.index import Index
from citewell.store.queries.builds import BuildOwner, ChunkRow
from citewell.store.queries.documents import DocumentRow

_CHUNKS_AT_EACH_END = 4
_DATES_AT_EACH_END = 4
_LONGEST_QUOTE = 400
_ENTAILED, _RELEVANT = 0.5, -2.0
"""In log odds."""
_QUESTIONS = ("effective date", "When does it take effect?", "From what date is it valid and in force?")


class VersionAdviser:
    def __init__(self, catalog: Catalog, index: Index, models: Models) -> None:
        self._catalog = catalog
        self._index = index
        self._models = models

    def hints(self, principal: Principal, document_id: str) -> VersionHints:
        """For its newest version that has been read. Only documents that the principal may read are compared."""
        with self._catalog.read() as tx:
            document, versions = readable_document(tx, principal, document_id), tx.versions.of(document_id)
            live = next(filter(None, (tx.builds.live(each.id) for each in reversed(versions))), None)
            if live is None or (build := tx.builds.owner(live.id)) is None:
                return VersionHints()
            earlier = self._earlier(tx, principal, document, build)
            last = max(tx.builds.chunk_count(live.id) - _CHUNKS_AT_EACH_END, _CHUNKS_AT_EACH_END)
            ends = [tx.builds.chunks(live.id, first, _CHUNKS_AT_EACH_END) for first in (0, last)]
        if earlier is None and versions[-1].date_stated:
            return VersionHints()
        dated = [*islice(_dated(ends[0]), _DATES_AT_EACH_END), *list(_dated(ends[1]))[-_DATES_AT_EACH_END:]]
        return VersionHints(likely_version_of=earlier, stated_start=self._stated_start(dated))

    def _earlier(
        self, tx: Transaction, principal: Principal, document: DocumentRow, build: BuildOwner
    ) -> EarlierDocument | None:
        if is_attachment(document.key):
            return None
        others = candidates(tx, self._index, scope_ever(principal, with_private=False), build)
        rows = tx.documents.readable_among(scope_ever(principal), [each.document_id for each in others])
        older = [each for each in others if each.version_id < build.version_id]
        older = [each for each in older if not is_attachment(rows[each.document_id].key)]
        if (found := earlier_version(compare(tx, build, older))) is None:
            return None
        other = rows[found.document_id]
        return EarlierDocument(
            document_id=other.id,
            key=other.key,
            title=summary(tx, principal, other).title,
            collection=other.collection,
            overlap=round(found.overlap, 2),
            may_merge=all(may_change(principal, each) and each.origin is None for each in (document, other)),
        )

    def _stated_start(self, dated: Sequence[tuple[StatedStart, str]]) -> StatedStart | None:
        """The date that a model most surely takes for the start. While the models are missing, none is offered."""
        with suppress(Unavailable):
            scored = [(self._is_start(start.quote, as_written), start) for start, as_written in dated]
            return max((each for each in scored if each[0] > 0), key=lambda each: each[0], default=(0, None))[1]
        return None

    def _is_start(self, sentence: str, day: str) -> float:
        """Above 0 if it is. An installation without a chat model has no entailer, and the reranker finds fewer."""
        if entailer := self._models.cached_entailer_for(sentence):
            starts, approved = (
                entailer.score(sentence, claim).entailed
                for claim in (f"It is effective from {day}.", f"It was approved on {day}.")
            )
            return starts - _ENTAILED if starts > approved else 0
        asked = ((question, self._models.rerankers_for(question, [sentence])) for question in _QUESTIONS)
        scores = (relevance(question, [sentence], rerankers, None)[0] for question, rerankers in asked if rerankers)
        return max(scores, default=_RELEVANT) - _RELEVANT


def _dated(rows: Sequence[ChunkRow]) -> Iterator[tuple[StatedStart, str]]:
    """Each date with its sentence, and as it is written there. One such as 01/02/2027 is two days, and is left out."""
    for chunk in (row.chunk for row in rows):
        for part in chunk.parts:
            quote = chunk.text[part.start : part.end][:_LONGEST_QUOTE]
            for found in dates(quote):
                if found.year and found.month and not found.either_order:
                    with suppress(ValueError):
                        day = date(found.year, found.month, found.day or 1)
                        yield StatedStart(day=day, quote=quote), quote[found.start : found.end]
