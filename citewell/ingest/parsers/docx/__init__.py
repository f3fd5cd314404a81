"""Word documents and templates, read as they stand once every tracked change is accepted."""

from pathlib import Path

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.docx.story import Document, Story
from citewell.ingest.parsers.docx.styles import switched_on
from citewell.ingest.parsers.office.archive import Element, damaged, opened
from citewell.ingest.parsers.office.assembly import document
from citewell.ingest.parsers.office.flow import Item, unless_hidden


def parse(path: Path) -> Parsed:
    with opened(path) as archive:
        part = archive.main_part()
        root = archive.xml(part)
        body = root.find("body")
        if body is None:
            raise damaged("it has no body")
        source = Document(archive, part, root)
        margins = _margins(source, body)
        return document(archive.stated_title(), Story(source, part).read(body, source.paper), margins)


def _margins(source: Document, body: Element) -> list[tuple[str, list[Item]]]:
    """Word keeps the headers of first and even pages after they are switched off, and those are not shown."""
    sections = [section for section in body.iter("sectPr") if section.xpath("not(parent::sectPrChange)")]
    shown = {
        "first": any(switched_on(section.find("titlePg")) for section in sections),
        "even": switched_on(source.settings.find("evenAndOddHeaders")),
    }
    links = source.archive.links(source.part)
    used: dict[tuple[str, str], bool] = {}
    for kind in ("header", "footer"):
        for section in sections:
            for reference in section.iterfind(f"{kind}Reference"):
                if link := links.get(reference.get("r-id", "")):
                    key = f"page {kind}", link.part
                    used[key] = used.get(key) or shown.get(reference.get("type", ""), True)
    margins = []
    for (place, part), visible in used.items():
        root = source.archive.xml(part)
        content = Story(source, part, margin=True).read(root, source.paper)
        if visible and root.xpath("//anchor[@behindDoc='1']/extent[@cy > 5000000]"):
            # A picture or shape fills the page behind the text, as on designed stationery.
            source.paper = None
        margins.append((place, unless_hidden(not visible, content)))
    return margins
