"""One step of a run, and what a kind of run has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

from citewell.access.accounts import Accounts
from citewell.core.errors import CitewellError, Outage, Problem
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of
from citewell.core.records import dump, load
from citewell.core.runs import Json, Progress
from citewell.runs.wakeups import Wakeups
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow


class Interrupted(Exception):
    """The step is no longer wanted: its run has moved on, or the process is stopping. Nothing of it is kept."""


class Step:
    """One durable step of a run, through which a workflow writes.

    It ends in exactly one `commit`, `save` or `finish`, and what it writes there is part of that commit.
    """

    def __init__(
        self,
        catalog: Catalog,
        run: RunRow,
        accounts: Accounts,
        check: Callable[[], None],
        wakeups: Wakeups,
        apart: bool,
    ) -> None:
        self.run = run
        self.check = check
        """Long work calls this now and then, so that cancelling reaches it."""
        self.about = run.subject if apart else None
        self._catalog = catalog
        self._accounts = accounts
        self._wakeups = wakeups
        self.principal = accounts.current(load(Principal, run.principal))

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """A transaction in mid-step. The step ends here if the run has moved on, or can no longer read its sources."""
        scope = scope_of(self._accounts.current(self.principal))
        with self._catalog.write(about=self.about) as tx:
            moved = tx.runs.revision(self.run.id) != self.run.revision
            if moved or not tx.versions.all_readable(scope, tx.runs.sources(self.run.id)):
                raise Interrupted
            yield tx

    def emit(self, kind: str, data: Json) -> None:
        with self.write() as tx:
            tx.runs.add_event(self.run.id, kind, data)
        self._wakeups.notify(self.run.id)

    @contextmanager
    def commit(self, checkpoint: Any, progress: Progress, *, waits: bool = False) -> Iterator[Transaction]:
        """With `waits`, the run takes no more steps until it is queued again."""
        with self._catalog.write(about=self.about) as tx:
            yield tx
            self.save(tx, checkpoint, progress)
            if waits:
                self.wait(tx)

    def wait(self, tx: Transaction) -> None:
        """After `save`, in its transaction."""
        tx.runs.update(replace(self.run, revision=self.run.revision + 1), status="waiting")
        tx.runs.add_event(self.run.id, "status", {"status": "waiting"})

    def save(self, tx: Transaction, checkpoint: Any, progress: Progress) -> None:
        """Ends the step inside a transaction of the caller's, which fails if the run has moved on."""
        self._advance(tx, checkpoint=dump(checkpoint), progress=dump(progress))
        if dump(progress) != self.run.progress:
            tx.runs.add_event(self.run.id, "progress", dump(progress))

    @contextmanager
    def finish(self, result: Json) -> Iterator[Transaction]:
        with self._catalog.write(about=self.about) as tx:
            yield tx
            self._advance(tx, status="succeeded", result=result, checkpoint=None)
            tx.runs.add_event(self.run.id, "end", {"status": "succeeded"})
            audit_sources(tx, self.run)

    @contextmanager
    def fail(self, error: CitewellError) -> Iterator[Transaction]:
        """For a failure that has something to store. Any other is simply raised."""
        if isinstance(error, Outage):
            raise error
        problem = dump(replace(error.problem(), run_id=self.run.id))
        with self._catalog.write(about=self.about) as tx:
            yield tx
            self._advance(tx, status="failed", error=problem, checkpoint=None)
            tx.runs.add_event(self.run.id, "end", {"status": "failed", "error": problem})
            audit_sources(tx, self.run)

    def _advance(self, tx: Transaction, **changes: Any) -> None:
        if not tx.runs.update(self.run, **changes):
            raise Interrupted


def audit_sources(tx: Transaction, run: RunRow) -> None:
    """For a run that ends, in whatever way. One that another run started is recorded by that one."""
    if not run.parent_id:
        # What an admin asked as someone else is the admin's reading.
        reader = run.owner.removeprefix("user:") if run.principal.get("reviewer") else run.principal["name"]
        tx.audit.note_reading(run.tenant, reader, run.kind, tx.runs.sources(run.id), run.id)


class Workflow(ABC):
    """A kind of run."""

    kind: str
    threads: ClassVar[int]
    """How many of its runs are advanced at once in the background."""
    takes_turns: ClassVar[bool] = True
    """Whether a run gives its thread up to newer ones. Under overload, one that is waited for would then never end."""
    follows_others: ClassVar[bool] = False
    """Whether its runs are queued by other runs' commits, and so have no caller to dispatch them."""
    queue: ClassVar[str] = "other"
    """Of the workers' jobs. A kind must not share one with a kind whose runs it waits for."""
    is_question: ClassVar[bool] = False
    """Whether its runs count as questions, in quotas and in the bound on what may wait."""
    keeps_apart: bool = False
    """Whether its steps write only to their own run, conversation and budget, and so can commit side by side."""

    @abstractmethod
    def advance(self, step: Step) -> None:
        """Takes the next step. It may be taken again after a crash, so what it does before its commit must repeat."""

    @contextmanager
    def stopping(self, catalog: Catalog, run: RunRow, error: Problem | None) -> Iterator[Transaction]:
        """The transaction in which a run is marked as failed or, with no error, as cancelled."""
        with catalog.write() as tx:
            yield tx

    def stopped(self, tx: Transaction, run: RunRow) -> None:  # noqa: B027
        """Called in that transaction, with the run as it has become."""

    def calls_model(self, tenant: str, given: Json) -> bool:
        """Whether a run with this input would ask a chat model."""
        return False

    def is_short(self, run: RunRow) -> bool:
        """Whether it should need little time and memory, and so may pass runs that are stuck in long steps."""
        return False

    def forget(self, run_id: str) -> None:  # noqa: B027
        """Drops what this process keeps of the run outside the catalog."""

    def clean_up(self, run_id: str) -> None:  # noqa: B027
        """Called once the run has ended and no step of it is under way."""

    def shows(self, tx: Transaction, run: RunRow, principal: Principal) -> bool:
        """Whether a principal of the run's tenant may follow and cancel it."""
        return principal.is_admin or run.owner == own_label(principal)
