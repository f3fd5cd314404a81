"""Users' keys, by their hashes."""

from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from citewell.core.keys import Key
from citewell.store.queries.rows import Rows, in_utc
from citewell.store.schema.accounts import key_uploads, keys, users

_KEYS = sa.select(
    *(keys.c[field.name] for field in fields(Key) if field.name != "user"), users.c.name.label("user"), keys.c.user_id
).join_from(keys, users)
_WITH_HASH = _KEYS.where(keys.c.sha256 == sa.bindparam("sha256"))


class KeyRows(Rows):
    def add(self, user_id: str, sha256: str, key: Key) -> None:
        stored = {name: value for name, value in vars(key).items() if name != "user"}
        self._insert(keys, sha256=sha256, user_id=user_id, **stored)

    def with_hash(self, sha256: str) -> tuple[Key, str] | None:
        """The key, and its user's id."""
        row = self._db.execute(_WITH_HASH, {"sha256": sha256}).first()
        return (_key(row), row.user_id) if row else None

    def get(self, tenant: str, key_id: str) -> Key | None:
        row = self._db.execute(_KEYS.where(keys.c.id == key_id, users.c.tenant == tenant)).first()
        return _key(row) if row else None

    def of(self, user_id: str) -> list[Key]:
        return list(map(_key, self._db.execute(_KEYS.where(keys.c.user_id == user_id).order_by(keys.c.created_at))))

    def remove(self, key_id: str) -> None:
        self._db.execute(keys.delete().where(keys.c.id == key_id))

    def remove_all(self, user_id: str) -> None:
        self._db.execute(keys.delete().where(keys.c.user_id == user_id))

    def note_upload(self, key: Key, run_id: str, *, started: bool) -> None:
        if not self.uploaded(key, run_id, started=False):
            row = sa.select(sa.literal(run_id), keys.c.user_id, keys.c.name, sa.literal(started))
            self._db.execute(key_uploads.insert().from_select(key_uploads.c.keys(), row.where(keys.c.id == key.id)))

    def uploaded(self, key: Key, run_id: str, *, started: bool) -> bool:
        """Whether its upload led to the run, and with `started`, whether that upload made it."""
        same = (keys.c.user_id == key_uploads.c.user_id) & (keys.c.name == key_uploads.c.name)
        query = sa.select(key_uploads.c.started).where(same, keys.c.id == key.id, key_uploads.c.run_id == run_id)
        return self._db.scalar(query) in ((True,) if started else (True, False))


def _key(row: sa.Row[*tuple[Any, ...]]) -> Key:
    return Key(**{name: value for name, value in in_utc(row).items() if name != "user_id"})
