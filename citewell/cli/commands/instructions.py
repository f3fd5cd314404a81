"""The commands for what the chat model is told about the company and about the asker."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citewell.cli.options import AsJson, AsUser, InCollection
from citewell.core.runs import Json


def instructions(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="A text file with the instructions.")] = None,
    collection: InCollection = None,
    remove: Annotated[bool, Option("--remove", help="Remove them.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the company's instructions to the chat model, or replace them with a file."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.core.errors import InvalidInput
    from citewell.core.principal import fold
    from citewell.ingest.parsers.charsets import decode

    if file and remove:
        raise InvalidInput("A file and --remove were both given.", "Leave one out.")
    body = {"text": decode(file.read_bytes()) if file else "", "collection": collection} if file or remove else None
    with connect() as client:
        kept = client.call(Json, "PUT" if body else "GET", "instructions", json=body)
    if collection:
        kept["instructions"] = [each for each in kept["instructions"] if each["collection"] == fold(collection)]
    shown = "\n\n".join(
        f"For {each['collection'] or 'every question'}:\n{each['text']}" for each in kept["instructions"]
    )
    print_outcome(kept, shown or "There are no instructions. Set them with `citewell instructions FILE`.", as_json)


def profile(
    values: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Such as country=Spain.")] = None,
    forget: Annotated[list[str] | None, Option(metavar="NAME", help="Delete this field.")] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Show or change what the chat model is told about a user."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped
    from citewell.core.errors import InvalidInput
    from citewell.core.principal import fold

    changes = dict.fromkeys(forget or (), "")
    for given in values or ():
        name, equals, value = given.partition("=")
        if not equals:
            raise InvalidInput(f"{given[:60]!r} has no value.", "Write --set NAME=VALUE.")
        changes[name] = value
    path = "profile" if user is None else f"users/{escaped(user)}/profile"
    with connect() as client:
        found = client.call(Json, "GET", path)
        if changes:
            others = {name: value for name, value in found["fields"].items() if fold(name) not in map(fold, changes)}
            found = client.call(Json, "PUT", path, json={"fields": others | changes})
    lines = (
        f"{name}: {value}{' (from sign-on)' * (name in found['from_sign_on'])}"
        for name, value in found["fields"].items()
    )
    print_outcome(found, "\n".join(lines) or "The profile is empty. Add to it with --set NAME=VALUE.", as_json)
