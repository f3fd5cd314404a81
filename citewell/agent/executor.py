"""Runs the tool calls that a model asked for. Reads run in parallel, and anything else one at a time."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from citewell.agent.approvals import Approvals
from citewell.agent.policy import PolicyDecision, PolicyGate, typed
from citewell.agent.state.loop import AgentState, ToolInvocation
from citewell.agent.tools.base import Observation, ToolContext
from citewell.context import computed
from citewell.context.packing import rendered
from citewell.context.untrusted import render
from citewell.core.actions import Operation
from citewell.core.audit import AuditEntry
from citewell.core.errors import CitewellError, Forbidden, InvalidInput, Outage
from citewell.core.principal import EVERYONE
from citewell.core.reports import Report, ReportContent
from citewell.core.results import Action
from citewell.core.sources import SourceRef
from citewell.core.tools import Tool
from citewell.core.trace import Trace
from citewell.reports.delivery.notifications import notify_people
from citewell.runs.budgets import BudgetMeter, OutOfBudget
from citewell.runs.effects import Effects, as_mistake, pause, started
from citewell.runs.step import Interrupted, Step
from citewell.store.catalog import Catalog, Transaction

_AT_ONCE = 6
_LONGEST_RESULT = 4_000
_POLL_SECONDS = 1.0
_TOLD = {
    "done": "It is done.",
    "failed": "It failed, and nothing happened.",
    "unknown": "Nobody knows whether it happened. A person will find out. Do not try again.",
}


@dataclass
class ExecutionResult:
    """What a step has to commit along with its checkpoint."""

    writes: list[Callable[[Transaction], None]] = field(default_factory=list)
    waits: bool = False


class ToolExecutor:
    """Passes each call through the policy, asks for any approval, runs it within the budget, and audits it."""

    def __init__(
        self, catalog: Catalog, gate: PolicyGate, approvals: Approvals, effects: Effects, seconds: float
    ) -> None:
        self.gate = gate
        self._catalog = catalog
        self._approvals = approvals
        self._effects = effects
        self.seconds = seconds

    def act(self, step: Step, work: AgentState, call: ToolContext) -> ExecutionResult:
        """Raises OutOfBudget, having run nothing."""
        acted = ExecutionResult()
        reads = list[tuple[ToolInvocation, PolicyDecision]]()
        read_so_far = work.evidence_store.size
        for use in work.pending[:_AT_ONCE]:
            try:
                if self._resumed(step, use, work, call, acted):
                    break
                decision = self.gate.decide(use.call.name, use.call.arguments, call, read_so_far)
                if decision.level == "allow" and decision.tool.risk == "read":
                    reads.append((use, decision))
                    read_so_far += decision.intent.size
                    continue
                # What comes before it may be what it builds on.
                if not reads:
                    self._alone(step, use, decision, work, call, acted)
                break
            except (Interrupted, OutOfBudget):
                raise
            except Exception as error:
                if reads:
                    break
                self._refuse(step, use, work, as_mistake(use.call.name, error), acted)
        if reads:
            self._read(step, reads, work, call, acted)
        return acted

    def _alone(
        self,
        step: Step,
        use: ToolInvocation,
        decision: PolicyDecision,
        work: AgentState,
        call: ToolContext,
        acted: ExecutionResult,
    ) -> None:
        has_effect = decision.tool.risk != "read"
        if has_effect and (earlier := self._effects.earlier(decision.tool, decision.arguments, call, use.occasion)):
            raise InvalidInput(
                f"That was asked for before, and its outcome is: {earlier.state}.", "Do not ask again.", "already_done"
            )
        if call.request.dry_run:
            approver = "an admin" if decision.level == "admin" else "the user"
            needs = "" if decision.level == "allow" else f", after the approval of {approver}"
            use.reply = f"This is a dry run. It would have been done{needs}."
            work.actions.append(_action(use, "dry_run", f"It would be done{needs}."))
            acted.writes.append(lambda tx: _audit(tx, step, decision, f"dry run: {decision.level}"))
            return
        voiding = self._approvals.void_if_reworded(use.approval_id, decision) if use.approval_id else None
        if use.approval_id and not voiding:
            self._approvals.hold_to(use.approval_id, decision)
        elif voiding or decision.level == "admin" or (decision.level == "user" and not call.request.confirmed):
            acted.writes += filter(None, [voiding])
            use.approval_id = approval_id = self._approvals.new_id(step.run.id, decision)
            acted.writes.append(lambda tx: _audit(tx, step, decision, f"ask {decision.level}"))
            acted.writes.append(lambda tx: self._approvals.request(tx, step, decision, approval_id))
            acted.waits = True
            return
        if not has_effect:
            self._read(step, [(use, decision)], work, call, acted)
            return
        with BudgetMeter(self._catalog, step).reserve(
            {"tool_calls": 1}, self.seconds, lambda tx: _audit(tx, step, decision)
        ) as held:
            operation, result = self._effects.perform(
                step, decision.tool, decision.arguments, call, held.seconds, occasion=use.occasion
            )
        self._settled(step, use, work, operation, _observation(decision.tool, result), acted)

    def _resumed(
        self, step: Step, use: ToolInvocation, work: AgentState, call: ToolContext, acted: ExecutionResult
    ) -> bool:
        """Follows up an operation that this call started before a crash. It may have happened."""
        tool = self.gate.named(step.run.tenant, use.call.name)
        if tool is None or tool.risk == "read":
            return False
        arguments = typed(tool, use.call.arguments)
        earlier = self._effects.earlier(tool, arguments, call, use.occasion)
        if (
            earlier is None
            or earlier.run_id != step.run.id
            or any(each.operation_id == earlier.id for each in work.actions)
        ):
            return False
        repeats = tool.idempotent and earlier.state == "started" and self._still_allowed(use, work, call)
        operation, result = self._effects.perform(
            step, tool, arguments, call, self.seconds, occasion=use.occasion, repeats=repeats
        )
        self._settled(step, use, work, operation, _observation(tool, result), acted)
        return True

    def _still_allowed(self, use: ToolInvocation, work: AgentState, call: ToolContext) -> bool:
        try:
            decision = self.gate.decide(use.call.name, use.call.arguments, call, work.evidence_store.size)
            if use.approval_id:
                self._approvals.hold_to(use.approval_id, decision)
        except Outage:
            raise
        except CitewellError:
            return False
        return bool(use.approval_id) or decision.level == "allow"

    def _settled(
        self,
        step: Step,
        use: ToolInvocation,
        work: AgentState,
        operation: Operation,
        observed: Observation,
        acted: ExecutionResult,
    ) -> None:
        told = _TOLD.get(operation.state, _TOLD["unknown"])
        _record_result(use, work, replace(observed, text=f"{told} {operation.detail}".strip()))
        use.code, use.detail = "" if operation.state == "done" else operation.state, operation.detail
        work.actions.append(replace(_action(use, operation.state, operation.detail), operation_id=operation.id))
        if operation.state == "unknown":
            ids = {"operation_id": operation.id, "run_id": step.run.id}
            acted.writes.append(lambda tx: notify_people(tx, step.principal, "operation.unknown", admins=True, **ids))

    def _read(
        self,
        step: Step,
        reads: list[tuple[ToolInvocation, PolicyDecision]],
        work: AgentState,
        call: ToolContext,
        acted: ExecutionResult,
    ) -> None:
        def record(tx: Transaction) -> None:
            for _, decision in reads:
                _audit(tx, step, decision)

        trace = call.calls.trace
        with (
            BudgetMeter(self._catalog, step).reserve({"tool_calls": len(reads)}, self.seconds, record) as held,
            trace.span("tools") as span,
        ):
            span.note = ", ".join(decision.tool.name for _, decision in reads)
            if any(decision.tool.polls and _was_called(work, use) for use, decision in reads):
                pause(_POLL_SECONDS, step.check)
            # Each writes a trace of its own, since they run at the same time.
            calls = [replace(call, calls=replace(call.calls, trace=Trace(id=trace.id, question=""))) for _ in reads]
            running = [
                started(d.tool, d.arguments, own, held.seconds) for (_, d), own in zip(reads, calls, strict=True)
            ]
            results: list[object] = []
            for each in running:
                try:
                    results.append(each.result())
                except Interrupted:
                    raise
                except Exception as error:
                    results.append(error)
        for (use, decision), own, result in zip(reads, calls, results, strict=True):
            trace.absorb(own.calls.trace)
            if isinstance(result, Exception):
                use.refuse(as_mistake(decision.tool.name, result))
                work.evidence_store.sources |= _as_source(decision.tool)
                continue
            observed = _observation(decision.tool, result)
            _record_result(use, work, observed)
            if observed.report and not call.request.lesson:
                work.reports.append(observed.report[0].id)
                acted.writes.append(
                    partial(_keep_report, step, *observed.report, frozenset(work.evidence_store.sources))
                )

    def _refuse(
        self, step: Step, use: ToolInvocation, work: AgentState, error: CitewellError, acted: ExecutionResult
    ) -> None:
        use.refuse(error)
        tool = self.gate.named(step.run.tenant, use.call.name)
        if tool and (tool.risk != "read" or use.approval_id) and error.code != "already_done":
            status = "denied" if isinstance(error, Forbidden) and error.code == "denied" else "refused"
            work.actions.append(_action(use, status, "" if error.code == "bad_arguments" else error.message))
        entry = AuditEntry(
            actor=step.principal.name,
            action="call",
            subject=tool.name if tool else "(no such tool)",
            decision="forbid",
            why=error.code,
            run_id=step.run.id,
        )
        acted.writes.append(lambda tx: tx.audit.add(step.run.tenant, entry))


def _observation(tool: Tool, result: object) -> Observation:
    """A program's own tool gives text or JSON, which becomes evidence that an answer may cite."""
    if isinstance(result, Observation):
        return result
    if isinstance(result, dict):
        result = "\n".join(f"{name}: {value}" for name, value in result.items())
    if result is None:
        result = ""
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    cut = "The result was cut." * (len(text) > _LONGEST_RESULT)
    return Observation(
        evidence=[computed.of_words(tool.name, text[:_LONGEST_RESULT])] if text.strip() else [],
        text=cut,
        output=text[:_LONGEST_RESULT].strip(),
        sources=_as_source(tool),
    )


