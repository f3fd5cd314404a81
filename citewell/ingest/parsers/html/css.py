"""Which CSS applies to an element on a desktop screen, and so whether a reader can see its text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2  # type: ignore[import-untyped]
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color4 import Color, parse_color  # type: ignore[import-untyped]

Attributes = Mapping[str, str | None]
Declarations = tuple[tuple[str, str], ...]

_SCREEN_WIDTH = 1280
_READ = re.compile(
    r"display|(?:content-)?visibility|opacity|color|background(?:-color|-image)?|font(?:-size|-weight|-family)?"
    r"|position|left|top|right|margin-(?:left|top)|text-indent|(?:max-)?(?:width|height)|overflow(?:-[xy])?|clip(?:-path)?"
    r"|transform|animation(?:-name)?|list-style(?:-type)?|white-space|text-decoration(?:-line)?|vertical-align"
    r"|float|mso-list|(?:-webkit-)?background-clip"
)
_SIMPLE = re.compile(r"[\w-]*(?:[.#][\w-]+)?")
_NAME = re.compile(r"[.#][\w-]+")
_ARGUMENTS = re.compile(r"\[[^\]]*\]|\([^)]*\)")
_WIDTH = re.compile(r"(min|max)-(?:device-)?width\s*:\s*(\d+)[.\d]*(px|r?em)")
_DEEPEST_AT_RULE = 8


class _Rule(NamedTuple):
    important: bool
    specificity: tuple[int, ...]
    order: int
    declarations: Declarations


class Stylesheets:
    def __init__(self, page: LexborHTMLParser, linked: Iterable[str]) -> None:
        self._by_name: dict[str, list[_Rule]] = defaultdict(list)
        self._by_node: dict[int, list[_Rule]] = defaultdict(list)
        own = [node.text() for node in page.css("style") if _on_screen(node.attributes.get("media") or "")]
        sheets = (tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True) for css in [*linked, *own])
        present: set[str] | None = None
        for order, (selector, content) in enumerate(rule for sheet in sheets for rule in _rules(sheet)):
            stated = enumerate(_declarations(content))
            rules = [_Rule(bool(important), _specificity(selector), order, each) for important, each in stated if each]
            # A search of the page for each rule would make a sheet with hundreds of cell styles slow.
            if _SIMPLE.fullmatch(selector):
                self._by_name[re.sub(r"^[\w-]+", lambda tag: tag[0].lower(), selector)] += rules
            elif rules:
                if present is None:
                    present = {name for node in page.css("[class],[id]") for name in _names(node.attributes)}
                if "\\" in selector or present.issuperset(_NAME.findall(_ARGUMENTS.sub("", selector))):
                    # Browsers skip a selector that they do not know, too.
                    with suppress(SelectolaxError):
                        for node in page.css(selector):
                            self._by_node[node.mem_id] += rules

    def declarations(self, node: LexborNode, tag: str, attrs: Attributes) -> Declarations:
        """From the weakest to the strongest."""
        inline, important = _declarations(attrs.get("style") or "")
        if not self._by_name and not self._by_node:
            return inline + important
        names = [tag, *(prefix + name for name in _names(attrs) for prefix in ("", tag))]
        rules = [rule for name in names for rule in self._by_name.get(name, ())]
        rules += [*self._by_node.get(node.mem_id, ()), _Rule(False, (1,), 0, inline), _Rule(True, (1,), 0, important)]
        return tuple(declaration for rule in sorted(rules) for declaration in rule.declarations)


def _names(attrs: Attributes) -> list[str]:
    classes = [f".{name}" for name in (attrs.get("class") or "").split()]
    return [*classes, f"#{attrs['id']}"] if attrs.get("id") else classes


def _rules(sheet: Sequence[Any], depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each selector with the text of its declarations."""
    for rule in sheet:
        if rule.type == "qualified-rule":
            content = tinycss2.serialize(rule.content)
            selector: list[object] = []
            for token in [*rule.prelude, ","]:
                if token == ",":
                    yield tinycss2.serialize(selector).strip(), content
                    selector.clear()
                else:
                    selector.append(token)
        elif rule.type == "at-rule" and rule.content and depth < _DEEPEST_AT_RULE:
            kind = rule.lower_at_keyword
            if kind in ("layer", "supports") or (kind == "media" and _on_screen(tinycss2.serialize(rule.prelude))):
                yield from _rules(tinycss2.parse_stylesheet(rule.content, skip_comments=True), depth + 1)


