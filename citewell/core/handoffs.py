"""Handing a run's work to a person or another agent."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from citewell.core.results import Action, Citation

HandoffStatus = Literal[
    "waiting", "offered", "accepted", "answered", "declined", "failed", "unknown", "expired", "withdrawn"
]
"""One to an agent is `waiting` until it has been approved and sent, and `unknown` if it may have arrived."""
Answerer = Literal["sender", "receiver"]
IN_A_MESSAGE = "citewell_handoff"
"""The key of the package in an A2A message's data."""
MAY_ASK = "may_ask"
"""In a message\'s metadata: its sender would rather be asked what was meant than be given that question as a result."""


@dataclass(frozen=True, kw_only=True)
class Fact:
    """A sentence that passed its check, or a source's own words."""

    text: str
    evidence_ids: list[str]


@dataclass(frozen=True, kw_only=True)
class Package:
    goal: str
    """What the user has asked in the conversation, and how they changed it, unless they put it in other words."""
    facts: list[Fact] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    """All that nothing has checked."""
    evidence: list[Citation] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    """What was done, or may have been."""
    failures: list[str] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    answered_by: Answerer = "receiver"
    """Who answers the user."""
    trace_id: str | None = None
    filtered: bool = False
    """Whether parts are left out, since the receiver or the reader may not read all that the run did."""


@dataclass(frozen=True, kw_only=True)
class Handoff:
    id: str
    run_id: str
    sender: str
    to: str
    """`user:NAME`, `group:NAME`, or a connection's name."""
    audience: str
    status: HandoffStatus
    package: Package | None
    """None once a source of it has been deleted, and for its receivers once it has been withdrawn."""
    decided_by: str | None = None
    reason: str = ""
    reply: str = ""
    """The receiver's answer. Nothing has checked it."""
    may_decide: bool = False
    """Whether the reader may now accept, answer or decline it."""
    may_withdraw: bool = False
    unread: bool = False
    """Whether the reader is its sender, and has yet to see that it was answered or came to nothing."""
    delivery_id: str | None = None
    """For one to an agent: the run that sends it, which may wait for an approval."""
    created_at: datetime


@dataclass(frozen=True)
class HandoffUpdate:
    """How a handoff stands with an agent."""

    status: HandoffStatus
    task_id: str | None = None
    reason: str = ""
    reply: str = ""
    asks: bool = False
    """Whether it gave the handoff back with a question, which is the `reason`."""
