"""Queries for runs, with their events, sources, budgets, leases and plans."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from citewell.core.plans import Order, Plan
from citewell.core.principal import Principal, own_label
from citewell.core.records import dump, load
from citewell.core.runs import ACTIVE, ENDED, PLAIN_EVENTS, WITHHELD, Event, Json, RunStatus
from citewell.core.sources import SourceRef
from citewell.store.queries.base import Rows, in_utc, now, source_columns, source_of
from citewell.store.schema.agent import approvals, handoffs, lost_reports, operations, orders, plans, reports
from citewell.store.schema.documents import merged_versions, versions
from citewell.store.schema.learning import conflicts, lesson_sources, lessons
from citewell.store.schema.runs import budgets, drafts, events, model_traces, run_sources, runs, traces

# Runs, their events and their sources.


@dataclass(frozen=True, kw_only=True)
class RunRow:
    id: str
    tenant: str
    owner: str
    principal: Json
    kind: str
    input: Json
    status: RunStatus = "queued"
    revision: int = 0
    checkpoint: Json | None = None
    progress: Json | None = None
    result: Json | None = None
    error: Json | None = None
    conversation_id: str | None = None
    idempotency_key: str | None = None
    request_hash: str | None = None
    parent_id: str | None = None
    created_at: datetime
    since: datetime
    """When its status last changed."""
    origin: Json | None = None
    holder: str | None = None

    @property
    def subject(self) -> str:
        """What a write is about if it touches only this run, its conversation and its budget."""
        return self.conversation_id or self.parent_id or self.id


_RUNS = sa.select(*(runs.c[field.name] for field in fields(RunRow))).order_by(runs.c.sequence)
_RUN = _RUNS.where(runs.c.id == sa.bindparam("run"))
_REVISION = sa.select(runs.c.revision).where(runs.c.id == sa.bindparam("run"))
_SOURCES = sa.select(run_sources).where(run_sources.c.run_id == sa.bindparam("run"))
_LAST_OF_KINDS = (
    sa.select(*events.c["id", "type", "data"])
    .where(events.c.run_id == sa.bindparam("run"), events.c.type.in_(sa.bindparam("kinds", expanding=True)))
    .order_by(events.c.id.desc())
    .limit(1)
)
_UPDATE = runs.update().where(runs.c.id == sa.bindparam("run"), runs.c.revision == sa.bindparam("seen"))
_LAST_EVENT = sa.select(sa.func.coalesce(sa.func.max(events.c.id), 0)).where(events.c.run_id == sa.bindparam("run"))


class RunRows(Rows):
    def add(self, run: RunRow) -> None:
        self._insert(runs, **vars(run))

    def get(self, run_id: str) -> RunRow | None:
        row = self._db.execute(_RUN, {"run": run_id}).first()
        return _run(row) if row else None

    def marks(self, run_ids: Iterable[str]) -> dict[str, tuple[int, int]]:
        """The revision and the last event of each. If a run has moved in any way, one of them has changed."""
        last = sa.select(sa.func.max(events.c.id)).where(events.c.run_id == runs.c.id).scalar_subquery()
        rows = self._db.execute(sa.select(runs.c.id, runs.c.revision, last).where(runs.c.id.in_(run_ids)))
        return {run_id: (revision, event) for run_id, revision, event in rows}

    def revision(self, run_id: str) -> int | None:
        revision: int | None = self._db.scalar(_REVISION, {"run": run_id})
        return revision

    def with_key(self, principal: Principal, idempotency_key: str) -> RunRow | None:
        theirs = (runs.c.tenant == principal.tenant) & (runs.c.owner == own_label(principal))
        return self._first(theirs & (runs.c.idempotency_key == idempotency_key))

    def active(self) -> list[tuple[str, str]]:
        """The id and kind of each run that has steps to take, oldest first."""
        query = sa.select(runs.c.id, runs.c.kind).where(runs.c.status.in_(ACTIVE)).order_by(runs.c.sequence)
        return [(row.id, row.kind) for row in self._db.execute(query)]

    def unfinished(self) -> list[tuple[str, str]]:
        """As `active`, with those that wait for a person."""
        query = sa.select(runs.c.id, runs.c.kind).where(runs.c.status.not_in(ENDED)).order_by(runs.c.sequence)
        return [(row.id, row.kind) for row in self._db.execute(query)]

    def queued(self, kinds: Iterable[str]) -> list[tuple[str, str]]:
        query = sa.select(runs.c.id, runs.c.kind).where(runs.c.status == "queued", runs.c.kind.in_(kinds))
        return [(row.id, row.kind) for row in self._db.execute(query)]

    def unfinished_children(self, run_id: str) -> list[str]:
        return list(self._db.scalars(sa.select(runs.c.id).where(runs.c.parent_id == run_id, runs.c.status.in_(ACTIVE))))

    def drop_report(self, run_id: str) -> None:
        """Empties a run whose only result was a report that is gone, and removes the runs of its sections."""
        children = sa.select(runs.c.id).where(runs.c.parent_id == run_id)
        self._db.execute(traces.delete().where(traces.c.run_id.in_(children)))
        self._db.execute(runs.delete().where(runs.c.parent_id == run_id))
        alone = (runs.c.id == run_id) & runs.c.conversation_id.is_(None)
        self._db.execute(runs.update().where(alone).values(status="expired", result=None))

    def forget_events(self, before: datetime) -> None:
        """Of the runs that began before then and have ended, all but `end`."""
        old = sa.select(runs.c.id).where(runs.c.status.in_(ENDED), runs.c.created_at < before)
        self._db.execute(events.delete().where(events.c.run_id.in_(old), events.c.type != "end"))

    def whose_turn(self, conversation_id: str) -> RunRow | None:
        """The one run of the conversation that may advance."""
        mine = runs.c.conversation_id == conversation_id
        return self._first(mine & (runs.c.status == "running")) or self._first(mine & (runs.c.status == "queued"))

    def update(self, run: RunRow, /, **changes: Any) -> bool:
        """The compare-and-set: false if the run's revision has moved since it was read."""
        given = {"run": run.id, "seen": run.revision, "revision": run.revision + 1, **changes}
        if "status" in changes:
            given |= {"since": now()} | ({} if changes["status"] == "running" else {"holder": None, "held_until": None})
        return self._db.execute(_UPDATE, given).rowcount == 1

    def add_event(self, run_id: str, kind: str, data: Json) -> None:
        self._insert(events, run_id=run_id, id=self.last_event_id(run_id) + 1, type=kind, data=data)

    def last_event_id(self, run_id: str) -> int:
        return int(self._db.execute(_LAST_EVENT, {"run": run_id}).scalar_one())

    def events(self, run_id: str, after: int, limit: int) -> list[Event]:
        query = sa.select(*events.c["id", "type", "data"]).where(events.c.run_id == run_id, events.c.id > after)
        return [Event(*row) for row in self._db.execute(query.order_by(events.c.id).limit(limit))]

    def last_event(self, run_id: str, kinds: Iterable[str]) -> Event | None:
        row = self._db.execute(_LAST_OF_KINDS, {"run": run_id, "kinds": list(kinds)}).first()
        return Event(*row) if row else None

    def sources(self, run_id: str) -> set[SourceRef]:
        rows = self._db.execute(_SOURCES, {"run": run_id})
        return {source_of(row) for row in rows}

    def add_sources(self, run_id: str, sources: Iterable[SourceRef]) -> None:
        for source in set(sources) - self.sources(run_id):
            self._insert(run_sources, run_id=run_id, **source_columns(source))

    def erase_derived(self, document_id: str, version: int | None = None) -> None:
        """Empties the runs that read this document or version, and removes its lessons.

        One that is under way starts again without it. A report leaves a record, from which it can be made again.
        """
        readers, learnt = derived_from([document_id], version)
        if not self._db.scalar(sa.select(readers.exists() | learnt.exists())):
            return
        kept, lost_at = ("id", "run_id", "created_at", "expires_at"), sa.literal(now(), lost_reports.c.lost_at.type)
        lost = sa.select(*reports.c[kept], lost_at).where(reports.c.run_id.in_(readers))
        self._db.execute(lost_reports.insert().from_select([*kept, "lost_at"], lost))
        self._db.execute(lessons.delete().where(lessons.c.id.in_(learnt)))
        emptied = {"checkpoint": None, "result": None, "revision": runs.c.revision + 1}
        self._db.execute(runs.update().where(runs.c.id.in_(readers)).values(emptied))
        self._erase(readers)
        self._db.execute(model_traces.delete().where(model_traces.c.run_id.in_(readers)))

    def forget_conflicts(self, document_id: str, other_id: str) -> None:
        """Those of the runs that read both. Any that is still real is recorded when it is next met."""
        both = (conflicts.c.run_id.in_(derived_from([each], None)[0]) for each in (document_id, other_id))
        self._db.execute(conflicts.delete().where(*both))

    def forget_sources(self, run_id: str) -> None:
        """For a run that starts again."""
        self._erase([run_id])
        if self._db.execute(run_sources.delete().where(run_sources.c.run_id == run_id)).rowcount:
            self._db.execute(model_traces.delete().where(model_traces.c.run_id == run_id))

    def _erase(self, run_ids: Any) -> None:
        """Takes out of what these runs left behind all that came from a source."""
        telling = events.c.run_id.in_(run_ids) & events.c.type.not_in(PLAIN_EVENTS)
        self._db.execute(events.update().where(telling).values(type=WITHHELD, data={}))
        self._db.execute(operations.update().where(operations.c.run_id.in_(run_ids)).values(arguments={}, detail=""))
        self._db.execute(handoffs.update().where(handoffs.c.run_id.in_(run_ids)).values(content=None))
        for table in (drafts, conflicts, approvals, reports, plans):
            self._db.execute(table.delete().where(table.c.run_id.in_(run_ids)))

    def _first(self, condition: Any) -> RunRow | None:
        row = self._db.execute(_RUNS.where(condition).limit(1)).first()
        return _run(row) if row else None


