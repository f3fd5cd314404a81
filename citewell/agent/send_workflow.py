"""Sending a report at a person's own request. It is one call through the same gate, with no model."""

import json
from dataclasses import replace

from citewell.agent.approvals import tidy_up
from citewell.agent.executor import ToolExecutor
from citewell.agent.loop import commit
from citewell.agent.state.loop import AgentState, ToolInvocation
from citewell.agent.tools.base import ToolContext
from citewell.agent.tools.reports import SendIntent, SendReportTool
from citewell.answer.request import AnswerRequest
from citewell.core.actions import SEND, Delivery
from citewell.core.errors import Forbidden
from citewell.core.principal import Principal
from citewell.core.query import make_query, scope_of
from citewell.core.records import dump, load
from citewell.core.runs import Budget, Json
from citewell.core.trace import Trace
from citewell.llm import ToolRequest
from citewell.llm.fallback import FallbackChain, ModelCalls
from citewell.runs.service import Runs
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow


class SendWorkflow(Workflow):
    kind = SEND
    threads = 2

    def __init__(
        self, catalog: Catalog, executor: ToolExecutor, chain: FallbackChain, runs: Runs, budget: Budget
    ) -> None:
        self._catalog = catalog
        self._executor = executor
        self._chain = chain
        self._runs = runs
        self._budget = budget

    def preview(self, principal: Principal, arguments: Json) -> Delivery:
        """What would be sent. It is refused as the sending would be."""
        call = self._call(principal, "", AgentState(), dry_run=False)
        intent = self._executor.gate.decide(SendReportTool.name, json.dumps(arguments), call, 0).intent
        assert isinstance(intent, SendIntent)
        return intent.delivery

    def start(self, principal: Principal, arguments: Json, *, dry_run: bool, idempotency_key: str | None = None) -> str:
        """What the gate would refuse is refused here, before there is a run."""
        with self._catalog.read() as tx:
            is_repeat = idempotency_key and tx.runs.with_key(principal, idempotency_key)
        if not is_repeat:
            self.preview(principal, arguments)
        given = {"arguments": arguments, "dry_run": dry_run}
        return self._runs.create(principal, self.kind, given, idempotency_key=idempotency_key, converses=False)

    def advance(self, step: Step) -> None:
        with self._catalog.read() as tx:
            readable = tx.versions.all_readable(scope_of(step.principal), tx.runs.sources(step.run.id))
        if not readable:
            raise Forbidden("You can no longer read all that the report was made from.", "Make it again.")
        if step.run.checkpoint:
            work = load(AgentState, step.run.checkpoint)
        else:
            work = AgentState(
                rounds=[
                    [ToolInvocation(ToolRequest("1", SendReportTool.name, json.dumps(step.run.input["arguments"])))]
                ]
            )
            with step.write() as tx:
                tx.budgets.open(step.run.id, vars(self._budget))
        if work.pending:
            call = replace(self._call(step.principal, step.run.id, work, step.run.input["dry_run"]), check=step.check)
            commit(step, work, work, self._executor.act(step, work, call), self._runs.wake)
        else:
            with step.finish(dump(work.actions[0]) if work.actions else {}):
                pass

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        tidy_up(tx, run)

    def clean_up(self, run_id: str) -> None:
        self._runs.wake()

    def _call(self, principal: Principal, run_id: str, work: AgentState, dry_run: bool) -> ToolContext:
        request = AnswerRequest(query=make_query("send"), acts=True, confirmed=True, dry_run=dry_run)
        calls = ModelCalls(self._chain, principal.tenant, Trace(id="", question=""), lambda: None, strict=False)
        return ToolContext(
            principal=principal,
            run_id=run_id,
            check=lambda: None,
            request=request,
            evidence_store=work.evidence_store,
            calls=calls,
        )
