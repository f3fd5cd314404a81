"""Word documents and templates, read as they stand once every tracked change is accepted.

The file runs from the parts to the whole: styles, list numbers, fields, tables, stories, and then `parse`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.office.block_builder import document
from citewell.ingest.parsers.office.content import (
    PAGE_NUMBER,
    WHITE,
    Colour,
    Item,
    OfficeNote,
    OfficeParagraph,
    OfficeTable,
    OmissionReason,
    Omitted,
    ParagraphBuilder,
    Role,
    RunStyle,
    TableCell,
    blends,
    colour,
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
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED, as_drawn, bullet_of, signs_as_drawn

Properties = dict[str, Element]

_HEADING = re.compile(
    r"(?:heading|überschrift|titre|t[ií]tulo|titolo|kop|rubrik|overskrift|otsikko|nagłówek|nadpis|başlık"
    r"|заголовок|제목|개요|見出し|标题|標題) ?([1-9])"
)
_ROLES: dict[Role, re.Pattern[str]] = {
    "title": re.compile(r"title|titel|titre|t[ií]tulo|titolo|название|제목|表題|标题"),
    "caption": re.compile(r"(?:table |image |figure )?caption|beschriftung|légende|캡션"),
    "code": re.compile(r"(?:source )?code(?: ?block)?|html preformatted|preformatted text"),
    "item": re.compile(r"toc \d"),
}
_HIGHLIGHTS: dict[str, Colour] = {"white": WHITE, "black": (0, 0, 0)}
_BODY_TEXT_LEVEL = 9
_LONGEST_CHAIN = 50
_RAISED = 6
"""In half points. Files that were converted from PDF lift a superscript by hand."""


def switched_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false", "off")


def properties(*sources: Element | None) -> Properties:
    """The settings in these `pPr` or `rPr` elements by name, later ones winning."""
    return {str(setting.tag): setting for source in sources if source is not None for setting in source}


def setting(settings: Properties, name: str) -> str:
    return settings[name].get("val", "") if name in settings else ""


def shaded(ground: Colour | None, shading: Element | None) -> Colour | None:
    """The background once `shading` is laid over it."""
    if shading is None or shading.get("val") == "nil":
        return ground
    if shading.get("val") == "solid":
        return colour(shading.get("color"))
    if shading.get("val", "clear") != "clear":
        return None
    return colour(shading.get("fill")) or (None if shading.get("themeFill") else ground)


class WordStyles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iterfind("style")}
        self._normal = value(root, "style[@type='paragraph'][@default='1']", "styleId")
        self._defaults = properties(root.find("docDefaults/rPrDefault/rPr"))
        self._inherited: dict[tuple[str, str], Properties] = {}

    def chain(self, name: str) -> list[Element]:
        """The style, and then those that it is based on."""
        chain: list[Element] = []
        while name in self._styles and self._styles[name] not in chain and len(chain) < _LONGEST_CHAIN:
            chain.append(self._styles[name])
            name = value(chain[-1], "basedOn")
        return chain

    def inherited(self, name: str, path: str) -> Properties:
        if (name, path) not in self._inherited:
            self._inherited[name, path] = properties(*(style.find(path) for style in reversed(self.chain(name))))
        return self._inherited[name, path]

    def of(self, paragraph: Element) -> str:
        return value(paragraph, "pPr/pStyle") or self._normal

    def purpose(self, paragraph: Element) -> tuple[Role, int]:
        """The paragraph's role and heading level, from the nearest style that states either."""
        name = self.of(paragraph)
        stated = [(value(style, "name"), value(style, "pPr/outlineLvl")) for style in self.chain(name)]
        for label, outline in [("", value(paragraph, "pPr/outlineLvl")), *(stated or [(name, "")])]:
            if role := next((role for role, names in _ROLES.items() if names.fullmatch(label.lower())), None):
                return role, 0
            if outline:
                return "text", whole(outline) + 1 if 0 <= whole(outline) < _BODY_TEXT_LEVEL else 0
            if heading := _HEADING.fullmatch(label.lower()):
                return "text", int(heading[1])
            if label.lower() == "subtitle":
                break
        return "text", 0

    def look(self, own: Element | None, paragraph_style: str, ground: Colour | None) -> RunStyle:
        direct = properties(own)
        settings = (
            self._defaults
            | self.inherited(paragraph_style, "rPr")
            | self.inherited(setting(direct, "rStyle"), "rPr")
            | direct
        )
        ground = shaded(ground, settings.get("shd"))
        ink = colour(setting(settings, "color"))
        if (highlight := setting(settings, "highlight")) not in ("", "none"):
            # Automatic colour turns white on dark shading, but stays black under a highlight.
            ground, ink = _HIGHLIGHTS.get(highlight), ink or _HIGHLIGHTS["black"]
        return RunStyle(
            size=whole(setting(settings, "sz"), 20) / 2,
            font=settings["rFonts"].get("ascii", "") if "rFonts" in settings else "",
            bold=switched_on(settings.get("b")),
            struck=switched_on(settings.get("strike")) or switched_on(settings.get("dstrike")),
            raised=setting(settings, "vertAlign") == "superscript" or whole(setting(direct, "position")) >= _RAISED,
            invisible=switched_on(settings.get("vanish")) or blends(ink, ground),
        )

    def cell_shading(self, name: str, regions: Iterable[str]) -> Element | None:
        """A table style's shading for a cell that lies in these regions, the strongest first."""
        paths = [*(f"tblStylePr[@type='{region}']/tcPr" for region in regions), "tcPr", "tblPr"]
        return next((found["shd"] for path in paths if "shd" in (found := self.inherited(name, path))), None)


