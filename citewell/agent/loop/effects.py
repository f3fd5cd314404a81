"""Side effects, at most once each. The intent is stored first, and an outcome that is in doubt is looked up."""

import hashlib
from dataclasses import replace
from functools import partial
from typing import Any

from citewell.agent.loop.running import Running, pause, started
from citewell.core.actions import Operation, OperationState
from citewell.core.audit import AuditEntry
from citewell.core.errors import CitewellError, Outage
from citewell.core.log import log
from citewell.core.records import new_id
from citewell.core.tools import Accepted, Outcome, Tool, ToolCall
from citewell.runs.step import Interrupted, Step
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.rows import now
from citewell.store.queries.runs import RunRow

LOOKUPS = 5
_FIRST_WAIT = 0.5
_UNSETTLED: tuple[OperationState, ...] = ("started", "accepted")


def key_of(tool: Tool, arguments: Any, call: ToolCall, occasion: str = "") -> str:
    """A tool that says itself what makes two calls one effect is believed on any occasion."""
    key = tool.business_key(arguments, call)
    if occasion and key == Tool.business_key(tool, arguments, call):
        key += f"\0{occasion}"
    return hashlib.sha256(f"{tool.name}\0{key}".encode()).hexdigest()


class Effects:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def earlier(self, tool: Tool, arguments: Any, call: ToolCall, occasion: str) -> Operation | None:
        """The operation that has this effect already, or may have."""
        with self._catalog.read() as tx:
            return tx.operations.with_key(call.principal.tenant, key_of(tool, arguments, call, occasion))

    def perform(
        self,
        step: Step,
        tool: Tool,
        arguments: Any,
        call: ToolCall,
        seconds: float,
        *,
        occasion: str = "",
        repeats: bool = False,
    ) -> tuple[Operation, object]:
        """The operation once it is done, failed or unknown, and what the tool returned.

        Called again, it only follows the operation up, unless it is told that the attempt `repeats` safely.
        """
        key, result = key_of(tool, arguments, call, occasion), None
        with step.write() as tx:
            known = tx.operations.with_key(call.principal.tenant, key)
            given = arguments.model_dump(mode="json")
            operation = known or Operation(
                id=new_id("op"), run_id=call.run_id, tool=tool.name, arguments=given, state="started", created_at=now()
            )
            if known is None:
                tx.operations.add(call.principal, operation, key)
        if operation.run_id != call.run_id:
            return operation, None
        call = replace(call, operation_id=operation.id)
        if known is None or (repeats and known.state == "started"):
            operation, result = self._attempt(step, operation, tool, arguments, call, seconds)
        while operation.state in _UNSETTLED:
            operation = self._looked_up(step, operation, tool, arguments, call, seconds / LOOKUPS)
        return operation, result

    def _attempt(
        self, step: Step, operation: Operation, tool: Tool, arguments: Any, call: ToolCall, seconds: float
    ) -> tuple[Operation, object]:
        try:
            result = started(tool, arguments, call, seconds).result()
        except Interrupted:
            raise
        except Exception as error:
            if isinstance(error, CitewellError) and not isinstance(error, Outage):
                return self._record(step, replace(operation, state="failed", detail=str(error))), None
            log.warning("An operation's outcome is in doubt", operation=operation.id, error=type(error).__name__)
            return operation, None
        if isinstance(result, Accepted):
            return self._record(step, replace(operation, state="accepted", receipt=result.receipt)), None
        return self._record(step, replace(operation, state="done")), result

    def _looked_up(
        self, step: Step, operation: Operation, tool: Tool, arguments: Any, call: ToolCall, seconds: float
    ) -> Operation:
        outcome: Outcome = "unknown"
        if operation.lookups < LOOKUPS:
            pause(_FIRST_WAIT * (2**operation.lookups - 1), step.check)
            operation = self._record(step, replace(operation, lookups=operation.lookups + 1))
            try:
                outcome = Running(
                    partial(tool.look_up, arguments), replace(call, receipt=operation.receipt), seconds
                ).result()
            except Interrupted:
                raise
            except Exception:
                outcome = "pending"
        if outcome == "pending":
            return operation
        details = {"failed": "The other side says that it failed.", "unknown": _in_doubt(operation)}
        return self._record(step, replace(operation, state=outcome, detail=details.get(outcome, "")))

    def _record(self, step: Step, operation: Operation) -> Operation:
        """What happened is stored even if the run has moved on, since it has happened."""
        with self._catalog.write() as tx:
            stored = tx.operations.get(operation.id)
            if stored and stored.state not in _UNSETTLED and operation.state not in ("done", "failed"):
                return stored
            _save(tx, step.run, operation)
        return operation


def give_up_on(tx: Transaction, run: RunRow) -> list[Operation]:
    """For a run that has stopped: nobody will follow its operations any further."""
    found = [
        replace(each, state="unknown", detail=_in_doubt(each)) for each in tx.operations.of_run(run.id, _UNSETTLED)
    ]
    for operation in found:
        _save(tx, run, operation)
    return found


def _save(tx: Transaction, run: RunRow, operation: Operation) -> None:
    tx.operations.save(operation)
    if operation.state not in _UNSETTLED:
        entry = AuditEntry(
            actor=run.principal["name"],
            action="operation",
            subject=operation.tool,
            decision=operation.state,
            why=operation.id,
            run_id=run.id,
        )
        tx.audit.add(run.tenant, entry)


def _in_doubt(operation: Operation) -> str:
    return (
        "It was accepted, and never confirmed."
        if operation.state == "accepted"
        else "It was under way, and no reply came."
    )
