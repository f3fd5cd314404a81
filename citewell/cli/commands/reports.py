"""The commands that make, list, send and delete reports."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from citewell.cli.options import AsJson, AsOf, AsUser, DryRun, InCollection

if TYPE_CHECKING:
    from citewell.client import Client
    from citewell.core.reports import Report, ReportFormat
    from citewell.core.runs import Json

commands = Typer()

Out = Annotated[Path, Option(metavar="FILE", help="A .md, .html, .docx, .pdf or .xlsx file, or a folder to put it in.")]
Parameters = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Repeat it for several.")]
FileFormat = Annotated[str, Option(help="pdf, docx, xlsx, html or md.")]
_FolderFormat = Annotated[str | None, Option(help="For a folder: pdf, which is the default, docx, xlsx, html or md.")]
_Id = Annotated[str, Argument(metavar="ID")]
_WHY_NOT = {"source_deleted": "erased with a source", "source_unreadable": "withheld: you cannot read a source"}
_SEND_STATES = {"done": "sent", "waiting": "waits for approval", "unknown": "may have arrived", "started": "sending"}


def report(
    request: Annotated[str, Argument(help="What it is to be about, in quotes.")] = "",
    out: Out = Path(),
    format: _FolderFormat = None,
    template: Annotated[str | None, Option(metavar="NAME", help="A template's name, or a TOML or JSON file.")] = None,
    parameters: Parameters = None,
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
    from citewell.client.transport import escaped
    from citewell.core.errors import InvalidInput

    kind, values = format_of(out, format), parameters_of(parameters)
    if again and (request or template or parameters or as_of or collection):
        raise InvalidInput("--again repeats the report as it was asked for.", "Leave the request and its filters out.")
    if destination and not again:
        raise InvalidInput("--for needs a report to make again.", "Add --again ID. `citewell reports` shows the ids.")
    given: Json = {"kind": "report", "question": request, "as_of": as_of, "collection": collection}
    given |= {"template": template and template_of(template), "parameters": values}
    path, body = (f"reports/{escaped(again)}/remake", {"destination": destination}) if again else ("runs", given)
    write_report(path, body, out, kind, user, as_json)


@commands.callback(invoke_without_command=True)
def reports(context: Context, user: AsUser = None, as_json: AsJson = False) -> None:
    """List your reports, or download, send or delete one."""
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.core.records import load
    from citewell.core.reports import Report, UnavailableReport
    from citewell.core.runs import Json, RunSummary

    if context.invoked_subcommand:
        if user or as_json:
            context.fail(f"Put --as and --json after {context.invoked_subcommand}.")
        return None
    with connect(user) as client:
        listed = client.call(Json, "GET", "reports")
    if as_json:
        return console.print_json({name: listed[name] for name in ("reports", "unavailable", "unfinished")})
    rows = [
        (each.created_at, each.id, each.title + f" (as of {each.as_of})" * bool(each.as_of), _state(each))
        for each in load(list[Report], listed["reports"])
    ]
    lost = load(list[UnavailableReport], listed["unavailable"])
    rows += [(each.created_at, each.id, each.request, _WHY_NOT[each.reason]) for each in lost]
    rows += [(run.created_at, run.id, run.title, run.status) for run in load(list[RunSummary], listed["unfinished"])]
    if not rows:
        return console.out.print("There are no reports.")
    newest_first = ((f"{made.astimezone():%Y-%m-%d %H:%M}", *rest) for made, *rest in sorted(rows, reverse=True))
    console.print_rows(("Made", "Id", "Report", "State"), newest_first)
    if lost:
        console.note("To make one again: citewell report --again ID")
    return None


@commands.command()
def download(report_id: _Id, out: Out = Path(), format: _FolderFormat = None, user: AsUser = None) -> None:
    """Write a report to a file. In a folder, it is named by its title and day."""
    from citewell.cli import console
    from citewell.cli.connection import connect

    kind = format_of(out, format)
    with connect(user) as client:
        console.out.print(console.plain(f"Wrote {_written(client, report_id, out, kind)}."))


@commands.command()
def send(
    report_id: _Id,
    destination: str,
    format: FileFormat = "pdf",
    again: Annotated[bool, Option("--again", help="Send it even if it has been sent there before.")] = False,
    dry_run: DryRun = False,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Send a report to a destination."""
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.actions import Delivery
    from citewell.core.errors import StateConflict, Unavailable
    from citewell.core.records import dump
    from citewell.core.runs import Run, result_of

    path, given = f"reports/{escaped(report_id)}", {"destination": destination, "format": format}
    with connect(user) as client, console.working("Sending"):
        delivery = client.call(Delivery, "GET", f"{path}/delivery", params=given)
        if (delivery.sent_before or delivery.awaits_approval) and not (again or dry_run):
            cause = "has been sent there before" if delivery.sent_before else "already waits for approval to go there"
            raise StateConflict(f"This report {cause}.", "Add --again to send another copy.", "already_done")
        run = client.settled(client.call(Run, "POST", f"{path}/send", json=given | {"dry_run": dry_run}).id)
    outcome = {"status": "waiting", "detail": ""} if run.status == "waiting" else result_of(run)
    if outcome["status"] not in ("done", "waiting", "dry_run"):
        said = "The report may have arrived." if outcome["status"] == "unknown" else "The report was not sent."
        raise Unavailable(f"{said} {outcome['detail']}".strip(), "See `citewell reports sends`.", "not_sent", run.id)
    said = f"To {delivery.recipient}: {_SEND_STATES.get(outcome['status'], outcome['detail'])}"
    console.print_outcome(dump(run), said, as_json)


