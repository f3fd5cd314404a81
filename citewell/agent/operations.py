"""Operations, as people read them. An unknown outcome stays unknown until an admin settles it."""

from dataclasses import replace
from typing import Literal

from citewell.access.policy import require_admin
from citewell.core.actions import Operation
from citewell.core.audit import AuditEntry
from citewell.core.errors import InvalidInput, NotFound, StateConflict
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.store.catalog import Catalog


class Operations:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def operations(self, principal: Principal, state: str | None, after: str, limit: int) -> list[Operation]:
        """The principal's own, and for an admin the tenant's. Arguments are withheld along with their run."""
        with self._catalog.read() as tx:
            return [
                each
                if tx.versions.all_readable(scope_of(principal), tx.runs.sources(each.run_id))
                else replace(each, arguments={})
                for each in tx.operations.shown_to(principal, state=state, after=after, limit=limit)
            ]

    def resolve(self, principal: Principal, operation_id: str, outcome: Literal["done", "failed"]) -> Operation:
        require_admin(principal, "settle an operation")
        if outcome not in ("done", "failed"):
            raise InvalidInput("That is no outcome.", "Give `done` or `failed`.")
        with self._catalog.write() as tx:
            operation = tx.operations.in_tenant(principal.tenant, operation_id)
            if operation is None:
                raise NotFound("There is no such operation.", "See the list of operations.")
            if operation.state != "unknown":
                raise StateConflict(f"Its outcome is not unknown, but {operation.state}.", "Nothing needs doing.")
            operation = replace(operation, state=outcome, detail=f"Settled by {principal.name}.")
            tx.operations.save(operation)
            entry = AuditEntry(
                actor=principal.name,
                action="operation",
                subject=operation.tool,
                decision=outcome,
                why=operation.id,
                run_id=operation.run_id,
            )
            tx.audit.add(principal.tenant, entry)
        return operation
