"""The tables that an asker may read, and queries over them."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from citewell.core import limits
from citewell.core.chunks import Passage
from citewell.core.errors import InvalidInput, TooLarge
from citewell.core.limiter import ConcurrencyLimiter
from citewell.core.principal import EVERYONE, Principal
from citewell.core.query import Scope
from citewell.core.request_context import origin
from citewell.core.results import QueryResult
from citewell.models.shortlist import ShortlistRanker
from citewell.processes.workers import Workers
from citewell.sql import directory as ranking
from citewell.sql import worker
from citewell.sql.directory import TableDirectory
from citewell.sql.info import TableInfo
from citewell.sql.jobs import Parameters, ParsedSelect, QueryJob
from citewell.sql.names import Name, folded, written
from citewell.sql.refusals import QUERYING, QUOTING, bad_syntax
from citewell.sql.table_sources import Memo, TableSource, words
from citewell.store.catalog import Catalog, Transaction

T = TypeVar("T")

_QUERIES_AT_ONCE = 2
_DIRECTORIES_KEPT, _OUTLINES_KEPT = 16, 2_000
_COLUMNS_IN_A_HINT = 60

_BARE_NAME = re.compile(r"""'[^']*'|"[^"]*"|(\b(?:FROM|JOIN)\s+)(\d+_\w+)""", re.IGNORECASE)
"""Outside quotes, a table such as `2025_sales`, which people and models write as they see it."""


def _carry_on() -> None:
    pass


