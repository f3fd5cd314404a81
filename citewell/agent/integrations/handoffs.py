"""Handoffs, as their senders and receivers see them."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date

from citewell.access.names import checked_readers
from citewell.agent.integrations.connections import usable
from citewell.agent.integrations.handoff_package import SenderNotes, filtered, found_by, goal_of, packed
from citewell.core import limits
from citewell.core.actions import Destination
from citewell.core.audit import AuditEntry
from citewell.core.connections import Connection
from citewell.core.errors import Forbidden, InvalidInput, NotFound, StateConflict
from citewell.core.handoffs import Handoff, HandoffStatus, Package
from citewell.core.principal import ADMIN, EVERYONE, Principal, fold, labels, own_label
from citewell.core.query import Scope, scope_of
from citewell.core.records import new_id
from citewell.core.runs import ACTIVE
from citewell.reports.delivery.destinations import audience_of
from citewell.reports.delivery.notifications import notify_audience
from citewell.runs.service import Runs, new_run
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import is_reader, now
from citewell.store.queries.integrations import HandoffContent, HandoffRow
from citewell.store.queries.runs import RunRow

DELIVERY = "handoff"
"""The kind of run that sends a person's handoff to an agent."""
_OPEN = ("waiting", "offered", "accepted", "unknown")
_NEWS = ("answered", "declined", "failed", "expired")
_HOLDER_LEFT = "The person who had taken it up can no longer answer it."
_KINDS = ("answer", "agent", "task")


class Handoffs:
    def __init__(self, catalog: Catalog, runs: Runs, forbids: Callable[[str], bool]) -> None:
        self._catalog = catalog
        self._runs = runs
        self._forbids = forbids

    def hand_over(self, principal: Principal, run_id: str, to: str, notes: SenderNotes) -> Handoff:
        """One to an agent goes through the gate, in a run of its own."""
        self._runs.get(principal, run_id)
        _require_short(notes.goal, *notes.guesses, *notes.risks, *notes.next_steps)
        with self._catalog.read() as tx:
            receiver = _receiver(tx, principal, to)
        if receiver.kind == "a2a" and self._forbids(receiver.hand_over):
            raise Forbidden("The policy forbids handing over to that agent.", "Ask an admin.")
        with self._catalog.write() as tx:
            run = _own_run(tx, principal, run_id)
            earlier = tx.handoffs.listed(principal, None, run.id, 0, limits.MAX_HANDOFFS)
            if any(each.receiver == receiver.name and each.status in _OPEN for each in earlier):
                raise StateConflict("The run has been handed to them already.", "See its handoffs.", "already_done")
            if len(earlier) == limits.MAX_HANDOFFS:
                raise StateConflict(f"The run has been handed over {len(earlier)} times.", "Ask again, in a new run.")
            delivery = None
            if receiver.kind == "a2a":
                delivery = new_run(tx, principal, DELIVERY, {"tool": receiver.hand_over, "dry_run": False}).id
            row = opened(tx, run, receiver, packed(tx, run, found_by(tx, run), notes, by_model=False), delivery)
            shown = _shown(tx, principal, row)
        self._runs.wake()
        return shown

    def goal(self, principal: Principal, run_id: str) -> str:
        """What a handoff of this run would say that the user wants, for them to read and change first."""
        with self._catalog.read() as tx:
            return goal_of(tx, _own_run(tx, principal, run_id))

    def received(self, principal: Principal, run_id: str, package: Package) -> None:
        """Ties a run to the trace of another agent's, which handed over to it."""
        trace_id = re.sub(r"[^\w.:-]", "", package.trace_id or "")[:100]
        entry = AuditEntry(actor=principal.name, action="handoff", subject=trace_id, decision="received", run_id=run_id)
        with self._catalog.write() as tx:
            tx.audit.add(principal.tenant, entry)

    def listed(
        self,
        principal: Principal,
        status: HandoffStatus | None,
        of: str | None,
        before: int,
        limit: int,
        *,
        unread: bool = False,
    ) -> list[tuple[int, Handoff]]:
        """Those `of` a run or a conversation, or all. The newest first, each with its place in that order."""
        with self._catalog.read() as tx:
            rows = tx.handoffs.listed(principal, status, of, before, limit, unread=unread)
            return [(row.sequence, _shown(tx, principal, row)) for row in rows]

    def get(self, principal: Principal, handoff_id: str) -> Handoff:
        with self._catalog.read() as tx:
            return _shown(tx, principal, _visible(tx, principal, handoff_id))

    def decide(self, principal: Principal, handoff_id: str, *, accept: bool, reason: str, reply: str) -> Handoff:
        """Whoever accepts one may answer it then or later, or give it back."""
        reason, reply = reason.strip(), reply.strip()
        with self._catalog.write() as tx:
            row = _visible(tx, principal, handoff_id)
            if not _is_for(principal, row):
                raise Forbidden(f"Only {row.receiver} may decide on this.", "Wait for them.")
            if not _may_decide(principal, row):
                by = f", by {_name(row.decider)}" if row.decider else ""
                raise StateConflict(f"The handoff is {row.status}{by}.", "Nothing needs doing.", "handoff_settled")
            if not accept and (reply or not reason):
                raise InvalidInput("Declining takes a reason, and no reply.", "Say why, for the sender.")
            _require_short(reason, reply)
            status: HandoffStatus = "declined" if not accept else "answered" if reply else "accepted"
            row = moved(tx, replace(row, decider=own_label(principal)), status, principal.name, reason, reply)
            shown = _shown(tx, principal, row)
        self._runs.wake()
        return shown

    def withdraw(self, principal: Principal, handoff_id: str) -> Handoff:
        """For its sender, while it is with people who have not answered, or has yet to be sent to an agent."""
        with self._catalog.write() as tx:
            row = _visible(tx, principal, handoff_id)
            if row.owner != own_label(principal):
                raise Forbidden("Only its sender may withdraw a handoff.", "Ask them.")
            if not _can_be_withdrawn(row):
                cause = "An agent may have it already." if row.status in _OPEN else f"The handoff is {row.status}."
                raise StateConflict(cause, "It can no longer be withdrawn.", "handoff_settled")
            shown = _shown(tx, principal, moved(tx, row, "withdrawn", principal.name))
        if row.delivery_id:
            self._runs.stop(row.delivery_id)
        self._runs.wake()
        return shown

    def mark_read(self, principal: Principal, handoff_id: str) -> Handoff:
        """Its sender has seen how it ended. For anyone else this changes nothing."""
        with self._catalog.write() as tx:
            row = _visible(tx, principal, handoff_id)
            if row.content and row.owner == own_label(principal):
                tx.handoffs.save(row := replace(row, content=replace(row.content, unread=False)))
            return _shown(tx, principal, row)


