"""Which parser reads a file. Parsers are imported only in the processes that run them."""

import importlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from types import ModuleType
from typing import cast

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.errors import InvalidInput, UnreadableFile, UnsupportedFile
from citewell.ingest.signatures import opening, signature

PARSER_VERSION = "5"
"""Stamped on every build. Change it whenever the same file would give other blocks."""

MANIFEST = "citewell-documents.toml"
"""Gives the readers and dates of the files in its folder, and is no document itself."""

_HEAD = 8192
_LITTER = ("thumbs.db", "desktop.ini", "__macosx", MANIFEST)
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_LIBREOFFICE = (
    "soffice",
    "libreoffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.com",
)
_OFFICE = "application/vnd.openxmlformats-officedocument"
_BYTES = "application/octet-stream"


@dataclass(frozen=True)
class Format:
    """A format's module has `parse(path)` or, if it is paged, the functions of `parsers.pdf`."""

    name: str
    """Every version stores it, so it never changes."""
    extensions: tuple[str, ...]
    media_type: str
    paged: bool = False
    signed: bool = False
    """Whether every file of this format shows it in its bytes."""
    module: str = ""
    """Its parser in `parsers/`, where that is not named as the format is."""

    def parser(self) -> ModuleType:
        return importlib.import_module(f"citewell.ingest.parsers.{self.module or self.name}")


FORMATS = {
    known.name: known
    for known in (
        Format("pdf", (".pdf",), "application/pdf", paged=True),
        Format("docx", (".docx", ".docm", ".dotx"), f"{_OFFICE}.wordprocessingml.document", signed=True),
        Format("pptx", (".pptx", ".pptm", ".ppsx"), f"{_OFFICE}.presentationml.presentation", signed=True),
        Format("xlsx", (".xlsx", ".xlsm", ".xltx"), f"{_OFFICE}.spreadsheetml.sheet", signed=True),
        Format("xls", (".xls",), "application/vnd.ms-excel", signed=True),
        Format("xml_spreadsheet", (), "application/vnd.ms-excel", signed=True),
        Format("ods", (".ods",), f"{_OPEN_DOCUMENT}.spreadsheet", signed=True),
        Format("doc", (".doc",), "application/msword", signed=True, module="libreoffice"),
        Format("ppt", (".ppt", ".pps"), "application/vnd.ms-powerpoint", signed=True, module="libreoffice"),
        Format("rtf", (".rtf",), "application/rtf", signed=True, module="libreoffice"),
        Format("odt", (".odt", ".ott", ".fodt"), f"{_OPEN_DOCUMENT}.text", signed=True, module="libreoffice"),
        Format("odp", (".odp", ".otp", ".fodp"), f"{_OPEN_DOCUMENT}.presentation", signed=True, module="libreoffice"),
        Format("epub", (".epub",), "application/epub+zip", signed=True),
        Format("delimited", (".csv", ".tsv", ".tab"), "text/csv"),
        Format("hwp", (".hwp",), "application/x-hwp", signed=True),
        Format("hwpx", (".hwpx",), "application/hwp+zip", signed=True),
        Format("html", (".html", ".htm", ".xhtml"), "text/html"),
        Format("eml", (".eml", ".mht", ".mhtml"), "message/rfc822"),
        Format("msg", (".msg",), "application/vnd.ms-outlook", signed=True),
        Format("json", (".json",), "application/json"),
        Format("jsonl", (".jsonl", ".ndjson"), "application/jsonl", module="json"),
        Format("xml", (".xml",), "application/xml"),
        Format("zip", (".zip",), "application/zip", signed=True),
        Format("markdown", (".md", ".markdown", ".mdown", ".mkd"), "text/markdown"),
        Format("plain", (".txt", ".text", ".log", ".rst", ""), "text/plain"),
        Format(
            "image",
            (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".heic", ".heif", ".avif"),
            _BYTES,
            paged=True,
            signed=True,
        ),
    )
}
_BY_EXTENSION = {extension: known for known in FORMATS.values() for extension in known.extensions}


def parser_stamp(vision_model: str) -> str:
    """A build's stamp also names the model that has described all of its figures, if one has."""
    return f"{PARSER_VERSION}+{vision_model}" if vision_model else PARSER_VERSION


def parsed_as_now(stamp: str) -> bool:
    return stamp.partition("+")[0] == PARSER_VERSION


def detect(path: Path, filename: str) -> Format:
    """The format that the file's bytes show or, for text, its name's extension."""
    with path.open("rb") as file:
        head = file.read(_HEAD)
    if not head:
        raise UnreadableFile(f"{filename} is empty.", "Save or export it again.", "empty_file")
    named = by_name(filename)
    with naming(filename):
        shown = signature(path, head)
    # Programs, drawings and much else are ZIP archives too, and their parts are no documents.
    if shown == "zip" and named is not FORMATS["zip"]:
        shown = "a kind of ZIP archive"
    if shown in FORMATS:
        return FORMATS[shown]
    if named is None or shown:
        raise UnsupportedFile(
            f"{filename} is {shown or 'in a format'} that Citewell does not read.",
            f"Save it as one of: {', '.join(known.extensions[0] for known in FORMATS.values() if known.extensions)}.",
        )
    # Business systems export web pages and plain text under these names, and Excel and Word open them.
    if text := {"xls": "delimited", "doc": "plain"}.get(named.name):
        start = opening(head).lower()
        return FORMATS["html" if start[:1] == b"<" else "eml" if b"mime-version:" in start[:1000] else text]
    if named.signed:
        raise UnreadableFile(
            f"{filename} is damaged, or is not what its name says.",
            "Open it in the program that made it and save it again.",
        )
    return named


def parse_whole(path: Path, filename: str) -> Parsed:
    """Any file, in this process and in one go."""
    kind = detect(path, filename)
    parser = kind.parser()
    if not kind.paged:
        return cast(Parsed, parser.parse(path))
    return cast(Parsed, parser.assemble(path, list(parser.read_pages(path, 1, thorough=True))))


def by_name(filename: str) -> Format | None:
    return _BY_EXTENSION.get(PurePath(filename.strip()).suffix.lower())


def is_litter(relative: str) -> bool:
    """Hidden files, and what file managers and open office documents leave behind in a folder or an archive."""
    return any(part.startswith((".", "~$")) or part.lower() in _LITTER for part in relative.split("/"))


def libreoffice_program() -> str | None:
    return next(filter(None, map(shutil.which, _LIBREOFFICE)), None)


@contextmanager
def naming(filename: str) -> Iterator[None]:
    """Puts the file's name into a parser's error."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{filename}: {error.message}", error.hint, error.code) from None


def no_text(filename: str, warnings: Sequence[ParseWarning]) -> UnreadableFile:
    reason = f" {warnings[0].message}" if warnings else ""
    return UnreadableFile(
        f"{filename} holds no text that can be read.{reason}", "Check that it is the right file.", "empty_file"
    )