class SqlService:
    def __init__(self, catalog: Catalog, timeout: float, memory_mb: int) -> None:
        self._catalog = catalog
        self._timeout = timeout
        self._memory_mb = memory_mb
        self._workers = Workers(timeout, memory_mb, QUERYING)
        self._limiter = ConcurrencyLimiter(_QUERIES_AT_ONCE)
        self._directories, self._outlines = Memo(_DIRECTORIES_KEPT), Memo(_OUTLINES_KEPT)

    def keep_warm(self) -> None:
        self._workers.keep_warm(worker.warm_up, 1)

    def close(self) -> None:
        self._workers.close()

    def listed(self, scope: Scope, first: int = 0, limit: int | None = None) -> list[TableInfo]:
        """Sheets, then databases' tables, then documents' tables, each by name."""
        with self._catalog.read() as tx:
            entries = self._directory(tx, scope).entries(tx)
            return [entry.info(tx) for entry in islice(entries, first, None if limit is None else first + limit)]

    def any_in(self, scope: Scope) -> bool:
        with self._catalog.read() as tx:
            return any(True for _ in self._directory(tx, scope).entries(tx))

    def relevant(
        self,
        scope: Scope,
        question: str,
        limit: int,
        passages: Sequence[Passage] = (),
        printed_in: Collection[int] | None = None,
    ) -> list[TableInfo]:
        """Up to `limit` tables, first those that hold the passages, and after them any that joining them needs.

        With `printed_in`, the tables in documents' text are taken only from those builds.
        """
        with self._catalog.read() as tx:
            entries = ranking.relevant(tx, self._directory(tx, scope), question, limit, passages, printed_in)
            return [entry.info(tx) for entry in entries]

    def joined_to(
        self, scope: Scope, tables: Sequence[TableInfo], columns: int, *, named_in: str = "", as_open: bool = False
    ) -> list[TableInfo]:
        """The other tables that a query over these may need, up to so many columns in all.

        With `named_in`, only those count whose name, or whose database's, has a word of that text.
        With `as_open`, one that fewer people may read is left out, unless it lies between two of them.
        """
        everyone = Scope(tenant=scope.tenant, readers=(EVERYONE,), day=scope.day)
        names, asked = {table.name for table in tables}, set(words([named_in]))
        with self._catalog.read() as tx:

            def may_add(table: TableSource, other: TableSource) -> bool:
                if not as_open or other.audience >= table.audience:
                    return True
                source = other.info(tx).source
                return tx.versions.all_readable(everyone, [source.ref])

            directory = self._directory(tx, scope)
            chosen = [entry for entry in directory.named if entry.label in names]
            chosen = [entry for entry in chosen if not named_in or asked.intersection(words(entry.name))]
            return [entry.info(tx) for entry in ranking.joined(directory, chosen, columns, may_add)]

    def akin(self, scope: Scope, subject: str, ranker: ShortlistRanker) -> list[TableInfo]:
        """For a subject that is called something else in the tables' names."""
        with self._catalog.read() as tx:
            directory = self._directory(tx, scope)
        entries = ranking.by_meaning(directory, subject, ranker)
        with self._catalog.read() as tx:
            return [entry.info(tx) for entry in entries]

    def holding(self, scope: Scope, passage: Passage) -> TableInfo | None:
        """The table that the passage's rows belong to."""
        with self._catalog.read() as tx:
            entry = self._directory(tx, scope).holding(tx, passage)
            return entry.info(tx) if entry else None

    def admit(self, scope: Scope, sql: str) -> tuple[list[TableInfo], int | None]:
        """The tables that the query would read, and the most rows it can give, if known. Raises if it may not run."""
        reading = self._read(sql, _carry_on)
        with self._catalog.read() as tx:
            read = [entry.info(tx) for entry, _ in self._entries(tx, scope, reading)]
        return read, None if reading.multiplies or len(read) != 1 else read[0].rows

    def query(
        self, principal: Principal, scope: Scope, sql: str, max_rows: int, parameters: Parameters | None
    ) -> QueryResult:
        """As `run`, for a person's own query, which no run records in the audit log."""
        result = self.run(scope, sql, max_rows=max_rows, parameters=parameters)
        with self._catalog.write(about="reading") as tx:
            read = (source.ref for source in result.sources)
            tx.audit.note_reading(principal.tenant, principal.name, "query", read)
        return result

    def run(
        self,
        scope: Scope,
        sql: str,
        *,
        max_rows: int = 1000,
        parameters: Parameters | None = None,
        check: Callable[[], None] = _carry_on,
    ) -> QueryResult:
        """Parameters are bound to `:name`. The query is killed as soon as `check` raises."""
        if not 1 <= max_rows <= limits.MAX_QUERY_ROWS:
            raise InvalidInput(f"max_rows is {max_rows}.", f"Ask for 1 to {limits.MAX_QUERY_ROWS:,} rows.")
        reading = self._read(sql, check)
        bound = _bound(reading, parameters or {})
        attempt = partial(self._attempt, scope, reading, bound, max_rows, check)
        # The process may still hold the tables from the last query, and reading their rows is most of the work.
        result = attempt(with_rows=False) or attempt(with_rows=True)
        assert result
        return replace(result, sql=sql.strip())

    def _attempt(
        self,
        scope: Scope,
        reading: ParsedSelect,
        parameters: Parameters,
        max_rows: int,
        check: Callable[[], None],
        *,
        with_rows: bool,
    ) -> QueryResult | None:
        with self._catalog.read() as tx:
            entries = self._entries(tx, scope, reading)
            infos = [entry.info(tx) for entry, _ in entries]
            doubts = [doubt for entry, _ in entries for doubt in _doubts(tx, entry, reading)]
            held = [replace(e.held(tx, reading.columns, with_rows=with_rows), names=names) for e, names in entries]
        job = QueryJob(
            sql=reading.sql,
            tables=tuple(held),
            parameters=parameters,
            max_rows=max_rows,
            seconds=self._timeout,
            memory_mb=self._memory_mb,
        )
        try:
            result = self._in_child(partial(worker.run, job), check)
        except InvalidInput as error:
            if error.code not in ("unknown_column", "sql_failed"):
                raise
            hint = " ".join([*doubts, *map(_columns_of, infos), error.hint or QUOTING])
            raise InvalidInput(error.message, hint, error.code) from None
        return result and replace(result, sources=[info.source for info in infos], notes=[*result.notes, *doubts])

    def _read(self, sql: str, check: Callable[[], None]) -> ParsedSelect:
        if len(sql) > limits.MAX_SQL_CHARS:
            raise TooLarge(
                f"The query has {len(sql):,} characters, and the limit is {limits.MAX_SQL_CHARS:,}.",
                "Shorten it.",
                "sql_too_long",
            )
        if not _is_text(sql):
            raise bad_syntax("it holds a character that is not text.")
        sql = _BARE_NAME.sub(lambda found: f'{found[1]}"{found[2]}"' if found[2] else found[0], sql.lstrip("\ufeff"))
        return self._in_child(partial(worker.read, unicodedata.normalize("NFC", sql)), check)

    def _entries(
        self, tx: Transaction, scope: Scope, reading: ParsedSelect
    ) -> list[tuple[TableSource, tuple[Name, ...]]]:
        """Each table once, with the query's spellings of it."""
        directory = self._directory(tx, scope)
        found: dict[Name, tuple[TableSource, tuple[Name, ...]]] = {}
        for name in reading.tables:
            entry = directory.find(tx, name)
            found[entry.name] = entry, (*found.get(entry.name, (entry, ()))[1], name)
        return list(found.values())

    def _directory(self, tx: Transaction, scope: Scope) -> TableDirectory:
        scope = replace(scope, last_day=None)
        key = scope, tx.documents.corpus_version(scope.tenant)
        return self._directories.get(key, lambda: TableDirectory(tx, scope, self._outlines))

    def _in_child(self, job: Callable[[], T], check: Callable[[], None]) -> T:
        with self._limiter.turn(origin().tenant, check):
            return self._workers.run(job, check)


def _bound(reading: ParsedSelect, given: Parameters) -> Parameters:
    known = {folded(name): value for name, value in given.items()}
    for name in sorted(reading.parameters):
        value = known.get(folded(name))
        if value is None:
            raise InvalidInput(f"The parameter :{name} has no value.", "Give it one.", "missing_parameter")
        if not (_is_text(value) if isinstance(value, str) else isinstance(value, int) or math.isfinite(value)):
            raise InvalidInput(f"The parameter :{name} is neither text nor a number.", "Give it one of those.")
    return {name: known[folded(name)] for name in reading.parameters}


def _doubts(tx: Transaction, entry: TableSource, reading: ParsedSelect) -> Iterator[str]:
    """Those about rows, and about the columns that the query reads."""
    for doubt in entry.doubts(tx):
        about = folded(doubt.message)
        named = reading.columns is None or any(about.startswith(f'column "{name}"') for name in reading.columns)
        if named or not doubt.code.endswith("_column"):
            yield f"{entry.info(tx).source.title}: {doubt.message}"


def _is_text(text: str) -> bool:
    return "\0" not in text and text.encode(errors="replace").decode() == text


def _columns_of(table: TableInfo) -> str:
    shown = [f"{written(column.name)} ({column.type})" for column in table.columns[:_COLUMNS_IN_A_HINT]]
    return f"{table.name} has {', '.join(shown)}{' and more' * (len(table.columns) > len(shown))}."
