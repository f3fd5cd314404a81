"""What a tool made, as evidence: a query's rows, a calculation, or a tool's own words."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from citewell.context.evidence import Evidence, evidence_of
from citewell.core.chunks import Chunk, ChunkPart, Passage, ToolOutput
from citewell.core.learning import Lesson
from citewell.core.results import Calculation, Citation, Learned, QueryColumn, QueryResult, Source, in_days, rounded
from citewell.core.tables import SEPARATOR
from citewell.language.sentences import sentences

_LONGEST_CELL, _LONGEST_NAME = 200, 40


def of_query(result: QueryResult, shown: int, columns: str = "") -> Evidence:
    """With as many rows as a model is shown. The citation has them all."""
    names = tuple(
        f"{column.name[:_LONGEST_NAME]} ({column.unit})"
        if column.unit and column.unit not in column.name
        else column.name[:_LONGEST_NAME]
        for column in result.columns
    )
    rows = [tuple(map(_spelled, row, result.columns)) for row in in_days(result).rows[:shown]]
    text, parts = "", list[ChunkPart]()
    for cells in (names, *rows):
        line = SEPARATOR.join(cells)
        parts.append(ChunkPart("row" if parts else "columns", len(text), len(text) + len(line), cells=cells))
        text += f"{line}\n"
    chunk = Chunk(text=text.rstrip("\n"), section=(), page=None, parts=tuple(parts), context="", columns=names)
    return _evidence(chunk, ToolOutput(kind="query", source=result.sources[0], query=result, columns=columns))


def of_calculation(calculation: Calculation) -> Evidence:
    text = f"{calculation.expression} = {grouped(calculation.result)} {calculation.unit}".strip()
    source = next((operand.source for operand in calculation.inputs if operand.source), _nowhere("calculate"))
    return _evidence(
        _prose(text, [(0, len(text))]), ToolOutput(kind="calculation", source=source, calculation=calculation)
    )


def of_words(tool: str, text: str, source: Source | None = None) -> Evidence:
    return _evidence(_prose(text, list(sentences(text))), ToolOutput(kind="tool", source=source or _nowhere(tool)))


def of_lesson(lesson: Lesson) -> Evidence:
    source = replace(_nowhere("lesson"), document_id=lesson.id, version=1)
    learned = Learned(id=lesson.id, run_id=lesson.run_id, sources=lesson.sources)
    chunk = _prose(lesson.text, list(sentences(lesson.text)))
    return _evidence(chunk, ToolOutput(kind="lesson", source=source, lesson=learned))


def of_citation(citation: Citation) -> Evidence:
    """What an earlier reply cited, so that a later one can cite it again."""
    source = citation.source
    if citation.query:
        return of_query(citation.query, max(citation.quote.count("\n"), 1))
    if citation.calculation:
        return of_calculation(citation.calculation)
    if citation.kind not in ("passage", "figure"):
        chunk = _prose(citation.quote, list(sentences(citation.quote)))
        return _evidence(
            chunk, ToolOutput(kind="lesson" if citation.lesson else "tool", source=source, lesson=citation.lesson)
        )
    above = f"{citation.headings}\n" if citation.headings else ""
    columns = tuple(citation.headings.rpartition("\n")[2].split(SEPARATOR)) if above else ()
    quoted = ChunkPart(
        "row" if above else "sentence",
        len(above),
        len(above) + len(citation.quote),
        source.boxes,
        source.locator,
        cells=tuple(citation.quote.split(SEPARATOR)) if above else (),
        ocr_confidence=source.ocr_confidence,
        model_written=source.model_written,
    )
    parts = (ChunkPart("columns", 0, len(above) - 1, cells=columns), quoted) if above else (quoted,)
    chunk = Chunk(
        text=above + citation.quote, section=source.section, page=source.page, parts=parts, context="", columns=columns
    )
    return evidence_of([_passage(chunk, source, None)])


def _spelled(value: str | int | bool | None, column: QueryColumn) -> str:
    if value is None:
        return "(missing)"
    if column.type in ("integer", "decimal") and not isinstance(value, bool):
        return grouped(str(value))
    if column.period and (day := re.match(r"(\d{4})-(\d\d)", str(value))):
        return {"year": day[1], "quarter": f"{day[1]}-Q{(int(day[2]) + 2) // 3}"}.get(column.period, day[0])
    return " ".join(str(value).split())[:_LONGEST_CELL]


def grouped(number: str) -> str:
    """As people write it. Four digits stay together, since they may be a year."""
    value = Decimal(rounded(number))
    if not value.is_finite():
        return number
    return f"{value:,f}" if abs(value) >= 10_000 else f"{value:f}"


def _prose(text: str, spans: Sequence[tuple[int, int]]) -> Chunk:
    return Chunk(
        text=text, section=(), page=None, parts=tuple(ChunkPart("sentence", *span) for span in spans), context=""
    )


def _nowhere(tool: str) -> Source:
    return Source(document_id="", key=tool, title=tool, version=0, section=(), page=None, boxes=(), locator=None)


def _evidence(chunk: Chunk, made: ToolOutput) -> Evidence:
    return evidence_of([_passage(chunk, made.source, made)])


def _passage(chunk: Chunk, source: Source, made: ToolOutput | None) -> Passage:
    sql = made.query.sql if made and made.query else None
    return Passage(
        # Negative, so that it is no stored chunk's, and the same for the same result.
        id=-1 - zlib.crc32(repr((chunk.text, sql or source.document_id)).encode()),
        build_id=0,
        position=0,
        chunk=chunk,
        document_id=source.document_id,
        key=source.key,
        title=source.title,
        version=source.version,
        made=made,
    )
