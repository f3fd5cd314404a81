"""A file inside a message, read by its own format's parser and placed under its name."""

import re
from collections.abc import Callable
from dataclasses import replace
from email.message import Message
from io import BytesIO
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from PIL import Image

from citewell.core.blocks import Block, Box, Parsed, ParseWarning
from citewell.ingest.formats import FORMATS, by_name, detect, parse_whole
from citewell.ingest.parsers.decoding import decode
from citewell.ingest.parsers.eml.mime import content

_LARGEST_LOGO = 50_000
"""In pixels: 500 by 100, or a square of 220."""
# Mail programs put these on any text file without looking at it, so the file's bytes decide.
_GUESSED_CHARSET = re.compile(r"utf|ascii|8859-1$|1252")


def is_logo(part: Message) -> bool:
    if part.get_content_maintype() != "image" or part.get_content_disposition() == "attachment":
        return False
    try:
        with Image.open(BytesIO(content(part))) as picture:
            return picture.width * picture.height <= _LARGEST_LOGO
    except (OSError, ValueError, Image.DecompressionBombError):
        return part.get_content_subtype() == "svg+xml"


def read_file(part: Message, name: str, read_mail: Callable[[bytes], Parsed]) -> Parsed:
    """A message goes to `read_mail`, which knows how deep it lies."""
    if not PurePath(name).suffix:
        name += next((kind.extensions[0] for kind in FORMATS.values() if _is_of(part, kind.media_type)), "")
    if not by_name(name) and part.get_content_type() in ("text/plain", "text/calendar"):
        name += ".txt"
    data, charset = content(part), part.get_content_charset()
    with TemporaryDirectory() as folder:
        path = Path(folder, "attachment")
        path.write_bytes(data)
        kind = detect(path, name)
        if kind.name == "eml":
            return read_mail(data)
        if charset and not (kind.signed or kind.paged or _GUESSED_CHARSET.search(charset)):
            path.write_bytes(decode(data, charset).encode("utf-8-sig"))
        return parse_whole(path, name)


def _is_of(part: Message, media_type: str) -> bool:
    return part.get_content_type() == media_type != "application/octet-stream"


def inside(name: str, parsed: Parsed) -> Parsed:
    """`parsed` with every place in it led by `name`. It has no pages, since the message has none."""

    def place(locator: str | None, page: int | None = None) -> str:
        return ", ".join(filter(None, (name, locator or (f"page {page}" if page else None))))

    def page_of(box: Box | None) -> int | None:
        return box.page if box else None

    blocks = tuple(
        replace(
            block,
            page=None,
            boxes=(),
            picture="",
            locator=place(block.locator, block.page),
            lines=tuple(
                replace(
                    line, box=None, locator=place(line.locator, page_of(line.box)) if line.locator or line.box else None
                )
                for line in block.lines
            ),
        )
        for block in parsed.blocks
    )
    return Parsed(
        blocks=blocks,
        warnings=tuple(ParseWarning(w.code, f"{place(None, w.page)}: {w.message}") for w in parsed.warnings),
        tables=tuple(replace(table, name=place(table.name), locator=place(table.locator)) for table in parsed.tables),
    )


def under_heading(name: str, parsed: Parsed) -> Parsed:
    placed = inside(name, parsed)
    blocks = (replace(block, level=block.level + 1) if block.kind == "heading" else block for block in placed.blocks)
    return replace(placed, blocks=(Block(kind="heading", text=name, level=1, locator=name), *blocks))
