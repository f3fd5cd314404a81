"""Reports, their templates, and the destinations that they may be sent to."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from citewell.core.actions import Destination
from citewell.core.principal import Principal, own_label
from citewell.core.records import dump, load, pack, unpack
from citewell.core.reports import Content, Report, Template
from citewell.store.queries.rows import Rows, now, utc
from citewell.store.schema.acting import destinations, reports, templates

_DESTINATIONS = (
    sa.select(*(destinations.c[field.name] for field in fields(Destination)))
    .where(destinations.c.tenant == sa.bindparam("tenant"))
    .order_by(destinations.c.name)
)


@dataclass(frozen=True)
class ReportRow:
    report: Report
    sources: frozenset[tuple[str, int]]


class ReportRows(Rows):
    def add(self, principal: Principal, report: Report, content: Content, sources: Iterable[tuple[str, int]]) -> None:
        owner = {"tenant": principal.tenant, "owner": own_label(principal)}
        stored = {name: value for name, value in vars(report).items() if name in reports.c}
        self._insert(reports, content=pack(content), sources=sorted(sources), **owner, **stored)

    def get(self, principal: Principal, report_id: str) -> ReportRow | None:
        """For its owner and the tenant's admins, until it expires. Its sources are still to be checked."""
        mine = sa.true() if principal.is_admin else reports.c.owner == own_label(principal)
        return next(iter(self._all(principal, mine & (reports.c.id == report_id), 1)), None)

    def owned(self, principal: Principal, limit: int) -> list[ReportRow]:
        return self._all(principal, reports.c.owner == own_label(principal), limit)

    def content(self, report_id: str) -> Content:
        return unpack(
            Content, self._db.execute(sa.select(reports.c.content).where(reports.c.id == report_id)).scalar_one()
        )

    def delete(self, report_id: str) -> None:
        self._db.execute(reports.delete().where(reports.c.id == report_id))

    def expired(self, moment: datetime) -> list[tuple[str, str]]:
        """The id of each, and of its run."""
        rows = self._db.execute(sa.select(reports.c.id, reports.c.run_id).where(reports.c.expires_at <= moment))
        return [(row.id, row.run_id) for row in rows]

    def _all(self, principal: Principal, condition: Any, limit: int) -> list[ReportRow]:
        query = sa.select(*reports.c["id", "title", "run_id", "created_at", "expires_at", "sources"])
        query = query.where(reports.c.tenant == principal.tenant, reports.c.expires_at > now(), condition)
        return [
            ReportRow(
                Report(
                    id=row.id,
                    title=row.title,
                    run_id=row.run_id,
                    created_at=utc(row.created_at),
                    expires_at=utc(row.expires_at),
                ),
                frozenset((document_id, version) for document_id, version in row.sources),
            )
            for row in self._db.execute(query.order_by(reports.c.created_at.desc()).limit(limit))
        ]


class TemplateRows(Rows):
    def of(self, tenant: str) -> dict[str, Template]:
        rows = self._db.execute(sa.select(templates).where(templates.c.tenant == tenant).order_by(templates.c.name))
        return {row.name: load(Template, row.data) for row in rows}

    def put(self, tenant: str, name: str, template: Template | None) -> None:
        """None removes it."""
        self._db.execute(templates.delete().where(templates.c.tenant == tenant, templates.c.name == name))
        if template:
            self._insert(templates, tenant=tenant, name=name, data=dump(template))


class DestinationRows(Rows):
    def of(self, tenant: str) -> dict[str, Destination]:
        rows = self._db.execute(_DESTINATIONS, {"tenant": tenant})
        return {row.name: Destination(**row._asdict()) for row in rows}

    def put(self, tenant: str, name: str, destination: Destination | None) -> None:
        """None removes it."""
        self._db.execute(destinations.delete().where(destinations.c.tenant == tenant, destinations.c.name == name))
        if destination:
            self._insert(destinations, tenant=tenant, **vars(destination))
