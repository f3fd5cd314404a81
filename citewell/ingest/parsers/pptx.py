"""PowerPoint presentations: each shown slide under its title, and then its speaker notes.

The file runs from the parts to the whole: what a slide inherits, reading order, text, slides, and then `parse`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from citewell.core.blocks import Block, Parsed
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_PAGES
from citewell.core.locators import counted
from citewell.ingest.parsers.office.block_builder import OfficeBlockBuilder, could_head, without_layout
from citewell.ingest.parsers.office.content import (
    PAGE_NUMBER,
    WHITE,
    Colour,
    Item,
    OfficeParagraph,
    OfficeTable,
    OmissionReason,
    Omitted,
    ParagraphBuilder,
    RunStyle,
    TableCell,
    asides,
    blends,
    colour,
    text_of,
    unless_hidden,
)
from citewell.ingest.parsers.office.embedded import object_of, picture_of
from citewell.ingest.parsers.office.graphics import equation, graphic
from citewell.ingest.parsers.office.numerals import numeral
from citewell.ingest.parsers.office.package import (
    Element,
    OfficePackage,
    child,
    damaged,
    has,
    nothing,
    opened,
    true,
    value,
    whole,
)
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.text_marks import as_drawn, bullet_of, signs_as_drawn

TITLES = ("title", "ctrTitle")
FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")

_OWN_KINDS = ("dt", "ftr", "sldNum", "hdr")
_PRESETS = {"white": "FFFFFF", "black": "000000"}


class Presentation:
    def __init__(self, archive: OfficePackage) -> None:
        self.archive = archive
        part = archive.main_part()
        root, links = archive.xml(part), archive.links(part)
        listed = (links.get(entry.get("r-id", "")) for entry in root.iterfind("sldIdLst/sldId"))
        self.slides = [link.part if link else None for link in listed]
        self.width = whole(value(root, "sldSz", "cx"), 12_192_000)
        self.height = whole(value(root, "sldSz", "cy"), 6_858_000)
        self.said: set[str] = set()
        """The footers, layouts and masters that an earlier slide has shown."""
        self._shared: dict[str, Element] = {}

    def shared(self, part: str | None) -> Element:
        if part and part not in self._shared:
            self._shared[part] = self.archive.xml(part)
        return self._shared[part] if part else nothing()


def placeholder(shape: Element) -> str:
    """The kind of placeholder that a shape is, if any."""
    mark = shape.find("*/nvPr/ph")
    return "" if mark is None else mark.get("type", "obj")


@dataclass(frozen=True)
class SlideDesign:
    slide: Element
    layout: Element
    master: Element
    theme: Element

    def lineage(self, shape: Element) -> list[Element]:
        """The shape, and the placeholders of the layout and master that it inherits from."""
        kind = placeholder(shape)
        if not kind:
            return [shape]
        index = whole(value(shape, "*/nvPr/ph", "idx"))
        on_layout = (s for s in _placeholders(self.layout) if whole(value(s, "*/nvPr/ph", "idx")) == index)
        alike = (s for s in _placeholders(self.layout) if placeholder(s) == kind)
        on_master = (s for s in _placeholders(self.master) if _family(placeholder(s)) == _family(kind))
        return [shape, next(on_layout, next(alike, nothing())), next(on_master, nothing())]

    def text_styles(self, lineage: list[Element]) -> list[Element]:
        styles = [child(shape, "txBody/lstStyle") for shape in lineage]
        kind = placeholder(lineage[0])
        return [*styles, child(self.master, f"txStyles/{_family(kind)}Style")] if kind else styles

    def paper(self) -> Colour | None:
        for page in (self.slide, self.layout, self.master):
            if (background := page.find("cSld/bg")) is not None:
                if value(background, "bgRef", "idx") == "1001":
                    return self.colour(child(background, "bgRef"))
                return self.colour(child(background, "bgPr/solidFill"))
        return WHITE

    def colour(self, fill: Element) -> Colour | None:
        """The colour of a solid fill. None for a gradient, a picture or a tint."""
        if fill.tag not in ("solidFill", "bgRef", "highlight") or not len(fill) or len(fill[0]):
            return None
        stated, name = fill[0], fill[0].get("val", "")
        if stated.tag == "schemeClr" and name.isalnum():
            overrides = (page.find("clrMapOvr/overrideClrMapping") for page in (self.slide, self.layout))
            mapping = next((found for found in overrides if found is not None), child(self.master, "clrMap"))
            slot = mapping.get(name, name)
            slots = child(self.theme, "themeElements/clrScheme")
            stated = next((entry[0] for entry in slots if entry.tag == slot and len(entry)), nothing())
        return colour(stated.get("lastClr") or _PRESETS.get(name) or stated.get("val"))


def fill_of(settings: Iterable[Element]) -> Element | None:
    """The first fill that any of these settings states."""
    return next((fill for source in settings for fill in source.iterchildren(*FILLS)), None)


def is_filled(shape: Element) -> bool:
    fill = fill_of([child(shape, "spPr")])
    if fill is None:
        return shape.tag in ("pic", "graphicFrame") or (
            has(shape, "style") and value(shape, "style/fillRef", "idx") != "0"
        )
    return fill.tag != "noFill" or shape.tag == "pic"


def _placeholders(page: Element) -> list[Element]:
    return [shape for shape in page.iterfind("cSld/spTree/*") if placeholder(shape)]


def _family(kind: str) -> str:
    return "title" if kind in TITLES else kind if kind in _OWN_KINDS else "body"


T = TypeVar("T")
Span = tuple[float, float]

# Boxes that were placed by hand overlap a little without belonging together.
_SLACK = 0.1
_MOST_CUTS = 8


@dataclass(frozen=True, slots=True)
class ShapeFrame:
    across: Span
    down: Span

    def meets(self, other: "ShapeFrame") -> bool:
        return all(a[0] <= b[1] and b[0] <= a[1] for a, b in ((self.across, other.across), (self.down, other.down)))


Projection = Callable[[ShapeFrame], ShapeFrame]


def frame_of(transform: Element, offset: str = "off", extent: str = "ext") -> ShapeFrame:
    x, y = (whole(value(transform, offset, name)) for name in ("x", "y"))
    width, height = (whole(value(transform, extent, name)) for name in ("cx", "cy"))
    if offset == "off" and 45 <= whole(transform.get("rot")) // 60_000 % 180 < 135:
        x, y, width, height = x + (width - height) // 2, y + (height - width) // 2, height, width
    return ShapeFrame((x, x + width), (y, y + height))


def projection(transform: Element, outer: ShapeFrame) -> Projection:
    """From a group's own coordinates to the slide's, where the group fills `outer`."""
    inner = frame_of(transform, "chOff", "chExt")

    def moved(span: Span, source: Span, target: Span, flipped: bool) -> Span:
        if source[0] == source[1]:
            return span
        start, end = reversed(target) if flipped else target
        low, high = sorted(start + (at - source[0]) / (source[1] - source[0]) * (end - start) for at in span)
        return low, high

    return lambda frame: ShapeFrame(
        moved(frame.across, inner.across, outer.across, true(transform.get("flipH"))),
        moved(frame.down, inner.down, outer.down, true(transform.get("flipV"))),
    )


def in_reading_order(shapes: Sequence[tuple[ShapeFrame, T]], cuts: int = _MOST_CUTS) -> Iterator[T]:
    """Top to bottom. Boxes side by side are read as columns, unless they form more rows than columns."""
    parts = _parts(shapes) if cuts and len(shapes) > 1 else []
    if len(parts) > 1:
        for part in parts:
            yield from in_reading_order(part, cuts - 1)
    else:
        yield from (shape for _, shape in sorted(shapes, key=lambda pair: (pair[0].down[0], pair[0].across[0])))


def _parts(shapes: Sequence[tuple[ShapeFrame, T]]) -> list[list[tuple[ShapeFrame, T]]]:
    rows, columns = _bands(shapes, lambda frame: frame.down), _bands(shapes, lambda frame: frame.across)
    if len(rows) <= len(columns) and all(len(row) > 1 for row in rows):
        return columns
    alike = [[shape for row in run for shape in row] for _, run in groupby(rows, len)]
    return alike if len(alike) > 1 else rows


def _bands(
    shapes: Sequence[tuple[ShapeFrame, T]], span: Callable[[ShapeFrame], Span]
) -> list[list[tuple[ShapeFrame, T]]]:
    bands: list[list[tuple[ShapeFrame, T]]] = []
    reach = float("-inf")
    for shape in sorted(shapes, key=lambda pair: span(pair[0])):
        start, end = span(shape[0])
        slack = (end - start) * _SLACK
        if start + slack > reach:
            bands.append([])
        bands[-1].append(shape)
        reach = max(reach, end - slack)
    return bands


Vanishes = Callable[[Colour | None], bool]

_BULLETS = ("buNone", "buChar", "buBlip", "buAutoNum")
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


def read_text(body: Element, styles: Sequence[Element], design: SlideDesign, vanishes: Vanishes) -> list[Item]:
    """`vanishes` says whether text of a colour is lost against what lies behind it."""
    items: list[Item] = []
    counters: dict[int, tuple[str, int]] = {}
    for source in body.iterfind("p"):
        depth = min(max(whole(value(source, "pPr", "lvl")), 0), 8)
        settings = [child(source, "pPr"), *(child(style, f"lvl{depth + 1}pPr") for style in styles)]
        inherited = [child(setting, "defRPr") for setting in settings[1:]]
        wording = ParagraphBuilder()
        for run in source:
            if run.tag == "fld" and run.get("type") == "slidenum":
                wording.add(PAGE_NUMBER, RunStyle())
            elif run.tag in ("r", "fld"):
                wording.add(_run_text(run), _look([child(run, "rPr"), *inherited], design, vanishes))
            else:
                wording.add("\n" if run.tag == "br" else equation(run), RunStyle())
        paragraph = wording.paragraph()
        if paragraph.text and (marker := _marker(settings, depth, counters)):
            paragraph.role, paragraph.marker, paragraph.depth = "item", marker, depth
        paragraph.opens_box = not items
        items += wording.items(paragraph)
    return items


def _run_text(run: Element) -> str:
    text = as_drawn(run.findtext("t", ""), value(run, "rPr/latin", "typeface"))
    return signs_as_drawn(text, value(run, "rPr/sym", "typeface"))


def _look(settings: Sequence[Element], design: SlideDesign, vanishes: Vanishes) -> RunStyle:
    def stated(name: str) -> str:
        return next((found for setting in settings if (found := setting.get(name))), "")

    fill, invisible = fill_of(settings), False
    if fill is not None and not any(has(setting, "ln/solidFill") for setting in settings):
        highlight = settings[0].find("highlight")
        if fill.tag == "noFill" or (fill.tag == "solidFill" and value(fill, "*/alpha") in ("0", "0%")):
            invisible = True
        elif highlight is None:
            invisible = vanishes(design.colour(fill))
        else:
            invisible = blends(design.colour(fill), design.colour(highlight))
    return RunStyle(
        size=whole(stated("sz"), 1800) / 100,
        bold=true(stated("b")),
        struck=stated("strike") in ("sngStrike", "dblStrike"),
        raised=whole(stated("baseline").rstrip("%")) > 0,
        invisible=invisible,
    )


def _marker(settings: Sequence[Element], depth: int, counters: dict[int, tuple[str, int]]) -> str:
    """A count runs on until a paragraph of another kind stands at its depth, or any paragraph further out."""
    bullet = next((found for setting in settings for found in setting.iterchildren(*_BULLETS)), None)
    scheme, number = counters.get(depth, ("", 0))
    for at in [at for at in counters if at >= depth]:
        del counters[at]
    if bullet is None or bullet.tag != "buAutoNum":
        if bullet is None or bullet.tag == "buNone":
            return ""
        font = next((found for setting in settings if (found := value(setting, "buFont", "typeface"))), "")
        return bullet_of(bullet.get("char", ""), font)
    kind, start = bullet.get("type", ""), whole(bullet.get("startAt"), 1)
    counters[depth] = f"{kind} {start}", number + 1 if scheme == f"{kind} {start}" else start
    style = next((style for name, style in _NUMERALS.items() if kind.startswith(name)), "decimal")
    shape = next((shape for name, shape in _PUNCTUATION.items() if kind.endswith(name)), "{}")
    return shape.format(numeral(counters[depth][1], style))


_SHAPES = ("sp", "pic", "graphicFrame", "grpSp", "contentPart")
_TRANSFORMS = ("spPr/xfrm", "grpSpPr/xfrm", "xfrm")
_FURNITURE = ("sldNum", "sldImg", "dt", "ftr", "hdr")
_OFF = ("0", "false")


@dataclass(frozen=True, slots=True)
class _PlacedShape:
    lineage: list[Element]
    frame: ShapeFrame
    members: list["_PlacedShape"]

    def flattened(self) -> Iterator["_PlacedShape"]:
        yield self
        for member in self.members:
            yield from member.flattened()


class Slide:
    def __init__(self, deck: Presentation, part: str) -> None:
        self._deck, self._archive, self._part = deck, deck.archive, part
        layout = self._archive.linked(part, "slideLayout") or ""
        master = self._archive.linked(layout, "slideMaster") or ""
        theme = deck.shared(self._archive.linked(master, "theme"))
        self._design = SlideDesign(self._archive.xml(part), deck.shared(layout), deck.shared(master), theme)
        self._page = ShapeFrame((0, deck.width), (0, deck.height))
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
            body = [OfficeParagraph(text, level=1), *asides(heading), *body]
        else:
            body = [*heading, *_titled(body)]
        comments = (link.part for link in self._archive.links(self._part).values() if link.kind == "comments")
        count = sum(1 for part in comments for _ in self._archive.xml(part).iter("cm", "reply"))
        controls = [Omitted(OmissionReason.OBJECT) for _ in self._design.slide.iterfind("cSld/controls/control")]
        return [
            *body,
            *self._recurring(footers),
            *controls,
            *([Omitted(OmissionReason.COMMENT, count)] if count else []),
        ]

    def notes(self) -> list[Item]:
        page = self._archive.linked_xml(self._part, "notesSlide")
        bodies = (child(shape, "txBody") for shape in page.iter("sp") if placeholder(shape) not in _FURNITURE)
        # The notes pane shows text of any colour in black.
        return [item for body in bodies for item in read_text(body, [], self._design, lambda ink: False)]

    def _recurring(self, footers: list[_PlacedShape]) -> Iterator[Item]:
        """Footers, and text that is fixed on the layout or master, on the first slide that shows them."""
        items = [item for shape in footers for item in self._read(shape, self._part)]
        for part in self._templates:
            if part not in self._deck.said:
                self._deck.said.add(part)
                fixed = self._in_order(self._fixed(part), part)
                items += (item for item in fixed if isinstance(item, OfficeParagraph | OfficeTable))
        for item in items:
            text = text_of([item])
            if not text or text not in self._deck.said:
                self._deck.said.add(text)
                yield item

    def _fixed(self, part: str) -> list[_PlacedShape]:
        shapes = self._placed(child(self._deck.shared(part), "cSld/spTree"), lambda frame: frame)
        return [shape for shape in shapes if not placeholder(shape.lineage[0])]

    def _placed(self, tree: Element, project: Projection) -> list[_PlacedShape]:
        shapes = []
        for shape in tree.iterchildren(*_SHAPES):
            lineage = self._design.lineage(shape)
            transform = next((found for s in lineage for path in _TRANSFORMS for found in s.iterfind(path)), shape)
            frame = project(frame_of(transform))
            members = self._placed(shape, projection(transform, frame)) if shape.tag == "grpSp" else []
            shapes.append(_PlacedShape(lineage, frame, members))
        return shapes

    def _in_order(self, shapes: list[_PlacedShape], part: str) -> list[Item]:
        """Shapes without text are left out of the ordering, where a backdrop would join every column."""
        read = [(shape.frame, self._read(shape, part)) for shape in shapes]
        worded = [pair for pair in read if any(isinstance(item, OfficeParagraph | OfficeTable) for item in pair[1])]
        others = [pair for pair in read if not any(isinstance(item, OfficeParagraph | OfficeTable) for item in pair[1])]
        return [item for group in (worded, others) for items in in_reading_order(group) for item in items]

    def _read(self, placed: _PlacedShape, part: str) -> list[Item]:
        shape = placed.lineage[0]
        about = child(shape, "*/cNvPr")
        if shape.tag == "grpSp":
            return unless_hidden(true(about.get("hidden")), self._in_order(placed.members, part))
        if shape.tag == "sp":
            styles = self._design.text_styles(placed.lineage)
            items = read_text(child(shape, "txBody"), styles, self._design, self._behind(placed))
        elif shape.tag == "pic":
            items = picture_of(shape, about.get("descr") or about.get("title", ""), self._archive, part)
        elif has(shape, "graphic/graphicData/oleObj"):
            items = [object_of(shape, self._archive, part)]
        elif (table := shape.find("graphic/graphicData/tbl")) is not None:
            items = [self._table(table, placed)]
        else:
            items = graphic(child(shape, "graphic/graphicData"), self._archive, part)
        return unless_hidden(true(about.get("hidden")) or not placed.frame.meets(self._page), items)

    def _table(self, source: Element, placed: _PlacedShape) -> OfficeTable:
        table = OfficeTable(header_rows=int(true(value(source, "tblPr", "firstRow"))))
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

    def _behind(self, placed: _PlacedShape) -> Vanishes:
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
    def _filled(self) -> list[_PlacedShape]:
        shapes = [*self._shapes, *(shape for part in self._templates for shape in self._fixed(part))]
        return [inner for shape in shapes for inner in shape.flattened() if any(map(is_filled, inner.lineage))]


def _on(ground: Colour | None) -> Vanishes:
    return lambda ink: blends(ink, ground)


def _titled(items: list[Item]) -> list[Item]:
    """On a slide made of text boxes, the first line is the title if it is set larger than all the rest."""
    first, *rest = [item for item in items if isinstance(item, OfficeParagraph)] or [OfficeParagraph("")]
    if could_head(first) and not first.marker and first.size > max((other.size for other in rest), default=18):
        return [replace(first, level=1), *(item for item in items if item is not first)]
    return items


def parse(path: Path) -> Parsed:
    with opened(path) as archive:
        deck = Presentation(archive)
        if len(deck.slides) > MAX_PAGES:
            raise TooLarge(f"The file has more than the limit of {MAX_PAGES:,} slides.", "Split it.", "file_too_large")
        if deck.slides and not any(deck.slides):
            raise damaged("its slides are missing")
        assembly = OfficeBlockBuilder()
        blocks: list[Block] = []
        for number, part in enumerate(deck.slides, 1):
            place = counted("slide", number)
            slide = Slide(deck, part) if part else None
            if slide is None or slide.hidden:
                assembly.blocks(
                    [Omitted(OmissionReason.HIDDEN_SLIDE if slide else OmissionReason.MISSING_SLIDE)], place
                )
                continue
            shown = assembly.blocks(without_layout(slide.content()), place)
            # Slide by slide, so that one without a title does not fall under the title before it.
            blocks += with_sections([*shown, *assembly.blocks(slide.notes(), f"{place}, notes")])
        opening = (block.text for block in blocks if block.level and block.locator == counted("slide", 1))
        return Parsed(
            title=next(opening, archive.stated_title()),
            blocks=tuple(blocks),
            warnings=assembly.warnings(),
            tables=tuple(assembly.tables),
        )
