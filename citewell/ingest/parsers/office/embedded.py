"""The pictures and objects that a zipped document holds: where they lie, what they show and what they say."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import olefile

from citewell.core.blocks import Box, Parsed
from citewell.ingest.parsers.nested import NestedFiles
from citewell.ingest.parsers.office.content import EmbeddedFile, Item, OmissionReason, Omitted, picture
from citewell.ingest.parsers.office.package import Element, OfficePackage, child, damaged, opened, value, whole

_SMALLEST = 10_000 * 12_700**2
"""10,000 square points, in DrawingML's units. Logos, icons and signatures are shown smaller."""
_WHOLE = 100_000
_WRAPPED_STREAMS = ("Package", "package_stream", "CONTENTS")
"""Where Office, LibreOffice and Acrobat keep their files."""
_ATTACHED_STREAM = "\x01Ole10Native"


def picture_of(pic: Element, description: str, archive: OfficePackage, part: str) -> list[Item]:
    """A `pic` element's figure. Unless it is small, the figure names its part and how much is cropped off each side."""
    link = archive.links(part).get(value(pic, "blipFill/blip", "r-embed") or pic.get("r-id", ""))
    if link is None:
        return picture(description)
    size, crop = child(pic, "spPr/xfrm/ext"), child(pic, "blipFill/srcRect")
    sides = [_share(crop.get(side, "")) for side in "ltrb"]
    small = 0 < whole(size.get("cx")) * whole(size.get("cy")) < _SMALLEST
    stored_at = "" if small else f"{link.part}#{','.join(map(str, sides))}"
    return picture(description, stored_at=stored_at, file=EmbeddedFile(archive, link.part, _shown(sides)))


def object_of(element: Element, archive: OfficePackage, part: str) -> Item:
    """The file that an `OLEObject`, `oleObj` or `altChunk` in this element stands for, unless it is only linked."""
    names = (inner.get("r-id", "") for inner in element.iter("OLEObject", "objectEmbed", "oleObj", "altChunk"))
    link = archive.links(part).get(next(names, ""))
    return EmbeddedFile(archive, link.part) if link else Omitted(OmissionReason.OBJECT)


def read_embedded(file: EmbeddedFile, files: NestedFiles) -> Parsed | None:
    """The text of a picture or the content of an object. None if none could be read."""
    try:
        with file.package.open(file.part) as source:
            data = source.read()
        if file.crop is None:
            return files.parse(*_unwrapped(PurePosixPath(file.part).name, data))
        # A document without pictures need not wait for Pillow and PyMuPDF to be imported.
        from citewell.ingest.parsers.image import pictured_text

        return pictured_text(io.BytesIO(data), file.crop, files)
    except Exception:  # Whatever one of them does to its parser, the document is still worth having.
        return None


def render_picture(path: Path, place: str, longest: int) -> bytes:
    from citewell.ingest.parsers.image import excerpt

    part, _, crop = place.rpartition("#")
    try:
        with opened(path) as archive, archive.open(part) as file:
            stored = io.BytesIO(file.read())
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise damaged("a picture in it cannot be unpacked") from None
    return excerpt(stored, _shown([int(side) for side in crop.split(",")]), longest)


def _unwrapped(name: str, data: bytes) -> tuple[str, bytes]:
    """The name and bytes of the file inside an OLE object. An old workbook or document is such an object itself."""
    if not data.startswith(olefile.MAGIC):
        return name, data
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        for stream in filter(container.exists, _WRAPPED_STREAMS):
            return name, container.openstream(stream).read()
        if not container.exists(_ATTACHED_STREAM):
            return name, data
        # Its size and type, the file's label and path, eight more bytes, a temporary path, and the file after its size.
        label, _, rest = container.openstream(_ATTACHED_STREAM).read()[6:].split(b"\0", 2)
        rest = rest[8:].partition(b"\0")[2]
        return label.decode("latin-1"), rest[4 : 4 + int.from_bytes(rest[:4], "little")]


def _shown(cropped: Sequence[int]) -> Box:
    left, top, right, bottom = (side / _WHOLE for side in cropped)
    return Box(1, left, top, 1 - right, 1 - bottom)


def _share(text: str) -> int:
    """Strict files write percentages. A negative crop is padding."""
    return max(whole(text[:-1]) * 1_000 if text.endswith("%") else whole(text), 0)
