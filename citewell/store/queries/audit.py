"""The audit log: a chain of entries for each tenant, which is only added to."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, replace
from datetime import UTC, datetime, time
from typing import Any

import sqlalchemy as sa

from citewell.core.audit import READ, TRIMMED, AuditEntry, AuditSearch, chained, digest_of
from citewell.core.principal import Principal
from citewell.core.request_context import origin
from citewell.core.sources import SourceRef
from citewell.store.queries.base import Rows, in_utc, now
from citewell.store.schema.accounts import tenants
from citewell.store.schema.agent import database_tables, databases
from citewell.store.schema.documents import builds, documents, merged_versions, versions
from citewell.store.schema.installation import audit

_ENTRIES = sa.select(*(audit.c[field.name] for field in fields(AuditEntry)))
_HEAD = sa.select(tenants.c.audit_head).where(tenants.c.id == sa.bindparam("tenant"))
_HELD_HEAD = _HEAD.with_for_update(key_share=True)
_NEW_HEAD = tenants.update().where(tenants.c.id == sa.bindparam("tenant"))
_INSERT = audit.insert()
_MOST_WORDS = 20
_KEYS = sa.select(*documents.c["id", "key"]).where(documents.c.id.in_(sa.bindparam("ids", expanding=True)))
_FORMER_ID = merged_versions.c.former_document_id
_TABLE_NAME = databases.c.name + "." + database_tables.c.name


class AuditRows(Rows):
    def add(self, tenant: str, *entries: AuditEntry) -> None:
        head, rows = self._db.execute(_HELD_HEAD, {"tenant": tenant}).scalar_one(), []
        for entry in map(_stamped, entries):
            head = chained(head, entry)
            rows.append({name: value for name, value in vars(entry).items() if name != "id"} | {"hash": head})
        self._db.execute(_INSERT, [row | {"tenant": tenant} for row in rows])
        self._db.execute(_NEW_HEAD, {"tenant": tenant, "audit_head": head})

    def note_reading(
        self, tenant: str, actor: str, how: str, sources: Iterable[SourceRef], run_id: str | None = None
    ) -> None:
        """An entry for each source. This locks the tenant's row, so it goes last in its transaction."""
        if not (read := sorted(set(sources))):
            return
        keys = {row.id: row.key for row in self._db.execute(_KEYS, {"ids": [source.id for source in read]})}
        entries = (
            AuditEntry(
                actor=actor,
                action=READ,
                subject=source_id,
                decision=how,
                why=f"version {version}" if version else "",
                run_id=run_id,
                digest=digest_of(keys[source_id]) if source_id in keys else "",
            )
            for source_id, version, _ in read
        )
        self.add(tenant, *entries)

    def note(
        self,
        by: Principal,
        action: str,
        subject: str,
        decision: str,
        why: str = "",
        digest: str = "",
        run_id: str | None = None,
    ) -> None:
        entry = AuditEntry(actor=by.name, action=action, subject=subject, decision=decision, why=why, digest=digest)
        self.add(by.tenant, replace(entry, run_id=run_id))

    def names(self, tenant: str, subjects: Collection[str]) -> dict[str, tuple[str, str | None]]:
        """What the documents and database tables among these are called now, each with its document's present id."""
        named = documents.c["key", "id"]
        keyed = sa.select(documents.c.id.label("subject"), *named).where(documents.c.tenant == tenant)
        queries = (
            keyed.where(documents.c.id.in_(subjects)),
            _merged_into(tenant).add_columns(*named).where(_FORMER_ID.in_(subjects)),
            _tables(tenant).add_columns(_TABLE_NAME, sa.null()).where(database_tables.c.id.in_(subjects)),
        )
        return {subject: (name, now_in) for query in queries for subject, name, now_in in self._db.execute(query)}

    def head(self, tenant: str) -> str:
        return self._db.scalar(_HEAD, {"tenant": tenant}) or ""

    def latest(self, tenant: str, wanted: AuditSearch, before: int, limit: int) -> list[AuditEntry]:
        query = _ENTRIES.where(*_conditions(tenant, wanted), audit.c.id < before if before else sa.true())
        return list(map(_entry, self._db.execute(query.order_by(audit.c.id.desc()).limit(limit))))

    def following(self, tenant: str, wanted: AuditSearch, after: int, limit: int) -> list[AuditEntry]:
        query = _ENTRIES.where(*_conditions(tenant, wanted), audit.c.id > after)
        return list(map(_entry, self._db.execute(query.order_by(audit.c.id).limit(limit))))

    def trim(self, tenant: str, before: datetime) -> None:
        """The entry that says so holds the last removed hash, from which the rest of the chain is checked."""
        old = sa.select(sa.func.max(audit.c.id)).where(audit.c.tenant == tenant, audit.c.created_at < before)
        last = self._db.execute(_ENTRIES.where(audit.c.id == old.scalar_subquery())).first()
        if last:
            action, decision = TRIMMED
            said = {"subject": str(last.id), "why": f"before {before:%Y-%m-%d %H:%M} UTC", "digest": last.hash}
            self.add(tenant, AuditEntry(actor="citewell", action=action, decision=decision, **said))
            self._db.execute(audit.delete().where(audit.c.tenant == tenant, audit.c.id <= last.id))