def abandoned(tx: Transaction) -> list[HandoffRow]:
    """Those that were accepted by someone who is now disabled, or is no longer in the group that they are for."""
    holders = ((row, tx.accounts.user_named(row.tenant, _name(row.decider or ""))) for row in tx.handoffs.held())
    return [row for row, user in holders if user and (user.disabled or row.audience not in labels(user.principal()))]


def offer_abandoned_again(tx: Transaction) -> None:
    for row in abandoned(tx):
        content = row.content and replace(row.content, offered_again_at=now())
        moved(tx, replace(row, decider=None, content=content), "offered", "citewell", _HOLDER_LEFT)
        notify_audience(tx, row.tenant, row.audience, "handoff.offered", handoff_id=row.id)


def opened(
    tx: Transaction, run: RunRow, receiver: Connection, content: HandoffContent, delivery: str | None
) -> HandoffRow:
    scope_at(tx, run.tenant, receiver.audience)
    kind, _, name = receiver.audience.partition(":")
    # Its members may be yet to sign on, so it is no error.
    if not delivery and kind == "group" and name not in map(fold, tx.accounts.memberships(run.tenant)):
        content = replace(content, reason="Nobody was in that group when it was offered. Check the group's name.")
    row = HandoffRow(
        id=new_id("hof"),
        tenant=run.tenant,
        run_id=run.id,
        owner=run.owner,
        receiver=receiver.name,
        audience=receiver.audience,
        status="waiting" if delivery else "offered",
        content=replace(content, has_left=False),
        delivery_id=delivery,
        created_at=now(),
    )
    tx.handoffs.add(row)
    tx.runs.add_sources(run.id, content.sources)
    _audit(tx, row, run.principal["name"])
    if not delivery:
        notify_audience(tx, row.tenant, row.audience, "handoff.offered", handoff_id=row.id)
    return row


def moved(
    tx: Transaction, row: HandoffRow, status: HandoffStatus, actor: str, reason: str = "", reply: str = ""
) -> HandoffRow:
    """The sender is told of each new status, and whoever had the handoff is told if it is withdrawn."""
    content = row.content and replace(row.content, reason=reason, reply=reply, unread=status in _NEWS)
    new = replace(row, status=status, content=content)
    tx.handoffs.save(new)
    if status != row.status:
        _audit(tx, new, actor)
        if status != "withdrawn":
            notify_audience(tx, row.tenant, row.owner, "handoff.moved", handoff_id=row.id, status=status)
        elif not row.delivery_id:
            notify_audience(tx, row.tenant, row.decider or row.audience, "handoff.withdrawn", handoff_id=row.id)
    return new


