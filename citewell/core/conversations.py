"""Conversations as their owners see them. Each run of one is a question and its answer."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from citewell.core.errors import Problem
from citewell.core.results import Answer
from citewell.core.runs import RunStatus


@dataclass(frozen=True, kw_only=True)
class Conversation:
    id: str
    title: str
    """The first question, until it is renamed."""
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    run_id: str
    status: RunStatus
    created_at: datetime
    answer: Answer | None = None
    error: Problem | None = None
    withheld: bool = False
    """Whether the reply is hidden, because the owner can no longer read all that it was made from."""
