"""The commands that add, list, share, delete and parse documents."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from citewell.cli.options import (
    AsJson,
    AsUser,
    InCollection,
    InFolder,
    InForce,
    OwnedBy,
    Password,
    ReadBy,
    Readers,
    Unasked,
    Words,
)
from citewell.core.dates import to_date
from citewell.core.documents import Diff, Document, FileOutcome, UploadFields, VersionHints
from citewell.core.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from citewell.client import Client


# The commands that add, list, share and delete documents.

_MOST_HINTED = 20

Named = Annotated[str, Argument(metavar="DOCUMENT", help="A document's key or id.")]


def add(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files and folders.", readable=False)],
    key: Annotated[str | None, Option(help="The document's name. The same key makes a new version.")] = None,
    readers: Readers = None,
    collection: InCollection = None,
    effective_from: Annotated[str | None, Option(metavar="DATE", help="The first day in force.")] = None,
    effective_to: Annotated[str | None, Option(metavar="DATE", help="The first day no longer in force.")] = None,
    authority: Annotated[int | None, Option(help="The document's rank among sources; higher wins.")] = None,
    password: Password = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Add files. A new one is for everyone, unless it or its collection has readers or it is like a restricted one."""
    from citewell.access.names import checked_readers
    from citewell.cli.connection import connect
    from citewell.cli.console import note
    from citewell.cli.progress import follow
    from citewell.connectors.folders import plan
    from citewell.connectors.uploader import BulkUploader

    fields = UploadFields(
        key=key,
        collection=collection,
        readers=checked_readers(readers) if readers else None,
        effective_from=to_date(effective_from, "--effective-from"),
        effective_to=to_date(effective_to, "--effective-to"),
        authority=authority,
    )
    files = plan(paths, fields)
    if not files:
        raise InvalidInput("There are no files to add.", "Give a file, or a folder that holds some.")
    with connect(user, models=True) as client:
        outcomes = follow(client, BulkUploader(client, password).add(files), len(files))
        hints = [] if as_json else list(_version_hints(client, outcomes))
    try:
        report(outcomes, as_json)
    finally:
        for said in hints:
            note(said, "yellow")


def _version_hints(client: "Client", outcomes: list[FileOutcome]) -> Iterator[str]:
    """For the new documents, unless they are so many that this is a first load."""
    from citewell.cli.show import hints_in_words

    new = {each.key: each.upload for each in outcomes if each.upload and each.upload.version == 1 and not each.error}
    for key, upload in new.items() if len(new) <= _MOST_HINTED else ():
        hints = client.call(VersionHints, "GET", f"documents/{upload.document_id}/version-hints")
        if said := hints_in_words(upload.document_id, hints):
            yield f"{key}: {said}"


def report(outcomes: list[FileOutcome], as_json: bool) -> None:
    """Prints what was added, and ends with status 1 if any file was not."""
    from citewell.cli import show
    from citewell.cli.console import print_json
    from citewell.core.records import dump

    if as_json:
        print_json({"files": [dump(outcome) for outcome in outcomes]})
    else:
        show.added(outcomes)
    if any(outcome.error for outcome in outcomes):
        raise Exit(1)


