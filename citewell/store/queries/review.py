"""Queries for feedback, evaluation cases and the lists that admins review."""

from datetime import date

import sqlalchemy as sa

from citewell.core.feedback import Case, Feedback, RatedAnswer
from citewell.core.records import dump, load
from citewell.core.review import Flag, RecurringConflict
from citewell.core.runs import Json
from citewell.store.queries.base import SCOPED_BUILDS, Rows, utc
from citewell.store.schema.documents import builds, documents, versions
from citewell.store.schema.learning import cases, conflicts, feedback
from citewell.store.schema.runs import runs

# Feedback on answers, and evaluation cases.

_SAID = feedback.c["helpful", "reason", "comment"]


class FeedbackRows(Rows):
    def of(self, run_id: str) -> Feedback | None:
        row = self._db.execute(sa.select(*_SAID).where(feedback.c.run_id == run_id)).first()
        return Feedback(**row._asdict()) if row else None

    def put(self, run_id: str, given: Feedback | None) -> None:
        self._db.execute(feedback.delete().where(feedback.c.run_id == run_id))
        if given:
            self._insert(feedback, run_id=run_id, **vars(given))

    def latest(self, tenant: str, helpful: bool | None, before: int, limit: int) -> list[tuple[int, RatedAnswer]]:
        """The newest answers first, each with its place in that order."""
        query = sa.select(
            *_SAID,
            *runs.c["sequence", "created_at"],
            runs.c.id.label("run_id"),
            runs.c.principal["name"].as_string().label("user"),
            runs.c.input["text"].as_string().label("question"),
            runs.c.result["text"].as_string().label("answer"),
            runs.c.result["trace_id"].as_string().label("trace_id"),
            cases.c.id.label("case_id"),
        ).select_from(feedback.join(runs).outerjoin(cases, cases.c.run_id == runs.c.id))
        query = query.where(runs.c.tenant == tenant, *([runs.c.sequence < before] if before else []))
        if helpful is not None:
            query = query.where(feedback.c.helpful == helpful)
        rows = self._db.execute(query.order_by(runs.c.sequence.desc()).limit(limit))
        return [(row.sequence, load(RatedAnswer, row._asdict() | {"created_at": utc(row.created_at)})) for row in rows]


class CaseRows(Rows):
    def of(self, tenant: str) -> list[Case]:
        """The newest first."""
        query = sa.select(cases.c.data).where(cases.c.tenant == tenant).order_by(cases.c.created_at.desc())
        return [load(Case, data) for data in self._db.scalars(query)]

    def find(self, tenant: str, case_or_run_id: str) -> Case | None:
        named = (cases.c.id == case_or_run_id) | (cases.c.run_id == case_or_run_id)
        data = self._db.scalar(sa.select(cases.c.data).where(cases.c.tenant == tenant, named))
        return load(Case, data) if data else None

    def save(self, tenant: str, case: Case) -> None:
        if not self._db.execute(cases.update().where(cases.c.id == case.id).values(data=dump(case))).rowcount:
            owner = self._db.scalar(sa.select(runs.c.owner).where(runs.c.id == case.run_id))
            self._insert(cases, id=case.id, tenant=tenant, owner=owner, run_id=case.run_id, data=dump(case))

    def delete(self, case_id: str) -> None:
        self._db.execute(cases.delete().where(cases.c.id == case_id))


# Conflicts that answers met, and documents that hold instructions for a model.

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
