"""A task's plan in a terminal."""

from citewell.cli.console import out, plain
from citewell.client import Client
from citewell.client.transport import escaped
from citewell.core.plans import Plan

_STYLES = {"done": "green", "failed": "red", "skipped": "dim", "pending": "", "paused": "yellow"}


def plan_of(client: Client, run_id: str) -> Plan:
    return client.call(Plan, "GET", f"runs/{escaped(run_id)}/plan")


def show_plan(shown: Plan) -> None:
    out.print(plain(f"Task {shown.run_id}: {shown.goal or 'It has no plan.'}", "bold"))
    if shown.playbook:
        out.print(plain(f"  Playbook: {shown.playbook}"))
    for name, value in shown.parameters.items():
        out.print(plain(f"  {name} = {value}"))
    for step in shown.steps:
        status = "paused" if step.paused and step.status == "pending" else step.status
        out.print(plain(f"{status:<8}", _STYLES[status]) + plain(f"{step.id}: {step.title} {step.detail}".rstrip()))
        out.print(plain(f"{'':<8}{step.words}", "dim"))
    for change in shown.changes[shown.changes[0].cause == "planned" :] if shown.changes else ():
        out.print(plain(f"- {change.reason}" + f" Steps: {', '.join(change.steps)}." * bool(change.steps)))
        for veto in change.vetoes:
            out.print(plain(f"    {veto.step}{': ' * bool(veto.step)}{veto.reason} {veto.alternative}", "dim"))
    if shown.question or (shown.paused and not shown.closed):
        out.print(plain(f"{shown.question or 'It is paused.'} Use `citewell steer {shown.run_id}`.", "yellow"))
    out.print()
