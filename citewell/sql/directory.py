"""The tables that one asker may read: finding them by name, and ranking them for a question."""

import difflib
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from citewell.core.chunks import Passage
from citewell.core.errors import NotFound
from citewell.core.query import Scope
from citewell.models.shortlist import ShortlistRanker, bm25
from citewell.sql.names import Name, distinct, folded, slug, written
from citewell.sql.table_sources import (
    DocumentTable,
    Memo,
    RemoteTable,
    SheetTable,
    TableSource,
    remote_tables,
    sheet_tables,
    sketches,
    spaced,
    words,
)
from citewell.store.catalog import Transaction
from citewell.store.queries.sql_sources import TableOwner

_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,4}$")
_NUMBERED = re.compile(r"(?P<stem>.+)_table_(?P<number>[1-9]\d{0,5})")
_SUGGESTED = 8

_TABLES_READ = 200
"""How many tables have their values ranked. Beyond those, names, titles and headings decide, and search's passages."""
_WEAKEST_SHARE = 0.3
_LONGEST_JOIN = 4
_BY_MEANING = 2


class TableDirectory:
    """The tables of one scope, by name. Names are chosen among these alone, so none reveals a table outside it."""

    def __init__(self, tx: Transaction, scope: Scope, memo: Memo) -> None:
        self._memo = memo
        holders = tx.tables.holders(scope)
        sheets = [table for holder in holders for table in sheet_tables(holder, memo)]
        names = distinct([_choices(t.holder, t.sheet) for t in sheets], [not t.holder.personal for t in sheets])
        self._sheets: dict[int, list[SheetTable]] = {}
        for table, name in zip(sheets, names, strict=True):
            table.name = (name,)
            self._sheets.setdefault(table.holder.build_id, []).append(table)
        self.named: list[TableSource] = [*sheets, *remote_tables(tx.databases.readable(scope))]
        """All but the tables in documents' text, which are counted only when a document is opened."""
        self._by_name = {tuple(map(folded, entry.name)): entry for entry in self.named}

        self.documents = [holder for holder in holders if not holder.tables]
        stems = distinct([_choices(holder) for holder in self.documents], [not h.personal for h in self.documents])
        clashing = {match["stem"] for name in names if (match := _NUMBERED.fullmatch(name))}
        self._stems = {
            holder.build_id: slug(stem, holder.document_id) if stem in clashing else stem
            for holder, stem in zip(self.documents, stems, strict=True)
        }
        self._by_stem = {folded(self._stems[holder.build_id]): holder for holder in self.documents}
        self._short = self._short_names()

    def entries(self, tx: Transaction) -> Iterator[TableSource]:
        yield from sorted(self.named, key=lambda entry: (len(entry.name), folded(".".join(entry.name))))
        for _, holder in sorted(self._by_stem.items()):
            yield from self.in_document(tx, holder)

    def in_document(self, tx: Transaction, holder: TableOwner) -> list[DocumentTable]:
        found, stem = self._memo.get(holder.build_id, lambda: sketches(tx, holder)), self._stems[holder.build_id]
        return [DocumentTable(holder, each, self._memo, (f"{stem}_table_{at}",)) for at, each in enumerate(found, 1)]

    def find(self, tx: Transaction, name: Name) -> TableSource:
        wanted = tuple(map(folded, name))
        if entry := self._by_name.get(wanted) or self._short.get(wanted):
            return entry
        numbered = _NUMBERED.fullmatch(wanted[0])
        holder = self._by_stem.get(numbered["stem"] if numbered else wanted[0]) if len(name) == 1 else None
        tables = self.in_document(tx, holder) if holder else []
        if numbered and int(numbered["number"]) <= len(tables):
            return tables[int(numbered["number"]) - 1]
        if not numbered and len(tables) == 1:
            return tables[0]
        near = [table.label for table in tables[:_SUGGESTED]] or self._near(".".join(wanted))
        hint = f"The nearest names are {', '.join(near)}." if near else "You have no tables. Add a spreadsheet."
        raise NotFound(f"There is no table {written(*name)[:200]}.", hint, "unknown_table")

    def holding(self, tx: Transaction, passage: Passage) -> TableSource | None:
        parts = [part for part in passage.chunk.parts if part.kind in ("row", "columns")]
        parts.sort(key=lambda part: part.kind != "row")
        if sheets := self._sheets.get(passage.build_id):
            if len(sheets) == 1 and parts:
                return sheets[0]
            places = [part.locator for part in parts or passage.chunk.parts if part.locator]
            return next((table for place in places for table in sheets if table.covers(place)), None)
        stem = self._stems.get(passage.build_id)
        tables = self.in_document(tx, self._by_stem[folded(stem)]) if stem and parts else []
        return next((table for part in parts for table in tables if part.block in table.sketch.positions), None)

    def _short_names(self) -> dict[Name, TableSource]:
        """A workbook's only table goes by the file's name, and a database's by its own, if nothing else could."""
        short: list[tuple[str, TableSource]] = [
            (folded(each.name[-1]), each) for each in self.named if len(each.name) > 1
        ]
        short += [(folded(_choices(t.holder)[0]), t) for tables in self._sheets.values() for t in tables]
        counts = Counter(name for name, _ in short)
        return {(name,): entry for name, entry in short if counts[name] == 1}

    def _near(self, wanted: str) -> list[str]:
        labels = {folded(".".join(entry.name)): entry.label for entry in self.named}
        labels |= {stem: written(f"{stem}_table_1") for stem in self._by_stem}
        word = slug(_EXTENSION.sub("", wanted))
        near = sorted(name for name in labels if word in name)
        near += difflib.get_close_matches(wanted[:100], labels, _SUGGESTED)
        return [labels[name] for name in islice(dict.fromkeys(near or labels), _SUGGESTED)]


