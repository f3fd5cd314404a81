"""From a rendered page to blocks: headings, paragraphs, lists, footnotes and tables."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from citewell.core.blocks import Block, BlockKind, Cell
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_CELLS
from citewell.core.lines import one_line
from citewell.core.locators import counted
from citewell.core.tables import table_block
from citewell.ingest.parsers.html.renderer import HEADINGS, HtmlElement, HtmlParagraph
from citewell.ingest.parsers.office.numerals import numeral
from citewell.ingest.parsers.source_lines import SourceLine, block_of

BULLET = re.compile(r"[-–—*•·▪■●○◦§Ø\uf000-\uf0ff]")
_ITEM_MARK = re.compile(rf"{BULLET.pattern}|\(\w{{1,3}}\)|\w{{1,2}}[.)]|[☐☑☒]")
_BEFORE = re.compile(r"\(?(?:[A-Z]{0,2}\$|[€£¥₩])\(?|\(")
_AFTER = re.compile(r"\)|%|\)\s?%|%\s?\)")
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+−(]*(?:[A-Z]{0,2}\$|[€£¥₩])?[-−( ]*\d[\d,. ]*[)%원 ]*")
_WIDEST_SPAN = 1_000
_MOST_HEADER_ROWS = 5
_LONGEST_CELL = 600


@dataclass(slots=True)
class _Slot:
    row: int
    col: int
    rows: int
    cols: int
    text: str
    paragraphs: list[HtmlParagraph]
    heading: bool


@dataclass(slots=True)
class HtmlTable:
    cells: list[Cell]
    header_rows: int
    titles: list[HtmlParagraph]
    """From the rows above the column headings."""
    rows: list[list[HtmlParagraph]]


def rows_of(table: HtmlElement) -> Iterator[tuple[HtmlElement, int, HtmlElement]]:
    """Each row with its group and its number in it, in the order shown."""
    groups = [*table.elements("thead"), *table.elements("tbody"), *table.elements("tfoot")]
    for group in groups:
        for number, row in enumerate(group.elements("tr")):
            yield group, number, row


def data_table(table: HtmlElement) -> HtmlTable | None:
    """None for a table that only lays the page out."""
    if table.attrs.get("role") in ("presentation", "none") or _is_layout(table):
        return None
    rows = _by_row(_compact(_with_signs_joined(_slots(table))))
    if not rows:
        return None
    titles = next((number for number, row in enumerate(rows) if [s.col for s in row if s.text] != [0]), 0)
    if titles > _MOST_HEADER_ROWS or any(slot.rows > 1 for row in rows[:titles] for slot in row):
        titles = 0
    if not _header_rows(rows[titles:]) or any(slot.heading and slot.cols == 1 for row in rows[:titles] for slot in row):
        titles = 0
    paragraphs = [[paragraph for slot in row for paragraph in slot.paragraphs] for row in rows]
    cells = [
        Cell(row=slot.row - titles, col=slot.col, row_span=slot.rows, col_span=slot.cols, text=slot.text)
        for row in rows[titles:]
        for slot in row
    ]
    return HtmlTable(
        cells, _header_rows(rows[titles:]), [p for row in paragraphs[:titles] for p in row], paragraphs[titles:]
    )


def _is_layout(table: HtmlElement) -> bool:
    rows = [[cell for cell in row.elements("td", "th") if cell.paragraphs()] for _, _, row in rows_of(table)]
    rows = [row for row in rows if row]
    cells = [cell for row in rows for cell in row]
    bulky = sum(cell.holds("table", *HEADINGS) or _is_long(cell.paragraphs()) for cell in cells if cell.tag == "td")
    wide = sum(len(row) > 1 for row in rows)
    if table.elements("thead", "caption") or any(cell.tag == "th" for cell in cells):
        return bool(bulky) and not wide
    if all(len(row) == 2 and _ITEM_MARK.fullmatch(row[0].paragraphs()[0].text) for row in rows):
        return True
    if bulky:
        return wide < 3 or wide * 3 < len(rows) * 2 or bulky * 3 > len(cells)
    return wide < 2 and all(len(row) < 3 for row in rows)


def _is_long(paragraphs: Sequence[HtmlParagraph]) -> bool:
    return len(paragraphs) > 2 and sum(len(paragraph.text) for paragraph in paragraphs) > _LONGEST_CELL


def _slots(table: HtmlElement) -> list[_Slot]:
    slots: list[_Slot] = []
    free_from_row: dict[int, int] = {}
    area = 0
    for row, (group, number, element) in enumerate(rows_of(table)):
        col, left = 0, len(group.children) - number
        for cell in element.elements("td", "th"):
            while free_from_row.get(col, 0) > row:
                col += 1
            rows = max(1, min(cell.number("rowspan", 1) or left, left))
            cols = max(1, min(cell.number("colspan", 1), _WIDEST_SPAN))
            paragraphs = cell.paragraphs()
            text = " ".join(" ".join(paragraph.text for paragraph in paragraphs).split())
            slots.append(_Slot(row, col, rows, cols, text, paragraphs, cell.tag == "th" or group.tag == "thead"))
            free_from_row.update(dict.fromkeys(range(col, col + cols), row + rows))
            col, area = col + cols, area + rows * cols
            if max(area, len(free_from_row) * (row + 1)) > MAX_CELLS:
                raise TooLarge(f"A table has more than {MAX_CELLS:,} cells.", "Split the table.", "too_many_cells")
    return slots


def _with_signs_joined(slots: Sequence[_Slot]) -> list[_Slot]:
    """Filings align figures by giving "$", ")" and "%" cells of their own. A column with a heading is no such one."""
    own = {(s.col, s.cols) for s in slots if s.text and not (_BEFORE.fullmatch(s.text) or _AFTER.fullmatch(s.text))}
    joined: list[_Slot] = []
    for slot in slots:
        last = joined[-1] if joined else None
        if last and slot.text and (last.row, last.rows, last.col + last.cols) == (slot.row, slot.rows, slot.col):
            leads = _BEFORE.fullmatch(last.text) and (last.col, last.cols) not in own
            if leads or (last.text and _AFTER.fullmatch(slot.text) and (slot.col, slot.cols) not in own):
                last.text += slot.text
                last.cols += slot.cols
                last.paragraphs += slot.paragraphs
                continue
        joined.append(slot)
    return joined


def _compact(slots: Sequence[_Slot]) -> list[_Slot]:
    """The slots on the fewest columns that still pass through every text, and on the rows where a text begins."""
    rows = sorted({slot.row for slot in slots if slot.text})
    cols: list[int] = []
    for last, first in sorted({(slot.col + slot.cols - 1, slot.col) for slot in slots if slot.text}):
        if not cols or cols[-1] < first:
            cols.append(last)
    kept = []
    for slot in slots:
        row, col = bisect_left(rows, slot.row), bisect_left(cols, slot.col)
        height, width = bisect_left(rows, slot.row + slot.rows) - row, bisect_left(cols, slot.col + slot.cols) - col
        if height and width:
            kept.append(replace(slot, row=row, col=col, rows=height, cols=width))
    return sorted(kept, key=lambda slot: (slot.row, slot.col))


def _by_row(slots: Sequence[_Slot]) -> list[list[_Slot]]:
    return [list(row) for _, row in groupby(slots, key=lambda slot: slot.row)]


def _header_rows(rows: Sequence[Sequence[_Slot]]) -> int:
    filled = [[slot for slot in row if slot.text] for row in rows]
    count = 0
    for row in filled:
        # A lone heading below the others names a group of rows.
        if not all(slot.heading for slot in row) or (count and [slot.col for slot in row] == [0]):
            break
        count += 1
    if count or any(slot.heading for row in filled[:2] for slot in row):
        return count
    return _unmarked_header_rows(filled)


def _unmarked_header_rows(rows: Sequence[Sequence[_Slot]]) -> int:
    """Word, Excel and filings mark no headings; theirs hold no amounts, and are bold or stand over figures."""
    count = 0
    for row in rows[: min(_MOST_HEADER_ROWS, len(rows) - 1)]:
        values = [slot for slot in row if slot.col]
        bold = all(paragraph.bold for slot in row for paragraph in slot.paragraphs)
        if not values or (any(_AMOUNT.fullmatch(slot.text) for slot in values) and (count or not bold)):
            break
        if count:
            heads = row[0].col > 0 or any(slot.cols > 1 for slot in rows[count - 1] if slot.col)
        else:
            figures = all(any(s.col and _AMOUNT.fullmatch(s.text) for s in below) for below in rows[1:3])
            heads = bold or row[0].col > 0 or len(row) > 2 or (figures and not row[0].text.endswith(":"))
        if not heads:
            break
        count += 1
    return count


_TABLE_TITLE = re.compile(
    r"^[<\[]?(?:table|표) ?\d|\((?:[^()]*\bin (?:thousands|millions|billions)\b|단위)[^()]*\):?$", re.I
)
_LONGEST_TITLE = 200
_LONGEST_HEADING = 100
_LIST_STYLES = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
    "hangul": "ganada",
}


@dataclass(slots=True)
class _WrittenBlock:
    block: Block
    paragraphs: Sequence[HtmlParagraph]


class HtmlBlockWriter:
    """Blocks are located by their paragraph or table or, with `by_line`, by the lines that their text came from."""

    def __init__(self, root: HtmlElement, *, by_line: bool) -> None:
        self._by_line = by_line
        self._written: list[_WrittenBlock] = []
        self._notes: dict[str, int] = {}
        self._counts = {"paragraph": 0, "table": 0, "footnote": 0}
        self._items: list[tuple[HtmlParagraph, list[SourceLine]]] = []
        self._marker: str | None = None
        self._joint = "\n"
        self._read(root.children, None)
        self._end_list()

    def blocks(self, *, bold_headings: bool) -> list[Block]:
        """With `bold_headings`, short bold lines serve as the headings of a page that marks none."""
        if bold_headings and not any(each.block.kind == "heading" for each in self._written):
            self._promote_bold_lines()
        placed: dict[int, Block] = {}
        for position, each in enumerate(self._written):
            placed.setdefault(position, each.block)
            for target, label in (link for paragraph in each.paragraphs for link in paragraph.links.items()):
                note = self._notes.get(target)
                if note is not None and note not in placed:
                    placed[note] = _labelled(self._written[note].block, label)
        return list(placed.values())

    def _read(self, children: Sequence[HtmlElement | HtmlParagraph], indent: str | None) -> None:
        """`indent` is None outside lists."""
        for child in children:
            if isinstance(child, HtmlElement):
                self._element(child, indent)
            elif indent is None:
                self._write("figure" if child.only_pictures else "paragraph", [child])
            else:
                self._list_line(child)

    def _element(self, element: HtmlElement, indent: str | None) -> None:
        tag, children = element.tag, element.children
        # A heading that opens a list item is part of it, and opens no section.
        if tag in HEADINGS and self._marker is None and children and isinstance(children[0], HtmlParagraph):
            self._write("heading", [children[0]], level=int(tag[1]))
            self._read(children[1:], indent)
        elif tag in ("ul", "ol", "dl"):
            if indent is None:
                self._end_list()
            self._list(element, indent)
            if indent is None:
                self._end_list()
        elif tag in ("li", "dt", "dd"):
            self._item(element, "- " if tag == "li" else "", indent or "")
        elif tag == "item":
            self._word_item(element)
        elif tag == "pre":
            self._write("code", element.paragraphs(), joint="\n")
        elif tag == "footnote":
            self._note(element)
        elif tag == "figure":
            self._figure(element, indent)
        elif tag == "table":
            self._table(element, [], indent)
        else:
            self._read(children, indent)

    def _list(self, element: HtmlElement, outer: str | None) -> None:
        indent = outer or ""
        step = -1 if "reversed" in element.attrs else 1
        number = element.number("start", len(element.elements("li")) if step < 0 else 1)
        style = _LIST_STYLES.get(element.attrs.get("list-style") or element.attrs.get("type") or "", "decimal")
        before = ""
        for child in element.children:
            tag = child.tag if isinstance(child, HtmlElement) else ""
            if isinstance(child, HtmlElement) and tag == "li":
                number = child.number("value", number)
                self._item(child, f"{numeral(number, style)}. " if element.tag == "ol" else "- ", indent)
                number += step
            elif isinstance(child, HtmlElement) and tag == "dd" and before == "dt" and self._items:
                self._joint = " " if self._items[-1][0].text.endswith(":") else ": "
                self._read(child.children, indent + "  ")
                self._joint = "\n"
            elif tag in ("ul", "ol") or (tag == "dd" and before == "dd"):
                self._read([child], indent + "  ")
            else:
                self._read([child], outer)
            before = tag

    def _item(self, element: HtmlElement, marker: str, indent: str) -> None:
        if self._marker and self._marker.strip() != "-":
            # An item that holds only another list still shows its number.
            marker, indent = self._marker + marker, indent[:-2]
        self._marker = indent + marker if marker else None
        self._joint = "\n" + ("" if marker else indent)
        self._read(element.children, indent + "  ")
        self._marker, self._joint = None, "\n"

    def _word_item(self, element: HtmlElement) -> None:
        for paragraph in element.paragraphs()[:1]:
            first, _, rest = paragraph.lines[0].text.partition(" ")
            if rest and (BULLET.fullmatch(first) or first in ("o", "n", "u", "v", "✓", "☐", "→")):
                paragraph.lines[0] = replace(paragraph.lines[0], text=f"- {rest}")
        self._marker = "  " * (element.number("level", 1) - 1)
        self._read(element.children, "")
        self._marker, self._joint = None, "\n"

    def _list_line(self, paragraph: HtmlParagraph) -> None:
        joint = self._joint if self._marker is None else "\n"
        first, *rest = self._numbered([paragraph], joint=joint, within=" ")
        self._items.append((paragraph, [replace(first, text=(self._marker or "") + first.text), *rest]))
        self._marker, self._joint = None, " "

    def _end_list(self) -> None:
        items, self._items = self._items, []
        if items:
            block = block_of("list", [line for _, lines in items for line in lines], unit=self._unit)
            self._written.append(_WrittenBlock(block, [paragraph for paragraph, _ in items]))

    def _note(self, element: HtmlElement) -> None:
        paragraphs = element.paragraphs()
        if not paragraphs:
            return
        self._write("footnote", paragraphs)
        self._notes.update(dict.fromkeys(element.anchors, len(self._written) - 1))
        if not self._by_line:
            self._counts["footnote"] += 1
            note, locator = self._written[-1], counted("footnote", self._counts["footnote"])
            note.block = replace(note.block, locator=locator, lines=())
            for paragraph in paragraphs:
                paragraph.place = locator

    def _figure(self, figure: HtmlElement, indent: str | None) -> None:
        captions = [paragraph for caption in figure.elements("figcaption") for paragraph in caption.paragraphs()]
        shown = [child for child in figure.children if isinstance(child, HtmlParagraph) or child.tag != "figcaption"]
        if all(isinstance(child, HtmlParagraph) and child.only_pictures for child in shown):
            self._write("figure", figure.paragraphs(), joint="\n")
        elif len(shown) == 1 and isinstance(shown[0], HtmlElement) and shown[0].tag == "table":
            self._table(shown[0], captions, indent)
        else:
            self._read(figure.children, indent)

    def _table(self, element: HtmlElement, captions: list[HtmlParagraph], indent: str | None) -> None:
        captions = [*captions, *(p for caption in element.elements("caption") for p in caption.paragraphs())]
        table = data_table(element)
        if table is None:
            self._read(captions, indent)
            for _, _, row in rows_of(element):
                self._layout_row(row.elements("td", "th"), indent)
            return
        self._end_list()
        self._counts["table"] += 1
        name = f"table {self._counts['table']}"
        captions += table.titles
        paragraphs = [*captions, *(paragraph for row in table.rows for paragraph in row)]
        if self._by_line:
            locator, places = _lines(paragraphs), [_lines(row) for row in table.rows]
        else:
            locator = f"{name}, {counted('row', 1, len(table.rows))}"
            places = [f"{name}, {counted('row', row)}" for row in range(1, len(table.rows) + 1)]
        for paragraph in paragraphs:
            paragraph.place = name
        caption = " ".join(paragraph.text for paragraph in captions) or self._title_above()
        block = table_block(
            table.cells, header_rows=table.header_rows, caption=caption, locator=locator, row_places=places
        )
        self._written.append(_WrittenBlock(block, paragraphs))

    def _title_above(self) -> str:
        above = [each.block for each in self._written[-2:]]
        titles = [b.kind == "paragraph" and len(b.text) < _LONGEST_TITLE and _TABLE_TITLE.search(b.text) for b in above]
        if not titles or not titles[-1]:
            return ""
        return " ".join(one_line(block.text) for block, title in zip(above, titles, strict=True) if title)

    def _layout_row(self, cells: Sequence[HtmlElement], indent: str | None) -> None:
        """Short cells side by side, such as a number and its clause, read as one line."""
        parts = [child for cell in cells for child in cell.children]
        line = [part for part in parts if isinstance(part, HtmlParagraph)]
        if indent is not None or len(line) < max(2, len(parts)) or any(len(cell.children) > 1 for cell in cells):
            self._read(parts, indent)
        elif BULLET.fullmatch(line[0].text):
            self._item(HtmlElement("li", children=parts[1:]), "- ", "")
        else:
            self._write("paragraph", line)

    def _write(self, kind: BlockKind, paragraphs: Sequence[HtmlParagraph], *, level: int = 0, joint: str = " ") -> None:
        if paragraphs:
            self._end_list()
            lines = self._numbered(paragraphs, joint=joint, within=" " if kind in ("heading", "footnote") else None)
            self._written.append(_WrittenBlock(block_of(kind, lines, level, unit=self._unit), paragraphs))

    @property
    def _unit(self) -> str:
        return "line" if self._by_line else "paragraph"

    def _numbered(self, paragraphs: Sequence[HtmlParagraph], *, joint: str, within: str | None) -> list[SourceLine]:
        """The lines of `paragraphs`, which count as one. `within` replaces their line breaks."""
        self._counts["paragraph"] += 1
        number, lines = self._counts["paragraph"], []
        for paragraph in paragraphs:
            paragraph.place = counted("paragraph", number)
            for position, line in enumerate(paragraph.lines):
                first, last = (line.first, line.last) if self._by_line else (number, number)
                lines.append(SourceLine(line.text, first, last, (within or line.joint) if position else joint))
        return lines

    def _promote_bold_lines(self) -> None:
        ranks: dict[int, tuple[float, bool]] = {}
        for position, each in enumerate(self._written[:-1]):
            text = each.block.text
            short = len(text) <= _LONGEST_HEADING and "\n" not in text and not text.endswith((",", ":", "!", ")"))
            sentence = text.endswith(".") and not (text.isupper() or text.istitle())
            plain = each.block.kind == "paragraph" and re.search(r"[^\W\d]{2}", text)
            if plain and short and not sentence and all(paragraph.bold for paragraph in each.paragraphs):
                ranks[position] = (each.paragraphs[0].size, text.isupper())
        levels = {rank: level for level, rank in enumerate(sorted(set(ranks.values()), reverse=True), 1)}
        for position, rank in ranks.items():
            each = self._written[position]
            each.block = replace(each.block, kind="heading", level=levels[rank])


def _labelled(note: Block, label: str) -> Block:
    """The note led by the mark that cites it, since it no longer stands in a numbered list."""
    mark = label.strip("[]()")
    if not re.fullmatch(r"\d+|[ivx]+|[a-z*†‡]", mark) or re.match(rf"\W?{re.escape(mark)}[\]).]", note.text):
        return note
    shift = len(mark) + 3
    lines = tuple(replace(line, start=line.start and line.start + shift, end=line.end + shift) for line in note.lines)
    return replace(note, text=f"[{mark}] {note.text}", lines=lines)


def _lines(paragraphs: Sequence[HtmlParagraph]) -> str:
    lines = [line for paragraph in paragraphs for line in paragraph.lines]
    return counted("line", min(line.first for line in lines), max(line.last for line in lines))
