"""Every place in the catalog that holds a secret. A new one has to be listed here as well as sealed by its queries."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from citewell.store.queries.base import SealingRows
from citewell.store.queries.installation import CHAT_MODEL
from citewell.store.queries.sql_sources import holds_password
from citewell.store.schema.agent import connections, databases, destinations
from citewell.store.schema.connectors import connectors
from citewell.store.schema.installation import preferences


@dataclass(frozen=True)
class _Place:
    kind: str
    column: sa.Column[Any]
    secret_of: Callable[[Any], str | None]
    """A row's secret as it is stored, if it has one."""
    stored_as: Callable[[Any, str], Any] = lambda _, sealed: sealed
    """The column's value in that row, with the secret replaced."""


def _chat_model(row: Any) -> str | None:
    if not row.name.startswith(CHAT_MODEL):
        return None
    return row.data if isinstance(row.data, str) else json.dumps(row.data)


_PLACES = (
    _Place("setting", preferences.c.data, _chat_model),
    _Place("database", databases.c.url, lambda row: row.url if holds_password(row.url) else None),
    # A URL's path or query is often its only credential.
    _Place("webhook", destinations.c.address, lambda row: row.address if row.secret else None),
    _Place("webhook", destinations.c.status_url, lambda row: row.status_url if row.secret else None),
    _Place("webhook", destinations.c.secret, lambda row: row.secret),
    _Place("connector", connectors.c.config, lambda row: row.config),
    _Place("connection", connections.c.secret, lambda row: row.secret),
    _Place("connection", connections.c.data, lambda row: row.data["url"], lambda row, url: row.data | {"url": url}),
)
TABLES = sorted({place.column.table.name for place in _PLACES})


class SecretRows(SealingRows):
    def unreadable(self) -> list[str]:
        """What has a secret that none of the keys opens, such as `database shop`."""
        return sorted({f"{place.kind} {row.name}" for place, row in self._unreadable()})

    def remove_unreadable(self) -> None:
        for place, row in self._unreadable():
            self._db.execute(place.column.table.delete().where(_is(place, row)))

    def seal_all(self) -> bool:
        """Seals those that are plain, or are under an older key, with the present one. Says if there were any."""
        outdated = [(place, row, stored) for place, row, stored in self._all() if not self._cipher.is_current(stored)]
        for place, row, stored in outdated:
            value = place.stored_as(row, self._cipher.seal(self._cipher.unseal(stored)))
            self._db.execute(place.column.table.update().where(_is(place, row)).values({place.column: value}))
        return bool(outdated)

    def _unreadable(self) -> list[tuple[_Place, Any]]:
        return [(place, row) for place, row, stored in self._all() if not self._cipher.can_unseal(stored)]

    def _all(self) -> Iterator[tuple[_Place, Any, str]]:
        for place in _PLACES:
            for row in self._db.execute(sa.select(place.column.table)).all():
                if stored := place.secret_of(row):
                    yield place, row, stored


def _is(place: _Place, row: Any) -> sa.ColumnElement[bool]:
    return sa.and_(*(column == getattr(row, column.name) for column in place.column.table.primary_key))
