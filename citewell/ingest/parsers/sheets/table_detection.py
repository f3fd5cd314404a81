"""Finds the tables on a sheet: where each starts and ends, its titles, and which rows are its column headings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from citewell.core.lines import one_line
from citewell.ingest.parsers.sheets.cell_values import (
    FIGURES,
    bare_unit,
    column_shapes,
    has_figures,
    is_bold,
    is_note,
    is_sentence,
    is_year,
    shape,
    title_unit,
    wording,
)
from citewell.ingest.parsers.sheets.grid import CellRange, Merges, SheetCell, SheetRow

_LONGEST_PREAMBLE = 12
_CAPTION_LINES = 4
_LONGEST_CAPTION_LINE = 200


@dataclass
class DetectedTable:
    header: Sequence[SheetRow]
    body: list[SheetRow]
    titles: Sequence[str] = ()
    columns: list[int] = field(default_factory=list)
    """The sheet's columns that hold anything."""
    merges: Merges = field(default_factory=dict)

    @property
    def caption(self) -> str:
        return " — ".join(self.titles)

    @property
    def area(self) -> CellRange:
        top, bottom = (self.header or self.body)[0].number, (self.body or self.header)[-1].number
        return CellRange(top, self.columns[0], bottom, self.columns[-1])


def line_text(row: SheetRow) -> str:
    return " ".join(one_line(row.cells[col].text) for col in sorted(row.cells))


def lay_out(rows: Sequence[SheetRow], merges: Merges) -> Iterator[DetectedTable | SheetRow]:
    """The region's tables, and each row that belongs to none."""
    start, tables = 0, 0
    while start < len(rows):
        top = _table_top(rows, start, merges)
        lead = list(_single_columns(rows[start:top], alone=start == 0 and top == len(rows)))
        yield from lead
        if top == len(rows):
            return
        first = top + heading_count(rows, top, merges)
        body, start = _body(rows, rows[top:first], first, rows[start:top], merges)
        header = rows[top:first]
        if start - top == 1 and (tables or start < len(rows)):
            yield rows[top]
            continue
        tables += 1
        yield _table(header, body, _titles(lead), merges)


def _table(header: Sequence[SheetRow], body: list[SheetRow], titles: Sequence[str], merges: Merges) -> DetectedTable:
    rows = (*header, *body)
    columns = sorted({col for row in rows for col in row.cells})
    own = (
        {(r.number, c): merges[r.number, c] for r in rows for c in r.cells if (r.number, c) in merges} if merges else {}
    )
    return DetectedTable(header, body, titles, columns, own | implied_merges(header, columns, merges))


def _titles(lead: Sequence[DetectedTable | SheetRow]) -> list[str]:
    lines = takewhile(lambda item: isinstance(item, SheetRow), reversed(lead))
    texts = [line_text(row) for row in lines if isinstance(row, SheetRow)]
    own = takewhile(lambda text: not is_note(text) or title_unit(text), texts)
    return [text for text in own if len(text) <= _LONGEST_CAPTION_LINE][:_CAPTION_LINES][::-1]


def _table_top(rows: Sequence[SheetRow], start: int, merges: Merges) -> int:
    """Where the next table of several columns starts, past its titles and any details of an export."""
    top = next((i for i in range(start, len(rows)) if len(rows[i].cells) > 1), len(rows))
    if top == len(rows):
        return top
    for index in range(top + 1, min(top + _LONGEST_PREAMBLE, len(rows) - 1) + 1):
        if _is_preamble(rows[top:index], rows[index], below(rows, index), merges):
            top = index
            break
    while top > start and _names_groups(rows[top - 1], rows[top], merges):
        top -= 1
    return top


def _is_preamble(lines: Sequence[SheetRow], row: SheetRow, body: Sequence[SheetRow], merges: Merges) -> bool:
    """Whether `lines` are details such as "Exported, 1 March", and the table starts at `row`."""
    labels, figures = contrast(row, body)
    if len(row.cells) < 2 or figures > labels or not is_heading(row, body):
        return False
    apart = row.number > lines[-1].number + 1
    widest = max(len(line.cells) for line in lines)
    if widest >= len(row.cells) and not (apart and labels and len(lines) == 1 and widest == 2):
        return False
    if widest > 2 and not (apart and 2 * widest <= len(row.cells) + 2):
        return False
    wide = [line for line in lines if len(line.cells) > 1]
    kinds = {shape(line.cells[max(line.cells)]) for line in wide[1:]}
    if len(wide) > 2 and len(kinds) == 1 and (kinds != {"word"} or is_bold(wide[0])):
        return False
    if apart:
        return bool(body)
    return bool(labels or lines[-1].cells[min(lines[-1].cells)].text.endswith(":")) and not _names_groups(
        lines[-1], row, merges
    )


