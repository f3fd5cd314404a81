"""Advances runs one step at a time. All of a run's state is in its row, so a restart loses nothing."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from citewell.access.accounts import Accounts
from citewell.core.errors import CitewellError, DiskFull, NotFound, Outage, Problem
from citewell.core.log import log
from citewell.core.records import dump
from citewell.core.runs import ACTIVE, ENDED, RunStatus
from citewell.runs import observability
from citewell.runs.step import Interrupted, Step, Workflow, audit_sources
from citewell.runs.wakeups import Wakeups
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow

if TYPE_CHECKING:
    from citewell.store.postgres_catalog import PostgresCatalog

_PAUSE_IF_UNMOVED = 0.1


class _Deleted(NotFound):
    """The run went with its conversation."""


class RunEngine:
    """Calls a run's workflow for its next step, and handles cancellation, failure and the order of a conversation."""

    def __init__(self, catalog: Catalog, accounts: Accounts, wakeups: Wakeups, leases: "Leases | None" = None) -> None:
        self.workflows: dict[str, Workflow] = {}
        self.wakeups = wakeups
        self._leases = leases
        self._catalog = catalog
        self._accounts = accounts
        self._stepping: dict[str, threading.Event] = {}
        self._changed = threading.Condition()
        self._closed = False

    def register(self, workflow: Workflow) -> None:
        self.workflows[workflow.kind] = workflow

    def advance(self, run_id: str) -> RunRow | None:
        """Takes one step if the run can take one now, and gives the run as it then stands; otherwise None.

        After an Outage the run stands as it was, and the step is to be taken again.
        """
        try:
            return self._advance(run_id)
        except _Deleted:
            return None

    def _advance(self, run_id: str) -> RunRow | None:
        with self._claim(run_id) as interrupt:
            run = self._begin(run_id) if interrupt else None
            if run is None or interrupt is None:
                return None
            is_committed = self._step(run, interrupt)
        run = self._moved(run_id)
        if is_committed and run.status in ("succeeded", "failed"):
            observability.ended(run)
        return run

    def _step(self, run: RunRow, interrupt: threading.Event) -> bool:
        workflow = self.workflows[run.kind]
        try:
            with observability.stepping(run), self._checking(run.id, interrupt) as check:
                workflow.advance(Step(self._catalog, run, self._accounts, check, self.wakeups, workflow.keeps_apart))
        except Interrupted:
            if self._read(run.id).revision == run.revision:
                # A step that is refused again and again must not take the catalog for itself.
                interrupt.wait(_PAUSE_IF_UNMOVED)
        except Outage:
            raise
        except Exception as error:
            with observability.on_behalf_of(run):
                self._fail(run, error)
        else:
            return True
        return False

    @contextmanager
    def _checking(self, run_id: str, interrupt: threading.Event) -> Iterator[Callable[[], None]]:
        """What ends a step early. Of another process's cancelling or taking the run, it learns by a wake-up."""
        leases, woken = self._leases, threading.Event()

        def check() -> None:
            if leases and woken.is_set():
                woken.clear()
                run = self.row(run_id)
                if not (run and leases.holds(run)):
                    interrupt.set()
            if interrupt.is_set():
                raise Interrupted

        with self.wakeups.listening(run_id, woken.set):
            yield check

    def stop(
        self, run_id: str, error: Problem | None = None, *, revision: int | None = None, expired: bool = False
    ) -> None:
        """Fails the run or, with no error, cancels it. Does nothing if it has ended or has left `revision`."""
        status: RunStatus = "expired" if expired else "failed" if error else "cancelled"
        run = self._read(run_id)
        with suppress(Interrupted):
            with self.workflows[run.kind].stopping(self._catalog, run, error) as tx:
                run = tx.runs.get(run_id) or run
                if run.status in ENDED or revision not in (None, run.revision) or (expired and run.status != "waiting"):
                    raise Interrupted
                tx.runs.update(run, status=status, error=dump(error), checkpoint=None)
                self.workflows[run.kind].stopped(tx, replace(run, status=status))
                tx.runs.add_event(run_id, "end", {"status": status} | ({"error": dump(error)} if error else {}))
                audit_sources(tx, run)
            if run.status == "waiting":
                observability.wait_ended(run)
            observability.ended(replace(run, status=status, error=dump(error)))
        with self._changed:
            if interrupt := self._stepping.get(run_id):
                interrupt.set()
        self._moved(run_id)

    def row(self, run_id: str) -> RunRow | None:
        with self._catalog.read() as tx:
            return tx.runs.get(run_id)

    def whose_turn(self, run: RunRow) -> RunRow | None:
        """The run of the same conversation that may advance now."""
        if run.conversation_id is None:
            return None
        with self._catalog.read() as tx:
            return tx.runs.whose_turn(run.conversation_id)

    @property
    def closed(self) -> bool:
        return self._closed

    def close(self) -> None:
        """Interrupts the steps under way and waits for them. Their runs resume at the next start, or elsewhere."""
        with self._changed:
            self._closed = True
            for interrupt in self._stepping.values():
                interrupt.set()
            self._changed.wait_for(lambda: not self._stepping)

    @contextmanager
    def _claim(self, run_id: str) -> Iterator[threading.Event | None]:
        """Waits until no other thread is in a step of this run. Gives None once the engine is closed."""
        with self._changed:
            self._changed.wait_for(lambda: run_id not in self._stepping)
            interrupt = None if self._closed else self._stepping.setdefault(run_id, threading.Event())
        try:
            yield interrupt
        finally:
            with self._changed:
                if interrupt:
                    del self._stepping[run_id]
                self._changed.notify_all()

    def _begin(self, run_id: str) -> RunRow | None:
        run = self._read(run_id)
        leases = self._leases
        if run.status not in ACTIVE or (run.status == "running" and (not leases or leases.holds(run))):
            return run if run.status in ACTIVE else None
        with self._catalog.write(about=run.subject) as tx:
            turn = tx.runs.whose_turn(run.conversation_id) if run.conversation_id else run
            if turn is None or turn.id != run.id or not (held := leases.take(tx, run) if leases else run):
                return None
            if run.status == "queued":
                if not tx.runs.update(held, status="running"):
                    return None
                tx.runs.add_event(run_id, "status", {"status": "running"})
                held = replace(held, status="running", revision=held.revision + 1)
        if run.status == "queued":
            observability.wait_ended(run)
        if leases:
            # What this process kept of the run may be from before another one's steps.
            self.workflows[run.kind].forget(run_id)
        self.wakeups.notify(run_id)
        return held

    def _fail(self, run: RunRow, error: Exception) -> None:
        if self._closed or self._read(run.id).revision != run.revision:
            return
        error = DiskFull.of(error) or error
        if not isinstance(error, CitewellError):
            log.error("A run failed", kind=run.kind, exc_info=error)
            cause = error.strerror if isinstance(error, OSError) else type(error).__name__
            error = CitewellError(
                f"The run failed unexpectedly ({cause}).",
                "Try again. The server's log has the details.",
            )
        self.stop(run.id, replace(error.problem(), run_id=run.id), revision=run.revision)

    def _moved(self, run_id: str) -> RunRow:
        run = self._read(run_id)
        with self._changed:
            idle = run_id not in self._stepping
        if run.status in ENDED and idle:
            self.workflows[run.kind].forget(run_id)
            self.workflows[run.kind].clean_up(run_id)
        self.wakeups.notify(run_id)
        return run

    def _read(self, run_id: str) -> RunRow:
        if (run := self.row(run_id)) is None:
            raise _Deleted("There is no such run.", "Its conversation was deleted.")
        return run


class Leases:
    """Where processes share the catalog, only the holder of a run's lease advances it.

    A lease is extended for as long as this process lives and is not paused.
    """

    def __init__(self, catalog: "PostgresCatalog", seconds: float) -> None:
        self._catalog = catalog
        self._length = timedelta(seconds=seconds)
        self._me = secrets.token_hex(8)
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="citewell-leases", daemon=True)
        self._keeper.start()

    def holds(self, run: RunRow) -> bool:
        return run.holder == self._me

    def take(self, tx: Transaction, run: RunRow) -> RunRow | None:
        """None if another process holds it, or it has moved."""
        is_taken = tx.leases.take(run, self._me, self._length)
        return replace(run, holder=self._me, revision=run.revision + 1) if is_taken else None

    def close(self) -> None:
        """Gives them all up, so that no other process has to wait for them to end."""
        self._closed.set()
        self._keeper.join()
        self._extend(timedelta())

    def _keep(self) -> None:
        while not self._closed.wait(self._length.total_seconds() / 5):
            try:
                self._extend(self._length)
            except Exception:
                log.exception("Leases could not be extended")

    def _extend(self, length: timedelta) -> None:
        with suppress(Outage), self._catalog.at_once() as tx:
            tx.leases.extend(self._me, length)