@commands.command()
def sends(report_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """List the attempts to send a report, and what came of each."""
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.actions import ReportSend
    from citewell.core.records import load
    from citewell.core.runs import Json

    with connect(user) as client:
        found = client.call(Json, "GET", f"reports/{escaped(report_id)}")["sends"]
    rows = [
        (
            f"{each.created_at.astimezone():%Y-%m-%d %H:%M}",
            each.arguments["destination"],
            each.arguments["format"],
            f"{_SEND_STATES.get(each.state, each.state)} {each.detail}".strip(),
        )
        for each in load(list[ReportSend], found)
    ]
    console.print_json({"sends": found}) if as_json else console.print_rows(("When", "To", "Format", "State"), rows)


@commands.command()
def delete(report_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Delete a report, or one that failed or was cancelled."""
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.runs import Json

    with connect(user) as client:
        deleted = client.call(Json, "DELETE", f"reports/{escaped(report_id)}")
    console.print_outcome(deleted, f"Deleted {report_id}.", as_json)


def write_report(path: str, body: "Json", out: Path, format: "ReportFormat", user: str | None, as_json: bool) -> None:
    """Starts the run at `path`, waits for its report, and writes that."""
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.core.runs import Run, result_of

    with connect(user, models=True) as client, console.working("Making the report"):
        result = result_of(client.settled(client.call(Run, "POST", path, json=body).id))
        file = _written(client, result["report_id"], out, format)
    for fallback in result["degraded"]:
        console.note(f"note: {fallback['message']}", "yellow")
    console.print_outcome(result, f"Wrote {file} ({result['report_id']}).", as_json)


def format_of(out: Path, given: str | None) -> "ReportFormat":
    """A file's name says it. For a folder it is the given one, or PDF."""
    from typing import get_args

    from citewell.core.errors import InvalidInput
    from citewell.core.reports import ReportFormat

    formats: tuple[ReportFormat, ...] = get_args(ReportFormat)
    wanted = ((given or "pdf") if out.is_dir() else out.suffix).lower().removeprefix(".")
    if given and given.lower().removeprefix(".") != wanted:
        raise InvalidInput(f"{out} is no {given} file.", "Give --out a folder, or leave --format out.")
    if found := next((each for each in formats if each == wanted), None):
        return found
    raise InvalidInput(f"{given or out} names no format.", f"End it in one of: {', '.join(formats)}.")


def parameters_of(settings: list[str] | None) -> dict[str, str]:
    from citewell.core.errors import InvalidInput

    if wrong := next((each for each in settings or () if "=" not in each), None):
        raise InvalidInput(f"--set {wrong} gives no value.", "Write NAME=VALUE.")
    return dict(each.split("=", 1) for each in settings or ())


def template_of(given: str) -> "str | Json":
    """What a .toml or .json file holds. Anything else is a template's name."""
    import json
    import tomllib

    from citewell.core.errors import InvalidInput

    kind = Path(given).suffix.upper().removeprefix(".")
    if kind not in ("TOML", "JSON"):
        return given
    try:
        text = Path(given).read_text(encoding="utf-8-sig")
        template: Json = tomllib.loads(text) if kind == "TOML" else json.loads(text)
    except ValueError as error:
        hint = "Correct it, and save it as UTF-8."
        raise InvalidInput(f"{given} is not valid {kind}: {error}.", hint, "bad_template") from None
    return template


def _written(client: "Client", report_id: str, out: Path, format: "ReportFormat") -> Path:
    """A file that is named for its report never takes another's place."""
    from itertools import count

    from citewell.client.transport import escaped
    from citewell.core.records import load
    from citewell.core.reports import ReportContent
    from citewell.core.runs import Json

    if out.is_dir():
        content = load(ReportContent, client.call(Json, "GET", f"reports/{escaped(report_id)}")["content"])
        first = out / content.file_name(format)
        names = (first.with_stem(f"{first.stem} ({n})") if n > 1 else first for n in count(1))
        out = next(each for each in names if not each.exists())
    out.write_bytes(client.download(report_id, format))
    return out


def _state(report: "Report") -> str:
    failed = f"incomplete: {report.failed_sections} of its sections failed"
    return (failed if report.failed_sections else "ready") + "; a send failed" * report.send_failed
