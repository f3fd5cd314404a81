"""Taking a handoff to another agent, and following what becomes of it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from citewell.agent.integrations.handoffs import abandoned, moved, offer_abandoned_again
from citewell.core import limits
from citewell.core.errors import CitewellError, Outage, StateConflict
from citewell.core.handoffs import HandoffStatus, HandoffUpdate, Package
from citewell.core.runs import ENDED
from citewell.core.tools import Outcome
from citewell.runs.effects import pause
from citewell.runs.step import Interrupted
from citewell.store.catalog import Catalog
from citewell.store.queries.base import now
from citewell.store.queries.integrations import ConnectionRow, HandoffRow

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 2.0
_LOOK_SECONDS = 5.0
_OUTCOMES: dict[str, Outcome] = {"accepted": "done", "answered": "done", "declined": "failed", "failed": "failed"}
_ASKS = "It needs to know more. Hand it over again, with the answer as a next step."


class HandoffDispatcher:
    def __init__(self, catalog: Catalog, seconds: float, days: float, wake: Callable[[], None]) -> None:
        self._catalog = catalog
        self._seconds = seconds
        self._lifetime = timedelta(days=days)
        self._wake = wake

    def deliver(
        self, row: HandoffRow, peer: ConnectionRow, package: Package, check: Callable[[], None]
    ) -> HandoffUpdate:
        """Waits for the agent's answer while the call's time allows."""
        from citewell.agent.integrations import a2a_client

        # It ends by itself, before the call is given up.
        seconds = self._seconds * 0.8
        deadline, wait = time.monotonic() + seconds, _FIRST_WAIT
        try:
            word = a2a_client.send(peer, row.id, package, seconds, lambda: self._leave(row.id, check))
        except Interrupted:
            raise
        except Exception as error:
            # An attempt that nobody waits for must not speak for the next.
            check()
            is_sure = isinstance(error, CitewellError)
            self._note(row.id, HandoffUpdate("failed", reason=str(error)) if is_sure else HandoffUpdate("unknown"))
            raise
        self._heard(row.id, peer, word)
        while word.status == "accepted" and not word.reason and time.monotonic() + wait < deadline:
            pause(wait, check)
            word, wait = self.follow(row.id) or word, min(wait * 2, _LONGEST_WAIT)
        return word

    def outcome(self, row: HandoffRow) -> Outcome:
        """Of a delivery that was cut off. The agent is asked whether it arrived, and is sent nothing."""
        if row.is_unsent:
            return "failed"
        word = self.follow(row.id) if row.status in ("waiting", "unknown") else HandoffUpdate(row.status)
        return _OUTCOMES.get(word.status, "unknown") if word else "pending"

    def follow(self, handoff_id: str) -> HandoffUpdate | None:
        """None if there is nobody to ask, or they do not answer now."""
        with self._catalog.read() as tx:
            row = tx.handoffs.get(handoff_id)
            peer = tx.connections.get(row.tenant, row.receiver) if row and row.delivery_id else None
        if not (row and peer and peer.connection.kind == "a2a"):
            return None
        from citewell.agent.integrations import a2a_client

        try:
            word = a2a_client.look_up(peer, row.id, row.task_id, min(self._seconds, _LOOK_SECONDS))
        except CitewellError:
            return None
        if word.task_id and (word.status != row.status or (row.content and row.content.reason != word.reason)):
            self._heard(handoff_id, peer, word)
        return word

    def sweep(self, closed: Callable[[], bool] = lambda: False) -> None:
        """Follows what agents have, offers again what a leaver held, and ends what nobody will take further."""
        with self._catalog.read() as tx:
            any_abandoned = bool(abandoned(tx))
            rows = [row for each in tx.handoffs.under_way() if (row := tx.handoffs.get(each))]
            runs = {row.id: tx.runs.get(row.delivery_id or "") for row in rows if row.status == "waiting"}
        if any_abandoned:
            with self._catalog.write() as tx:
                offer_abandoned_again(tx)
            self._wake()
        for row in (each for each in rows if not closed()):
            if row.id in runs:
                if (run := runs[row.id]) is None or run.status in ENDED:
                    word = (
                        HandoffUpdate("failed", reason="It was not sent.")
                        if row.is_unsent
                        else HandoffUpdate("unknown")
                    )
                    self._note(row.id, word, only_if=("waiting",))
            elif ((row.content and row.content.offered_again_at) or row.created_at) + self._lifetime < now():
                self._note(row.id, HandoffUpdate("expired"), only_if=(row.status,))
            elif row.task_id:
                self.follow(row.id)

    def _leave(self, handoff_id: str, check: Callable[[], None]) -> None:
        """Only one attempt gets past this, whichever process makes it."""
        check()
        with self._catalog.write() as tx:
            row = tx.handoffs.get(handoff_id)
            if not (row and row.content and row.status == "waiting"):
                raise StateConflict("The handoff no longer waits to be sent.", "Hand it over again.", "handoff_stale")
            if row.content.has_left:
                raise Interrupted
            tx.handoffs.save(replace(row, content=replace(row.content, has_left=True)))

    def _heard(self, handoff_id: str, peer: ConnectionRow, word: HandoffUpdate) -> None:
        """A task that asks is cancelled only once its question is stored, since it then no longer gives it."""
        from citewell.agent.integrations import a2a_client

        self._note(handoff_id, word)
        if word.asks and word.task_id:
            with suppress(CitewellError):
                a2a_client.cancel(peer, word.task_id, min(self._seconds * 0.1, _LOOK_SECONDS))

    def _note(
        self,
        handoff_id: str,
        word: HandoffUpdate,
        only_if: tuple[HandoffStatus, ...] = ("waiting", "unknown", "accepted"),
    ) -> None:
        reason, reply = _cut(word.reason, limits.MAX_COMMENT_CHARS), _cut(word.reply, limits.MAX_HANDOFF_CHARS)
        reason = f"{_ASKS}\n{reason}".strip() if word.asks else reason
        with self._catalog.write() as tx:
            if (row := tx.handoffs.get(handoff_id)) is None or row.status not in only_if:
                return
            actor = row.receiver if word.task_id or word.reply else "citewell"
            moved(tx, replace(row, task_id=word.task_id or row.task_id), word.status, actor, reason, reply)
        with suppress(Outage):
            self._wake()


def _cut(said: str, most: int) -> str:
    return said if len(said) <= most else f"{said[:most]}\n(The rest was cut.)"
