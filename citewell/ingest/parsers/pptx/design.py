"""What a slide takes from its layout, master and theme: places, text settings and colours."""

from collections.abc import Iterable
from dataclasses import dataclass

from citewell.ingest.parsers.office.archive import Archive, Element, child, has, nothing, value, whole
from citewell.ingest.parsers.office.wording import WHITE, Colour, colour

TITLES = ("title", "ctrTitle")
FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")

_OWN_KINDS = ("dt", "ftr", "sldNum", "hdr")
_PRESETS = {"white": "FFFFFF", "black": "000000"}


class Deck:
    def __init__(self, archive: Archive) -> None:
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
class Design:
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
