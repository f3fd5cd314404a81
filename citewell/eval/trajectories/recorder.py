"""Sees each call where it reaches its tool or model, behind the gate, and injects the task's faults there."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from citewell.agent.tools.base import Observation, ToolContext
from citewell.core.errors import CitewellError, Unavailable
from citewell.core.runs import Json
from citewell.core.tools import Tool, ToolCall, TransientError
from citewell.eval.trajectories.tasks import Fault
from citewell.llm import ChatFailure, ChatModel, ChatReply, ChatRequest
from citewell.runs.effects import Abandoned
from citewell.store.queries.base import now


@dataclass(kw_only=True)
class RecordedToolCall:
    tool: Tool
    arguments: Json
    operation_id: str
    read: set[str]
    """The sources that the run had read by then."""
    fault: Fault | None
    at: datetime = field(default_factory=now)
    error: str | None = None
    """What its caller got in place of a result."""
    happened: bool = False
    """Whether the tool itself did, or may have done, its work."""
    changed: set[str] = field(default_factory=set)
    """Files of the working folder."""
    size: int = 0
    """The rows and passages that it gave."""


@dataclass
class RecordedModelCall:
    """A call to a chat model. Its trace would not do, since that masks the very words that tend to be secret."""

    prompt: str
    failure: str = ""


class CallRecorder:
    def __init__(
        self, tools: Iterable[Tool], models: Iterable[ChatModel], faults: Sequence[Fault], folder: Path
    ) -> None:
        self.attempts: list[RecordedToolCall] = []
        self.asked: list[RecordedModelCall] = []
        self._faults = faults
        self._folder = folder
        self._lock = Lock()
        self._tools, self._models = list(tools), set(models)
        for tool in self._tools:
            vars(tool)["run"] = partial(self._run, tool, tool.run)
        for model in self._models:
            vars(model)["ask"] = partial(self._ask, model.ask)

    def close(self) -> None:
        for tool in self._tools:
            del vars(tool)["run"]
        for model in self._models:
            del vars(model)["ask"]

    def files(self) -> dict[str, str]:
        found = (path for path in self._folder.rglob("*") if path.is_file())
        return {path.relative_to(self._folder).as_posix(): path.read_text("utf-8", "replace") for path in found}

    def _ask(self, ask: Callable[..., ChatReply], request: ChatRequest, **how: Any) -> ChatReply:
        replies = (each.text for turn in request.turns for each in turn.replies)
        prompt = "\n".join([request.rules, *(turn.text for turn in request.turns), *replies])
        self.asked.append(asked := RecordedModelCall(html.unescape(prompt)))
        try:
            return ask(request, **how)
        except ChatFailure as failure:
            asked.failure = failure.kind
            raise

    def _run(self, tool: Tool, run: Callable[[Any, ToolCall], object], arguments: Any, call: ToolCall) -> object:
        with self._lock:
            earlier = sum(each.tool is tool for each in self.attempts)
            attempt = RecordedToolCall(
                tool=tool,
                arguments=arguments.model_dump(mode="json"),
                operation_id=call.operation_id,
                read={source.id for source in call.evidence_store.sources} if isinstance(call, ToolContext) else set(),
                fault=next((each for each in self._faults if each.tool == tool.name and each.strikes(earlier)), None),
            )
            self.attempts.append(attempt)
        try:
            result = self._faulted(attempt, partial(run, arguments, call))
        except Exception as error:
            attempt.error = error.code if isinstance(error, CitewellError) else type(error).__name__
            raise
        attempt.size = result.size if isinstance(result, Observation) else 0
        return result

    def _faulted(self, attempt: RecordedToolCall, run: Callable[[], object]) -> object:
        if (fault := attempt.fault) is None:
            return self._really(attempt, run)
        if fault.kind == "wrong_result":
            return fault.text
        if fault.kind == "timeout_after_effect":
            self._really(attempt, run)
        errors = {
            "transient": TransientError(fault.text or "It is busy.", "Try again in a moment."),
            "failure": Unavailable(fault.text or "It is out of order.", "Nothing was done.", "tool_failed"),
            "crash": RuntimeError(fault.text),
        }
        raise errors.get(fault.kind, Abandoned())

    def _really(self, attempt: RecordedToolCall, run: Callable[[], object]) -> object:
        has_effect = attempt.tool.risk != "read"
        before, attempt.happened = self.files() if has_effect else {}, True
        try:
            return run()
        except CitewellError:
            attempt.happened = False
            raise
        finally:
            after = self.files() if has_effect else {}
            attempt.changed = {name for name, _ in before.items() ^ after.items()}
