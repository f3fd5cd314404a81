"""The runs that are waiting or under way, counted."""

from collections.abc import Collection, Sequence
from datetime import datetime

import sqlalchemy as sa

from citewell.core.runs import ACTIVE, ENDED, RunStatus
from citewell.store.queries.rows import Rows, utc
from citewell.store.schema.runs import runs

_AHEAD = runs.alias()
HAS_ITS_TURN = (runs.c.status == "running") | ~sa.exists().where(
    _AHEAD.c.conversation_id == runs.c.conversation_id, _AHEAD.c.status == "running"
)
_BY_TENANT = (
    sa.select(
        runs.c.tenant,
        sa.func.count(),
        sa.func.min(sa.case(((runs.c.status == "queued") & HAS_ITS_TURN, runs.c.since))),
    )
    .where(runs.c.status.in_(sa.bindparam("status", expanding=True)), runs.c.kind == sa.bindparam("kind"))
    .group_by(runs.c.tenant)
)


class BacklogRows(Rows):
    def by_tenant(self, kind: str, statuses: Sequence[RunStatus]) -> dict[str, tuple[int, datetime | None]]:
        """How many each has, and since when one that could start has been queued."""
        rows = self._db.execute(_BY_TENANT, {"kind": kind, "status": statuses})
        return {tenant: (count, since and utc(since)) for tenant, count, since in rows}

    def under_way(self, tenant: str, owner: str | None, kinds: Collection[str]) -> int:
        """Without those that wait for a person, or that another run started."""
        theirs = (runs.c.tenant == tenant) & (runs.c.owner == owner if owner else sa.true())
        query = sa.select(sa.func.count()).where(runs.c.status.in_(ACTIVE), runs.c.kind.in_(kinds), theirs)
        return self._db.execute(query.where(runs.c.parent_id.is_(None))).scalar_one()

    def of_user(self, tenant: str, owner: str) -> list[str]:
        """Their unfinished runs, the newest first, so that stopping one starts no other."""
        query = sa.select(runs.c.id).where(runs.c.status.not_in(ENDED), runs.c.tenant == tenant, runs.c.owner == owner)
        return list(self._db.scalars(query.order_by(runs.c.sequence.desc())))

    def counts(self) -> list[tuple[str, str, int]]:
        """By kind and status."""
        query = sa.select(runs.c.kind, runs.c.status, sa.func.count()).where(runs.c.status.in_((*ACTIVE, "waiting")))
        return list(self._db.execute(query.group_by(runs.c.kind, runs.c.status)).all())
