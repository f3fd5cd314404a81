"""Tables that stand in a document's text. They are typed when a query or a schema first needs them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from citewell.core.blocks import Block, ParseWarning
from citewell.core.data_tables import DataColumn, DataTable
from citewell.core.locators import covering
from citewell.core.records import pack
from citewell.core.results import Source
from citewell.core.tables import column_names
from citewell.sql.entries import VALUE_CHARS, Entry, Memo, described, words
from citewell.sql.info import ColumnInfo, TableInfo
from citewell.sql.jobs import Held
from citewell.sql.names import Name
from citewell.store.catalog import Transaction
from citewell.store.queries.tables import Holder

_BLOCKS_BETWEEN = 2
"""A footnote or a "continued" line may stand between the pages of one table."""


@dataclass(frozen=True, kw_only=True)
class Sketch:
    """A table's blocks, and what is known without typing them."""

    positions: tuple[int, ...]
    caption: str
    headings: tuple[str, ...]
    text: str
    source: Source

    @cached_property
    def terms(self) -> list[str]:
        return words((self.caption, *self.source.section[-1:], *self.headings))

    @cached_property
    def value_terms(self) -> list[str]:
        return list(set(words([" ".join(word for word in self.text.split() if word[0].isalpha())])))


@dataclass(frozen=True)
class _Outline:
    columns: tuple[DataColumn, ...]
    described: list[ColumnInfo]
    rows: int
    doubts: list[ParseWarning]


@dataclass(eq=False)
class DocumentTable(Entry):
    holder: Holder
    sketch: Sketch
    memo: Memo
    name: Name

    @cached_property
    def terms(self) -> list[str]:
        """Its name is only a number."""
        return self.sketch.terms + words(self.headings())

    def doubts(self, tx: Transaction) -> list[ParseWarning]:
        return self._outline(tx).doubts

    def headings(self) -> Iterable[str]:
        return (self.holder.title,)

    def value_terms(self, tx: Transaction) -> list[str]:
        return self.sketch.value_terms

    def info(self, tx: Transaction) -> TableInfo:
        source, outline = self.sketch.source, self._outline(tx)
        place = (self.holder.key, source.page and f"page {source.page}", self.sketch.caption or source.section[-1:])
        title = ", ".join("".join(part) for part in place if isinstance(part, str | tuple) and part)
        return TableInfo(
            name=self.label, title=title, database=None, rows=outline.rows, source=source, columns=outline.described
        )

    def held(self, tx: Transaction, named: frozenset[str] | None, *, with_rows: bool) -> Held:
        batches = (f"[{','.join(map(pack, self._typed(tx)[0].rows))}]",) if with_rows else None
        identity = f"{self.holder.build_id}#{self.sketch.positions[0]}"
        return Held(identity=identity, label=self.label, columns=self._outline(tx).columns, batches=batches)

    def _outline(self, tx: Transaction) -> _Outline:
        def read() -> _Outline:
            table, doubts = self._typed(tx)
            return _Outline(table.columns, described(table.columns, table.rows), len(table.rows), doubts)

        return self.memo.get((self.holder.build_id, self.sketch.positions), read)

    def _typed(self, tx: Transaction) -> tuple[DataTable, list[ParseWarning]]:
        # The sheets' parser takes a while to import, which only those who query a document should wait for.
        from citewell.sql.cell_typing import typed

        return typed([block for _, block in tx.tables.blocks(self.holder.build_id, self.sketch.positions)])


def sketches(tx: Transaction, holder: Holder) -> list[Sketch]:
    """The build's tables in order. One that goes on over several pages or blocks is one table."""
    tables: list[list[tuple[int, Block]]] = []
    for position, block in tx.tables.blocks(holder.build_id):
        if not any(any(map(str.isalnum, cell.text)) for cell in block.cells if cell.row >= block.header_rows):
            continue
        if tables and _continues(tables[-1][-1][1], block, position - tables[-1][-1][0] - 1):
            tables[-1].append((position, block))
        else:
            tables.append([(position, block)])
    return [_sketch(holder, dict(parts)) for parts in tables]


def _continues(earlier: Block, later: Block, between: int) -> bool:
    if earlier.page and later.page:
        follows = later.page == earlier.page + 1 and between <= _BLOCKS_BETWEEN
    else:
        follows = not between
    return (
        follows
        and (earlier.caption, earlier.section) == (later.caption, later.section)
        and any(headings := column_names(earlier.cells, earlier.header_rows))
        and headings == column_names(later.cells, later.header_rows)
    )


def _sketch(holder: Holder, blocks: dict[int, Block]) -> Sketch:
    parts = list(blocks.values())
    first = parts[0]
    source = Source(
        document_id=holder.document_id,
        key=holder.key,
        title=holder.title,
        version=holder.version,
        section=first.section,
        page=first.page,
        boxes=tuple(box for part in parts for box in part.boxes),
        locator=covering(part.locator for part in parts),
        ocr_confidence=min((part.ocr_confidence for part in parts if part.ocr_confidence is not None), default=None),
    )
    return Sketch(
        positions=tuple(blocks),
        caption=first.caption,
        headings=column_names(first.cells, first.header_rows),
        text="\n".join(part.text[:VALUE_CHARS] for part in parts)[:VALUE_CHARS],
        source=source,
    )
