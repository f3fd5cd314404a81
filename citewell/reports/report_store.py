"""Reports that have been made: for their owner and admins, while they can read every source, until they expire."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from citewell.core.actions import ReportSend
from citewell.core.errors import InvalidInput, NotFound, StateConflict
from citewell.core.learning import quarantine_mark
from citewell.core.principal import Principal, fold, own_label
from citewell.core.query import scope_of
from citewell.core.records import new_id
from citewell.core.reports import REPORT, Report, ReportContent, ReportFormat, ReportTable, Section, UnavailableReport
from citewell.core.results import Chart, Citation
from citewell.core.runs import ENDED, RunSummary
from citewell.language.instructions import is_instruction
from citewell.language.quantities import CODE
from citewell.models.analyzer import terms
from citewell.reports.rendering import MEDIA_TYPES, render
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.reports import ReportRow
from citewell.store.queries.runs import RunRow

_LISTED = 1_000
_UNFINISHED = ("queued", "running", "waiting", "failed", "cancelled")
_PREVIEW_LIFETIME = timedelta(hours=1)
_WHY_NOT = {
    "source_deleted": "The report was erased, because a source that it was made from was deleted.",
    "source_unreadable": "The report is withheld, because you can no longer read a source that it was made from.",
}


class ReportStore:
    def __init__(self, catalog: Catalog, days: float) -> None:
        self._catalog = catalog
        self._lifetime = timedelta(days=days)

    def new(self, title: str, run_id: str, *, is_preview: bool = False) -> Report:
        """For its run to store."""
        lifetime = _PREVIEW_LIFETIME if is_preview else self._lifetime
        return Report(id=new_id("rep"), title=title, run_id=run_id, created_at=now(), expires_at=now() + lifetime)

    def listed(self, principal: Principal) -> list[Report]:
        """The principal's own, the newest first."""
        with self._catalog.read() as tx:
            rows = [row for row in tx.reports.owned(principal, _LISTED) if _is_readable(tx, principal, row)]
            return [row.report for row in _marked(tx, principal, rows)]

    def unavailable(self, principal: Principal) -> list[UnavailableReport]:
        """The principal's own that have lost a source, the newest first."""
        with self._catalog.read() as tx:
            rows = tx.reports.owned(principal, _LISTED)
            found = [_withheld(row) for row in rows if not _is_readable(tx, principal, row)]
            found += tx.reports.lost(principal, _LISTED)
        return sorted(found, key=lambda each: each.created_at, reverse=True)

    def unfinished(self, principal: Principal) -> list[RunSummary]:
        """The principal's own that are being made, have failed or were cancelled, the newest first."""
        with self._catalog.read() as tx:
            found = tx.activity.runs(principal.tenant, own_label(principal), [REPORT], _UNFINISHED, 0, _LISTED)
        # An error may name a source. The run itself has it, for whoever may read that.
        return [replace(run, error=None) for _, run in found]

    def opened(self, principal: Principal, report_id: str) -> tuple[ReportRow, ReportContent]:
        with self._catalog.read() as tx:
            found = _readable(tx, principal, report_id)
            [row], content = _marked(tx, principal, [found]), tx.reports.content(report_id)
        notes = list(dict.fromkeys([*self.cautions(row), *content.notes]))
        return row, replace(content, notes=notes, as_of=row.report.as_of or content.as_of)

    def run_of(self, principal: Principal, report_id: str) -> RunRow:
        """The run that made it, whether or not the report can still be read."""
        with self._catalog.read() as tx:
            run = tx.runs.get(_record_of(_found(tx, principal, report_id)).run_id)
        assert run
        return run

    def sends(self, principal: Principal, report_id: str) -> list[ReportSend]:
        """Each attempt to send it, the oldest first."""
        with self._catalog.read() as tx:
            return tx.sends.of_reports(principal.tenant, [_readable(tx, principal, report_id).report])

    def cautions(self, row: ReportRow) -> list[str]:
        """What has come to light since it was made."""
        with self._catalog.read() as tx:
            return [quarantine_mark(each).message for each in tx.lessons.quarantined(row.sources)]

    def download(self, principal: Principal, report_id: str, format: ReportFormat) -> tuple[str, bytes]:
        """The file's name and its bytes."""
        if format not in MEDIA_TYPES:
            raise InvalidInput(f"There is no format {format[:20]!r}.", f"Use one of {', '.join(MEDIA_TYPES)}.")
        content = self.opened(principal, report_id)[1]
        return content.file_name(format), render(content, format)

    def delete(self, principal: Principal, report_id: str) -> Report | UnavailableReport | RunSummary:
        """One that failed or was cancelled has only its run's id."""
        if report_id.startswith("run_"):
            return self._delete_unfinished(principal, report_id)
        with self._catalog.read() as tx:
            report = _record_of(_found(tx, principal, report_id))
        self._remove([(report.id, report.run_id)])
        return report

    def expire(self) -> None:
        with self._catalog.read() as tx:
            expired = tx.reports.expired(now())
        self._remove(expired)

    def _delete_unfinished(self, principal: Principal, run_id: str) -> RunSummary:
        run = next((each for each in self.unfinished(principal) if each.id == run_id), None)
        if run is None:
            raise NotFound("There is no such report.", "Check its id. It may have been finished, or deleted.")
        if run.status not in ENDED:
            raise StateConflict("The report is still being made.", "Stop it first.", "report_under_way")
        with self._catalog.write() as tx:
            tx.runs.drop_report(run_id)
        return run

    def _remove(self, reports: Sequence[tuple[str, str]]) -> None:
        for report_id, run_id in reports:
            with self._catalog.write() as tx:
                tx.reports.delete(report_id)
                tx.runs.drop_report(run_id)