_LEVELS = 9


class ListNumbering:
    def __init__(self, root: Element, styles: WordStyles) -> None:
        self._styles = styles
        self._lists = {entry.get("numId", ""): entry for entry in root.iterfind("num")}
        self._schemes = {entry.get("abstractNumId", ""): entry for entry in root.iterfind("abstractNum")}
        self._linked = {value(scheme, "styleLink"): name for name, scheme in self._schemes.items()}
        self._levels: dict[str, list[Element]] = {}
        self._counters: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def advance(self, paragraph: Element) -> tuple[str, int]:
        """The paragraph's marker, which is empty outside lists, and its depth."""
        style = self._styles.of(paragraph)
        settings = self._styles.inherited(style, "pPr/numPr") | properties(paragraph.find("pPr/numPr"))
        name = setting(settings, "numId")
        if name not in self._lists:
            return "", 0
        levels = self._levels_of(name)
        tied = next((depth for depth, level in enumerate(levels) if style and value(level, "pStyle") == style), None)
        depth = whole(value(paragraph, "pPr/numPr/ilvl"), whole(setting(settings, "ilvl")) if tied is None else tied)
        depth = min(max(depth, 0), _LEVELS - 1)
        counters = self._count(name, depth)
        if value(levels[depth], "numFmt") == "bullet":
            return bullet_of(value(levels[depth], "lvlText"), value(levels[depth], "rPr/rFonts", "ascii")), depth

        def number(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            legal = switched_on(levels[depth].find("isLgl"))
            return numeral(counters.get(at, 0), "decimal" if legal else value(levels[at], "numFmt"))

        return re.sub(r"%([1-9])", number, value(levels[depth], "lvlText")).strip(), depth

    def _count(self, name: str, depth: int) -> dict[int, int]:
        """Lists of one scheme count on from each other, unless a list states where it starts."""
        levels = self._levels_of(name)
        counters = self._counters.setdefault(self._scheme_of(name), {})
        for at in range(depth + 1):
            if at in counters and (name, at) in self._begun:
                counters[at] += at == depth
                continue
            restart = value(self._lists[name], f"lvlOverride[@ilvl='{at}']/startOverride")
            if restart or at not in counters:
                counters[at] = whole(restart or value(levels[at], "start"))
            else:
                counters[at] += at == depth
            self._begun.add((name, at))
        for at in [at for at in counters if at > depth]:
            if depth < whole(value(levels[at], "lvlRestart"), at):
                del counters[at]
        return counters

    def _scheme_of(self, name: str) -> str:
        scheme = value(self._lists[name], "abstractNumId")
        link = value(self._schemes[scheme], "numStyleLink") if scheme in self._schemes else ""
        return self._linked.get(link, scheme) if link else scheme

    def _levels_of(self, name: str) -> list[Element]:
        if name not in self._levels:
            scheme = self._schemes.get(self._scheme_of(name), nothing())
            own = {whole(level.get("ilvl")): level for level in self._lists[name].iterfind("lvlOverride/lvl")}
            self._levels[name] = [own.get(at, child(scheme, f"lvl[@ilvl='{at}']")) for at in range(_LEVELS)]
        return self._levels[name]


_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.I)


