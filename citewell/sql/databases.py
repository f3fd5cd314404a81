"""Registering databases, and saying who may read what in them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from citewell.access.names import checked_name, checked_readers
from citewell.access.policy import require_host_admin
from citewell.core.documents import Dependents
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import CitewellError, InvalidInput, NotFound, StateConflict, Unavailable
from citewell.core.principal import Principal
from citewell.core.records import dump, new_id
from citewell.processes.workers import Failures, Workers
from citewell.sql import worker
from citewell.sql.addresses import checked_url, shown
from citewell.sql.info import Database, DatabaseTable
from citewell.sql.jobs import RemoteOutline
from citewell.sql.names import distinct, folded, written
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.sql_sources import DatabaseRow, DatabaseTableRow
from citewell.store.queries.versions import TABLE_PREFIX

ByTable = Mapping[str, Sequence[str]]
Readers = Sequence[str] | ByTable
"""For every table, or for each one that is named."""

_ENGINES_OWN = ("main", "memory", "temp", "system", "information_schema", "pg_catalog")
_SURVEY_SECONDS, _SURVEY_MEMORY_MB = 120, 1_000
_ACTION = "manage databases"


def _unsurveyed(_: float = 0) -> CitewellError:
    return Unavailable(
        f"The database's tables could not be listed within {_SURVEY_SECONDS} seconds and {_SURVEY_MEMORY_MB:,} MB.",
        "Register it as a user that can read only the tables that are needed.",
        "database_unavailable",
    )


class Databases:
    def __init__(self, catalog: Catalog, data_folder: Path) -> None:
        self._catalog = catalog
        self._data_folder = data_folder

    def listed(self, principal: Principal) -> list[Database]:
        require_host_admin(principal, _ACTION)
        with self._catalog.read() as tx:
            return [_database(row, tx.databases.tables(row)) for row in tx.databases.of(principal.tenant)]

    def try_out(self) -> Iterator[tuple[str, CitewellError | None]]:
        """Each tenant's databases by name, with what stops them from being read. It checks no permission."""
        with self._catalog.read() as tx:
            rows = tx.databases.everyones()
        for row in rows:
            try:
                _survey(row.url)
            except CitewellError as error:
                yield row.name, error
            else:
                yield row.name, None

    def get(self, principal: Principal, name: str) -> Database:
        with self._catalog.read() as tx:
            row = _registered(tx, principal, name)
            return _database(row, tx.databases.tables(row))

    def add(
        self,
        principal: Principal,
        name: str,
        url: str,
        *,
        readers: Readers | None = None,
        hidden_columns: ByTable | None = None,
        authority: int | None = None,
    ) -> Database:
        """A table that is given no readers is for admins alone."""
        require_host_admin(principal, _ACTION)
        name, url = _checked(name), checked_url(url, self._data_folder)
        outlines = _survey(url)
        with self._catalog.write() as tx:
            if tx.databases.named(principal.tenant, name):
                raise StateConflict(f"There is a database named {name}.", "Remove it, or choose another name.")
            tx.accounts.ensure_tenant(principal.tenant)
            row = tx.databases.add(principal.tenant, name, url)
            saved = _save(tx, row, _surveyed(row, [], outlines), readers, hidden_columns, authority)
            tx.audit.note(principal, "database", name, "added", _changes(_database(row, []), saved))
            return saved

    def change(
        self,
        principal: Principal,
        name: str,
        *,
        readers: Readers | None = None,
        hidden_columns: ByTable | None = None,
        authority: int | None = None,
        refresh: bool = False,
        expected: Expected | None = None,
    ) -> Database:
        """What is left out stays. With `refresh`, the tables and columns are first listed again."""
        with self._catalog.read() as tx:
            url = _registered(tx, principal, name).url
        outlines = _survey(checked_url(url, self._data_folder)) if refresh else None
        with self._catalog.write() as tx:
            row = _registered(tx, principal, name)
            if row.url != url:
                raise StateConflict("The database was registered again meanwhile.", "Try again.")
            before = tx.databases.tables(row)
            _require_unchanged(expected or {}, row, before)
            tables = before if outlines is None else _surveyed(row, before, outlines)
            _erase(tx, {table.id for table in before} - {table.id for table in tables})
            saved = _save(tx, row, tables, readers, hidden_columns, authority)
            tx.audit.note(principal, "database", row.name, "changed", _changes(_database(row, before), saved))
            return saved

    def dependents(self, principal: Principal, name: str) -> Dependents:
        """What would be erased if it were removed."""
        with self._catalog.read() as tx:
            tables = tx.databases.tables(_registered(tx, principal, name))
            return tx.reports.dependents(principal, [table.id for table in tables])

    def remove(self, principal: Principal, name: str) -> Database:
        """Forgets it, with all that was read from it. The database itself is not touched."""
        with self._catalog.write() as tx:
            row = _registered(tx, principal, name)
            tables = tx.databases.tables(row)
            _erase(tx, {table.id for table in tables})
            tx.databases.delete(row)
            tx.audit.note(principal, "database", row.name, "removed")
            return _database(row, tables)


def _checked(name: str) -> str:
    if ":" in name or "@" in name:
        raise InvalidInput("A URL cannot be a database's name.", "Give the name first, and then the URL.", "bad_name")
    name = checked_name(name, "a database's name")
    if written(name) != name or name.lower() in _ENGINES_OWN:
        raise InvalidInput(
            f"{name!r} cannot be a database's name, since queries have to spell it.",
            "Use letters, digits and _, start with a letter, and avoid SQL's own words.",
            "bad_name",
        )
    return name


