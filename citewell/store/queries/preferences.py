"""Settings that an admin made over HTTP, and what the installation notes about itself."""

import sqlalchemy as sa

from citewell.core.runs import Json
from citewell.store.queries.rows import Rows
from citewell.store.schema.installation import preferences

INSTALLATION = "installation"


class PreferenceRows(Rows):
    def get(self, name: str) -> Json | None:
        data: Json | None = self._db.scalar(sa.select(preferences.c.data).where(preferences.c.name == name))
        return data

    def put(self, name: str, data: Json | None) -> None:
        self._db.execute(preferences.delete().where(preferences.c.name == name))
        if data is not None:
            self._insert(preferences, name=name, data=data)
