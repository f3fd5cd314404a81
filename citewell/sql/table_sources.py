"""The three kinds of table that a query can read: sheets, tables of databases, and tables in documents."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from cachetools import LRUCache

from citewell.core.blocks import Block, ParseWarning
from citewell.core.data_tables import DataColumn, DataRow, DataTable, TableOutline
from citewell.core.locators import covering
from citewell.core.records import load, pack
from citewell.core.results import Source
from citewell.core.tables import column_names
from citewell.models.analyzer import terms
from citewell.sql.info import ColumnInfo, TableInfo, samples
from citewell.sql.jobs import QueryTable, RemoteLocation, RemoteOutline
from citewell.sql.names import Name, folded, written
from citewell.store.catalog import Transaction
from citewell.store.queries.sql_sources import DatabaseRow, DatabaseTableRow, TableOwner

T = TypeVar("T")

_VALUE_CHARS = 3_000
"""How much of a table's text is ranked."""
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|_")

_SAMPLED_ROWS = 200
_DOUBTS = ("ambiguous_column", "mixed_column", "ambiguous_total", "ragged_rows")
_AREA = re.compile(
    r"(?P<sheet>.*?)(?:!(?P<left>[A-Z]+)|(?:row|line)s? )(?P<top>\d+)(?:[:-](?P<right>[A-Z]*)(?P<bottom>\d+))?", re.S
)
_UNNAMED = re.compile(r"(?:Table|records)(?= \d+$|$)")

_BLOCKS_BETWEEN = 2
"""A footnote or a "continued" line may stand between the pages of one table."""


class TableSource(ABC):
    """A table that one scope may read, under its name there. Its rows are read only when they are asked for."""

    name: Name

    @property
    def label(self) -> str:
        return written(*self.name)

    @cached_property
    def terms(self) -> list[str]:
        """Of its name, which weighs most, and of its title and headings."""
        return words(self.name[-1:]) * 3 + words(self.headings())

    @property
    def column_names(self) -> list[str]:
        """Of a table that can be joined to another."""
        return []

    @cached_property
    def column_terms(self) -> list[list[str]]:
        return [words([name]) for name in self.column_names]

    @cached_property
    def name_terms(self) -> set[str]:
        return set(words(self.name[-1:]))

    @property
    def audience(self) -> frozenset[str]:
        """A table whose audience includes another's may be read by all who may read that one."""
        return frozenset([self.label])

    def doubts(self, tx: Transaction) -> list[ParseWarning]:
        """What was unclear when its columns were typed."""
        return []

    @abstractmethod
    def headings(self) -> Iterable[str]: ...

    @abstractmethod
    def value_terms(self, tx: Transaction) -> list[str]: ...

    @abstractmethod
    def info(self, tx: Transaction) -> TableInfo: ...

    @abstractmethod
    def held(self, tx: Transaction, named: frozenset[str] | None, *, with_rows: bool) -> QueryTable:
        """What a query's process needs, for a query that names these columns."""


class Memo:
    """What was worked out from the catalog, kept in memory under keys that are never used for anything else."""

    def __init__(self, size: int) -> None:
        self._kept: LRUCache[Hashable, Any] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            value: T | None = self._kept.get(key)
        if value is None:
            value = make()
            with self._lock:
                self._kept[key] = value
        return value


def words(texts: Iterable[str]) -> list[str]:
    return terms(spaced(" ".join(texts)))


def spaced(name: str) -> str:
    """`InvoiceLine` and `invoice_line` are two words each."""
    return _JOINT.sub(" ", name)


def described(columns: Sequence[DataColumn], rows: Sequence[DataRow]) -> list[ColumnInfo]:
    kept = [row.values for row in rows if not row.total]
    return [
        ColumnInfo(name=each.name, type=each.type, unit=each.unit, samples=samples(each.type, (r[at] for r in kept)))
        for at, each in enumerate(columns)
    ]


