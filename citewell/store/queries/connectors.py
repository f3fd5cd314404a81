"""Queries for connectors, their items, and their sources' groups."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, datetime
from typing import Any, NamedTuple, cast

import sqlalchemy as sa

from citewell.core.connectors import SyncStatus
from citewell.core.documents import Dependents, VersionStatus
from citewell.core.principal import Principal, fold, labels
from citewell.core.records import dump, load
from citewell.core.runs import ACTIVE, Json
from citewell.store.queries.base import Rows, SealingRows, in_utc, now
from citewell.store.queries.reports import ReportRows
from citewell.store.schema.connectors import connector_items, connectors, source_members
from citewell.store.schema.documents import collections, documents, versions
from citewell.store.schema.runs import runs

EVERYBODY = "*"
"""In a rule, it stands for a denied account whose members are not known."""
UNIDENTIFIED = "?"
"""In a rule, it stands for people with no verified address or directory id, who may be in any denied account."""


@dataclass(frozen=True, kw_only=True)
class SyncOptions:
    """The fields that every kind of connector has."""

    collection: str
    readers: list[str] | None
    paused: bool = False
    sync_minutes: float = 60
    permission_minutes: float = 10
    stale_hours: float = 24
    exclude: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class SyncRequest:
    """What the next pass over a source is to do. Every pass lists it, and reads its permissions."""

    content: bool = True
    full: bool = False
    """Whether to list without the cursor, and to try the failed items again."""
    force: bool = False

    def joined(self, other: "SyncRequest | None") -> "SyncRequest":
        return SyncRequest(**{name: own or getattr(other, name, False) for name, own in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class ConnectorRow:
    id: str
    tenant: str
    name: str
    kind: str
    config: Json = field(repr=False)
    options: SyncOptions
    origin: str
    """Marks its documents, which are the only ones that it changes or removes."""
    is_trusted: bool
    is_one_off: bool = False
    """Whether it only remembers a folder between calls of `sync`. Then it is neither listed nor scheduled."""
    status: SyncStatus = field(default_factory=SyncStatus)
    request: SyncRequest | None = None
    """What was asked for, and no run has taken up yet."""
    run_id: str | None = None
    next_sync: datetime | None = None
    next_permissions: datetime | None = None
    permissions_expire: datetime | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class ItemRow:
    id: str
    item: str
    """As it was last listed, in JSON."""
    readers: list[str] | None = None
    """As the source's permissions last gave them, or as a one-off sync last stated them."""
    document_id: str | None = None
    stamps: list[str | None] = field(default_factory=list)
    """Of the versions that were stored, or were refused for good."""
    sha256: str | None = None
    """Of its document's newest version, when it was last stored."""
    error: Json | None = None
    pending: bool = False


class SyncedDocument(NamedTuple):
    """What a sync compares an item with: a document, and its newest version that was not withdrawn."""

    id: str
    collection: str
    key: str
    owner: str
    origin: str | None
    readers: list[str]
    authority: int
    source_url: str | None
    sha256: str | None
    status: VersionStatus | None
    effective_from: date | None
    effective_to: date | None


class Membership(NamedTuple):
    member: str
    reader: str
    rule: str | None = None
    """In JSON: lists of `[reader, allows]`. In each list, the first entry that is the person's must allow."""


_CONNECTORS = sa.select(*(connectors.c[each.name] for each in fields(ConnectorRow))).order_by(connectors.c.name)
_ITEMS = sa.select(*(connector_items.c[each.name] for each in fields(ItemRow)))
_ITEM_IS = (connector_items.c.connector_id == sa.bindparam("connector")) & (
    connector_items.c.id == sa.bindparam("item_id")
)
_other = versions.alias()
_NEWEST = sa.select(sa.func.max(_other.c.id)).where(_other.c.status != "withdrawn")
_SYNCED = sa.select(
    documents.c.id,
    collections.c.name,
    *documents.c["key", "owner", "origin", "readers", "authority", "source_url"],
    *versions.c["sha256", "status", "effective_from", "effective_to"],
).select_from(
    documents.join(collections).outerjoin(
        versions, versions.c.id == _NEWEST.where(_other.c.document_id == documents.c.id).scalar_subquery()
    )
)
_HAS_ITEM = sa.exists().where(connector_items.c.document_id == documents.c.id)
_ANY_ORPHAN_HAS = sa.select(
    sa.exists().where(
        versions.c.sha256 == sa.bindparam("sha256"),
        ~sa.exists().where(connector_items.c.document_id == versions.c.document_id).correlate(versions),
    )
)
_ERROR = sa.func.coalesce(connector_items.c.error, versions.c.error)
_WITH_VERSION = connector_items.outerjoin(
    versions, versions.c.id == _NEWEST.where(_other.c.document_id == connector_items.c.document_id).scalar_subquery()
)


