"""The text in charts, SmartArt and equations, which Word and PowerPoint store alike."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from citewell.ingest.parsers.office.content import (
    Item,
    OfficeParagraph,
    OfficeTable,
    OmissionReason,
    Omitted,
    TableCell,
)
from citewell.ingest.parsers.office.package import Element, OfficePackage, child, has, true, value, whole

_LITERALS_IN_FORMAT = re.compile(r'"[^"]*"|\[[^]]*]|\\.')
_EQUATION_SIGNS = {"sub": "_", "sup": "^", "den": "/", "lim": "_"}


def graphic(data: Element, archive: OfficePackage, part: str) -> list[Item]:
    """What a `graphicData` element of `part` shows, if it is neither a picture nor a table."""
    links = archive.links(part)
    if link := links.get(value(data, "chart", "r-id")):
        return chart(archive.xml(link.part))
    if link := links.get(value(data, "relIds", "r-dm")):
        return list(_diagram(archive.xml(link.part)))
    return [Omitted(OmissionReason.OBJECT)]


def chart(space: Element) -> list[Item]:
    """The values saved with a chart: a row for each category, and a column for each series."""
    epoch = datetime(1904, 1, 1) if true(value(space, "date1904")) else datetime(1899, 12, 30)
    names = [_words(child(space, ".//catAx/title")) or _words(child(space, ".//dateAx/title"))]
    rows: dict[tuple[int, str], dict[int, str]] = {}
    for number, series in enumerate(space.iterfind(".//plotArea/*/ser"), 1):
        labels = _points(child(series, "cat" if has(series, "cat") else "xVal"), epoch)
        for source in series.iterchildren("val", "yVal", "bubbleSize"):
            name = _words(child(series, "tx")) or f"Series {number}"
            for index, amount in _points(source, epoch).items():
                rows.setdefault((index, labels.get(index, str(index + 1))), {})[len(names)] = amount
            names.append(f"{name} size" if source.tag == "bubbleSize" else name)
    titles = [child(space, "chart/title"), *space.iterfind(".//valAx/title")]
    caption = ", ".join(filter(None, map(_words, titles)))
    if not rows:
        return [*([OfficeParagraph(caption)] if caption else []), Omitted(OmissionReason.OBJECT)]
    texts = [dict(enumerate(names)), *({0: label} | amounts for (_, label), amounts in sorted(rows.items()))]
    cells = [TableCell(r, c, [OfficeParagraph(text)]) for r, row in enumerate(texts) for c, text in row.items()]
    return [OfficeTable(cells, header_rows=1, caption=caption, chart=True)]


def equation(element: Element) -> str:
    """An equation on one line, such as `(a+b)/2` or `x^2`."""
    tag = str(element.tag)
    if tag == "t":
        return element.text or ""
    if tag.endswith("Pr") or tag in ("del", "moveFrom") or has(element, "rPr/vanish"):
        return ""
    parts = [equation(part) for part in element if not str(part.tag).endswith("Pr")]
    text = {"m": "; ", "eqArr": "; ", "mr": ", ", "func": " ", "oMathPara": " "}.get(tag, "").join(parts)
    if tag in _EQUATION_SIGNS or tag == "num":
        return _EQUATION_SIGNS.get(tag, "") + _bracketed(text) if text else ""
    if tag == "d":
        opening, between, closing = (
            child(element, f"dPr/{name}Chr").get("val", usual)
            for name, usual in zip(("beg", "sep", "end"), "(|)", strict=True)
        )
        return opening + between.join(parts) + closing
    if tag == "rad" and parts:
        return f"{'root' + _bracketed(parts[0]) if len(parts) > 1 and parts[0] else '√'}({parts[-1]})"
    if tag == "nary" and parts:
        return f"{value(element, 'naryPr/chr') or '∫'}{''.join(parts[:-1])} {parts[-1]}"
    return text


def _bracketed(text: str) -> str:
    return text if len(text) == 1 or text.isdigit() or text.isalpha() else f"({text})"


def _words(element: Element) -> str:
    lines = ["".join(text.text or "" for text in line.iter("t")) for line in element.iter("p")]
    return " ".join(" ".join([*lines, *(text.text or "" for text in element.iter("v"))]).split())


def _points(source: Element, epoch: datetime) -> dict[int, str]:
    levels = source.findall(".//lvl") or [source]
    shape = source.findtext(".//formatCode", "")
    points = {
        whole(point.get("idx")): _shown(point.findtext("v", ""), point.get("formatCode", shape), epoch)
        for point in levels[0].iter("pt")
    }
    for level in levels[1:]:
        groups = {whole(point.get("idx")): point.findtext("v", "") for point in level.iter("pt")}
        group = ""
        for index in sorted(points):
            group = groups.get(index, group)
            points[index] = f"{group} {points[index]}"
    return points


def _shown(text: str, shape: str, epoch: datetime) -> str:
    """A number without its binary noise; a percentage or date where its format says so. Text has no format."""
    signs = _LITERALS_IN_FORMAT.sub("", shape).lower()
    with suppress(ValueError, OverflowError):
        if "%" in signs:
            return f"{float(text) * 100:.12g}%"
        if "y" in signs or "d" in signs or "mmm" in signs:
            return (epoch + timedelta(float(text))).date().isoformat()
        if shape:
            return f"{float(text):.15g}"
    return text


def _diagram(model: Element) -> Iterator[OfficeParagraph]:
    """SmartArt as the nested list that its text pane shows."""
    texts = {point.get("modelId"): _words(child(point, "t")) for point in model.iterfind("ptLst/pt")}
    below: dict[str | None, list[str | None]] = {}
    for link in sorted(model.iterfind("cxnLst/cxn"), key=lambda link: whole(link.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            below.setdefault(link.get("srcId"), []).append(link.get("destId"))
    roots = [point.get("modelId") for point in model.iterfind("ptLst/pt[@type='doc']")]
    due = [(name, -1) for name in reversed([*roots, *texts])]
    while due:
        name, depth = due.pop()
        if text := texts.pop(name, ""):
            yield OfficeParagraph(text, "item", marker="-", depth=min(max(depth, 0), 8))
        due += [(inner, depth + 1) for inner in reversed(below.pop(name, []))]
