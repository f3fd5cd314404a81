"""What every part of a task's step works on."""

from dataclasses import dataclass, field

from citewell.agent.executor import ExecutionResult
from citewell.agent.state.loop import AgentState
from citewell.agent.state.task import TaskState
from citewell.agent.tools.base import ToolContext
from citewell.agent.tools.sql import ChartTool
from citewell.context.packing import PromptContext
from citewell.core.actions import ApprovalStatus
from citewell.runs.budgets import BudgetMeter
from citewell.runs.step import Step
from citewell.store.catalog import Catalog


@dataclass(frozen=True)
class TaskContext:
    catalog: Catalog
    step: Step
    context: PromptContext
    task: TaskState
    work: AgentState
    call: ToolContext
    acted: ExecutionResult = field(default_factory=ExecutionResult)

    def left(self) -> dict[str, float]:
        return BudgetMeter(self.catalog, self.step).left()

    def approval_status(self, approval_id: str | None) -> ApprovalStatus | None:
        with self.catalog.read() as tx:
            asked = tx.approvals.get(approval_id) if approval_id else None
        return asked.approval.status if asked else None

    def tidy(self) -> None:
        """Takes away what steps that no longer stand had found or made, so that no answer or report draws on it."""
        store, undone = self.work.evidence_store, {job.undoes for job in self.task.jobs if job.status == "done"}
        standing = (job for job in self.task.jobs if (job.status == "done" or job.stale) and job.id not in undone)
        uses = [job.use for job in standing if job.use]
        store.keep_only({each for use in uses for each in use.evidence})
        drawn = {use.output for use in uses if use.call.name == ChartTool.name}
        store.charts = [chart for chart in store.charts if f"{chart.kind} {chart.citation_id}" in drawn]
        self.work.reports[:] = [report for report in self.work.reports if any(use.output == report for use in uses)]
