"""The commands that keep reports' templates, and the destinations that reports may be sent to."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from citewell.cli.commands.reports import Out, Parameters, format_of, parameters_of, template_of, write_report
from citewell.cli.options import AsJson, AsUser

if TYPE_CHECKING:
    from citewell.core.runs import Json

commands = Typer(help="List, save, preview and remove reports' templates.", no_args_is_help=True)
destinations = Typer(help="List, allow and remove the places that reports are sent to.", no_args_is_help=True)

_Name = Annotated[str, Argument(metavar="NAME")]


@commands.command("list")
def list_templates(user: AsUser = None, as_json: AsJson = False) -> None:
    """List those that you may use, and the starters that come with Citewell."""
    from citewell.cli import console

    found = _call("GET", "templates", None, user)
    rows = [
        (name, each["title"], ", ".join(each["parameters"]), "saved" if name in found["templates"] else "starter")
        for name, each in (found["starters"] | found["templates"]).items()
    ]
    console.print_json(found) if as_json else console.print_rows(("Name", "Title", "Parameters", "Kind"), rows)


@commands.command()
def show(name: _Name, user: AsUser = None) -> None:
    """Print one as JSON, which `save` takes back from a .json file."""
    from citewell.cli import console
    from citewell.core.errors import NotFound
    from citewell.core.principal import fold

    found = _call("GET", "templates", None, user)
    if not (template := (found["starters"] | found["templates"]).get(fold(name))):
        raise NotFound("There is no such template.", "See `citewell templates list`.")
    console.print_json(template)


@commands.command()
def save(
    name: _Name,
    file: Annotated[Path, Argument(help="A .toml or .json file.")],
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Save a template under a name, in place of any that has it."""
    from citewell.cli import console
    from citewell.core.errors import InvalidInput

    if isinstance(template := template_of(str(file)), str):
        raise InvalidInput(f"{file} is no template's file.", "Give a .toml or a .json file.", "bad_template")
    console.print_outcome(_call("PUT", "templates", name, user, template), f"Saved {name}.", as_json)


@commands.command()
def preview(
    template: Annotated[str, Argument(help="A template's name, or a .toml or .json file.")],
    out: Out = Path(),
    parameters: Parameters = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Try a template out, and see why a query fails. The report is not kept."""
    body = {"template": template_of(template), "parameters": parameters_of(parameters)}
    write_report("templates/preview", body, out, format_of(out, None), user, as_json)


@commands.command()
def remove(name: _Name, user: AsUser = None, as_json: AsJson = False) -> None:
    """Remove a saved one. Its schedules stop."""
    from citewell.cli import console

    console.print_outcome(_call("DELETE", "templates", name, user), f"Removed {name}.", as_json)


@destinations.command("list")
def list_destinations(user: AsUser = None, as_json: AsJson = False) -> None:
    """List them. Only admins see the addresses."""
    from citewell.cli import console

    found = _call("GET", "destinations", None, user)
    rows = [(each["name"], each["address"], each["audience"]) for each in found["destinations"]]
    console.print_json(found) if as_json else console.print_rows(("Name", "Address", "Read by"), rows)


@destinations.command("add")
def add_destination(
    name: _Name,
    address: Annotated[str, Argument(help="An e-mail address, or a webhook's URL.")],
    audience: Annotated[str, Option(metavar="WHO", help="Who reads there: user:NAME, group:NAME or everyone.")],
    notices: Annotated[bool, Option("--notices", help="Tell that user there when something waits for them.")] = False,
    as_json: AsJson = False,
) -> None:
    """Allow sending there, in place of any destination of that name."""
    from citewell.cli import console

    made = _call("PUT", "destinations", name, None, {"address": address, "audience": audience, "notices": notices})
    secret = f" Its signing secret is {made['secret']}" * bool(made["secret"])
    console.print_outcome(made, f"Reports may be sent to {made['name']}.{secret}", as_json)


@destinations.command("remove")
def remove_destination(name: _Name, as_json: AsJson = False) -> None:
    """Remove one. Its schedules stop."""
    from citewell.cli import console

    console.print_outcome(_call("DELETE", "destinations", name, None), f"Removed {name}.", as_json)


def _call(method: str, kind: str, name: str | None, user: str | None, body: object = None) -> "Json":
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.runs import Json

    with connect(user) as client:
        return client.call(Json, method, kind if name is None else f"{kind}/{escaped(name)}", json=body)
