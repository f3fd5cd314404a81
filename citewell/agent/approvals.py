"""Asking a person to approve a tool call, and making sure that only the approved call runs.

`tidy_up` closes what a run leaves open when it is cancelled, fails or expires.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import get_args

from citewell.access.accounts import Accounts
from citewell.agent.policy import LEVELS, PolicyDecision
from citewell.agent.tools.reports import SendIntent
from citewell.core.actions import SEND_REPORT, Approval, ApprovalOutcome, OperationState
from citewell.core.audit import AuditEntry
from citewell.core.errors import Forbidden, NotFound, StateConflict
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of
from citewell.core.records import load, new_id
from citewell.core.reports import ReportFormat
from citewell.core.runs import ENDED
from citewell.reports.delivery.notifications import notify_people
from citewell.runs import observability
from citewell.runs.effects import give_up_on
from citewell.runs.service import Runs
from citewell.runs.step import Step
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.approvals import ApprovalRow
from citewell.store.queries.base import now
from citewell.store.queries.runs import RunRow

_AGAIN = "Do not ask for the same again. Say what happened."
_REPORT_GONE = "its report was deleted, or has expired"


class Approvals:
    def __init__(self, catalog: Catalog, accounts: Accounts, runs: Runs, hours: float) -> None:
        self._catalog = catalog
        self._accounts = accounts
        self._runs = runs
        self._lifetime = timedelta(hours=hours)

    def request(self, tx: Transaction, step: Step, decision: PolicyDecision, approval_id: str) -> None:
        approval = Approval(
            id=approval_id,
            run_id=step.run.id,
            requested_by=step.principal.name,
            level="admin" if decision.level == "admin" else "user",
            why=decision.why,
            tool=decision.tool.name,
            arguments=decision.arguments.model_dump(mode="json"),
            preview=decision.intent.preview,
            sources=tx.versions.named(decision.sources),
            cannot_be_undone="" if decision.tool.risk == "read" else decision.tool.cannot_be_undone,
            status="pending",
            expires_at=now() + self._lifetime,
            created_at=now(),
            delivery=decision.intent.delivery if isinstance(decision.intent, SendIntent) else None,
        )
        tx.approvals.add(approval, decision.digest, tx.versions.in_force(decision.sources))
        tx.runs.add_sources(step.run.id, decision.sources)
        told = {"approval_id": approval.id, "run_id": step.run.id, "tool": approval.tool}
        tx.runs.add_event(step.run.id, "approval", told | {"level": approval.level})
        notify_people(tx, step.principal, "approval.requested", admins=approval.level == "admin", **told)

    def new_id(self, run_id: str, decision: PolicyDecision) -> str:
        """For a new request. A person who has said no is not asked the same again."""
        with self._catalog.read() as tx:
            if any(
                each.digest == decision.digest and each.approval.status == "denied"
                for each in tx.approvals.of_run(run_id)
            ):
                raise Forbidden("That was refused before.", _AGAIN, "denied")
        return new_id("apr")

    def void_if_reworded(self, approval_id: str, decision: PolicyDecision) -> Callable[[Transaction], None] | None:
        """The write that voids it, if only its preview has changed, as a new release's may. It can be asked again."""
        with self._catalog.read() as tx:
            asked = tx.approvals.get(approval_id)
            run = tx.runs.get(asked.approval.run_id) if asked and asked.approval.status == "approved" else None
            if not (asked and run) or tx.versions.in_force(decision.sources) != asked.in_force:
                return None
        as_shown = replace(decision, intent=replace(decision.intent, preview=asked.approval.preview))
        if as_shown.digest != asked.digest or decision.digest == asked.digest:
            return None
        return lambda tx: _settle(tx, run, asked, "void", None, "its preview has changed")

    def hold_to(self, approval_id: str, decision: PolicyDecision) -> None:
        """Raises unless the approval still covers this call."""
        with self._catalog.read() as tx:
            asked = tx.approvals.get(approval_id)
            stale = asked is not None and tx.versions.in_force(decision.sources) != asked.in_force
            run = tx.runs.get(asked.approval.run_id) if asked else None
        if asked and asked.approval.status == "void":
            said = f"The approval was withdrawn before it could be used{_because(asked.approval)}."
            raise StateConflict(said, "Say so.", "approval_void")
        if asked is None or run is None or asked.approval.status != "approved" or asked.decider is None:
            raise Forbidden("The person who was asked said no.", _AGAIN, "denied")
        approval = asked.approval
        causes = {
            "it has expired": approval.expires_at <= now(),
            "what it was given for has changed": asked.digest != decision.digest,
            "the call now needs an admin": LEVELS.index(decision.level) > LEVELS.index(approval.level),
            "its approver may no longer give it": not self._still_may(load(Principal, asked.decider), approval, run),
            "a source has a newer version": stale,
        }
        if cause := next((cause for cause, holds in causes.items() if holds), None):
            with self._catalog.write() as tx:
                _settle(tx, run, asked, "void", None, cause)
            raise StateConflict(
                f"The approval no longer holds: {cause}.", "Gather the evidence again, or say so.", "approval_void"
            )

    def pending(self, principal: Principal) -> list[Approval]:
        """Those that the principal asked for or may decide."""
        with self._catalog.read() as tx:
            found = [
                each.approval for each in tx.approvals.pending(principal) if _visible(tx, principal, each.approval)
            ]
            standing = [_shown(tx, each) for each in found if not _has_lost_its_report(tx, each)]
        if len(standing) < len(found):
            self.expire()
        return standing

    def get(self, principal: Principal, approval_id: str) -> Approval:
        with self._catalog.read() as tx:
            is_void = _has_lost_its_report(tx, _asked(tx, principal, approval_id)[0].approval)
        if is_void:
            self.expire()
        with self._catalog.read() as tx:
            return _shown(tx, _asked(tx, principal, approval_id)[0].approval)

    def attachment(self, principal: Principal, approval_id: str) -> tuple[str, ReportFormat]:
        """The report that it would send, and in which format."""
        approval = self.get(principal, approval_id)
        if approval.tool != SEND_REPORT:
            raise NotFound("This approval sends no file.", "Its preview has all that it is for.", "no_file")
        return approval.arguments["report_id"], approval.arguments["format"]

    def decide(self, principal: Principal, approval_id: str, *, approve: bool) -> Approval:
        """The run is queued again either way. The caller has it advanced."""
        self.expire()
        with self._catalog.write() as tx:
            asked, run = _asked(tx, principal, approval_id)
            if _has_lost_its_report(tx, asked.approval):
                asked = replace(asked, approval=replace(asked.approval, status="void", reason=_REPORT_GONE))
            if asked.approval.status != "pending" or run.status != "waiting":
                raise StateConflict(
                    f"The approval is {asked.approval.status}{_because(asked.approval)}.",
                    "Start the run again if it is wanted.",
                    "approval_settled",
                )
            if approve and not _may_approve(principal, asked.approval, run):
                who = "an admin" if asked.approval.level == "admin" else asked.approval.requested_by
                raise Forbidden(f"Only {who} may approve this.", "You may deny it.")
            _settle(tx, run, asked, "approved" if approve else "denied", principal)
            requeue(tx, run)
            decided = _shown(tx, _asked(tx, principal, approval_id)[0].approval)
        self._runs.wakeups.notify(run.id)
        return decided

    def expire(self) -> None:
        """Ends the runs that nobody answered, and wakes those whose approval went with a lost source."""
        with self._catalog.read() as tx:
            pending, idle = tx.approvals.all_pending(), tx.approvals.idle_runs()
        for asked in pending:
            if asked.approval.expires_at > now():
                idle += [asked.approval.run_id] * self._void_if_moot(asked)
                continue
            error = StateConflict(
                "Nobody decided on its approval in time.",
                "Start the run again.",
                "approval_expired",
                asked.approval.run_id,
            )
            self._runs.expire(asked.approval.run_id, error.problem())
        for run_id in idle:
            with self._catalog.write() as tx:
                if (run := tx.runs.get(run_id)) and run_id in tx.approvals.idle_runs():
                    requeue(tx, run)
            if run:
                self._runs.dispatch(run.id)

    def _void_if_moot(self, asked: ApprovalRow) -> bool:
        """Its report is gone, or its asker can no longer see it, so it would wait for nothing."""
        with self._catalog.read() as tx:
            run, is_gone = tx.runs.get(asked.approval.run_id), _has_lost_its_report(tx, asked.approval)
        if run is None:
            return False
        with suppress(Forbidden):
            asker = self._accounts.current(load(Principal, run.principal))
            with self._catalog.read() as tx:
                if not is_gone and _visible(tx, asker, asked.approval):
                    return False
        with self._catalog.write() as tx:
            if tx.approvals.get(asked.approval.id) == asked:
                _settle(
                    tx,
                    run,
                    asked,
                    "void",
                    None,
                    _REPORT_GONE if is_gone else "its asker can no longer read its sources",
                )
        return True

    def _still_may(self, decider: Principal, approval: Approval, run: RunRow) -> bool:
        try:
            return _may_approve(self._accounts.current(decider), approval, run)
        except Forbidden:
            return False


