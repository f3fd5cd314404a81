"""The commands that schedule reports."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from citewell.cli.commands.reports import FileFormat, Parameters, parameters_of
from citewell.cli.options import AsJson, AsUser

if TYPE_CHECKING:
    from citewell.core.runs import Json
    from citewell.core.schedules import Schedule, ScheduledRun

commands = Typer(help="Have a template's report made and sent at set times.", no_args_is_help=True)

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {"day": "* * *", "weekday": "* * MON-FRI", "month": "1 * *", "quarter": "1 1,4,7,10 *"}
_DAYS |= {day: f"* * {day[:3].upper()}" for day in _WEEKDAYS}
_STATES = {"incomplete": "not sent: a section failed", "waiting": "waits for approval", "unknown": "may have arrived"}

_Id = Annotated[str, Argument(metavar="ID")]
_Every = Annotated[str | None, Option(metavar="WHEN", help="day, weekday, monday to sunday, month or quarter.")]
_At = Annotated[str | None, Option(metavar="TIME", help="With --every. By default, 08:00.")]
_Cron = Annotated[str | None, Option(metavar="FIELDS", help="In place of --every, as in '0 8 * * MON'.")]
_Zone = Annotated[str | None, Option(metavar="ZONE", help="Such as Europe/Berlin. By default, the server's.")]
_Collections = Annotated[list[str] | None, Option("--collection", metavar="NAME", help="Read only this one.")]


@commands.command("list")
def list_schedules(user: AsUser = None, as_json: AsJson = False) -> None:
    """List your schedules, or as an admin everyone's, with their next and last runs."""
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.core.records import load
    from citewell.core.runs import Json
    from citewell.core.schedules import Schedule

    with connect(user) as client:
        found = client.call(Json, "GET", "schedules")
    if as_json:
        return console.print_json(found)
    if not found["schedules"]:
        return console.out.print("There are no schedules.")
    for each in load(list[Schedule], found["schedules"]):
        console.out.print(console.plain(f"{_in_words(each)}\n"))
    return None


@commands.command()
def add(
    template: str,
    destination: str,
    every: _Every = None,
    at: _At = None,
    cron: _Cron = None,
    timezone: _Zone = None,
    parameters: Parameters = None,
    format: FileFormat = "pdf",
    collection: _Collections = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Schedule a template to a destination, as in: add policy-brief board --every monday --at 08:00."""
    from citewell.core.errors import InvalidInput

    if not (when := _cron_of(every, at, cron)):
        raise InvalidInput("Say when it is to run.", "Add --every monday --at 08:00, or --cron.")
    given: Json = {"template": template, "destination": destination, "cron": when, "timezone": timezone}
    given |= {"parameters": parameters_of(parameters), "format": format, "collection": collection}
    _call("POST", "", given, user, as_json)


@commands.command()
def show(schedule_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Show one, with its last 20 runs."""
    _call("GET", schedule_id, None, user, as_json)


@commands.command()
def change(
    schedule_id: _Id,
    template: Annotated[str | None, Option(metavar="NAME")] = None,
    destination: Annotated[str | None, Option(metavar="NAME")] = None,
    every: _Every = None,
    at: _At = None,
    cron: _Cron = None,
    timezone: _Zone = None,
    parameters: Parameters = None,
    format: Annotated[str | None, Option(help="pdf, docx, xlsx, html or md.")] = None,
    collection: _Collections = None,
    take_over: Annotated[bool, Option("--take-over", help="For an admin: become its owner.")] = False,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Change what is given. --set replaces all its values."""
    given: Json = {"template": template, "destination": destination, "cron": _cron_of(every, at, cron)}
    given |= {"timezone": timezone, "parameters": parameters_of(parameters) or None, "format": format}
    _call("PATCH", schedule_id, given | {"collection": collection or None, "take_over": take_over}, user, as_json)


@commands.command()
def pause(schedule_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Stop one until it is resumed. A report that it has not sent yet is not sent."""
    _call("PATCH", schedule_id, {"paused": True}, user, as_json)


@commands.command()
def resume(schedule_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Start a paused or stopped one again, from its next time."""
    _call("PATCH", schedule_id, {"paused": False}, user, as_json)


@commands.command()
def run(schedule_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Make and send its report now, and wait for the outcome."""
    import time

    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.records import dump
    from citewell.core.schedules import Schedule

    path = f"schedules/{escaped(schedule_id)}"
    with connect(user, models=True) as client, console.working("Making and sending the report"):
        schedule = client.call(Schedule, "POST", f"{path}/run")
        while schedule.last_runs[0].state in ("making", "sending"):
            time.sleep(0.3)
            schedule = client.call(Schedule, "GET", path)
    console.print_outcome(dump(schedule), _run_in_words(schedule, schedule.last_runs[0]), as_json)
    if schedule.last_runs[0].state not in ("sent", "waiting"):
        raise SystemExit(1)


@commands.command()
def remove(schedule_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Remove one. Its reports stay."""
    _call("DELETE", schedule_id, None, user, as_json)


def _cron_of(every: str | None, at: str | None, cron: str | None) -> str | None:
    from citewell.core.errors import InvalidInput

    if (every and cron) or (at and not every):
        raise InvalidInput("The time is given in two ways, or in half of one.", "Give --every with --at, or --cron.")
    if not every:
        return cron
    days = [fields for name, fields in _DAYS.items() if every.strip().lower() in (name, f"{name}s")]
    if not days:
        raise InvalidInput(f"--every cannot be {every!r}.", f"Use one of: {', '.join(_DAYS)}.")
    for spelling in ("%H:%M", "%H.%M", "%H", "%I%p", "%I:%M%p"):
        with suppress(ValueError):
            clock = datetime.strptime((at or "08:00").replace(" ", ""), spelling)
            return f"{clock.minute} {clock.hour} {days[0]}"
    raise InvalidInput(f"--at {at} is no time of day.", "Write it like 08:00 or 5pm.")


def _call(method: str, schedule_id: str, body: "Json | None", user: str | None, as_json: bool) -> None:
    from citewell.cli import console
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.records import dump
    from citewell.core.schedules import Schedule

    with connect(user) as client:
        schedule = client.call(Schedule, method, f"schedules/{escaped(schedule_id)}".rstrip("/"), json=body)
    said = f"Removed {schedule.id}." if method == "DELETE" else _in_words(schedule)
    console.print_outcome(dump(schedule), said, as_json)


def _in_words(schedule: "Schedule") -> str:
    from citewell.core.schedules import WHY_STOPPED

    lines = [
        f"{schedule.id}: {schedule.template} to {schedule.destination}, as {schedule.format}, by {schedule.owner}",
        f"When: {schedule.when} ({schedule.timezone})",
        f"Stopped: {WHY_STOPPED[schedule.stopped]}"
        if schedule.stopped
        else f"Next: {_local(schedule, schedule.next_at)}",
        *(f"Ran:  {_run_in_words(schedule, each)}" for each in schedule.last_runs),
    ]
    return "\n  ".join(lines)


def _run_in_words(schedule: "Schedule", ran: "ScheduledRun") -> str:
    missed = f", also for {ran.missed:,} missed" * bool(ran.missed)
    facts = [_STATES.get(ran.state, ran.state), ran.report_id and f"({ran.report_id})", ran.detail]
    return f"{_local(schedule, ran.due_at)}{missed}: {' '.join(filter(None, facts))}"


def _local(schedule: "Schedule", moment: datetime | None) -> str:
    from zoneinfo import ZoneInfo

    return f"{moment.astimezone(ZoneInfo(schedule.timezone)):%a %Y-%m-%d %H:%M}" if moment else ""
