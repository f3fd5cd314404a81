"""Removing what is older than its kind of data is kept for. Each call takes a batch, and says if there may be more."""

from datetime import date, datetime

import sqlalchemy as sa

from citewell.core.runs import ENDED
from citewell.store.queries.base import Rows
from citewell.store.schema.accounts import usage
from citewell.store.schema.agent import lost_reports, operations, reports
from citewell.store.schema.documents import documents, versions
from citewell.store.schema.installation import spending
from citewell.store.schema.runs import conversations, drafts, runs, traces

_BATCH = 200


class RetentionRows(Rows):
    def traces(self, before: datetime) -> bool:
        old = self._db.execute(
            sa.select(traces.c.id, traces.c.run_id).where(traces.c.created_at < before).limit(_BATCH)
        )
        runs_of = {row.id: row.run_id for row in old}
        self._db.execute(drafts.delete().where(drafts.c.run_id.in_(runs_of.values())))
        self._db.execute(traces.delete().where(traces.c.id.in_(runs_of)))
        return bool(runs_of)

    def idle_conversation(self, before: datetime) -> tuple[str, str] | None:
        """The tenant and id of one."""
        is_busy = sa.exists().where(runs.c.conversation_id == conversations.c.id, runs.c.status.not_in(ENDED))
        idle = sa.select(*conversations.c["tenant", "id"]).where(conversations.c.updated_at < before, ~is_busy)
        row = self._db.execute(idle.limit(1)).first()
        return (row.tenant, row.id) if row else None

    def runs(self, before: datetime) -> bool:
        """Those outside conversations, unless a report or a version still points to them."""
        parent = runs.alias()
        old = sa.select(runs.c.id).where(
            runs.c.status.in_(ENDED),
            runs.c.since < before,
            runs.c.conversation_id.is_(None),
            runs.c.id.not_in(sa.select(versions.c.run_id)),
            *(~sa.exists().where(table.c.run_id == runs.c.id) for table in (reports, lost_reports)),
            ~sa.exists().where(parent.c.id == runs.c.parent_id),
        )
        found = self._db.scalars(old.limit(_BATCH)).all()
        self._db.execute(traces.delete().where(traces.c.run_id.in_(found)))
        self._db.execute(runs.delete().where(runs.c.id.in_(found)))
        is_settled = operations.c.state.in_(("done", "failed")) & ~sa.exists().where(runs.c.id == operations.c.run_id)
        self._db.execute(operations.delete().where(operations.c.created_at < before, is_settled))
        return bool(found)

    def usage(self, before: datetime) -> bool:
        for table in (usage, spending):
            self._db.execute(table.delete().where(table.c.day < before.date()))
        return False

    def old_versions(self, before: date) -> list[tuple[str, str, int]]:
        """The tenant, document and number of each that has long been out of force.

        The earliest come first, since withdrawing a later one would put them back in force.
        """
        query = sa.select(documents.c.tenant, documents.c.id, versions.c.number).join_from(versions, documents)
        query = query.where(versions.c.in_force_until < before)
        return list(self._db.execute(query.order_by(versions.c.in_force_from, versions.c.number)).all())
