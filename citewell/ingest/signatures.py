"""What a file's own bytes say that it is, since files are often saved under the wrong extension."""

import re
import zipfile
import zlib
from pathlib import Path

import filetype
import olefile

from citewell.core import limits
from citewell.core.errors import TooLarge, UnreadableFile

_IMAGES = ("png", "apng", "jpg", "tif", "gif", "webp", "avif", "heic")
_ZIP_FOLDERS = {"word/": "docx", "ppt/": "pptx", "xl/workbook.bin": "a binary workbook", "xl/": "xlsx"}
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument."
_ZIP_TYPES = {
    b"application/hwp+zip": "hwpx",
    b"application/epub+zip": "epub",
    _OPEN_DOCUMENT + b"spreadsheet": "ods",
    _OPEN_DOCUMENT + b"text": "odt",
    _OPEN_DOCUMENT + b"presentation": "odp",
}
_OLE_STREAMS = {
    "Workbook": "xls",
    "Book": "xls",
    "FileHeader": "hwp",
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "__properties_version1.0": "msg",
}
_XML_ROOTS = {
    "xml_spreadsheet": rb"Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet",
    "a kind of Office XML file": rb"(?:wordDocument|package)\s[^>]*schemas\.microsoft\.com/office/",
    "odt": rb"document\s[^>]*mimetype=.application/vnd\.oasis\.opendocument\.text",
    "odp": rb"document\s[^>]*mimetype=.application/vnd\.oasis\.opendocument\.presentation",
}
_BEFORE_ROOT = rb"\s*(?:<[?!][^>]*>\s*)*<(?:\w+:)?"
_ENCRYPTED_PART = re.compile(rb"encryption-data|xmlenc#(?:aes|rsa)")
_ENCRYPTED_DOC = 0x01


def opening(head: bytes) -> bytes:
    """The start of a text as ASCII would have it, whether it is in UTF-16 or not."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def signature(path: Path, head: bytes) -> str | None:
    """A format's name, or else words for a kind of file that has no parser. None if the bytes do not say."""
    if head.lstrip().startswith(b"%PDF-"):
        return "pdf"
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rt"):
        return "rtf"
    for name, root in _XML_ROOTS.items():
        if re.match(_BEFORE_ROOT + root, opening(head)):
            return name
    try:
        if head.startswith(b"PK\x03\x04"):
            return _inside_zip(path)
        if head.startswith(olefile.MAGIC):
            return _inside_ole(path)
    except (zipfile.BadZipFile, zlib.error, OSError, ValueError, NotImplementedError):
        raise UnreadableFile(
            "The file is damaged or was cut short.", "Copy it again, or save it again from the program that made it."
        ) from None
    extension = "heic" if head[4:12] == b"ftypheix" else filetype.guess_extension(head)
    # A bitmap's whole signature is "BM", as in a text that opens with "BMW"; its header also has zeros.
    return "image" if extension in _IMAGES or (extension == "bmp" and head[6:10] == bytes(4)) else None


def _inside_zip(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        # `zipfile` never unpacks more than the size that a member declares.
        if sum(member.file_size for member in members) > limits.MAX_UNPACKED_BYTES:
            raise TooLarge(
                f"Unpacked, the file is larger than the limit of {limits.MAX_UNPACKED_BYTES // 1_000_000:,} MB.",
                "Split the file.",
                "file_too_large",
            )
        if any(member.flag_bits & 1 for member in members):
            raise _locked()
        stated = _start_of(archive, "mimetype").strip().removesuffix(b"-template")
        if known := _ZIP_TYPES.get(stated) or ("META-INF/container.xml" in archive.NameToInfo and "epub"):
            listings = (_start_of(archive, f"META-INF/{name}.xml") for name in ("manifest", "encryption"))
            if known in ("odt", "odp", "epub") and any(map(_ENCRYPTED_PART.search, listings)):
                raise _locked("a password or rights management")
            return known
    if not any(member.filename.lower().replace("\\", "/").startswith("_rels/") for member in members):
        return "zip"
    found = (kind for folder, kind in _ZIP_FOLDERS.items() if any(m.filename.startswith(folder) for m in members))
    return next(found, "zip")


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.NameToInfo:
        return b""
    with archive.open(name) as member:
        return member.read(100_000)


def _inside_ole(path: Path) -> str:
    with olefile.OleFileIO(str(path)) as container:
        flags = container.openstream("WordDocument").read(12)[11:] if container.exists("WordDocument") else b""
        if any(map(container.exists, ("EncryptedPackage", "EncryptedSummary"))) or (
            flags and flags[0] & _ENCRYPTED_DOC
        ):
            raise _locked()
        return next(
            (kind for stream, kind in _OLE_STREAMS.items() if container.exists(stream)), "a kind of Office file"
        )


def _locked(means: str = "a password") -> UnreadableFile:
    return UnreadableFile(
        f"The file is locked with {means}.", "Save a copy without one; only PDFs can be unlocked here.", "locked_file"
    )
