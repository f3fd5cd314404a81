"""The commands that keep playbooks."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from citewell.cli.options import AsJson, AsUser, Readers, Unasked

commands = Typer(help="Add, list, share and delete the agent's playbooks.", no_args_is_help=True)


@commands.command()
def add(
    paths: Annotated[list[Path], Argument(metavar="FOLDER...", help="Folders with a SKILL.md, or folders of those.")],
    readers: Readers = None,
    as_json: AsJson = False,
) -> None:
    """Add playbooks, or new versions of them. A bad one is reported and stops no other."""
    from citewell.agent.learning.skills import folders_in, read_folder
    from citewell.cli.connection import connect
    from citewell.cli.console import note, out, plain, print_json
    from citewell.core.errors import InvalidInput, TooLarge
    from citewell.core.runs import Json

    folders, added = [folder for path in paths for folder in folders_in(path.expanduser().resolve())], []
    with connect() as client:
        for folder in folders:
            try:
                files, warnings = read_folder(folder)
                made = client.call(
                    Json, "POST", "playbooks", json={"files": files, "folder": folder.name, "readers": readers}
                )
            except (InvalidInput, TooLarge) as error:
                note(f"error: {folder.name}: {error}", "red")
                continue
            added.append(made | {"warnings": [*warnings, *made["warnings"]]})
            if not as_json:
                out.print(
                    plain(f"{made['name']}: version {made['version']}, for {', '.join(made['readers']) or 'admins'}.")
                )
            for warning in added[-1]["warnings"]:
                note(f"warning: {made['name']}: {warning}", "yellow")
    if as_json:
        print_json({"playbooks": added})
    raise Exit(int(len(added) < len(folders)))


@commands.command("list")
def list_playbooks(user: AsUser = None, as_json: AsJson = False) -> None:
    """List them."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows
    from citewell.core.runs import Json

    with connect(user) as client:
        found = client.call(Json, "GET", "playbooks")
    rows = [
        (
            each["name"],
            str(each["version"]),
            ", ".join(each["readers"]),
            "(manual) " * each["manual"] + each["description"],
        )
        for each in found["playbooks"]
    ]
    print_json(found) if as_json else print_rows(("Name", "Version", "Readers", "Description"), rows)


@commands.command()
def show(
    name: str, version: Annotated[int | None, Option(min=1)] = None, user: AsUser = None, as_json: AsJson = False
) -> None:
    """Print a playbook's files."""
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, print_json
    from citewell.client.transport import escaped
    from citewell.core.runs import Json

    with connect(user) as client:
        found = client.call(Json, "GET", f"playbooks/{escaped(name)}", params={"version": version} if version else {})
    if as_json:
        return print_json(found)
    for path, text in found["files"].items():
        out.print(plain(f"{path}\n", "cyan") + plain(text))
    return None


@commands.command()
def share(name: str, readers: Annotated[list[str], Argument(metavar="WHO...")], as_json: AsJson = False) -> None:
    """Replace a playbook's readers."""
    _change("PATCH", name, {"readers": readers}, "is shared", as_json)


@commands.command()
def delete(name: str, yes: Unasked = False, as_json: AsJson = False) -> None:
    """Delete a playbook, and the answers and reports that were made with it."""
    _change("DELETE", name, None, "is deleted", as_json, yes=yes)


def _change(method: str, name: str, body: object, outcome: str, as_json: bool, *, yes: bool = False) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.cli.dependents import ask_first
    from citewell.client.transport import escaped
    from citewell.core.documents import Dependents
    from citewell.core.runs import Json

    with connect() as client:
        if method == "DELETE":
            ask_first(client.call(Dependents, "GET", f"playbooks/{escaped(name)}/dependents"), yes=yes)
        found = client.call(Json, method, f"playbooks/{escaped(name)}", json=body)
    print_outcome(found, f"{found['name']} {outcome}.", as_json)
