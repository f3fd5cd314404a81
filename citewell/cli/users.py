"""The commands that manage users."""

from typing import Annotated

from typer import Option, Typer

from citewell.cli.options import AsJson
from citewell.core.runs import Json

commands = Typer(help="Add users, replace keys and make sign-in links.", no_args_is_help=True)


@commands.command()
def add(
    name: str,
    groups: Annotated[list[str] | None, Option("--group", help="Repeat it for several.")] = None,
    admin: Annotated[bool, Option("--admin", help="Make the user an admin.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a user, and show their key once."""
    _show_key("users", {"name": name, "groups": groups or [], "role": "admin" if admin else "member"}, as_json)


@commands.command()
def key(name: str, as_json: AsJson = False) -> None:
    """Replace a user's key. The name `admin` replaces a lost admin key."""
    from citewell.cli.client import escaped

    _show_key(f"users/{escaped(name)}/key", None, as_json)


@commands.command()
def link(name: str, as_json: AsJson = False) -> None:
    """Make a link that signs a user in to the running server's web app, once."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.errors import Unavailable
    from citewell.core.settings import load_settings
    from citewell.store.folder import DataFolder

    if DataFolder(load_settings().home).server() is None:
        raise Unavailable(
            "No server is running on this data folder.", "Run `citewell serve`, or set CITEWELL_HOME to its folder."
        )
    with connect() as client:
        made = client.sign_in_link(name)
    print_json({"link": made}) if as_json else print(made)


def _show_key(path: str, body: Json | None, as_json: bool) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import out, print_json

    with connect() as client:
        made = client.call(Json, "POST", path, json=body)
    print_json(made) if as_json else out.print(made["api_key"])
