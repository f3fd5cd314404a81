"""Routes for handoffs."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.agent.peers.packing import Notes
from citewell.api.bodies import Body, Limit, Serial
from citewell.api.guard import App, Caller
from citewell.core.handoffs import Answerer, Handoff, HandoffStatus

router = APIRouter(prefix="/v1/handoffs")


class NewHandoff(Body):
    """`to` is `user:NAME`, `group:NAME`, or the name of an agent's or a desk's connection."""

    run_id: str
    to: str
    guesses: list[str] = []  # noqa: RUF012
    risks: list[str] = []  # noqa: RUF012
    next_steps: list[str] = []  # noqa: RUF012
    answered_by: Answerer = "receiver"


class HandoffDecision(Body):
    """Declining takes a `reason`. A `reply` answers it, on accepting or later."""

    accept: bool
    reason: str = ""
    reply: str = ""


@dataclass(frozen=True)
class HandoffList:
    handoffs: list[Handoff]
    next_cursor: str | None


@router.get("")
def list_handoffs(
    app: App,
    caller: Caller,
    status: HandoffStatus | None = None,
    run_id: str | None = None,
    conversation_id: str | None = None,
    cursor: Serial = 0,
    limit: Limit = 50,
) -> HandoffList:
    """Those from or for the caller, and for an admin the tenant's. The newest first."""
    found = app.peers.handoffs.listed(caller, status, run_id or conversation_id, cursor, limit + 1)
    return HandoffList([each for _, each in found[:limit]], str(found[limit - 1][0]) if len(found) > limit else None)


@router.post("", status_code=201)
def hand_over(body: NewHandoff, app: App, caller: Caller) -> Handoff:
    """For the owner of a run that has ended or waits. One to an agent is sent by the run `delivery_id`."""
    notes = Notes(**body.model_dump(exclude={"run_id", "to"}))
    return app.peers.handoffs.hand_over(caller, body.run_id, body.to, notes)


@router.get("/{handoff_id}")
def get_handoff(handoff_id: str, app: App, caller: Caller) -> Handoff:
    """As far as the caller may read it now. An agent that has it, or may have, is asked how it stands."""
    found = app.peers.handoffs.get(caller, handoff_id)
    if found.delivery_id and found.status in ("accepted", "unknown"):
        app.peers.envoy.follow(found.id)
        return app.peers.handoffs.get(caller, handoff_id)
    return found


@router.post("/{handoff_id}")
def decide_handoff(handoff_id: str, body: HandoffDecision, app: App, caller: Caller) -> Handoff:
    """For a receiver: accepts, answers or declines it. The sender is told."""
    return app.peers.handoffs.decide(caller, handoff_id, **dict(body))
