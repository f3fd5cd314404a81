"""Removing a user from every table, and looking for what is left of a user or a document."""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from citewell.core.principal import fold, own_label
from citewell.core.records import new_id
from citewell.core.runs import PLAIN_EVENTS, WITHHELD, Json
from citewell.store.queries.accounts import User
from citewell.store.queries.base import Rows, now
from citewell.store.queries.integrations import HandoffRow, HandoffRows
from citewell.store.queries.learning import LessonRow, LessonRows
from citewell.store.queries.review import IS_ASKED_AGAIN
from citewell.store.queries.runs import RunRow, RunRows
from citewell.store.queries.schedules import ScheduleRows
from citewell.store.schema.accounts import keys, quotas, sessions, usage, user_preferences, users
from citewell.store.schema.agent import (
    approvals,
    connections,
    database_tables,
    databases,
    destinations,
    handoffs,
    operations,
    plans,
    reports,
)
from citewell.store.schema.documents import builds, collections, documents, grants, versions
from citewell.store.schema.learning import cases, conflicts, lesson_sources, lessons, playbooks
from citewell.store.schema.runs import conversations, drafts, events, model_traces, run_sources, runs, traces
from citewell.store.schema.schedules import schedules

_OWNED = (
    cases,
    conversations,
    runs,
    traces,
    reports,
    schedules,
    operations,
    usage,
    quotas,
    lessons,
    user_preferences,
    handoffs,
)
_ADDRESSED = (destinations, connections, handoffs)
ERASED = "(erased)"
"""Stands where an erased user's name stood."""
_NOBODY = {"name": ERASED}