def withdraw(tx: Transaction, run: RunRow, why: str = "the run ended") -> None:
    for asked in (each for each in tx.approvals.of_run(run.id) if each.approval.status == "pending"):
        _settle(tx, run, asked, "expired" if asked.approval.expires_at <= now() else "void", None, why)


def _has_lost_its_report(tx: Transaction, approval: Approval) -> bool:
    sends = approval.status == "pending" and approval.tool == SEND_REPORT
    return sends and not tx.reports.exists(approval.arguments["report_id"])


def _because(approval: Approval) -> str:
    return f": {approval.reason}" if approval.reason else ""


def _shown(tx: Transaction, approval: Approval) -> Approval:
    return replace(
        approval,
        preview=approval.delivery.words if approval.delivery else approval.preview,
        outcome=_outcome(tx, approval) if approval.status == "approved" and approval.tool != "plan" else None,
    )


def _outcome(tx: Transaction, approval: Approval) -> ApprovalOutcome | None:
    """Leave to do something is not the doing of it, which can still be refused or fail."""
    call, made = (approval.tool, approval.arguments), tx.operations.of_run(approval.run_id, get_args(OperationState))
    for operation in sorted(made, key=lambda each: each.created_at):
        is_earlier = approval.created_at and operation.created_at < approval.created_at
        if (operation.tool, operation.arguments) == call and not is_earlier:
            state = operation.state
            return ApprovalOutcome("pending" if state in ("started", "accepted") else state, operation.detail)
    run = tx.runs.get(approval.run_id)
    if run is None or not approval.cannot_be_undone:
        return None
    if run.status not in ENDED:
        return ApprovalOutcome("pending")
    # A person's own send has its one action as its result.
    actions = (run.result or {}).get("actions", [run.result or {}])
    refusals = [each["detail"] for each in actions if (each.get("tool"), each.get("status")) == (call[0], "refused")]
    return ApprovalOutcome(
        "failed", refusals[-1] if refusals else (run.error or {}).get("detail", "Its run ended first.")
    )


