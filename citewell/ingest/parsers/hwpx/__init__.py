"""Hangul's HWPX documents, read as they stand once every tracked change is accepted."""

from pathlib import Path
from typing import IO

from citewell.core.blocks import Parsed
from citewell.core.errors import UnreadableFile
from citewell.ingest.parsers.hwpx.body import Body
from citewell.ingest.parsers.hwpx.styles import Styles
from citewell.ingest.parsers.office.archive import damaged, has, opened, own_title
from citewell.ingest.parsers.office.assembly import document

_CONTENTS = "Contents/content.hpf"
_MANIFEST = "META-INF/manifest.xml"


def parse(path: Path | IO[bytes]) -> Parsed:
    with opened(path) as archive:
        if _MANIFEST in archive and has(archive.xml(_MANIFEST), ".//encryption-data"):
            raise UnreadableFile(
                "The file is locked with a password, or is a read-only copy for distribution.",
                "Save a copy without the protection in Hancom Office, or print it to PDF.",
                "locked_file",
            )
        contents = archive.xml(_CONTENTS)
        listed = {item.get("id", ""): item.get("href", "") for item in contents.iterfind("manifest/item")}
        parts = {name: part if part in archive else f"Contents/{part}" for name, part in listed.items()}
        order = dict.fromkeys(parts.get(entry.get("idref", ""), "") for entry in contents.iterfind("spine/itemref"))
        sections = [part for part in order if "section" in part.lower()]
        if not sections:
            raise damaged("it has no body")
        body = Body(archive, parts, Styles(archive.xml("Contents/header.xml")))
        items = [item for part in sections for item in body.section(archive.xml(part))]
        return document(own_title(contents.findtext("metadata/title", "")), items, body.margins)
