"""A report as a run: its outline, each section and its summary are steps. A section's question is an answer run."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from citewell.answer.request import ANSWER, answer_input, request_of
from citewell.context import computed
from citewell.context.untrusted import unmarked
from citewell.core.actions import SEND
from citewell.core.errors import CitewellError, InvalidInput, Outage, Problem, error_from
from citewell.core.principal import Principal, fold
from citewell.core.query import scope_of
from citewell.core.records import dump, load
from citewell.core.reports import (
    PREVIEW,
    REPORT,
    ReportContent,
    ReportFormat,
    ReportTable,
    Section,
    SectionPlan,
    Template,
)
from citewell.core.results import Answer, Citation, Conflict, Degradation
from citewell.core.runs import Budget, Json, Progress
from citewell.core.sources import SourceRef
from citewell.core.trace import Trace
from citewell.llm.fallback import NOT_A_FALLBACK, FallbackChain, ModelCalls, refuse_to_degrade
from citewell.reports.chart_data import chart_of
from citewell.reports.delivery.destinations import audience_of, destination_named
from citewell.reports.delivery.notifications import notify, notify_people
from citewell.reports.length import fitted, section_words, summary_words
from citewell.reports.outline import Outliner
from citewell.reports.rendering import as_markdown
from citewell.reports.rendering.labels import ReportLabels, words_for
from citewell.reports.report_store import ReportStore, section_of
from citewell.reports.summary import Summariser
from citewell.reports.templates import Templates, Value, checked, filled, named_document
from citewell.runs.budgets import BudgetMeter
from citewell.runs.service import Runs, new_run
from citewell.runs.step import Step, Workflow
from citewell.sql import SqlService
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow

_TIMES_AN_AGENTS_BUDGET = 5
_CHARTED_ROWS = range(2, 25)
_AGENTS_OPTIONS = ("dry_run", "budget", "playbook", "review", "replaces")
_TOLD_TO_READERS = ("section_failed", "reply_cut_off", "draft_unsupported", "quick_build", "budget_")
_MARKER = re.compile(r"\[(\d+)\]")


@dataclass(frozen=True, kw_only=True)
class ScheduledSend:
    """In a scheduled report's input: where the report goes once it is made."""

    schedule_id: str
    run_id: str
    """The id that the run which sends it will have."""
    destination: str
    format: ReportFormat
    timezone: str
    """The report is dated by its schedule's calendar."""


@dataclass
class _State:
    template: Template
    documents: list[str] | None = None
    """The one that the template names, which is all that its questions read."""
    sections: list[Section] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    degraded: list[Degradation] = field(default_factory=list)
    child: str | None = None
    """The run that answers the next section's question."""
    failed: set[int] = field(default_factory=set)
    """The places of the sections that are incomplete."""
    wants_charts: bool = False
    """Whether the model or the template chose a chart. Otherwise those that there are were only added by code."""

    def cite(self, citation: Citation) -> str:
        """Its id in the report, where the same place has one id."""
        known = next((each for each in self.citations if replace(each, id=citation.id) == citation), None)
        if known is None:
            self.citations.append(known := replace(citation, id=str(len(self.citations) + 1)))
        return known.id


