"""The commands that query tables and register databases."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from citewell.cli.options import AsJson, AsOf, AsUser, InCollection, Password, Readers, Unasked
from citewell.core.errors import InvalidInput
from citewell.core.runs import Json

if TYPE_CHECKING:
    from citewell.client import Client

commands = Typer(help="Register PostgreSQL and SQLite databases for queries.", no_args_is_help=True)


def sql(
    query: Annotated[str | None, Argument(help="One SELECT, in quotes. Without it, the tables are listed.")] = None,
    more_docs: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    docs: Annotated[
        list[Path] | None,
        Option(metavar="PATH...", help="Query only these files and folders, without adding them to the shared index."),
    ] = None,
    parameters: Annotated[
        list[str] | None, Option("--param", metavar="NAME=VALUE", help="The value of :NAME. Repeat it for several.")
    ] = None,
    max_rows: Annotated[int, Option(help="How many rows to show.")] = 1000,
    as_of: AsOf = None,
    collection: InCollection = None,
    password: Password = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Run SQL over spreadsheets, documents' tables and databases, or list the tables."""
    from os.path import exists

    from citewell.cli.connection import connect
    from citewell.cli.private_folder import private_copy

    if more_docs and not docs:
        raise InvalidInput("The query has to be one argument.", "Put it in quotes.")
    if docs and (user or collection):
        raise InvalidInput(
            "--docs queries files that are in no collection and have no readers.", "Leave out --as and --collection."
        )
    statement = {"max_rows": max_rows, "parameters": dict(_pair(each, "=", "NAME=VALUE") for each in parameters or [])}
    if not docs:
        with connect(user) as client:
            return _query(client, query, statement, {"as_of": as_of, "collection": collection}, as_json)
    # The words after `--docs FILE` arrive as arguments, and the query may be the last of them, or missing.
    words = [*([] if query is None else [query]), *(more_docs or [])]
    query = next((word for word in words if not exists(word) and len(word.split()) > 1), None)  # noqa: PTH110
    with private_copy([*docs, *(Path(word) for word in words if word != query)], password) as (client, documents):
        if not documents:
            raise Exit(1)
        return _query(client, query, statement, {"as_of": as_of, "documents": documents}, as_json)


@commands.command()
def add(
    name: Annotated[str, Argument(help="What queries call it.")],
    url: Annotated[
        str, Argument(envvar="CITEWELL_NEW_DATABASE", help="postgresql://USER:PASSWORD@HOST/DATABASE or a SQLite file.")
    ],
    readers: Readers = None,
    hide: Annotated[list[str] | None, Option(metavar="TABLE.COLUMN", help="Repeat it for several.")] = None,
    authority: Annotated[int | None, Option(help="Its weight in a conflict with a document.")] = None,
    as_json: AsJson = False,
) -> None:
    """Register a database. Without --reader, its tables are for admins alone."""
    hidden: dict[str, list[str]] = {}
    for table, column in (_pair(each, ".", "TABLE.COLUMN") for each in hide or []):
        hidden.setdefault(table, []).append(column)
    # A running server has another working folder.
    if (path := Path(url.removeprefix("sqlite:///"))).is_file():
        url = f"sqlite:///{path.resolve()}"
    body = {"name": name, "url": url, "readers": readers, "hidden_columns": hidden, "authority": authority}
    _manage("POST", "", body, as_json)


@commands.command("list")
def list_databases(as_json: AsJson = False) -> None:
    """List the databases, with each table's readers and hidden columns."""
    from citewell.cli import show_tables
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.records import load
    from citewell.sql.info import Database

    with connect() as client:
        found = client.call(Json, "GET", "databases")["databases"]
    print_json(found) if as_json else show_tables.databases(load(list[Database], found))


@commands.command()
def share(
    name: str,
    who: Annotated[list[str] | None, Argument(help="user:NAME, group:NAME or everyone. None leaves admins.")] = None,
    tables: Annotated[list[str] | None, Option("--table", help="Only this table. Repeat it for several.")] = None,
    as_json: AsJson = False,
) -> None:
    """Replace the readers of a database's tables."""
    _manage("PATCH", name, {"readers": dict.fromkeys(tables, who or []) if tables else who or []}, as_json)


@commands.command()
def hide(
    name: str,
    table: str,
    columns: Annotated[list[str], Argument(help="The columns to hide, besides those that are hidden.")],
    undo: Annotated[bool, Option("--undo", help="Show these columns again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Hide columns from everyone."""
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.sql.info import Database
    from citewell.sql.names import folded

    with connect() as client:
        tables = client.call(Database, "GET", f"databases/{escaped(name)}").tables
    own = [each for each in tables if folded(table.strip()) in (folded(each.name), folded(f"{name}.{each.name}"))]
    hidden = [column for each in own for column in each.hidden_columns]
    hidden = [column for column in hidden if folded(column) not in map(folded, columns)] if undo else hidden + columns
    _manage("PATCH", name, {"hidden_columns": {table: hidden}}, as_json)


@commands.command()
def refresh(name: str, as_json: AsJson = False) -> None:
    """List a database's tables and columns again, after they have changed."""
    _manage("POST", name, None, as_json, "/refresh")


@commands.command()
def remove(name: str, yes: Unasked = False, as_json: AsJson = False) -> None:
    """Forget a database, and erase the answers that were made from it."""
    _manage("DELETE", name, None, as_json, yes=yes)


def _query(client: "Client", query: str | None, statement: Json, filters: Json, as_json: bool) -> None:
    from citewell.cli import show_tables
    from citewell.cli.console import print_json
    from citewell.core.records import dump, load
    from citewell.sql.info import TableInfo

    if query is not None:
        result = client.sql(query, **statement | filters)
        return print_json(dump(result)) if as_json else show_tables.result(result)
    params, found = {name: value for name, value in filters.items() if value} | {"cursor": 0}, []
    while params["cursor"] is not None:
        page = client.call(Json, "GET", "tables", params=params)
        found += page["tables"]
        params["cursor"] = page["next_cursor"]
    return print_json(found) if as_json else show_tables.tables(load(list[TableInfo], found))


def _manage(method: str, name: str, body: Json | None, as_json: bool, action: str = "", *, yes: bool = False) -> None:
    from citewell.cli import show_tables
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, print_json
    from citewell.cli.dependents import ask_first
    from citewell.client.transport import escaped
    from citewell.core.documents import Dependents
    from citewell.core.records import dump
    from citewell.sql.info import Database

    with connect() as client:
        if method == "DELETE":
            ask_first(client.call(Dependents, "GET", f"databases/{escaped(name)}/dependents"), yes=yes)
        database = client.call(Database, method, f"databases/{escaped(name)}{action}".rstrip("/"), json=body)
    if as_json:
        print_json(dump(database))
    elif method == "DELETE":
        out.print(plain(f"{database.name}: removed"))
    else:
        show_tables.databases([database])


def _pair(text: str, sign: str, form: str) -> tuple[str, str]:
    left, found, right = text.partition(sign)
    if not found or not left.strip():
        raise InvalidInput(f"{text[:60]!r} cannot be read.", f"Write {form}.")
    return left.strip(), right
