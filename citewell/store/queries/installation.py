"""Queries for stored settings, company instructions and reminders of unfinished work."""

import json
from collections.abc import Collection
from typing import Literal

import sqlalchemy as sa

from citewell.core.runs import Json
from citewell.store.queries.base import Rows, SealingRows
from citewell.store.schema.accounts import tenants
from citewell.store.schema.documents import collections, documents
from citewell.store.schema.installation import marks, preferences

# Settings that an admin made over HTTP, and what the installation notes about itself.

INSTALLATION = "installation"
CHAT_MODEL = "chat_model"
"""It holds a key and a URL, and is sealed as a whole. So is a tenant's own, whose name goes on with `:TENANT`."""


class PreferenceRows(SealingRows):
    def get(self, name: str) -> Json | None:
        stored = self._db.scalar(sa.select(preferences.c.data).where(preferences.c.name == name))
        data: Json | None = json.loads(self._cipher.unseal(stored)) if isinstance(stored, str) else stored
        return data

    def names(self, prefix: str) -> list[str]:
        named = preferences.c.name.startswith(prefix, autoescape=True)
        return list(self._db.scalars(sa.select(preferences.c.name).where(named)))

    def put(self, name: str, data: Json | None) -> None:
        self._db.execute(preferences.delete().where(preferences.c.name == name))
        if data is not None:
            stored = self._cipher.seal(json.dumps(data)) if name.startswith(CHAT_MODEL) else data
            self._insert(preferences, name=name, data=stored)


# Reminders of work outside the catalog, committed together with what causes it.

MarkKind = Literal["index", "file", "erase", "scrub", "terms", "vectors", "surveyed"]
"""A document whose points may be out of date; a file that may be unused; a deletion whose bytes may remain; secrets
whose earlier bytes may remain; a build that lacks the terms, or the vectors, of its language; a survey of all builds
that has been made."""
_CLEAR = marks.delete().where(marks.c.kind == sa.bindparam("its_kind"), marks.c.subject == sa.bindparam("its_subject"))


class MarkRows(Rows):
    def add(self, kind: MarkKind, *subjects: str) -> None:
        if subjects:
            self.clear(kind, *subjects)
            self._db.execute(marks.insert(), [{"kind": kind, "subject": each} for each in dict.fromkeys(subjects)])

    def clear(self, kind: MarkKind, *subjects: str) -> None:
        if subjects:
            self._db.execute(_CLEAR, [{"its_kind": kind, "its_subject": each} for each in subjects])

    def has(self, kind: MarkKind, subject: str) -> bool:
        return bool(self._db.scalar(sa.select(sa.exists().where(marks.c.kind == kind, marks.c.subject == subject))))

    def of(self, kind: MarkKind) -> list[str]:
        return list(self._db.scalars(sa.select(marks.c.subject).where(marks.c.kind == kind)))


# What admins tell the chat model, for a whole tenant or for one collection.

TENANT = ""
"""Stands in a collection's place for the instructions of the whole tenant."""


class InstructionRows(Rows):
    """Each query gives the texts that are not empty, by collection, with the tenant's first."""

    def of(self, tenant: str, names: Collection[str]) -> dict[str, str]:
        return self._texts(tenant, collections.c.name.in_(names))

    def for_documents(self, tenant: str, document_ids: Collection[str]) -> dict[str, str]:
        holding = sa.select(documents.c.collection_id).where(documents.c.id.in_(document_ids))
        return self._texts(tenant, collections.c.id.in_(holding))

    def every(self, tenant: str) -> dict[str, str]:
        return self._texts(tenant, sa.true())

    def put(self, tenant: str, collection: str, text: str) -> None:
        if collection == TENANT:
            row = tenants.update().where(tenants.c.id == tenant)
        else:
            row = collections.update().where(collections.c.tenant == tenant, collections.c.name == collection)
        self._db.execute(row.values(instructions=text))
        self._corpus_changed(tenant)

    def _texts(self, tenant: str, chosen: sa.ColumnElement[bool]) -> dict[str, str]:
        general = self._db.scalar(sa.select(tenants.c.instructions).where(tenants.c.id == tenant))
        query = sa.select(*collections.c["name", "instructions"]).order_by(collections.c.name)
        rows = self._db.execute(query.where(collections.c.tenant == tenant, collections.c.instructions != "", chosen))
        return ({TENANT: general} if general else {}) | {row.name: row.instructions for row in rows}