def _on_screen(media: str) -> bool:
    for query in media.lower().split(","):
        widths = [(side, int(size) * (1 if unit == "px" else 16)) for side, size, unit in _WIDTH.findall(query)]
        fits = all((size <= _SCREEN_WIDTH) == (side == "min") for side, size in widths)
        if fits and set(re.findall(r"[\w-]+", _WIDTH.sub("", query))) <= {"only", "screen", "all", "and"}:
            return True
    return False


def _specificity(selector: str) -> tuple[int, ...]:
    """Led by 0, so that a `style` attribute outranks it."""
    bare = re.sub(r"\[[^\]]*\]", "[", selector)
    classes = len(re.findall(r"[.\[]|:(?!not|is|where)", bare))
    return 0, bare.count("#"), classes, len(re.findall(r"(?:^|[\s>+~(])[a-zA-Z]", bare))


@lru_cache(maxsize=4096)
def _declarations(css: str) -> tuple[Declarations, Declarations]:
    """The ordinary and the important ones, of the properties that bear on reading."""
    found: tuple[list[tuple[str, str]], ...] = ([], [])
    for item in tinycss2.parse_blocks_contents(css, skip_comments=True, skip_whitespace=True):
        if item.type == "declaration" and _READ.fullmatch(item.lower_name):
            value = tinycss2.serialize(token for token in item.value if token.type != "comment")
            found[item.important].append((item.lower_name, value.strip().lower()))
    return tuple(found[0]), tuple(found[1])


Colour = tuple[float, ...]
"""Red, green, blue and opacity, each from 0 to 1."""

_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))([a-z%]*)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16, "vw": 12.8, "vh": 8}
_FONT_SIZE = re.compile(r"(?:^|\s)(0(?![.\d])|[\d.]+[a-z%]+)")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[\s,]*){4}\)|inset\((?:50|100)%\)|circle\(0(?:px|%)?\)")
_SHRUNK = re.compile(r"scale[xy]?\(\s*0(?:\.0*)?\s*[,)]|translate[xy]?\(\s*-\d{4,}")
_SMALLEST_LEGIBLE = 2
_FAINTEST = 0.05
_OFF_SCREEN = 900
_TAG_STYLES: dict[str, Declarations] = {
    **dict.fromkeys(("b", "strong", "th"), (("font-weight", "bold"),)),
    **dict.fromkeys(("s", "strike"), (("text-decoration", "line-through"),)),
    **dict.fromkeys(("pre", "xmp", "listing", "plaintext", "textarea"), (("white-space", "pre"),)),
    **dict.fromkeys(("del", "noscript"), (("display", "none"),)),
}
_BOXES = ("inline-block", "inline-flex", "inline-grid", "inline-table", "table-cell")
_SHORTHANDS = {"background-color": "background", "text-decoration-line": "text-decoration"}
_SHORTHANDS |= {"list-style-type": "list-style", "-webkit-background-clip": "background-clip"}


class ComputedStyle(NamedTuple):
    absent: bool = False
    """It takes no room in the page."""
    concealed: bool = False
    """In a way that nothing inside it can undo."""
    invisible: bool = False
    colour: Colour | None = None
    background: Colour | None = (1, 1, 1, 1)
    """None where it cannot be known, as on a picture."""
    size: float = 16
    bold: bool = False
    font: str = ""
    keeps_lines: bool = False
    display: str = ""
    apart: bool = False
    """It is a box of its own, which no word runs into."""
    struck: bool = False
    raised: bool = False
    list_style: str = ""
    word_list: str = ""

    @property
    def hidden(self) -> bool:
        if self.absent or self.concealed or self.invisible or self.size < _SMALLEST_LEGIBLE:
            return True
        if not self.colour:
            return False
        pairs = zip(self.colour[:3], self.background or (), strict=False)
        return self.colour[3] * max((abs(text - behind) for text, behind in pairs), default=1) < _FAINTEST


def presentation(tag: str, attrs: Attributes) -> Declarations:
    """What the tag and its old-style attributes say, as CSS."""
    said = _TAG_STYLES.get(tag, ())
    if not attrs and tag != "dialog":
        return said
    if ("hidden" in attrs and attrs["hidden"] != "until-found") or (tag == "dialog" and "open" not in attrs):
        said += (("display", "none"),)
    if tag == "a" and "href" in attrs:
        said += (("color", "blue"),)
    if tag == "font" and (size := attrs.get("size") or "").isdecimal():
        said += (("font-size", f"{7 + 3 * int(size[0])}px"),)
    if tag == "font" and (face := attrs.get("face")):
        said += (("font-family", face),)
    for name, attribute in (("color", {"font": "color", "body": "text"}.get(tag, "")), ("background", "bgcolor")):
        if value := (attrs.get(attribute) or "").strip().lower():
            said += ((name, f"#{value}" if re.fullmatch(r"[\da-f]{6}", value) else value),)
    return (*said, ("background-image", "url()")) if attrs.get("background") else said