def derived_from(source_ids: Collection[str], version: int | None) -> tuple[sa.Select[Any], sa.Select[Any]]:
    """The ids of the runs that read these sources, in any version or in one, and of the lessons that rest on them."""
    readers = sa.select(run_sources.c.run_id).where(_is_one_of(run_sources, source_ids, version))
    return readers, sa.select(lesson_sources.c.lesson_id).where(_is_one_of(lesson_sources, source_ids, version))


def _is_one_of(sources: sa.Table, source_ids: Collection[str], version: int | None) -> sa.ColumnElement[bool]:
    """Under its present name, or one that it had before a merge."""
    is_it: sa.ColumnElement[bool] = sources.c.document_id.in_(source_ids)
    formerly = merged_versions.c["former_document_id", "former_number"]
    merged = sa.select(*formerly).join_from(merged_versions, versions).where(versions.c.document_id.in_(source_ids))
    if version is not None:
        is_it, merged = is_it & (sources.c.version == version), merged.where(versions.c.number == version)
    # The first test lets the index on `document_id` serve the second.
    was_it = sources.c.document_id.in_(merged.with_only_columns(formerly[0]))
    return is_it | (was_it & sa.tuple_(sources.c.document_id, sources.c.version).in_(merged))


def _run(row: sa.Row[Any]) -> RunRow:
    return RunRow(**in_utc(row))


