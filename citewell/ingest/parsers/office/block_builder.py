"""From a document's content to blocks with locators, and to warnings about what was left out.

This is also where unmarked headings are recognised, and data tables are told from those that only lay out a page.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from citewell.core.blocks import Block, BlockKind, Box, Cell, Line, Parsed, ParseWarning
from citewell.core.data_tables import DataTable
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_CELLS
from citewell.core.locators import counted, covering
from citewell.core.tables import SEPARATOR, table_block
from citewell.ingest.parsers.nested import NestedFiles, located_in
from citewell.ingest.parsers.office.content import (
    Aside,
    EmbeddedFile,
    Item,
    OfficeFigure,
    OfficeParagraph,
    OfficeTable,
    OmissionReason,
    Omitted,
    TableCell,
    asides,
    text_of,
)
from citewell.ingest.parsers.office.embedded import read_embedded
from citewell.ingest.parsers.outline import with_sections

_PLACES_IN_WARNING = 10
_LONGEST_CAPTION = 300
_TABLE_LABEL = re.compile(r"[<\[(]?(?:table|tabelle|tableau|tabla|tab\.|표|表) ?[A-Z]?[-.]?\d", re.I)
_FIGURE_LABEL = re.compile(r"[<\[(]?(?:figure|fig\.|chart|abbildung|figura|그림|図|图) ?[A-Z]?[-.]?\d", re.I)
_SENTENCE = re.compile(r"^\D*\d[\d.-]*(?: [a-z]|[은는이가을를에의])")
_UNITS = re.compile(r"[(\[] ?(?:단위|units?\b|in (?:thousands|millions|billions))[^)\]]*[)\]]", re.I)


def document(title: str, body: Iterable[Item], margins: Iterable[tuple[str, Sequence[Item]]]) -> Parsed:
    """A word processor's document. `margins` are its headers and footers by name; each line is kept once."""
    assembly = OfficeBlockBuilder()
    blocks: list[Block] = []
    seen: set[str] = set()
    for place, content in margins:
        lines = dict.fromkeys(text_of([item], " ") for item in content if not isinstance(item, OfficeFigure))
        # A logo on every page is not worth a warning.
        rest = [item for item in asides(content) if not _is_picture(item)]
        blocks += assembly.blocks([OfficeParagraph(" ".join(line for line in lines if line not in seen)), *rest], place)
        seen.update(lines)
    items = list(_captioned(list(without_layout(body))))
    settle_headings(items)
    blocks += assembly.blocks(items)
    paragraphs = [item for item in items if isinstance(item, OfficeParagraph)]
    shown = next((item.line for item in paragraphs if item.role == "title"), "")
    opening = (
        paragraphs[0].line if [item.level for item in paragraphs].count(1) == 1 and paragraphs[0].level == 1 else ""
    )
    # The stated title comes last, since it often survives from the template or an earlier document.
    return Parsed(
        title=shown or opening or title,
        blocks=with_sections(blocks),
        warnings=assembly.warnings(),
        tables=tuple(assembly.tables),
    )


