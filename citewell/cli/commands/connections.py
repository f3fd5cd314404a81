"""The commands that connect MCP servers, agents and desks."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from citewell.cli.options import AsJson, AsUser, Readers

if TYPE_CHECKING:
    from citewell.core.connections import Connection

commands = Typer(help="Connect MCP servers, other agents and desks, and approve their tools.", no_args_is_help=True)

_Name = Annotated[str, Argument(metavar="NAME")]
_Tool = Annotated[str, Argument(metavar="TOOL")]


@commands.command("list")
def list_connections(user: AsUser = None, as_json: AsJson = False) -> None:
    """List them."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows
    from citewell.core.runs import Json

    with connect(user) as client:
        found = client.call(Json, "GET", "connections")
    rows = [
        (each["name"], each["kind"], each["url"], each["audience"] or _counted(each["tools"]))
        for each in found["connections"]
    ]
    print_json(found) if as_json else print_rows(("Name", "Kind", "URL", "Tools or audience"), rows)


@commands.command()
def add(
    name: _Name,
    kind: Literal["mcp", "a2a", "desk"],
    url: Annotated[str, Argument(help="An MCP server's endpoint, or an agent's address.")] = "",
    key: Annotated[str | None, Option(envvar="CITEWELL_PEER_KEY", help="Sent as a bearer token.")] = None,
    audience: Annotated[str | None, Option(metavar="WHO", help="Who reads what is handed to it.")] = None,
    description: Annotated[str | None, Option(help="What the agent or desk is for. The model is told.")] = None,
    readers: Readers = None,
    as_json: AsJson = False,
) -> None:
    """Connect one, by default for everyone, or change it. What you leave out stays, and an empty value clears it."""
    given = {"kind": kind, "url": url or None, "key": None if kind == "desk" else key, "readers": readers or None}
    given |= {"audience": audience, "description": description}
    _show(_call("PUT", [name], {field: value for field, value in given.items() if value is not None}), as_json)


@commands.command()
def show(
    name: _Name,
    refresh: Annotated[bool, Option("--refresh", help="Ask the server for its tools again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show one, with each tool's definition and digest."""
    _show(_call("POST", [name, "refresh"]) if refresh else _call("GET", [name]), as_json)


@commands.command()
def approve(
    name: _Name,
    tool: _Tool,
    digest: Annotated[str, Argument(help="As `show` printed it.")],
    reads_only: Annotated[bool, Option("--reads-only", help="Its calls need no approval.")] = False,
    as_json: AsJson = False,
) -> None:
    """Offer a server's tool to the agent, for as long as its definition stays as you read it."""
    _show(_call("PUT", [name, "tools", tool], {"digest": digest, "reads_only": reads_only}), as_json, tool)


@commands.command()
def withdraw(name: _Name, tool: _Tool, as_json: AsJson = False) -> None:
    """Stop offering a tool."""
    _show(_call("DELETE", [name, "tools", tool]), as_json, tool)


@commands.command()
def remove(name: _Name, as_json: AsJson = False) -> None:
    """Disconnect one."""
    from citewell.cli.console import out, plain

    removed = _call("DELETE", [name])
    _show(removed, as_json) if as_json else out.print(plain(f"Removed {removed.name}."))


def _call(method: str, path: list[str], body: object = None) -> "Connection":
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.connections import Connection

    with connect() as client:
        return client.call(Connection, method, "/".join(["connections", *map(escaped, path)]), json=body)


def _counted(tools: list[dict[str, str]]) -> str:
    return f"{sum(each['status'] == 'approved' for each in tools)} of {len(tools)} approved"


def _show(connection: "Connection", as_json: bool, only: str | None = None) -> None:
    import json

    from citewell.cli.console import out, plain, print_json
    from citewell.core.records import dump

    if as_json:
        return print_json(dump(connection))
    reads = f", read by {connection.audience}" * bool(connection.audience)
    users = ", ".join(connection.readers) or "admins"
    out.print(plain(f"{connection.name}: {f'{connection.kind} {connection.url}'.strip()}{reads}, for {users}"))
    for tool in (each for each in connection.tools if only in (None, each.name, each.definition.name)):
        asks = (", runs without asking" if tool.reads_only else ", asks before each call") * (tool.status == "approved")
        out.print(plain(f"\n{tool.name}: {tool.status}{asks}", "bold"))
        for label, said in (("Was", tool.before), ("Says", tool.definition)):
            if said:
                out.print(plain(f"  {label}: {said.description}\n  Takes: {json.dumps(said.parameters)}"))
        out.print(plain(f"  Digest: {tool.definition.digest}"))
        if tool.warning:
            out.print(plain(f"  {tool.warning}", "yellow"))
    return None
