"""Puts right-to-left and vertical writing into reading order. A PDF stores only where each letter is printed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from citewell.ingest.parsers.pdf.formatting import spelled
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect, around
from citewell.ingest.parsers.pdf.text import Char, PdfSpan
from citewell.ingest.parsers.pdf.visibility import RawSpan

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
EAST_ASIAN = re.compile("[\u3001-\u30ff\u3400-\u9fff\uac00-\ud7a3\ufe10-\ufe4f\uff01-\uff60]")
_PRESENTATION_FORMS = re.compile("[\ufb1d-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc]+")
_CONTROLS = dict.fromkeys([0x200E, 0x200F, 0x061C, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_CLASSES = {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "CS": ",", "ES": "-", "ET": "%"}
"""One letter for each Unicode bidirectional class, so that a regular expression can find runs of them."""
_HEBREW_NUMBER, _ARABIC_NUMBER = r"%?N(?:[,-]?N)*%?", r"N(?:,?N)*"
_BRACKETS = str.maketrans("()[]{}", ")(][}{")
_LONG_COLUMN = 8
"""Fewer stacked letters on a page of level text are the heading of a narrow cell."""

Cluster = list[Char]
"""A printed glyph: a letter with its vowel marks, or the letters of a ligature."""


def is_right_to_left(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def bidirectional(raws: Sequence[RawSpan], stored: PageFrame, right_to_left: bool) -> list[RawSpan]:
    """The spans that need reordering: all on a right-to-left page, and otherwise those on a line with such letters."""
    lines = {raw.baseline(stored) for raw in raws if RIGHT_TO_LEFT.search(raw.span["text"])}
    return [raw for raw in raws if right_to_left or any(abs(raw.baseline(stored) - line) < 2 for line in lines)]


def logical_spans(raws: Sequence[RawSpan], stored: PageFrame, right_to_left: bool) -> Iterator[PdfSpan]:
    """A span for each phrase of text that runs one way, with its letters in the order in which they are read."""
    lines: list[tuple[float, list[tuple[Rect, Cluster, RawSpan]]]] = []
    for raw in sorted(raws, key=lambda raw: raw.baseline(stored)):
        baseline = raw.baseline(stored)
        if not lines or baseline - lines[-1][0] > 0.5 * raw.span["size"]:
            lines.append((baseline, []))
        lines[-1][1].extend((rect, cluster, raw) for rect, cluster in _clusters(raw, stored))
    for _, glyphs in lines:
        for phrase in _phrases(glyphs):
            main = max((raw for _, _, raw in phrase), key=lambda raw: len(raw.span["text"]))
            size, baseline, rect = main.span["size"], main.baseline(stored), around(rect for rect, _, _ in phrase)
            text = _plain(spelled(_logical([cluster for _, cluster, _ in phrase], right_to_left)))
            rect = rect._replace(y0=baseline - 0.88 * size, y1=baseline + 0.22 * size)
            if text:
                yield PdfSpan(text, rect, size, all(raw.bold for _, _, raw in phrase), spaced=True)


def with_vertical_lines(raws: Sequence[RawSpan]) -> list[RawSpan]:
    """Joins East Asian letters that are printed one below another into spans that run down the page."""
    stacks: list[list[RawSpan]] = []
    for raw in raws:
        if stacks and _is_below(raw, stacks[-1][-1]):
            stacks[-1].append(raw)
        else:
            stacks.append([raw])
    stacked = [stack for stack in stacks if len(stack) > 2 and 2 * sum(map(_is_east_asian, stack)) > len(stack)]
    down = sum(map(len, stacked)) + sum(len(raw.span["text"]) for raw in raws if raw.held == 3)
    mostly = len(stacked) > 0 and 2 * down > sum(len(raw.span["text"]) for raw in raws)
    joined = []
    for stack in stacks:
        lettered = any(map(_is_east_asian, stack))
        if lettered and (len(stack) >= _LONG_COLUMN or (mostly and all(map(_is_upright_letter, stack)))):
            joined.append(_column(stack))
        else:
            joined += stack
    return joined


def _clusters(raw: RawSpan, stored: PageFrame) -> list[tuple[Rect, Cluster]]:
    placed = [(stored.moved(Rect(*char["bbox"]), raw.held), char) for char in raw.span["chars"]]
    wide = [rect.width > 0.02 * raw.span["size"] and not unicodedata.combining(char["c"]) for rect, char in placed]
    clusters = {at: [char] for at, (_, char) in enumerate(placed) if wide[at]}
    for at, (rect, char) in reversed(list(enumerate(placed))):
        if wide[at] or not char["c"].strip():
            continue
        if not clusters:
            clusters[at] = [char]
        elif unicodedata.combining(char["c"]):
            cluster = clusters[min(clusters, key=lambda n: (abs(placed[n][0].mid_x - rect.mid_x - 1), n > at))]
            cluster += [char] * all(other["c"] != char["c"] for other in cluster)
        else:
            # MuPDF puts a ligature's later letters at its right edge, with no width.
            clusters[min(clusters, key=lambda n: abs(placed[n][0].x1 - rect.x0))].append(char)
    return [(placed[at][0], cluster) for at, cluster in clusters.items()]


def _phrases(glyphs: Sequence[tuple[Rect, Cluster, RawSpan]]) -> Iterator[list[tuple[Rect, Cluster, RawSpan]]]:
    """The glyphs of a line from left to right, cut at wide gaps, with one space between words."""
    spaces = [rect for rect, cluster, _ in glyphs if cluster[0]["c"].isspace()]
    inked = sorted((glyph for glyph in glyphs if not glyph[1][0]["c"].isspace()), key=lambda glyph: glyph[0].mid_x)
    phrase = inked[:1]
    for (left, before, _), glyph in pairwise(inked):
        rect, cluster, raw = glyph
        gap = (rect.x0 - left.x1) / raw.span["size"]
        if gap > 0.9:
            yield phrase
            phrase = []
        elif gap > 0.2 or (gap > 0.08 and any(left.mid_x < space.mid_x < rect.mid_x for space in spaces)):
            struck = before[0].get("struck") and cluster[0].get("struck")
            phrase.append((left, [{"c": " ", "struck": struck}], raw))
        phrase.append(glyph)
    if phrase:
        yield phrase


def _logical(visual: Sequence[Cluster], right_to_left: bool) -> list[Char]:
    """Undoes the Unicode bidirectional algorithm: numbers and Latin words keep their own order in a reversed line."""
    kinds = [unicodedata.bidirectional(cluster[0]["c"]) for cluster in visual]
    classes = "".join(_CLASSES.get(kind, " ") for kind in kinds)
    ordered = list(visual)
    if "R" not in classes and ("L" in classes or not right_to_left):
        return [char for cluster in ordered for char in cluster]
    number = _ARABIC_NUMBER if "AL" in kinds else _HEBREW_NUMBER
    whole = right_to_left or classes.count("R") > classes.count("L")
    for stretch in re.finditer(".+" if whole else r"(?:N[^L]*)?R(?:[^L]*R)?", classes):
        start, end = stretch.span()
        for run in re.compile(rf"N*L(?:[^R]*[LN])?|{number}").finditer(classes, start, end):
            ordered[run.start() : run.end()] = reversed(ordered[run.start() : run.end()])
        ordered[start:end] = reversed(ordered[start:end])
    return [char for cluster in ordered for char in cluster]


def _plain(text: str) -> str:
    """With ordinary letters for their joined or vertical shapes, and with brackets that open before they close."""
    text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text).translate(_CONTROLS)
    # Some writers name a mirrored bracket by its shape, and others by its meaning.
    return (text.translate(_BRACKETS) if re.match(r"[^(\[]*(?<!\w)[)\]]\S", text) else text).strip()


def _is_east_asian(raw: RawSpan) -> bool:
    return bool(EAST_ASIAN.search(raw.span["text"]))


def _is_upright_letter(raw: RawSpan) -> bool:
    """One letter, or a short number that is set across the column."""
    (x0, _, x1, _), text = raw.span["bbox"], raw.span["text"].strip()
    widest = 1.9 if text[1:] in ("、", "。") else 1.4
    return len(text) <= 3 and bool(x1 - x0 < widest * raw.span["size"]) and raw.held == 0


def _is_below(raw: RawSpan, above: RawSpan) -> bool:
    if not (_is_upright_letter(raw) and _is_upright_letter(above)):
        return False
    size, box, other = float(raw.span["size"]), raw.rect, above.rect
    # A full stop or a comma is moved to the top right of its square.
    aside = 0.3 if raw.span["text"].isalnum() and above.span["text"].isalnum() else 0.8
    step = float(raw.span["origin"][1] - above.span["origin"][1])
    longest = 1 + aside + len(above.span["text"].strip()[1:].strip("0123456789"))
    return abs(box.mid_x - other.mid_x) < aside * size and 0.2 * size < step < longest * size


def _column(stack: Sequence[RawSpan]) -> RawSpan:
    first, size = stack[0].span, stack[0].span["size"]
    middle = sorted(raw.rect.mid_x for raw in stack)[len(stack) // 2]
    top, bottom = first["origin"][1] - 0.88 * size, stack[-1].span["origin"][1] + 0.12 * size
    span = {key: value for key, value in first.items() if key != "chars"} | {
        "text": _plain("".join(raw.span["text"].strip() for raw in stack)),
        "bbox": (middle - size / 2, top, middle + size / 2, bottom),
        "origin": (middle - 0.33 * size, top),
    }
    return stack[0]._replace(span=span, direction=(0.0, 1.0), spaced=False)
