"""Queries that list and count runs."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from citewell.core.feedback import Unanswered
from citewell.core.records import load
from citewell.core.runs import ACTIVE, ENDED, RunStatus, RunSummary
from citewell.store.queries.base import Rows, utc
from citewell.store.schema.documents import documents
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

    def unanswered(self, tenant: str, among: int, limit: int) -> list[Unanswered]:
        """Of the latest `among` questions, those that got no answer the last time, the most often asked first."""
        asked = sa.func.coalesce(runs.c.result["understood"].as_string(), _QUESTION).label("question")
        outcome = (runs.c.result[name].as_string().label(name) for name in ("status", "trace_id"))
        query = sa.select(runs.c.id, runs.c.created_at, asked, *outcome).order_by(runs.c.sequence.desc()).limit(among)
        query = query.where(runs.c.tenant == tenant, runs.c.conversation_id.is_not(None), runs.c.result.is_not(None))
        same: dict[str, list[sa.Row[Any]]] = {}
        for row in self._db.execute(query):
            same.setdefault(row.question.casefold().rstrip("?. "), []).append(row)
        found = [
            Unanswered(
                question=last.question,
                count=1 + sum(row.status == "abstained" for row in earlier),
                last_asked=utc(last.created_at),
                run_id=last.id,
                trace_id=last.trace_id,
            )
            for last, *earlier in same.values()
            if last.status == "abstained"
        ]
        return sorted(found, key=lambda each: -each.count)[:limit]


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
