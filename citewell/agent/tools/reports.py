"""The tools that make a report from the evidence of a run, and send it."""

from dataclasses import dataclass
from datetime import date

from pydantic import Field

from citewell.agent.tools.base import BuiltinTool, Intent, Observation, ToolArguments, ToolContext
from citewell.answer.writer import verified
from citewell.core.actions import SEND_REPORT, Delivery, Destination
from citewell.core.errors import Forbidden, InvalidInput, StateConflict
from citewell.core.lines import one_line
from citewell.core.principal import fold
from citewell.core.reports import ReportContent, ReportFormat
from citewell.core.runs import Json
from citewell.core.sources import SourceRef
from citewell.core.tools import Outcome, ToolCall
from citewell.reports.delivery.channels import MessageSender, OutgoingMessage
from citewell.reports.delivery.destinations import audience_of, destination_named
from citewell.reports.rendering import MEDIA_TYPES, as_mail, as_text, render
from citewell.reports.rendering.labels import words_for
from citewell.reports.report_store import ReportStore, section_of, vouched
from citewell.store.catalog import Catalog
from citewell.verification import Verifier

_NAMED = 5


class _PreviewArguments(ToolArguments):
    title: str = Field(min_length=1, max_length=120)
    text: str = Field(min_length=1, description="Sentences that each end in their evidence's [id]")


class PreviewReportTool(BuiltinTool):
    """Makes a report from the run's evidence. Only verified sentences go in, and nothing is sent."""

    name = "preview_report"
    description = "Makes a report and gives its id. It sends nothing."
    Arguments = _PreviewArguments
    only_for_agents = True

    def __init__(self, verifier: Verifier, reports: ReportStore) -> None:
        self._verifier = verifier
        self._reports = reports

    def observe(self, arguments: _PreviewArguments, call: ToolContext) -> Observation:
        store, question = call.evidence_store, call.request.query.text
        builder, verdicts = verified(self._verifier, arguments.text, call.grounds(), call.calls.trace)
        removed = [each.detail for each in verdicts if each.verdict == "refuted"]
        if not builder.citations:
            hint = "Write only what the evidence says, with its ids."
            raise InvalidInput(f"No sentence is supported: {'; '.join(removed[:3])}.", hint, "unsupported_text")
        title = vouched(arguments.title, f"{question} {builder.text}", question, new_words=1)
        charts = builder.charts_of(store.charts, store.evidence)
        content = ReportContent(
            title=title,
            day=date.today(),
            sections=[section_of(title, builder.text, builder.citations, charts)],
            citations=builder.citations,
            notes=[words_for(title).removed] * bool(removed),
        )
        report = self._reports.new(title, call.run_id)
        return Observation(
            text=f"Report {report.id} says: {builder.text} {' '.join(content.notes)}", report=(report, content)
        )


class _SendArguments(ToolArguments):
    report_id: str
    destination: str
    format: ReportFormat = "pdf"


@dataclass(frozen=True, kw_only=True)
class SendIntent(Intent):
    """An approval is bound to the short `preview`, which settles the rest, since a report never changes."""

    delivery: Delivery


