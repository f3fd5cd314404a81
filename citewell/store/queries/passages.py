"""Chunks as a question may see them. This is the second permission check, and the only way to their text."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from citewell.core.chunks import Passage
from citewell.core.query import Scope
from citewell.store.compression import chunks_of
from citewell.store.queries.base import SCOPED_BUILDS, TITLE, Rows, in_scope
from citewell.store.schema.documents import builds, chunks, documents, versions

_PASSAGES = sa.select(
    *chunks.c["id", "build_id", "position", "data"],
    *versions.c["document_id", "number", "filename"],
    *documents.c["key", "source_url"],
    TITLE,
).select_from(chunks.join(SCOPED_BUILDS))


@lru_cache(maxsize=256)
def _by_ids(scope: Scope) -> sa.Select[Any]:
    """Building a statement costs more than running it, and one search runs this and the next many times."""
    return _PASSAGES.where(chunks.c.id.in_(sa.bindparam("ids", expanding=True)), in_scope(scope))


@lru_cache(maxsize=256)
def _by_positions(scope: Scope) -> sa.Select[Any]:
    between = chunks.c.position.between(sa.bindparam("first"), sa.bindparam("last"))
    return _PASSAGES.where(chunks.c.build_id == sa.bindparam("build"), between, in_scope(scope))


@lru_cache(maxsize=8)
def _behind(embedding: str, analyzer: str) -> sa.CompoundSelect[Any]:
    """The live builds that are quick or from other models. Each kind is a range of an index, which `!=` would scan."""
    build = builds.alias()
    others = [build.c.analyzer < analyzer, build.c.analyzer > analyzer]
    if embedding:
        others += [
            (build.c.analyzer == analyzer) & each
            for each in (build.c.embedding < embedding, build.c.embedding > embedding)
        ]
    kinds = [build.c.quick == sa.true(), *((build.c.quick == sa.false()) & other for other in others)]
    return sa.union_all(*(sa.select(build.c.id).where(build.c.live == sa.true(), kind) for kind in kinds))


class PassageRows(Rows):
    def confirmed(self, scope: Scope, chunk_ids: Iterable[int]) -> dict[int, Passage]:
        """Those of the chunks that are live, in force, and readable in this scope."""
        return {passage.id: passage for passage in self._read(_by_ids(scope), ids=list(chunk_ids))}

    def around(self, scope: Scope, passage: Passage, reach: int) -> dict[int, Passage]:
        """The chunks up to `reach` places before and after this one, by position."""
        first, last = passage.position - reach, passage.position + reach
        near = self._read(_by_positions(scope), build=passage.build_id, first=first, last=last)
        return {found.position: found for found in near}

    def summarised(self, scope: Scope, summary: Passage) -> list[Passage]:
        """The groups of rows that a table's summary stands for."""
        first, last = summary.position + 1, summary.position + summary.chunk.summarises
        found = self._read(_by_positions(scope), build=summary.build_id, first=first, last=last)
        return sorted(found, key=lambda passage: passage.position)

    def of_version(
        self, scope: Scope, document_id: str, number: int | None = None, positions: range | None = None
    ) -> list[Passage]:
        """A version's chunks in order, if it is in scope. By default, those of the version in force."""
        # To ask for a document by its id is to name it.
        scope, its_own = replace(scope, personal_readers=None), versions.c.document_id == document_id
        if number is not None:
            its_own &= versions.c.number == number
        if positions is not None:
            its_own &= chunks.c.position.between(positions.start, positions.stop - 1)
        return sorted(self._passages(scope, its_own), key=lambda passage: passage.position)

    def documents_in(self, scope: Scope, limit: int, *, revised: bool = False) -> dict[str, str]:
        """The ids and titles of documents in scope, or only of those that have several versions."""
        query = sa.select(documents.c.id, TITLE).select_from(SCOPED_BUILDS).where(in_scope(scope))
        if revised:
            other = versions.alias()
            earlier = (other.c.document_id == documents.c.id) & (other.c.in_force_from < versions.c.in_force_from)
            same_day = (other.c.document_id == documents.c.id) & (other.c.number < versions.c.number)
            query = query.where(sa.exists().where(earlier | same_day, other.c.in_force_from.is_not(None)))
        return {row.id: row.title for row in self._db.execute(query.order_by(builds.c.id.desc()).limit(limit))}

    def openings(self, scope: Scope, limit: int) -> list[Passage]:
        """The first chunk of each of the newest documents in scope."""
        newest = sa.select(builds.c.id).select_from(SCOPED_BUILDS).where(in_scope(scope))
        chosen = self._db.scalars(newest.order_by(builds.c.id.desc()).limit(limit)).all()
        return self._passages(scope, chunks.c.build_id.in_(chosen) & (chunks.c.position == 0))

    def document_named(self, scope: Scope, name: str) -> str | None:
        """The id of a document in scope with this id, key, file name or title."""
        names = (documents.c.id, documents.c.key, versions.c.filename, builds.c.title, documents.c.title)
        query = sa.select(documents.c.id).select_from(SCOPED_BUILDS).where(in_scope(scope))
        found: str | None = self._db.scalar(
            query.where(sa.or_(*(sa.func.lower(each) == name.lower() for each in names))).limit(1)
        )
        return found

    def any_later(self, scope: Scope) -> bool:
        """Whether a version in scope came into force after the scope's first day."""
        query = sa.select(builds.c.id).select_from(SCOPED_BUILDS).where(versions.c.in_force_from > scope.day)
        return self._db.scalar(query.where(in_scope(scope)).limit(1)) is not None

    def any_in(self, scope: Scope) -> bool:
        return (
            self._db.scalar(sa.select(builds.c.id).select_from(SCOPED_BUILDS).where(in_scope(scope)).limit(1))
            is not None
        )

    def unfinished(self, scope: Scope, embedding: str, analyzer: str) -> tuple[int, int]:
        """How many builds in scope are still quick, and how many full ones come from other models."""
        if self._db.scalar(behind := _behind(embedding, analyzer)) is None:
            return 0, 0
        query = sa.select(builds.c.quick, sa.func.count()).select_from(SCOPED_BUILDS).group_by(builds.c.quick)
        counts = {row[0]: row[1] for row in self._db.execute(query.where(builds.c.id.in_(behind), in_scope(scope)))}
        return counts.get(True, 0), counts.get(False, 0)

    def _passages(self, scope: Scope, condition: Any) -> list[Passage]:
        return self._read(_PASSAGES.where(condition, in_scope(scope)))

    def _read(self, query: sa.Select[Any], **values: Any) -> list[Passage]:
        rows = self._db.execute(query, values).all()
        return [
            Passage(
                id=row.id,
                build_id=row.build_id,
                position=row.position,
                chunk=chunk,
                document_id=row.document_id,
                key=row.key,
                title=row.title,
                version=row.number,
                file_name=row.filename,
                url=row.source_url,
            )
            for row, chunk in zip(rows, chunks_of(row.data for row in rows), strict=True)
        ]
