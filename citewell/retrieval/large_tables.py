"""The rows of a large table, most of which have no vector, take their fair place among the other passages."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from citewell.retrieval.ranking import Ranked
from citewell.retrieval.subqueries import SubQuery

_STAND_INS, _IN_PLACE = 3, 5


def large_tables_of(hits: Iterable[Ranked]) -> dict[int, Hashable]:
    """For the id of each hit that holds rows of a large table, its table."""
    rows = [hit.passage for hit in hits if hit.passage.chunk.columns]
    tables = {row.id: (row.build_id, row.chunk.section, row.chunk.columns) for row in rows}
    large = {tables[row.id] for row in rows if row.chunk.keywords_only}
    return {at: table for at, table in tables.items() if table in large}


def with_rows_placed(subqueries: Sequence[SubQuery], found: Sequence[list[Ranked]]) -> list[list[Ranked]]:
    """Each subquery's hits, with all but a large table's best rows last, since one value matches thousands of them.

    The best rows that have no vector get the place among the vectors that they have among the keywords. They would
    otherwise lose to every passage that both searches find.
    """
    tables = large_tables_of(hit for hits in found for hit in hits)
    placed = [list(hits) for hits in found]
    # A search by vector follows the search by keywords of the same scope.
    for subquery, by_words, by_vector in zip(subqueries[1:], found, placed[1:], strict=False):
        if subquery.vector is not None:
            unembedded = [(rank, hit) for rank, hit in enumerate(by_words) if hit.passage.chunk.keywords_only]
            for rank, hit in unembedded[:_STAND_INS]:
                by_vector.insert(rank, hit)
    return [_surplus_last(hits, tables) for hits in placed]


def _surplus_last(hits: Sequence[Ranked], tables: dict[int, Hashable]) -> list[Ranked]:
    seen, first, last = Counter[Hashable](), list[Ranked](), list[Ranked]()
    for hit in hits:
        seen[table := tables.get(hit.passage.id)] += 1
        (last if table and seen[table] > _IN_PLACE else first).append(hit)
    return first + last
