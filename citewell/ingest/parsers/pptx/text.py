"""The paragraphs of a shape or table cell, with the bullets and settings that they inherit."""

from collections.abc import Callable, Sequence

from citewell.ingest.parsers.office.archive import Element, child, has, true, value, whole
from citewell.ingest.parsers.office.flow import Item
from citewell.ingest.parsers.office.graphics import equation
from citewell.ingest.parsers.office.numerals import numeral
from citewell.ingest.parsers.office.symbols import as_drawn, signs_as_drawn
from citewell.ingest.parsers.office.wording import PAGE_NUMBER, Colour, Look, Wording, blends
from citewell.ingest.parsers.pptx.design import Design, fill_of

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


def read_text(body: Element, styles: Sequence[Element], design: Design, vanishes: Vanishes) -> list[Item]:
    """`vanishes` says whether text of a colour is lost against what lies behind it."""
    items: list[Item] = []
    counters: dict[int, tuple[str, int]] = {}
    for source in body.iterfind("p"):
        depth = min(max(whole(value(source, "pPr", "lvl")), 0), 8)
        settings = [child(source, "pPr"), *(child(style, f"lvl{depth + 1}pPr") for style in styles)]
        inherited = [child(setting, "defRPr") for setting in settings[1:]]
        wording = Wording()
        for run in source:
            if run.tag == "fld" and run.get("type") == "slidenum":
                wording.add(PAGE_NUMBER, Look())
            elif run.tag in ("r", "fld"):
                wording.add(_run_text(run), _look([child(run, "rPr"), *inherited], design, vanishes))
            else:
                wording.add("\n" if run.tag == "br" else equation(run), Look())
        paragraph = wording.paragraph()
        if paragraph.text and (marker := _marker(settings, depth, counters)):
            paragraph.role, paragraph.marker, paragraph.depth = "item", marker, depth
        paragraph.opens_box = not items
        items += wording.items(paragraph)
    return items


def _run_text(run: Element) -> str:
    text = as_drawn(run.findtext("t", ""), value(run, "rPr/latin", "typeface"))
    return signs_as_drawn(text, value(run, "rPr/sym", "typeface"))


def _look(settings: Sequence[Element], design: Design, vanishes: Vanishes) -> Look:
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
    return Look(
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
        return "" if bullet is None or bullet.tag == "buNone" else "-"
    kind, start = bullet.get("type", ""), whole(bullet.get("startAt"), 1)
    counters[depth] = f"{kind} {start}", number + 1 if scheme == f"{kind} {start}" else start
    style = next((style for name, style in _NUMERALS.items() if kind.startswith(name)), "decimal")
    shape = next((shape for name, shape in _PUNCTUATION.items() if kind.endswith(name)), "{}")
    return shape.format(numeral(counters[depth][1], style))
