"""One slide's shapes, tables, notes and comments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from citewell.ingest.parsers.office.archive import Element, child, has, true, value, whole
from citewell.ingest.parsers.office.flow import (
    Item,
    Omitted,
    Paragraph,
    Reason,
    Table,
    TableCell,
    asides,
    picture,
    text_of,
    unless_hidden,
)
from citewell.ingest.parsers.office.graphics import graphic
from citewell.ingest.parsers.office.headings import could_head
from citewell.ingest.parsers.office.pictures import stored_at
from citewell.ingest.parsers.office.wording import Colour, blends
from citewell.ingest.parsers.pptx.design import TITLES, Deck, Design, fill_of, is_filled, placeholder
from citewell.ingest.parsers.pptx.order import Frame, Projection, frame_of, in_reading_order, projection
from citewell.ingest.parsers.pptx.text import Vanishes, read_text

_SHAPES = ("sp", "pic", "graphicFrame", "grpSp", "contentPart")
_TRANSFORMS = ("spPr/xfrm", "grpSpPr/xfrm", "xfrm")
_FURNITURE = ("sldNum", "sldImg", "dt", "ftr", "hdr")
_OFF = ("0", "false")


@dataclass(frozen=True, slots=True)
class _Placed:
    lineage: list[Element]
    frame: Frame
    members: list["_Placed"]

    def flattened(self) -> Iterator["_Placed"]:
        yield self
        for member in self.members:
            yield from member.flattened()


class Slide:
    def __init__(self, deck: Deck, part: str) -> None:
        self._deck, self._archive, self._part = deck, deck.archive, part
        layout = self._archive.linked(part, "slideLayout") or ""
        master = self._archive.linked(layout, "slideMaster") or ""
        theme = deck.shared(self._archive.linked(master, "theme"))
        self._design = Design(self._archive.xml(part), deck.shared(layout), deck.shared(master), theme)
        self._page = Frame((0, deck.width), (0, deck.height))
        self._shapes = self._placed(child(self._design.slide, "cSld/spTree"), lambda frame: frame)
        self.hidden = self._design.slide.get("show") in _OFF
        self._templates = [layout] if self._design.layout.get("showMasterSp") in _OFF else [layout, master]
        if self._design.slide.get("showMasterSp") in _OFF:
            self._templates = []

    def content(self) -> list[Item]:
        title = next((shape for shape in self._shapes if placeholder(shape.lineage[0]) in TITLES), None)
        footers = [shape for shape in self._shapes if placeholder(shape.lineage[0]) in _FURNITURE]
        apart = {id(shape) for shape in [title, *footers]}
        body = self._in_order([shape for shape in self._shapes if id(shape) not in apart], self._part)
        # A title is often put off the slide on purpose, to name the slide for screen readers. It is hidden text then.
        heading = self._read(title, self._part) if title else []
        if text := text_of(heading, " "):
            body = [Paragraph(text, level=1), *asides(heading), *body]
        else:
            body = [*heading, *_titled(body)]
        comments = (link.part for link in self._archive.links(self._part).values() if link.kind == "comments")
        count = sum(1 for part in comments for _ in self._archive.xml(part).iter("cm", "reply"))
        return [*body, *self._recurring(footers), *([Omitted(Reason.COMMENT, count)] if count else [])]

    def notes(self) -> list[Item]:
        page = self._archive.linked_xml(self._part, "notesSlide")
        bodies = (child(shape, "txBody") for shape in page.iter("sp") if placeholder(shape) not in _FURNITURE)
        # The notes pane shows text of any colour in black.
        return [item for body in bodies for item in read_text(body, [], self._design, lambda ink: False)]

    def _recurring(self, footers: list[_Placed]) -> Iterator[Item]:
        """Footers, and text that is fixed on the layout or master, on the first slide that shows them."""
        items = [item for shape in footers for item in self._read(shape, self._part)]
        for part in self._templates:
            if part not in self._deck.said:
                self._deck.said.add(part)
                fixed = self._in_order(self._fixed(part), part)
                items += (item for item in fixed if isinstance(item, Paragraph | Table))
        for item in items:
            text = text_of([item])
            if not text or text not in self._deck.said:
                self._deck.said.add(text)
                yield item

    def _fixed(self, part: str) -> list[_Placed]:
        shapes = self._placed(child(self._deck.shared(part), "cSld/spTree"), lambda frame: frame)
        return [shape for shape in shapes if not placeholder(shape.lineage[0])]

    def _placed(self, tree: Element, project: Projection) -> list[_Placed]:
        shapes = []
        for shape in tree.iterchildren(*_SHAPES):
            lineage = self._design.lineage(shape)
            transform = next((found for s in lineage for path in _TRANSFORMS for found in s.iterfind(path)), shape)
            frame = project(frame_of(transform))
            members = self._placed(shape, projection(transform, frame)) if shape.tag == "grpSp" else []
            shapes.append(_Placed(lineage, frame, members))
        return shapes

    def _in_order(self, shapes: list[_Placed], part: str) -> list[Item]:
        """Shapes without text are left out of the ordering, where a backdrop would join every column."""
        read = [(shape.frame, self._read(shape, part)) for shape in shapes]
        worded = [pair for pair in read if any(isinstance(item, Paragraph | Table) for item in pair[1])]
        others = [pair for pair in read if not any(isinstance(item, Paragraph | Table) for item in pair[1])]
        return [item for group in (worded, others) for items in in_reading_order(group) for item in items]

    def _read(self, placed: _Placed, part: str) -> list[Item]:
        shape = placed.lineage[0]
        about = child(shape, "*/cNvPr")
        if shape.tag == "grpSp":
            return unless_hidden(true(about.get("hidden")), self._in_order(placed.members, part))
        if shape.tag == "sp":
            styles = self._design.text_styles(placed.lineage)
            items = read_text(child(shape, "txBody"), styles, self._design, self._behind(placed))
        elif shape.tag == "pic":
            items = picture(
                about.get("descr") or about.get("title", ""), stored_at=stored_at(shape, self._archive, part)
            )
        elif (table := shape.find("graphic/graphicData/tbl")) is not None:
            items = [self._table(table, placed)]
        else:
            items = graphic(child(shape, "graphic/graphicData"), self._archive, part)
        return unless_hidden(true(about.get("hidden")) or not placed.frame.meets(self._page), items)

    def _table(self, source: Element, placed: _Placed) -> Table:
        table = Table(header_rows=int(true(value(source, "tblPr", "firstRow"))))
        styled = has(source, "tblPr/tableStyleId") or fill_of([child(source, "tblPr")]) is not None
        unfilled = _on(None) if styled else self._behind(placed)
        for row, cells in enumerate(source.iterfind("tr")):
            for col, cell in enumerate(cells.iterfind("tc")):
                fill = fill_of([child(cell, "tcPr")])
                shaded = fill is not None and fill.tag != "noFill"
                vanishes = _on(self._design.colour(fill)) if fill is not None and shaded else unfilled
                content = read_text(child(cell, "txBody"), [], self._design, vanishes)
                if table.cells and (true(cell.get("hMerge")) or true(cell.get("vMerge"))):
                    table.cells[-1].content += unless_hidden(True, content)
                else:
                    spans = (max(whole(cell.get(name)), 1) for name in ("rowSpan", "gridSpan"))
                    table.cells.append(TableCell(row, col, content, next(spans), next(spans), shaded))
        return table

    def _behind(self, placed: _Placed) -> Vanishes:
        """Text is judged against its shape's fill or the bare slide. Over any other shape it counts as visible."""
        shape = placed.lineage[0]
        fill = fill_of(child(inherited, "spPr") for inherited in placed.lineage)
        if fill is not None and fill.tag != "noFill":
            return _on(self._design.colour(fill))
        if shape.tag == "sp" and is_filled(shape):
            return _on(None)

        @cache
        def bare() -> bool:
            return not any(other.frame.meets(placed.frame) and other.lineage[0] is not shape for other in self._filled)

        return lambda ink: blends(ink, self._paper) and bare()

    @cached_property
    def _paper(self) -> Colour | None:
        return self._design.paper()

    @cached_property
    def _filled(self) -> list[_Placed]:
        shapes = [*self._shapes, *(shape for part in self._templates for shape in self._fixed(part))]
        return [inner for shape in shapes for inner in shape.flattened() if any(map(is_filled, inner.lineage))]


def _on(ground: Colour | None) -> Vanishes:
    return lambda ink: blends(ink, ground)


def _titled(items: list[Item]) -> list[Item]:
    """On a slide made of text boxes, the first line is the title if it is set larger than all the rest."""
    first, *rest = [item for item in items if isinstance(item, Paragraph)] or [Paragraph("")]
    if could_head(first) and not first.marker and first.size > max((other.size for other in rest), default=18):
        return [replace(first, level=1), *(item for item in items if item is not first)]
    return items
