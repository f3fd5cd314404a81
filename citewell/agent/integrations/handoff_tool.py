"""The tool that hands a run over to one agent or desk, and the run that calls it for a person."""

from dataclasses import replace

from pydantic import Field

from citewell.agent.executor import ExecutionResult
from citewell.agent.integrations.handoff_dispatcher import HandoffDispatcher
from citewell.agent.integrations.handoff_package import RunFindings, SenderNotes, filtered, packed
from citewell.agent.integrations.handoff_text import in_words
from citewell.agent.integrations.handoffs import DELIVERY, moved, opened, scope_at
from citewell.agent.integrations.transport import quoted
from citewell.agent.loop import commit
from citewell.agent.send_workflow import SendWorkflow
from citewell.agent.state.loop import AgentState, ToolInvocation
from citewell.agent.tools.base import BuiltinTool, Intent, Observation, ToolArguments, ToolContext
from citewell.answer.writer import verified
from citewell.core.errors import StateConflict
from citewell.core.handoffs import Answerer
from citewell.core.query import scope_of
from citewell.core.records import load
from citewell.core.tools import Outcome, ToolCall
from citewell.llm import ToolRequest
from citewell.runs.step import Step
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.integrations import ConnectionRow, HandoffContent, HandoffRow
from citewell.store.queries.runs import RunRow
from citewell.verification import Verifier


class _Arguments(ToolArguments):
    findings: str = Field("", description="What was found: sentences that each end in their evidence's [id]")
    guesses: list[str] = Field([], max_length=10)
    risks: list[str] = Field([], max_length=10)
    next_steps: list[str] = Field([], max_length=10)
    answered_by: Answerer = Field("receiver", description="Who answers the user")


class HandoffTool(BuiltinTool):
    Arguments = _Arguments
    idempotent = False
    retries = 0
    takes_evidence = only_for_agents = True
    cannot_be_undone = "Once it is handed over, it cannot be recalled."

    def __init__(
        self, catalog: Catalog, verifier: Verifier, dispatcher: HandoffDispatcher, peer: ConnectionRow
    ) -> None:
        self._catalog = catalog
        self._verifier = verifier
        self._dispatcher = dispatcher
        self._peer = peer
        self._to = to = peer.connection
        self._is_agent = to.kind == "a2a"
        whom = f"the agent {to.name}" if self._is_agent else f"the people of {to.name}"
        vars(self).update(
            name=to.hand_over,
            description=f"Hands the request over to {whom}, if you cannot finish it. {to.description}".strip(),
            risk="send" if self._is_agent else "write",
            readers=to.readers,
        )

    def intent(self, arguments: _Arguments, call: ToolContext) -> Intent:
        content = self._content(arguments, call)
        with self._catalog.read() as tx:
            package, sources = filtered(tx, content, scope_at(tx, call.principal.tenant, self._to.audience))
        preview = f"To {self._to.name}, for {self._to.audience}:\n\n{in_words(package)}"
        # Members of a group who may read more than the group will be shown more.
        return Intent(preview=preview, binding=self._to.url, sources=sources if self._is_agent else None)

    def observe(self, arguments: _Arguments, call: ToolContext) -> object:
        content = self._content(arguments, call)
        call.check()
        with self._catalog.write() as tx:
            run = tx.runs.get(call.run_id)
            if run is None or not tx.versions.all_readable(scope_of(call.principal), content.sources):
                raise _lost()
            row = _prepared(tx, call) or opened(tx, run, self._to, content, run.id if self._is_agent else None)
            package, sources = filtered(tx, content, scope_at(tx, run.tenant, self._to.audience))
            # What the agent says may repeat them.
            tx.runs.add_sources(run.id, sources)
        if not self._is_agent:
            return Observation(text="They may still decline it.", output=row.id)
        word = self._dispatcher.deliver(row, self._peer, package, call.check)
        if word.status in ("declined", "failed"):
            what = "could not finish it" if word.status == "failed" else "declined it"
            what = "needs to know more" if word.asks else what
            raise StateConflict(f"{self._to.name} {what}.{quoted(word.reason)}", "", f"handoff_{word.status}")
        if word.status == "accepted":
            note = f"{self._to.name} has not answered yet. Its answer will be in the handoff {row.id}."
            if not call.calls.strict:
                call.calls.trace.degrade("handoff_unanswered", note)
        return word.reply

    def look_up(self, arguments: _Arguments, call: ToolCall) -> Outcome:
        with self._catalog.read() as tx:
            own = tx.handoffs.listed(call.principal, None, call.run_id, 0, 100)
            rows = tx.handoffs.delivered_by(call.run_id) if self._is_agent else own
        row = next((each for each in rows if each.receiver == self._to.name), None)
        if row is None or not self._is_agent:
            return "done" if row else "failed"
        return self._dispatcher.outcome(row)

    def business_key(self, arguments: _Arguments, call: ToolCall) -> str:
        """Once in a run, however it is worded."""
        return call.run_id

    def _content(self, arguments: _Arguments, call: ToolContext) -> HandoffContent:
        with self._catalog.read() as tx:
            row, run = _prepared(tx, call), tx.runs.get(call.run_id)
            if row:
                is_whole = row.content and tx.versions.all_readable(scope_of(call.principal), row.content.sources)
                if not (row.content and is_whole and row.audience == self._to.audience):
                    raise _lost()
                return row.content
        assert run
        found, unsupported = self._checked(arguments.findings, call)
        notes = SenderNotes(**arguments.model_dump(exclude={"findings"}))
        with self._catalog.read() as tx:
            notes = replace(notes, guesses=[*unsupported, *notes.guesses])
            return packed(tx, run, found, notes, by_model=True, but=self.name)

    def _checked(self, text: str, call: ToolContext) -> tuple[RunFindings, list[str]]:
        """As an answer's sentences are. Those that fail are guesses."""
        store, grounds = call.evidence_store, replace(call.grounds(), strict=True)
        builder, verdicts = verified(self._verifier, text, grounds, call.calls.trace)
        unsupported = [each.sentence for each in verdicts if each.verdict in ("unverified", "refuted")]
        found = RunFindings(
            text=builder.text,
            citations=builder.citations,
            is_disputed=bool(store.rulings),
            trace_id=call.calls.trace.id,
            sources=frozenset(store.sources),
        )
        return found, unsupported


