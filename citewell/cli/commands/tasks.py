"""The commands that start, show and steer a task."""

from typing import Annotated

from typer import Argument, Option

from citewell.cli.commands.acting import show_outcome
from citewell.cli.options import AsJson, AsOf, AsUser, DryRun, InCollection, InConversation

_RunId = Annotated[str, Argument(metavar="RUN")]
_ORDERS = ("pause", "resume", "retry", "skip", "stop")


def task(
    request: Annotated[str, Argument(help="What is to be done, in quotes.")],
    playbook: Annotated[str | None, Option(metavar="NAME", help="Follow this one.")] = None,
    review: Annotated[bool, Option("--review", help="Wait for approval even of a plan that only reads.")] = False,
    dry_run: DryRun = False,
    conversation: InConversation = None,
    as_of: AsOf = None,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Have the agent plan a request of several steps, and carry it out. It stops where it needs you."""
    from citewell.cli.connection import connect
    from citewell.core.runs import Run

    given = {"kind": "task", "question": request, "playbook": playbook, "review": review, "dry_run": dry_run}
    given |= {"conversation_id": conversation, "as_of": as_of, "collection": collection}
    with connect(user, models=True) as client:
        show_outcome(client, client.call(Run, "POST", "runs", json=given).id, as_json)


def plan(run_id: _RunId, user: AsUser = None, as_json: AsJson = False) -> None:
    """Show a task's steps, and why its plan changed."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.cli.show_plans import plan_of, show_plan
    from citewell.core.records import dump

    with connect(user) as client:
        found = plan_of(client, run_id)
    print_json(dump(found)) if as_json else show_plan(found)


def steer(
    run_id: _RunId,
    order: Annotated[str, Argument(help=f"A change of goal in quotes, or one of: {', '.join(_ORDERS)}.")] = "",
    step: Annotated[str | None, Argument(help="The step that the order is for.")] = None,
    values: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a parameter.")] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Change a task's goal, or pause, resume, retry or skip a step."""
    from citewell.cli.connection import connect
    from citewell.client.calls import escaped
    from citewell.core.errors import InvalidInput
    from citewell.core.runs import Json, Run

    if any("=" not in each for each in values or ()):
        raise InvalidInput("--set needs a name and a value.", "Write --set period=week.")
    parameters = {name.strip(): value for name, _, value in (each.partition("=") for each in values or ())}
    given: Json = {"action": order.lower()} if order.lower() in _ORDERS else {"action": "change", "text": order}
    with connect(user, models=True) as client:
        client.call(
            Run, "POST", f"runs/{escaped(run_id)}/orders", json=given | {"step": step, "parameters": parameters}
        )
        show_outcome(client, run_id, as_json)
