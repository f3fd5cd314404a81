"""What lies over a sheet's cells: text boxes, pictures, charts and comments."""

from collections.abc import Iterator

from citewell.core.blocks import BlockKind
from citewell.ingest.parsers.sheets.grid import Drawing, Sheet, one_line
from citewell.ingest.parsers.sheets.omissions import Cause, Omissions
from citewell.ingest.parsers.sheets.parts import Element, name_of
from citewell.ingest.parsers.xlsx.package import Link, Package, link_id


def read_drawings(package: Package, part: str, sheet: Sheet, omissions: Omissions) -> None:
    for kind, target in package.links(part).values():
        if kind == "comments":
            for comment in package.whole(target).iterfind("{*}commentList/{*}comment"):
                omissions.note(Cause.COMMENT, f"{sheet.name}!{comment.get('ref')}")
        elif kind in ("oleObject", "package"):
            omissions.note(Cause.OBJECT, sheet.name)
        elif kind == "drawing":
            links = package.links(target)
            for anchor in package.whole(target).iterfind("*"):
                row, col = (int(anchor.findtext(f".//{{*}}from/{{*}}{side}") or 0) + 1 for side in ("row", "col"))
                for hidden, block_kind, text in _shapes(package, links, anchor):
                    if not hidden:
                        sheet.drawings.append(Drawing(row, col, block_kind, text))
                    elif text:
                        omissions.note(Cause.INVISIBLE, sheet.place(row, col))


def _shapes(package: Package, links: dict[str, Link], anchor: Element) -> Iterator[tuple[bool, BlockKind, str]]:
    for shape in anchor.iter("{*}sp", "{*}pic", "{*}graphicFrame"):
        named = shape.find("*/{*}cNvPr")
        details = {} if named is None else dict(named.items())
        hidden = details.get("hidden") in ("1", "true")
        if name_of(shape) == "sp":
            # A fallback only tells older programs that they cannot show the shape.
            if (text := _text(shape)) and next(shape.iterancestors("{*}Fallback"), None) is None:
                yield hidden, "paragraph", text
            continue
        charts = (links[key].target for chart in shape.iter("{*}chart") if (key := link_id(chart)) in links)
        titles = [_text(title) for chart in charts for title in package.whole(chart).iterfind("{*}chart/{*}title")]
        yield hidden, "figure", one_line(" ".join([*titles, details.get("descr", "")]))


def _text(element: Element) -> str:
    return one_line(" ".join("".join(t.text or "" for t in line.iter("{*}t")) for line in element.iter("{*}p")))
