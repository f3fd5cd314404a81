"""Which of a table's first rows are its column headings."""

from collections.abc import Sequence
from itertools import pairwise

from citewell.ingest.parsers.sheets.grid import Area, Entry, Merges, Row
from citewell.ingest.parsers.sheets.shapes import FIGURES, column_shapes, is_bold, is_year, shape, wording
from citewell.ingest.parsers.sheets.units import bare_unit, title_unit

_MOST_ROWS = 5
_SAMPLE = 20


def below(rows: Sequence[Row], index: int) -> Sequence[Row]:
    """Some rows after `index`, which stop at an empty row once there are enough to judge by."""
    sample = rows[index + 1 : index + 1 + _SAMPLE]
    gaps = (i for i in range(2, len(sample)) if sample[i].number > sample[i - 1].number + 1)
    return sample[: next(gaps, len(sample))]


def heading_count(rows: Sequence[Row], start: int, merges: Merges) -> int:
    """How many rows from `start` are headings."""
    if not is_heading(rows[start], below(rows, start)):
        return 0
    end = start + 1
    while end < min(start + _MOST_ROWS, len(rows)) and _continues(rows[start:end], rows[end], below(rows, end), merges):
        end += 1
    return end - start


def is_heading(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row may name the columns of `body`. A row of words is taken to, unless it reads like the rest."""
    if body and _is_form_line(row) and _is_form_line(body[0]):
        return False
    if body and is_bold(row) and not is_bold(body[-1 if len(body) < 3 else 1]):
        return True
    words, figures = contrast(row, body)
    if words or figures:
        return words > figures
    if any("://" in entry.text or ("@" in entry.text and " " not in entry.text) for entry in row.cells.values()):
        return False
    own = wording(row)
    others = [other for other in map(wording, body) if other != own]
    return 2 * sum(any(other.get(col) == text for other in others) for col, text in own.items()) < len(own)


def contrast(row: Row, body: Sequence[Row]) -> tuple[int, int]:
    """How many of the row's cells are labels over figures, and how many are figures like any other."""
    shapes = column_shapes(body)
    series = _is_series(row) and not (body and _is_series(body[0]))
    labels = figures = 0
    for col, entry in row.cells.items():
        own, under = shape(entry), shapes.get(col)
        if own == "word":
            labels += under in FIGURES
        elif own in FIGURES:
            label = series or (own, under) == ("date", "number") or _is_lone_year(entry, col, body)
            labels, figures = labels + label, figures + (not label)
    return labels, figures


def is_unit_row(row: Row) -> bool:
    texts = [entry.text for entry in row.cells.values() if shape(entry) != "missing"]
    known = sum(bool(bare_unit(text)) or (text[0], text[-1]) in (("(", ")"), ("[", "]")) for text in texts)
    return bool(texts) and known == len(texts) and all(shape(entry) != "number" for entry in row.cells.values())


def implied_merges(header: Sequence[Row], columns: Sequence[int], merges: Merges) -> Merges:
    """The columns that each group's name stands over, where the file does not say: CSV has no merged cells."""
    implied: Merges = {}
    borders: set[int] = set()
    for row, under in pairwise(header):
        if is_unit_row(under):
            break
        borders |= row.cells.keys()
        if any((row.number, col) in merges for col in row.cells):
            continue
        free = under.cells.keys() - borders
        for col, entry in row.cells.items():
            left = right = col
            if col not in under.cells or (col == columns[0] and title_unit(entry.text)):
                continue
            while right + 1 in free:
                right += 1
            # A name set flush right ends its group, which then runs back to the spacing column or the labels.
            while right == col and col + 1 not in columns and left - 1 in free and left - 1 != columns[0]:
                left -= 1
            taken = any(area.holds(row.number, left) for area in implied.values())
            if left < right and not taken:
                implied[row.number, col] = Area(row.number, left, row.number, right)
    return implied


def _continues(header: Sequence[Row], row: Row, body: Sequence[Row], merges: Merges) -> bool:
    last = header[-1]
    if row.number > last.number + 1 or wording(row) == wording(header[0]):
        return False
    areas = [area for above in header for col in above.cells if (area := merges.get((above.number, col)))]
    if any(area.bottom >= row.number for area in areas):
        return True
    labels, figures = contrast(row, body)
    if figures or not body:
        return False
    first = min(min(other.cells) for other in (*header, row, *body))
    if is_unit_row(row) and (labels or first not in row.cells):
        return True
    if len(row.cells) < 2:
        return False
    split = any(area.top == last.number and {area.left, area.right} <= row.cells.keys() for area in areas)
    named = {col for above in header for col in above.cells} | {c for a in areas for c in range(a.left, a.right + 1)}
    unnamed = row.cells.keys() - named - {first}
    texts = list(wording(last).values())
    grouped = any(a == b for a, b in pairwise(texts))
    if labels:
        return split or bool(unnamed) or grouped or first not in row.cells or (is_bold(row) and not is_bold(body[0]))
    all_words = not set(column_shapes(body).values()) & set(FIGURES)
    sparse = 2 * len(last.cells) <= len(row.cells) + 1 and bool(unnamed) and len(header) == 1
    return all_words and is_heading(row, body) and (sparse or (split and is_bold(row)))


def _is_form_line(row: Row) -> bool:
    return len(row.cells) > 1 and row.cells[min(row.cells)].text.endswith(":")


def _is_series(row: Row) -> bool:
    """Whether the row's figures count up or down evenly, as years, months and weeks do across a table."""
    figures = [entry for entry in row.cells.values() if shape(entry) in FIGURES]
    if not all(entry.text.isdecimal() and len(entry.text) < 5 for entry in figures):
        return False
    steps = {int(b.text) - int(a.text) for a, b in pairwise(figures)}
    labelled = len(figures) < len(row.cells) and len(figures) > 3
    if steps in ({1}, {-1}):
        return is_year(figures[0]) or labelled
    return len(steps) == 1 and 0 not in steps and len(figures) > 2 and all(map(is_year, figures))


def _is_lone_year(entry: Entry, col: int, body: Sequence[Row]) -> bool:
    under = [row.cells[col] for row in body if col in row.cells]
    if entry.text[-1] == "년" or not is_year(entry) or not under:
        return False
    return not all(other.text.isdecimal() and len(other.text) == 4 and "1500" < other.text < "2200" for other in under)
