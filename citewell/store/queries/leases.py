"""Which process may advance each run. Only PostgreSQL is shared, and its clock is the one that counts."""

from datetime import timedelta

import sqlalchemy as sa

from citewell.core.runs import ACTIVE
from citewell.store.queries.rows import Rows
from citewell.store.queries.runs import RunRow
from citewell.store.schema.runs import runs

_NOW = sa.func.clock_timestamp(type_=sa.DateTime(timezone=True))
IS_UNHELD = runs.c.holder.is_(None) | (runs.c.held_until < _NOW)


class LeaseRows(Rows):
    def take(self, run: RunRow, holder: str, lease: timedelta) -> bool:
        """It moves the revision, which is what refuses the writes of whoever held the run before."""
        free = runs.update().where(runs.c.id == run.id, runs.c.revision == run.revision, IS_UNHELD)
        taken = free.values(holder=holder, held_until=_NOW + lease, revision=run.revision + 1)
        return self._db.execute(taken).rowcount == 1

    def extend(self, holder: str, lease: timedelta) -> None:
        """A row that is being written is left for the next time, so that this waits for nobody."""
        held = sa.select(runs.c.id).where(runs.c.status.in_(ACTIVE), runs.c.holder == holder)
        unlocked = held.with_for_update(skip_locked=True, key_share=True)
        self._db.execute(runs.update().where(runs.c.id.in_(unlocked)).values(held_until=_NOW + lease))
