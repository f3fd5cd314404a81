"""Word's styles: what a paragraph, run or cell inherits, and so whether it is a heading or can be seen."""

import re
from collections.abc import Iterable

from citewell.ingest.parsers.office.archive import Element, value, whole
from citewell.ingest.parsers.office.flow import Role
from citewell.ingest.parsers.office.wording import WHITE, Colour, Look, blends, colour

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


class Styles:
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

    def look(self, own: Element | None, paragraph_style: str, ground: Colour | None) -> Look:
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
        return Look(
            size=whole(setting(settings, "sz"), 20) / 2,
            font=settings["rFonts"].get("ascii", "") if "rFonts" in settings else "",
            bold=switched_on(settings.get("b")),
            struck=switched_on(settings.get("strike")) or switched_on(settings.get("dstrike")),
            raised=setting(settings, "vertAlign") == "superscript",
            invisible=switched_on(settings.get("vanish")) or blends(ink, ground),
        )

    def cell_shading(self, name: str, regions: Iterable[str]) -> Element | None:
        """A table style's shading for a cell that lies in these regions, the strongest first."""
        paths = [*(f"tblStylePr[@type='{region}']/tcPr" for region in regions), "tcPr", "tblPr"]
        return next((found["shd"] for path in paths if "shd" in (found := self.inherited(name, path))), None)
