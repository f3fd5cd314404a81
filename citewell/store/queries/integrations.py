"""Queries for connections and handoffs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from citewell.core.connections import Connection
from citewell.core.handoffs import HandoffStatus, Package
from citewell.core.principal import Principal, labels, own_label
from citewell.core.records import dump, load, new_id
from citewell.core.sources import SourceRef
from citewell.store.queries.base import Rows, SealingRows, in_utc
from citewell.store.schema.agent import connections, handoffs
from citewell.store.schema.runs import runs

# Connections to MCP servers, agents and desks.

_IN_COLUMNS = ("name", "readers", "audience")
_OF_TENANT = connections.c.tenant == sa.bindparam("tenant")
_STAMPS = sa.select(*connections.c["id", "readers"]).where(_OF_TENANT).order_by(connections.c.name)


@dataclass(frozen=True)
class ConnectionRow:
    """A connection with its key, which is never shown."""

    connection: Connection
    key: str = field(repr=False)


class ConnectionRows(SealingRows):
    def stamp(self, tenant: str) -> str:
        """Changes whenever any of the tenant's does, and is empty if it has none."""
        return "".join(map(repr, self._db.execute(_STAMPS, {"tenant": tenant})))

    def of(self, tenant: str) -> list[ConnectionRow]:
        return self._all(connections.c.tenant == tenant)

    def get(self, tenant: str, name: str) -> ConnectionRow | None:
        return next(iter(self._all(_named(tenant, name))), None)

    def put(self, tenant: str, peer: ConnectionRow) -> None:
        self.remove(tenant, peer.connection.name)
        data = dump(peer.connection)
        columns = {name: data.pop(name) for name in _IN_COLUMNS}
        data["url"], secret = self._cipher.seal(data["url"]), self._cipher.seal(peer.key)
        self._insert(connections, id=new_id("con"), tenant=tenant, secret=secret, data=data, **columns)

    def remove(self, tenant: str, name: str) -> None:
        self._db.execute(connections.delete().where(_named(tenant, name)))

    def _all(self, condition: sa.ColumnElement[bool]) -> list[ConnectionRow]:
        rows = self._db.execute(sa.select(connections).where(condition).order_by(connections.c.name))
        return list(map(self._peer, rows))

    def _peer(self, row: Any) -> ConnectionRow:
        data = row.data | {name: getattr(row, name) for name in _IN_COLUMNS}
        data["url"] = self._cipher.unseal(data["url"])
        return ConnectionRow(load(Connection, data), self._cipher.unseal(row.secret))


def _named(tenant: str, name: str) -> sa.ColumnElement[bool]:
    return (connections.c.tenant == tenant) & (connections.c.name == name)


# Handoffs, whole. What a reader is shown of one is decided when it is read.


@dataclass(frozen=True, kw_only=True)
class HandoffContent:
    """All of a handoff that may hold a source's words."""

    whole: Package
    bare: Package
    """For whoever cannot read all the sources: what no model wrote. Its evidence is still to be filtered."""
    sources: frozenset[SourceRef] = field(default_factory=frozenset)
    disputed: frozenset[str] = field(default_factory=frozenset)
    """The ids of the evidence that a conflict left overruled or undecided, which is no fact."""
    reason: str = ""
    reply: str = ""
    has_left: bool | None = None
    """Set just before it goes to an agent. None if that was not recorded."""
    unread: bool = False
    """Whether its sender has yet to see how it ended."""
    offered_again_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class HandoffRow:
    sequence: int = 0
    id: str
    tenant: str
    run_id: str
    owner: str
    receiver: str
    audience: str
    status: HandoffStatus
    content: HandoffContent | None
    decider: str | None = None
    delivery_id: str | None = None
    """Set for one to an agent."""
    task_id: str | None = None
    """What that agent calls it."""
    created_at: datetime

    @property
    def is_unsent(self) -> bool:
        """Whether it waits to be sent, and surely has not been."""
        return self.status == "waiting" and self.content is not None and self.content.has_left is False


_ROWS = sa.select(*(handoffs.c[each.name] for each in fields(HandoffRow))).order_by(handoffs.c.sequence.desc())


class HandoffRows(Rows):
    def add(self, row: HandoffRow) -> None:
        given = {name: value for name, value in vars(row).items() if name != "sequence"}
        self._insert(handoffs, **given | {"content": dump(row.content)})

    def save(self, row: HandoffRow) -> None:
        changes = {name: getattr(row, name) for name in ("status", "decider", "task_id")}
        changes["content"] = dump(row.content) if row.content else None
        self._db.execute(handoffs.update().where(handoffs.c.id == row.id).values(changes))

    def get(self, handoff_id: str) -> HandoffRow | None:
        return next(iter(self._all(handoffs.c.id == handoff_id)), None)

    def delivered_by(self, run_id: str) -> list[HandoffRow]:
        """The newest first."""
        return self._all(handoffs.c.delivery_id == run_id)

    def shown(self, principal: Principal, handoff_id: str) -> HandoffRow | None:
        return next(iter(self._all(_shown_to(principal) & (handoffs.c.id == handoff_id))), None)

    def listed(
        self,
        principal: Principal,
        status: HandoffStatus | None,
        of: str | None,
        before: int,
        limit: int,
        *,
        unread: bool = False,
    ) -> list[HandoffRow]:
        """`of` is the id of a run, or of a conversation."""
        wanted = _shown_to(principal) & (handoffs.c.sequence < before if before else sa.true())
        wanted &= handoffs.c.status == status if status else sa.true()
        if unread:
            wanted &= (handoffs.c.owner == own_label(principal)) & handoffs.c.content["unread"].as_boolean()
        its_runs = sa.select(runs.c.id).where((runs.c.id == of) | (runs.c.conversation_id == of))
        return self._all(wanted & (handoffs.c.run_id.in_(its_runs) if of else sa.true()), limit)

    def under_way(self) -> Sequence[str]:
        """Those that nobody has taken up, and those that an agent is working on."""
        with_agent = (handoffs.c.status == "accepted") & handoffs.c.task_id.is_not(None)
        query = sa.select(handoffs.c.id).where(handoffs.c.status.in_(("waiting", "offered")) | with_agent)
        return self._db.scalars(query).all()

    def held(self) -> list[HandoffRow]:
        """Those that a person has accepted, and not yet answered."""
        return self._all((handoffs.c.status == "accepted") & handoffs.c.delivery_id.is_(None))

    def _all(self, condition: sa.ColumnElement[bool], limit: int | None = None) -> list[HandoffRow]:
        return [load(HandoffRow, in_utc(row)) for row in self._db.execute(_ROWS.where(condition).limit(limit))]


def _shown_to(principal: Principal) -> sa.ColumnElement[bool]:
    """Its sender, the people whom it is for, and admins."""
    is_for = handoffs.c.delivery_id.is_(None) & handoffs.c.audience.in_(labels(principal))
    is_party = sa.true() if principal.is_admin else (handoffs.c.owner == own_label(principal)) | is_for
    return (handoffs.c.tenant == principal.tenant) & is_party
