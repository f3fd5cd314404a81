"""The checkpoint of a run that answers."""

from dataclasses import dataclass
from typing import Literal

from citewell.agent.state.loop import AgentState
from citewell.agent.state.task import TaskState
from citewell.answer.outcome import AnswerOutcome
from citewell.answer.time_filter import TimeAsked
from citewell.context.packing import PromptContext
from citewell.core.sources import SourceRef
from citewell.core.trace import Trace


@dataclass(frozen=True, kw_only=True)
class AnswerState:
    """What a question's run has found so far: `work` if a chat model writes the answer, or else the `quoted` one."""

    format: Literal[3]
    trace: Trace
    strict: bool
    context: PromptContext
    corpus: int = 0
    """The corpus's version before the evidence was found."""
    time: TimeAsked | None = None
    work: AgentState | None = None
    task: TaskState | None = None
    quoted: AnswerOutcome | None = None

    def failed_tools(self) -> set[str]:
        """Those that the model got wrong at least once."""
        found = {use.call.name for uses in (self.work.rounds if self.work else ()) for use in uses if use.failed}
        return found | set(self.task.failed_tools if self.task else ())

    def sources(self) -> set[SourceRef]:
        return {*(self.work.evidence_store.sources if self.work else ()), *(self.quoted.sources if self.quoted else ())}
