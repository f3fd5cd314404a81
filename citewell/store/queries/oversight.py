"""Conflicts that answers met, and documents that hold instructions for a model."""

from datetime import date

import sqlalchemy as sa

from citewell.core.oversight import Flag, RecurringConflict
from citewell.core.records import load
from citewell.core.runs import Json
from citewell.store.queries.rows import SCOPED_BUILDS, Rows, utc
from citewell.store.schema.documents import builds, documents, versions
from citewell.store.schema.learning import conflicts

INSTRUCTIONS = "instructions"
"""The code of the warning that flags a version."""


class OversightRows(Rows):
    def add_conflict(self, tenant: str, run_id: str, subject: str, data: Json) -> None:
        self._insert(conflicts, tenant=tenant, run_id=run_id, subject=subject, data=data)

    def conflicts(self, tenant: str, limit: int) -> list[RecurringConflict]:
        """The most frequent first, each as it was last met."""
        counted = sa.select(sa.func.max(conflicts.c.id).label("last"), sa.func.count().label("times"))
        each = counted.where(conflicts.c.tenant == tenant).group_by(conflicts.c.subject).subquery()
        query = sa.select(conflicts.c.data, conflicts.c.created_at, each.c.times).where(conflicts.c.id == each.c.last)
        rows = self._db.execute(query.order_by(each.c.times.desc(), each.c.last.desc()).limit(limit))
        return [
            load(RecurringConflict, row.data | {"count": row.times, "last_seen": utc(row.created_at)}) for row in rows
        ]

    def flags(self, tenant: str, limit: int) -> list[Flag]:
        """In the versions that are in force, or will be."""
        query = sa.select(documents.c.id, documents.c.key, versions.c.number, builds.c.warnings).select_from(
            SCOPED_BUILDS
        )
        flagged = sa.cast(builds.c.warnings, sa.Text).contains(f'"{INSTRUCTIONS}"')
        query = query.where(
            documents.c.tenant == tenant, builds.c.live, versions.c.in_force_until > date.today(), flagged
        )
        return [
            Flag(document_id=row.id, key=row.key, version=row.number, page=warning["page"], message=warning["message"])
            for row in self._db.execute(query.order_by(builds.c.id.desc()).limit(limit))
            for warning in row.warnings
            if warning["code"] == INSTRUCTIONS
        ]