class ConnectorRows(SealingRows):
    def get(self, connector_id: str) -> ConnectorRow | None:
        return next(iter(self._all(connectors.c.id == connector_id)), None)

    def named(self, tenant: str, name: str) -> ConnectorRow | None:
        return next(iter(self._all((connectors.c.tenant == tenant) & (connectors.c.name == name))), None)

    def of(self, tenant: str) -> list[ConnectorRow]:
        return self._all((connectors.c.tenant == tenant) & ~connectors.c.is_one_off)

    def due(self) -> list[ConnectorRow]:
        """Those of any tenant whose time has come, and that have no sync under way."""
        is_busy = sa.exists().where(runs.c.id == connectors.c.run_id, runs.c.status.in_(ACTIVE))
        return self._all(((connectors.c.next_sync <= now()) | (connectors.c.next_permissions <= now())) & ~is_busy)

    def add(self, row: ConnectorRow) -> None:
        self._insert(connectors, **self._stored(vars(row)))

    def change(self, connector_id: str, **changes: Any) -> None:
        """Takes the fields of `ConnectorRow`, and `cursor`."""
        self._db.execute(connectors.update().where(connectors.c.id == connector_id).values(self._stored(changes)))

    def remove(self, connector_id: str) -> None:
        self._db.execute(connectors.delete().where(connectors.c.id == connector_id))

    def cursor(self, connector_id: str) -> Json | None:
        found: Json | None = self._db.scalar(sa.select(connectors.c.cursor).where(connectors.c.id == connector_id))
        return found

    def _stored(self, values: dict[str, Any]) -> dict[str, Any]:
        stored = values | {name: dump(values[name]) for name in values.keys() & {"options", "status", "request"}}
        return stored | ({"config": self._cipher.seal(json.dumps(values["config"]))} if "config" in values else {})

    def _all(self, condition: sa.ColumnElement[bool]) -> list[ConnectorRow]:
        return [
            load(ConnectorRow, in_utc(row) | {"config": json.loads(self._cipher.unseal(row.config))})
            for row in self._db.execute(_CONNECTORS.where(condition))
        ]


class ConnectorItemRows(Rows):
    def of(self, connector_id: str) -> dict[str, ItemRow]:
        rows = self._db.execute(_ITEMS.where(connector_items.c.connector_id == connector_id))
        return {row.id: ItemRow(**row._asdict()) for row in rows}

    def pending(self, connector_id: str, limit: int) -> list[ItemRow]:
        """Those that failed before come last, so that they hold up no others."""
        query = _ITEMS.where(connector_items.c.connector_id == connector_id, connector_items.c.pending).limit(limit)
        for has_failed in (connector_items.c.error.is_(None), sa.true()):
            if rows := self._db.execute(query.where(has_failed).order_by(connector_items.c.id)).all():
                return [ItemRow(**row._asdict()) for row in rows]
        return []

    def add(self, connector_id: str, rows: Sequence[ItemRow]) -> None:
        if rows:
            self._db.execute(connector_items.insert(), [_columns(row) | {"connector_id": connector_id} for row in rows])

    def change(self, connector_id: str, rows: Sequence[ItemRow], *names: str) -> None:
        """Stores the named fields of each."""
        if rows:
            values = [
                {"connector": connector_id, "item_id": row.id} | {name: getattr(row, name) for name in names}
                for row in rows
            ]
            self._db.execute(connector_items.update().where(_ITEM_IS), values)

    def remove(self, connector_id: str, ids: Iterable[str]) -> None:
        if values := [{"connector": connector_id, "item_id": each} for each in ids]:
            self._db.execute(connector_items.delete().where(_ITEM_IS), values)

    def failed(self, connector_id: str, after: str, limit: int) -> list[tuple[str, str, Json]]:
        """The id, item and error of each that could not be fetched, or whose newest version could not be built."""
        query = sa.select(*connector_items.c["id", "item"], _ERROR).select_from(_WITH_VERSION)
        query = query.where(connector_items.c.connector_id == connector_id, _ERROR.is_not(None))
        rows = self._db.execute(query.where(connector_items.c.id > after).order_by(connector_items.c.id).limit(limit))
        return [(row[0], row[1], row[2]) for row in rows]

    def counts(self, connector_id: str) -> tuple[int, int]:
        """Of its documents, and of its failed items."""
        query = sa.select(sa.func.count(connector_items.c.document_id), sa.func.count(_ERROR))
        row = self._db.execute(query.select_from(_WITH_VERSION).where(connector_items.c.connector_id == connector_id))
        return row.one()

    def documents(self, connector: ConnectorRow) -> dict[str, SyncedDocument]:
        return {each.id: each for each in self._documents(_is_from(connector))}

    def dependents(self, principal: Principal, connector: ConnectorRow) -> Dependents:
        # A subquery stands in for the ids, which can be more than a statement may hold.
        ids = sa.select(documents.c.id).where(_is_from(connector)).correlate(None)
        return ReportRows(self._db).dependents(principal, cast(list[str], ids))

    def document(self, document_id: str) -> SyncedDocument | None:
        return next(iter(self._documents(documents.c.id == document_id)), None)

    def orphans(self, connector: ConnectorRow, limit: int, sha256: str | None = None) -> list[SyncedDocument]:
        """Its documents that no item stands for, or those of them whose newest version has these bytes."""
        # A sync asks for each new file, and the full query reads every document of the tenant.
        if sha256 and not self._db.scalar(_ANY_ORPHAN_HAS, {"sha256": sha256}):
            return []
        same = [versions.c.sha256 == sha256, versions.c.document_id == documents.c.id] if sha256 else []
        return self._documents(sa.and_(_is_from(connector), ~_HAS_ITEM, *same), limit)

    def is_orphan(self, document_id: str) -> bool:
        return not self._db.scalar(sa.select(sa.exists().where(connector_items.c.document_id == document_id)))

    def unfinished_builds(self, run_ids: Sequence[str]) -> list[str]:
        return list(self._db.scalars(sa.select(runs.c.id).where(runs.c.id.in_(run_ids), runs.c.status.in_(ACTIVE))))

    def link(self, document_id: str, url: str | None) -> None:
        tenant = self._db.scalar(
            documents.update().where(documents.c.id == document_id).values(source_url=url).returning(documents.c.tenant)
        )
        self._corpus_changed(tenant or "")

    def _documents(self, condition: sa.ColumnElement[bool], limit: int | None = None) -> list[SyncedDocument]:
        return [SyncedDocument(*row) for row in self._db.execute(_SYNCED.where(condition).limit(limit))]