def _choices(holder: TableOwner, sheet: str = "") -> list[str]:
    """Names from the plainest to the fullest."""
    path = _EXTENSION.sub("", holder.key)
    file = path.rpartition("/")[2]
    spellings = [(file,), (path,), (holder.key,), (holder.collection, path), (holder.collection, holder.key)]
    return [slug(*spelling, sheet) for spelling in (*spellings, (file, holder.document_id))]


def relevant(
    tx: Transaction,
    directory: TableDirectory,
    question: str,
    limit: int,
    passages: Sequence[Passage],
    printed_in: Collection[int] | None,
) -> list[TableSource]:
    asked = set(words([question]))
    documents = [holder for holder in directory.documents if printed_in is None or holder.build_id in printed_in]
    unwanted = {holder.build_id for holder in directory.documents} - {holder.build_id for holder in documents}
    holders = [entry for each in passages if each.build_id not in unwanted and (entry := directory.holding(tx, each))]
    named = sorted(directory.named, key=lambda entry: -len(asked.intersection(entry.terms)))
    read = [*named[:_TABLES_READ], *_in_documents(tx, directory, documents, passages)]
    texts = [(entry, entry.terms + entry.value_terms(tx)) for entry in read]
    ranked = _ranked(asked, [(entry, terms) for entry, terms in texts if not asked.isdisjoint(terms)])
    chosen = list({entry.name: entry for entry in (*holders, *ranked)}.values())[: max(limit, 0)]
    return [*chosen, *_links(chosen)]


def joined(
    directory: TableDirectory,
    chosen: Sequence[TableSource],
    columns: int,
    may_add: Callable[[TableSource, TableSource], bool],
) -> list[TableSource]:
    """The tables between the chosen ones, and then those that they join to, nearest first, up to so many columns."""
    found: list[TableSource] = [*chosen, *_links(chosen)]
    for table in found:
        for other in _neighbours(directory, table):
            if other not in found and len(other.column_names) <= columns and may_add(table, other):
                found.append(other)
                columns -= len(other.column_names)
    return found[len(chosen) :]


def _neighbours(directory: TableDirectory, table: TableSource) -> Iterator[TableSource]:
    """By foreign keys, or else by a column that is named for the other table, as `customer_id` is for `customers`."""
    if isinstance(table, RemoteTable) and table.neighbours:
        return iter(table.neighbours)
    beside = (other for other in directory.named[:_TABLES_READ] if other.name[:-1] == table.name[:-1])
    return (other for other in beside if _refers(table, other) or _refers(other, table))


def _refers(table: TableSource, other: TableSource) -> bool:
    """Whether a column has a word of the other's name, and ends with the name of its first column."""
    key = other.column_terms[0] if other.column_terms else []
    return bool(key) and any(
        column[-len(key) :] == key and not other.name_terms.isdisjoint(column) for column in table.column_terms
    )


def by_meaning(directory: TableDirectory, question: str, ranker: ShortlistRanker) -> list[TableSource]:
    """The sheets and databases' tables whose names mean most nearly the same, if none is named: Invoice for sales."""
    tables, asked = directory.named[:_TABLES_READ], set(words([question]))
    if not tables or not ranker.reads(question) or any(asked & table.name_terms for table in directory.named):
        return []
    return [tables[at] for at in ranker.ranked(question, [spaced(each.name[-1]) for each in tables])[:_BY_MEANING]]


def _in_documents(
    tx: Transaction, directory: TableDirectory, documents: Sequence[TableOwner], passages: Sequence[Passage]
) -> list[TableSource]:
    """The tables of the documents that search found, and then of the newest, for as long as there is room."""
    found = {passage.build_id: at for at, passage in reversed(list(enumerate(passages)))}
    tables: list[TableSource] = []
    for holder in sorted(documents, key=lambda holder: found.get(holder.build_id, len(passages))):
        if len(tables) >= _TABLES_READ:
            break
        tables += directory.in_document(tx, holder)
    return tables


def _ranked(asked: set[str], texts: Sequence[tuple[TableSource, list[str]]]) -> list[TableSource]:
    scores = bm25(asked, [terms for _, terms in texts], length_weight=0.3)
    order = sorted(range(len(texts)), key=lambda at: -scores[at])
    return [texts[at][0] for at in order if scores[at] >= _WEAKEST_SHARE * scores[order[0]]]


def _links(chosen: Sequence[TableSource]) -> list[RemoteTable]:
    """The tables on the shortest way, along foreign keys, from each chosen table to those before it."""
    joined: list[RemoteTable] = []
    for table in chosen:
        if isinstance(table, RemoteTable) and table not in joined:
            joined += _way(table, joined)
    return [table for table in joined if table not in chosen]


def _way(start: RemoteTable, goals: Sequence[RemoteTable]) -> list[RemoteTable]:
    ways, seen = deque([[start]]), {start}
    while ways and len(ways[0]) <= _LONGEST_JOIN:
        way = ways.popleft()
        if any(table in goals for table in way[-1].neighbours):
            return way
        ways += [[*way, table] for table in way[-1].neighbours if table not in seen]
        seen.update(way[-1].neighbours)
    return [start]
