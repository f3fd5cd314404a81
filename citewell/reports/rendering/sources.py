"""A citation as an entry in the source list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from citewell.core.lines import one_line
from citewell.core.results import Citation, Source
from citewell.reports.rendering.columns import with_unit
from citewell.reports.rendering.elements import ReportParagraph, TextSpan, plain
from citewell.reports.rendering.labels import ReportLabels


def entry(citation: Citation, anchor: str, words: ReportLabels) -> list[ReportParagraph]:
    name = words.query if citation.query else words.calculation if citation.calculation else None
    head = TextSpan(one_line(f"[{citation.id}] {name or place(citation.source, words)}"))
    return [
        ReportParagraph("entry", [head], anchor),
        *(line for line in _details(citation, words) if line.text.strip()),
    ]


def short_entry(citations: Sequence[Citation], anchor: str, words: ReportLabels) -> ReportParagraph:
    """One line for the citations that share a `short_name`, without their quotations or their SQL."""
    spots: dict[str, str] = {}
    for each in citations:
        spot = "" if each.query or each.calculation else _spot(each.source, words)
        spots[spot] = f"{spots.get(spot, '')}[{each.id}]"
    name = short_name(citations[0], words)
    if len(spots) == 1:
        [(spot, marks)] = spots.items()
        said = f"{marks} {', '.join(filter(None, [name, spot]))}"
    else:
        said = f"{name}: " + "; ".join(f"{marks} {spot}" for spot, marks in spots.items())
    return ReportParagraph("detail", [TextSpan(one_line(said))], anchor)


def short_name(citation: Citation, words: ReportLabels) -> str:
    if query := citation.query:
        return f"{words.query}: {'; '.join(place(source, words) for source in query.sources)}"
    if calculation := citation.calculation:
        return f"{words.calculation}: {calculation.expression} = {with_unit(calculation.result, calculation.unit)}"
    whole = place(replace(citation.source, page=None, locator=None), words)
    return f"{whole} ({words.model_written})" if citation.source.model_written else whole


def _details(citation: Citation, words: ReportLabels) -> Iterator[ReportParagraph]:
    if query := citation.query:
        yield plain("code", query.sql.strip())
        yield from (plain("detail", words.read.format(place(source, words))) for source in query.sources)
        yield from (plain("detail", note) for note in query.notes)
    elif calculation := citation.calculation:
        yield plain("code", f"{calculation.expression} = {with_unit(calculation.result, calculation.unit)}")
        for operand in calculation.inputs:
            where = place(operand.source, words) if operand.source else words.given
            value = ": ".join(filter(None, [with_unit(operand.value, operand.unit), one_line(operand.label)]))
            yield plain("detail", f"{value} ({where})")
    else:
        yield plain("detail", citation.headings.strip())
        yield plain("quote", citation.quote.strip())
        if citation.kind == "figure" or citation.source.model_written:
            yield plain("detail", words.model_written)
        elif citation.source.ocr_confidence is not None:
            yield plain("detail", words.recognised)


def place(source: Source, words: ReportLabels) -> str:
    title = source.title or source.key
    name = title if source.key in (title, "") else f"{title} ({source.key})"
    version = words.version.format(source.version) if source.version else ""
    return one_line(", ".join(filter(None, [name, version, _spot(source, words)])))


def _spot(source: Source, words: ReportLabels) -> str:
    return words.page.format(source.page) if source.page else words.locator(source.locator or "")
