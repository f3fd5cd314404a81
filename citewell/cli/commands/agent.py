"""The commands that run the agent and its tasks, and decide on approvals."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from citewell.cli.options import AsJson, AsOf, AsUser, DryRun, InCollection, InConversation

if TYPE_CHECKING:
    from citewell.client import Client


# The commands that run the agent, and that decide on what it asks.


def act(
    request: Annotated[str, Argument(help="What is to be found out or done, in quotes.")],
    dry_run: DryRun = False,
    conversation: InConversation = None,
    as_of: AsOf = None,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Have the agent carry out a request with its tools. It stops where it needs an approval."""
    from citewell.cli.connection import connect
    from citewell.core.runs import Run

    given = {
        "question": request,
        "dry_run": dry_run,
        "conversation_id": conversation,
        "as_of": as_of,
        "collection": collection,
    }
    with connect(user, models=True) as client:
        show_outcome(client, client.call(Run, "POST", "runs", json=given | {"kind": "agent"}).id, as_json)


def approvals(
    approve: Annotated[str | None, Option(metavar="ID", help="Approve this one, and go on with its run.")] = None,
    deny: Annotated[str | None, Option(metavar="ID", help="Deny this one.")] = None,
    download: Annotated[str | None, Option(metavar="ID", help="Save the file that this one would send.")] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """List the calls that wait for approval, or decide on one."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.errors import InvalidInput
    from citewell.core.records import dump

    if sum(map(bool, (approve, deny, download))) > 1:
        raise InvalidInput("More than one of --approve, --deny and --download is given.", "Do one at a time.")
    with connect(user, models=bool(approve or deny)) as client:
        if download:
            return _save_attachment(client, download, as_json)
        if chosen := approve or deny:
            decided = client.decide(chosen, approve=bool(approve))
            return show_outcome(client, decided.run_id, as_json)
        pending = list(client.approvals())
    return print_json({"approvals": [dump(each) for each in pending]}) if as_json else show.approvals(pending)


def _save_attachment(client: "Client", approval_id: str, as_json: bool) -> None:
    from citewell.cli.console import print_outcome
    from citewell.client.transport import escaped
    from citewell.core.actions import Approval

    approval = client.call(Approval, "GET", f"approvals/{escaped(approval_id)}")
    content = client.send("GET", f"approvals/{approval.id}/file").content
    (path := Path(f"{approval.id}.{approval.arguments['format']}")).write_bytes(content)
    print_outcome({"path": str(path)}, f"Wrote {path}.", as_json)


def show_outcome(client: "Client", run_id: str, as_json: bool) -> None:
    from citewell.cli import show
    from citewell.cli.console import out, plain, print_json
    from citewell.cli.show_plans import plan_of, show_plan
    from citewell.core.actions import SEND_REPORT
    from citewell.core.records import dump, load
    from citewell.core.results import Answer
    from citewell.core.runs import result_of

    run = client.settled(run_id)
    result = None if run.status == "waiting" else result_of(run)
    if run.kind == "task" and not as_json:
        show_plan(plan_of(client, run_id))
    if as_json:
        print_json(dump(run))
    elif result is None:
        if pending := [each for each in client.approvals() if each.run_id == run_id]:
            show.approvals(pending)
    elif "text" in result:
        show.answer(load(Answer, result))
    else:
        out.print(plain(f"{result['tool']}: {result['status']}. {result['detail']}"))
    actions = result.get("actions", [result]) if result else []
    if any(action.get("status") == "failed" for action in actions if action.get("tool") == SEND_REPORT):
        raise Exit(1)


# The commands that start, show and steer a task.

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
    from citewell.client.transport import escaped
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