class HandoffWorkflow(SendWorkflow):
    kind = DELIVERY
    follows_others = True

    def advance(self, step: Step) -> None:
        if step.run.checkpoint is None:
            with step.write() as tx:
                tx.budgets.open(step.run.id, vars(self._budget))
            return self._begin(step, None)
        [[use]] = load(AgentState, step.run.checkpoint).rounds
        with self._catalog.read() as tx:
            is_unsent = any(row.is_unsent for row in tx.handoffs.delivered_by(step.run.id))
        if use.code == "failed" and is_unsent:
            # It was cut off before anything left, so it goes through the gate again.
            return self._begin(step, use.approval_id)
        if use.reply is not None:
            with step.write() as tx:
                _give_up(tx, step.run, use.detail)
        return super().advance(step)

    def _begin(self, step: Step, approval_id: str | None) -> None:
        work = AgentState(
            rounds=[[ToolInvocation(ToolRequest("1", step.run.input["tool"], "{}"), approval_id=approval_id)]]
        )
        commit(step, work, work, ExecutionResult(), self._runs.wake)

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        super().stopped(tx, run)
        _give_up(tx, run, f"The status of the run that was to send it is {run.status}.")


def _give_up(tx: Transaction, run: RunRow, why: str) -> None:
    is_in_doubt = bool(tx.operations.of_run(run.id, ("unknown",)))
    for row in (each for each in tx.handoffs.delivered_by(run.id) if each.status == "waiting"):
        may_have_arrived = not row.is_unsent and (is_in_doubt or (row.content and row.content.has_left))
        moved(tx, row, "unknown" if may_have_arrived else "failed", "citewell", why)


def _prepared(tx: Transaction, call: ToolContext) -> HandoffRow | None:
    """The handoff that a person made, if this run is only to send it."""
    return next((row for row in tx.handoffs.delivered_by(call.run_id) if row.run_id != call.run_id), None)


def _lost() -> StateConflict:
    return StateConflict("Its sources or its audience have changed.", "Hand it over again.", "handoff_stale")
