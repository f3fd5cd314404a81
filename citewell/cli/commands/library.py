"""The commands that organise the library: rename, move, merge, change many documents at once, and collections."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from citewell.cli.commands.documents import Named, find
from citewell.cli.options import AsJson, AsUser, InCollection, InFolder, InForce, OwnedBy, ReadBy, Unasked, Words
from citewell.core.errors import InvalidInput
from citewell.core.runs import Json

Who = Annotated[list[str] | None, Option(metavar="WHO", help="user:NAME, group:NAME or everyone. Repeat it.")]
MoveTo = Annotated[str | None, Option(metavar="COLLECTION", help="Move to this collection. The readers stay.")]
NewOwner = Annotated[str | None, Option(metavar="USER", help="The new owner, who can then read and change it.")]


def edit(
    document: Named,
    key: Annotated[str | None, Option(help="Its new name, with any folder: hr/leave.docx.")] = None,
    title: Annotated[str | None, Option(help='Its title. "" goes back to that of the version in force.')] = None,
    move_to: MoveTo = None,
    give_to: NewOwner = None,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Rename a document, move it or change its owner. Its versions and citations stay."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome

    changes = _given(key=key, title=title, collection=move_to, owner=give_to)
    if not changes:
        raise InvalidInput("No change was given.", "Give --key, --title, --move-to or --give-to.")
    with connect(user) as client:
        now = client.call(Json, "PATCH", f"documents/{find(client, document, collection).id}", json=changes)
    said = f"{now['key']} is titled {now['title']!r}, in {now['collection']}, and owned by {now['owner']}."
    print_outcome(now, f"{said} Its readers: {', '.join(now['readers']) or 'its owner'}.", as_json)


def merge(
    document: Named,
    into: Annotated[str | None, Argument(help="The earlier document. Without it, one is only suggested.")] = None,
    effective_from: Annotated[str | None, Option(metavar="DATE", help="The newer one's first day in force.")] = None,
    confirm: Annotated[bool, Option("--confirm", help="Merge although more people can then read it.")] = False,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Make a document the newest version of another, or ask which one it looks like a version of."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.core.documents import VersionHints
    from citewell.core.records import dump

    with connect(user) as client:
        newer = find(client, document, collection)
        if into is None:
            hints = client.call(VersionHints, "GET", f"documents/{newer.id}/version-hints")
            said = show.hints_in_words(newer.id, hints) or "It does not look like a version of another document."
            return print_outcome(dump(hints), said, as_json)
        body = {"into": find(client, into, collection).id, "effective_from": effective_from, "confirm": confirm}
        merged = client.call(Json, "POST", f"documents/{newer.id}/merge", json=body)
    newest = merged["versions"][-1]
    start = newest["effective_from"] or "the start"
    said = f"{newer.key} is now version {newest['version']} of {merged['key']}, in force from {start}."
    return print_outcome(merged, said, as_json)


def bulk(
    collection: InCollection = None,
    folder: InFolder = "",
    search: Words = "",
    read_by: ReadBy = None,
    owned_by: OwnedBy = None,
    in_force: InForce = None,
    everything: Annotated[bool, Option("--all", help="Take the whole library, if there is no filter.")] = False,
    add_reader: Who = None,
    remove_reader: Who = None,
    set_reader: Annotated[
        list[str] | None, Option(metavar="WHO", help='Replace the readers. Repeat it, or give "" for none.')
    ] = None,
    move_to: MoveTo = None,
    give_to: NewOwner = None,
    effective_from: Annotated[str | None, Option(metavar="DATE", help="For each one's newest version.")] = None,
    effective_to: Annotated[str | None, Option(metavar="DATE", help="Its first day no longer in force.")] = None,
    delete: Annotated[bool, Option("--delete", help="Delete them, with all their versions.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count the documents.")] = False,
    yes: Unasked = False,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Share, move, date or delete all the documents that a filter matches."""
    from citewell.cli.connection import connect
    from citewell.cli.console import note, print_outcome
    from citewell.cli.dependents import ask_first
    from citewell.cli.progress import follow_run
    from citewell.core.documents import BulkResult, Selection
    from citewell.core.records import dump, load
    from citewell.core.runs import Run, result_of

    named = {"collection": collection, "folder": folder, "search": search, "reader": read_by, "owner": owned_by}
    wanted = {name: value for name, value in named.items() if value and value.strip("/ ")} | _given(in_force=in_force)
    if not wanted and not everything:
        raise InvalidInput("No filter was given.", "Give one such as --folder, or --all for the whole library.")
    edits = _given(readers=set_reader, add_readers=add_reader, remove_readers=remove_reader)
    change = {
        "edit": edits | _given(collection=move_to, owner=give_to),
        "dates": _given(effective_from=effective_from, effective_to=effective_to),
        "delete": delete,
    }
    with connect(user) as client:
        found = client.call(Selection, "POST", "documents/bulk/preview", json={"filter": wanted})
        if found.left_out:
            note(f"Left out, since they are private or not yours to change: {found.left_out:,}.", "yellow")
        if dry_run:
            return print_outcome(dump(found), f"Documents that would be changed: {found.count:,}.", as_json)
        if delete:
            ask_first(found.dependents, yes=yes)
        body = {"filter": wanted, "expected_count": found.count, **change}
        run = follow_run(client, client.call(Run, "POST", "documents/bulk", json=body))
    result = load(BulkResult, result_of(run))
    for each in result.refusals:
        note(f"error: {each.document_id}: {each.error.detail} {each.error.hint}", "red")
    said = f"Documents {'deleted' if delete else 'changed'}: {result.changed:,}."
    print_outcome(dump(result), said + f" Refused: {result.refused:,}." * bool(result.refused), as_json)
    if result.refused:
        raise Exit(1)
    return None


