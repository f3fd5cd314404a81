"""From the tree that a browser builds to the text that it shows, without menus and hidden text."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_NESTING, MAX_OPEN_TAGS
from citewell.core.lines import one_line
from citewell.ingest.parsers.html.css import Attributes, ComputedStyle, Stylesheets, computed_style, presentation
from citewell.ingest.parsers.source_lines import SourceLine
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED, StyledRun, as_drawn, marked_text

LINE_MARK = re.compile("\ufdd0(\\d{1,9})\ufdd1")


def line_mark(number: int) -> str:
    """Says which line of another source the text after it came from. Unicode keeps these signs for internal use."""
    return f"\ufdd0{number}\ufdd1"


@dataclass(slots=True)
class HtmlParagraph:
    lines: list[SourceLine] = field(default_factory=list)
    bold: bool = True
    size: float = 0
    only_pictures: bool = True
    links: dict[str, str] = field(default_factory=dict)
    """The anchors in this page that it links to, each with the link's text."""
    place: str = ""
    """Its locator, once it is in a block."""

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


@dataclass(slots=True)
class HtmlElement:
    tag: str
    """An HTML tag, or `footnote`, or `item` for a paragraph that Word numbered itself."""
    attrs: Attributes = field(default_factory=dict)
    children: list["HtmlElement | HtmlParagraph"] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)

    def paragraphs(self) -> list[HtmlParagraph]:
        return [
            p for child in self.children for p in ([child] if isinstance(child, HtmlParagraph) else child.paragraphs())
        ]

    def elements(self, *tags: str) -> list["HtmlElement"]:
        return [child for child in self.children if isinstance(child, HtmlElement) and child.tag in tags]

    def holds(self, *tags: str) -> bool:
        return any(
            isinstance(child, HtmlElement) and (child.tag in tags or child.holds(*tags)) for child in self.children
        )

    def number(self, attribute: str, default: int) -> int:
        stated = re.match(r"\s*(-?\d{1,9})", self.attrs.get(attribute) or "")
        return int(stated[1]) if stated else default


@dataclass(slots=True)
class HiddenText:
    """Text that a reader cannot see."""

    characters: int
    line: int
    near: HtmlParagraph | None


_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*)")
_NEVER_IMPLIED = {"div", "section", "article", "blockquote", "center", "ul", "ol", "dl", "span"}
"""A browser does not close one of these because another begins, as it does with `<p>` and `<li>`."""


def require_shallow(html: str) -> None:
    """Goes by the tags, since building the tree of a deep page takes quadratic time.

    Old pages leave tags open by the thousand and mean no nesting by it, so those have a higher limit.
    """
    names: list[str] = []
    heights: list[int] = []
    """For each open tag: how deep the closed elements inside it are nested."""
    counts, most_open = Counter[str](), 0
    for found in _TAG.finditer(html):
        name = found[2].lower()
        if not found[1]:
            names.append(name)
            heights.append(0)
            counts[name] += 1
            if name in _NEVER_IMPLIED:
                most_open = max(most_open, counts[name])
        elif counts[name]:
            height, closed = 0, ""
            while closed != name:
                closed, height = names.pop(), max(height, heights.pop())
                counts[closed] -= 1
            if height >= MAX_NESTING:
                raise _too_deep(f"The page's elements are nested more than {MAX_NESTING} deep.")
            if heights:
                heights[-1] = max(heights[-1], height + 1)
    if most_open > MAX_OPEN_TAGS:
        raise too_many_open()


def too_many_open() -> TooLarge:
    return _too_deep(f"Tags that are left open are nested more than {MAX_OPEN_TAGS:,} deep.")


def _too_deep(cause: str) -> TooLarge:
    return TooLarge(cause, "Flatten the page, or save it as a PDF.", "file_too_large")