def run_text(element: Element, font: str) -> str:
    if element.tag == "t":
        return as_drawn(element.text or "", font)
    if element.tag == "sym" and re.fullmatch(r"[0-9a-fA-F]{2,4}", digits := element.get("char", "")):
        code = int(digits, 16)
        return chr(code) if 0xFF < code < 0xD800 else signs_as_drawn(chr(0xF000 | code & 0xFF), element.get("font", ""))
    return _CHARACTERS.get(str(element.tag), "")


@dataclass(slots=True)
class _Field:
    instruction: str = ""
    hiding: bool = True


class FieldStack:
    """A field is an instruction and then its result, and only the result is shown. Fields nest."""

    def __init__(self, margin: bool) -> None:
        self.margin = margin
        self._open: list[_Field] = []
        self._hiding = 0

    def end_paragraph(self) -> None:
        """A field that is never closed must not hide the rest of the document."""
        self._open.clear()
        self._hiding = 0

    @property
    def hiding(self) -> bool:
        return self._hiding > 0

    def numbers_pages(self, instruction: str) -> bool:
        return self.margin and bool(_PAGE_FIELD.match(instruction))

    def instruct(self, text: str) -> None:
        if self._open and len(self._open[-1].instruction) < 100:
            self._open[-1].instruction += text

    def mark(self, mark: Element) -> str:
        """Takes the start, middle or end of a field, and gives what is shown there."""
        kind = mark.get("fldCharType")
        if kind == "begin":
            shown = "" if self.hiding else _form_value(child(mark, "ffData"))
            self._open.append(_Field())
            self._hiding += 1
            return shown
        if not self._open:
            return ""
        field = self._open.pop() if kind == "end" else self._open[-1]
        page = self.numbers_pages(field.instruction)
        if field.hiding and (kind == "end" or not page):
            field.hiding = False
            self._hiding -= 1
        return PAGE_NUMBER if page and kind == "end" else ""


def _form_value(form: Element) -> str:
    if (box := form.find("checkBox")) is not None:
        return CHECKED if switched_on(box.find("checked" if has(box, "checked") else "default")) else UNCHECKED
    entries = [entry.get("val", "") for entry in form.iterfind("ddList/listEntry")]
    chosen = whole(value(form, "ddList/result") or value(form, "ddList/default"))
    return entries[chosen] if 0 <= chosen < len(entries) else ""


_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo")
_LOOK_BITS = {"firstRow": 0x20, "lastRow": 0x40, "firstCol": 0x80, "lastCol": 0x100}


def characters(element: Element) -> int:
    return sum(len(text.text or "") for text in element.iter("t", "delText"))


def read_table(
    source: Element, styles: WordStyles, ground: Colour | None, read: Callable[[Element, Colour | None], list[Item]]
) -> list[Item]:
    table = OfficeTable()
    rows, deleted = [], 0
    for row in _inside(source, "tr"):
        if has(row, "trPr/del"):
            deleted += characters(row)
        else:
            rows.append(row)
    style, stressed = value(source, "tblPr/tblStyle"), _stressed_edges(child(source, "tblPr/tblLook"))
    ground = shaded(ground, source.find("tblPr/shd"))
    above: dict[int, TableCell] = {}
    for number, row in enumerate(rows):
        if table.header_rows == number and switched_on(row.find("trPr/tblHeader")):
            table.header_rows += 1
        col, current = max(whole(value(row, "trPr/gridBefore")), 0), dict[int, TableCell]()
        cells = list(_inside(row, "tc"))
        for index, cell in enumerate(cells):
            if has(cell, "tcPr/cellDel"):
                deleted += characters(cell)
                continue
            edges = (number == 0, number == len(rows) - 1, index == 0, index == len(cells) - 1)
            regions = [name for name, at in zip(_LOOK_BITS, edges, strict=True) if at and name in stressed]
            inherited = shaded(ground, styles.cell_shading(style, [*regions, "band1Horz", "band1Vert"]))
            fill = shaded(shaded(inherited, row.find("tblPrEx/shd")), cell.find("tcPr/shd"))
            span = max(whole(value(cell, "tcPr/gridSpan")), 1)
            placed = TableCell(number, col, read(cell, fill), col_span=span, shaded=fill != inherited)
            current[col] = _merged(placed, cell, above.get(col), next(reversed(current.values()), None))
            if current[col] is placed:
                table.cells.append(placed)
            col += span
        above = current
    return [table, *([Omitted(OmissionReason.DELETED, deleted)] if deleted else [])]