def _is_from(connector: ConnectorRow) -> sa.ColumnElement[bool]:
    return (documents.c.tenant == connector.tenant) & (documents.c.origin == connector.origin)


def _columns(row: ItemRow) -> dict[str, Any]:
    return {name: getattr(row, name) for name in row.__slots__}


_MEMBERSHIPS = sa.select(*source_members.c["member", "reader", "rule"])
_IN_FORCE = _MEMBERSHIPS.join_from(source_members, connectors).where(
    source_members.c.member.in_(sa.bindparam("members", expanding=True)),
    connectors.c.tenant == sa.bindparam("tenant"),
    connectors.c.permissions_expire > sa.bindparam("now"),
)


class SourceMemberRows(Rows):
    def of(self, connector_id: str) -> set[Membership]:
        rows = self._db.execute(_MEMBERSHIPS.where(source_members.c.connector_id == connector_id))
        return {Membership(*row) for row in rows}

    def put(self, connector: ConnectorRow, wanted: set[Membership]) -> None:
        stored = self.of(connector.id)
        if gone := [{"who": each.member, "what": each.reader} for each in stored - wanted]:
            same = (source_members.c.member == sa.bindparam("who")) & (source_members.c.reader == sa.bindparam("what"))
            self._db.execute(source_members.delete().where(source_members.c.connector_id == connector.id, same), gone)
        if new := [each._asdict() | {"connector_id": connector.id} for each in wanted - stored]:
            self._db.execute(source_members.insert(), new)
        if stored != wanted:
            self._corpus_changed(connector.tenant)

    def readers_of(
        self, principal: Principal, addresses: Iterable[str], directory_ids: Iterable[str] = ()
    ) -> tuple[str, ...]:
        """The sources' readers that a person counts as, while those permissions are fresh. Give verified addresses."""
        tenant, addresses = principal.tenant, [fold(each) for each in addresses if "@" in each]
        verified = [
            *(f"address:{each}" for each in addresses),
            *(f"domain:{each.rpartition('@')[2]}" for each in addresses),
            *(f"directory_id:{fold(each)}" for each in directory_ids),
        ]
        identities = [*labels(replace(principal, source_readers=())), *verified]
        own = {each.reader for each in self._in_force(tenant, identities)}
        rules = {each.reader: each.rule for each in self._in_force(tenant, own)} if own else {}
        counted = own | ({EVERYBODY} if verified else {EVERYBODY, UNIDENTIFIED})

        def passes(rule: str) -> bool:
            return all(next((allows for who, allows in acl if who in counted), False) for acl in json.loads(rule))

        return tuple(sorted(own | {reader for reader, rule in rules.items() if passes(rule)}))

    def _in_force(self, tenant: str, members: Iterable[str]) -> Sequence[sa.Row[Any]]:
        return self._db.execute(_IN_FORCE, {"members": list(members), "tenant": tenant, "now": now()}).all()
