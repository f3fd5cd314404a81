"""Versions, and the days on which each is in force."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from citewell.core.dates import Dated, Standing, Window, windows
from citewell.core.documents import VersionStatus
from citewell.core.principal import fold
from citewell.core.query import Query, Scope
from citewell.core.results import Source
from citewell.core.runs import Json
from citewell.core.sources import SourceRef
from citewell.store.queries.base import Rows, is_reader, may_read, tenant_of, utc
from citewell.store.queries.learning import LESSON_PREFIX, PLAYBOOK_PREFIX
from citewell.store.schema.agent import database_tables, databases
from citewell.store.schema.documents import builds, collections, documents, merged_versions, versions
from citewell.store.schema.learning import lessons, playbooks
from citewell.store.schema.runs import runs

TABLE_PREFIX = "tbl"
"""Of the id of a database's table, which is a source as a document is."""


@dataclass(frozen=True, kw_only=True)
class VersionRow:
    id: int = 0
    document_id: str
    number: int
    sha256: str
    working_sha256: str
    filename: str
    format: str
    size: int
    effective_from: date | None
    date_stated: bool
    effective_to: date | None
    status: VersionStatus
    run_id: str
    error: Json | None = None
    uploader: str = ""

    @property
    def days(self) -> tuple[date | None, date | None]:
        return self.effective_from, self.effective_to


@dataclass(frozen=True, kw_only=True)
class VersionDetails:
    """A version with what its live build and its run say, where it has them."""

    row: VersionRow
    uploaded_at: datetime
    window: Window | None
    title: str | None
    pages: int | None
    warnings: list[Json]
    progress: Json | None
    formerly: list[SourceRef]


_VERSIONS = sa.select(*(versions.c[field.name] for field in fields(VersionRow))).order_by(versions.c.number)
_STANDING = versions.c.status != "withdrawn"
_VERSION = _VERSIONS.where(
    versions.c.document_id == sa.bindparam("document"), versions.c.number == sa.bindparam("number"), _STANDING
)
_UNDER_WAY = (runs.c.id == versions.c.run_id) & versions.c.status.in_(("processing", "searchable"))
_DETAILS = (
    _VERSIONS.add_columns(
        *versions.c["created_at", "in_force_from", "in_force_until"],
        *builds.c["title", "pages", "warnings"],
        runs.c.progress,
    )
    .outerjoin_from(versions, builds, (builds.c.version_id == versions.c.id) & builds.c.live)
    .outerjoin(runs, _UNDER_WAY)
    .where(versions.c.document_id.in_(sa.bindparam("ids", expanding=True)))
)
_MERGED = sa.select(*merged_versions.c["former_document_id", "former_number"], *versions.c["document_id", "number"])
_MERGED = _MERGED.join_from(merged_versions, versions)
_MERGED_FROM = _MERGED.where(merged_versions.c.former_document_id.in_(sa.bindparam("ids", expanding=True)))
_MERGED_INTO = _MERGED.where(versions.c.document_id.in_(sa.bindparam("ids", expanding=True)))


@lru_cache(maxsize=256)
def _readable(scope: Scope) -> sa.Select[Any]:
    query = sa.select(versions.c.document_id, versions.c.number).join_from(versions, documents)
    return query.where(documents.c.id.in_(sa.bindparam("ids", expanding=True)), _STANDING, may_read(scope))