@dataclass(frozen=True)
class ReportWorkflow(Workflow):
    kind = REPORT
    threads = 4
    queue = "reports"
    is_question = True

    catalog: Catalog
    runs: Runs
    chain: FallbackChain
    outliner: Outliner
    summariser: Summariser
    tables: SqlService
    templates: Templates
    reports: ReportStore
    budget: Budget

    def calls_model(self, tenant: str, given: Json) -> bool:
        """A template may be all queries. Its other sections fall back to quotes, and say so."""
        return self.chain.models.writes_for(tenant) and not given["template"] and given["asked"].get("mode") != "quote"

    def input_of(
        self,
        principal: Principal,
        asked: Json,
        template: str | Json | None,
        parameters: Mapping[str, Value],
        notify: str | None,
    ) -> Json:
        """`asked` is an answer run's input. A template is filled in here, so that a mistake never becomes a run."""
        if template is None and parameters:
            raise InvalidInput("Parameters need a template.", "Name one in `template`.", "bad_parameter")
        if notify:
            with self.catalog.read() as tx:
                destination_named(tx, principal.tenant, notify)
        chosen = (
            self.templates.get(principal, template)
            if isinstance(template, str)
            else None
            if template is None
            else checked(template)
        )
        return {
            "asked": asked,
            "template": dump(filled(chosen, parameters)) if chosen else None,
            "notify": notify and fold(notify),
        }

    def remake(
        self, principal: Principal, report_id: str, destination: str | None, idempotency_key: str | None = None
    ) -> str:
        """Adds a run that makes the report anew. For a destination, it reads only what its audience may read too."""
        run = self.reports.run_of(principal, report_id)
        # Of an agent's request, only the report is made again, and none of its effects.
        asked = run.input.get("asked") or {name: run.input[name] for name in run.input if name not in _AGENTS_OPTIONS}
        given = {"asked": asked, "template": run.input.get("template"), "notify": None, "remakes": report_id}
        reader = replace(principal, shared_with=load(Principal, run.principal).shared_with)
        given["audience"] = run.input.get("audience")
        if destination:
            with self.catalog.read() as tx:
                chosen = destination_named(tx, principal.tenant, destination)
                reader = replace(principal, shared_with=audience_of(tx, principal.tenant, chosen).readers)
            given["audience"] = chosen.audience
        return self.runs.create(reader, self.kind, given, idempotency_key=idempotency_key, converses=False, queues=True)

    def advance(self, step: Step) -> None:
        with self.catalog.read() as tx:
            stands = step.run.checkpoint and tx.may_prompt(scope_of(step.principal), tx.runs.sources(step.run.id))
        if not stands:
            return self._outline(step)
        state = load(_State, step.run.checkpoint)
        if len(state.sections) == len(state.template.sections):
            return self._finish(step, state)
        plan = state.template.sections[len(state.sections)]
        if plan.question and state.child is None:
            asked = step.run.input["asked"] | {"text": plan.question, "instructions": _instructions(state.template)}
            asked |= {"documents": state.documents} if state.documents else {}
            with self.catalog.write() as tx:
                state.child = new_run(tx, step.principal, ANSWER, asked, parent_id=step.run.id).id
                return step.save(tx, state, _progress(state))
        section, sources = Section(heading=unmarked(plan.heading), text=unmarked(plan.text)), set[SourceRef]()
        if state.child:
            section = self._answered(step, state, state.child, section, sources)
        if plan.sql:
            section = self._queried(step, state, plan, section, sources)
        state = replace(state, sections=[*state.sections, section], child=None)
        if request_of(step.run.input["asked"]).strict:
            refuse_to_degrade(state.degraded)
        with step.commit(state, _progress(state)) as tx:
            tx.runs.add_sources(step.run.id, sources)
        return None

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        _notify(tx, run, run.status, None)
        if run.status == "failed" and (send := _scheduled(run)):
            _tell_not_sent(tx, run, send)

    def clean_up(self, run_id: str) -> None:
        self.runs.stop_children(run_id)
        with self.catalog.read() as tx:
            run = tx.runs.get(run_id)
        if run and (send := _scheduled(run)):
            self.runs.dispatch(send.run_id)
        self.runs.wake()

    def _outline(self, step: Step) -> None:
        request, given = request_of(step.run.input["asked"]), step.run.input["template"]
        times = {
            name: most * (1 if name == "dollars" else _TIMES_AN_AGENTS_BUDGET)
            for name, most in vars(self.budget).items()
        }
        with self.catalog.write() as tx:
            if tx.runs.revision(step.run.id) != step.run.revision:
                return
            if step.run.checkpoint or tx.runs.sources(step.run.id):
                # It has lost a source. That is forgotten in a step of its own, or no later write would be allowed.
                tx.runs.forget_sources(step.run.id)
                tx.runs.update(step.run, checkpoint=None)
                return
            tx.budgets.open(step.run.id, request.within(times))
        calls = self._calls(step)
        template = (
            load(Template, given)
            if given
            else self.outliner.outline(request.query.text, calls if request.mode == "auto" else None)
        )
        state = _State(template, degraded=calls.trace.degraded)
        if template.document.strip() and request.query.documents is None:
            with self.catalog.read() as tx:
                state.documents = [named_document(tx, step.principal, template, request.query.collections)]
        with step.commit(state, _progress(state)) as tx:
            tx.runs.add_event(
                step.run.id,
                "outline",
                {"title": template.title, "headings": [plan.heading for plan in template.sections]},
            )

    def _answered(self, step: Step, state: _State, child: str, section: Section, sources: set[SourceRef]) -> Section:
        self.runs.dispatch(child)
        run = self.runs.join(child, step.check)
        if run.error and run.error["code"] == "strict_refused":
            raise error_from(load(Problem, run.error))
        if run.result is None:
            return _failed(
                state, section, run.error["detail"] if run.error else f"Its run was {run.status}, or lost a source."
            )
        with self.catalog.read() as tx:
            sources |= tx.runs.sources(child)
        answer = load(Answer, run.result)
        ids = {citation.id: state.cite(citation) for citation in answer.citations}
        state.degraded += [each for each in answer.degraded if each not in state.degraded]
        state.conflicts += [
            replace(each, citation_ids=[ids[at] for at in each.citation_ids], winner=each.winner and ids[each.winner])
            for each in answer.conflicts
        ]
        answered = _MARKER.sub(lambda found: f"[{ids.get(found[1], found[1])}]", answer.text)
        text = "\n\n".join(filter(None, [as_markdown(section.text) if answer.model else section.text, answered]))
        charts = [replace(chart, citation_id=ids[chart.citation_id]) for chart in answer.charts]
        state.wants_charts |= bool(charts)
        section = section_of(
            section.heading, text, [replace(each, id=ids[each.id]) for each in answer.citations], charts
        )
        for table in (table for table in section.tables if not charts and len(table.result.rows) in _CHARTED_ROWS):
            with suppress(InvalidInput):
                section.charts.append(chart_of(table.result, "bar", table.citation_id))
        # The model's own table of a result stands in for the bare rows.
        rows = "".join(line for line in answered.split("\n") if line.lstrip().startswith("|"))
        tables = [table for table in section.tables if f"[{table.citation_id}]" not in rows]
        return replace(section, markdown=answer.model is not None, tables=tables, as_of=answer.as_of)

    def _queried(
        self, step: Step, state: _State, plan: SectionPlan, section: Section, sources: set[SourceRef]
    ) -> Section:
        scope = scope_of(step.principal, request_of(step.run.input["asked"]).query)
        bound = {
            name: value
            for name, value in state.template.parameters.items()
            if value is not None and re.search(rf":{re.escape(name)}\b", plan.sql, re.IGNORECASE)
        }
        try:
            result = self.tables.run(scope, plan.sql, parameters=bound, check=step.check)
        except Outage:
            raise
        except CitewellError as error:
            # Its hint may name the columns of tables that are not among the report's sources. A preview goes nowhere.
            brief = words_for(state.template.title).query_failed.format(error.code)
            return _failed(state, section, str(error) if self.kind == PREVIEW else brief)
        # The parameters explain the SQL, and so stand beside it in the sources, and not under the table.
        said = (words_for(state.template.title).bound.format(name=name, value=value) for name, value in bound.items())
        explained = replace(result, notes=[*result.notes, *said])
        [passage] = computed.of_query(explained, len(result.rows)).passages
        sources |= set(passage.origins)
        cited = state.cite(
            Citation(id="", kind="query", quote=passage.chunk.text[:2_000], source=result.sources[0], query=explained)
        )
        section = replace(section, tables=[*section.tables, ReportTable(result=result, citation_id=cited)])
        try:
            charts = (
                [replace(chart_of(result, plan.chart, cited), title=section.heading)]
                if plan.chart and result.rows
                else []
            )
        except InvalidInput as error:
            return _failed(state, section, str(error))
        return replace(section, charts=[*section.charts, *charts])

    def _calls(self, step: Step) -> ModelCalls:
        trace, is_strict = Trace(id="", question=""), request_of(step.run.input["asked"]).strict
        return ModelCalls(
            self.chain, step.principal.tenant, trace, step.check, is_strict, BudgetMeter(self.catalog, step)
        )

    def _summary(self, step: Step, state: _State) -> Section | None:
        """A single section opens with its answer already. The model is asked only if it wrote some of the report."""
        template = state.template
        if not (template.summary and len(state.sections) > 1 and state.citations):
            return None
        calls = self._calls(step) if any(each.markdown for each in state.sections) else None
        words = summary_words(template)
        text = self.summariser.summary(template.title, state.sections, state.citations, words, calls, state.cite)
        state.degraded += [each for each in (calls.trace.degraded if calls else ()) if each not in state.degraded]
        return Section(heading=words_for(template.title).summary, text=text, markdown=True) if text else None

    def _finish(self, step: Step, state: _State) -> None:
        summary = self._summary(step, state)
        audience, send = step.run.input.get("audience"), _scheduled(step.run)
        words = words_for(state.template.title)
        days = {each.as_of for each in state.sections}
        whole = ReportContent(
            title=state.template.title,
            day=datetime.now(ZoneInfo(send.timezone)).date() if send else date.today(),
            as_of=days.pop() if len(days) == 1 else None,
            summary=summary,
            sections=state.sections,
            citations=state.citations,
            notes=[
                *([words.for_audience.format(audience.partition(":")[2] or words.everyone)] if audience else []),
                *dict.fromkeys(_note(each, words) for each in state.degraded),
            ],
        )
        wants_charts = state.wants_charts or any(plan.chart for plan in state.template.sections)
        content = fitted(whole, state.template.pages, state.template.words, keeps_charts=wants_charts)
        state.degraded += [Degradation("report_length", note) for note in content.notes[len(whole.notes) :]]
        report = self.reports.new(content.title, step.run.id, is_preview=self.kind == PREVIEW)
        # One question may well have no answer. If none has, there is nothing worth reading or sending.
        unanswered = {at for at, plan in enumerate(state.template.sections) if plan.question and not state.citations}
        report = replace(report, failed_sections=len(state.failed | unanswered))
        result = {
            "report_id": report.id,
            "title": report.title,
            "expires_at": report.expires_at.isoformat(),
            "url": f"/v1/reports/{report.id}/file",
            "text": "\n\n".join(part for each in content.all_sections for part in (each.heading, each.text) if part),
            **{name: [dump(each) for each in getattr(state, name)] for name in ("citations", "conflicts", "degraded")},
        }
        with step.finish(result) as tx:
            tx.reports.add(step.principal, report, content, tx.runs.sources(step.run.id))
            if (earlier := step.run.input.get("remakes")) and tx.reports.lost(step.principal, 1, earlier):
                tx.reports.delete(earlier)
            _notify(tx, step.run, "succeeded", report.id)
            if send and report.failed_sections:
                _tell_not_sent(tx, step.run, send)
            elif send:
                arguments = {"report_id": report.id, "destination": send.destination, "format": send.format}
                owner = replace(step.principal, shared_with=None)
                new_run(tx, owner, SEND, {"arguments": arguments, "dry_run": False}, id=send.run_id)


