"""The loop's state, which is in its run's checkpoint."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field, with_config

from citewell.agent.tools.base import EvidenceStore
from citewell.context.packing import PackedPrompt
from citewell.context.untrusted import render
from citewell.core.errors import CitewellError
from citewell.core.results import Action
from citewell.core.sources import SourceRef
from citewell.llm import ChatFailure, ToolRequest


@dataclass
class ToolInvocation:
    """One call that the model asked for."""

    call: ToolRequest
    reply: str | None = None
    """What the model is told. None until it has been dealt with."""
    failed: bool = False
    approval_id: str | None = None
    code: str = ""
    """Of its error, or its operation's state, unless all went well."""
    detail: str = ""
    output: str = ""
    """What another call can take from it: the id of its report or evidence, or an own tool's words."""
    evidence: list[str] = field(default_factory=list)
    sources: set[SourceRef] = field(default_factory=set)
    occasion: str = ""
    """Makes it an effect of its own, although the run has made the same call before."""

    def refuse(self, error: CitewellError) -> None:
        mistake = json.dumps({"code": error.code, "message": error.message, "hint": error.hint}, ensure_ascii=False)
        self.reply, self.failed = render("tool_error", mistake), True
        self.code, self.detail = error.code, error.message


@with_config(validate_by_name=True, serialize_by_alias=True)
@dataclass
class AgentState:
    """The tool loop's memory: its evidence, its rounds of calls, and the actions that it has taken."""

    evidence_store: Annotated[EvidenceStore, Field(alias="shelf")] = field(default_factory=EvidenceStore)
    """The alias is its name in stored checkpoints."""
    opening: int = 0
    """How many pieces of evidence came with the question."""
    schemas: str = ""
    notes: list[str] = field(default_factory=list)
    """Rendered text that every prompt has, such as lessons."""
    rounds: list[list[ToolInvocation]] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    stopped: str = ""
    """Why no more tools may be called."""

    @property
    def pending(self) -> list[ToolInvocation]:
        return [use for uses in self.rounds[-1:] for use in uses if use.reply is None]

    def packed(self, pack: Callable[[list[str]], PackedPrompt]) -> PackedPrompt:
        """Gives `pack` the notes, and as many of the likeliest tables' schemas as the window then holds."""
        tables = re.split(r"\n+(?=TABLE )", self.schemas) if self.schemas else []
        for count in range(len(tables), -1, -1):
            try:
                found = pack([*[render("tables", "\n\n".join(tables[:count]))] * bool(count), *self.notes])
                break
            except ChatFailure:
                if not count:
                    raise
        return replace(found, dropped=[*found.dropped, *(f"schema {at + 1}" for at in range(count, len(tables)))])

    @property
    def mistakes(self) -> int:
        return sum(use.failed for uses in self.rounds for use in uses)
