"""The commands that manage users."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer, confirm

from citewell.cli.options import AsJson
from citewell.core.runs import ACTIVE, Json, Run, result_of

commands = Typer(help="List, add, disable and erase users, and manage how they sign in.", no_args_is_help=True)


@commands.command("list")
def list_users(
    search: Annotated[str, Argument(help="Part of a name or of a group.")] = "", as_json: AsJson = False
) -> None:
    """List users with their groups, and say who comes from sign-on."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows

    with connect() as client:
        users = list(client.paged(Json, "users", "users", search=search))
    rows = [
        (each["name"], each["role"] + ", disabled" * each["disabled"], ", ".join(each["groups"]), each["sign_on"] or "")
        for each in users
    ]
    print_json({"users": users}) if as_json else print_rows(("Name", "Role", "Groups", "Sign-on"), rows)


@commands.command()
def add(
    name: str,
    groups: Annotated[list[str] | None, Option("--group", help="Repeat it for several.")] = None,
    admin: Annotated[bool, Option("--admin", help="Make the user an admin.")] = False,
    email: Annotated[str | None, Option(help="The address that Slack and connectors know them by.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a user, and show their key once."""
    user = {"name": name, "groups": groups or [], "role": "admin" if admin else "member", "email": email}
    _show_key("users", user, as_json)


@commands.command("email")
def set_email(name: str, address: str, as_json: AsJson = False) -> None:
    """Set the address that Slack and connectors know a user by. An empty one removes it."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped

    with connect() as client:
        user = client.call(Json, "PATCH", f"users/{escaped(name)}", json={"email": address})
    print_outcome(user, f"The address of {user['name']} is {user['email'] or 'removed'}.", as_json)


@commands.command()
def key(name: str, as_json: AsJson = False) -> None:
    """Replace all a user's keys with one. The name `admin` replaces a lost admin key."""
    from citewell.client.transport import escaped

    _show_key(f"users/{escaped(name)}/key", None, as_json)


@commands.command()
def link(name: str, as_json: AsJson = False) -> None:
    """Make a link that signs a user in to the running server's web app, once."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.errors import Unavailable
    from citewell.core.settings import load_settings
    from citewell.store.folder import DataFolder

    settings = load_settings()
    if settings.database_url and not settings.public_url:
        raise Unavailable("A link needs the servers' address.", "Set CITEWELL_PUBLIC_URL.", "bad_setting")
    if not settings.database_url and DataFolder(settings.home).server() is None:
        raise Unavailable(
            "No server is running on this data folder.", "Run `citewell serve`, or set CITEWELL_HOME to its folder."
        )
    with connect() as client:
        made = client.sign_in_link(name, settings.public_url)
    print_json({"link": made}) if as_json else print(made)


@commands.command()
def link_sign_on(
    name: str,
    subject: Annotated[str | None, Option(metavar="ID", help="The person's id at the provider.")] = None,
    as_json: AsJson = False,
) -> None:
    """Hand a user over to sign-on: to the person with that id, or else the next to sign on under the name."""
    _set_sign_on(name, {"subject": subject}, as_json)


@commands.command()
def unlink_sign_on(name: str, as_json: AsJson = False) -> None:
    """Forget who a user is to the sign-on provider, and end their sessions."""
    _set_sign_on(name, None, as_json)


@commands.command()
def disable(name: str, as_json: AsJson = False) -> None:
    """Shut a user out, and end their sessions, streams and runs."""
    _set_disabled(name, as_json, disabled=True)


@commands.command()
def enable(name: str, as_json: AsJson = False) -> None:
    """Let a disabled user in again."""
    _set_disabled(name, as_json, disabled=False)


@commands.command()
def erase(
    name: str,
    heir: Annotated[str, Option(metavar="USER", help="Who takes over what others may read or rely on.")] = "admin",
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go and what would stay.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a user with what is theirs alone, pass the rest to an heir, and verify that nothing is left."""
    import time

    from citewell.cli.connection import connect
    from citewell.cli.console import note, print_outcome, working
    from citewell.client.transport import escaped

    if dry_run or not yes:
        with connect() as client:
            preview = client.call(Json, "GET", f"users/{escaped(name)}/erasure")
        goes = ["Deleted for good:", "  their account, keys and preferences", *_holdings(preview["goes"])]
        words = "\n".join([*goes, f"Passed to {heir}:", *(_holdings(preview["stays"]) or ["  nothing"])])
        if dry_run:
            print_outcome(preview, words, as_json)
            return
        note(words, "")
        confirm(f"Erase {name}? It cannot be undone.", abort=True, err=True)
    with connect() as client, working("Erasing"):
        erased = client.call(Json, "DELETE", f"users/{escaped(name)}", params={"heir": heir})
        wanted = {"action": "erasure", "search": erased["id"]}
        while not (found := client.call(Json, "GET", "audit", params=wanted)["entries"]):
            if not client.call(Json, "GET", "runs", params={"kind": "compact", "status": ACTIVE})["runs"]:
                result_of(client.settled(client.call(Run, "POST", "compact").id))
            time.sleep(0.2)
    outcome, why = found[0]["decision"], found[0]["why"]
    said = f"{erased['name']} is erased, with {erased['documents_deleted']:,} documents: {outcome}. {why}"
    print_outcome(erased | {"outcome": outcome}, said.strip(), as_json)
    raise Exit(int(outcome != "verified"))


def _holdings(held: Json) -> list[str]:
    documents = [
        f"  document {each['key']} in {each['collection']}, for {', '.join(each['readers']) or 'its owner'}"
        for each in held["documents"]
    ]
    counted = ("conversations", "reports", "cases", "lessons", "handoffs")
    named = [f"  {kind}: {', '.join(held[kind])}" for kind in ("connections", "destinations") if held[kind]]
    return [*documents, *(f"  {kind}: {held[kind]:,}" for kind in counted if held[kind]), *named]


def _set_disabled(name: str, as_json: bool, *, disabled: bool) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped

    with connect() as client:
        user = client.call(Json, "PATCH", f"users/{escaped(name)}", json={"disabled": disabled})
    print_outcome(user, f"{user['name']} is {'disabled' if disabled else 'enabled'}.", as_json)


def _set_sign_on(name: str, link: Json | None, as_json: bool) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped

    with connect() as client:
        user = client.call(Json, "PUT" if link else "DELETE", f"users/{escaped(name)}/sign-on", json=link)
    print_outcome(user, f"{user['name']} is {'linked to' if link else 'unlinked from'} sign-on.", as_json)


def _show_key(path: str, body: Json | None, as_json: bool) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome

    with connect() as client:
        made = client.call(Json, "POST", path, json=body)
    print_outcome(made, made["api_key"], as_json)
