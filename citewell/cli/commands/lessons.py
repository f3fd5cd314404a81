"""The commands that propose and review lessons, and that show a user's preferences."""

from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from citewell.cli.options import AsJson, AsUser, Readers

commands = Typer(help="Propose, review and correct the agent's lessons.", no_args_is_help=True)

_Id = Annotated[str, Argument(metavar="ID")]


@commands.command("list")
def list_lessons(user: AsUser = None, as_json: AsJson = False) -> None:
    """List them, the newest first."""
    from citewell.cli.console import print_json, print_rows

    found = _call(user, "GET", "lessons")
    rows = [(each["id"], _state(each), each["text"]) for each in found["lessons"]]
    print_json(found) if as_json else print_rows(("Id", "State", "Lesson"), rows)


@commands.command()
def propose(
    run_id: Annotated[str, Argument(metavar="RUN")],
    text: Annotated[str, Argument(help="By default, the query that the run's answer cites.")] = "",
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Propose a lesson from a finished run."""
    _show(_call(user, "POST", "lessons", {"run_id": run_id, "text": text}), as_json)


@commands.command()
def review(
    lesson_id: _Id,
    verdict: Literal["approve", "reject", "confirm", "quarantine"],
    reason: str = "",
    readers: Readers = None,
    as_json: AsJson = False,
) -> None:
    """Approve or reject a proposed lesson, or confirm or quarantine a live one."""
    from citewell.client.transport import escaped

    _show(
        _call(
            None, "POST", f"lessons/{escaped(lesson_id)}", {"verdict": verdict, "reason": reason, "readers": readers}
        ),
        as_json,
    )


@commands.command()
def correct(lesson_id: _Id, text: str, as_json: AsJson = False) -> None:
    """Quarantine a lesson, and replay a correction on the questions that used it. It then awaits approval."""
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, working
    from citewell.client.transport import escaped
    from citewell.core.runs import Json, result_of

    with connect(models=True) as client, working("Replaying"):
        lesson = client.call(Json, "POST", f"lessons/{escaped(lesson_id)}/correction", json={"text": text})
        result = result_of(client.settled(lesson["replay_id"]))
        lesson = client.call(Json, "GET", f"lessons/{lesson['id']}")
    for each in () if as_json else result["replays"]:
        out.print(
            plain(f"{each['question']}\n", "bold")
            + plain(f"Before: {each['before']}\nAfter: {each['after'] or each['failure']}\n")
        )
    _show(lesson | result, as_json)


def preferences(
    values: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Such as detail=brief.")] = None,
    forget: Annotated[list[str] | None, Option(metavar="NAME", help="Delete this one.")] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Show, set or delete what is remembered of a user."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json, print_rows
    from citewell.client.transport import escaped
    from citewell.core.runs import Json

    with connect(user) as client:
        for name, _, value in (each.partition("=") for each in values or ()):
            client.call(Json, "PUT", f"preferences/{escaped(name)}", json={"value": value})
        for name in forget or ():
            client.call(Json, "DELETE", f"preferences/{escaped(name)}")
        found = client.call(Json, "GET", "preferences")
    own = {each["name"]: each["value"] for each in found["preferences"]}
    rows = [(name, own.get(name, ""), ", ".join(choices)) for name, choices in found["choices"].items()]
    print_json(found) if as_json else print_rows(("Preference", "Value", "Choices"), rows)


def _call(user: str | None, method: str, path: str, body: object = None) -> dict[str, Any]:
    from citewell.cli.connection import connect

    with connect(user) as client:
        return client.call(dict[str, Any], method, path, json=body)


def _show(lesson: dict[str, Any], as_json: bool) -> None:
    from citewell.cli.console import print_outcome

    print_outcome(lesson, f"{lesson['id']} is {_state(lesson)}: {lesson['text']}", as_json)


def _state(lesson: dict[str, Any]) -> str:
    return "faded" if lesson["status"] == "live" and not lesson["in_use"] else str(lesson["status"])
