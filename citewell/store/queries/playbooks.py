"""Playbooks and their versions."""

from collections.abc import Sequence

import sqlalchemy as sa

from citewell.core.learning import Playbook
from citewell.core.query import Scope
from citewell.core.records import dump, load
from citewell.store.queries.rows import Rows, is_reader, utc
from citewell.store.schema.learning import playbook_versions, playbooks

PLAYBOOK_PREFIX = "pbk"
_IN_HEADING = ("description", "manual", "tools", "resources")


class PlaybookRows(Rows):
    def of(self, scope: Scope, name: str | None = None, version: int | None = None) -> list[Playbook]:
        """Those that the scope may read, by name, at their newest version unless one is given."""
        query = sa.select(
            *playbooks.c["id", "name", "readers"], *playbook_versions.c["number", "heading", "created_at"]
        )
        query = query.join_from(playbooks, playbook_versions).order_by(playbooks.c.name)
        query = query.where(
            playbooks.c.tenant == scope.tenant, playbook_versions.c.number == (version or playbooks.c.version)
        )
        return [
            load(Playbook, row._asdict() | row.heading | {"version": row.number, "created_at": utc(row.created_at)})
            for row in self._db.execute(query if name is None else query.where(playbooks.c.name == name))
            if is_reader(scope, row.readers)
        ]

    def files(self, playbook_id: str, number: int) -> dict[str, str]:
        version = (playbook_versions.c.playbook_id == playbook_id) & (playbook_versions.c.number == number)
        return dict(self._db.scalar(sa.select(playbook_versions.c.files).where(version)) or {})

    def add_version(self, tenant: str, playbook: Playbook, files: dict[str, str]) -> None:
        if playbook.version == 1:
            self._insert(playbooks, id=playbook.id, tenant=tenant, name=playbook.name, readers=[], version=1)
        self._db.execute(playbooks.update().where(playbooks.c.id == playbook.id).values(version=playbook.version))
        heading = {name: value for name, value in dump(playbook).items() if name in _IN_HEADING}
        self._insert(playbook_versions, playbook_id=playbook.id, number=playbook.version, heading=heading, files=files)

    def share(self, playbook_id: str, readers: Sequence[str]) -> None:
        self._db.execute(playbooks.update().where(playbooks.c.id == playbook_id).values(readers=list(readers)))

    def delete(self, playbook_id: str) -> None:
        self._db.execute(playbooks.delete().where(playbooks.c.id == playbook_id))
