"""Reports, their templates, and the destinations that they may be sent to."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from citewell.core.actions import Destination
from citewell.core.documents import Dependents
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of
from citewell.core.records import dump, load, pack, unpack
from citewell.core.reports import PREVIEW, Report, ReportContent, Template, UnavailableReport
from citewell.core.sources import SourceRef
from citewell.store.queries.activity import RUN_TITLE
from citewell.store.queries.base import Rows, SealingRows, in_utc, now
from citewell.store.queries.runs import derived_from
from citewell.store.queries.versions import VersionRows
from citewell.store.schema.agent import destinations, handoffs, lost_reports, reports, templates
from citewell.store.schema.learning import lessons
from citewell.store.schema.runs import runs

_MOST_TITLES = 20
_DESTINATIONS = (
    sa.select(*(destinations.c[field.name] for field in fields(Destination)))
    .where(destinations.c.tenant == sa.bindparam("tenant"))
    .order_by(destinations.c.name)
)


_IS_PREVIEW = runs.c.kind == PREVIEW
# A report's run is of the kind `report`, or is an agent's.
_AS_OF = sa.func.coalesce(runs.c.input[("asked", "as_of")].as_string(), runs.c.input["as_of"].as_string())


@dataclass(frozen=True)
class ReportRow:
    report: Report
    sources: frozenset[SourceRef]
    request: str
    """The words that it was asked for with. Unlike its title, they come from no source."""
    is_preview: bool


class ReportRows(Rows):
    def add(self, principal: Principal, report: Report, content: ReportContent, sources: Iterable[SourceRef]) -> None:
        owner = {"tenant": principal.tenant, "owner": own_label(principal)}
        stored = {name: value for name, value in vars(report).items() if name in reports.c}
        self._insert(reports, content=pack(content), sources=sorted(sources), **owner, **stored)

    def get(self, principal: Principal, report_id: str) -> ReportRow | None:
        """For its owner and the tenant's admins, until it expires. Its sources are still to be checked."""
        mine = sa.true() if principal.is_admin else reports.c.owner == own_label(principal)
        return next(iter(self._all(principal, mine & (reports.c.id == report_id), 1)), None)

    def owned(self, principal: Principal, limit: int) -> list[ReportRow]:
        return self._all(principal, (reports.c.owner == own_label(principal)) & ~_IS_PREVIEW, limit)

    def exists(self, report_id: str) -> bool:
        return bool(
            self._db.scalar(sa.select(sa.exists().where(reports.c.id == report_id, reports.c.expires_at > now())))
        )

    def content(self, report_id: str) -> ReportContent:
        return unpack(
            ReportContent, self._db.execute(sa.select(reports.c.content).where(reports.c.id == report_id)).scalar_one()
        )

    def lost(self, principal: Principal, limit: int, report_id: str | None = None) -> list[UnavailableReport]:
        """The principal's own that were erased with a source, the newest first."""
        query = sa.select(lost_reports, RUN_TITLE.label("request")).join_from(lost_reports, runs)
        query = query.where(runs.c.tenant == principal.tenant, runs.c.owner == own_label(principal), ~_IS_PREVIEW)
        query = query.where(
            lost_reports.c.expires_at > now(), lost_reports.c.id == report_id if report_id else sa.true()
        )
        rows = self._db.execute(query.order_by(lost_reports.c.created_at.desc()).limit(limit))
        return [UnavailableReport(**in_utc(row), reason="source_deleted") for row in rows]

    def dependents(
        self, principal: Principal, source_ids: Collection[str], version: int | None = None, outside: str | None = None
    ) -> Dependents:
        """What `erase_derived` would take, or the part of that `outside` one conversation."""

        def count(table: sa.Table, *conditions: Any) -> int:
            return self._db.execute(sa.select(sa.func.count()).select_from(table).where(*conditions)).scalar_one()

        readers, learnt = derived_from(source_ids, version)
        if outside:
            readers = (
                sa.select(runs.c.id)
                .where(runs.c.id.in_(readers), runs.c.conversation_id.is_distinct_from(outside))
                .correlate(None)
            )
        standing = reports.c.run_id.in_(readers) & (reports.c.expires_at > now())
        standing &= ~sa.exists().where(runs.c.id == reports.c.run_id, _IS_PREVIEW).correlate(reports)
        is_own, versions = reports.c.owner == own_label(principal), VersionRows(self._db)
        own = self._all(principal, standing & is_own, _MOST_TITLES)
        return Dependents(
            reports=count(reports, standing),
            others_reports=count(reports, standing, ~is_own),
            own_titles=[
                row.report.title if versions.all_readable(scope_of(principal), row.sources) else row.request
                for row in own
            ],
            answers=count(
                runs, runs.c.id.in_(readers), runs.c.conversation_id.is_not(None), runs.c.result.is_not(None)
            ),
            lessons=count(lessons, lessons.c.id.in_(learnt)),
            handoffs=count(handoffs, handoffs.c.run_id.in_(readers), handoffs.c.content.is_not(None)),
        )

    def delete(self, report_id: str) -> None:
        """The report, or the record that is left of it."""
        for table in (reports, lost_reports):
            self._db.execute(table.delete().where(table.c.id == report_id))

    def expired(self, moment: datetime) -> list[tuple[str, str]]:
        """The id of each, and of its run."""
        old = (
            sa.select(*each.c["id", "run_id"]).where(each.c.expires_at <= moment) for each in (reports, lost_reports)
        )
        return [(row.id, row.run_id) for row in self._db.execute(sa.union_all(*old))]

    def _all(self, principal: Principal, condition: Any, limit: int) -> list[ReportRow]:
        stored = reports.c["id", "title", "run_id", "created_at", "expires_at", "failed_sections", "sources"]
        query = sa.select(*stored, _AS_OF.label("as_of"), RUN_TITLE.label("request"), runs.c.kind).join_from(
            reports, runs
        )
        query = query.where(reports.c.tenant == principal.tenant, reports.c.expires_at > now(), condition)
        return [
            ReportRow(
                load(Report, in_utc(row)),
                load(frozenset[SourceRef], row.sources),
                row.request,
                row.kind == PREVIEW,
            )
            for row in self._db.execute(query.order_by(reports.c.created_at.desc()).limit(limit))
        ]


