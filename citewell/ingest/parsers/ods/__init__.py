"""OpenDocument spreadsheets. They are streamed, because a row may stand for a million empty ones."""

from pathlib import Path

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.ods.styles import Styles
from citewell.ingest.parsers.ods.table import TableReader
from citewell.ingest.parsers.office.archive import own_title
from citewell.ingest.parsers.sheets.assembly import assemble
from citewell.ingest.parsers.sheets.grid import CellCount, locked
from citewell.ingest.parsers.sheets.omissions import Omissions
from citewell.ingest.parsers.sheets.parts import name_of, opened, streamed, whole

_MANIFEST = "META-INF/manifest.xml"


def parse(path: Path) -> Parsed:
    omissions, count, styles = Omissions(), CellCount(), Styles()
    sheets = []
    with opened(path) as archive:
        parts = archive.namelist()
        if _MANIFEST in parts and b"encryption-data" in archive.read(_MANIFEST):
            raise locked()
        if "styles.xml" in parts:
            styles.add(whole(archive, "styles.xml").find("{*}styles"))
        reader = None
        names = ("automatic-styles", "shapes", "table-column", "table-row", "table")
        for element in streamed(archive.open("content.xml"), *names):
            name = name_of(element)
            if name == "automatic-styles":
                styles.add(element)
                continue
            table = element if name == "table" else next(element.iterancestors("{*}table"), element)
            reader = reader or TableReader(table, styles, omissions, count)
            if name == "table":
                sheets.append(reader.finish())
                reader = None
            else:
                reader.add(element)
        title = whole(archive, "meta.xml").findtext(".//{*}title", "") if "meta.xml" in parts else ""
    return assemble(sheets, omissions, own_title(title))
