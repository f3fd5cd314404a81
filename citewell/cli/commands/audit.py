"""The commands for usage, the audit log and the review lists."""

import sys
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from citewell.cli.options import AsJson
from citewell.core.runs import Json

# The commands for usage and the audit log.

_Day = Annotated[str | None, Option(metavar="DATE")]


def usage(days: Annotated[int, Option(min=1, max=366)] = 30, as_json: AsJson = False) -> None:
    """Show what each user has searched, asked, stored and spent."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows

    with connect() as client:
        found = client.call(Json, "GET", "usage", params={"days": days})
    rows = [
        (
            each["name"],
            *(f"{each[count]:,}" for count in ("searches", "questions", "uploads", "tokens")),
            f"{each['dollars']:,.2f}",
            f"{each['storage_bytes'] / 1e6:,.1f}",
        )
        for each in (*found["users"], found["total"] | {"name": "(all)"})
    ]
    headings = ("User", "Searches", "Questions", "Uploads", "Tokens", "Dollars", "MB stored")
    print_json(found) if as_json else print_rows(headings, rows)


def audit(
    search: Annotated[str, Argument(help="Part of a document's name, a subject or a reason, or a request id.")] = "",
    actor: str | None = None,
    action: str | None = None,
    since: _Day = None,
    until: _Day = None,
    export: Annotated[Literal["jsonl", "csv"] | None, Option(help="Print every entry that fits, as a file.")] = None,
    verify: Annotated[bool, Option("--verify", help="Check that no entry was altered or removed.")] = False,
    head: Annotated[str | None, Option(metavar="HASH", help="Verify also against an earlier check's head.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the latest entries of the audit log, export it, or verify it."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_outcome, print_rows

    given = {"search": search, "actor": actor, "action": action, "since": since, "until": until}
    filters = {name: value for name, value in given.items() if value}
    with connect() as client:
        if verify or head:
            found = client.call(Json, "GET", "audit/verify", params={"head": head} if head else {})
            said = (
                found["fault"]
                or f"All {found['entries']:,} entries are intact. The head is {found['head'] or 'empty'}."
            )
            print_outcome(found, f"{said} {found['trimmed'] or ''}".strip(), as_json)
            raise Exit(int(not found["intact"]))
        if export:
            sys.stdout.buffer.writelines(client.export_audit(filters | {"format": export}))
            return
        found = client.call(Json, "GET", "audit", params=filters)
    names = ("actor", "action", "subject", "decision", "why")
    rows = [
        (entry["created_at"][:19].replace("T", " "), *(entry[name] for name in names))
        for entry in (each | {"subject": each["name"] or each["subject"]} for each in found["entries"])
    ]
    print_json(found) if as_json else print_rows(("UTC", *map(str.capitalize, names)), rows)


# The commands that tell admins what is wrong with the documents.


def conflicts(as_json: AsJson = False) -> None:
    """List the conflicts between documents that answers have met, the most frequent first."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.records import dump

    with connect() as client:
        listed = list(client.conflicts())
    print_json({"conflicts": [dump(each) for each in listed]}) if as_json else show.conflicts(listed)


def flags(as_json: AsJson = False) -> None:
    """List sentences in documents that read like instructions to a model."""
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, print_json
    from citewell.core.records import dump

    with connect() as client:
        listed = list(client.flags())
    if as_json:
        return print_json({"flags": [dump(flag) for flag in listed]})
    lines = [f"{flag.key}, version {flag.version}: {flag.message}" for flag in listed]
    return out.print(plain("\n".join(lines) or "No document is flagged."))