class SendReportTool(BuiltinTool):
    """Sends an existing report to a destination that an admin has added."""

    name = SEND_REPORT
    description = "Sends a report to a destination, by its name."
    Arguments = _SendArguments
    risk = "send"
    idempotent = False
    retries = 2
    only_for_agents = True
    cannot_be_undone = "Once it is sent, the report cannot be recalled."

    def __init__(self, catalog: Catalog, reports: ReportStore, sender: MessageSender) -> None:
        self._catalog = catalog
        self._reports = reports
        self._sender = sender

    def offered(self, call: ToolContext) -> bool:
        return bool(self.names(call))

    def names(self, call: ToolCall) -> dict[str, Destination]:
        with self._catalog.read() as tx:
            return tx.destinations.of(call.principal.tenant)

    def intent(self, arguments: _SendArguments, call: ToolContext) -> SendIntent:
        destination = self._destination(arguments.destination, call)
        found, content = self._reports.opened(call.principal, arguments.report_id)
        if found.is_preview:
            raise InvalidInput("A template's preview cannot be sent.", "Make a report from the template.")
        for caution in self._reports.cautions(found):
            raise StateConflict(caution, "Make the report again.", "lesson_quarantined")
        self._require_shared(found.sources, destination, call)
        with self._catalog.read() as tx:
            tried = tx.operations.sends_of(call.principal.tenant, found.report.id)
            waiting = [each for each in tx.sends.of_reports(call.principal.tenant, [found.report]) if each.approval_id]
        before, others = (
            {each.state for each in sends if fold(each.arguments["destination"]) == destination.name}
            for sends in (tried, waiting)
        )
        if before - {"done", "failed"}:
            raise StateConflict(
                "An earlier send of it there may have arrived.", "An admin has to settle that first.", "already_done"
            )
        self._sender.require_way_to(destination)
        text = "It has been sent there before.\n\n" * ("done" in before) + "\n\n".join(
            [content.title, *(section.text for section in content.sections)]
        )
        return SendIntent(
            preview=f"To {destination.shown} for {destination.audience}, as {arguments.format}:\n\n{text}",
            sources=found.sources,
            binding=destination.address,
            delivery=Delivery(
                report_id=found.report.id,
                recipient=destination.shown,
                audience=destination.audience,
                subject=_subject(content),
                text=as_mail(content)[0],
                filename=content.file_name(arguments.format),
                format=arguments.format,
                contents=as_text(content),
                sent_before="done" in before,
                awaits_approval=bool(others),
            ),
        )

    def foresee(self, known: Json, reads: frozenset[SourceRef], call: ToolContext) -> None:
        destination = self._destination(str(known.get("destination", "")), call)
        self._require_shared(frozenset() if "report_id" in known else reads, destination, call)
        self._sender.require_way_to(destination)

    def observe(self, arguments: _SendArguments, call: ToolContext) -> object:
        found, content = self._reports.opened(call.principal, arguments.report_id)
        text, html = as_mail(content)
        outgoing = OutgoingMessage(
            id=call.operation_id,
            event="report.sent",
            subject=_subject(content),
            text=text,
            html=html,
            data={"report_id": found.report.id},
            file=(
                content.file_name(arguments.format),
                MEDIA_TYPES[arguments.format],
                render(content, arguments.format),
            ),
        )
        return self._sender.deliver(self._destination(arguments.destination, call), outgoing, call.check)

    def look_up(self, arguments: _SendArguments, call: ToolCall) -> Outcome:
        return self._sender.look_up(self._destination(arguments.destination, call), call.operation_id, call.receipt)

    def business_key(self, arguments: _SendArguments, call: ToolCall) -> str:
        """Whatever the report, since a model could make the same one twice."""
        return f"{call.run_id} {fold(arguments.destination)}"

    def _require_shared(self, sources: frozenset[SourceRef], destination: Destination, call: ToolContext) -> None:
        with self._catalog.read() as tx:
            if closed := sources - tx.versions.readable(audience_of(tx, call.principal.tenant, destination), sources):
                raise _not_for(destination, [source.key for source in tx.versions.named(closed)])

    def _destination(self, name: str, call: ToolCall) -> Destination:
        with self._catalog.read() as tx:
            return destination_named(tx, call.principal.tenant, name)


def _subject(content: ReportContent) -> str:
    day = f" ({words_for(content.title).as_of_day(content.as_of)})" if content.as_of else ""
    return one_line(content.title + day)


def _not_for(destination: Destination, keys: list[str]) -> Forbidden:
    """The sender may read them all. Their names are given, since a report lists only the sources that it cites."""
    names = sorted(set(keys))
    named = ", ".join(f"“{name[-80:]}”" for name in names[:_NAMED]) + " and more" * (len(names) > _NAMED)
    return Forbidden(
        f"The report was made from {named or 'data'}, cited or not, which is not shared with {destination.audience}.",
        "Send it elsewhere, have that shared, or make the report again for this destination, from what they may read.",
        "audience_cannot_read",
    )
