"""What chat models were sent and said, as sealed text. It is erased along with its run."""

from datetime import datetime

import sqlalchemy as sa

from citewell.store.queries.rows import Rows, now
from citewell.store.schema.runs import drafts, model_traces, traces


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