def _names_groups(line: SheetRow, row: SheetRow, merges: Merges) -> bool:
    """Whether `line` names groups of the columns that `row` names, and is not a title."""
    if row.number > line.number + 1:
        return False
    left, right = min(row.cells), max(row.cells)
    cols = [
        col for col, entry in line.cells.items() if not (title_unit(entry.text) and col in (min(line.cells), right))
    ]
    areas = [merges[line.number, col] for col in line.cells if (line.number, col) in merges]
    if any(area.bottom > line.number for area in areas):
        return True
    if len(line.cells) == 1 and areas:
        # A title is merged over all the columns, a group's name over some.
        return bool(cols) and areas[0].left > left
    if len(cols) < 2:
        return bool(cols) and left < cols[0] < right and not is_sentence(line.cells[cols[0]].text)
    pair = cols == [left, left + 1]
    return bool(areas) or not (pair or (cols == [left, right] and has_figures(line)))


def _body(
    rows: Sequence[SheetRow], header: Sequence[SheetRow], first: int, lead: Sequence[SheetRow], merges: Merges
) -> tuple[list[SheetRow], int]:
    """The rows under the headings, without repeats of these, and where the next thing starts."""
    repeats, titles = [wording(row) for row in header], [wording(row) for row in lead[-_LONGEST_PREAMBLE:]]
    probes = {text for repeat in repeats for text in repeat.values()}
    columns = {col for row in (*header, *rows[first : first + 1]) for col in row.cells}
    body: list[SheetRow] = []
    end = first
    for index in range(first, len(rows)):
        row = rows[index]
        if len(row.cells) == 1:
            continue
        lines = rows[end:index]
        apart = index > 0 and row.number - rows[end - 1].number > len(lines) + 1
        if next(iter(row.cells.values())).text.casefold() in probes and wording(row) in repeats:
            lines = [line for line in lines if wording(line) not in titles]
            if body and len(_data_among(lines, rows[end - 1], body, merges)) < len(lines):
                break
            body += lines
        elif body and (apart or lines) and _starts_anew(rows, index, header, body, columns, apart and bool(lines)):
            break
        else:
            body += [*lines, row]
            columns |= row.cells.keys()
        end = index + 1
    else:
        index = len(rows)
    last = _data_among(rows[end:index], rows[end - 1], body, merges)
    return body + last, end + len(last)


def _starts_anew(
    rows: Sequence[SheetRow],
    index: int,
    header: Sequence[SheetRow],
    body: Sequence[SheetRow],
    columns: set[int],
    titled: bool,
) -> bool:
    """Whether a row that follows a break is no row of the table so far."""
    row, after = rows[index], below(rows, index)
    if 2 * len(row.cells.keys() & columns) < len(row.cells):
        return True
    recent = body[-8:]
    if _holds_amount_like_year(row, header, body, titled):
        return False
    if row.cells.keys() == recent[-1].cells.keys() and not titled and not is_bold(row):
        same = all(shape(entry) == shape(recent[-1].cells[col]) for col, entry in row.cells.items())
        if same and not (after and contrast(row, after[:2])[0]):
            return False
    labels, figures = contrast(row, recent)
    if labels > figures:
        own = contrast(row, after)
        footer = len(row.cells) < len(columns) and not any(map(has_figures, after))
        return own[0] > own[1] or labels > 1 or 2 * len(row.cells) <= len(columns) or titled or footer
    if not after:
        return False
    labels, figures = contrast(row, after)
    if labels > figures:
        # Words over figures where the table so far had words, or the years of a second table.
        return True
    if figures:
        return False
    other_columns = row.cells.keys() != columns and row.cells.keys() == after[0].cells.keys()
    wider = not row.cells.keys() <= columns
    return (is_bold(row) and not is_bold(after[0])) or (other_columns and (titled or wider))


def _holds_amount_like_year(row: SheetRow, header: Sequence[SheetRow], body: Sequence[SheetRow], titled: bool) -> bool:
    """Whether "Rent, 2000" after a break is one more row, and not the headings of a table for that year."""
    years = [col for col, entry in row.cells.items() if is_year(entry)]
    if len(years) != 1 or is_bold(row) or any(is_year(entry) for above in header for entry in above.cells.values()):
        return False
    grouped = len(body[0].cells) == 1 or body[-1].number - body[0].number >= len(body)
    shapes = column_shapes(body[-8:])
    return (grouped or not titled) and all(shapes.get(col) == shape(entry) for col, entry in row.cells.items())