def _given(**options: object) -> Json:
    return {name: value for name, value in options.items() if value is not None}


collections = Typer(help="List, set up, rename and delete collections.", no_args_is_help=True)


@collections.command("list")
def list_collections(user: AsUser = None, as_json: AsJson = False) -> None:
    """List the collections, with their writers and the readers that their new documents get."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows

    with connect(user) as client:
        listed = client.call(Json, "GET", "collections")
    rows = [(each["name"], ", ".join(each["writers"]), _readers(each)) for each in listed["collections"]]
    print_json(listed) if as_json else print_rows(("Name", "Writers", "New documents' readers"), rows)


@collections.command("set")
def set_collection(
    name: str,
    writer: Who = None,
    reader: Annotated[list[str] | None, Option(metavar="WHO", help="For new documents that are given none.")] = None,
    no_readers: Annotated[bool, Option("--no-readers", help="Stop giving new documents their readers.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a collection, or change it. To change the readers of the documents that it has, use `citewell bulk`."""
    changes = _given(writers=writer, readers=reader) | ({"readers": None} if no_readers else {})
    _change("PUT", name, changes, "The collection {name} is set. Its new documents' readers: {readers}.", as_json)


@collections.command("rename")
def rename_collection(name: str, new_name: str, as_json: AsJson = False) -> None:
    """Rename a collection. It keeps its documents and its settings."""
    _change("PATCH", name, {"name": new_name}, "The collection is now called {name}.", as_json)


@collections.command("delete")
def delete_collection(name: str, as_json: AsJson = False) -> None:
    """Delete a collection that has no documents."""
    _change("DELETE", name, None, "Deleted the collection {name}.", as_json)


def _change(method: str, name: str, body: Json | None, said: str, as_json: bool) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped

    with connect(None) as client:
        collection = client.call(Json, method, f"collections/{escaped(name)}", json=body)
    print_outcome(collection, said.format(name=collection["name"], readers=_readers(collection)), as_json)


def _readers(collection: Json) -> str:
    return "not set" if collection["readers"] is None else ", ".join(collection["readers"]) or "their owners"
