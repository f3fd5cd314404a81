"""Browsers' sessions and the codes of sign-in links, by their digests."""

from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from citewell.store.queries.rows import Rows, now
from citewell.store.schema.accounts import sessions

Kind = Literal["session", "link"]


class SessionRows(Rows):
    def add(self, kind: Kind, digest: str, user_id: str, expires_at: datetime) -> None:
        self._db.execute(sessions.delete().where(sessions.c.expires_at <= now()))
        self._insert(sessions, digest=digest, user_id=user_id, kind=kind, expires_at=expires_at)

    def holder(self, kind: Kind, digest: str) -> str | None:
        """The id of its user, unless it has expired."""
        is_live = (sessions.c.digest == digest) & (sessions.c.kind == kind) & (sessions.c.expires_at > now())
        user_id: str | None = self._db.scalar(sa.select(sessions.c.user_id).where(is_live))
        return user_id

    def remove(self, digest: str) -> None:
        self._db.execute(sessions.delete().where(sessions.c.digest == digest))

    def remove_all(self, user_id: str) -> None:
        self._db.execute(sessions.delete().where(sessions.c.user_id == user_id))
