"""Decides whether a new run is accepted, by quotas, queues and disk space. An accepted run is never dropped."""

from collections.abc import Mapping, Sequence

from citewell.access.quotas import Quotas
from citewell.core.limiter import ConcurrencyLimiter, QueueLimit
from citewell.core.principal import Principal
from citewell.core.runs import Json, RunStatus
from citewell.runs.step import Workflow
from citewell.store.catalog import Transaction
from citewell.store.disk import Disk
from citewell.store.queries.base import now


class Admission:
    def __init__(
        self,
        workflows: Mapping[str, Workflow],
        quotas: Quotas,
        questions: QueueLimit,
        model_calls: ConcurrencyLimiter,
        disk: Disk,
    ) -> None:
        self._disk = disk
        self._workflows = workflows
        self._quotas = quotas
        self._questions = questions
        self._model_calls = model_calls

    def require(self, tx: Transaction, principal: Principal, kind: str, given: Json, *, queues: bool) -> None:
        """A run that its caller advances `queues` nowhere, and meets only the quotas."""
        if not self._workflows[kind].is_question:
            return
        self._disk.require_room_to_ask()
        kinds = [name for name, each in self._workflows.items() if each.is_question]
        calls_model = self._workflows[kind].calls_model(principal.tenant, given)
        self._quotas.require_run(tx, principal, kinds)
        if queues:
            require_room(tx, self._questions, principal.tenant, kind, ["queued"])
        if queues and calls_model:
            self._model_calls.require_room(principal.tenant)


def require_room(tx: Transaction, bound: QueueLimit, tenant: str, kind: str, statuses: Sequence[RunStatus]) -> None:
    """Each kind has threads of its own, so slow reports do not close the door on answers."""
    backlog = tx.backlog.by_tenant(kind, statuses)
    since = backlog.get(tenant, (0, None))[1] or now()
    bound.require_room(tenant, {name: count for name, (count, _) in backlog.items()}, (now() - since).total_seconds())