def _stamped(entry: AuditEntry) -> AuditEntry:
    if means := origin().means:
        entry = replace(entry, why=f"{entry.why} ({means})".strip())
    # As PostgreSQL would store them, so that the hash holds in any catalog.
    texts = {name: value.replace("\0", "\ufffd") for name, value in vars(entry).items() if isinstance(value, str)}
    return replace(entry, **texts, created_at=now(), request_id=origin().request_id)  # type: ignore[arg-type]


def _conditions(tenant: str, wanted: AuditSearch) -> Iterator[sa.ColumnElement[bool]]:
    yield audit.c.tenant == tenant
    if wanted.run_id:
        yield audit.c.run_id == wanted.run_id
    if wanted.action:
        yield audit.c.action == wanted.action.strip().lower()
    if wanted.actor:
        yield sa.func.lower(audit.c.actor) == sa.func.lower(wanted.actor.strip())
    if wanted.since:
        yield audit.c.created_at >= datetime.combine(wanted.since, time.min, UTC)
    if wanted.until:
        yield audit.c.created_at <= datetime.combine(wanted.until, time.max, UTC)
    if words := wanted.search.strip():
        within = (column.icontains(words, autoescape=True) for column in audit.c["subject", "decision", "why"])
        named = (audit.c.subject.in_(ids) for ids in _called(tenant, words))
        yield sa.or_(*within, *named, audit.c.request_id == words, audit.c.digest == digest_of(words))


def _called(tenant: str, words: str) -> tuple[sa.Select[Any], ...]:
    """The ids of the documents, and of the tables, that have each word in their name or title."""
    found, tables = sa.select(documents.c.id).where(documents.c.tenant == tenant), _tables(tenant)
    for word in unicodedata.normalize("NFC", words).split()[:_MOST_WORDS]:
        # SQLite knows the cases of ASCII letters alone.
        spellings = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
        in_key, in_title, in_own_title, in_name = (
            sa.or_(*(column.icontains(each, autoescape=True) for each in spellings))
            for column in (documents.c.key, builds.c.title, documents.c.title, _TABLE_NAME)
        )
        titled = sa.select(versions.c.document_id).join_from(versions, builds).where(builds.c.live, in_title)
        found, tables = found.where(in_key | in_own_title | documents.c.id.in_(titled)), tables.where(in_name)
    return found, _merged_into(tenant).where(versions.c.document_id.in_(found.correlate(None))), tables


def _merged_into(tenant: str) -> sa.Select[Any]:
    """The ids of the documents that have become versions of another, whose name they now go by."""
    query = sa.select(_FORMER_ID).join_from(merged_versions, versions).join(documents)
    return query.where(documents.c.tenant == tenant)


def _tables(tenant: str) -> sa.Select[Any]:
    return sa.select(database_tables.c.id).join_from(database_tables, databases).where(databases.c.tenant == tenant)


def _entry(row: sa.Row[Any]) -> AuditEntry:
    return AuditEntry(**in_utc(row))
