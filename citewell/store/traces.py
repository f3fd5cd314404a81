"""Stored traces."""

import sqlalchemy as sa

from citewell.core.principal import Principal, own_label
from citewell.core.records import pack, unpack
from citewell.core.trace import Trace
from citewell.store.rows import Rows
from citewell.store.schema import traces


class TraceRows(Rows):
    def add(self, principal: Principal, trace: Trace) -> None:
        self._insert(traces, id=trace.id, tenant=principal.tenant, owner=own_label(principal), data=pack(trace))

    def get(self, principal: Principal, trace_id: str) -> Trace | None:
        """The trace, for the one who asked and for the tenant's admins."""
        query = sa.select(traces.c.data).where(traces.c.id == trace_id, traces.c.tenant == principal.tenant)
        data = self._db.scalar(query if principal.is_admin else query.where(traces.c.owner == own_label(principal)))
        return unpack(Trace, data) if data else None
