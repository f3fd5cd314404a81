"""Runs as callers start, follow and cancel them."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from citewell.access.policy import require_admin
from citewell.core import limits
from citewell.core.conversations import Conversation
from citewell.core.errors import InvalidInput, NotFound, Outage, Problem, StateConflict, Unavailable
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of
from citewell.core.records import dump, load, new_id
from citewell.core.runs import ACTIVE, ENDED, PLAIN_EVENTS, WITHHELD, Budget, Event, Json, Progress, Run, RunSummary
from citewell.runs import observability
from citewell.runs.admission import Admission
from citewell.runs.dispatch import Dispatcher
from citewell.runs.engine import RunEngine
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.conversations import TurnRow
from citewell.store.queries.runs import RunRow

_EVENTS_A_READ = 500
_PAUSE_IF_HELD = 0.05
"""Between looks at a run that another process is advancing."""


def new_run(tx: Transaction, principal: Principal, kind: str, given: Json, **fields: str | None) -> RunRow:
    """Adds a run, inside the transaction of whatever causes it."""
    tx.accounts.ensure_tenant(principal.tenant)
    created = now()
    run = RunRow(
        id=new_id("run"),
        tenant=principal.tenant,
        owner=own_label(principal),
        principal=dump(principal),
        kind=kind,
        input=given,
        created_at=created,
        since=created,
        origin=observability.cause(),
    )
    run = replace(run, **fields)  # type: ignore[arg-type]
    tx.runs.add(run)
    tx.runs.add_event(run.id, "status", {"status": "queued"})
    return run


def owned_conversation(tx: Transaction, principal: Principal, conversation_id: str) -> Conversation:
    conversation = tx.conversations.owned(principal, conversation_id)
    if conversation is None:
        raise NotFound("There is no such conversation.", "Check its id, or leave `conversation_id` out to start one.")
    return conversation


def _replaceable(
    tx: Transaction, principal: Principal, run_id: str, conversation_id: str | None
) -> tuple[str, TurnRow]:
    """The conversation of a run, and the attempt that now stands at its turn, if another may take its place."""
    run = tx.runs.get(run_id)
    its_own = run and run.conversation_id and tx.conversations.owned(principal, run.conversation_id)
    if not its_own or conversation_id not in (None, "", its_own.id):
        raise NotFound("There is no such turn to replace.", "Give the id of a run in this conversation as `replaces`.")
    standing = tx.conversations.standing_for(its_own.id, run_id)
    if standing.status not in ENDED:
        raise StateConflict("This question is still being answered.", "Stop it first, or wait.", "turn_under_way")
    # Hidden from the history, an effect would be forgotten by the user and repeated by the model.
    if tx.operations.of_run(standing.id, ("started", "accepted", "done", "unknown")):
        raise StateConflict(
            "This turn changed or sent something, so it stays in the conversation.",
            "Send your question as a new message.",
            "turn_had_effects",
        )
    return its_own.id, standing


def _retitle(tx: Transaction, principal: Principal, conversation_id: str, replaced: TurnRow, question: str) -> None:
    """A title that is still the edited question follows the edit."""
    if owned_conversation(tx, principal, conversation_id).title == replaced.input["text"][: limits.MAX_NAME_CHARS]:
        tx.conversations.rename(conversation_id, question[: limits.MAX_NAME_CHARS])


class Runs:
    """Creates runs, and gives their status and events to those who may see them."""

    def __init__(self, catalog: Catalog, engine: RunEngine, dispatcher: Dispatcher, admission: Admission) -> None:
        self.wakeups = engine.wakeups
        self._catalog = catalog
        self._engine = engine
        self._dispatcher = dispatcher
        self._admission = admission

    def create(
        self,
        principal: Principal,
        kind: str,
        given: Json,
        *,
        conversation_id: str | None = None,
        idempotency_key: str | None = None,
        converses: bool = True,
        queues: bool = False,
    ) -> str:
        """Adds a run to a conversation, or to a new one if it `converses`. The same key gives the same run.

        If `given` names a run that it `replaces`, it takes that run's turn in its conversation.
        One that `queues` is going to be dispatched, and is refused if too many are waiting.
        """
        if idempotency_key and len(idempotency_key) > limits.MAX_KEY_CHARS:
            raise InvalidInput("The Idempotency-Key is too long.", f"Use up to {limits.MAX_KEY_CHARS:,} characters.")
        request = hashlib.sha256(json.dumps([kind, given, conversation_id], sort_keys=True).encode()).hexdigest()
        if queues:
            # A refusal must not have to wait for the writers that are its cause.
            self.require_room(principal, kind, given, idempotency_key)
        with self._catalog.write(about=f"new runs of {principal.tenant}") as tx:
            if idempotency_key and (earlier := tx.runs.with_key(principal, idempotency_key)):
                if earlier.request_hash != request:
                    raise StateConflict(
                        "This Idempotency-Key was used for a different request.",
                        "Use a new key for each new request.",
                        "idempotency_key_reused",
                    )
                return earlier.id
            self._admission.require(tx, principal, kind, given, queues=queues)
            replaced = None
            if given.get("replaces"):
                conversation_id, replaced = _replaceable(tx, principal, given["replaces"], conversation_id)
                _retitle(tx, principal, conversation_id, replaced, given["text"])
            if conversation_id:
                tx.conversations.touch(owned_conversation(tx, principal, conversation_id).id)
            tx.accounts.ensure_tenant(principal.tenant)
            tx.usage.add(principal.tenant, own_label(principal), questions=self._engine.workflows[kind].is_question)
            if converses and not conversation_id:
                conversation_id = tx.conversations.start(principal, given.get("text", "")[: limits.MAX_NAME_CHARS])
            run = new_run(
                tx,
                principal,
                kind,
                given,
                conversation_id=conversation_id,
                idempotency_key=idempotency_key or None,
                request_hash=request,
            )
            if replaced:
                tx.conversations.supersede(replaced, run.id)
            return run.id

    def require_room(self, principal: Principal, kind: str, given: Json, idempotency_key: str | None = None) -> None:
        with self._catalog.read() as tx:
            if not (idempotency_key and tx.runs.with_key(principal, idempotency_key)):
                self._admission.require(tx, principal, kind, given, queues=True)

    def dispatch(self, run_id: str) -> None:
        """Has the run advanced in the background."""
        # Only a shared catalog can be out of reach, and its workers find the run by themselves.
        with suppress(Outage):
            if (run := self._engine.row(run_id)) and run.status in ACTIVE:
                self._dispatcher.submit(run)

    def resume(self) -> None:
        with self._catalog.read() as tx:
            unfinished = tx.runs.active()
        for run_id, _ in unfinished:
            self.dispatch(run_id)

    def wake(self) -> None:
        """Dispatches the runs that other runs have queued."""
        with self._catalog.read() as tx:
            queued = tx.runs.queued([kind for kind, each in self._engine.workflows.items() if each.follows_others])
        for run_id, _ in queued:
            self.dispatch(run_id)

    def expire(self, run_id: str, cause: Problem) -> None:
        """Ends a run if it is still waiting."""
        self._engine.stop(run_id, cause, expired=True)

    def drive(self, principal: Principal, run_id: str) -> Run:
        """Advances the run in this thread until it ends or waits, after any ahead of it in its conversation."""
        turn = run = self._row(principal, run_id)
        try:
            while run.status in ACTIVE:
                if self._engine.closed:
                    raise Unavailable("Citewell was closed.", "The run resumes at the next start.", "closed", run_id)
                turn = self._engine.whose_turn(run) or run
                if self._engine.advance(turn.id) is None:
                    time.sleep(_PAUSE_IF_HELD)
                run = self._row(principal, run_id)
        except Outage as error:
            # This process holds its lease, so no other would take it up.
            self._dispatcher.submit(turn)
            raise Outage(error.message, f"The run goes on in the background. {error.hint}", run_id=run_id) from None
        self._dispatcher.pass_turn(run)
        return self.get(principal, run_id)

    def join(self, run_id: str, check: Callable[[], None]) -> RunRow:
        """Waits for a dispatched run to end, with no permission check: for a run that started it."""
        moved = threading.Event()
        with self.wakeups.listening(run_id, moved.set):
            while True:
                moved.clear()
                if (run := self._engine.row(run_id)) and run.status not in ACTIVE:
                    return run
                while not moved.wait(0.1):
                    check()

    def get(self, principal: Principal, run_id: str) -> Run:
        with self._catalog.read() as tx:
            return _shown(tx, self._visible(tx, principal, run_id))

    def listed(
        self,
        principal: Principal,
        kinds: Sequence[str],
        statuses: Sequence[str],
        before: int,
        limit: int,
        *,
        everyone: bool,
    ) -> list[tuple[int, RunSummary]]:
        """The newest first, each with its place in that order."""
        if everyone:
            require_admin(principal, "list everyone's runs")
        with self._catalog.read() as tx:
            owner, scope = None if everyone else own_label(principal), scope_of(principal)
            found = tx.activity.runs(principal.tenant, owner, kinds, statuses, before, limit)
            failed = (run.id for _, run in found if run.error)
            withheld = {run_id for run_id in failed if not tx.versions.all_readable(scope, tx.runs.sources(run_id))}
        return [(at, replace(run, error=None) if run.id in withheld else run) for at, run in found]

    def events(self, principal: Principal, run_id: str, after: int = 0) -> tuple[list[Event], bool]:
        """The next events after an id, and whether the run has ended with no more to come."""
        with self._catalog.read() as tx:
            run = self._visible(tx, principal, run_id)
            events = tx.runs.events(run_id, after, _EVENTS_A_READ)
            if run.status not in ENDED and not tx.versions.all_readable(scope_of(principal), tx.runs.sources(run_id)):
                events = [event if event.type in PLAIN_EVENTS else Event(event.id, WITHHELD, {}) for event in events]
            last = tx.runs.last_event_id(run_id)
            if after > last or (events and events[0].id > after + 1):
                # The cursor is older than what is kept, or is not this run's.
                end = tx.runs.events(run_id, last - 1, 1) if run.status in ENDED else []
                return [Event(last - len(end), "snapshot", dump(_shown(tx, run))), *end], bool(end)
        return events, run.status not in (*ACTIVE, "waiting") and len(events) < _EVENTS_A_READ

    def cancel(self, principal: Principal, run_id: str) -> Run:
        self.stop(self._row(principal, run_id).id)
        return self.get(principal, run_id)

    def stop(self, run_id: str) -> None:
        """Cancels a run with no permission check: for the work that follows one."""
        self._engine.stop(run_id)
        if run := self._engine.row(run_id):
            self._dispatcher.pass_turn(run)

    def halt(self, run_id: str) -> None:
        """Like `stop`, and waits for the step that this process may be taking."""
        self.stop(run_id)
        self._engine.advance(run_id)

    def stop_children(self, run_id: str) -> None:
        with self._catalog.read() as tx:
            children = tx.runs.unfinished_children(run_id)
        for child in children:
            self.stop(child)

    def close(self) -> None:
        self._dispatcher.close()

    def _row(self, principal: Principal, run_id: str) -> RunRow:
        with self._catalog.read() as tx:
            return self._visible(tx, principal, run_id)

    def _visible(self, tx: Transaction, principal: Principal, run_id: str) -> RunRow:
        """The run, unless it is someone else's, or it read something that the principal cannot read now."""
        run = tx.runs.get(run_id)
        if run and run.tenant == principal.tenant and self._engine.workflows[run.kind].shows(tx, run, principal):
            # Until it ends a run has no result to show, and its next step drops any source that was lost.
            sources = tx.runs.sources(run_id) if run.status in ENDED else set()
            if tx.versions.all_readable(scope_of(principal), sources):
                return run
        raise NotFound("There is no such run.", "Check its id. A run is withheld once you cannot read all its sources.")


def _shown(tx: Transaction, run: RunRow) -> Run:
    spent = {name: round(amount, 6) for name, (amount, _) in tx.budgets.of(run.id).items()}
    return Run(
        id=run.id,
        kind=run.kind,
        status=run.status,
        result=run.result,
        error=load(Problem, run.error) if run.error else None,
        progress=load(Progress, run.progress) if run.progress else None,
        spent=Budget(**spent) if spent else None,
        conversation_id=run.conversation_id,
    )