@lru_cache(maxsize=4096)
def computed_style(parent: ComputedStyle, declarations: Declarations) -> ComputedStyle:
    style = {_SHORTHANDS.get(name, name): value for name, value in declarations if value != "inherit"}
    font = style.get("font", "")
    size = style.get("font-size") or next(iter(_FONT_SIZE.findall(font)), "1em")
    pixels = _pixels(size, em=parent.size, default=0.8 * parent.size if size == "smaller" else 16)
    weight = style.get("font-weight", "bold" if "bold" in font else "")
    colour = _colour(style["color"]) if style.get("color", "currentcolor") != "currentcolor" else parent.colour
    return ComputedStyle(
        absent=parent.absent or style.get("display") == "none",
        concealed=parent.concealed or _conceals(style),
        invisible=style["visibility"] in ("hidden", "collapse") if "visibility" in style else parent.invisible,
        colour=None if style.get("background-clip") == "text" else colour,
        background=_background(style, parent.background),
        size=pixels,
        bold=weight.startswith(("bold", "6", "7", "8", "9")) if weight else parent.bold,
        keeps_lines=style["white-space"].startswith("pre") if "white-space" in style else parent.keeps_lines,
        font=style.get("font-family", "" if font else parent.font).partition(",")[0].strip("'\" "),
        display=style.get("display", ""),
        apart=style.get("display") in _BOXES
        or parent.display.endswith(("flex", "grid"))
        or style.get("float") == "right",
        struck=parent.struck or "line-through" in style.get("text-decoration", ""),
        raised=style.get("vertical-align") == "super" or (pixels < parent.size and _is_lifted(style)),
        list_style=style.get("list-style", ""),
        word_list=style.get("mso-list", ""),
    )


def _is_lifted(style: Mapping[str, str]) -> bool:
    """Word and filing software lift a superscript by hand."""
    align = style.get("vertical-align", "")
    moved = style.get("position") == "relative" and _pixels(style.get("top", ""), default=0) < 0
    return moved or align in ("top", "text-top") or _pixels(align, default=0) > 0


def _conceals(style: Mapping[str, str]) -> bool:
    def length(name: str, default: float = 0) -> float:
        return _pixels(style.get(name, ""), default=default)

    cropped = any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y"))
    moves = ["text-indent", "margin-left", "margin-top"]
    if style.get("position") in ("absolute", "fixed", "relative"):
        moves += ["left", "top"]
        if max(length("left"), length("right")) > 5 * _OFF_SCREEN:
            return True
    fades_in = style.get("animation", style.get("animation-name", "none")) != "none"
    return (
        (_pixels(style.get("opacity", ""), em=1, default=1) < _FAINTEST and not fades_in)
        or (cropped and any(_is_tiny(style.get(name, "")) for name in ("width", "height", "max-width", "max-height")))
        or any(length(name) < -_OFF_SCREEN for name in moves)
        or any(_CLIPPED.fullmatch(style.get(name, "")) for name in ("clip", "clip-path"))
        or bool(_SHRUNK.search(style.get("transform", "")))
        or style.get("content-visibility") == "hidden"
    )


def _is_tiny(length: str) -> bool:
    return _pixels(length, em=1000 if length.endswith("%") else 16, default=100) <= 1


def _pixels(value: str, *, default: float, em: float = 16) -> float:
    if not (match := _LENGTH.fullmatch(value)):
        return default
    scale = {"em": em, "%": em / 100, "ex": em / 2, **_PIXELS}.get(match[2])
    return default if scale is None else float(match[1]) * scale


def _background(style: Mapping[str, str], behind: Colour | None) -> Colour | None:
    stated = style.get("background", "")
    if style.get("background-image", "none") != "none" or re.search(r"(?:url|gradient|var|lch|lab|mix)\(", stated):
        return None
    colour = _colour(stated)
    if not colour or not colour[3]:
        # What is taken out of the flow may well lie on a picture.
        return None if style.get("position") in ("absolute", "fixed") else behind
    if colour[3] == 1:
        return colour
    return behind and tuple(own * colour[3] + rest * (1 - colour[3]) for own, rest in zip(colour, behind, strict=True))


def _colour(value: str) -> Colour | None:
    for token in tinycss2.parse_component_value_list(value):
        colour = parse_color(token)
        if isinstance(colour, Color) and colour.space in ("srgb", "hsl", "hwb"):
            return (*(part or 0 for part in colour.to("srgb").coordinates), colour.alpha)
    return None