@dataclass(eq=False)
class SheetTable(TableSource):
    """A typed table of an uploaded spreadsheet."""

    holder: TableOwner
    outline: TableOutline
    first: int
    """The position of its first row among the build's."""
    memo: Memo
    name: Name = ()

    @property
    def sheet(self) -> str:
        """What tells it from the file's other tables. Delimited text has no sheets, and only numbers them."""
        named = "!" in self.outline.locator
        return self.outline.name if named else _UNNAMED.sub("", self.outline.name)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.outline.columns]

    @property
    def audience(self) -> frozenset[str]:
        return frozenset([self.holder.document_id])

    def doubts(self, tx: Transaction) -> list[ParseWarning]:
        build, sheet = tx.builds.get(self.holder.build_id), "".join(self.outline.locator.rpartition("!")[:2])
        warnings = load(list[ParseWarning], build.warnings if build else [])
        return [warning for warning in warnings if warning.code in _DOUBTS and sheet in warning.message]

    def headings(self) -> Iterable[str]:
        return (self.holder.title, self.outline.title, *self.column_names)

    def value_terms(self, tx: Transaction) -> list[str]:
        return self._sample(tx)[1]

    def info(self, tx: Transaction) -> TableInfo:
        holder, outline = self.holder, self.outline
        sheet, _, _ = outline.locator.rpartition("!")
        source = Source(
            document_id=holder.document_id,
            key=holder.key,
            title=holder.title,
            version=holder.version,
            section=(sheet,) if sheet else (),
            page=None,
            boxes=(),
            locator=outline.locator,
            url=holder.source_url,
        )
        title = ", ".join(filter(None, (holder.key, sheet, outline.title)))
        columns = self._sample(tx)[0]
        return TableInfo(
            name=self.label, title=title, database=None, rows=outline.row_count, source=source, columns=columns
        )

    def held(self, tx: Transaction, named: frozenset[str] | None, *, with_rows: bool) -> QueryTable:
        build = self.holder.build_id
        batches = tuple(tx.tables.batches(build, self.first, self.outline.row_count)) if with_rows else None
        identity = f"{build}/{self.outline.name}"
        return QueryTable(identity=identity, label=self.label, columns=self.outline.columns, batches=batches)

    def covers(self, locator: str) -> bool:
        own, other = _AREA.fullmatch(self.outline.locator), _AREA.fullmatch(locator)
        if not own or not other or own["sheet"] != other["sheet"]:
            return False
        left, column, right = ((len(at or ""), at or "") for at in (own["left"], other["left"], own["right"]))
        within = int(own["top"]) <= int(other["top"]) <= int(own["bottom"] or own["top"])
        return within and left <= column <= max(left, right)

    def _sample(self, tx: Transaction) -> tuple[list[ColumnInfo], list[str]]:
        def read() -> tuple[list[ColumnInfo], list[str]]:
            columns, count = self.outline.columns, min(self.outline.row_count, _SAMPLED_ROWS)
            rows = list(tx.builds.data_rows(self.holder.build_id, self.first, count))
            texts = [at for at, column in enumerate(columns) if column.type == "text"]
            values = " ".join(dict.fromkeys(row.values[at] or "" for row in rows for at in texts))
            return described(columns, rows), list(set(words([values[:_VALUE_CHARS]])))

        return self.memo.get((self.holder.build_id, self.outline.name), read)


def sheet_tables(holder: TableOwner, memo: Memo) -> Iterator[SheetTable]:
    first = 0
    for outline in load(list[TableOutline], holder.tables):
        yield SheetTable(holder, outline, first, memo)
        first += outline.row_count


