"""Queries for feedback, evaluation cases and the lists that admins review."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import sqlalchemy as sa

from citewell.core.feedback import Case, Feedback, RatedAnswer
from citewell.core.records import dump, load
from citewell.core.review import Flag, RecurringConflict, ReviewFilter, ReviewState
from citewell.core.runs import Json
from citewell.store.queries.base import SCOPED_BUILDS, Rows, in_utc, utc
from citewell.store.schema.documents import builds, documents, versions
from citewell.store.schema.learning import cases, conflicts, feedback, reviews
from citewell.store.schema.runs import runs

# What admins have resolved or dismissed.

IS_ASKED_AGAIN = runs.c.principal["reviewer"].as_string().is_not(None)
"""Whether a run is an admin's, who asked a question again as its asker."""
_AT_ONCE = 500


class ReviewRows(Rows):
    def put(self, run_ids: Sequence[str], item: str, state: ReviewState) -> None:
        """Runs that have been deleted meanwhile are passed over."""
        for some in (run_ids[at : at + _AT_ONCE] for at in range(0, len(run_ids), _AT_ONCE)):
            self._db.execute(reviews.delete().where(reviews.c.run_id.in_(some), reviews.c.item == item))
            if state != "open":
                rows = sa.select(runs.c.id, sa.literal(item), sa.literal(state)).where(runs.c.id.in_(some))
                self._db.execute(reviews.insert().from_select(["run_id", "item", "state"], rows))


def _review_of(item: str | sa.Column[str]) -> sa.ColumnElement[bool]:
    return (reviews.c.run_id == runs.c.id) & (reviews.c.item == item)


# Feedback on answers, and evaluation cases.

_SAID = feedback.c["helpful", "reason", "comment"]


class FeedbackRows(Rows):
    def of(self, run_id: str) -> Feedback | None:
        row = self._db.execute(sa.select(*_SAID).where(feedback.c.run_id == run_id)).first()
        return Feedback(**row._asdict()) if row else None

    def put(self, run_id: str, given: Feedback | None) -> None:
        """What is said anew is for admins to review anew."""
        ReviewRows(self._db).put([run_id], "feedback", "open")
        self._db.execute(feedback.delete().where(feedback.c.run_id == run_id))
        if given:
            self._insert(feedback, run_id=run_id, **vars(given))

    def latest(
        self, tenant: str, helpful: bool | None, state: ReviewFilter, before: int, limit: int
    ) -> list[tuple[int, RatedAnswer]]:
        """The newest answers first, each with its place in that order."""
        its_state = sa.func.coalesce(reviews.c.state, "open")
        query = sa.select(
            *_SAID,
            *runs.c["id", "sequence", "created_at"],
            its_state.label("state"),
            runs.c.id.label("run_id"),
            runs.c.principal["name"].as_string().label("user"),
            runs.c.input["text"].as_string().label("question"),
            runs.c.result["text"].as_string().label("answer"),
            runs.c.result["trace_id"].as_string().label("trace_id"),
            cases.c.id.label("case_id"),
        ).select_from(feedback.join(runs).outerjoin(cases, cases.c.run_id == runs.c.id))
        query = query.outerjoin(reviews, _review_of("feedback"))
        query = query.where(runs.c.tenant == tenant, *([runs.c.sequence < before] if before else []))
        if state != "all":
            query = query.where(its_state == state)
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


# Questions, the conflicts that answers met, and documents that hold instructions for a model.

INSTRUCTIONS = "instructions"
"""The code of the warning that flags a version."""


@dataclass(frozen=True, kw_only=True)
class AskedQuestion:
    sequence: int
    run_id: str
    owner: str
    user: str
    question: str
    status: str
    trace_id: str
    created_at: datetime
    state: ReviewState | None

    @property
    def is_unanswered(self) -> bool:
        return self.status == "abstained"


class OversightRows(Rows):
    def questions(self, tenant: str, limit: int) -> list[AskedQuestion]:
        """The latest that were asked in conversations, and whose reply is still kept."""
        asked = sa.func.coalesce(runs.c.result["understood"].as_string(), runs.c.input["text"].as_string())
        query = sa.select(
            *runs.c["sequence", "owner", "created_at"],
            runs.c.id.label("run_id"),
            runs.c.principal["name"].as_string().label("user"),
            asked.label("question"),
            *(runs.c.result[name].as_string().label(name) for name in ("status", "trace_id")),
            reviews.c.state,
        ).outerjoin_from(runs, reviews, _review_of("unanswered"))
        query = query.where(runs.c.tenant == tenant, runs.c.conversation_id.is_not(None), runs.c.result.is_not(None))
        rows = self._db.execute(query.order_by(runs.c.sequence.desc()).limit(limit))
        return [AskedQuestion(**in_utc(row)) for row in rows]

    def add_conflict(self, tenant: str, run_id: str, subject: str, data: Json) -> None:
        self._insert(conflicts, tenant=tenant, run_id=run_id, subject=subject, data=data)

    def conflicts(self, tenant: str, state: ReviewFilter, limit: int) -> list[RecurringConflict]:
        """The most frequent first, each as it was last met. An admin's asking again does not add to its count."""
        met = conflicts.join(runs).outerjoin(reviews, _review_of(conflicts.c.subject))
        its_state = sa.case(
            (sa.func.count().filter(reviews.c.state == "dismissed") > 0, "dismissed"),
            (sa.func.count(reviews.c.state) == sa.func.count(), "resolved"),
            else_="open",
        )
        counted = sa.select(
            sa.func.max(conflicts.c.id).label("last"),
            sa.func.count().filter(~IS_ASKED_AGAIN).label("times"),
            its_state.label("state"),
        ).select_from(met)
        each = counted.where(conflicts.c.tenant == tenant).group_by(conflicts.c.subject).subquery()
        query = sa.select(*conflicts.c["subject", "data", "created_at"], each.c.times, each.c.state)
        query = query.where(conflicts.c.id == each.c.last, sa.true() if state == "all" else each.c.state == state)
        return [
            load(
                RecurringConflict,
                row.data
                | {"id": row.subject, "state": row.state, "count": row.times, "last_seen": utc(row.created_at)},
            )
            for row in self._db.execute(query.order_by(each.c.times.desc(), each.c.last.desc()).limit(limit))
        ]

    def runs_meeting(self, tenant: str, subject: str) -> list[str]:
        """The runs that met a conflict, the latest first."""
        query = sa.select(conflicts.c.run_id).where(conflicts.c.tenant == tenant, conflicts.c.subject == subject)
        return list(dict.fromkeys(self._db.scalars(query.order_by(conflicts.c.id.desc()))))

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
