"""The XML parts of a zipped workbook."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from lxml import etree

from citewell.ingest.parsers.sheets.grid import damaged

Element = etree._Element

_FAULTS = (BadZipFile, zlib.error, EOFError, etree.XMLSyntaxError, LookupError, ValueError, NotImplementedError)


@contextmanager
def opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except _FAULTS as fault:
        raise damaged() from fault


def whole(archive: ZipFile, part: str) -> Element:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False, remove_comments=True))


def streamed(source: IO[bytes], *names: str) -> Iterator[Element]:
    """Each element of these names, in any namespace. It is emptied when the next is asked for."""
    with source:
        tags = [f"{{*}}{name}" for name in names]
        for _, element in etree.iterparse(source, tag=tags, resolve_entities=False, remove_comments=True):
            yield element
            element.clear()
            before, parent = element.getprevious(), element.getparent()
            if before is not None and parent is not None:
                parent.remove(before)


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
