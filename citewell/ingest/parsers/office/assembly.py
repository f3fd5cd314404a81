"""A flow as blocks with locators, and as warnings about what was left out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from citewell.core.blocks import Block, BlockKind, Line, Parsed, ParseWarning
from citewell.core.locators import counted, covering
from citewell.ingest.parsers.office.flow import Figure, Item, Note, Omitted, Paragraph, Reason, Table, asides, text_of
from citewell.ingest.parsers.office.headings import settle_headings
from citewell.ingest.parsers.office.tables import block_of, without_layout
from citewell.ingest.parsers.outline import with_sections

_PLACES_IN_WARNING = 10
_LONGEST_CAPTION = 300
_TABLE_LABEL = re.compile(r"[<\[(]?(?:table|tabelle|tableau|tabla|tab\.|표|表) ?[A-Z]?[-.]?\d", re.I)
_FIGURE_LABEL = re.compile(r"[<\[(]?(?:figure|fig\.|chart|abbildung|figura|그림|図|图) ?[A-Z]?[-.]?\d", re.I)
_SENTENCE = re.compile(r"^\D*\d[\d.-]*(?: [a-z]|[은는이가을를에의])")
_UNITS = re.compile(r"[(\[] ?(?:단위|units?\b|in (?:thousands|millions|billions))[^)\]]*[)\]]", re.I)


def document(title: str, body: Iterable[Item], margins: Iterable[tuple[str, Sequence[Item]]]) -> Parsed:
    """A word processor's document. `margins` are its headers and footers by name; each line is kept once."""
    assembly = Assembly()
    blocks: list[Block] = []
    seen: set[str] = set()
    for place, content in margins:
        lines = dict.fromkeys(text_of([item], " ") for item in content if not isinstance(item, Figure))
        # A logo on every page is not worth a warning.
        rest = [item for item in asides(content) if item != Omitted(Reason.PICTURE)]
        blocks += assembly.blocks([Paragraph(" ".join(line for line in lines if line not in seen)), *rest], place)
        seen.update(lines)
    items = list(_captioned(list(without_layout(body))))
    settle_headings(items)
    blocks += assembly.blocks(items)
    paragraphs = [item for item in items if isinstance(item, Paragraph)]
    shown = next((item.line for item in paragraphs if item.role == "title"), "")
    opening = (
        paragraphs[0].line if [item.level for item in paragraphs].count(1) == 1 and paragraphs[0].level == 1 else ""
    )
    # The stated title comes last, since it often survives from the template or an earlier document.
    return Parsed(title=shown or opening or title, blocks=with_sections(blocks), warnings=assembly.warnings())


class Assembly:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._omitted: dict[Reason, Counter[str]] = {}
        self._latest = "the start"

    def blocks(self, items: Iterable[Item], place: str = "") -> list[Block]:
        """Everything is located at `place` or, without one, by counting the paragraphs that hold text."""
        self._latest = place or self._latest
        blocks: list[Block] = []
        run: list[tuple[Paragraph, str]] = []
        notes: list[Block] = []
        for item in items:
            if isinstance(item, Note | Omitted):
                notes += self._aside(item)
                continue
            if run and not _continues(item, run[0][0]):
                blocks.append(_joined(run))
                run = []
            if not run:
                blocks += notes
                notes = []
            if isinstance(item, Table):
                blocks += self._table(item, place)
                continue
            self._latest = place or self._next("", "figure" if isinstance(item, Figure) else "paragraph")
            if isinstance(item, Figure):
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
        return tuple(warnings)

    def _next(self, place: str, unit: str) -> str:
        self._counts[place, unit] += 1
        name = f"picture {self._counts[place, unit]}" if unit == "figure" else f"{unit} {self._counts[place, unit]}"
        return f"{place}, {name}" if place else name

    def _table(self, table: Table, place: str) -> list[Block]:
        name = self._next(place, "chart" if table.chart else "table")
        blocks = [block_of(table, f"{name}, ")]
        for cell in table.cells:
            self._latest = f"{name}, {counted('row', cell.row + 1)}"
            for aside in asides(cell.content):
                blocks += self._aside(aside)
        self._latest = place or name
        return blocks

    def _aside(self, item: Note | Omitted) -> list[Block]:
        if isinstance(item, Omitted):
            self._omitted.setdefault(item.reason, Counter())[self._latest] += item.amount
            return []
        note = Block(kind="footnote", text=text_of(item.content, " "), locator=item.name)
        return [note, *(block for aside in asides(item.content) for block in self._aside(aside))]


def _kind(paragraph: Paragraph) -> BlockKind:
    if paragraph.level:
        return "heading"
    return "list" if paragraph.role == "item" else "code" if paragraph.role == "code" else "paragraph"


def _continues(item: Item, first: Paragraph) -> bool:
    return isinstance(item, Paragraph) and not item.opens_box and _kind(item) == _kind(first) in ("list", "code")


def _joined(run: Sequence[tuple[Paragraph, str]]) -> Block:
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
    shown = [item for item in items if not isinstance(item, Note | Omitted)]
    taken: set[int] = set()
    for first_choice in (True, False):
        for index, item in enumerate(shown):
            if not isinstance(item, Table | Figure) or (item.caption and not first_choice):
                continue
            step = -1 if isinstance(item, Table) == first_choice else 1
            for at in (index + step, index + 2 * step):
                beside = shown[at] if 0 <= at < len(shown) else None
                if not isinstance(beside, Paragraph) or id(beside) in taken or not _describes(beside, item):
                    break
                item.caption = f"{beside.line} {item.caption}".strip()
                taken.add(id(beside))
                if not _UNITS.fullmatch(beside.line):
                    break
    return (item for item in items if id(item) not in taken)


def _describes(paragraph: Paragraph, item: Table | Figure) -> bool:
    text = paragraph.line
    if paragraph.level or len(text) > _LONGEST_CAPTION:
        return False
    tabular = isinstance(item, Table) and not item.chart
    own, other = (_TABLE_LABEL, _FIGURE_LABEL) if tabular else (_FIGURE_LABEL, _TABLE_LABEL)
    if paragraph.role == "caption":
        return not other.match(text)
    return bool(tabular and _UNITS.fullmatch(text)) or bool(own.match(text) and not _SENTENCE.search(text))