# What a run may spend, and what it has. They are apart from its checkpoint, so that nothing gives any back.

_OF_RUN = sa.select(budgets).where(budgets.c.run_id == sa.bindparam("run"))
_CHARGE = (
    budgets.update()
    .where(budgets.c.run_id == sa.bindparam("run"), budgets.c.name == sa.bindparam("what"))
    .values(spent=budgets.c.spent + sa.bindparam("amount"))
)


class BudgetRows(Rows):
    def open(self, run_id: str, limits: Mapping[str, float]) -> None:
        """Does nothing if the run has a budget."""
        if not self.of(run_id):
            self._db.execute(
                budgets.insert(), [{"run_id": run_id, "name": n, "most": m, "spent": 0} for n, m in limits.items()]
            )

    def of(self, run_id: str) -> dict[str, tuple[float, float]]:
        """By name, what is spent and the most that may be."""
        return {row.name: (row.spent, row.most) for row in self._db.execute(_OF_RUN, {"run": run_id})}

    def extend(self, run_id: str, amounts: Mapping[str, float]) -> None:
        for name, amount in amounts.items():
            own = (budgets.c.run_id == run_id) & (budgets.c.name == name)
            self._db.execute(budgets.update().where(own).values(most=budgets.c.most + amount))

    def charge(self, run_id: str, amounts: Mapping[str, float]) -> None:
        self._db.execute(_CHARGE, [{"run": run_id, "what": name, "amount": amount} for name, amount in amounts.items()])


