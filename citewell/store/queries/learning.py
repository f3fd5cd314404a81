"""Queries for playbooks and lessons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from citewell.core.learning import Lesson, LessonStatus, Playbook
from citewell.core.query import Scope
from citewell.core.records import dump, load
from citewell.core.results import Degradation
from citewell.core.sources import SourceRef
from citewell.store.queries.base import Rows, is_reader, source_columns, source_of, utc
from citewell.store.schema.learning import feedback, lesson_sources, lessons, playbook_versions, playbooks
from citewell.store.schema.runs import run_sources, runs

# Playbooks and their versions.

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


# Lessons, and the runs that were shown them.

LESSON_PREFIX = "les"


@dataclass(frozen=True)
class LessonRow:
    lesson: Lesson
    owner: str
    in_force: list[str]
    """The versions of its documents when it was last confirmed."""


class LessonRows(Rows):
    def of(self, tenant: str, status: LessonStatus | None = None) -> list[LessonRow]:
        """The newest first."""
        return self._all((lessons.c.tenant == tenant) & (lessons.c.status == status if status else sa.true()))

    def get(self, tenant: str, lesson_id: str) -> LessonRow | None:
        return next(iter(self._all((lessons.c.tenant == tenant) & (lessons.c.id == lesson_id))), None)

    def add(self, tenant: str, row: LessonRow, sources: Iterable[SourceRef]) -> None:
        self._insert(lessons, id=row.lesson.id, tenant=tenant, owner=row.owner, **_changing(row))
        for source in set(sources):
            self._insert(lesson_sources, lesson_id=row.lesson.id, **source_columns(source))

    def save(self, row: LessonRow) -> None:
        self._db.execute(lessons.update().where(lessons.c.id == row.lesson.id).values(_changing(row)))

    def sources(self, lesson_id: str) -> set[SourceRef]:
        rows = self._db.execute(sa.select(lesson_sources).where(lesson_sources.c.lesson_id == lesson_id))
        return {source_of(row) for row in rows}

    def quarantined(self, sources: Iterable[SourceRef]) -> list[str]:
        ids = [each.id for each in sources if each.id.startswith(f"{LESSON_PREFIX}_")]
        query = sa.select(lessons.c.id).where(lessons.c.id.in_(ids), lessons.c.status == "quarantined")
        return list(self._db.scalars(query)) if ids else []

    def used_by(self, lesson_id: str) -> list[str]:
        """The newest first, without replays."""
        query = sa.select(runs.c.id).join_from(run_sources, runs).where(run_sources.c.document_id == lesson_id)
        query = query.where(runs.c.input["lesson"].as_string().is_(None))
        return list(self._db.scalars(query.order_by(runs.c.sequence.desc())))

    def ratings(self, lesson_id: str, since: datetime) -> list[tuple[datetime, bool]]:
        """When each rated answer that used it was asked for, and whether it helped."""
        query = sa.select(runs.c.created_at, feedback.c.helpful).join_from(run_sources, runs).join(feedback)
        query = query.where(run_sources.c.document_id == lesson_id, runs.c.created_at >= since)
        return [(utc(when), helpful) for when, helpful in self._db.execute(query)]

    def mark_results(self, lesson_id: str, mark: Degradation) -> None:
        used = runs.c.id.in_(sa.select(run_sources.c.run_id).where(run_sources.c.document_id == lesson_id))
        for run_id, result in self._db.execute(sa.select(runs.c.id, runs.c.result).where(used)).all():
            if result and "degraded" in result:
                marked = result | {"degraded": [*result["degraded"], dump(mark)]}
                self._db.execute(runs.update().where(runs.c.id == run_id).values(result=marked))

    def _all(self, condition: sa.ColumnElement[bool]) -> list[LessonRow]:
        rows = self._db.execute(sa.select(lessons).where(condition).order_by(lessons.c.created_at.desc()))
        return [
            LessonRow(load(Lesson, row.data | {"readers": row.readers}), row.owner, row.data["in_force"])
            for row in rows
        ]


def _changing(row: LessonRow) -> dict[str, object]:
    data = {name: value for name, value in dump(row.lesson).items() if name != "readers"}
    return {"status": row.lesson.status, "readers": row.lesson.readers, "data": data | {"in_force": row.in_force}}
