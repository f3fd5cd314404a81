"""Making a report from the run's evidence. Only its checked sentences go in, and nothing is sent."""

from datetime import date

from pydantic import Field

from citewell.agent.answers.composing import Composition, Said
from citewell.agent.answers.writing import Writer
from citewell.agent.reports.shelving import Reports, section_of, vouched
from citewell.agent.tools.base import Arguments, Builtin, Call, Observation
from citewell.core.errors import InvalidInput
from citewell.core.reports import Content


class _Arguments(Arguments):
    title: str = Field(min_length=1, max_length=120)
    text: str = Field(min_length=1, description="Sentences that each end in their evidence's [id]")


class PreviewReport(Builtin):
    name = "preview_report"
    description = "Makes a report and gives its id. It sends nothing."
    Arguments = _Arguments
    only_for_agents = True

    def __init__(self, writer: Writer, reports: Reports) -> None:
        self._writer = writer
        self._reports = reports

    def observe(self, arguments: _Arguments, call: Call) -> Observation:
        shelf, composition, removed, question = call.shelf, Composition(), [], call.request.query.text
        for written, verdict in self._writer.verdicts(arguments.text, question, shelf.evidence, shelf.bars, call.calls):
            if verdict.supported:
                composition.add(Said(written.text, verdict.excerpts, written.lead or " "))
            elif verdict.reason != "filler":
                removed.append(verdict.detail)
        if not composition.citations:
            hint = "Write only what the evidence says, with its ids."
            raise InvalidInput(f"No sentence is supported: {'; '.join(removed[:3])}.", hint, "unsupported_text")
        title = vouched(arguments.title, f"{question} {composition.text}", question, new_words=1)
        charts = composition.charts_of(shelf.charts, shelf.evidence)
        content = Content(
            title=title,
            day=date.today(),
            sections=[section_of(title, composition.text, composition.citations, charts)],
            citations=composition.citations,
            notes=[f"The checks removed {len(removed)} of its sentences."] * bool(removed),
        )
        report = self._reports.new(title, call.run_id)
        return Observation(
            text=f"Report {report.id} says: {composition.text} {' '.join(content.notes)}", report=(report, content)
        )