def _merged(placed: TableCell, cell: Element, above: TableCell | None, before: TableCell | None) -> TableCell:
    """The cell that takes this one in, or else the cell itself."""
    if above and _continues(cell, "vMerge"):
        above.row_span = placed.row - above.row + 1
        owner = above
    elif before and _continues(cell, "hMerge"):
        before.col_span = placed.col + placed.col_span - before.col
        owner = before
    else:
        return placed
    if covered := characters(cell):
        owner.content.append(Omitted(OmissionReason.INVISIBLE, covered))
    return owner


def _continues(cell: Element, direction: str) -> bool:
    merge = cell.find(f"tcPr/{direction}")
    return merge is not None and merge.get("val") != "restart"


def _stressed_edges(look: Element) -> set[str]:
    try:
        bits = int(look.get("val", "0" if look.attrib else "04A0"), 16)
    except ValueError:
        bits = 0
    return {name for name, bit in _LOOK_BITS.items() if true(look.get(name.replace("Col", "Column"))) or bits & bit}


def _inside(parent: Element, tag: str) -> Iterator[Element]:
    for element in parent:
        if element.tag == tag:
            yield element
        elif element.tag in _WRAPPERS:
            yield from _inside(element, tag)


_REMOVED = ("del", "moveFrom")
_UNSHOWN = ("pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr", "rt")
_PAGE_IN_CONTENTS = re.compile(r"\t[\divxlc]+$")
_PARAGRAPHS_ON_A_PAGE = 40


