"""The commands that manage programs' keys."""

from typing import Annotated

from typer import Argument, Option, Typer

from citewell.cli.options import AsJson
from citewell.core.runs import Json

commands = Typer(help="Make, list and revoke keys for programs.", no_args_is_help=True)

_User = Annotated[str | None, Option(help="Whose key. By default, the admin's.")]


@commands.command()
def add(
    name: Annotated[str, Argument(help="What it is for.")],
    scopes: Annotated[
        list[str], Option("--scope", help="read, ask, upload, write, metrics, scim or admin. Repeat it.")
    ],
    user: _User = None,
    days: Annotated[float | None, Option(min=0, max=36_500, help="After which it expires.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key that may do only what its scopes allow, and show it once."""
    from datetime import UTC, datetime, timedelta

    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome

    until = None if days is None else (datetime.now(UTC) + timedelta(days=days)).isoformat()
    scopes = " ".join(scopes).lower().replace(",", " ").split()
    with connect() as client:
        made = client.call(
            Json, "POST", "keys", json={"name": name, "scopes": scopes, "user": user, "expires_at": until}
        )
    print_outcome(made, made["api_key"], as_json)


@commands.command("list")
def list_keys(user: _User = None, as_json: AsJson = False) -> None:
    """List a user's keys."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows

    with connect() as client:
        found = client.call(Json, "GET", "keys", params={"user": user} if user else {})
    rows = [
        (
            key["id"],
            key["name"] or "(their own)",
            ", ".join(key["scopes"] or ["all"]),
            (key["expires_at"] or "never")[:16],
        )
        for key in found["keys"]
    ]
    print_json(found) if as_json else print_rows(("Id", "Name", "Scopes", "Expires, UTC"), rows)


@commands.command()
def revoke(key_id: Annotated[str, Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Revoke a key, by the id that `list` shows."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped

    with connect() as client:
        key = client.call(Json, "DELETE", f"keys/{escaped(key_id)}")
    print_outcome(key, f"{key['id']} of {key['user']} is revoked.", as_json)