class ErasingRows(Rows):
    def personal_documents(self, user: User) -> list[str]:
        query = sa.select(documents.c.id).join_from(documents, collections)
        return list(self._db.scalars(query.where(*_their_collection(user.tenant, user.name))))

    def documents_naming(self, user: User) -> list[str]:
        """As their owner or as a reader."""
        query = sa.select(documents.c.id).join_from(grants, documents).where(documents.c.tenant == user.tenant)
        label = own_label(user.principal())
        # Readers who are still pending have no grant yet.
        pending = sa.select(*documents.c["id", "readers"]).where(
            documents.c.tenant == user.tenant, documents.c.readers_pending
        )
        waiting = [row.id for row in self._db.execute(pending) if label in map(fold, row.readers)]
        return [*self._db.scalars(query.where(grants.c.label == label)), *waiting]

    def handoffs_naming(self, user: User) -> list[str]:
        """As their sender, their receiver, or the one who took them up."""
        label = own_label(user.principal())
        names = sa.or_(*(column == label for column in handoffs.c["owner", "audience", "decider"]))
        return list(self._db.scalars(sa.select(handoffs.c.id).where(handoffs.c.tenant == user.tenant, names)))

    def counts(self, user: User) -> tuple[int, ...]:
        """Of their conversations, their reports, and the evaluation cases that hold their questions."""
        theirs = user.tenant, own_label(user.principal())
        return tuple(
            self._db.execute(sa.select(sa.func.count()).where(_owned_by(table, *theirs))).scalar_one()
            for table in (conversations, reports, cases)
        )

    def rewrite_lesson(self, row: LessonRow, dropped_sources: Iterable[str]) -> None:
        LessonRows(self._db).save(row)
        self._db.execute(lessons.update().where(lessons.c.id == row.lesson.id).values(owner=row.owner))
        its_own = lesson_sources.c.lesson_id == row.lesson.id
        self._db.execute(lesson_sources.delete().where(its_own, lesson_sources.c.document_id.in_(dropped_sources)))

    def rewrite_handoff(self, row: HandoffRow) -> None:
        HandoffRows(self._db).save(row)
        parties = {name: getattr(row, name) for name in ("run_id", "owner", "receiver", "audience")}
        self._db.execute(handoffs.update().where(handoffs.c.id == row.id).values(parties))

    def add_empty_run(self, tenant: str, kind: str) -> str:
        """One that has ended, and is nobody's."""
        run = RunRow(
            id=new_id("run"),
            tenant=tenant,
            owner="",
            principal=_NOBODY | {"tenant": tenant},
            kind=kind,
            input={},
            status="cancelled",
            created_at=now(),
            since=now(),
        )
        RunRows(self._db).add(run)
        return run.id

    def forget_failures(self, document_id: str, instead: Json) -> None:
        """The errors of a document's builds name its file."""
        failed = self._db.scalars(sa.select(runs.c.id).where(_failed_builds(document_id))).all()
        self._db.execute(runs.update().where(runs.c.id.in_(failed)).values(error=instead))
        ends = events.update().where(events.c.run_id.in_(failed), events.c.type == "end")
        self._db.execute(ends.values(data={"status": "failed", "error": instead}))

    def remove(self, user: User) -> None:
        """With all that they asked. The runs of their uploads and the record of their effects stay, without them."""
        tenant, label = user.tenant, own_label(user.principal())
        theirs = {table: _owned_by(table, tenant, label) for table in _OWNED}
        # An admin's run that asked one of their questions again holds that question.
        theirs[runs] |= IS_ASKED_AGAIN & (runs.c.principal["user_id"].as_string() == user.id)
        built = theirs[runs] & runs.c.id.in_(sa.select(versions.c.run_id))
        self._db.execute(runs.update().where(built).values(owner="", principal=_NOBODY | {"tenant": tenant}))
        self._db.execute(operations.update().where(theirs[operations]).values(owner="", arguments={}, detail=""))
        for table in (lessons, user_preferences, cases, traces, reports, runs, conversations):
            self._db.execute(table.delete().where(theirs[table]))
        self._db.execute(approvals.update().where(_decided_by(user.id)).values(decider=_NOBODY))
        self._db.execute(versions.update().where(_uploaded_by(tenant, label)).values(uploader=""))
        for table in _ADDRESSED:
            self._db.execute(table.delete().where(_addressed_to(table, tenant, label)))
        ScheduleRows(self._db).disown(tenant, label, _NOBODY | {"tenant": tenant})
        ScheduleRows(self._db).stop_without_destination(tenant)
        self._db.execute(collections.delete().where(*_their_collection(tenant, user.name)))
        for column, row_id, others in self._lists_naming(tenant, label):
            self._db.execute(column.table.update().where(column.table.c.id == row_id).values({column: others}))
        self._db.execute(users.delete().where(users.c.id == user.id))

    def left_of_user(self, tenant: str, user_id: str, name: str) -> list[str]:
        """The tables that still have them. Once another user has the name, only their id can be looked for."""
        label = f"user:{fold(name)}"
        looks: dict[sa.Table, Any] = {
            users: users.c.id == user_id,
            keys: keys.c.user_id == user_id,
            sessions: sessions.c.user_id == user_id,
            approvals: _decided_by(user_id),
        }
        namesake = (users.c.tenant == tenant) & (users.c.folded_name == fold(name))
        if self._holding({users: namesake}):
            return self._holding(looks)
        looks |= {
            collections: sa.and_(*_their_collection(tenant, name)),
            grants: (grants.c.label == label) & grants.c.document_id.in_(_documents_of(tenant)),
            versions: _uploaded_by(tenant, label),
        } | {table: _owned_by(table, tenant, label) for table in _OWNED}
        looks |= {table: looks.get(table, sa.false()) | _addressed_to(table, tenant, label) for table in _ADDRESSED}
        looks[handoffs] |= _taken_by(tenant, label)
        return sorted({*self._holding(looks), *(column.table.name for column, *_ in self._lists_naming(tenant, label))})

    def left_of_version(self, document_id: str, number: int) -> list[str]:
        """The tables that still have its text, or something that was made from it."""
        version = (versions.c.document_id == document_id) & (versions.c.number == number)
        sources = run_sources.c
        readers = sa.select(sources.run_id).where(sources.document_id == document_id, sources.version == number)
        looks: dict[sa.Table, Any] = {
            versions: version & (versions.c.status != "withdrawn"),
            builds: builds.c.version_id.in_(sa.select(versions.c.id).where(version)),
            runs: runs.c.id.in_(readers) & (runs.c.result.is_not(None) | runs.c.checkpoint.is_not(None)),
            handoffs: handoffs.c.run_id.in_(readers) & handoffs.c.content.is_not(None),
            events: events.c.run_id.in_(readers) & events.c.type.not_in((*PLAIN_EVENTS, WITHHELD)),
        }
        if not self._db.scalar(sa.select(sa.exists().where(documents.c.id == document_id))):
            looks[runs] |= _failed_builds(document_id) & (runs.c.error["code"].as_string() != "deleted")
        derived = (drafts, model_traces, conflicts, approvals, reports, plans)
        learnt = lesson_sources.c
        looks[lesson_sources] = (learnt.document_id == document_id) & (learnt.version == number)
        return self._holding(looks | {table: table.c.run_id.in_(readers) for table in derived})

    def _holding(self, looks: dict[sa.Table, Any]) -> list[str]:
        return [table.name for table, where in looks.items() if self._db.scalar(sa.select(sa.exists().where(where)))]

    def _lists_naming(self, tenant: str, label: str) -> Iterator[tuple[sa.Column[Any], Any, list[str]]]:
        """Each list of writers or readers that has the label, with its row's id and its other names."""
        of_tenant = sa.select(databases.c.id).where(databases.c.tenant == tenant)
        for column, where in (
            (collections.c.writers, collections.c.tenant == tenant),
            (collections.c.readers, collections.c.tenant == tenant),
            (playbooks.c.readers, playbooks.c.tenant == tenant),
            (lessons.c.readers, lessons.c.tenant == tenant),
            (connections.c.readers, connections.c.tenant == tenant),
            (database_tables.c.readers, database_tables.c.database_id.in_(of_tenant)),
        ):
            for row_id, names in self._db.execute(sa.select(column.table.c.id, column).where(where)).all():
                if label in map(fold, names or ()):
                    yield column, row_id, [name for name in names if fold(name) != label]


def _failed_builds(document_id: str) -> Any:
    return (runs.c.status == "failed") & (runs.c.input["document_id"].as_string() == document_id)


def _documents_of(tenant: str) -> sa.Select[Any]:
    return sa.select(documents.c.id).where(documents.c.tenant == tenant)


def _their_collection(tenant: str, name: str) -> tuple[Any, Any]:
    return collections.c.tenant == tenant, collections.c.owner == fold(name)


def _uploaded_by(tenant: str, label: str) -> Any:
    return (versions.c.uploader == label) & versions.c.document_id.in_(_documents_of(tenant))


def _owned_by(table: sa.Table, tenant: str, label: str) -> Any:
    return (table.c.tenant == tenant) & (table.c.owner == label)


def _addressed_to(table: sa.Table, tenant: str, label: str) -> Any:
    return (table.c.tenant == tenant) & (table.c.audience == label)


def _taken_by(tenant: str, label: str) -> Any:
    return (handoffs.c.tenant == tenant) & (handoffs.c.decider == label)


def _decided_by(user_id: str) -> Any:
    return approvals.c.decider["user_id"].as_string() == user_id