def _may_approve(principal: Principal, approval: Approval, run: RunRow) -> bool:
    return principal.is_admin if approval.level == "admin" else run.owner == own_label(principal)


def _visible(tx: Transaction, principal: Principal, approval: Approval) -> bool:
    return tx.versions.all_readable(scope_of(principal), tx.runs.sources(approval.run_id))


def _asked(tx: Transaction, principal: Principal, approval_id: str) -> tuple[ApprovalRow, RunRow]:
    asked = tx.approvals.get(approval_id)
    run = tx.runs.get(asked.approval.run_id) if asked else None
    is_theirs = run and run.tenant == principal.tenant and (principal.is_admin or run.owner == own_label(principal))
    if not (asked and run and is_theirs and _visible(tx, principal, asked.approval)):
        raise NotFound("There is no such approval.", "See the list of approvals.")
    return asked, run


def _settle(tx: Transaction, run: RunRow, asked: ApprovalRow, status: str, by: Principal | None, why: str = "") -> None:
    tx.approvals.settle(asked.approval.id, status, by, why if status == "void" else "")
    entry = AuditEntry(
        actor=by.name if by else "citewell",
        action="approval",
        subject=asked.approval.tool,
        decision=status,
        why=why,
        run_id=run.id,
        digest=asked.digest,
    )
    tx.audit.add(run.tenant, entry)


def requeue(tx: Transaction, run: RunRow) -> None:
    observability.wait_ended(run)
    tx.runs.update(run, status="queued")
    tx.runs.add_event(run.id, "status", {"status": "queued"})


def tidy_up(tx: Transaction, run: RunRow) -> None:
    withdraw(tx, run)
    for operation in give_up_on(tx, run):
        notify_people(
            tx,
            load(Principal, run.principal),
            "operation.unknown",
            admins=True,
            operation_id=operation.id,
            run_id=run.id,
        )
