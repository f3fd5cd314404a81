"""Queries that list and count runs."""

from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import sqlalchemy as sa

from citewell.core.query import Scope
from citewell.core.records import load
from citewell.core.review import DayActivity
from citewell.core.runs import ACTIVE, ENDED, RunStatus, RunSummary
from citewell.store.queries.base import SCOPED_BUILDS, Rows, is_someone_elses, may_read, utc
from citewell.store.schema.documents import builds, collections, documents
from citewell.store.schema.learning import feedback
from citewell.store.schema.runs import runs

# Lists of runs for people to read.

_QUESTION = runs.c.input["text"].as_string()
_DOCUMENT = runs.c.input["document_id"].as_string()
_KEY = sa.select(documents.c.key).where(documents.c.id == _DOCUMENT).scalar_subquery()
RUN_TITLE = sa.func.coalesce(
    _QUESTION,
    runs.c.input[("template", "title")].as_string(),
    runs.c.input[("asked", "text")].as_string(),
    _KEY,
    "",
)


class ActivityRows(Rows):
    def runs(
        self, tenant: str, owner: str | None, kinds: Sequence[str], statuses: Sequence[str], before: int, limit: int
    ) -> list[tuple[int, RunSummary]]:
        """Without the runs that other runs started, or that built a document which is gone."""
        query = sa.select(
            *runs.c["sequence", "id", "kind", "status", "created_at", "progress", "error"],
            runs.c.principal["name"].as_string().label("owner"),
            RUN_TITLE.label("title"),
            _DOCUMENT.label("document_id"),
        ).where(runs.c.tenant == tenant, runs.c.parent_id.is_(None), _DOCUMENT.is_(None) | _KEY.is_not(None))
        conditions: list[Any] = [runs.c.owner == owner] if owner else []
        conditions += [runs.c.kind.in_(kinds)] if kinds else []
        conditions += [runs.c.status.in_(statuses)] if statuses else []
        conditions += [runs.c.sequence < before] if before else []
        rows = self._db.execute(query.where(*conditions).order_by(runs.c.sequence.desc()).limit(limit))
        return [(row.sequence, load(RunSummary, row._asdict() | {"created_at": utc(row.created_at)})) for row in rows]

    def has_documents(self, tenant: str) -> bool:
        """Whether any can be searched, outside personal collections."""
        found = sa.select(builds.c.id).select_from(SCOPED_BUILDS).limit(1)
        is_shared = (documents.c.tenant == tenant) & collections.c.owner.is_(None)
        return self._db.scalar(found.where(is_shared, builds.c.live)) is not None

    def by_day(self, tenant: str, since: date) -> dict[date, DayActivity]:
        status, day = runs.c.result["status"].as_string(), self._day()
        each = sa.select(day.label("day"), status.label("status"), feedback.c.helpful).outerjoin_from(runs, feedback)
        asked = each.where(*_asked_since(tenant, since)).subquery()
        counts = {
            "questions": sa.true(),
            "answered": asked.c.status.in_(("answered", "conflict")),
            "unanswered": asked.c.status == "abstained",
            "helpful": asked.c.helpful,
            "unhelpful": ~asked.c.helpful,
        }
        query = sa.select(asked.c.day, *(sa.func.count().filter(where).label(name) for name, where in counts.items()))
        return {row.day: DayActivity(**row._asdict()) for row in self._db.execute(query.group_by(asked.c.day))}

    def citing_answers(self, scope: Scope, since: date) -> dict[str, dict[date, int]]:
        """By document and day, how many answers cited it. Colleagues' private files are left out."""
        if self._is_sqlite:
            listed = sa.func.json_each(runs.c.result, "$.citations")
        else:
            listed = sa.func.json_array_elements(runs.c.result["citations"])
        citations = listed.table_valued(sa.column("value", sa.JSON), joins_implicitly=True)
        source = citations.c.value[("source", "document_id")].as_string()
        each = sa.select(runs.c.id, self._day().label("day"), source.label("source")).select_from(runs, citations)
        cited = each.where(*_asked_since(scope.tenant, since)).distinct().subquery()
        query = sa.select(cited.c.source, cited.c.day, sa.func.count()).group_by(cited.c.source, cited.c.day)
        query = query.join_from(cited, documents, documents.c.id == cited.c.source).join(collections)
        found: dict[str, dict[date, int]] = {}
        for document_id, day, count in self._db.execute(query.where(may_read(scope), ~is_someone_elses(scope))):
            found.setdefault(document_id, {})[day] = count
        return found

    @property
    def _is_sqlite(self) -> bool:
        return self._db.dialect.name == "sqlite"

    def _day(self) -> sa.ColumnElement[date]:
        """On which a run began, in UTC."""
        began = runs.c.created_at if self._is_sqlite else sa.func.timezone("UTC", runs.c.created_at)
        return sa.func.date(began, type_=sa.Date)


def _asked_since(tenant: str, since: date) -> tuple[sa.ColumnElement[bool], ...]:
    began = runs.c.created_at >= datetime.combine(since, time.min, UTC)
    return runs.c.tenant == tenant, runs.c.conversation_id.is_not(None), began


# The runs that are waiting or under way, counted.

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
