"""A run's budget. What work may cost is reserved before it starts and corrected after, so a crash refunds nothing."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from citewell.runs.step import Step
from citewell.store.catalog import Catalog, Transaction

_LEAST_SECONDS = 0.5


class OutOfBudget(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


@dataclass
class Reservation:
    seconds: float
    """How long the work may take."""
    used: dict[str, float] = field(default_factory=dict)
    """What it turned out to cost, where that is not what was reserved."""


class BudgetMeter:
    """A report's sections draw on the report's own budget."""

    def __init__(self, catalog: Catalog, step: Step) -> None:
        self._catalog = catalog
        self._step = step
        self._run_id = step.run.parent_id or step.run.id

    def left(self) -> dict[str, float]:
        with self._catalog.read() as tx:
            return {name: most - spent for name, (spent, most) in tx.budgets.of(self._run_id).items()}

    @contextmanager
    def reserve(
        self, amounts: Mapping[str, float], seconds: float, alongside: Callable[[Transaction], None] = lambda _: None
    ) -> Iterator[Reservation]:
        """All of it or, with OutOfBudget, none. Time is cut to what is left; tokens are priced as so far."""
        with self._step.write() as tx:
            budget = tx.budgets.of(self._run_id)
            left = {name: most - spent for name, (spent, most) in budget.items()}
            wanted = {**amounts, "seconds": max(min(seconds, left["seconds"]), min(seconds, _LEAST_SECONDS))}
            if "tokens" in wanted:
                wanted["dollars"] = wanted["tokens"] * budget["dollars"][0] / max(budget["tokens"][0], 1)
            if short := next((name for name, amount in wanted.items() if amount > left[name]), None):
                raise OutOfBudget(short)
            tx.budgets.charge(self._run_id, wanted)
            alongside(tx)
        reservation, started = Reservation(wanted["seconds"]), time.monotonic()
        try:
            yield reservation
        finally:
            used = reservation.used | {"seconds": time.monotonic() - started}
            with self._catalog.write(about=self._step.about) as tx:
                tx.budgets.charge(self._run_id, {name: amount - wanted[name] for name, amount in used.items()})
