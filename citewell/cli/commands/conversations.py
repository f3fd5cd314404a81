"""The commands that hold and manage conversations."""

import sys
from typing import Annotated

from typer import Argument, Typer

from citewell.cli.options import AsJson, AsOf, AsUser, InCollection, InConversation, Quote, Strict, Unasked

commands = Typer(help="List, show, rename and delete your conversations.", no_args_is_help=True)

_Id = Annotated[str, Argument(metavar="ID")]


def chat(
    conversation: InConversation = None,
    as_of: AsOf = None,
    collection: InCollection = None,
    quote: Quote = False,
    strict: Strict = False,
    user: AsUser = None,
) -> None:
    """Ask one question after another, with follow-ups. Ctrl-D ends it."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import err, note, out, working
    from citewell.core.errors import CitewellError

    fields = {"as_of": as_of, "collection": collection, "mode": "quote" if quote else "auto", "strict": strict}
    with connect(user, models=True) as client:
        while True:
            err.print("> " * sys.stdin.isatty(), end="")
            if not (line := sys.stdin.readline()):
                break
            if line.strip():
                try:
                    with working("Answering"):
                        answer = client.ask(line, **fields | {"conversation_id": conversation})
                except CitewellError as error:
                    note(f"error: {error}", "red")
                    continue
                conversation = answer.conversation_id
                show.answer(answer)
                out.print()
    if conversation:
        note(f"To go on later: citewell chat --conversation {conversation}")


@commands.command("list")
def list_conversations(
    search: Annotated[list[str] | None, Argument(metavar="[WORD...]", help="Only those with these words.")] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """List them, the last used first, or search their titles, questions and answers."""
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, print_json
    from citewell.core.records import dump

    with connect(user) as client:
        listed = list(client.conversations(" ".join(search or ())))
    if as_json:
        return print_json({"conversations": [dump(each) for each in listed]})
    for each in listed:
        out.print(plain(f"{each.id}  {each.updated_at.astimezone():%Y-%m-%d %H:%M}  {each.title}"))
        if each.match:
            out.print(plain(f"    {each.match.excerpt}", "dim"))
    none = "None has those words." if search else "There are no conversations. Start one with `citewell chat`."
    return None if listed else out.print(none)


@commands.command("show")
def show_conversation(conversation_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Show its questions and answers."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.records import dump

    with connect(user) as client:
        messages = list(client.messages(conversation_id))
    print_json({"messages": [dump(message) for message in messages]}) if as_json else show.messages(messages)


@commands.command()
def rename(conversation_id: _Id, title: str, user: AsUser = None, as_json: AsJson = False) -> None:
    """Give it a title."""
    _change("PATCH", conversation_id, {"title": title}, user, as_json)


@commands.command()
def delete(conversation_id: _Id, yes: Unasked = False, user: AsUser = None, as_json: AsJson = False) -> None:
    """Delete it, with its answers, traces, reports, handoffs and attached files."""
    _change("DELETE", conversation_id, None, user, as_json, yes=yes)


def _change(
    method: str,
    conversation_id: str,
    body: dict[str, str] | None,
    user: str | None,
    as_json: bool,
    *,
    yes: bool = False,
) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.cli.dependents import ask_first
    from citewell.client.transport import escaped
    from citewell.core.documents import Dependents
    from citewell.core.records import load
    from citewell.core.runs import Json

    path = f"conversations/{escaped(conversation_id)}"
    with connect(user) as client:
        if method == "DELETE":
            ask_first(load(Dependents, client.call(Json, "GET", f"{path}/attachments")["dependents"]), yes=yes)
        changed = client.call(Json, method, path, json=body)
    print_outcome(changed, f"{'Renamed' if body else 'Deleted'}: {changed['title']}", as_json)
