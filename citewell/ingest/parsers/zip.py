"""A ZIP archive as one document, with each of its files under its path."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

import chardet

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.errors import UnsupportedFile
from citewell.ingest.formats import MANIFEST, by_name, is_litter
from citewell.ingest.parsers.nested import NestedFiles, joined

_UTF8_NAME = 0x800
_NAMED_IN_WARNING = 10


def parse(path: Path) -> Parsed:
    files = NestedFiles("file")
    with ZipFile(path) as archive:
        members = sorted(_named(archive.infolist()), key=lambda pair: pair[0])
        if any(PurePosixPath(name).name.lower() == MANIFEST for name, _ in members):
            raise UnsupportedFile(
                f"The archive holds a {MANIFEST}, but an archive is one document with one list of readers.",
                "Unpack it and add the folder, so that each file gets the readers and dates that it should.",
            )
        members = [(name, member) for name, member in members if not name.endswith("/") and not is_litter(name)]
        readable = [(name, member) for name, member in members if by_name(name)]
        files.require_room(len(readable), sum(member.file_size for _, member in readable))

        def read(name: str, member: ZipInfo) -> Parsed:
            with archive.open(member) as content:
                return files.parse(name, content)

        pieces = [files.section(name, partial(read, name, member)) for name, member in readable]
    return joined(Parsed(blocks=(), warnings=_skipped([name for name, _ in members if not by_name(name)])), *pieces)


def _named(members: Sequence[ZipInfo]) -> Iterator[tuple[str, ZipInfo]]:
    """Windows stores names in its own code page, and does not say which. `zipfile` takes it for cp437."""
    stored = {member: member.orig_filename.encode("cp437") for member in members if not member.flag_bits & _UTF8_NAME}
    encoding = chardet.detect(b"\n".join(stored.values()), prefer_superset=True)["encoding"] or "cp437"
    for member in members:
        name = stored[member].decode(encoding, "replace") if member in stored else member.filename
        yield unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./"), member


def _skipped(names: Sequence[str]) -> tuple[ParseWarning, ...]:
    more = f" and {len(names) - _NAMED_IN_WARNING:,} more" if len(names) > _NAMED_IN_WARNING else ""
    message = (
        f"Files in formats that Citewell does not read were left out: {', '.join(names[:_NAMED_IN_WARNING])}{more}."
    )
    return (ParseWarning("unread_content", message),) if names else ()
