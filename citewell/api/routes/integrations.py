"""Routes for MCP servers, other agents, desks and handoffs."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.agent.integrations.handoff_package import SenderNotes
from citewell.api.bodies import Limit, RequestBody, Serial, sent
from citewell.api.dependencies import (
    AgentDep,
    Caller,
)
from citewell.core.connections import Connection, ConnectionKind
from citewell.core.handoffs import Answerer, Handoff, HandoffStatus
from citewell.core.principal import EVERYONE

router = APIRouter(prefix="/v1")

# Routes for MCP servers, other agents and desks.


class SeenConnection(RequestBody):
    """Fields as you last read them. If one has changed since, nothing is saved."""

    url: str = ""
    readers: list[str] = []  # noqa: RUF012
    audience: str = ""
    description: str = ""


class NewConnection(RequestBody):
    """`mcp` and `a2a` take a `url`, and may take a `key`. `a2a` and `desk` take an `audience` and a `description`."""

    kind: ConnectionKind
    url: str = ""
    key: str | None = None
    readers: list[str] = [EVERYONE]  # noqa: RUF012
    audience: str = ""
    description: str = ""
    expected: SeenConnection | None = None


class ToolApproval(RequestBody):
    digest: str
    reads_only: bool = False


@dataclass(frozen=True)
class ConnectionList:
    connections: list[Connection]
    next_cursor: str | None = None


@router.get("/connections")
def list_connections(agent: AgentDep, caller: Caller) -> ConnectionList:
    """Those that the caller may use. Only admins see URLs, readers, and tools that are not approved."""
    return ConnectionList(agent.connections.listed(caller))


@router.get("/connections/{name}")
def get_connection(name: str, agent: AgentDep, caller: Caller) -> Connection:
    """With its tools, as they were when it was last reached."""
    return agent.connections.get(caller, name)


@router.put("/connections/{name}")
def connect(name: str, body: NewConnection, agent: AgentDep, caller: Caller) -> Connection:
    """For admins. It has to answer. What is left out keeps its value, though a key and approvals go with the URL."""
    wanted = Connection(name=name, **body.model_dump(exclude={"key", "expected"}))
    return agent.connections.put(caller, wanted, body.key, body.model_fields_set, sent(body.expected))


@router.delete("/connections/{name}")
def disconnect(name: str, agent: AgentDep, caller: Caller) -> Connection:
    """For admins. Pending approvals of its calls become void."""
    return agent.connections.remove(caller, name)


@router.post("/connections/{name}/refresh")
def refresh_connection(name: str, agent: AgentDep, caller: Caller) -> Connection:
    """For admins: reads its tools again. One that has changed is withheld until it is approved again."""
    return agent.connections.refresh(caller, name)


@router.put("/connections/{name}/tools/{tool}")
def approve_tool(name: str, tool: str, body: ToolApproval, agent: AgentDep, caller: Caller) -> Connection:
    """For admins: offers the tool, for as long as its definition has this digest."""
    return agent.connections.approve(caller, name, tool, body.digest, body.reads_only)


@router.delete("/connections/{name}/tools/{tool}")
def withdraw_tool(name: str, tool: str, agent: AgentDep, caller: Caller) -> Connection:
    """For admins: stops offering the tool."""
    return agent.connections.approve(caller, name, tool, None, False)


# Routes for handoffs.


class NewHandoff(RequestBody):
    """`to` is `user:NAME`, `group:NAME`, or the name of an agent's or a desk's connection.

    `goal` is by default the user's messages in the conversation.
    """

    run_id: str
    to: str
    goal: str = ""
    guesses: list[str] = []  # noqa: RUF012
    risks: list[str] = []  # noqa: RUF012
    next_steps: list[str] = []  # noqa: RUF012
    answered_by: Answerer = "receiver"


class HandoffDecision(RequestBody):
    """Declining takes a `reason`. A `reply` answers it, on accepting or later."""

    accept: bool
    reason: str = ""
    reply: str = ""


@dataclass(frozen=True)
class HandoffList:
    handoffs: list[Handoff]
    next_cursor: str | None


@dataclass(frozen=True)
class HandoffGoal:
    goal: str


@router.get("/handoffs")
def list_handoffs(
    agent: AgentDep,
    caller: Caller,
    status: HandoffStatus | None = None,
    run_id: str | None = None,
    conversation_id: str | None = None,
    unread: bool = False,
    cursor: Serial = 0,
    limit: Limit = 50,
) -> HandoffList:
    """Those from or for the caller, and for an admin the tenant's. The newest first."""
    found = agent.handoffs.listed(caller, status, run_id or conversation_id, cursor, limit + 1, unread=unread)
    return HandoffList([each for _, each in found[:limit]], str(found[limit - 1][0]) if len(found) > limit else None)


@router.post("/handoffs", status_code=201)
def hand_over(body: NewHandoff, agent: AgentDep, caller: Caller) -> Handoff:
    """For the owner of a run that has ended or waits. One to an agent is sent by the run `delivery_id`."""
    notes = SenderNotes(**body.model_dump(exclude={"run_id", "to"}))
    return agent.handoffs.hand_over(caller, body.run_id, body.to, notes)


@router.get("/handoffs/goals/{run_id}")
def get_goal(run_id: str, agent: AgentDep, caller: Caller) -> HandoffGoal:
    """What a handoff of the caller's run would give as its goal."""
    return HandoffGoal(agent.handoffs.goal(caller, run_id))


@router.get("/handoffs/{handoff_id}")
def get_handoff(handoff_id: str, agent: AgentDep, caller: Caller) -> Handoff:
    """As far as the caller may read it now. An agent that has it, or may have, is asked how it stands."""
    found = agent.handoffs.get(caller, handoff_id)
    if found.delivery_id and found.status in ("accepted", "unknown"):
        agent.handoff_dispatcher.follow(found.id)
        return agent.handoffs.get(caller, handoff_id)
    return found


@router.post("/handoffs/{handoff_id}")
def decide_handoff(handoff_id: str, body: HandoffDecision, agent: AgentDep, caller: Caller) -> Handoff:
    """For a receiver: accepts, answers or declines it. The sender is told."""
    return agent.handoffs.decide(caller, handoff_id, **dict(body))


@router.post("/handoffs/{handoff_id}/withdraw")
def withdraw_handoff(handoff_id: str, agent: AgentDep, caller: Caller) -> Handoff:
    """For its sender, until it is answered or has gone to an agent. Whoever had it is told."""
    return agent.handoffs.withdraw(caller, handoff_id)


@router.post("/handoffs/{handoff_id}/read")
def mark_handoff_read(handoff_id: str, agent: AgentDep, caller: Caller) -> Handoff:
    """For its sender: it is no longer `unread`."""
    return agent.handoffs.mark_read(caller, handoff_id)