def _data_among(
    lines: Sequence[SheetRow], before: SheetRow, body: Sequence[SheetRow], merges: Merges
) -> list[SheetRow]:
    """Those of the one-cell rows at a table's foot that are short rows of it, and not notes."""
    shapes = column_shapes(body[-8:]) if lines else {}
    kept: list[SheetRow] = []
    for line in lines:
        ((col, entry),) = line.cells.items()
        area = merges.get((line.number, col))
        figure = shape(entry) in FIGURES and shapes.get(col) == shape(entry)
        prose = is_note(entry.text) or is_sentence(entry.text) or bool(area and area.right > area.left)
        misfit = shapes.get(col) in FIGURES and shape(entry) == "word"
        if not figure and (prose or misfit or line.number > (kept or [before])[-1].number + 1):
            break
        kept.append(line)
    return kept


def _single_columns(lines: Sequence[SheetRow], *, alone: bool) -> Iterator[DetectedTable | SheetRow]:
    """Lines of text, among which a heading over a run of values is a table of one column."""
    table: DetectedTable | None = None
    lead: list[SheetRow] = []
    runs = list(bands(lines)) if lines else []
    if len(runs) == len(lines) > 3 and all(map(has_figures, lines[1:])):
        runs = [lines]
    for band in runs:
        col = min(band[-1].cells)
        if table and all(row.cells.keys() == set(table.columns) for row in band) and _goes_on(table, band):
            table.body += band
            continue
        top = _column_top(band, alone) if all(row.cells.keys() == {col} for row in band) else None
        yield from [table] if table else []
        table = None
        lead += band[:top]
        yield from band[:top]
        if top is not None:
            first = top + (not has_figures(band[top]))
            table, lead = DetectedTable(band[top:first], list(band[first:]), _titles(lead[-_CAPTION_LINES:]), [col]), []
    yield from [table] if table else []


def _goes_on(table: DetectedTable, band: Sequence[SheetRow]) -> bool:
    if has_figures(table.body[0]):
        return has_figures(band[0])
    return not any(is_note(text) or is_sentence(text) for text in map(line_text, band)) and not has_figures(band[-1])


def _column_top(band: Sequence[SheetRow], alone: bool) -> int | None:
    figures = [i for i, row in enumerate(band) if has_figures(row)]
    if len(figures) > (0 if alone and len(band) > 1 else 1) and 2 * len(figures) > len(band) - figures[0]:
        return max(figures[0] - 1, 0)
    listed = alone and len(band) > 2 and not any(is_sentence(line_text(row)) for row in band[:20])
    return 0 if listed else None


_MOST_GAPS_TRIED = 50


def regions(rows: Sequence[SheetRow]) -> list[Sequence[SheetRow]]:
    """Groups of rows with nothing beside them, from the top left."""
    found: list[Sequence[SheetRow]] = []
    for strip in _strips(rows):
        stacked: list[SheetRow] = []
        for band in bands(strip):
            first, *beside = _strips(band) if 2 < len(band) < len(strip) else [band]
            stacked += first
            found += beside
        found.append(stacked)
    return sorted(found, key=lambda region: (region[0].number, min(region[0].cells)))


def bands(rows: Sequence[SheetRow]) -> Iterator[Sequence[SheetRow]]:
    """The runs of rows between empty ones."""
    cuts = [i for i in range(1, len(rows)) if rows[i].number > rows[i - 1].number + 1]
    for start, end in pairwise([0, *cuts, len(rows)]):
        yield rows[start:end]


def _strips(rows: Sequence[SheetRow]) -> Iterator[Sequence[SheetRow]]:
    # A title by itself in its row may stand over the gap.
    used = sorted({col for row in rows if len(row.cells) > 1 for col in row.cells})
    gaps = [(a, b) for a, b in pairwise(used) if b > a + 1][:_MOST_GAPS_TRIED]
    for number, (last, following) in enumerate(gaps):
        end = gaps[number + 1][0] if number + 1 < len(gaps) else used[-1]
        left = _within(rows, 0, following - 1)
        if _are_apart(left, _within(rows, following, end), following - last - 1):
            yield left
            rows = _within(rows, following, None)
    yield rows


def _within(rows: Sequence[SheetRow], first: int, last: int | None) -> list[SheetRow]:
    cut = (
        SheetRow(row.number, {c: entry for c, entry in row.cells.items() if c >= first and (last is None or c <= last)})
        for row in rows
    )
    return [row for row in cut if row.cells]


