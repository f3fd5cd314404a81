"""Removing a user from every table, and looking for what is left of a user or a document."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from citewell.core.principal import ADMIN, fold, own_label
from citewell.core.runs import PLAIN_EVENTS, WITHHELD, Json
from citewell.store import schema as t
from citewell.store.accounts import User
from citewell.store.rows import Rows

_OWNED = (
    t.cases,
    t.conversations,
    t.runs,
    t.traces,
    t.reports,
    t.operations,
    t.usage,
    t.quotas,
    t.lessons,
    t.user_preferences,
    t.handoffs,
)
_ADDRESSED = (t.destinations, t.connections, t.handoffs)
_NOBODY = {"name": "(erased)"}


class ErasingRows(Rows):
    def personal_documents(self, user: User) -> list[str]:
        query = sa.select(t.documents.c.id).join_from(t.documents, t.collections)
        return list(self._db.scalars(query.where(*_their_collection(user.tenant, user.name))))

    def documents_naming(self, user: User) -> list[str]:
        """As their owner or as a reader."""
        query = sa.select(t.documents.c.id).join_from(t.grants, t.documents).where(t.documents.c.tenant == user.tenant)
        return list(self._db.scalars(query.where(t.grants.c.label == own_label(user.principal()))))

    def give_away(self, document_id: str) -> None:
        self._db.execute(t.documents.update().where(t.documents.c.id == document_id).values(owner=ADMIN.name))

    def forget_failures(self, document_id: str, instead: Json) -> None:
        """The errors of a document's builds name its file."""
        failed = self._db.scalars(sa.select(t.runs.c.id).where(_failed_builds(document_id))).all()
        self._db.execute(t.runs.update().where(t.runs.c.id.in_(failed)).values(error=instead))
        ends = t.events.update().where(t.events.c.run_id.in_(failed), t.events.c.type == "end")
        self._db.execute(ends.values(data={"status": "failed", "error": instead}))

    def remove(self, user: User) -> None:
        """With all that they asked. The runs of their uploads and the record of their effects stay, without them."""
        tenant, label = user.tenant, own_label(user.principal())
        theirs = {table: (table.c.tenant == tenant) & (table.c.owner == label) for table in _OWNED}
        built = theirs[t.runs] & t.runs.c.id.in_(sa.select(t.versions.c.run_id))
        self._db.execute(t.runs.update().where(built).values(owner="", principal=_NOBODY | {"tenant": tenant}))
        self._db.execute(t.operations.update().where(theirs[t.operations]).values(owner="", arguments={}))
        for table in (t.lessons, t.user_preferences, t.cases, t.traces, t.reports, t.runs, t.conversations):
            self._db.execute(table.delete().where(theirs[table]))
        self._db.execute(t.approvals.update().where(_decided_by(user.id)).values(decider=_NOBODY))
        self._db.execute(t.versions.update().where(_uploaded_by(tenant, label)).values(uploader=""))
        for table in _ADDRESSED:
            self._db.execute(table.delete().where(_addressed_to(table, tenant, label)))
        self._db.execute(t.handoffs.update().where(_taken_by(tenant, label)).values(decider=None))
        self._db.execute(t.collections.delete().where(*_their_collection(tenant, user.name)))
        for column, row_id, others in self._lists_naming(tenant, label):
            self._db.execute(column.table.update().where(column.table.c.id == row_id).values({column: others}))
        self._db.execute(t.users.delete().where(t.users.c.id == user.id))

    def left_of_user(self, tenant: str, user_id: str, name: str) -> list[str]:
        """The tables that still have them. Once another user has the name, only their id can be looked for."""
        label = f"user:{fold(name)}"
        looks: dict[sa.Table, Any] = {
            t.users: t.users.c.id == user_id,
            t.keys: t.keys.c.user_id == user_id,
            t.sessions: t.sessions.c.user_id == user_id,
            t.approvals: _decided_by(user_id),
        }
        namesake = (t.users.c.tenant == tenant) & (t.users.c.folded_name == fold(name))
        if self._holding({t.users: namesake}):
            return self._holding(looks)
        looks |= {
            t.collections: sa.and_(*_their_collection(tenant, name)),
            t.grants: (t.grants.c.label == label) & t.grants.c.document_id.in_(_documents_of(tenant)),
            t.versions: _uploaded_by(tenant, label),
        } | {table: (table.c.tenant == tenant) & (table.c.owner == label) for table in _OWNED}
        looks |= {table: looks.get(table, sa.false()) | _addressed_to(table, tenant, label) for table in _ADDRESSED}
        looks[t.handoffs] |= _taken_by(tenant, label)
        return sorted({*self._holding(looks), *(column.table.name for column, *_ in self._lists_naming(tenant, label))})

    def left_of_version(self, document_id: str, number: int) -> list[str]:
        """The tables that still have its text, or something that was made from it."""
        version = (t.versions.c.document_id == document_id) & (t.versions.c.number == number)
        sources = t.run_sources.c
        readers = sa.select(sources.run_id).where(sources.document_id == document_id, sources.version == number)
        looks: dict[sa.Table, Any] = {
            t.versions: version & (t.versions.c.status != "withdrawn"),
            t.builds: t.builds.c.version_id.in_(sa.select(t.versions.c.id).where(version)),
            t.runs: t.runs.c.id.in_(readers) & (t.runs.c.result.is_not(None) | t.runs.c.checkpoint.is_not(None)),
            t.handoffs: t.handoffs.c.run_id.in_(readers) & t.handoffs.c.content.is_not(None),
            t.events: t.events.c.run_id.in_(readers) & t.events.c.type.not_in((*PLAIN_EVENTS, WITHHELD)),
        }
        if not self._db.scalar(sa.select(sa.exists().where(t.documents.c.id == document_id))):
            looks[t.runs] |= _failed_builds(document_id) & (t.runs.c.error["code"].as_string() != "deleted")
        derived = (t.drafts, t.model_traces, t.conflicts, t.approvals, t.reports, t.plans)
        learnt = t.lesson_sources.c
        looks[t.lesson_sources] = (learnt.document_id == document_id) & (learnt.version == number)
        return self._holding(looks | {table: table.c.run_id.in_(readers) for table in derived})

    def _holding(self, looks: dict[sa.Table, Any]) -> list[str]:
        return [table.name for table, where in looks.items() if self._db.scalar(sa.select(sa.exists().where(where)))]

    def _lists_naming(self, tenant: str, label: str) -> Iterator[tuple[sa.Column[Any], Any, list[str]]]:
        """Each list of writers or readers that has the label, with its row's id and its other names."""
        of_tenant = sa.select(t.databases.c.id).where(t.databases.c.tenant == tenant)
        for column, where in (
            (t.collections.c.writers, t.collections.c.tenant == tenant),
            (t.playbooks.c.readers, t.playbooks.c.tenant == tenant),
            (t.lessons.c.readers, t.lessons.c.tenant == tenant),
            (t.connections.c.readers, t.connections.c.tenant == tenant),
            (t.database_tables.c.readers, t.database_tables.c.database_id.in_(of_tenant)),
        ):
            for row_id, names in self._db.execute(sa.select(column.table.c.id, column).where(where)).all():
                if label in map(fold, names):
                    yield column, row_id, [name for name in names if fold(name) != label]


def _failed_builds(document_id: str) -> Any:
    return (t.runs.c.status == "failed") & (t.runs.c.input["document_id"].as_string() == document_id)


def _documents_of(tenant: str) -> sa.Select[Any]:
    return sa.select(t.documents.c.id).where(t.documents.c.tenant == tenant)


def _their_collection(tenant: str, name: str) -> tuple[Any, Any]:
    return t.collections.c.tenant == tenant, t.collections.c.owner == fold(name)


def _uploaded_by(tenant: str, label: str) -> Any:
    return (t.versions.c.uploader == label) & t.versions.c.document_id.in_(_documents_of(tenant))


def _addressed_to(table: sa.Table, tenant: str, label: str) -> Any:
    return (table.c.tenant == tenant) & (table.c.audience == label)


def _taken_by(tenant: str, label: str) -> Any:
    return (t.handoffs.c.tenant == tenant) & (t.handoffs.c.decider == label)


def _decided_by(user_id: str) -> Any:
    return t.approvals.c.decider["user_id"].as_string() == user_id
