"""Advances runs one step at a time. The row is the run: this process holds nothing that a restart would lose."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from citewell.access.accounts import Accounts
from citewell.core.errors import CitewellError, NotFound, Problem
from citewell.core.log import log
from citewell.core.records import dump
from citewell.core.runs import ACTIVE, ENDED, RunStatus
from citewell.runs.step import Interrupted, Step, Workflow
from citewell.runs.wakeups import Wakeups
from citewell.store.catalog import Catalog
from citewell.store.runs import RunRow

_PAUSE_IF_UNMOVED = 0.1


class _Deleted(NotFound):
    """The run went with its conversation."""


class Engine:
    def __init__(self, catalog: Catalog, accounts: Accounts) -> None:
        self.workflows: dict[str, Workflow] = {}
        self.wakeups = Wakeups()
        self._catalog = catalog
        self._accounts = accounts
        self._stepping: dict[str, threading.Event] = {}
        self._changed = threading.Condition()
        self._closed = False

    def register(self, workflow: Workflow) -> None:
        self.workflows[workflow.kind] = workflow

    def advance(self, run_id: str) -> RunRow | None:
        """Takes one step if the run can take one now, and gives the run as it then stands; otherwise None."""
        try:
            return self._advance(run_id)
        except _Deleted:
            return None

    def _advance(self, run_id: str) -> RunRow | None:
        with self._claim(run_id) as interrupt:
            run = self._begin(run_id) if interrupt else None
            if run is None or interrupt is None:
                return None
            try:
                self.workflows[run.kind].advance(Step(self._catalog, run, self._accounts, interrupt, self.wakeups))
            except Interrupted:
                if self._read(run_id).revision == run.revision:
                    # A step that is refused again and again must not take the catalog for itself.
                    interrupt.wait(_PAUSE_IF_UNMOVED)
            except Exception as error:
                self._fail(run, error)
        return self._moved(run_id)

    def stop(
        self, run_id: str, error: Problem | None = None, *, revision: int | None = None, expired: bool = False
    ) -> None:
        """Fails the run or, with no error, cancels it. Does nothing if it has ended or has left `revision`."""
        status: RunStatus = "expired" if expired else "failed" if error else "cancelled"
        run = self._read(run_id)
        with suppress(Interrupted), self.workflows[run.kind].stopping(self._catalog, run, error) as tx:
            run = tx.runs.get(run_id) or run
            if run.status in ENDED or revision not in (None, run.revision) or (expired and run.status != "waiting"):
                raise Interrupted
            tx.runs.update(run, status=status, error=dump(error), checkpoint=None)
            self.workflows[run.kind].stopped(tx, replace(run, status=status))
            tx.runs.add_event(run_id, "end", {"status": status} | ({"error": dump(error)} if error else {}))
        with self._changed:
            if interrupt := self._stepping.get(run_id):
                interrupt.set()
        self._moved(run_id)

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
        """Interrupts the steps under way and waits for them. Their runs resume at the next start."""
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
        if run.status != "queued":
            return run if run.status in ACTIVE else None
        with self._catalog.write() as tx:
            turn = tx.runs.whose_turn(run.conversation_id) if run.conversation_id else run
            if turn is None or turn.id != run.id or not tx.runs.update(run, status="running"):
                return None
            tx.runs.add_event(run_id, "status", {"status": "running"})
        self.wakeups.notify(run_id)
        return replace(run, status="running", revision=run.revision + 1)

    def _fail(self, run: RunRow, error: Exception) -> None:
        if self._closed or self._read(run.id).revision != run.revision:
            return
        if not isinstance(error, CitewellError):
            log.error("A run failed", run_id=run.id, kind=run.kind, exc_info=error)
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
            self.workflows[run.kind].clean_up(run_id)
        self.wakeups.notify(run_id)
        return run

    def _read(self, run_id: str) -> RunRow:
        with self._catalog.read() as tx:
            run = tx.runs.get(run_id)
        if run is None:
            raise _Deleted("There is no such run.", "Its conversation was deleted.")
        return run