@dataclass(eq=False, repr=False)
class RemoteTable(TableSource):
    """A table of a registered database, without its hidden columns."""

    database: DatabaseRow
    row: DatabaseTableRow
    references: dict[str, str] = field(default_factory=dict)
    neighbours: list["RemoteTable"] = field(default_factory=list)
    """The tables that a foreign key joins it to, either way."""

    def __post_init__(self) -> None:
        self.name = (self.database.name, self.row.name)
        self.outline = load(RemoteOutline, self.row.outline)
        hidden = set(map(folded, self.row.hidden_columns))
        self.columns = {folded(each.name): each for each in self.outline.columns if folded(each.name) not in hidden}

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns.values()]

    @property
    def audience(self) -> frozenset[str]:
        return frozenset(self.row.readers)

    def headings(self) -> Iterable[str]:
        return (self.database.name, self.outline.comment, *self.column_names)

    def value_terms(self, tx: Transaction) -> list[str]:
        return self._value_terms

    def info(self, tx: Transaction) -> TableInfo:
        key = ".".join(self.name)
        source = Source(
            document_id=self.row.id,
            key=key,
            title=key,
            version=self.row.revision,
            section=(),
            page=None,
            boxes=(),
            locator=None,
        )
        columns = [replace(each, references=self.references.get(name)) for name, each in self.columns.items()]
        title = self.outline.comment or f"database {self.database.name}"
        return TableInfo(
            name=self.label,
            title=title,
            database=self.database.name,
            rows=self.outline.rows,
            source=source,
            columns=columns,
        )

    def held(self, tx: Transaction, named: frozenset[str] | None, *, with_rows: bool) -> QueryTable:
        wanted: list[ColumnInfo] = [each for name, each in self.columns.items() if named is None or name in named]
        # Counting rows names no column, and needs one.
        columns = tuple(DataColumn(name=c.name, type=c.type) for c in wanted or list(self.columns.values())[:1])
        database, outline = self.database, self.outline
        remote = RemoteLocation(database=database.name, url=database.url, schema=outline.schema, table=outline.table)
        return QueryTable(identity=self.row.id, label=self.label, columns=columns, remote=remote)

    @cached_property
    def _value_terms(self) -> list[str]:
        return list(set(words(value for c in self.columns.values() if c.type == "text" for value in c.samples)))


def remote_tables(rows: Sequence[tuple[DatabaseRow, DatabaseTableRow]]) -> list[RemoteTable]:
    """A foreign key counts only if both its ends may be read."""
    tables = [table for table in (RemoteTable(*row) for row in rows) if table.columns]
    placed = {(table.database.id, table.outline.schema, folded(table.outline.table)): table for table in tables}
    for table in tables:
        for key in table.outline.references:
            other = placed.get((table.database.id, key.schema, folded(key.table)))
            if other and folded(key.column) in table.columns and folded(key.target) in other.columns:
                table.references[folded(key.column)] = written(*other.name, key.target)
                table.neighbours.append(other)
                other.neighbours.append(table)
    return tables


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
class DocumentTable(TableSource):
    """A table in a document's text. It is typed when a query or a schema first needs it."""

    holder: TableOwner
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
        # The sketch is kept by build, and the document may have moved since.
        source = replace(self.sketch.source, key=self.holder.key, url=self.holder.source_url)
        outline = self._outline(tx)
        place = (self.holder.key, source.page and f"page {source.page}", self.sketch.caption or source.section[-1:])
        title = ", ".join("".join(part) for part in place if isinstance(part, str | tuple) and part)
        return TableInfo(
            name=self.label, title=title, database=None, rows=outline.rows, source=source, columns=outline.described
        )

    def held(self, tx: Transaction, named: frozenset[str] | None, *, with_rows: bool) -> QueryTable:
        batches = (f"[{','.join(map(pack, self._typed(tx)[0].rows))}]",) if with_rows else None
        identity = f"{self.holder.build_id}#{self.sketch.positions[0]}"
        return QueryTable(identity=identity, label=self.label, columns=self._outline(tx).columns, batches=batches)

    def _outline(self, tx: Transaction) -> _Outline:
        def read() -> _Outline:
            table, doubts = self._typed(tx)
            return _Outline(table.columns, described(table.columns, table.rows), len(table.rows), doubts)

        return self.memo.get((self.holder.build_id, self.sketch.positions), read)

    def _typed(self, tx: Transaction) -> tuple[DataTable, list[ParseWarning]]:
        # The sheets' parser takes a while to import, which only those who query a document should wait for.
        from citewell.sql.cell_types import typed

        return typed([block for _, block in tx.tables.blocks(self.holder.build_id, self.sketch.positions)])


def sketches(tx: Transaction, holder: TableOwner) -> list[Sketch]:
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


def _sketch(holder: TableOwner, blocks: dict[int, Block]) -> Sketch:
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
        text="\n".join(part.text[:_VALUE_CHARS] for part in parts)[:_VALUE_CHARS],
        source=source,
    )
