"""Asking a person, and holding a call to exactly what they agreed to."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from citewell.access.accounts import Accounts
from citewell.agent.delivery.notifying import notify_people
from citewell.agent.loop.gate import LEVELS, Decision
from citewell.core.actions import Approval
from citewell.core.audit import AuditEntry
from citewell.core.errors import Forbidden, NotFound, StateConflict
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of
from citewell.core.records import load, new_id
from citewell.runs import watching
from citewell.runs.service import Runs
from citewell.runs.step import Step
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.actions import Asked
from citewell.store.queries.rows import now
from citewell.store.queries.runs import RunRow

_AGAIN = "Do not ask for the same again. Say what happened."


class Approvals:
    def __init__(self, catalog: Catalog, accounts: Accounts, runs: Runs, hours: float) -> None:
        self._catalog = catalog
        self._accounts = accounts
        self._runs = runs
        self._lifetime = timedelta(hours=hours)

    def request(self, tx: Transaction, step: Step, decision: Decision, approval_id: str) -> None:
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
        )
        tx.approvals.add(approval, decision.digest, tx.versions.in_force(decision.sources))
        tx.runs.add_sources(step.run.id, decision.sources)
        told = {"approval_id": approval.id, "run_id": step.run.id, "tool": approval.tool}
        tx.runs.add_event(step.run.id, "approval", told | {"level": approval.level})
        notify_people(tx, step.principal, "approval.requested", admins=approval.level == "admin", **told)

    def new_id(self, run_id: str, decision: Decision) -> str:
        """For a new request. A person who has said no is not asked the same again."""
        with self._catalog.read() as tx:
            if any(
                each.digest == decision.digest and each.approval.status == "denied"
                for each in tx.approvals.of_run(run_id)
            ):
                raise Forbidden("That was refused before.", _AGAIN, "denied")
        return new_id("apr")

    def void_if_reworded(self, approval_id: str, decision: Decision) -> Callable[[Transaction], None] | None:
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

    def hold_to(self, approval_id: str, decision: Decision) -> None:
        """Raises unless the approval still covers this call."""
        with self._catalog.read() as tx:
            asked = tx.approvals.get(approval_id)
            stale = asked is not None and tx.versions.in_force(decision.sources) != asked.in_force
            run = tx.runs.get(asked.approval.run_id) if asked else None
        if asked and asked.approval.status == "void":
            raise StateConflict("The approval was withdrawn before it could be used.", "Say so.", "approval_void")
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
            return [each.approval for each in tx.approvals.pending(principal) if _visible(tx, principal, each.approval)]

    def get(self, principal: Principal, approval_id: str) -> Approval:
        with self._catalog.read() as tx:
            return _asked(tx, principal, approval_id)[0].approval

    def decide(self, principal: Principal, approval_id: str, *, approve: bool) -> Approval:
        """The run is queued again either way. The caller has it advanced."""
        self.expire()
        with self._catalog.write() as tx:
            asked, run = _asked(tx, principal, approval_id)
            if asked.approval.status != "pending" or run.status != "waiting":
                raise StateConflict(
                    f"The approval is {asked.approval.status}.",
                    "Start the run again if it is wanted.",
                    "approval_settled",
                )
            if approve and not _may_approve(principal, asked.approval, run):
                who = "an admin" if asked.approval.level == "admin" else asked.approval.requested_by
                raise Forbidden(f"Only {who} may approve this.", "You may deny it.")
            _settle(tx, run, asked, "approved" if approve else "denied", principal)
            requeue(tx, run)
        self._runs.wakeups.notify(run.id)
        return replace(asked.approval, status="approved" if approve else "denied", decided_by=principal.name)

    def expire(self) -> None:
        """Ends the runs that nobody answered, and wakes those whose approval went with a lost source."""
        with self._catalog.read() as tx:
            pending, idle = tx.approvals.all_pending(), tx.approvals.idle_runs()
        for asked in pending:
            if asked.approval.expires_at > now():
                idle += [asked.approval.run_id] * self._void_if_hidden(asked)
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

    def _void_if_hidden(self, asked: Asked) -> bool:
        """Its asker can no longer see it, so it would wait for nobody."""
        with self._catalog.read() as tx:
            run = tx.runs.get(asked.approval.run_id)
        if run is None:
            return False
        with suppress(Forbidden):
            asker = self._accounts.current(load(Principal, run.principal))
            with self._catalog.read() as tx:
                if _visible(tx, asker, asked.approval):
                    return False
        with self._catalog.write() as tx:
            if tx.approvals.get(asked.approval.id) == asked:
                _settle(tx, run, asked, "void", None, "its asker can no longer read its sources")
        return True

    def _still_may(self, decider: Principal, approval: Approval, run: RunRow) -> bool:
        try:
            return _may_approve(self._accounts.current(decider), approval, run)
        except Forbidden:
            return False


def withdraw(tx: Transaction, run: RunRow, why: str = "the run ended") -> None:
    for asked in (each for each in tx.approvals.of_run(run.id) if each.approval.status == "pending"):
        _settle(tx, run, asked, "expired" if asked.approval.expires_at <= now() else "void", None, why)


def _may_approve(principal: Principal, approval: Approval, run: RunRow) -> bool:
    return principal.is_admin if approval.level == "admin" else run.owner == own_label(principal)


def _visible(tx: Transaction, principal: Principal, approval: Approval) -> bool:
    return tx.versions.all_readable(scope_of(principal), tx.runs.sources(approval.run_id))


def _asked(tx: Transaction, principal: Principal, approval_id: str) -> tuple[Asked, RunRow]:
    asked = tx.approvals.get(approval_id)
    run = tx.runs.get(asked.approval.run_id) if asked else None
    is_theirs = run and run.tenant == principal.tenant and (principal.is_admin or run.owner == own_label(principal))
    if not (asked and run and is_theirs and _visible(tx, principal, asked.approval)):
        raise NotFound("There is no such approval.", "See the list of approvals.")
    return asked, run


def _settle(tx: Transaction, run: RunRow, asked: Asked, status: str, by: Principal | None, why: str = "") -> None:
    tx.approvals.settle(asked.approval.id, status, by)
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
    watching.wait_ended(run)
    tx.runs.update(run, status="queued")
    tx.runs.add_event(run.id, "status", {"status": "queued"})
