"""Each cell style's number format and look."""

from dataclasses import replace
from typing import NamedTuple

from openpyxl.styles.colors import COLOR_INDEX

from citewell.ingest.parsers.sheets.looks import WHITE, Colour, Look, colour
from citewell.ingest.parsers.sheets.number_formats import built_in, hides_text
from citewell.ingest.parsers.sheets.parts import Element

_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")


class Style(NamedTuple):
    code: str = "General"
    look: Look = Look()
    visible: bool = True
    hides_text: bool = False


class Styles:
    def __init__(self, styles: Element, theme: Element) -> None:
        self._theme: list[Colour | None] = [WHITE, (0, 0, 0)]
        self._palette = list(COLOR_INDEX[:64])
        self.by_id: dict[str | None, Style] = {}
        if len(theme):
            chosen = (theme.find(f".//{{*}}clrScheme/{{*}}{name}/*") for name in _THEME_ORDER)
            self._theme = [None if c is None else colour(c.get("lastClr") or c.get("val", "")) for c in chosen]
        self._read(styles)

    def with_font(self, look: Look, font: Element | None) -> Look:
        if font is None:
            return look
        size, bold = font.find("{*}sz"), font.find("{*}b")
        return replace(
            look,
            ink=self._colour(font.find("{*}color")),
            points=look.points if size is None else float(size.get("val") or look.points),
            bold=bold is not None and bold.get("val") not in ("0", "false"),
        )

    def _read(self, styles: Element) -> None:
        self._palette = [c.get("rgb", "") for c in styles.iterfind(".//{*}indexedColors/*")] or self._palette
        codes = {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
        fonts, fills = (dict(enumerate(styles.iterfind(f"{{*}}{name}/*"))) for name in ("fonts", "fills"))
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            format_id = int(style.get("numFmtId", 0))
            code = codes.get(format_id) or built_in(format_id)
            paper = self._paper(fills.get(int(style.get("fillId", 0))))
            look = self.with_font(Look(paper=paper), fonts.get(int(style.get("fontId", 0))))
            self.by_id[str(number)] = Style(code, look, look.visible, hides_text(code))
        self.by_id[None] = self.by_id.get("0", Style())

    def _paper(self, fill: Element | None) -> Colour | None:
        if fill is None or not len(fill):
            return WHITE
        pattern = fill.find("{*}patternFill")
        if pattern is None:
            return None
        kind = pattern.get("patternType", "none")
        return WHITE if kind == "none" else self._colour(pattern.find("{*}fgColor")) if kind == "solid" else None

    def _colour(self, given: Element | None) -> Colour | None:
        if given is None:
            return None
        if theme := given.get("theme"):
            base = self._theme[int(theme)] if int(theme) < len(self._theme) else None
        elif index := given.get("indexed"):
            base = colour(self._palette[int(index)]) if int(index) < len(self._palette) else None
        else:
            base = colour(given.get("rgb", ""))
        if base is None:
            return None
        tint = float(given.get("tint", 0))
        red, green, blue = (round(part + tint * (255 - part if tint > 0 else part)) for part in base)
        return red, green, blue