class WordDocument:
    """What all the stories of a file share."""

    def __init__(self, archive: OfficePackage, part: str, root: Element) -> None:
        self.archive, self.part = archive, part
        self.settings = archive.linked_xml(part, "settings")
        self.styles = WordStyles(archive.linked_xml(part, "styles"))
        self.numbering = ListNumbering(archive.linked_xml(part, "numbering"), self.styles)
        self.paper: Colour | None = colour(value(root, "background", "color")) or WHITE
        self.has_artwork = bool(root.xpath("count(//pic | //wsp | //shape | //rect) > 1"))
        self._cited: Counter[str] = Counter()
        self._notes = {
            (kind, note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in archive.linked_xml(part, f"{kind}s")
        }
        self._note_settings = {
            kind: (self.settings.find(f"{kind}Pr"), root.find(f"body/sectPr/{kind}Pr"))
            for kind in ("footnote", "endnote")
        }

    def note(self, reference: Element) -> list[Item]:
        kind = str(reference.tag).removesuffix("Reference")
        note = self._notes.pop((kind, reference.get("id")), None)
        if note is None:
            return []
        name = kind
        if not true(reference.get("customMarkFollows")):
            settings = properties(*self._note_settings[kind])
            number = whole(setting(settings, "numStart"), 1) + self._cited[kind]
            name += " " + numeral(number, setting(settings, "numFmt") or ("lowerRoman" if kind == "endnote" else ""))
            self._cited[kind] += 1
        part = self.archive.linked(self.part, f"{kind}s") or self.part
        return [OfficeNote(name, Story(self, part).read(note, self.paper))]


@dataclass(frozen=True, slots=True)
class _Context:
    """What a paragraph's runs inherit, and where their text goes."""

    style: str
    ground: Colour | None
    wording: ParagraphBuilder


class Story:
    def __init__(self, document: WordDocument, part: str, *, margin: bool = False) -> None:
        self._document, self._part = document, part
        self._styles = document.styles
        self._fields = FieldStack(margin)
        self._over_artwork = 0

    def read(self, container: Element, ground: Colour | None) -> list[Item]:
        items: list[Item] = []
        wording = ParagraphBuilder()
        for element in _block_elements(container):
            if element.tag == "p":
                if self._paragraph(element, ground, wording):
                    items += self._finished(element, wording)
                    wording = ParagraphBuilder()
                continue
            items += wording.items(wording.paragraph())
            wording = ParagraphBuilder()
            if element.tag == "tbl":
                items += read_table(element, self._styles, ground, self.read)
            elif element.tag == "altChunk":
                items.append(object_of(element, self._document.archive, self._part))
            elif deleted := characters(element):
                items.append(Omitted(OmissionReason.DELETED, deleted))
        return items + wording.items(wording.paragraph())

    def _paragraph(self, element: Element, ground: Colour | None, wording: ParagraphBuilder) -> bool:
        """Reads the runs. False if the paragraph's mark is deleted, so that the next one continues it."""
        style = self._styles.of(element)
        own = properties(element.find("pPr"))
        # Where a floating picture ends is known only after layout, so it may lie behind a page's worth of text.
        if any(true(anchor.get("behindDoc")) for anchor in element.iter("anchor")):
            self._over_artwork = _PARAGRAPHS_ON_A_PAGE
        if self._over_artwork:
            self._over_artwork -= 1
            ground = None
        ground = shaded(ground, (self._styles.inherited(style, "pPr") | own).get("shd"))
        self._inline(element, _Context(style, ground, wording))
        self._fields.end_paragraph()
        return "rPr" not in own or not any(mark.tag in _REMOVED for mark in own["rPr"])

    def _finished(self, element: Element, wording: ParagraphBuilder) -> list[Item]:
        paragraph = wording.paragraph()
        if not paragraph.text:
            mark = self._styles.inherited(self._styles.of(element), "rPr") | properties(element.find("pPr/rPr"))
            if switched_on(mark.get("vanish")) or has(element, "pPr/sectPr"):
                return wording.items(paragraph)
        paragraph.role, paragraph.level = self._styles.purpose(element)
        if paragraph.role == "item":
            paragraph.text = _PAGE_IN_CONTENTS.sub("", paragraph.text)
        paragraph.marker, paragraph.depth = self._document.numbering.advance(element)
        if paragraph.marker and paragraph.role == "text":
            paragraph.role = "item"
        return wording.items(paragraph)

    def _inline(self, parent: Element, context: _Context) -> None:
        for element in parent:
            if element.tag == "r":
                self._run(element, context)
            elif element.tag == "del":
                context.wording.omit(
                    OmissionReason.DELETED, "".join(part.text or "" for part in element.iter("t", "delText"))
                )
                for mark in element.iter("fldChar"):
                    self._fields.mark(mark)
            elif element.tag in ("oMath", "oMathPara"):
                context.wording.add(equation(element), RunStyle())
            elif element.tag == "fldSimple" and self._fields.numbers_pages(element.get("instr", "")):
                context.wording.add(PAGE_NUMBER, RunStyle())
            elif element.tag not in (*_UNSHOWN, "moveFrom"):
                self._inline(element, context)

    def _run(self, run: Element, context: _Context) -> None:
        look = self._styles.look(run.find("rPr"), context.style, context.ground)
        wording = context.wording
        vanished = look.invisible and self._styles.look(run.find("rPr"), context.style, None).invisible
        for element in run:
            if element.tag == "fldChar":
                wording.add(self._fields.mark(element), look)
            elif element.tag == "instrText":
                self._fields.instruct(element.text or "")
            elif element.tag == "commentReference":
                wording.attached.append(Omitted(OmissionReason.COMMENT))
            elif self._fields.hiding or element.tag == "rPr":
                continue
            elif element.tag in ("footnoteReference", "endnoteReference"):
                wording.attached += unless_hidden(vanished, self._document.note(element))
            elif element.tag in ("drawing", "pict", "object"):
                wording.attached += unless_hidden(vanished, self._drawing(element, context.ground))
            elif element.tag == "ruby":
                self._inline(element, context)
            else:
                wording.add(run_text(element, look.font), look)

    def _drawing(self, element: Element, ground: Colour | None, description: str = "") -> list[Item]:
        if element.tag == "txbxContent":
            return Story(self._document, self._part, margin=self._fields.margin).read(element, ground)
        if element.tag == "object" or has(element, "OLEObject"):
            return [object_of(element, self._document.archive, self._part)]
        if element.tag == "pic" or (element.tag == "imagedata" and element.get("r-id")):
            description = value(element, "nvPicPr/cNvPr", "descr") or description
            return picture_of(element, description, self._document.archive, self._part)
        if element.tag == "textpath":
            return [OfficeParagraph(element.get("string", ""))] if element.get("string") else []
        if element.tag == "graphicData" and not any(has(element, tag) for tag in ("pic", "wsp", "wgp", "wpc")):
            return graphic(element, self._document.archive, self._part)
        if element.tag in ("wsp", "shape", "rect", "roundrect", "oval"):
            ground = _shape_fill(element, None if self._document.has_artwork else ground)
        about = child(element, "docPr")
        description = about.get("descr") or about.get("title") or element.get("alt") or description
        items = [item for inner in element for item in self._drawing(inner, ground, description)]
        return unless_hidden(true(about.get("hidden")) or "visibility:hidden" in element.get("style", ""), items)


def _block_elements(container: Element) -> Iterator[Element]:
    for element in container:
        if element.tag in ("p", "tbl", "altChunk", "del"):
            yield element
        elif element.tag not in (*_UNSHOWN, "moveFrom"):
            yield from _block_elements(element)


def _shape_fill(shape: Element, behind: Colour | None) -> Colour | None:
    if has(shape, "spPr/noFill") or shape.get("filled") in ("f", "false"):
        return behind
    if shape.tag != "wsp":
        return colour(shape.get("fillcolor", "FFFFFF")[:7])
    fill = shape.find("spPr/solidFill/*")
    if fill is None or len(fill):
        return None
    return WHITE if fill.get("val") in ("bg1", "lt1", "white") else colour(fill.get("val"))


def parse(path: Path) -> Parsed:
    with opened(path) as archive:
        part = archive.main_part()
        root = archive.xml(part)
        body = root.find("body")
        if body is None:
            raise damaged("it has no body")
        _draw_check_boxes(body)
        source = WordDocument(archive, part, root)
        margins = _margins(source, body)
        return document(archive.stated_title(), Story(source, part).read(body, source.paper), margins)


def _draw_check_boxes(body: Element) -> None:
    """Gives each check box the sign of its state. Word lets a form show it by any character of any font."""
    for box in body.iterfind(".//sdtPr/checkbox"):
        sign = CHECKED if switched_on(box.find("checked")) else UNCHECKED
        shown = next(child(box, "../../sdtContent").iter("t", "sym"), None)
        if shown is not None:
            text = shown.text or ""
            shown.tag, shown.text = "t", f"{sign} {text}" if text[:2].isalpha() and len(text) > 1 else sign + text[1:]


def _margins(source: WordDocument, body: Element) -> list[tuple[str, list[Item]]]:
    """Word keeps the headers of first and even pages after they are switched off, and those are not shown."""
    sections = [section for section in body.iter("sectPr") if section.xpath("not(parent::sectPrChange)")]
    shown = {
        "first": any(switched_on(section.find("titlePg")) for section in sections),
        "even": switched_on(source.settings.find("evenAndOddHeaders")),
    }
    links = source.archive.links(source.part)
    used: dict[tuple[str, str], bool] = {}
    for kind in ("header", "footer"):
        for section in sections:
            for reference in section.iterfind(f"{kind}Reference"):
                if link := links.get(reference.get("r-id", "")):
                    key = f"page {kind}", link.part
                    used[key] = used.get(key) or shown.get(reference.get("type", ""), True)
    margins = []
    for (place, part), visible in used.items():
        root = source.archive.xml(part)
        content = Story(source, part, margin=True).read(root, source.paper)
        if visible and root.xpath("//anchor[@behindDoc='1']/extent[@cy > 5000000]"):
            # A picture or shape fills the page behind the text, as on designed stationery.
            source.paper = None
        margins.append((place, unless_hidden(not visible, content)))
    return margins