def _are_apart(left: Sequence[SheetRow], right: Sequence[SheetRow], gap: int) -> bool:
    wide_left, wide_right = ([row for row in side if len(row.cells) > 1] for side in (left, right))
    if len(wide_left) < 2:
        return False
    if len(wide_right) < 2:
        # Remarks in the margin have no heading beside the table's, and no figures.
        beside = {row.number for row in right}
        return (
            wide_left[0].number not in beside
            and wide_left[1].number != right[0].number
            and not any(map(has_figures, right[:20]))
        )
    shared = {row.number for row in left} & {row.number for row in right}
    if 2 * len(shared) < min(len(wide_left), len(wide_right)):
        return True
    if _starts_beside_data(wide_left, wide_right) or _starts_beside_data(wide_right, wide_left):
        return True
    return _are_twins(wide_left, wide_right, gap)


def _starts_beside_data(side: Sequence[SheetRow], other: Sequence[SheetRow]) -> bool:
    labels, figures = contrast(side[0], below(side, 0))
    index = next((i for i, row in enumerate(other) if row.number == side[0].number), None)
    return index is not None and labels > figures and contrast(other[index], below(other, index))[1] > 0


def _are_twins(left: Sequence[SheetRow], right: Sequence[SheetRow], gap: int) -> bool:
    """Whether two sides whose headings are level are each a table, with labels of its own."""
    shapes = column_shapes(below(right, 0))
    first = min(shapes)
    if right[-1].number > left[-1].number and has_figures(right[-1]):
        return True
    if _first_text(left[0]) == _first_text(right[0]) and shapes[first] == column_shapes(below(left, 0)).get(
        min(left[0].cells)
    ):
        return True
    if shapes[first] == "number" or not set(shapes.values()) & set(FIGURES):
        return False
    unbroken = right[-1].number - right[0].number + 1 == len(right)
    numbers = "number" in shapes.values() and "number" in column_shapes(below(left, 0)).values()
    ends_early = unbroken and any(
        first - gap - 1 in row.cells for row in left[-2:] if row.number > right[-1].number + 1
    )
    return numbers and (gap > 1 or ends_early)


def _first_text(row: SheetRow) -> str:
    return row.cells[min(row.cells)].text


_MOST_ROWS = 5
_SAMPLE = 20


def below(rows: Sequence[SheetRow], index: int) -> Sequence[SheetRow]:
    """Some rows after `index`, which stop at an empty row once there are enough to judge by."""
    sample = rows[index + 1 : index + 1 + _SAMPLE]
    gaps = (i for i in range(2, len(sample)) if sample[i].number > sample[i - 1].number + 1)
    return sample[: next(gaps, len(sample))]


def heading_count(rows: Sequence[SheetRow], start: int, merges: Merges) -> int:
    """How many rows from `start` are headings."""
    if not is_heading(rows[start], below(rows, start)):
        return 0
    end = start + 1
    while end < min(start + _MOST_ROWS, len(rows)) and _continues(rows[start:end], rows[end], below(rows, end), merges):
        end += 1
    return end - start


def is_heading(row: SheetRow, body: Sequence[SheetRow]) -> bool:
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


def contrast(row: SheetRow, body: Sequence[SheetRow]) -> tuple[int, int]:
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


def is_unit_row(row: SheetRow) -> bool:
    texts = [entry.text for entry in row.cells.values() if shape(entry) != "missing"]
    known = sum(bool(bare_unit(text)) or (text[0], text[-1]) in (("(", ")"), ("[", "]")) for text in texts)
    return bool(texts) and known == len(texts) and all(shape(entry) != "number" for entry in row.cells.values())


def implied_merges(header: Sequence[SheetRow], columns: Sequence[int], merges: Merges) -> Merges:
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
                implied[row.number, col] = CellRange(row.number, left, row.number, right)
    return implied


def _continues(header: Sequence[SheetRow], row: SheetRow, body: Sequence[SheetRow], merges: Merges) -> bool:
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


def _is_form_line(row: SheetRow) -> bool:
    return len(row.cells) > 1 and row.cells[min(row.cells)].text.endswith(":")


def _is_series(row: SheetRow) -> bool:
    """Whether the row's figures count up or down evenly, as years, months and weeks do across a table."""
    figures = [entry for entry in row.cells.values() if shape(entry) in FIGURES]
    if not all(entry.text.isdecimal() and len(entry.text) < 5 for entry in figures):
        return False
    steps = {int(b.text) - int(a.text) for a, b in pairwise(figures)}
    labelled = len(figures) < len(row.cells) and len(figures) > 3
    if steps in ({1}, {-1}):
        return is_year(figures[0]) or labelled
    return len(steps) == 1 and 0 not in steps and len(figures) > 2 and all(map(is_year, figures))


def _is_lone_year(entry: SheetCell, col: int, body: Sequence[SheetRow]) -> bool:
    under = [row.cells[col] for row in body if col in row.cells]
    if entry.text[-1] == "년" or not is_year(entry) or not under:
        return False
    return not all(other.text.isdecimal() and len(other.text) == 4 and "1500" < other.text < "2200" for other in under)
