"""The tables of one scope, by name. Names are given among these alone, so none tells of a table out of scope."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from citewell.core.chunks import Passage
from citewell.core.errors import NotFound
from citewell.core.query import Scope
from citewell.sql.database_tables import remote_tables
from citewell.sql.document_tables import DocumentTable, sketches
from citewell.sql.entries import Entry, Memo
from citewell.sql.names import Name, distinct, folded, slug, written
from citewell.sql.sheet_tables import SheetTable, sheet_tables
from citewell.store.catalog import Transaction
from citewell.store.queries.tables import Holder

_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,4}$")
_NUMBERED = re.compile(r"(?P<stem>.+)_table_(?P<number>[1-9]\d{0,5})")
_SUGGESTED = 8


class Directory:
    def __init__(self, tx: Transaction, scope: Scope, memo: Memo) -> None:
        self._memo = memo
        holders = tx.tables.holders(scope)
        sheets = [table for holder in holders for table in sheet_tables(holder, memo)]
        names = distinct([_choices(t.holder, t.sheet) for t in sheets], [not t.holder.personal for t in sheets])
        self._sheets: dict[int, list[SheetTable]] = {}
        for table, name in zip(sheets, names, strict=True):
            table.name = (name,)
            self._sheets.setdefault(table.holder.build_id, []).append(table)
        self.named: list[Entry] = [*sheets, *remote_tables(tx.databases.readable(scope))]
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

    def entries(self, tx: Transaction) -> Iterator[Entry]:
        yield from sorted(self.named, key=lambda entry: (len(entry.name), folded(".".join(entry.name))))
        for _, holder in sorted(self._by_stem.items()):
            yield from self.in_document(tx, holder)

    def in_document(self, tx: Transaction, holder: Holder) -> list[DocumentTable]:
        found, stem = self._memo.get(holder.build_id, lambda: sketches(tx, holder)), self._stems[holder.build_id]
        return [DocumentTable(holder, each, self._memo, (f"{stem}_table_{at}",)) for at, each in enumerate(found, 1)]

    def find(self, tx: Transaction, name: Name) -> Entry:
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

    def holding(self, tx: Transaction, passage: Passage) -> Entry | None:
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

    def _short_names(self) -> dict[Name, Entry]:
        """A workbook's only table goes by the file's name, and a database's by its own, if nothing else could."""
        short: list[tuple[str, Entry]] = [(folded(each.name[-1]), each) for each in self.named if len(each.name) > 1]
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


def _choices(holder: Holder, sheet: str = "") -> list[str]:
    """Names from the plainest to the fullest."""
    path = _EXTENSION.sub("", holder.key)
    file = path.rpartition("/")[2]
    spellings = [(file,), (path,), (holder.key,), (holder.collection, path), (holder.collection, holder.key)]
    return [slug(*spelling, sheet) for spelling in (*spellings, (file, holder.document_id))]
