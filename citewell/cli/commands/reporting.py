"""The command that makes a report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citewell.cli.options import AsJson, AsOf, AsUser, InCollection


def report(
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it: .md, .html, .docx, .pdf or .xlsx.")],
    request: Annotated[str, Argument(help="What it is to be about, in quotes.")] = "",
    template: Annotated[str | None, Option(metavar="NAME", help="A saved template, or a TOML file of one.")] = None,
    parameters: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Repeat it for several.")
    ] = None,
    as_of: AsOf = None,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Make a cited report, from a request or a template."""
    import tomllib
    from typing import get_args

    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.core.errors import InvalidInput
    from citewell.core.reports import ReportFormat
    from citewell.core.runs import Json, Run, result_of

    kind = out.suffix.lower().removeprefix(".")
    if kind not in get_args(ReportFormat):
        raise InvalidInput(f"{out} names no format.", f"End it in one of: {', '.join(get_args(ReportFormat))}.")
    if wrong := next((each for each in parameters or () if "=" not in each), None):
        raise InvalidInput(f"--set {wrong} gives no value.", "Write NAME=VALUE.")
    given: Json = {
        "kind": "report",
        "question": request,
        "template": template,
        "as_of": as_of,
        "collection": collection,
    }
    given["parameters"] = dict(each.split("=", 1) for each in parameters or ())
    try:
        if template and template.lower().endswith(".toml"):
            given["template"] = tomllib.loads(Path(template).read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InvalidInput(
            f"{template} is not valid TOML: {error}.", "Correct it, and save it as UTF-8.", "bad_template"
        ) from None
    with connect(user, models=True) as client, console.working("Making the report"):
        result = result_of(client.settled(client.call(Run, "POST", "runs", json=given).id))
        out.write_bytes(client.report_file(result["report_id"], kind))
    for fallback in result["degraded"]:
        console.note(f"note: {fallback['message']}", "yellow")
    console.print_outcome(result, f"Wrote {out} ({result['report_id']}).", as_json)
