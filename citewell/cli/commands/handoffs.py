"""The commands that hand a run over, and that take up or decline a handoff."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from citewell.cli.options import AsJson, AsUser

if TYPE_CHECKING:
    from citewell.core.handoffs import Handoff

commands = Typer(help="Hand a run to a person or an agent, and take up what is handed to you.", no_args_is_help=True)

_Id = Annotated[str, Argument(metavar="ID")]
_Several = list[str] | None


@commands.command("list")
def list_handoffs(
    unread: Annotated[bool, Option("--unread", help="Only yours that have news for you.")] = False,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """List the newest."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows
    from citewell.core.runs import Json

    with connect(user) as client:
        found = client.call(Json, "GET", "handoffs", params={"limit": 1000, "unread": unread})
    rows = [
        (
            each["id"],
            each["sender"],
            each["to"],
            each["status"] + " (new)" * each["unread"],
            (each["package"] or {}).get("goal", ""),
        )
        for each in found["handoffs"]
    ]
    print_json(found) if as_json else print_rows(("Id", "From", "To", "Status", "Goal"), rows)


@commands.command()
def send(
    run_id: Annotated[str, Argument(metavar="RUN", help="Its id, or `last` for your newest question.")],
    to: Annotated[str, Argument(help="user:NAME, group:NAME, or the name of an agent or desk.")],
    goal: Annotated[str, Option(metavar="TEXT", help="What you want, in place of your messages.")] = "",
    next_steps: Annotated[_Several, Option("--next", metavar="TEXT", help="A next step. Repeat it for more.")] = None,
    guesses: Annotated[_Several, Option("--guess", metavar="TEXT", help="Something that is not confirmed.")] = None,
    risks: Annotated[_Several, Option("--risk", metavar="TEXT")] = None,
    answered_by: Annotated[Literal["sender", "receiver"], Option(help="Who answers the user.")] = "receiver",
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Hand over a run of yours that has ended or waits."""
    from citewell.cli import show as showing
    from citewell.cli.connection import connect
    from citewell.core.errors import NotFound
    from citewell.core.handoffs import Handoff
    from citewell.core.runs import Json

    given: Json = {"goal": goal, "next_steps": next_steps or [], "guesses": guesses or [], "risks": risks or []}
    with connect(user) as client:
        if run_id == "last":
            runs = client.call(Json, "GET", "runs", params={"kind": ["answer", "agent", "task"], "limit": 1})["runs"]
            if not runs:
                raise NotFound("You have asked nothing that could be handed over.", "Run `citewell ask` first.")
            run_id = runs[0]["id"]
        made = client.call(
            Handoff, "POST", "handoffs", json=given | {"run_id": run_id, "to": to, "answered_by": answered_by}
        )
        waits = made.delivery_id and client.settled(made.delivery_id).status == "waiting"
        _show(client.call(Handoff, "GET", f"handoffs/{made.id}"), as_json)
        if waits and not as_json:
            showing.approvals([each for each in client.approvals() if each.run_id == made.delivery_id])


@commands.command()
def show(handoff_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Show one's package, and what became of it."""
    handoff = _call(user, "GET", handoff_id)
    _show(handoff, as_json)
    # An admin who looks as someone else leaves it new for them.
    if handoff.unread and not user:
        _call(user, "POST", handoff_id, action="/read")


@commands.command()
def accept(
    handoff_id: _Id,
    reply: Annotated[str, Argument(help="Your answer, if you have it.")] = "",
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Take one up, or answer it."""
    _show(_call(user, "POST", handoff_id, {"accept": True, "reply": reply}), as_json)


@commands.command()
def decline(handoff_id: _Id, reason: str, user: AsUser = None, as_json: AsJson = False) -> None:
    """Give one back, and say why."""
    _show(_call(user, "POST", handoff_id, {"accept": False, "reason": reason}), as_json)


@commands.command()
def withdraw(handoff_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Take back one of yours that has not been answered."""
    _show(_call(user, "POST", handoff_id, action="/withdraw"), as_json)


def _call(user: str | None, method: str, handoff_id: str, body: object = None, action: str = "") -> "Handoff":
    from citewell.cli.connection import connect
    from citewell.client.transport import escaped
    from citewell.core.handoffs import Handoff

    with connect(user) as client:
        return client.call(Handoff, method, f"handoffs/{escaped(handoff_id)}{action}", json=body)


def _show(handoff: "Handoff", as_json: bool) -> None:
    from citewell.agent.integrations.handoff_text import in_words
    from citewell.cli.console import out, plain, print_json
    from citewell.core.records import dump

    if as_json:
        return print_json(dump(handoff))
    by = f" by {handoff.decided_by}" * bool(handoff.decided_by)
    out.print(plain(f"{handoff.id}, from {handoff.sender} to {handoff.to}: {handoff.status}{by}\n", "bold"))
    if handoff.package or handoff.status != "withdrawn":
        out.print(plain(in_words(handoff.package) if handoff.package else "Its package went with one of its sources."))
    for label, said in (("Reason", handoff.reason), ("Reply, not checked", handoff.reply)):
        if said:
            out.print(plain(f"\n{label}: {said}"))
    return None