def _registered(tx: Transaction, principal: Principal, name: str) -> DatabaseRow:
    require_host_admin(principal, _ACTION)
    row = tx.databases.named(principal.tenant, name)
    if row is None:
        raise NotFound("There is no such database.", "List them with `citewell databases list`.")
    return row


def _survey(url: str) -> list[RemoteOutline]:
    failures = Failures("Listing a database's tables", _unsurveyed, _unsurveyed, _unsurveyed)
    with closing(Workers(_SURVEY_SECONDS, _SURVEY_MEMORY_MB, failures)) as workers:
        outlines = workers.run(partial(worker.survey, url))
    if not outlines:
        raise InvalidInput(
            "The database has no table that can be read.", "Check its name, and its user's privileges.", "no_tables"
        )
    return outlines


def _surveyed(
    database: DatabaseRow, before: Sequence[DatabaseTableRow], outlines: Sequence[RemoteOutline]
) -> list[DatabaseTableRow]:
    known = {(table.outline["schema"], table.outline["table"]): table for table in before}
    choices = [["_".join(filter(None, (outline.schema, outline.table)))] for outline in outlines]
    tables = []
    for name, outline in zip(distinct(choices, [not each.schema for each in outlines]), outlines, strict=True):
        table = known.get((outline.schema, outline.table)) or DatabaseTableRow(
            id=new_id(TABLE_PREFIX), database_id=database.id, name=name, readers=[], hidden_columns=[], outline={}
        )
        # A new column may be a hidden one under another name.
        new = [c.name for c in outline.columns if table.hidden_columns and c.name not in _columns(table)]
        hidden = list(dict.fromkeys([*table.hidden_columns, *new]))
        tables.append(replace(table, name=name, outline=dump(outline), hidden_columns=hidden))
    return tables


def _save(
    tx: Transaction,
    database: DatabaseRow,
    tables: Sequence[DatabaseTableRow],
    readers: Readers | None,
    hidden_columns: ByTable | None,
    authority: int | None,
) -> Database:
    by_name = {table.name: table for table in tables}
    if readers is not None:
        for given, own in (readers if isinstance(readers, Mapping) else dict.fromkeys(by_name, readers)).items():
            name = _among(given, list(by_name), "table", database.name)
            by_name[name] = replace(by_name[name], readers=checked_readers(own))
    for given, columns in (hidden_columns or {}).items():
        table = by_name[_among(given, list(by_name), "table", database.name)]
        known = [*_columns(table), *table.hidden_columns]
        hidden = {_among(c, known, "column", table.name) for c in ([columns] if isinstance(columns, str) else columns)}
        revision = table.revision + bool(hidden - set(table.hidden_columns))
        by_name[table.name] = replace(table, hidden_columns=sorted(hidden), revision=revision)
    if authority is not None:
        if abs(authority) >= 2**31:
            raise InvalidInput("The authority is too large.", "Use a small whole number, such as 1.")
        database = replace(database, authority=authority)
    tx.databases.save(database, list(by_name.values()))
    return _database(database, list(by_name.values()))


def _require_unchanged(expected: Expected, database: DatabaseRow, tables: Sequence[DatabaseTableRow]) -> None:
    """Readers and hidden columns are expected as they are given: by table, or readers for every table."""
    by_name = {table.name: table for table in tables}
    for field, seen in expected.items():
        if field == "authority":
            require_unchanged({field: seen}, vars(database))
            continue
        for given, own in (seen if isinstance(seen, Mapping) else dict.fromkeys(by_name, seen)).items():
            require_unchanged({field: own}, vars(by_name[_among(given, list(by_name), "table", database.name)]))


def _among(given: str, names: Sequence[str], what: str, owner: str) -> str:
    """A misspelt name is refused, since ignoring it would leave a column in view."""
    for name in names:
        if folded(given.strip()) in (folded(name), folded(f"{owner}.{name}")):
            return name
    raise InvalidInput(f"{owner} has no {what} {given[:60]!r}.", f"It has {', '.join(names[:60])}.", f"unknown_{what}")


def _erase(tx: Transaction, table_ids: set[str]) -> None:
    for table_id in table_ids:
        tx.runs.erase_derived(table_id)
    if table_ids:
        tx.marks.add("erase", new_id("del"))


def _columns(table: DatabaseTableRow) -> list[str]:
    return [column["name"] for column in table.outline["columns"]]


def _database(row: DatabaseRow, tables: Sequence[DatabaseTableRow]) -> Database:
    described = [
        DatabaseTable(
            id=table.id,
            name=table.name,
            readers=table.readers,
            columns=[name for name in _columns(table) if name not in table.hidden_columns],
            hidden_columns=table.hidden_columns,
            rows=table.outline["rows"],
        )
        for table in sorted(tables, key=lambda table: table.name)
    ]
    return Database(name=row.name, url=shown(row.url), authority=row.authority, tables=described)


def _changes(before: Database, after: Database) -> str:
    """What the audit log says of a change."""
    old, new = ({table.name: table for table in each.tables} for each in (before, after))
    said = [f"authority {after.authority}, was {before.authority}"] * (after.authority != before.authority)
    said += [f"table {name} is gone" for name in old if name not in new]
    for name, table in new.items():
        was, readers = old.get(name), ", ".join(table.readers) or "admins"
        if was is None:
            said.append(f"table {name} is new, for {readers}")
        elif was.readers != table.readers:
            said.append(f"table {name} is for {readers}, was for {', '.join(was.readers) or 'admins'}")
        hidden, shown = (was.hidden_columns, was.columns) if was else ([], table.columns)
        said += [f"hid {name}.{column}" for column in table.hidden_columns if column not in hidden]
        said += [
            f"showed {name}.{column} again" if column in hidden else f"{name}.{column} is new"
            for column in table.columns
            if column not in shown
        ]
    return "; ".join(said) or "nothing differs"