class OfficeBlockBuilder:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._omitted: dict[OmissionReason, Counter[str]] = {}
        self._latest, self._place = "the start", ""
        self._files = NestedFiles("object")
        self._read: dict[tuple[str, Box | None], bool] = {}
        self._embedded_warnings: list[ParseWarning] = []
        self.tables: list[DataTable] = []
        """The typed tables of embedded workbooks."""

    def blocks(self, items: Iterable[Item], place: str = "") -> list[Block]:
        """Everything is located at `place` or, without one, by counting the paragraphs that hold text."""
        self._latest, self._place = place or self._latest, place
        blocks: list[Block] = []
        run: list[tuple[OfficeParagraph, str]] = []
        notes: list[Block] = []
        for item in items:
            if isinstance(item, Aside):
                notes += self._aside(item)
                continue
            if run and not _continues(item, run[0][0]):
                blocks.append(_joined(run))
                run = []
            if not run:
                blocks += notes
                notes = []
            if isinstance(item, OfficeTable):
                blocks += self._table(item, place)
                continue
            self._latest = place or self._next("", "figure" if isinstance(item, OfficeFigure) else "paragraph")
            if isinstance(item, OfficeFigure):
                blocks.append(Block(kind="figure", text=text_of([item]), locator=self._latest, picture=item.stored_at))
            else:
                run.append((item, self._latest))
        return [*blocks, *([_joined(run)] if run else []), *notes]

    def warnings(self) -> tuple[ParseWarning, ...]:
        warnings = []
        for reason, amounts in self._omitted.items():
            code, opening, unit = reason.value
            places, total = list(amounts), amounts.total()
            more = f" and {len(places) - _PLACES_IN_WARNING} more places" if len(places) > _PLACES_IN_WARNING else ""
            where = "; ".join(places[:_PLACES_IN_WARNING]) + more
            warnings.append(ParseWarning(code, f"{opening}: {total:,} {unit}{'s' * (total != 1)}, near {where}."))
        return (*warnings, *self._embedded_warnings)

    def _next(self, place: str, unit: str) -> str:
        self._counts[place, unit] += 1
        name = f"picture {self._counts[place, unit]}" if unit == "figure" else f"{unit} {self._counts[place, unit]}"
        return f"{place}, {name}" if place else name

    def _table(self, table: OfficeTable, place: str) -> list[Block]:
        name = self._next(place, "chart" if table.chart else "table")
        blocks = [block_of(table, f"{name}, ")]
        for cell in table.cells:
            self._latest = f"{name}, {counted('row', cell.row + 1)}"
            for aside in asides(cell.content):
                blocks += self._aside(aside)
        self._latest = place or name
        return blocks

    def _aside(self, item: Aside) -> list[Block]:
        if isinstance(item, EmbeddedFile):
            return self._embedded(item)
        if isinstance(item, Omitted):
            self._omitted.setdefault(item.reason, Counter())[self._latest] += item.amount
            return []
        note = Block(kind="footnote", text=text_of(item.content, " "), locator=item.name)
        return [note, *(block for aside in asides(item.content) for block in self._aside(aside))]

    def _embedded(self, file: EmbeddedFile) -> list[Block]:
        """A picture's text is located where the picture is. One that is shown again, as a logo is, is read once."""
        key, parsed = (file.part, file.crop), None
        if key not in self._read:
            parsed = read_embedded(file, self._files)
            self._read[key] = parsed is not None
        if not self._read[key]:
            self._aside(Omitted(OmissionReason.PICTURE if file.crop else OmissionReason.OBJECT))
        if parsed is None:
            return []
        parsed = located_in(self._latest if file.crop else self._next(self._place, "object"), parsed)
        self.tables += parsed.tables
        self._embedded_warnings += parsed.warnings
        # Its headings would put the rest of the document under them. The name of an only sheet says nothing.
        lone_sheet = parsed.tables and sum(block.kind == "heading" for block in parsed.blocks) == 1
        blocks = (block for block in parsed.blocks if not (lone_sheet and block.kind == "heading"))
        return [replace(block, kind="paragraph", level=0) if block.kind == "heading" else block for block in blocks]


def _is_picture(item: Aside) -> bool:
    return item.crop is not None if isinstance(item, EmbeddedFile) else item == Omitted(OmissionReason.PICTURE)


def _kind(paragraph: OfficeParagraph) -> BlockKind:
    if paragraph.level:
        return "heading"
    return "list" if paragraph.role == "item" else "code" if paragraph.role == "code" else "paragraph"


def _continues(item: Item, first: OfficeParagraph) -> bool:
    return isinstance(item, OfficeParagraph) and not item.opens_box and _kind(item) == _kind(first) in ("list", "code")


def _joined(run: Sequence[tuple[OfficeParagraph, str]]) -> Block:
    kind = _kind(run[0][0])
    outermost = min(paragraph.depth for paragraph, _ in run)
    texts, lines, start = [], [], 0
    for paragraph, place in run:
        indent = "  " * (paragraph.depth - outermost)
        texts.append(paragraph.text if kind == "code" else indent + paragraph.line)
        lines.append(Line(start, start + len(texts[-1]), locator=place))
        start += len(texts[-1]) + 1
    return Block(
        kind=kind,
        text="\n".join(texts),
        level=run[0][0].level,
        locator=covering(place for _, place in run),
        lines=tuple(lines) if len(run) > 1 else (),
    )


def _captioned(items: Sequence[Item]) -> Iterator[Item]:
    """Moves each caption into the table or figure beside it. A table's is looked for above first, a figure's below."""
    shown = [item for item in items if not isinstance(item, Aside)]
    taken: set[int] = set()
    for first_choice in (True, False):
        for index, item in enumerate(shown):
            if not isinstance(item, OfficeTable | OfficeFigure) or (item.caption and not first_choice):
                continue
            step = -1 if isinstance(item, OfficeTable) == first_choice else 1
            for at in (index + step, index + 2 * step):
                beside = shown[at] if 0 <= at < len(shown) else None
                if not isinstance(beside, OfficeParagraph) or id(beside) in taken or not _describes(beside, item):
                    break
                item.caption = f"{beside.line} {item.caption}".strip()
                taken.add(id(beside))
                if not _UNITS.fullmatch(beside.line):
                    break
    return (item for item in items if id(item) not in taken)


