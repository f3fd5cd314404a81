"""A workbook's parts. Those that hold the cells are too large to be read whole."""

from typing import IO

from citewell.ingest.parsers.office.archive import Archive, Element, _plain


class Package(Archive):
    def open(self, part: str) -> IO[bytes]:
        return self._members.open(self._names[_plain(part)])

    def all_linked(self, part: str, kind: str) -> list[Element]:
        return [self.xml(link.part) for link in self.links(part).values() if link.kind == kind]
