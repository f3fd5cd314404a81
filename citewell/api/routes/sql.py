"""Routes for SQL, and for the databases that it may read."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import StrictFloat, StrictInt, StrictStr

from citewell.api.bodies import Limit, RequestBody, sent
from citewell.api.dependencies import (
    Caller,
    SqlDep,
)
from citewell.core.documents import Dependents
from citewell.core.results import QueryResult
from citewell.sql.info import Database, TableInfo
from citewell.sql.scopes import filtered

router = APIRouter(prefix="/v1")


class SqlRequest(RequestBody):
    sql: str
    parameters: dict[str, StrictStr | StrictInt | StrictFloat] | None = None
    max_rows: int = 1000
    as_of: str | None = None
    collection: str | list[str] | None = None
    documents: list[str] | None = None


class DatabaseFields(RequestBody):
    readers: list[str] | dict[str, list[str]] | None = None
    hidden_columns: dict[str, list[str]] | None = None
    authority: int | None = None


class DatabaseChanges(DatabaseFields):
    """`expected` has fields as you last read them. If one has changed since, nothing is saved."""

    expected: DatabaseFields | None = None


class NewDatabase(DatabaseFields):
    name: str
    url: str


@dataclass(frozen=True)
class TablePage:
    tables: list[TableInfo]
    next_cursor: str | None


@dataclass(frozen=True)
class DatabaseList:
    databases: list[Database]
    next_cursor: str | None = None


@router.post("/sql")
def run_sql(body: SqlRequest, sql: SqlDep, caller: Caller) -> QueryResult:
    """Runs one SELECT over the tables that the caller may read."""
    scope = filtered(caller, body.as_of, body.collection, body.documents)
    return sql.tables.query(caller, scope, body.sql, body.max_rows, body.parameters)


@router.get("/tables")
def list_tables(
    sql: SqlDep,
    caller: Caller,
    as_of: str | None = None,
    collection: str | None = None,
    documents: Annotated[list[str] | None, Query()] = None,
    cursor: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    limit: Limit = 100,
) -> TablePage:
    """The tables that the caller may query, with their columns."""
    found = sql.tables.listed(filtered(caller, as_of, collection, documents), cursor, limit + 1)
    return TablePage(found[:limit], str(cursor + limit) if found[limit:] else None)


@router.post("/databases", status_code=201)
def add_database(body: NewDatabase, sql: SqlDep, caller: Caller) -> Database:
    """Registers a PostgreSQL or SQLite database. A table that is given no readers is for admins alone."""
    return sql.databases.add(caller, **body.model_dump())


@router.get("/databases")
def list_databases(sql: SqlDep, caller: Caller) -> DatabaseList:
    """For admins: the registered databases, without their passwords."""
    return DatabaseList(sql.databases.listed(caller))


@router.get("/databases/{name}")
def get_database(name: str, sql: SqlDep, caller: Caller) -> Database:
    """With its tables, their readers and their hidden columns."""
    return sql.databases.get(caller, name)


@router.patch("/databases/{name}")
def change_database(name: str, body: DatabaseChanges, sql: SqlDep, caller: Caller) -> Database:
    """Replaces the readers or the hidden columns of the tables that are named."""
    return sql.databases.change(caller, name, **body.model_dump(exclude={"expected"}), expected=sent(body.expected))


@router.post("/databases/{name}/refresh")
def refresh_database(name: str, sql: SqlDep, caller: Caller) -> Database:
    """Lists the database's tables and columns again."""
    return sql.databases.change(caller, name, refresh=True)


@router.get("/databases/{name}/dependents")
def get_databases_dependents(name: str, sql: SqlDep, caller: Caller) -> Dependents:
    """What was made from its tables, and would be erased with it."""
    return sql.databases.dependents(caller, name)


@router.delete("/databases/{name}")
def remove_database(name: str, sql: SqlDep, caller: Caller) -> Database:
    """Forgets the database, and erases the answers that were made from it."""
    return sql.databases.remove(caller, name)
