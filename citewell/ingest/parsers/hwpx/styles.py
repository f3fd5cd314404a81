"""The character, paragraph and fill settings that a Hangul document lists in its header, and its list numbers."""

import re

from citewell.ingest.parsers.office.archive import Element, child, has, nothing, value, whole
from citewell.ingest.parsers.office.flow import Paragraph
from citewell.ingest.parsers.office.numerals import numeral
from citewell.ingest.parsers.office.wording import Colour, Look, blends, colour

_NUMERALS = {
    "CIRCLED_DIGIT": "decimalEnclosedCircle",
    "ROMAN_CAPITAL": "upperRoman",
    "ROMAN_SMALL": "lowerRoman",
    "LATIN_CAPITAL": "upperLetter",
    "LATIN_SMALL": "lowerLetter",
    "CIRCLED_LATIN_CAPTION": "circledUpperLetter",
    "CIRCLED_LATIN_CAPITAL": "circledUpperLetter",
    "CIRCLED_LATIN_SMALL": "circledLowerLetter",
    "HANGUL_SYLLABLE": "ganada",
    "CIRCLED_HANGUL_SYLLABLE": "circledGanada",
    "HANGUL_JAMO": "chosung",
    "CIRCLED_HANGUL_JAMO": "circledChosung",
    "HANGUL_PHONETIC": "koreanDigital",
    "IDEOGRAPH": "chineseCounting",
}
# Hancom Office also writes "3D" on text that it does not strike out.
_STRIKES = re.compile(r"SOLID|.*DASH.*|DOT|CIRCLE|.*SLIM.*|.*WAVE")
_LEVELS = 10


def printed(number: int, style: str) -> str:
    return numeral(number, _NUMERALS.get(style, "decimal"))


def filled(ground: Colour | None, owner: Element) -> Colour | None:
    """The background once the fill of a shape, cell or page is laid over it."""
    if has(owner, "fillBrush/gradation") or has(owner, "fillBrush/imgBrush"):
        return None
    return colour(value(owner, "fillBrush/winBrush", "faceColor")) or ground


class Styles:
    def __init__(self, header: Element) -> None:
        kinds = ("charPr", "paraPr", "style", "borderFill", "numbering")
        self._entries = {(str(entry.tag), entry.get("id")): entry for entry in header.iter(*kinds)}
        self._counters: dict[str, dict[int, int]] = {}
        self._looks: dict[tuple[str | None, Colour | None], Look] = {}

    def ground(self, behind: Colour | None, owner: Element) -> Colour | None:
        return filled(behind, self._entry("borderFill", owner.get("borderFillIDRef")))

    def paragraph_ground(self, behind: Colour | None, source: Element) -> Colour | None:
        return self.ground(behind, child(self._entry("paraPr", source.get("paraPrIDRef")), "border"))

    def look(self, run: Element, behind: Colour | None) -> Look:
        name = run.get("charPrIDRef")
        if (name, behind) not in self._looks:
            settings = self._entry("charPr", name)
            ground = colour(settings.get("shadeColor")) or self.ground(behind, settings)
            outlined = value(settings, "outline", "type") not in ("", "NONE")
            self._looks[name, behind] = Look(
                size=whole(settings.get("height")) / 100,
                bold=has(settings, "bold"),
                struck=bool(_STRIKES.fullmatch(value(settings, "strikeout", "shape"))),
                raised=has(settings, "supscript"),
                invisible=blends(colour(settings.get("textColor")), ground) and not outlined,
            )
        return self._looks[name, behind]

    def apply(self, paragraph: Paragraph, source: Element, outline: str) -> None:
        """Gives a paragraph its level, role and number. `outline` names the numbering of its section's headings."""
        heading = child(self._entry("paraPr", source.get("paraPrIDRef")), "heading")
        kind, depth = heading.get("type"), min(max(whole(heading.get("level")), 0), _LEVELS - 1)
        style = self._entry("style", source.get("styleIDRef"))
        names = {style.get("name", ""), style.get("engName", "").lower()}
        if kind == "OUTLINE":
            paragraph.level, paragraph.marker, paragraph.depth = depth + 1, self._advance(outline, depth), depth
        elif kind in ("NUMBER", "BULLET"):
            paragraph.role, paragraph.depth = "item", depth
            paragraph.marker = "-" if kind == "BULLET" else self._advance(heading.get("idRef", ""), depth)
        elif names & {"제목", "title"}:
            paragraph.role = "title"
        elif names & {"캡션", "caption"}:
            paragraph.role = "caption"
        for name in names:
            if named := re.fullmatch(r"(?:제목|heading) ?([1-9])", name):
                paragraph.level = int(named[1])

    def _advance(self, name: str, depth: int) -> str:
        scheme = self._entry("numbering", name)
        levels = [child(scheme, f"paraHead[@level='{at + 1}']") for at in range(_LEVELS)]
        counters = {at: count for at, count in self._counters.get(name, {}).items() if at <= depth}
        for at in range(depth + 1):
            counters[at] = counters[at] + (at == depth) if at in counters else whole(levels[at].get("start"), 1)
        self._counters[name] = counters

        def number(match: re.Match[str]) -> str:
            if match[1] in "nN":
                return ".".join(str(counters[at]) for at in range(depth + 1)) + "." * (match[1] == "N")
            at = int(match[1]) - 1
            return printed(counters.get(at, 1), levels[at].get("numFormat", ""))

        return re.sub(r"\^(10|[1-9nN])", number, levels[depth].text or "").strip()

    def _entry(self, kind: str, name: str | None) -> Element:
        return self._entries.get((kind, name), nothing())