_NEVER_TEXT = {"script", "style", "template", "title", "desc", "defs", "annotation", "annotation-xml", "rp"}
_NEVER_TEXT |= {"datalist", "noframes", "noembed", "xml"}
_CONTROL = re.compile(r"(?:^|\s)(?:headerlink|[\w-]*(?:editsection|backlink|backref|skip-link|jump-link))(?:\s|$)")
_MENU = re.compile(r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|breadcrumbs?|dropdown|pagination)(?:[\s_-]|$)", re.I)
_MENU_ROLES = {"navigation", "search", "menu", "menubar"}
_LONGEST_LABEL = 40


def is_furniture(node: LexborNode, tag: str, attrs: Attributes) -> bool:
    if tag in _NEVER_TEXT:
        return True
    if tag == "nav" or attrs.get("role") in _MENU_ROLES:
        return _is_only_links(node, declared=True)
    classes = attrs.get("class") or ""
    if tag in ("a", "span") and classes:
        return bool(_CONTROL.search(classes)) and len(node.text().strip()) < _LONGEST_LABEL
    named = tag in ("div", "ul", "td", "table") and _MENU.search(f"{classes} {attrs.get('id') or ''}")
    return bool(named) and _is_only_links(node, declared=False)


def _is_only_links(menu: LexborNode, *, declared: bool) -> bool:
    """A name alone proves nothing: a `<nav>` may be left open, and a menu may be the canteen's."""
    linked = other = 0
    waiting = [menu]
    while waiting:
        node = waiting.pop()
        if node.is_text_node:
            text = (node.text_content or "").strip(" \t\n\xa0|›»>/·•")
            if len(text) > _LONGEST_LABEL or (" " in text and text.endswith(".")):
                return False
            other += len(text)
        elif node.tag in ("main", "article", "h1"):
            return False
        elif node.tag in ("button", "label", "select") or (node.tag == "a" and "href" in node.attributes):
            linked += len(node.text(strip=True))
        elif node.tag not in _NEVER_TEXT:
            waiting += node.iter(include_text=True)
    return other <= max(linked, _LONGEST_LABEL) if declared else other * 5 < linked


HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_STRUCTURE = {*HEADINGS, "ul", "ol", "li", "dl", "dt", "dd", "pre", "figure", "figcaption"}
_STRUCTURE |= {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
BLOCK_TAGS = _STRUCTURE | {"p", "div", "blockquote", "details", "summary", "section", "article", "aside", "header"}
BLOCK_TAGS |= {"footer", "main", "nav", "center", "address", "form", "fieldset", "legend", "hr", "hgroup", "body"}
_BLOCK_DISPLAYS = {"block", "flex", "grid", "list-item", "table", "table-row"}
_MATH_SIGNS = {"mfrac": ("", "/"), "msup": ("", "^"), "msub": ("", "_"), "msubsup": ("", "_", "^")}
_SET_APART = {"button", "label", "select", "textarea", "text", "rt"}
_EMBEDDED = {"iframe", "frame", "embed", "object"}
_NOTE_ID = re.compile(r"(?:user-content-)?(?:fn|ftn|edn|(?:sd)?(?:foot|end)note)[-_:]?\d+|fn[-:].+|cite_note-.+")
_TO_NOTE = re.compile(r"#.*(?:fn|ftn|edn|note)", re.I)
_FROM_NOTE = re.compile(r"#(?:.*(?:fn|ftn|edn|cite|note)[-_]?ref|sd\w+anc$)", re.I)
_NOTE_MARK = re.compile(r"\W*(?:\d{1,3}|[ivx]+|[a-z]|back)?\W*", re.I)
_WORD_COMMENT = re.compile(r"\s*(?:\[if |\[endif|\?|(?:Start|End)Fragment)", re.I)
_UNPRINTED = dict.fromkeys(map(ord, "\xad\u200b\u2060\ufeff\u034f"))
_LONGEST_SUPERSCRIPT = 8
_LONGEST_ICON = 10_000
"""The characters of a `data:` address. A longer one holds a picture that may show text."""
_DEEPEST = 100
"""Structure below this depth is read as plain paragraphs. Browsers flatten a deep page too."""


@dataclass(slots=True)
class _Open:
    look: ComputedStyle
    element: HtmlElement
    depth: int = 0
    code: bool = False
    note: HtmlElement | None = None
    marked: bool = False
    """Inside a note's number or a formula, which need no `^` of their own."""
    raised: bool = False
    block: bool = False
    closing: str = ""


class PageRenderer:
    """With `by_line`, the text carries line marks, and each line of its source stays apart."""

    def __init__(self, page: LexborHTMLParser, linked_css: Iterable[str], *, by_line: bool) -> None:
        self.root = HtmlElement("")
        self.hidden: list[HiddenText] = []
        self.embedded = 0
        self._styles = Stylesheets(page, linked_css)
        self._by_line = by_line
        self._open = [_Open(ComputedStyle(), self.root)]
        self._paragraph = HtmlParagraph()
        self._previous: HtmlParagraph | None = None
        self._words: list[StyledRun] = []
        self._joint = " "
        self._line = 1
        self._span: tuple[int, int] | None = None
        if page.root and page.root.parent:
            self._walk(page.root.parent.first_child)
        self._end_paragraph()

    def _walk(self, node: LexborNode | None) -> None:
        """Without recursion, since tags left open nest a page thousands deep."""
        after: list[LexborNode | None] = []
        while node is not None or after:
            if node is None:
                self._leave()
                node = after.pop()
            elif node.is_element_node and self._enter(node):
                # Every page has `html` and `body`, whether it says so or not.
                if len(after) - 2 >= MAX_OPEN_TAGS:
                    raise too_many_open()
                after.append(node.next)
                node = node.first_child
            else:
                if node.is_text_node:
                    self._text(node.text_content or "")
                elif node.is_comment_node and not _WORD_COMMENT.match(comment := node.comment_content or ""):
                    self._text(comment, hidden=True)
                node = node.next

    def _enter(self, node: LexborNode) -> bool:
        """Whether there is anything to read inside the element."""
        tag, attrs, parent = node.tag or "", node.attributes, self._open[-1]
        if is_furniture(node, tag, attrs):
            return False
        if parent.note:
            parent.note.anchors += filter(None, (attrs.get("id"), attrs.get("name")))
            if _FROM_NOTE.match(attrs.get("href") or "") and _NOTE_MARK.fullmatch(_label(node)):
                return False
        look = computed_style(parent.look, presentation(tag, attrs) + self._styles.declarations(node, tag, attrs))
        opened = _Open(look, parent.element, parent.depth, parent.code, parent.note, parent.marked)
        flows = look.display.startswith("inline") and tag not in _STRUCTURE
        opened.block = not look.absent and ((tag in BLOCK_TAGS and not flows) or look.display in _BLOCK_DISPLAYS)
        if opened.block:
            self._end_paragraph()
            self._structure(opened, tag, attrs)
        self._open.append(opened)
        if not opened.block and not look.hidden:
            self._mark(node, tag, attrs, opened)
        if self._replaced(node, tag, attrs):
            self._leave()
            return False
        return True

    def _leave(self) -> None:
        opened = self._open[-1]
        if opened.closing:
            self._text(opened.closing)
        if opened.block:
            self._end_paragraph()
        self._open.pop()

    def _structure(self, opened: _Open, tag: str, attrs: Attributes) -> None:
        role = attrs.get("role")
        if tag in ("li", "div", "aside", "p") and not opened.note and _is_note(attrs):
            tag = "footnote"
        elif role == "heading" or attrs.get("class") == "MsoTitle":
            tag = f"h{attrs.get('aria-level') or (2 if role else 1)}"
        elif tag == "p" and (level := re.search(r"level(\d)", opened.look.word_list)):
            tag, attrs = "item", {"level": level[1]}
        if (tag not in _STRUCTURE and tag not in ("footnote", "item")) or opened.code:
            return
        # A table is kept with its rows and cells or not at all.
        in_table = opened.element.tag in ("table", "thead", "tbody", "tfoot", "tr")
        if not in_table and (opened.depth >= _DEEPEST or tag in ("thead", "tbody", "tfoot", "tr", "td", "th")):
            return
        element = HtmlElement(tag, {**attrs, "list-style": opened.look.list_style} if tag == "ol" else attrs)
        opened.element.children.append(element)
        opened.element, opened.depth, opened.code = element, opened.depth + 1, tag == "pre"
        if tag == "footnote":
            opened.note = element
            element.anchors.append(attrs.get("id") or "")

    def _mark(self, node: LexborNode, tag: str, attrs: Attributes, opened: _Open) -> None:
        """Notes what only the look of inline text would tell, as in "10^6" and "days.[1]"."""
        target, opening, look = attrs.get("href") or "", "", opened.look
        if target.startswith("#"):
            label = _label(node)
            self._paragraph.links.setdefault(target[1:], label)
            if _TO_NOTE.match(target) and re.fullmatch(r"\d+|[ivx]+|[a-z]", label):
                opening, opened.closing = "[", "]"
        elif tag.startswith("m") and any(signs := _math_signs(node, tag)):
            opening, opened.closing = signs
        opened.marked = opened.marked or bool(opening)
        raised = tag == "sup" or (look.raised and not look.apart and len(_label(node)) <= _LONGEST_SUPERSCRIPT)
        opened.raised = (raised or self._open[-2].raised) and not opened.marked
        if (tag in _SET_APART or look.apart or look.word_list == "ignore") and not opened.code:
            opening, opened.closing = f" {opening}", f"{opened.closing} "
        if opening:
            self._text(opening)

    def _replaced(self, node: LexborNode, tag: str, attrs: Attributes) -> bool:
        """Reads an element that shows something other than its children."""
        look = self._open[-1].look
        if tag == "br":
            if not look.absent:
                self._end_line("\n")
        elif tag == "img":
            hidden = look.absent or look.concealed or look.invisible
            self._text(f" {attrs['alt']} " if attrs.get("alt") else "", hidden=hidden, picture=True)
            self.embedded += not hidden and len(attrs.get("src") or "") > _LONGEST_ICON
        elif tag in ("svg", "i", "span") and self._open[-1].element.tag == "td" and (name := _icon_name(node, attrs)):
            self._text(f" {name} ")
        elif tag == "input":
            # A form that draws its own boxes hides the real ones.
            restyled = attrs.get("type") in ("checkbox", "radio") and "name" in attrs
            self._text(f" {_entry(attrs)} ", hidden=self._open[-2 if restyled else -1].look.hidden)
        elif attrs.get("role") in ("checkbox", "radio", "switch") and not node.css_first("input"):
            self._text(f" {CHECKED if attrs.get('aria-checked') == 'true' else UNCHECKED} ")
            return False
        elif tag == "select":
            chosen = node.css("option[selected]") or node.css("option")[: "multiple" not in attrs]
            self._text(", ".join(option.text() for option in chosen))
        elif tag in _EMBEDDED:
            self.embedded += not look.hidden
            return tag != "object"
        else:
            return False
        return True

    def _text(self, text: str, *, hidden: bool | None = None, picture: bool = False) -> None:
        opened = self._open[-1]
        if hidden is None:
            hidden = opened.look.hidden
        keeps_lines = opened.code or opened.look.keeps_lines
        for number, piece in enumerate(LINE_MARK.split(text) if self._by_line else [text]):
            if number % 2:
                self._line = int(piece)
                if self._span and not hidden:
                    self._span = min(self._span[0], self._line), max(self._span[1], self._line)
            elif hidden:
                self._hide(piece)
            else:
                first, *rest = piece.split("\n") if keeps_lines or self._by_line else [piece]
                self._write(first, picture=picture)
                for line in rest:
                    self._end_line("\n" if keeps_lines else " ")
                    self._write(line, picture=picture)

    def _hide(self, text: str) -> None:
        if re.search(r"\w", text):
            near = self._paragraph if self._span or not self._previous else self._previous
            self.hidden.append(HiddenText(len(one_line(text)), self._line, near))
        elif text and not self._open[-1].look.absent and text.isspace():
            self._words.append(StyledRun(" ", self._open[-1].look.struck))

    def _write(self, text: str, *, picture: bool) -> None:
        if not text.isascii():
            text = text.translate(_UNPRINTED)
        opened = self._open[-1]
        self._words.append(StyledRun(as_drawn(text, opened.look.font), opened.look.struck, opened.raised))
        if text.strip():
            paragraph, look = self._paragraph, self._open[-1].look
            self._span = self._span or (self._line, self._line)
            paragraph.bold = paragraph.bold and look.bold
            paragraph.size = max(paragraph.size, look.size)
            paragraph.only_pictures = paragraph.only_pictures and picture

    def _end_line(self, joint: str) -> None:
        text, lines = marked_text(self._words), self._paragraph.lines
        if self._open[-1].code:
            if self._span or lines:
                lines.append(SourceLine(text.replace("\xa0", " ").rstrip(), *self._span or (self._line, self._line)))
        elif self._span:
            lines.append(SourceLine(one_line(text), *self._span, self._joint))
            self._joint = joint
        elif joint == "\n":
            self._joint = joint
        self._words, self._span = [], None

    def _end_paragraph(self) -> None:
        self._end_line(" ")
        paragraph = self._paragraph
        while paragraph.lines and not paragraph.lines[-1].text:
            paragraph.lines.pop()
        if paragraph.lines:
            self._open[-1].element.children.append(paragraph)
            self._previous, self._paragraph = paragraph, HtmlParagraph()


def _is_note(attrs: Attributes) -> bool:
    return attrs.get("role") in ("doc-footnote", "doc-endnote") or bool(_NOTE_ID.fullmatch(attrs.get("id") or ""))


def _label(node: LexborNode) -> str:
    """The start of the element's text. Taking it all would be slow where such elements are left open."""
    label = ""
    for _, inner in zip(range(20), node.traverse(include_text=True), strict=False):
        label += inner.text_content or ""
    return LINE_MARK.sub("", label).strip()


def _icon_name(node: LexborNode, attrs: Attributes) -> str:
    """In a table, a tick or a cross is the cell's whole value."""
    title = node.css_first("title") if node.tag == "svg" else None
    name = attrs.get("aria-label") or attrs.get("title") or (title.text() if title else "")
    return name if name and _label(node) == (title.text().strip() if title else "") else ""


def _math_signs(node: LexborNode, tag: str) -> tuple[str, str]:
    """What stands around a part of a MathML formula once it is on one line, so that a half is not "12"."""
    opening, closing = ("√(", ")") if tag == "msqrt" else ("", "")
    if node.parent and (signs := _MATH_SIGNS.get(node.parent.tag or "")):
        sign = next(
            (sign for sign, part in zip(signs, node.parent.iter(), strict=False) if part.mem_id == node.mem_id), ""
        )
        return (f"{sign}(", ")") if tag == "mrow" and len(_label(node)) > 1 else (sign + opening, closing)
    return opening, closing


def _entry(attrs: Attributes) -> str:
    """What a filled-in form shows in a field."""
    kind = (attrs.get("type") or "text").lower()
    if kind in ("checkbox", "radio"):
        return "" if attrs.get("role") == "button" else CHECKED if "checked" in attrs else UNCHECKED
    return "" if kind in ("hidden", "password", "submit", "button", "reset", "image") else attrs.get("value") or ""
