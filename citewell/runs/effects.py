"""Side effects, at most once each. The intent is stored first, and an outcome that is in doubt is looked up."""

import hashlib
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar

from citewell.core import telemetry
from citewell.core.actions import Operation, OperationState
from citewell.core.audit import AuditEntry
from citewell.core.errors import CitewellError, Outage
from citewell.core.log import log
from citewell.core.records import new_id
from citewell.core.tools import Accepted, Outcome, Tool, ToolCall, TransientError
from citewell.runs.step import Interrupted, Step
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.runs import RunRow

T = TypeVar("T")

_FIRST_WAIT = 0.5

_LOOKUPS = 5
_UNSETTLED: tuple[OperationState, ...] = ("started", "accepted")


class Abandoned(Exception):
    """The call ran out of time, or nobody waits for it any more."""


class ToolThread(Generic[T]):
    """Runs a tool on a thread of its own, so that a time-out or a cancellation need not wait for it."""

    def __init__(self, work: Callable[[Any], T], call: ToolCall, seconds: float) -> None:
        self._outer = call.check
        self._deadline = time.monotonic() + seconds
        self._future: Future[T] = Future()
        threading.Thread(
            target=copy_context().run,
            args=[self._run, work, replace(call, check=self._check)],
            name="citewell-tool",
            daemon=True,
        ).start()

    def result(self) -> T:
        while not wait([self._future], timeout=0.05).done:
            self._check()
        return self._future.result()

    def _check(self) -> None:
        self._outer()
        if time.monotonic() > self._deadline:
            raise Abandoned

    def _run(self, work: Callable[[Any], T], call: ToolCall) -> None:
        try:
            self._future.set_result(work(call))
        except BaseException as error:
            self._future.set_exception(error)


def started(tool: Tool, arguments: Any, call: ToolCall, seconds: float) -> ToolThread[object]:
    """The tool at work. It is tried again only after an error that says that this is safe."""

    def persevere(bounded: ToolCall) -> object:
        for earlier in range(tool.retries):
            try:
                return tool.run(arguments, bounded)
            except TransientError:
                pause(_FIRST_WAIT * 2**earlier * random.uniform(0.5, 1), bounded.check)
        return tool.run(arguments, bounded)

    def watched(bounded: ToolCall) -> object:
        with telemetry.span(f"tool {tool.name}"):
            return persevere(bounded)

    return ToolThread(watched, call, seconds)


def pause(seconds: float, check: Callable[[], None]) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        check()
        time.sleep(min(left, 0.05))


def as_mistake(tool: str, error: Exception) -> CitewellError:
    """An error as the model may see it. An unexpected one could hold a secret, and goes to the log by its kind."""
    if isinstance(error, Outage):
        raise error
    if isinstance(error, CitewellError):
        return error
    if isinstance(error, Abandoned):
        return CitewellError("The tool took too long.", "Ask it for less, or answer without it.", "tool_timeout")
    log.error("A tool failed", tool=tool, error=type(error).__name__)
    return CitewellError("The tool failed.", "Answer without it.", "tool_failed")


def _key_of(tool: Tool, arguments: Any, call: ToolCall, occasion: str = "") -> str:
    """A tool that says itself what makes two calls one effect is believed on any occasion."""
    key = tool.business_key(arguments, call)
    if occasion and key == Tool.business_key(tool, arguments, call):
        key += f"\0{occasion}"
    return hashlib.sha256(f"{tool.name}\0{key}".encode()).hexdigest()


class Effects:
    """Performs a tool's side effect as a stored operation, so that a crash cannot repeat it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def earlier(self, tool: Tool, arguments: Any, call: ToolCall, occasion: str) -> Operation | None:
        """The operation that has this effect already, or may have."""
        with self._catalog.read() as tx:
            return tx.operations.with_key(call.principal.tenant, _key_of(tool, arguments, call, occasion))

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
        key, result = _key_of(tool, arguments, call, occasion), None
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
            operation = self._looked_up(step, operation, tool, arguments, call, seconds / _LOOKUPS)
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
        if operation.lookups < _LOOKUPS:
            pause(_FIRST_WAIT * (2**operation.lookups - 1), step.check)
            operation = self._record(step, replace(operation, lookups=operation.lookups + 1))
            try:
                outcome = ToolThread(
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
