"""The parts of a workbook, and the links between them."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from citewell.ingest.parsers.sheets.parts import Element, whole


class Link(NamedTuple):
    kind: str
    target: str


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self._parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def whole(self, part: str) -> Element:
        return whole(self.archive, part)

    def links(self, part: str) -> dict[str, Link]:
        """By id. Links to other files, or to parts that are not there, are left out."""
        folder, name = posixpath.split(part)
        listing = self._parts.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        links = {}
        for link in self.whole(listing) if listing else ():
            path = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip("/")
            if target := self._parts.get(path.lower()):
                links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target)
        return links

    def targets(self, part: str, kind: str) -> list[str]:
        return [link.target for link in self.links(part).values() if link.kind == kind]

    def linked(self, part: str, kind: str) -> Iterator[Element]:
        return map(self.whole, self.targets(part, kind))


def link_id(element: Element) -> str:
    """The attribute's namespace differs between ordinary and strict workbooks."""
    return next((value for name, value in element.items() if name.endswith("}id")), "")