def scope_at(tx: Transaction, tenant: str, audience: str) -> Scope:
    return audience_of(tx, tenant, Destination(name=audience, address="", audience=audience))


def _receiver(tx: Transaction, principal: Principal, to: str) -> Connection:
    """A user or a group is a desk that needs no name."""
    if ":" not in to:
        with suppress(NotFound):
            if (connection := usable(tx, principal, to).connection).kind != "mcp":
                return connection
        raise NotFound("There is no such agent or desk.", "Give a connection's name, user:NAME or group:NAME.")
    label = fold(checked_readers([to])[0])
    kind, _, name = label.partition(":")
    if kind == "user" and name != ADMIN.name:
        if (user := tx.accounts.user_named(principal.tenant, name)) is None:
            raise NotFound("There is no such user.", "Check the name.")
        if user.disabled:
            raise StateConflict("That user is disabled.", "Hand it to someone else.", "receiver_disabled")
    return Connection(name=label, kind="desk", audience=label)


def _own_run(tx: Transaction, principal: Principal, run_id: str) -> RunRow:
    run = tx.runs.get(run_id)
    if run is None or not tx.versions.all_readable(scope_of(principal), tx.runs.sources(run_id)):
        raise NotFound("There is no such run.", "Check its id.")
    if run.owner != own_label(principal):
        raise Forbidden("Only the user who started a run may hand it over.", "Ask them.")
    if run.kind not in _KINDS:
        raise InvalidInput(f"A run of kind {run.kind} cannot be handed over.", "Give an answer, agent or task.")
    if run.status in ACTIVE:
        raise StateConflict("The run is under way.", "Wait for it, or pause or cancel it.")
    return run


def _require_short(*notes: str) -> None:
    if max(sum(map(len, notes)), len(notes)) > limits.MAX_HANDOFF_CHARS:
        raise InvalidInput("That is too long for a handoff.", f"Use up to {limits.MAX_HANDOFF_CHARS:,} characters.")


def _visible(tx: Transaction, principal: Principal, handoff_id: str) -> HandoffRow:
    if (row := tx.handoffs.shown(principal, handoff_id)) is None:
        raise NotFound("There is no such handoff.", "See the list of handoffs.")
    return row


def _is_for(principal: Principal, row: HandoffRow) -> bool:
    return row.delivery_id is None and row.audience in labels(principal)


def _may_decide(principal: Principal, row: HandoffRow) -> bool:
    has_it = row.status == "accepted" and row.decider == own_label(principal)
    return _is_for(principal, row) and (row.status == "offered" or has_it)


def _can_be_withdrawn(row: HandoffRow) -> bool:
    """One that a model is just now sending to an agent, in the user's own run, is stopped by cancelling that run."""
    if row.delivery_id:
        return row.is_unsent and row.delivery_id != row.run_id
    return row.status in ("offered", "accepted")


def _shown(tx: Transaction, principal: Principal, row: HandoffRow) -> Handoff:
    """A receiver gets what they may read now. Anyone else sees no more than that either."""
    scopes, content = [scope_of(principal)], row.content
    if not _is_for(principal, row):
        try:
            scopes.append(scope_at(tx, row.tenant, row.audience))
        except Forbidden:
            scopes.append(Scope(tenant=row.tenant, readers=(EVERYONE,), day=date.today()))
    # A receiver's words may repeat anything that they were shown.
    is_told = content and (row.decider == own_label(principal) or tx.versions.all_readable(scopes[0], content.sources))
    if row.delivery_id and (agent := tx.connections.get(row.tenant, row.receiver)):
        is_told = is_told and is_reader(scopes[0], agent.connection.readers)
    is_own = row.owner == own_label(principal)
    if row.status == "withdrawn" and not (is_own or principal.is_admin):
        content = None
    return Handoff(
        id=row.id,
        run_id=row.run_id,
        sender=_name(row.owner),
        to=row.receiver,
        audience=row.audience,
        status=row.status,
        package=filtered(tx, content, *scopes)[0] if content else None,
        decided_by=row.decider and _name(row.decider),
        reason=content.reason if content and is_told else "",
        reply=content.reply if content and is_told else "",
        may_decide=_may_decide(principal, row),
        may_withdraw=is_own and _can_be_withdrawn(row),
        unread=is_own and content is not None and content.unread,
        delivery_id=row.delivery_id,
        created_at=row.created_at,
    )


def _name(label: str) -> str:
    return label.removeprefix("user:")


def _audit(tx: Transaction, row: HandoffRow, actor: str) -> None:
    entry = AuditEntry(
        actor=actor, action="handoff", subject=row.receiver, decision=row.status, why=row.id, run_id=row.run_id
    )
    tx.audit.add(row.tenant, entry)
