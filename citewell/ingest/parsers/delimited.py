"""CSV, TSV and their kin. Rows are numbered by record, so a quoted line break does not start one."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.charsets import decoded
from citewell.ingest.parsers.sheets.cell_values import ERROR, read_number
from citewell.ingest.parsers.sheets.extraction import assemble
from citewell.ingest.parsers.sheets.grid import CellCount, OmissionCause, Omissions, Sheet, SheetCell, tidy

# The first wins a tie, since commas are the likeliest to stand inside values.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t ]*\n?', re.I)
_DRAWN = re.compile(r"```\w*\s*|[|+ :]*-{3,}(?:[|+][-|+ :]*)\s*")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_TIGHT_COMMA = re.compile(r",\S")
_SAMPLE_ROWS = 200
_LONGEST_FIELD = 2**31 - 1


def parse(path: Path) -> Parsed:
    csv.field_size_limit(_LONGEST_FIELD)
    content, doubts = decoded(path.read_bytes())
    lines = [f"{line}\n" for line in content.split("\n")]
    lines = ["\n" if line[0] in "`|+-" and _DRAWN.fullmatch(line) else line for line in lines]
    if declared := _DECLARED.fullmatch(lines[0]):
        lines[0] = "\n"
    separator = declared[1] if declared else _separator(lines)
    if separator == ",":
        _quote_titles(lines)
    sheet, omissions, count = Sheet("", comma_separated=separator == ","), Omissions(), CellCount()
    records = []
    for number, (fields, closed) in enumerate(_records(lines, separator), 1):
        count.add(len(fields) - fields.count(""))
        records.append(fields)
        if not closed:
            omissions.note(OmissionCause.OPEN_QUOTE, sheet.place(number, 1))
    for number, fields in enumerate(records, 1):
        if cells := {col: _entry(text) for col, text in enumerate(map(tidy, fields), 1) if text}:
            sheet.rows[number] = cells
    parsed = assemble([sheet], omissions)
    return replace(parsed, warnings=(*doubts, *parsed.warnings))


def _quote_titles(lines: list[str]) -> None:
    """Keeps "Sales, March" whole above a table whose own commas have no space after them."""
    top = next((i for i, line in enumerate(lines[:_SAMPLE_ROWS]) if _TIGHT_COMMA.search(line) or '"' in line), 0)
    figures = [any(read_number(field.strip()) for field in line.split(",")) for line in lines[top : top + 2]]
    if figures == [False, True] and all(_TIGHT_COMMA.search(line) for line in lines[top : top + 2]):
        lines[:top] = [f'"{line.strip()}"\n' for line in lines[:top]]


def _entry(text: str) -> SheetCell:
    if text[0] in "#E" and ERROR.fullmatch(text):
        return SheetCell(text, "error")
    # Exports write ="007" so that Excel keeps the zeros.
    if text[0] == "=" and (kept := _KEPT_AS_TEXT.fullmatch(text)) and kept[1]:
        return SheetCell(kept[1], "code", kept[1])
    return SheetCell(text)


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], bool]]:
    """Each record, and whether its quotes are closed. A stray quote spoils no line but its own."""
    start = 0
    while start < len(lines):
        first, rest = start, (lines[i] for i in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for fields in reader:
                start = first + reader.line_num
                yield fields, True
            return
        except csv.Error:
            # Databases write a quote inside a value with a backslash before it.
            line = lines[start].rstrip("\n").replace('\\"', '""')
            closed = line.count('"') % 2 == 0
            loose = csv.reader([line], delimiter=separator, skipinitialspace=True)
            yield next(loose) if closed else line.split(separator), closed
            start += 1


def _separator(lines: Sequence[str]) -> str:
    """The one that parts most rows, and most evenly. `csv.Sniffer` is misled by titles and decimal commas."""
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_ROWS))
    best = max(_SEPARATORS, key=lambda separator: _fit(sample, separator))
    if not sample or best in sample[0]:
        return best
    parted = [line for line in sample if best in line]
    numbers = best == "," and all(read_number(line.strip()) for line in parted)
    # One column, whose values hold commas or semicolons of their own.
    if numbers or (3 * len(parted) < len(sample) and best not in "\t" and all(f"{best} " in line for line in parted)):
        return _NO_SEPARATOR
    return best


def _fit(lines: Sequence[str], separator: str) -> float:
    records = [fields for fields, _ in _records(lines, separator)]
    widths = Counter(len(fields) for fields in records if len(fields) > 1)
    if not widths:
        return -1
    # Under the wrong separator, quotes are left inside the fields.
    torn = sum(any(field.count('"') % 2 for field in fields) for fields in records)
    return (widths.total() + max(widths.values()) / 2 - torn / 2) / len(records)