def _as_source(tool: Tool) -> frozenset[SourceRef]:
    """What a restricted tool says, even as an error, is for its readers."""
    return frozenset([] if EVERYONE in tool.readers else [SourceRef.of_tool(tool.name, tool.readers)])


def _record_result(use: ToolInvocation, work: AgentState, observed: Observation) -> None:
    taken, tool = work.evidence_store.take(observed), use.call.name
    note = [render("tool_result", observed.text[:_LONGEST_RESULT], tool=tool)] if observed.text or not taken else []
    use.reply = "\n\n".join([*(rendered(piece, work.evidence_store.bars) for piece in taken), *note])
    use.evidence = [piece.id for piece in taken]
    use.sources = set(observed.sources).union(*(each.origins for piece in taken for each in piece.passages))
    use.output = observed.report[0].id if observed.report else observed.output or "".join(use.evidence[:1])


def _keep_report(
    step: Step, report: Report, content: ReportContent, sources: frozenset[SourceRef], tx: Transaction
) -> None:
    tx.reports.add(step.principal, report, content, sources)


def _was_called(work: AgentState, use: ToolInvocation) -> bool:
    return any(
        (each.call.name, each.call.arguments) == (use.call.name, use.call.arguments)
        for uses in work.rounds[:-1]
        for each in uses
    )


def _action(use: ToolInvocation, status: str, detail: str) -> Action:
    try:
        arguments = json.loads(use.call.arguments)
    except ValueError:
        arguments = {}
    return Action(
        tool=use.call.name, arguments=arguments if isinstance(arguments, dict) else {}, status=status, detail=detail
    )


def _audit(tx: Transaction, step: Step, decision: PolicyDecision, outcome: str = "allow") -> None:
    entry = AuditEntry(
        actor=step.principal.name,
        action="call",
        subject=decision.tool.name,
        decision=outcome,
        why=decision.why,
        run_id=step.run.id,
        digest=decision.digest,
    )
    tx.audit.add(step.run.tenant, entry)
