"""Approvals and operations."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import sqlalchemy as sa

from citewell.core.actions import SEND_REPORT, Approval, Operation, OperationState
from citewell.core.principal import Principal, own_label
from citewell.core.records import dump, load
from citewell.core.runs import Json
from citewell.store.queries.base import Rows, utc
from citewell.store.schema.agent import approvals, operations, plans
from citewell.store.schema.runs import runs

_OPERATIONS = sa.select(*(operations.c[field.name] for field in fields(Operation)))
_IN_COLUMNS = ("id", "run_id", "status", "expires_at")


@dataclass(frozen=True)
class ApprovalRow:
    """An approval with what it is bound to."""

    approval: Approval
    digest: str
    in_force: list[str]
    decider: Json | None


class ApprovalRows(Rows):
    def add(self, approval: Approval, digest: str, in_force: list[str]) -> None:
        shown = {name: value for name, value in dump(approval).items() if name not in _IN_COLUMNS}
        self._insert(
            approvals,
            digest=digest,
            data=shown | {"in_force": in_force},
            **{name: getattr(approval, name) for name in _IN_COLUMNS},
        )

    def get(self, approval_id: str) -> ApprovalRow | None:
        return next(iter(self._all(approvals.c.id == approval_id)), None)

    def of_run(self, run_id: str) -> list[ApprovalRow]:
        return self._all(approvals.c.run_id == run_id)

    def pending(self, principal: Principal) -> list[ApprovalRow]:
        """The principal's own, and for an admin the tenant's."""
        return self._all((approvals.c.status == "pending") & approvals.c.run_id.in_(_runs_of(principal)))

    def all_pending(self) -> list[ApprovalRow]:
        return self._all(approvals.c.status == "pending")

    def settle(self, approval_id: str, status: str, decider: Principal | None = None, reason: str = "") -> None:
        changes: Json = {"status": status} | ({"decider": dump(decider)} if decider else {})
        this = approvals.c.id == approval_id
        if reason and (data := self._db.scalar(sa.select(approvals.c.data).where(this))):
            changes["data"] = data | {"reason": reason}
        self._db.execute(approvals.update().where(this).values(changes))

    def idle_runs(self) -> list[str]:
        """Runs that wait, although nothing of theirs is pending."""
        pending = sa.select(approvals.c.run_id).where(approvals.c.status == "pending")
        held = sa.exists().where(plans.c.run_id == runs.c.id, plans.c.waits_until.is_not(None))
        query = sa.select(runs.c.id).where(runs.c.status == "waiting", runs.c.id.not_in(pending), ~held)
        return list(self._db.scalars(query))

    def _all(self, condition: Any) -> list[ApprovalRow]:
        found = []
        for row in self._db.execute(sa.select(approvals).where(condition).order_by(approvals.c.expires_at)):
            shown = row.data | {name: getattr(row, name) for name in _IN_COLUMNS} | {"expires_at": utc(row.expires_at)}
            decided = {"decided_by": row.decider["name"]} if row.decider else {}
            found.append(ApprovalRow(load(Approval, shown | decided), row.digest, row.data["in_force"], row.decider))
        return found


class OperationRows(Rows):
    def add(self, principal: Principal, operation: Operation, key: str) -> None:
        self._insert(operations, tenant=principal.tenant, owner=own_label(principal), key=key, **vars(operation))

    def with_key(self, tenant: str, key: str) -> Operation | None:
        return next(iter(self._all((operations.c.tenant == tenant) & (operations.c.key == key))), None)

    def get(self, operation_id: str) -> Operation | None:
        return next(iter(self._all(operations.c.id == operation_id)), None)

    def of_run(self, run_id: str, states: Iterable[OperationState]) -> list[Operation]:
        return self._all((operations.c.run_id == run_id) & operations.c.state.in_(states))

    def sends_of(self, tenant: str, *report_ids: str) -> list[Operation]:
        """The oldest first."""
        of_these = operations.c.arguments["report_id"].as_string().in_(report_ids)
        found = self._all((operations.c.tenant == tenant) & (operations.c.tool == SEND_REPORT) & of_these)
        return sorted(found, key=lambda each: each.created_at)

    def shown_to(self, principal: Principal, *, state: str | None, after: str, limit: int) -> list[Operation]:
        """The principal's own, and for an admin the tenant's, in the order of their ids."""
        shown = (operations.c.tenant == principal.tenant) & (operations.c.id > after)
        shown &= sa.true() if principal.is_admin else operations.c.owner == own_label(principal)
        return self._all(shown & (operations.c.state == state) if state else shown, limit)

    def in_tenant(self, tenant: str, operation_id: str) -> Operation | None:
        return next(iter(self._all((operations.c.id == operation_id) & (operations.c.tenant == tenant))), None)

    def save(self, operation: Operation) -> None:
        """One that surely failed gives up its business key, so that it can be asked for again."""
        changes = {name: getattr(operation, name) for name in ("state", "detail", "receipt", "lookups")}
        freed = {"key": None} if operation.state == "failed" else {}
        self._db.execute(operations.update().where(operations.c.id == operation.id).values(changes | freed))

    def _all(self, condition: Any, limit: int | None = None) -> list[Operation]:
        rows = self._db.execute(_OPERATIONS.where(condition).order_by(operations.c.id).limit(limit))
        return [replace(Operation(**row._asdict()), created_at=utc(row.created_at)) for row in rows]


def _runs_of(principal: Principal) -> sa.Select[Any]:
    theirs = sa.select(runs.c.id).where(runs.c.tenant == principal.tenant, runs.c.status == "waiting")
    return theirs if principal.is_admin else theirs.where(runs.c.owner == own_label(principal))
