"""What an admin connects the agent to: MCP servers, other agents, and desks of people."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from citewell.core.runs import Json

ConnectionKind = Literal["mcp", "a2a", "desk"]
ToolStatus = Literal["pending", "approved", "changed", "unusable"]
JOINT = "__"
"""In a tool's name, it stands between its connection's and its own."""
HAND_OVER = f"{JOINT}hand_over"


@dataclass(frozen=True, kw_only=True)
class Definition:
    """A tool in its server's own words, which are not to be trusted."""

    name: str
    description: str
    parameters: Json
    digest: str
    """Of all that the server says of it."""


@dataclass(frozen=True, kw_only=True)
class ServerTool:
    name: str
    """As the agent, plans, playbooks and the policy know it."""
    definition: Definition
    status: ToolStatus = "pending"
    """It is offered only while it is `approved`."""
    reads_only: bool = False
    """An admin's word that it changes nothing and may be sent anything, so that its calls need no approval."""
    before: Definition | None = None
    """For one that has `changed`: what was approved."""
    warning: str = ""


@dataclass(frozen=True, kw_only=True)
class Connection:
    name: str
    kind: ConnectionKind
    url: str = ""
    """Only admins are shown it."""
    has_key: bool = False
    readers: list[str] = field(default_factory=list)
    """Who may use it, and read what it returns. Admins always may."""
    audience: str = ""
    """For an agent or a desk: who reads what is handed to it."""
    description: str = ""
    """For an agent or a desk: what it is for, which the model is told."""
    tools: list[ServerTool] = field(default_factory=list)
    checked_at: datetime | None = None

    @property
    def prefix(self) -> str:
        return self.name.replace("-", "_") + JOINT

    @property
    def hand_over(self) -> str:
        """The name of an agent's or a desk's one tool."""
        return self.prefix.removesuffix(JOINT) + HAND_OVER