def _found(tx: Transaction, principal: Principal, report_id: str) -> ReportRow | UnavailableReport:
    if row := tx.reports.get(principal, report_id):
        return row if _is_readable(tx, principal, row) else _withheld(row)
    if lost := tx.reports.lost(principal, 1, report_id):
        return lost[0]
    raise NotFound("There is no such report.", "Check its id. It may have expired, or have been deleted.")


def _readable(tx: Transaction, principal: Principal, report_id: str) -> ReportRow:
    found = _found(tx, principal, report_id)
    if isinstance(found, UnavailableReport):
        raise NotFound(_WHY_NOT[found.reason], "It can be made again, from the sources that you can read now.")
    return found


def _record_of(found: ReportRow | UnavailableReport) -> Report | UnavailableReport:
    return found.report if isinstance(found, ReportRow) else found


def _is_readable(tx: Transaction, principal: Principal, row: ReportRow) -> bool:
    return tx.versions.all_readable(scope_of(principal), row.sources)


def _withheld(row: ReportRow) -> UnavailableReport:
    kept = {name: getattr(row.report, name) for name in ("id", "run_id", "created_at", "expires_at")}
    return UnavailableReport(**kept, request=row.request, reason="source_unreadable")


def _marked(tx: Transaction, principal: Principal, rows: Sequence[ReportRow]) -> list[ReportRow]:
    """With what has happened since they were made."""
    sends = tx.sends.of_reports(principal.tenant, [row.report for row in rows])
    last = {(each.arguments["report_id"], fold(each.arguments["destination"])): each.state for each in sends}
    failed = {report_id for (report_id, _), state in last.items() if state == "failed"}
    return [
        replace(
            row,
            report=replace(
                row.report,
                lesson_quarantined=bool(tx.lessons.quarantined(row.sources)),
                send_failed=row.report.id in failed,
            ),
        )
        for row in rows
    ]


def section_of(heading: str, text: str, cited: Sequence[Citation], charts: Sequence[Chart]) -> Section:
    """Of a model's Markdown, with a table for each cited query that has more than a sentence could say."""
    tables = [
        ReportTable(result=each.query, citation_id=each.id) for each in cited if each.query and len(each.query.rows) > 1
    ]
    return Section(heading=heading, text=text, markdown=True, tables=tables, charts=list(charts))


def vouched(title: str, checked: str, otherwise: str, new_words: int) -> str:
    """A model's title or heading is no checked sentence, so it may bring in a few words, and no number or link."""
    brought = [*re.findall(r"(?<![QH\d])\d+", title), *(code[0] for code in CODE.finditer(title))]
    known = set(terms(checked))
    new = [word for word in title.split() if terms(word) and known.isdisjoint(terms(word))]
    is_plain = all(each in checked for each in brought) and len(new) <= new_words and not is_instruction(title)
    return " ".join((title if is_plain and title.strip() else otherwise).split())[:120]
