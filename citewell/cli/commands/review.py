"""The commands for an admin's checklist, overview and review lists."""

from typing import Annotated

from typer import Argument, Option, Typer

from citewell.cli.options import AsJson, AsUser
from citewell.core.review import ReviewFilter, ReviewList, ReviewState
from citewell.core.runs import Json, Run, result_of

commands = Typer(help="Work off poor answers, unanswered questions and conflicts.", no_args_is_help=True)

_List = Annotated[ReviewList, Argument(metavar="LIST", help="feedback, unanswered or conflicts.")]
_Id = Annotated[str, Argument(metavar="ID", help="The item's id in that list.")]
_STEPS = {
    "documents": ("Add documents", "citewell add PATH"),
    "model": ("Connect a model", "citewell chat-model connect MODEL"),
    "sign_on": ("Set up sign-on", "set CITEWELL_OIDC_ISSUER and CITEWELL_OIDC_CLIENT_ID"),
    "people": ("Invite people", "citewell users add NAME"),
}


def checklist(
    dismiss: Annotated[bool | None, Option("--dismiss/--restore", help="Hide it in the web app, or show it.")] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Show which steps of setting Citewell up are left."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome

    with connect(user) as client:
        body = None if dismiss is None else {"dismissed": dismiss}
        done = client.call(Json, "PATCH" if body else "GET", "checklist", json=body)
    lines = [f"[x] {step}" if done[name] else f"[ ] {step}: {how}" for name, (step, how) in _STEPS.items()]
    print_outcome(done, "\n".join(lines + ["It is hidden in the web app."] * done["dismissed"]), as_json)


def overview(days: Annotated[int, Option(min=1, max=366)] = 30, user: AsUser = None, as_json: AsJson = False) -> None:
    """Show questions, answers and feedback by day, and the most cited documents."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows

    with connect(user) as client:
        found = client.call(Json, "GET", "overview", params={"days": days})
    if as_json:
        return print_json(found)
    counts = ("questions", "answered", "unanswered", "helpful", "unhelpful")
    rows = [(day["day"], *(f"{day[name]:,}" for name in counts)) for day in found["days"] if day["questions"]]
    total = ("(all)", *(f"{sum(day[name] for day in found['days']):,}" for name in counts))
    print_rows(("Day (UTC)", *map(str.capitalize, counts)), [*rows, total])
    return print_rows(
        ("Most cited", "Answers"), [(each["key"], f"{each['answers']:,}") for each in found["most_cited"]]
    )


@commands.command("list")
def list_items(name: _List, state: ReviewFilter = "open", user: AsUser = None, as_json: AsJson = False) -> None:
    """List the items of `feedback`, `unanswered` or `conflicts`."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows

    wanted = {"state": state} | ({"helpful": "false", "limit": "1000"} if name == "feedback" else {})
    with connect(user) as client:
        found = client.call(Json, "GET", name, params=wanted)
    items = found["questions" if name == "unanswered" else name]
    rows = [(each["id"], each["state"], str(each.get("count", 1)), _in_words(name, each)) for each in items]
    print_json(found) if as_json else print_rows(("Id", "State", "Times", "What"), rows)


@commands.command()
def resolve(name: _List, item_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Mark an item as dealt with. It opens again if it comes up again."""
    _set_state(name, item_id, "resolved", user, as_json)


@commands.command()
def dismiss(name: _List, item_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Mark an item as needing nothing."""
    _set_state(name, item_id, "dismissed", user, as_json)


@commands.command()
def reopen(name: _List, item_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Put an item back on its list."""
    _set_state(name, item_id, "open", user, as_json)


@commands.command()
def ask(name: _List, item_id: _Id, user: AsUser = None, as_json: AsJson = False) -> None:
    """Ask an item's question again, with its asker's permissions. It is audited."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, working
    from citewell.client.transport import escaped
    from citewell.core.records import load
    from citewell.core.results import Answer

    with connect(user, models=True) as client, working("Asking"):
        run = client.call(Run, "POST", f"review/{name}/{escaped(item_id)}/ask")
        answer = result_of(client.settled(run.id))
    print_json(answer) if as_json else show.answer(load(Answer, answer))


def _set_state(name: ReviewList, item_id: str, state: ReviewState, user: str | None, as_json: bool) -> None:
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped

    with connect(user) as client:
        client.send("PUT", f"review/{name}/{escaped(item_id)}", json={"state": state})
    print_outcome({"id": item_id, "state": state}, f"It is {state}.", as_json)


def _in_words(name: ReviewList, item: Json) -> str:
    if name == "conflicts":
        return f"{item['summary']} {'Now settled: ' * item['settled']}{item['reason']}"
    if name == "unanswered":
        return "\n".join([item["question"], *item["similar"]])
    return f"{item['question']}\n{item['user']}: {item['comment'] or item['reason'] or 'not helpful'}"
