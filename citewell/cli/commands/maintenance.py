"""The commands that keep the documents and the index up to date."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from citewell.cli.options import AsJson
from citewell.core.runs import Json, Run, result_of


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
