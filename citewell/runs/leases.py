"""Where processes share the catalog, each run is advanced by the one that holds its lease."""

import secrets
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from citewell.core.errors import Outage
from citewell.core.log import log
from citewell.store.catalog import Transaction
from citewell.store.queries.runs import RunRow

if TYPE_CHECKING:
    from citewell.store.postgres_catalog import PostgresCatalog


class Leases:
    """They are extended for as long as this process lives and is not paused."""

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