# Which process may advance each run. Only PostgreSQL is shared, and its clock is the one that counts.

_NOW = sa.func.clock_timestamp(type_=sa.DateTime(timezone=True))
IS_UNHELD = runs.c.holder.is_(None) | (runs.c.held_until < _NOW)


class LeaseRows(Rows):
    def take(self, run: RunRow, holder: str, lease: timedelta) -> bool:
        """It moves the revision, which is what refuses the writes of whoever held the run before."""
        free = runs.update().where(runs.c.id == run.id, runs.c.revision == run.revision, IS_UNHELD)
        taken = free.values(holder=holder, held_until=_NOW + lease, revision=run.revision + 1)
        return self._db.execute(taken).rowcount == 1

    def extend(self, holder: str, lease: timedelta) -> None:
        """A row that is being written is left for the next time, so that this waits for nobody."""
        held = sa.select(runs.c.id).where(runs.c.status.in_(ACTIVE), runs.c.holder == holder)
        unlocked = held.with_for_update(skip_locked=True, key_share=True)
        self._db.execute(runs.update().where(runs.c.id.in_(unlocked)).values(held_until=_NOW + lease))


# Tasks' plans, and the orders that their owners give them.


class PlanRows(Rows):
    def get(self, run_id: str) -> Plan | None:
        data = self._db.scalar(sa.select(plans.c.data).where(plans.c.run_id == run_id))
        return load(Plan, data) if data else None

    def put(self, plan: Plan, waits_until: datetime | None = None) -> None:
        self._db.execute(plans.delete().where(plans.c.run_id == plan.run_id))
        self._insert(plans, run_id=plan.run_id, data=dump(plan), waits_until=waits_until)

    def overdue(self) -> list[str]:
        query = sa.select(runs.c.id).join_from(runs, plans).where(runs.c.status == "waiting")
        return list(self._db.scalars(query.where(plans.c.waits_until < now())))

    def add_order(self, run_id: str, order: Order) -> None:
        self._insert(orders, run_id=run_id, data=dump(order), taken=False)

    def orders(self, run_id: str, *, taken: bool) -> list[tuple[int, Order]]:
        query = sa.select(orders).where(orders.c.run_id == run_id, orders.c.taken == taken).order_by(orders.c.id)
        return [(row.id, load(Order, row.data)) for row in self._db.execute(query)]

    def has_order(self, run_id: str, key: str) -> bool:
        given = self._db.scalars(sa.select(orders.c.data).where(orders.c.run_id == run_id))
        return any(data.get("key") == key for data in given)

    def take_order(self, order_id: int) -> None:
        self._db.execute(orders.update().where(orders.c.id == order_id).values(taken=True))