def list_documents(
    collection: InCollection = None,
    folder: InFolder = "",
    search: Words = "",
    read_by: ReadBy = None,
    owned_by: OwnedBy = None,
    in_force: InForce = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """List the documents."""
    from citewell.cli.connection import connect

    wanted = {"folder": folder, "search": search, "reader": read_by, "owner": owned_by, "in_force": in_force}
    with connect(user) as client:
        found = client.paged(Document, "documents", "documents", collection=collection, limit=1000, **wanted)
        _print(list(found), as_json)


def share(
    document: Named,
    readers: Annotated[
        list[str] | None, Argument(metavar="[WHO]...", help="user:NAME, group:NAME or everyone.")
    ] = None,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Replace a document's readers. With none, only its owner and the admins read it."""
    from citewell.cli.connection import connect

    with connect(user) as client:
        _print([client.share(find(client, document, collection).id, readers or [])], as_json)


def dates(
    document: Named,
    version: Annotated[int | None, Option(help="By default, the newest.")] = None,
    effective_from: Annotated[str | None, Option(metavar="DATE", help='The first day in force. "" clears it.')] = None,
    effective_to: Annotated[
        str | None, Option(metavar="DATE", help='The first day no longer in force. "" clears it.')
    ] = None,
    confirm: Annotated[
        bool, Option("--confirm", help="Clear the start although that changes which version is in force today.")
    ] = False,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Correct the days on which a version is in force."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.core.runs import Json

    given = {"effective_from": effective_from, "effective_to": effective_to}
    changes = {name: day for name, day in given.items() if day is not None}
    if not changes:
        raise InvalidInput("No date was given.", "Give --effective-from, --effective-to or both.")
    with connect(user) as client:
        found = find(client, document, collection)
        if version is None:
            version = max((each.version for each in found.versions if each.status != "withdrawn"), default=1)
        path = f"documents/{found.id}/versions/{version}"
        dated = client.call(Json, "PATCH", path, json=changes | {"confirm": confirm})
    days = f"from {dated['effective_from'] or 'the start'} to {dated['effective_to'] or 'no end'}"
    print_outcome(dated, f"Version {version} of {found.key} now runs {days}.", as_json)


def delete(
    document: Named,
    version: Annotated[int | None, Option(help="Withdraw this version only.")] = None,
    yes: Unasked = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be erased with it.")] = False,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Delete a document with all its versions, or withdraw one version."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.cli.dependents import ask_first, in_words
    from citewell.core.documents import Dependents
    from citewell.core.records import dump
    from citewell.core.runs import Json

    with connect(user) as client:
        found = find(client, document, collection)
        chosen = {} if version is None else {"version": version}
        dependents = client.call(Dependents, "GET", f"documents/{found.id}/dependents", params=chosen)
        if dry_run:
            return print_outcome(dump(dependents), in_words(dependents) or "Nothing was made from it.", as_json)
        ask_first(dependents, yes=yes)
        gone = client.call(
            Json, "DELETE", f"documents/{found.id}" + ("" if version is None else f"/versions/{version}")
        )
    done = f"Deleted {found.key}." if version is None else f"Withdrew version {version} of {found.key}."
    return print_outcome(gone, done, as_json)


def diff(
    document: Named,
    old: Annotated[int | None, Argument(help="By default, the version before the new one.")] = None,
    new: Annotated[int | None, Argument(help="By default, the newest version.")] = None,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two versions of a document."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.records import dump

    with connect(user) as client:
        found = find(client, document, collection)
        built = [version.version for version in found.versions if version.status in ("searchable", "ready")]
        if old is None and len(built) < 2:
            raise InvalidInput(f"{found.key} does not have two versions.", "Add another file under the same key.")
        between = {"old": built[-2] if old is None else old, "new": max(built, default=1) if new is None else new}
        changed = client.call(Diff, "GET", f"documents/{found.id}/diff", params=between)
    print_json(dump(changed)) if as_json else show.diff(changed)


def find(client: "Client", name: str, collection: str | None) -> Document:
    found = list(client.documents(collection, name)) if name else []
    if len(found) > 1:
        places = ", ".join(sorted(document.collection for document in found))
        raise InvalidInput(f"Several collections have a document {name!r}: {places}.", "Choose one with --collection.")
    if not found and not name.startswith("doc_"):
        raise NotFound(f"There is no document {name!r}.", "`citewell list` shows the keys.")
    return found[0] if found else client.document(name)


def _print(documents: list[Document], as_json: bool) -> None:
    from citewell.cli import show
    from citewell.cli.console import print_json
    from citewell.core.records import dump

    print_json({"documents": [dump(document) for document in documents]}) if as_json else show.documents(documents)


# The command that shows what a parser reads.


def parse(
    file: Annotated[Path, Argument(readable=False)],
    draw: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write each page there as a picture, with its blocks' boxes.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Read as a quick build does: no layout model and no OCR.")] = False,
    password: Password = None,
    as_json: AsJson = False,
) -> None:
    """Show the blocks that a file is read as. Nothing is stored."""
    from rich.progress import Progress

    from citewell.cli import show
    from citewell.cli.console import err, note, print_json
    from citewell.core.records import dump
    from citewell.core.settings import load_settings
    from citewell.ingest.preview import preview

    with (
        preview(file.expanduser(), password, load_settings()) as opened,
        Progress(console=err, transient=True, disable=not err.is_terminal) as display,
    ):
        task = display.add_task("Reading", total=None)
        parsed = opened.parse(
            thorough=not quick, progress=lambda done, of: display.update(task, completed=done, total=of)
        )
        if draw:
            for page, picture in opened.pictures(parsed):
                draw.mkdir(parents=True, exist_ok=True)
                (draw / f"{file.stem}-{page:04}.png").write_bytes(picture)
            note(f"The pages are in {draw}.")
    if as_json:
        shown = dump(parsed)
        internal = ("lines", "picture", "picture_digest")
        print_json(
            shown | {"blocks": [{k: v for k, v in block.items() if k not in internal} for block in shown["blocks"]]}
        )
    else:
        show.blocks(parsed)
