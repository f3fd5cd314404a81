"""The commands that make and list reports."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citewell.cli.options import AsJson, AsOf, AsUser, InCollection

_SENT = {False: "ready", True: "ready; a send failed"}
_WHY_NOT = {"source_deleted": "erased with a source", "source_unreadable": "withheld: you cannot read a source"}


def report(
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it: .md, .html, .docx, .pdf or .xlsx.")],
    request: Annotated[str, Argument(help="What it is to be about, in quotes.")] = "",
    template: Annotated[str | None, Option(metavar="NAME", help="A saved template, or a TOML file of one.")] = None,
    parameters: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Repeat it for several.")
    ] = None,
    again: Annotated[str | None, Option(metavar="ID", help="Make this report again, as it was asked for.")] = None,
    destination: Annotated[
        str | None, Option("--for", metavar="DESTINATION", help="With --again: only from what is shared there.")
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
    from citewell.client.transport import escaped
    from citewell.core.errors import InvalidInput
    from citewell.core.reports import ReportFormat
    from citewell.core.runs import Json, Run, result_of

    kind = out.suffix.lower().removeprefix(".")
    if kind not in get_args(ReportFormat):
        raise InvalidInput(f"{out} names no format.", f"End it in one of: {', '.join(get_args(ReportFormat))}.")
    if wrong := next((each for each in parameters or () if "=" not in each), None):
        raise InvalidInput(f"--set {wrong} gives no value.", "Write NAME=VALUE.")
    if again and (request or template or parameters or as_of or collection):
        raise InvalidInput("--again repeats the report as it was asked for.", "Leave the request and its filters out.")
    if destination and not again:
        raise InvalidInput("--for needs a report to make again.", "Add --again ID. `citewell reports` shows the ids.")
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
    path, body = (f"reports/{escaped(again)}/remake", {"destination": destination}) if again else ("runs", given)
    with connect(user, models=True) as client, console.working("Making the report"):
        result = result_of(client.settled(client.call(Run, "POST", path, json=body).id))
        out.write_bytes(client.report_file(result["report_id"], kind))
    for fallback in result["degraded"]:
        console.note(f"note: {fallback['message']}", "yellow")
    console.print_outcome(result, f"Wrote {out} ({result['report_id']}).", as_json)


def reports(user: AsUser = None, as_json: AsJson = False) -> None:
    """List your reports, and those that have lost a source."""
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.core.records import load
    from citewell.core.reports import Report, UnavailableReport
    from citewell.core.runs import Json

    with connect(user) as client:
        listed = client.call(Json, "GET", "reports")
    if as_json:
        return console.print_json({name: listed[name] for name in ("reports", "unavailable")})
    rows = [
        (each.created_at, each.id, each.title + f" (as of {each.as_of})" * bool(each.as_of), _SENT[each.send_failed])
        for each in load(list[Report], listed["reports"])
    ]
    lost = load(list[UnavailableReport], listed["unavailable"])
    rows += [(each.created_at, each.id, each.request, _WHY_NOT[each.reason]) for each in lost]
    if not rows:
        return console.out.print("There are no reports.")
    newest_first = ((f"{made.astimezone():%Y-%m-%d %H:%M}", *rest) for made, *rest in sorted(rows, reverse=True))
    console.print_rows(("Made", "Id", "Report", "State"), newest_first)
    if lost:
        console.note("To make one again: citewell report --again ID --out FILE")
    return None