class VersionRows(Rows):
    def of(self, document_id: str) -> list[VersionRow]:
        return self._all(versions.c.document_id == document_id)

    def get(self, document_id: str, number: int) -> VersionRow | None:
        """The version, unless it was withdrawn."""
        row = self._db.execute(_VERSION, {"document": document_id, "number": number}).first()
        return VersionRow(**row._asdict()) if row else None

    def readable(self, scope: Scope, sources: Iterable[SourceRef]) -> set[SourceRef]:
        """Those of these documents' versions that still stand and that the scope may read."""
        wanted = set(sources)
        rows = self._db.execute(_readable(scope), {"ids": list({source.id for source in wanted})})
        found = {SourceRef(row.document_id, row.number) for row in rows}
        if merged := self.merged(source.id for source in wanted - found):
            standing = self.readable(scope, merged.values())
            found |= {former for former, present in merged.items() if present in standing}
        for table in self._database_tables(source.id for source in wanted):
            if table.tenant == scope.tenant and is_reader(scope, table.readers):
                found.add(SourceRef(table.id, table.revision))
        found |= {each for each in wanted if each.is_tool and is_reader(scope, each.readers)}
        for prefix, kept in ((PLAYBOOK_PREFIX, playbooks), (LESSON_PREFIX, lessons)):
            if ids := [each.id for each in wanted if each.id.startswith(f"{prefix}_")]:
                query = sa.select(*kept.c["id", "readers"]).where(kept.c.id.in_(ids), kept.c.tenant == scope.tenant)
                open_to = {row.id for row in self._db.execute(query) if is_reader(scope, row.readers)}
                found |= {each for each in wanted if each.id in open_to}
        return wanted & found

    def merged(self, document_ids: Iterable[str]) -> dict[SourceRef, SourceRef]:
        """For those of these documents that were merged into others: what each of their versions is now."""
        ids = list({each for each in document_ids if each.startswith("doc_")})
        rows = self._db.execute(_MERGED_FROM, {"ids": ids}) if ids else ()
        return {SourceRef(*row[:2]): SourceRef(*row[2:]) for row in rows}

    def following_merges(self, query: Query) -> Query:
        """The query, with the document that each of its documents has been merged into in that one's place."""
        present = {former.id: now.id for former, now in self.merged(query.documents or ()).items()}
        documents = tuple(dict.fromkeys(present.get(each, each) for each in query.documents or ()))
        return replace(query, documents=documents) if present else query

    def former_names(self, document_ids: Sequence[str]) -> dict[SourceRef, list[SourceRef]]:
        """For the versions that came to these documents by a merge: what each was called before."""
        found: dict[SourceRef, list[SourceRef]] = {}
        for row in self._db.execute(_MERGED_INTO, {"ids": document_ids}):
            found.setdefault(SourceRef(*row[2:]), []).append(SourceRef(*row[:2]))
        return found

    def move(self, version: VersionRow, document_id: str, number: int) -> None:
        """Saves it as a version of another document, and remembers what it was called."""
        former = {"former_document_id": version.document_id, "former_number": version.number}
        self._insert(merged_versions, **former, version_id=version.id)
        self.save(replace(version, document_id=document_id, number=number))

    def all_readable(self, scope: Scope, sources: Iterable[SourceRef]) -> bool:
        """Whether something that was made from these may be shown."""
        wanted = set(sources)
        return not wanted or self.readable(scope, wanted) == wanted

    def in_force(self, sources: Iterable[SourceRef]) -> list[str]:
        """Today's version of each source's document. If these change, the evidence is no longer fresh."""
        standings = self.standings(source.id for source in sources)
        return sorted(f"{ref.id} {ref.version}" for ref, each in standings.items() if each.holds_on(date.today()))

    def standings(self, document_ids: Iterable[str]) -> dict[SourceRef, Standing]:
        """Of every version that these documents have built, with no permission check: for sources that had one."""
        document_ids = set(document_ids)
        query = sa.select(versions, documents.c.authority, collections.c.owner, collections.c.strict)
        query = query.select_from(versions.join(documents).join(collections))
        rows = self._db.execute(
            query.where(documents.c.id.in_(document_ids), versions.c.in_force_from.is_not(None))
        ).all()
        counts = Counter(row.document_id for row in rows)
        merged = self.merged(document_ids - counts.keys())
        present = self.standings(each.id for each in merged.values()) if merged else {}
        return (
            {former: present[now] for former, now in merged.items() if now in present}
            | {
                SourceRef(row.document_id, row.number): Standing(
                    authority=row.authority,
                    personal=row.owner is not None,
                    strict=row.strict,
                    stated_from=row.effective_from if row.date_stated else None,
                    in_force=Window(row.in_force_from, row.in_force_until),
                    versions=counts[row.document_id],
                )
                for row in rows
            }
            | {
                SourceRef(table.id, table.revision): Standing(
                    authority=table.authority,
                    personal=False,
                    strict=False,
                    stated_from=None,
                    in_force=Window(),
                    versions=1,
                )
                for table in self._database_tables(document_ids)
            }
        )

    def details(self, document_ids: Sequence[str]) -> dict[str, list[VersionDetails]]:
        """Every version of each of these documents, the oldest first."""
        found: dict[str, list[VersionDetails]] = {}
        names = [field.name for field in fields(VersionRow)]
        formerly = self.former_names(document_ids)
        for row in self._db.execute(_DETAILS, {"ids": document_ids}):
            found.setdefault(row.document_id, []).append(
                VersionDetails(
                    row=VersionRow(**dict(zip(names, row, strict=False))),
                    uploaded_at=utc(row.created_at),
                    window=Window(row.in_force_from, row.in_force_until) if row.in_force_from else None,
                    title=row.title,
                    pages=row.pages,
                    warnings=row.warnings or [],
                    progress=row.progress,
                    formerly=formerly.get(SourceRef(row.document_id, row.number), []),
                )
            )
        return found

    def named(self, origins: Iterable[SourceRef]) -> list[Source]:
        """As whole documents or tables, with no permission check."""
        wanted = set(origins)
        ids = {source.id for source in wanted}
        keyed = sa.select(documents.c.id, documents.c.key).where(documents.c.id.in_(ids))
        tables = sa.select(database_tables.c.id, databases.c.name + "." + database_tables.c.name).join_from(
            database_tables, databases
        )
        keys = {at: key for at, key in self._db.execute(keyed.union_all(tables.where(database_tables.c.id.in_(ids))))}  # noqa: C416
        for former, now in self.merged(ids - keys.keys()).items():
            keys[former.id] = self.named([now])[0].key
        if any(at.startswith(PLAYBOOK_PREFIX) for at in ids):
            named = self._db.execute(sa.select(*playbooks.c["id", "name"]).where(playbooks.c.id.in_(ids)))
            keys |= {at: f"playbook:{name}" for at, name in named}
        keys |= {at: f"lesson:{at}" for at in ids if at.startswith(LESSON_PREFIX)}
        keys |= {each.id: each.id for each in wanted if each.is_tool}
        return [
            Source(
                document_id=at,
                key=keys[at],
                title=keys[at],
                version=number,
                section=(),
                page=None,
                boxes=(),
                locator=None,
            )
            for at, number, _ in sorted(wanted)
            if at in keys
        ]

    def uses_file(self, sha256: str) -> bool:
        uses = (versions.c.sha256 == sha256) | (versions.c.working_sha256 == sha256)
        return bool(self._db.scalar(sa.select(sa.exists().where(uses, _STANDING))))

    def files(self, among: Sequence[str] | None = None) -> set[str]:
        """The hash of every file that is in use, or of those among these."""
        query = sa.select(versions.c.sha256, versions.c.working_sha256).where(_STANDING)
        if among is not None:
            query = query.where(versions.c.sha256.in_(among) | versions.c.working_sha256.in_(among))
        used = {sha256 for row in self._db.execute(query) for sha256 in row}
        return used if among is None else used.intersection(among)

    def keys_using(self, hashes: Iterable[str]) -> list[str]:
        """Of the documents, in any tenant, that have one of these files."""
        wanted = set(hashes)
        query = sa.select(documents.c.key, *versions.c["sha256", "working_sha256"]).join_from(versions, documents)
        return sorted({key for key, *used in self._db.execute(query.where(_STANDING)) if wanted.intersection(used)})

    def add(self, version: VersionRow) -> None:
        self._insert(versions, **_columns(version))

    def save(self, version: VersionRow) -> None:
        """Stores the version's fields, and works out again when each of its document's versions is in force."""
        self._db.execute(versions.update().where(versions.c.id == version.id).values(_columns(version)))
        siblings = versions.c.document_id == version.document_id
        is_live = sa.exists().where(builds.c.version_id == versions.c.id, builds.c.live)
        live = [Dated(row.number, row.effective_from, row.effective_to) for row in self._all(siblings & is_live)]
        self._db.execute(versions.update().where(siblings).values(in_force_from=None, in_force_until=None))
        for number, window in windows(live).items():
            update = versions.update().where(siblings, versions.c.number == number)
            self._db.execute(update.values(in_force_from=window.start, in_force_until=window.end))
        self._corpus_changed(tenant_of(version.document_id))

    def _database_tables(self, ids: Iterable[str]) -> Sequence[sa.Row[Any]]:
        wanted = {each for each in ids if each.startswith(f"{TABLE_PREFIX}_")}
        if not wanted:
            return []
        query = sa.select(*database_tables.c["id", "revision", "readers"], *databases.c["tenant", "authority"])
        return self._db.execute(
            query.join_from(database_tables, databases).where(database_tables.c.id.in_(wanted))
        ).all()

    def _all(self, condition: Any) -> list[VersionRow]:
        return [VersionRow(**row._asdict()) for row in self._db.execute(_VERSIONS.where(condition))]


def _columns(version: VersionRow) -> dict[str, Any]:
    given = {name: value for name, value in vars(version).items() if name != "id"}
    return given | {"folded_name": fold(version.filename)}
