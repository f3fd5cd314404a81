"""The commands that keep the documents and the index up to date."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from citewell.cli.options import AsJson, AsUser, InCollection, Password, Readers
from citewell.core.documents import Synced, UploadFields
from citewell.core.errors import CitewellError
from citewell.core.runs import Json, Run, result_of

if TYPE_CHECKING:
    from citewell.connectors.sync import SourceListing


def sync(
    source: Annotated[str, Argument(metavar="FOLDER", help="A folder, or an fsspec URL such as s3://bucket/policies.")],
    watch: Annotated[bool, Option("--watch", help="Keep going, and sync whenever the folder changes.")] = False,
    interval: Annotated[float, Option(min=0.1, metavar="SECONDS", help="How often --watch looks.")] = 3.0,
    force: Annotated[
        bool, Option("--force", help="Remove documents although the folder is empty, and take over another folder's.")
    ] = False,
    readers: Readers = None,
    collection: InCollection = None,
    password: Password = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Add, version and remove documents to match a folder."""
    from citewell.access.names import checked_readers
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import note, print_json
    from citewell.cli.progress import follow
    from citewell.connectors import sync as syncing
    from citewell.core.records import dump

    given = UploadFields(readers=checked_readers(readers) if readers else None, collection=collection)

    def once(listing: "SourceListing", since: "SourceListing | None") -> Synced:
        # Connected for one pass only, so that other commands can use the data folder between passes.
        with connect(user, models=True) as client:
            done = syncing.sync(client, listing, force=force, password=password, since=since)
            done = replace(done, files=follow(client, done.files, len(done.files)))
        print_json(dump(done)) if as_json else show.synced(done)
        return done

    synced = syncing.list_source(source, given)
    failed = any(outcome.error for outcome in once(synced, None).files)
    if not watch:
        raise Exit(int(failed))
    seen, reported = synced, ""
    while True:
        time.sleep(interval)
        try:
            before, seen = seen, syncing.list_source(source, given)
            # A file that is still being copied differs from one look to the next.
            if seen.stamps == before.stamps != synced.stamps:
                once(seen, synced)
                synced = seen
            reported = ""
        except CitewellError as error:
            if str(error) != reported:
                note(f"error: {error}", "red")
            reported = str(error)


def reindex(as_json: AsJson = False) -> None:
    """Rebuild the index from the catalog, with the current models, while the old one serves."""
    from citewell.cli.console import note, print_outcome

    result = _run_to_end("reindex", models=True)
    print_outcome(result, f"The index is rebuilt. Versions built again: {result['rebuilt']}.", as_json)
    for failure in result["failed"]:
        note(f"error: {failure}", "red")
    raise Exit(int(bool(result["failed"])))


def compact(as_json: AsJson = False) -> None:
    """Remove the bytes of deleted documents from the data folder now."""
    from citewell.cli.console import print_outcome

    result = _run_to_end("compact", models=False)
    print_outcome(result, "The data folder is compacted.", as_json)


def glossary(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Lines such as `PTO = paid time off`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the glossary that questions are read with, or replace it with a file."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.ingest.parsers.charsets import decode

    body = {"text": decode(file.read_bytes())} if file else None
    with connect() as client:
        kept = client.call(Json, "PUT" if body else "GET", "glossary", json=body)
    shown = kept["text"].rstrip() or "You have no glossary of your own. Set one with `citewell glossary FILE`."
    print_outcome(kept, "The glossary is replaced." if file else shown, as_json)


def _run_to_end(path: str, *, models: bool) -> Json:
    from citewell.cli.connection import connect
    from citewell.cli.progress import follow_run

    with connect(models=models) as client:
        return result_of(follow_run(client, client.call(Run, "POST", path)))