def _describes(paragraph: OfficeParagraph, item: OfficeTable | OfficeFigure) -> bool:
    text = paragraph.line
    if paragraph.level or len(text) > _LONGEST_CAPTION:
        return False
    tabular = isinstance(item, OfficeTable) and not item.chart
    own, other = (_TABLE_LABEL, _FIGURE_LABEL) if tabular else (_FIGURE_LABEL, _TABLE_LABEL)
    if paragraph.role == "caption":
        return not other.match(text)
    return bool(tabular and _UNITS.fullmatch(text)) or bool(own.match(text) and not _SENTENCE.search(text))


_LONGEST_HEADING = 200
_LONGEST_GUESS = 100
_LARGER = 1.2
_DOTTED = re.compile(r"\d+(?:\.\d+)*")
_NUMBERED = re.compile(r"(?:(?:[A-Z]|[IVX]+|\d+(?:\.\d+)*)\.|(?:CHAPTER|ARTICLE|SECTION|PART) \w+\W*) [A-Z]{3}")
_KOREAN_DIVISIONS = "편장절관조"
_KOREAN_DIVISION = re.compile(rf"제 ?\d+ ?([{_KOREAN_DIVISIONS}])(?:의 ?\d+)?(?: ?\([^)]*\)$|(?<!조) [^.]{{1,30}}$)")


def settle_headings(items: Sequence[Item]) -> None:
    paragraphs = [item for item in items if isinstance(item, OfficeParagraph)]
    for paragraph in paragraphs:
        # Contracts set whole clauses in heading styles, to have them numbered.
        longest = _LONGEST_GUESS if paragraph.text.endswith((".", ";")) else _LONGEST_HEADING
        if paragraph.level and len(paragraph.line) > longest:
            paragraph.level, paragraph.role = 0, "item" if paragraph.marker else "text"
    if not any(paragraph.level for paragraph in paragraphs):
        _guess(paragraphs, last=items[-1] if items else None)
    titles = [paragraph for paragraph in paragraphs if paragraph.role == "title"]
    if titles:
        for paragraph in paragraphs:
            paragraph.level = 1 if paragraph.role == "title" else paragraph.level and paragraph.level + 1


def could_head(paragraph: OfficeParagraph) -> bool:
    text = paragraph.line
    return len(text) <= _LONGEST_GUESS and not text.endswith((".", ",", ";", "。")) and any(map(str.isalpha, text))


def _guess(paragraphs: Sequence[OfficeParagraph], last: Item | None) -> None:
    """Short paragraphs that are bold, large or numbered capitals, ranked by size and then by their numbers."""
    sizes: Counter[float] = Counter()
    for paragraph in paragraphs:
        sizes[paragraph.size] += len(paragraph.text)
    body_size = max(sizes, key=lambda size: sizes[size], default=0)
    bold_body = any(paragraph.bold and not could_head(paragraph) for paragraph in paragraphs) and all(
        paragraph.bold for paragraph in paragraphs
    )
    headings = [
        paragraph
        for paragraph in paragraphs
        if paragraph.role in ("text", "item")
        and paragraph.marker not in ("-", "☒", "☑", "☐", "✗")
        and paragraph is not last
        and could_head(paragraph)
        and (
            (paragraph.bold and not bold_body and paragraph.size >= body_size)
            or paragraph.size >= body_size * _LARGER > 0
            or _KOREAN_DIVISION.match(paragraph.line)
            or (paragraph.line.isupper() and paragraph.role == "text" and _NUMBERED.match(paragraph.line))
        )
    ]
    levels = {rank: level for level, rank in enumerate(sorted(set(map(_rank, headings))), 1)}
    for heading in headings:
        heading.level = levels[_rank(heading)]


def _rank(heading: OfficeParagraph) -> tuple[float, int]:
    if division := _KOREAN_DIVISION.match(heading.line):
        return -heading.size, _KOREAN_DIVISIONS.index(division[1])
    number = _DOTTED.match(heading.line)
    return -heading.size, number[0].count(".") if number else heading.depth


_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+(−]?[$€£¥₩]? ?\d[\d,. ]*(?:[%)€원]|[A-Z]{3}|days?)?")
_MOST_HEADER_ROWS = 4


def without_layout(items: Iterable[Item]) -> Iterator[Item]:
    """The items, with the content of each layout table in its place."""
    for item in items:
        if not isinstance(item, OfficeTable):
            yield item
            continue
        filled = [cell for cell in item.cells if _holds_text(cell.content)]
        if filled and (item.chart or not _lays_out(filled)):
            yield item
            continue
        if item.caption:
            yield OfficeParagraph(item.caption)
        content = [inner for cell in item.cells for inner in cell.content]
        lines = [inner for cell in filled for inner in cell.content if isinstance(inner, OfficeParagraph)]
        one_row = len({cell.row for cell in filled}) == 1 and not any(
            isinstance(inner, OfficeTable) for inner in content
        )
        if one_row and len(lines) == len(filled) > 1:
            yield replace(lines[-1], text=SEPARATOR.join(text_of(cell.content, " ") for cell in filled), marker="")
            yield from asides(content)
        else:
            yield from without_layout(content)


