"""Queries for the traces of questions and of chat models."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from citewell.core.principal import Principal, own_label
from citewell.core.records import pack, unpack
from citewell.core.request_context import origin
from citewell.core.trace import Drafts, Trace
from citewell.store.queries.base import Rows, now
from citewell.store.schema.runs import drafts, model_traces, traces

# Stored traces.


class TraceRows(Rows):
    def add(self, principal: Principal, trace: Trace, run_id: str | None = None) -> None:
        """Without its drafts, which are kept with the model traces."""
        owner = {"tenant": principal.tenant, "owner": own_label(principal)}
        stored = replace(trace, drafts=Drafts(), request_id=origin().request_id)
        stored.input_tokens = sum(call.input_tokens for call in trace.drafts.calls)
        stored.output_tokens = sum(call.output_tokens for call in trace.drafts.calls)
        self._insert(traces, id=trace.id, run_id=run_id, data=pack(stored), **owner)

    def get(self, principal: Principal, trace_id: str) -> Trace | None:
        data = self._db.scalar(sa.select(traces.c.data).where(traces.c.id == trace_id, _shown_to(principal)))
        return unpack(Trace, data) if data else None

    def id_of_run(self, run_id: str) -> str | None:
        return next(iter(self._db.scalars(sa.select(traces.c.id).where(traces.c.run_id == run_id)).all()), None)

    def latest(self, principal: Principal, before: str, limit: int) -> list[str]:
        """Ids, newest first, from the one after `before`."""
        query = sa.select(traces.c.id).where(_shown_to(principal))
        if before:
            last = traces.alias()
            place = sa.select(last.c.created_at).where(last.c.id == before).scalar_subquery()
            query = query.where(sa.tuple_(traces.c.created_at, traces.c.id) < sa.tuple_(place, sa.literal(before)))
        return list(self._db.scalars(query.order_by(traces.c.created_at.desc(), traces.c.id.desc()).limit(limit)))


def _shown_to(principal: Principal) -> Any:
    """A trace is for the one who asked and for the tenant's admins."""
    in_tenant = traces.c.tenant == principal.tenant
    return in_tenant if principal.is_admin else in_tenant & (traces.c.owner == own_label(principal))


# What chat models were sent and said, as sealed text. It is erased along with its run.


class ModelTraceRows(Rows):
    def add(self, run_id: str, sealed: str, expires_at: datetime) -> None:
        self._insert(model_traces, run_id=run_id, data=sealed, expires_at=expires_at)

    def of(self, run_id: str) -> list[str]:
        query = sa.select(model_traces.c.data).where(model_traces.c.run_id == run_id, model_traces.c.expires_at > now())
        return list(self._db.scalars(query.order_by(model_traces.c.id)))

    def add_drafts(self, run_id: str, sealed: str, expires_at: datetime) -> None:
        self._insert(drafts, run_id=run_id, data=sealed, expires_at=expires_at)

    def drafts(self, trace_id: str) -> tuple[str, str, bool] | None:
        """The run that the trace is of, its drafts, and whether they are sealed."""
        query = sa.select(drafts).where(drafts.c.run_id == traces.c.run_id, traces.c.id == trace_id)
        row = self._db.execute(query.where(drafts.c.expires_at.is_(None) | (drafts.c.expires_at > now()))).first()
        return (row.run_id, row.data, row.expires_at is not None) if row else None

    def expire(self) -> None:
        for table in (model_traces, drafts):
            self._db.execute(table.delete().where(table.c.expires_at <= now()))
