"""Feedback on answers, and evaluation cases."""

import sqlalchemy as sa

from citewell.core.feedback import Case, Feedback, RatedAnswer
from citewell.core.records import dump, load
from citewell.store.queries.rows import Rows, utc
from citewell.store.schema.learning import cases, feedback
from citewell.store.schema.runs import runs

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