def block_of(table: OfficeTable, prefix: str) -> Block:
    """The block of a table that holds text. Empty rows are dropped, and the others keep their numbers."""
    height = max(cell.row for cell in table.cells) + 1
    width = max(cell.col + cell.col_span for cell in table.cells)
    if height * width > MAX_CELLS:
        raise TooLarge(f"A table has more than the limit of {MAX_CELLS:,} cells.", "Split it.", "too_many_cells")
    rows: dict[int, list[TableCell]] = {}
    for cell in sorted(table.cells, key=lambda cell: (cell.row, cell.col)):
        rows.setdefault(cell.row, []).append(cell)
    numbers = [number for number, row in rows.items() if any(_holds_text(cell.content) for cell in row)]
    captions = [table.caption]
    while len(numbers) > 2 and len(captions) < 3 and [cell.col_span for cell in rows[numbers[0]]] == [width]:
        captions.append(text_of(rows[numbers.pop(0)][0].content, " "))
    kept = _renumbered(rows, numbers)
    places = [prefix + counted("row", number + 1) for number in numbers]
    return table_block(
        [
            Cell(row=cell.row, col=cell.col, row_span=cell.row_span, col_span=cell.col_span, text=text_of(cell.content))
            for row in kept
            for cell in row
        ],
        header_rows=1 if table.chart else _header_rows(kept, sum(number < table.header_rows for number in numbers)),
        caption=" ".join(filter(None, captions)),
        locator=covering(places),
        row_places=places,
    )


def _holds_text(content: Sequence[Item]) -> bool:
    return bool(text_of(content))


def _lays_out(filled: Sequence[TableCell]) -> bool:
    if len({cell.row for cell in filled}) == 1 or len({cell.col for cell in filled}) == 1:
        return True
    return any(_holds_section(cell.content) for cell in filled)


def _holds_section(content: Sequence[Item]) -> bool:
    levels = [item.level for item in content if isinstance(item, OfficeParagraph)]
    return any(levels) and not all(levels)


def _renumbered(rows: dict[int, list[TableCell]], numbers: Sequence[int]) -> list[list[TableCell]]:
    return [
        [
            replace(cell, row=index, row_span=bisect_left(numbers, number + cell.row_span) - index)
            for cell in rows[number]
        ]
        for index, number in enumerate(numbers)
    ]


def _header_rows(rows: Sequence[Sequence[TableCell]], marked: int) -> int:
    if len(rows) < 2 or not (marked or _heads_columns(rows[0], rows[1])):
        return 0
    count = marked if 0 < marked < len(rows) else 1
    while count < min(_MOST_HEADER_ROWS, len(rows) - 1) and _continues_heading(rows[count - 1], rows[count]):
        count += 1
    return count


def _heads_columns(first: Sequence[TableCell], second: Sequence[TableCell]) -> bool:
    """False for a form, whose labels stand beside their values, and for a table that opens with figures."""
    filled = [cell for cell in first if _holds_text(cell.content)]
    if all(map(_stressed, filled)) and not all(map(_stressed, second)):
        return True
    if len(first) % 2 == 0 and all(_stressed(cell) == (index % 2 == 0) for index, cell in enumerate(first)):
        return False
    return not text_of(first[0].content).endswith(":") and not _has_amounts(first[1:])


def _continues_heading(above: Sequence[TableCell], row: Sequence[TableCell]) -> bool:
    if any(cell.row_span > 1 for cell in above) and any(cell.col_span > 1 for cell in above):
        return True
    starts = {cell.col for cell in row if _holds_text(cell.content)}
    divided = any(cell.col_span > 1 and {cell.col, cell.col + 1} <= starts for cell in above)
    # Shading says nothing here, since a banded table shades its records too.
    names_a_record = 0 in starts and not all(map(_bold, row))
    return divided and not names_a_record and not _has_amounts(row)


def _stressed(cell: TableCell) -> bool:
    return cell.shaded or _bold(cell)


def _bold(cell: TableCell) -> bool:
    paragraphs = [item for item in cell.content if isinstance(item, OfficeParagraph)]
    return bool(paragraphs) and all(paragraph.bold for paragraph in paragraphs)


def _has_amounts(cells: Sequence[TableCell]) -> bool:
    return any(_AMOUNT.fullmatch(text_of(cell.content)) for cell in cells)
