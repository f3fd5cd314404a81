"""Where in a zipped document a picture lies, and that picture as its readers see it."""

import io
import zipfile
import zlib
from pathlib import Path

from citewell.core.blocks import Box
from citewell.ingest.parsers.office.package import Element, OfficePackage, child, damaged, opened, value, whole

_SMALLEST = 10_000 * 12_700**2
"""10,000 square points, in DrawingML's units. Logos, icons and signatures are shown smaller."""
_WHOLE = 100_000


def stored_at(pic: Element, archive: OfficePackage, part: str) -> str:
    """The part that a `pic` element shows and, after a `#`, how much is cropped off each side. Empty if it is small."""
    link = archive.links(part).get(value(pic, "blipFill/blip", "r-embed") or pic.get("r-id", ""))
    size, crop = child(pic, "spPr/xfrm/ext"), child(pic, "blipFill/srcRect")
    if link is None or 0 < whole(size.get("cx")) * whole(size.get("cy")) < _SMALLEST:
        return ""
    return f"{link.part}#{','.join(str(_share(crop.get(side, ''))) for side in 'ltrb')}"


def render_picture(path: Path, place: str, longest: int) -> bytes:
    # Reading a document's text need not wait for Pillow and PyMuPDF to be imported.
    from citewell.ingest.parsers.image import excerpt

    part, _, crop = place.rpartition("#")
    left, top, right, bottom = (int(side) / _WHOLE for side in crop.split(","))
    try:
        with opened(path) as archive, archive.open(part) as file:
            stored = io.BytesIO(file.read())
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise damaged("a picture in it cannot be unpacked") from None
    return excerpt(stored, Box(1, left, top, 1 - right, 1 - bottom), longest)


def _share(text: str) -> int:
    """Strict files write percentages. A negative crop is padding."""
    return max(whole(text[:-1]) * 1_000 if text.endswith("%") else whole(text), 0)