class TemplateRows(Rows):
    def of(self, tenant: str) -> dict[str, Template]:
        rows = self._db.execute(sa.select(templates).where(templates.c.tenant == tenant).order_by(templates.c.name))
        return {row.name: load(Template, row.data) for row in rows}

    def get(self, tenant: str, name: str) -> Template | None:
        data = self._db.scalar(
            sa.select(templates.c.data).where(templates.c.tenant == tenant, templates.c.name == name)
        )
        return load(Template, data) if data else None

    def put(self, tenant: str, name: str, template: Template | None) -> None:
        """None removes it."""
        self._db.execute(templates.delete().where(templates.c.tenant == tenant, templates.c.name == name))
        if template:
            self._insert(templates, tenant=tenant, name=name, data=dump(template))


class DestinationRows(SealingRows):
    def of(self, tenant: str) -> dict[str, Destination]:
        rows = self._db.execute(_DESTINATIONS, {"tenant": tenant})
        return {row.name: _with_secrets(Destination(**row._asdict()), self._cipher.unseal) for row in rows}

    def put(self, tenant: str, name: str, destination: Destination | None) -> None:
        """None removes it."""
        self._db.execute(destinations.delete().where(destinations.c.tenant == tenant, destinations.c.name == name))
        if destination:
            self._insert(destinations, tenant=tenant, **vars(_with_secrets(destination, self._cipher.seal)))


def _with_secrets(destination: Destination, convert: Callable[[str], str]) -> Destination:
    """Seals or unseals a webhook's secret and URLs. A mailbox has none."""
    if not destination.secret:
        return destination
    return replace(
        destination,
        address=convert(destination.address),
        status_url=destination.status_url and convert(destination.status_url),
        secret=convert(destination.secret),
    )
