"""What a cell or a row looks like, before its column is typed. The layout of a sheet is read from this."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from citewell.ingest.parsers.sheets.dates import read_date, read_time
from citewell.ingest.parsers.sheets.grid import Entry, Row
from citewell.ingest.parsers.sheets.numbers import read_number

Shape = Literal["word", "missing", "number", "date", "boolean"]
FIGURES = ("number", "date", "boolean")

ERROR = re.compile(r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)|Err:\d{3}")
_MISSING = re.compile(r"[$€£₩]? ?[-–—−]{1,3}|\.{1,3}|…|\?|n/?a|n\.a\.?|nan|null|none|nil|\\N|없음|해당 ?없음", re.I)
_YEAR = re.compile(r"(?:19|20)\d\d")
_NOTE = re.compile(r"[*※†‡]|\(?[a-z\d]\) |\[\w\]|(?:notes?|sources?|주|출처|자료|비고|참고) ?\d?[:)]", re.I)


def is_missing(entry: Entry) -> bool:
    """Whether the cell stands for no value, as a dash or `n/a` does among numbers."""
    return entry.kind == "error" or (entry.kind == "written" and bool(_MISSING.fullmatch(entry.text)))


@lru_cache(maxsize=4096)
def shape(entry: Entry) -> Shape:
    if entry.kind in ("date", "datetime", "time"):
        return "date"
    if entry.kind == "boolean" or entry.text.lower() in ("true", "false"):
        return "boolean"
    if is_missing(entry):
        return "missing"
    if entry.kind != "written" or read_number(entry.text):
        return "number"
    return "date" if read_date(entry.text) or read_time(entry.text) else "word"


def column_shapes(rows: Iterable[Row]) -> dict[int, Shape]:
    """Each column's commonest shape. A figure wins a tie with words."""
    seen: defaultdict[int, Counter[Shape]] = defaultdict(Counter)
    for row in rows:
        for col, entry in row.cells.items():
            if (found := shape(entry)) != "missing":
                seen[col][found] += 1
    return {col: max(counts, key=lambda found: (counts[found], found != "word")) for col, counts in seen.items()}


def is_year(entry: Entry) -> bool:
    return bool(_YEAR.fullmatch(entry.text))


def has_figures(row: Row) -> bool:
    return any(shape(entry) in FIGURES for entry in row.cells.values())


def is_bold(row: Row) -> bool:
    return all(entry.bold for entry in row.cells.values())


def is_note(text: str) -> bool:
    return bool(_NOTE.match(text))


def is_sentence(text: str) -> bool:
    words = len(text.split())
    return words > 10 or (words > 3 and text.endswith((".", "!", "?")))


def wording(row: Row) -> dict[int, str]:
    return {col: entry.text.casefold() for col, entry in row.cells.items()}
