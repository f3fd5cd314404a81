"""The XML parts of a zipped document, with names freed of their namespaces.

Strict and transitional Office files, and the editions of HWPX, differ only in their namespaces.
"""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from citewell.core.errors import TooLarge, UnreadableFile
from citewell.core.limits import MAX_NESTING
from citewell.core.lines import one_line

Element: TypeAlias = etree._Element

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
_TOO_DEEP = etree.XPath(f"boolean({'/*' * (MAX_NESTING + 1)})")
_DEFAULT_TITLE = re.compile(
    r"(?:\w+ )?PowerPoint(?:[ -]\w+)?|Word Document|Presentation|Slide 1|슬라이드 1|untitled|title|제목", re.I
)
_WHOLE_NUMBER = re.compile(r"\s*(-?\d{1,15})(?:\.\d*)?\s*")


class Relationship(NamedTuple):
    kind: str
    part: str


class OfficePackage:
    def __init__(self, members: zipfile.ZipFile) -> None:
        self._members = members
        self._names = {_plain(name): name for name in members.namelist()}
        self._links: dict[str, dict[str, Relationship]] = {}

    def __contains__(self, part: str) -> bool:
        return _plain(part) in self._names

    def xml(self, part: str) -> Element:
        if part not in self:
            raise damaged("a part of it is missing")
        try:
            root = etree.fromstring(self._members.read(self._names[_plain(part)]), _PARSER)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError):
            raise damaged("a part of it cannot be unpacked") from None
        except etree.XMLSyntaxError as error:
            raise (_too_deep() if "depth" in str(error) else damaged("a part of it is not well-formed XML")) from None
        if root.getroottree().docinfo.doctype:
            raise damaged("it declares a document type, which its format forbids")
        if _TOO_DEEP(root):
            raise _too_deep()
        return _without_namespaces(root)

    def open(self, part: str) -> IO[bytes]:
        """For a part that is too large to be read whole."""
        return self._members.open(self._names[_plain(part)])

    def links(self, part: str) -> dict[str, Relationship]:
        """The parts of this file that an Office part refers to, by id. The package itself is the part ""."""
        if part not in self._links:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            links = self._links[part] = {}
            for entry in self.xml(listing) if listing in self else ():
                target = posixpath.normpath(posixpath.join("/", folder, entry.get("Target", ""))).lstrip("/")
                if entry.get("TargetMode") != "External" and target in self:
                    links[entry.get("Id", "")] = Relationship(entry.get("Type", "").rpartition("/")[2], target)
        return self._links[part]

    def linked(self, part: str, kind: str) -> str | None:
        return next((link.part for link in self.links(part).values() if link.kind == kind), None)

    def linked_xml(self, part: str, kind: str) -> Element:
        """The part of this kind that `part` refers to, or an empty element."""
        target = self.linked(part, kind)
        return self.xml(target) if target else nothing()

    def all_linked(self, part: str, kind: str) -> list[Element]:
        return [self.xml(link.part) for link in self.links(part).values() if link.kind == kind]

    def main_part(self) -> str:
        if part := self.linked("", "officeDocument"):
            return part
        raise damaged("its main part is missing")

    def stated_title(self) -> str:
        return own_title(self.linked_xml("", "core-properties").findtext("title", ""))


@contextmanager
def opened(source: Path | IO[bytes]) -> Iterator[OfficePackage]:
    try:
        members = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise damaged("it was cut short, or is no ZIP archive") from None
    with members:
        yield OfficePackage(members)


def own_title(stated: str) -> str:
    """The title in a file's properties, unless it is the one that its program gives every file."""
    title = one_line(stated)
    return "" if _DEFAULT_TITLE.fullmatch(title) else title


def damaged(cause: str) -> UnreadableFile:
    return UnreadableFile(f"The file is damaged: {cause}.", "Open it in the program that made it and save it again.")


def nothing() -> Element:
    return etree.Element("nothing")


def child(element: Element, path: str) -> Element:
    """The element at `path`, or an empty one."""
    found = element.find(path)
    return nothing() if found is None else found


def has(element: Element, path: str) -> bool:
    return element.find(path) is not None


def value(element: Element, path: str, attribute: str = "val") -> str:
    found = element.find(path)
    return "" if found is None else found.get(attribute, "")


def whole(text: str | None, default: int = 0) -> int:
    match = _WHOLE_NUMBER.fullmatch(text or "")
    return int(match[1]) if match else default


def true(text: str | None) -> bool:
    return text in ("1", "true", "on")


def _plain(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()


def _too_deep() -> TooLarge:
    return TooLarge(
        f"The file's content is nested deeper than the limit of {MAX_NESTING} levels.",
        "Take the innermost tables or groups out of those around them.",
        "file_too_large",
    )


def _without_namespaces(root: Element) -> Element:
    """Also keeps one of the alternatives that are stored for older programs. `r:id` becomes `r-id`."""
    for element in root.iter(etree.Element):
        element.tag = str(element.tag).rpartition("}")[2]
        for name, text in element.items():
            space, _, local = name.rpartition("}")
            if space:
                element.set(f"r-{local}" if space.endswith("/relationships") else local, text)
    for alternatives in list(root.iter("AlternateContent", "switch")):
        del alternatives[1:]
    etree.strip_tags(root, "AlternateContent", "Choice", "Fallback", "switch", "case")
    return root