class PreviewWorkflow(ReportWorkflow):
    """Tries a template out, saved or not. Its report says why a query failed, and cannot be sent."""

    kind = PREVIEW
    threads = 2

    def start(
        self, principal: Principal, template: str | Json, parameters: Mapping[str, Value], key: str | None = None
    ) -> str:
        """Adds the run, which the caller then has to advance."""
        given = self.input_of(principal, answer_input("report", None, None, None), template, parameters, None)
        return self.runs.create(principal, self.kind, given, idempotency_key=key, converses=False, queues=True)


def _scheduled(run: RunRow) -> ScheduledSend | None:
    return load(ScheduledSend, run.input["send"]) if "send" in run.input else None


def _tell_not_sent(tx: Transaction, run: RunRow, send: ScheduledSend) -> None:
    owner = load(Principal, run.principal)
    notify_people(tx, owner, "schedule.failed", admins=False, schedule_id=send.schedule_id, run_id=run.id)


def _instructions(template: Template) -> str:
    words = section_words(template)
    length = f" Write at most {words} words, with what matters most first." * bool(words)
    return f"Your reply is a section of a report: give it no heading, and neither greet nor ask back.{length}"


def _note(fallback: Degradation, words: ReportLabels) -> str:
    """A file is passed on, so it names no setting, command or server. The run's `degraded` has those."""
    if fallback.code == NOT_A_FALLBACK:
        return words.removed
    return fallback.message if fallback.code.startswith(_TOLD_TO_READERS) else words.reduced


def _failed(state: _State, section: Section, cause: str) -> Section:
    said = words_for(state.template.title).incomplete.format(section.heading)
    state.degraded.append(Degradation("section_failed", f"{said} {cause}"))
    state.failed.add(len(state.sections))
    return replace(section, text=f"{section.text}\n\n{cause}".strip())


def _progress(state: _State) -> Progress:
    return Progress(stage="writing", done=len(state.sections), total=len(state.template.sections), unit="sections")


def _notify(tx: Transaction, run: RunRow, status: str, report_id: str | None) -> None:
    if destination := run.input["notify"]:
        notify(
            tx,
            load(Principal, run.principal),
            destination,
            "report.ended",
            run_id=run.id,
            status=status,
            report_id=report_id,
        )
